"""Indexing in the background, so that a server can say what a question is waiting for."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field

from kbcrawler.api import Answer, Hit, KnowledgeBase
from kbcrawler.errors import KbError
from kbcrawler.providers.search_models import OFF, Models
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.searcher import Searcher, checked_question
from kbcrawler.store.search_index import embedded_texts
from kbcrawler.store.versions import Version, current

# Half of the minute after which many clients give up.
PATIENCE = 30.0


@dataclass(frozen=True)
class Progress:
    """`done` of `total` passages are embedded. Both are 0 until they have been counted."""

    ready: bool
    done: int = 0
    total: int = 0

    def __str__(self) -> str:
        if 0 < self.done < self.total:
            return f"{self.done:,} of {self.total:,} passages are embedded"
        return "loading the search models" if self.total else "reading the pages"


class Indexing(KbError):
    """The index is not ready yet. The same call will work later."""


@dataclass
class _Job:
    version: int
    finished: threading.Event = field(default_factory=threading.Event)
    texts: frozenset[bytes] | None = None


class Readiness:
    """Searches and asks, waiting no longer than `patience` seconds for the index."""

    def __init__(self, kb: KnowledgeBase, patience: float = PATIENCE) -> None:
        self.kb = kb
        self.patience = patience
        self._job: _Job | None = None
        self._lock = threading.Lock()

    @property
    def busy(self) -> bool:
        return bool(self._job and not self._job.finished.is_set())

    def progress(self, wait: float = 0) -> Progress:
        """Starts to index the current version, if that is new."""
        job = self._current_job()
        if job.finished.wait(wait):
            return Progress(ready=True)
        if not job.texts:
            return Progress(ready=False)
        store = self.kb.store
        newest = "SELECT model FROM search_vectors ORDER BY rowid DESC LIMIT 1"
        row = store.db.execute(newest).fetchone()
        done = len(job.texts & embedded_texts(store, row[0])) if row else 0
        return Progress(ready=False, done=done, total=len(job.texts))

    def search(
        self, query: str, k: int, language: str | None = None, wait: float | None = None
    ) -> list[Hit]:
        """By keywords, as each hit's `method` says, while the embeddings are being made."""
        progress = self._waited(query, wait)
        if progress.ready:
            return self.kb.search(query, k, language)
        if not progress.total:
            raise _indexing(progress)
        keywords = Searcher(current(self.kb.store), Models({"KB_EMBEDDING_MODEL": OFF}))
        return keywords.search(query, k, language)

    def ask(self, question: str, wait: float | None = None) -> Answer:
        """Never from half an index, which would decline what the site does answer."""
        progress = self._waited(question, wait)
        if not progress.ready:
            raise _indexing(progress)
        return self.kb.ask(question)

    def _waited(self, question: str, wait: float | None) -> Progress:
        checked_question(question)
        return self.progress(self.patience if wait is None else wait)

    def _current_job(self) -> _Job:
        number = current(self.kb.store).number
        with self._lock:
            if not self._job or self._job.version != number:
                self._job = _Job(number)
                threading.Thread(target=self._prepare, args=(self._job,), daemon=True).start()
            return self._job

    def _prepare(self, job: _Job) -> None:
        try:
            # Whatever fails here fails again in the first real query, whose caller is told.
            with suppress(KbError):
                job.texts = frozenset(Index(Version(self.kb.store, job.version)).keys)
                self.kb.search("about", 1)
        finally:
            job.texts = None
            job.finished.set()


def _indexing(progress: Progress) -> Indexing:
    return Indexing(
        f"The search index is still being built: {progress}. This happens once, and takes "
        "minutes on a large site. Try again shortly."
    )
