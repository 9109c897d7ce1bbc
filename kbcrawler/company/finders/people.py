"""The team: names with a role, on a team page or under a team heading."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.introductions import introduced_people
from kbcrawler.company.finders.person_cards import Person, complete, people_among
from kbcrawler.company.finders.person_names import person_name, plain_name
from kbcrawler.company.finders.schema import nested, organizations
from kbcrawler.company.reading.marked import marked
from kbcrawler.company.reading.outline import is_testimonial, titled
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line, cards, is_boxed
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.sentences import opening
from kbcrawler.text.words import word_count

_BACKGROUND_WORDS = 30


def _portraits(reading: Reading, cues: Lexicon) -> set[Line]:
    """Cards that start with a name and give a role. A client's card starts with the praise."""
    named = [
        x for x in reading.content if x.is_title and person_name(x.text.partition(",")[0], cues)
    ]
    boxed = ([x for x in card if x.box.zone == "main"] for card in cards(named, reading.lines))
    carded = zip(named, boxed, strict=True)
    own = [
        card
        for line, card in carded
        if card[1:] and card[0] is line and not re.search(r", | of |[|@]", card[1].text)
        if not any(is_testimonial(x) for x in card[:4])
        if not (reading.lines[line.index - 1].is_prose and not is_boxed(card))
    ]
    has_role = any(cues.contains("role", card[1].text) and card[1].words <= 6 for card in own)
    return {card[0] for card in own if has_role}


def _is_sample_page(reading: Reading, cues: Lexicon) -> bool:
    """Where most of the text is still the theme's, so are the people."""
    prose = [line for line in reading.content if line.is_prose]
    return 2 * sum(cues.contains("theme_text", line.text) for line in prose) >= max(3, len(prose))


def _team_lines(reading: Reading, cues: Lexicon) -> list[Line]:
    if _is_sample_page(reading, cues):
        return []
    praised = {x for _, section in titled(reading, "reviews_title", cues) for x in section}
    if reading.topics & {"team", "imprint"}:
        lines = set(reading.content)
    else:
        lines = {x for _, section in titled(reading, "team_title", cues) for x in section}
        lines |= {line for section in marked(reading, "team", cues) for line in section}
        lines |= _portraits(reading, cues) if "about" in reading.topics else set()
    return sorted(lines - praised, key=lambda line: line.index)


def _fact(person: Person, reading: Reading, site: Site) -> Fact:
    background = opening(person.background.text, _BACKGROUND_WORDS, 1) if person.background else ""
    if word_count(background) > 2 * _BACKGROUND_WORDS or site.cues.contains("private", background):
        background = ""
    evidence = reading.cite(person.line, person.role_line or "", background)
    if person.name not in person.line.text:
        evidence += reading.cite(person.name)
    rank = site.rank(reading, "team")
    return Fact(Kind.PERSON, person.role, person.name, background, evidence=evidence, rank=rank)


def _profiles(site: Site) -> Iterator[Fact]:
    """A page below the team's that is titled with a name."""
    for page in (page for topics, pages in site.folders if "team" in topics for page in pages):
        reading = site.open(page)
        if not person_name(name := site.name_of(reading), site.cues):
            continue
        if line := next((line for line in reading.content if line.text == name), None):
            person = Person(line, name)
            complete(person, reading.lines[line.index :][:12], site.cues)
            if not site.cues.contains("role", person.role):
                person.role, person.role_line = "", None
            yield _fact(person, reading, site)
        else:
            yield Fact(Kind.PERSON, subject=name, evidence=reading.cite(name))


def _officers(reading: Reading, site: Site) -> Iterator[Fact]:
    for node in organizations(reading):
        for member in (*nested(node, "founder"), *nested(node, "employee")):
            for name in strings(member.get("name"))[:1]:
                if person_name(name, site.cues):
                    role = "".join(strings(member.get("jobTitle"))[:1])
                    yield Fact(Kind.PERSON, role, name, evidence=reading.cite(name, role))


def find_people(site: Site, company: str) -> list[Fact]:
    facts = []
    others = [r for r in site.pages if not r.topics and r.content and site.is_in_menu(r.page)]
    for reading in (*site.about("team", "about", "home", "contact", "imprint"), *others):
        lines = _team_lines(reading, site.cues)
        facts += [_fact(p, reading, site) for p in people_among(lines, reading, company, site.cues)]
    facts += [*_profiles(site), *(f for home in site.about("home") for f in _officers(home, site))]
    listed = {plain_name(fact.subject, site.cues) for fact in facts}
    facts += [
        x
        for x in introduced_people(site, company)
        if plain_name(x.subject, site.cues) not in listed
    ]
    first: dict[str, Fact] = {}
    for n, fact in enumerate(facts):
        known = first.setdefault(plain_name(fact.subject, site.cues), fact)
        if known.subject != fact.subject:
            facts[n] = replace(fact, subject=known.subject, evidence=known.evidence + fact.evidence)
    return facts
