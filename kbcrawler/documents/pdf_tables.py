"""Tables in a PDF, known by text that stands in columns."""

from dataclasses import dataclass, field

from kbcrawler.documents.pdf_lines import Cell, Line
from kbcrawler.documents.pdf_words import HYPHEN

_MOST_COLUMNS = 40
# So many lines in a row may continue a cell.
_TALLEST_CELL = 30

_Column = tuple[float, float]


@dataclass(slots=True)
class _Row:
    first_line: int
    bottom: float
    cells: list[Cell] = field(default_factory=list)


def table_at(lines: list[Line], start: int) -> tuple[list[list[str]], int] | None:
    """The rows of a table that starts at that line, and the index of the line after it."""
    if len(lines[start].cells) < 2:
        return None
    rows, end = _rows(lines, start)
    # Short lines below a table fit in its first column, but are no part of it.
    while rows and (not rows[-1].cells or _is_one_column(rows[-1].cells)):
        end = rows.pop().first_line
    if len(rows) < 2:
        return None
    columns: list[_Column] = []
    for row in rows:
        columns = _widened(columns, row.cells) or columns
    grid = [[_text_in(column, row.cells) for column in columns] for row in rows]
    return _without_split_columns(grid), end


def _rows(lines: list[Line], start: int) -> tuple[list[_Row], int]:
    first = lines[start]
    rows = [_Row(start, first.y)]
    columns: list[_Column] = []
    end = last_split = start
    while end < len(lines) and end - last_split < _TALLEST_CELL:
        line, row = lines[end], rows[-1]
        cell = line.cells[0]
        below = (cell.y - row.bottom) / line.size
        widened = _widened(columns, line.cells)
        if not widened or line.page != first.page or line.size > first.size + 1 or below > 4:
            break
        if row.cells and _starts_row(cell, row, below, columns[0]):
            if len(line.cells) == 1 and cell.left <= columns[0][1] and cell.text.endswith("."):
                break  # a sentence of the text that follows
            rows.append(row := _Row(end, cell.y))
        columns = widened
        row.cells += line.cells
        row.bottom = max(row.bottom, *(cell.y for cell in line.cells))
        last_split = end if len(line.cells) > 1 else last_split
        end += 1
    return rows, end


def _starts_row(cell: Cell, row: _Row, below: float, first_column: _Column) -> bool:
    """Cells are drawn from left to right, and one that wraps goes on just under itself."""
    if cell.left > row.cells[-1].right:
        return False
    if cell.is_under_rule and cell.y > row.cells[-1].y + 1:
        return True
    if below < 0.5:
        return False
    is_back_at_start = cell.left <= first_column[1] < row.cells[-1].left
    return is_back_at_start or below > 1.7


def _widened(columns: list[_Column], cells: list[Cell]) -> list[_Column] | None:
    """The columns with room for these cells, or None if one of them would lie across two."""
    for cell in cells:
        under = [
            (left, right) for left, right in columns if left < cell.right and cell.left < right
        ]
        if len(under) > 1 or len(columns) > _MOST_COLUMNS:
            return None
        left, right = under[0] if under else (cell.left, cell.right)
        others = [column for column in columns if column not in under]
        columns = sorted([*others, (min(left, cell.left), max(right, cell.right))])
    return columns


def _is_one_column(cells: list[Cell]) -> bool:
    return max(cell.left for cell in cells) < min(cell.right for cell in cells)


def _text_in(column: _Column, cells: list[Cell]) -> str:
    texts = (cell.text for cell in cells if column[0] <= (cell.left + cell.right) / 2 <= column[1])
    return " ".join(texts).replace(f"{HYPHEN} ", "-")


def _without_split_columns(grid: list[list[str]]) -> list[list[str]]:
    """Figures set to the right under a name set to the left look like two columns."""
    for index in reversed(range(1, len(grid[0]))):
        if not any(row[index - 1] and row[index] for row in grid):
            for row in grid:
                row[index - 1 : index + 1] = [row[index - 1] or row[index]]
    return grid
