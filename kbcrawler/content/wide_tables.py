"""Tables whose rows or header are too large for one chunk."""

from kbcrawler.content.prose import fragment_tokens, fragments, safe_start, shortened
from kbcrawler.text.markdown import CELL_BORDER


def cells_of(row: str) -> list[str]:
    cells = [cell.strip() for cell in CELL_BORDER.split(row.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def row_of(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def narrowed(row: str, size: int) -> list[str]:
    """One row as several of about `size` tokens, each cell's text still in its column.

    A short first cell names the row, and is repeated.
    """
    cells = cells_of(row)
    name = cells[0] if cells and fragment_tokens(cells[0]) <= size // 4 else ""
    blank = [name, *[""] * (len(cells) - 1)]
    space = max(8, size - fragment_tokens(row_of(blank)))
    rows, used = [blank.copy()], 0
    for column, cell in enumerate(cells):
        if column == 0 and name:
            continue
        for part in fragments(cell, space) if fragment_tokens(cell) > space else [cell]:
            tokens = fragment_tokens(part)
            if used and (used + tokens > space or rows[-1][column]):
                rows.append(blank.copy())
                used = 0
            # An escaped pipe may have been parted from its backslash.
            rows[-1][column] = CELL_BORDER.sub(r"\\|", part.strip())
            used += tokens
    return [row_of(cells) for cells in rows]


def as_records(lines: list[str]) -> list[str]:
    """A paragraph for the header, and one for each row, in which each cell follows its name."""
    header = cells_of(lines[0])
    names = [shortened(name, 12) for name in header]
    records = ["; ".join(filter(None, header))]
    for row in lines[2:]:
        records.append(
            "; ".join(
                f"{names[column]}: {cell}" if column < len(names) and names[column] else cell
                for column, cell in enumerate(cells_of(row))
                if cell
            )
        )
    return [safe_start(record) + record for record in records if record]
