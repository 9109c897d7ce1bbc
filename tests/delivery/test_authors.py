from dataclasses import asdict

from kbcrawler.delivery import sync as syncing
from tests.delivery.test_sync import counts, sync
from tests.retrieval.bakery import PAGES, SITE, publish


def test_rows_from_before_authors_get_theirs_and_keep_their_vectors(
    tmp_path, database, endpoint, monkeypatch
):
    def without_author(record):
        return {name: value for name, value in asdict(record).items() if name != "author"}

    kb = publish(tmp_path / "kb")
    with monkeypatch.context() as patch:
        patch.setattr(syncing, "asdict", without_author)
        total = sync(kb, database.target).records
    embedded = endpoint.embedded("cake")

    publish(kb, PAGES | {"/refunds": (PAGES["/refunds"], {"author": "Ann Baker"})})
    assert counts(sync(kb, database.target)) == (0, total, 0)
    assert endpoint.embedded("cake") == embedded > 0
    rows = database.rows().values()
    assert {row["source"]: row["author"] for row in rows if row.get("author")} == {
        f"{SITE}/refunds": "Ann Baker"
    }
