"""Rates how much the words around a name sound as if its bearer works for the company.

It is a logistic regression over the nearby words, their stems and their vectors. So it also reads
wordings that no list of cue words has. benchmarks/team_wording.py fits it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from kbcrawler.company.finders.networks import Array
from kbcrawler.company.finders.service_words import text_vector
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import UNSPACED

# They stand for a name, for the company's name and for a line break.
NAME, COMPANY, BREAK = "\ue000", "\ue001", "\n"
# The words share this many weights.
SLOTS = 2**17
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w ]")
_NUMBER = re.compile(r"\d[\d ()./-]{5,20}\d|\d+")
# So many words and marks are read on each side of a name.
_REACH = 14
# In letters.
_STEM, _ENDING = 5, 3
# Each side has a vector of its nearest words and one of all. A word counts this share of the last.
_FADES = np.array([0.55, 0.9])[:, None] ** np.arange(_REACH)


class Wording(NamedTuple):
    """The amount in each slot that a text fills, and the vectors of its sides in one row."""

    slots: dict[int, float]
    vector: Array

    def odds(self, weights: Array) -> float:
        """Return the log-odds. The weights are the slots' and then the vector's."""
        amounts = list(self.slots.values())
        return float(weights[list(self.slots)] @ amounts + weights[SLOTS:] @ self.vector)


def read_wording(before: str, after: str, cues: Lexicon) -> Wording:
    """Describe the two sides of a name in numbers."""
    left, right = _past_the_list(_tokens(before)[::-1], cues), _past_the_list(_tokens(after), cues)
    slots: dict[int, float] = defaultdict(float)
    for key, amount in (*_keys("<", left), *_keys(">", right), (f"{left[:1]}{right[:1]}", 1)):
        slots[crc32(key.encode()) % SLOTS] += amount
    vectors = [
        _FADES[:, : len(side)] @ np.array(list(map(_vector, side))) for side in (left, right)
    ]
    return Wording(slots, np.ravel(vectors))


def _tokens(text: str) -> list[str]:
    """Split a text into words and marks. A number is as many zeros as it has digits, up to 5."""
    text = unicodedata.normalize("NFKC", text).lower()
    return _TOKEN.findall(_NUMBER.sub(lambda x: "0" * min(5, len(x[0])), text))


def _past_the_list(tokens: list[str], cues: Lexicon) -> list[str]:
    """Skip the other names of "Ann, Bob and Tom", so that each has the wording of them all."""
    start = 0
    for n, token in enumerate(tokens):
        if token == NAME:
            start = n + 1
        elif token not in ",&" and not cues.equals("conjunction", token):
            break
    return [*tokens[start:], BREAK][:_REACH]


def _keys(side: str, tokens: list[str]) -> Iterator[tuple[str, float]]:
    """Yield what one side has, the nearest word first, and how much each counts."""
    for count in (1, 2, 3):
        yield f"{side}next {tokens[:count]}", 1
    yield f"{side}ending {tokens[0][-_ENDING:]}", 0.5
    for distance, token in enumerate(tokens, 1):
        yield f"{side}{token}", distance**-0.5
        yield f"stem {token[:_STEM]}", distance**-0.5
    for distance, pair in enumerate(pairwise(tokens), 1):
        yield f"{side}{pair}", distance**-0.5


@lru_cache(8192)
def _vector(token: str) -> Array:
    return text_vector(token)
