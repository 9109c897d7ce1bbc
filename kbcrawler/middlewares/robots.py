"""Obeying robots.txt. Unlike Scrapy's middleware, one that cannot be read forbids everything."""

import asyncio
import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.rules import ROBOTS
from kbcrawler.discovery.urls import normalize, origin_of
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.store.url_table import State

logger = logging.getLogger(__name__)

# In seconds. A Crawl-delay above the polite pace is logged, or the crawl would seem to hang.
LONG_CRAWL_DELAY = 3
# In seconds. At this pace a hundred pages take most of a day, so more is refused.
MAX_CRAWL_DELAY = 600


class RobotsMiddleware:
    """Refuses the requests that robots.txt forbids, and passes on its Crawl-delay."""

    def __init__(self, crawler: Crawler, *, obey: bool) -> None:
        self.obey = obey
        self._crawler = crawler
        self._known: dict[str, asyncio.Task[Robots | Refusal]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware, which obeys robots.txt if ROBOTSTXT_OBEY is set."""
        return cls(crawler, obey=crawler.settings.getbool("ROBOTSTXT_OBEY"))

    async def process_request(self, request: Request) -> None:
        """Raise a Refusal if robots.txt forbids the request, and otherwise note its Crawl-delay."""
        url = normalize(request.url)
        if url is None:
            raise Refusal(State.SKIPPED, "not a web address")
        if not self.obey or request.meta.get("dont_obey_robotstxt"):
            return
        robots = await self.robots_of(origin_of(url))
        if not robots.allows(url):
            raise Refusal(State.SKIPPED, ROBOTS)
        request.meta["crawl_delay"] = robots.crawl_delay

    async def robots_of(self, origin: str) -> Robots:
        """Return an origin's robots.txt, fetched once. Raises a Refusal if it is unreachable."""
        if origin not in self._known:
            self._known[origin] = asyncio.create_task(self._fetch(origin))
        found = await self._known[origin]
        if isinstance(found, Refusal):
            raise Refusal(found.state, found.reason, found.detail)
        return found

    async def _fetch(self, origin: str) -> Robots | Refusal:
        meta = {"dont_obey_robotstxt": True, "optional": True}
        try:
            response = await self._crawler.engine.download_async(
                Request(f"{origin}/robots.txt", meta=meta)
            )
        except Exception as error:  # noqa: BLE001 - any fault on the way means "unreachable"
            refusal = as_refusal(error)
            # RFC 9309 counts endless redirects as a file that is not there.
            return Robots() if refusal.reason == "too many redirects" else refusal
        if response.status >= 500 or response.status == 429:
            detail = f"it answers HTTP {response.status}, and nothing may be fetched until it works"
            return Refusal(State.FAILED, "robots.txt is unavailable", detail)
        robots = Robots(response.body if 200 <= response.status < 300 else b"")
        if robots.crawl_delay > MAX_CRAWL_DELAY:
            detail = f"{robots.crawl_delay:g} s between requests; the limit is {MAX_CRAWL_DELAY}"
            return Refusal(State.FAILED, "robots.txt asks for too long a Crawl-delay", detail)
        if self.obey and robots.crawl_delay > LONG_CRAWL_DELAY:
            message = "%s asks for %g s between requests (Crawl-delay in robots.txt)."
            logger.warning(message, origin, robots.crawl_delay)
        return robots
