"""Reads the user's TOML files and validates values, with errors that say what to change."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError

from kbcrawler.errors import UsageError
from kbcrawler.files import read_saved

Model = TypeVar("Model", bound=BaseModel)


def find_saved(path: Path) -> Path | None:
    """Find the file, also under the `.txt` that Notepad adds to a name and Explorer hides."""
    return next(filter(Path.exists, (path, path.with_name(f"{path.name}.txt"))), None)


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file. Raises UsageError with the cause if it is not valid."""
    return parse_toml(read_saved(path), path)


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    """Parse the text of the TOML file at `path`. Raises UsageError if it is not valid."""
    # No-break spaces come with text copied from a page, and TOML takes them for no space.
    text = text.replace("\xa0", " ")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        has_curls = re.search(r"[=\[,] ?[“„]", text)
        hint = ' Text goes in straight quotes: "like this".' if has_curls else ""
        raise UsageError(f"{path} is not valid TOML: {error}.{hint}") from None


def _split(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


CommaList = Annotated[list[str], BeforeValidator(_split)]


def unknown_name_error(name: str, known: Iterable[str], where: str) -> UsageError:
    """Make the error for an unknown name, suggesting the closest known one."""
    by_lower = {option.lower(): option for option in known}
    nearest = get_close_matches(name.lower(), by_lower, n=1, cutoff=0)[0]
    return UsageError(f"Unknown name {name!r} {where}. Did you mean {by_lower[nearest]!r}?")


def validated(model: type[Model], values: Mapping[str, Any], where: str) -> Model:
    """Build a model from the user's values, or raise a UsageError that says what to change.

    `where` names the values' origin in that error, as "in sites.toml" does.
    """
    fields = {field.alias or name: field for name, field in model.model_fields.items()}
    for name in values.keys() - fields.keys():
        raise unknown_name_error(name, fields, where)
    try:
        return model.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        shown = f" {fault['input']!r}" if fields[name].repr else ""
        cause = fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"Bad value{shown} for {name!r} {where}: {cause}.") from None
