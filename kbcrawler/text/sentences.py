"""Where sentences end."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.words import is_stop_word, word_count

# Quotation marks, brackets and Markdown's emphasis may close after the sentence's last mark.
_CLOSERS = "\"'”“’»«)*」』）"
_MARKS = ".!?…؟۔।"
# These need no space after them. Inside 「」 they end a quotation, and the sentence goes on.
_WIDE_MARKS = "。！？"
_BREAK = re.compile(
    rf"[{_MARKS}{_WIDE_MARKS}\n](?:(?<=[{_MARKS}])[{_CLOSERS}]{{0,3}}+\s+"
    rf"|(?<=[{_WIDE_MARKS}])(?![{_WIDE_MARKS}」』）])[”’*]{{0,3}}\s*|(?<=\n)\s*)"
)
_LAST_WORD = re.compile(r"[\w'’]*\Z")
# No abbreviation is longer, so nothing further back has to be read.
_LONGEST_ABBREVIATION = 12
# "No. 5", "ca. 30" and "Fig. 2" need no list: a word this short before a number is one.
_LONGEST_BEFORE_NUMBER = 3


def sentence_starts(text: str) -> Iterator[int]:
    """Yield the offset of each sentence but the first.

    A sentence ends at its mark or at a line break, unless a small letter follows. The full stop of
    an abbreviation, an initial or an ordinal number ("am 12. Mai") ends none.
    """
    for match in _BREAK.finditer(text):
        end = match.end()
        if end == len(text) or (text[end].islower() and match[0][0] not in _WIDE_MARKS):
            continue
        if match[0] != ". " or not _is_abbreviation(text, match.start()):
            yield end


def _is_abbreviation(text: str, stop: int) -> bool:
    before = text[max(0, stop - _LONGEST_ABBREVIATION) : stop]
    word = match[0] if (match := _LAST_WORD.search(before)) else ""
    if word.isdecimal():
        # The end of "$19.99" or "18:00" is no ordinal.
        return len(word) <= 2 and before.removesuffix(word)[-1:] in ("", " ", "\n", "(", "*")
    if not word.isalpha():
        return False
    if len(word) == 1:
        return True
    if len(word) <= _LONGEST_BEFORE_NUMBER and text[stop + 2].isdecimal():
        return not is_stop_word(word)
    return word.casefold() in ANY_LANGUAGE.word_set("abbreviation")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each sentence. Together they cover the text, spaces included."""
    return list(pairwise([0, *sentence_starts(text), len(text)]))


def sentences(text: str) -> list[str]:
    """Split a text into its sentences, without the space around them."""
    found = (text[start:end].strip() for start, end in sentence_spans(text))
    return [sentence for sentence in found if sentence]


def ends_sentence(text: str) -> bool:
    """Tell whether the text ends with a full stop or another mark that ends a sentence."""
    return _last_mark(text) in tuple(_MARKS + _WIDE_MARKS)


def is_question(text: str) -> bool:
    """Tell whether the text ends with a question mark."""
    return _last_mark(text) in ("?", "？", "؟")


def _last_mark(text: str) -> str:
    return text.rstrip().rstrip(f"{_CLOSERS}_ \xa0")[-1:]


def opening(text: str, words: int, most: int = 2) -> str:
    """Return the first sentence, and up to `most` in all while they stay within `words`."""
    kept = ""
    for _, end in sentence_spans(text)[:most]:
        if kept and word_count(text[:end]) > words:
            break
        kept = text[:end].strip()
    return kept
