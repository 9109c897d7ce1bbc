"""Reads the status of each site, and formats the tables of `status` and `crawl --all`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kbcrawler.config.plan import folder_of
from kbcrawler.config.sites import SiteEntry, entry_of_folder, load_valid_sites, sites_file
from kbcrawler.crawl.checkpoint import remembered
from kbcrawler.errors import UsageError
from kbcrawler.fleet.placements import Placements
from kbcrawler.publishing.hooks import CommandResult, Hooks
from kbcrawler.publishing.outputs import REPORT_FILE, open_repaired
from kbcrawler.publishing.status import FAILURE_FILE, SiteStatus, read_status
from kbcrawler.publishing.summary import age, first_few, warnings_of
from kbcrawler.store.database import STORE_ERRORS, STORE_FILE


def _table(rows: Sequence[Mapping[str, object]]) -> str:
    """Align the rows in columns. The Node column is left out if it is empty."""
    names = [name for name in rows[0] if name != "Node" or any(row[name] for row in rows)]
    lines = [
        names,
        *([str("-" if row[n] in (None, "") else row[n]) for n in names] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def results_table(results: Sequence[CommandResult]) -> str:
    """Format a round's results, with each site's warnings below."""
    notes = [
        f"{run['site']}: {warning}"
        for run in results
        for warning in first_few(warnings_of(run), REPORT_FILE)
    ]
    return _with_notes([_result(run) for run in results], notes)


def _with_notes(rows: Sequence[Mapping[str, object]], notes: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [_table(rows), "\n".join(notes)]))


def _result(run: CommandResult) -> dict[str, object]:
    changes = run.get("changes", {}).items()
    sync = run.get("sync")
    return {
        "Site": run["site"],
        "Node": run.get("node"),
        "Result": run["result"],
        "Version": run.get("version"),
        "Pages": run.get("totals", {}).get("kept"),
        "Changes": ", ".join(f"{count:,} {kind}" for kind, count in changes if count),
        "Stale": len(run["stale"]) if "stale" in run else None,
        "Sync": sync and ("failed" if "error" in sync else "done"),
    }


def status_table(sites: Sequence[SiteStatus]) -> str:
    """Format the sites' statuses, with their errors and warnings below."""
    rows = [
        {
            "Site": site.site,
            "Node": site.node,
            "Version": site.version,
            "Age": site.created and age(site.created),
            "Last run": site.last_run and f"{age(site.last_run)} ago",
            "Result": site.result or ("unfinished" if site.unfinished else "not crawled"),
            "Stale": site.version and site.stale,
            "Sync": site.sync,
            "Folder": site.folder,
        }
        for site in sites
    ]
    unfinished = "A crawl is under way, or was stopped and will go on at the next run."
    notes = [
        f"{site.site}: {note}"
        for site in sites
        for note in (
            site.message,
            site.sync_error,
            site.unfinished and unfinished,
            *first_few(site.warnings, REPORT_FILE),
        )
        if note
    ]
    return _with_notes(rows, notes)


def statuses(folders: Sequence[Path]) -> list[SiteStatus]:
    """Return the status of each folder, or with none, of every site in sites.toml or kb/."""
    entries, faulty = _read_sites()
    if folders:
        return [_of_named_folder(folder, entries) for folder in folders]
    listed = [*_of_entries(entries), *faulty]
    known = {Path(site.folder).resolve() for site in listed if site.folder}
    stores = sorted([*Path("kb").glob(STORE_FILE), *Path("kb").glob(f"*/{STORE_FILE}")])
    others = (store.parent for store in stores if store.parent.resolve() not in known)
    listed += [status_of(folder, entry_for(folder, entries)) for folder in others]
    if not listed:
        raise UsageError(
            "There is no site in sites.toml and no knowledge base under kb/. Give a crawl's folder."
        )
    return listed


def _read_sites() -> tuple[list[SiteEntry], list[SiteStatus]]:
    """Return the valid entries of sites.toml, and a failed status for each of the others."""
    entries, errors = load_valid_sites(sites_file())
    return entries, [
        SiteStatus(site=name, folder="", result="failed", message=error)
        for name, error in errors.items()
    ]


def _of_entries(entries: list[SiteEntry]) -> Iterator[SiteStatus]:
    placements = Placements(entries[0].file) if entries else None
    for entry in entries:
        local = status_of(folder_of(entry), entry, entry.name)
        remote = placements and placements.last_known(entry.name)
        yield remote if remote and (remote.last_run or "") >= (local.last_run or "") else local


def _of_named_folder(folder: Path, entries: list[SiteEntry]) -> SiteStatus:
    """Return a folder's status. A site of sites.toml has one even with no local store."""
    if not (folder / STORE_FILE).is_file():
        for site in _of_entries([entry for entry in entries if folder_of(entry) == folder]):
            return site
    if not (folder / FAILURE_FILE).is_file():
        open_repaired(folder).close()
    return status_of(folder, entry_for(folder, entries))


def entry_for(folder: Path, entries: list[SiteEntry]) -> SiteEntry | None:
    """Find the entry in sites.toml of a folder, whose store may be missing or damaged."""
    with suppress(*STORE_ERRORS):
        if url := remembered(folder).get("url"):
            return entry_of_folder(entries, folder, url)
    return next((e for e in entries if folder_of(e).resolve() == folder.resolve()), None)


def status_of(folder: Path, entry: SiteEntry | None, name: str = "") -> SiteStatus:
    """Return a folder's status, as a failed one if its store cannot be opened."""
    hooks = Hooks.of_entry(entry, folder)
    try:
        return read_status(folder, name, hooks.sync, hooks.base)
    except STORE_ERRORS as error:
        return SiteStatus(
            site=name or str(folder), folder=str(folder), result="failed", message=str(error)
        )
