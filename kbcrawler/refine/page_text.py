"""A page's blocks as editable lines, and the removal of the parts that hold a phrase."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby

from kbcrawler.content.blocks import Block, BlockKind
from kbcrawler.content.sections import UNNAMED
from kbcrawler.content.splitting import cells_of, row_of, safe_start
from kbcrawler.refine.phrases import Phrase, source_spans, spliced
from kbcrawler.text.markdown import visible_runs

# Where a stretch of `PageText.text` starts and ends, and the text that takes its place.
Edit = tuple[int, int, str]

_MARKERS = re.compile(r"(?:\s*+(?:[-*+]\s|\d{1,9}[.)]\s|>|#{1,6}\s))*+\s*+")
_BULLET = re.compile(r"[\s>]*+(?:[-*+]|\d+[.)])\s")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True)
class TextLine:
    """One line of a block, or one cell of a table.

    `marker` is the Markdown before the text: an indent, a bullet or a heading's signs. `block`
    numbers the block, and `row` the line in it. A table's header is its row 0. `level`, `zone`
    and `slot` are the block's. `origin` is the caller's, to find the line again after edits.
    """

    markdown: str
    kind: BlockKind = "paragraph"
    block: int = 0
    row: int = 0
    column: int = 0
    marker: str = ""
    level: int = 0
    zone: str = "main"
    slot: int = 0
    origin: int = 0

    @cached_property
    def text(self) -> str:
        """Return the visible text, with every kind of space as a plain one."""
        runs = (run for run, _, _ in visible_runs(self.markdown))
        return _SPACE.sub(" ", self.markdown if self.kind == "code" else "".join(runs))

    @property
    def words(self) -> int:
        """Count the line's words."""
        return len(self.text.split())

    @property
    def is_bold(self) -> bool:
        """Tell whether the line starts in bold type."""
        return self.markdown.startswith("**")

    @property
    def starts_item(self) -> bool:
        """Tell whether the line starts a list item."""
        return bool(_BULLET.match(self.marker))


@dataclass(frozen=True)
class PageText:
    """A page's lines. Every edit returns a new one, or this very one if nothing changed."""

    url: str
    lines: tuple[TextLine, ...]
    kind: str = "page"

    @cached_property
    def text(self) -> str:
        """Return the visible text, with a line break after each line and cell."""
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def starts(self) -> list[int]:
        """Return where each line starts in `text`."""
        return [0, *accumulate(len(line.text) + 1 for line in self.lines)]

    def may_hold(self, phrase: Phrase) -> bool:
        """Tell quickly whether the page may have the phrase. False is certain."""
        return phrase.may_be_in("\n".join(line.markdown for line in self.lines))

    def line_at(self, offset: int) -> int:
        """Return the index of the line at an offset of `text`."""
        return bisect_right(self.starts, offset) - 1

    def lines_of(self, start: int, end: int) -> range:
        """Return the indexes of the lines that a span of `text` touches."""
        return range(self.line_at(start), self.line_at(end - 1) + 1)

    def end_of(self, index: int) -> int:
        """Return the offset in `text` at which a line ends."""
        return self.starts[index + 1] - 1

    def row_at(self, index: int) -> range:
        """Return the cells of a table's row, or else just the line."""
        start, end, line = index, index + 1, self.lines[index]

        def is_beside(other: int) -> bool:
            return (self.lines[other].block, self.lines[other].row) == (line.block, line.row)

        while start and is_beside(start - 1):
            start -= 1
        while end < len(self.lines) and is_beside(end):
            end += 1
        return range(start, end)

    def without(self, dropped: Container[int]) -> "PageText":
        """Return the page without the lines at these indexes."""
        kept = tuple(line for index, line in enumerate(self.lines) if index not in dropped)
        return self if len(kept) == len(self.lines) else replace(self, lines=kept)

    def edited(self, edits: Iterable[Edit]) -> "PageText":
        """Make the edits. New text goes where the old began, and emptied lines are dropped."""
        parts: dict[int, list[Edit]] = defaultdict(list)
        reached = 0
        for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if start < reached or self.text[start:end] == new:
                continue
            reached = end
            for index in self.lines_of(start, end):
                low, high = max(start, self.starts[index]), min(end, self.end_of(index))
                if low < high:
                    parts[index].append((low - self.starts[index], high - self.starts[index], new))
                    new = ""
        return self.rewritten({n: _edited(self.lines[n], own) for n, own in parts.items()})

    def rewritten(self, changes: dict[int, str]) -> "PageText":
        """Give lines new Markdown, by index. Emptied lines are dropped."""
        if not changes:
            return self
        lines = tuple(
            replace(line, markdown=changes[n]) if n in changes else line
            for n, line in enumerate(self.lines)
        )
        page = replace(self, lines=lines)
        # A table keeps its header, and a row keeps its empty cells while it has any other.
        rows = (page.row_at(i) for i in changes if lines[i].row or lines[i].kind != "table")
        emptied = (row for row in rows if not any(lines[i].text.strip() for i in row))
        return page.without({index for row in emptied for index in row})


def _edited(line: TextLine, edits: list[Edit]) -> str:
    markdown, is_code = line.markdown, line.kind == "code"
    shown = [(start, end) for start, end, _ in edits]
    spans = shown if is_code else source_spans(markdown, shown)
    for span, (_, _, new) in reversed(list(zip(spans, edits, strict=True))):
        new = " ".join(new.split())
        new = new.replace("|", r"\|") if line.kind == "table" else new
        markdown = spliced(markdown, [span], new, is_plain=is_code)
    if is_code:
        return markdown
    markdown = markdown.strip() if markdown.strip(" *") else ""
    if line.kind == "paragraph" and safe_start(markdown) and not safe_start(line.markdown):
        markdown = re.sub(r"^\d*", r"\g<0>\\", markdown, count=1)
    return markdown


def lines_of_blocks(blocks: list[Block]) -> tuple[TextLine, ...]:
    """Split blocks into lines. `blocks_of_lines` puts them together again."""
    return tuple(line for number, block in enumerate(blocks) for line in _lines(number, block))


def _lines(number: int, block: Block) -> Iterator[TextLine]:
    def line(markdown: str, row: int, column: int = 0, marker: str = "") -> TextLine:
        return TextLine(
            markdown, block.kind, number, row, column, marker, block.level, block.zone, block.slot
        )

    sources = block.markdown.split("\n")
    for row, source in enumerate(sources):
        if block.kind == "code":
            yield from [line(source, row)] if 0 < row < len(sources) - 1 else ()
        elif block.kind == "table":
            cells = cells_of(source) if row != 1 and source.strip() else ()
            yield from (line(cell, row, column) for column, cell in enumerate(cells))
        else:
            marker = "".join(_MARKERS.findall(source)[:1])
            yield line(source[len(marker) :].removesuffix("\\"), row, marker=marker)


def blocks_of_lines(lines: Iterable[TextLine], blocks: list[Block]) -> list[Block]:
    """Return what is left of `blocks` after their lines were edited."""
    kept = []
    for number, group in groupby(lines, lambda line: line.block):
        block, own = blocks[number], list(group)
        if own == list(_lines(number, block)):
            kept.append(block)
        elif markdown := _markdown(own, block):
            anchor = "" if own[0].markdown == UNNAMED else block.anchor
            kept.append(replace(block, markdown=markdown, anchor=anchor, tokens=0))
    return kept


def _markdown(lines: list[TextLine], block: Block) -> str:
    sources = block.markdown.split("\n")
    if block.kind == "code":
        return "\n".join([sources[0], *(line.markdown for line in lines), sources[-1]])
    if block.kind == "table":
        width = len(cells_of(sources[0]))
        rows = {0: [""] * width}
        for line in lines:
            cells = rows.setdefault(line.row, [""] * width)
            cells[line.column : line.column + 1] = [line.markdown]
        header, *body = map(row_of, rows.values())
        return "\n".join([header, *sources[1:2], *body]) if body or len(sources) < 3 else ""
    markdown = "\n".join(line.marker + line.markdown for line in lines).strip()
    # Bold type may have run on into a line that is gone.
    is_unpaired = markdown.count("**") % 2 and not block.markdown.count("**") % 2
    return markdown.replace("**", "") if is_unpaired else markdown


def without(phrase: Phrase, page: PageText, *, across_blocks: bool) -> PageText:
    """Remove each paragraph, item or row that holds the phrase."""
    if not page.may_hold(phrase):
        return page
    lines = page.lines
    # An address may be only in a link's target.
    hits = {
        index
        for index, line in enumerate(lines)
        if phrase.may_be_in(line.markdown) and phrase.in_markdown(line.markdown)
    }
    for span in phrase.in_text(page.text):
        held = page.lines_of(*span)
        if across_blocks or lines[held[0]].block == lines[held[-1]].block:
            hits.update(held)
    return without_lines(page, _units(page, hits))


def without_lines(page: PageText, dropped: Iterable[int]) -> PageText:
    """Remove lines. A heading whose text stays becomes "…", and so still starts a section."""
    dropped = set(dropped)
    kept: list[TextLine] = []
    for index in reversed(range(len(page.lines))):
        line = page.lines[index]
        if index not in dropped:
            kept.append(line)
        elif line.level and index and kept and not 0 < kept[-1].level <= line.level:
            kept.append(replace(line, markdown=UNNAMED))
    return replace(page, lines=tuple(reversed(kept))) if dropped else page


def _units(page: PageText, hits: set[int]) -> Iterable[int]:
    lines = page.lines
    for _, group in groupby(range(len(lines)), lambda index: lines[index].block):
        block = list(group)
        own = [index for index in block if index in hits]
        kind = lines[block[0]].kind
        if kind == "table":
            # The other cells of a header still name their columns.
            yield from (x for i in own for x in (page.row_at(i) if lines[i].row else [i]))
        elif kind == "list":
            yield from (x for index in own for x in _item(lines, index, block))
        elif own:
            yield from block


def _item(lines: tuple[TextLine, ...], index: int, block: list[int]) -> range:
    """Return the innermost list item round a line, with the items nested in it."""

    def indent(at: int) -> int:
        return len(lines[at].marker) - len(lines[at].marker.lstrip())

    def is_inside(at: int, item: int) -> bool:
        runs_on = not lines[at].starts_item and not indent(at)
        return runs_on or indent(at) > indent(item)

    start = index
    while start > block[0] and not (
        lines[start].starts_item and (start == index or is_inside(index, start))
    ):
        start -= 1
    end = start + 1
    while end <= block[-1] and is_inside(end, start):
        end += 1
    return range(start, max(end, index + 1))
