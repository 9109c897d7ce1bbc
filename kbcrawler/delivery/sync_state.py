"""What a knowledge base remembers of its syncs: which rows are its own, and how current."""

import sqlite3
import uuid
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

from kbcrawler.errors import KbError
from kbcrawler.store.database import STORE_FILE, Store, digest
from kbcrawler.store.read_only import read_meta
from kbcrawler.store.versions import Version


@dataclass
class SyncState:
    """What a knowledge base remembers of its syncs.

    `kb` marks the rows. It stays with a folder that is moved, and a copy gets its own.

    `versions` has the version that each target holds, the last used target last. It is None while a
    sync is under way, or if one did not end. `stale` has each target's `stale_mark`.

    `kept` has the ids of other knowledge bases whose rows stay: a copy's original with its folder,
    and those that the user chose with none. `dropping` lists, by target, those whose rows a sync
    has begun to replace, so that the next one finishes the job.
    """

    kb: str
    folder: str
    versions: dict[str, int | None] = field(default_factory=dict)
    error: str = ""
    stale: dict[str, str] = field(default_factory=dict)
    kept: dict[str, str] = field(default_factory=dict)
    dropping: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, store: Store) -> Self:
        """Load the store's state. A copied folder gets a new one, with its own `kb`."""
        here, saved = str(store.folder.resolve()), store.meta.sync
        if saved and (saved["folder"] == here or not _still_holds(saved["folder"], saved["kb"])):
            return replace(cls(**saved), folder=here)
        original = saved.get("kept", {}) | {saved["kb"]: saved["folder"]} if saved else {}
        return cls(str(uuid.uuid5(uuid.UUID(store.id), here)), here, kept=original)

    def is_current(self, target: str, version: Version) -> bool:
        """Tell whether the target holds this version, with today's stale marks."""
        has_version = self.versions.get(target) == version.number
        return has_version and self.stale.get(target, "") == stale_mark(version)

    def others_in_use(self) -> set[str]:
        """Return the ids of the knowledge bases that are known to be in use."""
        kept = {kb for kb, folder in self.kept.items() if not folder or _still_holds(folder, kb)}
        return kept | _neighbours(self.folder)

    def save(self, store: Store) -> None:
        """Write the state to the store."""
        store.meta.sync = asdict(self)

    def record(self, store: Store, target: str, version: int | None) -> None:
        """Save which version the target holds, or None when a sync to it begins."""
        self.versions.pop(target, None)
        self.versions[target] = version
        self.error = ""
        self.save(store)


def stale_mark(version: Version) -> str:
    """Hash the list of stale pages, which can change without a new version."""
    urls = version.stale_urls()
    return digest("\n".join(urls).encode()) if urls else ""


def _neighbours(folder: str) -> set[str]:
    """Find the ids of the knowledge bases that sync from the folders next to `folder`.

    A backup, or a folder that was renamed to get it out of the way, has not synced from there.
    """
    found = set()
    for path in Path(folder).parent.glob(f"*/{STORE_FILE}"):
        with suppress(KbError, OSError, sqlite3.Error), read_meta(path.parent) as meta:
            saved = meta.sync
            if saved.get("folder") == str(path.parent.resolve()):
                found.add(saved["kb"])
    return found


def _still_holds(folder: str, kb: str) -> bool:
    if not (Path(folder) / STORE_FILE).is_file():
        return False
    with read_meta(Path(folder)) as original:
        return original.sync.get("kb") == kb


def separate(store: Store) -> None:
    """Give the knowledge base a new sync id, for `sync --separate`.

    A copy on another machine has the original's id, so the two would overwrite each other's rows.
    """
    before = SyncState.of(store)
    SyncState(str(uuid.uuid4()), before.folder, kept=before.kept | {before.kb: ""}).save(store)
