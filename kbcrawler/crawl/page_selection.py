"""Between fetching and refining: the pages of the next version, each extracted and readable."""

from collections.abc import Collection
from datetime import timedelta

from kbcrawler import __version__
from kbcrawler.config.options import Options
from kbcrawler.crawl import selection
from kbcrawler.crawl.expiry import count_failures, failing_urls
from kbcrawler.crawl.extras import extra_pages
from kbcrawler.crawl.failures import nothing_fetched
from kbcrawler.crawl.notices import ERROR_BESIDE_TEXT, reject_notices
from kbcrawler.crawl.refinery import Refinery
from kbcrawler.crawl.review import review_pages
from kbcrawler.crawl.run import Run
from kbcrawler.crawl.transient_errors import doubt_answers
from kbcrawler.discovery.rules import Priority
from kbcrawler.errors import UsageError
from kbcrawler.store.database import DamagedPage, digest
from kbcrawler.store.url_table import Entry, State
from kbcrawler.store.versions import Page, Version

# A warning names this many pages. report.json has them all.
_NAMED = 10


async def prepare_fetching(run: Run) -> None:
    """Discard damaged pages, and read the owner's files, so that a bad one costs no request."""
    damaged = run.extractor.discard_damaged()
    if damaged and run.rebuild and not run.published:
        raise DamagedPage(run.store.folder, f"The copy of {damaged[0]}")
    if damaged and not run.rebuild:
        run.warn(f"Damaged in the store, and so asked for again in full: {_listed(damaged)}.")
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
        raise nothing_fetched(
            run.frontier.table, run.options.start, [*run.outcome.warnings, *run.warnings]
        )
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
        pages = selection.published_pages(run.published, run.frontier.rules)
        if lost := next((page for page in pages if not run.store.has_blob(page.body)), None):
            raise DamagedPage(run.store.folder, f"The copy of {lost.url}")
        return await _readable(run, pages)
    return await _readable(run, selection.fetched_pages(run.frontier, None))


async def look_behind_notices(run: Run) -> list[Entry]:
    """Fail the pages that show a notice, and return those that they used to lead to."""
    if run.rebuild:
        return []
    pages = selection.fetched_pages(run.frontier, run.published)
    await reject_notices(run, await _readable(run, pages))
    return second_look(run)


def second_look(run: Run) -> list[Entry]:
    """Return what is left to fetch when the frontier is empty.

    That is the pages behind those that failed and, if the run cannot vouch for what it missed, the
    published pages that nothing led to.
    """
    frontier, published = run.frontier, run.published
    frontier.mark_loops()
    if published and not run.options.force:
        doubt_answers(frontier, published)
    if published and frontier.table.count(State.FAILED):
        for entry, page in selection.failed_pages(frontier, published):
            frontier.follow_published(entry, page)
        if wave := frontier.next_wave():
            return wave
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
    pages = await _readable(run, selection.fetched_pages(frontier, published))
    if not published:
        return pages
    published.remember_stale()
    stale = selection.stale_pages(frontier, published, healthy=_is_healthy(run, published))
    has_answered = pages or any(page.stale == ERROR_BESIDE_TEXT for page in stale)
    stale = _unexpired(run, published, stale, pages)
    if not has_answered:
        return []
    lost = {page.url for page in stale if not run.store.has_blob(page.body)}
    if lost:
        run.warn(f"Dropped, being damaged in the store and not fetched again: {_listed(lost)}.")
    return pages + await _readable(run, [page for page in stale if page.url not in lost])


def _unexpired(run: Run, published: Version, stale: list[Page], fetched: list[Page]) -> list[Page]:
    """Drop the stale pages that have failed for too long while the rest of the site answered."""
    frontier, force = run.frontier, run.options.force
    failed = {page.url for _, page in selection.failed_pages(frontier, published)}
    # These have their text, so they are evidence that the site is up, and are never dropped.
    warned = {page.url for page in stale if page.stale == ERROR_BESIDE_TEXT}
    if len(failed - warned) > len(fetched) + len(warned):
        starts = {e.url for e in frontier.table.entries() if e.priority == Priority.START}
        # The owner's word is enough, unless all that answers is what a cache would hold.
        if not force or all(page.url in starts for page in fetched):
            count_failures(run.store, (), failing_urls(run.store))
            return stale
    unknown = {page.url for page in stale} - failed
    for url in failing_urls(run.store):
        entry = frontier.table.get(url)
        state = entry and frontier.destination(entry).state
        if state == State.FAILED:
            failed.add(url)
        elif state == State.QUEUED:
            unknown.add(url)
    spans, days = count_failures(run.store, failed, unknown), run.tuning.stale_days
    expired = {url for url in failed - warned if force or spans[url] >= timedelta(days=days)}
    with_text = published.text_keys()
    if dropped := [
        f"{p.url} ({p.stale})" for p in stale if p.url in expired and p.url in with_text
    ]:
        cause = "`force` was given" if force else f"they have failed for {days:g} day(s)"
        run.warn(f"Stale pages are dropped, as {cause}: {_listed(dropped)}.")
    return [page for page in stale if page.url not in expired]


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(sorted(names)[:_NAMED]) + more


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
