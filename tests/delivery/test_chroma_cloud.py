"""A real Chroma server behind a proxy that enforces Chroma Cloud's documented quotas."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from kbcrawler.delivery.collection import Row, open_collection
from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import KbError
from tests.delivery.test_sync import EDITED, contents, counts, published, sync
from tests.retrieval.bakery import publish

KB = "own"


def exceeded(request):
    metadatas = [metadata or {} for metadata in request.get("metadatas") or ()]
    values = [str(value) for metadata in metadatas for value in metadata.values()]
    usage = {
        "Limit value": ([request.get("limit") or 0], 300),
        "Number of records": ([len(request.get("ids") or ())], 300),
        "Number of metadata keys": ([len(metadata) for metadata in metadatas], 32),
        "Metadata value size": ([len(value.encode()) for value in values], 4096),
        "Document size": ([len(text.encode()) for text in request.get("documents") or ()], 16384),
        "Collection metadata": ([len(v) for v in (request.get("metadata") or {}).values()], 256),
    }
    return next((name for name, (used, most) in usage.items() if max(used, default=0) > most), None)


class Proxy(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith("/upsert") and self.server.busy:
            self.server.busy -= 1
            status, body = 429, b'{"error": "RateLimitError", "message": "Slow down"}'
        elif quota := exceeded(json.loads(sent or "{}")):
            error = {"error": "ChromaError", "message": f"Quota exceeded: '{quota}'"}
            status, body = 422, json.dumps(error).encode()
        else:
            reply = self.server.chroma.request(self.command, self.path, content=sent)
            status, body = reply.status_code, reply.content
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud(chroma):
    origin, headers = f"http://127.0.0.1:{chroma.port}", {"Content-Type": "application/json"}
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server,
        httpx.Client(base_url=origin, headers=headers) as server.chroma,
    ):
        server.busy, server.target = 0, f"chroma://127.0.0.1:{server.server_port}/{chroma.name}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def row(key, content="text", also_in=()):
    metadata = {"kb": KB, "source": "https://a.example/long", "also_in": list(also_in)}
    return Row(key, content, metadata)


def test_a_sync_keeps_to_the_quotas_and_waits_while_the_server_is_busy(
    tmp_path, cloud, chroma, endpoint
):
    pages = {f"/cake-{n}": f"# Cake {n}\n\nIt costs {n} pounds." for n in range(310)}
    kb, cloud.busy = publish(tmp_path / "kb", pages), 1
    assert counts(sync(kb, cloud.target)) == (310, 0, 0)
    assert counts(sync(publish(kb, EDITED), cloud.target)) == (5, 0, 310)
    assert contents(chroma.rows()) == published(kb)


def test_a_long_list_of_pages_is_shortened_only_where_it_must_be(cloud, chroma):
    urls = [f"https://a.example/пирог/{n}" for n in range(400)]
    for key, target in {"own server": chroma.target, "cloud": cloud.target}.items():
        with open_collection(parse_target(target)) as collection:
            collection.prepare("/folder" * 50, 2)
            collection.upsert([row(key, also_in=urls)], [[1.0, 0.0]])
            collection.update([row(key, also_in=urls)])
    stored = {key: found["also_in"].split("\n") for key, found in chroma.rows().items()}
    assert stored["own server"] == urls
    assert stored["cloud"] == urls[: len(stored["cloud"])]
    assert 4000 < len("\n".join(stored["cloud"]).encode()) <= 4096


def test_a_text_over_the_quota_is_named_and_never_cut(cloud, chroma):
    with open_collection(parse_target(cloud.target)) as collection:
        collection.prepare("model", 2)
        with pytest.raises(KbError, match=r"a\.example/long is over .* smaller chunks"):
            collection.upsert([row("long", "word " * 4000)], [[1.0, 0.0]])
    assert not chroma.rows()
