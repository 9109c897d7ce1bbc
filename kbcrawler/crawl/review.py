"""Choosing, page by page, between the copy that was fetched and the one that is published.

A page keeps its published copy while it has a change that the owner rolled back, or while it
differs only by noise. The whole stored page is kept, so its chunks and the company document agree.
"""

from dataclasses import replace

from kbcrawler.content.chunk import is_web_page
from kbcrawler.crawl.denoising import without_noise
from kbcrawler.crawl.holding import hold_rejected
from kbcrawler.crawl.run import Run
from kbcrawler.errors import KbError
from kbcrawler.publishing.rejections import Copy, current_rejections
from kbcrawler.store.versions import Page, Version


async def review_pages(run: Run, pages: list[Page]) -> list[Page]:
    """Return the pages that the next version is made from, each of them extracted."""
    published = run.published
    if published is None:
        return pages
    if run.replacements is not None:
        return await _replaced(run, published, run.replacements)
    if run.rebuild:
        # A rebuild takes today's extra/ files, whatever was rolled back.
        run.rejections = [r for r in current_rejections(published) if is_web_page(r.url)]
        return pages
    if run.options.force:
        run.rejections = []
        return pages
    return without_noise(run, published, await hold_rejected(run, published, pages))


async def _replaced(
    run: Run, published: Version, replacements: dict[str, Copy | None]
) -> list[Page]:
    """Return the published pages, with some replaced, added or (for None) taken out."""
    pages = [
        replace(copy.as_page(page.url), stale=page.stale)
        for page in published.all_pages()
        if page.url not in replacements and (copy := Copy.of(page))
    ]
    pages += [copy.as_page(url) for url, copy in replacements.items() if copy]
    await run.extractor.finish(pages)
    for page in pages:
        if cause := run.extractor.failure(page):
            raise KbError(f"The stored copy of {page.url} cannot be read: {cause}")
    return pages
