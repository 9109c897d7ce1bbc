"""Between fetching and refining: the pages of the next version, each extracted and readable."""

from kbcrawler import __version__
from kbcrawler.content.model import ExtractedPage
from kbcrawler.crawling import selection
from kbcrawler.crawling.extras import extra_pages
from kbcrawler.crawling.failures import nothing_fetched
from kbcrawler.crawling.refinery import Refinery
from kbcrawler.crawling.run import Run
from kbcrawler.errors import UsageError
from kbcrawler.store.database import digest
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page


async def read_extras(run: Run) -> None:
    """Before the crawl, so that a file that cannot be read costs no request."""
    run.extras, unread = extra_pages(run.store)
    for name in unread:
        run.warn(f"{name} was not read: only Markdown, text, PDF and CSV files are.")
    await run.extractor.finish(run.extras)
    for page in run.extras:
        if cause := run.extractor.failure(page):
            raise UsageError(f"Cannot use {run.store.folder / page.url}: {cause}")


async def prepare_refining(run: Run, *, even_if_unchanged: bool) -> Refinery | None:
    """None if the published version was made from the very same inputs."""
    crawled = await (_stored_pages(run) if run.rebuild else _crawled_pages(run))
    run.extractor.close()
    if not crawled:
        raise nothing_fetched(run.frontier.table, run.options.start)
    pages = run.pages = crawled + run.extras
    previous = None if run.rebuild else run.published
    selection.assign_seniority(pages, previous)
    inputs = _inputs(run, pages)
    is_settled = previous and not previous.notes.get("document", {}).get("incomplete")
    if previous and is_settled and previous.inputs == inputs and not even_if_unchanged:
        return None
    run.refinery = Refinery(
        pages, run.extractor, run.options, run.tuning, run.corrections, previous, inputs
    )
    return run.refinery


async def _stored_pages(run: Run) -> list[Page]:
    if run.published:
        return await _readable(run, selection.published_pages(run.published, run.frontier.rules))
    return await _readable(run, selection.fetched_pages(run.frontier, None))


async def _crawled_pages(run: Run) -> list[Page]:
    run.frontier.mark_loops()
    pages = await _readable(run, selection.fetched_pages(run.frontier, run.published))
    if not run.options.force:
        pages = [page for page in pages if not _has_gone_blank(run, page)]
    if not pages:
        return []
    is_listed = run.options.discover == "links" or run.checkpoint.get("sitemaps_complete")
    stale = selection.stale_pages(run.frontier, run.published, sitemaps_read=is_listed)
    return pages + await _readable(run, stale)


async def _readable(run: Run, pages: list[Page]) -> list[Page]:
    await run.extractor.finish(pages)
    readable = []
    for page in pages:
        if cause := run.extractor.failure(page):
            run.frontier.table.settle(page.url, State.FAILED, "unreadable", cause)
        else:
            readable.append(page)
    return readable


def _has_gone_blank(run: Run, page: Page) -> bool:
    """A page that had text and answers 200 with none has more likely broken than been emptied."""
    before = run.published and run.published.page(page.url)
    if not before or not before.text or before.body == page.body:
        return False
    if run.extractor.key(before) != before.extraction:  # the selectors changed, not the page
        return False
    if _has_text(run.extractor.load(page)) or not _has_text(run.extractor.load(before)):
        return False
    run.frontier.table.settle(page.url, State.FAILED, "came back empty")
    return True


def _has_text(page: ExtractedPage) -> bool:
    return page.kind == "not-found" or any(block.zone == "main" for block in page.blocks)


def _inputs(run: Run, pages: list[Page]) -> str:
    settings = (
        __version__,
        run.options.start,
        run.options.company,
        run.options.languages,
        run.tuning.sizes,
        run.tuning.near_duplicate_threshold,
        run.corrections,
        run.is_partial,
        run.model and (run.model.name, run.model.budget_tokens),
    )
    return digest(repr([settings, *map(run.extractor.key, pages)]).encode())
