"""Which models a search uses: the user's choice, or the defaults for the site's language."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError
from kbcrawler.providers import bert
from kbcrawler.providers.embeddings import Embedder, LocalEmbedder, Vectors
from kbcrawler.providers.extra_body import read_extra_body

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
READER = bert.ENTAILMENT_MODEL
# The thresholds for comparing two questions were measured on these models' scales.
DEFAULT_EMBEDDERS = (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER)
OFF = "none"
# The reader's last layer. benchmarks/fit_reader.py writes it.
READER_HEAD = files(__package__).joinpath("reader_head.json")
# A longer question is cut to its end, so that the passage still fits.
_READER_QUESTION_CHARACTERS = 400


class Reranker:
    """A cross-encoder, which reads a question and a passage together."""

    def __init__(self, name: str) -> None:
        self._model = bert.load(name, "reranker")
        self.name = name

    def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the log-odds that it answers the question."""
        return self._model.run([(question, passage) for passage in passages])[:, 0]


class Head(msgspec.Struct, frozen=True):
    """A linear layer with one output."""

    weights: list[float]
    bias: float


@cache
def _head() -> Head:
    return msgspec.json.decode(READER_HEAD.read_bytes(), type=Head)


class Reader:
    """Tells whether a passage holds the answer to a question, or is only on its topic.

    An entailment model reads both. Its own labels are about statements, but its states of the
    question's tokens show whether the passage covers them, so a fitted head reads those.
    """

    def __init__(self) -> None:
        self._model = bert.load(READER, "reader")

    def states(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the question's mean state beside it."""
        question = question[-_READER_QUESTION_CHARACTERS:]
        return self._model.states_of_second([(passage, question) for passage in passages])

    def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the log-odds that it holds the answer."""
        head = _head()
        return self.states(question, passages) @ np.array(head.weights, np.float32) + head.bias


class Models:
    """Chooses the search models from the settings, and loads them on demand."""

    def __init__(self, settings: Mapping[str, str] | None = None) -> None:
        settings = environment() if settings is None else settings
        self._embedder = settings.get("KB_EMBEDDING_MODEL", "")
        off = self._embedder.lower() == OFF
        self._reranker = settings.get("KB_RERANK_MODEL", OFF if off else "")
        reader = settings.get("KB_READER_MODEL", "")
        if reader.lower() not in ("", OFF):
            raise UsageError(
                "KB_READER_MODEL can only be none: answers are fitted to the defaults."
            )
        self._reads = not reader
        self._endpoint: Embedder | None = None
        if (base_url := settings.get("KB_EMBEDDING_BASE_URL")) and not off:
            if not self._embedder:
                raise UsageError(
                    "KB_EMBEDDING_BASE_URL is set, so KB_EMBEDDING_MODEL must name a model there."
                )
            from kbcrawler.providers.embeddings_endpoint import EndpointEmbedder

            api_key = settings.get("KB_EMBEDDING_API_KEY")
            extra_body = read_extra_body(settings, "KB_EMBEDDING_EXTRA_BODY")
            self._endpoint = EndpointEmbedder(self._embedder, base_url, api_key, extra_body)

    def embedder(self, english: bool) -> Embedder | None:
        """Load the embedding model, or return None if the user turned it off."""
        name = self._embedder or (ENGLISH_EMBEDDER if english else MULTILINGUAL_EMBEDDER)
        return None if name.lower() == OFF else self._endpoint or LocalEmbedder(name)

    def reranker(self, english: bool) -> Reranker | None:
        """Load the reranker, or return None if the user turned it off."""
        name = self._reranker or (ENGLISH_RERANKER if english else MULTILINGUAL_RERANKER)
        return None if name.lower() == OFF else Reranker(name)

    def reader(self) -> Reader | None:
        """Load the reader, or return None if the user turned it off."""
        return Reader() if self._reads else None
