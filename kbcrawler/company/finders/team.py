"""Finds the people who work for the company.

A name alone proves nothing: it may be a customer's, an author's or a product's. A person is stated
when independent signs agree: a known name, a role beside it, a place on the team's page, a text
about them, or other people in the same row of cards.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from itertools import chain, takewhile

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.emails import PLACEHOLDER_EMAIL, is_foreign_email
from kbcrawler.company.finders.person_names import (
    HAN_NAME,
    find_names,
    is_known_name,
    is_namesake,
    person_name,
    plain_name,
)
from kbcrawler.company.finders.places import own_lines
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.outline import is_action, is_testimonial, marked, titled, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.records import TITLE_WORDS, box_of, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Image, Line
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import CAPITAL, UNSPACED_RUN, digits, fold, has_phrase, strip_accents
from kbcrawler.text.sentences import ends_sentence, opening, sentences
from kbcrawler.text.words import is_stop_word, word_count

_SEPARATOR = re.compile(r" ?[(（]|[)）]|, | [-–—|/·•] | [–—]| ?: |[：、／｜]")
_CONTACT_DETAIL = re.compile(r"[@©]|\d{3}[ -]\d|\d{6}|: ")
_INITIALISM = re.compile(r"[A-Z]{2,5}")
_FIRST_WORD = re.compile(rf"{CAPITAL}\w+(?![\w'’-])")
# Whoever founded a company before 1970 has hardly stayed.
_LONG_AGO = re.compile(r"\b1(?:[6-8]\d|9[0-6])\d\b")
# "Head of Sales and Marketing". More words than this beside a name are a sentence.
_ROLE_WORDS = 6
_SENTENCE_WORDS = 45
_BACKGROUND_WORDS = 30
# A company introduces its people near the top of a page.
_OPENING_LINES = 80
# Where this share of the names in a row of cards are people, so are the rest.
_PEER_SHARE = 0.25
# A legal notice goes on from its officers to the editor and the web designer.
_OFFICER_LINES = 4
_OWN_PAGES = ("team", "about", "home", "contact", "imprint")


@dataclass(eq=False)
class _Person:
    """A name on a page, with the rest of its card."""

    line: Line
    name: str
    role: str = ""
    role_line: Line | None = None
    card: list[Line] = field(default_factory=list)
    image: Image | None = None

    @property
    def prose(self) -> list[Line]:
        below = [x for x in self.card if x.index > self.line.index and x is not self.role_line]
        return [x for x in takewhile(lambda x: not x.level, below[:6]) if x.is_prose]


def find_people(site: Site, company: str) -> list[Fact]:
    """Find the team: first those who are listed, then those whom a sentence introduces."""
    pages = site.about(*_OWN_PAGES)
    others = [x for x in site.pages if not (x.topics or "services" in site.folder_topics(x.page))]
    profiles = [site.open(x) for topics, below in site.folders if "team" in topics for x in below]
    facts = [fact for page in (*pages, *others) for fact in _listed(page, site, company)]
    facts += [fact for page in profiles for fact in _profile(page, site)]
    facts += [fact for page in site.about("home") for fact in _structured(page, site.cues)]
    mentioned = [fact for page in pages for fact in _introduced(page, site, company)]
    mentioned += [fact for page in pages for fact in _officers(page, site.cues)]
    return _one_spelling(facts, [*mentioned, *_principals(site, company)], site.cues)


def _is_role(text: str, cues: Lexicon, words: int = _ROLE_WORDS) -> bool:
    return word_count(text) <= words and cues.contains("role", text)


def _may_be_role(line: Line, cues: Lexicon) -> bool:
    if line.words > TITLE_WORDS or ends_sentence(line.text) or _CONTACT_DETAIL.search(line.text):
        return False
    is_label = cues.equals("profile_label", line.text) or is_action(line, cues)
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
    parts = [part.strip() for part in _SEPARATOR.split(text) if fold(part)]
    while parts[1:] and not cues.without("credential", parts[1].replace(".", "")):
        parts[:2] = [f"{parts[0]}, {parts[1]}"]
    names = [person_name(part.partition(",")[0], cues) for part in parts]
    if parts and names[0]:
        name = parts[0][parts[0].index(names[0]) :]
        if any(names[2:]) and _is_role(parts[1], cues):
            return [(x, role) for x, role in zip(names, parts[1:], strict=False) if x]
        rest = text.partition(name)[2].strip(" ,:：、／｜|/·•–—-")
        rest = rest[1:-1] if rest[:1] in "(（" and rest[-1:] in ")）" else rest
        is_sentence = ends_sentence(rest) and word_count(rest) > _ROLE_WORDS
        if is_sentence or _CONTACT_DETAIL.search(rest):
            return [(name, parts[1])] if parts[1:] and _is_role(parts[1], cues) else []
        return [] if any(x and is_known_name(x, cues) for x in names[1:2]) else [(name, rest)]
    if parts[1:] and names[1] and _is_role(parts[0], cues, 4):
        return [(name, parts[0]) for name in takewhile(bool, names[1:]) if name]
    # With no mark between them, the role's own words show where the name ends.
    if not _is_role(text, cues, 2 * _ROLE_WORDS) or ends_sentence(text):
        return []
    text = next((part for part in reversed(parts) if cues.contains("role", part)), "")
    cuts = [n for n in range(2, len(text)) if text[n] == " " or UNSPACED_RUN.match(text, n)]
    for role, name in [(text[:n], text[n:]) for n in cuts] + [(text[n:], text[:n]) for n in cuts]:
        role, name = role.strip(), name.strip()
        is_name = person_name(name, cues) == name and is_known_name(name, cues)
        if is_name and _is_role(role, cues, 4) and _ends_with_role(role, cues):
            return [(name, role)]
    return []


def _ends_with_role(text: str, cues: Lexicon) -> bool:
    return any(end == len(fold(text).split()) for _, end in cues.spans("role", text))


def _named(line: Line, lines: list[Line], cues: Lexicon) -> list[_Person]:
    if line.words > TITLE_WORDS or line.role in ("button", "label", "pre") or line.text[-1] == ",":
        return []
    if found := _split(line, cues):
        return [_Person(line, name, role) for name, role in found]
    # A first name alone, or a surname that is also a trade, needs a role below it.
    is_first_name = line.words == 1 and line.is_title and is_known_name(line.text, cues)
    below = lines[line.index + 1 : line.index + 2] if line.words <= 3 else []
    if is_first_name or any(_is_role(x.text, cues) and not _split(x, cues) for x in below):
        name = person_name(line.text, cues, has_role=True)
        return [_Person(line, name)] if name else []
    return []


def _people_in(reading: Reading, cues: Lexicon) -> list[_Person]:
    """Every name that has a line of its own, with its card and its role."""
    lines = reading.lines
    people: list[_Person] = []
    parted = set()
    for person in (x for line in reading.content for x in _named(line, lines, cues)):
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
    titles = list(dict.fromkeys(person.line for person in people))
    cards = {record.title: record for record in records_at(titles, reading)}

    # A class that other cards give to a known role marks an unknown one too.
    below = (x for line in titles for x in lines[line.index + 1 : line.index + 2])
    role_classes = {x.box.names for x in below if _is_role(x.text, cues)}
    role_classes -= {"", *(line.box.names for line in titles)}

    def beside(person: _Person, side: int) -> Line | None:
        line = lines[n] if 0 <= (n := person.line.index + side) < len(lines) else None
        if person.role or not line or line in cards or not _may_be_role(line, cues):
            return None
        card = cards[person.line].lines
        is_own = line in card and not 0 < line.level < (person.line.level or 4)
        is_caption = box_of(sorted((line, person.line), key=lambda x: x.index))
        is_loose = line in card or not (card[1:] and box_of(card))
        if UNSPACED_RUN.match(person.name) and not cues.contains("role", line.text):
            return None  # Japanese sites give a name's pronunciation below it
        is_role = _is_role(line.text, cues) or line.box.names in role_classes
        return line if is_own or is_caption or (is_loose and is_role) else None

    def votes(side: int) -> int:
        return sum(bool((x := beside(p, side)) and _is_role(x.text, cues)) for p in people)

    side = -1 if votes(-1) > votes(1) else 1
    for person in people:
        person.card, person.image = cards[person.line].lines, cards[person.line].image
        if role_line := beside(person, side):
            person.role, person.role_line = role_line.text, role_line
        is_odd = word_count(person.role) > _ROLE_WORDS or digits(person.role)
        is_odd = is_odd or cues.starts("first_person", person.role)
        if is_odd and not cues.contains("role", person.role):
            person.role, person.role_line = "", None
    return people


def _team_lines(reading: Reading, cues: Lexicon) -> set[Line]:
    """The lines that the page itself says are about the team."""
    if "team" in reading.topics:
        return set(reading.content)
    titles = titled(reading, "team_title", cues)
    sections = [section for title, section in titles if title.is_title or reading.topics]
    roles = titled(reading, "role", cues) if reading.topics else ()
    sections += [section for x, section in roles if x.level and cues.equals("role", x.text)]
    if "imprint" in reading.topics:
        sections = [section[:_OFFICER_LINES] for section in sections]
    return {line for section in (*sections, *marked(reading, "team", cues)) for line in section}


def _praise(reading: Reading, cues: Lexicon) -> set[Line]:
    return {line for _, section in titled(reading, "reviews_title", cues) for line in section}


def _is_sample(lines: list[Line], cues: Lexicon) -> bool:
    """A theme's sample person comes with its sample text or address."""
    return any(
        cues.contains("theme_text", line.text)
        or any(PLACEHOLDER_EMAIL.search(email) for email in EMAIL.findall(line.text))
        for line in lines
    )


def _is_described(person: _Person, cues: Lexicon) -> bool:
    """The text below names the person again, which a customer's praise does not."""
    words = [word for word in plain_name(person.name, cues).split() if len(word) > 2]
    return any(set(words) & set(fold(line.text).split()[:8]) for line in person.prose[:1])


def _is_customer(person: _Person, is_team: bool, company: str, cues: Lexicon) -> bool:
    """A customer's card has praise in it, or names another employer."""
    below = " ".join(line.text for line in person.card if 0 <= line.index - person.line.index < 4)
    if not is_team and any(is_foreign_email(x, company) for x in EMAIL.findall(below)):
        return True
    if fold(company) and has_phrase(fold(person.role), fold(company).split()[0]):
        return False
    if re.search(rf"(?: {cues.regex('works_at')} | @ ?){CAPITAL}", person.role):
        return not cues.contains("role", person.role.rpartition(" ")[2])
    if cues.pattern("meet").match(person.line.text) or _is_described(person, cues):
        return False
    # Builders' testimonial widgets also serve as a portrait with a caption.
    if is_team:
        return is_testimonial(person.line) and any(line.is_prose for line in person.card[:4])
    employer = re.search(rf"(?:, | [-–|/] | of )({CAPITAL}.*)", person.role)
    is_employed = bool(employer and not cues.contains("role", employer[1]))
    return is_employed or any(map(is_testimonial, [person.line, *person.card[:4]]))


def _listed(reading: Reading, site: Site, company: str) -> Iterator[Fact]:
    """The people in cards, rows and lists."""
    cues = site.cues
    prose = [line for line in reading.content if line.is_prose]
    if 2 * sum(_is_sample([line], cues) for line in prose) >= max(3, len(prose)):
        return
    people = _people_in(reading, cues)
    team = _team_lines(reading, cues) if people else set()
    praised = _praise(reading, cues) if people else set()
    rows: dict[tuple[object, int, str, bool], list[_Person]] = defaultdict(list)
    for person in people:
        line = person.line
        if _is_sample(person.card[:6], cues):
            site.sources.leave_out(_fact(person, reading, site), "a theme's sample text")
        elif line not in praised and not _is_customer(person, line in team, company, cues):
            holder = line.box.parent.names.partition(" ")[0] if line.box.parent else ""
            holder = "" if any(map(str.isdigit, holder)) else holder
            rows[line.style, line.box.depth, holder, line in team].append(person)
    kept = [
        x
        for (*_, is_team), row in rows.items()
        for x in _staff(row, is_team, reading, site, company)
    ]
    for person in sorted(kept, key=lambda person: person.line.index):
        yield _fact(person, reading, site)


def _staff(
    row: list[_Person], is_team: bool, reading: Reading, site: Site, company: str
) -> list[_Person]:
    """Those of a row of names who work here. `is_team` says that the page calls it a team."""
    cues = site.cues
    row = [x for x in row if is_team or not any(has_money(line.text) for line in x.card[:4])]
    is_shown = _is_shown_in_team if is_team else _is_shown_elsewhere
    family = {x for x in row if is_namesake(x.name, company) and is_known_name(x.name, cues)}
    sure = family | {x for x in row if is_shown(x, len(row), reading, cues)}
    # A page on no known topic may cite an author or name a partner, but seldom several alike.
    if not reading.topics and len(sure) < 2 and not (sure and site.is_in_menu(reading.page)):
        return [x for x in row if x in family]
    if len(sure) >= _PEER_SHARE * len(row) and (is_team or len(sure) > 1):
        return [x for x in row if x in sure or x.role or x.prose or is_known_name(x.name, cues)]
    return [x for x in row if x in sure]


def _has_role(person: _Person, cues: Lexicon) -> bool:
    """A role or a credential stands beside the name, or "Oona is a dentist" below "Oona Pell"."""
    first, *rest = fold(person.name).split()
    text = "".join(fold(line.text) for line in person.prose[:1])
    goes_on = rest and text.startswith(f"{first} ") and rest[0] not in text.split()[:3]
    is_qualified = "," in person.name or bool(_INITIALISM.fullmatch(person.role))
    return is_qualified or cues.contains("role", f"{person.role} {text if goes_on else ''}")


def _is_shown_in_team(person: _Person, peers: int, reading: Reading, cues: Lexicon) -> bool:
    if not is_known_name(person.name, cues):
        # "Farmer Ann Lee", above a text that starts with "Ann".
        first = "".join(line.text.partition(" ")[0] for line in person.prose[:1])
        if first in person.name.split()[1:-1] and is_known_name(first, cues):
            return True
        is_whole = " " in person.name
        return is_whole and _has_role(person, cues) and bool(reading.topics & {"team", "about"})
    is_named = (peers > 1 or person.line.is_title) if " " in person.name else peers > 2
    return is_named or _is_described(person, cues) or _has_role(person, cues)


def _is_shown_elsewhere(person: _Person, peers: int, reading: Reading, cues: Lexicon) -> bool:
    is_about, is_whole = "about" in reading.topics, " " in person.name
    is_described = is_whole and _is_described(person, cues)
    if not is_known_name(person.name, cues):
        return is_about and is_described and _has_role(person, cues)
    if "imprint" in reading.topics or not (reading.topics or peers > 1):
        return False
    text = "".join(line.text for line in person.prose[:1])
    is_portrayed = person.image and has_phrase(fold(person.image.alt), fold(person.name))
    is_self = is_whole and peers == 1 and (is_portrayed or cues.contains("singular", text))
    if (is_about and is_self) or (is_described and (reading.topics or _has_role(person, cues))):
        return True
    if peers == 1 and reading.topics & {"about", "contact"}:
        return _has_role(person, cues)
    # Elsewhere, a name and role beside a paragraph that is not about them sign a customer's praise.
    above = reading.lines[max(0, person.line.index - 1)]
    is_signature = above.is_prose and (above in person.card or not person.line.is_title)
    is_vague = text and "home" in reading.topics and not cues.contains("role", text)
    is_praise = is_vague or cues.contains("we", text)
    return _has_role(person, cues) and not is_signature and not is_praise


def _background(text: str, cues: Lexicon) -> str:
    first = opening(text, _BACKGROUND_WORDS, 1)
    is_personal = cues.contains("private", first) or cues.contains("singular", text)
    is_fit = word_count(first) <= 2 * _BACKGROUND_WORDS and not _CONTACT_DETAIL.search(first)
    return first if is_fit and not (is_personal or first[:1].islower()) else ""


def _fact(person: _Person, reading: Reading, site: Site) -> Fact:
    # In a flat list, the paragraph after a plain line may be about someone else.
    is_own = person.line.is_title or person.role_line or not person.role
    prose = person.prose[:1] if is_own or _is_described(person, site.cues) else []
    below = reading.lines[person.line.index + 1 :][:1]
    prose = prose or [x for x in below if x in person.card and ends_sentence(x.text) and is_own]
    background = "".join(_background(line.text, site.cues) for line in prose)
    evidence = reading.cite(person.line, person.role_line or "", background)
    if person.name not in person.line.text:
        evidence += reading.cite(person.name)
    rank = site.rank(reading, "team")
    return Fact(Kind.PERSON, person.role, person.name, background, evidence=evidence, rank=rank)


def _profile(reading: Reading, site: Site) -> Iterator[Fact]:
    """A page below the team's that is titled with a name."""
    name = person_name(site.name_of(reading).partition(",")[0], site.cues)
    if not name:
        return
    person = next((x for x in _people_in(reading, site.cues) if x.name.startswith(name)), None)
    if person and not site.cues.contains("role", person.role):
        person.role, person.role_line = "", None
    if person and (
        person.role or is_known_name(name, site.cues) or _is_described(person, site.cues)
    ):
        yield _fact(person, reading, site)
    elif is_known_name(name, site.cues):
        yield Fact(Kind.PERSON, subject=name, evidence=reading.cite(name))


def _structured(reading: Reading, cues: Lexicon) -> Iterator[Fact]:
    for node in organizations(reading):
        for member in (*nested(node, "founder"), *nested(node, "employee")):
            for name in strings(member.get("name"))[:1]:
                if person_name(name, cues):
                    role = "".join(strings(member.get("jobTitle"))[:1])
                    yield Fact(Kind.PERSON, role, name, evidence=reading.cite(name, role))


def _introduced(reading: Reading, site: Site, company: str) -> Iterator[Fact]:
    """People in running text. The sentence must be about this company, not a method's inventor."""
    cues = site.cues
    if not reading.topics & {"team", "about", "home"}:
        return
    team = _team_lines(reading, cues)
    for line in reading.content[:_OPENING_LINES]:
        if line.words < 5 or is_testimonial(line) or _is_sample([line], cues):
            continue
        for n, text in enumerate(sentences(line.text)):
            is_ours = cues.contains("we", text) or has_phrase(fold(text), fold(company))
            cue = cues.pattern("introduces").search(text)
            says_i = cues.contains("singular", text)
            last_end = cue.end() if cue and (is_ours or says_i) else -1
            is_fit = word_count(text) <= _SENTENCE_WORDS and not _LONG_AGO.search(text)
            for start, end in find_names(text, cues, company) if is_fit else ():
                name, before, after = text[start:end], text[:start], text[end:]
                # The name follows "founded by", or another name that does.
                gap = text[last_end:start]
                follows = 0 <= last_end <= start and not cues.without("conjunction", gap)
                opens = not n and (not before or cues.pattern("meet").fullmatch(before))
                is_bio = opens and line.is_prose and line in team
                has_role = _ends_with_role(before, cues) or (
                    after[:1] == "," and cues.contains("role", " ".join(after.split()[1:4]))
                )
                is_staff = has_role and is_ours and reading.topics != {"home"}
                if (follows or is_bio or is_staff) and after[:1] not in "'’":
                    last_end = end
                    above = reading.lines[max(0, line.index - 1)]
                    is_titled = is_bio and above.level and _is_role(above.text, cues, 4)
                    role = above.text if is_titled else ""
                    detail = "" if role or cues.contains("private", text) else text
                    yield Fact(Kind.PERSON, role, name, detail, evidence=reading.cite(role, text))


def _officers(reading: Reading, cues: Lexicon) -> Iterator[Fact]:
    """A legal notice or a company profile: "Managing directors: A, B", on one line or two."""
    lines = reading.content
    for line, below in zip(lines, [*lines[1:], None], strict=False):
        label = cues.pattern("officers").match(line.text)
        holder = line if label and label.end() < len(line.text) else below
        if not label or not holder or holder.words > TITLE_WORDS:
            continue
        role = label[0].rstrip(":： ") if cues.contains("role", label[0]) else ""
        text = holder.text[label.end() if holder is line else 0 :].rstrip(".")
        for part in re.split(rf"{_SEPARATOR.pattern}| (?:{cues.regex('conjunction')}|&) ", text):
            name = part.strip()
            is_han = HAN_NAME.fullmatch(name) and len(name) > 2 and not cues.contains("role", name)
            is_name = person_name(name, cues, has_role=" " in name) == name
            is_field = "imprint" in reading.topics and (":" in label[0] or holder is below)
            if is_han or (is_name and (is_field or is_known_name(name, cues))):
                yield Fact(Kind.PERSON, role, name, evidence=reading.cite(line, holder))


def _role_beside(text: str, start: int, end: int, cues: Lexicon) -> str:
    """The role in "Owner: Ann Lee" or "Ann Lee, owner"."""
    before = _SEPARATOR.split(text[:start].rstrip(" ,:：|·–—-"))[-1:]
    after = _SEPARATOR.split(text[end:].rstrip("."))
    near = [*after[1:2], *before] if not after[0].strip() else before
    return next((x.strip() for x in near if _is_role(x, cues, 3)), "")


def _own_texts(reading: Reading, site: Site, company: str) -> Iterator[str]:
    """The first texts of a page that speak for the company, and not for a customer or a host."""
    praise = _praise(reading, site.cues)
    lines = [x for x in reading.content[:_OPENING_LINES] if x not in praise]
    lines += [x for x in reading.lines if "©" in x.text]
    yield from (reading.site_name, reading.title, reading.description)
    yield from (x.text for x in own_lines(lines, site, company) if not is_testimonial(x))


def _principals(site: Site, company: str) -> Iterator[Fact]:
    """People who have no card, such as a sole practitioner.

    One sign must show a person at work, since a school may be named after a poet. Another must tie
    the name to the company, since a page may quote a doctor.
    """
    cues = site.cues
    texts = {x: list(_own_texts(x, site, company)) for x in site.about(*_OWN_PAGES, "policy")}
    prose = [text for x in site.about("home", "about") for text in texts[x]]
    singular = sum(cues.contains("singular", text) for text in prose)
    says_i = 2 * singular > max(1, sum(cues.contains("we", text) for text in prose))
    common = set(re.findall(r"\w+", " ".join(prose)))
    brands = [text for x in site.about("home") for text in texts[x][:2]]
    brands += [text for text in prose if "©" in text]
    brands += [line.text for x in site.about("home") for line in x.lines if line.level == 1][:1]
    links = (link.href for x in texts for link in x.links if link.href.startswith("mailto:"))
    emails = EMAIL.findall(" ".join(chain(links, *texts.values())))
    mailboxes = " ".join(x for x in emails if not is_foreign_email(x, company)).lower()
    by_voice: list[tuple[int, Fact]] = []
    for reading, text in ((x, text) for x in texts for text in texts[x]):
        selves = {found.end() for found in cues.pattern("i_am").finditer(text)}
        is_legal = not reading.topics.isdisjoint(("imprint", "contact"))
        for start, end in find_names(text, cues):
            name, role = text[start:end], _role_beside(text, start, end, cues)
            # A word that the site also has in lower case is a trade: "Ann Lee Coaching".
            while name.count(" ") > 1 and name.split()[-1].lower() in common:
                name = name.rpartition(" ")[0]
            plain = plain_name(name, cues)
            surname = plain.split()[-1]
            is_trade = (surname in common or is_stop_word(surname)) and plain in fold(company)
            around = " ".join(text[:start].split()[-1:] + text[end:].split()[:1])
            if is_trade or cues.contains("street", around):
                continue
            is_brand = any(has_phrase(fold(strip_accents(x)), plain) for x in brands)
            has_mailbox = any(len(word) > 3 and word in mailboxes for word in plain.split())
            is_liable = (is_legal and text == name) or ("imprint" in reading.topics and role != "")
            ties = is_brand + has_mailbox + is_liable + is_namesake(name, company)
            is_titled = cues.pattern("honorific").match(name) and is_brand
            # A name that stands alone, where the site's name or its mailbox has more words.
            is_owner = is_liable and (is_brand or has_mailbox) and fold(name) != fold(company)
            fact = Fact(Kind.PERSON, role, name, evidence=reading.cite(name, role))
            if (role and ties) or is_titled or is_owner or (start in selves and (ties or says_i)):
                yield fact
            elif says_i and ties:
                by_voice.append((ties, fact))
        for start in selves if says_i and "policy" not in reading.topics else ():
            first = _FIRST_WORD.match(text, start)
            if first and is_known_name(first[0], cues) and first[0].lower() not in common:
                by_voice.append((0, Fact(Kind.PERSON, "", first[0], evidence=reading.cite(text))))
    # Only one person says "I".
    yield from (fact for _, fact in nlargest(1, by_voice, key=lambda pair: pair[0]))


def _one_spelling(listed: list[Fact], mentioned: list[Fact], cues: Lexicon) -> list[Fact]:
    """Give "Dr Ann B. Lee" and "Ann Lee" the first one's name, so that they are merged."""
    firsts: dict[str, list[tuple[set[str], Fact]]] = defaultdict(list)
    facts = []
    for n, fact in enumerate([*listed, *mentioned]):
        words = set(plain_name(fact.subject, cues).split())
        known = (pair for word in sorted(words) for pair in firsts[word][:20])
        same = next((x for other, x in known if words <= other or other <= words), None)
        if same is None:
            facts.append(fact)
            for word in words:
                firsts[word].append((words, fact))
        elif n < len(listed):
            is_apart = same.source == fact.source and "" != same.value != fact.value != ""
            is_apart &= plain_name(same.subject, cues) != plain_name(fact.subject, cues)
            renamed = replace(fact, subject=same.subject, evidence=same.evidence + fact.evidence)
            facts.append(fact if is_apart else renamed)
    return facts
