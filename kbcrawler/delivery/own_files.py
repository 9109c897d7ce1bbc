"""Writing and deleting exported files, without ever touching a file of the user's."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from kbcrawler.errors import KbError
from kbcrawler.files import replacing
from kbcrawler.store.output_table import OutputTable
from kbcrawler.store.versions import Version


class OwnFiles:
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
