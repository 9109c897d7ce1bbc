"""Indexing in the background, while a server searches a large site partially."""

import math
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, get_args

from kbcrawler.api import Answer, Hit, KnowledgeBase
from kbcrawler.errors import KbError
from kbcrawler.retrieval.history import History, checked_history
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.searcher import RETRY_SECONDS, checked_question
from kbcrawler.store.database import STORE_FILE
from kbcrawler.store.search_index import embedded_texts, latest_model
from kbcrawler.store.versions import Version, current

# The seconds that a query may be held up, as by a model's download or a slow endpoint: half of the
# minute after which many clients give up. It never waits for a large site's embeddings.
PATIENCE = 30.0
# What becomes possible as indexing goes on, in this order. The first two may be partial.
Stage = Literal["search", "ask", "full"]


@dataclass(frozen=True)
class Progress:
    """The progress of indexing: `done` of `total` passages. Both are 0 until they are counted."""

    ready: bool
    done: int = 0
    total: int = 0

    def __str__(self) -> str:
        if 0 < self.done < self.total:
            return f"{self.done:,} of {self.total:,} passages are embedded"
        return "preparing the search" if self.total else "reading the pages"


class IndexNotReady(KbError):
    """The index is not ready yet. The same call will work later."""


@dataclass
class _Job:
    kb: KnowledgeBase
    version: int
    reached: dict[Stage, threading.Event] = field(
        default_factory=lambda: {stage: threading.Event() for stage in get_args(Stage)}
    )
    retry_at: float = math.inf
    texts: frozenset[bytes] = frozenset()


class BackgroundIndex:
    """Indexes in a thread, and lets a query wait up to `patience` seconds to be possible."""

    def __init__(self, kb: KnowledgeBase, patience: float = PATIENCE) -> None:
        self.patience = patience
        self._kb = kb
        self._file = self._store_file()
        self._job: _Job | None = None
        self._lock = threading.Lock()

    @property
    def kb(self) -> KnowledgeBase:
        """Return the knowledge base, reopened if its store file has been replaced."""
        with self._lock:
            if (file := self._store_file()) != self._file:
                self._kb, self._file = KnowledgeBase.open(self._kb.folder), file
            return self._kb

    def _store_file(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self._kb.folder / STORE_FILE).stat().st_ino
        return None

    def close(self) -> None:
        """Close the knowledge base."""
        self._kb.close()

    @property
    def busy(self) -> bool:
        """Tell whether indexing is in progress."""
        return bool(self._job and not self._job.reached["full"].is_set())

    def progress(self, wait: float = 0, stage: Stage = "full") -> Progress:
        """Return the progress, after waiting for a stage. Starts to index a new version."""
        job = self._current_job()
        if job.reached[stage].wait(wait):
            return Progress(ready=True)
        if not job.texts:
            return Progress(ready=False)
        store = self.kb.store
        model = latest_model(store)
        done = len(job.texts & embedded_texts(store, model)) if model else 0
        return Progress(ready=False, done=done, total=len(job.texts))

    def search(
        self,
        query: str,
        k: int,
        language: str | None = None,
        wait: float | None = None,
        history: History | None = None,
    ) -> list[Hit]:
        """Search the knowledge base, partially while a large site is being embedded."""
        turns = checked_history(history)
        self._wait_for("search", query, wait)
        return self.kb.search(query, k, language, turns)

    def ask(
        self,
        question: str,
        wait: float | None = None,
        history: History | None = None,
        *,
        tone: str = "",
        use_model: bool = True,
    ) -> Answer:
        """Answer a question, by a partial search while a large site is being embedded."""
        turns = checked_history(history)
        self._wait_for("ask", question, wait)
        return self.kb.ask(question, turns, tone=tone, use_model=use_model)

    def _wait_for(self, stage: Stage, question: str, wait: float | None) -> None:
        checked_question(question)
        progress = self.progress(self.patience if wait is None else wait, stage)
        if not progress.ready:
            raise IndexNotReady(
                f"The search index is still being built: {progress}. Try again shortly."
            )

    def _current_job(self) -> _Job:
        kb = self.kb
        with self._lock:
            number = current(kb.store).number
            job = self._job
            if not job or (job.kb, job.version) != (kb, number) or job.retry_at < time.monotonic():
                job = self._job = _Job(kb, number)
                threading.Thread(target=_prepare, args=(job,), daemon=True).start()
            return job


def _prepare(job: _Job) -> None:
    try:
        # Whatever fails here fails again in the first real query, whose caller is told.
        with suppress(KbError):
            job.texts = frozenset(Index(Version(job.kb.store, job.version)).keys)
            job.kb.partial_notice()  # loads the search models, and indexes a small site
            job.reached["search"].set()
            job.kb.load_answer_models()
            job.reached["ask"].set()
            job.kb.warm_up()
            if job.kb.partial_notice():  # the model failed, and no query would finish the work
                job.retry_at = time.monotonic() + RETRY_SECONDS
    finally:
        for event in job.reached.values():
            event.set()
