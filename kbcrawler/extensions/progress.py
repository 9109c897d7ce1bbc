"""A progress bar, on a terminal only."""

import shutil
import sys
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import create_looping_call

from kbcrawler.context import run_of
from kbcrawler.crawl.run import Run
from kbcrawler.store.url_table import State

_FORMAT = "{desc} {bar:20} {n_fmt}/{total_fmt} pages{postfix}, {remaining} left"


class Progress:
    def __init__(self, run: Run) -> None:
        from tqdm import tqdm

        self._run = run
        # On a terminal that gives its size as 0, as in a container, tqdm would show nothing.
        columns, lines = shutil.get_terminal_size()
        self._bar = tqdm(
            ncols=columns,
            nrows=lines,
            desc="Fetching",
            total=1,
            initial=run.frontier.pages,
            bar_format=_FORMAT,
            leave=False,
        )
        self._ticks = create_looping_call(self._draw)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not sys.stderr.isatty():
            raise NotConfigured
        progress = cls(run_of(crawler))
        crawler.signals.connect(progress.start, signals.spider_opened)
        crawler.signals.connect(progress.stop, signals.spider_closed)
        return progress

    def start(self) -> None:
        self._ticks.start(0.25)

    def stop(self) -> None:
        if self._ticks.running:
            self._ticks.stop()
        self._bar.close()

    def _draw(self) -> None:
        run, bar = self._run, self._bar
        if run.refinery:
            if not bar.desc.startswith("Refining"):
                bar.reset(len(run.refinery.pages))
                bar.desc, bar.postfix = "Refining", ""
            bar.update(run.refinery.exported - bar.n)
        else:
            queued = run.frontier.table.count(State.QUEUED)
            bar.total = min(run.frontier.pages + queued, run.options.max_pages) or 1
            bar.postfix = f"{queued:,} in the queue"
            bar.update(run.frontier.pages - bar.n)
        bar.refresh()
