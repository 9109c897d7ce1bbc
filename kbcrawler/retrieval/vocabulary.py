"""The site's own words for those of a question, found by embedding each word on its own.

The vector of a whole passage blurs its words, and stems do not know that "cancer" is "oncology".
"""

from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from kbcrawler.providers.embeddings import Embedder, Vectors, unit
from kbcrawler.retrieval.index import Index
from kbcrawler.retrieval.terms import is_plain_word
from kbcrawler.text.words import search_words

# A word begins to stand in for another at this closeness, and does so fully at 1.
LEAST_CLOSENESS = 0.35
STAND_INS = 10
# The closeness of a word that is spelled almost alike: a typing error, or quite another word.
MISSPELT = 0.8
_ALIKE, _SHORTEST_MISSPELT = 0.85, 5
_WORDS_LOOKED_UP = 8


@dataclass(frozen=True)
class AskedWord:
    """`closeness` is that of the site's nearest word, and 1 if the site has this very one.

    `weight` is 1 for the word that says most of what the question means, and less for the rest.
    `stand_ins` are stems of the site, each with how far it counts as this word, from 0 to 1.
    """

    closeness: float
    weight: float
    stand_ins: dict[str, float]


def _by_word(spellings: Vectors, count: int) -> Vectors:
    """One vector for each of `count` words, from those of its spellings."""
    return unit(spellings.reshape(count, -1, spellings.shape[1]).sum(axis=1))


class Vocabulary:
    """`vectors` are those of the spellings of the index's vocabulary."""

    def __init__(self, index: Index, embedder: Embedder, vectors: Vectors) -> None:
        self._index = index
        self._embedder = embedder
        self._stems = list(index.vocabulary)
        self._number_of = {word: n for n, word in enumerate(index.vocabulary.values())}
        vectors = _by_word(vectors, len(self._stems))
        # What all lone words have in common would make any two look close.
        self._centre = vectors.mean(axis=0)
        self._vectors = unit(vectors - self._centre)

    def look_up(self, question: str, meaning: Vectors) -> dict[str, AskedWord]:
        """The words of the question that the site uses least. `meaning` is its vector."""
        index = self._index
        uses = {
            word: sum(len(index.occurrences(stem)) for stem in index.stems(word))
            for word in dict.fromkeys(filter(is_plain_word, search_words(question)))
        }
        if not (asked := sorted(uses, key=uses.__getitem__)[:_WORDS_LOOKED_UP]):
            return {}
        vectors = _by_word(self._embedder.embed(index.spellings(asked)), len(asked))
        weights = np.vecdot(vectors, meaning).clip(0.01)
        cosines = np.vecdot(self._vectors[:, None], unit(vectors - self._centre)).T
        found = {}
        for word, weight, closeness in zip(asked, weights / weights.max(), cosines, strict=True):
            if not uses[word]:
                alike = self._spelled_alike(word)
                closeness[alike] = closeness[alike].clip(MISSPELT)
            nearest = 1 if uses[word] else float(closeness.max())
            found[word] = AskedWord(nearest, float(weight), self._stand_ins(closeness))
        return found

    def _stand_ins(self, closeness: Vectors) -> dict[str, float]:
        shares = (closeness - LEAST_CLOSENESS) / (1 - LEAST_CLOSENESS)
        close = np.flatnonzero(shares > 0)
        best = close[np.argsort(-shares[close], kind="stable")[:STAND_INS]]
        return {self._stems[n]: float(shares[n]) for n in best}

    def _spelled_alike(self, word: str) -> list[int]:
        if len(word) < _SHORTEST_MISSPELT:
            return []
        start = word[:2]
        candidates = [known for known in self._number_of if known.startswith(start)]
        return [self._number_of[known] for known in get_close_matches(word, candidates, 1, _ALIKE)]
