"""A stale mark changes without a new version, and exports and syncs follow it."""

from kbcrawler.delivery.export import export
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from tests.delivery.test_export import lines
from tests.delivery.test_sync import counts, sync
from tests.retrieval.bakery import SITE, publish

HOURS = f"{SITE}/hours"


def test_a_mark_that_comes_and_goes_reaches_rows_and_changes(tmp_path, qdrant, endpoint):
    kb = publish(tmp_path / "kb")
    target = sync(kb, qdrant.target).target
    with Store.open(kb) as store:
        for reason in ("HTTP 500", None):
            current(store).remember_stale()
            store.db.execute("UPDATE pages SET stale = ? WHERE url = ?", (reason, HOURS))
            version = current(store)
            assert not SyncState.of(store).is_current(target, version)
            assert counts(sync(kb, qdrant.target)) == (0, 1, 0)
            assert SyncState.of(store).is_current(target, version)
            marked = [row["source"] for row in qdrant.rows().values() if row["stale"]]
            assert marked == ([HOURS] if reason else [])

            export(version, "jsonl", tmp_path / "changes.jsonl", since=version)
            (changed,) = lines(tmp_path / "changes.jsonl").values()
            assert (changed["source"], changed["stale"]) == (HOURS, bool(reason))
            export(version, "markdown", tmp_path / "changes", since=version)
            (page,) = (tmp_path / "changes").glob("*.md")
            assert ("stale: true" in page.read_text()) == bool(reason)
