"""Changes one entry or value in a TOML text, and keeps every other line as it is.

The text is cut at its table headers, and tomlkit edits one part. Given the whole text, it would
regroup the entries of each kind, and delete the comment above the next entry with the one before.
"""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit

from kbcrawler.errors import KbError

Table = dict[str, Any]


class Conflict(KbError):
    """What was to be changed is no longer as it was."""

    def __init__(self, name: str) -> None:
        super().__init__(f"That part of {name} has been changed since, so it is left as it is.")


def _parts(text: str) -> list[str]:
    """Cut valid TOML before each header. A line of a long string or list may look like one."""
    parts = [""]
    for line in text.split("\n"):
        if line.lstrip().startswith("["):
            with suppress(tomllib.TOMLDecodeError):
                _parsed(parts[-1])
                parts.append("")
        parts[-1] += f"{line}\n"
    parts[-1] = parts[-1].removesuffix("\n")
    return parts


def _parsed(part: str) -> Table:
    return tomllib.loads(part.replace("\xa0", " "))


def _editable(part: str) -> Any:
    return tomlkit.parse(part.replace("\xa0", " "))


def _appended(text: str, table: Table) -> str:
    gap = "" if not text.strip() or text.endswith("\n\n") else "\n" * (2 - text.endswith("\n"))
    return text + gap + tomlkit.dumps(table)


def entries(text: str, kind: str) -> list[Table]:
    """List the entries of a kind, such as [[answer]]."""
    found = _parsed(text).get(kind, [])
    return found if isinstance(found, list) else [found]


def with_entry(text: str, kind: str, old: Table | None, new: Table | None) -> str:
    """Add an entry at the end, change it in its place, or with no `new` delete it."""
    if old is None:
        return _appended(text, {kind: [new]})
    parts = _parts(text)
    n = next((n for n, x in enumerate(parts) if _parsed(x) in ({kind: [old]}, {kind: old})), None)
    if n is None:
        raise Conflict(f"[[{kind}]]")
    document = _editable(parts[n])
    entry = document[kind][0] if isinstance(document[kind], list) else document[kind]
    for key in old.keys() - (new or {}).keys():
        del entry[key]
    entry.update({key: value for key, value in (new or {}).items() if value != old.get(key)})
    parts[n] = tomlkit.dumps(document)
    if new is None:
        parts[n] = parts[n].partition("\n")[2].lstrip("\n")  # the comments below it stay
        if not any(parts[n:]):
            return "".join(parts).removesuffix("\n\n").removesuffix("\n") + "\n" * any(parts)
    return "".join(parts)


def value_at(text: str, path: Sequence[str]) -> Any:
    """Return the value under a path of keys, or None."""
    found: Any = _parsed(text)
    for key in path:
        found = found.get(key) if isinstance(found, dict) else None
    return found


def with_value(text: str, path: Sequence[str], old: Any, new: Any) -> str:
    """Set the value under a path of keys, or with None delete it. A new one has two keys."""
    if value_at(text, path) != old:
        raise Conflict(f"[{path[0]}]")
    parts = _parts(text)
    if (n := next(_holders(parts, path, is_new=old is None), None)) is None:
        return _appended(text, {path[0]: {path[1]: new}})
    table = document = _editable(parts[n])
    for key in path[:-1]:
        table = table[key]
    if new is None:
        del table[path[-1]]
    else:
        table[path[-1]] = new
    parts[n] = tomlkit.dumps(document)
    return "".join(parts)


def _holders(parts: list[str], path: Sequence[str], *, is_new: bool) -> Iterator[int]:
    """Yield the parts that hold a value, or for a new one those under its table's own header."""
    for n, part in enumerate(parts):
        if is_new:
            if value_at(part.partition("\n")[0] if n else part, path[:-1]) == {}:
                yield n
        elif value_at(part, path) is not None:
            yield n
