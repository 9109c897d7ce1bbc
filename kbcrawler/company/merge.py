"""One fact for each thing said: repeats are joined, and disagreements settled or marked."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from kbcrawler.company.facts import CORRECTIONS_SOURCE, SERVICE_PARTS, Dropped, Fact, Kind, Origin
from kbcrawler.text.normalize import digits, fold, numbers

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
    """What two facts share when they speak of the same thing."""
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
        return kind, fact.source, fact.group + subject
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


def _settle(rivals: list[Fact], dropped: list[Dropped]) -> list[Fact]:
    best, *others = sorted(rivals, key=_precedence)
    equals: list[Fact] = []
    for other in others:
        if not _disagree(best, other):
            if other.detail and not best.detail and best.origin is not Origin.OWNER:
                best = replace(best, detail=other.detail, evidence=best.evidence + other.evidence)
        elif _precedence(other) != _precedence(best):
            dropped.append(Dropped(other, "outranked"))
        elif all(_disagree(other, equal) for equal in equals):
            equals.append(other)
    # One page that gives two prices under one name has variants, not a contradiction.
    if any(other.source != best.source for other in equals):
        return [replace(fact, unconfirmed=True) for fact in (best, *equals)]
    return [best, *equals]


def _without_rewritten(facts: list[Fact]) -> list[Fact]:
    """Where a model wrote the overview or a service's list, the copied one gives way."""

    def slot(fact: Fact) -> tuple[Kind, str]:
        return fact.kind, fold(fact.subject) if fact.kind is Kind.SERVICE_ITEM else ""

    lists = (Kind.OVERVIEW, Kind.SERVICE_ITEM, Kind.STEP)
    written = {slot(f) for f in facts if f.origin is Origin.MODEL and f.kind in lists}
    return [f for f in facts if f.origin is not Origin.SITE or slot(f) not in written]


def _without_answered(facts: list[Fact]) -> list[Fact]:
    """The owner's answer to a question, or price of a thing, replaces every one of the site's."""
    kinds = (Kind.FAQ, Kind.PRICE)
    # An entry under [facts] has taken the place of the site's already, and may mean one list only.
    in_files = (f for f in facts if f.origin is Origin.OWNER and f.source != CORRECTIONS_SOURCE)
    owned = {(f.kind, fold(f.subject)) for f in in_files if f.kind in kinds}
    return [
        fact
        for fact in facts
        if fact.origin is Origin.OWNER or (fact.kind, fold(fact.subject)) not in owned
    ]


def merge(facts: Iterable[Fact]) -> tuple[list[Fact], list[Dropped]]:
    """Each keeps the place of the first fact that spoke of its thing."""
    rivals: dict[Hashable, list[Fact]] = defaultdict(list)
    for fact in _without_rewritten(_without_answered(list(facts))):
        rivals[identity(fact)].append(fact)
    dropped: list[Dropped] = []
    merged = [fact for group in rivals.values() for fact in _settle(group, dropped)]
    services = {fold(fact.subject) for fact in merged if fact.kind is Kind.SERVICE}
    kept = []
    for fact in merged:
        if fact.kind in SERVICE_PARTS and fold(fact.subject) not in services:
            dropped.append(Dropped(fact, "part of no service"))
        else:
            kept.append(fact)
    return kept, dropped
