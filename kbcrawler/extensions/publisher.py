"""Publishing, once the spider has closed and the feeds and pipelines have had every item."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from kbcrawler.context import run_of
from kbcrawler.crawl.finalize import conclude
from kbcrawler.crawl.run import Run


class Publisher:
    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if run_of(crawler).mode == "preview":
            raise NotConfigured
        publisher = cls(run_of(crawler))
        crawler.signals.connect(publisher.finish, signals.engine_stopped)
        return publisher

    def finish(self) -> None:
        conclude(self._run)
