"""Sums of money in text. Currency codes and signs come from Babel."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache

from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon, any_of, any_word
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
# These signs are other words too, so it takes several sums to show that one is money.
_DOUBTFUL_SIGNS = frozenset(["R", "RM", "DH", "Dh", "DA", "DT", "Tk", "KD", "Gs"])
# A currency's name may be cut down to so many letters, or gain so many as an ending.
_SHORTEST_NAME, _ENDING = 3, 2
_FEWEST_SUMS = 3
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
# The minutes of "1h30 140 €" are not the sum's thousands.
_NO_NUMBER_BEFORE = r"(?:(?<![\d.,])|(?<=[.…]\.))(?!(?<=\d[h:])\d\d \d)"
# Markup may leave no space between a name and its price: "Lesson$18". "ref$1" is code.
_GLUED_TO_WORD = r"(?<=[a-z]{3})(?=.\d[\d.,])"
_NO_LETTER_BEFORE, _NO_LETTER_AFTER = r"(?<![^\W\d_])", r"(?![^\W\d])"
_WORD_BEFORE = re.compile(rf"\b(?P<word>[A-Z][A-Za-z]?) ?(?=\d\d)(?P<amount>{AMOUNT})")
_WORD_AFTER = re.compile(rf"{_NO_NUMBER_BEFORE}(?P<amount>{AMOUNT}) ?(?P<word>[^\W\d_]{{2,10}})\b")


def find_money(text: str) -> list[re.Match[str]]:
    """Find each sum with its currency, such as "$19.99", "100 zł" or "20–30 €"."""
    return list(money_pattern().finditer(text)) if _DIGIT.search(text) else []


def has_money(text: str) -> bool:
    """Tell whether the text has a sum of money."""
    return bool(_DIGIT.search(text) and money_pattern().search(text))


def price_sums(text: str) -> list[re.Match[str]]:
    """Find the sums that could be a price: not "$3.8M", and not "$150K"."""
    return [found for found in find_money(text) if not _magnitude().match(text, found.end())]


def local_money(texts: Iterable[str], cues: Lexicon) -> re.Pattern[str] | None:
    """Return the pattern of a price list's sums, if its currency is one that `find_money` lacks.

    That is a word beside several different amounts: a sign such as "R", or a currency's name.
    """
    amounts: dict[str, set[str]] = defaultdict(set)
    for text in texts:
        for found in (*_WORD_BEFORE.finditer(text), *_WORD_AFTER.finditer(text)):
            amounts[found["word"]].add(found["amount"])
    repeated = [word for word, seen in amounts.items() if len(seen) >= _FEWEST_SUMS]
    if not (words := "|".join(x for x in repeated if _may_be_currency(x, cues))):
        return None
    word = rf"{_NO_LETTER_BEFORE}(?:{words})"
    ending = rf"(?:[^\W\d]{{1,{_ENDING}}}(?<=\w{{5}}))?{_NO_LETTER_AFTER}"
    return re.compile(rf"{word} ?(?=\d\d){AMOUNT}|{_NO_NUMBER_BEFORE}{AMOUNT} ?{word}{ending}")


def _may_be_currency(word: str, cues: Lexicon) -> bool:
    if word in _DOUBTFUL_SIGNS:
        return True
    word, names = word.lower(), _currency_nouns(cues.language)
    # In Latin letters too many words start as some currency does: "man" as "manat", or "solar".
    if word.isascii():
        return not names.isdisjoint((word, word.removesuffix("s"), word.removesuffix("es")))
    is_unit = any(cues.contains(x, word) for x in ("price_unit", "duration"))
    forms = (x.startswith(word) or len(word.removeprefix(x)) <= _ENDING for x in names)
    return len(word) >= _SHORTEST_NAME and not is_unit and any(forms)


@cache
def _currency_nouns(language: str) -> set[str]:
    """The words that the names of today's currencies end or start with, in a language."""
    from babel import Locale

    names = Locale.parse(language).currencies
    words = [names[code].lower().replace("-", " ").split() for code in _codes() if code in names]
    # "Dollar" is the commonest name, so its place shows where the noun stands.
    ends = Counter(x[-1] for x in words), Counter(x[0] for x in words)
    return set(max(ends, key=lambda counts: max(counts.values())))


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
    after = rf"(?:[A-Z]{{1,2}}(?=\$(?! ?\d)))?{_SIGN}"
    between = rf"(?:[-–～〜]| {any_word('range_word')} )"
    return re.compile(
        rf"(?:(?:(?<![A-Za-z])(?:{country})?|{_GLUED_TO_WORD}){_SIGN}"
        rf"|{_NO_LETTER_BEFORE}(?=[^\W\d]{{1,8}}+/?\.?{_SPACE}?\d){spaced}){_SPACE}?{AMOUNT}"
        rf"|{_NO_NUMBER_BEFORE}(?:{AMOUNT}{between})?{AMOUNT}(?:, 00)?"
        rf"{_SPACE}?(?:{after}|{spaced}|{unspaced})"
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
def _codes() -> set[str]:
    """The codes of the currencies that are in use."""
    from babel.core import get_global

    return {
        code
        for history in get_global("territory_currencies").values()
        for code, _, end, is_tender in history
        if is_tender and end is None
    }


@cache
def _names() -> tuple[str, str]:
    """Patterns of the currency names that end at a word boundary, and of those that have none."""
    codes = "|".join(sorted(_codes().difference(_AMBIGUOUS_CODES.split())))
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
