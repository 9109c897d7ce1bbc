"""Reads the phone numbers in one line, each with the label that says whose it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.dialling import Countries
from kbcrawler.company.finders.places import (
    NOT_A_NAME,
    Place,
    announced,
    branch_of,
    heading_of_card,
    is_label,
    with_links_parted,
    without_emoji,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.content.opening_hours import find_clock_ranges
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import (
    find_phone_shapes,
    is_other_number,
    is_whole_phone,
    phone_key,
)
from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon
from kbcrawler.text.normalize import CAPITAL, digits, fold
from kbcrawler.text.words import word_count

# A long legal note may give an insurer's number, or a helpline's.
_SMALL_PRINT_WORDS = 40
_MOST_IN_LINE = 24
# In words: a longer line is more than a label and its number.
_LABELLED_WORDS = 8
# Fewer digits, with no label, may be a postcode.
_FEWEST_DIGITS = 8
# "Call reception" says whose a number is. A longer invitation does not.
_LABEL_WORDS = 3
# Where one number ends and the next begins.
_BETWEEN = re.compile(
    r"(?<=\d{4}) (?=\(\d{3}\)|\d{3}[-.]\d{3}[-.]\d{4})|(?<=\d) (?=/ [(+])|(?<=\d)/(?=\+)"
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
_FIELD_NAME = re.compile(r"^\D{1,20}(?:[:：] ?| )")
_DIALS = re.compile(r"^(?!http)|wa\.me/|whatsapp\.com/|t\.me/")
# "Phone (sales)".
_IN_BRACKETS = re.compile(r"([^(]*)\((.+)\)")
# The lists whose words may label a number. Only the first says that it is a phone.
_LABELS = ("phone", "fax", "company_number", "post_box", "not_phone")


@dataclass(frozen=True)
class Seen:
    """A phone number as one line of a page writes and labels it."""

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


def _numbers(line: Line) -> list[re.Match[str]]:
    """Find a line's numbers, after setting a mark where one ends and the next begins."""
    text = with_links_parted(line.text, line, "|").replace("_", " ")
    text = _AFTER_WHOLE_NUMBER.sub(lambda x: x[1] + "|" * len(x[2]), text)
    return find_phone_shapes(_LONG_RUN.sub(_parted, _BETWEEN.sub("|", text)))[:_MOST_IN_LINE]


def phones_in(place: Place, line: Line, countries: Countries) -> Iterator[Seen]:
    """Yield the numbers that are phones by their link, their label or their shape."""
    reading, cues = place.reading, countries.site.cues
    if line.words > _SMALL_PRINT_WORDS:
        return
    start, kind = 0, ""
    previous, is_in_row = _label_line(line, reading)
    drawn = announced(line, reading, cues)
    for found in _numbers(line):
        lead, written = _with_paired_brackets(line.text[start : found.start()], found[0])
        caption = previous.text if is_in_row else ""
        if fold(lead):
            kind = _kind_of_label(" ".join(lead.split()[-4:]), cues)
            # A field's label may be in another language than the site's.
            is_field = lead.rstrip().endswith((":", "：")) and len(fold(lead).split()) == 1
            kind = kind or (_kind_of_label(lead, ANY_LANGUAGE) if is_field else "")
        elif not start and (is_in_row or previous.words <= 3) and not digits(previous.text):
            kind = _kind_of_label(previous.text, cues)
        if not kind and drawn == "phone":
            kind = drawn
        is_first, start = not start, found.end()
        is_other = lead.rstrip().endswith(_OTHER_MARKS) or is_other_number(written)
        is_other |= len(written) < _FEWEST_DIGITS
        if is_other or any(hours[0] == written for hours in find_clock_ranges(written)):
            continue
        seen = Seen(written, "", reading, line.text, place.rank)
        is_named = kind == "phone" and fold(lead)
        is_fax = drawn == "fax" or _is_fax(found, line, cues)
        if kind == "fax" or (is_fax and not is_named):
            countries.site.sources.leave_out(seen.fact, "a fax number")
        elif kind == "phone" or (not kind and _is_phone(written, line, reading, countries)):
            lead = lead if is_first and line.words <= _LABELLED_WORDS else ""
            label = _label(lead, caption, line, reading, countries)
            yield replace(seen, label=label, heading=heading_of_card(line, reading, cues))


def _label(lead: str, caption: str, line: Line, reading: Reading, countries: Countries) -> str:
    """Return whose a number is, by the words that lead to it, its row's caption or its branch."""
    cues = countries.site.cues
    name = without_emoji(lead).strip(" :：-–|") or caption.rstrip(":：")
    is_worded = line.is_link or word_count(name) > _LABEL_WORDS
    is_call = is_worded and any(cues.contains(x, name) for x in ("call_to_action", "contact_call"))
    is_call |= any(x.text in name for x in line.links)
    # Lower case with no colon after it is a sentence that runs into the number.
    is_call |= " " in name and lead.endswith(f"{name} ") and name.split()[-1].islower()
    is_plain = (len(name) == 1 or is_label(name, cues)) and not cues.contains("mobile", name)
    is_plain |= any(name in x.value for x in countries.addresses)
    if is_call or is_plain or NOT_A_NAME.search(name):
        name = branch_of(line, reading, countries.addresses)
    inner = _IN_BRACKETS.fullmatch(name)
    return inner[2] if inner and is_label(inner[1], cues) else name


def _has_contact(line: Line) -> bool:
    return "@" in line.text or any(is_whole_phone(x[0]) for x in find_phone_shapes(line.text))


def _is_phone(written: str, line: Line, reading: Reading, countries: Countries) -> bool:
    """Tell whether a number with no label is a phone."""
    dialled = (unquote(x.href) for x in line.links if _DIALS.search(x.href))
    is_linked = any(phone_key(written) in digits(href) for href in dialled)
    is_alone = fold(line.text) == fold(written)
    if is_linked or _PHONE_SHAPED.search(written) or (is_alone and _BARE_PHONE.fullmatch(written)):
        return True
    if any(written in fact.value for fact in countries.addresses):
        return False
    # Alone on its line, next to an e-mail address or a postal one.
    near = (x.text for x in reading.lines[max(0, line.index - 1) : line.index + 2])
    quoted = {x for fact in countries.addresses for x in fact.evidence[0].quote.split("\n")}
    is_grouped = not written.isdigit() and len(digits(written)) >= _FEWEST_DIGITS
    if is_alone and is_grouped and any("@" in x or x in quoted for x in near):
        return True
    # Digits in one run may be any number, unless they are a field among contacts.
    others = (x for x in reading.lines[max(0, line.index - 1) : line.index + 2] if x is not line)
    is_field = _FIELD_NAME.sub("", line.text) == written and any(map(_has_contact, others))
    is_set_apart = is_alone or is_field or not written.isdigit()
    return is_set_apart and bool(countries.with_code(written, strict=True))
