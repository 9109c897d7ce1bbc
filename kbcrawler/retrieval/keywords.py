"""How well each passage matches a question's own words."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.terms import exact_term, identifiers, words

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b
# A token in more records than this is a word of the site's trade, such as iPhone or HTML5.
_RARE_RECORDS = 12


@dataclass(frozen=True)
class KeywordMatch:
    """For each passage: its BM25 score, and how many of the question's rare identifiers it has.

    A score of 1 is that of a passage of average length that has each word once.
    """

    scores: NDArray[np.float32]
    identifiers: NDArray[np.float32]
    unknown_words: list[str]
    unknown_identifiers: list[str]


def match_keywords(index: Index, question: str) -> KeywordMatch:
    scores = np.zeros(index.size, np.float32)
    held = np.zeros(index.size, np.float32)
    relative_length = index.lengths / max(index.lengths.mean(), 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    full = 0.0

    def add(terms: set[str]) -> NDArray[np.intp]:
        nonlocal full
        occurrences = np.concatenate([index.occurrences(term) for term in terms])
        counts = np.bincount(occurrences)
        passages = np.flatnonzero(counts)
        counts = counts[passages]
        rarity = math.log(1 + (index.size - len(passages) + 0.5) / (len(passages) + 0.5))
        scores[passages] += rarity * counts * (_SATURATION + 1) / (counts + damping[passages])
        full += rarity
        return passages

    unknown_words = [
        word
        for word in dict.fromkeys(words(question))
        if not len(add({stem([word])[0] for stem in index.stemmers}))
    ]
    unknown_identifiers = []
    for token in dict.fromkeys(identifiers(question)):
        passages = add({exact_term(token)})
        if not len(passages):
            unknown_identifiers.append(token)
        elif len(np.unique(index.record_of[passages])) <= _RARE_RECORDS:
            held[passages] += 1
    return KeywordMatch(scores / np.float32(full or 1), held, unknown_words, unknown_identifiers)
