"""Searching one version: keywords and vectors find passages, and a reranker orders them."""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from kbcrawler.content.chunk import DOCUMENT_SOURCE
from kbcrawler.errors import UsageError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Embedder, LocalEmbedder, Vectors
from kbcrawler.providers.search_models import EntailmentReader, Models, Reader, Reranker
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.keywords import KeywordMatch, QueryWord, Vocabulary, match_keywords
from kbcrawler.retrieval.passages import passages_of
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.ranking import (
    KEYWORD_WEIGHT,
    Match,
    Ranking,
    add_relevance,
    first_stage_scores,
    order,
    second_shortlist,
    shortlist,
)
from kbcrawler.retrieval.results import Hit, IndexReport
from kbcrawler.retrieval.vectors import VectorCache
from kbcrawler.store.versions import Version
from kbcrawler.terminal import warn
from kbcrawler.text.lexicon import base_language

# The most results of one search.
MAX_RESULTS = 100
# How many passages the reranker reads. It is the slowest step of a search.
RERANKED = 30
# How long a failed model is left out before it is tried again.
RETRY_SECONDS = 60
T = TypeVar("T")


def checked_question(question: str) -> str:
    """Normalize a question's whitespace. Raises UsageError if it is empty or too long."""
    if len(question) > MAX_QUESTION:
        raise UsageError(f"A question can have up to {MAX_QUESTION} characters.")
    # A byte that the terminal's encoding lacks arrives as a lone surrogate.
    if not (question := " ".join(question.encode(errors="replace").decode().split())):
        raise UsageError("The question is empty.")
    return question


class Searcher:
    """Searches one version, indexing it on first use. It is not thread-safe."""

    def __init__(self, version: Version, models: Models) -> None:
        self.version = version
        self.index = Index(version)
        self._models = models
        self._vectors: tuple[VectorCache, Vectors] | None = None
        self._vocabulary: Vocabulary | None = None
        self._failed: dict[str, float] = {}
        reranker = partial(models.reranker, self.index.english)
        self._relevance = partial(self._scores, reranker, "without reranking")

    @property
    def degraded(self) -> bool:
        """Tell whether any search has had to do without a model."""
        return bool(self._failed)

    def prepare(self) -> IndexReport:
        """Fetch the models and embed all that is new. Raises ModelUnavailable."""
        index = self.index
        embedder = self._models.embedder(index.english)
        embedded = self._embed(embedder)[1] if embedder else 0
        reranker = self._attempt("without reranking", lambda: self._models.reranker(index.english))
        return IndexReport(
            version=self.version.number,
            records=len(index.ids),
            passages=index.size,
            embedded=embedded,
            model=embedder.name if embedder else None,
            reranker=reranker.name if reranker else None,
        )

    def search(
        self, question: str, k: int = 4, language: str | None = None, bonus: Vectors | None = None
    ) -> list[Hit]:
        """Return the best `k` records, each with its best passage, or none if none is close."""
        if not 1 <= k <= MAX_RESULTS:
            raise UsageError(f"k must be from 1 to {MAX_RESULTS}.")
        ranking = self.rank(question, k, language, bonus=bonus)
        if not any(map(ranking.is_close, ranking.matches)):
            return []
        return [
            Hit(
                **asdict(match.record),
                score=round(match.score, 4),
                passage=match.record.content[match.passage.start : match.passage.end].strip(),
                method="hybrid" if ranking.embedded else "keywords",
            )
            for match in ranking.best_of_each_record()[:k]
        ]

    def rank(
        self,
        question: str,
        k: int = 4,
        language: str | None = None,
        *,
        thorough: bool = False,
        bonus: Vectors | None = None,
    ) -> Ranking:
        """Rank passages, best first, from `k` records or more if that many match.

        `thorough` reranks more passages of the best records, because a quote needs the right
        passage and not only the right record. `bonus` is added to each passage's score, and
        not to its strength.
        """
        question, index = checked_question(question), self.index
        if not index.size:
            return Ranking(question)
        meaning = self._attempt("by keywords alone", lambda: self._by_meaning(question))
        similarity, asked = meaning or (None, None)
        keywords = match_keywords(index, question, asked or {})
        scores = first_stage_scores(keywords, similarity, asked is not None and not index.english)
        scores[index.copies] = -np.inf
        if language := base_language(language):
            scores[(np.array(index.languages) != language)[index.language_of]] = -np.inf
        bonus = np.zeros_like(scores) if bonus is None else bonus
        numbers = shortlist(scores + bonus, keywords, index.record_of, RERANKED, k)
        matches = self._matches(numbers, scores, bonus, keywords)
        reranked = self._rerank(question, matches)
        if thorough and reranked:
            strengths = np.array([match.strength + match.bonus for match in matches])
            rest = second_shortlist(numbers, strengths, scores, index.record_of)
            if self._rerank(question, further := self._matches(rest, scores, bonus, keywords)):
                matches += further
        # A site in several languages gets the better reader for its English questions.
        own = {base_language(match.record.language) for match in matches if not match.foreign}
        reads_english = index.english or (own == {"en"} and question.isascii())
        reader = partial(self._models.reader, reads_english)
        return Ranking(
            question,
            order(matches, question, self.version.created),
            english=index.english,
            embedded=similarity is not None,
            reranked=reranked,
            keywords=keywords,
            asked=asked,
            rerank=self._relevance,
            read=partial(self._scores, reader, "without the reader"),
            reads_english=reads_english,
        )

    def similarities(self, texts: list[str]) -> list[Vectors]:
        """Score every passage against each text, with no synonyms and no reranker."""

        def by_meaning() -> list[Vectors]:
            if not (vectors := self._passage_vectors()):
                return []
            cache, matrix = vectors
            return [cache.similarity(matrix, vector) for vector in cache.of_questions(texts)]

        meanings = self._attempt("by keywords alone", by_meaning)
        keywords = [match_keywords(self.index, text, {}).scores for text in texts]
        if not meanings:
            return keywords
        return [m + np.float32(KEYWORD_WEIGHT) * k for m, k in zip(meanings, keywords, strict=True)]

    @cached_property
    def page_of(self) -> NDArray[np.intp]:
        """For each passage, a number that stands for its page."""
        sources = self.version.record_sources()
        pages = np.unique([sources[key] for key in self.index.ids], return_inverse=True)[1]
        return pages[self.index.record_of]

    def _matches(
        self, numbers: list[int], scores: Vectors, bonus: Vectors, keywords: KeywordMatch
    ) -> list[Match]:
        index = self.index
        ids = [index.ids[index.record_of[n]] for n in numbers]
        records = self.version.records_by_id(set(ids))
        passages = {key: passages_of(record) for key, record in records.items()}
        positions = [int(n - index.first_passage[index.record_of[n]]) for n in numbers]
        # A line of the owner's is quoted alone, since its neighbours may be copies of the site.
        alone = [records[key].source == DOCUMENT_SOURCE for key in ids]
        return [
            Match(
                record=records[key],
                passages=[passages[key][position]] if is_alone else passages[key],
                position=0 if is_alone else position,
                coverage=float(keywords.coverage[n]),
                identifiers=int(keywords.identifiers[n]),
                strength=float(scores[n]),
                bonus=float(bonus[n]),
                foreign=bool(keywords.foreign[n]),
            )
            for n, key, position, is_alone in zip(numbers, ids, positions, alone, strict=True)
        ]

    def _embed(self, embedder: Embedder) -> tuple[VectorCache, int]:
        """Embed the new passages, and return the cache and how many they were."""
        cache = VectorCache(self.version, self.index, embedder)
        embedded = cache.fill()
        # An endpoint would charge for every word, and make each question wait for a second call.
        if isinstance(embedder, LocalEmbedder) and self.index.vocabulary:
            vectors = cache.of_words(self.index.spellings(self.index.vocabulary.values()))
            self._vocabulary = Vocabulary(self.index, embedder, vectors)
        return cache, embedded

    def _passage_vectors(self) -> tuple[VectorCache, Vectors] | None:
        if self._vectors is None and (embedder := self._models.embedder(self.index.english)):
            cache, _ = self._embed(embedder)
            self._vectors = cache, cache.read(range(self.index.size))
        return self._vectors

    def _by_meaning(self, question: str) -> tuple[Vectors, dict[str, QueryWord] | None] | None:
        """Return each passage's similarity to the question, and the synonyms of its words."""
        if not (vectors := self._passage_vectors()):
            return None
        cache, matrix = vectors
        vector = cache.of_question(question)
        asked = self._vocabulary.look_up(question, vector) if self._vocabulary else None
        return cache.similarity(matrix, vector), asked

    def _rerank(self, question: str, matches: list[Match]) -> bool:
        texts = [match.passage.searched for match in matches[:RERANKED]]
        if (relevance := self._relevance(question, texts)) is not None:
            add_relevance(matches, relevance, self.index.english)
        return relevance is not None

    def _scores(
        self,
        load: Callable[[], Reranker | Reader | EntailmentReader | None],
        otherwise: str,
        question: str,
        texts: Sequence[str],
    ) -> Vectors | None:
        def score() -> Vectors | None:
            model = load() if texts else None
            return model.score(question, texts) if model else None

        return self._attempt(otherwise, score)

    def _attempt(self, otherwise: str, step: Callable[[], T]) -> T | None:
        """Run a step. If its model fails, skip it for a while, so that not every query waits."""
        if time.monotonic() < self._failed.get(otherwise, 0):
            return None
        try:
            return step()
        except ModelUnavailable as error:
            warn(f"{error} Searching {otherwise}.")
            self._failed[otherwise] = time.monotonic() + RETRY_SECONDS
            return None
