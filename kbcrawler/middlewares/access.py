"""Telling the handler what the user has opened, and keeping echoed secrets out of the store."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from kbcrawler.config.access import Access
from kbcrawler.spiders.setup import run_of

HIDDEN = b"[hidden]"


class AccessMiddleware:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._secrets = [secret.encode() for secret in access.secrets]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(run_of(crawler).access)

    def process_request(self, request: Request) -> None:
        request.meta["named"] = self._access.named
        if self._access.credentials:
            request.meta["credentials"] = self._access.credentials

    def process_response(self, request: Request, response: Response) -> Response:
        for secret in self._secrets:
            if isinstance(response, TextResponse) and secret in response.body:
                response = response.replace(body=response.body.replace(secret, HIDDEN))
        return response
