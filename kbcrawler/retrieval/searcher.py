"""Searching one version: keywords and vectors find passages, and a reranker orders them."""

import math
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
from kbcrawler.providers.embeddings import Vectors
from kbcrawler.providers.search_models import Models, Reader, Reranker
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.keywords import (
    KeywordMatch,
    QueryWord,
    Vocabulary,
    match_keywords,
    weigh_words,
)
from kbcrawler.retrieval.passages import passages_of
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.ranking import (
    KEYWORD_WEIGHT,
    Match,
    Ranking,
    add_relevance,
    first_stage_scores,
    keyword_candidates,
    order,
    second_shortlist,
    shortlist,
    support,
)
from kbcrawler.retrieval.results import Hit, IndexReport
from kbcrawler.retrieval.vectors import VectorCache
from kbcrawler.store.versions import Version
from kbcrawler.terminal import warn
from kbcrawler.text.lexicon import base_language

# The most results of one search.
MAX_RESULTS = 100
# How many passages the reranker reads. It is the slowest step of a search, and the multilingual
# one has twice the layers.
RERANKED, MULTILINGUAL_RERANKED = 30, 20
# How long a failed model is left out before it is tried again.
RETRY_SECONDS = 60
# The most passages, with their words, that a question waits to have indexed: some 10 seconds on two
# cores in English. Hardly a company site has more, so only manuals are searched partially.
QUICKLY_EMBEDDED = 3000
# Of so many best matches, those with an estimated vector are embedded for their final score.
RESCORED = 10
# How many of the best keyword matches a partial search embeds, in a second on two cores. With 80,
# it missed passages that have only the question's commoner words.
CANDIDATES = 200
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
    """Searches one version, indexing it on first use. It is not thread-safe.

    If more passages lack a vector than `may_embed` returns, it leaves them, and searches partially.
    """

    def __init__(
        self, version: Version, models: Models, may_embed: Callable[[], float] = lambda: math.inf
    ) -> None:
        self.version = version
        self.index = Index(version)
        self._models = models
        self._may_embed = may_embed
        self._vectors: VectorCache | None = None
        self._matrix: Vectors | None = None
        self._estimated = np.zeros(self.index.size, np.bool_)
        self._vocabulary: Vocabulary | None = None
        self._failed: dict[str, float] = {}
        self._shortlist_size = RERANKED if self.index.english else MULTILINGUAL_RERANKED
        self._reranker = partial(models.reranker, self.index.english)
        self._relevance = partial(self._scores, self._reranker, "without reranking")

    @property
    def degraded(self) -> bool:
        """Tell whether any search has had to do without a model."""
        return bool(self._failed)

    def prepare(self) -> IndexReport:
        """Fetch the models and embed all that is new. Raises ModelUnavailable."""
        index = self.index
        cache = self._cache()
        embedded, estimated = self._embed(cache) if cache else (0, 0)
        reranker = self._attempt("without reranking", self._reranker)
        return IndexReport(
            version=self.version.number,
            records=len(index.ids),
            passages=index.size,
            embedded=embedded,
            model=cache.embedder.name if cache else None,
            reranker=reranker.name if reranker else None,
            estimated=estimated,
        )

    def load(self) -> VectorCache | None:
        """Load the search models, and embed what a question would wait for.

        Returns the cache if that leaves it incomplete, so that searches are partial.
        """
        if not self.index.size:
            return None
        self._attempt("without reranking", self._reranker)
        return self._attempt("by keywords alone", self._incomplete_cache)

    def is_reranked_by_meaning(self) -> bool:
        """Tell whether embeddings and a reranker both work. Only then is the reader used."""
        return bool(
            self.index.size
            and self._attempt("by keywords alone", self._cache)
            and self._attempt("without reranking", self._reranker)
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
                passage=match.markdown.strip(),
                method=ranking.method,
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
        attempt = partial(self._attempt, "by keywords alone")
        incomplete = attempt(self._incomplete_cache)
        similarity, asked = attempt(lambda: self._by_meaning(question)) or (None, None)
        keywords = match_keywords(index, question, asked or {})
        bonus = np.zeros(index.size, np.float32) if bonus is None else bonus
        left_out = np.zeros(index.size, np.bool_)
        left_out[index.copies] = True
        if language := base_language(language):
            left_out |= (np.array(index.languages) != language)[index.language_of]
        # An endpoint is not called until it is to embed everything, since each call is paid for.
        if incomplete and incomplete.is_local:
            found = np.where(left_out, 0, keywords.scores + bonus)
            chosen = keyword_candidates(found, keywords, index.record_of, CANDIDATES, k)
            meaning = attempt(lambda: self._by_meaning_of(chosen, incomplete, question))
            similarity, asked = meaning or (None, None)
        scores = first_stage_scores(keywords, similarity, asked is not None and not index.english)
        scores[left_out] = -np.inf
        numbers = shortlist(scores + bonus, keywords, index.record_of, self._shortlist_size, k)
        matches = self._matches(numbers, scores, bonus, keywords)
        reranked = self._rerank(question, matches)
        if thorough and reranked:
            strengths = np.array([match.strength + match.bonus for match in matches])
            rest = second_shortlist(numbers, strengths, scores, index.record_of)
            if self._rerank(question, further := self._matches(rest, scores, bonus, keywords)):
                matches += further
                numbers += rest
        if similarity is not None and self._estimated.any():
            attempt(lambda: self._rescore(question, matches, numbers, similarity))
        return Ranking(
            question,
            order(matches, question, self.version.created),
            english=index.english,
            embedded=similarity is not None,
            reranked=reranked,
            keywords=keywords,
            asked=asked,
            rerank=self._relevance,
            read=partial(self._scores, self._models.reader, "without the reader"),
            partial=incomplete is not None,
            site_language=self._language,
        )

    def similarities(self, texts: list[str]) -> list[Vectors]:
        """Score every passage against each text, with no synonyms and no reranker."""

        def by_meaning() -> list[Vectors]:
            if self._incomplete_cache() or not (cache := self._cache()):
                return []
            matrix = self._matrix
            assert matrix is not None
            return [cache.similarity(matrix, vector) for vector in cache.of_questions(texts)]

        meanings = self._attempt("by keywords alone", by_meaning)
        keywords = [match_keywords(self.index, text, {}).scores for text in texts]
        if not meanings:
            return keywords
        return [m + np.float32(KEYWORD_WEIGHT) * k for m, k in zip(meanings, keywords, strict=True)]

    @cached_property
    def _language(self) -> str:
        return base_language(self.version.main_language())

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
                support=support(scores[n - position :][: len(passages[key])], position),
                foreign=bool(keywords.foreign[n]),
            )
            for n, key, position, is_alone in zip(numbers, ids, positions, alone, strict=True)
        ]

    def _cache(self) -> VectorCache | None:
        if not self._vectors and (embedder := self._models.embedder(self.index.english)):
            self._vectors = VectorCache(self.version, self.index, embedder)
        return self._vectors

    def _embed(self, cache: VectorCache) -> tuple[int, int]:
        """Embed the new passages and words. Returns what `VectorCache.fill` does."""
        counts = cache.fill()
        if cache.words:
            self._vocabulary = Vocabulary(self.index, cache.embedder, cache.of_words())
        return counts

    def _incomplete_cache(self) -> VectorCache | None:
        """Embed and read every passage, or return the cache if it lacks too many for that."""
        if self._matrix is None and (cache := self._cache()):
            if cache.missing() > self._may_embed():
                return cache
            self._embed(cache)
            self._matrix, self._estimated = cache.read_all()
        return None

    def _by_meaning(self, question: str) -> tuple[Vectors, dict[str, QueryWord] | None] | None:
        """Return each passage's similarity to the question, and the synonyms of its words."""
        if self._matrix is None or not (cache := self._cache()):
            return None
        vector = cache.of_question(question)
        asked = self._vocabulary.look_up(question, vector) if self._vocabulary else None
        return cache.similarity(self._matrix, vector), asked

    def _by_meaning_of(
        self, candidates: list[int], cache: VectorCache, question: str
    ) -> tuple[Vectors, dict[str, QueryWord]]:
        """Do as `_by_meaning` for the candidates alone. Other passages get minus infinity."""
        vector = cache.of_question(question)
        similarity = np.full(self.index.size, -np.inf, np.float32)
        similarity[candidates] = cache.similarity(cache.read(candidates), vector)
        return similarity, weigh_words(self.index, cache.embedder, question, vector)

    def _rescore(
        self, question: str, matches: list[Match], numbers: list[int], similarity: Vectors
    ) -> None:
        """Replace the estimated similarity of the best matches with the model's own.

        Those vectors are not stored, so that a search neither writes nor waits for a crawl.
        """
        pairs = zip(numbers, matches, strict=True)
        best = sorted(pairs, key=lambda pair: -pair[1].strength - pair[1].bonus)[:RESCORED]
        estimated = {n: match for n, match in best if self._estimated[n]}
        if estimated and (cache := self._cache()):
            vectors = cache.of_texts([match.passage.searched for match in estimated.values()])
            exact = cache.similarity(vectors, cache.of_question(question))
            for (n, match), value in zip(estimated.items(), exact, strict=True):
                match.strength += float(value - similarity[n])

    def _rerank(self, question: str, matches: list[Match]) -> bool:
        texts = [match.passage.searched for match in matches[: self._shortlist_size]]
        if (relevance := self._relevance(question, texts)) is not None:
            add_relevance(matches, relevance, self.index.english)
        return relevance is not None

    def _scores(
        self,
        load: Callable[[], Reranker | Reader | None],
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
