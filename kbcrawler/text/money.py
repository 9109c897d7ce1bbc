"""Sums of money in text. Currency codes and signs come from Babel."""

import re
import unicodedata
from functools import cache

from kbcrawler.text.lexicon import ANY_LANGUAGE, any_of, any_word
from kbcrawler.text.normalize import CURRENCY_SIGNS, UNSPACED_RUN, fold

# ISO 4217 codes that mostly mean something else beside a number: "PHP 8", "TOP 10", "12 AWG".
_AMBIGUOUS_CODES = """ALL AMD AWG BAM BOB BSD CDF COP CRC CUP CVE GEL MAD MOP NAD NIO PEN PHP SAR
    SCR SDG SOS SSP TOP TRY"""
# Where to ask Babel for the signs that are written with letters: zł, Kč, Rs, S/ or Ksh.
# Reading every locale would take half a second, and would add "R", "Ft" and "RM", which are not
# only money.
_HOME_LOCALES = {
    "PLN": "pl",
    "CZK": "cs",
    "SEK": "sv",
    "PKR": "en_PK",
    "IDR": "id",
    "PEN": "es_PE",
    "BOB": "es_BO",
    "AOA": "pt_AO",
    "BIF": "fr_BI",
    "ERN": "en_ER",
    "KES": "en_KE",
    "MZN": "pt_MZ",
    "TZS": "en_TZ",
    "UGX": "en_UG",
    "XAF": "fr_CM",
    "XOF": "fr_SN",
    "XPF": "fr_NC",
}
# Babel has the dirham's sign only in Arabic. In capitals these letters are mostly an agency's.
_DIRHAM = "[Dd]hs"
# A sign of so many letters is no other word in any case: "Ksh", "KSh" or "KSH".
_ANY_CASE_LETTERS = 3
# "S/4" and "S/M" are a product and a size.
_AFTER_SLASH = r"(?:(?<!/)|(?=\.? ?\d[\d.,]|\.? \d))"

_SPACE = r"[ \xa0\u202f]"
# 1,500.00 or 1 500 or 45,- or 3万5000. A year before a sum is not its thousands.
AMOUNT = rf"\d+(?:[.,'’万，]\d+|(?<!\d{{4}}){_SPACE}\d{{3}}(?!\d)){{0,4}}(?:[.,][-–]|[万千])?"
# A table's cell whose currency is in its column's header: "25", "from 25" or "20-30*".
BARE_AMOUNT = re.compile(rf"(?:(?:[^\W\d]\.?){{2,4}} |\+ ?)?{AMOUNT}(?: ?[-–] ?{AMOUNT})?\*?")
_SIGN = rf"[{CURRENCY_SIGNS}]"
_DIGIT = re.compile(r"\d")
# A dot before the digits is a decimal point, unless it ends a row of dots.
_NO_NUMBER_BEFORE = r"(?:(?<![\d.,])|(?<=[.…]\.))"
# Markup may leave no space between a name and its price: "Lesson$18". "ref$1" is code.
_GLUED_TO_WORD = r"(?<=[a-z]{3})(?=.\d[\d.,])"
_NO_LETTER_BEFORE, _NO_LETTER_AFTER = r"(?<![^\W\d_])", r"(?![^\W\d])"


def find_money(text: str) -> list[re.Match[str]]:
    """Find each sum with its currency, such as "$19.99", "100 zł" or "20–30 €"."""
    return list(money_pattern().finditer(text)) if _DIGIT.search(text) else []


def has_money(text: str) -> bool:
    """Tell whether the text has a sum of money."""
    return bool(_DIGIT.search(text) and money_pattern().search(text))


def price_sums(text: str) -> list[re.Match[str]]:
    """Find the sums that could be a price: not "$3.8M", and not "$150K"."""
    return [found for found in find_money(text) if not _magnitude().match(text, found.end())]


def currency_of(money: str) -> str:
    """Return one name for each way to write a sum's currency: "€" for "5 EUR" and "5 Euro".

    All dollars are "$", since a site seldom says which it means. It is "" if there is no currency.
    """
    found = currency_pattern().search(money)
    if found is None:
        return ""
    unit = unicodedata.normalize("NFKC", found[0])
    code = next((code for code, words in _currency_words() if words.fullmatch(unit)), unit)
    return fold(_signs().get(code, code))


@cache
def money_pattern() -> re.Pattern[str]:
    """Return the pattern behind `find_money`, for replacing or splitting."""
    spaced, unspaced = _names()
    # "CAD $20" and "NZ$20" say which dollar.
    country = rf"(?=[A-Z]{{3}} {_SIGN}){spaced} |[A-Z]{{1,2}}(?=[$¥])"
    between = rf"(?:[-–～〜]| {any_word('range_word')} )"
    return re.compile(
        rf"(?:(?:(?<![A-Za-z])(?:{country})?|{_GLUED_TO_WORD}){_SIGN}"
        rf"|{_NO_LETTER_BEFORE}(?=[^\W\d]{{1,8}}+/?\.?{_SPACE}?\d){spaced}){_SPACE}?{AMOUNT}"
        rf"|{_NO_NUMBER_BEFORE}(?:{AMOUNT}{between})?{AMOUNT}{_SPACE}?(?:{_SIGN}|{spaced}|{unspaced})"
        r"|\$\.\d\d(?!\d)"
        # "45.-" is a price with no sign, and "3.-5. Mai" is not.
        r"|(?<![\d.,])\d{1,5}[.,][-–](?! ?[\w-])"
    )


@cache
def currency_pattern() -> re.Pattern[str]:
    """Return the pattern of a currency's sign, code or name, with or without an amount."""
    spaced, unspaced = _names()
    return re.compile(rf"{_SIGN}|{_NO_LETTER_BEFORE}{spaced}|{unspaced}")


@cache
def _magnitude() -> re.Pattern[str]:
    return re.compile(rf" ?(?:[kKmMB]|{any_word('magnitude')})\b")


@cache
def _names() -> tuple[str, str]:
    """Patterns of the currency names that end at a word boundary, and of those that have none."""
    from babel.core import get_global

    in_use = {
        code
        for history in get_global("territory_currencies").values()
        for code, _, end, is_tender in history
        if is_tender and end is None
    }
    codes = "|".join(sorted(in_use.difference(_AMBIGUOUS_CODES.split())))
    letters = "|".join(rf"{x}\.?" for x in (*map(_spellings, _letter_signs().values()), _DIRHAM))
    words = [word for words in ANY_LANGUAGE.currency_words().values() for word in words]
    unspaced = [word for word in words if UNSPACED_RUN.match(word)]
    spaced = any_of(word for word in words if word not in unspaced)
    return (
        rf"(?:(?=[A-Z]{{3}})(?:{codes})|(?:{letters}){_AFTER_SLASH}|{spaced}){_NO_LETTER_AFTER}",
        any_of(unspaced),
    )


@cache
def _letter_signs() -> dict[str, str]:
    """The signs that are written with letters, by their currency's code."""
    from babel import Locale

    return {code: Locale.parse(home).currency_symbols[code] for code, home in _HOME_LOCALES.items()}


def _spellings(sign: str) -> str:
    pattern = f"{_SPACE}?".join(map(re.escape, sign.split()))
    return f"(?i:{pattern})" if len(sign) >= _ANY_CASE_LETTERS else pattern


@cache
def _currency_words() -> list[tuple[str, re.Pattern[str]]]:
    words = ANY_LANGUAGE.currency_words()
    return [(code, re.compile(any_of(names))) for code, names in words.items()]


@cache
def _signs() -> dict[str, str]:
    """Each currency's sign by its code, without the letters that tell dollars apart."""
    from babel import Locale

    signs = dict(_letter_signs())
    for file in ANY_LANGUAGE.files:
        for code, symbol in Locale.parse(file.code).currency_symbols.items():
            if sign := re.search(_SIGN, symbol):
                signs.setdefault(code, sign[0])
    return signs
