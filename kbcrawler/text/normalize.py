"""Cleaning text, and folding it so that case, spacing and punctuation cannot decide a match."""

import html
import re
import unicodedata
from functools import lru_cache

# Thai, Lao, Japanese kana and Chinese characters, as the inside of a regular expression's [].
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
# Unicode's currency symbols, in the same form.
CURRENCY_SIGNS = "$£¥֏؋৳฿៛\u20a0-\u20c0＄￡￥￦"
# A capital of the Latin, Greek or Cyrillic alphabet. Python's `re` has no class for them.
CAPITAL = f"[A-ZÀ-ÖØ-ÞΑ-ΩЀ-ЯҐ{''.join(filter(str.isupper, map(chr, range(0x100, 0x180))))}]"

# Controls, direction overrides, fillers, variation selectors and tag characters.
_IN_ANY_TEXT = (
    "\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200d"
    "\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# Soft hyphens, direction marks and the glyphs of icon fonts, all of which code may mean.
_IN_PROSE = "\xad\u061c\u200e\u200f\u2028\u2029\ue000-\uf8ff\U000f0000-\U0010ffff"
_PROSE_RUN = re.compile(f"[{_IN_ANY_TEXT}{_IN_PROSE}]+")
_CODE_RUN = re.compile(f"[{_IN_ANY_TEXT}\r]+")
_TAG_OFFSET = 0xE0000
# The only tag sequences that Unicode recommends: the flags of England, Scotland and Wales.
_FLAGS = "|".join(
    "".join(chr(_TAG_OFFSET + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)
# The start of a run that is part of how the character before it is spelt.
_SPELLING = re.compile(
    f"(?<=\U0001f3f4)(?:{_FLAGS})"
    "|(?<=[©®\u203c-\u3299\U0001f000-\U0001faff])(?<![\u2060-\u206f])[\ufe0e\ufe0f]\u200d?"  # emoji
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"  # keycaps
    "|(?<=[\u3400-\u9fff\U00020000-\U0003ffff])[\ufe00-\ufe02\U000e0100-\U000e011f]"  # Han variants
    "|(?<=[\u1800-\u18af])[\u180b-\u180f]"  # Mongolian
    "|(?<=[\u0600-\u1cff\u2600-\U0001ffff])[\u200c\u200d]"  # Persian, Indic scripts and emoji
)
_ENTITIES = re.compile(r"(?:&#?\w{1,30};)+")
# Vowel signs of Indic scripts and Thai are parts of words, although \w leaves them out.
_MARKS = "\u0900-\u0963\u0970-\u0dff\u0e31\u0e34-\u0e3a\u0e47-\u0e4e"
_TOKEN = re.compile(rf"\d+(?:[.,]\d+)*|(?:[^\W\d_]+|[{_MARKS}])++|[{CURRENCY_SIGNS}%@]")
# The same for ASCII in lower case, which it reads several times as fast.
_ASCII_TOKEN = re.compile(r"[a-z]+|[0-9]+(?:[.,][0-9]+)*|[$%@]")
_NUMBER = re.compile(r"\d{1,3}(?:[ ,.'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
_THOUSANDS_MARK = re.compile(r"[ ,.'’](?=\d{3}(?!\d))")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９，．", "0123456789,.")
_LATIN_ACCENTS = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
# Lines and labels are folded again for each word list that is tried on them. Pages are not.
_LONGEST_CACHED = 500


def strip_invisible(text: str) -> str:
    """Remove characters that draw nothing, but for those that spell a word or an emoji.

    A whole message to a language model can be smuggled in them.
    """
    return text if text.isascii() and text.isprintable() else _PROSE_RUN.sub(_spelling, text)


def strip_invisible_in_code(code: str) -> str:
    """Do as `strip_invisible` does, but keep the soft hyphens and glyphs that code may mean."""
    return _CODE_RUN.sub(_spelling, code)


def without_invisible_entities(markdown: str) -> str:
    """Remove entities such as `&#xE0041;`, which become invisible characters when rendered."""
    return _ENTITIES.sub(_entities, markdown)


def _spelling(run: re.Match[str]) -> str:
    kept = _SPELLING.match(run.string, run.start())
    return kept[0] if kept else ""


def _entities(run: re.Match[str]) -> str:
    text = html.unescape(run[0])
    shown = strip_invisible(text)
    return run[0] if shown == text else html.escape(shown)


def tidy(text: str) -> str:
    """Return the text as one line, with single spaces and no invisible characters."""
    return " ".join(strip_invisible(" ".join(text.split())).split())


def tidy_lines(text: str) -> str:
    """Do as `tidy` does, but keep the lines and their indents."""
    lines = map(strip_invisible, text.splitlines())
    return "\n".join(line.rstrip() for line in lines).strip("\n")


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
    return " ".join((_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text.lower()))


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
    for number in _NUMBER.findall(tidy(text).translate(_FULL_WIDTH).replace("$.", "$0.")):
        if not number.startswith("0"):
            number = _THOUSANDS_MARK.sub("", number)
        whole, _, fraction = number.replace(",", ".").partition(".")
        found.add(f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip("."))
    return found
