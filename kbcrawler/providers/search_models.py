"""Which models a search uses: the user's choice, or the defaults for the site's language."""

from collections.abc import Mapping, Sequence

from kbcrawler.config.environment import environment
from kbcrawler.errors import UsageError
from kbcrawler.providers import bert
from kbcrawler.providers.embeddings import Embedder, LocalEmbedder, Vectors
from kbcrawler.providers.extra_body import read_extra_body

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
ENGLISH_READER = "google/flan-t5-base"
ENGLISH_SECOND_READER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_READER = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
# The thresholds for comparing two questions were measured on these models' scales.
DEFAULT_EMBEDDERS = (ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER)
OFF = "none"
_READER_PROMPT = (
    "Question: {question}\nPassage: {passage}\n"
    "Does the passage contain the answer to the question?\nOPTIONS:\n- yes\n- no"
)
# A longer question is cut to its end, so that the passage and the prompt's own question still fit.
_READER_QUESTION_CHARACTERS = 400


class Reranker:
    """A cross-encoder, which reads a question and a passage together."""

    def __init__(self, name: str) -> None:
        self._model = bert.load(name, "reranker")
        self.name = name

    def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the log-odds that it answers the question."""
        return self._model.run([(question, passage) for passage in passages])[:, 0]


class Reader:
    """A Flan-T5 model, which tells whether a passage holds the answer or is only on its topic."""

    def __init__(self, name: str) -> None:
        self._model = bert.load(name, "reader")

    def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the log-odds that it holds the answer."""
        question = question[-_READER_QUESTION_CHARACTERS:]
        prompts = [_READER_PROMPT.format(question=question, passage=text) for text in passages]
        return self._model.run(prompts)[:, 0]


class EntailmentReader:
    """An entailment model as a reader: the second one in English, and the only one elsewhere.

    The question is its hypothesis, to which a passage that does not settle it is neutral.
    """

    def __init__(self, name: str) -> None:
        self._model = bert.load(name, "classifier")

    def score(self, question: str, passages: Sequence[str]) -> Vectors:
        """Return for each passage the log-odds of "entailment" against "neutral"."""
        logits = self._model.run([(passage, question) for passage in passages])
        column = self._model.labels.index
        return logits[:, column("entailment")] - logits[:, column("neutral")]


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

    def reader(self, english: bool) -> Reader | EntailmentReader | None:
        """Load the reader, or return None if the user turned it off."""
        if not self._reads:
            return None
        return Reader(ENGLISH_READER) if english else EntailmentReader(MULTILINGUAL_READER)

    def second_reader(self) -> EntailmentReader | None:
        """Load the model that checks the English reader's choice, unless reading is turned off."""
        return EntailmentReader(ENGLISH_SECOND_READER) if self._reads else None
