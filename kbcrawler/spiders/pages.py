"""Asking for one page, and recording what its response means."""

import re
from dataclasses import dataclass, replace
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from selectolax.lexbor import SelectolaxError
from w3lib.encoding import http_content_type_encoding

from kbcrawler.content.decoding import decode_html
from kbcrawler.content.media_types import HTML, TEXT, document_type
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.crawl.pool import POOL_WORTH_PAGES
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
    validators_of,
)
from kbcrawler.html.linked_styles import without_styles
from kbcrawler.html.server_errors import without_server_errors
from kbcrawler.spiders.style_sheets import StyleSheets
from kbcrawler.store.database import digest
from kbcrawler.store.responses import (
    StoredResponse,
    confirm_response,
    replace_body,
    save_response,
    stored_response,
    validators,
)
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page

# The start of a document, after a byte order mark or some whitespace.
_LOOKS_LIKE_HTML = re.compile(rb"(?i)\W{0,200}<(!doctype html|html|head|body)")


@dataclass
class Moved(Exception):
    """The response is a redirect, or a stub with a meta refresh."""

    target: str
    set_cookie: bool = False
    temporary: bool = False


async def download(crawler: Crawler, request: Request) -> Response:
    """Fetch a start URL or a sitemap, outside the waves. Raises a Refusal for any fault."""
    try:
        return await crawler.engine.download_async(request)
    except Exception as error:
        raise as_refusal(error) from error


class Pages:
    """Makes the request for a page, reads its response and stores it."""

    def __init__(self, frontier: Frontier, extractor: Extractor, sheets: StyleSheets) -> None:
        self._frontier, self._store, self._extractor = frontier, frontier.store, extractor
        self._sheets = sheets
        self._is_large_site = False
        # The stored pages that wait for a style sheet. A resumed crawl may have left any so.
        self._unstyled = {url for url, *_ in frontier.table.fetched()}

    def request(self, entry: Entry, url: str | None = None, **arguments: Any) -> Request:
        """Make a conditional request. `url` is another spelling that the server redirected to."""
        meta = {"entry": entry, "dont_redirect": True, "handle_httpstatus_all": True}
        headers = validators(self._store, entry.url)
        return Request(url or entry.url, headers=headers, meta=meta, **arguments)

    def read(self, url: str, response: Response) -> tuple[StoredResponse, bytes | None]:
        """Return the page, and its body unless that is as stored. Raises Moved or Refusal."""
        status = response.status
        if status == 304 and (stored := stored_response(self._store, url)):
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
        etag, modified = validators_of(response.headers)
        page = StoredResponse(
            url=url,
            body="",
            media_type=media_type,
            etag=etag,
            modified=modified,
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
        declared, path = declared_type(response.headers), path_of(url)
        media_type = document_type(declared, path, response.body)
        is_vague = declared in (*UNDECLARED, TEXT) and not document_type("", path, b"")
        if declared in (HTML, "application/xhtml+xml") or (
            is_vague and _LOOKS_LIKE_HTML.match(response.body)
        ):
            media_type = HTML
        if media_type is None:
            raise Refusal(State.SKIPPED, ASSET, declared[:60] or None)
        self._require_wanted(media_type)
        return media_type

    def _require_wanted(self, media_type: str) -> None:
        if media_type != HTML and not self._frontier.options.documents:
            raise Refusal(State.SKIPPED, DOCUMENT)

    def keep(self, entry: Entry, page: StoredResponse, body: bytes | None) -> None:
        """Store a page and queue its links in one transaction, and start on its extraction."""
        store, url, is_new = self._store, entry.url, body is not None
        last_body = page.body
        if page.media_type == HTML:
            body = without_styles(store.blob(page.body) if body is None else body)
        # Copies and soft 404s are known by the body as it was fetched.
        as_fetched = replace(page, url=url, body=page.body if body is None else digest(body))
        with store.transaction():
            self._frontier.fetched(entry, as_fetched)
            if body is not None and self._needs_styles(as_fetched):
                linked = self._sheets.linked_by(url, body)
                if self._sheets.are_read(linked.values()):
                    body = self._sheets.attach(body, linked)
                else:
                    self._unstyled.add(url)
                    body = body if is_new else None
            if body is None or (not is_new and digest(body) == last_body):
                confirm_response(store, url)
                return
            page.url, page.body = url, store.put_blob(body)
            save_response(store, page)
        if url not in self._unstyled:
            stored = Page(url=url, body=page.body, media_type=page.media_type)
            self._start_extraction(stored, body)

    async def apply_styles(self) -> None:
        """Fetch the style sheets that stored pages wait for, and store the pages with them."""
        store, waiting, self._unstyled = self._store, sorted(self._unstyled), set()
        stored = (stored_response(store, url) for url in waiting)
        bodies = {page.url: page.body for page in stored if page and self._needs_styles(page)}
        # One body is in memory at a time.
        linked = {url: self._sheets.linked_by(url, store.blob(key)) for url, key in bodies.items()}
        await self._sheets.read(sheet for found in linked.values() for sheet in found.values())
        for url, key in bodies.items():
            body = self._sheets.attach(without_styles(store.blob(key)), linked[url])
            with store.transaction():
                page = Page(url=url, body=store.put_blob(body))
                replace_body(store, url, page.body)
            self._start_extraction(page, body)

    def _start_extraction(self, page: Page, body: bytes) -> None:
        if not self._is_large_site and self._frontier.options.max_pages > POOL_WORTH_PAGES:
            known = self._frontier.pages + self._frontier.table.count(State.QUEUED)
            self._is_large_site = known > POOL_WORTH_PAGES
        self._extractor.expect(page, len(body), is_large_site=self._is_large_site)

    def _needs_styles(self, page: StoredResponse) -> bool:
        """The browser has applied a rendered page's sheets itself."""
        is_plain = page.media_type == HTML and not page.rendered
        entry = self._frontier.table.get(page.url) if is_plain else None
        return entry is not None and entry.state == State.FETCHED
