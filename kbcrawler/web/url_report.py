"""report.json, read once for each run and searched in memory.

The store's URL table would not do: a crawl in progress has emptied it.
"""

import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import msgspec

from kbcrawler.discovery.urls import origin_of
from kbcrawler.errors import KbError
from kbcrawler.lookup import NotFound, spellings
from kbcrawler.publishing.outputs import REPORT_FILE
from kbcrawler.publishing.report import Fate
from kbcrawler.web.reasons import explanation


@dataclass
class Run:
    source: str
    finished: str
    result: str
    message: str


@dataclass
class _Report(Run):
    urls: list[Fate]


@dataclass
class ExplainedUrl:
    url: str
    outcome: str
    reason: str | None
    detail: str | None
    found_on: str | None
    explanation: str


@dataclass
class Urls:
    """`outcomes` counts the URLs that match the words, whichever outcome was asked for."""

    run: Run
    outcomes: dict[str, int]
    total: int
    items: list[ExplainedUrl]


class UrlReport:
    def __init__(self, folder: Path) -> None:
        self._path = folder / REPORT_FILE
        self._lock = threading.Lock()
        self._stamp: tuple[int, ...] = ()
        self._loaded: tuple[_Report, list[str]]

    def find(self, query: str, outcome: str, offset: int, limit: int) -> Urls:
        """The URL that `query` names comes first, then all that hold its words."""
        report, texts = self._read()
        named = set(spellings(query, report.source)) if query.strip() else set()
        found = [fate for fate in report.urls if fate.url in named]
        rows = list(zip(report.urls, texts, strict=True))
        for word in set(unquote(query).casefold().split()):
            rows = [row for row in rows if word in row[1]]
        found += [fate for fate, _ in rows if fate.url not in named]
        outcomes = Counter(fate.outcome for fate in found)
        if outcome:
            found = [fate for fate in found if fate.outcome == outcome]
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
                    report.urls.sort(key=lambda fate: not fate.url.startswith(site))
                    texts = [f"{unquote(f.url)} {f.reason or ''}".casefold() for f in report.urls]
                    self._loaded, self._stamp = (report, texts), stamp
            except FileNotFoundError:
                raise NotFound(f"There is no {REPORT_FILE}. The next crawl writes it.") from None
            except msgspec.DecodeError as error:
                raise KbError(f"{REPORT_FILE} is damaged ({error}). Crawl again.") from error
            return self._loaded
