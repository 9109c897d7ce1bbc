"""The vectors of a version's passages, words and records, cached by model and text."""

import copy
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from kbcrawler.errors import UsageError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Embedder, LocalEmbedder, Vectors, unit
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.passages import passages_of, text_key
from kbcrawler.store import search_index as tables
from kbcrawler.store.database import Store, digest
from kbcrawler.store.versions import Version

_STORED = "<f2"
# Vectors are stored after each batch of this size, so an interrupted run loses little.
_TEXTS_PER_CALL = 32
# Vectors are read in batches of this size, which bounds the memory used beside the matrix.
_VECTORS_PER_READ = 5000
# Seconds between updates of the progress bar in a log, which keeps every one of them.
_LOG_PROGRESS_SECONDS = 30
# Two vectors of one text with a higher cosine are from one model, and differ only by rounding.
_SAME_MODEL = 0.95
# The highest cosine taken as that of unrelated texts, which leaves a range for real matches.
_HIGHEST_FLOOR = 0.9
# About so many single words are embedded in the time of one passage.
_WORDS_PER_PASSAGE = 8
_SAMPLES = [
    "Our office is open from nine to five, and orders over 50 euros ship free.",
    "The volcano last erupted before anyone lived on the island.",
    "A minor chord has a flattened third.",
]
T = TypeVar("T")


def _with_progress(items: Collection[T], name: str) -> Iterator[list[T]]:
    if not items:
        return
    from tqdm import tqdm

    pause = 1 if sys.stderr.isatty() else _LOG_PROGRESS_SECONDS
    with tqdm(
        total=len(items), desc="Embedding", unit=f" {name}", delay=1, mininterval=pause
    ) as bar:
        for batch in tables.batches(items, _TEXTS_PER_CALL):
            yield batch
            bar.update(len(batch))


class VectorCache:
    """Embeds a version's texts with one model, and caches the vectors in the store."""

    def __init__(self, version: Version, index: Index, embedder: Embedder) -> None:
        self._version = version
        self._index = index
        self.embedder = embedder
        self.is_local = isinstance(embedder, LocalEmbedder)
        # An endpoint would charge for every word, and make each question wait for a second call.
        self.words = index.spellings(index.vocabulary.values()) if self.is_local else []
        sample, *unrelated = embedder.embed(_SAMPLES)
        self.dimension = len(sample)
        self.model = self._identify(sample)
        self._floor = float(np.clip(np.mean(np.dot(unrelated, sample)), 0, _HIGHEST_FLOOR))

    def _identify(self, sample: Vectors) -> str:
        """Name the model by a sample vector, since an endpoint may swap models under one name."""
        store, name = self._version.store, self.embedder.identity
        known = tables.read_samples(store, name)
        for model, stored in known.items():
            before = np.frombuffer(stored, _STORED)
            if before.shape == sample.shape and before @ sample > _SAME_MODEL:
                return model
        stored = sample.astype(_STORED).tobytes()
        model = f"{name} {digest(stored)[:8]}"
        tables.write_sample(store, name, model, stored)
        return model

    def connected_to(self, store: Store) -> Self:
        """Return this cache on another connection to its store, for another thread to use."""
        other = copy.copy(self)
        other._version = Version(store, self._version.number)
        return other

    def missing(self) -> float:
        """Count the passages that lack a vector. A word counts as a part of one."""
        known = tables.embedded_texts(self._version.store, self.model)
        words = sum(text_key(word) not in known for word in self.words)
        return len(set(self._index.keys) - known) + words / _WORDS_PER_PASSAGE

    def fill(
        self, records: Iterable[int] | None = None, pause: Callable[[], None] = lambda: None
    ) -> int:
        """Embed what these records, or all, still lack. Returns how many texts that was.

        `pause` is called before each batch.
        """
        index, store = self._index, self._version.store
        known = tables.embedded_texts(store, self.model)
        numbers: Iterable[int] = range(index.size)
        if records is not None:
            numbers = (n for record in records for n in index.passage_numbers(record))
        missing = {index.keys[n]: n for n in numbers if index.keys[n] not in known}
        for batch in _with_progress(missing.values(), "passages"):
            pause()
            self._embed(batch)
        return len(missing)

    def of_passages(self, numbers: Sequence[int]) -> Vectors:
        """Return a vector for each of a few passages, embedding those that the cache lacks."""
        self._embed(numbers)
        return self.read(numbers)

    def of_words(self) -> Vectors:
        """Return a vector for each of `words`, embedding those that the cache lacks."""
        keys = [text_key(word) for word in self.words]
        texts = dict(zip(keys, self.words, strict=True))
        found = tables.read_vectors(self._version.store, self.model, texts)
        for batch in _with_progress([key for key in texts if key not in found], "words"):
            found |= self._store({key: texts[key] for key in batch})
        rows = np.frombuffer(b"".join(found[key] for key in keys), _STORED)
        return rows.reshape(len(keys), self.dimension).astype(np.float32)

    def _embed(self, numbers: Sequence[int]) -> None:
        index, store = self._index, self._version.store
        wanted = {index.keys[n] for n in numbers}
        wanted -= tables.read_vectors(store, self.model, wanted).keys()  # another process's work
        ids = {index.ids[index.record_of[n]] for n in numbers if index.keys[n] in wanted}
        records = self._version.records_by_id(ids)
        passages = (passage for record in records.values() for passage in passages_of(record))
        if texts := {p.key: p.searched for p in passages if p.key in wanted}:
            self._store(texts)

    def _store(self, texts: dict[bytes, str]) -> dict[bytes, bytes]:
        vectors = self._checked(self.embedder.embed(list(texts.values()))).astype(_STORED)
        rows = dict(zip(texts, (vector.tobytes() for vector in vectors), strict=True))
        tables.write_vectors(self._version.store, self.model, rows.items())
        return rows

    def of_question(self, question: str) -> Vectors:
        """Embed a question. Its vector is not cached."""
        return np.asarray(self.of_questions([question])[0])

    def of_questions(self, questions: Sequence[str]) -> Vectors:
        """Embed several questions in one call."""
        return self._checked(self.embedder.embed(questions, questions=True))

    def similarity(self, matrix: Vectors, vector: Vectors) -> Vectors:
        """Return cosines, rescaled so that unrelated texts are near 0 and not, say, 0.7."""
        # Not @, whose threads would go on spinning while the reranker needs the cores.
        return np.asarray((np.vecdot(matrix, vector) - self._floor) / (1 - self._floor))

    def _checked(self, vectors: Vectors) -> Vectors:
        if vectors.shape[1] != self.dimension:
            raise ModelUnavailable(f"The vectors of {self.embedder.name} changed their size.")
        return vectors

    def read(self, numbers: Sequence[int]) -> Vectors:
        """Read the cached vectors of passages. Call `fill` first."""
        matrix = np.empty((len(numbers), self.dimension), np.float32)
        for start in range(0, len(numbers), _VECTORS_PER_READ):
            keys = [self._index.keys[n] for n in numbers[start : start + _VECTORS_PER_READ]]
            found = tables.read_vectors(self._version.store, self.model, keys)
            if len(found) < len(set(keys)):  # another process has just cleaned up
                self.fill()
                found = tables.read_vectors(self._version.store, self.model, keys)
            rows = np.frombuffer(b"".join(found[key] for key in keys), _STORED)
            matrix[start : start + len(keys)] = rows.reshape(len(keys), self.dimension)
        return matrix


@dataclass(frozen=True)
class RecordVectors:
    """An iterable of each record's id and vector, in the version's order.

    `model` is the name under which to embed a question. `identity` changes whenever vectors
    stop being comparable with those given before.
    """

    model: str
    identity: str
    dimension: int
    _vectors: Iterator[tuple[str, list[float]]]

    def __iter__(self) -> Iterator[tuple[str, list[float]]]:
        return self._vectors


def record_vectors(
    version: Version, ids: Iterable[str] | None = None, models: Models | None = None
) -> RecordVectors:
    """Compute a unit vector for each record, or each of `ids`: the mean of its passages'.

    A small model reads less than a chunk, so this sees more than embedding the chunk would.
    Nothing is embedded until the result is iterated. Raises ModelUnavailable.
    """
    index = Index(version)
    embedder = (models or Models()).embedder(index.english)
    if embedder is None:
        raise UsageError("Vectors need an embedding model, and KB_EMBEDDING_MODEL is none.")
    cache = VectorCache(version, index, embedder)
    wanted = set(index.ids if ids is None else ids)
    records = [n for n, record_id in enumerate(index.ids) if record_id in wanted]

    def stream() -> Iterator[tuple[str, list[float]]]:
        cache.fill(records)
        for n in records:
            yield index.ids[n], unit(cache.read(index.passage_numbers(n)).mean(axis=0)).tolist()

    return RecordVectors(embedder.name, cache.model, cache.dimension, stream())
