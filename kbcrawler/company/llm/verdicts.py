"""A model's verdicts on the facts that the rules found, and their effect on the document."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from kbcrawler.company.facts import CONFIRMED, Dropped, Fact, Kind, Origin
from kbcrawler.company.facts_file import read_facts
from kbcrawler.company.shape import Section, section_of
from kbcrawler.company.sources import is_pointer
from kbcrawler.company.verify import COPIED_KINDS

# A model picks its reason from these, so that none of its own text reaches facts.json unchecked.
_REASONS = {
    "wrong_kind": "it is not what it was taken for",
    "not_theirs": "it is about someone else",
    "sample": "it is a theme's sample text or an error message",
    "outdated": "it no longer holds",
    "duplicate": "it repeats another fact",
    "garbled": "it is cut off or put together wrongly",
}
_REJECTED = "rejected by the model"
# The rules doubt these only for want of signs. A price's doubt, such as an ended offer, remains.
_SETTLED_BY_CONFIRMING = (Kind.SERVICE, Kind.PERSON, Kind.CLIENT, Kind.PARTNER)


def is_guess(fact: Fact) -> bool:
    """Tell whether a model may judge a fact. Contacts, FAQs and the owner's word are final."""
    is_final = fact.kind in COPIED_KINDS or section_of(fact) is Section.CONTACT or is_pointer(fact)
    return fact.origin is Origin.SITE and not is_final


def guess_key(fact: Fact) -> Hashable:
    """Return what a verdict is tied to. If any of it changes, the guess is a new one."""
    return fact.kind, fact.source, fact.texts


def rejection(reason: str) -> str:
    """Return the verdict for a model's reason, which may be none of those that it was offered."""
    known = _REASONS.get(reason.strip().lower())
    return f"{_REJECTED}: {known}" if known else _REJECTED


def earlier_verdicts(facts_json: str) -> list[Fact]:
    """List the facts of a facts.json that have a verdict."""
    return [x for part in ("facts", "dropped") for x in read_facts(facts_json, part) if x.verdict]


def apply_verdicts(facts: list[Fact], judged: Iterable[Fact]) -> tuple[list[Fact], list[Dropped]]:
    """Return the facts that stand, and those that were rejected. An unjudged guess stands."""
    verdicts = {guess_key(fact): fact.verdict for fact in judged}
    kept, rejected = [], []
    for fact in facts:
        verdict = verdicts.get(guess_key(fact), "") if verdicts and is_guess(fact) else ""
        fact = replace(fact, verdict=verdict) if verdict else fact
        if verdict == CONFIRMED and fact.kind in _SETTLED_BY_CONFIRMING:
            kept.append(replace(fact, unconfirmed=False, doubt=""))
        elif verdict in ("", CONFIRMED):
            kept.append(fact)
        else:
            rejected.append(Dropped(fact, verdict))
    return kept, rejected
