"""Rolling back single pages, holding them on later refreshes, and accepting them again.

A held page keeps its restored copy while the site still shows the change that was rolled back.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec

from kbcrawler.content.blocks import to_markdown
from kbcrawler.content.media_types import HTML
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.errors import KbError
from kbcrawler.publishing.publish import recall_login
from kbcrawler.publishing.rejections import (
    FetchedPage,
    Rejection,
    changes_between,
    current_rejections,
    held_pages,
    markup_wording,
    wording,
)
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.corrections import Corrections, is_page
from kbcrawler.refine.edits import undated_words
from kbcrawler.refine.template import Template
from kbcrawler.store.database import Store
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page, Version, all_versions, current, numbered

ROLLED_BACK = "rolled back"

Held = dict[str, FetchedPage | None]


class PageChanges(NamedTuple):
    """What a rebuild is to change in single pages."""

    # Each page's new copy, or None to take the page out.
    replacements: dict[str, FetchedPage | None]
    # The rejections that stand afterwards.
    rejections: list[Rejection]
    warnings: Sequence[str] = ()
    is_rollback: bool = False


def plan_rollback(store: Store, typed: Sequence[str], number: int | None) -> PageChanges:
    """Plan to restore pages from a version, or each from before its last change."""
    published = current(store)
    if number is None:
        earlier = [v for v in all_versions(store) if v.number < published.number]
        sources = [version for version in reversed(earlier) if not version.rejected]
    else:
        sources = [numbered(store, number)]
    known = {url for version in (published, *sources) for url in version.text_keys()}
    rejections = current_rejections(published)
    replacements: dict[str, FetchedPage | None] = {}
    warnings = []
    left = set(_matching(typed, known, f"{store.folder} has no page"))
    for source in sources:
        for change in list(changes_between(source, published, left)):
            url = change.url
            if change.shared:
                warnings.append(
                    f"Other pages have a part of the change to {url} too, as in a footer, and keep "
                    f"it. To restore them all, roll back to version {source.number} without --page."
                )
                continue
            taken_back = [r for r in rejections if r.url == url and r.is_in_version(source)]
            if taken_back and number is None:
                continue
            left.remove(url)
            recall_login(source)
            replacements[url] = FetchedPage.of(source.page(url))
            rejections = [rejection for rejection in rejections if rejection not in taken_back]
            # Going forward, or back to a rejected copy, says nothing against the copy it leaves.
            if source.number < published.number and not taken_back:
                rejections.append(change)
    if not replacements:
        where = "any earlier version that is kept" if number is None else f"version {number}"
        raise KbError(f"{', '.join(typed)} has no other text in {where}.")
    return PageChanges(replacements, rejections, warnings, is_rollback=True)


def plan_acceptance(store: Store, typed: Sequence[str]) -> PageChanges:
    """Plan to publish held pages as the site last gave them."""
    held = held_pages(store)
    hint = "`kbcrawler status` lists those that are." if held else "None is."
    urls = set(_matching(typed, held, "No page is held at", hint))
    released: dict[str, FetchedPage | None] = {}
    standing = []
    for rejection in current_rejections(current(store)):
        if rejection.url in urls or not urls.isdisjoint(rejection.held or ()):
            released |= rejection.held or {}
        else:
            standing.append(rejection)
    still_held = {url for rejection in standing for url in rejection.held or ()}
    replacements = {url: copy for url, copy in released.items() if url not in still_held}
    return PageChanges(replacements, standing)


def _matching(typed: Sequence[str], urls: Iterable[str], refusal: str, hint: str = "") -> list[str]:
    found: set[str] = set()
    for name in typed:
        matches = [name] if name in urls else [url for url in urls if is_page(name, url)]
        if not matches:
            raise KbError(f"{refusal} {name}. {hint}".strip())
        found.update(matches)
    return sorted(found)


async def hold_rejected(
    frontier: Frontier,
    extractor: Extractor,
    corrections: Corrections,
    published: Version,
    pages: list[Page],
) -> tuple[list[Page], list[Rejection]]:
    """Return the pages with each held one as it is published, and the rejections that stand."""
    rejections = current_rejections(published)
    standing: list[Rejection] = []
    if not rejections:
        return pages, standing
    fetched = {page.url: page for page in pages}
    if any(rejection.shared for rejection in rejections):
        await extractor.finish(page for page in published.all_pages() if page.url in fetched)
    judge = _Judge(frontier, extractor, corrections, published, fetched)
    for rejection in rejections:
        page = fetched.get(rejection.url)
        if page and page.stale and not rejection.shared:
            standing.append(rejection)  # the site was not seen, so nothing is known
            continue
        rejection.held = judge.held_by(rejection)
        # A page that is gone may come back with the change.
        if rejection.held or page is None or page.stale:
            standing.append(rejection)

    held = {url for rejection in standing for url in rejection.held or ()}
    held -= {page.url for page in pages if page.stale}
    restored = [
        copy.as_page(url) for url in sorted(held) if (copy := FetchedPage.of(published.page(url)))
    ]
    await extractor.finish(restored)
    for url in held.difference(page.url for page in restored):
        frontier.table.settle(url, State.SKIPPED, ROLLED_BACK)
    readable = [page for page in restored if not extractor.failure(page)]
    return [page for page in pages if page.url not in held] + readable, standing


class _Judge:
    """Reads fetched pages as a refresh would publish them, and looks for rejected changes."""

    def __init__(
        self,
        frontier: Frontier,
        extractor: Extractor,
        corrections: Corrections,
        published: Version,
        fetched: dict[str, Page],
    ) -> None:
        self._frontier, self._extractor, self._corrections = frontier, extractor, corrections
        self._published, self._fetched = published, fetched
        self._template = msgspec.msgpack.decode(published.template, type=Template)

    def held_by(self, rejection: Rejection) -> Held:
        """Return the URLs that have the change, each with the copy that the site gave."""
        if rejection.shared:
            return self._with_blocks(set(rejection.shared))
        url = rejection.url
        page, before = self._fetched.get(url), self._published.page(url)
        if page and before and page.body == before.body:
            return {}
        if page is None and self._frontier.rules.user_objection(url):
            return {}
        if page is None and rejection.text and (moved := self._new_address(url)):
            return (
                {url: None, moved.url: FetchedPage.of(moved)} if self._has(rejection, moved) else {}
            )
        return {url: FetchedPage.of(page)} if self._has(rejection, page) else {}

    def _new_address(self, url: str) -> Page | None:
        frontier = self._frontier
        entry = frontier.table.get(url)
        page = self._fetched.get(frontier.destination(entry).url) if entry else None
        return page if page and not self._published.page(page.url) else None

    def _has(self, rejection: Rejection, page: Page | None) -> bool:
        store = self._published.store
        if any(
            key and store.blob_or_none(key) is None for key in (rejection.restored, rejection.text)
        ):
            # With the texts damaged, only the owner can say that the page is mended.
            return page is not None or rejection.text is None
        if page and rejection.in_markup:
            return rejection.is_in(store, markup_wording(store, page))
        return rejection.is_in(store, self._wording(page) if page else None)

    def _wording(self, page: Page) -> str | None:
        content = self._extractor.load(page)
        blocks = content.blocks
        if page.media_type == HTML:
            cleaned = clean_page(content, self._template)
            blocks, content.title = cleaned.blocks, cleaned.title or content.title
        corrected = self._corrections.apply(content, blocks)
        return wording(corrected.page.title, to_markdown(corrected.blocks))

    def _with_blocks(self, shared: set[str]) -> Held:
        held: Held = {}
        for url, page in self._fetched.items():
            if found := shared & self._blocks(page):
                before = self._published.page(url)
                if before is None or found - self._blocks(before):
                    held[url] = FetchedPage.of(page)
        return held

    def _blocks(self, page: Page) -> set[str]:
        extractor = self._extractor
        blocks = [] if extractor.failure(page) else extractor.load(page).blocks
        return {undated_words(block.markdown) for block in blocks}
