"""The overrides in a version's notes, so that all who read the version correct it alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec

from kbcrawler.company.overrides.hours import Hours
from kbcrawler.company.overrides.people import PersonRecord
from kbcrawler.company.overrides.prices import Price
from kbcrawler.company.overrides.texts import Address, Answer, Role, Statement, Wording
from kbcrawler.refine.corrections import Corrections, Replacement

if TYPE_CHECKING:
    from kbcrawler.company.overrides.plan import Plan

# How many of an item's former prices are looked for, the oldest first. Some change every night.
_FORMER_PRICES = 10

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


def keep_former_values(plan: "Plan", notes: Mapping[str, Any]) -> None:
    """Add to a plan what the same corrections replaced in the version with these `notes`.

    A site that changes a fact on one page often leaves the old value on the others.
    """
    earlier = notes.get("corrected_facts", {})
    standing = {
        value
        for label, (value, _) in plan.compared.items()
        if value and label in earlier and earlier[label][0] == value
    }
    prices = {(x.name, x.group, x.new): x for x in plan.overrides if isinstance(x, Price)}
    for former in msgspec.convert(notes.get("overrides", ()), tuple[FactOverride, ...]):
        if isinstance(former, Price):
            if price := prices.pop((former.name, former.group, former.new), None):
                old = tuple(dict.fromkeys((*price.old, *former.old[-_FORMER_PRICES:])))
                plan.overrides[plan.overrides.index(price)] = msgspec.structs.replace(
                    price, old=old
                )
        elif not isinstance(former, Answer) and former.new in standing:
            is_planned = (type(x) is type(former) and x.old == former.old for x in plan.overrides)
            if not any(is_planned):
                plan.overrides.append(former)
    for planned, key in ((plan.contacts, "superseded"), (plan.links, "superseded_links")):
        for old_value, new in notes.get(key, {}).items():
            if any(new in value for value in standing):
                planned.setdefault(old_value, new)
