"""Finding a site's sitemaps, and putting what they list into the frontier."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler

from kbcrawler.crawl.run import Run
from kbcrawler.discovery import sitemaps
from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.rules import MAX_URL_LENGTH
from kbcrawler.discovery.sitemaps import BadSitemap, Sitemap, read_sitemap
from kbcrawler.discovery.urls import normalize, origin_of, resolve, start_url
from kbcrawler.errors import KbError
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.spiders.pages import download
from kbcrawler.store.url_table import State

# Past this many sitemaps, and this many URLs for each page of the cap, more would only cost time.
ENOUGH_SITEMAPS = 25
ENOUGH_CHOICE = 20


class SitemapWalk:
    def __init__(
        self, crawler: Crawler, run: Run, wanted: Callable[[list[str]], list[str]]
    ) -> None:
        self._crawler, self._run, self._wanted = crawler, run, wanted
        self._frontier = run.frontier
        self._seen: set[str] = set()
        self._notes: list[dict[str, Any]] = []
        self._is_complete = True

    async def read(self, given: Iterable[str], robots: Mapping[str, Robots]) -> None:
        """`robots` has the origins that can be reached."""
        run, scope = self._run, self._frontier.scope
        for url in given:
            await self._read_tree(url, named=True)
        if run.options.sitemap and robots:
            await self._read_named(run.options.sitemap, next(iter(scope.origins.values())))
        for site, origin in scope.origins.items():
            self._is_complete &= origin in robots
            if origin in robots and not run.options.sitemap:
                await self._find(origin, robots[origin], scope.folders[site])
        if run.options.discover == "sitemap" and not self._has_listed():
            run.warn("No sitemap was found, and `discover` is `sitemap`: links were not followed.")
        run.checkpoint.set("sitemaps", self._notes)
        run.checkpoint.set("sitemaps_complete", self._is_complete)

    async def _read_named(self, typed: str, origin: str) -> None:
        has_host = "/" in typed and any(mark in typed.partition("/")[0] for mark in ".:")
        url = start_url(typed) if has_host else resolve(f"{origin}/", typed) or typed
        await self._read_tree(url, named=True)
        if not self._has_listed():
            problem = next(
                (n["problem"] for n in self._notes if "problem" in n), "it lists no page"
            )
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
            and self._frontier.table.count(State.QUEUED)
            >= ENOUGH_CHOICE * self._run.options.max_pages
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
                base, sitemap = await self._read_one(url, depth, root if named else None)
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
            pages = self._wanted(sitemap.pages)
            self._frontier.admit_listed(pages, base)
            self._notes.append({"url": url, "pages": len(pages)})
            queue += [(resolve(base, child) or child, depth + 1) for child in sitemap.sitemaps]

    async def _read_one(self, url: str, depth: int, named: str | None) -> tuple[str, Sitemap]:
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
        try:
            sitemap = read_sitemap(response.body)
        except BadSitemap as fault:
            raise Refusal(State.FAILED, str(fault)) from fault
        if sitemap is None:
            if response.url == url:
                self._frontier.note_catch_all(response.body)
            raise Refusal(State.GONE, "it is not a sitemap")
        return normalize(response.url) or url, sitemap

    def _note_refused(self, url: str, refusal: Refusal, *, guessed: bool) -> None:
        was_read = url in self._run.store.get("sitemaps", [])
        # Pages that only this sitemap lists are out of sight, which is no evidence against them.
        passing = refusal.state == State.FAILED
        if was_read or (passing and not guessed):
            self._is_complete = False
        if was_read or not guessed:
            self._notes.append(
                {"url": url[:MAX_URL_LENGTH], "problem": str(refusal), "passing": passing}
            )
