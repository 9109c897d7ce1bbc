"""A PostgreSQL table with a pgvector column."""

from collections.abc import Iterator, Sequence
from typing import Any

import psycopg
from psycopg import sql
from psycopg.types.json import Jsonb

from kbcrawler.delivery.collection import Row
from kbcrawler.delivery.targets import Target
from kbcrawler.errors import KbError

_COLUMNS = ("id", "kb", "content", "metadata", "embedding")
_MADE_FOR = "kbcrawler, with vectors of "
_CREATE = """
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE {table} (id uuid PRIMARY KEY, kb text, content text, metadata jsonb,
    embedding vector({dimension}));
CREATE INDEX ON {table} (kb);
COMMENT ON TABLE {table} IS {comment};
"""


def connect(target: Target) -> "Table":
    """Connect to the target's PostgreSQL database."""
    given = {
        "host": target.host,
        "port": target.port if target.host else "",
        "dbname": target.database,
        "user": target.user,
        "password": target.key,
    }
    parameters: dict[str, Any] = {
        "connect_timeout": 10,
        **{name: value for name, value in given.items() if value},
        **target.options,
    }
    # No prepared statements, which a connection pooler may not keep.
    return Table(psycopg.connect(autocommit=True, prepare_threshold=None, **parameters), target)


class Table:
    """The `Collection` protocol, for a table with a pgvector column."""

    def __init__(self, connection: psycopg.Connection[Any], target: Target) -> None:
        self._db = connection
        self._table = sql.Identifier(*target.collection.split("."))
        self._name = self._table.as_string(connection)

    def _sql(self, statement: str, **values: object) -> sql.Composed:
        return sql.SQL(statement).format(table=self._table, **values)

    def _value(self, statement: str, *values: object) -> Any:
        row = self._db.execute(self._sql(statement), values).fetchone()
        return row and row[0]

    def prepare(self, model: str, dimension: int) -> int | None:
        """Create the table if needed, check its columns, and return the size of its vectors."""
        with self._db.transaction():
            # Several sites may come to make the extension or the table at once.
            self._value("SELECT pg_advisory_xact_lock(hashtext('kbcrawler'))")
            if not self._value("SELECT to_regclass(%s)", self._name):
                self._db.execute(self._sql(_CREATE, dimension=dimension, comment=_MADE_FOR + model))
        query = "SELECT attname, atttypmod FROM pg_attribute WHERE attrelid = %s::regclass"
        sizes: dict[str, int] = dict(self._db.execute(query, (self._name,)).fetchall())
        if missing := [column for column in _COLUMNS if column not in sizes]:
            raise KbError(
                f"the table was made for something else: it has no column {', '.join(missing)}. "
                "Name another with ?table=NAME."
            )
        return sizes["embedding"] if sizes["embedding"] > 0 else None

    def other_model(self, model: str) -> str | None:
        """Return any model but `model` that the table's comment or one of its rows names."""
        comment = self._value("SELECT obj_description(%s::regclass, 'pg_class')", self._name) or ""
        if comment.startswith(_MADE_FOR) and comment != _MADE_FOR + model:
            return comment.removeprefix(_MADE_FOR)
        named = "metadata->>'embedding_model'"
        other: str | None = self._value(
            f"SELECT {named} FROM {{table}} WHERE {named} != %s LIMIT 1", model
        )
        return other

    def other_kbs(self, sites: list[str], kb: str) -> set[str]:
        """List the knowledge bases, other than `kb`, that have rows of one of `sites`."""
        query = "SELECT DISTINCT kb FROM {table} WHERE metadata->>'site' = ANY(%s) AND kb != %s"
        return {row[0] for row in self._db.execute(self._sql(query), (sites, kb))}

    def revisions(self, kb: str) -> Iterator[tuple[str, str]]:
        """Yield the id and the revision of each row of one knowledge base."""
        query = "SELECT id::text, coalesce(metadata->>'revision', '') FROM {table} WHERE kb = %s"
        return iter(self._db.execute(self._sql(query), (kb,)))

    def upsert(self, rows: Sequence[Row], vectors: Sequence[list[float]]) -> None:
        """Add or replace rows, in one transaction."""
        self._each(
            "INSERT INTO {table} (id, kb, content, metadata, embedding) "
            "VALUES (%s, %s, %s, %s, %s) ON CONFLICT (id) DO UPDATE "
            "SET metadata = excluded.metadata, embedding = excluded.embedding",
            [
                (row.id, row.metadata["kb"], row.content, Jsonb(row.metadata), str(vector))
                for row, vector in zip(rows, vectors, strict=True)
            ],
        )

    def update(self, rows: Sequence[Row]) -> None:
        """Replace the rows' metadata, and keep their vectors."""
        values = [(Jsonb(row.metadata), row.id) for row in rows]
        self._each("UPDATE {table} SET metadata = %s WHERE id = %s", values)

    def delete(self, ids: Sequence[str]) -> None:
        """Delete the rows with these ids."""
        self._each("DELETE FROM {table} WHERE id = %s", [(key,) for key in ids])

    def _each(self, statement: str, values: Sequence[Sequence[object]]) -> None:
        with self._db.transaction(), self._db.cursor() as cursor:
            cursor.executemany(self._sql(statement), values)

    def close(self) -> None:
        """Close the connection."""
        self._db.close()
