"""What only shows once a page is blocks: second copies, tables of contents, lone controls."""

import re
from itertools import groupby, pairwise

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import IMAGE, is_title
from kbcrawler.html.controls import LABELS, as_label
from kbcrawler.html.edges import mark_edges, needed
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word

_NOT_A_LETTER = re.compile(r"[\W\d_]+")
# They change with every visit.
_COUNTER = re.compile(
    rf"(?:\d{{1,6}}|no) {any_word('counter_word')}|{any_word('counter_label')}: \d+"
    r"|.{0,40}\d+ found this helpful",
    re.IGNORECASE,
)
_LONGEST_COPY = 200


def tidy(blocks: list[Block], jumps: dict[int, Block], in_menus: set[int]) -> list[Block]:
    blocks = [block for block in _without_contents(blocks, jumps) if not _is_control(block)]
    blocks = _without_lone_signs(blocks)
    blocks = _without_copies(_without_idle_labels(blocks))
    mark_edges([block for block in blocks if block.zone == "main"])
    return needed(blocks, in_menus)


def _without_contents(blocks: list[Block], jumps: dict[int, Block]) -> list[Block]:
    """Drops a list of links that repeats the page's own headings, and the title over it."""
    lists = [block for block in blocks if block.kind == "list" and id(block) in jumps]
    dropped = set()
    if lists:
        titles = {_letters(block.markdown) for block in blocks if len(block.markdown) < 300}
        for block in lists:
            found = [_letters(line) in titles for line in block.markdown.split("\n")]
            if len(found) > 1 and sum(found) * 2 >= len(found):
                dropped.add(id(block))
    for block, after in pairwise(blocks):
        if len(block.markdown) < 30 and _is_contents_title(block):
            gone = id(after) in dropped or after.kind == "heading" or after.zone != block.zone
            if gone:
                dropped.add(id(block))
    return [block for block in blocks if id(block) not in dropped]


def _is_contents_title(block: Block) -> bool:
    return as_label(block.markdown.lstrip("#*0123456789. ")) in ANY_LANGUAGE.word_set(
        "contents_title"
    )


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.lower())


def _is_control(block: Block) -> bool:
    text = block.markdown
    if len(text) > 70 or block.kind not in ("paragraph", "list"):
        return False
    if _COUNTER.fullmatch(text):
        return True
    labels = [as_label(line) for line in text.split("\n")]
    if labels == [""]:
        return block.linked > 0 or text in ("/", "\\|", "|", "▸", "←")
    known = all(label in LABELS for label in labels)
    return known and (block.linked > 0 or " " in labels[0] or text in ("Copy", "Copied!"))


def _without_lone_signs(blocks: list[Block]) -> list[Block]:
    """A plus sign belongs to the figure before it, or is the handle of an accordion."""
    kept: list[Block] = []
    for block in blocks:
        if kept and block.markdown in ("+", "%") and kept[-1].markdown[-1].isdigit():
            kept[-1].markdown += block.markdown
        elif block.markdown != "+" or not kept or not is_title(kept[-1]):
            kept.append(block)
    return kept


def _without_idle_labels(blocks: list[Block]) -> list[Block]:
    """A row of captions whose pictures were left out."""
    kept: list[Block] = []
    for labels, group in groupby(blocks, lambda block: block.markdown.endswith(":**")):
        run = list(group)
        kept += run[:1] if labels and len(run) > 3 and all(map(_is_bold, run)) else run
    return kept


def _is_bold(block: Block) -> bool:
    return block.markdown.startswith("**") and block.markdown.count("**") == 2


def _without_copies(blocks: list[Block]) -> list[Block]:
    """Drops blocks that repeat the ones just before them, and a long run that comes again whole.

    Anything less may be meant: two options have one description, and two plans one feature.
    """
    texts = [f"{block.zone}{block.markdown}" for block in blocks]
    latest: dict[str, int] = {}
    kept = []
    number = 0
    while number < len(blocks):
        before = latest.get(texts[number])
        length = 0
        if before is not None:
            limit = min(number - before, len(blocks) - number, _LONGEST_COPY)
            while length < limit and texts[before + length] == texts[number + length]:
                length += 1
            if _is_copy(blocks, number, length, adjacent=before + length == number):
                latest.update((texts[at], at) for at in range(number, number + length))
                number += length
                continue
        latest[texts[number]] = number
        kept.append(blocks[number])
        number += 1
    return kept


def _is_copy(blocks: list[Block], start: int, length: int, adjacent: bool) -> bool:
    first = blocks[start]
    if first.markdown.startswith(IMAGE) and length == 1:
        return True
    run = blocks[start : start + length]
    size = sum(len(block.markdown) for block in run)
    if any(block.kind == "code" for block in run):
        return False
    if adjacent:  # a row of values, such as "Yes" and "Yes", is no copy
        return size > 24 or any(block.kind == "heading" for block in run)
    after = blocks[start + length] if start + length < len(blocks) else None
    whole_section = first.kind == "heading" and (after is None or 0 < after.level <= first.level)
    return whole_section and first.level <= 2 and length > 1 and size > 120
