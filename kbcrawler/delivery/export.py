"""Writing a version, or what changed since another, as files to upload."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.delivery import export_formats as formats
from kbcrawler.delivery.export_formats import Entry
from kbcrawler.delivery.own_files import OwnFiles
from kbcrawler.errors import KbError, UsageError
from kbcrawler.store.database import digest
from kbcrawler.store.search_index import batches
from kbcrawler.store.versions import Version

DELETED_FILE = "deleted.txt"
_ENTRIES: dict[str, Callable[[Version], Iterator[Entry]]] = {
    "jsonl": formats.records,
    "markdown": formats.pages,
    "faq-csv": formats.faqs,
}
_DEFAULT_NAMES = {"jsonl": "records.jsonl", "faq-csv": "faqs.csv"}


@dataclass
class Exported:
    """`deleted` has the ids that version `since` had and this one lacks, as `deleted_file` does."""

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
    if vectors and kind != "jsonl":
        raise UsageError("Only --format jsonl can hold vectors.")
    path = _destination(version, kind, to)
    result = Exported(kind, str(path), version.number, since.number if since else None)
    ids, result.deleted = _changes(_ENTRIES[kind], version, since)
    result.written = len(ids)

    own = OwnFiles(version)
    is_folder = kind == "markdown"
    deleted_file = path / DELETED_FILE if is_folder else path.with_suffix(f".{DELETED_FILE}")
    own.refuse_others([path / name for name in ids] if is_folder else [path])
    own.refuse_others([deleted_file] if since else [])
    try:
        deleted_file.parent.mkdir(parents=True, exist_ok=True)
        if is_folder:
            _write_pages(version, ids, path, own, result)
        elif kind == "jsonl":
            own.write(path, _lines(version, ids, result, vectors))
        else:
            own.write(path, formats.csv_file(e for e in formats.faqs(version) if e["id"] in ids))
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
    if kind == "markdown" and path.exists() and not path.is_dir():
        raise UsageError(f"{to} is a file. A Markdown export needs a folder.")
    if kind != "markdown" and path.is_dir():
        path /= _DEFAULT_NAMES[kind]
    if path.is_relative_to(kb / EXTRA_PREFIX):
        raise UsageError(f"The next crawl would read {to} as your own material. Give another path.")
    return path


def _changes(
    entries: Callable[[Version], Iterator[Entry]], version: Version, since: Version | None
) -> tuple[dict[str, None], list[str]]:
    """The ids to write and those to delete. To be fetched again is no change."""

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


def _lines(
    version: Version, ids: dict[str, None], result: Exported, with_vectors: bool
) -> Iterator[bytes]:
    additions: Iterator[tuple[str, Entry]] = ((key, {}) for key in ids)
    if with_vectors:
        from kbcrawler.retrieval.vectors import record_vectors

        vectors = record_vectors(version, ids)
        result.model = vectors.model
        additions = (
            (key, {"embedding_model": vectors.model, "embedding": [round(x, 6) for x in vector]})
            for key, vector in vectors
        )
    for batch in batches(additions, 200):
        found = version.records_by_id(key for key, _ in batch)
        for key, addition in batch:
            yield f"{formats.json_text(asdict(found[key]) | addition)}\n".encode()


def _write_pages(
    version: Version, names: dict[str, None], folder: Path, own: OwnFiles, result: Exported
) -> None:
    earlier = [path for path in own.within(folder) if formats.is_file_name(path.name)]
    if result.since and not own.is_own(folder / DELETED_FILE) and any(map(own.is_own, earlier)):
        raise KbError(
            f"{folder} holds a whole export. Leave out --since to bring it up to date, "
            "or give another folder for the changes alone."
        )
    if result.since:  # marks the folder as one of changes, should this export be cut short
        own.write(folder / DELETED_FILE, [])
    for entry in formats.pages(version):
        if entry["id"] in names:
            own.write(folder / entry["id"], [formats.markdown_file(entry)])
    for path in earlier:
        if path.name not in names and not own.remove(path):
            result.notes.append(f"{path} is outdated, but was edited, so it stays.")
