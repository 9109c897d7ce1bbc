"""What the user sees while a crawl runs: a progress bar, and a log that stays short."""

import logging
import shutil
import sys
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from scrapy.utils.asyncio import create_looping_call
from twisted.python.failure import Failure

from kbcrawler.context import refining_started, run_of
from kbcrawler.crawl.build import Build
from kbcrawler.crawl.failures import STORAGE_ERRORS
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.errors import KbError
from kbcrawler.items import PageItem
from kbcrawler.store.url_table import State

# Often enough to look alive, and seldom enough to cost nothing.
_REDRAW_SECONDS = 0.25
_FORMAT = "{desc} {bar:20} {n_fmt}/{total_fmt} pages{postfix}, {remaining} left"
_EXPLAINED = (KbError, *STORAGE_ERRORS)


class Progress:
    """Shows the pages fetched, and then the pages refined, on a terminal only."""

    def __init__(self, frontier: Frontier) -> None:
        from tqdm import tqdm

        self._frontier, self._is_refining = frontier, False
        # On a terminal that gives its size as 0, as in a container, tqdm would show nothing.
        columns, lines = shutil.get_terminal_size()
        self._bar = tqdm(
            ncols=columns,
            nrows=lines,
            desc="Fetching",
            total=1,
            initial=frontier.pages,
            bar_format=_FORMAT,
            leave=False,
        )
        self._ticks = create_looping_call(self._draw)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the extension, or disable it if standard error is not a terminal."""
        if not sys.stderr.isatty():
            raise NotConfigured
        progress = cls(run_of(crawler).frontier)
        crawler.signals.connect(progress.start, signals.spider_opened)
        crawler.signals.connect(progress.stop, signals.spider_closed)
        crawler.signals.connect(progress.start_refining, refining_started)
        crawler.signals.connect(progress.count_item, signals.item_scraped)
        crawler.signals.connect(progress.count_item, signals.item_dropped)
        return progress

    def start(self) -> None:
        """Start redrawing the progress bar."""
        self._ticks.start(_REDRAW_SECONDS)

    def stop(self) -> None:
        """Stop redrawing, and close the progress bar."""
        if self._ticks.running:
            self._ticks.stop()
        self._bar.close()

    def start_refining(self, build: Build) -> None:
        """Switch the bar from pages fetched to pages refined."""
        self._is_refining = True
        self._bar.reset(len(build.pages))
        self._bar.desc, self._bar.postfix = "Refining", ""

    def count_item(self) -> None:
        """Advance the bar by one refined page."""
        if self._is_refining:
            self._bar.update()

    def _draw(self) -> None:
        frontier, bar = self._frontier, self._bar
        if not self._is_refining:
            queued = frontier.table.count(State.QUEUED)
            bar.total = min(frontier.pages + queued, frontier.options.max_pages) or 1
            bar.postfix = f"{queued:,} in the queue"
            bar.update(frontier.pages - bar.n)
        bar.refresh()


class QuietFormatter(LogFormatter):
    """Logs no traceback for a fault that ends in a clear message, and no page's whole text."""

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        """Format a spider's error, quietly if the user gets a message about it anyway."""
        entry = super().spider_error(failure, request, response, spider)
        return _quiet(entry) if isinstance(failure.value, _EXPLAINED) else entry

    def item_error(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        """Format a pipeline's error, naming the item without its text."""
        entry = super().item_error(_name(item), exception, response, spider)
        return _quiet(entry) if isinstance(exception, _EXPLAINED) else entry

    def scraped(
        self, item: Any, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        """Format the log line for a scraped item, without its text."""
        return {"level": logging.DEBUG, "msg": "Scraped %(item)s", "args": {"item": _name(item)}}

    def dropped(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        """Format the log line for a dropped item, without its text."""
        return super().dropped(_name(item), exception, response, spider)


def _name(item: Any) -> Any:
    """Return a page's URL, since its whole text would flood the log. Other items show whole."""
    return item.url if isinstance(item, PageItem) else item


def _quiet(entry: LogFormatterResult) -> LogFormatterResult:
    entry["level"] = logging.DEBUG
    return entry
