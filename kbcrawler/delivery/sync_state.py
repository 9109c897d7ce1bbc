"""What a knowledge base remembers of its syncs: which rows are its own, and how current."""

import uuid
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from kbcrawler.store.database import STORE_FILE, Store


@dataclass
class SyncState:
    """`kb` marks the rows. It stays with a folder that is moved, and a copy gets its own.

    `versions` has the version that each target holds, the last used target last. It is None
    while a sync is under way, or if one did not end.
    """

    kb: str
    folder: str
    versions: dict[str, int | None] = field(default_factory=dict)
    error: str = ""

    @classmethod
    def of(cls, store: Store) -> Self:
        here, saved = str(store.folder.resolve()), store.get("sync")
        if saved and (saved["folder"] == here or not _still_holds(saved["folder"], saved["kb"])):
            return cls(**saved | {"folder": here})
        return cls(str(uuid.uuid5(uuid.UUID(store.id), here)), here)

    def save(self, store: Store) -> None:
        store.set("sync", asdict(self))

    def record(self, store: Store, target: str, version: int | None) -> None:
        self.versions.pop(target, None)
        self.versions[target] = version
        self.error = ""
        self.save(store)


def _still_holds(folder: str, kb: str) -> bool:
    if not (Path(folder) / STORE_FILE).is_file():
        return False
    with Store(Path(folder)) as original:
        return bool(original.get("sync", {}).get("kb") == kb)


def separate(store: Store) -> None:
    """For a copy whose original is out of sight, on another machine."""
    SyncState(str(uuid.uuid4()), str(store.folder.resolve())).save(store)
