"""Crawls, refreshes and searches the demo site, to check a plain install on any system."""

import json
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITE = Path(__file__).parent.parent / "examples" / "demo-site"


def kbcrawler(*args: str) -> bytes:
    """Run a command and return its output. Raises if it fails."""
    return subprocess.check_output([sys.executable, "-m", "kbcrawler", *args])


server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE))
threading.Thread(target=server.serve_forever, daemon=True).start()
with tempfile.TemporaryDirectory() as kb:
    for _ in ("crawl", "refresh"):
        kbcrawler("crawl", f"http://127.0.0.1:{server.server_port}/", "--out", kb, "--pace", "fast")
    kbcrawler("validate", kb)
    assert "Family" in Path(kb, "knowledge_base.md").read_text("utf-8")
    best = json.loads(kbcrawler("search", kb, "How much is the Family plan?", "--json"))[0]
    assert best["method"] == "hybrid" and "Family" in best["content"], best
print("The demo site was crawled, refreshed and searched.")
