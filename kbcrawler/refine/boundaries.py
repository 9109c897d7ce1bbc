"""A second look at the few chunks that are too short or too long, with paragraphs open to a cut."""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise
from math import inf
from zlib import crc32

from kbcrawler.content.blocks import Block
from kbcrawler.content.chunk import ChunkSizes
from kbcrawler.content.sections import PAGE_ANCHOR, PathLines, Section
from kbcrawler.content.splitting import safe_start
from kbcrawler.refine.pieces import Joint, Piece, Room, pieces_of, sentence_pieces
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.sentences import is_question
from kbcrawler.text.tokens import block_tokens, count_tokens

_LABELLED = re.compile(rf"\**{any_word('question_label')}\**:")
_LONGEST_QUESTION = 300


def answered_questions(blocks: list[Block], is_faq: bool) -> Iterator[tuple[int, int]]:
    """Ranges of `blocks`, in which a block may stand several times in a row.

    A range starts at the headings right above its question, since no chunk can end on those.
    """
    asks = [
        _is_question(block) or (is_faq and block.kind == "heading" and block.level > 1)
        for block in blocks
    ]
    for index, block in enumerate(blocks):
        if not asks[index] or (index and blocks[index - 1] is block):
            continue
        start = index
        while start and blocks[start - 1].kind == "heading":
            start -= 1
        if block.kind == "heading":
            yield start, _end_of_section(blocks, asks, index, is_faq)
        else:
            yield start, _end_of_reply(blocks, asks, index, is_faq)


def _end_of_section(blocks: list[Block], asks: list[bool], index: int, is_faq: bool) -> int:
    """Subsections belong to the answer, unless an article only has a question for its name."""
    level = blocks[index].level
    first_subsection = None
    for end in range(index + 1, len(blocks)):
        block = blocks[end]
        if block.kind != "heading":
            continue
        if block.level <= level:
            # One question after another is a list of questions, whatever the page's kind.
            return end if asks[end] or is_faq else first_subsection or end
        if _is_question(block):
            return first_subsection or end
        first_subsection = first_subsection or end
    return len(blocks) if is_faq and level > 1 else first_subsection or len(blocks)


def _end_of_reply(blocks: list[Block], asks: list[bool], index: int, is_faq: bool) -> int:
    """Up to the next question or heading. A lone question in prose takes only the next block."""
    end = index + 1
    while end < len(blocks) and not asks[end] and blocks[end].kind != "heading":
        end += 1
    is_listed = end < len(blocks) and blocks[end].kind != "heading"
    if is_faq or is_listed or blocks[index].markdown.startswith("**"):
        return end
    return min(end, index + 2)


def _is_question(block: Block) -> bool:
    if block.kind not in ("heading", "paragraph"):
        return False
    line = block.markdown[: _LONGEST_QUESTION + 1].partition("\n")[0]
    return len(line) <= _LONGEST_QUESTION and (is_question(line) or bool(_LABELLED.match(line)))


# Costs are on one scale with those of the cuts themselves, where a paragraph break is about 2.
_OUT_OF_BAND = 24.0
_OFF_TARGET = 8.0
_UNCHANGED = 14.0
# Counts are added up, and a chunk's own may be a token or two less.
_LEEWAY = 2
_RECORD = struct.Struct("<III")


@dataclass(slots=True)
class Strip:
    """A page's pieces as numbers. Each list has one entry for each piece.

    A chunk that starts at a piece pays its `cost`, and takes from `least_before` to
    `most_before` tokens for its path line and head. One that ends on it takes `after`.
    """

    tokens: list[int]
    cost: list[float]
    least_before: list[int]
    most_before: list[int]
    after: list[int]
    marks: list[int]


def choose_cuts(strip: Strip, sizes: ChunkSizes, limit: int, remembered: bytes) -> list[int]:
    """The positions at which chunks start, and then the end. `remembered` is from `remember`."""
    sums = [0, *accumulate(strip.tokens)]
    count = len(strip.tokens)

    def size(start: int, end: int) -> int:
        return sums[end] - sums[start] + strip.most_before[start] + strip.after[end - 1]

    unchanged = _unchanged_spans(strip.marks, remembered, sizes)
    as_before = [0, *unchanged]
    if (
        as_before[-1] == count
        and all(unchanged[b] == a and size(a, b) <= limit for a, b in pairwise(as_before))
        and remember(strip, as_before, sizes) == remembered
    ):
        return as_before
    places = _places(strip, sums, sizes.target // 16, {*unchanged, *unchanged.values()})
    return _cheapest(strip, sums, places, unchanged, sizes, limit)


def remember(strip: Strip, cuts: list[int], sizes: ChunkSizes) -> bytes:
    """For each chunk: its first piece's mark, how many pieces it has, and a mark of them all."""
    return b"".join(
        _RECORD.pack(strip.marks[start], end - start, _span_mark(strip.marks[start:end], sizes))
        for start, end in pairwise(cuts)
    )


def _span_mark(marks: Sequence[int], sizes: ChunkSizes) -> int:
    # Cuts made for other sizes match nothing.
    salt = crc32(f"{sizes.minimum} {sizes.target} {sizes.maximum} {sizes.ceiling}".encode())
    return crc32(struct.pack(f"<{len(marks)}I", *marks), salt)


def _unchanged_spans(marks: list[int], remembered: bytes, sizes: ChunkSizes) -> dict[int, int]:
    """The earlier chunks that are still on the page: each one's start by its end."""
    if not remembered or len(remembered) % _RECORD.size:
        return {}
    records = list(_RECORD.iter_unpack(remembered))
    by_first: dict[int, list[int]] = {}
    for number, (first, _, _) in enumerate(records):
        by_first.setdefault(first, []).append(number)
    spans = {}
    start = expected = 0
    while start < len(marks):
        # Many chunks may start alike. Those next in the old order are the likely ones.
        alike = by_first.get(marks[start], [])
        nearest = bisect_left(alike, expected)
        for number in alike[nearest : nearest + 4] + alike[max(0, nearest - 2) : nearest]:
            _, length, mark = records[number]
            span = marks[start : start + length]
            if len(span) == length > 0 and _span_mark(span, sizes) == mark:
                spans[start + length] = start
                start, expected = start + length, number + 1
                break
        else:
            start += 1
    return spans


def _places(strip: Strip, sums: list[int], grain: int, wanted: set[int]) -> list[int]:
    """Of cuts that lie within a few tokens of each other, only the cheapest is tried."""
    places = {0, len(strip.tokens), *wanted}
    cheapest: dict[int, int] = {}
    for place in range(1, len(strip.tokens)):
        if max(strip.tokens[place - 1], strip.tokens[place]) > 4 * grain:
            places.add(place)
        stretch = sums[place] // grain
        if strip.cost[place] <= strip.cost[cheapest.setdefault(stretch, place)]:
            cheapest[stretch] = place
    return sorted(places.union(cheapest.values()))


def _band_cost(least: int, most: int, sizes: ChunkSizes) -> float:
    """Half as much for a chunk that only may be outside the band."""
    miss = max(least - _LEEWAY - sizes.maximum, sizes.minimum - most)
    return _OUT_OF_BAND * (1 + miss / sizes.target if miss > 0 else 0.5)


def _cheapest(
    strip: Strip,
    sums: list[int],
    places: list[int],
    unchanged: dict[int, int],
    sizes: ChunkSizes,
    limit: int,
) -> list[int]:
    target, minimum, maximum = sizes.target, sizes.minimum + _LEEWAY, sizes.maximum
    # For each place passed: what the page costs up to it and with a cut there, and its offsets.
    passed = [(0, 0.0, strip.least_before[0], strip.most_before[0])]
    came_from = {}
    for end in places[1:]:
        reach = sums[end] + strip.after[end - 1]
        unchanged_start = unchanged.get(end)
        best, best_start = inf, passed[-1][0]
        for start, cost, least, most in reversed(passed):
            size = reach + most
            if size > limit:
                if sums[end] - sums[start] > limit:
                    break
                continue
            off = (size - target) / target
            cost += _OFF_TARGET * off * off
            if cost >= best and start != unchanged_start:
                continue
            if size > maximum or reach + least < minimum:
                cost += _band_cost(reach + least, size, sizes)
            if start == unchanged_start:
                cost -= _UNCHANGED
            if cost < best:
                best, best_start = cost, start
        came_from[end] = best_start
        if end < len(strip.tokens):
            so_far = (passed[-1][1] if best == inf else best) + strip.cost[end]
            least, most = strip.least_before[end], strip.most_before[end]
            passed.append((end, so_far, least - sums[end], most - sums[end]))
    cuts = [places[-1]]
    while cuts[-1]:
        cuts.append(came_from[cuts[-1]])
    return cuts[::-1]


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


def uneven_runs(tokens: list[int], sizes: ChunkSizes) -> list[tuple[int, int]]:
    """Ranges of chunks, last first: those that are outside the band, with their neighbours."""
    runs: list[tuple[int, int]] = []
    for number, count in enumerate(tokens):
        if count > sizes.maximum or (count < sizes.minimum and len(tokens) > 1):
            start = max(0, number - 1)
            if runs and runs[-1][1] > start:
                start = runs.pop()[0]
            runs.append((start, min(len(tokens), number + 2)))
    return runs[::-1]


def misses(tokens: list[int], sizes: ChunkSizes) -> int:
    return sum(not sizes.minimum <= count <= sizes.maximum for count in tokens)


def cut_finer(
    layout: Layout, span: range, lines: PathLines, sizes: ChunkSizes, limit: int, is_faq: bool
) -> tuple[Layout, list[tuple[int, int]]]:
    """The span laid out by sentences, and its chunks. None of those if it has no long paragraph."""
    finer = Layout()
    for index in span:
        piece, block = layout.pieces[index], layout.blocks[index]
        pieces = [piece]
        whole = block.kind == "paragraph" and len(piece.text) == len(block.markdown) + 2
        if whole and piece.tokens > sizes.minimum // 4:
            pieces = sentence_pieces(block.markdown, sizes.overlap)
            pieces[0].joint = piece.joint
        finer.pieces += pieces
        finer.blocks += [block] * len(pieces)
        finer.sections += [layout.sections[index]] * len(pieces)
    if len(finer.pieces) == len(span):
        return finer, []
    strip = measure(finer, lines, limit, is_faq)
    return finer, list(pairwise(choose_cuts(strip, sizes, limit, b"")))
