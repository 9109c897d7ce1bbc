"""The status of each site, read from its store without using the network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from kbcrawler.config.plan import default_folder
from kbcrawler.config.sites import SiteEntry, entry_of_folder, site_entry, site_tables, sites_file
from kbcrawler.crawl.checkpoint import remembered
from kbcrawler.errors import KbError, UsageError
from kbcrawler.fleet.placements import Placements
from kbcrawler.publishing.follow_up import Followers
from kbcrawler.publishing.outputs import open_repaired
from kbcrawler.publishing.status import FAILURE_FILE, Standing, standing
from kbcrawler.store.database import STORE_FILE


def statuses(folders: Sequence[Path]) -> list[Standing]:
    """Return the status of each folder, or with none, of every site in sites.toml or kb/."""
    entries, faulty = _read_sites()
    if folders:
        return [_of_named_folder(folder, entries) for folder in folders]
    listed = [*_of_entries(entries), *faulty]
    known = {Path(site.folder).resolve() for site in listed if site.folder}
    stores = sorted([*Path("kb").glob(STORE_FILE), *Path("kb").glob(f"*/{STORE_FILE}")])
    listed += [_of_folder(s.parent, entries) for s in stores if s.parent.resolve() not in known]
    if not listed:
        raise UsageError(
            "There is no site in sites.toml and no knowledge base under kb/. Give a crawl's folder."
        )
    return listed


def _read_sites() -> tuple[list[SiteEntry], list[Standing]]:
    """Return the valid entries of sites.toml, and a failed status for each of the others."""
    entries, faulty = [], []
    if path := sites_file():
        for name, table in site_tables(path).items():
            try:
                entries.append(site_entry(name, table, path))
            except UsageError as error:
                faulty.append(Standing(site=name, folder="", result="failed", message=str(error)))
    return entries, faulty


def _of_entries(entries: list[SiteEntry]) -> Iterator[Standing]:
    placements = Placements(entries[0].file) if entries else None
    for entry in entries:
        local = _of(_folder(entry), entry, entry.name)
        remote = placements and placements.last_known(entry.name)
        yield remote if remote and (remote.last_run or "") >= (local.last_run or "") else local


def _of_named_folder(folder: Path, entries: list[SiteEntry]) -> Standing:
    """Return a folder's status. A site of sites.toml has one even with no local store."""
    if not (folder / STORE_FILE).is_file():
        for site in _of_entries([entry for entry in entries if _folder(entry) == folder]):
            return site
    if not (folder / FAILURE_FILE).is_file():
        open_repaired(folder).close()
    return _of_folder(folder, entries)


def _folder(entry: SiteEntry) -> Path:
    return entry.arguments.get("out") or default_folder(entry.start)


def _of_folder(folder: Path, entries: list[SiteEntry]) -> Standing:
    try:
        url = remembered(folder).get("url")
    except KbError:
        url = None
    return _of(folder, entry_of_folder(entries, folder, url) if url else None, "")


def _of(folder: Path, entry: SiteEntry | None, name: str) -> Standing:
    """Return a folder's status, as a failed one if its store cannot be opened."""
    hooks = Followers.of_entry(entry, folder)
    try:
        return standing(folder, name, hooks.sync, hooks.base)
    except KbError as error:
        return Standing(
            site=name or str(folder), folder=str(folder), result="failed", message=str(error)
        )
