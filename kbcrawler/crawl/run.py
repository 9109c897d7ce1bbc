"""Opening a knowledge base for one crawl, rebuild or preview."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from kbcrawler.company.owner import check_fields
from kbcrawler.config.access import Access, load_access, logs_in
from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.options import Options
from kbcrawler.config.plan import Plan
from kbcrawler.config.tuning import Tuning
from kbcrawler.crawl import checkpoint
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.frontier import Frontier, SpiderRules
from kbcrawler.crawl.rollback import PageChanges
from kbcrawler.crawl.warnings import Warnings
from kbcrawler.errors import KbError
from kbcrawler.providers.llm_settings import ModelSettings, model_settings
from kbcrawler.publishing.outputs import refuse_foreign_files, repair_outputs
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store, now, writer_lock
from kbcrawler.store.read_only import refuse_read_only
from kbcrawler.store.versions import Version, head

Mode = Literal["crawl", "rebuild", "preview"]


@dataclass(frozen=True, kw_only=True)
class Run:
    """A run's configuration and open resources, all fixed before its first phase.

    What a phase makes is its return value: see `phases.run_phases`.
    """

    mode: Mode
    options: Options
    tuning: Tuning
    access: Access
    corrections: Corrections
    model: ModelSettings | None
    started: str
    resumed: bool
    store: Store
    published: Version | None
    frontier: Frontier
    extractor: Extractor
    warnings: Warnings
    resources: ExitStack
    # Given to a rebuild that rolls back or accepts single pages.
    changes: PageChanges | None = None

    def close(self) -> None:
        """Stop the extraction pool, close the store and release the writer's lock."""
        self.resources.close()


def open_run(
    plan: Plan, tuning: Tuning, rules: SpiderRules | None = None, *, mode: Mode = "crawl"
) -> Run:
    """Check the user's files, take the writer's lock and open the store.

    Whatever can be known to be wrong is refused here, before any request is made.
    """
    options, started, is_rebuild = plan.options, now(), mode == "rebuild"
    corrections = load_corrections(plan.out)
    check_fields(corrections.facts)
    access = Access() if is_rebuild else load_access(options, tuning, plan.url_secrets)
    model = model_settings()
    if options.questions:
        from kbcrawler.retrieval.questions import read_questions

        read_questions(options.questions)
    refuse_read_only(plan.out)
    try:
        plan.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KbError(f"Cannot write to {plan.out}: {error.strerror}.") from error

    with ExitStack() as stack:
        stack.enter_context(writer_lock(plan.out))
        refuse_foreign_files(plan.out)
        store = stack.enter_context(Store.create(plan.out))
        checkpoint.refuse_another_site(store, options)
        repair_outputs(store)
        if logs_in(options) or plan.url_secrets:
            store.meta.had_login = True
        published = head(store)
        resumed = not is_rebuild and checkpoint.begin(store, options, resumable=rules is None)
        if not published:
            checkpoint.remember(store, options)
        extractor = Extractor(
            store,
            options.selectors,
            workers=tuning.workers,
            seconds=tuning.page_seconds,
            anew=is_rebuild,
        )
        stack.callback(extractor.close)
        return Run(
            mode=mode,
            options=options,
            tuning=tuning,
            access=access,
            corrections=corrections,
            model=model,
            started=started,
            resumed=resumed,
            store=store,
            published=published,
            frontier=Frontier(store, options, rules),
            extractor=extractor,
            warnings=Warnings(),
            resources=stack.pop_all(),
        )
