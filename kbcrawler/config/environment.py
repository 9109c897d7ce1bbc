"""Variables from the environment, or from `.env` in the current folder."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kbcrawler.errors import UsageError
from kbcrawler.files import read_saved

DOTENV = Path(".env")


def environment() -> dict[str, str]:
    """Return the variables that are set and not empty. The environment wins over `.env`.

    Raises UsageError for a line of `.env` that cannot be parsed.
    """
    saved = dict(_read_dotenv()) if DOTENV.is_file() else {}
    pairs = [*saved.items(), *os.environ.items()]
    return {name: value.strip() for name, value in pairs if value.strip()}


def _read_dotenv() -> Iterator[tuple[str, str]]:
    from dotenv.parser import parse_stream

    for binding in parse_stream(io.StringIO(read_saved(DOTENV))):
        if binding.error:
            # The statement begins with any blank lines above it. It may hold a secret, so the
            # message repeats nothing but a variable's name.
            text = binding.original.string
            line = binding.original.line + text.removesuffix(text.lstrip()).count("\n")
            name = re.match(r"\s*(?:export\s+)?([A-Z_][A-Z\d_]*)\s*=", text)
            raise UsageError(
                f"Cannot read line {line} of {DOTENV}{f', which sets {name[1]}' if name else ''}. "
                "Write it as NAME=value. Close every quote, and put a value that holds double "
                "quotes in single ones: NAME='{\"key\": 1}'."
            )
        if binding.key:
            yield binding.key, binding.value or ""
