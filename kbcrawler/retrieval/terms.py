"""Turns text into index terms: the stems of its words, and its identifiers whole."""

import re
from itertools import pairwise

import Stemmer

from kbcrawler.text.lexicon import any_word
from kbcrawler.text.normalize import strip_accents
from kbcrawler.text.words import PAIRED_SCRIPTS, is_stop_word, search_spelling, spaced_words

_TOKEN = re.compile(rf"[^\W{PAIRED_SCRIPTS}]++(?:[-./:]{{1,2}}[^\W{PAIRED_SCRIPTS}]++)*+")
_JOINER = re.compile(r"[./:]+")
_CODE_LIKE = re.compile(r"_|[a-z][A-Z]|[^\W\d]{2}[.:]+[^\W\d]{2}|\d\.\d+\.\d|\d{5}|\d{3}-\d{3}")
_LETTER_THEN_DIGIT = re.compile(r"[^\W\d][-.]?\d|\d[A-Z]{2}")
_YEARS = re.compile(r"\d{4}-\d{4}")
_NUMBERED = re.compile(rf"(?:{any_word('error_code')}|#|№)[ :]*(\d{{3,4}})\b")
# A longer token is data, such as a hash, that nobody searches for whole.
_LONGEST = 80
_PLAIN_LENGTHS = range(3, 41)
# A word in capitals up to this long is an ordinary abbreviation, such as FAQ or HTML, not a code.
_LONGEST_ABBREVIATION = 4


class Stems:
    """A stemmer for one language. It is not thread-safe."""

    def __init__(self, language: str) -> None:
        try:
            self._stemmer = Stemmer.Stemmer("no" if language in ("nb", "nn") else language or "en")
        except (KeyError, UnicodeError):
            self._stemmer = None

    def __call__(self, words: list[str]) -> list[str]:
        stems = self._stemmer.stemWords(words) if self._stemmer else words
        return [strip_accents(stem[:_LONGEST]) for stem in stems]


def is_plain_word(word: str) -> bool:
    """Tell whether a word has a meaning on its own: it is no number, code or stop word."""
    return len(word) in _PLAIN_LENGTHS and word.isalpha() and not is_stop_word(word)


def is_identifier(token: str) -> bool:
    """Tell whether a token is like max_size, os.path, XK-200, 2.4.1 or 40017, and is no year."""
    return (
        len(token) <= _LONGEST
        and bool(_CODE_LIKE.search(token) or _LETTER_THEN_DIGIT.search(token))
        and not _YEARS.fullmatch(token)
    )


def exact_term(token: str) -> str:
    """Return an identifier's term. XK-200 and xk200 share one, which no stem can equal."""
    return "=" + token.lower().replace("-", "")


def identifiers(text: str) -> list[str]:
    """List the identifiers in a text."""
    return [token for token in _TOKEN.findall(search_spelling(text)) if is_identifier(token)]


def plain_codes(question: str) -> list[str]:
    """List the words that a question uses as codes: error 503, EACCES, or one word on its own."""
    question = search_spelling(question)
    found = spaced_words(question)
    if len(found) == 1:
        return [found[0].lower()]
    capitals = [
        word.lower() for word in found if word.isupper() and len(word) > _LONGEST_ABBREVIATION
    ]
    return _NUMBERED.findall(question) + ([] if question.isupper() else capitals)


def exact_terms(text: str) -> list[str]:
    """List the terms of a text's identifiers and of their parts: a.b.max_size holds max_size."""
    found = []
    for token in _TOKEN.findall(search_spelling(text)):
        if token.isalpha() and token[1:].islower():
            continue
        parts = _JOINER.split(token)
        pairs = map(".".join, pairwise(parts))
        inner = dict.fromkeys([token, *parts, *pairs])
        found += [exact_term(part) for part in inner if is_identifier(part)]
    return found
