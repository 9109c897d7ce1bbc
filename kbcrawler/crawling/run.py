"""One crawl or rebuild of a knowledge base: what it holds while it lasts, and how it ends."""

import logging
import sqlite3
from contextlib import ExitStack, suppress
from typing import Any, Literal

from kbcrawler import __version__
from kbcrawler.company.fields import check_fields
from kbcrawler.config.access import Access, load_access
from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.plan import Plan
from kbcrawler.config.tuning import Tuning
from kbcrawler.crawling import memory, selection
from kbcrawler.crawling.extractor import Extractor
from kbcrawler.crawling.extras import extra_pages
from kbcrawler.crawling.failures import STORAGE_ERRORS, explained, nothing_fetched
from kbcrawler.crawling.frontier import Frontier
from kbcrawler.crawling.refinery import Refinery
from kbcrawler.errors import KbError, UsageError
from kbcrawler.providers.llm_settings import model_settings
from kbcrawler.publishing import guards
from kbcrawler.publishing.document import Recipe, add_document
from kbcrawler.publishing.outputs import refuse_foreign_files, repair_outputs
from kbcrawler.publishing.publish import confirm_unchanged, publish
from kbcrawler.publishing.report import Outcome, Result, write_report
from kbcrawler.store.candidate import forget_rejections
from kbcrawler.store.database import Store, digest, now
from kbcrawler.store.lock import writing
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page, head

logger = logging.getLogger(__name__)

Mode = Literal["crawl", "rebuild", "preview"]


class Run:
    """Making one takes the writer's lock, and refuses whatever can be known to be wrong."""

    def __init__(self, plan: Plan, tuning: Tuning, *, mode: Mode = "crawl") -> None:
        self.options, self.tuning, self.mode = plan.options, tuning, mode
        self.rebuild = mode == "rebuild"
        self.outcome = Outcome(
            source=plan.options.start,
            started=now(),
            band=(tuning.sizes.minimum, tuning.sizes.maximum),
            max_pages=plan.options.max_pages,
            rebuild=self.rebuild,
        )
        self.error: BaseException | None = None
        self.report: dict[str, Any] = {}
        self.pages: list[Page] | None = None
        self.refinery: Refinery | None = None
        self._check_user_files(plan)
        with ExitStack() as stack:
            try:
                plan.out.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise KbError(f"Cannot write to {plan.out}: {error.strerror}.") from error
            stack.enter_context(writing(plan.out))
            refuse_foreign_files(plan.out)
            self.store = stack.enter_context(Store.create(plan.out))
            self._open()
            self._resources = stack.pop_all()

    def _check_user_files(self, plan: Plan) -> None:
        self.corrections = load_corrections(plan.out)
        check_fields(self.corrections.facts)
        self.access = Access() if self.rebuild else load_access(self.options, self.tuning)
        self._model = model_settings()
        if self.options.questions:
            from kbcrawler.retrieval.questions import read_questions

            read_questions(self.options.questions)

    def _open(self) -> None:
        store, options = self.store, self.options
        memory.refuse_another_site(store, options)
        repair_outputs(store)
        self.published = head(store)
        self.checkpoint = memory.Checkpoint(store)
        if not self.rebuild:
            self.outcome.resumed = self.checkpoint.begin(options)
        if not self.published:
            memory.remember(store, options)
        self.frontier = Frontier(store, options)
        self.extractor = Extractor(
            store,
            options.selectors,
            workers=self.tuning.workers,
            seconds=self.tuning.page_seconds,
            anew=self.rebuild,
        )

    def warn(self, message: str) -> None:
        """Something for the summary, said once."""
        if message not in self.outcome.warnings:
            self.outcome.warnings.append(message)

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error

    async def read_extras(self) -> None:
        """Before the crawl, so that a file that cannot be read costs no request."""
        self._extras, unread = extra_pages(self.store)
        for name in unread:
            self.warn(f"{name} was not read: only Markdown, text, PDF and CSV files are.")
        await self.extractor.finish(self._extras)
        for page in self._extras:
            if cause := self.extractor.failure(page):
                raise UsageError(f"Cannot use {self.store.folder / page.url}: {cause}")

    async def prepare_refining(self, *, even_if_unchanged: bool) -> Refinery | None:
        """None if the published version was made from the very same inputs."""
        crawled = await self._readable_pages()
        if not crawled or (not self.rebuild and all(page.stale for page in crawled)):
            raise nothing_fetched(self.frontier.table, self.options.start)
        pages = self.pages = crawled + self._extras
        previous = None if self.rebuild else self.published
        selection.assign_seniority(pages, previous)
        inputs = self._inputs(pages)
        is_settled = previous and not previous.notes.get("document", {}).get("incomplete")
        if previous and is_settled and previous.inputs == inputs and not even_if_unchanged:
            return None
        self.refinery = Refinery(
            pages, self.extractor, self.options, self.tuning, self.corrections, previous, inputs
        )
        return self.refinery

    async def _readable_pages(self) -> list[Page]:
        if self.rebuild and self.published:
            pages = selection.published_pages(self.published, self.frontier.rules)
        else:
            self.frontier.mark_loops()
            pages = selection.fetched_pages(self.frontier, self.published)
        await self.extractor.finish(pages)
        for page in pages:
            if cause := self.extractor.failure(page):
                self.frontier.table.settle(page.url, State.FAILED, "unreadable", cause)
        if not self.rebuild:
            sitemaps_read = not self.checkpoint.get("sitemap_failed")
            pages += selection.stale_pages(
                self.frontier, self.published, sitemaps_read=sitemaps_read
            )
            await self.extractor.finish(pages)
        self.extractor.close()
        return [page for page in pages if not self.extractor.failure(page)]

    @property
    def _partial(self) -> bool:
        if self.rebuild and self.published:
            return bool(self.published.notes.get("partial"))
        return self.frontier.table.count(State.QUEUED) > 0

    def _inputs(self, pages: list[Page]) -> str:
        settings = (
            __version__,
            self.options.start,
            self.options.company,
            self.options.languages,
            self.tuning.sizes,
            self.tuning.near_duplicate_threshold,
            self.corrections,
            self._partial,
            self._model and (self._model.name, self._model.budget_tokens),
        )
        return digest(repr([settings, *map(self.extractor.key, pages)]).encode())

    def finish(self) -> None:
        """Publish if every page is accounted for, write the report, and let go of everything."""
        with self._resources:
            self.extractor.close()
            if self.error is None:
                try:
                    self._publish()
                except (KbError, *STORAGE_ERRORS) as error:
                    self.fail(error)
                except Exception as error:
                    logger.exception("Publishing failed")
                    self.fail(error)
            self.outcome.refined = self.extractor.extracted
            self.outcome.sitemaps = [] if self.rebuild else self.checkpoint.get("sitemaps", [])
            self.outcome.subdomains = self.frontier.subdomain_links
            if self.error:
                self.outcome.message = explained(self.error, self.store.folder)
            try:
                self.report = write_report(self.store, self.outcome)
                if not self.rebuild and (self.error is None or isinstance(self.error, KbError)):
                    self.checkpoint.end()
            except STORAGE_ERRORS as error:
                self.fail(error)

    def abandon(self) -> None:
        with suppress(sqlite3.Error), self._resources:
            self.extractor.close()

    def _publish(self) -> None:
        refinery = self.refinery
        if self.pages is None or (refinery and refinery.exported != len(self.pages)):
            raise InterruptedError("The run was stopped before every page was refined")
        if refinery:
            self._publish_candidate(refinery)
        elif self.published:
            confirm_unchanged(self.published, self.pages)
            self.outcome.result = Result.UNCHANGED
        memory.remember(self.store, self.options)
        if not self.rebuild:
            read = [note["url"] for note in self.checkpoint.get("sitemaps", []) if "pages" in note]
            self.store.set("sitemaps", read)

    def _publish_candidate(self, refinery: Refinery) -> None:
        candidate, options = refinery.candidate, self.options
        self.outcome.described = candidate.version
        guards.require_chunks(candidate.version)
        unmatched = [x for x in self.corrections.labels if x not in refinery.matched_corrections]
        candidate.note(
            partial=self._partial, band=self.outcome.band, unmatched_corrections=unmatched
        )
        guarded = None if options.force else self.published
        try:
            if guarded:
                guards.check_content(candidate.version, guarded, after_fetching=not self.rebuild)
            recipe = Recipe(options, self.corrections, self.tuning.sizes)
            add_document(candidate, recipe, "stored" if self.rebuild else "call")
            if guarded and options.questions and candidate.version.digest != guarded.digest:
                guards.check_retrieval(candidate.version, guarded, options.questions)
        except guards.Held:
            self.outcome.result = Result.HELD
            raise
        self.outcome.described = None
        changed = publish(candidate)
        self.outcome.result = Result.PUBLISHED if changed else Result.UNCHANGED
        self.outcome.previous = self.published if changed else None
        if changed and not self.rebuild:
            forget_rejections(self.store)
