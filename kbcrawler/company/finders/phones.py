"""Finds the company's phone numbers, with their country code where the site shows the country."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from urllib.parse import unquote

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.places import (
    Place,
    announced,
    branch_of,
    fallback_places,
    heading_of_card,
    is_label,
    own_lines,
    with_links_parted,
    without_emoji,
)
from kbcrawler.company.finders.structured_data import contact_values
from kbcrawler.company.finders.ties import contact_keys, is_beside
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.content.opening_hours import find_clock_ranges
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import country_of
from kbcrawler.text.contacts import find_emails, find_phone_shapes, is_other_number, phone_key
from kbcrawler.text.lexicon import Lexicon, base_language
from kbcrawler.text.normalize import CAPITAL, digits, fold, has_phrase
from kbcrawler.text.words import search_spelling, word_count

MAX_PHONES = 12
# Numbers may stand under so many headings, in the footer and on the contact page.
_MOST_WITHOUT_BRANCHES = 2
# A long legal note may give an insurer's number, or a helpline's.
_SMALL_PRINT_WORDS = 40
# How many lines above a person's number the name may stand, and its most words.
_CARD_LINES, _NAME_WORDS = 30, 6
# Fewer digits, with no label, may be a postcode.
_FEWEST_DIGITS = 8
# "Call reception" says whose a number is. A longer invitation does not.
_LABEL_WORDS = 3
# What themes ship with, and what may be either made up or merely memorable.
_SAMPLE = re.compile(r"123456789|2345678901|987654321|12341234|(\d)\1{8}")
MADE_UP_PHONE = re.compile(r"(?:123456|234567|987654|876543|(\d)\1{6})\d{0,2}$|^1?555\d{7}$")
# Where one number ends and the next begins.
_BETWEEN = re.compile(
    r"(?<=\d{4}) (?=\(\d{3}\)|\d{3}[-.]\d{3}[-.]\d{4})|(?<=\d) (?=/ [(+])"
    # Markup may glue the next label to a number, as in "... 738Email:".
    rf"|(?<=24/7) |(?<=\d\d){CAPITAL}(?=[^\W\d]{{2}}|:|-[Mm])"
)
_AFTER_WHOLE_NUMBER = re.compile(r"((?:\d[ .-]?){8}\d)( ?[/–] ?| - )(?=(?:\d[ .-]?){9})")
_PHONE_SHAPED = re.compile(r"^\(?\+|\(\d{2,5}\) ?\d|^(?:1[-.])?\d{3}([-.])\d{3}\1\d{4}$")
# On a line of its own: with a trunk prefix and in groups, or grouped as in North America.
_BARE_PHONE = re.compile(
    r"(?=(?:\D*\d){9,13}$)(?:0[1-9]\d{0,4}|8[ -]?\d{3}|1[38]00)[ /–-]+\d[\d /–-]+"
    r"|\d{3} \d{3}[ -]\d{4}"
)
# A copyright's years and a Japanese postcode follow these.
_OTHER_MARKS = ("©", "〒")
_LONG_RUN = re.compile(r"\b\d(?: ?\d){15,23}\b")
_NOT_A_NAME = re.compile(r"[@?!？！。\d]")
_NO_DIRECT_LINES = {"clients", "cases", "policy", "imprint", "contact"}
_AFTER_COLON = re.compile(r"^\D{1,20}[:：] ?")
_DIALS = re.compile(r"^(?!http)|wa\.me/|whatsapp\.com/|t\.me/")
# "Phone (sales)".
_IN_BRACKETS = re.compile(r"([^(]*)\((.+)\)")
_ENDS_IN_STATE = re.compile(r"(?m), [A-Z]{2}$")
_FOUR_DIGITS, _FIVE_DIGITS = (rf"\b\d{{{n}}},? {CAPITAL}[^\W\dA-Z]" for n in (4, 5))
# For each language that several countries speak, how their addresses differ.
_POSTCODES = {
    "en": {
        "US": r"\b[A-Z]{2},? \d{5}\b",
        "GB": r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b",
        "CA": r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b",
        "AU": r"\b(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT) \d{4}\b",
    },
    "de": {"DE": _FIVE_DIGITS, "AT": _FOUR_DIGITS, "CH": _FOUR_DIGITS},
    "fr": {"FR": rf"\b\d\d ?\d{{3}},? {CAPITAL}", "BE": _FOUR_DIGITS, "CH": _FOUR_DIGITS},
    "es": {"ES": _FIVE_DIGITS, "MX": _FIVE_DIGITS},
    "it": {"IT": _FIVE_DIGITS, "CH": _FOUR_DIGITS},
    "pt": {"PT": r"\b\d{4}-\d{3}\b", "BR": r"\b\d{5}-\d{3}\b"},
    "nl": {"NL": r"\b\d{4} ?[A-Z]{2}\b", "BE": _FOUR_DIGITS},
    "ru": {"RU": ""},
}
_OFFICIAL = ("official", "de_facto_official")
# Countries' domains that are sold to anyone.
_NOT_COUNTRIES = {"IO", "CO", "AI", "ME", "TV", "CC", "FM", "LY", "SH", "TO", "WS", "GG", "SO"}
# The lists whose words may label a number. Only the first says that it is a phone.
_LABELS = ("phone", "fax", "company_number", "not_phone")


@dataclass(frozen=True)
class _Seen:
    written: str
    label: str
    reading: Reading
    quote: str
    rank: Rank
    heading: str = ""

    @property
    def key(self) -> str:
        return phone_key(self.written)

    @property
    def fact(self) -> Fact:
        return Fact(Kind.PHONE, self.written, evidence=self.reading.cite(self.quote))


@dataclass
class _Countries:
    """The countries that a site may be in, which decide how its numbers are dialled."""

    site: Site
    places: list[Place]
    addresses: list[Fact]

    def with_code(self, written: str, *, strict: bool = False) -> str | None:
        """Return the number with its country's code, or as it is if several countries fit.

        Return None if none fits. If `strict`, it must have the trunk prefix that its country has.
        """
        import phonenumbers

        forms, written = set(), search_spelling(written)
        for region in self._regions:
            try:
                number = phonenumbers.parse(written, region)
            except phonenumbers.NumberParseException:
                continue
            usual = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            is_usual = not strict or digits(usual) == digits(written)
            if phonenumbers.is_valid_number(number) and is_usual:
                national = phonenumbers.national_significant_number(number)
                prefix = len(digits(written)) - len(national)
                rest = re.sub(r"\d", "", written, count=prefix) if prefix > 0 else written
                # A freephone number cannot be dialled from abroad, but for North America's.
                types = phonenumbers.PhoneNumberType
                is_free = phonenumbers.number_type(number) in (types.TOLL_FREE, types.SHARED_COST)
                rest = rest.replace("()", "").replace("( ", "(").lstrip(" .-/")
                full = f"+{number.country_code} {rest}"
                forms.add(written if is_free and number.country_code not in (1, 7) else full)
        return written if len(forms) > 1 else next(iter(forms), None)

    @cached_property
    def _regions(self) -> set[str]:
        """The countries that the site points to, or else those that its language allows."""
        import phonenumbers
        from babel.core import get_global

        host = host_of(self.site.version.source)
        emails = (x[0] for place in self.places for y in place.lines for x in find_emails(y.text))
        endings = {x.rpartition(".")[2].upper().replace("UK", "GB") for x in (host, *emails)}
        named = endings - _NOT_COUNTRIES
        for place in self.places:
            dialled = (x.href for x in place.reading.links if x.href.startswith("tel:"))
            for text in (*dialled, *(line.text for line in place.lines)):
                if code := re.search(r"\+(\d{1,3})[\d ()-]{7}", text):
                    codes = (int(code[1][:n]) for n in (1, 2, 3))
                    named.update(map(phonenumbers.region_code_for_country_code, codes))
        language = base_language(self.site.language)
        text = "\n".join(fact.value for fact in self.addresses)
        stated = {country_of(x.value, self.site.cues.language) for x in self.addresses} - {""}
        named |= stated
        for postcodes in () if stated else (_POSTCODES.get(language, {}), _POSTCODES["en"]):
            if fitting := {region for region, x in postcodes.items() if re.search(x, text)}:
                named |= fitting
                break
        # English is written everywhere.
        spoken = {
            region
            for region, languages in get_global("territory_languages").items()
            for code, facts in languages.items()
            if base_language(code) == language != "en" and facts["official_status"] in _OFFICIAL
        }
        named &= phonenumbers.SUPPORTED_REGIONS
        is_american = self.site.cues.contains("american_state", text) or _ENDS_IN_STATE.search(text)
        spoken = spoken or ({"US"} if is_american else set())
        return named or spoken & phonenumbers.SUPPORTED_REGIONS


def find_phones(
    site: Site, places: list[Place], addresses: list[Fact], emails: list[Fact]
) -> list[Fact]:
    """Find each distinct number: in the text of `places`, or else in markup or on other pages."""
    countries = _Countries(site, places, addresses)

    def shown(places: Iterable[Place]) -> list[_Seen]:
        return [
            seen for place in places for x in place.lines for seen in _shown(place, x, countries)
        ]

    found = shown(places) or list(_unseen(places)) or shown(fallback_places(site, places))
    known = {*(seen.key for seen in found), *(x.value.lower() for x in emails)}
    found += [seen for seen in _direct_lines(places, countries, known) if seen.key not in known]
    # The site may spell a corrected number in other ways than the owner's entry does.
    corrections = site.sources.corrections
    wrong = [
        x.old for x in corrections.replacements if not x.page and digits(x.old) != digits(x.new)
    ]
    wrong += [x.text for x in corrections.removals if not x.page]
    found = [seen for seen in found if not any(seen.key in digits(text) for text in wrong)]
    given = [seen for seen in found if not _SAMPLE.search(digits(seen.written))]
    real = [seen for seen in given if not MADE_UP_PHONE.search(digits(seen.written))]
    whole = {digits(seen.written) for seen in real}

    def runs_on(seen: _Seen) -> bool:
        """Tell whether it is a known number followed by a figure, such as its extension."""
        return digits(seen.written.rpartition(" ")[0]) in whole

    real = [seen for seen in real if not runs_on(seen)]
    same: dict[str, list[_Seen]] = {}
    for seen in real or given[:1]:
        same.setdefault(seen.key, []).append(seen)
    for seen in found:
        if seen.key not in same and not runs_on(seen):
            site.sources.leave_out(seen.fact, "a theme's sample text")
    facts = []
    if len({forms[0].heading for forms in same.values()} - {""}) > _MOST_WITHOUT_BRANCHES:
        same = {key: [replace(x, label=x.label or x.heading) for x in same[key]] for key in same}
    numbers = list(same.values())
    for forms in numbers[MAX_PHONES:]:
        site.sources.leave_out(forms[0].fact, "too many numbers")
    for forms in numbers[:MAX_PHONES]:
        seen = min(forms, key=lambda seen: "+" not in seen.written)
        labelled = next((other for other in forms if other.label), seen)
        if len({x.label for x in forms} & {x.subject for x in addresses if x.subject}) > 1:
            labelled = replace(seen, label="")  # several branches share it
        evidence = dict.fromkeys(
            x for form in (seen, labelled) for x in form.reading.cite(form.quote)
        )
        value = seen.written if "+" in seen.written else countries.with_code(seen.written)
        fact = Fact(
            Kind.PHONE,
            value or seen.written,
            labelled.label,
            evidence=tuple(evidence),
            rank=seen.rank,
        )
        facts.append(fact if real else fact.doubted("the number looks made up"))
    # The company's name over its numbers tells none apart.
    names = {fold(place.company) for place in places[:1]}
    return [replace(x, subject="") if fold(x.subject) in names else x for x in facts]


def _direct_lines(places: list[Place], countries: _Countries, known: set[str]) -> Iterator[_Seen]:
    """Yield the numbers on other pages that are a person's or a department's.

    They stand on a card of the team, on a member's own page, right beside a `known` contact, or
    below a branch's address.
    """
    site = countries.site
    for first, reading in product(places[:1], () if site.is_manual else site.pages):
        numbered = {x for x in reading.content if not x.is_prose and find_phone_shapes(x.text)}
        if not numbered or reading.topics & _NO_DIRECT_LINES:
            continue
        place = replace(first, reading=reading, rank=Rank.PAGE)
        is_team = "team" in reading.topics | site.folder_topics(reading.page)
        for line in (x for x in own_lines(reading.content, site, first.company) if x in numbered):
            name = _card_name(line, reading, site)
            if is_beside(line, reading, known) or (name and is_team):
                for seen in _shown(place, line, countries):
                    yield replace(seen, label=name or seen.label, heading="")
            elif branch := _branch_above(line, reading, countries.addresses):
                for seen in _shown(place, line, countries):
                    yield replace(seen, label=branch.subject, heading="")


def _branch_above(line: Line, reading: Reading, addresses: list[Fact]) -> Fact | None:
    """Return the one of several known addresses that ends on the line above."""
    above = " ".join(x.text for x in reading.lines[max(0, line.index - 2) : line.index])
    branches = addresses if addresses[1:] and digits(above) else []
    return next((x for x in branches if x.subject and has_phrase(fold(above), fold(x.value))), None)


def _card_name(line: Line, reading: Reading, site: Site) -> str:
    """Return the heading above a line if it is short, and no page's or topic's name."""
    above = reversed(reading.lines[max(0, line.index - _CARD_LINES) : line.index])
    headings = (x for x in above if x.level and not site.is_name_of("contact", x.text))
    titles = (x for x in headings if not is_label(x.text, site.cues))
    title = next(titles, None)
    if title and title.text.endswith((":", "：")):  # it names a field, and a higher one the card
        higher = (x for x in reversed(reading.lines[: title.index]) if 0 < x.level < title.level)
        title = next(higher, None)
    if not title or title.words > _NAME_WORDS:
        return ""
    is_speech = any(site.cues.contains(x, title.text) for x in ("first_person", "call_to_action"))
    is_other = is_speech or _NOT_A_NAME.search(title.text) or site.topics_of_name(title.text)
    return "" if is_other else title.text


def _parted(run: re.Match[str]) -> str:
    """Set a mark between two numbers in the same groups that only a space parts."""
    groups = run[0].split()
    first, second = groups[: len(groups) // 2], groups[len(groups) // 2 :]
    is_pair = list(map(len, first)) == list(map(len, second))
    return f"{' '.join(first)}|{' '.join(second)}" if is_pair else run[0]


def _kind_of_label(label: str, cues: Lexicon) -> str:
    """Return the list of the last cue word in a label, or "". "Tel/Fax" is a phone's."""
    # "T" and "P" are labels only right before the number.
    label = re.sub(r"(?i)\b[tp]\b(?=\W+\w\w|/m\b)", "", label)
    found = sorted(
        (end, name != "phone", name) for name in _LABELS for _, end in cues.spans(name, label)
    )
    names = [name for _, _, name in found]
    if names[-2:] == ["phone", "fax"] and found[-1][0] - found[-2][0] <= 2 and not digits(label):
        return "phone"
    return "fax" if fold(label) == "f" else names[-1] if names else ""


def _is_fax(number: re.Match[str], line: Line, cues: Lexicon) -> bool:
    """Tell a fax by the word after it."""
    after = line.text[number.end() :]
    return cues.equals("fax", after.partition(")")[0]) and ":" not in after


def _with_paired_brackets(lead: str, number: str) -> tuple[str, str]:
    """Give a number the bracket on its label, as in "Phone(555)", or drop a lone one."""
    if ")" not in number:
        return lead, number.lstrip("(")
    return (lead[:-1], f"({number}") if lead.endswith("(") else (lead, number)


def _label_line(line: Line, reading: Reading) -> tuple[Line, bool]:
    """Return the line that may label this one, and whether it is a cell of the same row."""
    cell = line.box.cell
    row = reading.lines[cell.parent.start : cell.start] if cell and cell.parent else []
    labels = [x for x in row if not find_phone_shapes(x.text) and x.words <= 8]
    return (labels[-1], True) if labels else (reading.lines[line.index - 1], False)


def _shown(place: Place, line: Line, countries: _Countries) -> Iterator[_Seen]:
    """Yield the numbers that are phones by their link, their label or their shape."""
    reading, cues = place.reading, countries.site.cues
    if line.words > _SMALL_PRINT_WORDS and not cues.contains("contact_call", line.text):
        return
    start, kind = 0, ""
    previous, is_in_row = _label_line(line, reading)
    drawn = announced(line, reading, cues)
    text = with_links_parted(line.text, line, "|").replace("_", " ")
    parted = _AFTER_WHOLE_NUMBER.sub(lambda x: x[1] + "|" * len(x[2]), text)
    for found in find_phone_shapes(_LONG_RUN.sub(_parted, _BETWEEN.sub("|", parted)))[
        : 2 * MAX_PHONES
    ]:
        lead, written = _with_paired_brackets(line.text[start : found.start()], found[0])
        if fold(lead):
            kind = _kind_of_label(" ".join(lead.split()[-4:]), cues)
        elif not start and (is_in_row or previous.words <= 3) and not digits(previous.text):
            kind = _kind_of_label(previous.text, cues)
        if not (kind or start) and drawn == "phone" and not is_other_number(written):
            kind = drawn
        is_first, start = not start, found.end()
        is_other = lead.rstrip().endswith(_OTHER_MARKS) or len(written) < 8
        if is_other or (is_other_number(written) and kind != "phone"):
            continue
        if any(hours[0] == written for hours in find_clock_ranges(written)):
            continue
        seen = _Seen(written, "", reading, line.text, place.rank)
        is_named = kind == "phone" and fold(lead)
        is_fax = (drawn == "fax" and not line.links) or _is_fax(found, line, cues)
        if kind == "fax" or (is_fax and not is_named):
            countries.site.sources.leave_out(seen.fact, "a fax number")
        elif kind == "phone" or (not kind and _is_phone(written, line, reading, countries)):
            name = without_emoji(lead).strip(" :：-–|") if is_first and line.words <= 8 else ""
            name = name or (previous.text.rstrip(":：") if is_in_row else "")
            is_worded = line.is_link or word_count(name) > _LABEL_WORDS
            is_call = is_worded and cues.starts("call_to_action", name)
            is_call |= any(x.text in name for x in line.links)
            # Lower case with no colon after it is a sentence that runs into the number.
            is_call |= " " in name and lead.endswith(f"{name} ") and name.split()[-1].islower()
            is_plain = (len(name) == 1 or is_label(name, cues)) and not cues.contains(
                "mobile", name
            )
            is_plain |= any(name in x.value for x in countries.addresses)
            if is_call or is_plain or _NOT_A_NAME.search(name):
                name = branch_of(line, reading, countries.addresses)
            if (inner := _IN_BRACKETS.fullmatch(name)) and is_label(inner[1], cues):
                name = inner[2]
            yield replace(seen, label=name, heading=heading_of_card(line, reading, cues))


def _is_phone(written: str, line: Line, reading: Reading, countries: _Countries) -> bool:
    """Tell whether a number with no label is a phone."""
    dialled = (unquote(x.href) for x in line.links if _DIALS.search(x.href))
    is_linked = any(phone_key(written) in digits(href) for href in dialled)
    is_alone = fold(line.text) == fold(written)
    if is_linked or _PHONE_SHAPED.search(written) or (is_alone and _BARE_PHONE.fullmatch(written)):
        return True
    is_in_address = any(written in fact.value for fact in countries.addresses)
    # Alone on its line, next to an e-mail address or a postal one.
    near = (x.text for x in reading.lines[max(0, line.index - 1) : line.index + 2])
    quoted = {x for fact in countries.addresses for x in fact.evidence[0].quote.split("\n")}
    is_beside = is_alone and len(digits(written)) >= _FEWEST_DIGITS
    is_beside &= any(find_emails(x) or x in quoted for x in near)
    if is_beside and not (is_in_address or written.isdigit()):
        return True
    # Digits in one run may be any number, unless they are a field among contacts.
    others = reading.lines[max(0, line.index - 1) : line.index]
    is_field = _AFTER_COLON.sub("", line.text) == written and any(map(contact_keys, others))
    is_set_apart = is_alone or is_field or not written.isdigit()
    return is_set_apart and not is_in_address and bool(countries.with_code(written, strict=True))


def _unseen(places: list[Place]) -> Iterator[_Seen]:
    """Yield numbers that are only in structured data, in a call button, or behind a bare link."""
    for place in places:
        reading = place.reading
        buttons = [
            link.text
            for link in reading.links
            if link.href.startswith("tel:") and phone_key(link.href) in digits(link.text)
        ]
        blind = [x.href for x in reading.links if x.href.startswith("tel:") and not digits(x.text)]
        for quote in (*contact_values(reading, "telephone"), *buttons[:1], *blind):
            for found in find_phone_shapes(unquote(quote).removeprefix("tel:"))[:1]:
                yield _Seen(found[0], "", reading, quote, Rank.PAGE)
