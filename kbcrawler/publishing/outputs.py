"""Writing the output files. Each is replaced atomically, and a user's edit is first copied."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from kbcrawler.errors import KbError
from kbcrawler.files import replacing
from kbcrawler.publishing import formats
from kbcrawler.store.database import STORE_FILE, Store, now, writer_lock
from kbcrawler.store.output_table import OutputTable
from kbcrawler.store.read_only import is_read_only, open_to_read
from kbcrawler.store.versions import Version, head

CHUNKS_FILE = "chunks_index.json"
DOCUMENT_FILE = "knowledge_base.md"
REPORT_FILE = "report.json"
# A file put back from a backup is still known as ours after this many later writes.
_REMEMBERED_WRITES = 30

VERSION_FILES: dict[str, Callable[[Version], Iterable[bytes]]] = {
    CHUNKS_FILE: formats.chunks_index,
    "scraped_raw.txt": formats.scraped_raw,
    "llms.txt": formats.llms_txt,
    DOCUMENT_FILE: lambda version: [version.document.encode()],
    "facts.json": lambda version: [version.facts.encode()],
}


def refuse_foreign_files(folder: Path) -> None:
    """Raise KbError if a first crawl into the folder would replace a file there."""
    if (folder / STORE_FILE).exists():
        return
    for name in (*VERSION_FILES, REPORT_FILE):
        if (folder / name).exists():
            raise KbError(
                f"{folder / name} was not written by kbcrawler, or its {STORE_FILE} is gone, and "
                "a crawl would replace it. Move it, or choose another folder with `out`."
            )


def write_outputs(version: Version, names: Iterable[str] = VERSION_FILES) -> None:
    """Write a version's output files, by default all of them."""
    for name in names:
        write_file(version.store, name, VERSION_FILES[name](version), version.number)


def write_file(store: Store, name: str, pieces: Iterable[bytes], version: int) -> None:
    """Replace an output file. If the user has edited it, keep a copy first."""
    path, table = store.folder / name, OutputTable(store)
    if path.exists() and _written_for(store, name) is None:
        store.meta.copies += [back_up(path).name]
    hashed = hashlib.sha256()
    with replacing(path) as file:
        for piece in pieces:
            hashed.update(piece)
            file.write(piece)
        file.flush()
        # Recorded first, so that after a crash the file is known as ours, old or new.
        written = Path(file.name).stat().st_mtime_ns
        table.add(name, hashed.hexdigest(), version, written)
    table.keep_newest(name, _REMEMBERED_WRITES)


def back_up(path: Path) -> Path:
    """Copy a file to an unused name beside it, and return the copy's path."""
    stamp = now()[:19].replace(":", "")
    copy, attempt = path.with_stem(f"{path.stem}.edited-{stamp}"), 1
    while copy.exists():
        attempt += 1
        copy = path.with_stem(f"{path.stem}.edited-{stamp}-{attempt}")
    shutil.copy2(path, copy)
    return copy


def pop_backup_names(store: Store) -> list[str]:
    """Return the names of the copies of edited files that the user was not yet told of."""
    copies = store.meta.copies
    if copies:
        store.meta.copies = []
    return copies


def _written_for(store: Store, name: str, *, trust_time: bool = False) -> int | None:
    """Return the version that the file on disk was written for, or None if it was edited."""
    path, table = store.folder / name, OutputTable(store)
    version = table.version_with_time(name, path.stat().st_mtime_ns) if trust_time else None
    if version is not None:
        return version
    with path.open("rb") as file:
        return table.version_with_hash(name, hashlib.file_digest(file, "sha256").hexdigest())


def _outdated(version: Version) -> list[str]:
    store = version.store
    return [
        name
        for name in VERSION_FILES
        if not (store.folder / name).exists()
        or _written_for(store, name, trust_time=True) not in (None, version.number)
    ]


def repair_outputs(store: Store) -> None:
    """Write again the files that a crash left from another version. Hold the lock."""
    if version := head(store):
        write_outputs(version, _outdated(version))


def open_repaired(folder: Path | str) -> Store:
    """Open the store for reading, and rewrite output files that a crash left outdated.

    While another process holds the writer's lock, the files are left to it.
    """
    store = open_to_read(Path(folder))
    if not is_read_only(store.folder) and (version := head(store)) and _outdated(version):
        with suppress(KbError), writer_lock(store.folder):
            repair_outputs(store)
    return store
