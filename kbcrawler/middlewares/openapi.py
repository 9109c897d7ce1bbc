"""Gives an API page its endpoints from its OpenAPI file, with no browser."""

import asyncio
from collections import deque
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response

from kbcrawler.content.decoding import decode_html
from kbcrawler.content.media_types import OPENAPI_NAME
from kbcrawler.context import run_of
from kbcrawler.discovery.api_viewers import ViewerPage, may_have_viewer, sources_in_script
from kbcrawler.discovery.rules import EXCLUDED, is_log_out, matches
from kbcrawler.discovery.urls import path_of, resolve, site_of
from kbcrawler.errors import KbError
from kbcrawler.handlers.refusal import Refusal, as_refusal
from kbcrawler.handlers.responses import MAX_PAGE_BYTES, REDIRECTS, declared_type, header
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import State

# For one page: the scripts, settings and OpenAPI files that it names, and those they refer to.
MAX_SOURCES = 30
MAX_REFERENCED_FILES = 500
_MAX_REDIRECTS = 5
_ACCEPT = "application/json, application/yaml, */*;q=0.5"


class OpenApiMiddleware:
    """Writes the API reference into a viewer's page. A linked OpenAPI file becomes such a page."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._run = crawler, run_of(crawler)
        self._downloads: dict[str, asyncio.Task[tuple[str, str] | Refusal]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        if response.status != 200 or "entry" not in request.meta:
            return response
        entry, body = request.meta["entry"], response.body
        if len(body) > MAX_PAGE_BYTES:
            return response
        if "html" in declared_type(response.headers):
            if not may_have_viewer(body):
                return response
            page = ViewerPage(_text_of(response), response.url)
        elif not entry.found_on or OPENAPI_NAME.fullmatch(
            path_of(entry.url).rpartition("/")[2].lower()
        ):
            if b"openapi" not in body and b"swagger" not in body:
                return response
            page = ViewerPage("<title></title>", response.url)
            page.sources.texts.append(_text_of(response))
        else:
            return response
        try:
            html = await self._with_reference(page, response.url)
        except (Refusal, KbError) as fault:
            if isinstance(fault, Refusal) and stored_response(self._run.store, entry.url):
                raise  # the last good copy stays
            self._run.warnings.add(f"The OpenAPI file of {entry.url} was not read: {fault}")
            return response
        if html is None:
            return response
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        # The file can change while the server calls the page unchanged.
        for name in ("ETag", "Last-Modified"):
            headers.pop(name, None)
        return response.replace(
            cls=HtmlResponse, headers=headers, body=html.encode(errors="replace"), encoding="utf-8"
        )

    async def _with_reference(self, page: ViewerPage, url: str) -> str | None:
        from kbcrawler.documents import openapi  # few crawls need YAML

        files = await self._find_apis(page, url)
        if not (apis := list(files)):
            return None
        waiting = deque(x for api in apis for x in openapi.resolve_references(files[api], api))
        while waiting and len(files) < MAX_REFERENCED_FILES:
            if (name := waiting.popleft()) not in files:
                files[name] = openapi.load((await self._fetch(name, url))[1])
                waiting += openapi.resolve_references(files[name], name)
        if unread := [name for name in [*files, *waiting] if files.get(name) is None]:
            self._run.warnings.add(f"The API reference at {url} lacks what {unread[0]} describes.")
        has_heading = page.remove_viewer()
        level = 2 if has_heading else 1
        parts = [await asyncio.to_thread(openapi.reference_html, x, files, level) for x in apis]
        return page.html_with(
            "".join(parts), "" if has_heading else openapi.title_of(files[apis[0]])
        )

    async def _find_apis(self, page: ViewerPage, url: str) -> dict[str, Any]:
        """Return the parsed OpenAPI files that the page holds or leads to, by their addresses."""
        from kbcrawler.documents import openapi

        apis: dict[str, Any] = {}
        texts = deque((url, text) for text in page.sources.texts)
        addresses, scripts = deque(page.sources.addresses), deque(page.scripts)
        for _ in range(2 * MAX_SOURCES):
            if texts:
                address, text = texts.popleft()
                document = (
                    await asyncio.to_thread(openapi.load, text)
                    if "paths" in text or "webhooks" in text
                    else None
                )
                if openapi.is_openapi(document):
                    apis[address] = document
                else:
                    found = sources_in_script(text)
                    texts += [(url, inner) for inner in found.texts]
                    addresses += found.addresses
            elif addresses or (scripts and not apis):
                target = resolve(page.base, (addresses or scripts).popleft())
                texts.append(await self._fetch(target or "", url))
        return apis

    async def _fetch(self, target: str, page: str) -> tuple[str, str]:
        """Return a file's final address and text, which is empty if the site has no such file.

        Raises a Refusal if the site fails to answer.
        """
        if not target or site_of(target) != site_of(page):
            return target, ""
        if target not in self._downloads:
            self._downloads[target] = asyncio.create_task(self._download(target))
        found = await self._downloads[target]
        if isinstance(found, Refusal):
            if found.state == State.FAILED:
                raise Refusal(State.FAILED, "its OpenAPI file is unavailable", f"{target}: {found}")
            return target, ""
        return found

    async def _download(self, url: str) -> tuple[str, str] | Refusal:
        meta = {"optional": True, "dont_redirect": True, "download_maxsize": MAX_PAGE_BYTES}
        for _ in range(_MAX_REDIRECTS):
            if matches(url, self._run.options.exclude) or is_log_out(url):
                break
            request = Request(url, headers={"Accept": _ACCEPT}, meta=meta)
            try:
                response = await self._crawler.engine.download_async(request)
            except Exception as error:  # noqa: BLE001 - each fault on the way has its Refusal
                return as_refusal(error)
            if response.status == 200:
                return url, _text_of(response)
            if response.status >= 500 or response.status in (408, 429):
                return Refusal(State.FAILED, f"HTTP {response.status}")
            moved = response.status in REDIRECTS and resolve(
                url, header(response.headers, "Location")
            )
            if not moved or site_of(moved) != site_of(url):
                break
            url = moved
        return Refusal(State.SKIPPED, EXCLUDED)


def _text_of(response: Response) -> str:
    return decode_html(response.body, header(response.headers, "Content-Type"))
