"""Office hours, the promised response time, and the contact form."""

import re
from collections.abc import Iterator

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.places import Place
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.page import strings
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.dates import find_time_ranges, has_day_and_month
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import sentences

_DATE = re.compile(r"\b20\d\d\b")
# A top bar sets the phone number and the hours on one line.
_PHONE_BEFORE = re.compile(r"^[^\d]{0,20}\d{1,4}(?:[ ().-]{1,2}\d{2,4}){2,4}(?<=\d{4})[ ,|·•–-]+")
_MOST_LINES = 16


def _has_times(text: str) -> bool:
    return bool(find_time_ranges(text)) and not _DATE.search(text)


def _is_schedule(line: Line, cues: Lexicon) -> bool:
    if line.words > 25 or (has_day_and_month(line.text) and cues.contains("day", line.text)):
        return False
    is_day = cues.contains("day", line.text) and line.words <= 5 and not _DATE.search(line.text)
    return _has_times(line.text) or is_day or cues.equals("closed", line.text)


def _schedule_text(run: list[Line], cues: Lexicon) -> str:
    text = ""
    for line in run:
        label, *rest = re.split(r": | [-–] ", line.text, maxsplit=1)
        part = rest[0] if rest and cues.equals("hours", label) else line.text
        part = _PHONE_BEFORE.sub("", part)
        text += ("; " if cues.contains("day", part) else " ") + part.rstrip(";,")
    return text.lstrip("; ")


def _shown_hours(place: Place, cues: Lexicon) -> Iterator[Fact]:
    lines, taken = place.reading.lines, -1
    for line in place.lines:
        if line.index <= taken or not _is_schedule(line, cues):
            continue
        following = lines[line.index : line.index + _MOST_LINES]
        end = next((n for n, x in enumerate(following) if not _is_schedule(x, cues)), _MOST_LINES)
        run = following[:end]
        taken = run[-1].index
        text = _schedule_text(run, cues)
        context = " ".join(x.text for x in lines[max(0, line.index - 2) : line.index + 1])
        # One day's times, with no label, are a class's or an event's.
        days = {word[:2] for word in fold(text).split() if cues.equals("day", word)}
        is_week = len(days) > 1 or cues.contains("weekdays", text)
        is_week &= not cues.contains("timetable", context)
        if _has_times(text) and (is_week or cues.contains("hours", context)):
            yield Fact(Kind.OFFICE_HOURS, text, evidence=place.reading.cite(*run), rank=place.rank)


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
            # No visitor sees these, and plugins fill them in with a default.
            evidence = place.reading.cite(*quotes)
            yield Fact(Kind.OFFICE_HOURS, "; ".join(parts), evidence=evidence, unconfirmed=True)


def find_hours(site: Site, places: list[Place]) -> list[Fact]:
    """Those of the first page that has any. Several there may be several branches' or services'."""
    for place in places:
        if found := list({f.value: f for f in _shown_hours(place, site.cues)}.values()):
            return [_labelled(fact, place, site.cues) for fact in found[:6]] if found[1:] else found
    return [fact for place in places for fact in _structured_hours(place)][:1]


def _labelled(fact: Fact, place: Place, cues: Lexicon) -> Fact:
    first = fact.evidence[0].quote.partition("\n")[0]
    at = next(line.index for line in place.lines if line.text == first)
    title = next(
        (x for x in reversed(place.reading.lines[max(0, at - 8) : at]) if x.is_title), None
    )
    if not title or cues.equals("hours", title.text):
        return fact
    evidence = fact.evidence + place.reading.cite(title)
    return Fact(fact.kind, fact.value, title.text.rstrip(":"), evidence=evidence, rank=fact.rank)


def find_response_time(site: Site, places: list[Place]) -> Iterator[Fact]:
    pattern = site.cues.pattern("response_time")
    for place in places:
        for line in place.lines:
            for sentence in sentences(line.text) if pattern.search(line.text) else ():
                if pattern.search(sentence):
                    evidence = place.reading.cite(sentence)
                    yield Fact(Kind.RESPONSE_TIME, sentence, evidence=evidence, rank=place.rank)


def find_contact_form(site: Site) -> Iterator[Fact]:
    for reading in site.about("contact", "home", "about"):
        forms = [
            [name for name in form if not site.cues.starts("honeypot", name) and len(name) < 60]
            for form in reading.forms
        ]
        if len(names := max(forms, key=len, default=[])) > 1:
            yield Fact(Kind.CONTACT_FORM, ", ".join(names), evidence=reading.cite(*names))
            return
