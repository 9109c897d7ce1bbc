"""The pool cleans and chunks ahead of the pipelines, and that never shows in the result."""

import os
from copy import deepcopy

import pytest
from msgspec import msgpack

from kbcrawler.content.chunk import ChunkSizes
from kbcrawler.content.sections import section_paths
from kbcrawler.crawl import lookahead
from kbcrawler.crawl.lookahead import Lookahead, PageJob
from kbcrawler.crawl.pool import POOL_WORTH_PAGES, Pool
from kbcrawler.html.extraction import extract_page
from kbcrawler.refine.chunking import chunk_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.dedup import minhash
from kbcrawler.refine.template import learn_template
from tests.sites import page, prose

SIZES = ChunkSizes.around(100)


def html(number, links=()):
    own = "".join(f"<h2>Part {n}</h2><p>{prose(f'{number} {n}')}</p>" for n in range(3))
    return page(f"Page {number}", f"{own}<footer>{prose('footer', 20)}</footer>", links)


@pytest.fixture(scope="module")
def pages():
    return [extract_page(html(number), f"https://site.test/{number}") for number in range(60)]


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(lookahead, "_BATCH_BYTES", 1)
    pool = Pool(1)
    yield pool
    pool.close()


def start(pool, pages):
    template = learn_template(lambda: iter(pages))
    jobs = (PageJob(page.url, msgpack.encode(page), b"") for page in pages)
    return template, Lookahead(pool, template, SIZES, jobs)


def assert_as_without_a_pool(ahead, template, page, edit=lambda page, blocks: None):
    page, expected = deepcopy(page), clean_page(deepcopy(page), template)
    cleaned = ahead.clean(page)
    assert cleaned == expected
    page.title = cleaned.title or page.title
    edit(page, cleaned.blocks)
    sections = section_paths(page.title, cleaned.blocks)
    chunks, cuts = ahead.chunk(page, sections, b"")
    assert (chunks, cuts) == chunk_page(page, sections, SIZES)
    assert all(ahead.minhash(chunk.text) == minhash(chunk.text) for chunk in chunks)


def test_the_pools_results_are_used_only_for_the_same_inputs(pool, pages, monkeypatch):
    class Marked(str):
        """A type that cannot be encoded."""

    template, ahead = start(pool, pages)
    edits = [
        lambda page, blocks: setattr(page, "language", "de"),
        lambda page, blocks: setattr(page, "title", Marked("Another")),
        lambda page, blocks: setattr(blocks[-1], "markdown", "Edited."),
        lambda page, blocks: setattr(blocks[0], "anchor", "top"),
    ]
    for unedited, edit in zip(pages, edits, strict=False):
        assert_as_without_a_pool(ahead, template, unedited, edit)
    shortened = deepcopy(pages[4])
    del shortened.blocks[2]
    assert_as_without_a_pool(ahead, template, shortened)

    # A worker has these, so this process has no work left for them.
    with monkeypatch.context() as patch:
        patch.setattr(lookahead, "clean_page", None)
        patch.setattr(lookahead, "chunk_page", None)
        patch.setattr(lookahead, "minhash", None)
        patch.setattr(ahead, "_next_batch", lambda: None)
        assert_as_without_a_pool(ahead, template, pages[5])

    for not_dropped in pages[6::3]:
        assert_as_without_a_pool(ahead, template, not_dropped)


def test_a_worker_that_dies_loses_no_page(pool, pages):
    pool.submit(os._exit, 1)
    template, ahead = start(pool, pages)
    for each in pages:
        assert_as_without_a_pool(ahead, template, each)


def test_a_large_site_is_corrected_and_keeps_its_chunks_on_a_refresh(serve, user):
    paths = [f"/{number}" for number in range(POOL_WORTH_PAGES + 1)]
    site = serve({"/": html("home", paths)} | {path: html(path) for path in paths})
    user.crawl(site.url())
    before = {chunk["id"]: chunk["source"] for chunk in user.chunks()}
    assert len(user.paths()) > len(paths)

    site.routes["/7"] = html("/7").replace("Part 2", "Finale")
    (user.kb / "corrections.toml").write_text('[[replace]]\nold = "Page /99"\nnew = "Renamed"\n')
    user.crawl(site.url())
    changed = [chunk for chunk in user.chunks() if chunk["id"] not in before]
    assert {chunk["source"].rpartition("/")[2] for chunk in changed} - {"knowledge_base.md"} == {
        "7",
        "99",
    }
    assert "Finale" in user.text() and "Renamed" in user.text() and "Page /99" not in user.text()
