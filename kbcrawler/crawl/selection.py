"""Which pages a version is made from. A published page leaves only on evidence."""

from collections.abc import Iterator
from dataclasses import replace

from kbcrawler.content.chunk import is_web_page
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.discovery.rules import OTHER_SITE, Priority, Rules
from kbcrawler.discovery.urls import (
    alias_key,
    origin_of,
    path_of,
    segments_of,
    site_of,
    start_url,
    target_of,
)
from kbcrawler.store.responses import stored_response
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page, Version


def _sort_key(url: str, priority: int) -> str:
    return f"{priority}{len(segments_of(url)):03}{url}"


def _crawled(published: Version | None) -> Iterator[Page]:
    pages = published.all_pages() if published else ()
    return (page for page in pages if is_web_page(page.url))


def _as_input(page: Page) -> Page:
    """Without what refining will work out again."""
    return Page(
        url=page.url,
        sort_key=page.sort_key,
        body=page.body,
        media_type=page.media_type,
        fetched=page.fetched,
        stale=page.stale,
    )


def fetched_pages(frontier: Frontier, published: Version | None) -> list[Page]:
    """What this run has, with the spellings of one page reduced to one."""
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
    """A sitemap made by joining `/` to `/contact` lists an address that the site does not use."""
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


def failed_pages(frontier: Frontier, published: Version) -> list[tuple[Entry, Page]]:
    """List the published pages that failed in this run, at their address or where it leads."""
    return [
        (entry, page)
        for page, entry in _entries(frontier, published)
        if entry and frontier.destination(entry).state == State.FAILED
    ]


def is_outage(frontier: Frontier, published: Version) -> bool:
    """Tell whether more published pages failed than pages answered. A cache may serve a few."""
    return len(failed_pages(frontier, published)) > frontier.table.count(State.FETCHED)


def is_healthy(frontier: Frontier, published: Version, *, sitemaps_read: bool) -> bool:
    """Tell whether a page that the run did not reach is out of the site's reach too.

    A URL that fails may be the way to it, unless its last links are known and were followed, or it
    was broken last time as well.
    """
    store = frontier.store
    if not sitemaps_read or frontier.table.count(State.QUEUED):
        return False
    failed = list(frontier.table.entries(State.FAILED))
    broken = set(store.get("failed", []))

    def hides_nothing(entry: Entry) -> bool:
        page = published.page(entry.url)
        is_known = store.has_blob(page.body) if page else stored_response(store, entry.url)
        return entry.priority != Priority.START and (bool(is_known) or entry.url in broken)

    return not failed or (all(map(hides_nothing, failed)) and not is_outage(frontier, published))


def unreached(frontier: Frontier, published: Version) -> list[str]:
    """The published pages that nothing has led to, those unconfirmed for longest first."""
    pages = sorted((page.fetched, frontier.scope.respell(page.url)) for page in _crawled(published))
    return [url for _, url in pages if url in frontier.scope and not frontier.table.get(url)]


def _moves(frontier: Frontier) -> dict[str, str]:
    """The new origin of each site whose start URL now leads to another host."""
    starts = (frontier.table.get(start_url(typed)) for typed in frontier.options.typed_starts)
    return {
        site_of(start.url): origin_of(start.detail)
        for start in starts
        if start and start.detail and start.state == State.REDIRECTED
        if not frontier.scope.has_site(start.url)
    }


def _entries(frontier: Frontier, published: Version) -> Iterator[tuple[Page, Entry | None]]:
    """Each published page that the user still wants, with its row in this run."""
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


def published_pages(published: Version, rules: Rules) -> list[Page]:
    """For a rebuild: the published bodies, since the last fetched may have been rolled back."""
    return [_as_input(page) for page in _crawled(published) if not rules.is_excluded(page.url)]


def assign_seniority(pages: list[Page], published: Version | None) -> None:
    """Known pages come first, so that a new page takes no duplicate chunk away from them."""
    known = {page.url: page.seniority for page in published.all_pages()} if published else {}
    pages.sort(key=lambda page: (page.url not in known, known.get(page.url, 0), page.sort_key))
    for seniority, page in enumerate(pages):
        page.seniority = seniority
