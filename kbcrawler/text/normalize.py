"""Cleaning text, and folding it so that case, spacing and punctuation cannot decide a match."""

import re
import unicodedata
from functools import lru_cache

# Thai, Lao, Japanese kana and Chinese characters, as the inside of a regular expression's [].
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# Unicode's currency symbols, in the same form.
CURRENCY_SIGNS = "$£¥֏؋৳฿៛\u20a0-\u20c0＄￡￥￦"

# Control characters, soft hyphens, zero-width and direction marks, and icon fonts' glyphs.
# The two joiners stay where they are part of the spelling: in Persian, Indic scripts and emoji.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069"
    "\ue000-\uf8ff\ufeff]|(?<![\u0600-\u1cff\u2600-\U0001ffff])[\u200c\u200d]"
)
_INVISIBLE_IN_CODE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff]"
)
# Vowel signs of Indic scripts and Thai are parts of words, although \w leaves them out.
_MARKS = "\u0900-\u0963\u0970-\u0dff\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|(?:[^\W\d_]+|[{_MARKS}])++|[{CURRENCY_SIGNS}%@]")
_NUMBER = re.compile(r"\d{1,3}(?:[ ,.'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
_THOUSANDS_MARK = re.compile(r"[ ,.'’](?=\d{3}(?!\d))")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９，．", "0123456789,.")
_LATIN_ACCENTS = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
# Lines and labels are folded again for each word list that is tried on them. Pages are not.
_LONGEST_CACHED = 500


def strip_invisible(text: str) -> str:
    """Remove the characters that a reader cannot see."""
    return text if text.isascii() and text.isprintable() else _INVISIBLE.sub("", text)


def strip_invisible_in_code(code: str) -> str:
    """Remove control characters only, since code may mean a soft hyphen or an icon's glyph."""
    return _INVISIBLE_IN_CODE.sub("", code)


def tidy(text: str) -> str:
    """Return the text as one line, with single spaces and no invisible characters."""
    return " ".join(strip_invisible(" ".join(text.split())).split())


def fold(text: str) -> str:
    """Reduce a text to its words, numbers and currency signs, in lower case and one space apart.

    In a script without spaces each character counts as a word, so a phrase is found wherever it
    stands in a sentence.
    """
    return _fold_cached(text) if len(text) < _LONGEST_CACHED else _fold(text)


def _fold(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", tidy(text)).casefold().replace("ё", "е")
        # The dot is what case folding leaves of the Turkish İ.
        text = text.replace("\u200c", "").replace("\u200d", "").replace("\u0307", "")
        text = UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
    return " ".join(_TOKEN.findall(text.lower()))


_fold_cached = lru_cache(8192)(_fold)


def has_phrase(folded: str, phrase: str) -> bool:
    """Tell whether a folded text has the folded `phrase`, as whole words."""
    return f" {phrase} " in f" {folded} "


def strip_accents(text: str) -> str:
    """Remove the accents of Latin letters. Other scripts' letters come back decomposed (NFD)."""
    return text if text.isascii() else _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", text))


def digits(text: str) -> str:
    """Return the digits of a text, as 0 to 9 whatever their script."""
    found = re.sub(r"\D", "", text)
    return found if found.isascii() else "".join(str(int(digit)) for digit in found)


def numbers(text: str) -> set[str]:
    """Return each number in one spelling: 1,500.00 and 1.500 and 1 500 are all "1500"."""
    found = set()
    for number in _NUMBER.findall(tidy(text).translate(_FULL_WIDTH)):
        if not number.startswith("0"):
            number = _THOUSANDS_MARK.sub("", number)
        whole, _, fraction = number.replace(",", ".").partition(".")
        found.add(f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip("."))
    return found
