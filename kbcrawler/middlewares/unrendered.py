"""One line in the summary for all the pages that went without a browser."""

import sys
from collections import defaultdict
from pathlib import Path

from kbcrawler.crawl.run import Run
from kbcrawler.handlers.render_protocol import FORBIDDEN, NEEDS_BROWSER, Fault
from kbcrawler.handlers.ssrf_guard import PRIVATE
from kbcrawler.middlewares.refusal import Refusal
from kbcrawler.publishing.summary import counted
from kbcrawler.store.url_table import State

_NAMED = 5
INSTALL = (
    f"Install one with `{Path(sys.executable)} -m playwright install chromium`, or install "
    "Chromium or Chrome, and run the same command again"
)


class Unrendered(Refusal):
    """A shell's own links may still lead to pages that need no browser."""

    def __init__(self, cause: str | None, links: list[str]) -> None:
        super().__init__(State.FAILED, NEEDS_BROWSER, f"{cause or 'none was found'}. {INSTALL}")
        self._links = links

    def follow(self, run: Run, url: str) -> None:
        if run.options.discover != "sitemap":
            run.frontier.admit_listed(self._links, url)


class UnrenderedPages:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._urls: dict[str, _Named] = defaultdict(_Named)
        self._said: dict[str, str] = {}

    def note_missing(self, url: str, cause: str | None, *, is_lost: bool) -> None:
        self._urls["lost" if is_lost else "partial"].add(url)
        parts = []
        if lost := self._urls.get("lost"):
            parts.append(f"{lost.counted} cannot be read without a browser: {lost}")
        if partial := self._urls.get("partial"):
            parts.append(f"{partial.counted} may lack some text without a browser: {partial}")
        if cause:
            parts.append(cause)
        self._say("missing", ". ".join([*parts, INSTALL]) + ".")

    def note_doubt(self, url: str, refusal: Refusal) -> None:
        if refusal.reason == NEEDS_BROWSER:
            self.note_missing(url, refusal.detail, is_lost=False)
            return
        pages = self._urls["failed"].add(url)
        told = f"{pages.counted} could not be rendered, and may lack some text: {pages}"
        self._say("failed", f"{told}. Last cause: {refusal}.")

    def note_withheld(self, url: str, faults: list[Fault]) -> None:
        """What kbcrawler itself kept from a page, unlike what the site failed to give."""
        if fault := next((f for f in faults if f.cause.startswith((FORBIDDEN, PRIVATE))), None):
            pages = self._urls["withheld"].add(url)
            told = f"{pages.counted} asked for something that was not fetched, and may lack text"
            self._say("withheld", f"{told}: {pages}. For example {fault.url}: {fault.cause}.")

    def note_turned_off(self, url: str) -> None:
        pages = self._urls["off"].add(url)
        self._say(
            "off", f"`render` is `never`, and {pages.counted} had no text without it: {pages}."
        )

    def _say(self, topic: str, message: str) -> None:
        if topic in self._said:
            self._run.outcome.warnings.remove(self._said[topic])
        self._said[topic] = message
        self._run.warn(message)


class _Named:
    def __init__(self) -> None:
        self._all: set[str] = set()
        self._first: list[str] = []

    def add(self, url: str) -> "_Named":
        self._all.add(url)
        self._first = sorted({*self._first, url})[:_NAMED]
        return self

    @property
    def counted(self) -> str:
        return counted(len(self._all), "page")

    def __str__(self) -> str:
        more = len(self._all) - len(self._first)
        return ", ".join(self._first) + (f" and {more:,} more" if more else "")
