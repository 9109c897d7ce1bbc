"""The pace that a server asks for: Crawl-delay, Retry-After, and back-off when it refuses.

Scrapy's own delay cannot do it: AutoThrottle erodes a raised one, and it never pauses a host.
"""

import asyncio
import logging
import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.httpobj import urlparse_cached

from kbcrawler.context import run_of
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.store.url_table import State

logger = logging.getLogger(__name__)

# Retries by status. A 403 gets fewer, since it more often means a forbidden page than a busy host.
RETRIES = {429: 3, 503: 3, 403: 2}
# In seconds. A host that asks for a longer wait is better tried again in the next run.
MAX_RETRY_AFTER = 600
# Most rate limits count by the minute, so a longer pause of our own gains nothing.
MAX_BACKOFF = 60
# A pause this long is logged, so that the crawl does not seem to hang.
LONG_PAUSE = 20
# After a refusal, requests are spaced by a gap that doubles up to this, in seconds.
SLOWEST_GAP = 1.0
# Each answer shrinks the gap by this factor, until it is too small to be worth a timer.
GAP_DECAY = 0.9
SMALLEST_GAP = 0.01
# The first gap is this share of the first pause, so that one refusal slows the crawl little.
FIRST_GAP_SHARE = 1 / 8
# A pause gains up to this many back-off units at random, so that crawls do not return in step.
JITTER = 1.5
# After this many pauses or refusals with no answer between them, the host is given up for the run.
MAX_PAUSES = 8
MAX_REFUSALS = 100
# A host that has failed this many requests over this long, answering none, is down.
DOWN_AFTER = (20, 600)


@dataclass
class Host:
    """What a host has answered lately. Times are those of `time.monotonic`."""

    paused_until: float = 0
    paused_at: float = 0
    last_contact: float = 0
    gap: float = 0
    pauses: int = 0
    refusals: int = 0
    faults: int = 0
    silent_since: float = 0
    given_up: str | None = None


def retry_after(response: Response) -> float | None:
    """Return the seconds that a Retry-After header asks for, given as a number or a date."""
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(0, parsedate_to_datetime(value).timestamp() - time.time())
    return None


class PaceMiddleware:
    """Holds requests back while their host is paused, and retries those that it refused."""

    def __init__(self, backoff: float) -> None:
        self._backoff = backoff
        self.hosts: dict[str, Host] = defaultdict(Host)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware with the run's back-off time."""
        return cls(run_of(crawler).tuning.backoff_seconds)

    async def process_request(self, request: Request) -> None:
        """Wait until the host may be contacted. Raises a Refusal if it was given up."""
        name = urlparse_cached(request).netloc.removeprefix("www.")
        request.meta["download_slot"] = name
        host = self.hosts[name]
        while not host.given_up and (wait := self._turn(host, request) - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        if host.given_up:
            raise Refusal(State.FAILED, "the server was given up", host.given_up)
        host.last_contact = request.meta["sent_at"] = time.monotonic()

    def _turn(self, host: Host, request: Request) -> float:
        gap: float = max(host.gap, request.meta.get("crawl_delay", 0))
        return max(host.paused_until, host.last_contact + gap if gap else 0)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """Update the host's pace from a response, and retry a request that it refused."""
        if "sent_at" not in request.meta:
            return response
        host = self.hosts[name := request.meta["download_slot"]]
        host.last_contact, host.faults = time.monotonic(), 0
        is_news = request.meta["sent_at"] >= host.paused_at
        # Many hosts answer 403 for a file that is not there.
        if response.status not in RETRIES or (
            response.status == 403 and "optional" in request.meta
        ):
            if is_news:
                host.pauses = host.refusals = 0
                host.gap = host.gap * GAP_DECAY if host.gap > SMALLEST_GAP else 0
            return response

        asked = retry_after(response)
        # Waiting has not helped, so these pages are forbidden and the host is not just busy.
        is_shut = (
            response.status != 429 and asked is None and host.pauses >= RETRIES[response.status]
        )
        host.refusals += response.status != 403
        if not is_shut:
            self._pause(host, asked, is_news=is_news)
        # With nothing fetched yet, there is nothing to be gained by waiting long.
        if (asked or 0) > (MAX_BACKOFF if request.url.endswith("/robots.txt") else MAX_RETRY_AFTER):
            host.given_up = f"it asks to be left alone for {asked:.0f} s"
        elif host.pauses > MAX_PAUSES or host.refusals > MAX_REFUSALS:
            host.given_up = f"it keeps answering HTTP {response.status}"
        tries = request.meta.get("refused_times", 0)
        if host.given_up or tries >= RETRIES[response.status] or (is_shut and is_news):
            return response
        if is_news and (wait := host.paused_until - time.monotonic()) > LONG_PAUSE:
            logger.warning("%s answers HTTP %d: waiting %.0f s.", name, response.status, wait)
        meta = request.meta | {"refused_times": tries + 1}
        return request.replace(meta=meta, priority=request.priority + 1)

    def process_exception(self, request: Request, exception: Exception) -> None:
        """Count a download error, and give up a host that has long stopped answering."""
        if "sent_at" in request.meta and not isinstance(exception, IgnoreRequest):
            host, now = self.hosts[request.meta["download_slot"]], time.monotonic()
            host.silent_since = host.silent_since if host.faults else now
            host.faults += 1
            if host.faults >= DOWN_AFTER[0] and now - host.silent_since >= DOWN_AFTER[1]:
                host.given_up = f"it has not answered for {DOWN_AFTER[1] // 60} minutes"

    def _pause(self, host: Host, asked: float | None, *, is_news: bool) -> None:
        """Pause a host.

        Requests that were in flight when it first refused do not extend the back-off.
        """
        now = time.monotonic()
        wait = min(asked or 0, MAX_RETRY_AFTER)
        if is_news:
            if not asked:
                wait = min(
                    self._backoff * (2**host.pauses + random.uniform(0, JITTER)), MAX_BACKOFF
                )
            host.pauses += 1
            host.paused_at = now
            host.gap = min(max(2 * host.gap, self._backoff * FIRST_GAP_SHARE), SLOWEST_GAP)
        host.paused_until = max(host.paused_until, now + wait)
