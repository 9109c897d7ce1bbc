"""Which pages the next version is made from. A published page leaves only on evidence."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta

from kbcrawler.config.options import Options
from kbcrawler.config.tuning import Tuning
from kbcrawler.content.chunk import is_web_page
from kbcrawler.content.media_types import PDF
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.extras import extra_pages
from kbcrawler.crawl.failures import nothing_fetched
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.crawl.noise import NoiseReview, without_noise
from kbcrawler.crawl.notices import ERROR_BESIDE_TEXT, reject_notices
from kbcrawler.crawl.rollback import PageChanges, hold_rejected
from kbcrawler.crawl.transient_errors import count_failures, fail_transient_errors, failing_urls
from kbcrawler.crawl.warnings import Warnings
from kbcrawler.discovery.rules import OTHER_SITE, Priority
from kbcrawler.discovery.urls import (
    alias_key,
    origin_of,
    path_of,
    segments_of,
    site_of,
    start_url,
    target_of,
)
from kbcrawler.documents.reader import why_unread
from kbcrawler.errors import KbError, UsageError
from kbcrawler.publishing.rejections import FetchedPage, Rejection, current_rejections
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import DamagedPage
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page, Version

# A warning names this many pages. report.json has them all.
_NAMED = 10
# At the cap, a refresh rechecks one unreached page for every so many, so all within as many runs.
_PAGES_PER_RECHECK = 10


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The pages of the next version, each of them extracted, in the order to refine them."""

    pages: list[Page]
    # The owner's files, as they are on disk.
    extras: list[Page]
    # The version whose template and chunk boundaries are reused.
    baseline: Version | None
    # Whether the cap left pages out.
    is_partial: bool
    # The rolled-back changes that stand once this is published. None leaves them as they are.
    rejections: list[Rejection] | None
    noise: NoiseReview | None = None
    excluded: list[str] = field(default_factory=list)

    def without_excluded(self, corrections: Corrections) -> "Selection":
        """Leave out the pages that corrections.toml excludes. Their links were still followed."""
        gone = {page.url for page in self.pages if corrections.excludes(page.url)}
        kept = [page for page in self.pages if page.url not in gone]
        return replace(self, pages=kept, excluded=sorted(gone))


class PageSelector:
    """Decides what is left to fetch, and which copy of each page goes into the next version."""

    def __init__(
        self,
        frontier: Frontier,
        extractor: Extractor,
        published: Version | None,
        tuning: Tuning,
        warnings: Warnings,
    ) -> None:
        self._frontier, self._store, self._options = frontier, frontier.store, frontier.options
        self._extractor, self._published, self._warnings = extractor, published, warnings
        self._stale_days = tuning.stale_days

    def discard_damaged(self, *, is_rebuild: bool) -> None:
        """Delete damaged pages from the store, so that they are fetched in full."""
        damaged = self._extractor.discard_damaged()
        if damaged and is_rebuild and not self._published:
            raise DamagedPage(self._store.folder, f"The copy of {damaged[0]}")
        if damaged and not is_rebuild:
            self._warnings.add(
                f"Damaged in the store, and so asked for again in full: {_listed(damaged)}."
            )

    async def read_extras(self) -> list[Page]:
        """Store and extract the owner's files. Raises UsageError for one that is unreadable."""
        extras, unread = extra_pages(self._store)
        for name in unread:
            self._warnings.add(f"{name} was not read: {why_unread(name)}")
        await self._extractor.finish(extras)
        for page in extras:
            if cause := self._extractor.failure(page):
                raise UsageError(f"Cannot use {self._store.folder / page.url}: {cause}")
        self._warn_of_omissions(extras)
        return extras

    async def next_wave(self) -> list[Entry]:
        """Return the next URLs to fetch, or none when fetching is over.

        When the queue runs dry, the pages that show an error notice are marked as failed. The
        pages that those used to lead to may then fill it again.
        """
        frontier, published = self._frontier, self._published
        if wave := frontier.next_wave() or self._recheck():
            return wave
        pages = await self._readable(fetched_pages(frontier, published))
        patience = timedelta(days=self._stale_days)
        await reject_notices(frontier, self._extractor, published, pages, patience)
        return self._recheck()

    async def select_fetched(self, extras: list[Page], corrections: Corrections) -> Selection:
        """Select the pages of a crawl: those fetched, and published ones that it could not confirm.

        A page keeps its published copy while it has a change that the owner rolled back, or while
        it differs only by noise.
        """
        frontier, extractor, published = self._frontier, self._extractor, self._published
        pages = self._require_any(await self._fetched_and_stale()) + extras
        rejections: list[Rejection] | None = [] if published else None
        noise = None
        if published and not self._options.force:
            pages, rejections = await hold_rejected(
                frontier, extractor, corrections, published, pages
            )
            pages, noise = without_noise(extractor, published, pages)
        return Selection(
            pages=_by_seniority(pages, published),
            extras=extras,
            baseline=published,
            is_partial=frontier.table.count(State.QUEUED) > 0,
            rejections=rejections,
            noise=noise,
        )

    async def select_stored(
        self, extras: list[Page], changes: PageChanges | None, *, keep_boundaries: bool = False
    ) -> Selection:
        """Select the pages of a rebuild: the published ones, with any `changes` made."""
        published = self._published
        pages = self._require_any(await self._readable(self._stored_pages())) + extras
        baseline, rejections = published if keep_boundaries else None, None
        is_partial = self._frontier.table.count(State.QUEUED) > 0
        if published:
            is_partial = bool(published.notes.get("partial"))
            # A rebuild takes today's extra/ files, whatever was rolled back.
            rejections = [r for r in current_rejections(published) if is_web_page(r.url)]
        if published and changes:
            pages = await self._replaced(published, changes.replacements)
            pages += await self._readable(self._excluded_pages(published, changes.replacements))
            baseline, rejections = published, changes.rejections
            for warning in changes.warnings:
                self._warnings.add(warning)
        return Selection(
            pages=_by_seniority(pages, baseline),
            extras=extras,
            baseline=baseline,
            is_partial=is_partial,
            rejections=rejections,
        )

    def _require_any(self, pages: list[Page]) -> list[Page]:
        if not pages:
            raise nothing_fetched(self._frontier.table, self._options.start, list(self._warnings))
        return pages

    def _recheck(self) -> list[Entry]:
        """Return what is left to fetch when the frontier is empty.

        That is the pages behind those that failed and, if the run cannot vouch for what it missed,
        the published pages that nothing led to.
        """
        frontier, published, progress = self._frontier, self._published, self._store.progress
        frontier.mark_loops()
        if not published:
            return []
        if not self._options.force:
            fail_transient_errors(frontier, published)
        if frontier.table.count(State.FAILED):
            for entry, page in _failed_pages(frontier, published):
                frontier.follow_published(entry, page)
            if wave := frontier.next_wave():
                return wave
        if progress.looked_again or self._is_healthy(published):
            return []
        progress.looked_again = True
        urls = _unreached(frontier, published)
        cap, cap_before = self._options.max_pages, Options(**self._store.meta.options).max_pages
        if frontier.pages >= cap:
            # A site that always fills the cap must still lose its deleted pages. These add no page.
            urls = urls[: cap // _PAGES_PER_RECHECK + 1] if cap >= cap_before else []
        return frontier.recheck(urls)

    def _is_healthy(self, published: Version) -> bool:
        is_listed = self._options.discover == "links" or self._store.progress.sitemaps_complete
        return is_healthy(self._frontier, published, sitemaps_read=is_listed)

    def _stored_pages(self) -> list[Page]:
        """Return the published bodies, since the last fetched ones may have been rolled back."""
        if not self._published:
            return fetched_pages(self._frontier, None)
        before = self._store.meta.options
        for name in ("include", "exclude", "languages"):
            if before.get(name) not in (None, getattr(self._options, name)):
                self._warnings.add(
                    f"A rebuild fetches nothing: crawl for any pages that `{name}` kept out."
                )
        is_excluded = self._frontier.rules.is_excluded
        pages = [_as_input(page) for page in _crawled(self._published) if not is_excluded(page.url)]
        if lost := next((page for page in pages if not self._store.has_blob(page.body)), None):
            raise DamagedPage(self._store.folder, f"The copy of {lost.url}")
        return pages + [p for p in self._excluded_pages(self._published) if not is_excluded(p.url)]

    def _excluded_pages(self, published: Version, but: Collection[str] = ()) -> list[Page]:
        """Return the last fetched copies of what corrections.toml kept out, as it may no longer."""
        urls = set(published.notes.get("excluded", ())).difference(but)
        fetched = fetched_pages(self._frontier, published) if urls else []
        return [page for page in fetched if page.url in urls]

    async def _fetched_and_stale(self) -> list[Page]:
        frontier, published = self._frontier, self._published
        pages = await self._readable(fetched_pages(frontier, published))
        if not published:
            return pages
        published.remember_stale()
        stale = stale_pages(frontier, published, healthy=self._is_healthy(published))
        has_answered = pages or any(page.stale == ERROR_BESIDE_TEXT for page in stale)
        stale = self._unexpired(published, stale, pages)
        if not has_answered:
            return []
        lost = {page.url for page in stale if not self._store.has_blob(page.body)}
        if lost:
            self._warnings.add(
                f"Dropped, being damaged in the store and not fetched again: {_listed(lost)}."
            )
        return pages + await self._readable([page for page in stale if page.url not in lost])

    def _unexpired(self, published: Version, stale: list[Page], fetched: list[Page]) -> list[Page]:
        """Drop the stale pages that have failed for too long while the rest of the site is up."""
        frontier, store, force = self._frontier, self._store, self._options.force
        failed = {page.url for _, page in _failed_pages(frontier, published)}
        # These have their text, so they are evidence that the site is up, and are never dropped.
        warned = {page.url for page in stale if page.stale == ERROR_BESIDE_TEXT}
        if len(failed - warned) > len(fetched) + len(warned):
            starts = {e.url for e in frontier.table.entries() if e.priority == Priority.START}
            # The owner's word is enough, unless all that answers is what a cache would hold.
            if not force or all(page.url in starts for page in fetched):
                count_failures(store, (), failing_urls(store))
                return stale
        unknown = {page.url for page in stale} - failed
        for url in failing_urls(store):
            entry = frontier.table.get(url)
            state = entry and frontier.destination(entry).state
            if state == State.FAILED:
                failed.add(url)
            elif state == State.QUEUED:
                unknown.add(url)
        spans, days = count_failures(store, failed, unknown), self._stale_days
        expired = {url for url in failed - warned if force or spans[url] >= timedelta(days=days)}
        with_text = published.text_keys()
        if dropped := [
            f"{p.url} ({p.stale})" for p in stale if p.url in expired and p.url in with_text
        ]:
            cause = "`force` was given" if force else f"they have failed for {days:g} day(s)"
            self._warnings.add(f"Stale pages are dropped, as {cause}: {_listed(dropped)}.")
        return [page for page in stale if page.url not in expired]

    async def _replaced(
        self, published: Version, copies: dict[str, FetchedPage | None]
    ) -> list[Page]:
        """Return the published pages, with some replaced, added or (for None) taken out."""
        pages = [
            replace(copy.as_page(page.url), stale=page.stale)
            for page in published.all_pages()
            if page.url not in copies and (copy := FetchedPage.of(page))
        ]
        pages += [copy.as_page(url) for url, copy in copies.items() if copy]
        await self._extractor.finish(pages)
        for page in pages:
            if cause := self._extractor.failure(page):
                raise KbError(f"The stored copy of {page.url} cannot be read: {cause}")
        return pages

    async def _readable(self, pages: list[Page]) -> list[Page]:
        """Extract the pages, and record as failed those that cannot be read."""
        await self._extractor.finish(pages)
        readable = []
        for page in pages:
            if cause := self._extractor.failure(page):
                self._frontier.table.settle(page.url, State.FAILED, "unreadable", cause)
            else:
                readable.append(page)
        self._warn_of_omissions(readable)
        return readable

    def _warn_of_omissions(self, pages: list[Page]) -> None:
        """Pass on what the reader of a PDF had to leave out, such as scanned pages."""
        for page in pages:
            if page.media_type.startswith(PDF) and (warning := self._extractor.load(page).warning):
                self._warnings.add(warning)


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(sorted(names)[:_NAMED]) + more


def _sort_key(url: str, priority: int) -> str:
    return f"{priority}{len(segments_of(url)):03}{url}"


def _crawled(published: Version | None) -> Iterator[Page]:
    pages = published.all_pages() if published else ()
    return (page for page in pages if is_web_page(page.url))


def _as_input(page: Page) -> Page:
    """Copy a page without the fields that refining works out again."""
    return Page(
        url=page.url,
        sort_key=page.sort_key,
        body=page.body,
        media_type=page.media_type,
        fetched=page.fetched,
        stale=page.stale,
    )


def fetched_pages(frontier: Frontier, published: Version | None) -> list[Page]:
    """List the pages that this run fetched, with the spellings of one page reduced to one."""
    known = published.text_keys() if published else {}
    pages = []
    for url, priority, body, media_type, time in frontier.table.fetched():
        key = _sort_key(
            url, priority if priority == Priority.START else frontier.rules.priority(url)
        )
        pages.append(Page(url=url, sort_key=key, body=body, media_type=media_type, fetched=time))
    pages.sort(key=lambda page: (page.url not in known, page.sort_key))

    winners: dict[tuple[str, str], Page] = {}
    with frontier.store.transaction():
        for page in _without_doubled_slashes(frontier, pages):
            winner = winners.setdefault((alias_key(page.url), page.body), page)
            if winner is not page:
                frontier.table.settle(page.url, State.SKIPPED, "duplicate", winner.url)
    return list(winners.values())


def _without_doubled_slashes(frontier: Frontier, pages: list[Page]) -> list[Page]:
    """Drop copies at `//contact`, which a sitemap gets by joining `/` to `/contact`."""
    proper = {_spelling(page.url): page.url for page in pages if "//" not in path_of(page.url)}
    kept = []
    for page in pages:
        if "//" in path_of(page.url) and (twin := proper.get(_spelling(page.url))):
            frontier.table.settle(page.url, State.SKIPPED, "duplicate", twin)
        else:
            kept.append(page)
    return kept


def _spelling(url: str) -> tuple[str, str]:
    return alias_key(url), target_of(url).removeprefix(path_of(url))


def _failed_pages(frontier: Frontier, published: Version) -> list[tuple[Entry, Page]]:
    """List the published pages that failed in this run, at their address or where it leads."""
    return [
        (entry, page)
        for page, entry in _entries(frontier, published)
        if entry and frontier.destination(entry).state == State.FAILED
    ]


def _is_outage(frontier: Frontier, published: Version) -> bool:
    """Tell whether more published pages failed than pages answered. A cache may serve a few."""
    return len(_failed_pages(frontier, published)) > frontier.table.count(State.FETCHED)


def is_healthy(frontier: Frontier, published: Version, *, sitemaps_read: bool) -> bool:
    """Tell whether a page that the run did not reach is out of the site's reach too.

    A URL that fails may be the way to it, unless its last links are known and were followed, or it
    was broken last time as well.
    """
    store = frontier.store
    if not sitemaps_read or frontier.table.count(State.QUEUED):
        return False
    failed = list(frontier.table.entries(State.FAILED))
    broken = set(store.meta.failed)

    def hides_nothing(entry: Entry) -> bool:
        page = published.page(entry.url)
        is_known = store.has_blob(page.body) if page else stored_response(store, entry.url)
        return entry.priority != Priority.START and (bool(is_known) or entry.url in broken)

    return not failed or (all(map(hides_nothing, failed)) and not _is_outage(frontier, published))


def _unreached(frontier: Frontier, published: Version) -> list[str]:
    """List the published pages that nothing has led to, those unconfirmed for longest first."""
    pages = sorted((page.fetched, frontier.scope.respell(page.url)) for page in _crawled(published))
    return [url for _, url in pages if url in frontier.scope and not frontier.table.get(url)]


def _moves(frontier: Frontier) -> dict[str, str]:
    """Return the new origin of each site whose start URL now leads to another host."""
    starts = (frontier.table.get(start_url(typed)) for typed in frontier.options.typed_starts)
    return {
        site_of(start.url): origin_of(start.detail)
        for start in starts
        if start and start.detail and start.state == State.REDIRECTED
        if not frontier.scope.has_site(start.url)
    }


def _entries(frontier: Frontier, published: Version) -> Iterator[tuple[Page, Entry | None]]:
    """Yield each published page that the user still wants, with its row in this run."""
    moves = _moves(frontier)
    for page in _crawled(published):
        url = frontier.scope.respell(page.url)
        successor = site_of(url) in moves and frontier.table.get(
            moves[site_of(url)] + target_of(url)
        )
        if not frontier.rules.user_objection(url):
            yield page, successor or frontier.table.get(url)


def stale_pages(frontier: Frontier, published: Version, *, healthy: bool) -> list[Page]:
    """List the published pages that this run could not confirm, and has no reason to remove."""
    pages = []
    for page, entry in _entries(frontier, published):
        end = entry and frontier.destination(entry)
        if end and end.state == State.FAILED:
            reason = end.reason
        elif end and end.state == State.QUEUED:
            reason = "not visited"
        elif not healthy and (entry is None or entry.reason == OTHER_SITE):
            reason = "not reached"
        else:
            continue
        pages.append(replace(_as_input(page), stale=reason))
    return pages


def _by_seniority(pages: list[Page], published: Version | None) -> list[Page]:
    """Number the pages, known ones first, so that a new one takes no duplicate chunk from them."""
    known = {page.url: page.seniority for page in published.all_pages()} if published else {}
    pages.sort(key=lambda page: (page.url not in known, known.get(page.url, 0), page.sort_key))
    for seniority, page in enumerate(pages):
        page.seniority = seniority
    return pages
