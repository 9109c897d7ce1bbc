"""`kbcrawler validate`, `versions`, `diff`, `rollback` and `accept`."""

import re
import shlex
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kbcrawler.cli.shared import json_option, kb_argument, open_store, print_json, print_sync_result
from kbcrawler.terminal import say, warn

if TYPE_CHECKING:
    from kbcrawler.crawl.rollback import PageChanges
    from kbcrawler.store.database import Store


@click.command("validate")
@kb_argument
@json_option
def validate_command(kb: Path, as_json: bool) -> None:
    """Check the chunks in chunks_index.json: their number, sizes, sources and content.

    Exits with 1 if a chunk has no source or no content. The rest are warnings.
    """
    from kbcrawler.publishing.outputs import CHUNKS_FILE
    from kbcrawler.publishing.validation import validate_file
    from kbcrawler.store.versions import current

    low, high = current(open_store(kb)).band
    result = validate_file(kb / CHUNKS_FILE, (low, high))
    if as_json:
        print_json(result)
    else:
        share = f"{int(100 * result.in_band)}%"
        say(f"{result.chunks:,} chunks. {share} have the expected {low} to {high} tokens.")
        for label, messages in (("Error", result.errors), ("Warning", result.warnings)):
            for message in messages:
                say(f"{label}: {message}")
    sys.exit(0 if result.ok else 1)


@click.command("versions")
@kb_argument
@json_option
def versions_command(kb: Path, as_json: bool) -> None:
    """List the stored versions, oldest first."""
    from kbcrawler.publishing.diff import describe_versions

    versions = describe_versions(open_store(kb))
    if as_json:
        print_json(versions)
        return
    say(f"{'Version':>7}  {'Created':<25}  {'Pages':>7}  {'Chunks':>7}")
    for v in versions:
        mark = "current" if v.current else "rolled back" if v.rejected else ""
        say(f"{v.version:>7}  {v.created:<25}  {v.pages:>7,}  {v.chunks:>7,}  {mark}".rstrip())


@click.command("diff")
@kb_argument
@click.argument("old", required=False, type=int)
@click.argument("new", required=False, type=int)
@json_option
def diff_command(kb: Path, old: int | None, new: int | None, as_json: bool) -> None:
    """Show the facts and pages that changed between two versions.

    OLD and NEW are version numbers. With neither, it compares the last two versions. With OLD
    alone, it compares that one with the published version.
    """
    from kbcrawler.publishing.diff import compare_numbered

    diff = compare_numbered(open_store(kb), old, new)
    if as_json:
        print_json(diff)
        return
    if diff.old == diff.new:
        say(f"There is nothing to compare version {diff.new} with. `kbcrawler versions` lists all.")
        return
    counts = f"{len(diff.added)} added, {len(diff.changed)} changed, {len(diff.removed)} removed"
    say(f"Version {diff.old} to {diff.new}. Pages: {counts}.")
    if diff.facts:
        say("\nFacts")
        for fact in diff.facts:
            say(f"  {fact}")
    for label, pages in (
        ("Added", diff.added),
        ("Removed", diff.removed),
        ("Changed", diff.changed),
    ):
        for page in pages:
            say(f"\n{label} {page.url} ({page.title})")
            if page.diff:
                # A hunk's line numbers are of no file that the user has.
                hunks = re.split(r"(?m)^@@ .*\n", page.diff)
                say(textwrap.indent("...\n".join(filter(None, hunks)), "  "))


@click.command("rollback")
@kb_argument
@click.argument("version", required=False, type=int)
@click.option(
    "--page",
    "pages",
    multiple=True,
    metavar="URL",
    help="Roll back only this page, or glob of paths: to VERSION, or to before its last change.",
)
@json_option
def rollback_command(kb: Path, version: int | None, pages: tuple[str, ...], as_json: bool) -> None:
    """Publish an earlier version again: VERSION, or the one before the published one.

    Later crawls hold back the changes that you rolled back, until you `accept` them.
    """
    from kbcrawler.publishing.hooks import ROLLED_BACK, run_hooks
    from kbcrawler.publishing.outputs import pop_backup_names
    from kbcrawler.publishing.publish import roll_back

    if pages:
        from kbcrawler.crawl.rollback import plan_rollback

        _change_pages(
            kb, lambda store: plan_rollback(store, pages, version), "Rolled back", as_json
        )
        return
    store = open_store(kb, writes=True)
    before, after = roll_back(store, version)
    copies = pop_backup_names(store)
    folder = shlex.quote(str(kb))
    if not as_json:
        undo = f"kbcrawler rollback {folder} {before.number}"
        say(f"Version {after.number} is published. To undo: {undo}")
        for name in copies:
            say(f"A file that you had edited is kept as {name}.")
    own = [version.notes.get("own_material") for version in (before, after)]
    if after.number < before.number and all(own) and own[0] != own[1]:
        warn(
            f"Version {after.number} lacks your later changes to corrections.toml or extra/. "
            f"To apply them again: kbcrawler rebuild {folder}"
        )
    synced = run_hooks(store, ROLLED_BACK).get("sync")
    if as_json:
        moved = {"version": after.number, "previous": before.number, "copies": copies}
        print_json(moved | ({"sync": synced} if synced else {}))
    print_sync_result(synced, as_json)


@click.command("accept")
@kb_argument
@click.argument("pages", metavar="URL...", nargs=-1, required=True)
@json_option
def accept_command(kb: Path, pages: tuple[str, ...], as_json: bool) -> None:
    """Publish changes that are held back because you rolled them back.

    Each URL is a held page, as `kbcrawler status` lists them. It is published as it was last
    crawled.
    """
    from kbcrawler.crawl.rollback import plan_acceptance

    _change_pages(kb, lambda store: plan_acceptance(store, pages), "Accepted", as_json)


def _change_pages(
    kb: Path, choose: Callable[["Store"], "PageChanges"], verb: str, as_json: bool
) -> None:
    """Publish a version with the pages that `choose` replaces, through the crawl's pipelines."""
    from kbcrawler.publishing.hooks import run_hooks
    from kbcrawler.publishing.rejections import held_pages
    from kbcrawler.spiders.launch import change_pages
    from kbcrawler.store.versions import current

    store = open_store(kb, writes=True)
    previous = current(store).number
    urls, warnings = change_pages(kb, choose)
    number = current(store).number
    if not as_json:
        for url in urls:
            say(f"{verb}: {url}")
        say(f"Version {number} is published.")
        for warning in warnings:
            say(warning)
    synced = run_hooks(store, "published").get("sync")
    if as_json:
        moved = {"version": number, "previous": previous, "pages": urls, "held": held_pages(store)}
        print_json(moved | ({"sync": synced} if synced else {}))
    print_sync_result(synced, as_json)
