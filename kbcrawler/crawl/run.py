"""Opening a knowledge base for one crawl, rebuild or preview."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kbcrawler.company.owner import check_corrections
from kbcrawler.config.access import Access, load_access, logs_in
from kbcrawler.config.corrections import load_corrections
from kbcrawler.config.options import Options
from kbcrawler.config.plan import Plan
from kbcrawler.config.tuning import Tuning
from kbcrawler.crawl import checkpoint
from kbcrawler.crawl.extractor import Extractor
from kbcrawler.crawl.frontier import Frontier, SpiderRules
from kbcrawler.crawl.pool import Pool
from kbcrawler.crawl.rollback import PageChanges
from kbcrawler.crawl.warnings import Warnings
from kbcrawler.errors import KbError
from kbcrawler.providers.llm_settings import ModelSettings, model_settings
from kbcrawler.publishing.outputs import refuse_foreign_files, repair_outputs
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store, now, writer_lock
from kbcrawler.store.read_only import refuse_read_only
from kbcrawler.store.versions import Version, head

# An "edit" is a rebuild that keeps the extracted pages and chunk boundaries, and so is quicker.
Mode = Literal["crawl", "rebuild", "edit", "preview"]
_OFFLINE = ("rebuild", "edit")
# The guard's questions that were pinned in the web page, unless the site has a CSV file of its own.
PINNED_FILE = "pinned-questions.csv"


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
    pool: Pool
    extractor: Extractor
    warnings: Warnings
    resources: ExitStack
    # Given to a rebuild that rolls back or accepts single pages.
    changes: PageChanges | None = None

    @property
    def is_rebuild(self) -> bool:
        """Tell whether the run fetches nothing."""
        return self.mode in _OFFLINE

    def close(self) -> None:
        """Stop the pool, close the store and release the writer's lock."""
        self.resources.close()


def question_files(folder: Path, named: Path | None) -> list[Path]:
    """List the files of the guard's questions: the one that is `named`, and the pinned ones."""
    return [*filter(None, [named]), *filter(Path.exists, [folder / PINNED_FILE])]


def open_run(
    plan: Plan, tuning: Tuning, rules: SpiderRules | None = None, *, mode: Mode = "crawl"
) -> Run:
    """Check the user's files, take the writer's lock and open the store.

    Whatever can be known to be wrong is refused here, before any request is made.
    """
    options, started, is_rebuild = plan.options, now(), mode in _OFFLINE
    corrections = load_corrections(plan.out)
    check_corrections(corrections)
    access = Access() if is_rebuild else load_access(options, tuning, plan.url_secrets)
    model = model_settings()
    for questions in question_files(plan.out, options.questions):
        from kbcrawler.retrieval.questions import read_questions

        read_questions(questions)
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
        pool = Pool(tuning.workers)
        stack.callback(pool.close)
        extractor = Extractor(
            store, options.selectors, pool, seconds=tuning.page_seconds, anew=mode == "rebuild"
        )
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
            pool=pool,
            extractor=extractor,
            warnings=Warnings(),
            resources=stack.pop_all(),
        )
