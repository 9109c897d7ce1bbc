"""Splits paragraphs and table rows that are too large for one chunk."""

import re

from kbcrawler.text.markdown import CELL_BORDER
from kbcrawler.text.tokens import count_tokens

# The best place first: a sentence's end, a line's, a clause's, a word's, anywhere.
_SEPARATORS = [
    r"""[.!?…][)"'»”*]{0,3}\s+|[。！？]""",
    r"\n\s*",
    r"[;:,—]\s+|[；，、]",
    r"\s+",
    r".{8}",
    "",
]
_BLOCK_MARKUP = re.compile(r"[-+*_=]+(?:\s|$)|\d+[.)](?:\s|$)|```|~~~|[#>|<\s]")


def fragments(text: str, size: int) -> list[str]:
    """Split a text into parts of at most about `size` tokens, which joined are the text."""
    # Imported here since it takes 0.2 s, and most sites have no such text.
    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        separators=_SEPARATORS,
        is_separator_regex=True,
        keep_separator="end",
        strip_whitespace=False,
        chunk_size=size,
        chunk_overlap=0,
        length_function=fragment_tokens,
    )
    return splitter.split_text(text)


def fragment_tokens(text: str) -> int:
    """Count a fragment's tokens. A trailing space is left out: it joins the next word's token."""
    return count_tokens(text.removesuffix(" ") or text)


def safe_start(text: str) -> str:
    """Return the prefix that stops text from mid-line being read as a list, heading or fence."""
    return "… " if _BLOCK_MARKUP.match(text) else ""


def shortened(text: str, tokens: int) -> str:
    """Truncate a text to `tokens` at a word boundary, with an ellipsis."""
    if len(text) <= tokens * 10 and count_tokens(text) <= tokens:
        return text
    text = text[: tokens * 10]
    while text and (size := count_tokens(text + "…")) > tokens:
        text = text[: len(text) * tokens // size]
    return (text.rpartition(" ")[0] or text) + "…"


def cells_of(row: str) -> list[str]:
    """Split a Markdown table row into its cells."""
    cells = [cell.strip() for cell in CELL_BORDER.split(row.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def row_of(cells: list[str]) -> str:
    """Join cells into a Markdown table row."""
    return f"| {' | '.join(cells)} |"


def split_row(row: str, size: int) -> list[str]:
    """Split a row into several of about `size` tokens, keeping each cell's text in its column.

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
    """Rewrite a table as paragraphs: the header, then each row as "name: value" pairs."""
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
