"""Checks what the browser returned, and warns of pages that were not rendered in full."""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec
from scrapy import Request
from scrapy.http import Response

from kbcrawler.crawl.warnings import Warnings
from kbcrawler.discovery.block_detection import CHALLENGE
from kbcrawler.discovery.render_detection import (
    MIN_CONTENT,
    THIN_PAGE,
    MainContent,
    body_text,
    main_content,
    shows_loading_message,
)
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.handlers.render_protocol import (
    FORBIDDEN,
    NEEDS_BROWSER,
    REPORT_HEADER,
    Fault,
    RenderReport,
)
from kbcrawler.handlers.ssrf_guard import PRIVATE
from kbcrawler.middlewares.block_detection import BLOCKED
from kbcrawler.publishing.summary import counted
from kbcrawler.store.url_table import State
from kbcrawler.text.lexicon import ANY_LANGUAGE

NOT_RENDERED = "rendering failed"
# In characters. A page this short that mentions an error has failed, if one of its requests did.
MAX_ERROR_MESSAGE = 140
# After a transient fault, a page with less than this share of its last text is incomplete.
MIN_SHARE_OF_LAST = 0.8

# Statuses that the rest of the crawl knows what to do with: retry, back off, or call it blocked.
_PASSED_ON = (401, 408, 429, 500, 502, 503, 504)

# A warning lists so many pages, and counts the rest.
_MAX_LISTED = 5
INSTALL = (
    f"Install one with `{Path(sys.executable)} -m playwright install chromium`, or install "
    "Chromium or Chrome, and run the same command again"
)


def report_of(rendered: Response) -> RenderReport:
    """Read the browser's report from a rendered response."""
    return msgspec.json.decode(rendered.headers[REPORT_HEADER] or b"{}", type=RenderReport)


def check_rendering(
    request: Request, rendered: Response, report: RenderReport, last: Callable[[], bytes]
) -> Response:
    """Return the page, or the redirect or status that a server would have sent in its place.

    `last` gives the page as it was last rendered, if it ever was.
    """
    page = main_content(rendered.body)
    is_thin = len(page.text) < THIN_PAGE
    if report.forwards_to and is_thin:
        return Response(request.url, status=302, headers={"Location": report.forwards_to})
    is_empty = is_thin and len(body_text(page)) < MIN_CONTENT
    if report.reloaded and is_empty:
        raise Refusal(State.FAILED, BLOCKED, CHALLENGE)

    faults = sorted(report.faults, key=lambda fault: (not fault.is_own, not _is_transient(fault)))
    busy = [f for f in faults if f.is_own and (f.status == 429 or f.retry_after)]
    # A page with content is retried only once, since the limit may be on something that it does not
    # need.
    if busy and (is_thin or not request.meta.get("refused_times")):
        return _error_response(request, busy[0])
    if faults and is_thin and _shows_error(page):
        return _error_response(request, faults[0], says_so=True)
    is_stuck = is_thin and shows_loading_message(page)
    if faults and (is_stuck or (is_empty and (faults[0].is_own or not page.text))):
        return _error_response(request, faults[0])
    transient = [fault for fault in faults if _is_transient(fault)]
    # One tab that failed to load may be a small share of the page.
    share = 1 if transient and transient[0].is_own and report.clicks_load else MIN_SHARE_OF_LAST
    if (transient or report.timed_out) and len(page.text) < share * len(main_content(last()).text):
        if transient:
            return _error_response(request, transient[0])
        is_empty = True
    if is_empty and report.timed_out:
        raise Refusal(State.FAILED, "timed out", "its content did not appear")
    if is_empty and is_stuck:
        raise Refusal(State.FAILED, NOT_RENDERED, "it never got past its loading message")
    return rendered


def _is_transient(fault: Fault) -> bool:
    if fault.status is None:
        return fault.cause.startswith(("timed out", "connection", "cut off", "proxy"))
    return fault.status >= 500 or fault.status in (408, 429)


def _shows_error(page: MainContent) -> bool:
    is_message = len(page.text) < MAX_ERROR_MESSAGE and ANY_LANGUAGE.contains("trouble", page.text)
    return is_message or ANY_LANGUAGE.contains("load_failure", body_text(page))


def _error_response(request: Request, fault: Fault, *, says_so: bool = False) -> Response:
    is_gone = says_so and fault.status in (404, 410) and not fault.url.endswith("js")
    if fault.is_own and fault.status and (is_gone or fault.status in _PASSED_ON):
        headers = {"Retry-After": fault.retry_after} if fault.retry_after else {}
        return Response(request.url, status=fault.status, headers=headers)
    raise Refusal(State.FAILED, NOT_RENDERED, f"it needs {fault.url}: {fault.cause}")


class Unrendered(Refusal):
    """The refusal of a page that needs a missing browser.

    Its links may lead to pages that do not.
    """

    def __init__(self, cause: str | None, links: list[str]) -> None:
        super().__init__(State.FAILED, NEEDS_BROWSER, f"{cause or 'none was found'}. {INSTALL}")
        self.links = links


class UnrenderedPages:
    """Keeps one warning up to date for each cause, naming the pages that it affects."""

    def __init__(self, warnings: Warnings) -> None:
        self._warnings = warnings
        self._urls: dict[str, _PageList] = defaultdict(_PageList)
        self._unread_example: tuple[str, str] | None = None

    def note_missing(self, url: str, cause: str | None, *, is_lost: bool) -> None:
        """Report a page that needed a browser when there was none."""
        self._urls["lost" if is_lost else "partial"].add(url)
        parts = []
        if lost := self._urls.get("lost"):
            parts.append(f"{lost.counted} cannot be read without a browser: {lost}")
        if partial := self._urls.get("partial"):
            parts.append(f"{partial.counted} may lack some text without a browser: {partial}")
        if cause:
            parts.append(cause)
        self._warnings.add(". ".join([*parts, INSTALL]) + ".", "render missing")

    def note_failure(self, url: str, refusal: Refusal) -> None:
        """Report a page that is kept as fetched, because rendering it failed."""
        if refusal.reason == NEEDS_BROWSER:
            self.note_missing(url, refusal.detail, is_lost=False)
            return
        pages = self._urls["failed"].add(url)
        told = f"{pages.counted} could not be rendered, and may lack some text: {pages}"
        self._warnings.add(f"{told}. Last cause: {refusal}.", "render failed")

    def note_withheld(self, url: str, faults: list[Fault]) -> None:
        """Report a page whose request robots.txt or the address guard refused."""
        if fault := next((f for f in faults if f.cause.startswith((FORBIDDEN, PRIVATE))), None):
            pages = self._urls["withheld"].add(url)
            told = f"{pages.counted} asked for something that was not fetched, and may lack text"
            self._warnings.add(
                f"{told}: {pages}. For example {fault.url}: {fault.cause}.", "render withheld"
            )

    def note_unread(self, url: str, cause: str) -> None:
        """Report a page that has content behind a click, or in a list, that was not read."""
        pages = self._urls["unread"].add(url)
        self._unread_example = min(self._unread_example or (url, cause), (url, cause))
        told = f"Content behind a click or a scroll was left unread on {pages.counted}: {pages}"
        self._warnings.add(f"{told}. For example, {self._unread_example[1]}.", "render unread")

    def note_turned_off(self, url: str) -> None:
        """Report a shell that `render=never` left unread."""
        pages = self._urls["off"].add(url)
        self._warnings.add(
            f"`render` is `never`, and {pages.counted} had no text without it: {pages}.",
            "render off",
        )


class _PageList:
    def __init__(self) -> None:
        self._all: set[str] = set()
        self._first: list[str] = []

    def add(self, url: str) -> "_PageList":
        self._all.add(url)
        self._first = sorted({*self._first, url})[:_MAX_LISTED]
        return self

    @property
    def counted(self) -> str:
        return counted(len(self._all), "page")

    def __str__(self) -> str:
        more = len(self._all) - len(self._first)
        return ", ".join(self._first) + (f" and {more:,} more" if more else "")
