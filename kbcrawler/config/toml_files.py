"""The TOML files that users write."""

import re
import tomllib
from pathlib import Path
from typing import Any

from kbcrawler.errors import UsageError
from kbcrawler.files import read_saved


def find_saved(path: Path) -> Path | None:
    """Find the file, also under the `.txt` that Notepad adds to a name and Explorer hides."""
    return next(filter(Path.exists, (path, path.with_name(f"{path.name}.txt"))), None)


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file. Raises UsageError with the cause if it is not valid."""
    # No-break spaces come with text copied from a page, and TOML takes them for no space.
    text = read_saved(path).replace("\xa0", " ")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        has_curls = re.search(r"[=\[,] ?[“„]", text)
        hint = ' Text goes in straight quotes: "like this".' if has_curls else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None
