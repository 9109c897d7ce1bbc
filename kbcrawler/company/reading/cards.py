"""Tells which lines belong together, so that a quotation never parts them or mixes them up."""

from collections.abc import Callable, Iterable
from itertools import chain, groupby, pairwise

from kbcrawler.company.reading.outline import is_listed
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import Record, box_of, find_groups
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.money import price_sums

# A longer element is a part of the page, and no single review or item.
_CARD_LINES = 8
# A card that tells one detail has a title, a text, and perhaps an icon and a link.
_DETAIL_LINES = 4
# A paragraph's title stands within this many lines above it.
_TITLE_REACH = 6


def card_of(line: Line, reading: Reading) -> Box:
    """Return the largest small element around a line that has no second heading, text or sum."""
    return _largest(line, reading, _CARD_LINES, _holds_several)


def entry_of(line: Line, reading: Reading, sums: Callable[[str], object]) -> Box | Line:
    """Return the table's row or the price list's entry that a line is in, or else the line.

    An entry has one line with `sums`. Its name and its price may well look alike.
    """
    if (cell := line.box.cell) and cell.parent and cell.end - cell.start == 1:
        return cell.parent

    def count(lines: list[Line]) -> int:
        return sum(bool(sums(x.text)) for x in lines)

    entry = _largest(line, reading, _DETAIL_LINES, lambda lines: count(lines) > 1)
    inside = reading.lines[entry.start : entry.end]
    return entry if len(inside) <= _DETAIL_LINES and count(inside) == 1 else line


def _largest(
    line: Line, reading: Reading, most_lines: int, holds_several: Callable[[list[Line]], bool]
) -> Box:
    card = line.box
    for box in line.box.lineage():
        is_large = box.end - box.start > most_lines or box.tag in ("main", "body")
        if is_large or holds_several(reading.lines[box.start : box.end]):
            break
        card = box
    return card


def _holds_several(lines: list[Line]) -> bool:
    texts = sum(is_prose for is_prose, _ in groupby(lines, lambda x: x.is_prose))
    levels = [x.level for x in lines if x.level]
    styles = [style for style, _ in groupby(x.style for x in lines)]
    is_repeated = len(set(levels)) < len(levels) or len(set(styles)) < len(styles) - 1
    return is_repeated or texts > 1 or sum(bool(price_sums(x.text)) for x in lines) > 1


def in_cards(lines: Iterable[Line], reading: Reading) -> list[list[Line]]:
    """Group lines by their cards. A line of a long element or of mere prose stands by itself."""

    def holder(line: Line) -> Box | Line:
        card = card_of(line, reading)
        inside = reading.lines[card.start : card.end]
        is_text = (
            all(x.is_prose for x in inside) or sum(x.is_prose and is_listed(x) for x in inside) > 1
        )
        return line if len(inside) > _CARD_LINES or is_text else card

    return [list(card) for _, card in groupby(lines, holder)]


def headed_cards(reading: Reading) -> dict[Line, Box]:
    """Map the heading of each card that touches the next or the last of its row to the card."""
    pairs = (pair for group in find_groups(reading) for pair in pairwise(group.records))
    cards = chain(*(x for x in pairs if x[0].lines[-1].index + 1 == x[1].lines[0].index))
    return {x.title: box for x in cards if x.title.level and x.body and (box := box_of(x.lines))}


def in_rows(reading: Reading) -> set[Line]:
    """Return the lines of the small cards that stand in rows, and so each tell one detail."""
    rows = (group.records for group in find_groups(reading) if group.records[2:])
    cards = (x.lines for row in rows for x in row if _is_card(x))
    return {line for card in cards if len(card) <= _DETAIL_LINES for line in card}


def _is_card(record: Record) -> bool:
    return bool(record.title.is_title and record.lines[1:] and box_of(record.lines))


def title_of(line: Line, reading: Reading) -> Line | None:
    """Return the title that a paragraph stands close under, unless that ended with its own card."""
    for above in reversed(reading.lines[max(0, line.index - _TITLE_REACH) : line.index]):
        if above.is_title and above.box.zone == line.box.zone:
            card = card_of(above, reading)
            has_text = any(x.is_prose for x in reading.lines[above.index : card.end])
            # A main heading is the whole page's, and one line of a heading is a scrap.
            is_unfit = above.level == 1 or (above.level and above.box.end - above.box.start > 1)
            return None if is_unfit or (has_text and not card.holds(line)) else above
    return None


def with_titles(lines: Iterable[Line], reading: Reading) -> list[Line]:
    """Put each paragraph's title before it. Picked from a page, it would not say what it is of."""
    pairs = ((title_of(x, reading) if x.is_prose else None, x) for x in lines)
    return list(dict.fromkeys(x for pair in pairs for x in pair if x))
