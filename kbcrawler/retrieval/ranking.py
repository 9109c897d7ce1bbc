"""From the signals about each passage to one order."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from kbcrawler.content.chunk import Chunk
from kbcrawler.providers.embeddings import Vectors
from kbcrawler.retrieval.keywords import KeywordMatch
from kbcrawler.retrieval.passages import Passage

KEYWORD_WEIGHT = 0.3
RERANKER_WEIGHT = 0.03
IDENTIFIER_BONUS = 1.0


@dataclass(slots=True, kw_only=True)
class Match:
    """`similarity` is the embeddings' cosine, and `relevance` the reranker's log-odds."""

    record: Chunk
    passage: Passage
    first_score: float
    keywords: float
    identifiers: int
    similarity: float | None
    relevance: float | None = None
    score: float = 0.0

    @property
    def quote(self) -> str:
        return self.record.content[self.passage.start : self.passage.end].strip("\n")


@dataclass
class Ranking:
    question: str
    matches: list[Match] = field(default_factory=list)
    embedded: bool = False
    unknown_words: list[str] = field(default_factory=list)
    unknown_identifiers: list[str] = field(default_factory=list)

    def best_of_each_record(self) -> list[Match]:
        best: dict[str, Match] = {}
        for match in self.matches:
            best.setdefault(match.record.id, match)
        return list(best.values())


def first_scores(keywords: KeywordMatch, similarity: Vectors | None) -> Vectors:
    """A passage that is out of the question scores minus infinity."""
    scores = KEYWORD_WEIGHT * keywords.scores + IDENTIFIER_BONUS * keywords.identifiers
    return np.where(scores > 0, scores, -np.inf) if similarity is None else scores + similarity


def shortlist(scores: Vectors, record_of: NDArray[np.int64], size: int, records: int) -> list[int]:
    """The best `size` passages, and then the best of further records until there are enough."""
    chosen: list[int] = []
    seen: set[int] = set()
    for n in np.argsort(-scores, kind="stable"):
        if scores[n] == -np.inf or (len(chosen) >= size and len(seen) >= records):
            break
        if len(chosen) < size or record_of[n] not in seen:
            chosen.append(int(n))
            seen.add(record_of[n])
    return chosen


def order(matches: list[Match], today: str) -> list[Match]:
    lowest = min((m.relevance for m in matches if m.relevance is not None), default=0.0)
    for match in matches:
        relevance = lowest if match.relevance is None else match.relevance
        match.score = match.first_score + RERANKER_WEIGHT * relevance
    return sorted(matches, key=lambda match: -match.score)
