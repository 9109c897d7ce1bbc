"""Reads the names on a page that have a line of their own, each with its role and its card."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import takewhile

from kbcrawler.company.finders.person_names import (
    HAN_NAME,
    RARE,
    is_known_name,
    person_name,
    word_score,
)
from kbcrawler.company.reading.outline import is_action, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import TITLE_WORDS, box_of, find_groups, records_at
from kbcrawler.html.layout import Image, Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import UNSPACED, UNSPACED_RUN, digits, fold
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import word_count

SEPARATOR = re.compile(r" ?[(（]|[)）]|, | [-–—|/·•] | [–—]| ?: |[：、／｜]")
CONTACT_DETAIL = re.compile(r"[@©]|\d{3}[ -]\d|\d{6}|: ")
# A name in Latin letters, perhaps again in Chinese ones, and then the role.
_TWO_SCRIPTS = re.compile(
    rf"(?P<name>(?P<latin>[A-Za-z. ]+?)(?: [{UNSPACED}]{{2,3}}| ?[(（][{UNSPACED}]{{2,3}}[)）])?)"
    rf" (?P<role>[{UNSPACED}、]{{2,}})"
)
# "Head of Sales and Marketing". More words than this beside a name are a sentence.
_ROLE_WORDS = 6
# "IBCLC". A longer word in capitals is no abbreviation.
_DEGREE_LETTERS = 6
_DOTTED_DEGREE = re.compile(r"[A-Z][a-z]{0,3}\.-?[A-Z]")


@dataclass(eq=False)
class Card:
    """A name on a page, with the rest of its card."""

    line: Line
    name: str
    role: str = ""
    role_line: Line | None = None
    qualification: str = ""
    lines: list[Line] = field(default_factory=list)
    image: Image | None = None

    @property
    def prose(self) -> list[Line]:
        below = [x for x in self.lines if x.index > self.line.index and x is not self.role_line]
        return [
            x for x in takewhile(lambda x: not x.level, below[:6]) if x.is_prose and not x.repeated
        ]


def is_role_text(text: str, cues: Lexicon, words: int = _ROLE_WORDS) -> bool:
    """Tell whether a text has a job title, and no more than so many words."""
    return word_count(text) <= words and cues.contains("role", text)


def is_qualification(text: str, cues: Lexicon) -> bool:
    """Tell whether a text is degrees and licences, or says where a degree was earned."""
    words = [
        x for x in re.findall(r"\w+", text.replace(".", "")) if not cues.equals("credential", x)
    ]
    is_letters = all(len(x) <= _DEGREE_LETTERS and sum(map(str.isupper, x)) > 1 for x in words)
    is_degree = bool(text) and is_letters and not cues.contains("role", text)
    # "B.Sc. Geodesy" and "MSc (Sports Medicine)" name a subject, and no job.
    has_degree = bool(_DOTTED_DEGREE.match(text)) or any(
        sum(map(str.isupper, x)) > 1 and cues.equals("credential", x) for x in text.split()[:2]
    )
    has_degree = has_degree or (0, 2) in cues.spans("credential", text)
    if has_degree and not cues.contains("role", text):
        return True
    return is_degree or any(start > 1 for start, _ in cues.spans("university", text))


def _may_be_role(line: Line, cues: Lexicon) -> bool:
    # A title may end in an abbreviation.
    is_sentence = ends_sentence(line.text) and "." not in line.text.split()[-1][:-1]
    if line.words > TITLE_WORDS or is_sentence or CONTACT_DETAIL.search(line.text):
        return False
    if line.text[0] + line.text[-1] in ("“”", '""', "„“", "«»") and line.words > _ROLE_WORDS:
        return False
    is_menu = len(line.links) > 2
    is_label = is_menu or cues.equals("profile_label", line.text) or is_action(line, cues)
    return not is_label and not line.text.endswith(":") and any(map(str.isalpha, line.text))


def _split(line: Line, cues: Lexicon) -> list[tuple[str, str]]:
    """The names and roles in a line such as "Ann Lee, Owner" or "Owner Ann Lee"."""
    for head in filter(None, (line.first_part, line.lead)):
        rest = line.text.removeprefix(head).strip()
        # A theme may set the surname in a tag of its own.
        is_surname = is_known_name(head.rpartition(" ")[2], cues) and person_name(line.text, cues)
        is_role = rest[:1].isupper() and word_count(rest) <= _ROLE_WORDS and not is_surname
        if is_role and person_name(head, cues):
            return [(head, rest)]
    text = unbulleted(line.text).rstrip(":")
    if (both := _TWO_SCRIPTS.fullmatch(text)) and person_name(both["latin"], cues):
        return [(both["name"], both["role"])]
    parts = [part.strip() for part in SEPARATOR.split(text) if fold(part)]
    while parts[1:] and not cues.without("credential", parts[1].replace(".", "")):
        parts[:2] = [f"{parts[0]}, {parts[1]}"]
    names = [person_name(part.partition(",")[0], cues) for part in parts]
    # A given name is enough in a title such as "Molly – Aide".
    if parts[1:] and line.is_title and " " not in parts[0] and is_known_name(parts[0], cues):
        names[0] = person_name(parts[0], cues, has_role=True)
    # A job title vouches for a rare surname: 久城 寿一（取締役）.
    if parts[1:] and _is_spaced_han_name(parts[0]) and is_role_text(parts[1], cues):
        names[0] = person_name(parts[0], cues, has_role=True)
    if parts and names[0]:
        name = parts[0][parts[0].index(names[0]) :]
        if any(names[2:]) and is_role_text(parts[1], cues):
            return [(x, role) for x, role in zip(names, parts[1:], strict=False) if x]
        rest = text.partition(name)[2].strip(" ,:：、／｜|/·•–—-")
        rest = rest[1:-1] if rest[:1] in "(（" and rest[-1:] in ")）" else rest
        is_sentence = ends_sentence(rest) and word_count(rest) > _ROLE_WORDS
        if is_sentence or CONTACT_DETAIL.search(rest):
            return [(name, parts[1])] if parts[1:] and is_role_text(parts[1], cues) else []
        return [] if any(x and is_known_name(x, cues) for x in names[1:2]) else [(name, rest)]
    if parts[1:] and names[1] and is_role_text(parts[0], cues, 4):
        return [(name, parts[0]) for name in takewhile(bool, names[1:]) if name]
    return _split_unmarked(text, parts, cues)


def _split_unmarked(text: str, parts: list[str], cues: Lexicon) -> list[tuple[str, str]]:
    """With no mark between a name and a role, the role's own words show where the name ends."""
    if not is_role_text(text, cues, 2 * _ROLE_WORDS) or ends_sentence(text):
        return []
    titled = (part for part in reversed(parts) if cues.contains("role", part))
    return [x for part in titled for x in _cut_at_role(part, cues)][:1]


def _cut_at_role(text: str, cues: Lexicon) -> list[tuple[str, str]]:
    cuts = [n for n in range(2, len(text)) if text[n] == " " or UNSPACED_RUN.match(text, n)]
    # The first two characters of a Chinese name look like a whole one.
    cuts.sort(key=lambda n: text[n] != " " and not cues.starts("role", text[n:]))
    for role, name in [(text[:n], text[n:]) for n in cuts] + [(text[n:], text[:n]) for n in cuts]:
        role, name = role.strip(), name.strip()
        is_name = person_name(name, cues) == name and is_known_name(name, cues)
        if is_name and is_role_text(role, cues, 4) and ends_with_role(role, cues):
            return [(name, role)]
    return []


def ends_with_role(text: str, cues: Lexicon) -> bool:
    """Tell whether the last words of a text are a job title."""
    return any(end == len(fold(text).split()) for _, end in cues.spans("role", text))


def _given_names_in_a_row(lines: list[Line], cues: Lexicon) -> set[Line]:
    """Return the lines of each style that is mostly for lone given names, as on plain cards."""
    rows: dict[object, list[Line]] = defaultdict(list)
    for line in (x for x in lines if x.box.names and not x.is_link):
        rows[line.box.names, line.box.depth].append(line)
    found: set[Line] = set()
    for row in rows.values():
        names = {x for x in row if x.words == 1 and is_known_name(x.text, cues)}
        found |= names if 2 * len(names) > max(2, len(row)) else set()
    return found


def _rare_names_among(people: list[Card], reading: Reading, cues: Lexicon) -> list[Card]:
    """Return the titles of one rare word that look like a known name's title on the page."""
    known = (x.line for x in people if x.line.is_title and is_known_name(x.name, cues))
    looks = {(x.style, x.box.depth) for x in known}
    # The line below a name may be its role.
    taken = {x.line.index + step for x in people for step in (0, 1)}
    alike = (x for x in reading.content if (x.style, x.box.depth) in looks and x.index not in taken)
    rare = (x for x in alike if x.words == 1 and word_score(x.text) >= RARE)
    return [Card(x, x.text) for x in rare if person_name(x.text.title(), cues, has_role=True)]


def _is_spaced_han_name(text: str) -> bool:
    """Tell a surname and a given name in any characters. Two alone are a label, spaced out."""
    return " " in text and len(text.replace(" ", "")) > 2 and bool(HAN_NAME.fullmatch(text))


def _named(line: Line, lines: list[Line], in_a_row: set[Line], cues: Lexicon) -> list[Card]:
    if line.words > TITLE_WORDS or line.role in ("button", "label", "pre") or line.text[-1] == ",":
        return []
    if found := _split(line, cues):
        return [Card(line, name, role) for name, role in found]
    # A first name alone, or a surname that is also a trade, needs a role beside it.
    is_first_name = line.words == 1 and line.is_title and is_known_name(line.text, cues)
    near = lines[line.index + 1 : line.index + 2] if line.words <= 3 else []
    above = lines[line.index - 1 : line.index] if near and line.level else []
    near += [x for x in above if not x.level and x.box.parent is line.box.parent]
    if (
        is_first_name
        or line in in_a_row
        or _is_spaced_han_name(line.text)
        or any(is_role_text(x.text, cues) and not _split(x, cues) for x in near)
    ):
        # A theme may leave the capitals to its style sheet.
        is_lower = line.text.islower() and min(map(word_score, line.text.split())) > 0
        name = person_name(line.text.title() if is_lower else line.text, cues, has_role=True)
        return [Card(line, line.text[-len(name) :])] if name else []
    return []


def _with_peers(people: list[Card], reading: Reading, cues: Lexicon) -> list[Card]:
    """Complete each row of cards whose titles are mostly known names.

    Its other titles are names too, however rare, and what stands above them in a card is not.
    """
    known = {x.line for x in people if x.line.is_title and is_known_name(x.name, cues)}
    for group in find_groups(reading) if len(known) > 1 else ():
        titles = [record.title for record in group.records]
        if 2 * len(known.intersection(titles)) <= max(2, len(titles)):
            continue
        above = {
            x for record in group.records for x in record.lines if x.index < record.title.index
        }
        people = [
            x for x in people if x.line not in above or x.line.level or is_known_name(x.name, cues)
        ]
        taken = {person.line for person in people}
        rare = (x for x in titles if x not in taken and person_name(x.text, cues, has_role=True))
        people += [Card(line, line.text) for line in rare]
    people += _rare_names_among(people, reading, cues)
    return sorted(people, key=lambda person: person.line.index)


def find_cards(reading: Reading, cues: Lexicon) -> list[Card]:
    """Find every name that has a line of its own, with its card and its role."""
    lines = reading.lines
    people: list[Card] = []
    parted = set()
    in_a_row = _given_names_in_a_row(reading.content, cues)
    for person in (x for line in reading.content for x in _named(line, lines, in_a_row, cues)):
        line, last = person.line, people[-1] if people else None
        above = lines[line.index - 1]
        # "Visual Arts" under a name is that person's role, not the next person.
        is_below = last and last.line is above and not last.role
        is_field = above.style != line.style or box_of([above, line])
        if is_below and is_field and not is_known_name(person.name, cues):
            continue
        # A name may run over two lines, most often a surname above a name and patronymic.
        is_alike = (above.is_title, above.box.parent) == (line.is_title, line.box.parent)
        if is_alike and above.words == 1 and not (last and last.line is above):
            whole = person_name(f"{above.text} {line.text}", cues)
            is_half = (
                line.words == 1
                and above.style == line.style
                and not (last and last.line.index == above.index - 1)
            )
            looks = above.style, line.style
            is_half = is_half or looks in parted
            if whole and (is_half or cues.pattern("patronymic").search(line.text)):
                person.name = whole
                parted.add(looks)
        people.append(person)
    people = _with_peers(people, reading, cues)
    titles = list(dict.fromkeys(person.line for person in people))
    cards = {record.title: record for record in records_at(titles, reading)}

    # A class that other cards give to a known role marks an unknown one too.
    below = (x for line in titles for x in lines[line.index + 1 : line.index + 2])
    role_classes = {x.box.names for x in below if is_role_text(x.text, cues)}
    role_classes -= {"", *(line.box.names for line in titles)}

    def beside(person: Card, side: int) -> Line | None:
        line = lines[n] if 0 <= (n := person.line.index + side) < len(lines) else None
        if person.role or not line or line in cards or not _may_be_role(line, cues):
            return None
        is_bullet = (
            line.box.tag == "li" and person.line.role != "li" and not line.box.holds(person.line)
        )
        if is_bullet and (side < 0 or not is_role_text(line.text, cues)):
            return None  # it is a point of a biography, perhaps of the person above
        card = cards[person.line].lines
        is_own = line in card and not 0 < line.level < (person.line.level or 4)
        is_caption = box_of(sorted((line, person.line), key=lambda x: x.index))
        is_loose = line in card or not (card[1:] and box_of(card))
        if UNSPACED_RUN.match(person.name) and not cues.contains("role", line.text):
            return None  # Japanese sites give a name's pronunciation below it
        is_role = is_role_text(line.text, cues) or line.box.names in role_classes
        return line if is_own or is_caption or (is_loose and is_role) else None

    def votes(side: int) -> int:
        return sum(bool((x := beside(p, side)) and is_role_text(x.text, cues)) for p in people)

    side = -1 if votes(-1) > votes(1) else 1
    for person in people:
        person.lines, person.image = cards[person.line].lines, cards[person.line].image
        if role_line := beside(person, side):
            person.role, person.role_line = role_line.text, role_line
        _check_role(person, lines, cards.keys(), side, cues)
    return people


def _check_role(
    person: Card, lines: list[Line], names: Container[Line], side: int, cues: Lexicon
) -> None:
    """Take a qualification or a sentence out of the role. The real role may be a line lower."""
    person.role = person.role.rstrip(" /|")
    if is_qualification(person.role, cues):
        person.qualification, person.role = person.role, ""
        after = max(person.line.index, (person.role_line or person.line).index) + 1
        for line in (x for x in lines[after : after + 1] if side > 0 and x not in names):
            is_role = _may_be_role(line, cues) and is_role_text(line.text, cues, 8)
            if is_role and not is_qualification(line.text, cues):
                person.role, person.role_line = line.text, line
    is_odd = word_count(person.role) > _ROLE_WORDS or bool(digits(person.role))
    is_odd = is_odd or cues.starts("first_person", person.role)
    is_short = " " not in person.role or bool(HAN_NAME.fullmatch(person.role))
    is_odd = is_odd or (is_short and is_known_name(person.role, cues))
    is_slogan = cues.contains("praise", person.role) or bool(re.search(r"\d\+", person.role))
    is_slogan = is_slogan and word_count(person.role) > _ROLE_WORDS // 2
    if is_slogan or (is_odd and not cues.contains("role", person.role)):
        person.role, person.role_line = "", None
    person.role = person.role.strip(" ,–—-\u3000")
