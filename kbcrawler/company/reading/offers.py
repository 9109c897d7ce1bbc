"""Pairs the sums of money on a page with what they are the prices of.

A pair is a claim, so it is made only where the page's structure makes it: in a table's row, on one
line, in a card or under a heading with a single price, or in a list that alternates names and
prices. All other sums stay unpaired, and are quoted.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile

from kbcrawler.company.reading.outline import is_action, is_excluded, is_testimonial, unbulleted
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.price_headings import add_headings, holder_of, is_heading
from kbcrawler.company.reading.price_tables import read_table, table_of
from kbcrawler.company.reading.price_text import (
    FULL_STOP,
    LEADER,
    NAME_WORDS,
    Offer,
    PriceText,
    amounts,
    without_button,
)
from kbcrawler.company.reading.records import box_of, records_at
from kbcrawler.html.layout import Line
from kbcrawler.text.money import BARE_AMOUNT, currency_pattern, price_sums
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.sentences import ends_sentence
from kbcrawler.text.words import word_count

# A longer card is a section of the page.
_CARD_LINES = 30
# A price, its unit, and the same again for another period.
_TAG_LINES = 4
# An entry of a plain list has a name, and a line or two that describe it.
_ENTRY_LINES = 4
_DESCRIPTION_WORDS = 4
_ARROWS = "→›»>➤"
_LAST_BRACKETS = re.compile(r"\(([^()]*)\)$")
_BETWEEN_KINDS = re.compile(r" [-–|] | / |(?<!\d)/")
_PERCENT_OFF = re.compile(r"[-−–] ?\d\d? ?%")


class OfferReader:
    """Reads the offers of one page. `ambiguous` gets those that show two prices side by side."""

    def __init__(self, reading: Reading, text: PriceText) -> None:
        self._reading, self._text, self._cues, self._lines = reading, text, text.cues, text.lines
        self._styles = Counter(line.style for line in self._lines)
        self._texts = Counter(line.text for line in self._lines)
        self.ambiguous: list[Offer] = []

    def read(self) -> list[Offer]:
        """Return the page's offers in its order."""
        has_money = any(
            currency_pattern().search(x.text) or self._text.sums(x.text) for x in self._lines
        )
        if not (has_money or "pricing" in self._reading.topics):
            return []
        offers = list(self._in_parallel())
        for table, inside in groupby(_unused(self._lines, offers), table_of):
            offers += read_table(list(inside), self._text) if table else []
        # A table with no prices in its rows is there for the layout.
        tables = {table_of(x.lines[0]) for x in offers} - {None}
        rest = [x for x in _unused(self._lines, offers) if table_of(x) not in tables]
        offers += self._in_cards(rest)
        for line in _unused(rest, offers + self.ambiguous):
            if self._text.sums(line.text) and not is_testimonial(line):
                offers += self._described(line) or self._text.offers_in(line)
        offers.sort(key=lambda offer: offer.lines[0].index)
        add_headings(offers, self._reading, self._cues)
        return offers

    def _in_parallel(self) -> Iterator[Offer]:
        """Pair a paragraph of names, one to a line, with the paragraph of prices beside it."""
        text = self._text
        paragraphs = [list(lines) for _, lines in groupby(self._lines, lambda line: line.box)]
        for names, prices in pairwise(paragraphs):
            title = names[:1] if names[0].bold and len(names) == len(prices) + 1 else []
            names = names[len(title) :]
            if not 1 < len(names) == len(prices) or any(text.sums(x.text) for x in names):
                continue
            if all(text.sums(x.text) and not text.split(x.text)[0] for x in prices):
                for name, price in zip(names, prices, strict=True):
                    yield Offer(unbulleted(name.text), price.text, [price, name], headings=title)

    def _in_cards(self, lines: list[Line]) -> Iterator[Offer]:
        """Pair each price tag with the name in its card, or beside it in a plain list."""
        tags = self._tags(lines)
        starts = [tag[0] for tag in tags]
        cards = [record.lines for record in records_at(starts, self._reading)]
        below = self._names_below(set(starts), cards)
        floor = 0
        for joined, card in zip(tags, cards, strict=True):
            name = self._name(joined[0], card, floor)
            if not (name and name.is_title and name in card[1:]):
                name = below.get(joined[0], name)
            # A name such as "Session for adults" starts as a unit does.
            tag = joined[: joined.index(name)] if name in joined else joined
            floor = max(tag[-1].index, name.index if name else 0) + 1
            if tag[0].level and card[0] is tag[0] and card[2:]:
                floor = card[-1].index + 1
                # The price is the card's title. A plain line below it may be a mere part.
                name = name if name and name.is_title else None
            # A theme's slider of reviews may be filled with offers, and then has no prose.
            is_offer = name and name.level and not any(x.is_prose for x in card)
            if is_testimonial(tag[0]) and not is_offer:
                continue
            if not name or not self._is_one_price(tag) or self._is_field_label(name, tag[0]):
                continue
            # The name may say what each sum is for, as in "Soup (cup / bowl)".
            unexplained = 0 if (count := _bare_sums(tag)) == _kinds(name) else count
            # Three bare sums are a table's row with no headers, which only a quotation can give.
            if unexplained > 2:
                continue
            offer = Offer(unbulleted(name.text), _price_text(tag), [*tag, name])
            self._add_features(offer, card)
            figure = self._reading.lines[name.index - 1]
            # A plan named "300 Mbit" may have its figure and its unit in two headings.
            if figure.text.isdigit() and figure.level == name.level > 0 and name.words == 1:
                offer.name, offer.lines = f"{figure.text} {name.text}", [*tag, figure, name]
            if unexplained == 2:  # a stylesheet may strike out either
                self.ambiguous.append(offer)
            else:
                yield offer

    def _tags(self, lines: list[Line]) -> list[list[Line]]:
        """Return each price tag with the lines that repeat it or complete it, such as "/ month"."""
        text = self._text
        tags: list[list[Line]] = []
        for above, line in zip([None, *lines], lines, strict=False):
            joins = above and tags and tags[-1][-1] is above and not _are_in_two_cards(above, line)
            if above and _is_split_sum(above, line):
                tags.append([above, line])
            elif joins and len(tags[-1]) < _TAG_LINES and text.completes_tag(line):
                tags[-1].append(line)
            elif text.is_tag(line):
                tags.append([line])
        # "Free" and "Custom" are prices where they stand as the others do.
        styles, starts = {tag[0].style for tag in tags}, {tag[0].index for tag in tags}
        alike = (x for x in lines if x.style in styles and x.is_title and x.index + 1 not in starts)
        tags += [[line] for line in alike if self._cues.equals("price_on_request", line.text)]
        tags.sort(key=lambda tag: tag[0].index)
        # A menu gives a dish's price above it and again below, for two widths of screen.
        repeated = {
            a[0]
            for a, b in pairwise(tags)
            if a[0].text == b[0].text and b[0].index - a[0].index <= 4 and box_of([a[0], b[0]])
        }
        return [tag for tag in tags if tag[0] not in repeated]

    def _is_field_label(self, name: Line, tag: Line) -> bool:
        """Tell whether a name looks like the label "Price" above the tag, and so is a label too."""
        label = self._reading.lines[tag.index - 1]
        looks = [(x.role, x.box.names, x.bold) for x in (name, label, tag)]
        is_label = label.words <= _DESCRIPTION_WORDS and self._cues.contains("price", label.text)
        return name.index < label.index - 1 and is_label and looks[0] == looks[1] != looks[2]

    def _is_one_price(self, tag: list[Line]) -> bool:
        """Tell "$9/month, $90/year" from a list of sums that each have a name of their own."""
        priced = [line.text for line in tag if price_sums(line.text)]
        is_list = any(line.role == "li" for line in tag[1:])
        return not is_list or self._text.has_one_price(" ".join(priced))

    def _name(self, tag: Line, card: list[Line], floor: int) -> Line | None:
        """Return the line that names a price tag. The lines before `floor` are another's."""
        lines = self._reading.lines
        if tag.role == "dd":
            floor = max(floor, tag.index - 1)
        # A name does not reach across a list of other prices.
        reach = lines[max(floor, tag.index - _CARD_LINES) : tag.index]
        priced = [x for x in reach if self._text.sums(x.text) and not x.is_prose]
        if priced[1:]:
            floor = priced[-1].index + 1
        above = lines[max(floor, tag.index - _CARD_LINES) : tag.index]
        is_card = bool(card[1:] and len(card) <= _CARD_LINES and box_of(card))
        if is_card and card[0] is not tag:
            name = self._name_in_card(lines[max(card[0].index, floor) : tag.index])
            # A shop's card may have its category and its price above the product's name.
            following = card[card.index(tag) + 1 :][:1]
            is_product = any(x.level and self._text.may_name(x) for x in following)
            if is_product and not (name and name.is_title):
                return following[0]
            # The heading of a description and its price may stand just outside their element.
            titles = (x for x in above[-_ENTRY_LINES:] if x.index + 1 == card[0].index)
            title = next((x for x in titles if x.level > 1 and self._text.may_name(x)), None)
            is_described = all(x.is_prose for x in card[: card.index(tag)])
            return title if title and is_described and self._is_only_price(tag, [title]) else name
        name = self._name_in_list(above, tag)
        # A card that starts with its price is named by its title, unless a higher one is above.
        below = next(filter(self._text.may_name, card[1:_ENTRY_LINES] * is_card), None)
        if below and below.is_title:
            is_near = name and name.box.depth >= tag.box.depth - 1
            return name if name and is_near and 0 < name.level < below.level else below
        return name

    def _name_in_card(self, above: list[Line]) -> Line | None:
        """Return a card's last heading, or else its first title or short line."""
        names = list(filter(self._text.may_name, above))
        # The page's title names no price that has a heading of its own, such as "Hourly rate".
        has_heading = any(is_heading(x) and x not in names for x in above[-1:])
        if has_heading and "pricing" in self._reading.topics:
            names = [x for x in names if x.level != 1]
        if titles := [x for x in names if x.is_title]:
            headings = [x for x in reversed(titles) if x.level] or titles[:1]
            # A heading that every card has, such as "Details", names none of them.
            return min(headings, key=lambda x: self._texts[x.text] > 1)
        # Far above the price, or among bullet points, a plain line is as likely a feature.
        plain = [x for x in names if len(above) <= 2 * _ENTRY_LINES or x is above[0]]
        short = [x for x in plain if x.words <= NAME_WORDS and not x.is_prose] or plain
        # A badge is on one card only, so its style is rarer than the name's.
        return max(short, key=lambda x: self._styles[x.style] > 2, default=None)

    def _name_in_list(self, above: list[Line], tag: Line) -> Line | None:
        """Return the name among the lines between two prices, if only one of them can be it."""
        text = self._text
        start = max((n for n, x in enumerate(above) if is_heading(x)), default=0)
        section = above[start:]
        entry = section[-_ENTRY_LINES:]
        names = list(filter(text.may_name, entry))
        if names and names[-1].is_title:
            return names[-1]
        if section and is_heading(section[0]) and self._is_only_price(tag, section):
            is_own = text.may_name(section[0]) and section[0].box.depth >= tag.box.depth - 1
            if is_own and (section[0].level > 1 or not names):
                return section[0]
        titles = [x for x in names if x.is_title and x.box.depth >= tag.box.depth]
        if titles and names[-1].words > 3:
            return titles[0]
        short = [x for x in names if x.words <= NAME_WORDS and not x.is_prose] or names
        # A bullet point above a price that is none is the end of a list of features.
        short = [x for x in short if x.role != "li" or tag.role == "li"]
        return short[-1] if short else None

    def _is_only_price(self, tag: Line, section: list[Line]) -> bool:
        """Tell whether no other price tag stands under the heading that `section` starts with."""
        rest = self._reading.lines[tag.index + 1 : tag.index + _CARD_LINES]
        below = takewhile(lambda line: not is_heading(line), rest)
        return not any(map(self._text.is_tag, (*section, *below)))

    def _names_below(self, tags: set[Line], cards: list[list[Line]]) -> dict[Line, Line]:
        """Map each price to its name, in the lists that give every price above its name."""
        found: dict[Line, Line] = {}
        for (holder, _), items in groupby(cards, lambda x: (holder_of(x), x[0].style)):
            run = list(items)
            prices = [card[0] for card in run]
            if run[1:] and tags.issuperset(prices) and prices[-1].index + 1 < holder.end:
                names = [self._reading.lines[price.index + 1] for price in prices]
                if self._are_names(names) and self._starts_with_price(run):
                    found |= zip(prices, names, strict=True)
        return found

    def _are_names(self, lines: list[Line]) -> bool:
        """Tell whether lines look alike, are short, and each say something else."""
        are_alike = len({x.style for x in lines}) == 1 and any(map(self._text.may_name, lines))
        are_short = all(x.words <= NAME_WORDS and not x.text[0].islower() for x in lines)
        distinct = {x.text for x in lines if not self._text.sums(x.text)}
        return are_alike and are_short and len(distinct) == len(lines)

    def _starts_with_price(self, entries: list[list[Line]]) -> bool:
        """Tell whether a list's first price has no name above it."""
        if all(entry[1:] and box_of(entry) for entry in entries[:-1]):
            return True  # each entry is an element of its own, which its price opens
        lines, first, last = self._reading.lines, entries[0][0].index, entries[-1][0].index
        above = lines[max(0, first - _ENTRY_LINES) : first]
        above = above[max((n for n, x in enumerate(above) if x.level), default=0) :]
        # A name above it would look like one of the list's own lines.
        looks = {x.level or x.style for x in lines[first:last]}
        return looks.isdisjoint(x.level or x.style for x in above)

    def _add_features(self, offer: Offer, card: list[Line]) -> None:
        """Give an offer the other lines of its card. A button among them makes it a plan."""
        *tag, name = offer.lines
        offer.is_plan = name.is_title and without_button(tag[-1]) != tag[-1].text
        is_card = card[0].index <= name.index and len(card) <= _CARD_LINES
        lines = card if is_card else self._reading.lines[name.index : tag[0].index]
        own_sums = amounts(tag[0].text)
        for line in _up_to_next_name(lines, name, tag):
            if line.index <= name.index or line in tag or line.box.zone != name.box.zone:
                continue
            is_label = self._cues.equals("badge", line.text)
            is_said = any(map(str.isalpha, line.text)) and not (is_label or is_excluded(line))
            is_button = line.text[-1] in _ARROWS or (line is card[-1] and line.words <= 2)
            if is_action(line, self._cues) or (line.is_link and is_button):
                offer.is_plan = name.is_title
            elif is_said and not (self._text.sums(line.text) and amounts(line.text) & own_sums):
                offer.features.append(line)

    def _described(self, line: Line) -> list[Offer]:
        """Read a description that ends in its price, and stands below its name."""
        text, sums = self._text, self._text.sums(line.text)
        is_last = len(sums) == 1 and sums[0].end() >= len(line.text) - 1
        if not is_last or line.is_title or ends_sentence(line.text):
            return []
        below = self._reading.lines[line.index + 1 : line.index + 2]
        is_run = any(min(x.words, line.words) > NAME_WORDS and text.sums(x.text) for x in below)
        is_bullet = line.box.tag == "li" and line.box.start == line.index
        is_run |= is_bullet and any(x.box.tag == "li" and text.sums(x.text) for x in below)
        if is_run:  # each of these lines has its name in it, and the line above is their title
            return []
        before, price = text.split(line.text)
        above = reversed(self._reading.lines[max(0, line.index - 3) : line.index])
        for name in takewhile(lambda x: not text.sums(x.text), above):
            is_name = name.words <= NAME_WORDS and name.text[0].isupper() and text.may_name(name)
            if is_name and self._describes(before, line, name):
                terms = before.strip(LEADER) if name.index + 1 == line.index else ""
                return [Offer(name.text, price.rstrip(";"), [line, name], terms)]
        return []

    def _describes(self, before: str, line: Line, name: Line) -> bool:
        """Tell whether the words `before` a line's price describe what a line above it names."""
        words = word_count(before)
        if words > NAME_WORDS and before.rstrip(LEADER) == before.rstrip():
            return True
        if words > 3 and FULL_STOP.search(before):
            return True
        is_next = name.index + 1 == line.index
        # Under a heading, only a description is this long: "Small £4" names a size.
        is_caption = is_next and name.is_title and (words > _DESCRIPTION_WORDS or not name.level)
        if box_of([name, line]):
            return is_caption or before[:1].islower() or (is_next and name.role == "li")
        return bool(self._text.bare) and before[:1].islower() and not is_caption


def _unused(lines: list[Line], offers: list[Offer]) -> list[Line]:
    """Return the lines that belong to no offer. A plan's features may have sums of their own."""
    used = {line for x in offers for line in x.lines + x.features * x.is_plan}
    return [line for line in lines if line not in used]


def _up_to_next_name(card: list[Line], name: Line, tag: list[Line]) -> list[Line]:
    """End a card before the next thing's element. A page's only card reaches as far as the page."""
    titles = (x for x in card if x.is_title and x.index > max(tag[-1].index, name.index))
    following = next((x for x in titles if x.style == name.style or 0 < x.level < name.level), None)
    if following is None:
        return card
    outside = takewhile(lambda box: not box.holds(tag[0]), following.box.lineage())
    end = min((box.start for box in outside), default=following.index)
    return [line for line in card if line.index < end]


def _is_split_sum(sign: Line, amount: Line) -> bool:
    """Tell whether a currency's sign and its amount each have a line of their own."""
    return bool(BARE_AMOUNT.fullmatch(amount.text) and currency_pattern().fullmatch(sign.text))


def _are_in_two_cards(one: Line, following: Line) -> bool:
    """Tell whether one card's element ends between two lines, and another's starts."""
    ends = any(x.end == following.index and x.end - x.start > 2 for x in one.box.lineage())
    boxes = following.box.lineage()
    return ends and any(x.start == following.index and x.end - x.start > 2 for x in boxes)


def _price_text(tag: list[Line]) -> str:
    """Join a tag's lines into one price, with each sum once."""
    text = unbulleted(without_button(tag[0]))
    for line in tag[1:]:
        if currency_pattern().fullmatch(text):
            text += line.text
        elif not price_sums(line.text):
            # A price that has its unit already is whole, and a capital starts something else.
            is_apart = line.text[0].isupper() and _has_unit(text)
            text += f"; {line.text}" if is_apart else f" {line.text}"
        elif not numbers(line.text) <= numbers(text):
            text += f"; {line.text}"
    return text.rstrip(" /")


def _has_unit(price: str) -> bool:
    return any(fold(price[found.end() :]) for found in price_sums(price)[-1:])


def _kinds(name: Line) -> int:
    """Count the kinds or sizes that a name lists in brackets."""
    listed = _LAST_BRACKETS.search(name.text)
    return len(_BETWEEN_KINDS.split(listed[1])) if listed else 0


def _bare_sums(tag: list[Line]) -> int:
    """Count the different sums of a tag, if no word tells them apart."""
    text = _PERCENT_OFF.sub("", " ".join(line.text for line in tag))
    sums = [found[0] for found in price_sums(text)]
    is_bare = text.replace(" ", "") == "".join(sums).replace(" ", "")
    return len({frozenset(numbers(x)) for x in sums}) if is_bare else 0
