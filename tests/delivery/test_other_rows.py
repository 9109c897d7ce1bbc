"""A folder that is crawled anew, and knowledge bases that rightly share a collection."""

import shutil

import pytest

from kbcrawler.delivery.sync_state import separate
from kbcrawler.errors import KbError
from kbcrawler.store.database import Store
from tests.delivery.test_sync import EDITED, contents, counts, published, sync
from tests.retrieval.bakery import SITE, publish

pytestmark = pytest.mark.usefixtures("endpoint")


def elsewhere(tmp_path, name):
    (tmp_path / name).mkdir()
    return tmp_path / name / "kb"


def test_a_folder_crawled_anew_is_refused_until_it_replaces_the_old_rows(tmp_path, database):
    old = sync(publish(tmp_path / "kb"), database.target)
    neighbour = sync(publish(tmp_path / "neighbour"), database.target)
    (tmp_path / "kb").rename(tmp_path / "kb.old")
    kb, before = publish(tmp_path / "kb", EDITED), database.rows()
    for drop in (None, "00000000-0000-0000-0000-000000000000"):
        with pytest.raises(KbError, match=rf"\({old.kb}\), so nothing was written.*--replace"):
            sync(kb, database.target, drop)
    assert database.rows() == before

    synced = sync(kb, database.target, replace=True)
    assert (counts(synced), synced.note) == ((5, 0, 6), "")
    rows = database.rows()
    assert {row["kb"] for row in rows.values()} == {synced.kb, neighbour.kb}
    assert contents(rows, synced.kb) == published(kb)
    assert contents(rows, neighbour.kb) == published(tmp_path / "neighbour")


def test_another_spelling_of_the_start_url_is_the_same_site(tmp_path, database):
    def publish_as(folder, start):
        with Store.open(publish(folder)) as store:
            store.db.execute("UPDATE versions SET source = ?", (start,))
        return folder

    old = sync(publish(tmp_path / "kb"), database.target)
    shutil.rmtree(tmp_path / "kb")
    assert sync(publish_as(tmp_path / "shop", f"{SITE}/shop/"), database.target).note == ""
    kb = publish_as(tmp_path / "kb", SITE.replace("https://", "http://www."))
    with pytest.raises(KbError, match=f"--drop {old.kb}"):
        sync(kb, database.target)
    assert counts(sync(kb, database.target, old.kb)) == (6, 0, 6)


def test_a_choice_to_share_is_made_once_and_stops_no_other_sync(tmp_path, qdrant):
    one, two = publish(elsewhere(tmp_path, "a")), publish(elsewhere(tmp_path, "b"))
    sync(one, qdrant.target)
    second = sync(two, qdrant.target, keep_others=True)
    assert sync(two, qdrant.target, replace=True).deleted == 0
    assert sync(two, qdrant.target).note == ""
    assert second.kb in sync(publish(one, EDITED), qdrant.target).note
    assert sync(one, qdrant.target, keep_others=True).note == ""
    assert contents(qdrant.rows()) == sorted(published(one) + published(two))


def test_a_copy_knows_that_its_original_is_in_use(tmp_path, qdrant):
    original = publish(tmp_path / "kb")
    sync(original, qdrant.target)
    copy = shutil.copytree(original, elsewhere(tmp_path, "a"))
    assert counts(sync(copy, qdrant.target)) == (6, 0, 0)
    assert sync(copy, qdrant.target).note == ""
    shutil.rmtree(original)
    assert "outdated" in sync(copy, qdrant.target).note


def test_a_copy_on_another_machine_needs_only_to_be_separated(tmp_path, qdrant):
    sync(publish(tmp_path / "kb"), qdrant.target)
    copy = (tmp_path / "kb").rename(elsewhere(tmp_path, "a"))
    with Store.open(copy) as store:
        separate(store)
    assert counts(sync(copy, qdrant.target)) == (6, 0, 0)


def test_a_replacement_that_was_cut_short_is_finished_by_a_plain_sync(
    tmp_path, qdrant, monkeypatch
):
    sync(publish(tmp_path / "kb"), qdrant.target)
    shutil.rmtree(tmp_path / "kb")
    kb = publish(tmp_path / "kb", EDITED)
    with monkeypatch.context() as broken, pytest.raises(KbError):
        broken.delattr("kbcrawler.delivery.qdrant.Qdrant.delete")
        sync(kb, qdrant.target, replace=True)
    assert counts(sync(kb, qdrant.target)) == (0, 0, 6)
    assert contents(qdrant.rows()) == published(kb)
