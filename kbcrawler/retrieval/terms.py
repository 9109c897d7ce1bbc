"""The terms of a text: its words' stems, and its identifiers whole."""

import re
import unicodedata
from itertools import pairwise

import Stemmer

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Marks, as in Devanagari, are parts of words that \w leaves out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"
_WORD = re.compile(rf"{_LETTER}+")
UNSPACED_RUN = re.compile(rf"[{_UNSPACED}]+")
_TOKEN = re.compile(rf"[^\W{_UNSPACED}]++(?:[-./:]{{1,2}}[^\W{_UNSPACED}]++)*+")
_JOINER = re.compile(r"[./:]+")
_CODE_LIKE = re.compile(r"_|[a-z][A-Z]|[^\W\d]{2}[.:]+[^\W\d]{2}|\d\.\d+\.\d|\d{5}|\d{3}-\d{3}")
_LETTER_THEN_DIGIT = re.compile(r"[^\W\d][-.]?\d|\d[A-Z]{2}")
_YEARS = re.compile(r"\d{4}-\d{4}")
_NUMBERED = re.compile(r"(?i)(?:error|code|status|http|fehler|ошибк\w|код\w?|#|№)[ :]*(\d{3,4})\b")
_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2212ёЁ", "-----еЕ")
_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_LONGEST = 80


def _normal(text: str) -> str:
    return unicodedata.normalize("NFKC", text).translate(_DASHES)


def base_language(tag: str | None) -> str:
    return (tag or "").strip().lower().replace("_", "-").partition("-")[0]


def words(text: str) -> list[str]:
    """In lower case. A script that has no spaces gives each pair of characters."""
    text = _normal(text).lower()
    found = _WORD.findall(text)
    for run in UNSPACED_RUN.findall(text):
        found += [run[n : n + 2] for n in range(max(1, len(run) - 1))]
    return found


class Stems:
    """For one thread at a time."""

    def __init__(self, language: str) -> None:
        try:
            self._stemmer = Stemmer.Stemmer("no" if language in ("nb", "nn") else language or "en")
        except (KeyError, UnicodeError):
            self._stemmer = None

    def __call__(self, words: list[str]) -> list[str]:
        stems = self._stemmer.stemWords(words) if self._stemmer else words
        return [stem[:_LONGEST] if stem.isascii() else _unaccented(stem) for stem in stems]


def _unaccented(stem: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", stem[:_LONGEST]))


def is_identifier(token: str) -> bool:
    """Such as max_size, getUser, os.path, XK-200, E1042, 2.4.1 or 40017, but not a year."""
    return (
        len(token) <= _LONGEST
        and bool(_CODE_LIKE.search(token) or _LETTER_THEN_DIGIT.search(token))
        and not _YEARS.fullmatch(token)
    )


def exact_term(token: str) -> str:
    """XK-200 and xk200 are the same term, and no stem is one."""
    return "=" + token.lower().replace("-", "")


def identifiers(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(_normal(text)) if is_identifier(token)]


def plain_codes(question: str) -> list[str]:
    """Words that only the question marks as codes: error 503, EACCES, or one word on its own."""
    question = _normal(question)
    found = _WORD.findall(question)
    if len(found) == 1:
        return [found[0].lower()]
    capitals = [word.lower() for word in found if word.isupper() and len(word) > 4]
    return _NUMBERED.findall(question) + ([] if question.isupper() else capitals)


def exact_terms(text: str) -> list[str]:
    """Those of each identifier, and of the ones inside it: a.b.max_size holds max_size too."""
    found = []
    for token in _TOKEN.findall(_normal(text)):
        if token.isalpha() and token[1:].islower():
            continue
        parts = _JOINER.split(token)
        pairs = map(".".join, pairwise(parts))
        inner = dict.fromkeys([token, *parts, *pairs])
        found += [exact_term(part) for part in inner if is_identifier(part)]
    return found
