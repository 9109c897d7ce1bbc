"""Reads numbers, times of day, weekdays and lengths of time as values, however they are written.

Number words and the names of units are those of Unicode CLDR.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

from kbcrawler.text.contacts import find_phones, phone_key
from kbcrawler.text.dates import month_number
from kbcrawler.text.lexicon import ENGLISH, any_of, any_word, languages, lexicon_for
from kbcrawler.text.normalize import UNSPACED, numbers

# Months are counted apart from minutes, since they differ in length.
_UNITS: dict[str, tuple["Dimension", int]] = {
    "minute": ("minutes", 1),
    "hour": ("minutes", 60),
    "day": ("minutes", 24 * 60),
    "week": ("minutes", 7 * 24 * 60),
    "month": ("months", 1),
    "year": ("months", 12),
}
_SCALES = (100, 1000, 10**4, 10**6, 10**8, 10**9)
_NOON = 12 * 60
_LETTER = rf"[^\W\d_{UNSPACED}]"
_FIGURES = (
    r"(?<![\d.,])(?:\d\d?(?=\.\d\d?\.\d)|[1-9]\d{0,2}(?:[ ,.'’]\d{3})+(?!\d)(?:[.,]\d+)?)"
    r"|(?<=\d\.)\d+|\d+(?:[.,]\d+)?"
)

Dimension = Literal["number", "clock", "minutes", "months", "weekdays", "phone"]


class Quantity(NamedTuple):
    """An amount of something. A time of day is in minutes, and weekdays have a bit each."""

    dimension: Dimension
    amount: Decimal | int


@dataclass(frozen=True)
class Value:
    """A value in a text: what it most likely means, and what else it may mean.

    A value `is_implied` if its words are often no number, as with "one", "second" and "May".
    """

    start: int
    end: int
    meaning: Quantity
    also: tuple[Quantity, ...] = ()
    is_implied: bool = False

    def equals(self, other: "Value") -> bool:
        """Tell whether both can be the same value. "5" can be "17:00", but never "17"."""
        return self.meaning in (other.meaning, *other.also) or other.meaning in self.also


def find_values(text: str, language: str) -> list[Value]:
    """Find the values of a text that is in Unicode's form NFKC, in order."""
    language = language if language in languages() else ENGLISH
    words = _words(language)
    found: list[Value] = []
    for finder in (_phones, _times, _weekdays):
        for value in list(finder(text, language)):
            found.append(value)
            text = text[: value.start] + "\0" * (value.end - value.start) + text[value.end :]
    for match in words.pattern.finditer(text):
        found.append(_value(match, words))
    for match in re.finditer(rf"{_LETTER}{{3,}}", text):
        if number := words.ordinals.get(match[0].lower()) or month_number(match[0]):
            found.append(Value(*match.span(), Quantity("number", number), is_implied=True))
    return sorted(found, key=lambda value: value.start)


def _phones(text: str, _language: str) -> Iterator[Value]:
    for phone in find_phones(text):
        # It may be a range, such as 1200-1450.
        groups = tuple(Quantity("number", int(x)) for x in re.findall(r"\d+", phone[0]))
        yield Value(*phone.span(), Quantity("phone", int(phone_key(phone[0]))), groups)


@cache
def _time_pattern() -> re.Pattern[str]:
    am, pm, hour = (any_word(name) for name in ("before_noon", "after_noon", "time_word"))
    return re.compile(
        rf"(?:(?=[{UNSPACED}])(?:(?P<am1>{am})|(?P<pm1>{pm})) ?)?"
        r"(?<!\d)(?<!\d[.,:])(?P<hour>2[0-4]|[01]?\d)"
        r"(?:(?P<mark>[:.hu]|(?:[^\W\da-z]| h )(?=\d\d?分))"
        r"(?P<minute>[0-5]\d)(?::00|分)?)?(?![.,]?\d)"
        rf"(?P<word> ?{hour}(?!{_LETTER}|[間间])(?P<half>半)?)?"
        rf"(?: ?(?:(?P<am2>{am})|(?P<pm2>{pm}))(?!{_LETTER}))?"
        rf"|(?<!{_LETTER})(?P<noon>{any_word('noon')})(?!{_LETTER})"
    )


def _times(text: str, language: str) -> Iterator[Value]:
    matches = list(_time_pattern().finditer(text))
    # Where one time is after 12:59, "9:00" is in the morning.
    has_24_hours = any(int(x["hour"]) > 12 for x in matches if x["minute"] or x["word"])
    for match in matches:
        if match["noon"]:
            yield Value(*match.span(), Quantity("clock", _NOON), is_implied=True)
            continue
        time = 60 * int(match["hour"]) + int(match["minute"] or (30 if match["half"] else 0))
        is_pm = match["pm1"] or match["pm2"]
        also = []
        # "am" is also German for "on".
        is_am = (match["am1"] or match["am2"]) and (time < _NOON or language == ENGLISH)
        if is_am or is_pm:
            time = time % _NOON + _NOON * bool(is_pm)
        elif match["word"] or match["mark"] not in (None, "."):
            also = [Quantity("minutes", time)]
            if not has_24_hours and not match["hour"].startswith("0"):
                also.append(Quantity("clock", time + _NOON))
        else:
            continue
        yield Value(*match.span(), Quantity("clock", time), tuple(also))


@cache
def _day_names(language: str) -> tuple[list[re.Pattern[str]], re.Pattern[str]]:
    """Return the pattern of each weekday from Monday on, and that of a day or a range of days."""
    from babel import Locale

    names = Locale.parse(language).days["format"]
    more = [entry.rsplit(" ", 1) for entry in lexicon_for(language).entries("short_day")]
    days = []
    for number in range(7):
        full, short = names["wide"][number].partition("-")[0], names["abbreviated"][number]
        # A full name may be inflected. An abbreviation in small Latin letters may be a word.
        inflected = rf"(?i:{full[:-1]}{_LETTER}{{1,3}}|{full})" if full[-1] < "\u0e00" else full
        short = short.rstrip(".")
        inflected += "".join(f"|{re.escape(name)}" for name, day in more if int(day) == number + 1)
        days.append(rf"{inflected}|{short.title()}|{short.upper() if short.isascii() else short}")
    day = rf"(?<!{_LETTER})(?:{'|'.join(days)})(?!{_LETTER})"
    between = rf"\.? ?(?:[-–—~〜]|{any_word('range_word')}|through) ?"
    return list(map(re.compile, days)), re.compile(rf"({day})(?:{between}({day}))?")


def _weekdays(text: str, language: str) -> Iterator[Value]:
    days, pattern = _day_names(language)
    for match in pattern.finditer(text):
        # The Japanese abbreviations are also the words for "month", "day" and "gold".
        if len(match[0]) > 1:
            first, last = (
                next(n for n, day in enumerate(days) if day.fullmatch(name))
                for name in (match[1], match[2] or match[1])
            )
            bits = [1 << (first + n) % 7 for n in range((last - first) % 7 + 1)]
            each = tuple(Quantity("weekdays", bit) for bit in bits if bits[1:])
            yield Value(*match.span(), Quantity("weekdays", sum(bits)), each, is_implied=True)


@dataclass(frozen=True)
class _Words:
    """One language's words for numbers and units, in lower case, and the pattern of a value."""

    cardinals: dict[str, Decimal]
    ordinals: dict[str, int]
    units: dict[str, str]
    part: re.Pattern[str]
    pattern: re.Pattern[str]


def _value(match: re.Match[str], words: _Words) -> Value:
    written = match["number"] or ""
    amount = _amount(written, words) if written else Decimal(1)
    in_words = not any(map(str.isdecimal, written))
    number = Quantity("number", amount)
    also = []
    figures = str(amount) if in_words and amount > 1 else written
    if clock := re.fullmatch(r"(2[0-4]|[01]?\d)(?:\.([0-5]\d))?", figures):
        time = 60 * int(clock[1]) + int(clock[2] or 0)
        also = [Quantity("clock", time), Quantity("clock", time + _NOON)]
    meaning = number
    if unit := words.units.get((match["unit"] or match["alone"] or "").lower()):
        dimension, size = _UNITS[unit]
        meaning, also = Quantity(dimension, amount * size), [number, *also * (unit == "hour")]
    return Value(*match.span(), meaning, tuple(also), is_implied=in_words and amount <= 1)


def _amount(written: str, words: _Words) -> Decimal:
    """Add up a number's parts, as in "two hundred fifty", "1.5 million" and "3万5000"."""
    terms: list[Decimal] = []
    for part in words.part.findall(written):
        is_word = not part[0].isdecimal()
        amount = words.cardinals.get(_key(part), Decimal(0)) if is_word else _figures(part)
        if is_word and amount in _SCALES:
            smaller = [term for term in terms if term < amount]
            terms = [term for term in terms if term >= amount]
            amount *= sum(smaller) or 1
        terms.append(amount)
    return Decimal(sum(terms))


def _figures(written: str) -> Decimal:
    return Decimal(min(numbers(written)))


def _key(word: str) -> str:
    return word.lower().replace("\xad", "").replace("-", " ").replace("ё", "е")


@cache
def _words(language: str) -> _Words:
    cardinals, ordinals = _number_words(language)
    units = _unit_words(ENGLISH) | _unit_words(language)
    scales = [word for word, amount in cardinals.items() if amount >= _SCALES[0]]
    word, scale, unit = (
        rf"(?<!{_LETTER}){any_of(entries).replace(re.escape(' '), '[ -]')}(?!{_LETTER})"
        for entries in (cardinals, scales, units)
    )
    # Only a word such as "hundred" joins two numbers: "two three-day passes" has two.
    joined = rf"(?: ?{scale}(?:(?: {any_word('conjunction')})? ?{word}|\d+)?){{0,6}}"
    number = rf"(?:{scale}(?: ?{word})?|{word}|{_FIGURES}){joined}"
    pattern = rf"(?P<number>{number})(?:[ -]?(?P<unit>{unit}))?|(?P<alone>{unit})"
    part = re.compile(rf"{word}|{_FIGURES}")
    return _Words(cardinals, ordinals, units, part, re.compile(pattern))


def _number_words(language: str) -> tuple[dict[str, Decimal], dict[str, int]]:
    from babel import Locale
    from unicode_rbnf import FormatPurpose, RbnfEngine

    engine = RbnfEngine.for_language(language)

    def spellings(number: int, purpose: FormatPurpose) -> Iterator[str]:
        with suppress(ValueError):  # not every language has ordinals
            yield from map(_key, engine.format_number(number, purpose).text_by_ruleset.values())

    cardinals = {
        word: Decimal(number)
        for number in (*range(100), *range(100, 1000, 10), *range(1000, 10001, 1000))
        for word in spellings(number, FormatPurpose.CARDINAL)
        # A larger number of several words is added up from them.
        if number < _SCALES[0] or re.fullmatch(f"{_LETTER}+", word)
    }
    # "one hundred" and "0 thousand" give the words that multiply.
    one = any_of(word for word, number in cardinals.items() if number == 1)
    for word in spellings(100, FormatPurpose.CARDINAL):
        cardinals[re.sub(f"^{one} ?", "", word)] = Decimal(100)
    formats = Locale.parse(language).compact_decimal_formats
    for patterns in (*formats["short"].values(), *formats["long"].values()):
        for scale in _SCALES:
            written = getattr(patterns.get(str(scale)), "pattern", "")
            if written.count("0") == 1 and (word := _key(written.strip("0 \xa0'."))):
                # A letter alone, as in "5 m", is more often a unit.
                cardinals |= {} if re.fullmatch(_LETTER, word) else {word: Decimal(scale)}
    for entry in lexicon_for(language).entries("number_word"):
        word, _, amount = entry.rpartition(" ")
        cardinals[_key(word)] = Decimal(amount)
    ordinals = {word: n for n in range(1, 32) for word in spellings(n, FormatPurpose.ORDINAL)}
    return cardinals, ordinals


def _unit_words(language: str) -> dict[str, str]:
    from babel.units import format_unit

    found: dict[str, str] = {}
    for unit, length, count in product(_UNITS, ("short", "long"), (1, 2, 5)):
        written = format_unit(count, f"duration-{unit}", length, locale=language)  # type: ignore[arg-type]
        word = written.replace(str(count), "").replace(".", "").strip().lower()
        # A letter alone may be a word: the Spanish "9 a 14" are no years.
        if unit == "hour" or not re.fullmatch(_LETTER, word):
            # The "n" is that of the German dative, "in 30 Tagen".
            found |= {f"{word}n" if language == "de" else word: unit, word: unit}
    return found
