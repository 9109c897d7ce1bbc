"""The `site` spider: fetch every page into the store, then send the stored pages to be refined."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Headers, Response
from scrapy.spiders import SitemapSpider
from twisted.python.failure import Failure

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.crawl.failures import STORAGE_ERRORS
from kbcrawler.crawl.frontier import MAX_REDIRECTS
from kbcrawler.crawl.page_selection import (
    look_behind_notices,
    prepare_fetching,
    prepare_refining,
    second_look,
)
from kbcrawler.crawl.refinery import Draft
from kbcrawler.crawl.run import Run
from kbcrawler.errors import KbError
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.handlers.responses import stop_unwanted
from kbcrawler.items import PageItem
from kbcrawler.middlewares.local import LOCAL_URL
from kbcrawler.spiders.pages import Moved, Pages
from kbcrawler.spiders.setup import configure
from kbcrawler.spiders.sitemap_walk import SitemapWalk
from kbcrawler.spiders.starts import Starts
from kbcrawler.store.url_table import Entry, State


class SiteSpider(SitemapSpider):
    name = "site"

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self._pages = Pages(run)
        self._refining = False

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **arguments: Any) -> Self:
        """The crawl command passes a ready Run, having refused a bad one in its own words."""
        run = args[0] if args else Run(*configure(crawler.settings, arguments))
        spider = super().from_crawler(crawler, run)
        connect = crawler.signals.connect
        connect(spider._stop_unwanted, signals.headers_received)
        connect(spider._go_on, signals.spider_idle)
        connect(spider._stop_for, signals.spider_error)
        connect(spider._stop_for, signals.item_error)
        connect(spider._account_for_dropped, signals.item_dropped)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        try:
            await prepare_fetching(self.run)
            if not self.run.rebuild:
                await self._seed()
        except (KbError, *STORAGE_ERRORS) as error:
            self.run.fail(error)
        for request in () if self.run.error else self._next_requests():
            yield request

    async def _seed(self) -> None:
        run = self.run
        starts = Starts(self.crawler, run, self._pages)
        await starts.locate()
        if run.options.discover != "links" and not run.checkpoint.get("sitemaps_complete"):
            walk = SitemapWalk(self.crawler, run, self._filter_listed)
            await walk.read(self.sitemap_urls, starts.robots)

    def _filter_listed(self, urls: list[str]) -> list[str]:
        return [entry["loc"] for entry in self.sitemap_filter({"loc": url} for url in urls)]

    def _next_requests(self) -> list[Request]:
        if self._refining or self.run.mode == "preview":
            return []
        wave = [] if self.run.rebuild else self.run.frontier.next_wave() or second_look(self.run)
        if wave:
            return [self._request(entry) for entry in wave]
        self._refining = True
        return [Request(LOCAL_URL, self.refine, meta={"answer_locally": True})]

    def _request(self, entry: Entry, url: str | None = None) -> Request:
        return self._pages.request(entry, url, callback=self.parse, errback=self._not_fetched)

    def _go_on(self) -> None:
        try:
            requests = [] if self.run.error else self._next_requests()
        except STORAGE_ERRORS as error:
            self.run.fail(error)
            return
        for request in requests:
            self.crawler.engine.crawl(request)
        if requests:
            raise DontCloseSpider

    def _stop_unwanted(self, headers: Headers, request: Request) -> None:
        stop_unwanted(headers, request, documents=self.run.options.documents)

    def parse(self, response: Response, **_: Any) -> Iterator[Request]:
        entry, frontier = response.meta["entry"], self.run.frontier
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
                yield self._request(entry._replace(hops=entry.hops + 1), moved.target)
            else:
                frontier.settle(entry, State.FAILED, "redirect loop")

    def _not_fetched(self, failure: Failure) -> None:
        entry = failure.request.meta["entry"]  # type: ignore[attr-defined]
        refusal = as_refusal(failure.value or Exception())
        self.run.frontier.settle(entry, refusal.state, refusal.reason, refusal.detail)

    async def refine(self, response: Response) -> AsyncIterator[PageItem | Request]:
        if wave := await look_behind_notices(self.run):
            self._refining = False
            for entry in wave:
                yield self._request(entry)
            return
        has_readers = any(self.settings.getdict(name) for name in ("FEEDS", "ITEM_PIPELINES"))
        refinery = await prepare_refining(self.run, even_if_unchanged=has_readers)
        for page in refinery.pages if refinery else ():
            if self.run.error or not self.crawler.engine.running:
                return
            yield PageItem(
                url=page.url, fetched=page.fetched, draft=Draft(page, ExtractedPage(url=page.url))
            )

    def _account_for_dropped(self, item: PageItem, exception: BaseException) -> None:
        if self.run.refinery and hasattr(item, "draft"):
            item.draft.drop("dropped by a pipeline", str(exception))
            self.run.refinery.export(item.draft, [])

    def _stop_for(self, failure: Failure) -> None:
        """Scrapy would log the error and go on, and call the crawl finished."""
        if self.run.error is None:
            self.run.fail(failure.value or Exception())
            self._closing = asyncio.create_task(
                self.crawler.engine.close_spider_async(reason="error")
            )
