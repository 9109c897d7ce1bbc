"""Every URL that a run has seen, and what became of it."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from kbcrawler.discovery.rules import Priority
from kbcrawler.store.database import Store


class State(StrEnum):
    """What became of a URL in the current run."""

    QUEUED = "queued"
    FETCHED = "fetched"
    REDIRECTED = "redirected"
    SKIPPED = "skipped"
    GONE = "gone"
    FAILED = "failed"


class Entry(NamedTuple):
    """A row of the URL table.

    `hops` counts the redirects that led here. A redirect's `detail` is its target.
    """

    url: str
    state: str = State.QUEUED
    reason: str | None = None
    detail: str | None = None
    priority: int = Priority.ORDINARY
    depth: int = 0
    hops: int = 0
    found_on: str | None = None


class UrlTable:
    """The URLs of the current or last run: the crawl's frontier, and the source of its report."""

    def __init__(self, store: Store) -> None:
        self._db = store.db

    def clear(self) -> None:
        """Delete every URL, for a new run."""
        self._db.execute("DELETE FROM urls")

    def add(self, entries: Iterable[Entry]) -> None:
        """Add the entries whose URLs are not in the table yet."""
        self._db.executemany("INSERT OR IGNORE INTO urls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", entries)

    def put(self, entry: Entry) -> None:
        """Add an entry, or replace the one with its URL."""
        self._db.execute("REPLACE INTO urls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", entry)

    def settle(
        self, url: str, state: State, reason: str | None = None, detail: str | None = None
    ) -> None:
        """Set a URL's state, with the reason for it."""
        self._db.execute(
            "UPDATE urls SET state = ?, reason = ?, detail = ? WHERE url = ?",
            (state, reason, detail, url),
        )

    def requeue(self, reason: str, detail: str) -> None:
        """Queue again every URL that has this reason and detail."""
        self._db.execute(
            "UPDATE urls SET state = 'queued', reason = NULL, detail = NULL "
            "WHERE reason = ? AND detail = ?",
            (reason, detail),
        )

    def get(self, url: str) -> Entry | None:
        """Return a URL's entry, if the run has seen it."""
        row = self._db.execute("SELECT * FROM urls WHERE url = ?", (url,)).fetchone()
        return Entry(*row) if row else None

    def entries(self, state: State | None = None) -> Iterator[Entry]:
        """Yield all entries, or those in one state, ordered by URL."""
        query = "SELECT * FROM urls WHERE ?1 IS NULL OR state = ?1 ORDER BY url"
        return (Entry(*row) for row in self._db.execute(query, (state,)))

    def count(self, state: State) -> int:
        """Count the URLs in a state."""
        # Spelled out, so that SQLite can use the index of queued URLs.
        return int(
            self._db.execute(f"SELECT count(*) FROM urls WHERE state = '{state}'").fetchone()[0]
        )

    def front(self, limit: int) -> list[Entry]:
        """Return up to `limit` queued URLs, all of the best priority and the lowest depth."""
        rows = self._db.execute(
            "SELECT * FROM urls WHERE state = 'queued' ORDER BY priority, depth, url LIMIT ?",
            (limit,),
        )
        entries = [Entry(*row) for row in rows]
        return [
            e for e in entries if (e.priority, e.depth) == (entries[0].priority, entries[0].depth)
        ]

    def fetched(self) -> Iterator[tuple[str, int, str, str, str]]:
        """Yield the URL, priority, body key, media type and time of each fetched page."""
        return self._db.execute(
            "SELECT url, priority, body, media_type, confirmed FROM urls "
            "JOIN responses USING (url) WHERE state = 'fetched' ORDER BY url"
        )
