"""Which pages a version is made from. A published page leaves only on evidence."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from kbcrawler.crawling.frontier import TEMPORARY, Frontier
from kbcrawler.discovery.rules import OTHER_SITE, Priority, Rules
from kbcrawler.discovery.urls import alias_key, segments_of
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page, Version

HEALTHY_FAILURE_SHARE = 0.1


def _sort_key(url: str, priority: int) -> str:
    return f"{priority}{len(segments_of(url)):03}{url}"


def _crawled(published: Version | None) -> Iterator[Page]:
    pages = published.all_pages() if published else ()
    return (page for page in pages if page.url.startswith("http"))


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
        for page in pages:
            winner = winners.setdefault((alias_key(page.url), page.body), page)
            if winner is not page:
                frontier.table.settle(page.url, State.SKIPPED, "duplicate", winner.url)
    return list(winners.values())


def stale_pages(
    frontier: Frontier, published: Version | None, *, sitemaps_read: bool
) -> list[Page]:
    """The published pages that this run could not confirm, and has no reason to remove."""
    table = frontier.table
    saw_everything = (
        sitemaps_read
        and not table.count(State.QUEUED)
        and table.count(State.FAILED) <= HEALTHY_FAILURE_SHARE * frontier.pages
        and not any(entry.priority == Priority.START for entry in table.entries(State.FAILED))
    )
    detours = _detours(frontier, published)
    pages = []
    for page in _crawled(published):
        url = frontier.scope.respell(page.url)
        entry = table.get(url)
        end = entry and frontier.destination(entry)
        if frontier.rules.user_objection(url):
            continue
        if end and end.state == State.FAILED:
            reason = end.reason
        elif end and end.state == State.QUEUED:
            reason = "not visited"
        elif end and end.url != url and end.url in detours:
            reason = "redirected for now"
        elif not saw_everything and (entry is None or entry.reason == OTHER_SITE):
            reason = "not reached"
        else:
            continue
        pages.append(replace(_as_input(page), stale=reason))
    return pages


def _detours(frontier: Frontier, published: Version | None) -> set[str]:
    """Where several published pages redirect for now, as to a notice. Home means they are gone."""
    ends = Counter(
        frontier.destination(entry).url
        for entry in frontier.table.entries(State.REDIRECTED)
        if entry.reason == TEMPORARY and published and published.page(entry.url)
    )
    return {url for url, count in ends.items() if count > 1 and url and segments_of(url)}


def published_pages(published: Version, rules: Rules) -> list[Page]:
    """For a rebuild: the published bodies, since the last fetched may have been rolled back."""
    return [_as_input(page) for page in _crawled(published) if not rules.is_excluded(page.url)]


def assign_seniority(pages: list[Page], published: Version | None) -> None:
    """Known pages come first, so that a new page takes no duplicate chunk away from them."""
    known = {page.url: page.seniority for page in published.all_pages()} if published else {}
    pages.sort(key=lambda page: (page.url not in known, known.get(page.url, 0), page.sort_key))
    for seniority, page in enumerate(pages):
        page.seniority = seniority
