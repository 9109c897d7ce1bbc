"""Combines the keyword, embedding and reranker scores of passages into one ranking.

Scores are on the scale of a cosine, and the signals are added to it. Fusing ranks instead would
let weak keyword matches count as much as strong ones.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kbcrawler.content.chunk import Chunk
from kbcrawler.providers.embeddings import Vectors
from kbcrawler.retrieval.keywords import KeywordMatch, QueryWord
from kbcrawler.retrieval.passages import PASSAGE_CHARACTERS, Passage
from kbcrawler.text.lexicon import base_language

# The local multilingual model was trained on paraphrases, not on questions, and needs more help.
KEYWORD_WEIGHT, MULTILINGUAL_KEYWORD_WEIGHT = 0.2, 0.35
# The multilingual reranker's log-odds spread less, and it is further ahead of its embeddings.
RERANKER_WEIGHT, MULTILINGUAL_RERANKER_WEIGHT = 0.025, 0.06
# For a passage in another language than the question, which is often a translation.
FOREIGN_PENALTY = 0.1
# A foreign passage is taken for a translation if one in a better language scores within this.
_TRANSLATED = 0.3
# For a post or a listing. A post of today has half of it, and one of the year that a question
# names gains as much.
POST_PENALTY = 0.1
# Terms and reviews touch on every topic, and seldom are what a visitor is after. The second
# penalty is for a record that is all quotations.
_LEGAL_PENALTY, _QUOTATION_PENALTY = 0.1, 0.2
_QUOTATION = re.compile(r'(?m)^[ -]*>.*|(?<!\S)[*_]*[“«„"][^”»“«„"\n]{40,}')
# The weight of a record's next best passage. A match by chance tends to stand alone.
_SUPPORT_WEIGHT = 0.3
# The weight of the logarithm of a passage's length, which says no more beyond these characters.
_LENGTH_WEIGHT, _SHORTEST, _LONGEST = 0.05, 10, 400
# From this age in years, a page on the same topic goes before a post.
OLD_YEARS = 0.5
# A page is on an old post's topic if it scores within SAME_TOPIC of it, or if it scores above
# GOOD_MATCH and has the same words of the question.
SAME_TOPIC, GOOD_MATCH = 0.2, 0.3
# A match that is moved to the top scores this much over the next, so that scores stay in order.
_LEAD = 0.001
# Places on the reranker's shortlist: those kept for identifier and keyword matches, which
# embeddings may miss, and the most for one record, so that a long page does not fill the list.
_IDENTIFIER_PLACES, _KEYWORD_PLACES, _PLACES_PER_RECORD = 5, 6, 2
# A second pass reranks this many more passages of so many top records, to find the best quote.
_READ_RECORDS, _READ_PASSAGES = 4, 8
_DATED = ("post", "listing")
# An old post is quoted beside a current page only if it leads by this many times `SAME_TOPIC`.
_OLD_POST_LEAD = 2
# A weaker match with no word of the question is unrelated: 1% of right ones are weaker, or fewer. A
# reranker lowers the strength of unrelated passages, so without one the limit is higher.
_CLOSE, _MULTILINGUAL_CLOSE, _UNRERANKED_CLOSE = -0.07, -0.03, 0.12

# Scores passages for a question. It gives None if its model is turned off or cannot be loaded.
Scorer = Callable[[str, Sequence[str]], Vectors | None]


@dataclass(slots=True, kw_only=True)
class Match:
    """A passage that matched a question: number `position` of its record's `passages`.

    `strength` is how well it matches the question, and `score` what decides its place.
    `bonus` is the part of `score` that it has for being on the topic of earlier turns.
    `relevance` is the reranker's log-odds, which are a part of `strength`. `support` is how much
    better its record's best other passage matches. A `foreign` match is not in the question's
    language.
    """

    record: Chunk
    passages: list[Passage]
    position: int
    coverage: float
    identifiers: int
    strength: float
    bonus: float = 0.0
    relevance: float = 0.0
    support: float = 0.0
    score: float = 0.0
    old: bool = False
    foreign: bool = False

    @property
    def passage(self) -> Passage:
        """Return the passage that matched."""
        return self.passages[self.position]

    @property
    def markdown(self) -> str:
        """Return the passage as its record has it."""
        return self.record.content[self.passage.start : self.passage.end]

    def is_superseded_by(self, other: "Match") -> bool:
        """Tell whether this is an old post, and `other` a current page on its topic."""
        is_same_topic = self.strength < other.strength + _OLD_POST_LEAD * SAME_TOPIC
        return self.old and not other.old and is_same_topic


def unscored(question: str, passages: Sequence[str]) -> None:
    """Stand in for a model that is not used."""


@dataclass
class Ranking:
    """The matches for a question, best first, and how they were scored.

    `asked` is None unless the question's words were looked up in the site's vocabulary.
    `rerank` and `read` run the reranker and the reader, and may be called from any thread.
    A `partial` ranking is of only the passages that keywords found.
    """

    question: str
    matches: list[Match] = field(default_factory=list)
    english: bool = True
    embedded: bool = False
    reranked: bool = False
    keywords: KeywordMatch | None = None
    asked: dict[str, QueryWord] | None = None
    rerank: Scorer = unscored
    read: Scorer = unscored
    partial: bool = False
    site_language: str = ""

    @property
    def method(self) -> Literal["hybrid", "keywords", "partial"]:
        """Name the way in which the matches were found."""
        return "partial" if self.partial else "hybrid" if self.embedded else "keywords"

    def is_close(self, match: Match) -> bool:
        """Tell whether a match has anything to do with the question or the conversation."""
        least = _CLOSE if self.english else _MULTILINGUAL_CLOSE
        if self.embedded and not self.reranked:
            least = _UNRERANKED_CLOSE
        return match.coverage > 0 or match.strength + match.bonus >= least

    def for_reader_of(self, language: str) -> "Ranking":
        """Mark as foreign the matches in other languages, if this one fits the question too.

        The keywords leave that open when the question's words are names, or much alike in both.
        """
        is_own = [base_language(match.record.language) == language for match in self.matches]
        pairs = list(zip(self.matches, is_own, strict=True))
        if not any(own and not match.foreign for match, own in pairs):
            return self
        return replace(self, matches=[replace(match, foreign=not own) for match, own in pairs])

    def is_translation(self, match: Match) -> bool:
        """Tell whether a foreign match has one about as good in a language that goes before it.

        The question's language goes first, and then the site's main one.
        """
        if not (place := self._language_place(match)):
            return False
        least = match.strength - _TRANSLATED
        return any(self._language_place(x) < place and x.strength >= least for x in self.matches)

    def _language_place(self, match: Match) -> int:
        return match.foreign * (1 + (base_language(match.record.language) != self.site_language))

    def best_of_each_record(self) -> list[Match]:
        """Return the best match of each record, in order."""
        best: dict[str, Match] = {}
        for match in self.matches:
            best.setdefault(match.record.id, match)
        return list(best.values())


def first_stage_scores(
    keywords: KeywordMatch, similarity: Vectors | None, multilingual: bool
) -> Vectors:
    """Combine keyword and embedding scores. A passage that cannot match gets minus infinity."""
    if similarity is None:
        return np.where(keywords.scores > 0, keywords.scores, -np.inf)
    weight = MULTILINGUAL_KEYWORD_WEIGHT if multilingual else KEYWORD_WEIGHT
    return (
        similarity
        + np.float32(weight) * keywords.scores
        - np.float32(FOREIGN_PENALTY) * keywords.foreign
    )


def shortlist(
    scores: Vectors, keywords: KeywordMatch, record_of: NDArray[np.int64], size: int, records: int
) -> list[int]:
    """Choose the passages to rerank: the best `size`, then more until `records` records are in.

    A few places go to those with the question's identifiers, and to the best by keywords alone.
    """
    best = np.argsort(-scores, kind="stable")[: np.isfinite(scores).sum()]
    held, by_words = keywords.identifiers[best], keywords.scores[best]
    least = np.sort(by_words)[-_KEYWORD_PLACES:].min(initial=np.inf)  # a stable sort of all is slow
    wordiest = np.flatnonzero(by_words >= least)
    wordiest = wordiest[np.argsort(-by_words[wordiest], kind="stable")[:_KEYWORD_PLACES]]
    reserved = [*best[held == held.max(initial=1)][:_IDENTIFIER_PLACES], *best[wordiest]]
    chosen = dict.fromkeys(map(int, reserved))
    places = Counter(record_of[n] for n in chosen)
    for n in best:
        if len(chosen) >= size and len(places) >= records:
            break
        most = _PLACES_PER_RECORD if len(chosen) < size else 1
        if n not in chosen and places[record_of[n]] < most:
            chosen[int(n)] = None
            places[record_of[n]] += 1
    return list(chosen)


def keyword_candidates(
    scores: Vectors, keywords: KeywordMatch, record_of: NDArray[np.int64], size: int, records: int
) -> list[int]:
    """Choose the passages that a partial search embeds, of those that score above 0.

    They are the best `size`, and those that `shortlist` needs for identifiers and for `records`.
    """
    scores = np.where(scores > 0, scores, -np.inf)
    best = np.argsort(-scores, kind="stable")[: min(size, np.isfinite(scores).sum())]
    return sorted({*best.tolist(), *shortlist(scores, keywords, record_of, 0, records)})


def second_shortlist(
    read: list[int], strengths: Vectors, scores: Vectors, record_of: NDArray[np.int64]
) -> list[int]:
    """Choose more passages to rerank, from the records that came out best in the first round."""
    records = list(dict.fromkeys(record_of[read][np.argsort(-strengths, kind="stable")]))
    unread = np.setdiff1d(np.flatnonzero(np.isin(record_of, records[:_READ_RECORDS])), read)
    unread = unread[np.isfinite(scores[unread])]
    return list(unread[np.argsort(-scores[unread], kind="stable")][:_READ_PASSAGES].tolist())


def support(scores: Vectors, position: int) -> float:
    """Return by how much the best other passage of a record beats one, given the scores of all."""
    others = np.delete(scores, position)
    others = others[np.isfinite(others)]
    return float(others.max() - scores[position]) if len(others) else 0


def add_relevance(matches: list[Match], relevance: Vectors, english: bool) -> None:
    """Add the reranker's scores to the matches. Those that it did not read get its lowest."""
    weight = RERANKER_WEIGHT if english else MULTILINGUAL_RERANKER_WEIGHT
    padded = np.pad(relevance, (0, len(matches) - len(relevance)), "minimum")
    for match, log_odds in zip(matches, padded, strict=True):
        match.relevance = float(log_odds)
        match.strength += weight * match.relevance


def order(matches: list[Match], question: str, today: str) -> list[Match]:
    """Sort the matches, with penalties for terms, reviews, and posts by their age.

    The match with most of the question's identifiers goes first.
    """
    for match in matches:
        record = match.record
        match.score = match.strength + match.bonus + _SUPPORT_WEIGHT * match.support + _prior(match)
        if record.kind in _DATED and _asked_for(record, question):
            match.score += POST_PENALTY / 2
        elif record.kind in _DATED:
            years = _age_in_years(record, today)
            match.score -= POST_PENALTY * (1 if years is None else 1 - 0.5 ** (1 + years))
            match.old = years is None or years >= OLD_YEARS
    matches = sorted(matches, key=lambda match: -match.score)
    if matches and matches[0].old:
        _put_first(matches, _successor(matches))
    _put_first(matches, max(matches, key=lambda match: match.identifiers, default=None))
    return matches


def _prior(match: Match) -> float:
    """Score how likely a passage is to be wanted, whatever the question."""
    record, length = match.record, min(max(len(match.passage.text), _SHORTEST), _LONGEST)
    quoted = sum(map(len, _QUOTATION.findall(record.content))) / len(record.content)
    return (
        _LENGTH_WEIGHT * math.log(length / PASSAGE_CHARACTERS)
        - _LEGAL_PENALTY * (record.kind == "legal")
        - _QUOTATION_PENALTY * quoted
    )


def _successor(matches: list[Match]) -> Match | None:
    post = matches[0]
    pages = (
        page
        for page in matches
        if page.record.kind not in _DATED
        and (
            page.score > post.score - SAME_TOPIC
            or (page.score > GOOD_MATCH and page.coverage >= post.coverage)
        )
    )
    return next(pages, None)


def _put_first(matches: list[Match], match: Match | None) -> None:
    if match and match is not matches[0]:
        match.score = matches[0].score + _LEAD
        matches.sort(key=lambda other: -other.score)


def _asked_for(post: Chunk, question: str) -> bool:
    return bool(post.published and post.published[:4] in question)


def _age_in_years(record: Chunk, today: str) -> float | None:
    try:
        age = date.fromisoformat(today[:10]) - date.fromisoformat((record.published or "")[:10])
    except ValueError:
        return None
    return max(0, age.days) / 365
