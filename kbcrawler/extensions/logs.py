"""Logs that leave the explaining to the summary."""

import logging
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Response
from scrapy.logformatter import LogFormatter, LogFormatterResult
from twisted.python.failure import Failure

from kbcrawler.crawl.failures import STORAGE_ERRORS
from kbcrawler.errors import KbError

_EXPLAINED = (KbError, *STORAGE_ERRORS)


class QuietFormatter(LogFormatter):
    """A fault that ends in a clear message needs no traceback before it."""

    def spider_error(
        self, failure: Failure, request: Request, response: Response | Failure, spider: Spider
    ) -> LogFormatterResult:
        entry = super().spider_error(failure, request, response, spider)
        return _quiet(entry) if isinstance(failure.value, _EXPLAINED) else entry

    def item_error(
        self,
        item: Any,
        exception: BaseException,
        response: Response | Failure | None,
        spider: Spider,
    ) -> LogFormatterResult:
        entry = super().item_error(item.url, exception, response, spider)
        return _quiet(entry) if isinstance(exception, _EXPLAINED) else entry

    def scraped(
        self, item: Any, response: Response | Failure | None, spider: Spider
    ) -> LogFormatterResult:
        return {"level": logging.DEBUG, "msg": "Refined %(url)s", "args": {"url": item.url}}


def _quiet(entry: LogFormatterResult) -> LogFormatterResult:
    entry["level"] = logging.DEBUG
    return entry
