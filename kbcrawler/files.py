"""Reading the files that users write, and replacing the files that they read."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kbcrawler.errors import UsageError

# What editors and spreadsheets save in. Left to choose among all, short files are misread.
SAVED_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]


def decode_saved(data: bytes, name: str) -> str:
    """The text of a file as an editor or a spreadsheet saved it, with plain line ends."""
    from charset_normalizer import from_bytes

    match = from_bytes(
        data, cp_isolation=SAVED_ENCODINGS, preemptive_behaviour=False, threshold=1.0
    ).best()
    if match is None:
        raise UsageError(f"{name} is not a text file. Save it as UTF-8.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def read_saved(path: Path) -> str:
    try:
        return decode_saved(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.kbcrawler-draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
