"""The team: names with a role, on a team page or under a team heading."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL
from kbcrawler.company.finders.name import resembles
from kbcrawler.company.finders.overview import names_company
from kbcrawler.company.finders.person_names import person_name, plain_name
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.outline import (
    is_action,
    is_statement,
    is_testimonial,
    marked,
    titled,
)
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line, cards, is_boxed
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon, any_word
from kbcrawler.text.normalize import CAPITAL, fold
from kbcrawler.text.sentences import opening, sentences
from kbcrawler.text.words import word_count

_NAME = re.compile(
    rf"(?:{ANY_LANGUAGE.pattern('honorific').pattern}){{0,3}}"
    rf"{CAPITAL}[\w’'-]+(?: (?:{CAPITAL}\. )?{CAPITAL}[\w-]+){{1,2}}"
)
_AND = re.compile(rf",? (?:{any_word('conjunction')}|&) |, ")
_MOST_LINES = 60
_SENTENCE_WORDS = 45


def _names_from(text: str, start: int, site: Site) -> Iterator[str]:
    while (found := _NAME.match(text, start)) and person_name(found[0], site.cues):
        if text.startswith(("'s", "’s"), found.end()):
            return
        yield found[0]
        if not (joined := _AND.match(text, found.end())):
            return
        start = joined.end()


def _in_prose(reading: Reading, site: Site, company: str) -> Iterator[Fact]:
    """The sentence must be about this company, or it may name a method's inventor."""
    pattern = site.cues.pattern("introduces")
    for line in reading.content[:_MOST_LINES]:
        if pattern.search(line.text) and is_statement(line, site.cues):
            for text in sentences(line.text):
                cue = pattern.search(text) if word_count(text) <= _SENTENCE_WORDS else None
                is_ours = site.cues.contains("we", text) or names_company(text, company, site)
                for name in _names_from(text, cue.end(), site) if cue and is_ours else ():
                    if not names_company(name, company, site):
                        yield Fact(Kind.PERSON, "", name, text, evidence=reading.cite(text))


def _in_notice(reading: Reading, site: Site) -> Iterator[Fact]:
    """Such as "Managing directors: A, B", with the names on that line or the next."""
    lines = reading.content[:_MOST_LINES]
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        if label := site.cues.pattern("officers").match(line.text):
            holder = line if label.end() < len(line.text) else following
            start = label.end() if holder is line else 0
            role = label[0].rstrip(": ") if site.cues.contains("role", label[0]) else ""
            for name in _names_from(holder.text, start, site) if holder else ():
                yield Fact(Kind.PERSON, role, name, evidence=reading.cite(line, holder or ""))


def _under_roles(reading: Reading, site: Site) -> Iterator[Fact]:
    """A card titled "Head Chef", whose text starts "Ann Lee is the"."""
    for title, line in pairwise(reading.content):
        found = _NAME.match(line.text) if title.level and title.words <= 4 else None
        if found and site.cues.contains("role", title.text) and person_name(found[0], site.cues):
            is_subject = site.cues.pattern("is_a").match(line.text, found.end() + 1)
            if is_subject and found[0].split()[0] not in title.text:
                yield Fact(Kind.PERSON, title.text, found[0], evidence=reading.cite(title, line))


def introduced_people(site: Site, company: str) -> Iterator[Fact]:
    for reading in site.about("team"):
        yield from _under_roles(reading, site)
    for reading in site.about("team", "about", "home"):
        yield from _in_prose(reading, site, company)
    for reading in site.about("imprint"):
        yield from _in_notice(reading, site)


_NAME_THEN_ROLE = re.compile(r"(.{4,60}?)(?: \(|, | [-–—|/·•] |: )(.{2,160})")
_ROLE_WORDS = 22


@dataclass
class Person:
    line: Line
    name: str
    role: str = ""
    role_line: Line | None = None
    background: Line | None = None
    is_sure: bool = False


def _is_next_person(text: str, cues: Lexicon) -> bool:
    both = _NAME_THEN_ROLE.fullmatch(text)
    return bool(both and any(person_name(part, cues) for part in both.groups()))


def _is_trade_surname(line: Line, lines: list[Line], cues: Lexicon) -> bool:
    """ "Ann Baker" is no job title where the text below starts with "Ann"."""
    first, _, last = line.text.partition(" ")
    below = lines[line.index + 1 : line.index + 2]
    return cues.equals("also_surname", last) and any(x.text.startswith(f"{first} ") for x in below)


def _with_surname(person: Person, lines: list[Line], cues: Lexicon) -> Person:
    """A Russian card often sets the surname above the first name and patronymic."""
    line, above = person.line, lines[person.line.index - 1]
    lacks_it = line.words == 2 and cues.pattern("patronymic").search(line.text)
    is_beside = above.words == 1 and (above.box is line.box or above.box.parent is line.box.parent)
    is_alike = above.is_title == line.is_title and above.text.isupper() == line.text.isupper()
    if (
        lacks_it
        and is_beside
        and is_alike
        and (name := person_name(f"{above.text} {line.text}", cues))
    ):
        return replace(person, name=name)
    return person


def _place(line: Line) -> object:
    """What the names on a row of cards share."""
    holder = line.box.parent.names.partition(" ")[0] if line.box.parent else ""
    return line.style, "" if any(map(str.isdigit, holder)) else holder


def _named(line: Line, lines: list[Line], cues: Lexicon) -> Person | None:
    if line.words > _ROLE_WORDS or line.role in ("button", "label"):
        return None
    below = [
        x
        for x in lines[line.index + 1 : line.index + 2]
        if line.is_title and (x.style != line.style or is_boxed([line, x]))
    ]
    is_plain = [x.text for x in below if x.words < 8 and not _is_next_person(x.text, cues)]
    has_role = line.words <= 3 and any(cues.contains("role", text) for text in is_plain)
    has_role |= _is_trade_surname(line, lines, cues)
    part, beside = line.first_part, line.text.removeprefix(line.first_part).strip()
    if part and beside[:1].isupper() and word_count(beside) <= 6 and person_name(part, cues):
        return Person(line, part, beside)
    if name := person_name(line.text, cues, has_role=has_role):
        return Person(line, name)
    rest = line.text.removeprefix(line.lead).strip(" ,:|-–—")
    if cues.contains("role", rest) and (name := person_name(line.lead.rstrip(" ,:"), cues)):
        return Person(line, name, rest) if not rest[0].islower() or word_count(rest) < 5 else None
    if both := _NAME_THEN_ROLE.fullmatch(line.text):
        role = both[2].removesuffix(")") if "(" not in both[2] else both[2]
        if (name := person_name(both[1], cues)) and not re.search(r"@|\d{3}|[.!?] \w+ \w+ ", role):
            if not cues.without("credential", role.replace(".", "")):
                return Person(line, line.text)
            return Person(line, name, role)
        if cues.contains("role", both[1]) and (name := person_name(both[2].rstrip("."), cues)):
            return Person(line, name, both[1]) if word_count(both[1]) <= 3 else None
    return None


def _may_be_role(line: Line, cues: Lexicon) -> bool:
    is_detail = re.search(r"@|: |\d{3}", line.text) or line.text.endswith((".", "!", "?", ":"))
    is_label = cues.equals("profile_label", line.text) or is_action(line, cues)
    return line.words <= _ROLE_WORDS and not is_detail and not is_label


def complete(person: Person, card: list[Line], cues: Lexicon, *, role_first: bool = False) -> None:
    after = [line for line in card if line.index > person.line.index]
    after = [line for line in after if not cues.equals("profile_label", line.text)]
    is_caption = len(card) <= 3 and is_boxed(card)
    beside = [x for x in card if x.index == person.line.index - 1] if role_first else after[:1]
    for line in [] if person.role else beside:
        is_next_title = 0 < line.level < (person.line.level or 4) and not is_caption
        if _may_be_role(line, cues) and not is_next_title:
            person.role, person.role_line = line.text, line
    rest = [line for line in after[:6] if line is not person.role_line]
    prose = [line for line in takewhile(lambda line: not line.level, rest) if line.is_prose]
    person.background = next((x for x in prose[:1] if not cues.contains("singular", x.text)), None)
    first_name = fold(person.name).split()[0]
    person.is_sure = bool(
        cues.contains("role", person.role)
        or cues.pattern("patronymic").search(person.name)
        or cues.pattern("honorific").match(person.name)
        or "," in person.name
        or any(first_name in fold(line.text).split()[:6] for line in prose[:1])
    )


def _roles_come_first(people: list[Person], carded: list[list[Line]], cues: Lexicon) -> bool:
    """Whether the page sets roles above names. Only cards can show that."""
    sides = Counter(
        line.index - person.line.index
        for person, card in zip(people, carded, strict=True)
        for line in card
        if abs(line.index - person.line.index) == 1 and not person.role
        if _may_be_role(line, cues) and cues.contains("role", line.text)
    )
    return sides[-1] > sides[1]


def _is_leftover(card: list[Line], cues: Lexicon) -> bool:
    """A theme's sample person comes with its sample text or address."""
    return any(
        cues.contains("theme_text", line.text)
        or any(PLACEHOLDER_EMAIL.search(email) for email in EMAIL.findall(line.text))
        for line in card[:6]
    )


def _is_outsider(
    person: Person, card: list[Line], topics: set[str], company: str, cues: Lexicon
) -> bool:
    employer = re.search(rf"(?: {any_word('works_at')} | @ ?)({CAPITAL}.*)", person.role)
    if employer and not resembles(employer[1], company):
        return True
    # Builders' testimonial widgets also serve as a portrait with a caption.
    is_caption = is_boxed(card) and len(card) == 2 and "team" in topics
    is_introduced = cues.pattern("meet").match(person.line.text)
    return is_testimonial(person.line) and not is_introduced and not is_caption


def people_among(lines: list[Line], reading: Reading, company: str, cues: Lexicon) -> list[Person]:
    named = [person for line in lines if (person := _named(line, reading.lines, cues))]
    # "Visual Arts" under a name is that person's role, not the next person.
    people: list[Person] = []
    for person in named:
        last = people[-1] if people else None
        follows = last and not last.role and last.line.index == person.line.index - 1
        if not (last and follows and last.line.is_title and last.line.style != person.line.style):
            people.append(_with_surname(person, reading.lines, cues))
    kept = []
    carded = cards([person.line for person in people], reading.lines)
    role_first = _roles_come_first(people, carded, cues)
    for person, card in zip(people, carded, strict=True):
        complete(person, card, cues, role_first=role_first)
        if not _is_leftover(card, cues) and not _is_outsider(
            person, card, reading.topics, company, cues
        ):
            kept.append(person)
    alike = Counter(_place(person.line) for person in kept)
    sure = Counter(_place(person.line) for person in kept if person.is_sure)
    return [
        person
        for person in kept
        if person.is_sure
        or (
            (person.role or person.background)
            and sure[_place(person.line)] >= max(1, 0.25 * alike[_place(person.line)])
        )
    ]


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
