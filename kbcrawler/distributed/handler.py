"""The publisher's download handler: a worker does the download, and this waits for it."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import nullcontext, suppress

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.context import run_of
from kbcrawler.discovery.urls import site_of
from kbcrawler.distributed.address import read_address
from kbcrawler.distributed.codec import needs_key, own_codec
from kbcrawler.distributed.exchange import Exchange, Ticket
from kbcrawler.distributed.messages import PATIENCE_SECONDS, Answer, Fetched, Keys
from kbcrawler.distributed.rate_limit import Turns
from kbcrawler.distributed.run_config import terms_of
from kbcrawler.distributed.serialization import job_of, response_of
from kbcrawler.distributed.stopped import refuse_if_stopped
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.handlers.shared import SharedHandler
from kbcrawler.store.url_table import State
from kbcrawler.terminal import warn

# A page that so many workers took and never answered may well be what kills them.
MAX_LOSSES = 5
TICK_SECONDS = 0.5
REMARK_SECONDS = 5


class RedisHandler(SharedHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._run = run_of(crawler)
        address = read_address(self._run.tuning.redis_url, "in KB_REDIS_URL")
        self._codec = own_codec(address)
        keys = Keys.for_new_run(site_of(self._run.options.start))
        self._exchange = Exchange(address, self._codec, keys)
        self._turns = Turns(crawler)
        self._numbers = itertools.count()
        self._opening: asyncio.Task[None] | None = None
        self._remark = ""

    async def download_request(self, request: Request) -> Response:
        self._opening = self._opening or asyncio.create_task(self._open())
        await self._opening
        if "@" in (request.meta.get("proxy") or "") and not self._codec.is_sealed:
            self._stop(needs_key("The proxy's login"))
        name = str(next(self._numbers))
        ticket = self._exchange.tickets[name] = Ticket(job_of(request, name))
        try:
            answer = await self._answer(request, ticket)
        finally:
            del self._exchange.tickets[name]
        if ticket.lane == "fetch" and isinstance(answer, Fetched):
            self._turns.note_start(request, seconds_ago=answer.latency or 0)
        return response_of(request, answer)

    async def close(self) -> None:
        await self._exchange.close()

    async def _open(self) -> None:
        try:
            await self._exchange.open(await terms_of(self._run, self.crawler.settings))
        except InterruptedError as error:
            self._stop(error)

    async def _answer(self, request: Request, ticket: Ticket) -> Answer:
        losses = 0
        while losses < MAX_LOSSES:
            await self._offer(request, ticket)
            await self._watch(ticket, until=lambda: False)
            if ticket.answer:
                return ticket.answer
            losses += ticket.is_taken
            self.crawler.stats.inc_value("workers/reissued")
        raise Refusal(State.FAILED, "lost by the workers", f"{losses} took it and never answered")

    async def _offer(self, request: Request, ticket: Ticket) -> None:
        """Until a worker takes it, or it expires."""
        is_fetch = ticket.lane == "fetch"
        # A worker may stall after taking it, so the site's own limit counts from the answer.
        is_strict = is_fetch and request.meta.get("crawl_delay")
        self._check_workers()
        async with self._turns.turn(request) if is_fetch else nullcontext():
            self._check_workers()
            if ticket.answer:  # from a worker that was only slow
                return
            await self._exchange.offer(ticket)
            await self._watch(ticket, until=lambda: ticket.is_taken and not is_strict)
            if not (ticket.is_taken or ticket.answer):
                await self._exchange.withdraw(ticket)
            # Even with no word of it, a worker may have started it and died.
            if is_fetch:
                self._turns.note_start(request)

    async def _watch(self, ticket: Ticket, until: Callable[[], bool]) -> None:
        """Counted in ticks, so that a publisher that was busy or asleep reissues nothing."""
        while not (ticket.answer or until() or ticket.silence >= PATIENCE_SECONDS):
            self._check_workers()
            if ticket.lane == "render" and (refused := self._exchange.no_browser):
                ticket.answer = refused
                return
            ticket.news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(ticket.news.wait(), TICK_SECONDS)
                continue
            ticket.silence += TICK_SECONDS

    def _check_workers(self) -> None:
        alone, limit = self._exchange.seconds_alone, self._run.tuning.redis_wait_seconds
        if alone >= limit:
            self._stop(InterruptedError(f"Gave up after {limit} s. {self._exchange.why_alone}"))
        refuse_if_stopped(self._run)
        remark = self._exchange.why_alone if alone >= REMARK_SECONDS else ""
        if remark and remark != self._remark:
            warn(f"{remark}. Waiting up to {limit} s.")
        self._remark = remark

    def _stop(self, error: Exception) -> None:
        """To go on would publish a site with pages missing."""
        if not self._run.error:
            self._run.fail(error)
            self._closing = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason="error")
            )
