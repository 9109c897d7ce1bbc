"""corrections.toml: what the owner of a knowledge base sets, replaces, removes and answers."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from kbcrawler.config.validation import find_saved, read_toml, unknown_name_error
from kbcrawler.errors import UsageError
from kbcrawler.refine.corrections import (
    Corrections,
    FactValue,
    LineEdit,
    OwnerAnswer,
    Removal,
    Replacement,
)
from kbcrawler.terminal import printable

FILE_NAME = "corrections.toml"
_LINE_TEXTS = ("group", "subject", "value", "detail", "new_subject", "new_value", "new_detail")
# The required and the optional keys of each kind of entry.
_KEYS = {
    "replace": (("old", "new"), ("page",)),
    "remove": (("text",), ("page",)),
    "answer": (("question", "text"), ("wordings",)),
    "line": (("action", "kind"), _LINE_TEXTS),
    "keep": (("text",), ()),
    "exclude": (("page",), ()),
    "dismiss": (("question",), ("wordings",)),
}
_MAY_BE_EMPTY = ("new", *_LINE_TEXTS)


def corrections_file(kb_folder: Path) -> Path:
    """Return the path of a knowledge base's corrections.toml, which need not exist."""
    return find_saved(kb_folder / FILE_NAME) or kb_folder / FILE_NAME


def corrections_stamp(kb_folder: Path) -> tuple[int, ...]:
    """Return a value that changes whenever corrections.toml does."""
    with suppress(OSError):
        found = corrections_file(kb_folder).stat()
        return found.st_ino, found.st_mtime_ns, found.st_size
    return ()


def load_corrections(kb_folder: Path) -> Corrections:
    """Read a knowledge base's corrections.toml, if it has one.

    The names under [facts] and in [[line]] are checked later, by the company document.
    """
    path = corrections_file(kb_folder)
    return corrections_of(read_toml(path), path) if path.exists() else Corrections()


def corrections_of(tables: dict[str, Any], path: Path) -> Corrections:
    """Validate the parsed tables of the corrections.toml at `path`."""
    for name in tables:
        if name not in (known := ("facts", *_KEYS)):
            if not isinstance(tables[name], dict | list):
                raise UsageError(
                    f"{name!r} in {path} must stand under [facts], [[replace]] or [[remove]]."
                )
            raise unknown_name_error(name, known, f"in {path}")
    given = tables.get("facts", {})
    if not isinstance(given, dict):
        raise UsageError(f"{path} must have one [facts] table, in single brackets.")
    facts = {key: _fact(value, f"{key!r} under [facts] in {path}") for key, value in given.items()}
    answers = tuple(OwnerAnswer(**entry) for entry in _entries(tables, "answer", path))
    key = next((key for key in facts if key.lower() in ("faq", "faqs")), "faqs")
    # An owner who wrote the whole section as a text has the last word on it.
    if answers and isinstance(faqs := facts.get(key, {}), dict):
        facts[key] = faqs | {answer.question: answer.text for answer in answers}
    dismissed = _entries(tables, "dismiss", path)
    replacements = tuple(Replacement(**entry) for entry in _entries(tables, "replace", path))
    return Corrections(
        facts,
        replacements,
        tuple(Removal(**entry) for entry in _entries(tables, "remove", path)),
        lines=tuple(_line(entry, replacements) for entry in _entries(tables, "line", path)),
        excluded=tuple(entry["page"] for entry in _entries(tables, "exclude", path)),
        answers=answers,
        dismissed=tuple(x for e in dismissed for x in (e["question"], *e.get("wordings", ()))),
        kept=tuple(entry["text"] for entry in _entries(tables, "keep", path)),
    )


def _line(entry: dict[str, Any], replacements: tuple[Replacement, ...]) -> LineEdit:
    """Make a [[line]] entry, which names its new text once a [[replace]] puts that in the pages."""
    made = {(x.old.casefold(), x.new) for x in replacements}
    for name in ("subject", "value", "detail"):
        if (entry.get(name, "").casefold(), entry.get(f"new_{name}")) in made:
            entry[name] = entry[f"new_{name}"]
    return LineEdit(**entry)


def _entries(tables: dict[str, object], kind: str, path: Path) -> Iterator[dict[str, Any]]:
    entries = tables.get(kind, [])
    required, optional = _KEYS[kind]
    for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
        where = f"in [[{kind}]] number {number} of {path}"
        if not isinstance(entry, dict):
            raise UsageError(
                f"Write each entry in {path} under [[{kind}]], with its `{required[0]}`."
            )
        for name in entry:
            if name not in (known := (*required, *optional)):
                raise unknown_name_error(name, known, where)
        for name in required:
            if name not in entry:
                raise UsageError(f"`{name}` is missing {where}.")
        yield {name: _value(name, value, f"`{name}` {where}") for name, value in entry.items()}


def _value(name: str, value: object, where: str) -> str | tuple[str, ...]:
    if name == "wordings":
        return tuple(_text(item, where) for item in (value if isinstance(value, list) else [value]))
    if not (text := _text(value, where)).strip() and name not in _MAY_BE_EMPTY:
        raise UsageError(f"{where} is empty.")
    return text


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
