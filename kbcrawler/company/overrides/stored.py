"""The overrides in a version's notes, so that all who read the version correct it alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import msgspec

from kbcrawler.company.overrides.hours import Hours
from kbcrawler.company.overrides.people import PersonRecord
from kbcrawler.company.overrides.prices import Price
from kbcrawler.company.overrides.texts import Address, Answer, Role, Statement, Wording
from kbcrawler.refine.corrections import Corrections, Replacement

FactOverride = Price | Hours | Address | Answer | Role | Statement | Wording


def with_overrides(corrections: Corrections, notes: Mapping[str, Any]) -> Corrections:
    """Return the owner's entries, with the overrides that a version's `notes` hold."""
    corrections = corrections.superseding(notes.get("superseded", {}))
    links = (Replacement(*pair) for pair in notes.get("superseded_links", {}).items())
    return replace(
        corrections,
        replacements=(*corrections.replacements, *links),
        records={removal: PersonRecord(removal) for removal in corrections.removals},
        overrides=msgspec.convert(notes.get("overrides", ()), tuple[FactOverride, ...]),
    )
