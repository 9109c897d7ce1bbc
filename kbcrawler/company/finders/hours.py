"""Chooses which of a site's schedules are its office hours, and names each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.addresses import is_same_place
from kbcrawler.company.finders.places import Place, branch_of, is_label
from kbcrawler.company.finders.schedules import (
    HOUR,
    captions_of,
    find_runs,
    is_time,
    is_unpaired,
    read_by_columns,
    schedule_text,
)
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.content.opening_hours import find_clock_ranges, has_times
from kbcrawler.html.layout import Line
from kbcrawler.text.dates import month_number
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.words import word_count

# "M-Th 8am", whose days are too short for a list of words.
_DAY_RANGE = re.compile(r"[A-Z][a-z]? ?[-–] ?[A-Z][a-z]?:? \d")
# A longer heading is a slogan, and no name of a schedule.
_NAME_WORDS = 8
_MOST_SCHEDULES = 12
# "Mon" and "Monday" have so many letters in common.
_DAY_LETTERS = 3
_SCHEMA_WEEK = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# In lines: how far above its hours a heading may stand.
_HEADING_LINES = 8
# In lines: a branch's card, with a day and its times each on a line.
_CARD_LINES = 25


def _branch_of_card(line: Line, reading: Reading, addresses: list[Fact]) -> str:
    """Return the name or the address of the only branch in the element around a line."""
    for box in line.box.lineage() if addresses[1:] else ():
        if box.end - box.start > _CARD_LINES:
            break
        text = " ".join(x.text for x in reading.lines[box.start : box.end])
        if inside := [x for x in addresses if is_same_place(x.value, text)]:
            has_names = len({x.subject for x in addresses} - {""}) == len(addresses)
            return "" if inside[1:] else inside[0].subject if has_names else inside[0].value
    return ""


def _shown_hours(place: Place, cues: Lexicon, addresses: list[Fact]) -> Iterator[Fact]:
    """Yield each schedule that is the week's, named by its branch or its heading."""
    reading = place.reading
    runs = list(find_runs(place, cues))
    captions = captions_of(runs, reading.lines, cues)
    for run in runs:
        # A time of day with no end is when a class starts.
        times = [x.text for x in run if is_time(x, cues)]
        if not any(HOUR.findall(x)[1:] or not x[0].isdigit() for x in times):
            continue
        text, run = read_by_columns(run, reading.lines, cues) or (schedule_text(run, cues), run)
        above = reading.lines[max(0, run[0].index - _HEADING_LINES) : run[0].index]
        context = " ".join(x.text for x in (*above[-2:], run[0]))
        # One day's times, with no label, are a class's or an event's.
        days = len(cues.spans("day", text))
        is_week = days > 1 or bool(_DAY_RANGE.match(text)) or cues.contains("weekdays", text)
        is_week &= not cues.contains("timetable", context)
        if not run[1:] and cues.starts("timetable", text):
            continue
        is_sure = days or find_clock_ranges(text) or not has_times(text)
        if is_week or (cues.contains("hours", context) and is_sure):
            near = [x for x in above if x.box.zone == run[0].box.zone]
            if any(x.is_title and has_money(x.text) for x in near[-1:]):
                continue  # they are those of the course or the camp that has this price
            titles = [x.text.rstrip(":") for x in near if x.is_title or x in captions][-1:]
            # Of several branches, one with no name goes by its address.
            beside = [x.value for x in addresses for line in above[-1:] if x.value in line.text]
            name = (
                _branch_of_card(run[0], reading, addresses if days else [])
                or "".join(beside[:1] if addresses[1:] else [])
                or branch_of(run[0], reading, addresses)
                or "".join(titles)
            )
            # "Hours" may name a contact page, but "Summer hours" says when these hold.
            is_contact = cues.contains("contact", cues.without("hours", name))
            is_slogan = name in titles and word_count(name) > _NAME_WORDS
            name = "" if is_label(name, cues) or is_contact or is_slogan else name
            evidence = reading.cite(*run, name)
            fact = Fact(Kind.OFFICE_HOURS, text, name, evidence=evidence, rank=place.rank)
            is_unclear = not run[0].box.cell and is_unpaired(run, cues)
            yield fact.doubted("its days and times are in two lists") if is_unclear else fact


def _days(given: list[str]) -> str:
    """Write schema.org's days as a range if they follow each other, or else as a list."""
    days = [day.rpartition("/")[2] for day in given]
    is_range = days[2:] and " ".join(days) in _SCHEMA_WEEK
    return f"{days[0]}–{days[-1]}" if is_range else ", ".join(days)


def _structured_hours(place: Place) -> Iterator[Fact]:
    for node in organizations(place.reading):
        parts, quotes = [], []
        for entry in nested(node, "openingHoursSpecification"):
            days, opens, closes = (strings(entry.get(k)) for k in ("dayOfWeek", "opens", "closes"))
            if days and opens and closes and opens != closes:
                parts.append(f"{_days(days)} {opens[0][:5]}–{closes[0][:5]}")
                quotes += [*days, *opens, *closes]
        if not parts:
            parts = quotes = strings(node.get("openingHours"))
        if parts:
            fact = Fact(Kind.OFFICE_HOURS, "; ".join(parts), evidence=place.reading.cite(*quotes))
            yield fact.doubted("no visitor sees these hours, and plugins fill in a default")


def _hours_of_day(fact: Fact) -> set[int]:
    """Return the figures of the hours, which "9am – 5pm" and "09:00–17:00" have in common."""
    return {int(hour) % 12 for hour in HOUR.findall(fact.value)}


def _has_same_hours(one: Fact, other: Fact) -> bool:
    return _hours_of_day(one) == _hours_of_day(other)


def _distinct(found: Iterable[Fact], branches: set[str]) -> list[Fact]:
    """Leave out each schedule that repeats another or a part of it, unless it is a branch's."""
    kept: list[Fact] = []
    for fact in found:
        rivals = [x for x in kept if x.subject == fact.subject or fact.subject not in branches]
        is_new = not any(has_phrase(fold(x.value), fold(fact.value)) for x in rivals)
        # Under a title of its own, as "Summer", the same times may be those of other days.
        is_new &= not any(x.subject == fact.subject and _has_same_hours(x, fact) for x in kept)
        if is_new and (fact.subject or all(_hours_of_day(fact) - _hours_of_day(x) for x in kept)):
            kept.append(fact)
    return kept


def _doubt_if_rivals(found: list[Fact], cues: Lexicon) -> list[Fact]:
    """Doubt schedules that start on the same day, with nothing to say which holds when."""
    unnamed = [x for x in found if not x.subject and cues.starts("day", x.value)]
    starts = {x: fold(x.value)[:_DAY_LETTERS] for x in unnamed}
    rivals = {x for x in unnamed if list(starts.values()).count(starts[x]) > 1}
    return [x.doubted("the site gives different hours") if x in rivals else x for x in found]


def _is_season(name: str) -> bool:
    return sum(month_number(word) is not None for word in fold(name).split()) > 1


def _follows_prose(fact: Fact, place: Place) -> bool:
    first = fact.evidence[0].quote.partition("\n")[0]
    pairs = [above for above, line in pairwise(place.reading.lines) if line.text == first]
    return bool(pairs) and all(x.is_prose and x.text.endswith((":", "：")) for x in pairs)


def find_hours(site: Site, places: list[Place], addresses: Sequence[Fact] = ()) -> list[Fact]:
    """Find the hours on the first page that has any. Several are branches' or services'."""
    branches = {name for fact in addresses for name in (fact.subject, fact.value)} - {""}
    for place in places:
        shown = list(_shown_hours(place, site.cues, list(addresses)))
        # Times that a sentence introduces are those of something else, such as a walk-in clinic.
        shown = [x for x in shown if x.subject or not _follows_prose(x, place)] or shown
        # The fullest comes first, since a header's are a summary.
        fullest = sorted(shown, key=lambda fact: (not fact.subject, -len(fact.value)))
        if found := sorted(_distinct(fullest, branches), key=shown.index):
            # The only schedule may be all branches', even if it follows one's address.
            names = {fact.subject for fact in addresses}
            is_named = found[1:] or (addresses[1:] and found[0].subject in names)
            is_named = is_named or _is_season(found[0].subject)
            found = found if addresses[1:] else _doubt_if_rivals(found, site.cues)
            return found[:_MOST_SCHEDULES] if is_named else [replace(found[0], subject="")]
    return [fact for place in places for fact in _structured_hours(place)][:1]
