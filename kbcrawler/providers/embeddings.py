"""Text as vectors, from a local model or from an OpenAI-compatible endpoint."""

import hashlib
from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from kbcrawler.providers import bert
from kbcrawler.providers.model_config import Prompts

Vectors = NDArray[np.float32]
_Float = TypeVar("_Float", np.float32, np.float64)

# For an endpoint's models, and for those that state their prompts only in their README.
_INSTRUCTION = Prompts("Represent this sentence for searching relevant passages: ")
_PROMPTS_BY_FAMILY = {
    "e5-": Prompts("query: ", "passage: "),
    "bge-small-en": _INSTRUCTION,
    "bge-base-en": _INSTRUCTION,
    "bge-large-en": _INSTRUCTION,
    "mxbai-embed-large": _INSTRUCTION,
    "arctic-embed": _INSTRUCTION,
    "nomic-embed": Prompts("search_query: ", "search_document: "),
}


class Embedder(Protocol):
    """An embedding model. `identity` differs between two whose vectors cannot be compared."""

    name: str
    identity: str

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        """Return a vector of length 1 for each text. Raises ModelUnavailable."""


def prompts_by_name(model: str) -> Prompts:
    """Look up the prompts of a model's family."""
    name = model.lower().rstrip("/").rpartition("/")[2]
    return next((p for family, p in _PROMPTS_BY_FAMILY.items() if family in name), Prompts())


def unit(vectors: NDArray[_Float]) -> NDArray[_Float]:
    """Scale each vector to length 1."""
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))


class LocalEmbedder:
    """An embedding model that runs in this process."""

    def __init__(self, name: str) -> None:
        self._model = bert.load(name)
        self._prompts = self._model.inputs.prompts or prompts_by_name(name)
        self.name = name
        self.identity = self._model.fingerprint
        if self._prompts.passage != prompts_by_name(name).passage:
            self.identity += f" {hashlib.sha256(self._prompts.passage.encode()).hexdigest()[:12]}"

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        """Return a vector of length 1 for each text."""
        return unit(self._model.run(self._prompts.apply(texts, questions)))

    def token_means(self, texts: Sequence[str]) -> Vectors:
        """Return the mean input vector of each text's tokens. The model is not run."""
        return self._model.token_means(texts)
