import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kbcrawler import KbError, KnowledgeBase
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.retrieval.vectors import record_vectors
from kbcrawler.store.candidate import KEPT_VERSIONS, move_head
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current, numbered
from tests.retrieval.bakery import PAGES, paths, publish

DEARER = PAGES | {"/delivery": PAGES["/delivery"].replace("4.50", "6.00")}
LOAVES = {f"/loaf{n}": f"# Loaf {n}\n\nThis recipe takes {n} grams of rye." for n in range(150)}


def prepare(folder):
    with Store.open(folder) as store:
        return Searcher(current(store), Models()).prepare()


def count(kb, query):
    return kb.store.db.execute(f"SELECT count({query}").fetchone()[0]


def test_an_open_knowledge_base_follows_refresh_and_rollback(knowledge, folder, endpoint):
    kb = knowledge()
    assert "£4.50" in kb.search("delivery costs")[0].content
    publish(folder, DEARER)
    assert "£6.00" in kb.search("delivery costs")[0].content
    move_head(kb.store, numbered(kb.store, 1))
    assert "£4.50" in kb.search("delivery costs")[0].content
    assert endpoint.embedded("by bicycle") == 2
    assert endpoint.embedded("Odile") == 1


def test_a_folder_that_was_deleted_and_crawled_anew_is_opened_again(knowledge, folder, endpoint):
    kb = knowledge()
    kb.search("delivery costs"), kb.store
    shutil.rmtree(folder)
    publish(folder, DEARER)
    assert "£6.00" in kb.search("delivery costs")[0].content
    assert any("£6.00" in record.content for record in current(kb.store).records())


def test_results_do_not_depend_on_older_versions(knowledge, folder, tmp_path):
    kb = knowledge(PAGES | {f"/old{n}": f"# Old {n}\n\nDelivery cost {n}." for n in range(9)})
    kb.search("delivery cost")
    publish(folder)
    with KnowledgeBase.open(publish(tmp_path / "fresh")) as fresh:
        assert kb.search("delivery cost", 10) == fresh.search("delivery cost", 10)


def test_a_stopped_index_resumes(folder, endpoint):
    publish(folder, LOAVES)
    endpoint.script = lambda request: (401, {}) if len(endpoint.requests) == 3 else None
    with pytest.raises(KbError, match="401"):
        prepare(folder)
    assert prepare(folder).embedded == 150 - 32
    assert prepare(folder).embedded == 0


def test_a_search_on_a_ready_index_neither_writes_nor_waits(
    folder, knowledge, endpoint, monkeypatch
):
    knowledge().search("bread")
    monkeypatch.setattr("kbcrawler.store.database.BUSY_SECONDS", 0)
    with sqlite3.connect(folder / "store.sqlite") as crawl:
        crawl.execute("BEGIN IMMEDIATE")
        with KnowledgeBase.open(folder) as kb:
            assert paths(kb.search("refund", 1)) == ["/refunds"]
    crawl.close()


def test_first_searches_that_start_at_once_agree(folder, endpoint):
    publish(folder, PAGES | LOAVES)

    def search(_):
        with KnowledgeBase.open(folder) as kb:
            return kb.search("refund for a damaged cake")

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(search, range(4))
    assert paths(first)[0] == "/refunds"
    assert others == [first] * 3


def test_threads_share_one_knowledge_base(knowledge, endpoint):
    kb = knowledge()

    def use(word):
        return paths(kb.search(word, 1))[0], current(kb.store).company

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(use, ["sesame", "bicycle"] * 20))
    assert found == [("/allergens", "Bakery"), ("/delivery", "Bakery")] * 20


def test_what_only_forgotten_versions_used_is_deleted(knowledge, folder, endpoint):
    kb = knowledge(PAGES | LOAVES)
    kb.search("rye")
    for _ in range(KEPT_VERSIONS):
        publish(folder)
    assert "/loaf1" not in paths(kb.search("rye", 10))
    assert count(kb, "*) FROM search_indexes") == 1
    assert count(kb, "DISTINCT key) FROM search_terms") == 1
    assert count(kb, "*) FROM search_vectors") == prepare(folder).passages
    assert endpoint.embedded("Odile") == 1


def test_each_record_has_a_vector_from_the_same_cache(knowledge, endpoint):
    kb = knowledge()
    version = current(kb.store)
    team = kb.search("Odile")[0].id
    vectors = record_vectors(version)
    found = dict(vectors)
    assert (vectors.model, vectors.dimension) == ("counting", 256)
    assert list(found) == [record.id for record in version.records()]
    assert np.linalg.norm(list(found.values()), axis=1) == pytest.approx(1)
    question = Models().embedder(english=True).embed(["Odile Marchetti"])[0]
    assert max(found, key=lambda key: question @ found[key]) == team
    assert endpoint.embedded("shapes each loaf") == 1


def test_only_the_records_asked_for_are_embedded(knowledge, endpoint):
    version = current(knowledge().store)
    first = next(version.records())
    assert [key for key, _ in record_vectors(version, [first.id, "gone"])] == [first.id]
    assert (endpoint.embedded("sesame"), endpoint.embedded("Odile")) == (1, 0)
