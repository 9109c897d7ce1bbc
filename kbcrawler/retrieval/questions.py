"""The user's own test questions, from a CSV file as a spreadsheet saves it."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from kbcrawler.errors import UsageError
from kbcrawler.files import read_saved


@dataclass(frozen=True, slots=True)
class Question:
    """A result is right if it is from `page` and holds `expected_text`. One may be empty."""

    text: str
    page: str = ""
    expected_text: str = ""


def read_questions(path: Path) -> list[Question]:
    rows = list(csv.reader(io.StringIO(read_saved(path))))[1:]
    if not rows or any(len(row) < 2 for row in rows):
        raise UsageError(f"{path} needs a question and an expected page or text in each row.")
    return [
        Question(q, e) if e.startswith(("/", "http")) else Question(q, "", e) for q, e, *_ in rows
    ]
