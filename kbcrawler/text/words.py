"""Splitting text into words, comparing words despite their endings, negations and stop words."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon
from kbcrawler.text.normalize import UNSPACED, UNSPACED_RUN, fold

# Korean has spaces, but it attaches particles to its words, so search cuts it into pairs too.
PAIRED_SCRIPTS = f"{UNSPACED}\uac00-\ud7af"
_SEARCH_SPELLING = str.maketrans("\u2010\u2011\u2012\u2013\u2212ёЁ", "-----еЕ")
# About how many characters a word has in Chinese or Japanese.
_CHARACTERS_PER_WORD = 2
# Shorter words are mostly articles and prepositions.
_SHORTEST_STEM = 4


def word_count(text: str) -> int:
    """Count the words of a text. In a script without spaces, two characters count as one."""
    if text.isascii() or not UNSPACED_RUN.search(text):
        return len(text.split())
    characters = sum(map(len, UNSPACED_RUN.findall(text)))
    others = sum(any(map(str.isalnum, part)) for part in UNSPACED_RUN.sub(" ", text).split())
    return others + -(-characters // _CHARACTERS_PER_WORD)


def search_spelling(text: str) -> str:
    """Return the text with one spelling for dashes, full-width forms and the like."""
    return unicodedata.normalize("NFKC", text).translate(_SEARCH_SPELLING)


def spaced_words(text: str) -> list[str]:
    """Return the words that are set apart by spaces or punctuation, as they are written."""
    return _word_pattern().findall(text)


def search_words(text: str) -> list[str]:
    """Return the words to index, in lower case. Scripts without spaces give pairs of characters."""
    text = search_spelling(text).lower()
    runs = [] if text.isascii() else paired_run_pattern().findall(text)
    return spaced_words(text) + [pair for run in runs for pair in _pairs(run)]


@cache
def _word_pattern() -> re.Pattern[str]:
    # Vowel signs, as in Devanagari, are parts of words that \w leaves out.
    return re.compile(rf"(?:[^\W_{PAIRED_SCRIPTS}]|[\u0900-\u0963\u0970-\u0dff])+")


@cache
def paired_run_pattern() -> re.Pattern[str]:
    """Return the pattern of a run of characters that search cuts into pairs."""
    return re.compile(f"[{PAIRED_SCRIPTS}]+")


def _pairs(run: str) -> list[str]:
    return [run[n : n + 2] for n in range(max(1, len(run) - 1))]


def stems(text: str, length: int = 6) -> set[str]:
    """Return the first `length` letters of each longer word, which inflection leaves alone.

    A script without spaces gives each pair of characters.
    """
    words = fold(text).split()
    found = {word[:length] for word in words if len(word) >= _SHORTEST_STEM}
    if not text.isascii():
        found.update(a + b for a, b in pairwise(words) if UNSPACED_RUN.fullmatch(a + b))
    return found


def share_of_name(name: str, text: str) -> float:
    """Return the share of a name's words that the text has, whatever their endings."""
    if UNSPACED_RUN.search(name) and (wanted := stems(name)):
        return len(wanted & stems(text)) / len(wanted)
    words = [word for word in fold(name).split() if len(word) > 2]
    starts = [word[: min(6, max(_SHORTEST_STEM, len(word) - 2))] for word in words]
    folded = f" {fold(text)}"
    return sum(f" {start}" in folded for start in starts) / max(1, len(starts))


def negations(text: str, lexicon: Lexicon = ANY_LANGUAGE) -> list[tuple[int, int]]:
    """Return where the text negates, as ranges of `fold(text).split()`. "Not only" does not."""
    idioms = {n for start, end in lexicon.spans("false_negation", text) for n in range(start, end)}
    return [span for span in lexicon.spans("negation", text) if span[0] not in idioms]


def is_stop_word(word: str, cues: Lexicon = ANY_LANGUAGE) -> bool:
    """Tell whether a word in lower case only holds a sentence together, as "can" and "my" do.

    "Bin" and "van" are such words in some languages, and things in others.
    """
    return word.casefold() in cues.word_set("stop_word")


def is_small_word(word: str) -> bool:
    """Tell whether a word is a stop word, or in lower case and as short as an article is."""
    return word.islower() and (len(word) < _SHORTEST_STEM or is_stop_word(word))


def gist(words: list[str]) -> list[str]:
    """Drop fillers and put one word for its synonyms, so that two wordings compare equal.

    A word with a capital is neither, since it may begin a name.
    """
    fillers, synonyms = ANY_LANGUAGE.word_set("filler_word"), _synonyms()
    plain = (synonyms.get(word, word) for word in words if word not in fillers)
    return [word.casefold() if word.isalpha() else word for word in plain]


@cache
def _synonyms() -> dict[str, str]:
    groups = map(str.split, ANY_LANGUAGE.entries("synonyms"))
    return {word: group[0] for group in groups for word in group}
