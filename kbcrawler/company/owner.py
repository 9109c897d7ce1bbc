"""Applies what the owner set under [facts]. It is taken on trust, and outranks the site."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches

from kbcrawler.company.facts import CORRECTIONS_SOURCE, Evidence, Fact, Kind, Origin, Rank
from kbcrawler.company.finders.person_names import plain_name
from kbcrawler.company.shape import KINDS_OF, Section, section_of
from kbcrawler.errors import UsageError
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import fold

FIELDS: dict[str, Kind | Section] = {
    "company": Kind.NAME,
    "overview": Kind.OVERVIEW,
    "founded": Kind.FOUNDED,
    "headquarters": Kind.HEADQUARTERS,
    "industry": Kind.INDUSTRY,
    "company_type": Kind.COMPANY_TYPE,
    "services": Section.SERVICES,
    "process": Section.PROCESS,
    "industries": Section.INDUSTRIES,
    "team": Section.TEAM,
    "clients": Kind.CLIENT,
    "partners": Kind.PARTNER,
    "case_studies": Kind.CASE_STUDY,
    "clients_and_partners": Section.CLIENTS,
    "pricing": Section.PRICING,
    "faqs": Section.FAQS,
    "email": Kind.EMAIL,
    "phone": Kind.PHONE,
    "address": Kind.ADDRESS,
    "website": Kind.WEBSITE,
    "office_hours": Kind.OFFICE_HOURS,
    "response_time": Kind.RESPONSE_TIME,
    "social_media": Kind.SOCIAL,
    "contact_form": Kind.CONTACT_FORM,
    "contact": Section.CONTACT,
    "notes": Section.NOTES,
}
# The document's own headings and labels, and other names that people reach for.
_OTHER_NAMES = {
    "name": "company",
    "company_name": "company",
    "company_overview": "overview",
    "how_it_works": "process",
    "our_process": "process",
    "how_it_works_our_process": "process",
    "industries_served": "industries",
    "team_leadership": "team",
    "clients_partners": "clients_and_partners",
    "partners_integrations": "partners",
    "prices": "pricing",
    "pricing_engagement_models": "pricing",
    "faq": "faqs",
    "e_mail": "email",
    "emails": "email",
    "phones": "phone",
    "telephone": "phone",
    "hours": "office_hours",
    "opening_hours": "office_hours",
    "social": "social_media",
    "contact_information": "contact",
    "additional_notes": "notes",
}
_NAMED_BY_VALUE = (Kind.CLIENT, Kind.PARTNER)


def field_named(key: str) -> str | None:
    """Return the field that a key means, whatever its case and separators."""
    name = "_".join(re.findall(r"[^\W_]+", key.lower()))
    return name if name in FIELDS else _OTHER_NAMES.get(name)


def check_fields(facts: Mapping[str, object]) -> None:
    """Raise UsageError for a key that names no field, or a value that a field cannot take."""
    seen: dict[str, str] = {}
    for key, value in facts.items():
        field = field_named(key)
        if field is None:
            near = get_close_matches(key.lower(), [*FIELDS, *_OTHER_NAMES], n=1, cutoff=0.5)
            hint = f" Did you mean {field_named(near[0])!r}?" if near else ""
            raise UsageError(
                f"[facts] has no field {key!r}.{hint} The fields are: {', '.join(FIELDS)}."
            )
        if seen.setdefault(field, key) != key:
            raise UsageError(f"[facts] sets {field} twice: as {seen[field]!r} and as {key!r}.")
        _check_value(key, field, value)


def _check_value(key: str, field: str, value: object) -> None:
    if field == "company" and not (isinstance(value, str) and value.strip()):
        raise UsageError(f"[facts] {key} must be the company's name, in quotes.")
    items = [value]
    if isinstance(value, Mapping | list):
        items = list(value.values() if isinstance(value, Mapping) else value)
    if any(isinstance(item, bool | Mapping | list) for item in items):
        raise UsageError(
            f"[facts] {key} must be a text, a list of texts or a table of texts. "
            'To leave it out of the document, set it to "".'
        )
    if field == "phone" and any(not isinstance(item, str) for item in items):
        raise UsageError(f"[facts] {key} must be in quotes: a bare number loses its + sign.")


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


def _without_excerpts(facts: list[Fact], target: Kind | Section) -> list[Fact]:
    """A quotation of the page would bring back what the owner has taken out of its section."""
    section = target if isinstance(target, Section) else section_of(Fact(target))

    def linked(fact: Fact) -> Fact:
        link = replace(fact, value="")
        return link if fact.subject else link.doubted("speaks of this topic")

    return [
        linked(fact)
        if fact.kind is Kind.TOPIC_PAGE and fact.group == section and fact.value
        else fact
        for fact in facts
    ]


def with_owner_facts(facts: list[Fact], given: Mapping[str, object]) -> list[Fact]:
    """Replace what the site says of each field that the owner sets. A value of "" only removes."""
    for key, value in given.items():
        target = FIELDS.get(field_named(key) or "")
        if target:
            facts = _without_excerpts(facts, target)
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
    """Return the company's name, if the owner set one."""
    return next((str(v) for key, v in given.items() if field_named(key) == "company"), None)
