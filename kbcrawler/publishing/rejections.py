"""The changes that the owner rolled back, which a refresh must not publish again unasked."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Self
from zlib import crc32

import msgspec

from kbcrawler.company.changes import changed_facts
from kbcrawler.content.blocks import Block, ExtractedPage, to_markdown
from kbcrawler.content.media_types import HTML
from kbcrawler.refine.edits import keeps_an_edit, new_sentences, undated_words
from kbcrawler.store.database import DamagedPage, Store
from kbcrawler.store.versions import Page, Version


class FetchedPage(msgspec.Struct):
    """A page as it was fetched, before refining."""

    sort_key: str
    body: str
    media_type: str
    fetched: str

    @classmethod
    def of(cls, page: Page | None) -> Self | None:
        """Return the fetched part of a page, or None for no page."""
        return cls(page.sort_key, page.body, page.media_type, page.fetched) if page else None

    def as_page(self, url: str) -> Page:
        """Return a page that is ready to be refined."""
        return Page(url=url, **msgspec.structs.asdict(self))


class Rejection(msgspec.Struct, omit_defaults=True):
    """One page's change in the version that the owner rolled back.

    `restored` and `text` are the blob keys of the page's wording before and after the change, or
    None where there was no such page. With `in_markup`, the wording is the page's structured data.
    With `shared`, the rejection is of those blocks of the site's template, on whichever page.

    `held` has the URLs that it keeps from being updated, each with the copy that the site gave,
    or None for a page that the site has removed.

    Version 0.1 stored no `held` and no `restored`, but checksums of `added` and `removed` lines.
    """

    version: int
    url: str
    text: str | None
    restored: str | None = None
    in_markup: bool = False
    shared: list[str] = []
    held: dict[str, FetchedPage | None] | None = None
    added: list[int] = []
    removed: list[int] = []

    def is_in(self, store: Store, wording: str | None) -> bool:
        """Tell whether a page still has any part of the change. None is a page that is gone."""
        if wording is None or self.text is None:
            return wording is None and self.text is None
        if self.added or self.removed:
            lines = {crc32(line.encode()) for line in wording.splitlines()}
            if self.added:
                return not lines.isdisjoint(self.added)
            return not lines.issuperset(self.removed)
        before = store.blob(self.restored).decode() if self.restored else ""
        return keeps_an_edit(before, store.blob(self.text).decode(), wording)

    def is_in_version(self, version: Version) -> bool:
        """Tell whether a version's copy of the page has any part of the change."""
        page = version.page(self.url)
        if self.shared:
            return any(undated_words(b.markdown) in self.shared for b in _blocks(version, page))
        try:
            return self.is_in(version.store, _wording_in(version, page, in_markup=self.in_markup))
        except DamagedPage:
            return False  # which leaves the rejection standing


def wording(title: str, markdown: str) -> str | None:
    """Return the text by which copies of a page are compared, or None if it says nothing."""
    return f"{title}\n\n{markdown}" if markdown else None


def markup_wording(store: Store, page: Page) -> str:
    """Return a page's structured data and contact links, as lines to compare."""
    from kbcrawler.html.markup import markup_facts
    from kbcrawler.html.parsing import parse

    html = store.blob(page.body).decode() if page.media_type == HTML else ""
    return "\n".join(markup_facts(parse(html), page.url))


def held_pages(store: Store) -> list[str]:
    """List the URLs at which the site still has a change that the owner rolled back."""
    return sorted({url for rejection in load_rejections(store) for url in rejection.held or ()})


def load_rejections(store: Store) -> list[Rejection]:
    """Return the stored rejections, each with its `held` filled in."""
    rejections = msgspec.convert(store.meta.rejections, list[Rejection])
    for rejection in rejections:
        if rejection.held is None:
            page = Version(store, rejection.version).page(rejection.url)
            is_known = page or rejection.text is None
            rejection.held = {rejection.url: FetchedPage.of(page)} if is_known else {}
    return rejections


def save_rejections(store: Store, rejections: list[Rejection]) -> None:
    """Replace the stored rejections."""
    store.meta.rejections = msgspec.to_builtins(rejections)


def current_rejections(published: Version) -> list[Rejection]:
    """Return the rejections, but for changes that the owner has since published on purpose."""
    rejections = [_upgraded(r, published) for r in load_rejections(published.store)]
    rejections = [_without_corrections(rejection, published) for rejection in rejections]
    return [rejection for rejection in rejections if not rejection.is_in_version(published)]


def _without_corrections(rejection: Rejection, published: Version) -> Rejection:
    """Narrow a rejection to the site's part, once the owner's corrections have made the rest again.

    The published page then has a part of the change, though it is not the rejected copy.
    """
    page, held = published.page(rejection.url), (rejection.held or {}).get(rejection.url)
    if not (page and held and rejection.restored and rejection.text) or page.body == held.body:
        return rejection
    if rejection.in_markup or not rejection.is_in_version(published):
        return rejection
    text = _wording_in(published, page)
    restored = published.store.put_blob(text.encode()) if text else None
    if restored in (None, rejection.text):
        return rejection
    return msgspec.structs.replace(rejection, restored=restored)


def record_rollback(left: Version, target: Version) -> None:
    """Reject the changes that a rollback undoes, and drop the rejections that `target` has."""
    standing, taken_back = [], set()
    for rejection in [_upgraded(r, left) for r in load_rejections(left.store)]:
        if rejection.is_in_version(target):
            taken_back.add(rejection.url)
        else:
            standing.append(rejection)
    if target.number < left.number:
        # Going back to a rejected copy undoes its rollback, and does not reject the good copy.
        standing += [r for r in changes_between(target, left) if r.url not in taken_back]
    save_rejections(left.store, standing)


def changes_between(
    good: Version, bad: Version, urls: Iterable[str] | None = None
) -> Iterator[Rejection]:
    """Yield a rejection for each page, or each of `urls`, that `bad` has changed."""
    store = bad.store
    fact_sources = {change.source for change in changed_facts(good.facts, bad.facts)}
    template_changes = cache(lambda: _changed_but_unprinted(good, bad))
    # The owner took these out or put them back, so the site has no change to hold.
    excluded = {*good.notes.get("excluded", ()), *bad.notes.get("excluded", ())}
    for url in sorted({*good.text_keys(), *bad.text_keys()} if urls is None else urls):
        if url in excluded:
            continue
        old, new = good.page(url), bad.page(url)
        in_markup = _shown(old) == _shown(new) or (
            url in fact_sources and _differs_in_markup_alone(bad, old, new)
        )
        if in_markup and url not in fact_sources:
            continue
        before = _wording_in(good, old, in_markup=in_markup)
        after = _wording_in(bad, new, in_markup=in_markup)
        if before == after:
            continue
        # With the same body, the change came from the owner's settings and not from the site.
        held = {} if old and new and old.body == new.body else {url: FetchedPage.of(new)}
        restored, text = (
            None if t is None else store.put_blob(t.encode()) for t in (before, after)
        )
        yield Rejection(bad.number, url, text, restored, in_markup, held=held)
        if before and after and template_changes():
            said = new_sentences(before, after)
            blocks = template_changes() & {undated_words(b.markdown) for b in _blocks(bad, new)}
            if shared := sorted(block for block in blocks if any(s in block for s in said)):
                yield Rejection(bad.number, url, None, shared=shared, held={})


def _differs_in_markup_alone(version: Version, old: Page | None, new: Page | None) -> bool:
    """Tell whether only the structured data changed. Its facts are also written into the text."""
    if not (old and new) or old.title != new.title or not (blocks := _blocks(version, new)):
        return False
    is_same = to_markdown(_blocks(version, old)) == to_markdown(blocks)
    return is_same and markup_wording(version.store, old) != markup_wording(version.store, new)


def _shown(page: Page | None) -> tuple[str, str] | None:
    return (page.title, page.text) if page and page.text else None


def _wording_in(version: Version, page: Page | None, *, in_markup: bool = False) -> str | None:
    if page is None:
        return None
    if in_markup:
        return markup_wording(version.store, page)
    return wording(page.title, version.markdown(page))


def _blocks(version: Version, page: Page | None) -> list[Block]:
    """Return all that was extracted from a page, the site's template included."""
    data = version.store.cached("extraction", page.extraction or "") if page else None
    return msgspec.msgpack.decode(data, type=ExtractedPage).blocks if data else []


def _changed_but_unprinted(good: Version, bad: Version) -> set[str]:
    """Return the new blocks that some page has and does not print: changes to the template.

    One page prints a footer for the whole site. With only that one held, the next would print it.
    """
    found: set[str] = set()
    for new in bad.pages():
        old = good.page(new.url)
        if old and old.body != new.body:
            printed = bad.markdown(new)
            before = {block.markdown for block in _blocks(good, old)}
            after = {block.markdown for block in _blocks(bad, new)}
            found |= {
                undated_words(text) for text in after - before if text not in printed
            }.difference(map(undated_words, before - after))
    return found


def _upgraded(rejection: Rejection, published: Version) -> Rejection:
    """Give a rejection of version 0.1 its two texts. If they are gone, its checksums decide."""
    if not (rejection.added or rejection.removed):
        return rejection
    store, url = published.store, rejection.url
    bad = Version(store, rejection.version)
    old, new = published.page(url), bad.page(url)
    before, after = _wording_in(published, old), _wording_in(bad, new)
    if after is None or before == after:
        return rejection
    restored = store.put_blob(before.encode()) if before else None
    text = store.put_blob(after.encode())
    return Rejection(rejection.version, url, text, restored, held=rejection.held)
