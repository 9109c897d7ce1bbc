"""What the crawl benchmarks share: a quick loopback server, and timing of a whole process."""

import asyncio
import hashlib
import multiprocessing
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
Pages = Callable[[str], bytes | None]


@contextmanager
def serving(pages: Pages) -> Iterator[tuple[str, Callable[[], int]]]:
    """The origin of a server in a process of its own, and how many bodies it has sent so far."""
    context = multiprocessing.get_context("fork")
    sent = context.Value("q", 0, lock=False)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while request := await reader.readuntil(b"\r\n\r\n"):
                path = request.split()[1].decode()
                status, body = "200 OK", pages(path)
                etag = hashlib.md5(body or b"").hexdigest()
                if body is None:
                    status, body = "404 Not Found", b""
                elif etag.encode() in request:
                    status, body = "304 Not Modified", b""
                sent.value += bool(body)
                kinds = {"xml": "text/xml", "css": "text/css"}
                kind = kinds.get(path.rpartition(".")[2], "text/html; charset=utf-8")
                head = f'ETag: "{etag}"\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}'
                writer.write(f"HTTP/1.1 {status}\r\n{head}\r\n\r\n".encode() + body)

    async def serve(listener: socket.socket) -> None:
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        server = context.Process(target=lambda: asyncio.run(serve(listener)))
        server.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", lambda: sent.value
        finally:
            server.kill()


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


def measure(*command: object) -> Cost:
    """Memory is the largest sum of resident sets over the process and its children."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    while True:
        try:
            if code := process.wait(0.1):
                raise SystemExit(f"{command} exited with {code}")
            return Cost(time.perf_counter() - started, peak / 2**20)
        except psutil.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))


def crawl(url: str, out: Path) -> Cost:
    options = ["--out", out, "--pace", "fast", "--max-pages", 10**6]
    return measure(BIN / "kbcrawler", "crawl", url, *options)
