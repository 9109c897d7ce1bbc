"""Routes: what the last run did with each URL, and what changed between versions."""

from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from kbcrawler.company.changes import FactChange
from kbcrawler.publishing.diff import VersionInfo, describe_versions
from kbcrawler.web.context import Limit, Offset, Served
from kbcrawler.web.url_report import Urls
from kbcrawler.web.word_diff import DiffLine, mark_words, marked_lines

router = APIRouter(tags=["History"])


@dataclass
class ChangedPage:
    """A page that was added, removed or changed.

    Only a changed page has a unified `diff`. `lines` are the same, with the changed words marked.
    """

    change: str
    url: str
    title: str
    diff: str
    lines: list[DiffLine]


@dataclass
class PageDiff:
    """The lines in which a page differs between two versions."""

    url: str
    title: str
    lines: list[DiffLine]


@dataclass(frozen=True)
class ChangedFact(FactChange):
    """A changed fact. `lines` are its old and new value, with the words that differ marked."""

    lines: list[DiffLine]


@dataclass
class Comparison:
    """The changed facts between two versions, and a slice of the changed pages."""

    old: int
    new: int
    counts: dict[str, int]
    facts: list[ChangedFact]
    total: int
    items: list[ChangedPage]


@router.get("/urls")
def urls(
    served: Served,
    q: Annotated[str, Query(description="A whole URL, or words of a URL or a reason.")] = "",
    outcome: Annotated[str, Query(description="Such as kept, skipped, gone or failed.")] = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Urls:
    """List every URL that the last run saw, with what became of it and why."""
    return served.report.find(served.store, q, outcome, offset, limit)


@router.get("/versions")
def versions(served: Served) -> list[VersionInfo]:
    """List the versions that are kept, oldest first."""
    return describe_versions(served.store)


@router.get("/changes")
def changes(
    served: Served,
    old: Annotated[int | None, Query(description="By default, the one before `new`.")] = None,
    new: Annotated[int | None, Query(description="By default, the current version.")] = None,
    offset: Offset = 0,
    limit: Limit = 50,
) -> Comparison:
    """List the facts and pages that differ between two versions."""
    diff = served.changes.between(served.store, old, new)
    groups = {"changed": diff.changed, "added": diff.added, "removed": diff.removed}
    pages = [(name, page) for name, group in groups.items() for page in group]
    counts = {name: len(group) for name, group in groups.items()}
    shown = [
        ChangedPage(name, page.url, page.title, page.diff, marked_lines(page.diff))
        for name, page in pages[offset : offset + limit]
    ]
    facts = [ChangedFact(**asdict(fact), lines=_value_lines(fact)) for fact in diff.facts]
    return Comparison(diff.old, diff.new, counts, facts, len(pages), shown)


@router.get("/changes/page")
def page_changes(
    served: Served,
    url: Annotated[str, Query(description="The URL of a changed, added or removed page.")],
    old: Annotated[int, Query(description="The version to compare from.")],
    new: Annotated[int, Query(description="The version to compare to.")],
) -> PageDiff:
    """Get the lines in which a page differs between two versions, with changed words marked."""
    change = served.changes.of_page(served.store, old, new, url)
    return PageDiff(change.url, change.title, marked_lines(change.diff))


def _value_lines(fact: FactChange) -> list[DiffLine]:
    lines = [DiffLine(sign, [text]) for sign, text in (("-", fact.old), ("+", fact.new)) if text]
    if fact.old and fact.new:
        mark_words(*lines)
    return lines
