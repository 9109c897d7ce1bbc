"""A Chroma collection."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import chromadb
import httpx
from chromadb.config import Settings

from kbcrawler.delivery.collection import TIMEOUT_SECONDS, Row
from kbcrawler.delivery.targets import Target
from kbcrawler.errors import KbError
from kbcrawler.providers.retries import retrying

_MODEL = "kbcrawler_model"
# Chroma Cloud's default quotas. No server reports them, and one's own server has none.
PAGE_SIZE = 300
_VALUE_BYTES = 4096
_DOCUMENT_BYTES = 16_384
_COLLECTION_VALUE_BYTES = 256


def connect(target: Target) -> "Chroma":
    """Open the target's Chroma server or folder."""
    settings = Settings(anonymized_telemetry=False, chroma_otel_granularity="none")
    scope: dict[str, Any] = target.options
    if target.folder:
        return Chroma(chromadb.PersistentClient(target.folder, settings, **scope), target)
    headers = {"X-Chroma-Token": target.key, "Authorization": f"Bearer {target.key}"}
    headers = headers if target.key else {}
    # The client has no time limit and no way to give one: a silent server would hang the run.
    httpx.get(f"{target.url}/api/v2/heartbeat", headers=headers, timeout=10).raise_for_status()
    client: Any = chromadb.HttpClient(
        target.url, target.port, target.tls, headers, settings, **scope
    )
    client._server._session.timeout = TIMEOUT_SECONDS
    return Chroma(client, target)


def _flat(row: Row) -> dict[str, Any]:
    """Return a row's metadata without lists, which older servers refuse. None removes a key."""
    return row.metadata | {"also_in": "\n".join(row.metadata["also_in"]) or None}


def _shortened(value: Any) -> Any:
    """Cut a text to Chroma Cloud's quota, between lines if it has several."""
    if not isinstance(value, str) or len(value.encode()) <= _VALUE_BYTES:
        return value
    start = value.encode()[:_VALUE_BYTES].decode(errors="ignore")
    return start.rpartition("\n")[0] or start


def _is_busy(error: BaseException) -> bool:
    """Recognize a refusal of too many requests. The client often keeps only the reply's text."""
    said = f"{type(error).__name__} {error}"
    return bool(re.search(r"rate ?limit|too many|concurrent", said, re.I))


def _request(method: Callable[..., Any], **arguments: Any) -> Any:
    """Call the client, waiting while the server is busy with the syncs of other sites."""
    return retrying(_is_busy)(method, **arguments)


class Chroma:
    """The `Collection` protocol, for Chroma."""

    def __init__(self, client: Any, target: Target) -> None:
        self._client = client
        self._name = target.collection

    def prepare(self, model: str, dimension: int) -> int | None:
        """Create the collection if needed, and return the size of its vectors, if known."""
        self._collection = _request(
            self._client.get_or_create_collection,
            name=self._name,
            configuration={"hnsw": {"space": "cosine"}},
            # A longer name, that of a folder, is still known from the rows.
            metadata={_MODEL: model} if len(model.encode()) <= _COLLECTION_VALUE_BYTES else None,
            embedding_function=None,
        )
        # Not from a stored vector: reading one fails while another sync writes the first.
        size: int | None = self._collection.get_model().dimension
        return size

    def other_model(self, model: str) -> str | None:
        """Return any model but `model` that the collection or one of its rows has."""
        if (made_for := (self._collection.metadata or {}).get(_MODEL, model)) != model:
            return str(made_for)
        # `$ne` alone also matches the rows that have no such key.
        where = {"$and": [{"tokens": {"$gte": 0}}, {"embedding_model": {"$ne": model}}]}
        for _, metadata in self._matching(where):
            if metadata.get("embedding_model"):
                return str(metadata["embedding_model"])
        return None

    def other_kbs(self, sites: list[str], kb: str) -> set[str]:
        """List the knowledge bases, other than `kb`, that have rows of one of `sites`."""
        rows = self._matching({"$and": [{"site": {"$in": sites}}, {"kb": {"$ne": kb}}]})
        return {metadata["kb"] for _, metadata in rows if "kb" in metadata}

    def revisions(self, kb: str) -> Iterator[tuple[str, str]]:
        """Yield the id and the revision of each row of one knowledge base."""
        return ((key, found.get("revision", "")) for key, found in self._matching({"kb": kb}))

    def _matching(self, where: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        for offset in count(0, PAGE_SIZE):
            page = _request(
                self._collection.get,
                where=where,
                limit=PAGE_SIZE,
                offset=offset,
                include=["metadatas"],
            )
            yield from zip(page["ids"], page["metadatas"], strict=True)
            if len(page["ids"]) < PAGE_SIZE:
                return

    def upsert(self, rows: Sequence[Row], vectors: Sequence[list[float]]) -> None:
        """Add or replace rows. Raises KbError if a chunk is over the server's quota."""
        documents = [row.content for row in rows]
        try:
            self._write(
                self._collection.upsert, rows, embeddings=list(vectors), documents=documents
            )
        except Exception as error:
            longest = max(rows, key=lambda row: len(row.content.encode()))
            if "quota" in str(error).lower() and len(longest.content.encode()) > _DOCUMENT_BYTES:
                raise KbError(
                    f"a chunk of {longest.metadata['source']} is over the server's quota of "
                    f"{_DOCUMENT_BYTES:,} bytes. Rebuild with smaller chunks, or have it raised."
                ) from None
            raise

    def update(self, rows: Sequence[Row]) -> None:
        """Replace the rows' metadata, and keep their vectors."""
        self._write(self._collection.update, rows)

    def _write(self, method: Callable[..., Any], rows: Sequence[Row], **columns: Any) -> None:
        """Send the metadata whole, and shortened only if the server refuses that."""
        ids, whole = [row.id for row in rows], [_flat(row) for row in rows]
        try:
            _request(method, ids=ids, metadatas=whole, **columns)
        except Exception as error:  # the client raises a bare Exception too
            short = [{key: _shortened(value) for key, value in one.items()} for one in whole]
            if short == whole or "quota" not in str(error).lower():
                raise
            _request(method, ids=ids, metadatas=short, **columns)

    def delete(self, ids: Sequence[str]) -> None:
        """Delete the rows with these ids."""
        _request(self._collection.delete, ids=list(ids))

    def close(self) -> None:
        """Close the client."""
        self._client.close()
