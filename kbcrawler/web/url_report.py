"""report.json, read once for each run and searched in memory.

The store's URL table would not do: a crawl in progress has emptied it.
"""

import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import msgspec

from kbcrawler.discovery.doc_versions import OTHER_VERSION
from kbcrawler.discovery.rules import DOCUMENT, EXCLUDED, LANGUAGE, OTHER_SITE, ROBOTS
from kbcrawler.discovery.urls import origin_of
from kbcrawler.errors import KbError
from kbcrawler.lookup import NotFound, candidate_urls
from kbcrawler.publishing.outputs import REPORT_FILE
from kbcrawler.publishing.report import UrlOutcome

_REASONS = {
    OTHER_SITE: "It is on another site. --also adds a site or a subdomain.",
    "outside the start folder": "It is outside the folder of the start URL. --also adds a folder.",
    EXCLUDED: "Your --include or --exclude patterns rule it out.",
    ROBOTS: "The site's robots.txt forbids crawlers to read it.",
    DOCUMENT: "Linked files are read only with --documents.",
    LANGUAGE: "Its language is not among your --languages.",
    OTHER_VERSION: "It belongs to another version of the same documentation. --also adds one.",
    "asset": "It is an image, a script, a feed or another file with no text to keep.",
    "login, cart or system page": "Its address is that of a login, a cart or a system page.",
    "too many query parameters": "Such addresses are mostly filtered copies of another page.",
    "endless links": "It is one of a series with no end, such as a calendar's.",
    "duplicate": "Its text is kept once, on another page.",
    "max_pages": "The crawl reached its cap first. Raise --max-pages to get it.",
}
_OUTCOMES = {
    "redirected": "It leads to another address.",
    "empty": "It was fetched, but has no text of its own.",
    "gone": "The site says that there is no such page.",
    "failed": "It could not be read. The next crawl tries again.",
    "stale": "The last crawl could not confirm it, so its earlier copy is kept.",
}


def explanation(entry: UrlOutcome) -> str:
    """Explain a URL's outcome in a sentence for the user."""
    return _OUTCOMES.get(entry.outcome) or _REASONS.get(entry.reason or "", "")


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


@dataclass
class ExplainedUrl:
    """A URL's outcome, with an explanation for the user."""

    url: str
    outcome: str
    reason: str | None
    detail: str | None
    found_on: str | None
    explanation: str


@dataclass
class Urls:
    """The URLs that match a query. `outcomes` counts them before the filter by outcome."""

    run: Run
    outcomes: dict[str, int]
    total: int
    items: list[ExplainedUrl]


class UrlReport:
    """A searchable copy of report.json, reloaded when the file changes."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / REPORT_FILE
        self._lock = threading.Lock()
        self._stamp: tuple[int, ...] = ()
        self._loaded: tuple[_Report, list[str]]

    def find(self, query: str, outcome: str, offset: int, limit: int) -> Urls:
        """Search the URLs: first the one that `query` names, then all that hold its words."""
        report, texts = self._read()
        named = set(candidate_urls(query, report.source)) if query.strip() else set()
        found = [entry for entry in report.urls if entry.url in named]
        rows = list(zip(report.urls, texts, strict=True))
        for word in set(unquote(query).casefold().split()):
            rows = [row for row in rows if word in row[1]]
        found += [entry for entry, _ in rows if entry.url not in named]
        outcomes = Counter(entry.outcome for entry in found)
        if outcome:
            found = [entry for entry in found if entry.outcome == outcome]
        items = [
            ExplainedUrl(f.url, f.outcome, f.reason, f.detail, f.found_on, explanation(f))
            for f in found[offset : offset + limit]
        ]
        run = Run(report.source, report.finished, report.result, report.message)
        return Urls(run, dict(outcomes.most_common()), len(found), items)

    def _read(self) -> tuple[_Report, list[str]]:
        with self._lock:
            try:
                stat = self._path.stat()
                if (stamp := (stat.st_ino, stat.st_mtime_ns, stat.st_size)) != self._stamp:
                    report = msgspec.json.decode(self._path.read_bytes(), type=_Report)
                    # What the site holds comes before its links to elsewhere.
                    site = origin_of(report.source)
                    report.urls.sort(key=lambda entry: not entry.url.startswith(site))
                    texts = [f"{unquote(f.url)} {f.reason or ''}".casefold() for f in report.urls]
                    self._loaded, self._stamp = (report, texts), stamp
            except FileNotFoundError:
                raise NotFound(f"There is no {REPORT_FILE}. The next crawl writes it.") from None
            except msgspec.DecodeError as error:
                raise KbError(f"{REPORT_FILE} is damaged ({error}). Crawl again.") from error
            return self._loaded
