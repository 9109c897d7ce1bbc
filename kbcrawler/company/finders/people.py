"""The team: names with a role, on a team page or under a team heading."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from kbcrawler.company.cues import Cues
from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL
from kbcrawler.company.finders.introductions import introduced_people
from kbcrawler.company.finders.name import resembles
from kbcrawler.company.finders.person_names import person_name, plain_name
from kbcrawler.company.finders.schema import nested, organizations
from kbcrawler.company.reading.lines import Line, cards, is_boxed
from kbcrawler.company.reading.marked import marked
from kbcrawler.company.reading.outline import is_action, is_testimonial, titled
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.wording import EMAIL, fold, opening, word_count

_NAME_THEN_ROLE = re.compile(r"(.{4,60}?)(?: \(|, | [-–—|/·•] |: )(.{2,160})")
_ROLE_WORDS = 22
_BACKGROUND_WORDS = 30


@dataclass
class _Person:
    line: Line
    name: str
    role: str = ""
    role_line: Line | None = None
    background: Line | None = None
    is_sure: bool = False


def _named(line: Line, lines: list[Line], cues: Cues) -> _Person | None:
    if line.words > _ROLE_WORDS or line.role in ("button", "label"):
        return None
    below = [
        x
        for x in lines[line.index + 1 : line.index + 2]
        if line.is_title and (x.style != line.style or is_boxed([line, x]))
    ]
    is_plain = [x.text for x in below if x.words < 8 and not _NAME_THEN_ROLE.fullmatch(x.text)]
    has_role = line.words <= 3 and any(cues.within("role", text) for text in is_plain)
    part, beside = line.first_part, line.text.removeprefix(line.first_part).strip()
    if part and beside[:1].isupper() and word_count(beside) <= 6 and person_name(part, cues):
        return _Person(line, part, beside)
    if name := person_name(line.text, cues, has_role=has_role):
        return _Person(line, name)
    rest = line.text.removeprefix(line.lead).strip(" ,:|-–—")
    if cues.within("role", rest) and (name := person_name(line.lead.rstrip(" ,:"), cues)):
        return _Person(line, name, rest) if not rest[0].islower() or word_count(rest) < 5 else None
    if both := _NAME_THEN_ROLE.fullmatch(line.text):
        role = both[2].removesuffix(")") if "(" not in both[2] else both[2]
        if (name := person_name(both[1], cues)) and not re.search(r"@|\d{3}|[.!?] \w+ \w+ ", role):
            if not cues.without("credential", role.replace(".", "")):
                return _Person(line, line.text)
            return _Person(line, name, role)
        if cues.within("role", both[1]) and (name := person_name(both[2].rstrip("."), cues)):
            return _Person(line, name, both[1]) if word_count(both[1]) <= 3 else None
    return None


def _may_be_role(line: Line, cues: Cues) -> bool:
    is_detail = re.search(r"@|: |\d{3}", line.text) or line.text.endswith((".", "!", "?", ":"))
    is_label = cues.equals("profile_label", line.text) or is_action(line, cues)
    return line.words <= _ROLE_WORDS and not is_detail and not is_label


def _complete(person: _Person, card: list[Line], cues: Cues, *, role_first: bool = False) -> None:
    after = [line for line in card if line.index > person.line.index]
    is_caption = len(card) <= 3 and is_boxed(card)
    beside = [x for x in card if x.index == person.line.index - 1] if role_first else after[:1]
    for line in [] if person.role else beside:
        is_next_title = 0 < line.level < (person.line.level or 4) and not is_caption
        if _may_be_role(line, cues) and not is_next_title:
            person.role, person.role_line = line.text, line
    rest = [line for line in after[:6] if line is not person.role_line]
    prose = [line for line in takewhile(lambda line: not line.level, rest) if line.is_prose]
    person.background = next((x for x in prose[:1] if not cues.within("singular", x.text)), None)
    first_name = fold(person.name).split()[0]
    person.is_sure = bool(
        cues.within("role", person.role)
        or cues.pattern("patronymic").search(person.name)
        or cues.pattern("honorific").match(person.name)
        or "," in person.name
        or any(first_name in fold(line.text).split()[:6] for line in prose[:1])
    )


def _roles_come_first(people: list[_Person], carded: list[list[Line]], cues: Cues) -> bool:
    """Whether the page sets roles above names. Only cards can show that."""
    sides = Counter(
        line.index - person.line.index
        for person, card in zip(people, carded, strict=True)
        for line in card
        if abs(line.index - person.line.index) == 1 and not person.role
        if _may_be_role(line, cues) and cues.within("role", line.text)
    )
    return sides[-1] > sides[1]


def _is_leftover(card: list[Line], cues: Cues) -> bool:
    """A theme's sample person comes with its sample text or address."""
    return any(
        cues.within("theme_text", line.text)
        or any(PLACEHOLDER_EMAIL.search(email) for email in EMAIL.findall(line.text))
        for line in card[:6]
    )


def _is_outsider(
    person: _Person, card: list[Line], topics: set[str], company: str, cues: Cues
) -> bool:
    employer = re.search(r"(?: at | bei | @ ?)([A-ZА-Я].*)", person.role)
    if employer and not resembles(employer[1], company):
        return True
    # Builders' testimonial widgets also serve as a portrait with a caption.
    is_caption = is_boxed(card) and len(card) == 2 and "team" in topics
    is_introduced = cues.pattern("meet").match(person.line.text)
    return is_testimonial(person.line) and not is_introduced and not is_caption


def _people(lines: list[Line], reading: Reading, company: str, cues: Cues) -> list[_Person]:
    named = [person for line in lines if (person := _named(line, reading.lines, cues))]
    # "Visual Arts" under a name is that person's role, not the next person.
    people: list[_Person] = []
    for person in named:
        last = people[-1] if people else None
        follows = last and not last.role and last.line.index == person.line.index - 1
        if not (last and follows and last.line.is_title and last.line.style != person.line.style):
            people.append(person)
    kept = []
    carded = cards([person.line for person in people], reading.lines)
    role_first = _roles_come_first(people, carded, cues)
    for person, card in zip(people, carded, strict=True):
        _complete(person, card, cues, role_first=role_first)
        if not _is_leftover(card, cues) and not _is_outsider(
            person, card, reading.topics, company, cues
        ):
            kept.append(person)
    alike = Counter(person.line.style for person in kept)
    sure = Counter(person.line.style for person in kept if person.is_sure)
    return [
        person
        for person in kept
        if person.is_sure
        or (
            (person.role or person.background)
            and sure[person.line.style] >= max(1, 0.25 * alike[person.line.style])
        )
    ]


def _portraits(reading: Reading, cues: Cues) -> set[Line]:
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
    has_role = any(cues.within("role", card[1].text) and card[1].words <= 6 for card in own)
    return {card[0] for card in own if has_role}


def _team_lines(reading: Reading, cues: Cues) -> list[Line]:
    praised = {x for _, section in titled(reading, "reviews_title", cues) for x in section}
    if reading.topics & {"team", "imprint"}:
        lines = set(reading.content)
    else:
        lines = {x for _, section in titled(reading, "team_title", cues) for x in section}
        lines |= {line for section in marked(reading, "team", cues) for line in section}
        lines |= _portraits(reading, cues) if "about" in reading.topics else set()
    return sorted(lines - praised, key=lambda line: line.index)


def _fact(person: _Person, reading: Reading, site: Site) -> Fact:
    background = opening(person.background.text, _BACKGROUND_WORDS, 1) if person.background else ""
    background = background if word_count(background) <= 2 * _BACKGROUND_WORDS else ""
    evidence = reading.cite(person.line, person.role_line or "", background)
    rank = site.rank(reading, "team")
    return Fact(Kind.PERSON, person.role, person.name, background, evidence=evidence, rank=rank)


def _profiles(site: Site) -> Iterator[Fact]:
    """A page below the team's that is titled with a name."""
    for page in (page for topics, pages in site.folders if "team" in topics for page in pages):
        reading = site.open(page)
        if not person_name(name := site.name_of(reading), site.cues):
            continue
        if line := next((line for line in reading.content if line.text == name), None):
            person = _Person(line, name)
            _complete(person, reading.lines[line.index :][:12], site.cues)
            if not site.cues.within("role", person.role):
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
        facts += [_fact(p, reading, site) for p in _people(lines, reading, company, site.cues)]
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
