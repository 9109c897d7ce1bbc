"""The output files of the published version."""

from pathlib import Path

from kbcrawler.store.database import Store


def open_repaired(folder: Path | str) -> Store:
    return Store.open(folder)
