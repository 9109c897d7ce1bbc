"""Merges facts: repeats are joined, and disagreements are settled or marked."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from kbcrawler.company.facts import CORRECTIONS_SOURCE, SERVICE_PARTS, Dropped, Fact, Kind, Origin
from kbcrawler.text.normalize import digits, fold, numbers

BY_OWNER = "outranked by the owner's correction or file"
PAGES_DISAGREE = "two pages disagree"
_OUTRANKED = "outranked by a page that is more about this topic"
_OUTRANKED_BY = {
    Origin.OWNER: BY_OWNER,
    Origin.MODEL: "outranked by the model's wording",
    Origin.SITE: "outranked by the site's own wording",
}
# One value is right, so two pages can disagree.
_ONE_VALUE = {Kind.FOUNDED, Kind.PRICE}
_ONE_FOR_COMPANY = {
    Kind.NAME,
    Kind.FOUNDED,
    Kind.HEADQUARTERS,
    Kind.INDUSTRY,
    Kind.COMPANY_TYPE,
    Kind.RESPONSE_TIME,
    Kind.CONTACT_FORM,
}
_ONE_FOR_SUBJECT = {
    Kind.SERVICE,
    Kind.SERVICE_AUDIENCE,
    Kind.SERVICE_DIFFERENTIATOR,
    Kind.INDUSTRY_SERVED,
    Kind.PERSON,
    Kind.CLIENT,
    Kind.PARTNER,
    Kind.CASE_STUDY,
}
# A model's prose reads better than copied sentences. For the rest, what code copied is safer.
_MODEL_FIRST = {Kind.OVERVIEW, Kind.SERVICE, Kind.CASE_STUDY, *SERVICE_PARTS}


def identity(fact: Fact) -> Hashable:
    """Return what two facts share when they speak of the same thing."""
    kind, subject = fact.kind, fold(fact.subject)
    if kind in _ONE_FOR_COMPANY:
        return kind, "", ""
    if kind in _ONE_FOR_SUBJECT:
        return kind, subject, ""
    if kind is Kind.FAQ:
        # Two pages may ask the same and answer differently. The owner's answer replaces both.
        return kind, subject, fold(fact.value)
    if kind in (Kind.PRICE, Kind.STEP):
        return kind, subject or fold(fact.value), fold(fact.group)
    if kind is Kind.TOPIC_PAGE:
        return kind, fact.source, (fact.group, subject, bool(fact.value))
    if kind is Kind.PHONE:
        return kind, digits(fact.value)[-9:], ""
    if kind in (Kind.EMAIL, Kind.SOCIAL, Kind.ADDRESS):
        return kind, fold(fact.value), ""
    return kind, fold(f"{fact.subject} {fact.value}"), fold(fact.group)


def _precedence(fact: Fact) -> tuple[bool, bool, bool, int]:
    second_choice = (fact.origin is Origin.MODEL) != (fact.kind in _MODEL_FIRST)
    return fact.origin is not Origin.OWNER, not fact.value, second_choice, fact.rank


def _disagree(one: Fact, other: Fact) -> bool:
    sums, others = numbers(one.value), numbers(other.value)
    return one.kind in _ONE_VALUE and not (sums <= others or others <= sums)


def _outranked(fact: Fact, winner: Fact) -> Dropped:
    if winner.origin is not fact.origin:
        return Dropped(fact, _OUTRANKED_BY[winner.origin])
    is_lower = fact.rank > winner.rank
    return Dropped(fact, _OUTRANKED if is_lower else "outranked by an earlier mention")


def _settle(rivals: list[Fact], dropped: list[Dropped]) -> list[Fact]:
    best, *others = sorted(rivals, key=_precedence)
    equals: list[Fact] = []
    for other in others:
        if not _disagree(best, other):
            if other.detail and not best.detail and best.origin is not Origin.OWNER:
                best = replace(best, detail=other.detail, evidence=best.evidence + other.evidence)
            has_one_value = other.kind in _ONE_FOR_COMPANY or other.kind in _ONE_FOR_SUBJECT
            if has_one_value and fold(other.value) not in fold(best.value):
                dropped.append(_outranked(other, best))
        elif _precedence(other) != _precedence(best):
            dropped.append(_outranked(other, best))
        elif all(_disagree(other, equal) for equal in equals):
            equals.append(other)
    # One page that gives two prices under one name has variants, not a contradiction.
    if any(other.source != best.source for other in equals):
        return [fact.doubted(PAGES_DISAGREE) for fact in (best, *equals)]
    return [best, *equals]


def _rewritten(facts: list[Fact]) -> set[Fact]:
    """Where a model wrote the overview or a service's list, the copied one gives way."""

    def slot(fact: Fact) -> tuple[Kind, str]:
        return fact.kind, fold(fact.subject) if fact.kind is Kind.SERVICE_ITEM else ""

    lists = (Kind.OVERVIEW, Kind.SERVICE_ITEM, Kind.STEP)
    written = {slot(f) for f in facts if f.origin is Origin.MODEL and f.kind in lists}
    return {f for f in facts if f.origin is Origin.SITE and slot(f) in written}


def _answered(facts: list[Fact]) -> set[Fact]:
    """The owner's answer to a question, or price of a thing, replaces every one of the site's."""
    kinds = (Kind.FAQ, Kind.PRICE)
    # An entry under [facts] has taken the place of the site's already, and may mean one list only.
    in_files = (f for f in facts if f.origin is Origin.OWNER and f.source != CORRECTIONS_SOURCE)
    owned = {(f.kind, fold(f.subject)) for f in in_files if f.kind in kinds}
    return {f for f in facts if f.origin is not Origin.OWNER and (f.kind, fold(f.subject)) in owned}


def merge(facts: list[Fact]) -> tuple[list[Fact], list[Dropped]]:
    """Return one fact for each thing, in the place of its first mention, and those that lost."""
    replaced = dict.fromkeys(_rewritten(facts), _OUTRANKED_BY[Origin.MODEL])
    replaced |= dict.fromkeys(_answered(facts), BY_OWNER)
    dropped = [Dropped(fact, replaced[fact]) for fact in facts if fact in replaced]
    rivals: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in facts:
        if fact not in replaced:
            rivals[identity(fact)].append(fact)
    merged = [fact for group in rivals.values() for fact in _settle(group, dropped)]
    services = {fold(fact.subject) for fact in merged if fact.kind is Kind.SERVICE}
    kept = []
    for fact in merged:
        if fact.kind in SERVICE_PARTS and fold(fact.subject) not in services:
            dropped.append(Dropped(fact, "part of a service that is not listed"))
        else:
            kept.append(fact)
    return kept, dropped
