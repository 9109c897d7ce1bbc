"""What changed between two versions."""

import difflib
from dataclasses import dataclass

from kbcrawler.company.changes import FactChange, changed_facts
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version, all_versions, current, numbered


@dataclass(frozen=True)
class PageChange:
    """A page that differs between two versions. `diff` is empty if it was added or removed."""

    url: str
    title: str
    diff: str


@dataclass(frozen=True)
class Diff:
    """The pages and facts that differ between the versions `old` and `new`."""

    old: int
    new: int
    added: list[PageChange]
    changed: list[PageChange]
    removed: list[PageChange]
    facts: list[FactChange]


@dataclass(frozen=True)
class VersionInfo:
    """A row of `kbcrawler versions`."""

    version: int
    current: bool
    rejected: bool
    created: str
    pages: int
    chunks: int


def describe_versions(store: Store) -> list[VersionInfo]:
    """Describe each stored version, oldest first."""
    published = current(store)
    return [
        VersionInfo(
            v.number, v == published, v.rejected, v.created, v.totals()[0], len(v.token_counts())
        )
        for v in all_versions(store)
    ]


def compare_numbered(store: Store, old: int | None = None, new: int | None = None) -> Diff:
    """Compare two versions by number.

    With no number, it compares the last two. With `old` alone, that one and the published one.
    """
    published = current(store)
    if old is None:
        last = all_versions(store)[-2:]
        return compare(last[0], last[-1])
    return compare(numbered(store, old), published if new is None else numbered(store, new))


def changed_urls(old: Version, new: Version) -> dict[str, list[str]]:
    """List the URLs of the pages that were added, changed and removed, under those keys."""
    before, after = old.text_keys(), new.text_keys()
    return {
        "added": [url for url in after if url not in before],
        "changed": [url for url in after if before.get(url, after[url]) != after[url]],
        "removed": [url for url in before if url not in after],
    }


def compare(old: Version, new: Version) -> Diff:
    """Compare the pages and facts of two versions."""

    def change(url: str, *, with_text: bool) -> PageChange:
        was, is_now = old.page(url), new.page(url)
        page = is_now if is_now and is_now.text else was
        text = (
            _text_diff(old.markdown(was), new.markdown(is_now))
            if with_text and was and is_now
            else ""
        )
        return PageChange(url, page.title if page else "", text)

    urls = changed_urls(old, new)
    return Diff(
        old=old.number,
        new=new.number,
        added=[change(url, with_text=False) for url in urls["added"]],
        changed=[change(url, with_text=True) for url in urls["changed"]],
        removed=[change(url, with_text=False) for url in urls["removed"]],
        facts=changed_facts(old.facts, new.facts),
    )


def _text_diff(before: str, after: str) -> str:
    """Return a unified diff without its file header, and without blank lines as context."""
    old, new = ([line for line in text.splitlines() if line] for text in (before, after))
    return "\n".join(list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:])
