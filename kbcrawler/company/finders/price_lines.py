"""Prices on one line with their names, such as "Haircut ... $40"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbcrawler.company.finders.price_cards import NAME_WORDS, is_tag, is_whole
from kbcrawler.company.finders.price_tables import Offer
from kbcrawler.company.reading.outline import is_testimonial, unbulleted
from kbcrawler.html.layout import Line, is_boxed
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import CAPITAL
from kbcrawler.text.words import word_count

_AFTER_PRICE = re.compile(rf" [–—|-] ({CAPITAL}.{{2,60}})")
_BETWEEN_OFFERS = re.compile(rf"(?: [/|•·]|;) (?={CAPITAL})")
_LEADER = " .…:|_·–—-"


def _offer(text: str, line: Line, cues: Lexicon) -> Offer | None:
    """A sentence with a sum in it is not one."""
    if not (found := price_sums(text)):
        return None
    name, price = text[: found[0].start()], text[found[0].start() :]
    if not name and not found[1:] and (after := _AFTER_PRICE.fullmatch(text, found[0].end())):
        name, price = f"{after[1]}:", found[0][0]
    if name.endswith(" (") and price.endswith(")") and "(" not in price:
        name, price = f"{name[:-2]}:", price[:-1]
    *words, last = name.split() or [""]
    if cues.equals("badge", last) and words:
        name, price = " ".join(words), f"{last} {price}"
    is_parted = name.rstrip() != name.rstrip(_LEADER) or line.is_title
    is_short = word_count(name) <= 8 and not text.endswith((".", ";"))
    is_sentence = name.count("(") != name.count(")") or cues.contains("first_person", name)
    if is_sentence or (not is_parted and (not is_short or cues.contains("charges_verb", name))):
        return None
    name = unbulleted(name.rstrip(_LEADER))
    return Offer(name, price, [line]) if is_whole(name, cues) and word_count(price) <= 10 else None


def _under_title(offer: Offer, above: Line) -> Offer:
    """In a row of a bold name and small print, what stands before the sum is its condition."""
    line = offer.lines[0]
    is_name = above.is_title and not above.level and not price_sums(above.text)
    if not is_name or line.is_title or not is_boxed([above, line]):
        return offer
    return replace(offer, name=above.text, conditions=offer.name, lines=[line, above])


def line_offers(lines: list[Line], cues: Lexicon) -> Iterator[Offer]:
    for above, line in zip([None, *lines], lines, strict=False):
        if line.words > NAME_WORDS or is_tag(line, cues) or is_testimonial(line):
            continue
        parts = [_offer(part, line, cues) for part in _BETWEEN_OFFERS.split(line.text)]
        if parts[1:] and all(parts):
            yield from filter(None, parts)
        elif offer := _offer(line.text, line, cues):
            yield _under_title(offer, above) if above else offer
