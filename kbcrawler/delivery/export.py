"""Writing a version, or what changed since another, as files to upload."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.delivery.export_formats import FORMATS, Entry, is_file_name
from kbcrawler.delivery.own_files import OwnFiles
from kbcrawler.errors import KbError, UsageError
from kbcrawler.store.database import digest
from kbcrawler.store.search_index import batches
from kbcrawler.store.versions import Version

DELETED_FILE = "deleted.txt"
# Records are read this many at a time, so that memory does not grow with the site.
_BATCH = 200


@dataclass
class Exported:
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
) -> Exported:
    """Write a version to `to`, in the format that FORMATS has under `kind`.

    With `since`, write only what changed after that version, and a list of the ids to delete.
    """
    chosen = FORMATS[kind]
    if vectors and not chosen.holds_vectors:
        able = " or ".join(name for name, other in FORMATS.items() if other.holds_vectors)
        raise UsageError(f"Only --format {able} can hold vectors.")
    path = _destination(version, kind, to)
    result = Exported(kind, str(path), version.number, since.number if since else None)
    ids, result.deleted = _changes(chosen.entries, version, since)
    result.written = len(ids)

    own = OwnFiles(version)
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


def _with_vectors(version: Version, ids: dict[str, None], result: Exported) -> Iterator[Entry]:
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
    own: OwnFiles,
    result: Exported,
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
