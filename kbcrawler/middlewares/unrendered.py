"""Warnings for the summary about pages that were not rendered, or not read in full."""

import sys
from collections import defaultdict
from pathlib import Path

from kbcrawler.crawl.warnings import Warnings
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.handlers.render_protocol import FORBIDDEN, NEEDS_BROWSER, Fault
from kbcrawler.handlers.ssrf_guard import PRIVATE
from kbcrawler.publishing.summary import counted
from kbcrawler.store.url_table import State

# A warning lists so many pages, and counts the rest.
_MAX_LISTED = 5
INSTALL = (
    f"Install one with `{Path(sys.executable)} -m playwright install chromium`, or install "
    "Chromium or Chrome, and run the same command again"
)


class Unrendered(Refusal):
    """The refusal of a shell for want of a browser. Its links may lead to pages that need none."""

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
