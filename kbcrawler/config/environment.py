"""Reads the environment and `.env`, and expands the `${NAME}` variables that stand for secrets."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from kbcrawler.errors import UsageError
from kbcrawler.files import read_saved

DOTENV = Path(".env")

_VARIABLE = re.compile(r"\$\{\s*([A-Za-z_][A-Za-z0-9_]*)\s*\}")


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


def expand(text: str, where: str) -> str:
    """Replace each `${NAME}` in the text with its variable's value.

    `where` names the text in an error, as "in `headers`" does. No error repeats the text.
    """
    if "${" not in text:
        return text
    if "${" in _VARIABLE.sub("", text):
        raise UsageError(f"A variable {where} is miswritten. Write it as ${{NAME}}.")
    variables = environment()
    for name in _VARIABLE.findall(text):
        if name not in variables:
            raise UsageError(
                f"The variable {name}, used {where}, is not set. "
                "Set it in the environment or in .env."
            )
    return _VARIABLE.sub(lambda found: variables[found[1]], text)
