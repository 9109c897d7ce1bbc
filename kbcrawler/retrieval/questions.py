"""Reads the user's test questions from a CSV file or a workbook."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kbcrawler.content.chunk import DOCUMENT_SOURCE, EXTRA_PREFIX
from kbcrawler.documents.spreadsheet import Row, Sheet, read_sheets
from kbcrawler.errors import KbError, UsageError
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import fold

# The most characters in a question, and the most questions in a file. Both bound the search time.
MAX_QUESTION = 2000
MAX_QUESTIONS = 5000
Column = Literal["question", "page", "text", "either"]

# The word lists that name each column.
_COLUMN_NAMES: dict[Column, tuple[str, ...]] = {
    "question": ("question_column",),
    "page": ("page_column",),
    "text": ("text_column", "answer_column"),
    "either": ("expected_column",),
}
# The columns of a sheet with no header.
_UNNAMED: list[Column | None] = ["question", "either", "either"]
# A cell of more words than this is data, not a column's name.
_LONGEST_NAME = 4
# The header is looked for in this many rows, since a title or notes may stand above it.
_HEADER_ROWS = 10
_ADDRESS = re.compile(
    r"https?://\S.*|/\S*|[^\s/@]+\.[a-z]{2,}(?::\d+)?/\S*|\S+\.(?:html?|php|aspx?)|\S+/", re.I
)


@dataclass(frozen=True, slots=True)
class Question:
    """A test question. A right hit is from `page` and holds `expected_text`, where given."""

    text: str
    page: str = ""
    expected_text: str = ""


def read_questions(path: Path) -> list[Question]:
    """Read the questions of a CSV file, or of the first sheet of a workbook that has some."""
    try:
        sheets = read_sheets(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except KbError as error:
        raise UsageError(str(error)) from None
    if not (rows := questions_of(sheets, path)):
        raise UsageError(
            f"{path} has no questions. Each row needs a question, and the expected page or text."
        )
    return [question for _, question in rows]


def questions_of(sheets: list[Sheet], path: Path) -> list[tuple[Row, Question]]:
    """Read the questions in the sheets of the file at `path`, each with its row."""
    found = [_columns([_composed(row) for row in sheet.rows]) for sheet in sheets]
    # A sheet with a header goes before one without, which may hold instructions.
    columns, rows = max(found, key=lambda sheet: (bool(sheet[0]), bool(sheet[1])), default=([], []))
    if len(rows) > MAX_QUESTIONS:
        raise UsageError(f"{path} has {len(rows)} questions. The limit is {MAX_QUESTIONS}.")
    questions = []
    for row in rows:
        try:
            if not columns or _header(row) != columns:  # two files joined repeat the header
                questions.append((row, _question(row.cells, columns or _UNNAMED)))
        except ValueError as error:
            raise UsageError(f"{path}, line {row.line}: {error}") from None
    return questions


def as_cells(question: Question, rows: list[Row]) -> list[str]:
    """Lay a question out in the columns of a sheet that has these rows."""
    columns = _columns([*map(_composed, rows)])[0] or _UNNAMED
    left = {"question": question.text, "page": question.page, "text": question.expected_text}
    cells = []
    for column in columns:
        either = "page" if left.get("page") and "page" not in columns else "text"
        cells.append(left.pop(either if column == "either" else column or "", ""))
    return cells


def _composed(row: Row) -> Row:
    return Row(row.line, [unicodedata.normalize("NFC", cell) for cell in row.cells])


def _columns(rows: list[Row]) -> tuple[list[Column | None], list[Row]]:
    """Return the header's columns, if there is a header, and the rows of data."""
    for n, row in enumerate(rows[:_HEADER_ROWS]):
        if columns := _header(row):
            return columns, rows[n + 1 :]
    first = (n for n, row in enumerate(rows) if len(row.cells) > 1 or row.cells[0].endswith("?"))
    return [], rows[next(first, len(rows)) :]


def _header(row: Row) -> list[Column | None]:
    columns = [_column(cell) for cell in row.cells]
    return columns if "question" in columns and {"page", "text", "either"} & {*columns} else []


def _column(cell: str) -> Column | None:
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    if len(fold(label).split()) > _LONGEST_NAME or cell.endswith("?") or _is_address(cell):
        return None
    if ANY_LANGUAGE.contains("metadata_column", label):
        return None
    if ANY_LANGUAGE.equals("short_question_column", label):
        return "question"
    named = [
        column
        for column, lists in _COLUMN_NAMES.items()
        if any(ANY_LANGUAGE.contains(name, label) for name in lists)
    ]
    return "either" if named[:2] == ["page", "text"] else next(iter(named), None)


def _is_address(cell: str) -> bool:
    return bool(
        cell == DOCUMENT_SOURCE
        or cell.startswith(EXTRA_PREFIX)
        or _ADDRESS.fullmatch(cell[:MAX_QUESTION])
    )


def _question(cells: list[str], columns: list[Column | None]) -> Question:
    found: dict[str, str] = {}
    spilled = len(cells) > len(columns)
    for column, cell in zip(columns, cells, strict=False):
        if column == "either":
            column = "page" if _is_address(cell) else "text"
        if column and cell:
            spilled |= column in found
            found[column] = " ".join(cell.split())
    if spilled:
        raise ValueError(
            "there is more here than a question, a page and a text. Put quotation marks around a "
            "cell that holds a comma, and name the columns question, page and text in a header."
        )
    if not 0 < len(found.get("question", "")) <= MAX_QUESTION:
        raise ValueError(f"the question is empty, or has over {MAX_QUESTION} characters.")
    if "page" not in found and not any(map(str.isalnum, found.get("text", ""))):
        raise ValueError("the question has no expected page or text.")
    return Question(found["question"], found.get("page", ""), found.get("text", ""))
