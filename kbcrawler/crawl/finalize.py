"""The end of a run: publish if every page is accounted for, report, and let go of everything."""

import logging
from contextlib import closing

from kbcrawler.crawl.checkpoint import remember
from kbcrawler.crawl.failures import STORAGE_ERRORS, explained
from kbcrawler.crawl.refinery import Refinery
from kbcrawler.crawl.run import Run
from kbcrawler.errors import KbError
from kbcrawler.publishing import guards
from kbcrawler.publishing.diff import changed_urls
from kbcrawler.publishing.document import Recipe, add_document
from kbcrawler.publishing.publish import confirm_unchanged, publish
from kbcrawler.publishing.rejections import save_rejections
from kbcrawler.publishing.report import Result, write_report
from kbcrawler.store.database import digest
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Version

logger = logging.getLogger(__name__)


def conclude(run: Run) -> None:
    with closing(run):
        try:
            if run.error is None:
                _publish(run)
        except (KbError, *STORAGE_ERRORS) as error:
            run.fail(error)
        except Exception as error:
            logger.exception("Publishing failed")
            run.fail(error)
        try:
            _report(run)
        except STORAGE_ERRORS as error:
            run.fail(error)


def _report(run: Run) -> None:
    outcome = run.outcome
    outcome.warnings += run.warnings
    outcome.refined = run.extractor.extracted
    outcome.sitemaps = [] if run.rebuild else run.checkpoint.get("sitemaps", [])
    outcome.subdomains = run.frontier.subdomain_links
    if run.error:
        outcome.message = explained(run.error, run.store.folder)
    run.report = write_report(run.store, outcome)
    # A refusal is the run's answer. After any other error, what it fetched is still of use.
    if not run.rebuild and (run.error is None or isinstance(run.error, KbError)):
        run.checkpoint.end()


def _publish(run: Run) -> None:
    if run.pages is None or (run.refinery and run.refinery.exported != len(run.pages)):
        raise InterruptedError("The run was stopped before every page was refined")
    if run.refinery:
        _publish_candidate(run, run.refinery)
    elif run.published:
        _save_review(run)
        confirm_unchanged(run.published, run.pages)
        run.outcome.result = Result.UNCHANGED
    remember(run.store, run.options)
    if not run.rebuild:
        # One that is down stays on the list, and one that is gone gets this one run of grace.
        notes = run.checkpoint.get("sitemaps", [])
        read = [note["url"] for note in notes if "pages" in note or note["passing"]]
        run.store.set("sitemaps", read)
        run.store.set("starts", run.checkpoint.get("starts", {}))
        run.store.set("failed", [entry.url for entry in run.frontier.table.entries(State.FAILED)])


def _save_review(run: Run) -> None:
    """Save before the head moves, so that no crash leaves a restored page without its rejection."""
    if run.rejections is not None:
        save_rejections(run.store, run.rejections)
    if run.noise:
        run.noise.save(run.store)


def _is_minor(run: Run, candidate: Version) -> bool:
    """Tell whether all that the candidate changes may yet turn out to be noise."""
    published = run.published
    if not published or not run.maybe_noise:
        return False
    changed = {url for urls in changed_urls(published, candidate).values() for url in urls}
    return changed <= run.maybe_noise and guards.has_same_settings(candidate, published)


def _publish_candidate(run: Run, refinery: Refinery) -> None:
    candidate, options, outcome = refinery.candidate, run.options, run.outcome
    outcome.described = candidate.version
    guards.require_chunks(candidate.version)
    if options.content_selector and not refinery.has_selected:
        run.warn(f"`content_selector` {options.content_selector!r} matches no text on any page.")
    refinery.corrector.finish()
    candidate.note(partial=run.is_partial, band=outcome.band)
    own = repr([run.corrections, *((page.url, page.body) for page in run.extras)])
    candidate.note(options=options.to_remember(), own_material=digest(own.encode()))
    guarded = None if options.force else run.published
    try:
        if guarded:
            guards.check_content(candidate.version, guarded, after_fetching=not run.rebuild)
        recipe = Recipe(options, run.corrections, run.tuning.sizes)
        add_document(candidate, recipe, "stored" if run.rebuild else "call")
        if guarded and options.questions and candidate.version.digest != guarded.digest:
            guards.check_retrieval(candidate.version, guarded, options.questions)
    except guards.Held:
        outcome.result = Result.HELD
        raise
    outcome.described = None
    _save_review(run)
    changed = publish(candidate, is_minor=_is_minor(run, candidate.version))
    outcome.result = Result.PUBLISHED if changed else Result.UNCHANGED
    outcome.previous = run.published if changed else None
