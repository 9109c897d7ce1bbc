"""What a sync needs of a vector database."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from kbcrawler.config.certificates import authorities_for_libraries
from kbcrawler.delivery.targets import Target
from kbcrawler.errors import KbError, how_to_install

# For one request, which may write a whole batch of vectors.
TIMEOUT_SECONDS = 60
# Rows listed in one request. Only their ids and revisions are read.
PAGE_SIZE = 2000
_LOCK_FILE = ".kbcrawler-sync.lock"
_DATABASE_FILES = {"qdrant": "meta.json", "chroma": "chroma.sqlite3"}


@dataclass(frozen=True)
class Row:
    """A record as it is sent to a vector database, without its vector."""

    id: str
    content: str
    metadata: dict[str, Any]


class Collection(Protocol):
    """A collection or table in a vector database. Each kind of database has a module."""

    def prepare(self, model: str, dimension: int) -> int | None:
        """Make the collection if it is not there. Returns the size of its vectors, if known."""

    def other_model(self, model: str) -> str | None:
        """Return any model but `model` that the collection or one of its rows has."""

    def other_kbs(self, sites: list[str], kb: str) -> set[str]:
        """List the knowledge bases, other than `kb`, that have rows of one of `sites`."""

    def revisions(self, kb: str) -> Iterator[tuple[str, str]]:
        """Yield the id and the `revision` of each row of one knowledge base."""

    def upsert(self, rows: Sequence[Row], vectors: Sequence[list[float]]) -> None:
        """Add or replace rows, with their vectors."""

    def update(self, rows: Sequence[Row]) -> None:
        """Replace the metadata, and keep the vectors."""

    def delete(self, ids: Sequence[str]) -> None:
        """Delete the rows with these ids."""

    def close(self) -> None:
        """Close the connection."""


@contextmanager
def open_collection(target: Target) -> Iterator[Collection]:
    """Connect to the target's collection for the length of the block."""
    try:
        module = import_module(f"kbcrawler.delivery.{target.kind}")
    except ModuleNotFoundError as error:
        raise KbError(
            f"This sync needs the package {error.name}. {how_to_install(target.kind)}"
        ) from None
    with ExitStack() as stack:
        if target.folder:
            _refuse_another_folder(target.folder, target.kind)
            # A database on disk admits one process, and sites that share it sync at once.
            stack.enter_context(sync_lock(target.folder))
        with authorities_for_libraries():
            collection: Collection = module.connect(target)
        stack.callback(collection.close)
        yield collection


@contextmanager
def sync_lock(folder: Path) -> Iterator[None]:
    """Hold the folder's sync lock during the block, waiting for any other sync to end."""
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK_FILE):
        yield


def _refuse_another_folder(folder: Path, kind: str) -> None:
    names = {path.name for path in folder.glob("[!.]*")}
    if names and _DATABASE_FILES[kind] not in names:
        raise KbError(
            f"{folder} holds other files, and no {kind.title()} database. Give a new folder."
        )
