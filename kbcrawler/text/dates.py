"""Dates, clock times and opening hours in text. The names of months and days come from Babel."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word, languages
from kbcrawler.text.normalize import fold

_WORD = r"[^\W\d_]{3,12}+"
# 3rd, 3., 1er, 1º
_DAY = r"\d\d?(?:[^\W\d_]{1,2}|\.)?"
# "3rd of May", "3 de mayo de 2024"
_JOINER = r"(?: of| de)?"
# Any word may stand for the month here. Looking it up afterwards is much quicker than a pattern
# with the months of every language.
_DATE = re.compile(
    r"(?<!\d)(?:(?P<y1>\d{4})[-/年](?P<m1>\d\d?)(?:[-/]|月)(?P<d1>\d\d?)日?"
    r"|(?P<d2>\d\d?)\.(?P<m2>\d\d?)\.(?P<y2>\d{4})"
    r"|\b\d\d?/\d\d?/\d{2,4}\b"
    rf"|\b(?P<d3>{_DAY}){_JOINER} (?P<m3>{_WORD})\.?,?{_JOINER} (?P<y3>\d{{4}})"
    rf"|\b(?P<m4>{_WORD})\.?(?: (?P<d4>{_DAY}),?|{_JOINER}) (?P<y4>\d{{4}}))(?!\d)",
    re.IGNORECASE,
)
_YEAR_OR_SLASH = re.compile(r"\d(?:\d{3}|/\d)")
_WORD_BEFORE = re.compile(rf"\b({_WORD}),? \Z")
_TIME_AFTER = re.compile(r"(?i)(?:t|,? |,? [^\W\d]{1,2} )\d\d?:\d\d[\d:.+z]{0,16}(?: ?[ap]\.?m\b)?")
_DAY_AND_MONTH = re.compile(rf"\b{_DAY}{_JOINER} (?=({_WORD}))|\b({_WORD})\.? (?=\d)|\d月\d\d?日")
_DIGITS = re.compile(r"\d+")
# Systems that lack a date print the start of Unix time.
_EPOCH_YEAR = 1970
_LONGEST_DAY_NAME = 16


class FoundDate(NamedTuple):
    """A date's place in a text. `day` is None for "May 2024", and for the ambiguous 03/04/2024."""

    start: int
    end: int
    day: date | None


def find_dates(text: str) -> Iterator[FoundDate]:
    """Find each date that has a year, in figures or in any language that has a file."""
    position = 0 if _YEAR_OR_SLASH.search(text) else len(text)
    while match := _DATE.search(text, position):
        parts = {name[0]: value for name, value in match.groupdict().items() if value}
        month = parts.get("m", "")
        number = int(month) if month.isdecimal() else month and month_number(month)
        if month and not number:
            position = match.start() + 1
            continue
        day = None
        if number and (figures := _DIGITS.match(parts.get("d", ""))):
            with suppress(ValueError):
                day = date(int(parts["y"]), number, int(figures[0]))
        position = match.end()
        yield FoundDate(*match.span(), day)


def read_date(text: str) -> str | None:
    """Return the first full date of the text in ISO form, if it has one."""
    days = (found.day for found in find_dates(text) if found.day)
    return next((day.isoformat() for day in days if day.year > _EPOCH_YEAR), None)


def without_dates(text: str) -> str:
    """Remove each date, with the name of the day before it and the time after it."""
    kept, position = [], 0
    for start, end, _ in find_dates(text):
        before = _WORD_BEFORE.search(text, max(position, start - _LONGEST_DAY_NAME), start)
        if before and ANY_LANGUAGE.equals("day", before[1]):
            start = before.start()
        kept.append(text[position:start])
        time = _TIME_AFTER.match(text, end)
        position = time.end() if time else end
    return "".join(kept) + text[position:]


def has_day_and_month(text: str) -> bool:
    """Tell whether the text has a month beside a number, as "25 December" and "May 3" do."""
    months = (match[1] or match[2] for match in _DAY_AND_MONTH.finditer(text))
    return any(month is None or month_number(month) for month in months)


def month_number(word: str) -> int | None:
    """Return 1 to 12 for the name of a month, or its abbreviation, in any language with a file."""
    return _months().get(fold(word))


@cache
def _months() -> dict[str, int]:
    from babel import Locale

    numbers: dict[str, int] = {}
    for code in languages():
        months = Locale.parse(code).months
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for number, name in months[context][width].items():
                    numbers[fold(name)] = number
        # Sites also cut an abbreviation of four letters to three: "фев" for "февр.".
        for number, name in months["format"]["abbreviated"].items():
            numbers.setdefault(fold(name)[:3], number)
    return numbers


def has_clock_time(text: str) -> bool:
    """Tell whether the text has a time of day, such as "9:30", "5 pm" or "18 Uhr"."""
    return _clock_time().search(text) is not None


def find_time_ranges(text: str) -> list[re.Match[str]]:
    """Find each span of hours, such as "9am–5pm" or "8 bis 18 Uhr". A bare "9–5" is not one."""
    ranges = _time_range().finditer(text) if _DIGITS.search(text) else ()
    return [found for found in ranges if has_clock_time(found[0])]


def has_day_range(text: str) -> bool:
    """Tell whether the text has a span of weekdays, such as "Mon–Fri"."""
    pairs = (match.groups() for match in _word_range().finditer(text))
    return any(all(ANY_LANGUAGE.equals("day", word) for word in pair) for pair in pairs)


def _until() -> str:
    return rf"(?: ?[-–—～〜] ?| ?{any_word('range_word')} ?)"


def _clock_word() -> str:
    return rf"(?i:[ap]\.?m\b\.?|{any_word('clock_word')}(?![a-z]))"


@cache
def _clock_time() -> re.Pattern[str]:
    return re.compile(rf"\d(?:[:.：h]\d\d| ?{_clock_word()})")


@cache
def _time_range() -> re.Pattern[str]:
    time = rf"\d\d?(?:[:.：h]\d\d)? ?(?:{_clock_word()}|h)?"
    return re.compile(rf"(?<![\d-]){time}{_until()}{time}(?![\d-])")


@cache
def _word_range() -> re.Pattern[str]:
    between = rf" ?[-–—～〜] ?| {any_word('range_word')} "
    return re.compile(rf"\b([^\W\d_]{{2,12}}+)\.?(?:{between})(?=([^\W\d_]{{2,12}}))")
