"""Writes each section but the overview and the FAQs."""

from collections.abc import Iterator
from itertools import pairwise

from kbcrawler.company.facts import ROW_JOINT, SERVICE_PARTS, UNLABELLED, Fact, Kind, Origin
from kbcrawler.company.reading.urls import segments
from kbcrawler.company.rendering.markup import (
    Row,
    Sheet,
    bullet,
    grouped,
    heading,
    inline,
    item_name,
    labelled,
    line,
    link,
    listed,
    marks,
    said,
    spaced,
    voiced,
)
from kbcrawler.company.shape import (
    CONTACT_LINES,
    KINDS_OF,
    MAX_SERVICE_WORDS,
    Section,
)
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.topics import topics_named
from kbcrawler.text.words import word_count

_TITLE_WORDS = 7


def _site_title(fact: Fact) -> Row:
    """The site's own title for the list that a fact is in."""
    return Row(f"_{inline(fact.group)}_", (fact,))


def _is_of_part(service: Fact) -> bool:
    """Tell whether a service's text is quoted with a subheading, and so may tell only a part."""
    return service.group == UNLABELLED and ROW_JOINT in service.value


def _service(sheet: Sheet, service: Fact, parts: list[Fact]) -> list[Row]:
    what = [labelled(Kind.SERVICE, said(sheet, service), service)] if service.value else []
    if what and service.group == UNLABELLED and service.origin is Origin.SITE:
        what = [Row(f"> {line(service.value)}{marks(service)}", (service,))]
    title = heading(3, service.subject, service)
    if not what and marks(service):
        what = [Row(marks(service).strip(), (service,))]
    rest = [
        [labelled(part.kind, said(sheet, part), part)]
        for kind in (Kind.SERVICE_AUDIENCE, Kind.SERVICE_DIFFERENTIATOR)
        for part in parts
        if part.kind is kind
    ]
    written = [title, *what, *spaced(rest)]
    room = MAX_SERVICE_WORDS - 2 - sum(word_count(row.text) for row in written)
    included = []
    items = [part for part in parts if part.kind is Kind.SERVICE_ITEM]
    for lead, facts in grouped(items, lambda fact: fact.group).items():
        room -= word_count(lead)
        rows = [Row(f"- {said(sheet, fact)}", (fact,)) for fact in facts]
        if rows := [row for row in rows if (room := room - word_count(row.text)) >= 0]:
            label = _site_title(facts[0]) if lead else labelled(Kind.SERVICE_ITEM, "")
            included.append([label] * (lead != UNLABELLED) + rows)
    # A list that is cut short must not read as whole.
    if included and room < 0 and (last := items[-1]).origin is Origin.SITE:
        included.append([Row(sheet.cues.phrase("see_also", url=link(last.source)), (last,))])
    # A bare heading would leave a reader nowhere to go. A page that names only it is its own.
    alone = sum(other.source == service.source for other in sheet.of(Kind.SERVICE)) == 1
    alone &= not any("contact" in topics_named(x, sheet.cues) for x in segments(service.source))
    is_told = (what and not _is_of_part(service)) or included or rest
    if alone and not is_told and service.source != sheet.source:
        rest = [[Row(sheet.cues.phrase("see_also", url=link(service.source)), (service,))]]
    return spaced([[title], what, *included, *rest])


def services(sheet: Sheet) -> list[Row]:
    """Write a heading for each service, with its labelled lines."""
    parts = grouped(sheet.of(*sorted(SERVICE_PARTS)), lambda fact: fold(fact.subject))
    return spaced(_service(sheet, f, parts[fold(f.subject)]) for f in sheet.of(Kind.SERVICE))


def offer_summary(sheet: Sheet, most: int) -> tuple[str, list[Fact]] | None:
    """Write a sentence that names some of the services, unless most of them are in doubt.

    Among services that the site describes, a bare name is often a stray heading, so it is left out.
    One name alone would read as the whole business.
    """
    sure, every = sheet.sure(Kind.SERVICE), sheet.of(Kind.SERVICE)
    listing = {fact.subject for fact in sheet.of(Kind.SERVICE_ITEM)}
    listing |= {x.subject for x in sure if x.value and not _is_of_part(x)}
    described = [x for x in sure if x.subject in listing or x.origin is not Origin.SITE]
    named = described or sure
    if len(named) < 2 or 2 * len(sure) < len(every) or 3 * len(named) < len(every):
        return None
    names = listed(sheet, named[:most])
    return sheet.cues.phrase("offers", company=line(sheet.company), names=names), named[:most]


def process(sheet: Sheet) -> list[Row]:
    """Write the numbered steps of each process."""
    blocks = []
    for title, steps in grouped(sheet.of(Kind.STEP), lambda fact: fact.group).items():
        if title:
            blocks.append([_site_title(steps[0])])
        for number, step in enumerate(steps, 1):
            name = f"Step {number}: {step.subject}" if step.subject else f"Step {number}"
            blocks.append([heading(3, name, step)])
            blocks.append([Row(said(sheet, step), (step,))] if step.value else [])
    return spaced(blocks)


def industries(sheet: Sheet) -> list[Row]:
    """Write a bullet for each industry."""
    return [bullet(sheet, fact) for fact in sheet.of(Kind.INDUSTRY_SERVED)]


def team(sheet: Sheet) -> list[Row]:
    """Write the table of people."""
    rows = [
        Row(
            f"| {inline(fact.subject)} | {inline(fact.value)} "
            f"| {(voiced(fact, sheet.cues, fact.detail) + marks(fact)).strip()} |",
            (fact,),
        )
        for fact in sheet.of(Kind.PERSON)
    ]
    head = [Row("| Name | Role | Notable Background |"), Row("|---|---|---|")]
    return head + rows if rows else []


def clients(sheet: Sheet) -> list[Row]:
    """Write the clients, the partners and the case studies."""
    blocks = [
        [labelled(kind, ""), *(bullet(sheet, fact) for fact in facts)]
        for kind in (Kind.CLIENT, Kind.PARTNER)
        if (facts := sheet.of(kind))
    ]
    for fact in sheet.of(Kind.CASE_STUDY):
        blocks.append([heading(4, f"Case Study: {fact.subject}".rstrip(": "), fact)])
        blocks.append([Row(said(sheet, fact), (fact,))] if fact.value else [])
    return spaced(blocks)


def _price(sheet: Sheet, fact: Fact) -> Row:
    text = item_name(fact) * bool(fact.subject) + line(fact.value)
    conditions = f" — {voiced(fact, sheet.cues, fact.detail)}" if fact.detail else ""
    return Row(f"- {text}{conditions}{marks(fact)}", (fact,))


def excerpt(sheet: Sheet, fact: Fact) -> list[Row]:
    """Write a link to a fact's page, and its lines as a quotation."""
    name = "see_page" if fact.subject else "mentions" if fact.value else "see_also"
    lead = sheet.cues.phrase(name, title=inline(fact.subject), url=link(fact.source))
    return spaced([[Row(lead, (fact,))], _quotation(fact)])


def _quotation(fact: Fact) -> list[Row]:
    lines = [*(line(_flowing(x)) for x in fact.value.splitlines()), marks(fact).strip()]
    return [Row(f"> {text}", (fact,)) for text in lines if text]


def _flowing(row: str) -> str:
    """Drop the dot between two paragraphs of a card. A title or a name keeps it."""
    parts = row.split(ROW_JOINT)
    joints = (" " if all(map(_is_paragraph, pair)) else ROW_JOINT for pair in pairwise(parts))
    return parts[0] + "".join(map(str.__add__, joints, parts[1:]))


def _is_paragraph(text: str) -> bool:
    return ends_sentence(text) and word_count(text) > _TITLE_WORDS


def _quoted_lists(sheet: Sheet, facts: list[Fact]) -> Iterator[list[Row]]:
    """Write the copied parts of price lists, under one link for each page."""
    for parts in grouped(facts, lambda fact: fact.source).values():
        yield [Row(sheet.cues.phrase("mentions", url=link(parts[0].source)), (parts[0],))]
        yield from (_quotation(fact) for fact in parts)


def pricing(sheet: Sheet) -> list[Row]:
    """Write each price list, then links to the prices that did not fit."""
    blocks = []
    # `sheet.of` sorts by kind, which would move a list that is all quoted behind the others.
    in_order = (fact for fact in sheet.facts if fact.kind in KINDS_OF[Section.PRICING])
    groups = grouped(in_order, lambda fact: fact.group)
    for title in sorted(groups, key=bool):
        facts = groups[title]
        blocks.append([heading(3, title, facts[0])] if title else [])
        blocks.append([_price(sheet, fact) for fact in facts if fact.kind is Kind.PRICE])
        blocks += _quoted_lists(sheet, [fact for fact in facts if fact.kind is Kind.PRICE_LIST])
        blocks += [[Row(said(sheet, f), (f,))] for f in facts if f.kind is Kind.PRICING_NOTE]
    more = [
        [Row(sheet.cues.phrase("more_prices", url=link(fact.source)), (fact,))]
        for fact in sheet.of(Kind.TOPIC_PAGE)
        if groups and fact.group == Section.PRICING
        if not (fact.subject or fact.value or fact.unconfirmed)
    ]
    return spaced([*blocks, *more])


def contact_text(fact: Fact) -> str:
    """Return a contact detail with its label and marks."""
    text = link(fact.value) if fact.kind is Kind.WEBSITE else inline(fact.value)
    return text + f" ({inline(fact.subject)})" * bool(fact.subject) + marks(fact)


def _contact_form(sheet: Sheet, fact: Fact) -> Row:
    if fact.origin is not Origin.SITE:
        return Row(said(sheet, fact), (fact,))
    return Row(sheet.cues.phrase("form", url=link(fact.source), fields=inline(fact.value)), (fact,))


def contact(sheet: Sheet) -> list[Row]:
    """Write the contact details, the social profiles and the form."""
    blocks = []
    for kind in CONTACT_LINES:
        facts = sheet.of(kind)
        if kind is Kind.RESPONSE_TIME:
            blocks += [[labelled(kind, said(sheet, fact), fact)] for fact in facts]
        elif len(facts) == 1:
            blocks.append([labelled(kind, contact_text(facts[0]), *facts)])
        elif facts:
            entries = [Row(f"- {contact_text(fact)}", (fact,)) for fact in facts]
            blocks.append([labelled(kind, ""), *entries])
        elif kind is Kind.WEBSITE:
            blocks.append([labelled(kind, link(sheet.source))])
    if profiles := sheet.of(Kind.SOCIAL):
        blocks.append([heading(3, "Social Media")])
        blocks.append(
            [
                Row(f"- {f'{line(f.subject)}: ' * bool(f.subject)}{link(f.value)}{marks(f)}", (f,))
                for f in profiles
            ]
        )
    for fact in sheet.of(Kind.CONTACT_FORM):
        blocks += [[heading(3, "Contact Form")], [_contact_form(sheet, fact)]]
    return spaced(blocks)


def notes(sheet: Sheet, room: int) -> list[Row]:
    """Write as many notes as fit in `room` words, and all of the owner's."""
    blocks = []
    for title, facts in grouped(sheet.of(Kind.NOTE), lambda fact: fact.group).items():
        rows: list[Row] = []
        for fact in facts:
            row = bullet(sheet, fact)
            if not fact.value:
                row = Row(f"- {line(fact.subject)}: {link(fact.source)}", (fact,))
            room -= word_count(row.text) + (0 if rows else 1 + word_count(title))
            if room >= 0 or fact.origin is Origin.OWNER:
                rows.append(row)
        if rows:
            blocks += [[heading(3, title or "Other")], rows]
    return spaced(blocks)
