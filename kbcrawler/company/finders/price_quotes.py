"""Quotes what a site says about prices, where no name can be paired with a sum."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import dropwhile, groupby, pairwise

from kbcrawler.company.facts import ROW_JOINT, Fact, Kind
from kbcrawler.company.finders.price_page import (
    LIST_LENGTH,
    NO_SIGN,
    NOT_A_PRICE,
    REPEATED,
    PricePage,
)
from kbcrawler.company.finders.price_passages import CARD_LINES, passages
from kbcrawler.company.finders.price_signs import gives_price, is_quotable
from kbcrawler.company.reading.cards import entry_of
from kbcrawler.company.reading.outline import is_statement, unbulleted
from kbcrawler.company.reading.price_headings import descriptions, headings_above
from kbcrawler.company.reading.price_text import Offer, amounts, unit_of
from kbcrawler.company.reading.records import TITLE_WORDS
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.money import price_sums
from kbcrawler.text.sentences import ends_sentence, is_question, sentences
from kbcrawler.text.words import word_count

_UNNAMED = "nothing beside it says what it is the price of"
_MAX_NOTES = 20
_SHORTEST_NOTE, _NOTE_WORDS = 4, 60
# A paragraph up to this long is quoted whole.
_PARAGRAPH_WORDS = 40
# All quotations of price lists share this many words.
_QUOTED_WORDS = 700
# The row of dots that leads from a name to its price.
_DOTS = re.compile(r" ?[.…]{4,} ?")


def state_or_quote(
    page: PricePage, read: dict[Offer, Fact], known: set[str], *, is_outranked: bool
) -> list[Fact]:
    """Return the offers that may be stated and quotations of the other prices, in the page's order.

    `known` are the amounts that the document has so far, and gains those that are quoted.
    """
    used = _used_lines(read, page)
    said, reasons = _sort_lines(page, used, known, is_outranked=is_outranked)
    fragments = {x for x in said if page.text.sums(x.text) and _is_fragment(x)}
    runs = passages(read, fragments, page)
    in_runs = {line for run in runs for line in run}
    placed = [(x.lines[0].index, f) for x, f in read.items() if not in_runs.issuperset(x.lines)]
    if runs:
        headings = headings_above(page.reading, used | descriptions(read, page.reading))
        parts = (part for run in runs for part in _by_list(run, headings, page))
        for part in parts:
            if all(map(page.text.is_tag, part)) and not _follows_heading(part[0], page):
                page.leave_out(part, _UNNAMED)
            else:
                placed.append((part[0].index, _passage(part, headings, page)))
    for line in said.keys() - in_runs:
        group = page.group(page.titles(_headings_of_note(line, read, page)))
        placed += [(line.index, _note(text, group, page)) for text in said[line]]
    for line, reason in reasons.items():
        page.leave_out({line} - in_runs, reason)
    return [fact for _, fact in sorted(placed, key=lambda pair: pair[0])]


def _follows_heading(line: Line, page: PricePage) -> bool:
    heading = page.heading_of(line)
    return heading is not None and heading.index + 1 == line.index


def _used_lines(offers: Collection[Offer], page: PricePage) -> set[Line]:
    """Return the offers' lines. A menu may give a price twice, for two widths of screen."""
    used = {line for offer in offers for line in (*offer.lines, *offer.features)}
    for tag in (offer.lines[0] for offer in offers):
        near = page.reading.lines[max(0, tag.index - CARD_LINES) : tag.index]
        used.update(line for line in near if line.text == tag.text and not unit_of(tag.text))
    return used


def _sort_lines(
    page: PricePage, used: set[Line], known: set[str], *, is_outranked: bool
) -> tuple[dict[Line, list[str]], dict[Line, str]]:
    """Sort the lines that are in no offer: what to quote of each, or why it is left out."""
    reading = page.reading
    said: dict[Line, list[str]] = {}
    reasons: dict[Line, str] = {}
    own = (x.fact for x in page.site.sources.left_out if x.fact.source == reading.url)
    left_out = {text for fact in own for x in fact.evidence for text in x.quote.split("\n")}
    listed = _listed_sums(page)
    # Under one heading, one price shows that the next sum is a price too.
    priced_headings: set[Line | None] = set()
    # A bare number in a table is a price only by its column's header.
    for line in (x for x in reading.content if not (x.box.cell and x.text.isdigit())):
        has_sum = bool(page.text.sums(line.text))
        if line in used or line.text in left_out or not (has_sum or page.is_list):
            continue
        is_among_prices = line in listed or page.heading_of(line) in priced_headings
        if not is_quotable(line, page):
            reasons[line] = NOT_A_PRICE
        elif not page.is_list and amounts(line.text) <= known:
            reasons[line] = REPEATED
        elif not is_outranked and (texts := _statements(line, page, is_among_prices)):
            said[line] = texts
            if has_sum:
                priced_headings.add(page.heading_of(line))
                known |= amounts(" ".join(texts))
        else:
            reasons[line] = NO_SIGN
    return said, reasons


def _listed_sums(page: PricePage) -> set[Line]:
    """Return the sums that form a list: several that title cards, or short lines on a service."""
    if page.reading.topics & {"home", "about"}:
        return set()
    priced = [line for line in page.reading.content if page.text.sums(line.text)]
    roles = Counter(line.role for line in priced)
    is_selling = page.service or page.text.bare
    entries = (x for x in priced if x.level or (is_selling and _is_fragment(x)))
    return {line for line in entries if roles[line.role] >= LIST_LENGTH}


def _is_fragment(line: Line) -> bool:
    """Tell whether a line is no sentence, and so needs the lines around it."""
    is_short = line.words < _SHORTEST_NOTE or line.text[0].islower()
    is_prose = ends_sentence(line.text) or len(sentences(line.text)) > 1
    return line.role == "pre" or (line.words <= TITLE_WORDS and (is_short or not is_prose))


def _statements(line: Line, page: PricePage, is_among_prices: bool) -> list[str]:
    """Return what to quote of a line that gives a price or its terms: all of it, or sentences."""
    cues, parts = page.cues, sentences(line.text)
    priced = [
        text
        for text in parts
        if page.text.sums(text) and not is_question(text)
        if gives_price(text, line, page, is_among_prices=is_among_prices)
    ]
    # A short paragraph may name the thing in one sentence, and its condition in another.
    is_short = line.words <= _PARAGRAPH_WORDS and not cues.contains("not_price", line.text)
    if priced and (_is_fragment(line) or (is_short and _is_whole(line.text))):
        return [line.text]
    is_title = line.is_title or (line.may_title_section and not ends_sentence(line.text))
    found: list[str] = []
    last = None
    for before, text in pairwise(["", *parts]):
        is_term = not is_title and _gives_terms(text, page)
        if not (_is_whole(text) and (text in priced or is_term)):
            continue
        if before == last:
            found[-1] += f" {text}"
        else:
            # The sentence before may name what "it" is, or the case in which the sum is due.
            refers = text in priced and _is_whole(before or text) and not page.text.sums(before)
            found.append(f"{before} {text}".strip() if refers else text)
        last = text
    return found


def _is_whole(text: str) -> bool:
    """Tell whether a text is a statement with its own beginning and end, and not too long."""
    is_part = text[0].islower() or text[0] == "(" or text.endswith(":")
    return not (is_part or is_question(text)) and _SHORTEST_NOTE <= word_count(text) <= _NOTE_WORDS


def _gives_terms(text: str, page: PricePage) -> bool:
    """Tell whether a price list's sentence is one such as "Prices include VAT"."""
    has_words = page.cues.contains("price_terms", text) and page.cues.contains("price", text)
    return page.is_list and has_words and not price_sums(text)


def _headings_of_note(line: Line, offers: Collection[Offer], page: PricePage) -> list[Line]:
    """Return the headings that a sentence holds for. Terms after the last price are of all."""
    above = [x for x in offers if x.lines[0].index < line.index]
    if 0 < len(above) == len(offers) and not page.text.sums(line.text):
        return []
    if above and line.box.cell and above[-1].lines[0].index + 1 == line.index:
        return above[-1].headings
    return _below_page_title(page.headings[line], page)


def _below_page_title(headings: list[Line], page: PricePage) -> list[Line]:
    return [x for x in headings if x.level > 1 or not page.is_list]


def _note(text: str, group: str, page: PricePage) -> Fact:
    value, evidence = unbulleted(text.lstrip("*¹ ")).rstrip(";"), page.reading.cite(text)
    return Fact(
        Kind.PRICING_NOTE, _DOTS.sub(" … ", value), group=group, evidence=evidence, rank=page.rank
    )


def _by_list(
    run: list[Line], headings: dict[Line, list[Line]], page: PricePage
) -> list[list[Line]]:
    """Cut a run where the next list starts, so that each part can stand under its own heading."""
    outermost = (_below_page_title(headings[line], page)[:1] for line in run)
    titles = {title for path in outermost for title in path}
    parts: list[list[Line]] = [[]]
    for line in run:
        # A card starts with its heading, or with a price above that.
        own = titles & {line, *(x for x in headings[line] if x.index > line.index)}
        if own and any(page.text.sums(x.text) for x in parts[-1]):
            parts.append([])
        titles -= own
        parts[-1].append(line)
    return parts


def _passage(run: list[Line], headings: dict[Line, list[Line]], page: PricePage) -> Fact:
    """Make a fact of a run of lines, under the headings that all its sums share."""
    paths = [headings[x] for x in run if page.text.sums(x.text)] or [headings[run[-1]]]
    shared = [x for x in _below_page_title(paths[0], page) if x in paths[-1]]
    titles = page.titles(shared)
    kind = Kind.PRICE_LIST if run[1:] else Kind.PRICING_NOTE
    # The document's own heading says it already.
    shown = list(dropwhile(lambda x: x in titles, run)) or run
    # Set line by line, a sum would read as the price of the name below it as well as of that above.
    rows = groupby(shown, lambda line: entry_of(line, page.reading, page.text.sums))
    text = "\n".join(_row_text(list(row), page) for _, row in rows)
    # A button is left out of a run, and the page has no text that skips it.
    stretches = groupby(enumerate(run), lambda pair: pair[1].index - pair[0])
    evidence = page.reading.cite(*("\n".join(x.text for _, x in part) for _, part in stretches))
    group = page.group(titles)
    return Fact(kind, _DOTS.sub(" … ", text), group=group, evidence=evidence, rank=page.rank)


def _row_text(row: list[Line], page: PricePage) -> str:
    """Join a row's lines with dots between them, but none before a price's unit."""
    text = row[0].text
    for above, line in pairwise(row):
        goes_on = page.text.sums(above.text) and page.text.completes_tag(line)
        goes_on = goes_on and not (line.box.cell or page.text.sums(line.text))
        text += (" " if goes_on else ROW_JOINT) + line.text
    return text


def fitting(quotes: list[Fact]) -> dict[Fact, Fact]:
    """Map the quotations that have room to the part that fits. Those with a sum come first."""
    chosen: dict[Fact, Fact] = {}
    words, notes = _QUOTED_WORDS, _MAX_NOTES
    for quote in sorted(quotes, key=lambda quote: not price_sums(quote.value)):
        if quote.kind is Kind.PRICING_NOTE and notes:
            notes -= 1
            chosen[quote] = quote
        elif quote.kind is Kind.PRICE_LIST and (text := _opening(quote.value, words)):
            words -= word_count(text)
            chosen[quote] = replace(quote, value=text)
    return chosen


def _opening(text: str, words: int) -> str:
    """Cut a price list after its last sum within so many words."""
    lines, end = text.split("\n"), 0
    for count, line in enumerate(lines, 1):
        words -= word_count(line)
        if words < 0:
            return "\n".join(lines[:end])
        if price_sums(line):
            end = count
    return text


def ways_to_a_quote(site: Site) -> Iterator[Fact]:
    """Yield the sentences that offer to name a price on request."""
    cues = site.cues
    offer = re.compile(rf"(?i)\b{cues.regex('quote_offer')}")
    for reading in site.about("home", "services", "about"):
        for line in reading.content:
            is_offer = cues.contains("quote_offer", line.text) and is_statement(line, cues)
            for text in sentences(line.text) if is_offer else ():
                is_denied = cues.contains("negation", offer.split(text)[0])
                is_offered = cues.contains("quote_offer", text) and not is_denied
                if is_offered and _SHORTEST_NOTE < word_count(text) <= _PARAGRAPH_WORDS:
                    yield Fact(Kind.PRICING_NOTE, text, evidence=reading.cite(text))
