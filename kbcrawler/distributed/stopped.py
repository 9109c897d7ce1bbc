"""Once a run has given up on its workers, it stores nothing more."""

from scrapy import Request
from scrapy.http import Response

from kbcrawler.crawl.run import Run
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.spiders.setup import RunComponent
from kbcrawler.store.url_table import State


def refuse_if_stopped(run: Run) -> None:
    if run.error:
        raise Refusal(State.FAILED, "the run was stopped")


class StoppedMiddleware(RunComponent):
    """Else a page whose rendering was cut short is kept plain, for a resumed run to publish."""

    def process_response(self, request: Request, response: Response) -> Response:
        refuse_if_stopped(self._run)
        return response
