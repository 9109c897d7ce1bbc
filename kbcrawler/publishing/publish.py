"""Changing the published version: to a candidate, or back to an earlier version."""

import shlex
from collections.abc import Iterable

from kbcrawler.config.corrections import load_corrections
from kbcrawler.errors import KbError
from kbcrawler.publishing.outputs import CHUNKS_FILE, write_outputs
from kbcrawler.publishing.rejections import record_rollback
from kbcrawler.store.candidate import Candidate, collect_garbage, confirm_pages, move_head
from kbcrawler.store.database import Store, writer_lock
from kbcrawler.store.responses import forget_unused_responses
from kbcrawler.store.versions import Page, Version, all_versions, current, head, numbered


def publish(candidate: Candidate, *, is_minor: bool = False) -> bool:
    """Publish the candidate and write its output files. The caller holds the writer's lock.

    Returns False if the published version has the same content, in which case that one stays.
    """
    store = candidate.store
    published = head(store)
    changed = published is None or published.digest != candidate.version.digest
    if published is None or changed:
        write_outputs(candidate.publish(is_minor=is_minor))
    else:
        candidate.confirm(published)
        write_outputs(published, [CHUNKS_FILE])
    forget_unused_responses(store)
    collect_garbage(store)
    return changed


def confirm_unchanged(published: Version, pages: Iterable[Page]) -> None:
    """Update the published version's fetch times after a crawl that found no change."""
    confirm_pages(published, pages)
    write_outputs(published, [CHUNKS_FILE])


def roll_back(store: Store, number: int | None = None) -> tuple[Version, Version]:
    """Publish version `number` again, by default the one before the published one.

    Returns the published version from before and from after.
    """
    with writer_lock(store.folder):
        before = current(store)
        if number is None:
            earlier = [
                v for v in all_versions(store) if v.number < before.number and not v.rejected
            ]
            if not earlier:
                raise KbError(
                    f"Version {before.number} is the oldest that {store.folder} keeps, "
                    "apart from any that you rolled back."
                )
            number = earlier[-1].number
        target = numbered(store, number)
        _refuse_removed_text(target, before)
        with store.transaction():
            record_rollback(before, target)
            move_head(store, target)
            recall_login(target)
            # A bad selector or glob is rolled back with what it made.
            store.meta.options = target.notes.get("options") or store.meta.options
        write_outputs(target)
    return before, target


def recall_login(restored: Version) -> None:
    """Record that the store may hold private pages again, if they come from too old a version."""
    meta = restored.store.meta
    if restored.number < meta.first_public_version and not meta.had_login:
        meta.had_login = None


def _refuse_removed_text(target: Version, published: Version) -> None:
    """Raise if a rollback would publish text that the owner has since removed."""
    from kbcrawler.publishing.redaction import pages_with_removed_text

    folder = target.store.folder
    if urls := pages_with_removed_text(target, published, load_corrections(folder)):
        more = f" and {len(urls) - 1:,} more" if urls[1:] else ""
        raise KbError(
            f"Version {target.number} has text that corrections.toml removes, at {urls[0]}{more}. "
            "To restore its pages without that text: "
            f"kbcrawler rollback {shlex.quote(str(folder))} {target.number} --page '/*'\n"
            "To publish the text again, delete its entry from corrections.toml first."
        )
