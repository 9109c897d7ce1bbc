"""Embeddings from an OpenAI-compatible endpoint."""

import hashlib
from collections.abc import Sequence

import httpx
import msgspec
import numpy as np
from tenacity import retry, retry_if_exception, stop_after_attempt, wait_exponential

from kbcrawler.errors import UsageError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.embeddings import Vectors, prefixed, unit

_TIMEOUT = httpx.Timeout(120, connect=10)


class _Embedding(msgspec.Struct):
    embedding: list[float]
    index: int = 0


class _Reply(msgspec.Struct):
    data: list[_Embedding]


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == 429 or error.response.is_server_error
    return isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)


class EndpointEmbedder:
    def __init__(self, name: str, base_url: str, api_key: str | None) -> None:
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
            headers={"Authorization": f"Bearer {api_key}"} if api_key else {}, timeout=_TIMEOUT
        )
        self.name = name
        self.identity = f"{name} {hashlib.sha256(str(self._shown).encode()).hexdigest()[:12]}"

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Vectors:
        try:
            body = self._post(prefixed(self.name, texts, questions))
            data = sorted(msgspec.json.decode(body, type=_Reply).data, key=lambda row: row.index)
            vectors = np.array([row.embedding for row in data], np.float32)
        except httpx.HTTPStatusError as error:
            raise self._failure(f"{error.response.status_code} {error.response.text}") from error
        except httpx.HTTPError as error:
            raise self._failure(str(error) or type(error).__name__) from error
        except (msgspec.DecodeError, ValueError) as error:
            raise self._failure(f"its reply is not a list of embeddings ({error})") from error
        if len(vectors) != len(texts) or not vectors.size or not np.isfinite(vectors).all():
            raise self._failure("its reply does not hold a vector for each text")
        return unit(vectors)

    @retry(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(4),
        wait=wait_exponential(0.5),
        reraise=True,
    )
    def _post(self, texts: list[str]) -> bytes:
        request = {"model": self.name, "input": texts, "encoding_format": "float"}
        return self._client.post(self._url, json=request).raise_for_status().content

    def _failure(self, reason: str) -> ModelUnavailable:
        if self._api_key:  # some servers repeat a key that they refuse
            reason = reason.replace(self._api_key, "***")
        reason = " ".join(reason.split())[:300].rstrip(".")
        return ModelUnavailable(f"Cannot get embeddings from {self._shown}: {reason}.")
