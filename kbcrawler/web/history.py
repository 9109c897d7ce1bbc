"""Routes: what the last run did with each URL, and what changed between versions."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query

from kbcrawler.company.changes import FactChange
from kbcrawler.publishing.diff import VersionInfo, describe_versions
from kbcrawler.web.context import Limit, Offset, Served
from kbcrawler.web.url_report import Urls

router = APIRouter(tags=["History"])


@dataclass
class ChangedPage:
    """A page that was added, removed or changed. Only a changed page has a unified `diff`."""

    change: str
    url: str
    title: str
    diff: str


@dataclass
class Comparison:
    """The changed facts between two versions, and a slice of the changed pages."""

    old: int
    new: int
    counts: dict[str, int]
    facts: list[FactChange]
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
    return served.report.find(q, outcome, offset, limit)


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
    pages = [ChangedPage(name, p.url, p.title, p.diff) for name in groups for p in groups[name]]
    counts = {name: len(group) for name, group in groups.items()}
    shown = pages[offset : offset + limit]
    return Comparison(diff.old, diff.new, counts, diff.facts, len(pages), shown)
