"""Asking for one page, and recording what its response means."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from selectolax.lexbor import SelectolaxError
from w3lib.encoding import http_content_type_encoding

from kbcrawler.content.decoding import decode_html
from kbcrawler.content.media_types import HTML, MARKDOWN, PDF, TEXT
from kbcrawler.crawl.run import Run
from kbcrawler.discovery.links import read_links
from kbcrawler.discovery.rules import ASSET, DOCUMENT
from kbcrawler.discovery.urls import normalize, path_of, resolve
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.handlers.responses import (
    MAX_PAGE_BYTES,
    REDIRECTS,
    UNDECLARED,
    declared_type,
    header,
)
from kbcrawler.html.server_errors import without_server_errors
from kbcrawler.store.responses import (
    StoredResponse,
    confirm_response,
    save_response,
    stored_response,
    validators,
)
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page

_DECLARED = {HTML: HTML, "application/xhtml+xml": HTML, PDF: PDF, TEXT: TEXT}
_DECLARED |= {MARKDOWN: MARKDOWN, "text/x-markdown": MARKDOWN}
_SUFFIXES = {".pdf": PDF, ".txt": TEXT, ".md": MARKDOWN, ".markdown": MARKDOWN}
_LOOKS_LIKE_HTML = re.compile(rb"(?i)\W{0,200}<(!doctype html|html|head|body)")


@dataclass
class Moved(Exception):
    target: str
    set_cookie: bool = False
    temporary: bool = False


async def download(crawler: Crawler, request: Request) -> Response:
    """Outside the waves, for start URLs and sitemaps. Any fault on the way is a Refusal."""
    try:
        return await crawler.engine.download_async(request)
    except Exception as error:
        raise as_refusal(error) from error


class Pages:
    def __init__(self, run: Run) -> None:
        self._run = run

    def request(self, entry: Entry, url: str | None = None, **arguments: Any) -> Request:
        """`url` is another spelling of the entry's, to which the server has redirected."""
        meta = {"entry": entry, "dont_redirect": True}
        headers = validators(self._run.store, entry.url)
        return Request(url or entry.url, headers=headers, meta=meta, **arguments)

    def read(self, url: str, response: Response) -> tuple[StoredResponse, bytes | None]:
        """The page, and its body unless it is as stored. Raises Moved or Refusal for no page."""
        status = response.status
        if status == 304 and (stored := stored_response(self._run.store, url)):
            self._require_wanted(stored.media_type)
            return stored, None
        if status in REDIRECTS:
            location = (response.headers.get("Location") or b"").decode("utf-8", "replace")
            if not location or not (target := resolve(response.url, location)):
                raise Refusal(State.FAILED, "bad redirect")
            raise Moved(
                target, "Set-Cookie" in response.headers, temporary=status not in (301, 308)
            )
        if status in (404, 410):
            raise Refusal(State.GONE, f"HTTP {status}")
        if status not in (200, 203):
            raise Refusal(State.FAILED, f"HTTP {status}")
        try:
            return self._read_body(url, response)
        except (ValueError, LookupError, SelectolaxError) as error:
            raise Refusal(State.FAILED, "unreadable", str(error)) from error

    def _read_body(self, url: str, response: Response) -> tuple[StoredResponse, bytes]:
        media_type = self._media_type(url, response)
        modified = header(response.headers, "Last-Modified")
        page = StoredResponse(
            url=url,
            body="",
            media_type=media_type,
            etag=header(response.headers, "ETag") or None,
            # Within the second that it names, the page can change again and keep this date.
            modified=modified if modified not in ("", header(response.headers, "Date")) else None,
            rendered="playwright" in response.flags,
            links=[],
        )
        if media_type != HTML:
            if charset := http_content_type_encoding(header(response.headers, "Content-Type")):
                page.media_type += f"; charset={charset}"
            return page, response.body
        if len(response.body) > MAX_PAGE_BYTES:
            raise Refusal(State.FAILED, "too large", f"over {MAX_PAGE_BYTES >> 20} MiB of HTML")
        content_type = "text/html; charset=utf-8" if page.rendered else None
        html = decode_html(response.body, content_type or header(response.headers, "Content-Type"))
        html = without_server_errors(html)
        found = read_links(html, normalize(response.url) or url)
        if found.forwards_to:
            raise Moved(found.forwards_to)
        page.links, page.shape = found.links, found.shape
        return page, html.encode("utf-8", "replace")

    def _media_type(self, url: str, response: Response) -> str:
        declared = declared_type(response.headers)
        by_name = _SUFFIXES.get(PurePosixPath(path_of(url)).suffix.lower())
        media_type = _DECLARED.get(declared)
        if declared in (*UNDECLARED, TEXT):
            is_html = not by_name and _LOOKS_LIKE_HTML.match(response.body)
            is_pdf = response.body.startswith(b"%PDF-")
            media_type = HTML if is_html else PDF if is_pdf else by_name or media_type
        if media_type is None:
            raise Refusal(State.SKIPPED, ASSET, declared[:60] or None)
        self._require_wanted(media_type)
        return media_type

    def _require_wanted(self, media_type: str) -> None:
        if media_type != HTML and not self._run.options.documents:
            raise Refusal(State.SKIPPED, DOCUMENT)

    def keep(self, entry: Entry, page: StoredResponse, body: bytes | None) -> None:
        """A page and its links commit together."""
        store = self._run.store
        with store.transaction():
            if body is None:
                confirm_response(store, entry.url)
            else:
                page.url, page.body = entry.url, store.put_blob(body)
                save_response(store, page)
            self._run.frontier.fetched(entry, page)
        if body is not None:
            stored = Page(url=entry.url, body=page.body, media_type=page.media_type)
            self._run.extractor.expect(stored, len(body))
