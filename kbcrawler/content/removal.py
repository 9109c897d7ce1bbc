"""Taking out of a page the blocks, list items and table rows that hold a phrase."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from kbcrawler.content.markdown_source import list_items
from kbcrawler.content.model import Block
from kbcrawler.content.phrases import Phrase
from kbcrawler.content.sections import UNNAMED
from kbcrawler.content.visible import plain_text
from kbcrawler.content.wide_tables import cells_of, row_of

_LINE_MARKERS = re.compile(r"(?:\s*+(?:[-*+]\s|\d{1,9}[.)]\s|>|#{1,6}\s))*+")


def without(phrase: Phrase, blocks: list[Block], *, across_blocks: bool) -> list[Block] | None:
    """None if the phrase is in no block."""
    suspects = [index for index, block in enumerate(blocks) if phrase.may_be_in(block.markdown)]
    groups = [list(range(len(blocks)))] if across_blocks and suspects else [[i] for i in suspects]
    hits: dict[int, set[int]] = {}
    for group in groups:
        for index, line in _lines_holding(phrase, {index: blocks[index] for index in group}):
            hits.setdefault(index, set()).add(line)
    if not hits:
        return None
    kept: list[Block] = []
    for index in reversed(range(len(blocks))):
        block = blocks[index]
        if index not in hits:
            kept.append(block)
        elif block.kind == "heading":
            # What stood under it must not pass for a part of the section before.
            if index and kept and (kept[-1].kind != "heading" or kept[-1].level > block.level):
                kept.append(Block("heading", f"{'#' * block.level} {UNNAMED}", block.level))
        elif rest := _rest_of(block, hits[index], phrase):
            kept.append(replace(block, markdown=rest, tokens=0))
    return kept[::-1]


def _lines_holding(phrase: Phrase, blocks: dict[int, Block]) -> list[tuple[int, int]]:
    """Each as its block's index and its number in the block."""
    places, texts, found = [], [], []
    for index, block in blocks.items():
        for number, line in enumerate(block.markdown.split("\n")):
            if phrase.may_be_in(line) and phrase.in_markdown(line):
                found.append((index, number))
            if shown := _shown(line, block):
                places.append((index, number))
                texts.append(shown + " ")
    offsets = [0, *accumulate(map(len, texts))]
    for start, end in phrase.in_text("".join(texts)):
        found += places[bisect_right(offsets, start) - 1 : bisect_right(offsets, end - 1)]
    return found


def _shown(line: str, block: Block) -> str:
    if block.kind == "code":
        return line.strip()
    if block.kind == "table":
        return plain_text(" ".join(cells_of(line))) if line.strip("|-: ") else ""
    return plain_text(_LINE_MARKERS.sub("", line.removesuffix("\\"), count=1))


def _rest_of(block: Block, hit: set[int], phrase: Phrase) -> str:
    lines = block.markdown.split("\n")
    if block.kind == "table":
        rows = [line for number, line in enumerate(lines) if number > 1 and number not in hit]
        header = cells_of(lines[0])
        if 0 in hit:
            blanked = ["" if phrase.in_markdown(cell) else cell for cell in header]
            lines[0] = row_of([""] * len(header) if blanked == header else blanked)
        return "\n".join(lines[:2] + rows) if rows else ""
    if block.kind != "list":
        return ""
    dropped = set(hit)
    # Inner items come first, and each line is charged to the innermost item around it.
    for start, end in reversed(list_items(block.markdown)):
        if not hit.isdisjoint(item := range(start, end)):
            hit.difference_update(item)
            dropped.update(item)
    return "\n".join(line for number, line in enumerate(lines) if number not in dropped).strip()
