"""A three-way comparison of a page's texts: does a later text still have an earlier edit?

Both edited texts are compared with the original, sentence by sentence and then word by word. A
part that changes daily is edited differently in each, so only the edits that they share count.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import takewhile

from kbcrawler.content.volatile import is_stamp
from kbcrawler.text.dates import date_spans
from kbcrawler.text.money import currency_of, find_money, has_money, money_pattern
from kbcrawler.text.normalize import UNSPACED, numbers
from kbcrawler.text.sentences import sentences

_WORD = re.compile(
    rf"\d+(?:[.,:]\d+)*(?: ?%(?!\d))?|[{UNSPACED}]|[^\W\d{UNSPACED}]+|~~"
    r"|[^\w\s.,:;!?…*#>|\\'\"“”‘’()-]"
)
# The share of words in common at which one sentence is taken for an edit of another.
_SIMILAR = 0.5
# The share at which an added sentence is still the same sentence.
_SAME = 0.7
# In words. A label or value this short may be replaced whole, and is paired by its place.
_SHORT = 6
# How many sentences away a counterpart is looked for, which keeps the work linear.
_WINDOW = 25

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class _Sentence:
    words: Words
    line: int = field(compare=False)
    is_item: bool = field(compare=False)


@dataclass
class _Edits:
    """How a text differs from the original. Numbers are places in the original."""

    # By sentence and new word: the ranges of words that it was put in place of.
    inserted: dict[tuple[int, str], list[range]] = field(default_factory=dict)
    deleted: set[tuple[int, int]] = field(default_factory=set)
    added: list[Words] = field(default_factory=list)
    missing: set[int] = field(default_factory=set)
    # Groups of missing sentences, each with how many of them new text has taken the place of.
    losses: list[tuple[set[int], int]] = field(default_factory=list)


def keeps_an_edit(original: str, edited: str, later: str) -> bool:
    """Tell whether `later` still has any of the changes that made `original` into `edited`.

    The texts are compared as written, since "£1.200" may be a typo for "£1,200", and again with
    each sum in one spelling, since "£8.00" is the same mistake as "£8".
    """
    texts = original, edited, later
    respelled = tuple(money_pattern().sub(_in_one_spelling, text) for text in texts)
    return _keeps_an_edit(*texts) or (respelled != texts and _keeps_an_edit(*respelled))


def _in_one_spelling(money: re.Match[str]) -> str:
    return currency_of(money[0]) + "-".join(sorted(numbers(money[0])))


def _keeps_an_edit(original: str, edited: str, later: str) -> bool:
    if later in (original, edited):
        return later != original
    base, first, second = _split(original), _split(edited), _split(later)
    one, other = _edits(base, first), _edits(base, second)
    return (
        not one.deleted.isdisjoint(other.deleted)
        or any(len(group & other.missing) > replaced for group, replaced in one.losses)
        or _share_a_new_word(one, other)
        or _share_a_new_sentence(base, one, other)
        or _share_a_new_figure(base, first, second)
    )


def new_sentences(original: str, edited: str) -> set[str]:
    """Return the sentences that only `edited` has, each as `undated_words` gives it."""
    before, after = ({_undated(s.words) for s in _split(text)} for text in (original, edited))
    return {" ".join(words) for words in after - before if words}


def undated_words(text: str) -> str:
    """Return a text's words and figures, without its dates and punctuation."""
    return " ".join(_undated(_words(text)))


def similarity(first: str, second: str) -> float:
    """Return the share of words that two texts have in common, from 0 to 1."""
    return _overlap(_words(first.lower()), _words(second.lower()))


def _words(text: str) -> Words:
    """Split a text into words. A date or a sum is one: "2 May" shares nothing with "1 May"."""
    words, position = [], 0
    wholes = [*date_spans(text, need_year=False), *(money.span() for money in find_money(text))]
    for start, end in sorted(wholes):
        if start >= position:
            words += [*_WORD.findall(text, position, start), text[start:end]]
            position = end
    return (*words, *_WORD.findall(text, position))


def _is_date(word: str) -> bool:
    return date_spans(word, need_year=False) == [(0, len(word))]


def _undated(words: Words) -> Words:
    return tuple(word for word in words if not _is_date(word))


def _overlap(first: Words, second: Words) -> float:
    one, other = set(first), set(second)
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def _split(text: str) -> list[_Sentence]:
    return [
        _Sentence(words, number, line.lstrip().startswith(("- ", "|")))
        for number, line in enumerate(text.splitlines())
        for sentence in sentences(line)
        if (words := _without_time_stamp(sentence))
    ]


def _without_time_stamp(sentence: str) -> Words:
    """Split a sentence into words, less a "Last updated" date, which a same-day fix keeps."""
    words = _words(sentence)
    return _undated(words) if is_stamp(sentence) and sum(map(_is_date, words)) == 1 else words


def _edits(base: list[_Sentence], text: list[_Sentence]) -> _Edits:
    edits = _Edits()
    in_base, in_text = Counter(base), Counter(text)

    def is_changed(sentence: _Sentence) -> bool:
        """Tell whether a sentence changed. A list item or table row that only moved has not."""
        return not sentence.is_item or in_base[sentence] != in_text[sentence]

    lengths = Counter(s.line for s in base), Counter(s.line for s in text)
    for tag, start, end, new_start, new_end in SequenceMatcher(None, base, text).get_opcodes():
        if tag == "equal":
            continue
        old = {number: base[number] for number in range(start, end) if is_changed(base[number])}
        new = list(filter(is_changed, text[new_start:new_end]))
        for number, before, after in _take_pairs(old, new):
            _add_word_edits(edits, number, before.words, after.words)
        edits.added += [sentence.words for sentence in new]
        edits.missing.update(old)
        edits.losses.append(_loss(old, new, *lengths))
    return edits


def _take_pairs(
    old: dict[int, _Sentence], new: list[_Sentence]
) -> Iterator[tuple[int, _Sentence, _Sentence]]:
    """Take each sentence that was edited out of `old`, and its new form out of `new`."""
    scores = [
        (score, -abs(place - other), number, other)
        for place, (number, sentence) in enumerate(old.items())
        for other in range(max(0, place - _WINDOW), min(len(new), place + _WINDOW))
        if (score := _overlap(sentence.words, new[other].words)) >= _SIMILAR
    ]
    left = dict(enumerate(new))
    for *_, number, other in sorted(scores, reverse=True):
        if number in old and other in left:
            yield number, old.pop(number), left.pop(other)
    if len(old) == len(left):
        for number, other in list(zip(old, left, strict=True)):
            if max(len(old[number].words), len(left[other].words)) <= _SHORT:
                yield number, old.pop(number), left.pop(other)
    new[:] = left.values()


def _add_word_edits(edits: _Edits, number: int, before: Words, after: Words) -> None:
    for tag, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if tag == "delete":
            edits.deleted.update((number, place) for place in range(start, end))
        elif tag != "equal":
            for word in after[new_start:new_end]:
                edits.inserted.setdefault((number, word), []).append(range(start, end))


def _loss(
    old: dict[int, _Sentence],
    new: list[_Sentence],
    old_lengths: Counter[int],
    new_lengths: Counter[int],
) -> tuple[set[int], int]:
    """Count lines where lines replace lines: a quotation of the day has any number of sentences."""
    is_by_line = new and all(
        count == lengths[line]
        for changed, lengths in ((old.values(), old_lengths), (new, new_lengths))
        for line, count in Counter(sentence.line for sentence in changed).items()
    )
    if is_by_line:
        return set({s.line: n for n, s in old.items()}.values()), len({s.line for s in new})
    return set(old), len(new)


def _share_a_new_word(one: _Edits, other: _Edits) -> bool:
    return any(
        place.start <= other_place.stop and other_place.start <= place.stop
        for key in one.inserted.keys() & other.inserted.keys()
        for place in one.inserted[key]
        for other_place in other.inserted[key]
    )


def _share_a_new_sentence(base: list[_Sentence], one: _Edits, other: _Edits) -> bool:
    if not set(one.added).isdisjoint(other.added):
        return True
    replaced = [base[number].words for number in one.missing]
    known = {words[:length] for words in replaced for length in range(len(words) + 1)}
    known |= {words[::-1][:length] for words in replaced for length in range(len(words) + 1)}
    later = list(map(_undated, other.added))
    return any(
        _is_same_sentence(words, candidate, known)
        for place, words in enumerate(map(_undated, one.added))
        for candidate in later[max(0, place - _WINDOW) : place + _WINDOW]
    )


def _is_same_sentence(words: Words, later: Words, known: set[Words]) -> bool:
    """Tell whether two added sentences are the same one, perhaps reworded.

    `known` has the openings, and the endings backwards, of the sentences that were replaced.
    """
    prices = set(filter(has_money, words))
    if prices and prices.isdisjoint(later):
        return False
    ends = _common_start(words, later), _common_start(words[::-1], later[::-1])
    return _overlap(words, later) >= _SAME or any(len(e) > 2 and e not in known for e in ends)


def _common_start(first: Words, second: Words) -> Words:
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return tuple(word for word, _ in pairs)


def _share_a_new_figure(*texts: list[_Sentence]) -> bool:
    """Find a wrong figure that outlasted the rewording of its sentence."""
    figures = [
        [w for s in text for w in s.words if any(map(str.isdigit, w)) and not _is_date(w)]
        for text in texts
    ]
    for is_price in (True, False):
        base, first, second = (
            Counter(word for word in words if has_money(word) == is_price) for words in figures
        )
        if (first - base) & (second - base) and (base - first) & (base - second):
            return True
    return False
