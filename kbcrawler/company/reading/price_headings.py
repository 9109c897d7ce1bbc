"""Finds the headings, labels and tabs that the prices of a page stand under."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from kbcrawler.company.reading.cards import headed_cards
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.price_text import Offer
from kbcrawler.company.reading.records import box_of
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import word_count

_LABEL_WORDS = 10
# A card may have a badge, a price and its unit above its heading. With more, it is a section.
_LINES_ABOVE_HEADING = 3
_INTRODUCTION_LINES = 5
# After a colon, so few words are a value, as in "Fee: free".
_VALUE_WORDS = 2


def add_headings(offers: list[Offer], reading: Reading, cues: Lexicon) -> None:
    """Put the headings, the tab and the label above each offer before those of its table."""
    own = {line for offer in offers for line in (*offer.lines, *offer.features)}
    paths = headings_above(reading, own | descriptions(offers, reading))
    tabs = _tab_labels(offers, reading)
    label: list[Line] = []
    for offer in offers:
        first = min(offer.lines[0], offer.lines[-1], key=lambda line: line.index)
        above = reading.lines[first.index - 1] if first.index else first
        # A label that is no heading holds only while offers follow each other with no gap.
        if above not in own:
            label = [above] if is_label(above, cues) else []
        tab = [tabs[box] for box in first.box.lineage() if box in tabs and tabs[box] not in own]
        path = paths[offer.lines[-1] if offer.lines[-1].level else first]
        is_entry = not (offer.is_plan or offer.lines[-1].level)
        offer.headings = [*path, *tab[:1], *(offer.headings or label * is_entry)]


def descriptions(offers: Iterable[Offer], reading: Reading) -> set[Line]:
    """Return the headings that describe the entry above them, as most entries have one below."""
    entries = {x.lines[0].index for x in offers if len(x.lines) == 1}
    found: set[Line] = set()
    for level in range(2, 7) if entries else ():
        headings = [x for x in reading.lines if x.level == level and is_heading(x)]
        below = sum(x.index - 1 in entries for x in headings)
        if below > max(2, len(entries) / 2) and min(entries) < headings[0].index:
            found.update(headings)
    return found


def is_label(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line heads a list: it is bold, ends in a colon, or gives the prices' unit."""
    if line.level or line.is_link or line.words > _LABEL_WORDS or line.box.zone != "main":
        return False
    if line.text[0] in "(（*" or ends_sentence(line.text) or price_sums(line.text):
        return False
    is_marked = line.is_title or line.text.endswith((":", "："))
    has_value = 0 < word_count(line.text.replace("：", ":").partition(":")[2]) <= _VALUE_WORDS
    is_unit = cues.contains("price", line.text) or (" / " in line.text and not line.box.cell)
    return (is_marked or is_unit) and not has_value


def headings_above(reading: Reading, names: set[Line]) -> dict[Line, list[Line]]:
    """Return the headings that each line stands under. The `names` of offers head nothing."""
    found: dict[Line, list[Line]] = {}
    path: list[Line] = []
    cards = headed_cards(reading)
    scopes = _rows_of_headings(reading) | cards
    for line in reading.lines:
        path = [x for x in path if x not in scopes or scopes[x].holds(line)]
        is_name = line in names or line.text.startswith("(")
        if is_heading(line):
            path = [x for x in path if _outranks(x, line, is_name)]
        found[line] = path
        if is_heading(line) and not is_name:
            if path and (part := _introduction(line, path[-1], reading)):
                scopes[line] = cards.get(line, part)
            path = [*path, line]
    # A card may show its price above its heading.
    for title, card in cards.items():
        is_near = is_heading(title) and title.index - card.start <= _LINES_ABOVE_HEADING
        for line in reading.lines[card.start : title.index] if is_near else ():
            found[line] = [*found[title], *[title] * (title not in names)]
    return found


def _rows_of_headings(reading: Reading) -> dict[Line, Box]:
    """Map each subheading to the element that it shares with the last one of its level.

    The last of a row of tabs, columns or dialogs does not head what follows that row.
    """
    last: dict[int, Line] = {}
    rows: dict[Line, Box] = {}
    for line in (x for x in reading.lines if x.level > 2 and is_heading(x)):
        if (peer := last.get(line.level)) and peer.box.depth == line.box.depth:
            rows[line] = line.box.around(peer)
        last[line.level] = line
    return rows


def is_heading(line: Line) -> bool:
    """Tell a real heading from a price or a dish's number, such as "D4", that is set as one."""
    if not (line.level and line.is_title and line.box.zone == "main") or line.box.cell:
        return False
    return sum(map(str.isalpha, line.text)) > 1 and not price_sums(line.text)


def holder_of(lines: list[Line]) -> Box:
    """Return the smallest element that holds these lines and some other."""
    boxes = list(lines[0].box.lineage())
    larger = (x for x in boxes if x.holds(lines[-1]) and x.end - x.start > len(lines))
    return next(larger, boxes[-1])


def _introduction(heading: Line, above: Line, reading: Reading) -> Box | None:
    """Return the element that has a subheading, its text and the heading `above`.

    The subheading is then a part of an introduction, and not the title of what follows.
    """
    box = holder_of([heading])
    below = reading.lines[heading.index + 1 : box.end][:_INTRODUCTION_LINES]
    is_whole = box.holds(above) and box.end - heading.index <= _INTRODUCTION_LINES
    return box if is_whole and any(x.is_prose for x in below) else None


def _outranks(heading: Line, line: Line, is_name: bool) -> bool:
    """A theme may give a list's title and the names in its cards the same level."""
    if heading.level != line.level or not is_name:
        return heading.level < line.level
    is_in_card = holder_of([heading]).holds(line) and not holder_of([line]).holds(heading)
    return is_in_card or line.box.depth > heading.box.depth


def _tab_labels(offers: list[Offer], reading: Reading) -> dict[Box, Line]:
    """Sibling panels of prices are named, in order, by as many links or buttons above them."""
    counts = Counter(box for offer in offers for box in offer.lines[0].box.lineage())
    panels: dict[Box | None, list[Box]] = defaultdict(list)
    for box in counts:
        panels[box.parent].append(box)
    labels: dict[Box, Line] = {}
    for boxes in sorted(panels.values(), key=lambda boxes: boxes[0].depth):
        above = reading.lines[max(0, boxes[0].start - len(boxes)) : boxes[0].start]
        are_tabs = all(x.is_link or x.role in ("button", "label", "li") for x in above)
        are_short = all(x.box.zone == "main" and fold(x.text) and x.words <= 5 for x in above)
        # The first panel may have as many cards as there are tabs.
        is_new = above and above[0] not in labels.values()
        if is_new and are_tabs and are_short and 1 < len(above) == len(boxes) and box_of(above):
            labels |= zip(boxes, above, strict=True)
    return labels
