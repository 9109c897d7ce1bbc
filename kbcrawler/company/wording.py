"""Comparing and cutting plain text, whatever its case, spacing and punctuation."""

import re
import unicodedata
from functools import lru_cache

from kbcrawler.content.invisible_characters import visible
from kbcrawler.html.markdown import one_line
from kbcrawler.refine.spellings import DISGUISED_AT, DISGUISED_DOT

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[^\W_][\w-]{0,62}(?:\.[\w-]{1,63}){1,6}")
_DISGUISED_AT = re.compile(DISGUISED_AT, re.IGNORECASE)
_DISGUISED_DOT = re.compile(DISGUISED_DOT, re.IGNORECASE)
# Only where it is all of a line, or all after a label: "find us at firm dot com" is a website.
_IN_WORDS = re.compile(
    r"(?im)(?:^|(?<=: ))([\w.-]{2,40}) (?:at(?= \S+ dot )|@) "
    r"([\w-]{1,40}(?:(?: dot |\.)[a-z-]{2,20}){1,3})$"
)
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[$€£₽₹¥₴₸%@]")
_NUMBER = re.compile(r"\d{1,3}(?:[ ,.'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)?")
_SENTENCE_END = re.compile(r"[.!?…][\"”»)]? (?=[\"“«„(]?[A-ZА-ЯЁÄÖÜ\d])")
_ABBREVIATION = re.compile(
    r"(?:\b\w|\b(?:mrs?|ms|dr|prof|st|no|inc|ltd|co|vs|etc|approx|ave|bzw|ca|nr|str|inkl|zzgl"
    r"|dipl|med|ул|им|пр|руб|стр|тел|др|гг|кв)|\b\d\d)\.$",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """One line, without control or invisible characters."""
    return one_line(text)


def tidy_code(text: str) -> str:
    """Like `tidy`, but lines and indents stay."""
    lines = map(visible, text.splitlines())
    return "\n".join(line.rstrip() for line in lines).strip("\n")


def fold(text: str) -> str:
    """The words, numbers and currency signs of a text, so that markup cannot decide a match."""
    return _fold_short(text) if len(text) < _SHORT else _fold(text)


def _fold(text: str) -> str:
    text = unicodedata.normalize("NFKC", tidy(text)).casefold().replace("ё", "е")
    return " ".join(_TOKEN.findall(text))


# The finders ask many things of each line.
_SHORT = 500
_fold_short = lru_cache(8192)(_fold)


def holds(folded: str, part: str) -> bool:
    """Whether a folded text has the folded `part`, as whole words."""
    return f" {part} " in f" {folded} "


def spelled_out(text: str) -> str:
    """With "name [at] host [dot] com" as the address that it stands for."""
    text = _DISGUISED_DOT.sub(".", _DISGUISED_AT.sub("@", text))
    return _IN_WORDS.sub(lambda x: f"{x[1]}@{re.sub('(?i) dot ', '.', x[2])}", text)


def stems(text: str) -> set[str]:
    """The starts of its longer words, which their endings leave alone."""
    return {word[:6] for word in fold(text).split() if len(word) > 3}


def named_share(name: str, text: str) -> float:
    """How much of a name the text has. Inflection changes a word's last letters."""
    words = [word for word in fold(name).split() if len(word) > 2]
    folded = f" {fold(text)}"
    return sum(f" {x[: min(6, max(4, len(x) - 2))]}" in folded for x in words) / max(1, len(words))


def digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def numbers(text: str) -> set[str]:
    """Each number, however its thousands and decimals are set apart: 1,500.00 is 1500."""
    found = set()
    for number in _NUMBER.findall(tidy(text)):
        if not number.startswith("0"):
            number = re.sub(r"[ ,.'’](?=\d{3}(?!\d))", "", number)
        whole, _, fraction = number.replace(",", ".").partition(".")
        found.add(f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip("."))
    return found


def word_count(text: str) -> int:
    return len(text.split())


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if not _ABBREVIATION.search(text[max(0, end.start() - 12) : end.start() + 1]):
            found.append(text[start : end.end() - 1])
            start = end.end()
    return [*found, text[start:]] if text[start:] else found


def opening(text: str, words: int, most: int = 2) -> str:
    """The first sentence, and up to `most` in all while they stay within `words`."""
    kept: list[str] = []
    for sentence in sentences(text)[:most]:
        if kept and word_count(" ".join([*kept, sentence])) > words:
            break
        kept.append(sentence)
    return " ".join(kept)
