"""Which URL is fetched next, and the record of what each one gave.

URLs leave in waves of one priority and depth, and a wave ends before the next is chosen, so the
pages under a cap do not depend on the order of responses.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from kbcrawler.config.options import Options
from kbcrawler.content.media_types import HTML
from kbcrawler.discovery.doc_versions import OTHER_VERSION, DocVersions
from kbcrawler.discovery.links import read_links
from kbcrawler.discovery.rules import EXCLUDED, MAX_URL_LENGTH, Priority, Rules
from kbcrawler.discovery.scope import Scope
from kbcrawler.discovery.traps import Traps
from kbcrawler.discovery.urls import alias_key, resolve, segments_of, site_of, start_url
from kbcrawler.store.database import Store, digest
from kbcrawler.store.responses import StoredResponse, stored_response
from kbcrawler.store.url_table import Entry, State, UrlTable
from kbcrawler.store.versions import Page

# Many times the concurrency, so that little time is lost waiting for a wave's last response.
WAVE = 256
# The same as REDIRECT_MAX_TIMES, which covers robots.txt and sitemaps.
MAX_REDIRECTS = 10
TEMPORARY = "temporary"
CATCH_ALL = "any unknown URL gives this page"


class SpiderRules(Protocol):
    """What the frontier needs to know of a spider that has its own rules or callbacks."""

    # Whether the spider queues a page's links itself, in place of the stored ones.
    chooses_links: bool

    def denies(self, url: str) -> bool:
        """Tell whether the rules keep a URL out, however it was found."""

    def follow_copy(self, entry: Entry, html: bytes) -> None:
        """Queue the links that the rules choose in the last good copy of a page that failed."""


@dataclass
class _UrlRules(Rules):
    """The URL rules, with a spider's `deny` patterns counted as the `exclude` option is."""

    denies: Callable[[str], bool] | None = None

    def is_excluded(self, url: str) -> bool:
        return super().is_excluded(url) or bool(self.denies and self.denies(url))


class Frontier:
    """The queue of URLs to fetch, kept in the store's URL table."""

    def __init__(self, store: Store, options: Options, spider: SpiderRules | None = None) -> None:
        self._link_chooser = spider if spider and spider.chooses_links else None
        self.store = store
        self.options = options
        self.table = UrlTable(store)
        self.scope = Scope(**store.meta.scope)
        self.rules = _UrlRules(
            self.scope,
            include=options.include,
            exclude=options.exclude,
            priority_globs=options.priority,
            languages=options.languages,
            documents=options.documents,
            is_logged_in=bool(options.cookies or options.headers or options.auth),
            denies=spider.denies if spider else None,
        )
        self.subdomain_links: Counter[str] = Counter()
        self._domain = "." + site_of(options.start).partition(":")[0]
        self._traps = Traps()
        self._seen: set[str] = set()
        self._catch_all: set[str] = set(store.meta.catch_all)
        self._revisited: set[str] = set()
        self._followed: set[str] = set()
        self._pages = {hash((alias_key(url), body)) for url, _, body, *_ in self.table.fetched()}
        also = [start_url(typed) for typed in options.also]
        self.editions = DocVersions(options.include, self._seen.__contains__, also)
        for entry in self.table.entries():
            self._see(entry)
            if entry.state == State.REDIRECTED:
                self.editions.follow_alias(entry.url, entry.detail or entry.url)

    @property
    def pages(self) -> int:
        """Count the pages fetched so far, counting the spellings of one page once."""
        return len(self._pages)

    def add_start(self, start: str, landing: str, folder: str, links: Iterable[str]) -> Entry:
        """Widen the scope to a start URL's folder, and record the page that it led to."""
        self.scope.add_start(start, landing, folder, links)
        self.store.meta.scope = {"origins": self.scope.origins, "folders": self.scope.folders}
        entry = Entry(self.scope.respell(landing), priority=Priority.START)
        self.table.put(entry)
        self._see(entry)
        return entry

    def admit(self, urls: Iterable[str], found_on: Entry) -> None:
        """Queue the URLs that a page leads to, or record why each is skipped."""
        found = self._judged(urls, found_on.url)
        self.table.add(new._replace(depth=found_on.depth + 1) for new in found)

    def leave_out(self, urls: Iterable[str], reason: str) -> None:
        """Skip URLs that have not been fetched, even if a link leads to them later."""
        with self.store.transaction():
            for url in map(self.scope.respell, urls):
                self.table.add(self._judged([url], None))
                if (entry := self.table.get(url)) and entry.state == State.QUEUED:
                    self.table.settle(url, State.SKIPPED, EXCLUDED, reason)

    def admit_listed(self, listed: Iterable[str], sitemap: str) -> None:
        """Queue a sitemap's addresses, which may be relative."""
        urls, others = [], []
        for written in listed:
            if url := resolve(sitemap, written):
                urls.append(url)
            else:
                name = written[:MAX_URL_LENGTH]
                others.append(Entry(name, State.SKIPPED, "not a web address", found_on=sitemap))
        with self.store.transaction():
            self.table.add(others)
            self.table.add(
                entry._replace(depth=len(segments_of(entry.url)))
                for entry in self._judged(urls, sitemap)
            )

    def admit_shell_links(self, links: Iterable[str], shell: str) -> None:
        """Queue the links of a page that could not be rendered."""
        if self.options.discover != "sitemap":
            self.admit_listed(links, shell)

    def note_catch_all(self, body: bytes) -> None:
        """Remember what the server sends for a file that it does not have, to spot soft 404s."""
        self._catch_all.add(digest(body))
        self.store.meta.catch_all = sorted(self._catch_all)

    def next_wave(self) -> list[Entry]:
        """Return the next URLs to fetch: the best queued ones that fit under the cap."""
        room = min(WAVE, self.options.max_pages - self.pages)
        while room > 0 and (front := self.table.front(room)):
            with self.store.transaction():
                if wave := [entry for entry in front if self._is_still_wanted(entry)]:
                    return wave
        return []

    def recheck(self, urls: Iterable[str]) -> list[Entry]:
        """Queue pages that nothing led to. With the cap reached, they are a wave of their own."""
        entries = self._judged(urls, None)
        with self.store.transaction():
            self.table.add(entries)
        if self.pages < self.options.max_pages:
            return self.next_wave()
        return [entry for entry in entries if entry.state == State.QUEUED]

    def fetched(self, entry: Entry, response: StoredResponse) -> None:
        """Record a page and queue its links. Call it in the transaction that stores the page."""
        if self.rules.is_excluded(entry.url):
            self.table.settle(entry.url, State.SKIPPED, EXCLUDED, "read for its links only")
        elif response.body in self._catch_all and not _may_be_home(entry):
            self.table.settle(entry.url, State.GONE, "not found", CATCH_ALL)
            return
        elif self.pages >= self.options.max_pages:
            self.table.settle(entry.url, State.QUEUED)
        else:
            self.table.settle(entry.url, State.FETCHED)
            self._pages.add(hash((alias_key(entry.url), response.body)))
        self._traps.observe(entry.url, entry.found_on, response.shape)
        if not self._link_chooser:
            self._follow(entry, response.links)
        sites = (site_of(link) for link in response.links if self._domain in link)
        self.subdomain_links.update(
            site
            for site in sites
            if site.partition(":")[0].endswith(self._domain) and site not in self.scope.origins
        )

    def redirected(self, entry: Entry, target: str, *, set_cookie: bool, temporary: bool) -> None:
        """Record a redirect, and queue its target under the same rules as a link."""
        target = self.scope.respell(target)
        if entry.hops >= MAX_REDIRECTS:
            self.settle(entry, State.FAILED, "too many redirects")
            return
        with self.store.transaction():
            self.table.settle(entry.url, State.REDIRECTED, TEMPORARY if temporary else None, target)
            self.table.add(
                new._replace(
                    priority=max(entry.priority, Priority.CHOSEN),
                    depth=entry.depth,
                    hops=entry.hops + 1,
                )
                for new in self._judged([target], entry.url)
            )
            if folder := self.editions.follow_alias(entry.url, target):
                self.table.requeue(OTHER_VERSION, folder)
            # A gate that sets a cookie and sends the visitor back is not a loop.
            if set_cookie and target not in self._revisited and self._is_redirect(target):
                self._revisited.add(target)
                self.table.settle(target, State.QUEUED)

    def settle(self, entry: Entry, state: State, reason: str, detail: str | None = None) -> None:
        """Record why a URL gave no page. If it failed, queue the links that it last had."""
        with self.store.transaction():
            self.table.settle(entry.url, state, reason, detail)
            if state == State.FAILED and (last := stored_response(self.store, entry.url)):
                self._follow_copy(entry, last.body, last.links)

    def follow_published(self, entry: Entry, page: Page) -> None:
        """Queue the links of the published copy of a page that failed, once in a run."""
        if entry.url in self._followed or page.media_type != HTML:
            return
        self._followed.add(entry.url)
        last = stored_response(self.store, entry.url)
        if last and last.body == page.body:
            links = last.links
        else:
            html = (self.store.blob_or_none(page.body) or b"").decode(errors="replace")
            links = read_links(html, page.url).links
        with self.store.transaction():
            self._follow_copy(entry, page.body, links)

    def mark_loops(self) -> None:
        """Record as failed the URLs whose redirects never end."""
        redirects = self.table.entries(State.REDIRECTED)
        for entry in [e for e in redirects if self.destination(e).state == State.REDIRECTED]:
            self.table.settle(entry.url, State.FAILED, "redirect loop", entry.detail)

    def destination(self, entry: Entry) -> Entry:
        """Return the entry at the end of an entry's redirects."""
        for _ in range(MAX_REDIRECTS + 1):
            if entry.state == State.REDIRECTED:
                entry = self.table.get(entry.detail or "") or Entry("", State.SKIPPED)
        return entry

    def _is_redirect(self, url: str) -> bool:
        entry = self.table.get(url)
        return entry is not None and entry.state == State.REDIRECTED

    def _follow(self, entry: Entry, links: Iterable[str]) -> None:
        if self.options.discover != "sitemap":
            self.admit(links, entry)

    def _follow_copy(self, entry: Entry, body: str, links: Iterable[str]) -> None:
        if self._link_chooser:
            self._link_chooser.follow_copy(entry, self.store.blob_or_none(body) or b"")
        else:
            self._follow(entry, links)

    def _judged(self, urls: Iterable[str], found_on: str | None) -> list[Entry]:
        entries = []
        for link in urls:
            if link in self._seen or (url := self.scope.respell(link)) in self._seen:
                continue
            if reason := self.rules.objection(url):
                entry = Entry(url[: MAX_URL_LENGTH + 1], State.SKIPPED, reason, found_on=found_on)
            else:
                entry = Entry(url, priority=self.rules.priority(url), found_on=found_on)
            self._see(entry)
            entries.append(entry)
        return entries

    def _see(self, entry: Entry) -> None:
        self._seen.add(entry.url)
        if entry.state != State.SKIPPED:
            self.editions.observe(entry.url, is_start=entry.priority == Priority.START)

    def _is_still_wanted(self, entry: Entry) -> bool:
        if self._traps.holds(entry.url, entry.found_on):
            self.table.settle(entry.url, State.SKIPPED, "endless links")
        elif edition := self.editions.other_than_chosen(entry.url):
            self.table.settle(entry.url, State.SKIPPED, OTHER_VERSION, edition)
        else:
            return True
        return False


def _may_be_home(entry: Entry) -> bool:
    """Some servers send the home page for whatever they do not have."""
    return entry.priority == Priority.START or alias_key(entry.url) == site_of(entry.url)
