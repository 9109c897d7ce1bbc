"""report.json: the last run, and what became of every URL that it saw."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Required, TypedDict

from kbcrawler.company.changes import changed_facts
from kbcrawler.config.corrections import load_corrections
from kbcrawler.discovery.doc_versions import OTHER_VERSION
from kbcrawler.errors import KbError
from kbcrawler.publishing.diff import Diff, PageChange, changed_urls
from kbcrawler.publishing.document import reported_notes
from kbcrawler.publishing.formats import json_with_list, token_stats
from kbcrawler.publishing.outputs import REPORT_FILE, pop_backup_names, write_file
from kbcrawler.publishing.redaction import without_removed
from kbcrawler.publishing.rejections import held_pages
from kbcrawler.publishing.validation import validate
from kbcrawler.store.database import Store, now
from kbcrawler.store.url_table import Entry, State, UrlTable
from kbcrawler.store.versions import Version, head

# A subdomain is worth suggesting once this many links lead to it. One or two are often by chance.
OFTEN_LINKED = 3
# How many subdomains, and how many empty or failed URLs, the summary has room for.
EXAMPLES = 5
# The report is also a webhook's body, which must stay small. `diff` lists every page.
LISTED_CHANGES = 100


class Result(StrEnum):
    """How a run ended. HELD means that a guard blocked publishing."""

    PUBLISHED = "published"
    UNCHANGED = "unchanged"
    HELD = "held"
    FAILED = "failed"


class Cap(TypedDict):
    """The page limit, and how many URLs were `left` unvisited because of it."""

    max_pages: int
    reached: bool
    left: int


class StalePage(TypedDict):
    """A page that could not be fetched again. Its published copy dates from `fetched`."""

    url: str
    reason: str
    fetched: str


class Report(TypedDict, total=False):
    """report.json without its list of URLs. A run that wrote none has only the required fields."""

    source: Required[str]
    folder: Required[str]
    finished: Required[str]
    # A `Result`, or "rolled back". `message` is the error of a held or failed run.
    result: Required[str]
    message: Required[str]

    run: str  # "crawl" or "rebuild"
    started: str
    resumed: bool
    version: int | None
    refined: int
    cap: Cap
    sitemaps: list[dict[str, Any]]
    # For each outcome of a URL: how many had it, for which reasons, and some of them.
    totals: dict[str, int]
    reasons: dict[str, dict[str, int]]
    examples: dict[str, list[str]]
    other_versions: list[str]
    subdomains: dict[str, int]
    warnings: list[str]

    # If a version is published.
    stale: list[StalePage]
    held: list[str]

    # If the run succeeded.
    chunks: dict[str, int]
    validation: dict[str, Any]
    document: dict[str, Any] | None
    unmatched_corrections: list[str] | None

    # If the run replaced the version `previous`.
    previous: int
    changes: dict[str, int]
    changed_pages: dict[str, list[str]]
    changed_facts: list[str]


@dataclass(kw_only=True)
class ReportDraft:
    """What a run collects for its report.

    `described` is a candidate that was not published, and `previous` the version that was replaced.
    """

    source: str
    started: str
    band: tuple[int, int]
    max_pages: int
    rebuild: bool = False
    resumed: bool = False
    result: Result = Result.FAILED
    message: str = ""
    refined: int = 0
    described: Version | None = None
    previous: Version | None = None
    sitemaps: list[dict[str, Any]] = field(default_factory=list)
    subdomains: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class UrlOutcome:
    """What became of one URL: a row of `urls` in report.json."""

    url: str
    outcome: str
    reason: str | None = None
    detail: str | None = None
    found_on: str | None = None


def _outcome_of(entry: Entry, version: Version | None) -> UrlOutcome:
    page = version.page(entry.url) if version else None
    outcome, reason, detail = entry.state, entry.reason, entry.detail
    if page and page.stale and not page.dropped:
        outcome, reason = "stale", page.stale
        detail = "; ".join(filter(None, [detail, f"last confirmed {page.fetched}"]))
    elif page:
        reason, detail = page.dropped, page.detail
        outcome = {None: "kept", "empty": "empty", "not found": "gone"}.get(reason, "skipped")
        if reason == "empty":
            reason, detail = detail, None
    elif entry.state == State.QUEUED:
        outcome, reason = "not visited", "max_pages"
    elif entry.state == State.FETCHED and version:
        outcome, reason = "skipped", "excluded"
    return UrlOutcome(entry.url, str(outcome), reason, detail, entry.found_on)


def url_outcomes(store: Store, version: Version | None) -> Iterator[UrlOutcome]:
    """Yield what became of each URL that the run saw, and of each other page of `version`."""
    table = UrlTable(store)
    for entry in table.entries():
        yield _outcome_of(entry, version)
    for page in version.all_pages() if version else ():
        if table.get(page.url) is None:
            yield _outcome_of(Entry(page.url, State.FETCHED), version)


def write_report(store: Store, outcome: ReportDraft) -> Report:
    """Write report.json, and return the report without its list of URLs.

    That shorter report is also kept in the store, for `status`.
    """
    published = head(store)
    is_done = outcome.result in (Result.PUBLISHED, Result.UNCHANGED)
    described = outcome.described or (published if is_done else None)
    left = UrlTable(store).count(State.QUEUED)
    copies = [f"A file that you had edited is kept as {name}." for name in pop_backup_names(store)]
    report: Report = {
        "source": outcome.source,
        "folder": str(store.folder),
        "run": "rebuild" if outcome.rebuild else "crawl",
        "started": outcome.started,
        "finished": now(),
        "resumed": outcome.resumed,
        "result": str(outcome.result),
        "message": outcome.message,
        "version": published.number if published else None,
        "refined": outcome.refined,
        "cap": {"max_pages": outcome.max_pages, "reached": left > 0, "left": left},
        "sitemaps": outcome.sitemaps,
        "subdomains": {
            s: n for s, n in outcome.subdomains.most_common(EXAMPLES) if n >= OFTEN_LINKED
        },
        "warnings": outcome.warnings + copies,
    }
    _add_totals(report, store, described)
    if published:
        report["stale"] = [
            {"url": page.url, "reason": page.stale, "fetched": page.fetched}
            for page in published.pages()
            if page.stale
        ]
        report["held"] = held_pages(store)
    if published and is_done:
        tokens = published.token_counts()
        report["chunks"] = {"total": len(tokens), **token_stats(tokens)}
        report["validation"] = asdict(validate(tokens, outcome.band))
        report["document"] = reported_notes(published, since=outcome.started)
        report["unmatched_corrections"] = published.notes.get("unmatched_corrections")
    if published and outcome.previous:
        add_changes(report, outcome.previous, published)
    write_file(
        store, REPORT_FILE, json_with_list(report, "urls", url_outcomes(store, described)), 0
    )
    store.meta.last_run = dict(report)
    return report


def add_changes(report: Report, old: Version, new: Version) -> None:
    """Add to a report which pages and facts differ between two versions.

    What corrections.toml removes is left out. If that file cannot be read, pages are only counted.
    """
    changes = changed_urls(old, new)
    report["previous"] = old.number
    report["changes"] = {kind: len(urls) for kind, urls in changes.items()}
    try:
        corrections = load_corrections(new.store.folder)
    except KbError:
        return
    pages = {
        kind: [PageChange(url, title="", diff="") for url in urls[:LISTED_CHANGES]]
        for kind, urls in changes.items()
    }
    diff = Diff(old.number, new.number, facts=changed_facts(old.facts, new.facts), **pages)
    diff = without_removed(diff, old, new, corrections)
    report["changed_pages"] = {kind: [page.url for page in getattr(diff, kind)] for kind in changes}
    report["changed_facts"] = [str(change) for change in diff.facts]


def _add_totals(report: Report, store: Store, version: Version | None) -> None:
    totals: Counter[str] = Counter()
    reasons: dict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, list[str]] = defaultdict(list)
    doc_versions = set()
    for row in url_outcomes(store, version):
        totals[row.outcome] += 1
        if row.reason:
            reasons[row.outcome][row.reason] += 1
        if row.outcome in ("empty", "failed") and len(examples[row.outcome]) < EXAMPLES:
            examples[row.outcome].append(row.url)
        if row.reason == OTHER_VERSION:
            doc_versions.add(row.detail or "")
    report["totals"] = dict(totals)
    report["reasons"] = {outcome: dict(counts.most_common()) for outcome, counts in reasons.items()}
    report["examples"] = dict(examples)
    report["other_versions"] = sorted(doc_versions)
