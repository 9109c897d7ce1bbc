"""Chooses the runs of lines to quote, where pairing names with sums would be a guess."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby, takewhile

from kbcrawler.company.facts import Fact
from kbcrawler.company.finders.price_page import PricePage
from kbcrawler.company.finders.price_signs import is_quotable, names_itself
from kbcrawler.company.reading.outline import is_action
from kbcrawler.company.reading.price_headings import descriptions, is_heading, is_label
from kbcrawler.company.reading.price_text import Offer, unit_of
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import is_stop_word, word_count

# A second price of an item stands within this many lines of the item's heading.
CARD_LINES = 12
# A quotation reaches back this many lines for the title of what is priced.
_CONTEXT_LINES = 8
# A longer line is a paragraph, and no part of a price list.
_LINE_WORDS = 30
# With more words, a name that ends in a full stop is a description.
_SHORT_NAME_WORDS = 5
_LARGE_FIGURE = re.compile(r"\d{3,}")


def passages(read: dict[Offer, Fact], fragments: set[Line], page: PricePage) -> list[list[Line]]:
    """Return the runs of lines that have the unclear offers, and the priced `fragments`.

    No run has only a part of an offer or of a small card.
    """
    lines = page.reading.lines
    priced = {line for offer in read for line in offer.lines}
    # Below a price or an item's heading, a line such as "plus £5 for parts" is about that item.
    apart = (x for x in fragments if priced.isdisjoint([lines[x.index - 1], *page.headings[x]]))
    alone = set(filter(names_itself, apart))
    cards = {page.heading_of(line) for line in fragments - alone} - {None}
    unclear = [x for x in read if _card_title(x, page) in cards]
    unclear += [x for x in read if _is_unclear(x, page) or _has_no_name(x, page)]
    unclear += [*_indistinct(read), *_crowded(read, page), *_variants(read, page), *_nested(read)]
    unclear += _strays(read)
    loose = fragments | _lines_of(unclear)
    described = descriptions(read, page.reading)
    # A run may take in offers, which then reach back for their own titles.
    while True:
        runs = _runs(loose, alone, described, page)
        quoted = {line for run in runs for line in run}
        quoted |= _rest_of_lists(quoted, priced, described, page)
        more = _lines_of([x for x in read if x.lines[0] in quoted])
        more |= {x for x in quoted - priced if page.text.sums(x.text)}
        if more <= loose:
            return runs
        loose |= more


def _lines_of(offers: list[Offer]) -> set[Line]:
    return {line for offer in offers for line in (*offer.lines, *offer.features)}


def _rest_of_lists(
    quoted: set[Line], priced: set[Line], described: set[Line], page: PricePage
) -> set[Line]:
    """Return the sums under each heading that has most of its sums `quoted`.

    Such a list has a layout that was not understood, so its few pairs are likely wrong.
    """
    lists: dict[tuple[Line, ...], set[Line]] = defaultdict(set)
    for line in page.reading.content if quoted else ():
        is_entry = line in priced or line in quoted or line.role == "li" or not line.is_prose
        if is_entry and page.text.sums(line.text) and is_quotable(line, page):
            lists[tuple(x for x in page.headings[line] if x not in described)].add(line)
    return {x for sums in lists.values() if len(sums & quoted) > len(sums - quoted) for x in sums}


def _has_no_name(offer: Offer, page: PricePage) -> bool:
    """Tell whether an offer's name is an aside, a piece of a phrase, or says nothing of it."""
    line, word = offer.lines[-1], offer.name.partition(" ")[0]
    lines = page.reading.lines
    if word.startswith(("(", "（")) or offer.name.endswith("=") or _is_general(offer, page):
        return True
    if offer.lines[1:] and not (line.is_title or line.box.cell) and _is_remark(line, offer):
        return True
    below = lines[line.index + 1 : offer.lines[0].index]
    if below and below[0].text[0].islower() and below[0].text.endswith(":"):
        return True
    if not word.islower():
        return False
    above = lines[line.index - 1]
    if above.text.endswith(",") or 0 < line.level == above.level:
        return True
    return is_stop_word(word, page.cues) and not line.box.cell


def _is_remark(line: Line, offer: Offer) -> bool:
    """Tell whether a plain line is a sentence, or ends an element that the price is not in."""
    parts = takewhile(lambda box: not box.holds(offer.lines[0]), line.box.lineage())
    is_end = any(line.index - box.start > 2 and box.end == line.index + 1 for box in parts)
    return is_end or (line.words > _SHORT_NAME_WORDS and ends_sentence(line.text))


def _is_general(offer: Offer, page: PricePage) -> bool:
    """Tell whether an offer is named "Prices", "Fair prices for all." or after the company."""
    site, name, level = page.site, offer.name, offer.lines[-1].level
    if level and site.is_name_of("pricing", name):
        return True
    is_headline = ends_sentence(name) or ("," in name and site.topics_of_name(name))
    return bool(level and is_headline and page.cues.contains("price", name)) or page.is_company(
        name
    )


def _is_unclear(offer: Offer, page: PricePage) -> bool:
    """Tell whether a price is one of several features, is an example, or is in a row of sums."""
    first, name = offer.lines[0], offer.lines[-1]
    if first.box.cell and f"; {offer.name}: " in f"; {offer.price}":
        return True  # the row is named as one of the columns is
    if any(x.index < first.index and page.text.sums(x.text) for x in offer.features):
        return True  # another price stands between the name and this one
    # The heading of such a list may be "Benefits" as well as a plan's name.
    bullets = page.reading.lines[name.index + 1 : first.index + 1]
    if name.level and len(bullets) > 2 and all(x.box.tag == "li" for x in bullets):
        return True
    above = page.reading.lines[max(0, first.index - _CONTEXT_LINES) : first.index]
    if any(_opens_example(x, page.cues) for x in takewhile(lambda x: not x.level, above[::-1])):
        return True
    sums = {x.text for x in offer.lines if x.box is first.box and price_sums(x.text)}
    return sum(not unit_of(text) for text in sums) > 1


def _opens_example(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line introduces a worked example."""
    return line.text.endswith((":", "：")) and cues.contains("example", line.text)


def _card_title(offer: Offer, page: PricePage) -> Line | None:
    """Return the heading just above an offer that has no heading for its own name."""
    name = offer.lines[-1]
    title = page.heading_of(name)
    is_near = title and name.index - title.index <= CARD_LINES
    return title if is_near and not (name.level or name.box.cell) else None


def _crowded(offers: Collection[Offer], page: PricePage) -> Iterator[Offer]:
    """Yield the offers under a heading that names one price and has others below it."""
    titled = {x.lines[-1]: x for x in offers if x.lines[-1].level and x.lines[1:]}
    for offer in offers:
        title = _card_title(offer, page)
        if title and title in titled:
            repeats_title = len(offer.lines) == 1 and fold(title.text) in fold(offer.name)
            if not repeats_title:
                yield from (titled[title], offer)


def _strays(offers: Collection[Offer]) -> Iterator[Offer]:
    """Yield the offers that are in no list, and whose name is not close by.

    In a list the other entries show where a name stands. A lone sum may belong to any line.
    """
    styles = Counter(offer.lines[0].style for offer in offers)
    for offer in (x for x in offers if styles[x.lines[0].style] == 1):
        tag, name = offer.lines[0], offer.lines[-1]
        shared = tag.box.around(name)
        is_near = tag.index - name.index <= _CONTEXT_LINES or name.level == 1
        is_together = tag is name or tag.box.cell or shared.end - shared.start <= _CONTEXT_LINES
        if not (is_near if name.is_title else is_together):
            yield offer


def _nested(offers: Collection[Offer]) -> Iterator[Offer]:
    """Yield the offers whose card lists others, and those. They may be its parts or its options."""
    by_price = {offer.lines[0]: offer for offer in offers}
    for offer in offers:
        name = offer.lines[-1]
        boxes = takewhile(lambda x: x.tag not in ("main", "body"), name.box.lineage())
        end = max((x.end for x in boxes if x.start >= name.index - 1), default=0)
        if inner := [by_price[x] for x in offer.features if x in by_price and x.index < end]:
            yield from (offer, *inner)


def _variants(offers: Collection[Offer], page: PricePage) -> Iterator[Offer]:
    """Yield the offers that share a line, and are kinds of a thing named first or just above.

    In "Leek soup with bread, cup £4; Bowl £6", the bowl is not for sale.
    """
    for line, found in groupby(offers, lambda offer: offer.lines[0]):
        shared = list(found)
        if len(shared) > 1 and all(x.lines == [line] for x in shared):
            above = page.reading.lines[line.index - 1]
            is_led = above.may_title_section and not (above.is_title or page.text.sums(above.text))
            if is_led or word_count(shared[0].name) > 2 * word_count(shared[1].name):
                yield from shared


def _indistinct(read: dict[Offer, Fact]) -> list[Offer]:
    """List the offers that would read alike but for their prices."""
    alike: dict[tuple[str, ...], list[Offer]] = defaultdict(list)
    for offer, fact in read.items():
        # A deposit or a tax differs with the price, and does not say what that is for.
        detail = _LARGE_FIGURE.sub("", money_pattern().sub("", fact.detail))
        alike[fact.group, fold(fact.subject), detail].append(offer)
    # A second number with no word, as in "$30 / 25", is no unit.
    units = {x: unit for x in read if any(map(str.isalpha, unit := unit_of(x.price)))}
    rivals = (x for x in alike.values() if len(set(map(units.get, x))) < len(x))
    differing = (same for same in rivals if len({x.price for x in same}) > 1)
    return [x for same in differing if not _are_adjacent(same) for x in same]


def _are_adjacent(offers: list[Offer]) -> bool:
    """Tell whether no other line stands between the offers, and so none could tell them apart."""
    own = {line.index for x in offers for line in x.lines}
    return own.issuperset(range(offers[0].lines[0].index, offers[-1].lines[0].index))


def _runs(
    loose: set[Line], alone: set[Line], described: set[Line], page: PricePage
) -> list[list[Line]]:
    """Return each loose line with the lines around it, from the title that it stands under.

    The lines that can stand `alone` get no lines from above but one that leads up to them.
    The `described` lines are set as headings, but describe the entry above them.
    """
    lines, cues = page.reading.lines, page.cues
    left_out = page.site.sources.left_out_lines(page.reading.url)

    def belongs(other: Line, line: Line) -> bool:
        # A form's messages are not in the stored text, and would cost the whole quotation.
        if any(box.tag == "form" and not box.holds(line) for box in other.box.lineage()):
            return False
        is_apart = (other.box.zone, other.box.hidden) != (line.box.zone, line.box.hidden)
        return not (is_apart or other.text in left_out or other.words > _LINE_WORDS)

    rests = (x for line in loose - alone for x in _rest_of_card(line, page) if belongs(x, line))
    runs: list[list[Line]] = []
    for line in sorted({*loose, *rests}, key=lambda line: line.index):
        run = [line]
        # Above a price that opens its card, the lines are another card's.
        reach = 1 if any(x.index > line.index for x in page.headings[line]) else _CONTEXT_LINES
        for above in reversed(lines[max(0, line.index - reach) : line.index]):
            if runs and above is runs[-1][-1]:
                run = [*runs.pop(), *run]
                break
            # Above a card's heading may stand that of its list.
            has_title = is_heading(run[0]) and run[0] not in described
            is_whole = has_title and not 1 < above.level <= run[0].level
            is_lead = is_label(above, cues) or (above.may_title_section and not above.level)
            if is_whole or reach == 1 or (line in alone and not is_lead):
                break
            if not belongs(above, line):
                break
            run.insert(0, above)
        runs.append(_from_opening(run, loose, described))
    controls = (x for run in runs for x in run if x.is_link or x.role in ("button", "label"))
    buttons = {x for x in controls if is_action(x, cues)} - loose
    return [[x for x in run if x not in buttons] for run in runs]


def _rest_of_card(line: Line, page: PricePage) -> list[Line]:
    """Return the lines after a sum in its card, which may say what it is for."""
    card = next((box for box in line.box.lineage() if box.end - box.start > 1), line.box)
    is_card = card.end - card.start <= 2 * _CONTEXT_LINES and page.text.sums(line.text)
    rest = page.reading.lines[line.index + 1 : card.end] if is_card else []
    own = page.headings[line]
    return list(
        takewhile(lambda x: not page.text.sums(x.text) and (x in own or not is_heading(x)), rest)
    )


def _from_opening(run: list[Line], loose: set[Line], described: set[Line]) -> list[Line]:
    """Drop the sums and remarks at a run's top, which belong to an item that is cut off."""
    opens = ((x.is_title and x not in described) or x in loose for x in run)
    start = next((n for n, is_opening in enumerate(opens) if is_opening), 0)
    if run[start] in loose and not run[start].is_title:
        # With no title in reach, the line above may be all that says what the sum is for.
        above = run[start - 1]
        is_variant = run[start].text[0] in "(（"  # "(whole) £7" below "Pie (half) £4"
        ends_list = above.role == "li" != run[start].role
        is_name = not (above in described or ends_list)
        if start and is_name and (is_variant or not price_sums(above.text)):
            start -= 1
            # A name may be broken into two lines.
            if start and run[start - 1].box is above.box and above.box.end - above.box.start == 2:
                start -= 1
    return run[start:]
