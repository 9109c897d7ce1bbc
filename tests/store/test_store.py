import sqlite3

import pytest

from kbcrawler.errors import KbError
from kbcrawler.refine.chunking import chunk_markdown
from kbcrawler.store import schema
from kbcrawler.store.candidate import Candidate, collect_garbage, move_head
from kbcrawler.store.database import STORE_FILE, Store
from kbcrawler.store.versions import Page, all_versions, current


def publish(store, texts):
    candidate = Candidate(store, source="https://a.test/")
    for url, text in texts.items():
        page = Page(url=url, sort_key=url, body=store.put_blob(f"<p>{text}</p>".encode()))
        candidate.add_page(
            page, text, chunk_markdown(text, url, "Title", kind="page", language="en")
        )
    candidate.seal()
    candidate.publish()
    collect_garbage(store)


def rows(store, table):
    return store.db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_the_last_ten_versions_are_kept_and_share_what_did_not_change(tmp_path):
    with Store.create(tmp_path) as store:
        for n in range(13):
            publish(store, {"https://a.test/": "The same.", "https://a.test/n": f"Number {n}."})
        versions = all_versions(store)
        assert [version.number for version in versions] == list(range(4, 14))
        assert [chunk.text for chunk in versions[0].chunks()] == ["The same.", "Number 3."]
        assert (rows(store, "chunks"), rows(store, "blobs")) == (11, 22)

        move_head(store, versions[0])
        publish(store, {"https://a.test/": "After a rollback."})
        assert [version.number for version in all_versions(store)] == [4, *range(6, 15)]


def test_an_older_store_is_migrated_whole_and_a_newer_one_refused(tmp_path, monkeypatch):
    with Store.create(tmp_path) as store:
        publish(store, {"https://a.test/": "Kept."})

    with monkeypatch.context() as later:
        later.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE added (x)"))
        with Store.open(tmp_path) as store:
            assert rows(store, "added") == 0
            assert [chunk.text for chunk in current(store).chunks()] == ["Kept."]

    with pytest.raises(KbError, match="from a newer kbcrawler"):
        Store.open(tmp_path)


def test_a_migration_that_fails_leaves_the_store_as_it_was(tmp_path, monkeypatch):
    with Store.create(tmp_path) as store:
        publish(store, {"https://a.test/": "Kept."})
    with monkeypatch.context() as later:
        later.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "DELETE FROM chunks; NONSENSE"))
        with pytest.raises(KbError):
            Store.open(tmp_path)
    with Store.open(tmp_path) as store:
        assert rows(store, "chunks") == 1


def test_someone_else_s_database_is_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / STORE_FILE) as db:
        db.execute("CREATE TABLE theirs (x)")
    before = (tmp_path / STORE_FILE).read_bytes()
    with pytest.raises(KbError, match="not written by kbcrawler"):
        Store.create(tmp_path)
    assert (tmp_path / STORE_FILE).read_bytes() == before


def test_reading_one_record_does_not_scan_the_version(tmp_path):
    with Store.create(tmp_path) as store:
        publish(store, {f"https://a.test/{n}": f"Number {n}." for n in range(500)})
        version = current(store)
        (chunk,) = version.chunks_of("https://a.test/250")
        steps = []
        store.db.set_progress_handler(lambda: steps.append(1), 1)
        assert version.records_by_id([chunk.id, "unknown"]) == {chunk.id: chunk}
        assert version.chunks_of(chunk.source) == [chunk]
        assert len(steps) < 500
