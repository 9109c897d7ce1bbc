"""A request that goes nowhere, so that its callback can yield items with back-pressure."""

from scrapy import Request
from scrapy.http import Response

LOCAL_URL = "data:,"


class LocalAnswerMiddleware:
    def process_request(self, request: Request) -> Response | None:
        if request.meta.get("answer_locally"):
            return Response(request.url, request=request)
        return None
