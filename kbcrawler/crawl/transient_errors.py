"""Transient errors that show without reading the page: a detour, or a file in place of HTML.

The URL is recorded as failed, so that its published copy stays, as stale.
"""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, unquote, urlsplit

from kbcrawler.content.media_types import HTML
from kbcrawler.crawl.frontier import MAX_REDIRECTS, TEMPORARY, Frontier
from kbcrawler.discovery.doc_versions import OTHER_VERSION
from kbcrawler.discovery.rules import ASSET, DOCUMENT, LANGUAGE, LOGIN, Priority
from kbcrawler.discovery.urls import alias_key, path_of, segments_of
from kbcrawler.refine.notices import BRIEF
from kbcrawler.store.database import Store, now
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Version

REDIRECTED_FOR_NOW = "redirected for now"
SIGN_IN = "asks visitors to sign in"
IF_MEANT = "if that is meant, run again with `force`"
# A page that redirects to one skipped for such a reason has simply moved.
_MOVED = ("duplicate", OTHER_VERSION, LANGUAGE, DOCUMENT)


def failing_urls(store: Store) -> list[str]:
    """List the pages that failed when they were last asked for, those since dropped included."""
    return list(store.meta.failing)


def time_failing(store: Store) -> dict[str, timedelta]:
    """Return how long each page has failed, supposing that it has failed again just now."""
    time = datetime.fromisoformat(now())
    return {
        url: timedelta(seconds=seconds)
        + (max(time - datetime.fromisoformat(last), timedelta()) if last else timedelta())
        for url, (seconds, last) in store.meta.failing.items()
    }


def count_failures(
    store: Store, failed: Collection[str], unknown: Collection[str]
) -> dict[str, timedelta]:
    """Run the clock of the `failed` pages, pause that of the `unknown`, and forget all others.

    Returns how long each of `failed` has been failing.
    """
    before, spans = store.meta.failing, time_failing(store)
    spans = {url: spans.get(url, timedelta()) for url in failed}
    paused = {url: (before[url][0], None) for url in unknown if url in before}
    store.meta.failing = paused | {url: (s.total_seconds(), now()) for url, s in spans.items()}
    return spans


def fail_transient_errors(frontier: Frontier, published: Version) -> None:
    """Fail the known pages that are no longer HTML, or that redirect to no page of their own."""
    table = frontier.table
    types = {page.url: page.media_type for page in published.pages()}
    detours = defaultdict(list)
    # A page that was dropped still must not bring in the page that it redirects to.
    for url in sorted({*types, *failing_urls(frontier.store)}):
        entry = table.get(url)
        if entry and entry.reason in (ASSET, DOCUMENT) and types.get(url) == HTML:
            table.settle(url, State.FAILED, "no longer HTML", IF_MEANT)
        elif entry and entry.state == State.REDIRECTED and (end := frontier.destination(entry)).url:
            if end.state == State.SKIPPED and (end.reason == LOGIN or returns_to(end.url, url)):
                # The query of a sign-on address may hold a token.
                detail = f"at {end.url.partition('?')[0]}; {IF_MEANT}"
                table.settle(url, State.FAILED, SIGN_IN, detail)
            elif _is_temporary(frontier, entry):
                detours[end].append(url)
    for end, urls in detours.items():
        if _stands_in(frontier, published, end, urls):
            for url in urls:
                table.settle(url, State.FAILED, REDIRECTED_FOR_NOW, f"to {end.url}; {IF_MEANT}")
            if end.state == State.FETCHED and not published.page(end.url):
                table.settle(end.url, State.SKIPPED, "stands in for other pages")


def returns_to(address: str, url: str) -> bool:
    """Tell whether an address names `url` in its query, as a sign-on page's does."""
    path = unquote(path_of(url)).rstrip("/")
    values = (
        value.partition("?")[0].rstrip("/") for _, value in parse_qsl(urlsplit(address).query)
    )
    return bool(path) and any(value.endswith(path) for value in values)


def _is_temporary(frontier: Frontier, entry: Entry) -> bool:
    hop: Entry | None = entry
    for _ in range(MAX_REDIRECTS + 1):
        if hop and hop.state == State.REDIRECTED and hop.reason != TEMPORARY:
            hop = frontier.table.get(hop.detail or "")
    return hop is not None and hop.reason == TEMPORARY


def _stands_in(frontier: Frontier, published: Version, end: Entry, urls: list[str]) -> bool:
    """Tell whether `end` is a stand-in for the pages that redirect to it, not their new address."""
    if all(alias_key(url) == alias_key(end.url) for url in urls):
        return False
    will_return = any(returns_to(end.url, url) for url in urls)
    if _is_home(frontier, end):
        # Sites send visitors there both from a page that is gone and from one that is broken
        # tonight, so only time can tell. A home page with a new address has simply moved.
        was_home = any(not segments_of(url) for url in urls)
        has_lost_page = published.page(end.url) and any(map(published.page, urls))
        return will_return or bool(has_lost_page and not was_home)
    if len(urls) > 1:
        return True
    if end.state == State.SKIPPED:
        return end.reason not in _MOVED
    known = published.page(end.url)
    return known is not None and (will_return or known.size <= BRIEF)


def _is_home(frontier: Frontier, entry: Entry) -> bool:
    is_root = frontier.scope.has_site(entry.url) and not segments_of(entry.url)
    return is_root or entry.priority == Priority.START
