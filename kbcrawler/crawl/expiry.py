"""How long each page has been failing, so that a stale copy does not stay for ever."""

from collections.abc import Collection
from datetime import datetime, timedelta

from kbcrawler.store.database import Store, now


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
