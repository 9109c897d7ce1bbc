"""How much the wording in and around a mention sounds like a service, from its runs of letters.

Word vectors know a text's subject. Letters know what they miss: endings such as "-therapie", the
grammar of a slogan, and words that the vectors' table splits badly. Each text has a linear model
over its hashed runs of letters, words and pairs of words. benchmarks/fit_services.py fits them.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from kbcrawler.company.finders.service_lists import LOOSE, Mention
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import fold

BUCKETS = 2**17
# The weights are whole numbers: each is a multiple of this.
WEIGHT_STEP = 0.05
_RUN_LENGTHS = (3, 4, 5)
_MOST_CHARACTERS = 160
_OPENING_LINES = 3
# The headings that a line stands under are looked for within so many lines.
_OUTLINE_REACH = 200
# A label such as "What we do" may stand above a list's heading and its introduction.
_LABEL_REACH, _LABEL_WORDS = 4, 4
_MARKUP_DEPTH = 6
_CLASS_WORD = re.compile("[A-Za-z][a-z]{2,}")
_INDEX_OR_SUFFIX = re.compile(r"^index\b|\.\w+$")


def opening(mention: Mention) -> str:
    """Return the first lines of its card, or the rest of the line that it is a part of."""
    if mention.listing.place in LOOSE and isinstance(mention.quote, Line):
        return mention.quote.text.replace(mention.name, "")
    return " ".join(line.text for line in mention.body[:_OPENING_LINES])


def address(mention: Mention) -> str:
    """Return the last part of the address of the page that it stands on."""
    return _INDEX_OR_SUFFIX.sub("", "".join(segments(mention.url)[-1:]))


def _section(mention: Mention) -> str:
    """The short labels right above its list, then each heading that the list stands under."""
    if not isinstance(first := mention.listing.mentions[0].quote, Line):
        return ""
    above = mention.reading.lines[max(0, first.index - _OUTLINE_REACH) : first.index][::-1]
    found = [x for x in above[:_LABEL_REACH] if x.words <= _LABEL_WORDS and not x.is_link]
    level = first.level or 7
    for line in above:
        if 0 < line.level < level:
            found.append(line)
            level = line.level
    return " ".join(line.text for line in dict.fromkeys(found))


def _markup(mention: Mention) -> str:
    """The classes of the elements around it, without their numbers."""
    if not isinstance(mention.quote, Line):
        return ""
    names = " ".join(box.names for box in islice(mention.quote.box.lineage(), _MARKUP_DEPTH))
    return " ".join(dict.fromkeys(_CLASS_WORD.findall(names)))


def _target(mention: Mention) -> str:
    """The path of its own page."""
    return " ".join(segments(mention.page.url)[-2:]) if mention.page else ""


# The texts of a mention that have a model each.
TEXTS: dict[str, Callable[[Mention], str]] = {
    "name": lambda mention: mention.name,
    "heading": lambda mention: mention.listing.heading,
    "section": _section,
    "opening": opening,
    "address": address,
    "markup": _markup,
    "target": _target,
    "page": lambda mention: mention.reading.title if mention.url else "",
}


@lru_cache(1024)
def buckets(text: str) -> NDArray[np.intp]:
    """Return the hash of each of a text's words, pairs of words and runs of letters."""
    words = fold(text[:_MOST_CHARACTERS]).split()
    parts = [f"={word}" for word in words]
    parts += [f"{a}_{b}" for a, b in pairwise(["^", *words, "$"])]
    for word in (f" {word} " for word in words):
        parts += [word[n : n + size] for size in _RUN_LENGTHS for n in range(len(word) - size + 1)]
    return np.array(sorted({crc32(part.encode()) % BUCKETS for part in parts}))


def wording(
    mentions: Sequence[Mention], weights: Mapping[str, NDArray[np.int8]]
) -> NDArray[np.float64]:
    """Return a row for each mention, with the score of each of its TEXTS."""
    return np.array(
        [[_score(text(x), weights[name]) for name, text in TEXTS.items()] for x in mentions]
    )


def _score(text: str, weights: NDArray[np.int8]) -> float:
    found = buckets(text)
    return WEIGHT_STEP * int(weights[found].sum()) / math.sqrt(len(found))
