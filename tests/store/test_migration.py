"""Upgrading a store of format 1, the typed `meta` keys, and the author that format 2 adds."""

import gzip
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import pytest

from kbcrawler import KnowledgeBase
from kbcrawler.delivery.export import export
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.errors import KbError
from kbcrawler.publishing.formats import chunks_index
from kbcrawler.store import read_only
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import STORE_FILE, Store
from kbcrawler.store.meta import Key, Meta
from kbcrawler.store.schema import MIGRATIONS
from kbcrawler.store.versions import current
from tests.retrieval.bakery import publish

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def old(tmp_path):
    (folder := tmp_path / "old").mkdir()
    (folder / STORE_FILE).write_bytes(
        gzip.decompress((RELEASED / "format-1.sqlite.gz").read_bytes())
    )
    return folder


def connect(folder):
    return closing(sqlite3.connect(folder / STORE_FILE, isolation_level=None))


def contents(db):
    tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {name: db.execute(f"SELECT * FROM {name}").fetchall() for name in tables}


def test_every_row_survives_while_a_reader_has_the_store_open(old):
    with connect(old) as reader:
        reader.execute("BEGIN")
        before = contents(reader)
        with Store.open(old) as store:
            assert store.db.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
            assert contents(store.db) == before | {"pages": [(*r, None) for r in before["pages"]]}
        assert contents(reader) == before


def test_several_connections_upgrade_one_store_at_once(old):
    together = Barrier(6)

    def count_chunks(_):
        together.wait()
        with Store.open(old) as store:
            return len(list(current(store).chunks()))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(count_chunks, range(6))) == [3] * 6


def test_a_read_only_store_is_upgraded_in_a_copy(old, monkeypatch):
    monkeypatch.setattr(read_only.os, "access", lambda *_: False)  # root may write anywhere
    monkeypatch.setenv("KB_EMBEDDING_MODEL", "none")
    before = {path: path.read_bytes() for path in old.iterdir()}
    with KnowledgeBase.open(old) as kb:
        assert [chunk.author for chunk in current(kb.store).chunks()] == [None] * 3
        assert "£59" in kb.search("price")[0].content
    assert {path: path.read_bytes() for path in old.iterdir()} == before


def test_a_sync_does_not_upgrade_the_stores_beside_it(old, tmp_path):
    before = (old / STORE_FILE).read_bytes()
    with Store.open(publish(tmp_path / "kb")) as store:
        assert SyncState.of(store).others_in_use() == set()
    assert (old / STORE_FILE).read_bytes() == before


def test_the_upgrade_alone_makes_no_new_version(old):
    with Store.open(old) as store:
        published = current(store)
        copy = Candidate.copy_of(published)
        sections = published.chunks_of("knowledge_base.md")
        copy.set_document(published.company, published.document, published.facts, sections)
        copy.seal()
        assert copy.version.digest == published.digest


def test_each_meta_value_of_format_1_is_read_as_it_was_written(old):
    declared = {name for name, key in vars(Meta).items() if isinstance(key, Key)}
    with Store.open(old) as store:
        written = dict(store.db.execute("SELECT key, value FROM meta"))
        assert {"head", "scope", "starts"} <= written.keys() <= declared
        for name in declared:
            value = json.loads(json.dumps(getattr(store.meta, name)))
            assert value == json.loads(written[name]) if name in written else not value


def test_a_meta_key_must_be_declared_and_of_its_type(tmp_path):
    with Store.create(tmp_path) as store:
        store.meta.copies.append("not saved")
        store.progress.located += ["https://example.com/"]
        assert (store.meta.copies, store.meta.run) == ([], {"located": ["https://example.com/"]})
        with pytest.raises(AttributeError):
            store.meta.haed = 1
        store.meta.head = "one"
        with pytest.raises(KbError, match="`head` value is damaged"):
            current(store)


def test_the_author_reaches_the_chunk_index_hits_and_exports(tmp_path, monkeypatch):
    monkeypatch.setenv("KB_EMBEDDING_MODEL", "none")
    text = "# Rye\n\nRye bread keeps for a week."
    publish(tmp_path / "kb", {"/rye": text})
    with Store.open(tmp_path / "kb") as store:
        unsigned = current(store).digest
    with KnowledgeBase.open(publish(tmp_path / "kb", {"/rye": (text, {"author": "Zoë"})})) as kb:
        version = current(kb.store)
        assert version.digest != unsigned
        assert json.loads(b"".join(chunks_index(version)))["chunks"][0]["author"] == "Zoë"
        assert kb.search("rye bread")[0].author == "Zoë"
        export(version, "jsonl", tmp_path / "all.jsonl")
        export(version, "markdown", tmp_path / "pages")
    assert json.loads((tmp_path / "all.jsonl").read_bytes())["author"] == "Zoë"
    assert 'author: "Zoë"' in next((tmp_path / "pages").iterdir()).read_text("utf-8")
