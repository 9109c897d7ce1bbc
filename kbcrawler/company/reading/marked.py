"""Sections that no title names: the menu's anchor leads to them, or their markup names them."""

from collections.abc import Iterator

from kbcrawler.company.reading.outline import section_of
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.topics import company_topics
from kbcrawler.html.hints import topics_of_names
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.lexicon import Lexicon

_MOST_LINES = 400
_MOST_SECTIONS = 6


def _own(lines: list[Line]) -> list[Line]:
    return [line for line in lines[:_MOST_LINES] if line.box.zone == "main"]


def anchored(reading: Reading, topic: str, cues: Lexicon) -> Iterator[list[Line]]:
    """Where links such as "Services" lead on the page itself."""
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
    """An element such as id="team", or a row of cards such as class="team-member"."""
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
    return [lines for lines in (*anchored(reading, topic, cues), *classed(reading, topic)) if lines]
