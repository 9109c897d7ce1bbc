"""Running the phases of a run on Scrapy's engine."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Headers, Response
from twisted.python.failure import Failure

from kbcrawler.context import refining_started, run_failed
from kbcrawler.crawl.build import Build
from kbcrawler.crawl.finalize import RunResult
from kbcrawler.crawl.frontier import MAX_REDIRECTS
from kbcrawler.crawl.phases import preview_phases, run_phases
from kbcrawler.crawl.run import Run
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.handlers.responses import stop_unwanted
from kbcrawler.items import WorkingPageItem
from kbcrawler.middlewares.local import local_request
from kbcrawler.spiders.discovery import SitemapWalk, StartUrls
from kbcrawler.spiders.hooks import SpiderHooks
from kbcrawler.spiders.pages import Moved, Pages
from kbcrawler.spiders.style_sheets import StyleSheets
from kbcrawler.store.url_table import Entry, State


class Driver:
    """The `Engine` of `crawl.phases`: it schedules requests, and waits until Scrapy is idle.

    The phases start with Scrapy's engine. Once that has stopped, `result` says how they ended.
    """

    def __init__(self, crawler: Crawler, run: Run, hooks: SpiderHooks | None) -> None:
        self.error: BaseException | None = None
        self.result = RunResult()
        self._crawler, self._run, self._hooks = crawler, run, hooks
        self._frontier = run.frontier
        self._pages = Pages(run.frontier, run.extractor, StyleSheets(crawler, run.frontier))
        self._idle, self._stopped = asyncio.Event(), asyncio.Event()
        self._is_closing = False

        connect = crawler.signals.connect
        connect(self._start_phases, signals.engine_started)
        connect(self._finish_phases, signals.engine_stopped)
        connect(self._on_idle, signals.spider_idle)
        connect(self._on_closed, signals.spider_closed)
        connect(self._stop_unwanted, signals.headers_received)
        connect(self._on_error, signals.spider_error)
        connect(self._on_error, signals.item_error)
        connect(self._on_run_failed, run_failed)
        if hooks:
            hooks.frontier = run.frontier
            connect(self._on_scheduled, signals.request_scheduled)

    @property
    def has_feeds(self) -> bool:
        """Tell whether a feed is waiting for the items."""
        return bool(self._crawler.settings.getdict("FEEDS"))

    @property
    def user_pipelines(self) -> list[str]:
        """Return the name and order of each entry in ITEM_PIPELINES."""
        pipelines = self._crawler.settings.getdict("ITEM_PIPELINES")
        return sorted(f"{name} {order}" for name, order in pipelines.items())

    async def discover(self) -> None:
        """Fetch the start URLs, robots.txt and the sitemaps, and queue what they lead to."""
        run, hooks = self._run, self._hooks
        starts = StartUrls(self._crawler, self._pages, run.frontier, run.access)
        robots = await starts.locate()
        if run.options.discover != "links" and not run.store.progress.sitemaps_complete:
            await SitemapWalk(self._crawler, run.frontier, run.warnings, hooks).read(robots)
        self._raise_if_failed()
        if hooks:
            hooks.visit_starts()
            await self._answer_hooks()

    async def fetch(self, wave: list[Entry]) -> None:
        """Fetch these URLs into the store, and queue their links."""
        await self._crawl(map(self._request, wave))
        await self._answer_hooks()

    async def apply_styles(self) -> None:
        """Fetch the style sheets that the new pages link, and store the pages with their rules."""
        await self._pages.apply_styles()
        self._raise_if_failed()

    async def refine(self, build: Build) -> None:
        """Send each of the build's pages through the item pipelines."""

        async def items(_: Response) -> AsyncIterator[WorkingPageItem]:
            for page in build.pages.values():
                if self.error or not self._crawler.engine.running:
                    return
                yield WorkingPageItem(url=page.url, fetched=page.fetched)

        self._crawler.signals.send_catch_log(refining_started, build=build)
        await self._crawl([local_request(items)])

    async def close(self) -> None:
        """Close the spider, with its pipelines and feeds, and wait until the engine has stopped."""
        if not self._is_closing:
            self._is_closing = True
            reason = "error" if self.error else "finished"
            # Not awaited: it returns only after `_finish_phases`, which waits for our caller.
            closing = self._crawler.engine.close_spider_async(reason=reason)
            self._closing = asyncio.create_task(closing)
        await self._stopped.wait()

    async def _crawl(self, requests: Iterable[Request]) -> None:
        self._raise_if_failed()
        self._idle.clear()
        for request in requests:
            self._crawler.engine.crawl(request)
        await self._idle.wait()
        self._raise_if_failed()

    async def _answer_hooks(self) -> None:
        while self._hooks and self._hooks.admit_requests():
            await self._crawl([local_request(self._hooks.answer_due)])

    def _raise_if_failed(self) -> None:
        if self.error:
            raise self.error

    # Pages

    def _request(self, entry: Entry, url: str | None = None) -> Request:
        request = self._pages.request(entry, url, callback=self._on_page, errback=self._on_no_page)
        if asked := self._hooks and self._hooks.waiting_request(entry.url):
            request.headers.update(asked.headers)
            return request.replace(cookies=asked.cookies, meta=asked.meta | request.meta)
        return request

    def _on_page(self, response: Response) -> Request | AsyncIterator[Any] | None:
        entry, frontier = response.meta["entry"], self._frontier
        try:
            self._pages.keep(entry, *self._pages.read(entry.url, response))
        except Refusal as refusal:
            frontier.settle(entry, refusal.state, refusal.reason, refusal.detail)
        except Moved as moved:
            if frontier.scope.respell(moved.target) != entry.url:
                frontier.redirected(
                    entry, moved.target, set_cookie=moved.set_cookie, temporary=moved.temporary
                )
            elif entry.hops < MAX_REDIRECTS:
                return self._request(entry._replace(hops=entry.hops + 1), moved.target)
            else:
                frontier.settle(entry, State.FAILED, "redirect loop")
        return self._hooks.answer(entry, response) if self._hooks else None

    def _on_no_page(self, failure: Failure) -> AsyncIterator[Any] | None:
        entry = failure.request.meta["entry"]  # type: ignore[attr-defined]
        refusal = as_refusal(failure.value or Exception())
        self._frontier.settle(entry, refusal.state, refusal.reason, refusal.detail)
        return self._hooks.answer(entry, failure) if self._hooks else None

    # Signals

    def _start_phases(self) -> None:
        phases = preview_phases if self._run.mode == "preview" else run_phases
        self._phases = asyncio.create_task(phases(self._run, self))

    async def _finish_phases(self) -> None:
        self._stopped.set()
        self.result = await self._phases

    def _on_idle(self) -> None:
        self._idle.set()
        raise DontCloseSpider

    def _on_closed(self, reason: str) -> None:
        if not self._is_closing:
            self._is_closing = True
            stop = InterruptedError(f"The spider was closed before the run's end ({reason})")
            self._crawler.signals.send_catch_log(run_failed, error=stop)

    def _on_error(self, failure: Failure) -> None:
        """Stop the run. Scrapy would log the error, go on, and call the crawl finished."""
        self._crawler.signals.send_catch_log(run_failed, error=failure.value or Exception())

    def _on_run_failed(self, error: BaseException) -> None:
        self.error = self.error or error
        self._idle.set()

    def _on_scheduled(self, request: Request) -> None:
        if self._hooks and request.callback != self._on_page:
            self._hooks.intercept(request)

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        stop_unwanted(headers, request, documents=self._frontier.options.documents)
