import os

import pytest

from kbcrawler.crawl.extras import extra_pages
from kbcrawler.errors import UsageError
from kbcrawler.store.database import Store


@pytest.fixture
def store(tmp_path):
    (tmp_path / "kb/extra").mkdir(parents=True)
    with Store.create(tmp_path / "kb") as store:
        yield store


def names(store):
    return [page.url for page in extra_pages(store)[0]]


def test_a_linked_folder_is_read_once_and_missed_when_it_is_away(store, tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    for name in ("terms.md", "Thumbs.db", "~$terms.md", ".terms.md"):
        (shared / name).write_text("We ship on Mondays.")
    (shared / "again").symlink_to(shared)
    (store.folder / "extra/shared").symlink_to(shared)
    assert names(store) == ["extra/shared/terms.md"]

    shared.rename(tmp_path / "away")
    with pytest.raises(UsageError, match=r"Cannot read .*extra/shared: No such file"):
        names(store)


def test_names_that_are_not_utf_8_are_kept_apart(store):
    for name in ("café.txt", "cafè.txt"):
        (store.folder / "extra" / os.fsdecode(name.encode("cp1252"))).write_text(name)
    assert names(store) == [r"extra/caf\xe8.txt", r"extra/caf\xe9.txt"]
