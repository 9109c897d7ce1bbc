"""The status of a knowledge base: its version, its last run, its stale pages and its sync."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import KbError
from kbcrawler.files import replacing
from kbcrawler.publishing.rejections import held_pages
from kbcrawler.publishing.report import Report
from kbcrawler.publishing.summary import warnings_of
from kbcrawler.store.database import STORE_FILE
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.versions import Version, head

# Beside the store, as a run may fail before there is one, or because it cannot be opened.
FAILURE_FILE = ".kbcrawler-failure.json"


@dataclass(kw_only=True)
class SiteStatus:
    """A row of `kbcrawler status`.

    `created` is when the version was made, and `last_run` when the run that gave `result` ended.
    `unfinished` marks a crawl that is running or was stopped. `sync` is "current" or "behind".
    """

    site: str
    folder: str
    node: str | None = None
    version: int | None = None
    created: str | None = None
    last_run: str | None = None
    result: str | None = None
    message: str = ""
    unfinished: bool = False
    stale: int = 0
    held: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    sync: str | None = None
    sync_target: str | None = None
    sync_error: str = ""


def save_failure(folder: Path, report: Report) -> None:
    """Save the result of a run that wrote no report, for `status`, unless the disk is full."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(folder / FAILURE_FILE) as file:
            file.write(json.dumps(report).encode())


def clear_failure(folder: Path) -> None:
    """Delete the failure that `save_failure` saved."""
    with suppress(OSError):
        (folder / FAILURE_FILE).unlink()


def read_status(folder: Path, site: str = "", sync: str = "", base: Path = Path()) -> SiteStatus:
    """Read the status of the knowledge base in `folder`.

    `sync` is the site's target as the user wrote it. A relative folder in it is under `base`.
    """
    found = SiteStatus(site=site, folder=str(folder))
    runs: list[Report] = []
    with suppress(OSError, ValueError):
        runs.append(json.loads((folder / FAILURE_FILE).read_bytes()))
    if (folder / STORE_FILE).is_file():
        with open_to_read(folder) as store:
            if report := store.meta.last_run:
                runs.append(cast(Report, report))
            found.unfinished = bool(store.meta.run)
            if version := head(store):
                found.version, found.created = version.number, version.created
                found.site = site or version.source
                found.stale = sum(bool(page.stale) for page in version.pages())
                found.held = held_pages(store)
                _add_sync(found, version, sync, base)
    if last := max(runs, key=lambda run: run["finished"], default=None):
        found.last_run, found.result = last["finished"], last["result"]
        found.message, found.site = last["message"], found.site or last["source"]
        # A rollback or an `accept` changes the held pages with no new report.
        found.warnings = warnings_of({**last, "held": found.held})
    found.site = found.site or str(folder)
    return found


def _add_sync(found: SiteStatus, version: Version, sync: str, base: Path) -> None:
    state = SyncState.of(version.store)
    # The last one used, if none is named, or its variables are set only where the crawl runs.
    target = next(reversed(state.versions), None)
    if sync:
        with suppress(KbError):
            target = str(parse_target(sync, base))
    if sync or target:
        is_current = state.is_current(target or "", version)
        found.sync, found.sync_target = "current" if is_current else "behind", target
        found.sync_error = "" if is_current else state.error
