"""A Qdrant collection, on a server or in a folder."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import UnexpectedResponse

from kbcrawler.delivery.collection import PAGE_SIZE, TIMEOUT_SECONDS, Row
from kbcrawler.delivery.targets import Target
from kbcrawler.errors import KbError

_MODEL = "kbcrawler_model"


def connect(target: Target) -> "Qdrant":
    """Open the target's Qdrant server or folder."""
    if target.folder:
        return Qdrant(QdrantClient(path=str(target.folder)), target)
    with warnings.catch_warnings(action="ignore"):  # of a key without TLS, which the user chose
        client = QdrantClient(
            url=target.url,
            api_key=target.key or None,
            timeout=TIMEOUT_SECONDS,
            check_compatibility=False,
        )
    return Qdrant(client, target)


def _among(key: str, values: list[str]) -> models.FieldCondition:
    return models.FieldCondition(key=key, match=models.MatchAny(any=values))


def _payload(row: Row) -> dict[str, Any]:
    return {"content": row.content, **row.metadata}


class Qdrant:
    """The `Collection` protocol, for Qdrant."""

    def __init__(self, client: QdrantClient, target: Target) -> None:
        self._client = client
        self._name = target.collection
        self._is_server = target.folder is None

    def prepare(self, model: str, dimension: int) -> int | None:
        """Create the collection and its payload indexes if needed, and return its vector size."""
        client = self._client
        if not client.collection_exists(self._name):
            wanted = models.VectorParams(size=dimension, distance=models.Distance.COSINE)
            try:
                client.create_collection(self._name, wanted, metadata={_MODEL: model})
            except UnexpectedResponse:
                if not client.collection_exists(self._name):  # else another site's sync made it
                    raise
        found = client.get_collection(self._name)
        self._made_for = (found.config.metadata or {}).get(_MODEL)
        vectors = found.config.params.vectors
        if not isinstance(vectors, models.VectorParams):
            raise KbError("the collection has named vectors. Give another collection.")
        # In strict mode, a server refuses to filter by a key that has no index.
        for key in {"kb", "site", "embedding_model"} - found.payload_schema.keys():
            if self._is_server and vectors.size == dimension:
                client.create_payload_index(self._name, key, models.PayloadSchemaType.KEYWORD)
        return vectors.size

    def other_model(self, model: str) -> str | None:
        """Return any model but `model` that the collection or one of its points has."""
        if self._made_for not in (None, model):
            return str(self._made_for)
        return self._other("embedding_model", [model])

    def other_kbs(self, sites: list[str], kb: str) -> set[str]:
        """List the knowledge bases, other than `kb`, that have points of one of `sites`."""
        known = [kb]
        while (other := self._other("kb", known, _among("site", sites))) and other not in known:
            known.append(other)
        return set(known[1:])

    def _other(
        self, key: str, values: list[str], where: models.FieldCondition | None = None
    ) -> str | None:
        unset = models.IsEmptyCondition(is_empty=models.PayloadField(key=key))
        others = models.Filter(must=where and [where], must_not=[_among(key, values), unset])
        points, _ = self._client.scroll(self._name, others, limit=1)
        return str((points[0].payload or {})[key]) if points else None

    def revisions(self, kb: str) -> Iterator[tuple[str, str]]:
        """Yield the id and the revision of each point of one knowledge base."""
        own, offset = models.Filter(must=[_among("kb", [kb])]), None
        while True:
            points, offset = self._client.scroll(
                self._name, own, limit=PAGE_SIZE, offset=offset, with_payload=["revision"]
            )
            yield from ((str(p.id), (p.payload or {}).get("revision", "")) for p in points)
            if offset is None:
                return

    def upsert(self, rows: Sequence[Row], vectors: Sequence[list[float]]) -> None:
        """Add or replace points, with their vectors."""
        points = [
            models.PointStruct(id=row.id, vector=vector, payload=_payload(row))
            for row, vector in zip(rows, vectors, strict=True)
        ]
        self._client.upsert(self._name, points)

    def update(self, rows: Sequence[Row]) -> None:
        """Replace the points' metadata, and keep their vectors."""
        changes = [models.SetPayload(payload=row.metadata, points=[row.id]) for row in rows]
        operations = [models.SetPayloadOperation(set_payload=change) for change in changes]
        self._client.batch_update_points(self._name, operations)

    def delete(self, ids: Sequence[str]) -> None:
        """Delete the points with these ids."""
        self._client.delete(self._name, models.PointIdsList(points=list(ids)))

    def close(self) -> None:
        """Close the client."""
        self._client.close()
