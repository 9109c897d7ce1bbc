"""Keyword search: BM25, with query expansion from the site's own vocabulary."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from kbcrawler.providers.embeddings import Embedder, Vectors, unit
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.terms import (
    exact_term,
    identifiers,
    is_identifier,
    is_plain_word,
    plain_codes,
)
from kbcrawler.text.words import is_stop_word, search_words

# A word of the site starts to count as a synonym at this closeness, and counts fully at 1.
LEAST_CLOSENESS = 0.35
# About how close a word that a large site lacks is to the nearest one that it has.
_USUAL_CLOSENESS = 0.5
# The most synonyms tried for a word. Each costs a read of its postings.
MAX_SYNONYMS = 10
# The closeness of a word that is spelled almost alike: a typing error, or quite another word.
MISSPELT = 0.8
_ALIKE, _SHORTEST_MISSPELT = 0.85, 5
# The most words of a question to expand. Each costs a run of the embedding model.
_WORDS_LOOKED_UP = 8
# Keeps each word's weight positive, since the weights are divided by the largest.
_LEAST_WEIGHT = 0.01
# A misspelling is compared only with words that share this many first letters, for speed.
_SAME_FIRST_LETTERS = 2

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b
# An identifier in more records than both of these is an ordinary word of the site, like iPhone.
_RARE_RECORDS, _RARE_SHARE = 12, 0.05


@dataclass(frozen=True)
class QueryWord:
    """A word of the question, compared with the site's vocabulary.

    `closeness` is that of the site's nearest word, and 1 if the site has the word itself. `weight`
    is 1 for the word that carries most of the question's meaning, and less for the rest.
    `synonyms` maps the stems of its synonyms to how much each counts, from 0 to 1.
    """

    closeness: float
    weight: float
    synonyms: dict[str, float]


def _by_word(spellings: Vectors, count: int) -> Vectors:
    """Merge the vectors of each word's spellings into one, for `count` words."""
    return unit(spellings.reshape(count, -1, spellings.shape[1]).sum(axis=1))


def _rarest_words(index: Index, question: str) -> dict[str, int]:
    """Return the question's rarest words, each with how often the site uses it."""
    uses = {
        word: sum(len(index.occurrences(stem)) for stem in index.stems(word))
        for word in dict.fromkeys(filter(is_plain_word, search_words(question)))
    }
    return {word: uses[word] for word in sorted(uses, key=uses.__getitem__)[:_WORDS_LOOKED_UP]}


def _weighed(
    index: Index, embedder: Embedder, words: list[str], meaning: Vectors
) -> tuple[Vectors, Vectors]:
    """Return the vectors of a question's words, and their weights in its meaning."""
    vectors = _by_word(embedder.embed(index.spellings(words)), len(words))
    weights = np.vecdot(vectors, meaning).clip(_LEAST_WEIGHT)
    return vectors, weights / weights.max()


def weigh_words(
    index: Index, embedder: Embedder, question: str, meaning: Vectors
) -> dict[str, QueryWord]:
    """Weigh a question's rarest words while the vocabulary is not embedded. None has synonyms."""
    if not (uses := _rarest_words(index, question)):
        return {}
    _, weights = _weighed(index, embedder, list(uses), meaning)
    return {
        word: QueryWord(1 if uses[word] else _USUAL_CLOSENESS, float(weight), {})
        for word, weight in zip(uses, weights, strict=True)
    }


class Vocabulary:
    """The embedded words of a site, in which to find synonyms for a question's words."""

    def __init__(self, index: Index, embedder: Embedder, vectors: Vectors) -> None:
        self._index = index
        self._embedder = embedder
        self._stems = list(index.vocabulary)
        self._number_of = {word: n for n, word in enumerate(index.vocabulary.values())}
        vectors = _by_word(vectors, len(self._stems))
        # Subtract the mean: embeddings of single words share so much that any two would look close.
        self._centre = vectors.mean(axis=0)
        self._vectors = unit(vectors - self._centre)

    def look_up(self, question: str, meaning: Vectors) -> dict[str, QueryWord]:
        """Find synonyms for the question's rarest words. `meaning` is the question's vector."""
        uses = _rarest_words(self._index, question)
        if not uses:
            return {}
        vectors, weights = _weighed(self._index, self._embedder, list(uses), meaning)
        cosines = np.vecdot(self._vectors[:, None], unit(vectors - self._centre)).T
        found = {}
        for word, weight, closeness in zip(uses, weights, cosines, strict=True):
            if not uses[word]:
                alike = self._spelled_alike(word)
                closeness[alike] = closeness[alike].clip(MISSPELT)
            nearest = 1 if uses[word] else float(closeness.max())
            found[word] = QueryWord(nearest, float(weight), self._synonyms(closeness))
        return found

    def _synonyms(self, closeness: Vectors) -> dict[str, float]:
        shares = (closeness - LEAST_CLOSENESS) / (1 - LEAST_CLOSENESS)
        close = np.flatnonzero(shares > 0)
        best = close[np.argsort(-shares[close], kind="stable")[:MAX_SYNONYMS]]
        return {self._stems[n]: float(shares[n]) for n in best}

    def _spelled_alike(self, word: str) -> list[int]:
        if len(word) < _SHORTEST_MISSPELT:
            return []
        start = word[:_SAME_FIRST_LETTERS]
        candidates = [known for known in self._number_of if known.startswith(start)]
        return [self._number_of[known] for known in get_close_matches(word, candidates, 1, _ALIKE)]


@dataclass(frozen=True)
class KeywordMatch:
    """The keyword signals of every passage for one question.

    `scores` is BM25, scaled so that a passage of average length with each word once scores 1.
    `coverage` sums the IDF of the question's words that a passage has, and `identifiers` counts its
    rare identifiers. What is `unknown` is nowhere on the site. A `foreign` passage is not in the
    question's language.
    """

    scores: NDArray[np.float32]
    coverage: NDArray[np.float32]
    identifiers: NDArray[np.int32]
    unknown_words: list[str]
    unknown_identifiers: list[str]
    foreign: NDArray[np.bool_]


def match_keywords(index: Index, question: str, looked_up: Mapping[str, QueryWord]) -> KeywordMatch:
    """Score every passage by the question's words, their synonyms and its identifiers."""
    scores = np.zeros(index.size, np.float32)
    coverage = np.zeros(index.size, np.float32)
    relative_length = index.lengths / max(index.lengths.sum() / max(index.searched, 1), 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    rarities = []

    def find(terms: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.float64], float]:
        """The passages that have any of the terms, how much of them, and the terms' rarity."""
        counts = np.bincount(np.concatenate([index.occurrences(term) for term in terms]))
        passages = np.flatnonzero(counts > 0)
        counts = counts[passages]
        rarity = math.log(1 + (index.searched - len(passages) + 0.5) / (len(passages) + 0.5))
        amounts = counts * (_SATURATION + 1) / (counts + damping[passages])
        return passages, amounts, rarity

    def add(terms: set[str], word: QueryWord | None = None) -> NDArray[np.intp]:
        """A passage scores by the terms or by its best stand-in, whichever gives more."""
        passages, amounts, rarity = find(terms)
        best = np.zeros(index.size, np.float32)
        best[passages] = rarity * amounts
        for term, share in word.synonyms.items() if word else ():
            holders, amounts, own_rarity = find([term])
            best[holders] = np.maximum(best[holders], share * min(rarity, own_rarity) * amounts)
        scores[:] += best
        coverage[passages] += rarity
        rarities.append(rarity)
        return passages

    asked = list(dict.fromkeys(search_words(question)))
    topical = [word for word in asked if not is_stop_word(word)] or asked
    holders = {word: add(index.stems(word), looked_up.get(word)) for word in topical}
    exact = {w: holders[w] for w in plain_codes(question) if len(holders.get(w, ()))}
    for token in dict.fromkeys(identifiers(question)):
        # The site may write the last part of File.max_size alone, and PayPal as Paypal.
        last = token.rpartition(".")[2]
        found = add({exact_term(token)})
        if not len(found) and last != token and is_identifier(last):
            found = add({exact_term(last)})
        exact[token] = found if len(found) else holders.get(token.lower(), found)
    held = np.zeros(index.size, np.int32)
    unknown = []
    for token, found in exact.items():
        if not len(found):
            unknown.append(token)
        elif len(search_words(question)) == len(search_words(token)) or _is_rare(index, found):
            held[found] += 1
    return KeywordMatch(
        scores / np.float32(sum(rarities) or 1),
        coverage,
        held,
        [word for word, passages in holders.items() if not len(passages)],
        unknown,
        _foreign(index, [index.stems(word) for word in asked]),
    )


def _foreign(index: Index, asked: list[set[str]]) -> NDArray[np.bool_]:
    """Mark the passages in another language than the one whose pages use most of the question."""
    known = np.zeros(len(index.languages))
    for terms in asked if len(index.languages) > 1 else []:
        passages = np.concatenate([index.occurrences(term) for term in terms])
        known += np.bincount(index.language_of[passages], minlength=len(known)) > 0
    return np.asarray(known[index.language_of] < known.max())


def _is_rare(index: Index, passages: NDArray[np.intp]) -> bool:
    records = len(np.unique(index.record_of[passages]))
    return records <= max(_RARE_RECORDS, _RARE_SHARE * len(index.ids))
