"""Reading and writing the search tables, in transactions short enough to share with a crawl."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from kbcrawler.store.database import Store, pack, unpack

# Few enough that a crawl never waits long for the write lock.
_ROWS_PER_TRANSACTION = 5000
# Under the 999 parameters that older builds of SQLite allow in a query.
_KEYS_PER_QUERY = 500
T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Split items into lists of at most `size`."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _write(store: Store, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    for batch in batches(rows, _ROWS_PER_TRANSACTION):
        with store.transaction():
            store.db.executemany(statement, batch)


def read_index(store: Store, key: str) -> bytes | None:
    """Return an index's encoded passages, or None unless it was written to the end."""
    row = store.db.execute("SELECT passages FROM search_indexes WHERE key = ?", (key,)).fetchone()
    return unpack(row[0]) if row else None


def write_index(
    store: Store, key: str, passages: bytes, postings: Iterable[tuple[str, bytes]]
) -> None:
    """Store an index's postings, and then its passages, which mark it as complete.

    Two processes that write one key write the same rows, so neither needs a lock.
    """
    rows = ((key, term, data) for term, data in postings)
    _write(store, "INSERT OR IGNORE INTO search_terms VALUES (?, ?, ?)", rows)
    _write(store, "INSERT OR IGNORE INTO search_indexes VALUES (?, ?)", [(key, pack(passages))])


def index_keys(store: Store) -> set[str]:
    """Return the key of every index, half-written ones included."""
    query = "SELECT key FROM search_indexes UNION SELECT DISTINCT key FROM search_terms"
    return {row[0] for row in store.db.execute(query)}


def delete_index(store: Store, key: str) -> None:
    """Delete an index with its postings."""
    with store.transaction():
        store.db.execute("DELETE FROM search_indexes WHERE key = ?", (key,))
        store.db.execute("DELETE FROM search_terms WHERE key = ?", (key,))


def version_numbers(store: Store) -> list[int]:
    """List the numbers of the stored versions, and of the candidate if there is one."""
    return [row[0] for row in store.db.execute("SELECT version FROM versions")]


def read_postings(store: Store, key: str, term: str) -> bytes:
    """Return a term's encoded postings, which are empty if the index lacks the term."""
    query = "SELECT postings FROM search_terms WHERE key = ? AND term = ?"
    row = store.db.execute(query, (key, term)).fetchone()
    return bytes(row[0]) if row else b""


def embedded_texts(store: Store, model: str) -> set[bytes]:
    """Return the hashes of the texts that have a vector of this model."""
    query = "SELECT text FROM search_vectors WHERE model = ?"
    return {row[0] for row in store.db.execute(query, (model,))}


def latest_model(store: Store) -> str | None:
    """Return the model of the vector that was stored last."""
    row = store.db.execute(
        "SELECT model FROM search_vectors ORDER BY rowid DESC LIMIT 1"
    ).fetchone()
    return row[0] if row else None


def read_vectors(store: Store, model: str, texts: Collection[bytes]) -> dict[bytes, bytes]:
    """Return the model's vector for each of these text hashes that has one."""
    found: dict[bytes, bytes] = {}
    for batch in batches(texts, _KEYS_PER_QUERY):
        marks = ", ".join("?" * len(batch))
        query = f"SELECT text, vector FROM search_vectors WHERE model = ? AND text IN ({marks})"
        found.update(store.db.execute(query, (model, *batch)))
    return found


def write_vectors(store: Store, model: str, vectors: Iterable[tuple[bytes, bytes]]) -> None:
    """Store a model's vectors, each given after its text's hash."""
    rows = ((model, text, vector) for text, vector in vectors)
    _write(store, "INSERT OR IGNORE INTO search_vectors VALUES (?, ?, ?)", rows)


def read_samples(store: Store, name: str) -> dict[str, bytes]:
    """Return each model that has had this name, with its vector of a fixed sample text."""
    query = "SELECT key, data FROM cache WHERE kind = ? ORDER BY rowid"
    return {key: unpack(data) for key, data in store.db.execute(query, (f"embedder {name}",))}


def write_sample(store: Store, name: str, model: str, vector: bytes) -> None:
    """Store a model's vector of the sample text, by which the model is recognized later."""
    store.cache(f"embedder {name}", model, vector)


def keep_vectors(store: Store, texts: Collection[bytes]) -> None:
    """Delete every vector, of any model, whose text hash is not in `texts`."""
    rows = store.db.execute("SELECT rowid, text FROM search_vectors")
    unused = [(rowid,) for rowid, text in rows if text not in texts]
    _write(store, "DELETE FROM search_vectors WHERE rowid = ?", unused)
