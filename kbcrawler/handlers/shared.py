"""A download handler that serves both schemes."""

from typing import Any, Self
from weakref import WeakValueDictionary

from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler

_handlers: WeakValueDictionary[tuple[type, Crawler], Any] = WeakValueDictionary()


class SharedHandler(BaseDownloadHandler):
    """A download handler of which http and https share one instance."""

    lazy = True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Return the crawler's one handler, so that http and https share a guard and a browser."""
        handler: Self = _handlers.get((cls, crawler)) or cls(crawler)
        _handlers[cls, crawler] = handler
        return handler
