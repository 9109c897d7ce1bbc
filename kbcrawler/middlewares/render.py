"""Deciding which fetched pages go to the browser, and what to make of what comes back.

The browser is handed the HTML that was just fetched, so finding out costs the site no request, and
redirects, robots.txt, walls and the pace have all had their say before a script runs.
"""

from collections import Counter, deque
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.content.decoding import decode_html
from kbcrawler.crawl.run import Run
from kbcrawler.discovery.holes import is_app
from kbcrawler.discovery.links import read_links
from kbcrawler.discovery.robots import MAX_BYTES
from kbcrawler.discovery.rules import is_log_out
from kbcrawler.discovery.shells import Need, gains, need_of
from kbcrawler.discovery.urls import alias_key, normalize, origin_of, path_of, site_of
from kbcrawler.handlers.render_protocol import NEEDS_BROWSER, RenderOrder
from kbcrawler.handlers.resources import header_pairs
from kbcrawler.middlewares.block_detection import blocked, is_html, wall_in
from kbcrawler.middlewares.refusal import Refusal, as_refusal
from kbcrawler.middlewares.rendered import judged, report_of
from kbcrawler.middlewares.unrendered import Unrendered, UnrenderedPages
from kbcrawler.spiders.pages import MAX_PAGE_BYTES, header
from kbcrawler.spiders.setup import run_of
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import State

# So many pages with one sign of missing content, and none the better for a browser, settle it.
FRUITLESS = 4


class RenderMiddleware:
    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._crawler, self._run = crawler, run
        self._obeys_robots = crawler.settings.getbool("ROBOTSTXT_OBEY")
        self._robots: dict[str, str] = {}
        self._unrendered = UnrenderedPages(run)
        self._fallbacks: deque[bytes] = deque(maxlen=8)
        self._fruitless: Counter[str] = Counter()
        self._fruitful: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler, run_of(crawler))

    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200:
            return response
        if "entry" not in request.meta:
            self._note_robots(request, response)
            self._note_fallback(response)
            return response
        url = normalize(request.url) or request.url
        if path_of(url) == "/":
            self._note_fallback(response)
        need = self._need(url, response, is_start=not request.meta["entry"].found_on)
        if need is None:
            return response
        if self._run.options.render == "never":
            if need.is_shell:
                self._unrendered.note_turned_off(url)
            return response
        if "#" in url and is_log_out(origin_of(url) + "/" + url.partition("#")[2].lstrip("!/")):
            raise Refusal(State.SKIPPED, "login, cart or system page")
        html = decode_html(response.body, header(response.headers, "Content-Type"))
        if need.is_shell:
            return await self._render_shell(request, response, html)
        return await self._render_in_doubt(request, response, html, need.sign)

    def _need(self, url: str, response: Response, *, is_start: bool) -> Need | None:
        if not is_html(response) or len(response.body) > MAX_PAGE_BYTES:
            return None
        if self._run.options.render == "always":
            return Need(is_shell=True)
        is_fallback = alias_key(url) != site_of(url) and response.body in self._fallbacks
        return need_of(response.body, is_route="#" in url or is_fallback, is_start=is_start)

    def _note_fallback(self, response: Response) -> None:
        """An app's host sends one page for every path, and that page may be the filled-in home."""
        if response.body not in self._fallbacks and is_html(response) and is_app(response.body):
            self._fallbacks.append(response.body)

    def _note_robots(self, request: Request, response: Response) -> None:
        asked = request.meta.get("redirect_urls", [request.url])[0]
        if self._obeys_robots and request.meta.get("dont_obey_robotstxt"):
            self._robots[site_of(asked)] = response.body[:MAX_BYTES].decode("utf-8-sig", "replace")

    async def _render_shell(self, request: Request, response: Response, html: str) -> Response:
        try:
            return await self._render(request, response, html)
        except Refusal as refusal:
            if refusal.reason != NEEDS_BROWSER:
                raise
            entry = request.meta["entry"]
            self._unrendered.note_missing(entry.url, refusal.detail, is_lost=True)
            shell = Unrendered(refusal.detail, read_links(html, entry.url).links)
            if entry.found_on:  # a start page's links wait until the scope is known
                shell.follow(self._run, entry.url)
            raise shell from None

    async def _render_in_doubt(
        self, request: Request, response: Response, html: str, sign: str
    ) -> Response:
        """The plain page is kept unless the browser does better, or has done before."""
        # It is to be looked at again next time, though the server would call it unchanged.
        for name in ("ETag", "Last-Modified"):
            response.headers.pop(name, None)
        stored = stored_response(self._run.store, request.meta["entry"].url)
        if stored and stored.rendered:
            rendered = await self._render_shell(request, response, html)
        elif self._fruitless[sign] >= FRUITLESS and sign not in self._fruitful:
            return response
        else:
            try:
                rendered = await self._render(request, response, html)
            except Refusal as refusal:
                self._fruitless[sign] += refusal.reason != NEEDS_BROWSER
                self._unrendered.note_doubt(request.meta["entry"].url, refusal)
                return response
            if rendered.status >= 400 and rendered.status != 429:
                cause = Refusal(State.FAILED, f"its data answers HTTP {rendered.status}")
                self._unrendered.note_doubt(request.meta["entry"].url, cause)
                return response
        if rendered.status == 200 and not gains(html.encode(), rendered.body, sign):
            self._fruitless[sign] += 1
            return response
        self._fruitful.add(sign)
        return rendered

    async def _render(self, request: Request, response: Response, html: str) -> Response:
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        headers.pop("Content-Disposition", None)
        order = RenderOrder(
            headers=header_pairs(headers),
            robots=self._robots,
            seconds=self._run.tuning.render_seconds,
        )
        body = html.encode("utf-8", "replace")
        handlers = self._crawler.engine.downloader.handlers
        try:
            asked = request.replace(body=body, meta=request.meta | {"render": order})
            rendered = await handlers.download_request_async(asked)
        except Exception as error:
            raise as_refusal(error) from error
        report = report_of(rendered)
        if not report.forwards_to and (wall := wall_in(request, rendered)):
            raise blocked(self._run, request, wall)
        outcome = judged(request, rendered, report, partial(self._last_rendering, request))
        if wall := wall_in(request, outcome):
            raise blocked(self._run, request, wall)
        if outcome is rendered:
            self._unrendered.note_withheld(request.meta["entry"].url, report.faults)
        return outcome

    def _last_rendering(self, request: Request) -> bytes:
        stored = stored_response(self._run.store, request.meta["entry"].url)
        return self._run.store.blob(stored.body) if stored and stored.rendered else b""
