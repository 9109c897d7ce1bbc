"""Finds a page's sections and the items that they list, and tells what part a line plays.

A section is found by its title, by a link that leads to it, or by its class or id.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise, takewhile

from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import Record, groups_in, records_at
from kbcrawler.company.reading.topics import company_topics
from kbcrawler.html.hints import hints_of, topics_of_names
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.words import share_of_name

_BULLET = re.compile(r"^(?:[•·▪●◦✓✔➜→»*]+ ?|[—–-]+>? )")
_CROSSES = "✗✘✕✖×❌"
_ITEM_WORDS = 10
_SECTION_LINES = 300
# A list starts within this many lines of its title.
_LEAD_IN, _HEADING_LEAD_IN = 5, 15
_MOST_REMATCHED = 20
# A text names a title if it has more than this share of its words.
_NAMED = 0.6
_LEAD_WORDS = 6
# A section that markup names is cut to this many lines, and a page has this many at most.
_MOST_LINES, _MOST_SECTIONS = 400, 6
_PLAIN = Box("p")
_TESTIMONIAL = re.compile(r"testim|(?<!p)review|otzyv|bewertung|(?:^|[\s_-])quote(?![\w-])")


def record_name(record: Record) -> str:
    """Return a record's title without its bullet and its final punctuation."""
    return unbulleted(record.title.text).rstrip(":;,.")


def unbulleted(text: str) -> str:
    """Return the text without a typed bullet."""
    return _BULLET.sub("", text).strip()


def is_listed(line: Line) -> bool:
    """Tell whether a line is a list's item, by its markup or a typed bullet."""
    return (line.role == "li" and line.box.tag in ("li", "p")) or bool(_BULLET.match(line.text))


def is_excluded(line: Line) -> bool:
    """Tell whether a plan lists this feature in order to say that it lacks it."""
    own = (box for box in line.box.lineage() if box.end - box.start == 1)
    return line.text[0] in _CROSSES or line.text[-1] in _CROSSES or any(x.crossed for x in own)


def is_action(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line is a button or a call to action."""
    if line.role in ("button", "label") or hints_of(line.box.names).button:
        return True
    if line.is_link and not line.is_title and all(link.is_button for link in line.links):
        return True
    return line.words <= 8 and cues.starts("call_to_action", line.text)


def is_testimonial(line: Line) -> bool:
    """Tell whether a line is a quotation, or stands in a review."""
    boxes = (box for box in line.box.lineage() if box.end - box.start < 60)
    is_quoted = line.text[0] in '"“„' or line.text[0] + line.text[-1] == "‘’"
    return is_quoted or any(
        box.tag == "blockquote" or _TESTIMONIAL.search(box.names) for box in boxes
    )


def is_statement(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line is whole sentences that the company says of itself or its work."""
    return (
        line.is_prose
        and not line.text.endswith(("..", "…", "?", ":", ",", "…]"))
        and not line.text[0].islower()
        and not is_testimonial(line)
        and not cues.contains("placeholder", line.text)
        and not cues.starts("call_to_action", line.text)
    )


def _ends(title: Line, line: Line) -> bool:
    if line.box.zone != title.box.zone:
        return True
    if line.words > 14:
        return False
    if title.level:
        return 0 < line.level <= title.level
    return line.level in (1, 2) or (line.box.names == title.box.names != "" and not line.level)


def section_of(title: Line, lines: list[Line]) -> list[Line]:
    """Return the lines under a title. A small label above a heading stands for that heading."""
    rest = lines[title.index + 1 : title.index + 1 + _SECTION_LINES]
    first = next((n for n, line in enumerate(rest[:3]) if _ends(title, line)), None)
    if first is not None and (grid := _grid(title, rest[first], lines)):
        return rest[: grid.end - title.index - 1]
    if first == 0 and rest[0].box.zone == title.box.zone:
        if not title.level and not rest[0].level and (canvas := _canvas(title)):
            return rest[: canvas.end - title.index - 1]
        is_peer = title.level and title.level == rest[0].level and title.text != rest[0].text
        if is_peer and (boxed := _boxed(title, lines)) is not None:
            return boxed
        title, rest = rest[0], rest[1:]
    end = next((n for n, line in enumerate(rest) if _ends(title, line)), len(rest))
    return rest[:end]


def _grid(title: Line, heading: Line, lines: list[Line]) -> Box | None:
    """The box of cards that this heading is the first of. Theirs may outrank the title."""
    holders = [box for box in heading.box.lineage() if not box.holds(title)]
    if not heading.level or len(holders) < 3 or heading.box.zone != title.box.zone:
        return None
    inside = lines[heading.index : holders[-1].end][:_SECTION_LINES]
    peers = [line for line in inside if 0 < line.level <= heading.level]
    is_even = all((x.level, x.box.depth) == (heading.level, heading.box.depth) for x in peers)
    is_deeper = heading.box.depth > title.box.depth or heading.level > 2
    return holders[-1] if len(peers) > 2 and is_even and is_deeper else None


def _canvas(title: Line) -> Box | None:
    """A builder may give a section's title and all its texts one style. The title opens its box."""
    box = next((box for box in title.box.lineage() if box.end - box.start > 1), None)
    return box if box and box.start == title.index and box.depth > 2 else None


def _boxed(title: Line, lines: list[Line]) -> list[Line] | None:
    """Where items are headings of the title's own level, its box shows where they end."""
    box = next((box for box in title.box.lineage() if box.end > title.index + 3), None)
    inside = lines[title.index + 1 : box.end] if box and box.start >= title.index - 2 else []
    return inside if sum(line.level == title.level for line in inside) > 1 else None


def titled(reading: Reading, cue: str, cues: Lexicon) -> Iterator[tuple[Line, list[Line]]]:
    """Yield each title that has a word of the list `cue`, with the lines under it."""
    for line in reading.titles:
        if cues.contains(cue, line.text):
            yield line, section_of(line, reading.lines)


def _may_be_item(line: Line, cues: Lexicon) -> bool:
    text = line.text
    name = next((text[: x.start()] for x in price_sums(text) if x.start()), text)
    return (
        line.words <= _ITEM_WORDS
        and not text.endswith(("!", "?", "-", ".."))
        and not (
            text.endswith((".", ",")) and (line.words > 4 or not (line.level or is_listed(line)))
        )
        and not (text.endswith(":") and (line.words > 4 or not line.is_title))
        and sum(map(str.isalpha, name)) > max(1, len(name) / 2)
        and line.role != "pre"
        and not (is_action(line, cues) and (line.is_link or not line.is_title))
        and not is_testimonial(line)
    )


def _led(section: list[Line]) -> list[Record]:
    """Lines such as "Name: what it is", with the name in bold."""
    found = []
    for line in section:
        name, rest = line.lead.rstrip(" :–—-."), line.text.removeprefix(line.lead)
        is_parted = name != line.lead or rest.lstrip()[:1] in (":", "–", "—", "-")
        if name and not line.bold and is_parted and name.count(" ") < _LEAD_WORDS:
            title = replace(line, text=name)
            found.append(Record(title, [title, Line(line.index, rest.lstrip(" :–—-"), _PLAIN)]))
        elif found or line.index - section[0].index > _LEAD_IN:
            break
    return found


def main_list(section: list[Line], reading: Reading, cues: Lexicon, least: int = 2) -> list[Record]:
    """Return the records that a section opens with. Titles win over plain lines."""
    start, end = (section[0].index, section[-1].index) if section else (0, 0)
    groups = [
        [record for record in group.records if _may_be_item(record.title, cues)]
        for group in groups_in(section, reading)
    ]
    near = [
        x
        for x in groups
        if len(set(map(record_name, x))) >= least
        and x[0].title.index - start <= (_HEADING_LEAD_IN if x[0].title.level else _LEAD_IN)
    ]
    led = _led(section)
    if len(led) >= least and all(led[0].title.index < x[0].title.index for x in near):
        return led
    if not near:
        return []
    first = min(near, key=lambda x: (x[0].title.index - start > _LEAD_IN, not x[0].title.is_title))
    # Plain lines that all have pages of their own are the list, whatever titles follow them.
    before = (x for x in near if x[-1].title.index < first[0].title.index)
    first = next((x for x in before if all(y.title.is_link for y in x)), first)
    if first[0].title.is_title:
        # Wrappers part one list into several groups, and so do subheadings if it opens with one.
        opening, rest = first[0].title, section[section.index(first[0].title) :]
        if not any(0 < line.level < opening.level for line in section[: -len(rest)]):
            rest = list(takewhile(lambda line: not 0 < line.level < opening.level, rest))
        titles = [x for x in rest if x.style == opening.style and _may_be_item(x, cues)]
        first = records_at(titles, reading)
    found: dict[str, Record] = {}
    for record in first:
        lines = [line for line in record.lines if line.index <= end]
        found.setdefault(fold(record.title.text), replace(record, lines=lines))
    return _rematched(list(found.values()))


def _rematched(found: list[Record]) -> list[Record]:
    """A builder that places text freely may set several titles first, then their texts.

    Such a text goes to the one title that it names.
    """
    prose = [[line for line in record.body if line.is_prose] for record in found[:_MOST_REMATCHED]]
    if not any(not above and below[1:] for above, below in pairwise(prose)):
        return found
    own: dict[Record, list[Line]] = {record: [record.title] for record in found}
    for line in chain(*prose):
        named = [x for x in found if share_of_name(x.title.text, line.text) > _NAMED]
        if len(named) == 1:
            own[named[0]].append(line)
    return [replace(record, lines=lines) for record, lines in own.items()]


def _own(lines: list[Line]) -> list[Line]:
    return [line for line in lines[:_MOST_LINES] if line.box.zone == "main"]


def anchored(reading: Reading, topic: str, cues: Lexicon) -> Iterator[list[Line]]:
    """Yield the sections of a page that its own links, such as "Services", lead to."""
    links = (
        x for x in reading.links[:500] if "#" in x.href and topic in company_topics(x.text, cues)
    )
    for name in list(dict.fromkeys(x.href.partition("#")[2] for x in links))[:_MOST_SECTIONS]:
        target = reading.anchors.get(name)
        if isinstance(target, Box) and target.end - target.start > 3:
            yield _own(reading.lines[target.start : target.end])
        elif target is not None:
            start = target.start if isinstance(target, Box) else target
            for title in reading.lines[start : start + 1]:
                yield _own([title, *section_of(title, reading.lines)])


def classed(reading: Reading, topic: str) -> Iterator[list[Line]]:
    """Yield the sections that markup names: id="team", or a row of class="team-member"."""
    spans: list[list[int]] = []
    for box in reading.marked:
        is_wrapper = box.end - box.start > 0.9 * len(reading.lines)
        if topic in topics_of_names(box.names) and box.zone == "main" and not is_wrapper:
            if spans and box.start <= spans[-1][1]:
                spans[-1][1] = max(box.end, spans[-1][1])
            elif box.end > box.start:
                spans.append([box.start, box.end])
    return (_own(reading.lines[start:end]) for start, end in spans[:_MOST_SECTIONS])


def marked(reading: Reading, topic: str, cues: Lexicon) -> list[list[Line]]:
    """Return the sections on a topic that a link or a class points out."""
    return [lines for lines in (*anchored(reading, topic, cues), *classed(reading, topic)) if lines]
