"""Keeping the restored copy of each page that still has a change that the owner rolled back."""

import msgspec

from kbcrawler.content.blocks import to_markdown
from kbcrawler.content.media_types import HTML
from kbcrawler.crawl.run import Run
from kbcrawler.publishing.rejections import (
    Copy,
    Rejection,
    current_rejections,
    markup_wording,
    wording,
)
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.edits import undated_words
from kbcrawler.refine.template import Template
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page, Version

ROLLED_BACK = "rolled back"

Held = dict[str, Copy | None]


async def hold_rejected(run: Run, published: Version, pages: list[Page]) -> list[Page]:
    """Return the pages with each held one as it is published, and set `run.rejections`."""
    rejections = current_rejections(published)
    run.rejections = []
    if not rejections:
        return pages
    fetched = {page.url: page for page in pages}
    if any(rejection.shared for rejection in rejections):
        await run.extractor.finish(page for page in published.all_pages() if page.url in fetched)
    judge = _Judge(run, published, fetched)
    for rejection in rejections:
        page = fetched.get(rejection.url)
        if page and page.stale and not rejection.shared:
            run.rejections.append(rejection)  # the site was not seen, so nothing is known
            continue
        rejection.held = judge.held_by(rejection)
        # A page that is gone may come back with the change.
        if rejection.held or page is None or page.stale:
            run.rejections.append(rejection)

    held = {url for rejection in run.rejections for url in rejection.held or ()}
    held -= {page.url for page in pages if page.stale}
    restored = [copy.as_page(url) for url in sorted(held) if (copy := Copy.of(published.page(url)))]
    await run.extractor.finish(restored)
    for url in held.difference(page.url for page in restored):
        run.frontier.table.settle(url, State.SKIPPED, ROLLED_BACK)
    readable = [page for page in restored if not run.extractor.failure(page)]
    return [page for page in pages if page.url not in held] + readable


class _Judge:
    """Reads fetched pages as a refresh would publish them, and looks for rejected changes."""

    def __init__(self, run: Run, published: Version, fetched: dict[str, Page]) -> None:
        self._run, self._published, self._fetched = run, published, fetched
        self._template = msgspec.msgpack.decode(published.template, type=Template)

    def held_by(self, rejection: Rejection) -> Held:
        """Return the URLs that have the change, each with the copy that the site gave."""
        if rejection.shared:
            return self._with_blocks(set(rejection.shared))
        url = rejection.url
        page, before = self._fetched.get(url), self._published.page(url)
        if page and before and page.body == before.body:
            return {}
        if page is None and self._run.frontier.rules.user_objection(url):
            return {}
        if page is None and rejection.text and (moved := self._new_address(url)):
            return {url: None, moved.url: Copy.of(moved)} if self._has(rejection, moved) else {}
        return {url: Copy.of(page)} if self._has(rejection, page) else {}

    def _new_address(self, url: str) -> Page | None:
        frontier = self._run.frontier
        entry = frontier.table.get(url)
        page = self._fetched.get(frontier.destination(entry).url) if entry else None
        return page if page and not self._published.page(page.url) else None

    def _has(self, rejection: Rejection, page: Page | None) -> bool:
        store = self._run.store
        if any(
            key and store.blob_or_none(key) is None for key in (rejection.restored, rejection.text)
        ):
            # With the texts damaged, only the owner can say that the page is mended.
            return page is not None or rejection.text is None
        if page and rejection.in_markup:
            return rejection.is_in(store, markup_wording(store, page))
        return rejection.is_in(store, self._wording(page) if page else None)

    def _wording(self, page: Page) -> str | None:
        content = self._run.extractor.load(page)
        blocks = content.blocks
        if page.media_type == HTML:
            cleaned = clean_page(content, self._template)
            blocks, content.title = cleaned.blocks, cleaned.title or content.title
        corrected = self._run.corrections.apply(content, blocks)
        return wording(corrected.page.title, to_markdown(corrected.blocks))

    def _with_blocks(self, shared: set[str]) -> Held:
        held: Held = {}
        for url, page in self._fetched.items():
            if found := shared & self._blocks(page):
                before = self._published.page(url)
                if before is None or found - self._blocks(before):
                    held[url] = Copy.of(page)
        return held

    def _blocks(self, page: Page) -> set[str]:
        extractor = self._run.extractor
        blocks = [] if extractor.failure(page) else extractor.load(page).blocks
        return {undated_words(block.markdown) for block in blocks}
