"""One crawl or rebuild of a knowledge base: what it holds while it lasts."""

from contextlib import ExitStack
from typing import Any, Literal

from kbcrawler.company.fields import check_fields
from kbcrawler.config.access import Access, load_access
from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.plan import Plan
from kbcrawler.config.tuning import Tuning
from kbcrawler.crawl import checkpoint
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.frontier import Frontier
from kbcrawler.crawl.noise_history import NoiseHistory
from kbcrawler.crawl.refinery import Refinery
from kbcrawler.crawl.warnings import Warnings
from kbcrawler.errors import KbError
from kbcrawler.providers.llm_settings import model_settings
from kbcrawler.publishing.outputs import refuse_foreign_files, repair_outputs
from kbcrawler.publishing.rejections import Copy, Rejection
from kbcrawler.publishing.report import Outcome
from kbcrawler.store.database import Store, now
from kbcrawler.store.lock import writing
from kbcrawler.store.read_only import refuse_read_only
from kbcrawler.store.url_table import State
from kbcrawler.store.versions import Page, Version, head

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
        self.warnings = Warnings()
        self.error: BaseException | None = None
        self.report: dict[str, Any] = {}
        self.extras: list[Page] = []
        self.pages: list[Page] | None = None
        self.refinery: Refinery | None = None
        # For a rebuild that changes single pages: each one's new copy, or None to take it out.
        self.replacements: dict[str, Copy | None] | None = None
        # The rejections that stand once this run has published, if it has looked at them.
        self.rejections: list[Rejection] | None = None
        self.noise: NoiseHistory | None = None
        self.maybe_noise: set[str] = set()
        self._check_user_files(plan)
        refuse_read_only(plan.out)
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
        self.access = (
            Access() if self.rebuild else load_access(self.options, self.tuning, plan.url_secrets)
        )
        self.model = model_settings()
        if self.options.questions:
            from kbcrawler.retrieval.questions import read_questions

            read_questions(self.options.questions)

    def _open(self) -> None:
        store, options = self.store, self.options
        checkpoint.refuse_another_site(store, options)
        repair_outputs(store)
        self.published = head(store)
        self.checkpoint = checkpoint.Checkpoint(store)
        if not self.rebuild:
            self.outcome.resumed = self.checkpoint.begin(options)
        if not self.published:
            checkpoint.remember(store, options)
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

    @property
    def baseline(self) -> Version | None:
        """Return the version whose template and chunk boundaries this run reuses, if any."""
        return None if self.rebuild and self.replacements is None else self.published

    @property
    def is_partial(self) -> bool:
        """Whether the cap left pages out."""
        if self.rebuild and self.published:
            return bool(self.published.notes.get("partial"))
        return self.frontier.table.count(State.QUEUED) > 0

    def close(self) -> None:
        with self._resources:
            self.extractor.close()
