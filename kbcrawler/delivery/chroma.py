"""A Chroma collection."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import chromadb
import httpx
from chromadb.config import Settings

from kbcrawler.delivery.collection import PAGE_SIZE, TIMEOUT_SECONDS, Row
from kbcrawler.delivery.targets import Target

_MODEL = "kbcrawler_model"


def connect(target: Target) -> "Chroma":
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
    """Older servers take no lists. None removes a key."""
    return row.metadata | {"also_in": "\n".join(row.metadata["also_in"]) or None}


class Chroma:
    def __init__(self, client: Any, target: Target) -> None:
        self._client = client
        self._name = target.collection

    def prepare(self, model: str, dimension: int) -> int | None:
        self._collection = self._client.get_or_create_collection(
            self._name,
            configuration={"hnsw": {"space": "cosine"}},
            metadata={_MODEL: model},
            embedding_function=None,
        )
        # Not from a stored vector: reading one fails while another sync writes the first.
        size: int | None = self._collection.get_model().dimension
        return size

    def other_model(self, model: str) -> str | None:
        if (made_for := (self._collection.metadata or {}).get(_MODEL, model)) != model:
            return str(made_for)
        # `$ne` alone also matches the rows that have no such key.
        where = {"$and": [{"tokens": {"$gte": 0}}, {"embedding_model": {"$ne": model}}]}
        for _, metadata in self._matching(where):
            if metadata.get("embedding_model"):
                return str(metadata["embedding_model"])
        return None

    def other_kb(self, site: str, kb: str) -> str | None:
        rows = self._matching({"$and": [{"site": site}, {"kb": {"$ne": kb}}]})
        return next((metadata["kb"] for _, metadata in rows if "kb" in metadata), None)

    def revisions(self, kb: str) -> Iterator[tuple[str, str]]:
        return ((key, found.get("revision", "")) for key, found in self._matching({"kb": kb}))

    def _matching(self, where: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        for offset in count(0, PAGE_SIZE):
            page = self._collection.get(
                where=where, limit=PAGE_SIZE, offset=offset, include=["metadatas"]
            )
            yield from zip(page["ids"], page["metadatas"], strict=True)
            if len(page["ids"]) < PAGE_SIZE:
                return

    def upsert(self, rows: Sequence[Row], vectors: Sequence[list[float]]) -> None:
        self._collection.upsert(
            ids=[row.id for row in rows],
            embeddings=list(vectors),
            documents=[row.content for row in rows],
            metadatas=[_flat(row) for row in rows],
        )

    def update(self, rows: Sequence[Row]) -> None:
        self._collection.update(ids=[row.id for row in rows], metadatas=list(map(_flat, rows)))

    def delete(self, ids: Sequence[str]) -> None:
        self._collection.delete(ids=list(ids))

    def close(self) -> None:
        self._client.close()
