"""Adds and removes rows in a CSV file of test questions, and keeps every other line as it is."""

from pathlib import Path

from kbcrawler.crawl.run import PINNED_FILE
from kbcrawler.documents.spreadsheet import csv_text, read_sheet
from kbcrawler.errors import KbError
from kbcrawler.owner.toml_text import Conflict
from kbcrawler.retrieval.questions import Question, as_cells, questions_of
from kbcrawler.text.normalize import fold

_HEADER = "question,page,text\n"


def with_row(text: str, path: Path, old: list[str] | None, new: list[str] | None) -> str:
    """Remove the row of `old` and add one for `new`, each a question, its page and its text.

    Returns "" if the file was made for pinned questions, and has none left.
    """
    text = text.rstrip("\n\x1a") + "\n" if text.strip() else _HEADER
    sheet, lines = read_sheet(text, str(path)), text.split("\n")
    if old:
        rows = questions_of([sheet], path)
        found = [row for row, asked in rows if fold(asked.text) == fold(old[0])]
        if not found:
            raise Conflict(path.name)
        end = next((row.line for row in sheet.rows if row.line > found[-1].line), len(lines))
        text = "\n".join([*lines[: found[-1].line - 1], *lines[end - 1 :]])
    if new:
        text += csv_text([as_cells(Question(*new), sheet.rows)], sheet.delimiter or ",", "\n")
    if questions_of([read_sheet(text, str(path))], path):
        return text
    if path.name != PINNED_FILE:
        raise KbError(f"That is the last question in {path}, and the guard needs at least one.")
    return ""
