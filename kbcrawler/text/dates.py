"""Finds dates and ranges of weekdays in text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import NamedTuple

from kbcrawler.text.lexicon import ANY_LANGUAGE, ENGLISH, any_word, languages
from kbcrawler.text.normalize import digits, fold

_WORD = r"[^\W\d_]{3,12}+"
# 3rd, 3., 1er, 1º
_DAY = r"\d\d?(?:[^\W\d_]{1,2}|\.)?"
# "3rd of May", "3 de mayo de 2024"
_JOINER = r"(?: of| de| OF| DE)?"
# Any word may stand for the month here. Looking it up afterwards is much quicker than a pattern
# with the months of every language.
_WITH_YEAR = (
    r"(?P<y1>\d{4})[-/年](?P<m1>\d\d?)[-/月](?P<d1>\d\d?)日?"
    r"|(?P<d2>\d\d?)\.(?P<m2>\d\d?)\.(?P<y2>\d{4})"
    r"|\b\d\d?/\d\d?/\d{2,4}\b"
    rf"|\b(?P<d3>{_DAY}){_JOINER} (?P<m3>{_WORD})\.?,?{_JOINER} (?P<y3>\d{{4}})"
    rf"|\b(?P<m4>{_WORD})\.?(?: (?P<d4>{_DAY}),?|{_JOINER}) (?P<y4>\d{{4}})"
)
_WITHOUT_YEAR = (
    rf"\b(?P<d5>{_DAY}){_JOINER} (?P<m5>{_WORD})\b|\b(?P<m6>{_WORD})\.? (?P<d6>{_DAY})(?!\w)"
    r"|(?P<m7>\d\d?)月(?P<d7>\d\d?)日"
)
_YEAR_OR_SLASH = re.compile(r"\d(?:\d{3}|/\d)")
_WORD_BEFORE = re.compile(rf"\b({_WORD}),? \Z")
_TIME_AFTER = re.compile(r"(?i)(?:t|,? |,? [^\W\d]{1,2} )\d\d?:\d\d[\d:.+z]{0,16}(?: ?[ap]\.?m\b)?")
_DIGITS = re.compile(r"\d+")
# Systems that lack a date print the start of Unix time.
_EPOCH_YEAR = 1970
_LONGEST_DAY_NAME = 16


class FoundDate(NamedTuple):
    """A date's place in a text. `day` is None for "May 2024", and for the ambiguous 03/04/2024."""

    start: int
    end: int
    day: date | None


def find_dates(text: str, *, need_year: bool = True) -> Iterator[FoundDate]:
    """Find each date, in figures or in any language that has a file."""
    if not (_YEAR_OR_SLASH if need_year else _DIGITS).search(text):
        return
    position = 0
    while match := _date_pattern(need_year).search(text, position):
        parts = {name[0]: value for name, value in match.groupdict().items() if value}
        month, is_full = parts.get("m", ""), len(parts) == 3
        number = int(month) if month.isdecimal() else month and _months(is_full).get(fold(month))
        if month and not number:
            position = match.start() + 1
            continue
        day = None
        if is_full and number:
            with suppress(ValueError):
                day = date(int(parts["y"]), number, int(digits(parts["d"])))
        position = match.end()
        yield FoundDate(*match.span(), day)


@cache
def _date_pattern(need_year: bool) -> re.Pattern[str]:
    forms = _WITH_YEAR if need_year else f"{_WITH_YEAR}|{_WITHOUT_YEAR}"
    return re.compile(rf"(?<!\d)(?:{forms})(?!\d)")


def read_date(text: str) -> str | None:
    """Return the first full date of the text in ISO form, if it has one."""
    days = (found.day for found in find_dates(text) if found.day)
    return next((day.isoformat() for day in days if day.year > _EPOCH_YEAR), None)


def date_spans(text: str, *, need_year: bool = True) -> list[tuple[int, int]]:
    """Return the start and end of each date, with the weekday before it and the time after it."""
    spans, position = [], 0
    for start, end, _ in find_dates(text, need_year=need_year):
        if start < position:
            continue
        before = _WORD_BEFORE.search(text, max(position, start - _LONGEST_DAY_NAME), start)
        if before and ANY_LANGUAGE.equals("day", before[1]):
            start = before.start()
        time = _TIME_AFTER.match(text, end)
        position = time.end() if time else end
        spans.append((start, position))
    return spans


def without_dates(text: str) -> str:
    """Remove each date that has a year, with its weekday and its time."""
    edges = [0, *(edge for span in date_spans(text) for edge in span), len(text)]
    return "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def has_day_and_month(text: str) -> bool:
    """Tell whether the text has a date, with or without its year."""
    return any(find_dates(text, need_year=False))


def month_number(word: str) -> int | None:
    """Return 1 to 12 for the name of a month, or its abbreviation, in any language with a file."""
    return _months(True).get(fold(word))


def month_and_day_names() -> set[str]:
    """Return the full names of the months and weekdays, in lower case, in all languages."""
    from babel import Locale

    locales = map(Locale.parse, languages())
    tables = (
        widths for locale in locales for widths in (*locale.months.values(), *locale.days.values())
    )
    return {name.lower() for widths in tables for name in widths["wide"].values()}


@cache
def _months(in_full_date: bool) -> dict[str, int]:
    """Return each month's number by its names.

    Some languages' abbreviations are English words, as in "4 out of 5" and "set 2", so those of
    three Latin letters count only between a day and a year.
    """
    numbers: dict[str, int] = {}
    for code, file in languages().items():
        for number, entry in enumerate(file.lists.get("month", "").split(","), 1):
            spellings = fold(entry).split()
            numbers |= dict.fromkeys(spellings[:1], number)
            # Sites also cut an abbreviation of four letters to three: "фев" for "февр.".
            for short in (*spellings[1:], *(name[:3] for name in spellings[-1:])):
                if in_full_date or code == ENGLISH or len(short) > 3 or not short.isascii():
                    numbers.setdefault(short, number)
    return numbers


def has_day_range(text: str) -> bool:
    """Tell whether the text has a span of weekdays, such as "Mon–Fri"."""
    pairs = (match.groups() for match in _word_range().finditer(text))
    return any(all(ANY_LANGUAGE.equals("day", word) for word in pair) for pair in pairs)


@cache
def _word_range() -> re.Pattern[str]:
    between = rf" ?[-–—～〜] ?| {any_word('range_word')} "
    return re.compile(rf"\b([^\W\d_]{{2,12}}+)\.?(?:{between})(?=([^\W\d_]{{2,12}}))")
