"""How well each passage matches a question's own words, or the site's words for them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.terms import exact_term, identifiers, is_identifier, plain_codes
from kbcrawler.retrieval.vocabulary import AskedWord
from kbcrawler.text.words import is_stop_word, search_words

_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's usual k1 and b
# A token in more records than both of these is a word of the site's trade, such as iPhone.
_RARE_RECORDS, _RARE_SHARE = 12, 0.05


@dataclass(frozen=True)
class KeywordMatch:
    """For each passage: its BM25 score, the summed rarity of the question's words that it has,
    and how many of the question's rare identifiers it has.

    A score of 1 is that of a passage of average length that has each word once. What is
    `unknown` is nowhere on the site. A `foreign` passage is not in the question's language.
    """

    scores: NDArray[np.float32]
    coverage: NDArray[np.float32]
    identifiers: NDArray[np.int32]
    unknown_words: list[str]
    unknown_identifiers: list[str]
    foreign: NDArray[np.bool_]


def match_keywords(index: Index, question: str, looked_up: Mapping[str, AskedWord]) -> KeywordMatch:
    scores = np.zeros(index.size, np.float32)
    coverage = np.zeros(index.size, np.float32)
    relative_length = index.lengths / max(index.lengths.mean(), 1)
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    rarities = []

    def find(terms: Iterable[str]) -> tuple[NDArray[np.intp], NDArray[np.float64], float]:
        """The passages that have any of the terms, how much of them, and the terms' rarity."""
        counts = np.bincount(np.concatenate([index.occurrences(term) for term in terms]))
        passages = np.flatnonzero(counts > 0)
        counts = counts[passages]
        rarity = math.log(1 + (index.size - len(passages) + 0.5) / (len(passages) + 0.5))
        amounts = counts * (_SATURATION + 1) / (counts + damping[passages])
        return passages, amounts, rarity

    def add(terms: set[str], word: AskedWord | None = None) -> NDArray[np.intp]:
        """A passage scores by the terms or by its best stand-in, whichever gives more."""
        passages, amounts, rarity = find(terms)
        best = np.zeros(index.size, np.float32)
        best[passages] = rarity * amounts
        for term, share in word.stand_ins.items() if word else ():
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
    """The question is taken to be in the language whose pages use most of its words."""
    known = np.zeros(len(index.languages))
    for terms in asked if len(index.languages) > 1 else []:
        passages = np.concatenate([index.occurrences(term) for term in terms])
        known += np.bincount(index.language_of[passages], minlength=len(known)) > 0
    return np.asarray(known[index.language_of] < known.max())


def _is_rare(index: Index, passages: NDArray[np.intp]) -> bool:
    records = len(np.unique(index.record_of[passages]))
    return records <= max(_RARE_RECORDS, _RARE_SHARE * len(index.ids))
