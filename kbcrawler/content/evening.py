"""A second look at the few chunks that are too short or too long, with paragraphs open to a cut."""

from collections.abc import Iterator
from itertools import pairwise

from kbcrawler.content.cuts import choose_cuts
from kbcrawler.content.layout import Layout, measure
from kbcrawler.content.path_line import PathLines
from kbcrawler.content.pieces import Room, pieces_of
from kbcrawler.content.sizes import ChunkSizes


def uneven_runs(tokens: list[int], sizes: ChunkSizes) -> Iterator[tuple[int, int]]:
    """Ranges of chunks, last first: one that is outside the band, with its neighbours."""
    taken = len(tokens)
    for number in reversed(range(len(tokens))):
        if number < taken and not sizes.minimum <= tokens[number] <= sizes.maximum:
            start, end = max(0, number - 1), min(taken, number + 2)
            if end - start > 1 or tokens[number] > sizes.maximum:
                yield start, end
                taken = start


def misses(tokens: list[int], sizes: ChunkSizes) -> int:
    return sum(not sizes.minimum <= count <= sizes.maximum for count in tokens)


def cut_finer(
    layout: Layout, span: range, lines: PathLines, sizes: ChunkSizes, limit: int, is_faq: bool
) -> tuple[Layout, list[tuple[int, int]]]:
    """The span laid out by sentences, and its chunks. None of those if it has no long paragraph."""
    room = Room(limit, max(40, sizes.minimum // 2), sizes.overlap)
    finer = Layout()
    for index in span:
        piece, block = layout.pieces[index], layout.blocks[index]
        pieces = [piece]
        if block.kind == "paragraph" and len(piece.text) == len(block.markdown) + 2:
            pieces = pieces_of(block, room)
            pieces[0].joint = piece.joint
        finer.pieces += pieces
        finer.blocks += [block] * len(pieces)
        finer.sections += [layout.sections[index]] * len(pieces)
    if len(finer.pieces) == len(span):
        return finer, []
    strip = measure(finer, lines, limit, is_faq)
    return finer, list(pairwise(choose_cuts(strip, sizes, limit, b"")))
