"""Text as vectors, from a local model or from an OpenAI-compatible endpoint."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from kbcrawler.providers import bert

Vectors = NDArray[np.float32]

# What some families of models were trained to see in front of a question and of a passage.
_INSTRUCTION = "Represent this sentence for searching relevant passages: "
_PREFIXES = {
    "e5-": ("query: ", "passage: "),
    "bge-small-en": (_INSTRUCTION, ""),
    "bge-base-en": (_INSTRUCTION, ""),
    "arctic-embed": (_INSTRUCTION, ""),
    "nomic-embed": ("search_query: ", "search_document: "),
}


class Embedder(Protocol):
    """`identity` differs between any two embedders whose vectors cannot be compared."""

    name: str
    identity: str

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        """A vector of length 1 for each text. Raises ModelUnavailable."""


def prefixed(model: str, texts: Sequence[str], questions: bool) -> list[str]:
    name = model.lower().rstrip("/").rpartition("/")[2]
    question, passage = next((p for family, p in _PREFIXES.items() if family in name), ("", ""))
    return [(question if questions else passage) + text for text in texts]


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


class LocalEmbedder:
    def __init__(self, name: str) -> None:
        self._model = bert.load(name)
        if self._model.outputs == 1:
            raise bert.ModelUnavailable(f"{name} is a reranker, not an embedding model.")
        self.name = name
        self.identity = self._model.fingerprint

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        return unit(self._model.run(prefixed(self.name, texts, questions)))
