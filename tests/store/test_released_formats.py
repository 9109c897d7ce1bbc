"""A store of each released format opens, whole. Never regenerate one: add the next beside it."""

import gzip
import json
from pathlib import Path

import msgspec
import pytest

from kbcrawler.refine.template import Template
from kbcrawler.store.database import STORE_FILE, Store
from kbcrawler.store.schema import MIGRATIONS
from kbcrawler.store.versions import current

RELEASED = Path(__file__).parent / "released"
KEYWORDS = {"KB_EMBEDDING_MODEL": "none"}


@pytest.mark.parametrize("number", range(1, len(MIGRATIONS) + 1))
def test_a_released_store_gives_its_chunks_its_history_and_its_pages(user, number):
    user.kb.mkdir()
    stored = gzip.decompress((RELEASED / f"format-{number}.sqlite.gz").read_bytes())
    (user.kb / STORE_FILE).write_bytes(stored)
    expected = json.loads((RELEASED / f"format-{number}.json").read_text("utf-8"))

    assert [v["current"] for v in user.run("versions", user.kb, "--json").json] == [False, True]
    for chunk, known in zip(user.chunks(), expected, strict=True):
        assert known.items() <= chunk.items()
    assert "£59" in user.run("search", user.kb, "price", "--json", env=KEYWORDS).json[0]["content"]
    with Store.open(user.kb) as store:
        assert msgspec.msgpack.decode(current(store).template, type=Template).repeats

    user.run("rollback", user.kb)
    user.run("rebuild", user.kb, "--company", "Another Name")
    assert "£49" in user.text() and "£49" in user.read("knowledge_base.md")
