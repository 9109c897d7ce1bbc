"""Detects crawler traps: endless runs of pages, such as a calendar's "next month".

A page is repetitive when, digits aside, its text has been seen before. One such page proves
nothing: a catalogue may be full of them. A trap is repetitive pages that keep linking to more.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import filterfalse

from kbcrawler.discovery.urls import segments_of, site_of, target_of
from kbcrawler.text.dates import month_and_day_names
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word

# How many repetitive pages in a chain a section may have before it counts as a trap. A calendar
# gets few. Other sections get many, since they may be a catalogue.
CALENDAR_BUDGET = 80
OTHER_BUDGET = 1000
# A page with more text than this has content of its own, and is not fingerprinted.
_SHAPED_CHARACTERS = 20_000

_VARIABLE = re.compile(r"[\d?]")
_DATED_URL = re.compile(
    rf"(19|20)\d\d[-/_.]\d|\b(?:{any_word('dated_url')}|{any_word('calendar')})\b"
)
_CALENDAR_CUES = ANY_LANGUAGE.entries("calendar")


def shape_of(url: str, text: Callable[[], str]) -> str | None:
    """Fingerprint a page's text without its numbers. A calendar's fingerprint starts with `c`."""
    target = target_of(url).lower()
    if not _VARIABLE.search(target):
        return None
    whole = text()
    if len(whole) > _SHAPED_CHARACTERS:
        return None
    whole = whole.lower()
    is_calendar = _DATED_URL.search(target) or any(cue in whole for cue in _CALENDAR_CUES)
    words = whole.encode(errors="replace").translate(None, b"0123456789,.").split()
    undated = b" ".join(filterfalse(_date_words().__contains__, words))
    hashed = hashlib.blake2b(undated, digest_size=8).hexdigest()
    return ("c" if is_calendar else "p") + hashed


@cache
def _date_words() -> frozenset[bytes]:
    return frozenset(name.encode() for name in month_and_day_names())


def _section(url: str) -> str:
    return site_of(url) + "/" + re.sub(r"\d+", "", "".join(segments_of(url)[:1]))


class Traps:
    """Counts repetitive pages in each section of a site, to find the traps."""

    def __init__(self) -> None:
        self._shapes: set[str] = set()
        self._repetitive: set[str] = set()
        self._spent: Counter[str] = Counter()
        self._given_up: set[str] = set()

    def observe(self, url: str, found_on: str | None, shape: str | None) -> None:
        """Record a fetched page, with its fingerprint from `shape_of`."""
        if shape is None:
            return
        if shape not in self._shapes:
            self._shapes.add(shape)
            return
        self._repetitive.add(url)
        if found_on in self._repetitive:
            section = _section(url)
            self._spent[section] += 1
            if self._spent[section] >= (CALENDAR_BUDGET if shape[0] == "c" else OTHER_BUDGET):
                self._given_up.add(section)

    def holds(self, url: str, found_on: str | None) -> bool:
        """Tell whether a link leads further into a trap."""
        return (
            found_on in self._repetitive
            and _section(url) in self._given_up
            and bool(_VARIABLE.search(target_of(url)))
        )
