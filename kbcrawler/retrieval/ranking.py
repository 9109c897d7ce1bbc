"""From the signals about each passage to one order.

Scores are on the scale of a cosine, and the signals are added to it. Fusing ranks instead would
let weak keyword matches count as much as strong ones.
"""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
from numpy.typing import NDArray

from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.providers.embeddings import Vectors
from kbcrawler.retrieval.keywords import KeywordMatch
from kbcrawler.retrieval.passages import Passage

KEYWORD_WEIGHT = 0.2
RERANKER_WEIGHT = 0.025
# For a post or a listing. A post of today has half of it.
POST_PENALTY = 0.1
# The company document repeats the pages, and a page is the better source.
DOCUMENT_PENALTY = 0.03
# A page that is within this of an old post is taken to speak of the same thing.
SAME_TOPIC = 0.2
_IDENTIFIER_PLACES = 5
_DATED = ("post", "listing")


@dataclass(slots=True, kw_only=True)
class Match:
    """The passage `position` of a record's `passages`.

    `strength` is how well it matches the question, and `score` what decides its place.
    """

    record: Chunk
    passages: list[Passage]
    position: int
    identifiers: int
    strength: float
    score: float = 0.0
    old: bool = False

    @property
    def passage(self) -> Passage:
        return self.passages[self.position]


@dataclass
class Ranking:
    question: str
    matches: list[Match] = field(default_factory=list)
    english: bool = True
    embedded: bool = False
    reranked: bool = False
    keywords: KeywordMatch | None = None

    def best_of_each_record(self) -> list[Match]:
        best: dict[str, Match] = {}
        for match in self.matches:
            best.setdefault(match.record.id, match)
        return list(best.values())


def first_scores(keywords: KeywordMatch, similarity: Vectors | None) -> Vectors:
    """A passage that is out of the question scores minus infinity."""
    if similarity is None:
        return np.where(keywords.scores > 0, keywords.scores, -np.inf)
    return similarity + np.float32(KEYWORD_WEIGHT) * keywords.scores


def shortlist(
    scores: Vectors, keywords: KeywordMatch, record_of: NDArray[np.int64], size: int, records: int
) -> list[int]:
    """The best `size` passages, then the best of further records until there are `records`.

    The best few that hold the question's identifiers come first, whatever they score.
    """
    best = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    held = keywords.identifiers[best]
    chosen = best[held == held.max(initial=1)][:_IDENTIFIER_PLACES].tolist()
    seen = set(record_of[chosen])
    for n in best:
        if len(chosen) >= size and len(seen) >= records:
            break
        if record_of[n] not in seen or (len(chosen) < size and n not in chosen):
            chosen.append(int(n))
            seen.add(record_of[n])
    return list(chosen)


def add_relevance(matches: list[Match], relevance: Vectors) -> None:
    """Those past the end of `relevance`, which the reranker has not read, get its lowest."""
    padded = np.pad(relevance, (0, len(matches) - len(relevance)), "minimum")
    for match, log_odds in zip(matches, padded, strict=True):
        match.strength += RERANKER_WEIGHT * float(log_odds)


def order(matches: list[Match], question: str, today: str) -> list[Match]:
    for match in matches:
        record = match.record
        match.score = match.strength
        if record.source == DOCUMENT_SOURCE:
            match.score -= DOCUMENT_PENALTY
        elif record.kind in _DATED and not _asked_for(record, question):
            years = _age_in_years(record, today)
            match.score -= POST_PENALTY * (1 if years is None else 1 - 0.5 ** (1 + years))
            match.old = years is not None and years >= 1
    matches = sorted(matches, key=lambda match: -match.score)
    if matches and matches[0].old:
        close = (m for m in matches if m.score > matches[0].score - SAME_TOPIC)
        _put_first(matches, next((m for m in close if m.record.kind not in _DATED), None))
    _put_first(matches, max(matches, key=lambda match: match.identifiers, default=None))
    return matches


def _put_first(matches: list[Match], match: Match | None) -> None:
    if match and match is not matches[0]:
        match.score = matches[0].score + 0.001
        matches.sort(key=lambda other: -other.score)


def _asked_for(post: Chunk, question: str) -> bool:
    return bool(post.published and post.published[:4] in question)


def _age_in_years(record: Chunk, today: str) -> float | None:
    try:
        age = date.fromisoformat(today[:10]) - date.fromisoformat((record.published or "")[:10])
    except ValueError:
        return None
    return max(0, age.days) / 365
