"""Tells how close two wordings of a question are, by meaning or else by their words."""

import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from cachetools import LRUCache

from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Embedder, Vectors, unit
from kbcrawler.providers.search_models import ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER, Models
from kbcrawler.retrieval.terms import Stems
from kbcrawler.text.words import is_stop_word, search_words

# The cosine from which two wordings mean the same. Only these models' scales are known.
_SAME_MEANING = {ENGLISH_EMBEDDER: 0.75, MULTILINGUAL_EMBEDDER: 0.8}
# The same for the stems of their words: two of three, but not one of two.
_SAME_WORDS = 0.8
# Stems are hashed into this many places, so that each text's vector can be made alone.
_WORD_PLACES = 1024

_embedded: LRUCache[tuple[str, str], Vectors] = LRUCache(20_000)
_lock = threading.Lock()


class Wordings:
    """Compares questions to a site in one language. Their vectors' product is their closeness.

    From `same` on, two questions mean the same. It is not thread-safe.
    """

    def __init__(self, language: str, models: Models) -> None:
        self._stems = Stems(language)
        self.embedder: Embedder | None = None
        with suppress(ModelUnavailable):
            embedder = models.embedder(language == "en")
            self.embedder = embedder if embedder and embedder.name in _SAME_MEANING else None
        self.same = _SAME_MEANING[self.embedder.name] if self.embedder else _SAME_WORDS

    def stems(self, text: str) -> set[str]:
        """Return the stems of the words that carry a text's meaning."""
        return set(self._stems([word for word in search_words(text) if not is_stop_word(word)]))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each of one or more texts. A model sees each text once."""
        if not self.embedder:
            counts = np.zeros((len(texts), _WORD_PLACES), np.float32)
            for row, text in zip(counts, texts, strict=True):
                row[[zlib.crc32(stem.encode()) % _WORD_PLACES for stem in self.stems(text)]] = 1
            return unit(counts)
        name = self.embedder.name
        with _lock:
            known = {text: _embedded[name, text] for text in texts if (name, text) in _embedded}
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, self.embedder.embed(new, questions=True), strict=True))
            with _lock:
                _embedded.update({(name, text): known[text] for text in new})
        return np.stack([known[text] for text in texts])
