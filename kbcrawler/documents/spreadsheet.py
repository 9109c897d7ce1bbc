"""Rows of cells, from workbooks and from CSV as spreadsheets save it and people type it."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

from kbcrawler.content.media_types import OLE_SIGNATURE, ZIP_SIGNATURE
from kbcrawler.errors import UsageError
from kbcrawler.files import decode_saved

# Where two fit equally well, the one that is rarer in prose is the delimiter.
_DELIMITERS = "\t;,|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
# Spreadsheets put an apostrophe before text that would be taken for a formula.
_GUARD = re.compile(r"^'(?=[-+=@])")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True, slots=True)
class Sheet:
    """`delimiter` is None for a workbook's sheet, whose cells cannot have been split by mistake."""

    delimiter: str | None
    rows: list[Row]


def read_sheets(data: bytes, name: str) -> list[Sheet]:
    """Read a workbook's visible sheets, or a CSV file as one sheet."""
    if not data.startswith((ZIP_SIGNATURE, OLE_SIGNATURE)):
        return [read_sheet(decode_saved(data, name), name)]
    from kbcrawler.documents.office import workbook_sheets

    return workbook_sheets(data, name)


def read_rows(text: str, name: str = "The file") -> list[list[str]]:
    return [row.cells for row in read_sheet(text, name).rows]


def read_sheet(text: str, name: str = "The file") -> Sheet:
    """The rows that have any text, their cells trimmed, with no empty cells at a row's end."""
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


def _records(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    records, line = [], 1
    for cells in reader:
        records.append(Row(line, cells))
        line = reader.line_num + 1
    return records


def _fit(records: list[Row]) -> tuple[float, int]:
    """The share of rows that a delimiter splits, those of one width counting double. Then, the
    fewer quotation marks it leaves in the cells, the better."""
    filled = [record.cells for record in records if any(record.cells)]
    widths = Counter(len(cells) for cells in filled if len(cells) > 1)
    split = widths.total() + max(widths.values(), default=0)
    return split / max(1, len(filled)), -sum(cell.count('"') for cells in filled for cell in cells)


def _has_open_quote(lines: list[str], delimiter: str) -> bool:
    """An open quote would silently take the rows after it into one cell."""
    source = re.sub(f'" +(?={re.escape(delimiter)}|\n|$)', '"', "".join(lines))
    try:
        list(csv.reader([source], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error as error:
        return len(lines) > 1 or "end of data" in str(error)
    return False
