"""Reading and writing the search tables, in transactions short enough to share with a crawl."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from kbcrawler.store.database import Store, pack, unpack

_ROWS_PER_TRANSACTION = 5000
T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _write(store: Store, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    for batch in batches(rows, _ROWS_PER_TRANSACTION):
        with store.transaction():
            store.db.executemany(statement, batch)


def read_index(store: Store, key: str) -> bytes | None:
    row = store.db.execute("SELECT passages FROM search_indexes WHERE key = ?", (key,)).fetchone()
    return unpack(row[0]) if row else None


def write_index(
    store: Store, key: str, passages: bytes, postings: Iterable[tuple[str, bytes]]
) -> None:
    """Two processes that write one key write the same rows, so neither needs to wait."""
    rows = ((key, term, data) for term, data in postings)
    _write(store, "INSERT OR IGNORE INTO search_terms VALUES (?, ?, ?)", rows)
    _write(store, "INSERT OR IGNORE INTO search_indexes VALUES (?, ?)", [(key, pack(passages))])


def index_keys(store: Store) -> set[str]:
    """Those of half-written indexes too."""
    query = "SELECT key FROM search_indexes UNION SELECT DISTINCT key FROM search_terms"
    return {row[0] for row in store.db.execute(query)}


def delete_index(store: Store, key: str) -> None:
    with store.transaction():
        store.db.execute("DELETE FROM search_indexes WHERE key = ?", (key,))
        store.db.execute("DELETE FROM search_terms WHERE key = ?", (key,))


def version_numbers(store: Store) -> list[int]:
    """Those of the kept versions, and of the candidate if there is one."""
    return [row[0] for row in store.db.execute("SELECT version FROM versions")]


def read_postings(store: Store, key: str, term: str) -> bytes:
    query = "SELECT postings FROM search_terms WHERE key = ? AND term = ?"
    row = store.db.execute(query, (key, term)).fetchone()
    return bytes(row[0]) if row else b""


def embedded_texts(store: Store, model: str) -> set[bytes]:
    query = "SELECT text FROM search_vectors WHERE model = ?"
    return {row[0] for row in store.db.execute(query, (model,))}


def latest_model(store: Store) -> str | None:
    """Return the model of the vector that was stored last."""
    row = store.db.execute(
        "SELECT model FROM search_vectors ORDER BY rowid DESC LIMIT 1"
    ).fetchone()
    return row[0] if row else None


def read_vectors(store: Store, model: str, texts: Collection[bytes]) -> dict[bytes, bytes]:
    found: dict[bytes, bytes] = {}
    for batch in batches(texts, 500):
        marks = ", ".join("?" * len(batch))
        query = f"SELECT text, vector FROM search_vectors WHERE model = ? AND text IN ({marks})"
        found.update(store.db.execute(query, (model, *batch)))
    return found


def write_vectors(store: Store, model: str, vectors: Iterable[tuple[bytes, bytes]]) -> None:
    rows = ((model, text, vector) for text, vector in vectors)
    _write(store, "INSERT OR IGNORE INTO search_vectors VALUES (?, ?, ?)", rows)


def read_samples(store: Store, name: str) -> dict[str, bytes]:
    """Each model that has gone by this name, with its vector of one sample text."""
    query = "SELECT key, data FROM cache WHERE kind = ? ORDER BY rowid"
    return {key: unpack(data) for key, data in store.db.execute(query, (f"embedder {name}",))}


def write_sample(store: Store, name: str, model: str, vector: bytes) -> None:
    store.cache(f"embedder {name}", model, vector)


def keep_vectors(store: Store, texts: Collection[bytes]) -> None:
    """Delete every model's vectors of all other texts."""
    rows = store.db.execute("SELECT rowid, text FROM search_vectors")
    unused = [(rowid,) for rowid, text in rows if text not in texts]
    _write(store, "DELETE FROM search_vectors WHERE rowid = ?", unused)
