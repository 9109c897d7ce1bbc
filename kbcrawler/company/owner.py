"""What the owner set under [facts]. It is taken on trust, and outranks the site."""

from collections.abc import Iterator, Mapping

from kbcrawler.company.facts import CORRECTIONS_SOURCE, Evidence, Fact, Kind, Origin, Rank
from kbcrawler.company.fields import FIELDS, field_named
from kbcrawler.company.shape import KINDS_OF, Section, section_of
from kbcrawler.company.wording import fold

_NAMED_BY_VALUE = (Kind.CLIENT, Kind.PARTNER)


def _fact(key: str, kind: Kind, value: object, subject: str = "", group: str = "") -> Fact:
    text = str(value).strip()
    quote = f"{key}: {subject}: {text}" if subject else f"{key}: {text}"
    if kind in _NAMED_BY_VALUE and not subject:
        subject, text = text, ""
    if kind is Kind.NOTE:
        group, subject = subject, ""
    evidence = (Evidence(CORRECTIONS_SOURCE, quote),)
    return Fact(kind, text, subject, "", group, evidence, Origin.OWNER, Rank.OWNER)


def _entries(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        yield from value.items()
    else:
        yield from (("", item) for item in (value if isinstance(value, list) else [value]))


def _set_section(facts: list[Fact], key: str, section: Section, value: object) -> list[Fact]:
    """A table changes the entries that it names. A text or a list is the whole section."""
    if isinstance(value, Mapping):
        kind = KINDS_OF[section][0] if section is not Section.CONTACT else Kind.NOTE
        named = {fold(subject) for subject in value}
        removed = {fold(subject) for subject, text in value.items() if text == ""}
        kept = [
            fact
            for fact in facts
            if section_of(fact) is not section
            or fold(fact.group if fact.kind is Kind.NOTE else fact.subject)
            not in (named if fact.kind in (Kind.PRICE, Kind.FAQ, Kind.NOTE) else removed)
        ]
        return kept + [_fact(key, kind, text, name) for name, text in value.items() if text != ""]
    text = "\n".join(f"- {item}" for item in value) if isinstance(value, list) else str(value)
    kept = [fact for fact in facts if section_of(fact) is not section]
    return [*kept, _fact(key, Kind.SECTION, text, group=section)] if text.strip() else kept


def with_owner_facts(facts: list[Fact], given: Mapping[str, object]) -> list[Fact]:
    """A field that the owner sets replaces all that the site says of it; "" only removes."""
    for key, value in given.items():
        target = FIELDS.get(field_named(key) or "")
        if isinstance(target, Section):
            facts = _set_section(facts, key, target, value)
        elif target:
            facts = [fact for fact in facts if fact.kind is not target]
            facts += [
                _fact(key, target, item, subject)
                for subject, item in _entries(value)
                if str(item).strip()
            ]
    return facts


def owner_name(given: Mapping[str, object]) -> str | None:
    return next((str(v) for key, v in given.items() if field_named(key) == "company"), None)
