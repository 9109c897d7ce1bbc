"""Reads the files that users write, and replaces output files atomically."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kbcrawler.errors import UsageError

# What editors and spreadsheets save in, UTF-8 aside. Given a wider choice, short files are misread.
SAVED_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251"]


def decode_saved(data: bytes, name: str) -> str:
    """Decode a file as an editor or a spreadsheet saved it, and normalize its line ends."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        text = str(from_bytes(data, cp_isolation=SAVED_ENCODINGS, threshold=1.0).best() or "\0")
    if "\0" in text:
        raise UsageError(f"{name} is not a text file. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_saved(path: Path) -> str:
    """Read and decode a user's file. Raises UsageError if it cannot be read."""
    try:
        return decode_saved(path.read_bytes(), str(path))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.kbcrawler-draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
