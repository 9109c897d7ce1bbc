"""Writing a version, or what changed since another, as files to upload."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.delivery.export_formats import FORMATS, Entry, is_file_name
from kbcrawler.errors import KbError, UsageError
from kbcrawler.files import replacing
from kbcrawler.store.database import digest
from kbcrawler.store.output_table import OutputTable
from kbcrawler.store.search_index import batches
from kbcrawler.store.versions import Version

DELETED_FILE = "deleted.txt"
# Records are read this many at a time, so that memory does not grow with the site.
_BATCH = 200


class ExportedFiles:
    """The files that this knowledge base has exported, known by name and content.

    Paths must be absolute, which keeps them apart from the outputs in the same table.
    """

    def __init__(self, version: Version) -> None:
        self._table = OutputTable(version.store)
        self._version = version.number
        rows = ((Path(name), key) for name, key in self._table.hashes())
        # Not by folder, which may have been moved, or be mounted elsewhere.
        self._known = {(path.name, key) for path, key in rows if path.is_absolute()}

    def is_own(self, path: Path) -> bool:
        """Tell whether the file was exported and has not been edited since."""
        if path.is_symlink() or not path.is_file():
            return False
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        return (path.name, content) in self._known

    def refuse_others(self, paths: Iterable[Path]) -> None:
        """Raise KbError if writing to any of the paths would replace a user's file."""
        for path in paths:
            is_empty = path.is_file() and not path.stat().st_size
            if os.path.lexists(path) and not is_empty and not self.is_own(path):
                raise KbError(
                    f"{path} was not exported from this knowledge base, or was edited since. "
                    "Move it, or give another path."
                )

    def write(self, path: Path, pieces: Iterable[bytes]) -> None:
        """Replace a file atomically, and record it as exported."""
        hashed = hashlib.sha256()
        with replacing(path) as file:
            for piece in pieces:
                hashed.update(piece)
                file.write(piece)
            # Recorded first, so that after a crash the file is known as ours, old or new.
            self._table.add(str(path), hashed.hexdigest(), self._version)
        self._table.delete(str(path), except_hash=hashed.hexdigest())

    def remove(self, path: Path) -> bool:
        """Delete an exported file. Returns False if the file is the user's, and so stays."""
        if self.is_own(path):
            path.unlink()
        self._table.delete(str(path))
        return not os.path.lexists(path)

    def within(self, folder: Path) -> list[Path]:
        """List the folder's files that have the name of an exported one, edited or not."""
        names = {name for name, _ in self._known}
        return sorted(path for path in folder.iterdir() if path.name in names)


@dataclass
class ExportResult:
    """The result of an export.

    `deleted` has the ids that version `since` had and this one lacks. `deleted_file` lists them
    too.
    """

    format: str
    path: str
    version: int
    since: int | None
    written: int = 0
    deleted: list[str] = field(default_factory=list)
    deleted_file: str | None = None
    model: str | None = None
    notes: list[str] = field(default_factory=list)


def export(
    version: Version, kind: str, to: Path, *, since: Version | None = None, vectors: bool = False
) -> ExportResult:
    """Write a version to `to`, in the format that FORMATS has under `kind`.

    With `since`, write only what changed after that version, and a list of the ids to delete.
    """
    chosen = FORMATS[kind]
    if vectors and not chosen.holds_vectors:
        able = " or ".join(name for name, other in FORMATS.items() if other.holds_vectors)
        raise UsageError(f"Only --format {able} can hold vectors.")
    path = _destination(version, kind, to)
    result = ExportResult(kind, str(path), version.number, since.number if since else None)
    ids, result.deleted = _changes(chosen.entries, version, since)
    result.written = len(ids)

    own = ExportedFiles(version)
    is_folder = chosen.default_name is None
    deleted_file = path / DELETED_FILE if is_folder else path.with_suffix(f".{DELETED_FILE}")
    own.refuse_others([path / name for name in ids] if is_folder else [path])
    own.refuse_others([deleted_file] if since else [])
    try:
        deleted_file.parent.mkdir(parents=True, exist_ok=True)
        entries = (entry for entry in chosen.entries(version) if entry["id"] in ids)
        if is_folder:
            files = ((entry["id"], chosen.encode([entry])) for entry in entries)
            _write_folder(files, ids, path, own, result)
        else:
            own.write(
                path, chosen.encode(_with_vectors(version, ids, result) if vectors else entries)
            )
        if since:
            own.write(deleted_file, (f"{key}\n".encode() for key in result.deleted))
            result.deleted_file = str(deleted_file)
        else:
            own.remove(deleted_file)
    except OSError as error:
        raise KbError(f"Cannot write to {path}: {error.strerror}.") from error
    return result


def _destination(version: Version, kind: str, to: Path) -> Path:
    path, kb = to.expanduser().resolve(), version.store.folder.resolve()
    name = FORMATS[kind].default_name
    if name is None and path.exists() and not path.is_dir():
        raise UsageError(f"{to} is a file. A {kind.title()} export needs a folder.")
    if name and path.is_dir():
        path /= name
    if path.is_relative_to(kb / EXTRA_PREFIX):
        raise UsageError(f"The next crawl would read {to} as your own material. Give another path.")
    return path


def _changes(
    entries: Callable[[Version], Iterator[Entry]], version: Version, since: Version | None
) -> tuple[dict[str, None], list[str]]:
    """Return the ids to write and those to delete. A new fetch time alone is no change."""

    def mark(entry: Entry) -> str:
        return digest(repr(entry | {"fetched": None}).encode())[:20] if since else ""

    before = {entry["id"]: mark(entry) for entry in entries(since)} if since else {}
    # A stale mark can come and go inside one version, so comparing the two does not show it.
    marked = version.stale_since(since) if since else set()
    changed = dict.fromkeys(
        entry["id"]
        for entry in entries(version)
        if before.pop(entry["id"], 0) != mark(entry)
        or ("stale" in entry and entry["source"] in marked)
    )
    return changed, list(before)


def _with_vectors(version: Version, ids: dict[str, None], result: ExportResult) -> Iterator[Entry]:
    from kbcrawler.retrieval.vectors import record_vectors

    vectors = record_vectors(version, ids)
    result.model = vectors.model
    for batch in batches(vectors, _BATCH):
        found = version.records_by_id(key for key, _ in batch)
        for key, vector in batch:
            rounded = [round(x, 6) for x in vector]
            yield asdict(found[key]) | {"embedding_model": vectors.model, "embedding": rounded}


def _write_folder(
    files: Iterable[tuple[str, Iterable[bytes]]],
    names: dict[str, None],
    folder: Path,
    own: ExportedFiles,
    result: ExportResult,
) -> None:
    earlier = [path for path in own.within(folder) if is_file_name(path.name)]
    if result.since and not own.is_own(folder / DELETED_FILE) and any(map(own.is_own, earlier)):
        raise KbError(
            f"{folder} holds a whole export. Leave out --since to bring it up to date, "
            "or give another folder for the changes alone."
        )
    if result.since:  # marks the folder as one of changes, should this export be cut short
        own.write(folder / DELETED_FILE, [])
    for name, content in files:
        own.write(folder / name, content)
    for path in earlier:
        if path.name not in names and not own.remove(path):
            result.notes.append(f"{path} is outdated, but was edited, so it stays.")
