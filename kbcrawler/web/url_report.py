"""report.json, read once for each run and searched in memory.

The store's URL table would not do: a crawl in progress has emptied it.
"""

import threading
from collections import Counter
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from kbcrawler.discovery.urls import origin_of
from kbcrawler.errors import KbError
from kbcrawler.lookup import NotFound, address_key, candidate_urls
from kbcrawler.publishing.outputs import REPORT_FILE
from kbcrawler.publishing.rejections import held_pages
from kbcrawler.publishing.report import Result, UrlOutcome
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version, head
from kbcrawler.web.remedies import NOT_PUBLISHED, ROLLED_BACK, advice_for


@dataclass
class Run:
    """When the last run finished, and with which result."""

    source: str
    finished: str
    result: str
    message: str


@dataclass
class _Report(Run):
    urls: list[UrlOutcome]
    version: int | None = None


class _Row(NamedTuple):
    entry: UrlOutcome
    key: str
    text: str
    is_published: bool


@dataclass
class ExplainedUrl:
    """A URL's outcome, with an explanation and a remedy for the user.

    `published` tells whether the current version has the page.
    """

    url: str
    outcome: str
    reason: str | None
    detail: str | None
    found_on: str | None
    explanation: str
    remedy: str
    published: bool


@dataclass
class Urls:
    """The URLs that match a query. `outcomes` counts them before the filter by outcome."""

    run: Run
    version: int | None
    outcomes: dict[str, int]
    total: int
    items: list[ExplainedUrl]


class UrlReport:
    """A searchable copy of report.json, reloaded when the file or the published version changes."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / REPORT_FILE
        self._lock = threading.Lock()
        self._stamp: tuple[object, ...] = ()
        self._loaded: tuple[Run, list[_Row]]

    def find(self, store: Store, query: str, outcome: str, offset: int, limit: int) -> Urls:
        """Search the URLs: first those that `query` names, then all that hold its words."""
        version = head(store)
        run, rows = self._read(version)
        named = set(map(address_key, candidate_urls(query, run.source))) if query.strip() else ()
        found = [row for row in rows if row.key in named]
        for word in set(unquote(query).casefold().split()):
            rows = [row for row in rows if word in row.text]
        found += [row for row in rows if row.key not in named]
        outcomes = Counter(row.entry.outcome for row in found)
        if outcome:
            found = [row for row in found if row.entry.outcome == outcome]
        items = [
            ExplainedUrl(**asdict(entry), **advice_for(entry)._asdict(), published=is_published)
            for entry, _, _, is_published in found[offset : offset + limit]
        ]
        number = version.number if version else None
        return Urls(run, number, dict(outcomes.most_common()), len(found), items)

    def _read(self, version: Version | None) -> tuple[Run, list[_Row]]:
        held = set(held_pages(version.store)) if version else set()
        with self._lock:
            try:
                stat = self._path.stat()
                stamp = (stat.st_ino, stat.st_mtime_ns, stat.st_size, version and version.number)
                if (*stamp, held) != self._stamp:
                    report = msgspec.json.decode(self._path.read_bytes(), type=_Report)
                    run = Run(report.source, report.finished, report.result, report.message)
                    self._loaded, self._stamp = (run, _rows(report, version, held)), (*stamp, held)
            except FileNotFoundError:
                raise NotFound(f"There is no {REPORT_FILE}. The next crawl writes it.") from None
            except msgspec.DecodeError as error:
                raise KbError(f"{REPORT_FILE} is damaged ({error}). Crawl again.") from error
            return self._loaded


def _rows(report: _Report, version: Version | None, held: set[str]) -> list[_Row]:
    """List the report's URLs, marking as held those at which the published version differs."""
    published = {page.url for page in version.pages() if not page.dropped} if version else set()
    entries = {entry.url: entry for entry in report.urls}
    kept = {url for url, entry in entries.items() if entry.outcome in ("kept", "stale")}
    causes = {}
    if report.result == Result.HELD:
        causes = dict.fromkeys(kept ^ published, NOT_PUBLISHED)
    elif report.result == Result.FAILED:
        # Why a published page failed says more than that it is still published.
        causes = dict.fromkeys(kept - published, NOT_PUBLISHED)
    elif version and report.version not in (None, version.number):
        causes = dict.fromkeys(kept ^ published, ROLLED_BACK)
    for url, cause in sorted((causes | dict.fromkeys(held, ROLLED_BACK)).items()):
        entry = entries.get(url) or UrlOutcome(url, "held")
        found = f"the last run found: {entry.reason}" if entry.reason not in (None, cause) else None
        entries[url] = replace(entry, outcome="held", reason=cause, detail=found)
    rows = [
        _Row(e, address_key(url), f"{unquote(url)} {e.reason or ''}".casefold(), url in published)
        for url, e in entries.items()
    ]
    # What the site holds comes before its links to elsewhere.
    site = origin_of(report.source)
    return sorted(rows, key=lambda row: not row.entry.url.startswith(site))
