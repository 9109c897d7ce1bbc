"""Writes a table as Markdown, or as plain blocks where it only lays out the page."""

import re
from dataclasses import dataclass, field

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import is_links

MAX_COLUMNS = 60
# A spanning cell's text is repeated in each place that it covers, if it is no longer than this.
_REPEATED_LENGTH = 120
_PIPE = re.compile(r"\\?\|")
_BORDER = re.compile(r"(?<!\\)\|")
_LONGEST_LABEL = 60


@dataclass(slots=True)
class Cell:
    """A cell's blocks, and how many columns and rows it covers. `icon` means it has no text."""

    blocks: list[Block]
    header: bool = False
    columns: int = 1
    rows: int = 1
    icon: bool = False


@dataclass(slots=True)
class Table:
    """The cells of a table, row by row."""

    rows: list[list[Cell]] = field(default_factory=list)
    presentation: bool = False

    def blocks(self) -> list[Block]:
        """Return one table block, or the cells' own blocks if the table holds no data."""
        rows = _without_note_icon([row for row in self.rows if row])
        filled = [[cell for cell in row if cell.blocks] for row in rows]
        inner = [block for row in filled for cell in row for block in cell.blocks]
        if rows and rows[0][0].header and max(map(len, rows)) == 1:
            return [block for row in filled for cell in row for block in _entry(cell)]
        if self.presentation or _is_layout([row for row in filled if row]):
            return inner
        linked = sum(block.linked for block in inner)
        if len(rows) == 1 and len(inner) > 2 and sum(map(is_links, inner)) * 2 > len(inner):
            line = " ".join(block.markdown for block in inner)  # a bar of links
            return [Block("paragraph", line, linked=linked, slot=inner[0].slot)]
        grid = _grid(rows)
        if grid is None:
            return [_row_as_line(row) for row in filled if row]
        markdown = _markdown(grid, _header_rows(filled))
        return [Block("table", markdown, linked=linked, slot=inner[0].slot)]


def _without_note_icon(rows: list[list[Cell]]) -> list[list[Cell]]:
    """A note may be laid out as a picture beside two rows: its label and its text."""
    if len(rows) == 2 and rows[0][0].icon and rows[0][0].rows == 2 and len(rows[1]) == 1:
        return [rows[0][1:], rows[1]] if len(rows[0]) == 2 else rows
    return rows


def _entry(cell: Cell) -> list[Block]:
    """In a table of one column, a row's paragraphs belong together."""
    if any(block.kind != "paragraph" for block in cell.blocks):
        return cell.blocks
    markdown = "\n".join(block.markdown for block in cell.blocks)
    linked = sum(block.linked for block in cell.blocks)
    return [Block("paragraph", markdown, linked=linked, slot=cell.blocks[0].slot)]


def _is_layout(rows: list[list[Cell]]) -> bool:
    if not rows or max(map(len, rows)) < 2:
        return True
    if len(rows) == 1 and len(rows[0]) == 2 and rows[0][0].icon:  # a note beside its sign
        return True
    headed = all(cell.header for cell in rows[0])
    too_rich = ("code",) if headed or _has_row_labels(rows) else ("code", "table")
    for cell in (cell for row in rows for cell in row):
        blocks = cell.blocks
        if any(block.kind in too_rich or block.zone != "main" for block in blocks):
            return True
        if headed or cell.header:
            continue
        size = sum(len(block.markdown) for block in blocks)
        if len(blocks) > 1 and size > 200 and any(block.kind == "heading" for block in blocks):
            return True
        if size > 2500 or (len(rows) == 1 and (size > 200 or blocks[0].kind != "paragraph")):
            return True
    return False


def _has_row_labels(rows: list[list[Cell]]) -> bool:
    """Tell whether each row starts with a short label, as the rows that lay out a page do not."""
    labels = [row[0].blocks for row in rows if len(row) > 1]
    return len(labels) > 1 and all(
        len(label) == 1 and len(label[0].markdown) <= _LONGEST_LABEL and not label[0].linked
        for label in labels
    )


def _lines(block: Block) -> list[str]:
    """Return a block's lines. Each row of a table is one, with its values under their headers."""
    lines = block.markdown[block.level :].split("\n")
    if block.kind != "table":
        return lines
    header, _, *rows = ([x.strip() for x in _BORDER.split(line)[1:-1]] for line in lines)
    if not any(header):
        return [(": " if len(row) == 2 else ", ").join(filter(None, row)) for row in rows]
    named = (zip(header, row, strict=False) for row in rows)
    return [", ".join(f"{name}: {x}" if name else x for name, x in row if x) for row in named]


def _text(cell: Cell) -> str:
    lines = [line.strip() for block in cell.blocks for line in _lines(block) if line]
    # A line break parts two values more than a space does.
    parted = [line if cell.header or line[-1:] in ".,:;!?" else f"{line};" for line in lines[:-1]]
    text = " ".join(parted + lines[-1:])
    return _PIPE.sub(r"\\|", text) if "|" in text else text


def _grid(rows: list[list[Cell]]) -> list[list[str]] | None:
    """Each value in its column, or None if there are more columns than a reader can follow."""
    grid = []
    hanging: dict[int, tuple[int, str]] = {}  # column: the last row covered, and the text
    for number, row in enumerate(rows):
        line = {column: text for column, (last, text) in hanging.items() if last >= number}
        column = 0
        for cell in row:
            while column in line:
                column += 1
            if column >= MAX_COLUMNS:
                return None
            text = _text(cell)
            repeated = text if len(text) <= _REPEATED_LENGTH else ""
            for place in range(column, min(column + cell.columns, MAX_COLUMNS)):
                line[place] = text if place == column else "" if len(row) == 1 else repeated
                if cell.rows > 1:
                    hanging[place] = (number + cell.rows - 1, repeated)
        if any(cell.blocks for cell in row):
            grid.append(line)
    used = sorted({column for line in grid for column, text in line.items() if text})
    return [[line.get(column, "") for column in used] for line in grid]


def _header_rows(rows: list[list[Cell]]) -> int:
    rows = [row for row in rows if row]
    count = 0
    while count < min(3, len(rows) - 1) and all(cell.header for cell in rows[count]):
        count += 1
    bold = all(cell.blocks[0].markdown.startswith(("**", "#")) for cell in rows[0])
    return count or int(bold and len(rows) > 1)


def _markdown(grid: list[list[str]], header_rows: int) -> str:
    """A table without a header gets an empty one, so that no row of data poses as it."""
    header = [
        " ".join(dict.fromkeys(row[column] for row in grid[:header_rows] if row[column]))
        for column in range(len(grid[0]))
    ]
    rows = [header, ["---"] * len(header), *grid[header_rows:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _row_as_line(row: list[Cell]) -> Block:
    return Block("paragraph", "; ".join(map(_text, row)))
