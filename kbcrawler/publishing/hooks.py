"""The hooks that follow a run or a rollback: the vector database sync, and the webhook."""

import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self, TypedDict, cast

import msgspec

from kbcrawler.config.plan import Plan, default_folder
from kbcrawler.config.sites import SiteEntry, entry_of_folder, load_sites, sites_file
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import KbError
from kbcrawler.files import replacing
from kbcrawler.publishing.rejections import held_pages
from kbcrawler.publishing.report import Report, add_changes
from kbcrawler.publishing.summary import first_few, summary, summary_of_changes, warnings_of
from kbcrawler.store.database import STORE_FILE, Store, now
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.versions import current, numbered
from kbcrawler.terminal import warn

ROLLED_BACK = "rolled back"
NOTIFIED_FILE = ".kbcrawler-webhook.json"


class SyncResult(TypedDict, total=False):
    """The `error` of a failed sync, or the fields of `SyncSummary` with its `summary` line."""

    error: str
    summary: str


class SyncField(TypedDict, total=False):
    """What a sync adds to a run's result. It is empty if no sync was needed."""

    sync: SyncResult


class CommandResult(Report, SyncField, total=False):
    """The result of a run or a rollback, as --json prints it and the webhook gets it."""

    # The pages that `rollback --page` restored.
    rolled_back: list[str]
    # Added by `crawl --all`: the site's name, its Scrapyd node, and whether all went well.
    site: str
    node: str
    ok: bool
    # The site's status, which a node sends along because its store is on another machine.
    standing: dict[str, Any]


@dataclass(frozen=True)
class Hooks:
    """A site's sync target and webhook, as the user wrote them.

    A relative folder in `sync` is under `base`. `note` says why they were left out, if they were.
    """

    sync: str = ""
    webhook: str = ""
    base: Path = Path()
    note: str = ""

    @classmethod
    def of_plan(cls, plan: Plan) -> Self:
        """Return a crawl's hooks, from its arguments and sites.toml."""
        if plan.entry is None:
            return cls(plan.options.sync, plan.options.webhook)
        return cls(plan.options.sync, plan.options.webhook)._within(plan.entry, plan.out)

    @classmethod
    def of_store(cls, store: Store) -> Self:
        """Look up a knowledge base's hooks in sites.toml."""
        url = store.meta.options.get("url") or current(store).source
        return cls.of_entry(
            entry_of_folder(load_sites(sites_file()), store.folder, url), store.folder
        )

    @classmethod
    def of_entry(cls, entry: SiteEntry | None, folder: Path) -> Self:
        """Return the hooks that an entry of sites.toml gives the knowledge base in `folder`."""
        if entry is None:
            return cls()
        given = entry.arguments
        return cls(given.get("sync", ""), given.get("webhook", ""))._within(entry, folder)

    def _within(self, entry: SiteEntry, folder: Path) -> Self:
        """Drop both unless `folder` is the site's own, so a trial crawl never reaches its bot."""
        own = entry.arguments.get("out") or default_folder(entry.start)
        if own.resolve() == folder.resolve() or not (own / STORE_FILE).is_file():
            return replace(self, base=entry.file.parent)
        note = f"Not synced: the `sync` {entry.where} is for {own}." if self.sync else ""
        return replace(self, sync="", webhook="", note=note)


def result_without_report(
    source: str, folder: Path | str, message: str, result: str = "failed"
) -> CommandResult:
    """Make the result of a run that wrote no report, by default a failed one."""
    return {
        "source": source,
        "folder": str(folder),
        "finished": now(),
        "result": result,
        "message": message,
    }


def error_of(run: CommandResult) -> str:
    """Return the error that makes the run count as failed, or "" if it succeeded."""
    if run["result"] in ("failed", "held"):
        return run["message"] or "The run failed."
    return run.get("sync", {}).get("error", "")


def sync_if_behind(folder: Path, hooks: Hooks) -> SyncField:
    """Sync the target if it lacks the published version, and return the result's `sync` field."""
    if hooks.note:
        warn(hooks.note)
    if not hooks.sync:
        return {}
    from kbcrawler.delivery.sync import sync

    with Store.open(folder) as store:
        version = current(store)
        try:
            target = parse_target(hooks.sync, hooks.base)
            if SyncState.of(store).is_current(str(target), version):
                return {}
            synced = sync(store, target)
        except KbError as error:
            state = SyncState.of(store)
            state.error = f"Version {version.number} is published, but not synced. {error}"
            with suppress(sqlite3.DatabaseError):
                state.save(store)
            return {"sync": {"error": state.error}}
    return {"sync": cast(SyncResult, asdict(synced) | {"summary": str(synced)})}


def describe_result(run: CommandResult) -> str:
    """Describe a run's result for its user. The error, which `error_of` gives, is left out."""
    source, version = run["source"], run.get("version")
    if "totals" in run:
        text = summary(run)
    elif pages := run.get("rolled_back"):
        text = f"Rolled back {', '.join(first_few(pages, 'kbcrawler diff'))}, in version {version}."
        text = summary_of_changes(text, run)
    elif run["result"] == ROLLED_BACK:
        text = summary_of_changes(f"{source} was rolled back to version {version}.", run)
    elif run["result"] == "published":
        text = summary_of_changes(f"Published version {version} of {source}.", run)
    else:
        text = f"Nothing was published for {source}."
    return "\n".join(filter(None, [text, run.get("sync", {}).get("summary")]))


class _Notified(msgspec.Struct):
    """The version and the warnings that were last sent to a site's webhook."""

    version: int | None = None
    warnings: list[str] = []


def notify(webhook: str, run: CommandResult, record: Path | None = None) -> None:
    """Post a failure, a new version or a new warning to the webhook, and only warn if that fails.

    What was last sent is kept in `record`, by default a file in the knowledge base. So news that a
    kill or an outage held back is sent after the next run.
    """
    if not webhook:
        return
    from kbcrawler.publishing.webhook import post

    record = record or Path(run["folder"]) / NOTIFIED_FILE
    before = _Notified()
    with suppress(OSError, msgspec.DecodeError):
        before = msgspec.json.decode(record.read_bytes(), type=_Notified)
    after = _Notified(run.get("version"), warnings_of(run))
    is_new = after.version not in (None, before.version)
    is_quiet = run["result"] == "unchanged" and not error_of(run)
    if is_new or not is_quiet or set(after.warnings) - set(before.warnings):
        if is_new and "node" not in run:
            run = _with_changes_since(run, before.version)
        lines = [describe_result(run), error_of(run)]
        if is_new and run["result"] not in ("published", ROLLED_BACK):
            lines.insert(0, f"An earlier run published version {after.version}.")
        details = {"ok": not error_of(run), **run, "alerts": after.warnings}
        try:
            post(webhook, "\n".join(filter(None, lines)), details)
        except KbError as error:
            warn(f"Warning: the webhook of {run['source']} was not told: {error}")
            return
    if after.version is not None:
        with suppress(OSError), replacing(record) as file:
            file.write(msgspec.json.encode(after))


def _with_changes_since(run: CommandResult, number: int | None) -> CommandResult:
    """Add what changed since a version, unless that version is no longer stored."""
    run = run.copy()
    with suppress(KbError), open_to_read(Path(run["folder"])) as store:
        if number:
            add_changes(run, numbered(store, number), current(store))
    return run


def run_hooks(store: Store, result: str) -> CommandResult:
    """Sync and call the webhook after a command, not a crawl, changed the published version."""
    version = current(store)
    run = result_without_report(version.source, store.folder, "", result)
    run["version"], run["held"] = version.number, held_pages(store)
    if result != ROLLED_BACK and (pages := version.notes.get("rolled_back")):
        run["rolled_back"] = pages
    try:
        hooks = Hooks.of_store(store)
    except KbError as error:
        unknown = f"Version {version.number} is published, but its sync target is unknown. {error}"
        run["sync"] = {"error": unknown}
        return run
    run = {**run, **sync_if_behind(store.folder, hooks)}
    notify(hooks.webhook, run)
    return run
