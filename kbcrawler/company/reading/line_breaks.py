"""Joins the lines that a designer has broken for their looks."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from kbcrawler.html.layout import Line
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import UNSPACED_RUN
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import is_small_word

# An element with more line breaks may be a list.
_MOST_PARTS = 3
_MOST_RUN_ON = 20
_SHORT_LINE_WORDS = 7
_SIGNS = re.compile(r"^\W+")
# Japanese writes particles and endings in this script, and so a name seldom ends in it.
_HIRAGANA = re.compile("[\u3041-\u309f]")
_LIST_MARK = re.compile(r"[^\w\"“„«「『(（]|[①-⑳]|\d+[.)]")
_OPENERS = re.compile('^[("“„«]+')


def whole_texts(lines: list[Line]) -> dict[Line, str]:
    """Return the whole text for the first part of each broken line, and "" for its other parts."""
    texts: dict[Line, str] = {}
    for parts in _broken_lines(lines):
        texts |= dict.fromkeys(parts, "") | {parts[0]: " ".join(x.text for x in parts)}
    return texts


def _broken_lines(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield the parts of each broken line: a short element's, or a sentence's."""
    runs: list[list[list[Line]]] = []
    for element in _elements(lines):
        if runs and _runs_on(runs[-1][-1][-1], element[0]):
            runs[-1].append(element)
        else:
            runs.append([element])
    for run in runs:
        parts = [line for element in run for line in element]
        # A list in lower case runs on too, but it finishes no sentence.
        is_sentence = len(parts) <= _MOST_RUN_ON and any(map(_has_stop, parts[1:]))
        yield from (x for x in ([parts] if is_sentence else run) if x[1:])


def _elements(lines: list[Line]) -> Iterator[list[Line]]:
    """Yield each line alone, or with the others of its element if they only continue it."""
    for box, group in groupby(lines, lambda line: line.box):
        parts = list(group)
        is_short = len(parts) == box.end - box.start <= _MOST_PARTS
        goes_on = (x.level or _is_continuation(x) or _breaks_off(y) for y, x in pairwise(parts))
        if is_short and all(goes_on):
            yield parts
        else:
            yield from ([line] for line in parts)


def _runs_on(line: Line, following: Line) -> bool:
    """A sentence may be broken inside its element, or into paragraphs of which one is a link."""
    if line.box is following.box and not (line.is_title or _LIST_MARK.match(following.text)):
        if line.text.endswith((",", "，", "、", "—", "–")) or _breaks_off(line):
            return not any(price_sums(line.text))
        # No capital shows where a sentence starts in a script without spaces.
        if UNSPACED_RUN.match(line.text[-1]) and not _LIST_MARK.match(line.text):
            return line.words > _SHORT_LINE_WORDS or bool(_HIRAGANA.match(line.text[-1]))
    return (
        line.text[-1].isalpha()
        and _is_continuation(following)
        and line.role == following.role != "li"
        and not (line.is_title or line.is_link)
    )


def _is_continuation(line: Line) -> bool:
    """It starts in lower case, and is no web or e-mail address and no bare price."""
    # A link may open with an icon. Before any other line, such a sign is a bullet.
    start = _SIGNS if line.is_link else _OPENERS
    first = start.sub("", line.text).partition(" ")[0]
    if not first[:1].islower() or "@" in first or first.startswith(("www.", "http")):
        return False
    return line.is_prose or not any(price_sums(line.text))


def _breaks_off(line: Line) -> bool:
    """Tell whether a long line ends in a word such as "the", which leaves its sentence open."""
    last = line.text.rpartition(" ")[2]
    return line.words > _SHORT_LINE_WORDS and last.isalpha() and is_small_word(last)


def _has_stop(line: Line) -> bool:
    return any(map(ends_sentence, sentences(line.text)))
