"""Indexing in the background, so that a server can say what a question is waiting for."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

from kbcrawler.api import Answer, Hit, KnowledgeBase
from kbcrawler.errors import KbError
from kbcrawler.providers.search_models import OFF, Models
from kbcrawler.retrieval.history import History, checked_history, history_bonus
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.searcher import Searcher, checked_question
from kbcrawler.store.database import STORE_FILE
from kbcrawler.store.search_index import embedded_texts, latest_model
from kbcrawler.store.versions import Version, current

# The seconds to wait for the index: half of the minute after which many clients give up.
PATIENCE = 30.0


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
    started: float = field(default_factory=time.monotonic)
    finished: threading.Event = field(default_factory=threading.Event)
    texts: frozenset[bytes] = frozenset()


class BackgroundIndex:
    """Indexes in a thread, and lets a query wait up to `patience` seconds for it."""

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
        return bool(self._job and not self._job.finished.is_set())

    def progress(self, wait: float = 0) -> Progress:
        """Return the progress, after up to `wait` seconds. Starts to index a new version."""
        job = self._current_job()
        if job.finished.wait(wait):
            return Progress(ready=True)
        if not job.texts:
            return Progress(ready=False)
        store = self.kb.store
        model = latest_model(store)
        done = len(job.texts & embedded_texts(store, model)) if model else 0
        return Progress(ready=False, done=done, total=len(job.texts))

    def search_patience(self) -> float:
        """Return how long a search may still wait. Once indexing has proved slow, that is 0."""
        return max(0, self._current_job().started + self.patience - time.monotonic())

    def search(
        self,
        query: str,
        k: int,
        language: str | None = None,
        wait: float | None = None,
        history: History | None = None,
    ) -> list[Hit]:
        """Search the knowledge base, by keywords alone while the embeddings are being made."""
        turns = checked_history(history)
        progress = self._waited(query, self.search_patience() if wait is None else wait)
        if progress.ready:
            return self.kb.search(query, k, language, turns)
        if not progress.total:
            raise _indexing(progress)
        keywords = Searcher(current(self.kb.store), Models({"KB_EMBEDDING_MODEL": OFF}))
        return keywords.search(query, k, language, history_bonus(keywords, query, turns))

    def ask(
        self,
        question: str,
        wait: float | None = None,
        history: History | None = None,
        *,
        tone: str = "",
        use_model: bool = True,
    ) -> Answer:
        """Answer a question, waiting for the index first.

        With a partial index it would wrongly decline.
        """
        turns = checked_history(history)
        progress = self._waited(question, self.patience if wait is None else wait)
        if not progress.ready:
            raise _indexing(progress)
        return self.kb.ask(question, turns, tone=tone, use_model=use_model)

    def _waited(self, question: str, wait: float) -> Progress:
        checked_question(question)
        return self.progress(wait)

    def _current_job(self) -> _Job:
        kb = self.kb
        with self._lock:
            number = current(kb.store).number
            if not self._job or (self._job.kb, self._job.version) != (kb, number):
                self._job = _Job(kb, number)
                threading.Thread(target=_prepare, args=(self._job,), daemon=True).start()
            return self._job


def _prepare(job: _Job) -> None:
    try:
        # Whatever fails here fails again in the first real query, whose caller is told.
        with suppress(KbError):
            job.texts = frozenset(Index(Version(job.kb.store, job.version)).keys)
            job.kb.warm_up()
    finally:
        job.finished.set()


def _indexing(progress: Progress) -> IndexNotReady:
    return IndexNotReady(
        f"The search index is still being built: {progress}. This happens once, and takes "
        "minutes on a large site. Try again shortly."
    )
