"""Sends the fetched pages that lack content to the browser.

The browser is given the HTML that was just fetched. So rendering repeats no request for the page,
and redirects, robots.txt, block detection and the pace all apply before a script runs.
"""

from collections import Counter, deque
from functools import partial
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.content.decoding import decode_html
from kbcrawler.context import run_of
from kbcrawler.discovery.links import read_links
from kbcrawler.discovery.render_detection import (
    RenderNeed,
    is_app,
    render_need,
    rendering_adds_content,
)
from kbcrawler.discovery.robots import MAX_BYTES
from kbcrawler.discovery.rules import is_log_out
from kbcrawler.discovery.urls import alias_key, normalize, origin_of, path_of, site_of
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.handlers.render_protocol import NEEDS_BROWSER, RenderOrder, RenderReport, quoted
from kbcrawler.handlers.resources import header_pairs
from kbcrawler.handlers.responses import MAX_PAGE_BYTES, header
from kbcrawler.middlewares.block_detection import BlockReporter, block_in, is_html
from kbcrawler.middlewares.render_results import (
    Unrendered,
    UnrenderedPages,
    check_rendering,
    report_of,
)
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import State

# After so many pages with one signal have gained nothing from a browser, the rest are not rendered.
MAX_FRUITLESS = 4


class RenderMiddleware:
    """Replaces a fetched page with its rendering, where the HTML lacks content."""

    def __init__(self, crawler: Crawler) -> None:
        run = run_of(crawler)
        self._crawler, self._store, self._frontier = crawler, run.store, run.frontier
        self._mode, self._seconds = run.options.render, run.tuning.render_seconds
        self._blocks = BlockReporter.from_crawler(crawler)
        self._obeys_robots = crawler.settings.getbool("ROBOTSTXT_OBEY")
        self._robots: dict[str, str] = {}
        self._unrendered = UnrenderedPages(run.warnings)
        self._fallbacks: deque[bytes] = deque(maxlen=8)
        self._fruitless: Counter[str] = Counter()
        self._fruitful: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware for a crawler."""
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        """Return the rendered page if it needs a browser, and otherwise the response as it is."""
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
        if not need.is_shell and (need.control or self._mode != "never"):
            # What a script adds can change while the server calls the page unchanged.
            for name in ("ETag", "Last-Modified"):
                response.headers.pop(name, None)
        if self._mode == "never":
            if need.control:
                cause = f"{quoted(need.control)} needs a browser, and `render` is `never`"
                self._unrendered.note_unread(url, cause)
            if need.is_shell:
                self._unrendered.note_turned_off(url)
            return response
        if "#" in url and is_log_out(origin_of(url) + "/" + url.partition("#")[2].lstrip("!/")):
            raise Refusal(State.SKIPPED, "login, cart or system page")
        html = decode_html(response.body, header(response.headers, "Content-Type"))
        if need.is_shell:
            return (await self._render_shell(request, response, html))[0]
        return await self._render_if_better(request, response, html, need)

    def _need(self, url: str, response: Response, *, is_start: bool) -> RenderNeed | None:
        if not is_html(response) or len(response.body) > MAX_PAGE_BYTES:
            return None
        if self._mode == "always":
            return RenderNeed(is_shell=True)
        is_fallback = alias_key(url) != site_of(url) and response.body in self._fallbacks
        return render_need(response.body, is_route="#" in url or is_fallback, is_start=is_start)

    def _note_fallback(self, response: Response) -> None:
        """Remember an app's page, since its host may send the same one for every path."""
        if response.body not in self._fallbacks and is_html(response) and is_app(response.body):
            self._fallbacks.append(response.body)

    def _note_robots(self, request: Request, response: Response) -> None:
        asked = request.meta.get("redirect_urls", [request.url])[0]
        if self._obeys_robots and request.meta.get("dont_obey_robotstxt"):
            self._robots[site_of(asked)] = response.body[:MAX_BYTES].decode("utf-8-sig", "replace")

    async def _render_shell(
        self, request: Request, response: Response, html: str
    ) -> tuple[Response, RenderReport]:
        try:
            return await self._render(request, response, html)
        except Refusal as refusal:
            if refusal.reason != NEEDS_BROWSER:
                raise
            entry = request.meta["entry"]
            self._unrendered.note_missing(entry.url, refusal.detail, is_lost=True)
            shell = Unrendered(refusal.detail, read_links(html, entry.url).links)
            if entry.found_on:  # a start page's links wait until the scope is known
                self._frontier.admit_shell_links(shell.links, entry.url)
            raise shell from None

    async def _render_if_better(
        self, request: Request, response: Response, html: str, need: RenderNeed
    ) -> Response:
        """Keep the plain page unless the browser does better, or has done before."""
        url, signal = request.meta["entry"].url, need.signal
        stored = stored_response(self._store, url)
        if stored and stored.rendered:
            rendered, report = await self._render_shell(request, response, html)
        elif self._fruitless[signal] >= MAX_FRUITLESS and signal not in self._fruitful:
            return response
        else:
            try:
                rendered, report = await self._render(request, response, html)
            except Refusal as refusal:
                self._fruitless[signal] += refusal.reason != NEEDS_BROWSER and not need.control
                self._unrendered.note_failure(url, refusal)
                return response
            if rendered.status >= 400 and rendered.status != 429:
                cause = Refusal(State.FAILED, f"its data answers HTTP {rendered.status}")
                self._unrendered.note_failure(url, cause)
                return response
        if rendered.status == 200 and not rendering_adds_content(
            html.encode(), rendered.body, signal
        ):
            # A tab that loads nothing on this page may load something on the next.
            self._fruitless[signal] += not (need.control and (report.clicks_load or report.unread))
            return response
        self._fruitful.add(signal)
        return rendered

    async def _render(
        self, request: Request, response: Response, html: str
    ) -> tuple[Response, RenderReport]:
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        headers.pop("Content-Disposition", None)
        order = RenderOrder(
            headers=header_pairs(headers),
            robots=self._robots,
            seconds=self._seconds,
        )
        body = html.encode("utf-8", "replace")
        handlers = self._crawler.engine.downloader.handlers
        try:
            asked = request.replace(body=body, meta=request.meta | {"render": order})
            rendered = await handlers.download_request_async(asked)
        except Exception as error:
            raise as_refusal(error) from error
        report = report_of(rendered)
        if not report.forwards_to and (wall := block_in(request, rendered)):
            raise self._blocks.report(request, wall)
        outcome = check_rendering(request, rendered, report, partial(self._last_rendering, request))
        if wall := block_in(request, outcome):
            raise self._blocks.report(request, wall)
        if outcome is rendered:
            self._unrendered.note_withheld(request.meta["entry"].url, report.faults)
        if outcome is rendered and report.unread:
            self._unrendered.note_unread(request.meta["entry"].url, report.unread[0])
        return outcome, report

    def _last_rendering(self, request: Request) -> bytes:
        stored = stored_response(self._store, request.meta["entry"].url)
        return self._store.blob(stored.body) if stored and stored.rendered else b""
