"""Between fetching and refining: the pages of the next version, each extracted and readable."""

from itertools import filterfalse

from kbcrawler import __version__
from kbcrawler.config.options import Options
from kbcrawler.crawling import selection
from kbcrawler.crawling.doubts import doubt_answers, doubt_text, forerunners, taken_for_unknown
from kbcrawler.crawling.extras import extra_pages
from kbcrawler.crawling.failures import nothing_fetched
from kbcrawler.crawling.refinery import Refinery
from kbcrawler.crawling.review import review_pages
from kbcrawler.crawling.run import Run
from kbcrawler.errors import UsageError
from kbcrawler.store.database import digest
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page, Version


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
    if not crawled:
        raise nothing_fetched(run.frontier.table, run.options.start, run.outcome.warnings)
    pages = run.pages = await review_pages(run, crawled + run.extras)
    run.extractor.close()
    previous = run.baseline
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
        before = run.store.get("options", {})
        for name in ("include", "exclude", "languages"):
            if before.get(name) not in (None, getattr(run.options, name)):
                run.warn(f"A rebuild fetches nothing: crawl for any pages that `{name}` kept out.")
        return await _readable(run, selection.published_pages(run.published, run.frontier.rules))
    return await _readable(run, selection.fetched_pages(run.frontier, None))


def second_look(run: Run) -> list[Entry]:
    """When fetching ends and cannot vouch for what it missed, those pages are asked for by name."""
    frontier, published = run.frontier, run.published
    frontier.mark_loops()
    if published and not run.options.force:
        doubt_answers(frontier, published)
    if not published or run.checkpoint.get("looked_again") or _is_healthy(run, published):
        return []
    run.checkpoint.set("looked_again", True)
    urls = selection.unreached(frontier, published)
    cap, cap_before = run.options.max_pages, Options(**run.store.get("options", {})).max_pages
    if frontier.pages >= cap:
        # A site that always fills the cap must still lose its deleted pages. These add no page.
        urls = urls[: cap // 10 + 1] if cap >= cap_before else []
    return frontier.recheck(urls)


def _is_healthy(run: Run, published: Version) -> bool:
    is_listed = run.options.discover == "links" or run.checkpoint.get("sitemaps_complete")
    return selection.is_healthy(run.frontier, published, sitemaps_read=is_listed)


async def _crawled_pages(run: Run) -> list[Page]:
    frontier, published = run.frontier, run.published
    if published:
        published.remember_stale()
    pages = await _readable(run, selection.fetched_pages(frontier, published))
    if published and not run.options.force:
        moved = forerunners(frontier, published)

        def is_doubted(page: Page) -> bool:
            before = published.page(page.url) or moved.get(page.url)
            return doubt_text(frontier, run.extractor, before, page)

        pages = list(filterfalse(is_doubted, pages))
        for page in await _readable(run, taken_for_unknown(frontier, published)):
            is_doubted(page)
    if not pages or not published:
        return pages
    stale = selection.stale_pages(frontier, published, healthy=_is_healthy(run, published))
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
