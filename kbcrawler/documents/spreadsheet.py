"""Rows of cells, from workbooks and from CSV as spreadsheets save it and people type it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from kbcrawler.content.media_types import OLE_SIGNATURE, ZIP_SIGNATURE
from kbcrawler.errors import UsageError
from kbcrawler.files import decode_saved
from kbcrawler.terminal import printable

# Where two fit equally well, the one that is rarer in prose is the delimiter.
_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
# Spreadsheets put an apostrophe before text that would be taken for a formula.
_GUARD = re.compile(r"^'(?=[-+=@])")
# Where Excel expects semicolons, it also starts a cell after one, and a row at each line break.
_FORMULA = re.compile(r"(?:^|[;\t\n])(?=[ \"]*+[-+=@＝＋－＠])|^(?=\s)")


@dataclass(frozen=True, slots=True)
class Row:
    """A row's cells, and its line number in the file."""

    line: int
    cells: list[str]


@dataclass(frozen=True, slots=True)
class Sheet:
    """A sheet's rows. `delimiter` is None in a workbook, where no cell can be split by mistake."""

    delimiter: str | None
    rows: list[Row]

    @classmethod
    def of_workbook(cls, rows: list[tuple[int, list[str]]]) -> Self:
        """Make a workbook's sheet from the number and the cells of each row."""
        return cls(None, [Row(*row) for row in rows])


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    """Read a workbook's visible sheets, or a CSV file as one sheet."""
    if not data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        return [read_sheet(decode_saved(data, name), name)]
    from kbcrawler.documents.office_parser import named_tables, parse_office, table_rows

    _, document = parse_office(data, name)
    return [Sheet.of_workbook(table_rows(table)) for _, table in named_tables(document)]


def read_sheet(text: str, name: str = "The file") -> Sheet:
    """Parse CSV text, detecting the delimiter. Empty rows and trailing empty cells are dropped."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    delimiters = _DELIMITERS
    if declared := _DECLARED.match(text):
        delimiters, text = declared[1], text[declared.end() - 1 :]
    lines = io.StringIO(text).readlines()
    try:
        readings = [(delimiter, _records(lines, delimiter)) for delimiter in delimiters]
    except (csv.Error, ValueError) as error:
        raise UsageError(f"{name} cannot be read as CSV: {error}.") from None
    delimiter, records = max(readings, key=lambda reading: _fit(reading[1]))
    rows = []
    ends = [record.line for record in records[1:]] + [len(lines) + 1]
    for record, end in zip(records, ends, strict=False):
        source = lines[record.line - 1 : end - 1]
        if (len(source) > 1 or end > len(lines)) and _has_open_quote(source, delimiter):
            raise UsageError(f"{name}, line {record.line}: a quotation mark is never closed.")
        cells = [_GUARD.sub("", cell.strip()) for cell in record.cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(record.line, cells))
    return Sheet(delimiter, rows)


def csv_text(rows: Iterable[Sequence[str]], delimiter: str = ",", line_end: str = "\r\n") -> str:
    """Write rows as CSV in which no cell is a formula, whichever delimiter its reader expects."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end)
    writer.writerows([_FORMULA.sub(r"\g<0>'", printable(cell)) for cell in row] for row in rows)
    return text.getvalue()


def _records(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, line = [], 1
    for cells in reader:
        records.append(Row(line, cells))
        line = reader.line_num + 1
    return records


def _fit(records: list[Row]) -> tuple[float, int]:
    """Score a delimiter by the share of rows that it splits, then by the fewest quotes left.

    Rows of the commonest width count double.
    """
    filled = [record.cells for record in records if any(record.cells)]
    widths = Counter(len(cells) for cells in filled if len(cells) > 1)
    split = widths.total() + max(widths.values(), default=0)
    return split / max(1, len(filled)), -sum(cell.count('"') for cells in filled for cell in cells)


def _has_open_quote(lines: list[str], delimiter: str) -> bool:
    """Tell whether a quote is left open, which would silently take later rows into one cell."""
    source = re.sub(f'" +(?={re.escape(delimiter)}|\n|$)', '"', "".join(lines))
    try:
        list(csv.reader([source], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        return len(lines) > 1 or "end of data" in str(error)
    return False
