"""Writes the FAQs: the site's own, word for word, and some made from the other sections."""

from collections.abc import Iterator
from itertools import islice

from kbcrawler.company.facts import UNLABELLED, Fact, Kind, Origin, Rank
from kbcrawler.company.rendering.markup import (
    Row,
    Sheet,
    grouped,
    heading,
    inline,
    link,
    listed,
    marks,
    paragraphs,
    spaced,
    voiced,
)
from kbcrawler.company.rendering.sections import contact_text, offer_summary
from kbcrawler.company.shape import MIN_FAQS, NO_ANSWER, UNCONFIRMED
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import opening
from kbcrawler.text.words import share_of_name, word_count

_MOST_NAMED = 20
_SHORTEST_LIST, _MOST_PRICES = 3, 4
# A made answer repeats another section, so it is kept short.
_REPEATED_WORDS = 45

Made = tuple[str, str, list[Fact]]


def _own(fact: Fact) -> list[Row]:
    question = Row(f"**Q: {inline(fact.subject)}**", (fact,))
    answer = paragraphs(fact.value, fact, "A: ") or [Row(f"A: {NO_ANSWER}", (fact,))]
    doubt = [Row(""), Row(UNCONFIRMED, (fact,))] if fact.unconfirmed else []
    return [question, *answer, *doubt]


def _prices(facts: list[Fact]) -> str:
    """Prices of one list, under its name."""
    between = " · " if any(";" in x.value.rstrip(";") for x in facts) else "; "
    pairs = ((x.subject.rstrip(" :："), x.value.rstrip(" ;,"), marks(x)) for x in facts)
    prices = between.join(inline(f"{name}: {value}") + mark for name, value, mark in pairs)
    return f"{inline(facts[0].group)} — " * bool(facts[0].group) + prices.rstrip(".")


def _example_prices(sheet: Sheet) -> list[Fact]:
    """The first prices of the list that has a service. A stray fee would be no example."""
    # Two prices of one name differ by their conditions, which only the Pricing section gives.
    by_name = grouped(sheet.sure(Kind.PRICE), lambda fact: f"{fact.group}\n{fold(fact.subject)}")
    named = [fact for fact, *others in by_name.values() if fact.subject and not others]
    services = {fold(fact.subject) for fact in sheet.sure(Kind.SERVICE)}

    def worth(facts: list[Fact]) -> tuple[bool, bool]:
        return any(fold(x.subject) in services for x in facts), len(facts) >= _SHORTEST_LIST

    best = max(grouped(named, lambda fact: fact.group).values(), key=worth, default=[])
    is_all = len(best) == len(sheet.of(Kind.PRICE, Kind.PRICE_LIST)) > 1
    return best[:_MOST_PRICES] if is_all or any(worth(best)) else []


def _answers(sheet: Sheet) -> Iterator[Made]:
    """Each question's phrase, its answer, and the facts that give it. The most asked are first."""
    # A copied statement may be about anything, such as the founder's training.
    defining = (
        x
        for x in sheet.sure(Kind.OVERVIEW)
        if x.origin is not Origin.SITE or x.rank is Rank.TOPIC_PAGE
    )
    for fact in islice(defining, 1):
        yield "ask_what", voiced(fact, sheet.cues), [fact]
    if found := offer_summary(sheet, _MOST_NAMED):
        yield "ask_services", *found
    if facts := sheet.sure(Kind.PHONE)[:2] + sheet.sure(Kind.EMAIL)[:2]:
        yield "ask_contact", "; ".join(map(contact_text, facts)), facts
    for key, kind in (("ask_where", Kind.ADDRESS), ("ask_hours", Kind.OFFICE_HOURS)):
        if facts := sheet.sure(kind):
            yield key, "; ".join(map(contact_text, facts)), facts
    if facts := _example_prices(sheet):
        yield "ask_prices", sheet.cues.phrase("prices", some=_prices(facts)), facts
    yield from _rarer_answers(sheet)


def _rarer_answers(sheet: Sheet) -> Iterator[Made]:
    steps = next(iter(grouped(sheet.sure(Kind.STEP), lambda fact: fact.group).values()), [])
    if steps and all(step.subject for step in steps):
        # Only their title says whether the steps are those of getting started.
        key = "ask_steps" if steps[0].group else "ask_process"
        yield key, " → ".join(inline(step.subject) for step in steps), steps
    if facts := sheet.sure(Kind.INDUSTRY_SERVED)[:_MOST_NAMED]:
        yield "ask_industries", listed(sheet, facts), facts
    for fact in sheet.sure(Kind.FOUNDED)[:1]:
        yield "ask_founded", inline(fact.value) + marks(fact), [fact]
    # A chat's link is a way to write, with nothing to follow.
    if facts := [x for x in sheet.sure(Kind.SOCIAL) if x.subject != "WhatsApp"]:
        yield "ask_social", ", ".join(link(fact.value) for fact in facts), facts


def _made(sheet: Sheet) -> Iterator[Made]:
    for key, answer, facts in _answers(sheet):
        name = facts[0].group.strip(" ?？¿.。")
        yield sheet.cues.phrase(key, company=sheet.company, name=name), answer, facts
    _, offered = offer_summary(sheet, _MOST_NAMED) or ("", [])
    for fact in sorted(offered, key=lambda fact: fact.group == UNLABELLED):
        answer = opening(fact.value, _REPEATED_WORDS)
        if fact.group == UNLABELLED and (
            answer != fact.value or not share_of_name(fact.subject, answer)
        ):
            continue  # it may be only a hook
        if 0 < word_count(answer) <= _REPEATED_WORDS:
            question = sheet.cues.phrase("ask_service", company=sheet.company, name=fact.subject)
            yield question, voiced(fact, sheet.cues, answer) + marks(fact), [fact]


def faqs(sheet: Sheet) -> list[Row]:
    """Write the company's FAQs: the general ones, some made from other facts, then each page's."""
    own = [fact for fact in sheet.of(Kind.FAQ) if fact.rank is not Rank.POST]
    groups = grouped(own, lambda fact: fact.group)
    blocks = [_own(fact) for fact in groups.pop("", [])]
    asked = {fold(fact.subject) for fact in own}
    answered = sum(bool(fact.value) for fact in own)
    for question, answer, facts in _made(sheet):
        if answered < MIN_FAQS and fold(question) not in asked:
            answered += 1
            used = tuple(facts)
            blocks.append([Row(f"**Q: {inline(question)}**", used), Row(f"A: {answer}", used)])
    for title, facts in groups.items():
        blocks += [[heading(3, title, facts[0])], *map(_own, facts)]
    return spaced(blocks)


def article_faqs(sheet: Sheet, room: int) -> list[Row]:
    """Write the FAQs of articles and case studies, under their pages' names, in `room` words."""
    blocks = []
    of_articles = (fact for fact in sheet.of(Kind.FAQ) if fact.rank is Rank.POST)
    for title, facts in grouped(of_articles, lambda fact: fact.group).items():
        for fact in facts:
            block = spaced([[heading(3, title, fact)] * (fact is facts[0]), _own(fact)])
            if (room := room - sum(word_count(row.text) for row in block)) >= 0:
                blocks.append(block)
    return spaced(blocks)
