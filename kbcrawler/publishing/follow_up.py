"""What follows a run or a rollback: the site's sync, and its webhook.

An *ending* is what is known of a run when it is over: its report if it wrote one, else only
`source`, `folder`, `finished`, `result` and `message`; and `sync` if there was one.
"""

import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from kbcrawler.config.plan import Plan, default_folder
from kbcrawler.config.sites import SiteEntry, entry_of_folder, load_sites, sites_file
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import KbError
from kbcrawler.files import replacing
from kbcrawler.publishing.rejections import held_pages
from kbcrawler.publishing.report import describe_changes
from kbcrawler.publishing.summary import summary, summary_of_changes, warnings_of
from kbcrawler.store.database import STORE_FILE, Store, now
from kbcrawler.store.read_only import open_to_read
from kbcrawler.store.versions import current, numbered
from kbcrawler.terminal import warn

Ending = dict[str, Any]

ROLLED_BACK = "rolled back"
NOTIFIED_FILE = ".kbcrawler-webhook.json"


@dataclass(frozen=True)
class Followers:
    """As they were written. A relative folder in `sync` is under `base`."""

    sync: str = ""
    webhook: str = ""
    base: Path = Path()
    note: str = ""

    @classmethod
    def of_plan(cls, plan: Plan) -> Self:
        if plan.entry is None:
            return cls(plan.options.sync, plan.options.webhook)
        return cls(plan.options.sync, plan.options.webhook)._within(plan.entry, plan.out)

    @classmethod
    def of_store(cls, store: Store) -> Self:
        url = store.meta.options.get("url") or current(store).source
        return cls.of_entry(
            entry_of_folder(load_sites(sites_file()), store.folder, url), store.folder
        )

    @classmethod
    def of_entry(cls, entry: SiteEntry | None, folder: Path) -> Self:
        if entry is None:
            return cls()
        given = entry.arguments
        return cls(given.get("sync", ""), given.get("webhook", ""))._within(entry, folder)

    def _within(self, entry: SiteEntry, folder: Path) -> Self:
        """A trial crawl, beside the site's own knowledge base, must not reach the site's bot."""
        own = entry.arguments.get("out") or default_folder(entry.start)
        if own.resolve() == folder.resolve() or not (own / STORE_FILE).is_file():
            return replace(self, base=entry.file.parent)
        note = f"Not synced: the `sync` {entry.where} is for {own}." if self.sync else ""
        return replace(self, sync="", webhook="", note=note)


def ending_without_report(
    source: str, folder: Path | str, message: str, result: str = "failed"
) -> Ending:
    return {
        "source": source,
        "folder": str(folder),
        "finished": now(),
        "result": result,
        "message": message,
    }


def problem(ending: Ending) -> str:
    """Why the run does not count as done. Empty if it does."""
    if ending["result"] in ("failed", "held"):
        return str(ending["message"] or "The run failed.")
    return str(ending.get("sync", {}).get("error", ""))


def catch_up(folder: Path, followers: Followers) -> Ending:
    """Sync if the target lacks the published version. Returns what to add to the ending."""
    if followers.note:
        warn(followers.note)
    if not followers.sync:
        return {}
    from kbcrawler.delivery.sync import sync

    with Store.open(folder) as store:
        version = current(store)
        try:
            target = parse_target(followers.sync, followers.base)
            if SyncState.of(store).is_current(str(target), version):
                return {}
            synced = sync(store, target)
        except KbError as error:
            state = SyncState.of(store)
            state.error = f"Version {version.number} is published, but not synced. {error}"
            with suppress(sqlite3.DatabaseError):
                state.save(store)
            return {"sync": {"error": state.error}}
    return {"sync": asdict(synced) | {"summary": str(synced)}}


def told(ending: Ending) -> str:
    """The ending in words, but for its problem."""
    source, version = ending["source"], ending.get("version")
    if "totals" in ending:
        text = summary(ending)
    elif ending["result"] == ROLLED_BACK:
        text = summary_of_changes(f"{source} was rolled back to version {version}.", ending)
    elif ending["result"] == "published":
        text = summary_of_changes(f"Published version {version} of {source}.", ending)
    else:
        text = f"Nothing was published for {source}."
    return "\n".join(filter(None, [text, ending.get("sync", {}).get("summary")]))


class _Notified(msgspec.Struct):
    """The version and the warnings that a site's webhook last heard of."""

    version: int | None = None
    warnings: list[str] = []


def notify(webhook: str, ending: Ending, record: Path | None = None) -> None:
    """Post a failure, a new version or a new warning to the webhook. Its faults fail no run.

    What the webhook has heard is kept in `record`, by default a file in the knowledge base.
    So news that a kill or an outage kept from it is sent after the next run.
    """
    if not webhook:
        return
    from kbcrawler.publishing.webhook import post

    record = record or Path(ending["folder"]) / NOTIFIED_FILE
    before = _Notified()
    with suppress(OSError, msgspec.DecodeError):
        before = msgspec.json.decode(record.read_bytes(), type=_Notified)
    after = _Notified(ending.get("version"), warnings_of(ending))
    is_new = after.version not in (None, before.version)
    is_quiet = ending["result"] == "unchanged" and not problem(ending)
    if is_new or not is_quiet or set(after.warnings) - set(before.warnings):
        if is_new and "node" not in ending:
            ending = ending | _changes_since(Path(ending["folder"]), before.version)
        lines = [told(ending), problem(ending)]
        if is_new and ending["result"] not in ("published", ROLLED_BACK):
            lines.insert(0, f"An earlier run published version {after.version}.")
        details = {"ok": not problem(ending), **ending, "alerts": after.warnings}
        try:
            post(webhook, "\n".join(filter(None, lines)), details)
        except KbError as error:
            warn(f"Warning: the webhook of {ending['source']} was not told: {error}")
            return
    if after.version is not None:
        with suppress(OSError), replacing(record) as file:
            file.write(msgspec.json.encode(after))


def _changes_since(folder: Path, number: int | None) -> Ending:
    """Describe what changed since a version, unless that version is no longer kept."""
    with suppress(KbError), open_to_read(folder) as store:
        return describe_changes(numbered(store, number), current(store)) if number else {}
    return {}


def follow_head(store: Store, result: str) -> Ending:
    """After a command other than a crawl has moved the head."""
    version = current(store)
    ending = ending_without_report(version.source, store.folder, "", result)
    ending |= {"version": version.number, "held": held_pages(store)}
    try:
        followers = Followers.of_store(store)
    except KbError as error:
        unknown = f"Version {version.number} is published, but its sync target is unknown. {error}"
        return ending | {"sync": {"error": unknown}}
    ending |= catch_up(store.folder, followers)
    notify(followers.webhook, ending)
    return ending
