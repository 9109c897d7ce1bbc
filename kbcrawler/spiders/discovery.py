"""The discovery phase: following the start URLs, and reading the sitemaps."""

import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.config.access import Access
from kbcrawler.config.url_secrets import with_secrets
from kbcrawler.crawl.frontier import MAX_REDIRECTS, Frontier
from kbcrawler.crawl.transient_errors import IF_MEANT, REDIRECTED_FOR_NOW
from kbcrawler.crawl.warnings import Warnings
from kbcrawler.discovery import sitemaps
from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.rules import MAX_URL_LENGTH
from kbcrawler.discovery.scope import folder_of
from kbcrawler.discovery.sitemaps import BadSitemap, Sitemap, read_sitemap
from kbcrawler.discovery.urls import (
    has_scheme,
    normalize,
    origin_of,
    path_of,
    resolve,
    site_of,
    start_url,
)
from kbcrawler.errors import KbError, UsageError
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.middlewares.render_results import Unrendered
from kbcrawler.middlewares.robots import RobotsMiddleware
from kbcrawler.spiders.hooks import SpiderHooks
from kbcrawler.spiders.pages import Moved, Pages, download
from kbcrawler.store.responses import StoredResponse
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import head

_NO_TLS = ("connection refused", "connection failed")
# Past this many sitemaps, and this many URLs for each page of the cap, more would only cost time.
ENOUGH_SITEMAPS = 25
ENOUGH_CHOICE = 20


def _variable(parameter: str) -> str:
    return re.sub(r"\W", "_", parameter).upper()


class _Landing(NamedTuple):
    start: str
    url: str
    found: tuple[StoredResponse, bytes | None] | Refusal

    @property
    def links(self) -> list[str]:
        return [] if isinstance(self.found, Refusal) else self.found[0].links


class StartUrls:
    """Follows each start URL to its page. Only these redirects may move the scope."""

    def __init__(self, crawler: Crawler, pages: Pages, frontier: Frontier, access: Access) -> None:
        self._crawler, self._pages, self._access = crawler, pages, access
        self._frontier, self._store, self._options = frontier, frontier.store, frontier.options
        middleware = crawler.get_downloader_middleware(RobotsMiddleware)
        assert middleware, "the robots.txt middleware is part of the project"
        self._middleware = middleware

    async def locate(self) -> dict[str, Robots]:
        """Fetch the start pages. Returns the robots.txt of each origin that could be reached."""
        robots: dict[str, Robots] = {}
        self._require_url_secrets()
        located = self._store.progress.located
        landings = {
            typed: await self._land(await self._with_scheme(typed))
            for typed in self._options.typed_starts
            if typed not in located
        }
        # Links are judged only once every start URL has had its say on the scope.
        entries = [self._add(landing) for landing in landings.values()]
        for origin in self._frontier.scope.origins.values():
            with suppress(Refusal):
                robots[origin] = await self._middleware.robots_of(origin)
        if self._middleware.obey:
            self._frontier.rules.robots = robots
        with self._store.transaction():
            for entry, landing in zip(entries, landings.values(), strict=True):
                self._record(entry, landing)
            located += [typed for typed, x in landings.items() if not isinstance(x.found, Refusal)]
            self._store.progress.located = located
            if located:
                names = {url: list(given) for url, given in self._access.url_secrets.items()}
                self._store.meta.url_secret_names = names
        return robots

    def _require_url_secrets(self) -> None:
        """Refuse a refresh that lacks a secret of the last crawl, and would see another site."""
        access = self._access
        if self._options.force or not head(self._store) or access.credentials:
            return
        for url, names in self._store.meta.url_secret_names.items():
            if origin_of(url) in access.named and not access.url_secrets_for(url):
                example = with_secrets(url, {name: f"${{{_variable(name)}}}" for name in names})
                raise UsageError(
                    f"{url} was crawled with a secret in its address ({', '.join(names)}), which "
                    "is never stored. Give the address with it again, or write "
                    f'"{example}" in sites.toml and set the variable in .env. '
                    "If the site needs it no more, use --force."
                )

    def _add(self, landing: _Landing) -> Entry:
        """A start page that is down today must not change the scope or the site's spelling."""
        start, url = landing.start, landing.url
        known_url, folder = self._store.meta.starts.get(start, (None, None))
        if isinstance(landing.found, Refusal) and not isinstance(landing.found, Unrendered):
            url, folder = known_url or url, folder or path_of(start).rstrip("/") + "/"
            is_good = known_url is not None
        else:
            folder, is_good = folder or folder_of(start, url, landing.links), True
        if is_good:
            self._store.progress.starts |= {start: (url, folder)}
        return self._frontier.add_start(start, url, folder, landing.links)

    def _record(self, entry: Entry, landing: _Landing) -> None:
        start, found = self._frontier.scope.respell(landing.start), landing.found
        if start != entry.url:
            self._frontier.table.add([Entry(start, State.REDIRECTED, detail=entry.url)])
        if isinstance(found, Refusal):
            self._frontier.settle(entry, found.state, found.reason, found.detail)
            if isinstance(found, Unrendered):
                self._frontier.admit_shell_links(found.links, entry.url)
        else:
            self._pages.keep(entry, *found)

    async def _with_scheme(self, typed: str) -> str:
        """An address typed with no scheme is http only if nothing answers on https."""
        url = start_url(typed)
        if has_scheme(typed) or url.startswith("http:"):
            return url
        try:
            await self._middleware.robots_of(origin_of(url))
        except Refusal as refusal:
            if refusal.reason in _NO_TLS:
                return start_url(f"http://{typed.strip().removeprefix('//')}")
        return url

    async def _land(self, start: str) -> _Landing:
        url, is_for_now = start, False
        for _ in range(MAX_REDIRECTS + 1):
            try:
                response = await download(self._crawler, self._pages.request(Entry(url)))
                found = self._pages.read(url, response)
                if is_for_now and self._has_left_its_site(start, url):
                    raise Refusal(State.FAILED, REDIRECTED_FOR_NOW, IF_MEANT)
                return _Landing(start, url, found)
            except Moved as moved:
                url, is_for_now = moved.target, is_for_now or moved.temporary
            except Unrendered as shell:
                return _Landing(start, url, shell)
            except Refusal as refusal:
                if url != start:
                    details = filter(None, [f"redirected to {url}", refusal.detail])
                    refusal.detail = "; ".join(details)
                return _Landing(start, start, refusal)
        return _Landing(start, start, Refusal(State.FAILED, "too many redirects"))

    def _has_left_its_site(self, start: str, landing: str) -> bool:
        """Spot a redirect to a status page on another host, which must not replace the site."""
        known = self._store.meta.starts.get(start)
        return (
            known is not None and site_of(known[0]) != site_of(landing) and not self._options.force
        )


class SitemapWalk:
    """Finds a site's sitemaps, and queues the pages that they list."""

    def __init__(
        self, crawler: Crawler, frontier: Frontier, warnings: Warnings, hooks: SpiderHooks | None
    ) -> None:
        self._crawler, self._warnings, self._hooks = crawler, warnings, hooks
        self._frontier, self._store, self._options = frontier, frontier.store, frontier.options
        self._seen: set[str] = set()
        self._notes: list[dict[str, Any]] = []
        self._is_complete = True

    async def read(self, robots: Mapping[str, Robots]) -> None:
        """Read the sitemaps that the user named, or else find those of the origins in `robots`."""
        options, scope = self._options, self._frontier.scope
        own = self._hooks.sitemap_urls if self._hooks else []
        named = [options.sitemap] if options.sitemap else own
        if named and robots:
            await self._read_named(named, next(iter(scope.origins.values())))
        for site, origin in scope.origins.items():
            self._is_complete &= origin in robots
            if origin in robots and not named:
                await self._find(origin, robots[origin], scope.folders[site])
        if self._hooks:
            self._hooks.skip_filtered_pages()
        if options.discover == "sitemap" and not self._has_listed():
            self._warnings.add(
                "No sitemap was found, and `discover` is `sitemap`: links were not followed."
            )
        self._store.progress.sitemaps = self._notes
        self._store.progress.sitemaps_complete = self._is_complete

    async def _read_named(self, named: list[str], origin: str) -> None:
        for typed in named:
            has_host = "/" in typed and any(mark in typed.partition("/")[0] for mark in ".:")
            url = start_url(typed) if has_host else resolve(f"{origin}/", typed) or typed
            await self._read_tree(url, named=True)
        if not self._has_listed():
            problems = ((note["url"], note["problem"]) for note in self._notes if "problem" in note)
            url, problem = next(problems, (url, "it lists no page"))
            raise KbError(f"Cannot use the sitemap {url}: {problem}.")

    async def _find(self, origin: str, robots: Robots, folders: list[str]) -> None:
        for url in robots.sitemaps:
            await self._read_tree(resolve(f"{origin}/", url) or url)
        # Either may list what the declared ones do not know of.
        for folder in sorted({"/", *folders}):
            await self._read_tree(f"{origin}{folder}sitemap.xml", guessed=True)
        for name in sitemaps.OTHER_NAMES:
            if not self._has_listed(origin):
                await self._read_tree(f"{origin}/{name}", guessed=True)

    def _has_listed(self, origin: str = "") -> bool:
        return any(note.get("pages") and note["url"].startswith(origin) for note in self._notes)

    def _has_enough(self) -> bool:
        return (
            len(self._seen) >= ENOUGH_SITEMAPS
            and self._frontier.table.count(State.QUEUED) >= ENOUGH_CHOICE * self._options.max_pages
        )

    async def _read_tree(self, root: str, *, named: bool = False, guessed: bool = False) -> None:
        queue = deque([(root, 1)])
        while queue and not self._has_enough():
            written, depth = queue.popleft()
            url = self._frontier.scope.respell(written) if normalize(written) else written
            if url in self._seen:
                continue
            self._seen.add(url)
            try:
                response, sitemap = await self._read_one(url, depth, root if named else None)
            except Refusal as refusal:
                self._note_refused(url, refusal, guessed=guessed and depth == 1)
                if len(self._seen) > sitemaps.MAX_SITEMAPS:
                    return
                continue
            if not sitemap.pages and not sitemap.sitemaps:
                # Worth a word only if it used to list some.
                self._note_refused(url, Refusal(State.GONE, "it lists no page"), guessed=True)
                continue
            self._is_complete &= not sitemap.is_cut_short
            base, pages, children = response.url, sitemap.pages, sitemap.sitemaps
            if self._hooks:
                pages = self._hooks.choose_pages(sitemap, response, named=named)
                children = children if _is_robots(url) else self._hooks.choose_sitemaps(sitemap)
            self._frontier.admit_listed(pages, base)
            self._notes.append({"url": url, "pages": len(sitemap.pages)})
            queue += [(resolve(base, child) or child, depth + 1) for child in children]

    async def _read_one(self, url: str, depth: int, named: str | None) -> tuple[Response, Sitemap]:
        if depth > sitemaps.MAX_DEPTH or len(self._seen) > sitemaps.MAX_SITEMAPS:
            raise Refusal(State.FAILED, "there are too many sitemaps, or too deeply nested")
        is_ours = normalize(url) and (
            self._frontier.scope.has_site(url) or (named and origin_of(url) == origin_of(named))
        )
        if not is_ours:
            raise Refusal(State.SKIPPED, "it is not on this site")
        response = await download(self._crawler, Request(url, meta={"optional": True}))
        if response.status != 200:
            is_passing = response.status >= 500 or response.status in (408, 429)
            raise Refusal(State.FAILED if is_passing else State.GONE, f"HTTP {response.status}")
        if _is_robots(url):
            return response, Sitemap(sitemaps=list(Robots(response.body).sitemaps))
        try:
            sitemap = read_sitemap(response.body)
        except BadSitemap as fault:
            raise Refusal(State.FAILED, str(fault)) from fault
        if sitemap is None:
            if response.url == url:
                self._frontier.note_catch_all(response.body)
            raise Refusal(State.GONE, "it is not a sitemap")
        return response.replace(url=normalize(response.url) or url), sitemap

    def _note_refused(self, url: str, refusal: Refusal, *, guessed: bool) -> None:
        was_read = url in self._store.meta.sitemaps
        # Pages that only this sitemap lists are out of sight, which is no evidence against them.
        passing = refusal.state == State.FAILED
        if was_read or (passing and not guessed):
            self._is_complete = False
        if was_read or not guessed:
            self._notes.append(
                {"url": url[:MAX_URL_LENGTH], "problem": str(refusal), "passing": passing}
            )


def _is_robots(url: str) -> bool:
    return url.endswith("/robots.txt")
