"""Reading a knowledge base that cannot be written to, such as one on a read-only mount.

SQLite needs to write beside its file even to read it, and a search stores its index. So both
work on a temporary copy of the store.
"""

import os
import shutil
import sqlite3
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary, finalize

from kbcrawler.errors import KbError
from kbcrawler.store.database import STORE_FILE, Store
from kbcrawler.store.meta import Meta

Stamp = tuple[int, int]
_copies: "WeakValueDictionary[tuple[Path, Stamp], _Copy]" = WeakValueDictionary()
_copying = threading.Lock()


def is_read_only(folder: Path) -> bool:
    """Tell whether the folder has a store that this process cannot write to."""
    path = folder / STORE_FILE
    return path.is_file() and not (os.access(folder, os.W_OK) and os.access(path, os.W_OK))


def store_stamp(folder: Path) -> Stamp:
    """Return a value that changes when an open store must be opened again.

    That is when the file is replaced, or when a temporary copy is outdated by a publish or a
    rollback. Both of those replace `chunks_index.json`.
    """
    chunks = folder / "chunks_index.json"
    try:
        published = chunks.stat().st_mtime_ns if is_read_only(folder) and chunks.exists() else 0
        return (folder / STORE_FILE).stat().st_ino, published
    except (FileNotFoundError, NotADirectoryError):  # it may be deleted at any moment
        return 0, 0


class StoreCopy(Store):
    """A temporary copy of a read-only store, shared within a process. Writes to it are lost."""

    def __init__(self, folder: Path) -> None:
        key = folder.resolve(), store_stamp(folder)
        with _copying:
            self._copy = _copies[key] = _copies.get(key) or _Copy(key[0] / STORE_FILE)
        super().__init__(self._copy.folder)
        self.folder, self.path = folder, folder / STORE_FILE


def open_to_read(folder: Path) -> Store:
    """Open the store, or a temporary copy of it if it is read-only."""
    return StoreCopy(folder) if is_read_only(folder) else Store.open(folder)


def refuse_read_only(folder: Path) -> None:
    """Raise KbError if the store cannot be written to."""
    if is_read_only(folder):
        raise KbError(f"Cannot write to {folder}: it is read-only.")


@contextmanager
def read_meta(folder: Path) -> Iterator[Meta]:
    """Open another knowledge base's `meta` keys, without upgrading or changing its store."""
    with closing(_connect_read_only(folder.resolve() / STORE_FILE)) as db:
        yield Meta(db)


def _connect_read_only(path: Path) -> sqlite3.Connection:
    # With no log beside it, nobody has the store open, and SQLite must not try to make one.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True)


class _Copy:
    """A store's file in a temporary folder, deleted when the last connection to it is gone."""

    def __init__(self, path: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="kbcrawler-"))
        self.delete = finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        try:
            with (
                closing(_connect_read_only(path)) as source,
                closing(sqlite3.connect(self.folder / STORE_FILE)) as target,
            ):
                source.backup(target)
        except sqlite3.DatabaseError as error:
            raise KbError(f"Cannot read {path} into a temporary file: {error}.") from error


def delete_copies() -> None:
    """Delete the temporary copies now, before an exit that skips the exit handlers."""
    for copy in list(_copies.values()):
        copy.delete()
