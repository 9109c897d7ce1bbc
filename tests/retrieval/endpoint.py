"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Endpoint(ThreadingHTTPServer):
    """Embeds a text as the counts of its hashed words. `script` may answer a request instead."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.headers = [], []
        self.script = lambda request: None
        self.size, self.salt = 256, ""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def embedded(self, part):
        """How many of the texts that it was sent hold `part`."""
        return sum(part in text for request in self.requests for text in request["input"])

    def embeddings(self, request):
        rows = []
        for index, text in enumerate(request["input"]):
            vector = [0.0] * self.size
            for word in text.lower().split():
                vector[zlib.crc32((self.salt + word.strip(".,?:")).encode()) % self.size] += 1
            rows.append({"index": index, "embedding": vector})
        return 200, {"data": rows[::-1]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.headers.append(dict(self.headers))
        status, reply = self.server.script(request) or self.server.embeddings(request)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
