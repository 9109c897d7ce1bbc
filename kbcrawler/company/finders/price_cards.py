"""Prices on a line of their own: on a plan's card, or under an item's name."""

import re
from collections.abc import Iterator
from itertools import pairwise

from kbcrawler.company.finders.price_tables import Offer
from kbcrawler.company.reading.outline import is_action, is_excluded, is_testimonial
from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Line, cards, is_boxed
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import currency_pattern, money_pattern, price_sums
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.words import word_count

_CARD_LINES = 30
NAME_WORDS = 24
_PERCENT_OFF = re.compile(r"[-−–] ?\d\d? ?%")


def is_tag(line: Line, cues: Lexicon) -> bool:
    """A line that is a price and its unit, and names nothing."""
    found = price_sums(line.text)
    if not found or line.words > 14:
        return False
    before = cues.without("badge", line.text[: found[0].start()])
    if cues.contains("duration", before) and not any(
        map(str.isalpha, cues.without("duration", before))
    ):
        before = ""
    after = line.text[found[-1].end() :]
    after = after if cues.without("badge", _PERCENT_OFF.sub("", after)) else ""
    has_unit = not fold(after) or after.lstrip()[:1] in "/(+*" or cues.starts("price_unit", after)
    is_set_off = line.lead == line.text[: found[-1].end()] and word_count(after) <= 6
    return not before and (has_unit or is_set_off)


def _is_unit(line: Line, cues: Lexicon) -> bool:
    is_rate = line.text.startswith("/") or cues.starts("price_unit", line.text)
    return is_rate and line.words <= 8 and not line.level and not price_sums(line.text)


def is_whole(name: str, cues: Lexicon) -> bool:
    """Not a question, and not the start of a sentence that the sum ends."""
    words = fold(name).split()
    has_letters = any(map(str.isalpha, name))
    return (
        has_letters
        and not name.endswith("?")
        and not cues.equals("charges_verb", words[-1] if words else "")
    )


def _may_name(line: Line, cues: Lexicon) -> bool:
    return (
        line.words <= NAME_WORDS
        and not price_sums(line.text)
        and not cues.equals("badge", line.text)
        and is_whole(line.text, cues)
        and not _is_unit(line, cues)
        and (line.is_title or line.words < 6 or not cues.contains("we", line.text))
        and ((line.is_title and not line.text.endswith(".")) or not is_action(line, cues))
    )


def _name(tag: Line, card: list[Line], lines: list[Line], floor: int, cues: Lexicon) -> Line | None:
    """The card's title, or in a flat list the line above the price."""
    is_card = is_boxed(card) and len(card) <= _CARD_LINES
    if is_card and card[0] is tag:
        below = [line for line in card[1:4] if _may_name(line, cues)]
        # A card that starts with its price is named by the title below, unless one is above.
        if below and below[0].is_title and not _is_titled_above(tag, below[0], lines, floor):
            return below[0]
    start = card[0].index if is_card and card[0] is not tag else tag.index - 4
    above = [x for x in lines[max(start, floor, 0) : tag.index] if _may_name(x, cues)]
    if not above:
        return None
    if card[0] is tag and above[-1].words <= 8 and not above[-1].is_prose:
        return above[-1]
    titles = [line for line in above if line.is_title]
    if titles and titles[-1].index >= tag.index - 4:
        return next((line for line in reversed(titles) if line.level), titles[0])
    return above[-1] if card[0] is tag else min(above, key=lambda line: line.is_prose)


def _is_titled_above(tag: Line, below: Line, lines: list[Line], floor: int) -> bool:
    above = lines[max(floor, tag.index - 1) : tag.index]
    return any(
        0 < line.level < below.level and line.box.depth >= tag.box.depth - 1 for line in above
    )


def _are_in_two_cards(one: Line, following: Line) -> bool:
    ends = any(x.end == following.index and x.end - x.start > 2 for x in one.box.lineage())
    return ends and any(
        x.start == following.index and x.end - x.start > 2 for x in following.box.lineage()
    )


def _tags(reading: Reading, lines: list[Line], cues: Lexicon) -> list[list[Line]]:
    """Each price with the lines that repeat it or complete it, such as "/ month"."""
    found: list[list[Line]] = []
    for line in lines:
        last = found[-1] if found and found[-1][-1].index == line.index - 1 else None
        previous = reading.lines[line.index - 1]
        last = None if last and _are_in_two_cards(previous, line) else last
        is_amount = line.text.replace(",", "").replace(".", "").isdigit()
        if is_amount and line.index and currency_pattern().fullmatch(previous.text):
            found.append([previous, line])
        elif last and (_is_unit(line, cues) or is_tag(line, cues)) and len(last) < 4:
            last.append(line)
        elif is_tag(line, cues):
            found.append([line])
    # "Free" and "Custom" are prices where they stand as the others do.
    styles = {tag[0].style for tag in found}
    starts = {tag[0].index for tag in found}
    found += [
        [line]
        for line in lines
        if line.style in styles
        and line.is_title
        and cues.equals("price_on_request", line.text)
        and line.index + 1 not in starts
    ]
    return sorted(found, key=lambda tag: tag[0].index)


def _without_repeats(tags: list[list[Line]]) -> list[list[Line]]:
    """A menu gives a dish's price above it and again below, for two widths of screen."""

    def is_repeated(tag: Line, later: Line) -> bool:
        box = next((box for box in tag.box.lineage() if box.holds(later)), None)
        is_card = box and (box.start, box.end) == (tag.index, later.index + 1)
        return bool(is_card) and tag.text == later.text and later.index - tag.index <= 4

    above = {a[0] for a, b in pairwise(tags) if is_repeated(a[0], b[0])}
    return [tag for tag in tags if tag[0] not in above]


def _price_text(tag: list[Line]) -> str:
    text = tag[0].text
    for line in tag[1:]:
        if not price_sums(line.text):
            text += line.text if currency_pattern().fullmatch(text) else f" {line.text}"
        elif not numbers(line.text) <= numbers(text):
            text += f"; {line.text}"
    return text.rstrip(" /")


def _is_ambiguous(tag: list[Line]) -> bool:
    """Of two bare sums side by side, a stylesheet may strike out either."""
    texts = [_PERCENT_OFF.sub("", line.text) for line in tag]
    bare = {
        frozenset(numbers(found[0]))
        for text in texts
        if not money_pattern().sub("", text).strip()
        for found in money_pattern().finditer(text)
    }
    return len(bare) > 1 and all(map(price_sums, texts))


def _before_next(lines: list[Line], name: Line) -> list[Line]:
    """In a flat list, what follows a price ends at the next item's name."""
    ends = (n for n, x in enumerate(lines) if x.style == name.style or 0 < x.level <= name.level)
    return lines[: next(ends, len(lines))]


def card_offers(reading: Reading, lines: list[Line], cues: Lexicon) -> Iterator[Offer]:
    tags = _without_repeats(_tags(reading, lines, cues))
    floor = 0
    for tag, card in zip(tags, cards([tag[0] for tag in tags], reading.lines), strict=True):
        name = _name(tag[0], card, reading.lines, floor, cues)
        floor = tag[-1].index + 1
        if not name or is_testimonial(tag[0]) or _is_ambiguous(tag):
            continue
        if ended := [x for x in reading.lines[name.index : floor] if cues.equals("ended", x.text)]:
            yield Offer(name.text, _price_text(tag), [*tag, name], features=ended, has_ended=True)
            continue
        is_card = card[0].index <= name.index and len(card) <= _CARD_LINES
        own = [x for x in card if x.index > name.index and x not in tag] if is_card else []
        own = [line for line in own if line.box.zone == "main"]
        floor = max(floor, name.index + 1)
        own = _before_next(own, name)
        features = [x for x in own if not is_action(x, cues) and not cues.equals("badge", x.text)]
        features = [x for x in features if not is_excluded(x) and not x.text.endswith(":")]
        features = [x for x in features if any(map(str.isalpha, x.text))]
        features = [x for x in features if not numbers(x.text) & numbers(tag[0].text)]
        is_plan = name.is_title and any(is_action(line, cues) for line in own)
        yield Offer(name.text, _price_text(tag), [*tag, name], features=features, is_plan=is_plan)
