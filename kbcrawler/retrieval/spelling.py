"""Corrects the typing errors of a question against the words that the site uses.

The models take "balet" for another thing than "ballet". But a real word that the site lacks, such
as "ballot", must stay as it is, since that is how a question with no answer is noticed. Word
frequencies tell the two apart.
"""

import re
from collections.abc import Callable, Collection
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from kbcrawler.text.lexicon import ENGLISH, base_language
from kbcrawler.text.normalize import UNSPACED_RUN, strip_accents

# A shorter word is one edit from too many others. So is a word of five letters, if any letter may
# be replaced: "tapas" is no error for "tapes".
_SHORTEST, _SHORTEST_WITH_WRONG_LETTER = 4, 6
# An inflection changes one of so many last letters.
_ENDING = 3
# Even a common error is this many times rarer than the right spelling.
_RARER = 10
# Each costs a pass over the vocabulary, so a long text has only its first ones corrected.
_MOST_CHECKED = 8
# The most letters before a missing hyphen. Each place that is tried costs a read of the index.
_LONGEST_PART = 12
# A word that stands alone, and so is no part of an address, a path or an identifier.
_WORD = re.compile(r"(?:(?<![^\s(¿¡])|(?<=\b\w['’]))[^\W\d_]+(?=[?!.,;:)]*(?:\s|$))")


def corrected(
    text: str, language: str, is_known: Callable[[str], bool], vocabulary: Collection[str]
) -> str:
    """Replace each rare word by a far commoner known one that is one edit away.

    The `vocabulary` has known words that may be too rare for the language's list of common ones.
    A capitalised word inside the text may be a name, and is left alone.
    """
    typed = [
        found[0].lower()
        for found in _WORD.finditer(text)
        if len(found[0]) >= _SHORTEST and not UNSPACED_RUN.search(found[0])
        if found[0].islower() or (found.start() == 0 and found[0].istitle())
    ]
    unknown = [word for word in dict.fromkeys(typed) if word not in vocabulary]
    if not unknown or not (common := _frequencies(language, "small")):
        return text
    rare = [x for x in unknown if x not in common and x not in _frequencies(ENGLISH, "small")]
    right = {
        word: _correction(word, language, is_known, vocabulary)
        or _hyphenated(word, language, is_known)
        for word in rare[:_MOST_CHECKED]
    }
    return _WORD.sub(lambda found: right.get(found[0].lower()) or found[0], text)


def load_word_list(language: str) -> None:
    """Load a language's common words now, so that the first question need not wait for them."""
    _common_spellings(base_language(language))


def _correction(
    word: str, language: str, is_known: Callable[[str], bool], vocabulary: Collection[str]
) -> str | None:
    """Return the commonest known word that a rare one may be an error for."""
    typed = strip_accents(word)
    spellings = _common_spellings(language) | {x: strip_accents(x) for x in vocabulary}
    near = process.extract(typed, spellings, scorer=OSA.distance, score_cutoff=1, limit=None)
    # A word that only lacks its accents is that word, whether or not it is known.
    near = [match for match in near if match[0] == typed] or near
    if is_known(word):  # its stem is
        near = [match for match in near if _is_same_form(typed, match[0])]
    slips = {right: plain for plain, _, right in near if _is_slip(typed, plain) and is_known(right)}
    # People seldom mistake the first letter, so "fatura" is "fattura" sooner than "natura".
    if not (likely := [x for x in slips if slips[x][0] == typed[0]] or list(slips)):
        return None
    frequency = _frequencies(language, "best")
    best = max(likely, key=lambda right: frequency.get(right, 0))
    return best if frequency.get(best, 0) >= _RARER * frequency.get(word, 0) else None


def _is_same_form(typed: str, right: str) -> bool:
    """Tell a slip, as "privat" or "insurence", from a word with another root or inflection."""
    has_other_ending = len(typed) == len(right) and typed[-_ENDING:] != right[-_ENDING:]
    has_longer_ending = typed[:-1] == right and typed[-1] != right[-1]  # "massez", from "masse"
    return right.startswith(typed[:_SHORTEST]) and not (has_other_ending or has_longer_ending)


def _hyphenated(word: str, language: str, is_known: Callable[[str], bool]) -> str | None:
    """Return a word such as "xrays" or "checkin" in two parts that are known together.

    People must have written it so before. Otherwise it may be a product's name, as "litestream".
    """
    if is_known(word) or word not in _frequencies(language, "best"):
        return None
    # Two letters are a prefix, and often also a small word that every passage has: "dé", "in".
    parts = ((word[:n], word[n:]) for n in range(1, min(len(word) - 1, _LONGEST_PART)) if n != 2)
    return next((f"{a}-{b}" for a, b in parts if is_known(f"{a} {b}")), None)


def _is_slip(typed: str, right: str) -> bool:
    """Tell whether one edit is of a kind that people make, and that seldom gives another word."""
    if sorted(typed) == sorted(right) or len(typed) >= _SHORTEST_WITH_WRONG_LETTER:
        return True
    return typed[0] == right[0] and len(typed) != len(right) and len(right) > _SHORTEST


@cache
def _common_spellings(language: str) -> dict[str, str]:
    return {word: strip_accents(word) for word in _frequencies(language, "small")}


def _frequencies(language: str, size: str) -> dict[str, float]:
    """Return each word's share of running text. The "small" list stops at one in a million."""
    import wordfreq  # it takes 0.3 s, which a question with no unknown word need not wait

    has_list = language in wordfreq.available_languages(size)
    return wordfreq.get_frequency_dict(language, size) if has_list else {}
