"""Tells which of a page's lines are about one service: those of its card, or under its heading."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from kbcrawler.company.finders.overview import is_filler
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.reading.outline import is_action, is_listed, is_testimonial, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import ends_sentence, is_question

# A text names a service if it has more than this share of its name.
NAMED = 0.7
_SECTION_LINES = 150
# A row of parts starts within so many lines.
_PARTS_REACH = 3
# The pages that may have a service's own text, though they are not about it alone.
_TELLING_TOPICS = {"home", "services", "pricing"}


def is_bullet(line: Line, body: list[Line]) -> bool:
    """Whether it is an item of a list in a card's body. The card may be a list's item itself."""
    item = next((box for box in line.box.lineage() if box.tag == "li"), None)
    is_card = item and item.start < body[0].index
    return unbulleted(line.text) != line.text or (is_listed(line) and not is_card)


def card_lines(card: Mention) -> list[Line]:
    """Return a card's lines up to the first of many subheadings or prices, which are its parts'."""
    body = card.reading.unbroken(card.body)
    headings = [n for n, x in enumerate(body) if x.level and not is_question(x.text)]
    prices = [n for n, line in enumerate(body) if price_sums(line.text)]
    # A bare sum between the name and a text is the whole card's.
    is_own = prices[2:] and not prices[0] and body[0].words == 1 and body[1].is_prose
    parts = (x[0] for x in (headings, prices[1:] if is_own else prices) if x[2 - bool(is_own) :])
    return body[: min(parts, default=None)]


def heads_list(line: Line, lines: list[Line]) -> bool:
    """Whether it is the first of an element's rows, which line breaks make a list of."""
    rows = [x for x in lines if x.box is line.box and x.index > line.index]
    return len(rows) > 1 and not any(ends_sentence(x.text) for x in (line, *rows))


def sections_of(service: Service, site: Site) -> Iterator[tuple[Reading, list[Line]]]:
    """Yield the lines under each heading that is the service's name, its own page's first."""
    # On a side page, the name may head a part of a person's or a partner's portrait.
    own = {x.reading for x in service.mentions}
    plain = {x for x in site.pages if not x.topics and (x in own or site.is_in_menu(x.page))}
    pages = (x for x in site.pages if x.topics & _TELLING_TOPICS or x in plain)
    name = fold(service.name)
    for reading in dict.fromkeys(filter(None, (service.reading, *pages))):
        for title in (x for x in reading.content if x.is_title and fold(x.text) == name):
            lines = reading.unbroken(_section(title, reading))
            if not any(is_filler(x.text, site) or is_testimonial(x) for x in lines[:2]):
                told = (x for x in lines if fold(x.text) != name and not is_action(x, site.cues))
                yield reading, [x for x in told if x.is_title or not x.is_link]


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


def parts_of(lines: list[Line]) -> list[list[Line]]:
    """Return each name, with its lines, of the row of parts that the lines open with."""
    for first in lines[:_PARTS_REACH]:
        if first.is_prose:
            break
        starts = [n for n, x in enumerate(lines) if _is_named_like(x, first)]
        parts = [lines[a:b] for a, b in pairwise([*starts, len(lines)])]
        if parts[1:] and first is parts[0][0] and all(part[1:] for part in parts[:2]):
            return parts
    return []


def _is_named_like(line: Line, first: Line) -> bool:
    is_name = line.is_title and not (is_question(line.text) or price_sums(line.text))
    return is_name and (line.style, line.box.depth) == (first.style, first.box.depth)


def lead_and_rest(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """Part a section's subtitle from the rest. A title with others like it heads only one part."""
    first = lines[:1]
    is_single = not any(x.style == first[0].style for x in lines[1:] if x.is_title)
    is_subtitle = is_single and any(x.is_title or is_question(x.text) for x in first)
    return (first, lines[1:]) if is_subtitle and not first[0].is_prose else ([], lines)
