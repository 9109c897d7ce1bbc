"""The browser's only proxy. It opens the WebSockets that a page has announced, and nothing else.

A page's other requests are relayed before they get here, so what else arrives is Chromium's own
traffic, or a way round the relay such as a popup or WebRTC.
"""

import asyncio
from asyncio import StreamReader, StreamWriter
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from scrapy.exceptions import CannotResolveHostError

from kbcrawler.config.proxies import Proxies, Proxy
from kbcrawler.discovery.addresses import host_and_port
from kbcrawler.errors import UsageError
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.handlers.ssrf_guard import Guard

# How long a connection may wait for its page to report it, and then for the far end.
ANNOUNCE_SECONDS = 5
CONNECT_SECONDS = 10

_BROKEN = (OSError, ValueError, EOFError, asyncio.LimitOverrunError)
_REFUSED = (Refusal, CannotResolveHostError, UsageError)


class WebSocketProxy:
    """An HTTP proxy on loopback that tunnels to the hosts of the expected WebSockets."""

    def __init__(self, guard: Guard, proxies: Proxies) -> None:
        self._guard, self._proxies = guard, proxies
        self._expected: Counter[tuple[str, int]] = Counter()
        self._visits: set[asyncio.Task[None]] = set()
        self._server: asyncio.Server | None = None

    async def open(self) -> str:
        """Start listening, and return the proxy's address."""
        if self._server is None:
            self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        """Stop listening, and end every tunnel."""
        if self._server:
            self._server.close()
        for visit in self._visits:
            visit.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)

    def expect(self, urls: Iterable[str]) -> None:
        """Allow tunnels to the hosts of these WebSocket URLs."""
        self._expected += _targets(urls)

    def forget(self, urls: Iterable[str]) -> None:
        """Undo `expect`, once the page is closed."""
        self._expected -= _targets(urls)

    def _accept(self, reader: StreamReader, writer: StreamWriter) -> None:
        visit = asyncio.create_task(self._serve(reader, writer))
        self._visits.add(visit)
        visit.add_done_callback(self._visits.discard)

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        try:
            async with asyncio.timeout(ANNOUNCE_SECONDS):
                method, authority, *_ = (await reader.readuntil(b"\r\n\r\n")).decode().split()
                if method != "CONNECT":
                    return
                # The page is asked for its sockets only now and then.
                while host_and_port(f"//{authority}") not in self._expected:
                    await asyncio.sleep(0.05)
            async with asyncio.timeout(CONNECT_SECONDS):
                far_reader, far_writer = await self._connect(authority)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))
        except (*_BROKEN, *_REFUSED):
            pass
        finally:
            writer.close()

    async def _connect(self, authority: str) -> tuple[StreamReader, StreamWriter]:
        host, port = host_and_port(f"//{authority}")
        if proxies := self._proxies.choices(f"{'https' if port == 443 else 'http'}://{authority}"):
            await self._guard.check_for_proxy(host, port)
            return await _tunnel(proxies[0], authority)
        *others, last = await self._guard.addresses(host, port)
        for address in others:
            with suppress(OSError):
                return await asyncio.open_connection(str(address), port)
        return await asyncio.open_connection(str(last), port)


def _targets(urls: Iterable[str]) -> Counter[tuple[str, int]]:
    targets: Counter[tuple[str, int]] = Counter()
    for url in urls:
        with suppress(ValueError):
            targets[host_and_port(url)] += 1
    return targets


async def _tunnel(proxy: Proxy, authority: str) -> tuple[StreamReader, StreamWriter]:
    reader, writer = await asyncio.open_connection(proxy.host, proxy.port)
    login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
    writer.write(f"CONNECT {authority} HTTP/1.1\r\nHost: {authority}\r\n{login}\r\n".encode())
    if (await reader.readuntil(b"\r\n\r\n")).split()[1:2] != [b"200"]:
        writer.close()
        raise ConnectionError
    return reader, writer


async def _copy(reader: StreamReader, writer: StreamWriter) -> None:
    try:
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()
    finally:
        writer.close()
