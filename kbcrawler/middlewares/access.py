"""Attaches the user's credentials to requests, and redacts secrets from responses and the log."""

import logging
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.utils.gz import gunzip, gzip_magic_number

from kbcrawler.config.access import Access
from kbcrawler.config.url_secrets import Redactor
from kbcrawler.content.media_types import is_binary_document
from kbcrawler.context import run_of
from kbcrawler.discovery.urls import normalize, resolve, site_of


class AccessMiddleware:
    """Gives each request the user's credentials, and redacts them from responses and the log."""

    def __init__(self, access: Access, max_size: int = 0) -> None:
        self._access, self._max_size = access, max_size
        self._redactor = Redactor(access.secrets, access.secret_parameters)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware, and add the redacting filter to the log handlers."""
        middleware = cls(run_of(crawler).access, crawler.settings.getint("DOWNLOAD_MAXSIZE"))
        if middleware._access.url_secrets:
            for handler in logging.root.handlers:
                handler.addFilter(middleware._redact_record)
        return middleware

    def process_request(self, request: Request) -> Response | None:
        """Attach the credentials and the allowed private origins, for the download handler."""
        request.meta["named"] = self._access.named
        if self._access.credentials:
            request.meta["credentials"] = self._access.credentials
        if not self._access.url_secrets or not (url := normalize(request.url)):
            return None
        # A redirect that Scrapy follows, or a page of an older store, may still have the secret.
        if (clean := self._redactor.without_parameters(url.encode())) != url.encode():
            return Response(request.url, status=301, headers={"Location": clean})
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        """Redact the secrets that a response echoes in its URL, redirect or body."""
        if not self._access.credentials and not self._access.url_secrets:
            return response
        if location := response.headers.get("Location"):
            response.headers["Location"] = self._redactor.redact(location)
        body = response.body
        if self._access.url_secrets and "entry" not in request.meta and gzip_magic_number(response):
            body = gunzip(body, max_size=self._max_size)  # a sitemap
        if not is_binary_document(body):  # whose offsets a replacement would break
            body = self._redactor.redact(body)
        url = self._redactor.without_parameters(response.url.encode()).decode()
        return response.replace(url=url, body=body)

    def _redact_record(self, record: logging.LogRecord) -> bool:
        message = record.getMessage().encode("utf-8", "replace")
        record.msg, record.args = self._redactor.redact(message).decode(), ()
        return True


class UrlSecretsMiddleware:
    """Chooses the secret parameters that the handler adds to a request.

    It stands next to the downloader, so that it sees each redirect before Scrapy follows it.
    """

    def __init__(self, access: Access) -> None:
        self._access = access
        self._declining: set[str] = set()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Create the middleware, or disable it if the site's address has no secret."""
        if not (access := run_of(crawler).access).url_secrets:
            raise NotConfigured
        return cls(access)

    def process_request(self, request: Request) -> None:
        """Attach the secret parameters for the request's URL."""
        if url := normalize(request.url):
            is_wanted = self._declining.isdisjoint((url, site_of(url)))
            request.meta["url_secrets"] = self._access.url_secrets_for(url) if is_wanted else {}

    def process_response(self, request: Request, response: Response) -> Response:
        """Stop sending the secret where the site redirects it away, which would never end.

        A site that sets a cookie as it does so has taken the secret in exchange for a session.
        """
        location = (response.headers.get("Location") or b"").decode("utf-8", "replace")
        url = normalize(request.url)
        if url and location and request.meta.get("url_secrets") and resolve(url, location) == url:
            self._declining.add(site_of(url) if "Set-Cookie" in response.headers else url)
        return response
