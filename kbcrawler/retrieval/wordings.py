"""Tells how close two wordings of a question are, by meaning or else by their words."""

import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

import numpy as np
from cachetools import LRUCache

from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Embedder, Vectors, unit
from kbcrawler.providers.search_models import DEFAULT_EMBEDDERS, Models, Reader
from kbcrawler.retrieval.terms import Stems
from kbcrawler.text.normalize import fold
from kbcrawler.text.words import is_stop_word, search_words

# The cosines from which two wordings are alike, are the same, and are so even if one has another
# word in the same place. They hold for the default models' scales alone.
_ALIKE, _SAME, _SAME_IF_SWAPPED = 0.63, 0.8, 0.93
# With no model, by the stems of their words: two of three are alike, but one of two is not.
_ALIKE_WORDS, _SAME_WORDS = 0.8, 0.99
# Stems are hashed into this many places, so that each text's vector can be made alone.
_WORD_PLACES = 1024

_embedded: LRUCache[tuple[str, str], Vectors] = LRUCache(20_000)
_lock = threading.Lock()


def _shared_start(first: list[str], second: list[str]) -> int:
    return len([*takewhile(bool, map(str.__eq__, first, second))])


class Wordings:
    """Compares the questions to a site in one language. It is not thread-safe.

    The product of two `vectors` is their closeness. Below `threshold`, they are not alike.
    """

    def __init__(self, language: str, models: Models) -> None:
        self._stems, self._models, self._english = Stems(language), models, language == "en"

    @cached_property
    def _embedder(self) -> Embedder | None:
        with suppress(ModelUnavailable):
            embedder = self._models.embedder(self._english)
            return embedder if embedder and embedder.name in DEFAULT_EMBEDDERS else None
        return None

    @property
    def threshold(self) -> float:
        """Return the least closeness of two wordings that are alike."""
        return _ALIKE if self._embedder else _ALIKE_WORDS

    def reader(self) -> Reader | None:
        """Load the model that tells whether a text answers a question, if it is on."""
        return self._models.reader() if self._embedder else None

    def is_alike(self, one: str, other: str, closeness: float) -> bool:
        """Tell whether two questions probably ask the same."""
        if closeness < self.threshold:
            return False
        return closeness >= _SAME_IF_SWAPPED or not self._swaps_topic(one, other)

    def is_same(self, one: str, other: str, closeness: float) -> bool:
        """Tell whether two questions ask the same beyond reasonable doubt."""
        is_close = closeness >= (_SAME if self._embedder else _SAME_WORDS)
        return is_close and self.is_alike(one, other, closeness)

    def _swaps_topic(self, one: str, other: str) -> bool:
        """Tell whether two questions are mostly the same words, around different ones.

        "Can I bring my dog?" and "Can I bring my cat?" are closer than most true rewordings.
        """
        ours, theirs = self.stems(one), self.stems(other)
        first, second = fold(one).split(), fold(other).split()
        shared = _shared_start(first, second) + _shared_start(first[::-1], second[::-1])
        return bool(ours - theirs and theirs - ours) and 2 * shared >= min(len(first), len(second))

    def stems(self, text: str) -> set[str]:
        """Return the stems of the words that carry a text's meaning."""
        return set(self._stems([word for word in search_words(text) if not is_stop_word(word)]))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each of one or more texts. A model sees each text once."""
        if not self._embedder:
            counts = np.zeros((len(texts), _WORD_PLACES), np.float32)
            for row, text in zip(counts, texts, strict=True):
                row[[zlib.crc32(stem.encode()) % _WORD_PLACES for stem in self.stems(text)]] = 1
            return unit(counts)
        name = self._embedder.name
        with _lock:
            known = {text: _embedded[name, text] for text in texts if (name, text) in _embedded}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self._embedder.embed(new, questions=True), strict=True))
            with _lock:
                _embedded.update({(name, text): known[text] for text in new})
        return np.stack([known[text] for text in texts])
