"""corrections.toml: what the owner of a knowledge base sets, replaces and removes."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from kbcrawler.config.validation import find_saved, read_toml, unknown_name_error
from kbcrawler.errors import UsageError
from kbcrawler.refine.corrections import Corrections, FactValue, Removal, Replacement
from kbcrawler.terminal import printable

FILE_NAME = "corrections.toml"
_REQUIRED = {"replace": ("old", "new"), "remove": ("text",)}


def load_corrections(kb_folder: Path) -> Corrections:
    """Read a knowledge base's corrections.toml, if it has one.

    The names under [facts] are checked later, by the company document.
    """
    if not (path := find_saved(kb_folder / FILE_NAME)):
        return Corrections()
    tables = read_toml(path)
    for name in tables:
        if name not in (known := ("facts", *_REQUIRED)):
            if not isinstance(tables[name], dict | list):
                raise UsageError(
                    f"{name!r} in {path} must stand under [facts], [[replace]] or [[remove]]."
                )
            raise unknown_name_error(name, known, f"in {path}")
    facts = tables.get("facts", {})
    if not isinstance(facts, dict):
        raise UsageError(f"{path} must have one [facts] table, in single brackets.")
    return Corrections(
        {name: _fact(value, f"{name!r} under [facts] in {path}") for name, value in facts.items()},
        tuple(Replacement(**entry) for entry in _entries(tables, "replace", path)),
        tuple(Removal(**entry) for entry in _entries(tables, "remove", path)),
    )


def _entries(tables: dict[str, object], kind: str, path: Path) -> Iterator[dict[str, str]]:
    entries = tables.get(kind, [])
    required = _REQUIRED[kind]
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        where = f"in [[{kind}]] number {number} of {path}"
        if not isinstance(entry, dict):
            raise UsageError(
                f"Write each entry in {path} under [[{kind}]], with its `{required[0]}`."
            )
        for name in entry:
            if name not in (known := (*required, "page")):
                raise unknown_name_error(name, known, where)
        for name in required:
            if name not in entry:
                raise UsageError(f"`{name}` is missing {where}.")
        texts = {name: _text(value, f"`{name}` {where}") for name, value in entry.items()}
        for name, text in texts.items():
            if name != "new" and not text.strip():
                raise UsageError(f"`{name}` {where} is empty.")
        yield texts


def _fact(value: object, where: str) -> FactValue:
    if isinstance(value, list):
        return [_text(item, where) for item in value]
    if isinstance(value, dict):
        return {printable(name): _text(item, where) for name, item in value.items()}
    return _text(value, where)


def _text(value: object, where: str) -> str:
    """Return a value as text. A number other than a year is refused: it may have lost a zero."""
    if isinstance(value, date) or (type(value) is int and 1000 <= value <= 9999):
        return str(value)
    if not isinstance(value, str):
        raise UsageError(f"{where} must be a text in quotes.")
    return printable(value).replace("<!--", "<!-")
