"""Rate limiting for a distributed crawl, measured from when a worker starts a request.

Scrapy spaces requests as it queues them. That is not enough: all that gathered while no worker was
free would go out at once, and a reissued request would ignore a pause.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from scrapy import Request
from scrapy.crawler import Crawler

from kbcrawler.middlewares.pace import Host, PaceMiddleware


class RateLimiter:
    """Spaces the requests to each host, as the workers start them."""

    def __init__(self, crawler: Crawler) -> None:
        self._slots = crawler.engine.downloader.slots
        pace = crawler.get_downloader_middleware(PaceMiddleware)
        self._hosts = pace.hosts if pace else defaultdict(Host)
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._started: dict[str, float] = defaultdict(float)

    @asynccontextmanager
    async def turn(self, request: Request) -> AsyncIterator[None]:
        """Wait until a request may be offered. Leave the context once a worker has taken it.

        A host with a delay has only one request on offer at a time.
        """
        name = request.meta["download_slot"]
        async with self._locks[name] if self._gap(request) else nullcontext():
            while (wait := self._due(request) - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            yield

    def note_start(self, request: Request, seconds_ago: float = 0) -> None:
        """Record when a worker started a request."""
        name = request.meta["download_slot"]
        self._started[name] = max(self._started[name], time.monotonic() - seconds_ago)

    def _due(self, request: Request) -> float:
        name = request.meta["download_slot"]
        return max(self._hosts[name].paused_until, self._started[name] + self._gap(request))

    def _gap(self, request: Request) -> float:
        name = request.meta["download_slot"]
        slot = self._slots[name]
        asked: float = request.meta.get("crawl_delay", 0)
        return max(slot.delay * (1 - slot.jitter), self._hosts[name].gap, asked, 0)
