"""A second look at the few chunks that are too short or too long, with paragraphs open to a cut."""

from itertools import pairwise

from kbcrawler.content.path_line import PathLines
from kbcrawler.content.sizes import ChunkSizes
from kbcrawler.refine.cuts import choose_cuts
from kbcrawler.refine.layout import Layout, measure
from kbcrawler.refine.pieces import sentence_pieces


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
