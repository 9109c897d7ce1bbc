"""What the owner set under [facts]. It is taken on trust, and outranks the site."""

from collections.abc import Iterator, Mapping

from kbcrawler.company.facts import CORRECTIONS_SOURCE, Evidence, Fact, Kind, Origin, Rank
from kbcrawler.company.fields import FIELDS, field_named
from kbcrawler.company.finders.person_names import plain_name
from kbcrawler.company.shape import KINDS_OF, Section, section_of
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import fold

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


def entry_kind(section: Section) -> Kind:
    """Return the kind of the entries that a table under [facts] gives a section."""
    return Kind.NOTE if section is Section.CONTACT else KINDS_OF[section][0]


def item_name(fact: Fact) -> str:
    """Return what a price is for. Under a product's name, a shop may label it only "From"."""
    is_label = fact.kind is Kind.PRICE and ANY_LANGUAGE.equals("badge", fact.subject)
    return fact.group if fact.group and (is_label or not fact.subject) else fact.subject


def entries_named(facts: list[Fact], name: str) -> list[Fact]:
    """Return the facts that an owner's name means: by their name, or by their list and name."""
    folded = fold(name)

    def names(fact: Fact) -> Iterator[str]:
        if fact.kind is Kind.NOTE:
            yield fact.group
        else:
            yield from (fact.subject, item_name(fact), f"{fact.group} {fact.subject}")

    if found := [fact for fact in facts if folded in map(fold, names(fact))]:
        return found
    cues = ANY_LANGUAGE
    people = (fact for fact in facts if fact.kind is Kind.PERSON)
    return [fact for fact in people if plain_name(fact.subject, cues) == plain_name(name, cues)]


def _set_entry(facts: list[Fact], key: str, section: Section, name: str, text: str) -> list[Fact]:
    """Put the owner's entry in the place of the site's, under the same heading."""
    kind = entry_kind(section)
    own = [x for x in facts if section_of(x) is section and x.source != CORRECTIONS_SOURCE]
    # A service keeps its other lines, unless it is dropped.
    found = entries_named([fact for fact in own if fact.kind is kind or not text], name)
    groups = {fact.group for fact in found}
    group = found[0].group if len(groups) == 1 else ""
    if found and fold(name) == fold(f"{group} {found[0].subject}") and group:
        name = found[0].subject
    entry = (
        [_fact(key, kind, text, name, "" if fold(group) == fold(name) else group)] if text else []
    )
    place, gone = facts.index(found[0]) if found else len(facts), set(found)
    return [fact for fact in (*facts[:place], *entry, *facts[place:]) if fact not in gone]


def _set_section(facts: list[Fact], key: str, section: Section, value: object) -> list[Fact]:
    """A table changes the entries that it names. A text or a list is the whole section."""
    if isinstance(value, Mapping):
        for name, entry in value.items():
            facts = _set_entry(facts, key, section, name, entry)
        return facts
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
