"""Finds the repeated records of a page: cards, rows, list items, accordions and runs of lines.

Lines that are marked up alike are the titles of a group's records. Nothing here reads words, so
it works in any language. The finders decide what a group is from its records and heading.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar
from weakref import WeakKeyDictionary

from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Box, Image, Line, Link
from kbcrawler.text.money import price_sums
from kbcrawler.text.sentences import is_question

# A dish or a question can be this long. Anything longer is a paragraph.
TITLE_WORDS = 24
# Plain lines that are further apart than this only happen to look alike.
_MAX_GAP = 30
# A heading is looked for this many lines above its group.
_HEADING_REACH = 300
_NOT_A_PAGE = ("#", "tel:", "mailto:", "javascript:")

_Placed = TypeVar("_Placed", Link, Image)


@dataclass(frozen=True, eq=False)
class Record:
    """One card, row or item. `lines` include the title, and any line above it in its card."""

    title: Line
    lines: list[Line]
    link: Link | None = None
    image: Image | None = None

    @property
    def body(self) -> list[Line]:
        """Return the lines below the title."""
        return self.lines[self.lines.index(self.title) + 1 :]


@dataclass(frozen=True, eq=False)
class Group:
    """Records that are marked up alike, and the heading that they stand under."""

    records: list[Record]
    heading: Line | None


_GROUPS: WeakKeyDictionary[Reading, list[Group]] = WeakKeyDictionary()


def find_groups(reading: Reading) -> list[Group]:
    """Find every group of two or more records in a page's content, in the page's order.

    Groups nest: the list inside a card is a group too, whose heading is the card's title.
    """
    if reading not in _GROUPS:
        _GROUPS[reading] = _detect(reading)
    return _GROUPS[reading]


def groups_in(section: Iterable[Line], reading: Reading) -> list[Group]:
    """Find the groups among some of a page's lines, such as those under one title."""
    inside = set(section)
    parts = (([x for x in g.records if x.title in inside], g) for g in find_groups(reading))
    return [Group(records, group.heading) for records, group in parts if records[1:]]


def records_at(titles: list[Line], reading: Reading) -> list[Record]:
    """Return the record around each of these lines, which are in the page's order.

    Use it where the lines are known by their text: questions, sums or names.
    """
    found = []
    for title, lines in zip(titles, _extents(titles, reading.lines), strict=True):
        box = box_of(lines)
        if box is None:
            lines = _up_to_next_heading(title, lines)
            box = box_of(lines)
        links = [*title.links, *_within(reading.links, lines, box)]
        link = next((x for x in links if not x.href.startswith(_NOT_A_PAGE)), None)
        found.append(Record(title, lines, link, next(_within(reading.images, lines, box), None)))
    return found


def _extents(titles: list[Line], lines: list[Line]) -> Iterator[list[Line]]:
    """Each title's largest box without another title, or else the lines up to the next."""
    for n, title in enumerate(titles):
        before = titles[n - 1].index if n else -1
        after = titles[n + 1].index if n + 1 < len(titles) else len(lines)
        start, end, shared = title.index, title.index + 1, title.box
        for shared in title.box.lineage():
            if shared.start <= before or shared.end > after:
                break
            start, end = shared.start, shared.end
        yield lines[start : end if end - start > 1 else min(after, shared.end)]


def box_of(lines: list[Line]) -> Box | None:
    """Return the outermost element that holds these lines and no others."""
    span = lines[0].index, lines[-1].index + 1
    boxes = [box for box in lines[0].box.lineage() if (box.start, box.end) == span]
    return boxes[-1] if boxes else None


def _within(placed: list[_Placed], lines: list[Line], box: Box | None) -> Iterator[_Placed]:
    """The links or images of a record. One that has no text bears the next line's index."""
    start, end = lines[0].index, lines[-1].index + 1
    for n in range(bisect_left(placed, start, key=lambda x: x.index), len(placed)):
        item = placed[n]
        if item.index > end:
            break
        if box in item.box.lineage() if box and lines[1:] else item.index < end:
            yield item


def _up_to_next_heading(title: Line, lines: list[Line]) -> list[Line]:
    """With no element of its own, a record ends at a heading that is not below its title."""
    for n, line in enumerate(lines):
        is_heading = 0 < line.level <= (title.level or 6) and _may_be_title(line)
        if line.index > title.index and (is_heading or line.box.zone != title.box.zone):
            return lines[:n]
    return lines


def _may_be_title(line: Line) -> bool:
    if line.role == "pre" or line.words > TITLE_WORDS:
        return False
    if line.is_prose and line.role != "li" and not is_question(line.text):
        return False
    text = line.text
    for found in price_sums(text)[:1]:
        text = text[: found.start()]
    return sum(map(str.isalpha, text)) > 1


def _runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Lines that look alike, parted where a higher heading stands between two of them."""
    runs: dict[object, list[list[Line]]] = defaultdict(list)
    last_heading = [-1] * 8  # for each level, the index of the last heading above that level
    for line in lines:
        cell = line.box.cell
        alike = runs[line.style, line.box.tag, line.box.depth, cell and cell.column]
        last = alike[-1][-1].index if alike else -1
        is_near = line.level or line.index - last <= _MAX_GAP
        if alike and is_near and last_heading[line.level or 7] < last:
            alike[-1].append(line)
        else:
            alike.append([line])
        if line.level:
            last_heading[line.level + 1 :] = [line.index] * (7 - line.level)
    return (run for alike in runs.values() for run in alike if run[1:])


def _first_in_boxes(run: list[Line]) -> list[Line]:
    """Where a card's lines all look alike, the first line of each card is its title."""

    def card(line: Line) -> Box | None:
        return next((box for box in line.box.lineage() if box.end - box.start > 1), None)

    boxes = list(map(card, run))
    firsts = [next(lines) for _, lines in groupby(run, card)]
    is_card = all(x and x.tag not in ("ul", "ol") for x in boxes) and not run[0].is_title
    return firsts if is_card and len(firsts) > 2 else run


def _detect(reading: Reading) -> list[Group]:
    candidates = [x for x in reading.lines if x.box.zone == "main" and _may_be_title(x)]
    runs = map(_first_in_boxes, _runs(candidates))
    holder: dict[Line, Record] = {}
    groups: list[list[Record]] = []
    for run in sorted(runs, key=lambda x: (x[0].level or 7, not x[0].is_title, x[0].index)):
        # A line in each card of a known group is a field of those cards, such as a role.
        holders = [holder.get(line) for line in run]
        if all(holders) and 2 * len(set(holders)) > len(run):
            continue
        groups.append(records_at(run, reading))
        holder |= {line: record for record in groups[-1] for line in record.lines}
    titled = {record.title: record for records in groups for record in records}
    groups.sort(key=lambda records: records[0].title.index)
    return [Group(records, _heading(records[0], titled, reading)) for records in groups]


def _heading(first: Record, titled: dict[Line, Record], reading: Reading) -> Line | None:
    """The nearest title above, other than that of a record which has ended."""
    start = first.lines[0].index
    for line in reversed(reading.lines[max(0, start - _HEADING_REACH) : start]):
        if line.box.zone != "main":
            return None
        has_ended = line in titled and titled[line].lines[-1].index < start - 1
        is_lesser = first.title.level and not line.level and line.index < start - 2
        if line.is_title and not has_ended and not is_lesser and _may_be_title(line):
            return line
    return None
