import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbcrawler.content.chunk import Chunk
from kbcrawler.retrieval.passages import PASSAGE_CHARACTERS, passages_of, plain
from kbcrawler.retrieval.terms import exact_terms, identifiers
from tests.sites import prose


def chunk(text, path="Guide"):
    content = f"[{path}]\n\n{text}"
    return Chunk(id="", hash="", source="", title="", path=path, tokens=0, content=content)


def test_a_passage_is_searched_with_its_page_and_heading_and_no_markup():
    text = "Intro.\n\n## Set up\n\nRun **`make_all`**, as [told](https://example.com/a_(b))."
    searched = [passage.searched for passage in passages_of(chunk(text))]
    assert searched == ["Guide: Intro.", "Guide > Set up: Run make_all, as told."]


def test_a_table_row_carries_its_columns_names():
    table = "| Box | Price |\n| --- | --- |\n| Single | £6 |\n| Family | £14 \\| £12 |"
    texts = [passage.text for passage in passages_of(chunk(table))]
    assert texts == ["Box: Single; Price: £6", "Box: Family; Price: £14 | £12"]


def test_a_definition_starts_its_own_passage():
    passages = passages_of(chunk("**`open`(path)**\n\nOpens.\n\n**`close`()**\n\nCloses."))
    assert [passage.text for passage in passages] == ["open(path) Opens.", "close() Closes."]


def test_a_comment_in_code_is_no_heading():
    (passage,) = passages_of(chunk("```sh\n# install it\nmake\n```"))
    assert passage.searched == "Guide: install it make"


def test_a_section_gives_the_same_passages_wherever_the_chunk_was_cut():
    section = f"## Second\n\n{prose(1, 120)}\n\n{prose(2, 90)}"
    alone = passages_of(chunk(section, "Guide > Second"))
    joined = passages_of(chunk(f"## First\n\n{prose(3)}\n\n{section}"))
    assert len(alone) > 1
    assert [p.key for p in joined[1:]] == [p.key for p in alone]


def test_a_heading_with_no_text_under_it_can_be_found():
    passages = passages_of(chunk("Welcome.\n\n## Call 555 0100"))
    assert "Call 555 0100" in passages[-1].searched


BLOCKS = st.one_of(
    st.builds(prose, st.integers(0, 9), st.integers(10, 300)),
    st.sampled_from(
        ["## Heading", "```\ncode\n```", "| a | b |\n|---|---|\n| 1 | 2 |", "字" * 900]
    ),
    st.text("ab #`*[]()\n.|>", max_size=60),
)


@given(st.lists(BLOCKS, max_size=8))
def test_passages_are_small_ordered_and_lose_no_sentence(blocks):
    record = chunk("\n\n".join(blocks))
    passages = passages_of(record)
    assert passages
    offsets = [offset for p in passages for offset in (p.start, p.end)]
    assert offsets == sorted(offsets)
    assert all(len(p.searched) <= 3 * PASSAGE_CHARACTERS for p in passages)
    everything = " ".join(p.text for p in passages)
    assert all(plain(block) in everything for block in blocks if " the " in block)


@pytest.mark.parametrize(
    "token", ["max_size", "getUser", "os.path", "XK-200", "E1042", "2.4.1", "40017", "ТМ-41", "4XB"]
)
def test_identifiers_are_told_from_words(token):
    assert identifiers(f"In 2024, e.g. on the 2nd, is a well-known {token} 4.50 or 300?") == [token]


def test_an_identifier_is_found_inside_a_longer_one():
    assert {"=max_size", "=pool.max_size"} <= set(exact_terms("db.pool.max_size"))
