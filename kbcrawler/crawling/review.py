"""Choosing, page by page, between the copy that was fetched and the one that is published."""

from kbcrawler.crawling.run import Run
from kbcrawler.store.versions import Page


async def review_pages(run: Run, pages: list[Page]) -> list[Page]:
    """Return the pages that the next version is made from, each of them extracted."""
    return pages
