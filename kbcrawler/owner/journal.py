"""Saves the owner's edits in their files, and keeps what is needed to undo each."""

import codecs
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
from filelock import FileLock

from kbcrawler.company.owner import check_corrections
from kbcrawler.config.corrections import corrections_file, corrections_of
from kbcrawler.config.validation import parse_toml
from kbcrawler.errors import KbError
from kbcrawler.files import decode_saved, replacing
from kbcrawler.lookup import NotFound
from kbcrawler.owner import question_rows, toml_text
from kbcrawler.owner.toml_text import Conflict
from kbcrawler.store.conversations import new_id
from kbcrawler.store.database import EDITS_FOLDER, digest, now
from kbcrawler.store.read_only import refuse_read_only

# How many edits can be undone. Older ones stay in force, and their files' copies are deleted.
_KEPT_EDITS = 500


class Change(msgspec.Struct, frozen=True):
    """One change, from `old` to `new`. None stands for what is not there.

    An "entry" of corrections.toml has its kind as its `path`, and a "value" its keys. A "row" of
    questions has its file's path. A "file" has its path in the knowledge base, and hashes as its
    `old` and `new`.
    """

    target: Literal["entry", "value", "row", "file"]
    path: list[str]
    old: Any = None
    new: Any = None

    @property
    def needs_rebuild(self) -> bool:
        """Tell whether it changes what is published."""
        return self.target != "row" and self.path not in (["dismiss"], ["keep"])


@dataclass
class Edit:
    """A saved edit, described in a sentence."""

    id: str
    created: str
    summary: str
    undone: bool = False
    can_undo: bool = True


class _Record(msgspec.Struct):
    edit: Edit
    change: Change


class Journal:
    """The edits of one knowledge base. Any number of threads and processes may use it."""

    def __init__(self, kb_folder: Path) -> None:
        self._kb, self._folder = kb_folder, kb_folder / EDITS_FOLDER
        self._records, self._pending = self._folder / "journal.json", self._folder / "pending"
        self._lock = FileLock(self._folder / "lock")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other edits out during the block. A crawl does not hold this lock."""
        refuse_read_only(self._kb)
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._lock:
            yield

    def corrections_text(self) -> str:
        """Read corrections.toml. Raises UsageError if it is not valid."""
        path = corrections_file(self._kb)
        text = decode_saved(_read(path) or b"", str(path))
        _check(text, path)
        return text

    def edits(self) -> list[Edit]:
        """List the edits, newest first."""
        return [record.edit for record in reversed(self._load())]

    def save(self, summary: str, change: Change) -> Edit:
        """Make a change and record it. If it raises, no file of the owner's has changed."""
        edit = Edit(new_id(), now(), summary)
        with self.locked():
            self._apply(change)
            self._store([*self._load(), _Record(edit, change)][-_KEPT_EDITS:])
        return edit

    def undo(self, edit_id: str) -> Edit:
        """Take back one edit, and leave all later ones in force."""
        with self.locked():
            records = self._load()
            if not (record := next((r for r in records if r.edit.id == edit_id), None)):
                raise NotFound("There is no such edit.")
            if not record.edit.undone:
                done = record.change
                self._apply(Change(done.target, done.path, done.new, done.old))
                record.edit.undone, record.edit.can_undo = True, False
                self._store(records)
        return record.edit

    def keep(self, data: bytes | None) -> str | None:
        """Keep a copy of a file's content for a `Change`, and return its hash. Hold the lock."""
        if data is None:
            return None
        with replacing(self._folder / f"{digest(data)}.copy") as file:
            file.write(data)
        return digest(data)

    @property
    def pending(self) -> bytes | None:
        """Return a value that changes with each edit, or None once all are published."""
        return _read(self._pending)

    def mark_pending(self) -> None:
        """Record that the published version lacks some of the edits."""
        with self.locked():
            _write(self._pending, new_id().encode())

    def mark_published(self, pending: bytes | None) -> None:
        """Record that a run has published the edits, unless more were made since it began."""
        if pending:
            with self.locked():
                if self.pending == pending:
                    self._pending.unlink()

    def _load(self) -> list[_Record]:
        # A damaged journal costs the undoing of earlier edits, and must not prevent new ones.
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(_read(self._records) or b"[]", type=list[_Record])
        return []

    def _store(self, records: list[_Record]) -> None:
        with replacing(self._records) as file:
            file.write(msgspec.json.encode(records))
        changes = [record.change for record in records if record.change.target == "file"]
        used = {key for change in changes for key in (change.old, change.new)}
        for copy in self._folder.glob("*.copy"):
            if copy.stem not in used:
                copy.unlink()

    def _apply(self, change: Change) -> None:
        is_toml = change.target in ("entry", "value")
        path = corrections_file(self._kb) if is_toml else self._kb / change.path[0]
        before = _read(path)
        after = self._changed(path, before, change)
        # No lock keeps an editor out, so start again if one has saved in the meantime.
        while before != (before := _read(path)):
            after = self._changed(path, before, change)
        if after is None:
            path.unlink(missing_ok=True)
        else:
            _write(path, after)
        if change.needs_rebuild:
            self.mark_pending()

    def _changed(self, path: Path, data: bytes | None, change: Change) -> bytes | None:
        if change.target == "file":
            if (data if data is None else digest(data)) != change.old:
                raise Conflict(change.path[0])
            return (self._folder / f"{change.new}.copy").read_bytes() if change.new else None
        text = decode_saved(data or b"", str(path))
        if change.target == "row":
            rows = question_rows.with_row(text, path, change.old, change.new)
            return _encoded(rows, data or codecs.BOM_UTF8) if rows else None
        _check(text, path)
        if change.target == "entry":
            text = toml_text.with_entry(text, change.path[0], change.old, change.new)
        else:
            text = toml_text.with_value(text, change.path, change.old, change.new)
        try:
            _check(text, path)
        except KbError as error:
            raise KbError(f"Nothing was saved, as the result would be wrong. {error}") from None
        return _encoded(text, data or b"")


def _check(text: str, path: Path) -> None:
    check_corrections(corrections_of(parse_toml(text, path), path))


def _encoded(text: str, original: bytes) -> bytes:
    """Encode text as UTF-8, with the line ends and the byte order mark of the original.

    One in another encoding gets the mark, by which Windows programs know that it has changed.
    """
    if b"\r" in original:
        text = text.replace("\n", "\r\n")
    is_plain = original.decode(errors="ignore").encode() == original
    has_mark = original.startswith(codecs.BOM_UTF8) or not is_plain
    return text.encode("utf-8-sig" if has_mark else "utf-8")


def _read(path: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return path.read_bytes()
    return None


def _write(path: Path, data: bytes) -> None:
    """Replace a file at once, keeping its permissions and any link that leads to it."""
    path = path.resolve()
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as file:
        file.write(data)
        with suppress(FileNotFoundError):
            shutil.copymode(path, file.name)
