"""The start of a crawl: where each start URL leads, and what the sitemaps list."""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from kbcrawler.crawling.frontier import MAX_REDIRECTS
from kbcrawler.crawling.run import Run
from kbcrawler.discovery import sitemaps
from kbcrawler.discovery.rules import Priority
from kbcrawler.discovery.sitemaps import BadSitemap, Sitemap, read_sitemap
from kbcrawler.discovery.urls import has_scheme, normalize, origin_of, resolve, start_url
from kbcrawler.errors import KbError
from kbcrawler.middlewares.refusal import Refusal, as_refusal
from kbcrawler.middlewares.robots import RobotsMiddleware
from kbcrawler.middlewares.unrendered import Unrendered
from kbcrawler.spiders.pages import Moved, Pages
from kbcrawler.store.url_table import Entry, State

_NO_TLS = ("connection refused", "connection failed")


class Seeder:
    def __init__(self, crawler: Crawler, run: Run, pages: Pages) -> None:
        self._crawler, self._run, self._pages = crawler, run, pages
        self._frontier = run.frontier
        robots = crawler.get_downloader_middleware(RobotsMiddleware)
        assert robots, "the robots.txt middleware is part of the project"
        self._robots = robots

    async def _download(self, request: Request) -> Response:
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            raise as_refusal(error) from error

    async def locate_starts(self) -> None:
        """Follow each start URL's redirects, which alone may move the scope."""
        checkpoint = self._run.checkpoint
        await self._load_robots()
        landed = []
        for typed in self._run.options.typed_starts:
            if typed not in checkpoint.get("located", []):
                landed.append((typed, *await self._land(await self._with_scheme(typed))))
        # Links are judged only once every start URL has had its say on the scope.
        entries = [
            self._frontier.add_start(
                start, landing, found[0].links if isinstance(found, tuple) else ()
            )
            for _, start, landing, found in landed
        ]
        await self._load_robots()
        with self._run.store.transaction():
            for entry, (typed, start, _, found) in zip(entries, landed, strict=True):
                if self._frontier.scope.respell(start) != entry.url:
                    self._frontier.table.add([Entry(start, State.REDIRECTED, detail=entry.url)])
                if isinstance(found, Refusal):
                    self._frontier.settle(entry, found.state, found.reason, found.detail)
                    if isinstance(found, Unrendered):
                        found.follow(self._run, entry.url)
                else:
                    self._pages.keep(entry, *found)
                    checkpoint.set("located", [*checkpoint.get("located", []), typed])

    async def _with_scheme(self, typed: str) -> str:
        """An address typed with no scheme is http only if nothing answers on https."""
        url = start_url(typed)
        if has_scheme(typed) or url.startswith("http:"):
            return url
        try:
            await self._robots.robots_of(origin_of(url))
        except Refusal as refusal:
            if refusal.reason in _NO_TLS:
                return start_url(f"http://{typed.strip().removeprefix('//')}")
        return url

    async def _land(self, start: str) -> tuple[str, str, Any]:
        """The start URL, where it ended, and the page there or its Refusal."""
        url = start
        for _ in range(MAX_REDIRECTS + 1):
            try:
                response = await self._download(self._pages.request(Entry(url, depth=0)))
                return start, url, self._pages.read(url, response)
            except Moved as moved:
                url = moved.target
            except Unrendered as shell:
                return start, url, shell
            except Refusal as refusal:
                if url != start:
                    refusal.detail = "; ".join(
                        filter(None, [f"redirected to {url}", refusal.detail])
                    )
                return start, start, refusal
        return start, start, Refusal(State.FAILED, "too many redirects")

    async def _load_robots(self) -> None:
        if self._robots.obey:
            for origin in self._frontier.scope.origins.values():
                with suppress(Refusal):
                    self._frontier.rules.robots[origin] = await self._robots.robots_of(origin)

    async def declared_sitemaps(self) -> list[str]:
        """The one that the user names, or else those in robots.txt."""
        options, origins = self._run.options, list(self._frontier.scope.origins.values())
        if named := options.sitemap:
            is_address = "." in named.partition("/")[0] and "/" in named
            return [start_url(named) if is_address else resolve(f"{origins[0]}/", named) or named]
        urls = []
        for origin in origins:
            with suppress(Refusal):
                robots = await self._robots.robots_of(origin)
                urls += [resolve(f"{origin}/", url) or url for url in robots.sitemaps]
        return urls

    async def read_sitemaps(
        self, declared: Iterable[str], wanted: Callable[[list[str]], list[str]]
    ) -> None:
        run, scope = self._run, self._frontier.scope
        self._wanted = wanted
        self._seen: set[str] = set()
        self._notes: list[dict[str, Any]] = []
        run.checkpoint.set("sitemap_failed", False)
        for url in declared:
            await self._read_tree(url, named=bool(run.options.sitemap))
        if run.options.sitemap and not self._listed(""):
            problem = self._notes[0].get("problem", "it lists no page")
            raise KbError(f"Cannot use the sitemap {self._notes[0]['url']}: {problem}.")
        for site, origin in scope.origins.items() if not run.options.sitemap else ():
            for folder in scope.folders[site]:
                await self._guess(origin, folder)
        if run.options.discover == "sitemap" and not self._listed(""):
            run.warn("No sitemap was found, and `discover` is `sitemap`: links were not followed.")
        run.checkpoint.set("sitemaps", self._notes)

    def _listed(self, under: str) -> bool:
        return any(note.get("pages") and note["url"].startswith(under) for note in self._notes)

    async def _guess(self, origin: str, folder: str) -> None:
        """A folder may have a sitemap of its own, which the site's does not know of."""
        if folder != "/":
            await self._read_tree(f"{origin}{folder}sitemap.xml", guessed=True)
        for name in sitemaps.USUAL_NAMES + sitemaps.RARE_NAMES:
            if self._listed(origin):
                return
            await self._read_tree(f"{origin}/{name}", guessed=True)

    async def _read_tree(self, root: str, *, named: bool = False, guessed: bool = False) -> None:
        queue = deque([(root, 1)])
        while queue:
            written, depth = queue.popleft()
            url = self._frontier.scope.respell(written) if normalize(written) else written
            if url in self._seen:
                continue
            self._seen.add(url)
            try:
                base, sitemap = await self._read_one(url, depth, root if named else None)
            except Refusal as refusal:
                self._refused(url, refusal, guessed=guessed and depth == 1)
                continue
            pages = self._wanted(sitemap.pages)
            self._frontier.admit_listed(pages, base)
            self._notes.append({"url": url, "pages": len(pages)})
            queue += [(resolve(base, child) or child, depth + 1) for child in sitemap.sitemaps]

    async def _read_one(self, url: str, depth: int, named: str | None) -> tuple[str, Sitemap]:
        is_ours = normalize(url) and (
            self._frontier.scope.has_site(url) or (named and origin_of(url) == origin_of(named))
        )
        if not is_ours:
            raise Refusal(State.SKIPPED, "it is not on this site")
        if depth > sitemaps.MAX_DEPTH or len(self._seen) > sitemaps.MAX_SITEMAPS:
            raise Refusal(State.FAILED, "there are too many sitemaps, or too deeply nested")
        response = await self._download(Request(url, meta={"optional": True}))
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
        return response.url, sitemap

    def _refused(self, url: str, refusal: Refusal, *, guessed: bool) -> None:
        was_read = url in self._run.store.get("sitemaps", [])
        # Pages that only this sitemap lists are out of sight, which is no evidence against them.
        if refusal.state == State.FAILED or was_read:
            self._run.checkpoint.set("sitemap_failed", True)
        if not guessed or was_read:
            self._notes.append({"url": url[:2000], "problem": str(refusal)})


def is_reachable(run: Run) -> bool:
    """False if every start URL failed before robots.txt let anything through."""
    starts = (entry for entry in run.frontier.table.entries() if entry.priority == Priority.START)
    return bool(run.frontier.rules.robots) or any(entry.state != State.FAILED for entry in starts)
