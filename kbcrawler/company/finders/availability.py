"""Finds the office hours, the promised response time, and the contact form."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.places import Place, branch_of, is_label
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.page import strings
from kbcrawler.company.reading.site import Site
from kbcrawler.content.blocks import Block
from kbcrawler.content.opening_hours import find_clock_ranges, find_schedules, has_times
from kbcrawler.html.layout import Line
from kbcrawler.text.dates import has_day_and_month
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import sentences

_YEAR = re.compile(r"\b20\d\d\b")
# A top bar sets the phone number and the hours on one line.
_PHONE_BEFORE = re.compile(r"^[^\d]{0,20}\d{1,4}(?:[ ().-]{1,2}\d{2,4}){2,4}(?<=\d{4})[ ,|·•–-]+")
# In words: a line that only names days, such as "Sundays and public holidays closed".
_DAY_WORDS = 5
_MOST_SCHEDULES = 6
# In lines: how far above its hours a heading may stand.
_HEADING_LINES = 8


def _is_day_or_time(line: Line, cues: Lexicon) -> bool:
    text = line.text
    if _YEAR.search(text) or (has_day_and_month(text) and cues.contains("day", text)):
        return False
    is_day = line.words <= _DAY_WORDS and cues.contains("day", text)
    return has_times(text) or is_day or cues.equals("closed", text)


def _schedules(place: Place, cues: Lexicon) -> Iterator[list[Line]]:
    """Yield the lines of each schedule, without the labels and notes that stand among them."""
    blocks = [Block("paragraph", line.text, zone="chrome") for line in place.lines]
    numbers = {n for schedule in find_schedules(blocks) for n in schedule.lines}
    lines = [place.lines[n] for n in sorted(numbers) if _is_day_or_time(place.lines[n], cues)]
    for _, run in groupby(enumerate(lines), lambda pair: pair[1].index - pair[0]):
        yield [line for _, line in run]


def _schedule_text(run: list[Line], cues: Lexicon) -> str:
    text = ""
    for line in run:
        label, *rest = re.split(r" ?: |：| [-–] ", line.text, maxsplit=1)
        part = rest[0] if rest and cues.equals("hours", label) else line.text
        part = _PHONE_BEFORE.sub("", part)
        # "Closed" may stand before its days as well as after them.
        is_new = cues.contains("day", part) or (cues.equals("closed", part) and text[-1:].isdigit())
        text += ("; " if is_new and not _is_open_ended(text, cues) else " ") + part.rstrip(";,")
    return text.lstrip("; ")


def _is_open_ended(text: str, cues: Lexicon) -> bool:
    return cues.equals("closed", text.rpartition(";")[2])


def _shown_hours(place: Place, cues: Lexicon, addresses: list[Fact]) -> Iterator[Fact]:
    """Yield each schedule that is the week's, named by its branch or its heading."""
    reading = place.reading
    for run in _schedules(place, cues):
        text = _schedule_text(run, cues)
        above = reading.lines[max(0, run[0].index - _HEADING_LINES) : run[0].index]
        context = " ".join(x.text for x in (*above[-2:], run[0]))
        # One day's times, with no label, are a class's or an event's.
        days = len(cues.spans("day", text))
        is_week = days > 1 or cues.contains("weekdays", text)
        is_week &= not cues.contains("timetable", context)
        is_labelled = cues.contains("hours", context) and (days or find_clock_ranges(text))
        if has_times(text) and (is_week or is_labelled):
            titles = [x.text.rstrip(":") for x in above if x.is_title][-1:]
            name = branch_of(run[0], reading, addresses) or "".join(titles)
            name = "" if is_label(name, cues) else name
            yield Fact(
                Kind.OFFICE_HOURS, text, name, evidence=reading.cite(*run, name), rank=place.rank
            )


def _structured_hours(place: Place) -> Iterator[Fact]:
    for node in organizations(place.reading):
        parts = strings(node.get("openingHours"))
        quotes = list(parts)
        for entry in nested(node, "openingHoursSpecification"):
            days, opens, closes = (strings(entry.get(k)) for k in ("dayOfWeek", "opens", "closes"))
            if days and opens and closes and opens != closes:
                names = ", ".join(day.rpartition("/")[2] for day in days)
                parts.append(f"{names} {opens[0][:5]}–{closes[0][:5]}")
                quotes += [*days, *opens, *closes]
        if parts:
            fact = Fact(Kind.OFFICE_HOURS, "; ".join(parts), evidence=place.reading.cite(*quotes))
            yield fact.doubted("no visitor sees these hours, and plugins fill in a default")


def find_hours(site: Site, places: list[Place], addresses: Sequence[Fact] = ()) -> list[Fact]:
    """Find the hours on the first page that has any. Several are branches' or services'."""
    branches = {fact.subject for fact in addresses}
    for place in places:
        shown = _shown_hours(place, site.cues, list(addresses))
        distinct = {(fold(x.value), x.subject * (x.subject in branches)): x for x in shown}
        if found := list(distinct.values()):
            return found[:_MOST_SCHEDULES] if found[1:] else [replace(found[0], subject="")]
    return [fact for place in places for fact in _structured_hours(place)][:1]


def find_response_time(site: Site, places: list[Place]) -> Iterator[Fact]:
    """Find the sentences that promise an answer within some time."""
    pattern = site.cues.pattern("response_time")
    for place in places:
        for line in place.lines:
            for sentence in sentences(line.text) if pattern.search(line.text) else ():
                if pattern.search(sentence):
                    evidence = place.reading.cite(sentence)
                    yield Fact(Kind.RESPONSE_TIME, sentence, evidence=evidence, rank=place.rank)


def find_contact_form(site: Site) -> Iterator[Fact]:
    """Find the fields of the first form that asks for more than one thing."""
    for reading in site.about("contact", "home", "about"):
        forms = [
            [name for name in form if not site.cues.starts("honeypot", name) and len(name) < 60]
            for form in reading.forms
        ]
        if len(names := max(forms, key=len, default=[])) > 1:
            yield Fact(Kind.CONTACT_FORM, ", ".join(names), evidence=reading.cite(*names))
            return
