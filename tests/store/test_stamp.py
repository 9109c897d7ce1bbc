"""The stamp that tells a reader to open a store again."""

from kbcrawler.store.database import STORE_FILE, Store
from kbcrawler.store.read_only import store_stamp


def test_a_deleted_store_has_another_stamp(tmp_path):
    Store.create(tmp_path).close()
    before = store_stamp(tmp_path)
    (tmp_path / STORE_FILE).unlink()
    assert store_stamp(tmp_path) != before
