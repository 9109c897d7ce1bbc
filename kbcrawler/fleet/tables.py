"""The table of a round's results, and that of `status`."""

from collections.abc import Mapping, Sequence

from kbcrawler.publishing.follow_up import Ending
from kbcrawler.publishing.outputs import REPORT_FILE
from kbcrawler.publishing.status import Standing
from kbcrawler.publishing.summary import age, first_few, warnings_of


def _table(rows: Sequence[Mapping[str, object]]) -> str:
    """Align the rows in columns. The Node column is left out if it is empty."""
    names = [name for name in rows[0] if name != "Node" or any(row[name] for row in rows)]
    lines = [
        names,
        *([str("-" if row[n] in (None, "") else row[n]) for n in names] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def results_table(results: Sequence[Ending]) -> str:
    """Format a round's results, with each site's warnings below."""
    notes = [
        f"{run['site']}: {warning}"
        for run in results
        for warning in first_few(warnings_of(run), REPORT_FILE)
    ]
    return _with_notes([_result(run) for run in results], notes)


def _with_notes(rows: Sequence[Mapping[str, object]], notes: Sequence[str]) -> str:
    return "\n\n".join(filter(None, [_table(rows), "\n".join(notes)]))


def _result(run: Ending) -> dict[str, object]:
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


def status_table(sites: Sequence[Standing]) -> str:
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
