"""Writing the company document again from the stored pages."""

from dataclasses import dataclass
from typing import Any

from kbcrawler.publishing.document import ModelUse, Recipe, add_document, reported_notes
from kbcrawler.publishing.outputs import DOCUMENT_FILE, take_copies, write_outputs
from kbcrawler.publishing.publish import publish
from kbcrawler.store.candidate import Candidate
from kbcrawler.store.database import Store, now
from kbcrawler.store.lock import writing
from kbcrawler.store.versions import current


@dataclass(frozen=True)
class Synthesis:
    """The result of `synthesize`. `copies` names the copies kept of edited files."""

    version: int
    changed: bool
    document: dict[str, Any]
    copies: list[str]


def synthesize(store: Store, use: ModelUse) -> Synthesis:
    """Write the company document again, and publish a new version if it differs.

    Either way, knowledge_base.md on disk is the published document afterwards.
    """
    started = now()
    with writing(store.folder):
        before = current(store)
        recipe = Recipe.of(before)
        candidate = Candidate.copy_of(before)
        add_document(candidate, recipe, use)
        if not (changed := publish(candidate)):
            write_outputs(before, [DOCUMENT_FILE, "facts.json"])
        after = current(store)
        notes = reported_notes(after, since=started) or {}
        return Synthesis(after.number, changed, notes, take_copies(store))
