"""Finds opening hours by their times and their layout, so that the language does not matter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b

from kbcrawler.content.blocks import Block, ExtractedPage
from kbcrawler.content.control_labels import names_a_control
from kbcrawler.content.features import (
    COPYRIGHT,
    IMAGE,
    contacts,
    is_links,
    mentions_consent,
    says_closed,
)
from kbcrawler.content.volatile import is_stamp
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.normalize import CURRENCY_SIGNS

_HOUR = r"(?:2[0-4]|[01]?\d)"
_HALF_OF_DAY = r"[ap]\.?m\b\.?|(?<=:\d\d)[ap]\b"
_UNIT = rf" ?(?:{_HALF_OF_DAY}|{any_word('clock_word')}(?![a-z])\.?(?:\d\d?[分분]|半)?)"
_CLOCK = rf"{_HOUR}(?:(?:[:.：hu]|\ h\ )[0-5]\d(?::00)?(?:{_UNIT})?|{_UNIT})"
_DASH = r" ?[-‐‑–—−~〜～→] ?(?:[^\W\d]{2} ?)?"
_WORDS = r" ?(?:[^\W\d]{1,6} ?){1,2}"
_START = rf"(?=\d)(?<![\d{CURRENCY_SIGNS}.,:/-])"
_END = rf"(?![\d%]|[.,:/-]\d| ?[{CURRENCY_SIGNS}%])"
# Such as "9:00–17:00", "9h à 12h30", "10-2pm" and "10時〜14時".
_CLOCK_RANGE = re.compile(
    rf"{_START}(?:{_CLOCK}(?:{_DASH}|{_WORDS}){_CLOCK}|{_CLOCK}{_DASH}{_HOUR}"
    rf"|{_HOUR}(?:{_DASH}|{_WORDS}){_CLOCK}){_END}|\b\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b",
    re.IGNORECASE,
)
# "10–14" and "9 to 5" may as well be ages or portions. "2-3 days" is neither.
_BARE_RANGE = re.compile(
    rf"{_START}{_HOUR}(?:{_DASH}| [^\W\d]{{1,5}} (?:las )?){_HOUR}{_END}(?! [a-zà-ÿа-я])"
)
# A clock or a counter beside the hours is none of their days.
_COUNTED = rf"\b{any_word('counted')}\b"
_LIVE = re.compile(rf"{_COUNTED}\W{{1,3}}\d|\d (?:\w+ )?{_COUNTED}", re.IGNORECASE)
# A time at which a business might open or close.
_ROUND_TIME = re.compile(rf"(?<!\d){_HOUR}(?:[:.h](?:00|15|30|45))?(?![:.]?\d)")
# A quick test that rules out most text.
_MAY_BE_TIME = re.compile(r"\d(?:\D{1,16}\d\d?(?!\d)| ?[apAP]\.?[mM])")
_STARTS_WITH_TIME = re.compile(r"\W*(?:[a-zà-ÿа-я]{1,5}\.? )?\d")
_LABELLED = re.compile(r"\w\**: *\**\w")

# In characters: a day with two shifts and a remark, and a block with a whole week of those.
_LONGEST_LINE = 100
_LONGEST_BLOCK = 1000
# In blocks: how many may stand between two times or after the last, at two for each closed day.
_MOST_WITHOUT_TIMES = 12
# In items: a longer list of links is not searched for hours to its end.
_LONGEST_MENU = 30
# In words: the name of a day or "closed all day", as against a line of the page's text.
_LONGEST_LABEL = 3


@dataclass(frozen=True, slots=True)
class Schedule:
    """The positions of one table of hours among a page's blocks.

    `times` runs from the first block with a time to the last. `lines` adds the label above
    them and the days below them that have no time.
    """

    times: range
    lines: range


@lru_cache(maxsize=4096)  # a site's header and footer come again on every page
def has_times(text: str) -> bool:
    """Tell whether the text has what may be a range of hours."""
    return bool(_MAY_BE_TIME.search(text) and (_CLOCK_RANGE.search(text) or _bare_ranges(text)))


def find_clock_ranges(text: str) -> list[re.Match[str]]:
    """Find each range that is surely one of hours, such as "9h à 12h30". A bare "9–5" is not."""
    return list(_CLOCK_RANGE.finditer(text))


def gives_a_day(item: str, items: list[str]) -> bool:
    """Tell whether an item of a menu is one of the opening hours that the menu lists."""
    is_day = has_times(item) or says_closed(Block("paragraph", item))
    return is_day and any(map(_CLOCK_RANGE.search, items[:_LONGEST_MENU]))


def find_schedules(blocks: list[Block], *, in_main: bool = True) -> list[Schedule]:
    """Find the runs of short blocks that give opening hours, in the content too if `in_main`."""
    return [
        Schedule(times, range(_first_line(blocks, times), _end_of_lines(blocks, times)))
        for times in _runs_of_times(blocks, in_main)
        if blocks[times.start].zone != "main" or _are_surely_hours(blocks[times.start : times.stop])
    ]


def schedule_lines(blocks: list[Block]) -> set[int]:
    """Return the positions of the blocks outside the content that are part of a schedule."""
    return {n for schedule in find_schedules(blocks, in_main=False) for n in schedule.lines}


def page_schedules(page: ExtractedPage) -> list[Schedule]:
    """Find a page's schedules. A manual's text is full of ranges, and is not searched."""
    return find_schedules(page.blocks, in_main=page.kind != "docs")


def keyed_by_schedule(blocks: list[Block], schedules: list[Schedule]) -> list[Block]:
    """Give each schedule's blocks keys that depend on all of it, so that it repeats as a whole.

    Two branches may both have "Saturday" and "9:00–17:00" and yet be open on different days.
    """
    keyed = list(blocks)
    for schedule in schedules:
        keys = [blocks[number].key for number in schedule.times]
        whole = blake2b(repr(keys).encode(), digest_size=7)
        for number in schedule.times if len(keys) > 1 else ():
            whole.update(b"+")
            key = int.from_bytes(whole.digest()) << 1 | blocks[number].key & 1
            keyed[number] = replace(blocks[number], key=key)
    return keyed


def _runs_of_times(blocks: list[Block], in_main: bool) -> Iterator[range]:
    run = range(0)
    for number, block in enumerate(blocks):
        text = block.markdown
        if (block.zone == "main" and not in_main) or len(text) > _LONGEST_BLOCK:
            continue
        if block.kind == "code" or len(text) > _LONGEST_LINE * (text.count("\n") + 1):
            continue
        if not has_times(text) or not _is_line(block, block):
            continue
        between = range(run.stop, number)
        near = run and len(between) <= _MOST_WITHOUT_TIMES and blocks[run.start].zone == block.zone
        if near and all(_is_label(blocks[other], block) for other in between):
            run = range(run.start, number + 1)
        else:
            if run:
                yield run
            run = range(number, number + 1)
    if run:
        yield run


def _bare_ranges(text: str) -> int:
    return 0 if contacts(text) else len(_BARE_RANGE.findall(text))


def _are_surely_hours(blocks: list[Block]) -> bool:
    text = "\n".join(block.markdown for block in blocks)
    return _CLOCK_RANGE.search(text) is not None or _bare_ranges(text) > 1


def _is_line(block: Block, time: Block) -> bool:
    """Tell whether the block could be one or more lines of the schedule that `time` is in."""
    text = block.markdown
    if block.zone != time.zone or block.kind == "code" or block.level == 1:
        return False
    if is_links(block) and not _is_linked_day(block, time):
        return False
    if len(text) > _LONGEST_LINE * (text.count("\n") + 1) or text.startswith(IMAGE):
        return False
    if "\n" in text:
        return True
    return not (is_stamp(text) or COPYRIGHT.search(text) or _LIVE.search(text))


def _is_linked_day(block: Block, time: Block) -> bool:
    """Each day may link to the contact page. Any other link beside the hours is a menu's."""
    text = block.markdown
    if block.zone == "main" or block.kind != "paragraph":
        return False
    if block is time:
        return _CLOCK_RANGE.search(text) is not None
    return bool(time.linked) and (has_times(text) or says_closed(replace(block, linked=0)))


def _is_label(block: Block, time: Block) -> bool:
    """Tell whether the block could be a day, or what is said of a day, beside the times."""
    text = block.markdown.lstrip("# ")
    if not _is_line(block, time) or contacts(text) or mentions_consent(block):
        return False
    if block.zone != "main":
        return True
    short = len(text) < _LONGEST_LINE / 2
    named = short and (_LABELLED.search(text) or text.count(" ") < _LONGEST_LABEL)
    return bool(named) or says_closed(block)


def _is_control(block: Block) -> bool:
    """Tell whether it is a control, such as "Follow us", but not "Sunday: call us"."""
    text = block.markdown.lstrip("# ")
    opening = " ".join(text.split()[:2])
    return names_a_control(opening) and not _LABELLED.search(text) and not says_closed(block)


def _has_other_numbers(block: Block) -> bool:
    return any(map(str.isdigit, _ROUND_TIME.sub("", block.markdown)))


def _day_level(blocks: list[Block], times: range) -> int:
    """Return the level of the days' names, where they are headings with a time below each."""
    last = blocks[times[-1]]
    if not times[-1] or not _STARTS_WITH_TIME.match(last.markdown):
        return 0
    return blocks[times[-1] - 1].level if len(times) > 1 or last.zone != "main" else 0


def _first_line(blocks: list[Block], times: range) -> int:
    """Go back over the first day's name and any closed days before it, up to their heading."""
    time, first = blocks[times.start], times.start
    day_level = _day_level(blocks, times)
    while first > max(0, times.start - _MOST_WITHOUT_TIMES):
        above = blocks[first - 1]
        if not _is_label(above, time) or _is_control(above) or _has_other_numbers(above):
            break
        first -= 1
        if above.level not in (0, day_level):
            break
    return first


def _end_of_lines(blocks: list[Block], times: range) -> int:
    """Go on over the days that have no time, whatever word stands in its place."""
    time, end = blocks[times[-1]], times.stop
    # Where a day and its time are two blocks, so are a day and its "closed" or "call us".
    in_pairs = _STARTS_WITH_TIME.match(time.markdown) is not None
    day_level = _day_level(blocks, times)
    while end < min(len(blocks), times.stop + _MOST_WITHOUT_TIMES):
        below = blocks[end]
        is_value = in_pairs and (end - times.stop) % 2 == 1
        if below.level and (is_value or below.level != day_level):
            break
        if not _is_label(below, time) or _has_other_numbers(below):
            break
        if _is_control(below) and not is_value:
            break
        end += 1
    return end - bool(end > times.stop and blocks[end - 1].level)
