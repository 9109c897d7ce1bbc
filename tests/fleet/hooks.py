"""A webhook on loopback, and small sites for it to hear of."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.sites import page


class Webhook(ThreadingHTTPServer):
    """Answers with each of `statuses`, then with 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook/s3cret"
        self.posts, self.statuses = [], []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def take(self):
        posts, self.posts = self.posts, []
        return posts


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 200)
        self.end_headers()

    def log_message(self, *_):
        pass


def small_site(name):
    return {
        "/": page(f"{name} home", links=["/a", "/b"]),
        "/a": page(f"{name} a"),
        "/b": page(f"{name} b"),
    }


def stall(release):
    """A page that never comes, so that a crawl is there to be stopped."""
    return lambda hit: release.wait(120) and None


def write_sites(folder, **sites):
    tables = (
        f"[{name}]\n"
        + "".join(f"{k} = {json.dumps(v)}\n" for k, v in ({"pace": "fast"} | table).items())
        for name, table in sites.items()
    )
    (folder / "sites.toml").write_text("\n".join(tables))
