"""A page laid out for cutting: its pieces, and what a cut before each would cost a reader."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from zlib import crc32

from kbcrawler.content.blocks import Block
from kbcrawler.content.path_line import PAGE_ANCHOR, PathLines
from kbcrawler.content.prose import safe_start
from kbcrawler.content.sections import Section
from kbcrawler.content.sizes import ChunkSizes
from kbcrawler.refine.cuts import Strip
from kbcrawler.refine.pieces import Joint, Piece, Room, pieces_of
from kbcrawler.refine.question_spans import answered_questions
from kbcrawler.text.tokens import block_tokens, count_tokens

_COSTS = {
    Joint.BLOCKS: 2.0,
    Joint.ITEMS: 4.0,
    Joint.ROWS: 3.0,
    Joint.STANZAS: 3.0,
    Joint.INNER_BLOCKS: 5.0,
    Joint.SENTENCES: 5.0,
    Joint.LINES: 5.0,
    Joint.WORDS: 12.0,
    Joint.HEADING_AND_TEXT: 10_000.0,
}
# Before a heading, by the depth of its section. A new topic is worth a cut of its own.
_HEADING_COSTS = (-5.0, -5.0, -5.0, -4.0, -3.0)
# Before a short line that introduces what follows, as a term does its definition.
_BEFORE_LABEL = 0.0
_AFTER_LEAD_IN = 7.0
_BEFORE_EXAMPLE = 2.0
_INSIDE_ANSWER = 200.0

_LONGEST_LABEL = 100


@dataclass(slots=True)
class Layout:
    """Each list has one entry for each piece."""

    pieces: list[Piece] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)


def lay_out(sections: list[Section], lines: PathLines, sizes: ChunkSizes, limit: int) -> Layout:
    placed = [(b, section) for section in sections for b in section.blocks if b.markdown.strip()]
    blocks = _with_text_below_headings([block for block, _ in placed], sizes.maximum // 4)
    layout = Layout()
    headings = 0
    room, room_taken = Room(0, 0, 0), -1
    for block, (_, section) in zip(blocks, placed, strict=True):
        taken = headings + _path_tokens(lines, section.path, block)
        if taken != room_taken:
            usual = min(limit, sizes.maximum) - taken
            room, room_taken = Room(limit - taken, usual, sizes.overlap), taken
        pieces = pieces_of(block, room)
        if headings:
            pieces[0].joint = Joint.HEADING_AND_TEXT
        headings = headings + pieces[0].tokens if block.kind == "heading" else 0
        layout.pieces += pieces
        layout.blocks += [block] * len(pieces)
        layout.sections += [section] * len(pieces)
    return layout


def measure(layout: Layout, lines: PathLines, limit: int, is_faq: bool) -> Strip:
    pieces, blocks = layout.pieces, layout.blocks
    least, most = [0] * len(pieces), [0] * len(pieces)
    path_tokens = shortest = 0
    for index in reversed(range(len(pieces))):
        path, head = layout.sections[index].path, pieces[index].head
        if blocks[index].kind == "heading":
            # The path line may name the headings that the chunk starts with, or stop above them.
            shortest = min(shortest, lines.tokens(path[:-1] or path))
        else:
            path_tokens = _path_tokens(lines, path, blocks[index])
            shortest = lines.tokens(path)
        head_tokens = _frame_tokens(head) if head else 0
        least[index], most[index] = shortest + head_tokens, path_tokens + head_tokens
    strip = Strip(
        tokens=[piece.tokens for piece in pieces],
        cost=[0.0, *(_cost(layout, index) for index in range(1, len(pieces)))],
        least_before=least,
        most_before=most,
        after=[_frame_tokens(piece.tail) if piece.tail else 0 for piece in pieces],
        marks=[crc32(piece.text.encode(errors="replace")) for piece in pieces],
    )
    sums = [0, *accumulate(strip.tokens)]
    for start, end in answered_questions(blocks, is_faq):
        if sums[end] - sums[start] + most[start] <= limit:
            for inside in range(start + 1, end):
                strip.cost[inside] += _INSIDE_ANSWER
    return strip


_frame_tokens = lru_cache(maxsize=64)(count_tokens)


def _path_tokens(lines: PathLines, path: tuple[str, ...], block: Block) -> int:
    return lines.tokens(path) + (8 if block.anchor.startswith(PAGE_ANCHOR) else 0)


def _with_text_below_headings(blocks: list[Block], longest_run: int) -> list[Block]:
    """A heading that cannot share a chunk with any text below it becomes a paragraph."""
    result = []
    run = longest_run
    for block in reversed(blocks):
        if block.kind == "heading":
            run += block.tokens or block_tokens(block.markdown)
            if run > longest_run:
                text = block.markdown.lstrip("#").strip()
                text = safe_start(text) + text if "*" in text else f"**{text}**"
                block = Block("paragraph", text, anchor=block.anchor)
        if block.kind != "heading":
            run = 0
        result.append(block)
    return result[::-1]


def _cost(layout: Layout, index: int) -> float:
    joint, block = layout.pieces[index].joint, layout.blocks[index]
    if joint is Joint.BLOCKS and block.kind == "heading":
        return _HEADING_COSTS[min(len(layout.sections[index].path), len(_HEADING_COSTS) - 1)]
    cost = _COSTS[joint]
    if joint not in (Joint.BLOCKS, Joint.ITEMS, Joint.INNER_BLOCKS):
        return cost
    before = layout.blocks[index - 1]
    if layout.pieces[index - 1].text[-8:].rstrip("\n >*").endswith((":", "?", "：")):
        return cost + _AFTER_LEAD_IN
    if joint is not Joint.BLOCKS:
        return cost
    if _is_label(before):
        return cost + _AFTER_LEAD_IN
    if block.kind != "paragraph":
        return cost + _BEFORE_EXAMPLE
    return _BEFORE_LABEL if _is_label(block) else cost


def _is_label(block: Block) -> bool:
    text = block.markdown
    if block.kind != "paragraph":
        return False
    if text.startswith("**") and text.endswith("**"):
        return True
    return len(text) <= _LONGEST_LABEL and text[-1] not in ".!:;,。"
