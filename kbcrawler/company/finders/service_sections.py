"""Tells which of a page's lines are about one service: those of its card, or under its heading."""

from collections.abc import Iterator
from itertools import takewhile

from kbcrawler.company.finders.overview import is_filler
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.reading.outline import is_action, is_listed, is_testimonial, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import is_question

_SECTION_LINES = 150
# The pages that may have a service's own text, though they are not about it alone.
_TELLING_TOPICS = {"home", "services", "pricing"}


def is_bullet(line: Line, body: list[Line]) -> bool:
    """Whether it is an item of a list in a card's body. The card may be a list's item itself."""
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    is_card = item and item.start < body[0].index
    return unbulleted(line.text) != line.text or (is_listed(line) and not is_card)


def own_lines(card: Mention) -> list[Line]:
    """A card's lines, up to the first of many subheadings or prices, which are about its parts."""
    headings = [n for n, x in enumerate(card.body) if x.level and not is_question(x.text)]
    prices = [n for n, line in enumerate(card.body) if price_sums(line.text)]
    return card.body[: min((x[0] for x in (headings, prices) if x[2:]), default=None)]


def sections_of(service: Service, site: Site) -> Iterator[tuple[Reading, list[Line]]]:
    """Yield the lines under each heading that is the service's name, its own page's first."""
    pages = (x for x in site.pages if x.topics & _TELLING_TOPICS or not x.topics)
    name = fold(service.name)
    for reading in dict.fromkeys(filter(None, (service.reading, *pages))):
        for title in (x for x in reading.content if x.is_title and fold(x.text) == name):
            lines = _section(title, reading)
            if not any(is_filler(x.text, site) or is_testimonial(x) for x in lines[:2]):
                own = (x for x in lines if fold(x.text) != name and not is_action(x, site.cues))
                yield reading, [x for x in own if x.is_title or not x.is_link]


def _section(title: Line, reading: Reading) -> list[Line]:
    """Return the lines up to the title's next peer, or to the end of an element that it opens."""
    below = reading.lines[title.index + 1 : title.index + _SECTION_LINES]
    boxes = (x for x in title.box.lineage() if x.end > title.index + 1)
    end = next((x.end for x in boxes if title.level != 1), len(reading.lines))

    def is_under(line: Line) -> bool:
        is_peer = line.style == title.style or 0 < line.level <= (title.level or 6)
        return line.index < end and line.box.zone == "main" and not is_peer

    return [
        x for x in takewhile(is_under, below) if not (x.repeated or x.box.hidden > title.box.hidden)
    ]


def lead_and_rest(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Part a section's subtitle from the rest. A title with others like it heads only one part."""
    first = lines[:1]
    is_single = not any(x.style == first[0].style for x in lines[1:] if x.is_title)
    is_subtitle = is_single and any(x.is_title or is_question(x.text) for x in first)
    return (first, lines[1:]) if is_subtitle and not first[0].is_prose else ([], lines)
