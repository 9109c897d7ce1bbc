"""What follows a run or a rollback: the site's sync, and its webhook.

An *ending* is what is known of a run when it is over: its report if it wrote one, else only
`source`, `folder`, `finished`, `result` and `message`; and `sync` if there was one.
"""

import sqlite3
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from kbcrawler.config.plan import Plan, default_folder
from kbcrawler.config.sites import SiteEntry, entry_of_folder, load_sites, sites_file
from kbcrawler.delivery.sync_state import SyncState
from kbcrawler.delivery.targets import parse_target
from kbcrawler.errors import KbError
from kbcrawler.publishing.summary import summary
from kbcrawler.store.database import STORE_FILE, Store, now
from kbcrawler.store.versions import current
from kbcrawler.terminal import warn

Ending = dict[str, Any]

ROLLED_BACK = "rolled back"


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
        url = store.get("options", {}).get("url") or current(store).source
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
        number = current(store).number
        try:
            target = parse_target(followers.sync, followers.base)
            if SyncState.of(store).versions.get(str(target)) == number:
                return {}
            synced = sync(store, target)
        except KbError as error:
            state = SyncState.of(store)
            state.error = f"Version {number} is published, but not synced. {error}"
            with suppress(sqlite3.DatabaseError):
                state.save(store)
            return {"sync": {"error": state.error}}
    return {"sync": asdict(synced) | {"summary": str(synced)}}


def told(ending: Ending) -> str:
    """The ending in words, but for its problem."""
    if "totals" in ending:
        lines = [summary(ending)]
    elif ending["result"] == ROLLED_BACK:
        lines = [f"{ending['source']} was rolled back to version {ending['version']}."]
    elif ending["result"] == "published":
        lines = [f"Published version {ending['version']} of {ending['source']}."]
    else:
        lines = [f"Nothing was published for {ending['source']}."]
    return "\n".join(filter(None, [*lines, ending.get("sync", {}).get("summary")]))


def notify(webhook: str, ending: Ending) -> None:
    """Of a change or a failure. A webhook that does not answer fails no run."""
    if not webhook or (ending["result"] == "unchanged" and not problem(ending)):
        return
    from kbcrawler.publishing.webhook import post

    text = f"{told(ending)}\n{problem(ending)}".strip()
    try:
        post(webhook, text, {"ok": not problem(ending), **ending})
    except KbError as error:
        warn(f"Warning: the webhook of {ending['source']} was not told: {error}")


def follow_head(store: Store, result: str) -> Ending:
    """After a command other than a crawl has moved the head."""
    version = current(store)
    ending = ending_without_report(version.source, store.folder, "", result)
    ending["version"] = version.number
    try:
        followers = Followers.of_store(store)
    except KbError as error:
        unknown = f"Version {version.number} is published, but its sync target is unknown. {error}"
        return ending | {"sync": {"error": unknown}}
    ending |= catch_up(store.folder, followers)
    notify(followers.webhook, ending)
    return ending
