"""Where each start URL leads. Its redirects alone may move the scope."""

import re
from contextlib import suppress
from typing import NamedTuple

from scrapy.crawler import Crawler

from kbcrawler.config.url_secrets import with_secrets
from kbcrawler.crawl.frontier import MAX_REDIRECTS
from kbcrawler.crawl.run import Run
from kbcrawler.crawl.transient_errors import IF_MEANT, REDIRECTED_FOR_NOW
from kbcrawler.discovery.robots import Robots
from kbcrawler.discovery.scope import folder_of
from kbcrawler.discovery.urls import has_scheme, origin_of, path_of, site_of, start_url
from kbcrawler.errors import UsageError
from kbcrawler.handlers.refusal import Refusal
from kbcrawler.middlewares.robots import RobotsMiddleware
from kbcrawler.middlewares.unrendered import Unrendered
from kbcrawler.spiders.pages import Moved, Pages, download
from kbcrawler.store.responses import StoredResponse
from kbcrawler.store.url_table import Entry, State

_NO_TLS = ("connection refused", "connection failed")


def _variable(parameter: str) -> str:
    return re.sub(r"\W", "_", parameter).upper()


class _Landing(NamedTuple):
    start: str
    url: str
    found: tuple[StoredResponse, bytes | None] | Refusal

    @property
    def links(self) -> list[str]:
        return [] if isinstance(self.found, Refusal) else self.found[0].links


class Starts:
    """Afterwards, `robots` has the robots.txt of each origin in scope that could be reached."""

    def __init__(self, crawler: Crawler, run: Run, pages: Pages) -> None:
        self._crawler, self._run, self._pages = crawler, run, pages
        self._frontier = run.frontier
        middleware = crawler.get_downloader_middleware(RobotsMiddleware)
        assert middleware, "the robots.txt middleware is part of the project"
        self._middleware = middleware
        self.robots: dict[str, Robots] = {}

    async def locate(self) -> None:
        self._require_url_secrets()
        located = self._run.checkpoint.get("located", [])
        landings = {
            typed: await self._land(await self._with_scheme(typed))
            for typed in self._run.options.typed_starts
            if typed not in located
        }
        # Links are judged only once every start URL has had its say on the scope.
        entries = [self._add(landing) for landing in landings.values()]
        for origin in self._frontier.scope.origins.values():
            with suppress(Refusal):
                self.robots[origin] = await self._middleware.robots_of(origin)
        if self._middleware.obey:
            self._frontier.rules.robots = self.robots
        with self._run.store.transaction():
            for entry, landing in zip(entries, landings.values(), strict=True):
                self._record(entry, landing)
            located += [typed for typed, x in landings.items() if not isinstance(x.found, Refusal)]
            self._run.checkpoint.set("located", located)
            if located:
                names = {url: list(given) for url, given in self._run.access.url_secrets.items()}
                self._run.store.set("url_secret_names", names)

    def _require_url_secrets(self) -> None:
        """Refuse a refresh that lacks a secret of the last crawl, and would see another site."""
        run = self._run
        if run.options.force or not run.published or run.access.credentials:
            return
        for url, names in run.store.get("url_secret_names", {}).items():
            if origin_of(url) in run.access.named and not run.access.url_secrets_for(url):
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
        known_url, folder = self._run.store.get("starts", {}).get(start, (None, None))
        if isinstance(landing.found, Refusal) and not isinstance(landing.found, Unrendered):
            url, folder = known_url or url, folder or path_of(start).rstrip("/") + "/"
            is_good = known_url is not None
        else:
            folder, is_good = folder or folder_of(start, url, landing.links), True
        if is_good:
            checkpoint = self._run.checkpoint
            checkpoint.set("starts", checkpoint.get("starts", {}) | {start: (url, folder)})
        return self._frontier.add_start(start, url, folder, landing.links)

    def _record(self, entry: Entry, landing: _Landing) -> None:
        start, found = self._frontier.scope.respell(landing.start), landing.found
        if start != entry.url:
            self._frontier.table.add([Entry(start, State.REDIRECTED, detail=entry.url)])
        if isinstance(found, Refusal):
            self._frontier.settle(entry, found.state, found.reason, found.detail)
            if isinstance(found, Unrendered):
                self._frontier.admit_shell_links(found._links, entry.url)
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
        """As for a status page on another host, which must not take the site's place."""
        known = self._run.store.get("starts", {}).get(start)
        return bool(known) and site_of(known[0]) != site_of(landing) and not self._run.options.force
