"""Once a run has given up on its workers, it stores nothing more."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.crawling.run import Run
from kbcrawler.middlewares.refusal import Refusal
from kbcrawler.spiders.setup import run_of
from kbcrawler.store.url_table import State


def refuse_if_stopped(run: Run) -> None:
    if run.error:
        raise Refusal(State.FAILED, "the run was stopped")


class StoppedMiddleware:
    """Else a page whose rendering was cut short is kept plain, for a resumed run to publish."""

    def __init__(self, run: Run) -> None:
        self._run = run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler))

    def process_response(self, request: Request, response: Response) -> Response:
        refuse_if_stopped(self._run)
        return response
