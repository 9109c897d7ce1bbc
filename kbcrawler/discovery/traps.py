"""Endless runs of pages, such as a calendar's "next month".

A page is barren when, digits aside, its text has been seen before. One barren page is nothing:
a catalogue may be full of them. A trap is barren pages that keep leading to barren pages.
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

CALENDAR_BUDGET = 80
OTHER_BUDGET = 1000
_SHAPED_CHARACTERS = 20_000

_VARIABLE = re.compile(r"[\d?]")
_DATED_URL = re.compile(
    rf"(19|20)\d\d[-/_.]\d|\b(?:{any_word('dated_url')}|{any_word('calendar')})\b"
)
_CALENDAR_CUES = ANY_LANGUAGE.entries("calendar")


def shape_of(url: str, text: Callable[[], str]) -> str | None:
    """A hash of the text without its numbers, starting with `c` on what looks like a calendar."""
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
    def __init__(self) -> None:
        self._shapes: set[str] = set()
        self._barren: set[str] = set()
        self._spent: Counter[str] = Counter()
        self._given_up: set[str] = set()

    def observe(self, url: str, found_on: str | None, shape: str | None) -> None:
        if shape is None:
            return
        if shape not in self._shapes:
            self._shapes.add(shape)
            return
        self._barren.add(url)
        if found_on in self._barren:
            section = _section(url)
            self._spent[section] += 1
            if self._spent[section] >= (CALENDAR_BUDGET if shape[0] == "c" else OTHER_BUDGET):
                self._given_up.add(section)

    def holds(self, url: str, found_on: str | None) -> bool:
        return (
            found_on in self._barren
            and _section(url) in self._given_up
            and bool(_VARIABLE.search(target_of(url)))
        )
