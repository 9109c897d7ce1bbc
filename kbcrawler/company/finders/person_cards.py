"""The people that some lines name, each with the role and background on their card."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL
from kbcrawler.company.finders.name import resembles
from kbcrawler.company.finders.person_names import person_name
from kbcrawler.company.reading.outline import is_action, is_testimonial
from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Line, cards, is_boxed
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import Lexicon, any_word
from kbcrawler.text.normalize import CAPITAL, fold
from kbcrawler.text.words import word_count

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
