"""What the commands have in common."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from kbcrawler.errors import KbError, UsageError
from kbcrawler.terminal import say

if TYPE_CHECKING:
    from kbcrawler.publishing.hooks import SyncResult
    from kbcrawler.store.database import Store


def find_folder(typed: str) -> Path:
    """Return the knowledge base that a folder, a site's address or a name in sites.toml means."""
    from kbcrawler.config.plan import make_plan
    from kbcrawler.config.sites import load_sites, sites_file
    from kbcrawler.store.database import STORE_FILE

    if os.path.isfile(Path(typed) / STORE_FILE):  # noqa: PTH113 (an address may be too long)
        return Path(typed)
    entries = load_sites(sites_file())
    try:
        plan = make_plan({"url": typed}, entries, lambda _: {})
    except UsageError:
        return Path(typed)
    return plan.out if plan.entry or plan.out.is_dir() or "://" in typed else Path(typed)


kb_argument = click.argument("kb", callback=lambda _, __, typed: find_folder(typed))
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def _read_settings(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in setting for setting in given):
        raise click.UsageError("Give a setting as -s NAME=VALUE.")
    return dict(setting.split("=", 1) for setting in given)


settings_option = click.option(
    "-s",
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_read_settings,
    help="Set a Scrapy or KB_* setting. Repeatable.",
)


def print_json(value: object) -> None:
    """Print a value or dataclass as JSON, in ASCII, so no site's text controls the terminal."""
    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(value), indent=2))


def print_sync_result(synced: "SyncResult | None", as_json: bool) -> None:
    """Print the result of the sync that followed a command, or raise KbError if it failed."""
    if synced and "error" in synced:
        raise KbError(synced["error"])
    if synced and not as_json:
        say(synced["summary"])


def open_store(kb: Path, *, writes: bool = False) -> "Store":
    """Open the store until the command ends, and repair outdated output files."""
    from kbcrawler.publishing.outputs import open_repaired
    from kbcrawler.store.read_only import refuse_read_only

    if writes:
        refuse_read_only(kb)
    return click.get_current_context().with_resource(open_repaired(kb))


def exit_now(*_: object) -> NoReturn:
    """End a server at once. A running model would abort a normal exit, and indexing can resume."""
    from kbcrawler.store.read_only import delete_copies

    delete_copies()
    os._exit(0)
