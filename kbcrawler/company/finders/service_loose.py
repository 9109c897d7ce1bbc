"""Gathers the names that are no list's entries: leads, lone lines and parts of sentences.

A business with few offers often names them only so. Most such names are no services, and
service_network.py tells which are.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile, groupby, islice, pairwise

from kbcrawler.company.finders.service_lists import (
    MAX_ENTRIES,
    OFFER_TOPICS,
    Listing,
    Mention,
    Place,
    Title,
    entry_name,
    kind_of_title,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import UNSPACED, fold
from kbcrawler.text.sentences import sentences
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import is_stop_word, word_count

_LEAD_WORDS, _LINE_WORDS, _PART_WORDS = 7, 5, 5
# So many of a page's lines are read, and so many of them for enumerations.
_LINES, _ENUMERATING_LINES = 150, 40
_LONGEST_LINE = 600
_HEADING_REACH = 30
_MOST_OF_KIND = 100
_AFTER_LEAD = re.compile(r" ?[:：] ?(?=\D)| [-–—|/] |(?<=】)")
_BETWEEN_PARTS = re.compile(
    rf"[,;:] | [-–—|/•·] |[、､，；：・｜／]|(?<=[{UNSPACED}]) (?=[{UNSPACED}])"
)


def loose_listings(site: Site, listings: list[Listing]) -> list[Listing]:
    """Return lists of the names that the site's `listings` leave out."""
    mentions = [x for listing in listings for x in listing.mentions]
    named, quoted = {fold(x.name) for x in mentions}, {x.quote for x in mentions}
    pages = [x for x in site.pages if not x.topics or x.topics & {*OFFER_TOPICS, "about"}]
    kinds = (
        (x for reading in pages for x in _labelled(reading, site)),
        (x for reading in pages for x in _leads(reading, site)),
        (x for reading in pages for x in _lone_lines(reading, quoted, site)),
        (x for reading in pages for x in _enumerations(reading, site)),
    )
    return [x for kind in kinds for x in islice(_with_new_names(kind, named), _MOST_OF_KIND)]


def _with_new_names(listings: Iterator[Listing], named: set[str]) -> Iterator[Listing]:
    """Yield the lists that have a name which is not yet `named`, and add their names to those."""
    for listing in listings:
        listing.mentions = [x for x in listing.mentions if x.name]
        names = {fold(x.name) for x in listing.mentions}
        if not names <= named and len(listing.mentions) <= MAX_ENTRIES:
            named |= names
            yield listing


def _listing(mentions: list[Mention], place: Place, line: Line, site: Site) -> Listing:
    """Make a list that starts at the line, under the nearest title above it."""
    above = mentions[0].reading.lines[max(0, line.index - _HEADING_REACH) : line.index]
    heading = next((x.text for x in reversed(above) if x.is_title), "")
    return Listing(
        mentions, place, kind_of_title(heading, site) if heading else Title.UNKNOWN, heading
    )


def _labelled(reading: Reading, site: Site) -> Iterator[Listing]:
    """The plain lines or the enumeration after a label such as "Services", as in a profile."""
    lines = reading.content[:_LINES]
    for n, (label, first) in enumerate(pairwise(lines), 1):
        if label.is_link or first.is_title or not site.is_name_of("services", label.text):
            continue
        box = first.box.cell or first.box.parent
        _, alike = next(groupby(lines[n : n + MAX_ENTRIES], lambda line: line.style))
        mentions = []
        for line in (x for x in alike if box and box.holds(x) and not x.is_link):
            parts = _short_parts(line.text[:_LONGEST_LINE], site)
            names = parts if parts[1:] else [entry_name(reading.whole(line), site)]
            mentions += [Mention(name, reading, line) for name in names]
        yield Listing(mentions, Place.LABELLED, Title.SERVICES, label.text)


def _leads(reading: Reading, site: Site) -> Iterator[Listing]:
    """The names that open lines, in bold or before a colon or a dash. Like lines make a list."""
    rows: dict[object, dict[Line, Mention]] = defaultdict(dict)
    for line in reading.content[:_LINES]:
        lead = line.lead if line.lead and not line.bold else line.text
        lead = _AFTER_LEAD.split(lead[:_LONGEST_LINE], maxsplit=1)[0]
        if word_count(lead) <= _LEAD_WORDS and word_count(lead) < line.words:
            mention = Mention(entry_name(lead, site), reading, line)
            rows[line.style, line.box.depth, bool(line.lead)][line] = mention
    for row in rows.values():
        yield _listing(list(row.values()), Place.LEAD, next(iter(row)), site)


def _lone_lines(reading: Reading, quoted: set[Line | str], site: Site) -> Iterator[Listing]:
    """Each short line of a page on the offers, and of the home page's header and footer."""
    lines = reading.lines if reading is site.home else reading.content
    for line in lines[:_LINES] if reading.topics & OFFER_TOPICS else ():
        is_free = line.words <= _LINE_WORDS and line not in quoted
        name = entry_name(reading.whole(line), site) if is_free else ""
        if name and not (line.is_prose or name[0].islower() or any(map(str.isdigit, name))):
            yield _listing([Mention(name, reading, line)], Place.LINE, line, site)


def _enumerations(reading: Reading, site: Site) -> Iterator[Listing]:
    """The parts of the home page's title, the links in a line, and what a sentence lists."""
    if reading is site.home:
        for text in (" | ".join(title_parts(reading.title)), reading.description):
            mentions = [Mention(x, reading, x) for x in _short_parts(text, site)]
            yield Listing(mentions, Place.SUMMARY, Title.UNKNOWN)
    for line in reading.content[:_LINES] if reading.topics & OFFER_TOPICS else ():
        if line.is_prose or line.links[1:]:
            mentions = [Mention(entry_name(x.text, site), reading, line) for x in line.links]
            if mentions := [x for x in mentions if x.name in line.text]:
                yield _listing(mentions, Place.LINKS, line, site)
    if not reading.topics & {"home", "services"}:
        return
    for line in reading.content[:_ENUMERATING_LINES]:
        for sentence in sentences(line.text[:_LONGEST_LINE]):
            parts = _short_parts(sentence, site)
            if len(parts) > (2 if line.is_prose else 1):
                mentions = [Mention(x, reading, line) for x in parts]
                yield _listing(mentions, Place.PHRASE, line, site)


def _short_parts(text: str, site: Site) -> list[str]:
    """Split a text at its commas and the like, and at the "and" that ends a row of commas."""
    *parts, last = _BETWEEN_PARTS.split(text)
    parts += re.split(rf" {site.cues.regex('conjunction')} ", last) if ", " in text else [last]
    parts = [" ".join(dropwhile(is_stop_word, x.split())) for x in parts]
    return [entry_name(x, site) for x in parts if 0 < word_count(x) <= _PART_WORDS]
