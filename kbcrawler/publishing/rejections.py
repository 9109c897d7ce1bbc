"""The changes that the user rolled back, which a refresh must not publish again unasked."""

from collections.abc import Iterator
from zlib import crc32

import msgspec

from kbcrawler.publishing.diff import changed_urls
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version

_MARKS = 20


class Rejection(msgspec.Struct):
    """One page's change: its rejected text, and marks of lines that it added, or else removed."""

    version: int
    url: str
    text: str | None
    added: list[int]
    removed: list[int]

    def is_in(self, version: Version) -> bool:
        """In full, whatever else on the page was edited."""
        if _text_key(version, self.url) == self.text:
            return True
        lines = _lines(version, self.url)
        if self.added:
            return lines.issuperset(self.added)
        return (
            bool(lines and self.removed)
            and self.text is not None
            and lines.isdisjoint(self.removed)
        )


def _text_key(version: Version, url: str) -> str | None:
    page = version.page(url)
    return page.text if page else None


def _lines(version: Version, url: str) -> set[int]:
    page = version.page(url)
    lines = version.markdown(page).splitlines() if page else []
    return {crc32(line.encode()) for line in lines if line}


def _load(store: Store) -> list[Rejection]:
    return msgspec.convert(store.get("rejections", []), list[Rejection])


def _save(store: Store, rejections: list[Rejection]) -> None:
    store.set("rejections", msgspec.to_builtins(rejections))


def _changes(good: Version, bad: Version) -> Iterator[Rejection]:
    for urls in changed_urls(good, bad).values():
        for url in urls:
            before, after = _lines(good, url), _lines(bad, url)
            added, removed = sorted(after - before), sorted(before - after)
            yield Rejection(bad.number, url, _text_key(bad, url), added[:_MARKS], removed[:_MARKS])


def note_rollback(left: Version, target: Version) -> None:
    """What the target holds is accepted, so going forward again takes a rejection back."""
    standing = [rejection for rejection in _load(left.store) if not rejection.is_in(target)]
    _save(
        left.store, standing + list(_changes(target, left) if target.number < left.number else ())
    )


def rejected_in(candidate: Version, published: Version) -> list[Rejection]:
    """But for those that the user has brought back since, such as a correction, by a rebuild."""
    return [r for r in _load(candidate.store) if r.is_in(candidate) and not r.is_in(published)]


def note_refresh(published: Version) -> None:
    """A rejection is settled once its page has been seen again and published."""
    pages = ((rejection, published.page(rejection.url)) for rejection in _load(published.store))
    _save(published.store, [rejection for rejection, page in pages if page and page.stale])


def held_pages(store: Store) -> list[str]:
    """List the URLs at which the site still has a change that the owner rolled back."""
    return sorted({rejection.url for rejection in _load(store)})
