"""Turns a page's sections into chunks, each headed by its section path."""

import re
from itertools import pairwise
from urllib.parse import quote

from kbcrawler.content.blocks import ExtractedPage, markdown_blocks
from kbcrawler.content.chunk import Chunk, ChunkSizes, chunk_hash, chunk_id
from kbcrawler.content.sections import PAGE_ANCHOR, PathLines, Section, section_paths
from kbcrawler.errors import KbError
from kbcrawler.refine.boundaries import (
    Layout,
    choose_cuts,
    count_outside_band,
    cut_by_sentences,
    cut_costs,
    encode_cuts,
    lay_out,
    uneven_runs,
)
from kbcrawler.refine.pieces import Piece
from kbcrawler.text.tokens import count_tokens

__all__ = ["ChunkSizes", "chunk_markdown", "chunk_page"]

_DEFAULT_SIZES = ChunkSizes.around()
_BLANK_FIRST_LINE = re.compile(r"[^\S\r\n]*[\r\n]")


def chunk_page(
    page: ExtractedPage, sections: list[Section], sizes: ChunkSizes, previous_cuts: bytes = b""
) -> tuple[list[Chunk], bytes]:
    """Return a page's chunks and its encoded cuts, reusing `previous_cuts` where they still fit."""
    lines = PathLines(page.url, max(12, sizes.maximum // 6))
    # Sizes are estimated where a block is cut. Should a chunk come out too large, the page is cut
    # again with more to spare. The first byte of the cuts says how much, in percent.
    spare = min(previous_cuts[0], 50) if previous_cuts else 0
    while spare <= 50:
        limit = sizes.ceiling * (100 - spare) // 100
        layout = lay_out(sections, lines, sizes, limit)
        if not layout.pieces:
            return [], b""
        costs = cut_costs(layout, lines, limit, page.kind == "faq")
        cuts = choose_cuts(costs, sizes, limit, previous_cuts[1:])
        chunks = [_chunk(page, layout, lines, start, end) for start, end in pairwise(cuts)]
        if all(chunk.tokens <= sizes.ceiling for chunk in chunks):
            _rebalance(page, layout, lines, cuts, chunks, sizes)
            return chunks, bytes([spare]) + encode_cuts(costs, cuts, sizes)
        spare = spare * 2 + 1
    raise KbError(f"{page.url} cannot be cut into chunks of {sizes.ceiling} tokens.")


def _rebalance(
    page: ExtractedPage,
    layout: Layout,
    lines: PathLines,
    cuts: list[int],
    chunks: list[Chunk],
    sizes: ChunkSizes,
) -> None:
    """Cut inside paragraphs where that brings more chunks into the size band.

    These cuts follow from the stored ones, so they need not be stored.
    """
    tokens = [chunk.tokens for chunk in chunks]
    for first, last in uneven_runs(tokens, sizes):
        span = range(cuts[first], cuts[last])
        finer, spans = cut_by_sentences(
            layout, span, lines, sizes, sizes.ceiling, page.kind == "faq"
        )
        recut = [_chunk(page, finer, lines, start, end) for start, end in spans]
        counts = [chunk.tokens for chunk in recut]
        fewer = count_outside_band(counts, sizes) < count_outside_band(tokens[first:last], sizes)
        if recut and fewer and max(counts) <= sizes.ceiling:
            chunks[first:last] = recut


def chunk_markdown(
    markdown: str,
    source: str,
    title: str,
    sizes: ChunkSizes = _DEFAULT_SIZES,
    *,
    kind: str = "page",
    language: str | None = None,
) -> list[Chunk]:
    """Cut a Markdown text into chunks, as if it were a page at `source`."""
    page = ExtractedPage(url=source, title=title, kind=kind, language=language)
    return chunk_page(page, section_paths(title, markdown_blocks(markdown)), sizes)[0]


def _chunk(page: ExtractedPage, layout: Layout, lines: PathLines, start: int, end: int) -> Chunk:
    pieces = layout.pieces[start:end]
    first, last = pieces[0], pieces[-1]
    path = _path(layout, start, end)
    text = "".join([first.head, *(piece.text for piece in pieces)])
    content = f"[{lines.text(path)}]\n\n{_without_gap(text)}{last.tail}"
    if first.head or last.tail or not all(map(_adds_up, pieces)):
        tokens = count_tokens(content)
    else:
        tokens = lines.tokens(path) + sum(piece.tokens for piece in pieces) - _gap_tokens(last.text)
    anchor = _anchor(layout, start, end)
    return Chunk(
        id=chunk_id(page.url, content),
        hash=chunk_hash(content),
        source=page.url,
        title=page.title,
        path=lines.text(path),
        tokens=tokens,
        content=content,
        language=page.language,
        kind=page.kind,
        published=page.published,
        # A URL with a fragment is a route of a single-page application, and takes no second one.
        link=f"{page.url}#{anchor}" if anchor and "#" not in page.url else page.url,
    )


def _without_gap(text: str) -> str:
    """Strip trailing blank lines, which inside a quote are bare markers."""
    text = text.rstrip()
    while (
        text.endswith(">") and not text[(line := text.rfind("\n")) + 1 :].strip("> ") and line > 0
    ):
        text = text[:line].rstrip()
    return text


def _adds_up(piece: Piece) -> bool:
    """Tell whether no token can span the piece's borders, so that counts can be summed."""
    text = piece.text
    return text[-1] == "\n" and not _BLANK_FIRST_LINE.match(text) and text.rstrip()[-1:] != ">"


def _gap_tokens(text: str) -> int:
    """Count the tokens that trailing line ends add. Only the last word can be affected."""
    bare = text.rstrip()
    space = bare.rfind(" ")
    start = space if space > 0 and not bare[space + 1].isspace() else 0
    return count_tokens(text[start:]) - count_tokens(bare[start:])


def _path(layout: Layout, start: int, end: int) -> tuple[str, ...]:
    """Return the section path of a chunk's first text.

    A heading that is in the chunk itself, and covers only a part of it, is left out.
    """
    blocks, sections = layout.blocks, layout.sections
    first_text = next((i for i in range(start, end) if blocks[i].kind != "heading"), start)
    path = sections[first_text].path
    if first_text > start:
        above = max(1, min(len(sections[i].path) for i in range(start, first_text + 1)) - 1)
        others = {section.path for section in sections[first_text:end]}
        while len(path) > above and any(other[: len(path)] != path for other in others):
            path = path[:-1]
    if blocks[start].anchor.startswith(PAGE_ANCHOR):
        first, last = (blocks[i].anchor.removeprefix(PAGE_ANCHOR) for i in (start, end - 1))
        path = (*path, f"page {first}" if last in (first, "") else f"pages {first}-{last}")
    return path


def _anchor(layout: Layout, start: int, end: int) -> str:
    """Return the anchor of the heading that the chunk starts with or stands under."""
    anchor = layout.blocks[start].anchor or layout.sections[start].blocks[0].anchor
    while not anchor and layout.blocks[start].kind == "heading" and start + 1 < end:
        start += 1
        anchor = layout.blocks[start].anchor
    return quote(anchor, safe="%/?:@!$&'*+,;=", errors="replace")
