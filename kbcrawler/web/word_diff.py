"""Finds the words that changed within the lines of a unified diff."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

from kbcrawler.text.normalize import UNSPACED

_WORD = re.compile(rf"([{UNSPACED}]|[^\s{UNSPACED}]+)")
# Two lines are one line, edited, if this share of their words is in both.
_SAME_LINE = 0.3
# How many lines away an edited line is looked for, which keeps the time linear.
_REACH = 50
# In a longer line, difflib skips the commonest words, since they take quadratic time.
_LONG_LINE = 2000


@dataclass
class DiffLine:
    """A line of a diff. Its `parts` are unchanged and changed text by turns, unchanged first.

    `sign` is "-", "+", " " for context, or "@" where lines are skipped.
    """

    sign: str
    parts: list[str]


def marked_lines(diff: str) -> list[DiffLine]:
    """Split a unified diff into lines, and mark the changed words of each edited line."""
    lines = [DiffLine(line[0], [line[1:]]) for line in diff.split("\n") if line]
    for _, group in groupby(lines, lambda line: line.sign in "+-"):
        run = list(group)
        old, new = ([line for line in run if line.sign == sign] for sign in "-+")
        for before, after in _edited(old, new):
            mark_words(before, after)
    return lines


def mark_words(before: DiffLine, after: DiffLine) -> None:
    """Split two wordings of a line into the parts that they share and those that differ."""
    old, new = (_WORD.split(line.parts[0]) for line in (before, after))
    matcher = SequenceMatcher(None, old[1::2], new[1::2], autojunk=len(new) > 2 * _LONG_LINE)
    edits = [edit for edit in matcher.get_opcodes() if edit[0] != "equal"]
    before.parts = _parts(old, [edit[1:3] for edit in edits])
    after.parts = _parts(new, [edit[3:5] for edit in edits])


def _edited(old: list[DiffLine], new: list[DiffLine]) -> list[tuple[DiffLine, DiffLine]]:
    """Pair removed lines with added ones, the most alike first."""
    before, after = ([set(_WORD.findall(x.parts[0])) for x in lines] for lines in (old, new))
    scores = []
    for i, words in enumerate(before):
        # The line may have kept its distance from the start of the run, or from its end.
        near = {j for at in (i, i + len(new) - len(old)) for j in range(at - _REACH, at + _REACH)}
        for j in (j for j in near if 0 <= j < len(new)):
            shared = 2 * len(words & after[j]) / (len(words) + len(after[j]) or 1)
            if shared >= _SAME_LINE:
                scores.append((-shared, abs(i - j), i, j))
    pairs: dict[int, int] = {}
    taken = set()
    for *_, i, j in sorted(scores):
        if i not in pairs and j not in taken:
            pairs[i] = j
            taken.add(j)
    return [(old[i], new[j]) for i, j in pairs.items()]


def _parts(pieces: list[str], changed: list[tuple[int, int]]) -> list[str]:
    """Join `pieces`, which are spaces and words by turns, cutting round each range of words."""
    cuts = [cut for start, end in changed if start < end for cut in (2 * start + 1, 2 * end)]
    return ["".join(pieces[a:b]) for a, b in zip([0, *cuts], [*cuts, len(pieces)], strict=True)]
