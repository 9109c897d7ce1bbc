"""Embeddings from an OpenAI-compatible endpoint."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import httpx
import msgspec
import numpy as np

from kbcrawler.config.certificates import ssl_context
from kbcrawler.errors import UsageError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Vectors, prompts_by_name, unit
from kbcrawler.providers.extra_body import with_extra_body
from kbcrawler.providers.retries import LONGEST_WAIT, effective_status, requested_wait, retrying

_TIMEOUT = httpx.Timeout(120, connect=10)
# Someone is waiting for the answer to a question, and keywords can give one.
_LONGEST_WAIT_FOR_QUESTION = 5
_INVALID_REQUEST = (400, 413, 422)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Embedding]


class _Refused(Exception):
    def __init__(self, status: int, body: str, retry_after: str) -> None:
        super().__init__(f"{status} {body}")
        self.status = status
        self.wait = requested_wait(retry_after, body)


def _is_transient(error: BaseException) -> bool:
    if isinstance(error, _Refused):
        return error.status in (408, 429) or error.status >= 500
    return isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)


class EndpointEmbedder:
    """A remote embedding model, which adapts its batch size and parameters to refusals."""

    def __init__(
        self, name: str, base_url: str, api_key: str | None, extra_body: Mapping[str, Any]
    ) -> None:
        try:
            url = httpx.URL(base_url)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in ("http", "https") or not url.host:
            raise UsageError("KB_EMBEDDING_BASE_URL must be an address with http:// or https://.")
        if api_key and not (api_key.isascii() and api_key.isprintable()):
            raise UsageError("KB_EMBEDDING_API_KEY holds a character that no key has.")
        self._url = url.copy_with(
            path=url.path.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        )
        self._shown = self._url.copy_with(userinfo=b"", query=None)
        self._api_key = api_key
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {},
            timeout=_TIMEOUT,
            verify=ssl_context(),
        )
        self._extra_body = extra_body
        # Some endpoints require this parameter, and others refuse it.
        self._fields = {"encoding_format": "float"}
        self._batch_size: int | None = None
        self.name = name
        # An extra field, such as `dimensions` or `task`, may change the vectors.
        source = f"{self._shown}{json.dumps(extra_body, sort_keys=True) if extra_body else ''}"
        self.identity = f"{name} {hashlib.sha256(source.encode()).hexdigest()[:12]}"

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        """Return a vector of length 1 for each text. Raises ModelUnavailable."""
        prompted = prompts_by_name(self.name).apply(texts, questions)
        longest_wait = _LONGEST_WAIT_FOR_QUESTION if questions else LONGEST_WAIT
        try:
            vectors = np.array(self._in_batches(prompted, longest_wait), np.float32)
        except (_Refused, httpx.HTTPError) as error:
            raise self._failure(str(error) or type(error).__name__) from None
        except (msgspec.DecodeError, ValueError) as error:
            raise self._failure(f"its reply is not a list of embeddings ({error})") from error
        if not vectors.size or not np.isfinite(vectors).all():
            raise self._failure("its reply does not hold a vector for each text")
        return unit(vectors)

    def _in_batches(self, texts: list[str], longest_wait: float) -> list[list[float]]:
        """Halve the batch while it is refused: each endpoint words its limit in its own way."""
        post = retrying(_is_transient, longest_wait).wraps(self._post)
        rows: list[list[float]] = []
        fields, size = self._fields, self._batch_size
        while batch := texts[len(rows) :][:size]:
            try:
                rows += post(batch, fields)
            except _Refused as error:
                if error.status not in _INVALID_REQUEST:
                    raise
                if any(name in str(error) for name in fields):
                    fields = {}
                elif len(batch) > 1:
                    size = (len(batch) + 1) // 2
                else:
                    raise
        self._fields, self._batch_size = fields, size
        return rows

    def _post(self, texts: list[str], fields: Mapping[str, str]) -> list[list[float]]:
        request = {"model": self.name, "input": texts, **with_extra_body(fields, self._extra_body)}
        response = self._client.post(self._url, json=request)
        status = effective_status(response.status_code, response.text)
        if not httpx.codes.is_success(status):
            raise _Refused(status, response.text, response.headers.get("retry-after", ""))
        data = msgspec.json.decode(response.content, type=_Reply).data
        if len(data) != len(texts):
            raise self._failure("its reply does not hold a vector for each text")
        return [row.embedding for row in sorted(data, key=lambda row: row.index)]

    def _failure(self, reason: str) -> ModelUnavailable:
        if self._api_key:  # some servers repeat a key that they refuse
            reason = reason.replace(self._api_key, "***")
        reason = " ".join(reason.split())[:300].rstrip(".")
        return ModelUnavailable(f"Cannot get embeddings from {self._shown}: {reason}.")
