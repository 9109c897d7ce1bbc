"""Converts a statement's measures to the units of its quotes, as "3.5 tonnes" to "3,500 kg"."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import product

from kbcrawler.providers.verifier.reading import LETTER, Text
from kbcrawler.text.lexicon import ENGLISH, languages
from kbcrawler.text.values import Value

# Units by their names in Unicode CLDR, which begin with what they measure, and their sizes.
_SIZES = {
    "mass-gram": 1,
    "mass-kilogram": 1000,
    "mass-tonne": 10**6,
    "length-millimeter": 1,
    "length-centimeter": 10,
    "length-meter": 1000,
    "length-kilometer": 10**6,
    "volume-milliliter": 1,
    "volume-liter": 1000,
    "duration-decade": 120,
}

_Measure = tuple[str, Decimal]


def in_quoted_units(claim: Text, premise: Text) -> Text:
    """Write each measure that the quotes give in another unit as they do."""
    quoted = {size: premise.text[x.start : end] for x, end, size in _measures(premise)}
    text = claim.text
    for value, end, size in reversed(list(_measures(claim))):
        if size in quoted and not any(map(value.equals, premise.values)):
            text = text[: value.start] + quoted[size] + text[end:]
    return Text(text, claim.language)


def _measures(text: Text) -> Iterator[tuple[Value, int, _Measure]]:
    """Yield each value that has a unit, with the unit's end and the size of both."""
    units, pattern = _units(text.language if text.language in languages() else ENGLISH)
    for value in text.values:
        amount = Decimal(value.meaning.amount)
        if value.meaning.dimension == "months":
            yield value, value.end, ("duration", amount)
        elif text.kind(value) == "number" and (found := pattern.match(text.text, value.end)):
            unit = units[found[1].lower()]
            yield value, found.end(), (unit.partition("-")[0], amount * _SIZES[unit])


@cache
def _units(language: str) -> tuple[dict[str, str], re.Pattern[str]]:
    """Return the unit for each word of a language, and the pattern of such a word."""
    from babel.units import format_unit

    units: dict[str, str] = {}
    for locale, unit, length, count in product(
        (ENGLISH, "en_GB", language), _SIZES, ("short", "long"), (1, 2, 5)
    ):
        written = format_unit(count, unit, length, locale=locale)  # type: ignore[arg-type]
        word = written.replace(str(count), "").strip(" \xa0\u202f.").lower()
        # The "n" is that of the German dative, "seit zwei Jahrzehnten".
        units |= {f"{word}n" if locale == "de" and length == "long" else word: unit, word: unit}
    spellings = sorted({*units, *map(str.title, units)}, key=len, reverse=True)
    words = "|".join(map(re.escape, spellings))
    return units, re.compile(rf"\s?({words})(?!{LETTER}|\d)")
