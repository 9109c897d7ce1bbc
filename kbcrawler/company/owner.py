"""Applies the owner's [facts] and [[line]] entries. They are trusted, and outrank the site."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import combinations, takewhile

from kbcrawler.company.facts import (
    CONFIRMED_BY_OWNER,
    CORRECTIONS_SOURCE,
    SERVICE_PARTS,
    Dropped,
    Evidence,
    Fact,
    Kind,
    Origin,
    Rank,
)
from kbcrawler.company.finders.person_names import plain_name
from kbcrawler.company.shape import KINDS_OF, Section, section_of
from kbcrawler.config.validation import unknown_name_error
from kbcrawler.errors import UsageError
from kbcrawler.refine.corrections import Corrections, LineEdit
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import fold, has_phrase, numbers, tidy
from kbcrawler.text.words import word_count

# An owner's price with more words than a unit has says what it includes by itself.
_UNIT_WORDS = 4
# A price list's heading joins at most a page's name and two titles.
_MOST_TITLES = 3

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
ACTIONS = ("confirm", "change", "strike")
_STRUCK = "struck out by the owner"


def field_named(key: str) -> str | None:
    """Return the field that a key means, whatever its case and separators."""
    name = "_".join(re.findall(r"[^\W_]+", key.lower()))
    return name if name in FIELDS else _OTHER_NAMES.get(name)


def check_corrections(corrections: Corrections) -> None:
    """Raise UsageError for a [facts] or [[line]] entry that the document cannot apply."""
    check_fields(corrections.facts)
    for edit in corrections.lines:
        where = f"in the [[line]] that would {edit.label}"
        for name, known in ((edit.action, ACTIONS), (edit.kind, [*map(str, Kind)])):
            if name not in known:
                raise unknown_name_error(name, known, where)
        if bool(_new_texts(edit)) != (edit.action == "change"):
            raise UsageError(
                f'`new_value`, `new_subject` or `new_detail` goes with "change" alone, {where}.'
            )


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
    if found := [x for x in facts if x.kind is Kind.PRICE and folded in _shorter_names(x)]:
        return found
    cues = ANY_LANGUAGE
    people = (fact for fact in facts if fact.kind is Kind.PERSON)
    return [fact for fact in people if plain_name(fact.subject, cues) == plain_name(name, cues)]


def _shorter_names(price: Fact) -> set[str]:
    """Return a price's name after each choice of the titles that its list's heading joins."""
    titles = price.group.split(" — ")[:_MOST_TITLES]
    chosen = (x for n in range(1, len(titles) + 1) for x in combinations(titles, n))
    return {fold(" ".join((*some, price.subject))) for some in chosen}


def _with_unit(price: str, found: list[Fact]) -> str:
    """Give a bare sum the words around the site's, such as "per month", as the pages do."""
    is_bare = [x[0] for x in price_sums(price)] == [price.strip()]
    wordings = {
        fact.value.replace(sums[0][0], price, 1) if len(sums := price_sums(fact.value)) == 1 else ""
        for fact in found
    }
    return (is_bare and len(wordings) == 1 and wordings.pop()) or price


def _with_detail(entry: Fact, found: list[Fact]) -> Fact:
    """Keep what the site says that a corrected price includes, unless the owner says it anew.

    A part with a sum may be worked out from the old price, so it goes.
    """
    is_reworded = word_count(money_pattern().sub("", entry.value)) > _UNIT_WORDS
    if is_reworded or len({x.detail for x in found}) != 1 or found[0].unconfirmed:
        return entry
    parts = [x for x in found[0].detail.split("; ") if x and not price_sums(x)]
    quotes = tuple(Evidence(found[0].source, part) for part in parts)
    return replace(entry, detail="; ".join(parts), evidence=entry.evidence + quotes)


def _without_old_price(fact: Fact, name: str, price: str) -> Fact:
    """Turn a quoted price list into a link if it still gives an item another price."""
    lines = fact.value.splitlines() if fact.kind is Kind.PRICE_LIST else []
    for n, line in enumerate(lines):
        if has_phrase(fold(line), fold(name)):
            # The item's sums are the next ones, on its line or on the lines below.
            first, *more = [*filter(price_sums, lines[n:])] or [""]
            own = [first, *takewhile(lambda x: not fold(money_pattern().sub("", x)), more)]
            if any(numbers(x[0]) - numbers(price) for text in own for x in price_sums(text)):
                return Fact(Kind.TOPIC_PAGE, group=Section.PRICING, evidence=fact.evidence)
    return fact


def _set_entry(facts: list[Fact], key: str, section: Section, name: str, text: str) -> list[Fact]:
    """Put the owner's entry in the place of the site's, under the same heading."""
    kind = entry_kind(section)
    own = [x for x in facts if section_of(x) is section and x.source != CORRECTIONS_SOURCE]
    # A service keeps its other lines, unless it is dropped.
    found = entries_named([fact for fact in own if fact.kind is kind or not text], name)
    groups = {fact.group for fact in found}
    group = found[0].group if len(groups) == 1 else ""
    if group and fold(name) in {fold(f"{group} {found[0].subject}"), *_shorter_names(found[0])}:
        name = found[0].subject
    if kind is Kind.PRICE:
        facts = [_without_old_price(fact, name, str(text)) for fact in facts]
        text = _with_unit(str(text), found)
    entry = (
        [_fact(key, kind, text, name, "" if fold(group) == fold(name) else group)] if text else []
    )
    if kind is Kind.PRICE:
        entry = [_with_detail(fact, found) for fact in entry]
    place, gone = facts.index(found[0]) if found else len(facts), set(found)
    return [fact for fact in (*facts[:place], *entry, *facts[place:]) if fact not in gone]


def _set_section(facts: list[Fact], key: str, section: Section, value: object) -> list[Fact]:
    """Set the entries that a table names, or replace the whole section with a text or a list."""
    if isinstance(value, Mapping):
        for name, entry in value.items():
            facts = _set_entry(facts, key, section, name, entry)
        return facts
    text = "\n".join(f"- {item}" for item in value) if isinstance(value, list) else str(value)
    kept = [fact for fact in facts if section_of(fact) is not section]
    return [*kept, _fact(key, Kind.SECTION, text, group=section)] if text.strip() else kept


def _without_excerpts(facts: list[Fact], target: Kind | Section) -> list[Fact]:
    """Turn a section's quotations of pages into links, as they may repeat what was corrected."""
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


def names_fact(edit: LineEdit, fact: Fact) -> bool:
    """Tell whether a [[line]] entry is about a fact. Case and spacing make no difference."""
    wanted = zip((edit.group, edit.subject, edit.value, edit.detail), fact.texts, strict=True)
    return edit.kind == fact.kind and all(
        given is None or tidy(given).casefold() == tidy(text).casefold() for given, text in wanted
    )


def _new_texts(edit: LineEdit) -> dict[str, str]:
    texts = {"subject": edit.new_subject, "value": edit.new_value, "detail": edit.new_detail}
    return {name: text.strip() for name, text in texts.items() if text is not None}


def edited(fact: Fact, edit: LineEdit) -> Fact | None:
    """Return a fact as a [[line]] entry leaves it, or None if the entry strikes it out."""
    if not names_fact(edit, fact):
        return fact
    if edit.action == "strike":
        return None
    if edit.action == "confirm":
        return replace(fact, unconfirmed=False, doubt="", verdict=CONFIRMED_BY_OWNER)
    new = {"subject": fact.subject, "value": fact.value, "detail": fact.detail} | _new_texts(edit)
    quote = ": ".join(filter(None, new.values()))
    is_link = fact.kind is Kind.NOTE and not new["value"]  # to the page of its evidence
    evidence = fact.evidence if is_link else (Evidence(CORRECTIONS_SOURCE, quote),)
    texts = new["value"], new["subject"], new["detail"], fact.group
    return Fact(fact.kind, *texts, evidence, Origin.OWNER, Rank.OWNER)


def after_edits(fact: Fact, edits: Sequence[LineEdit]) -> Fact | None:
    """Return a fact as all the [[line]] entries leave it, or None if one strikes it out."""
    new: Fact | None = fact
    for edit in edits:
        new = new and edited(new, edit)
    return new


def value_in_pages(fact: Fact, edits: Sequence[LineEdit]) -> str:
    """Return the value that [[line]] entries give a fact in the pages. "" takes it out of them.

    Only a struck price or FAQ goes. Any other line may be misread, so the owner decides.
    """
    new = after_edits(fact, edits)
    is_removed = fact.kind in (Kind.PRICE, Kind.FAQ) and item_name(fact)
    return new.value if new else "" if is_removed else fact.value


def topic(fact: Fact) -> tuple[Kind, str]:
    """Return what a fact shares with its namesakes."""
    return fact.kind, fold(fact.subject)


def with_site_values(
    facts: list[Fact], before: list[Fact], edits: Sequence[LineEdit]
) -> list[Fact]:
    """Put back the facts that [[line]] entries changed in the pages, so that they still match.

    `facts` were found in the corrected pages, and `before` in the site's own.
    """
    changed = [fact for fact in before if value_in_pages(fact, edits) != fact.value]
    topics, known = set(map(topic, changed)), {(topic(x), x.value) for x in before}
    restored: list[Fact] = []
    for fact in facts:
        is_new = topic(fact) in topics and (topic(fact), fact.value) not in known
        if is_new and fact.origin is Origin.SITE:
            restored += [old for old in changed if topic(old) == topic(fact)]
        else:
            restored.append(fact)
    return list(dict.fromkeys([*restored, *changed]))


def with_line_edits(
    facts: list[Fact], edits: Sequence[LineEdit]
) -> tuple[list[Fact], list[Dropped], list[LineEdit]]:
    """Apply [[line]] entries in order. Also returns what they struck out, and the unused ones."""
    struck, unused = [], []
    for edit in edits:
        if not (named := [fact for fact in facts if names_fact(edit, fact)]):
            unused.append(edit)
            continue
        new = edited(named[0], edit)
        struck += [Dropped(fact, _STRUCK) for fact in named if not new]
        facts = [kept for fact in facts if (kept := edited(fact, edit))]
        if edit.kind == Kind.SERVICE:
            facts = _with_parts_moved(facts, named[0].subject, new.subject if new else "")
        if not new:
            # The section must not then quote the same words, nor say that the site has nothing.
            section = section_of(named[0])
            sign = Fact(Kind.TOPIC_PAGE, group=section, evidence=named[0].evidence)
            facts = facts if edit.kind == Kind.TOPIC_PAGE else _without_excerpts(facts, section)
            facts = [*facts, sign.doubted("speaks of this topic")]
    return facts, struck, unused


def _with_parts_moved(facts: list[Fact], old: str, new: str) -> list[Fact]:
    """Give a service's other lines its new name, or drop them if it has none."""
    parts = {x for x in facts if x.kind in SERVICE_PARTS and fold(x.subject) == fold(old)}
    return [replace(x, subject=new) if x in parts else x for x in facts if new or x not in parts]


def owner_name(given: Mapping[str, object]) -> str | None:
    """Return the company's name, if the owner set one."""
    return next((str(v) for key, v in given.items() if field_named(key) == "company"), None)
