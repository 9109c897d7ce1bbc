"""Prices as facts, with the sentences that give their terms."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, islice, pairwise

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.outline import (
    is_action,
    is_excluded,
    is_testimonial,
    marked,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.html.layout import Box, Line, cards, is_boxed
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import BARE_AMOUNT, currency_pattern, money_pattern, price_sums
from kbcrawler.text.normalize import CAPITAL, fold, numbers
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import stems, word_count


@dataclass
class Offer:
    """A price as it stands on a page. `lines` are all that it was read from, the price's first."""

    name: str
    price: str
    lines: list[Line]
    conditions: str = ""
    caption: Line | None = None
    features: list[Line] = field(default_factory=list)
    is_plan: bool = False
    has_ended: bool = False


@dataclass
class _Cell:
    column: int
    lines: list[Line]

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)


def table_of(line: Line) -> Box | None:
    return (
        next((box for box in line.box.lineage() if box.tag == "table"), None)
        if line.box.cell
        else None
    )


def _rows(lines: list[Line]) -> Iterator[list[_Cell]]:
    """A cell that spans rows is in each of them."""
    spanning: list[tuple[_Cell, int]] = []
    for _, in_row in groupby(lines, lambda line: line.box.cell and line.box.cell.parent):
        boxes = groupby(in_row, lambda line: line.box.cell)
        cells = [(_Cell(box.column, list(inside)), box.rows) for box, inside in boxes if box]
        cells = sorted(cells + spanning, key=lambda pair: pair[0].column)
        spanning = [(cell, rows - 1) for cell, rows in cells if rows > 1]
        yield [cell for cell, _ in cells]


def _is_price(cell: _Cell, header: _Cell | None, cues: Lexicon) -> bool:
    if price_sums(cell.text):
        return len(cell.text) < 80
    names_money = header and (
        currency_pattern().search(header.text) or cues.contains("price", header.text)
    )
    return bool(names_money and BARE_AMOUNT.fullmatch(cell.text) and cell.column)


def _starts_with_name(cell: _Cell, cues: Lexicon) -> bool:
    return any(
        cues.without("badge", cell.text[: found.start()]) for found in price_sums(cell.text)[:1]
    )


def _value(cell: _Cell, header: _Cell | None, alone: bool) -> str:
    if header is None or (
        alone and price_sums(cell.text) and not currency_pattern().search(header.text)
    ):
        return cell.text
    if not alone:
        return f"{header.text.rstrip(':')}: {cell.text}"
    currency = currency_pattern().search(header.text)
    if price_sums(cell.text):
        return cell.text
    return (
        f"{cell.text} {header.text[currency.start() :].strip('()')}"
        if currency
        else f"{cell.text} ({header.text})"
    )


def _table_offers(lines: list[Line], cues: Lexicon) -> Iterator[Offer]:
    headers: dict[int, _Cell] = {}
    caption: Line | None = None
    price_columns: set[int] = set()
    for row in _rows(lines):
        priced = [cell for cell in row if _is_price(cell, headers.get(cell.column), cues)]
        if priced[1:] and not priced[0].column and _starts_with_name(priced[0], cues):
            del priced[0]
        if len(row) == 2 and row[1].column in price_columns and not priced:
            priced = [cell for cell in row[1:] if cues.equals("price_on_request", cell.text)]
        if not priced:
            if len(row) == 1 and not row[0].column:
                caption = row[0].lines[0] if row[0].lines[0].words <= 8 else caption
            elif not headers or any(cues.contains("price", cell.text) for cell in row[1:]):
                headers = {cell.column: cell for cell in row}
            continue
        price_columns |= {cell.column for cell in priced}
        stated = [
            c
            for c in row
            if c is priced[0]
            or (c.column and (c.column in price_columns or cues.equals("price_on_request", c.text)))
        ]
        names = [c for c in row if c.column < stated[0].column and any(map(str.isalpha, c.text))]
        rest = [cell for cell in row if cell.column >= stated[0].column]
        used = [*rest, *names, *(headers[c.column] for c in rest if c.column in headers)]
        quoted = [line for cell in used for line in cell.lines]
        if cues.contains(
            "not_price", " ".join(cell.text for cell in used[len(rest) + len(names) :])
        ):
            continue
        if not names or (len(priced) > 1 and cues.equals("price_row", names[0].text)):
            # Plans are the columns.
            for cell in priced:
                if header := headers.get(cell.column):
                    unit = (
                        names[0].text if names and not cues.equals("price", names[0].text) else ""
                    )
                    price = f"{cell.text} ({unit})" if unit else cell.text
                    own = [line for part in (cell, *names, header) for line in part.lines]
                    yield Offer(header.text, price, own, is_plan=True)
            continue
        # Beside a single price, the other columns are its conditions.
        end = 1 if len(stated) == 1 else len(rest)
        price = "; ".join(_value(cell, headers.get(cell.column), end == 1) for cell in rest[:end])
        terms = "; ".join(_value(cell, headers.get(cell.column), False) for cell in rest[end:])
        yield Offer(" — ".join(cell.text for cell in names), price, quoted, terms, caption)


def table_offers(lines: list[Line], cues: Lexicon) -> Iterator[tuple[Box, list[Offer]]]:
    for table, inside in groupby(lines, table_of):
        if table:
            yield table, list(_table_offers(list(inside), cues))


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


# So many sums in one style are a price list, on a page that has no other topic.
_LIST = 4
_NO_PRICES_HERE = {"policy", "imprint", "cases", "team", "clients", "faq"}


@dataclass(frozen=True)
class Priced:
    offer: Offer
    reading: Reading
    title: Line | None


def title_above(reading: Reading, index: int, offers: set[Line], level: int = 7) -> Line | None:
    """The heading that a price stands under."""
    for line in reversed(reading.lines[max(0, index - 300) : index]):
        is_heading = 0 < line.level < level and line.is_title and not line.box.cell
        if is_heading and line not in offers and not line.text.startswith("("):
            return line if line.box.zone == "main" else None
    return None


def _listed_services(offered: list[Offer], reading: Reading, site: Site) -> set[Line]:
    """Sums that follow names, again and again, where the site lists what it does."""
    lines = {x.lines[0] for x in offered if x.lines[-1].index <= x.lines[0].index}
    if len(lines) < 2 or "services" in reading.topics:
        return lines if len(lines) > 1 else set()
    styles = Counter(line.style for line in lines)
    sections = [section for _, section in titled(reading, "services_title", site.cues)]
    listed = {x for part in (*sections, *marked(reading, "services", site.cues)) for x in part}
    # On a shop's home page, each product's name leads to its page.
    linked = {x.lines[0] for x in offered if x.lines[-1].is_link and x.lines[-1].is_title}
    return {
        x
        for x in lines
        if x in listed or (styles[x.style] >= _LIST and (not reading.topics or x in linked))
    }


def _offers(reading: Reading, site: Site) -> Iterator[Priced]:
    cues = site.cues
    lines = [x for x in reading.lines if x.box.zone == "main" and x.role not in ("label", "pre")]
    selling = {x for _, section in titled(reading, "pricing", cues) for x in section}
    selling |= {line for section in marked(reading, "pricing", cues) for line in section}
    is_list = "pricing" in reading.topics
    found: list[Offer] = []
    priced: set[Box] = set()
    for table, offers in table_offers(lines, cues):
        around = " ".join(x.text for x in reading.lines[max(0, table.start - 2) : table.start + 6])
        if not offers:
            continue
        priced.add(table)
        if is_list or cues.contains("price", around) or offers[0].lines[0] in selling:
            found += offers
    # Any other table is there for the layout.
    laid_out = [line for line in lines if table_of(line) not in priced]
    carded = list(card_offers(reading, laid_out, cues))
    features = {line for offer in carded if offer.is_plan for line in offer.features}
    offered = [*carded, *line_offers([x for x in laid_out if x not in features], cues)]
    selling |= _listed_services(offered, reading, site)
    for offer in offered:
        is_marked = offer.is_plan or cues.contains("price", f"{offer.name} {offer.price}")
        if is_list or offer.lines[0] in selling or is_marked or cues.starts("badge", offer.price):
            found.append(offer)
    names = {line for offer in found for line in offer.lines}
    for offer in sorted(found, key=lambda offer: offer.lines[0].index):
        level = 7 if offer.lines[0].box.cell else offer.lines[-1].level or 7
        title = title_above(reading, offer.lines[0].index, names, level)
        context = f"{offer.name} {offer.price} {title.text if title else ''}"
        is_nothing = numbers(offer.price) == {"0"} and not (offer.is_plan or offer.features)
        # Under "Reviews" stands what a customer once paid.
        is_paid = title and site.is_name_of("reviews", title.text.rpartition(" ")[2])
        is_other = is_nothing or is_paid or cues.starts("deduction", offer.name)
        if not cues.contains("not_price", context) and not is_other:
            yield Priced(offer, reading, title)


def selling_pages(site: Site, names: dict[str, str]) -> list[Reading]:
    """Beside a pricing page, only the home page and the services' pages count."""
    pages = [*site.about("pricing", "home", "services"), *map(site.sources.read, names)]
    pages += [page for page in site.pages if page.from_owner and page.page.kind != "faq"]
    if not any(price_sums(line.text) for page in site.about("pricing") for line in page.content):
        pages += [page for page in site.pages if not page.topics & _NO_PRICES_HERE]
    return list(dict.fromkeys(pages))


def find_offers(site: Site, names: dict[str, str]) -> list[Priced]:
    """What the pricing page prices, no other page does. `names` are the services, by URL."""
    found = [
        priced
        for reading in selling_pages(site, names)
        if any(line.box.cell or currency_pattern().search(line.text) for line in reading.lines)
        for priced in _offers(reading, site)
    ]
    listed = {fold(p.offer.name) for p in found if "pricing" in p.reading.topics}
    pages_of = Counter(key for key, _ in {(_key(p), p.reading.url) for p in found})
    kept: dict[tuple[str, ...], Priced] = {}
    first_page: dict[tuple[str, str], str] = {}
    for priced in found:
        key, url = _key(priced), priced.reading.url
        is_outranked = key[0] in listed or (listed and pages_of[key] > 2)
        if is_outranked and not ("pricing" in priced.reading.topics or priced.reading.from_owner):
            continue
        # An order form on a product's page repeats its price under a field's label.
        repeats = (
            url in names and (fold(names[url]), key[1]) in first_page and key[0] != fold(names[url])
        )
        if not repeats and first_page.setdefault(key, url) == url:
            heading = None if priced.offer.is_plan else priced.offer.caption or priced.title
            kept.setdefault((*key, heading.text if heading else ""), priced)
    return list(kept.values())


def _key(priced: Priced) -> tuple[str, str]:
    price = priced.offer.price
    return fold(priced.offer.name), " ".join(sorted(numbers(price)))


MAX_PRICES = 150
_MOST_NOTES = 20
_FEATURE_WORDS = 30


def _names_list(title: Line, site: Site) -> bool:
    is_slogan = title.level == 1 and title.text.endswith((".", "!"))
    return title.words <= 10 and not is_slogan and not site.is_name_of("pricing", title.text)


def _price_fact(priced: Priced, site: Site, names: dict[str, str]) -> Fact:
    offer, reading = priced.offer, priced.reading
    titles = [x for x in (priced.title, offer.caption) if x and not offer.is_plan]
    titles = [title for title in titles if _names_list(title, site)]
    service = names.get(reading.url, "")
    if fold(service) == fold(offer.name):
        service, titles = "", []
    heading = [service] * bool(service) + [x.text.rstrip(":.") for x in titles[bool(service) :]]
    group = " — ".join(dict.fromkeys(heading))
    features: list[Line] = []
    for line in offer.features:
        if sum(x.words for x in (*features, line)) <= _FEATURE_WORDS:
            features.append(line)
    detail = offer.conditions or "; ".join(line.text.rstrip(".;") for line in features)
    evidence = reading.cite(*sorted({*offer.lines, *features, *titles}, key=lambda x: x.index))
    rank = site.rank(reading, "pricing")
    fact = Fact(Kind.PRICE, offer.price, offer.name, detail, group, evidence, rank=rank)
    return replace(fact, unconfirmed=offer.has_ended)


def _structured(site: Site, known: set[str]) -> Iterator[Fact]:
    """A shop's products, from their JSON-LD offers."""
    for reading in site.pages:
        for node in reading.typed("Product", "Service", "Course", "MenuItem"):
            for offer in nested(node, "offers")[:1]:
                parts = [
                    strings(x)[:1]
                    for x in (node.get("name"), offer.get("price"), offer.get("priceCurrency"))
                ]
                if all(parts) and len(nested(node, "offers")) == 1:
                    name, amount, currency = (part[0] for part in parts)
                    if fold(name) not in known and numbers(amount) - {"0"}:
                        evidence = reading.cite(name, amount, currency)
                        yield Fact(Kind.PRICE, f"{amount} {currency}", name, evidence=evidence)


def _is_note(text: str, reading: Reading, site: Site) -> bool:
    cues = site.cues
    if word_count(text) > 50 or text.endswith(("?", ":")) or text[0].islower():
        return False
    if price_sums(text):
        return cues.contains("charges", text) and not cues.contains("not_price", text)
    is_term = cues.contains("price_terms", text) and cues.contains("price", text)
    return is_term and "pricing" in reading.topics


def _list_of(
    note: Line, title: Line | None, reading: Reading, offers: list[Priced], site: Site
) -> str:
    """A note between price lists is about its own. One after the last may be about them all."""
    here = [p for p in offers if p.reading is reading and not p.offer.is_plan]
    is_own = any(p.title is title for p in here) and here[-1].offer.lines[0].index > note.index
    return title.text.rstrip(":.") if title and is_own and _names_list(title, site) else ""


def _notes(site: Site, offers: list[Priced], names: dict[str, str]) -> Iterator[Fact]:
    """Sentences that give a price or its terms. On a service's page, they go under its name."""
    used = {line for priced in offers for line in (*priced.offer.lines, *priced.offer.features)}
    listed = {fold(p.offer.name) for p in offers if "pricing" in p.reading.topics}
    for reading in selling_pages(site, names):
        service = names.get(reading.url, "")
        if fold(service) in listed:
            continue
        for line in reading.content:
            is_candidate = "pricing" in reading.topics or currency_pattern().search(line.text)
            if not is_candidate or line in used or line.box.cell or is_testimonial(line):
                continue
            if (
                line.is_title
                and not price_sums(line.text)
                and site.is_name_of("pricing", line.text)
            ):
                continue
            for before, text in pairwise(["", *sentences(line.text)]):
                # Beside a price list, a service's page adds only what it says of that service.
                is_stray = listed and service and not stems(service) & stems(text)
                if word_count(text) >= 4 and not is_stray and _is_note(text, reading, site):
                    if (
                        price_sums(text)
                        and not price_sums(before)
                        and site.cues.contains("pronoun", text)
                    ):
                        # What "it" costs is named in the sentence before.
                        text = f"{before} {text}".strip()
                    evidence, rank = reading.cite(text), site.rank(reading, "pricing")
                    title = title_above(reading, line.index, used)
                    if title and site.cues.contains("not_price", title.text):
                        continue
                    text = unbulleted(text.lstrip("*¹ ")).rstrip(";")
                    group = service or _list_of(line, title, reading, offers, site)
                    yield Fact(Kind.PRICING_NOTE, text, group=group, evidence=evidence, rank=rank)


def _ways_to_a_quote(site: Site) -> Iterator[Fact]:
    for reading in site.about("home", "services", "about"):
        for line in reading.content:
            if line.is_prose and site.cues.contains("quote_offer", line.text):
                for text in sentences(line.text):
                    if site.cues.contains("quote_offer", text) and 5 <= word_count(text) <= 40:
                        yield Fact(Kind.PRICING_NOTE, text, evidence=reading.cite(text))


def find_prices(site: Site, offers: list[Priced], names: dict[str, str]) -> list[Fact]:
    """`names` gives the service that a page is about, by its URL."""
    prices = [_price_fact(priced, site, names) for priced in offers]
    prices += _structured(site, {fold(fact.subject) for fact in prices})
    notes = list({fold(f.value): f for f in _notes(site, offers, names)}.values())[:_MOST_NOTES]
    if not prices and not notes:
        notes = list(islice(_ways_to_a_quote(site), 1))
    left = {fact.source: fact for fact in prices[MAX_PRICES:]}
    more = [
        Fact(Kind.TOPIC_PAGE, group=Section.PRICING, evidence=f.evidence) for f in left.values()
    ]
    return [*prices[:MAX_PRICES], *notes, *more]
