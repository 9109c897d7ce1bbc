"""Finds the list of what a service includes.

"What's included" is a claim, so a list gets that label only if the site's lead-in or its place
shows it. Any other list stands under the site's own lead-in, or has no label.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from kbcrawler.company.facts import ROW_JOINT, UNLABELLED, Fact, Kind
from kbcrawler.company.finders.overview import informative, is_address, stands_alone
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_sections import (
    NAMED,
    card_lines,
    heads_list,
    is_bullet,
    lead_and_rest,
    parts_of,
    sections_of,
)
from kbcrawler.company.reading.outline import (
    is_excluded,
    is_listed,
    main_list,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.money import price_sums
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import is_stop_word, negations, share_of_name, stems, word_count

_MOST_ITEMS = 20
# A card's features are phrases of at most this many words.
_FEATURE_WORDS = 6
_LEAD_IN_WORDS = 25
# A list that is titled as included starts within this many lines of the title.
_LIST_REACH = 3
_PART_NAME_WORDS, _PART_WORDS = 8, 30
# A price with no currency, at the end of a menu's row.
_BARE_PRICE = re.compile(r"\d[.,]\d\d$")
_SHAPES = re.compile(r"^[\u25a0-\u25ff\u2b1b-\u2b2f・ ]+")


@dataclass(frozen=True)
class _List:
    """`group` is the site's lead-in, UNLABELLED, or "" if the items are what is included.

    `texts` say what some of the items are.
    """

    items: list[Line]
    reading: Reading
    group: str
    texts: dict[Line, str] = field(default_factory=dict)


def _lists(lines: list[Line]) -> Iterator[list[Line]]:
    """Each unbroken run of list items."""
    runs = (list(run) for listed, run in groupby(lines, is_listed) if listed)
    return (run for run in runs if run[1:])


def _with_first_item(items: list[Line], section: list[Line]) -> list[Line]:
    """Complete a list whose bullets are lines between its items, so that the first has none."""
    if not items or section[2:3] != items[:1] or unbulleted(section[1].text):
        return items
    first = section[0]
    is_lead_in = first.is_title or first.is_prose or first.text.endswith((":", "："))
    return items if is_lead_in else [first, *items]


def _items(lines: Iterable[Line], reading: Reading, texts: dict[Line, str]) -> list[list[str]]:
    """The texts of each item of a list. One of two lines has a label and its value."""

    def item_of(line: Line) -> Box | Line:
        item = next((box for box in line.box.lineage() if box.tag == "li"), None)
        is_pair = item and item.end - item.start == 2 and unbulleted(line.text) == line.text
        return item if item and is_pair else line

    def texts_of(line: Line) -> tuple[str, str]:
        name = _SHAPES.sub("", unbulleted(reading.whole(line))).rstrip(",;")
        return (name.rstrip(" :："), texts[line]) if line in texts else (name, "")

    groups = (item for _, item in groupby(lines, item_of))
    items = ([x for line in item for x in texts_of(line) if x] for item in groups)
    return list(filter(None, items))


def _is_list(lines: list[Line]) -> bool:
    """Whether the first line has peers, and so does not speak for all of them."""
    peers = [x for x in lines if x.style == lines[0].style and not price_sums(x.text)]
    return len(peers) > 2 and not ends_sentence(lines[0].text)


def _is_menu(items: list[Line]) -> bool:
    """Links, a breadcrumb whose last entry is none, or names that each have the same button."""
    are_links = all(x.is_link for x in items[: max(2, len(items) - 1)])
    return are_links or len({x.text for x in items}) < len(items)


def _lead_in(items: list[Line], reading: Reading) -> str:
    """The title right above a list, or the sentence that runs into it."""
    above = reading.lines[max(0, items[0].index - 1)]
    is_lead = above.is_title or above.text.endswith((":", "："))
    text = sentences(above.text)[-1]
    return text if is_lead and word_count(text) <= _LEAD_IN_WORDS and not price_sums(text) else ""


@dataclass(frozen=True)
class ItemFinder:
    """`shared` counts the pages that hold each text: what several hold belongs to no service."""

    site: Site
    shared: Counter[str]

    def items(self, service: Service, *, is_described: bool) -> Iterator[Fact]:
        """Yield the items of a service's best list."""
        lists = [*self._page_lists(service), *self._card_lists(service)]
        lists = [x for x in lists if sum(map(self._is_item, x.items)) > 1]
        lists = [x for x in lists if not any(is_address(y.text, self.site) for y in x.items)]
        lists.sort(key=lambda x: (bool(x.group), not self._says_included(x.group)))
        if not (lists or is_described):
            lists = [*self._section_lists(service), *self._part_lists(service)]
        for best in lists[:1]:
            rows = _items(filter(self._is_item, best.items), best.reading, best.texts)
            for parts in rows[:_MOST_ITEMS]:
                item, evidence = ROW_JOINT.join(parts), best.reading.cite(*parts)
                yield Fact(
                    Kind.SERVICE_ITEM, item, service.name, group=best.group, evidence=evidence
                )

    def _is_item(self, line: Line) -> bool:
        cues, text = self.site.cues, line.text
        is_filler = cues.contains("boilerplate", text) or cues.starts("and_more", text)
        is_other = is_filler or is_excluded(line) or price_sums(text) or _BARE_PRICE.search(text)
        return any(map(str.isalpha, text)) and not is_other

    def _says_included(self, lead: str) -> bool:
        cues = self.site.cues
        is_said = cues.contains("includes_title", lead) or cues.contains("we_do", lead)
        return is_said and not negations(lead, cues)

    def _page_lists(self, service: Service) -> Iterator[_List]:
        """The lists that the service's page introduces as what is included."""
        if not (page := service.reading):
            return
        cues, found = self.site.cues, []
        for title, lines in (x for y in ("includes_title", "we_do") for x in titled(page, y, cues)):
            near = [x for x in _lists(lines) if x[0].index - title.index <= _LIST_REACH]
            cards = (x.title for x in main_list(lines, page, cues, 3))
            items = near[0] if near else [x for x in cards if not x.text.islower()]
            items = _with_first_item(items, lines)
            if items and self._says_included(title.text) and title.level != 1:
                # Under a subheading, they are a part of what is included, or something else.
                between = [x.text for x in lines if x.level and x.index < items[0].index]
                lead = (_lead_in(items, page) if near else "") or "".join(between[-1:])
                found.append((items, lead or title.text))
        leads = ((items, _lead_in(items, page)) for items in _lists(page.content))
        found += [(items, lead) for items, lead in leads if self._says_included(lead)]
        for items, lead in found:
            if not all(self.shared[x.text] > 2 for x in items):
                yield _List(items, page, self._label(lead, service))

    def _label(self, lead: str, service: Service) -> str:
        """Return a list's lead-in, or "" if all that it says is that the service includes it."""
        rest = self.site.cues.without("includes_title", self.site.cues.without("we_do", lead))
        others = stems(rest) - stems(service.name)
        is_bare = all(is_stop_word(word) for word in rest.split() if stems(word) & others)
        # With half of the name, it speaks of one of the things that the name joins.
        is_bare &= not 0 < share_of_name(service.name, rest) < NAMED
        return "" if is_bare and self._says_included(lead) else lead

    def _card_lists(self, service: Service) -> Iterator[_List]:
        """A card's list is of what is included if the card says so, or is a plan or a summary."""
        for card in service.mentions:
            body = card_lines(card)
            for items in (x for x in _lists(body) if is_bullet(x[0], body)):
                before = body[: body.index(items[0])]
                lead = _lead_in(items, card.reading) if before else ""
                is_plan = any(price_sums(x.text) for x in body if not is_listed(x))
                is_terse = all(map(self._is_feature, items))
                told = sum(x.is_prose for x in before)
                # In the middle of a text, a list belongs to the sentence before it.
                is_last = not any(x.is_prose for x in body[len(before) + len(items) :])
                is_features = told <= 1 if is_plan else told == 1 and is_terse and is_last
                if self._says_included(lead) or (lead and not _is_menu(items)):
                    yield _List(items, card.reading, self._label(lead, service))
                elif is_features and not lead and card.listing.mentions[1:]:
                    yield _List(items, card.reading, "")
                elif not (_is_menu(items) or before[1:]):
                    # Further down, a list with no lead-in may be about anything.
                    yield _List(items, card.reading, UNLABELLED)

    def _is_feature(self, line: Line) -> bool:
        """A short phrase that is no term ("Up to 18 months") and no boast."""
        is_boast = any(self.site.cues.contains(cue, line.text) for cue in ("benefit", "praise"))
        is_term = any(map(str.isdigit, line.text)) or line.text[-1] == "."
        return line.words <= _FEATURE_WORDS and not (is_boast or is_term)

    def _section_lists(self, service: Service) -> Iterator[_List]:
        """The sentences in a list, or the priced parts, that a service's own lines open with."""
        for reading, lines in sections_of(service, self.site):
            lead, rest = lead_and_rest(lines)
            items = list(takewhile(is_listed, rest))
            is_telling = 2 * sum(x.is_prose for x in items) > len(items)
            if rest and heads_list(rest[0], rest):
                items, is_telling = [x for x in rest if x.box is rest[0].box], True
            elif rest and rest[0].is_title:
                items = [x for x in rest if x.style == rest[0].style]
                is_telling = 1 < len(items) <= sum(bool(price_sums(x.text)) for x in rest)
            if is_telling and all(self._is_item(x) and self.shared[x.text] <= 2 for x in items):
                yield _List(items, reading, lead[-1].text if lead else UNLABELLED)

    def _part_lists(self, service: Service) -> Iterator[_List]:
        """The titled parts that a service's lines open with, each with its first sentence."""
        cards = [(x.reading, x.reading.unbroken(x.body)) for x in service.mentions]
        for reading, lines in (*sections_of(service, self.site), *cards):
            parts = parts_of(lines)
            texts = {part[0]: self._summary(part[1:]) for part in parts}
            # A longer title is a slogan, or heads a part of an article.
            texts = {x: y for x, y in texts.items() if y and x.words <= _PART_NAME_WORDS}
            if sum(map(self._is_item, texts)) > max(1, len(parts) / 2):
                # What several parts say is one of their features, and describes none.
                counts = Counter(texts.values())
                lists = {part[0] for part in parts if _is_list(part[1:])}
                own = {x: y for x, y in texts.items() if counts[y] <= 2 and x not in lists}
                yield _List(list(texts), reading, UNLABELLED, own)

    def _summary(self, lines: list[Line]) -> str:
        told = (x for x in lines[:2] if not (x.is_title or x.is_link or price_sums(x.text)))
        texts = (x.text for x in told if x.words > 2 and stands_alone(x.text, self.site))
        return informative(next(texts, ""), self.site, _PART_WORDS, 1)
