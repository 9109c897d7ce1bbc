"""Why a run published nothing, in one message."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kbcrawler.discovery.rules import ROBOTS, Priority
from kbcrawler.errors import KbError
from kbcrawler.store.database import STORE_FILE
from kbcrawler.store.url_table import State, UrlTable

STORAGE_ERRORS = (OSError, sqlite3.DatabaseError)


def explained(error: BaseException, folder: Path) -> str:
    """Return the message that tells the user why a run failed, and what to do."""
    resume = "Run the same command again to go on from where it stopped."
    if isinstance(error, KbError):
        return str(error)
    if isinstance(error, InterruptedError):
        return f"{error}. {resume}"
    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
        return (
            f"{folder / STORE_FILE} is damaged: {error}. Restore the folder from a backup, or "
            "crawl into a new one."
        )
    if isinstance(error, STORAGE_ERRORS):
        cause = getattr(error, "strerror", None) or error
        return f"Cannot write to {folder}: {cause}. Is the disk full? {resume}"
    return f"The run failed with {type(error).__name__}: {error}. Nothing was published."


def nothing_fetched(table: UrlTable, start: str, warnings: Sequence[str] = ()) -> KbError:
    """Return the error for a crawl that got no page, naming the most likely cause."""
    entry = next((e for e in table.entries() if e.priority == Priority.START and e.reason), None)
    if entry and entry.reason == ROBOTS:
        return KbError(f"The site's robots.txt forbids kbcrawler to read {entry.url}.")
    if entry and entry.state != State.SKIPPED:
        cause = f"{entry.reason} ({entry.detail})" if entry.detail else entry.reason
        return KbError(f"Cannot crawl {entry.url}: {cause}.")
    reasons = Counter(entry.reason for entry in table.entries() if entry.reason)
    listed = ", ".join(f"{count} {reason}" for reason, count in reasons.most_common(4))
    verdict = f"No page of {start} could be kept" + (f": {listed}." if listed else ".")
    return KbError(" ".join([verdict, *warnings]))
