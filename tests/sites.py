"""A scripted website on loopback, and real kbcrawler processes to point at it."""

import hashlib
import json
import os
import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.fork_server import Servers, can_fork

ROOT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
COMMAND_SECONDS = 240
SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
GLUE = ["the", "and", "of", "with", "is", "for", "that", "to", "in"]


def prose(seed, words=60):
    """English-looking sentences that no other seed gives."""
    rng = random.Random(str(seed))
    sentences = []
    for _ in range(max(1, words // 10)):
        pairs = [f"{rng.choice(GLUE)} {''.join(rng.choices(SYLLABLES, k=2))}" for _ in range(5)]
        sentences.append(" ".join(pairs).capitalize() + ".")
    return " ".join(sentences)


def page(title, body=None, links=(), head=""):
    body = f"<p>{prose(title)}</p>" if body is None else body
    menu = "".join(f'<a href="{link}">{link}</a> ' for link in links)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title>{head}'
        f"</head><body><nav>{menu}</nav><main><h1>{title}</h1>{body}</main></body></html>"
    )


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


def redirect(to, status=301):
    return Reply(status=status, headers={"Location": to})


def text(body):
    return Reply(body, type="text/plain")


@dataclass
class Hit:
    path: str
    headers: dict
    time: float
    status: int | None = None


class Site(ThreadingHTTPServer):
    """`routes` maps a path with its query, or `*`, to HTML, a Reply or a function of the Hit.

    A function that returns None drops the connection. Answers carry an ETag unless `etags` is off.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, routes=None, *, host="127.0.0.1", tls=None, etags=True):
        super().__init__((host, 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.routes = dict(routes or {})
        self.etags = etags
        self.hits = []
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def requested(self, status=None):
        return [hit.path for hit in self.hits if status in (None, hit.status)]

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        hit = Hit(self.path, {k.lower(): v for k, v in self.headers.items()}, time.monotonic())
        site.hits.append(hit)
        reply = site.routes.get(self.path, site.routes.get("*", Reply("Not found", 404)))
        reply = reply(hit) if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        hit.status, headers = reply.status, {"Content-Type": reply.type, **reply.headers}
        if site.etags and reply.status == 200:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            if hit.headers.get("if-none-match") == headers["ETag"]:
                hit.status, body = 304, b""
        self.send_response(hit.status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def clean_environment(**extra):
    """The developer's own model, proxy and kbcrawler settings stay out of a test."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KB_", "OPENAI_")) and not name.lower().endswith("_proxy")
    }
    return kept | extra


FORKS = Servers(clean_environment())


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)


class User:
    """Runs commands in a folder of their own, where the knowledge base is `kb`."""

    def __init__(self, folder):
        self.folder = folder
        self.kb = folder / "kb"

    def start(self, *args, env=None, program="kbcrawler"):
        return subprocess.Popen(
            [BIN / program, *map(str, args)],
            cwd=self.folder,
            env=clean_environment(**(env or {})),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *args, code=0, env=None, program="kbcrawler", fork=True):
        """Run a command to its end. Unlike `start`, it uses the fork server where it can."""
        if fork and can_fork(program, env or {}):
            whole = clean_environment(**(env or {}))
            command = list(map(str, [BIN / program, *args]))
            result = Result(*FORKS.run(command, self.folder, whole, COMMAND_SECONDS))
        else:
            process = self.start(*args, env=env, program=program)
            try:
                stdout, stderr = process.communicate(timeout=COMMAND_SECONDS)
            finally:
                process.kill()
            result = Result(process.returncode, stdout, stderr)
        assert "Traceback" not in result.output, result.output
        assert result.code == code, result.output
        return result

    def crawl_args(self, url, *args):
        return ["crawl", url, "--out", self.kb, "--pace", "fast", *args]

    def crawl(self, url, *args, **how):
        return self.run(*self.crawl_args(url, *args), **how)

    def read(self, name):
        return (self.kb / name).read_text("utf-8")

    def chunks(self):
        return json.loads(self.read("chunks_index.json"))["chunks"]

    def text(self):
        return "\n".join(chunk["content"] for chunk in self.chunks())

    def paths(self):
        """The paths of the pages that have chunks."""
        return {"/" + chunk["source"].split("/", 3)[-1] for chunk in self.chunks()}

    def report(self):
        return json.loads(self.read("report.json"))

    def fate(self, url):
        """The report's entry for a URL."""
        return next(entry for entry in self.report()["urls"] if entry["url"] == url)
