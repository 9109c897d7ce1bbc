"""A request that goes nowhere, so that its callback can yield items with back-pressure."""

from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.http import Response


def local_request(callback: Callable[[Response], Any]) -> Request:
    """Make a request that is answered at once, with an empty response."""
    return Request("data:,", callback, meta={"answer_locally": True}, dont_filter=True)


class LocalAnswerMiddleware:
    """Answers the requests of `local_request`."""

    def process_request(self, request: Request) -> Response | None:
        """Answer a local request without a download."""
        if request.meta.get("answer_locally"):
            return Response(request.url, request=request)
        return None
