"""Variables from the environment, or from `.env` in the current folder."""

import io
import os
from pathlib import Path

from kbcrawler.files import read_saved

DOTENV = Path(".env")


def environment() -> dict[str, str]:
    """The environment wins over the file. A variable that is empty counts as not set."""
    saved: dict[str, str | None] = {}
    if DOTENV.is_file():
        from dotenv import dotenv_values

        saved = dotenv_values(stream=io.StringIO(read_saved(DOTENV)), interpolate=False)
    pairs = [*saved.items(), *os.environ.items()]
    return {name: value.strip() for name, value in pairs if value and value.strip()}
