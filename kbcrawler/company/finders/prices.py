"""Decides which of a site's sums are its prices, and which are stated, quoted or left out."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, takewhile

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders import price_quotes as quotes
from kbcrawler.company.finders.price_quotes import amounts, is_fortune, reads_as_price
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.offers import OfferReader
from kbcrawler.company.reading.outline import marked, titled
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.price_headings import headings_above
from kbcrawler.company.reading.price_text import Offer
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_phones
from kbcrawler.text.markdown import STRUCK, plain_text
from kbcrawler.text.money import money_pattern, price_sums
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import word_count

# The document links to the pages that have the rest.
MAX_PRICES = 200
# What the prices include shares this many words, so that a long list stays short.
_DETAIL_WORDS, _WORDS_PER_DETAIL = 600, 30
# So many offers in one style are a price list, whatever their page is called.
_LIST_LENGTH = 3
# A page with more offers than this is a price list of its own, such as a second menu.
_TEASER_OFFERS = 8
# A second price of an item stands within this many lines of the item's heading.
_CARD_LINES = 12
# Fewer words beside a sum may be just its unit or its kind, such as "per night" or "discount".
_NAMING_WORDS = 4
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
# An entry such as "Yearly plan: one payment of $900".
_LABELLED = re.compile(r"(?:\S+ ){0,4}\S+: ")
# A unit that the page sets in smaller type, with no space before it: "$98per session".
_GLUED_UNIT = re.compile(r"(?<=[\d€])(?=[a-z]{2,} )|(?<=[€₽])(?=[^\W\d]{2})")
# The class of a calculator's result, which holds for whatever its form starts with.
_CALCULATED = re.compile(r"(?i)calc\w*[-_]+(?:result|total|sum)")
_NO_PRICES_HERE = {"policy", "imprint", "cases", "team", "clients", "post", "careers", "reviews"}
_NOT_A_PRICE = "its words or its place show that it is no price"
_NO_SIGN = "nothing shows that it is one of the company's prices"
_REPEATED = "its sums are stated from another place"
_NO_ROOM = "the document has no room for it, and links to its page"


@dataclass(frozen=True)
class Priced:
    """An offer, and the page that it stands on."""

    offer: Offer
    reading: Reading


def find_offers(site: Site, names: dict[str, str]) -> list[Priced]:
    """Find what the site sells for a stated price. `names` are the services, by their page's URL.

    The pricing page outranks the rest, whose teasers add only sums that it lacks.
    """
    kept: dict[tuple[str, ...], Priced] = {}
    first_page: dict[tuple[str, ...], Reading] = {}
    listed_names: set[str] = set()
    listed_sums: set[str] = set()
    for reading in _selling_pages(site, names):
        page = _Page(reading, site, names)
        offers = list(page.offers())
        is_teaser = reading is site.home or len(offers) <= _TEASER_OFFERS
        for offer in offers:
            name, sums = fold(offer.name), amounts(offer.price)
            if page.is_list or reading.from_owner:
                listed_names.add(name)
                listed_sums |= sums if not reading.from_owner else set()
            elif sums <= listed_sums and (is_teaser or name in listed_names):
                page.leave_out(offer.lines, _REPEATED)
                continue
            elif name in listed_names:
                site.sources.leave_out(page.fact(offer), "outranked by the pricing page")
                continue
            key = (name, *sorted(sums))
            # An order form on a product's page repeats its price under a field's label.
            own = (fold(names.get(reading.url) or site.name_of(reading)), *key[1:])
            is_repeat = own != key and own in first_page
            if is_repeat or first_page.setdefault(key, reading) is not reading:
                page.leave_out(offer.lines, _REPEATED)
            else:
                kept.setdefault((*key, *page.place_of(offer)), Priced(offer, reading))
    return list(kept.values())


def find_prices(site: Site, offers: list[Priced], names: dict[str, str]) -> list[Fact]:
    """Return the offers as facts, with those of structured data, and quote all other prices."""
    detail_words = min(_WORDS_PER_DETAIL, _DETAIL_WORDS // max(1, len(offers)))
    counts = Counter(fold(priced.offer.name) for priced in offers)
    listed = [x.offer for x in offers if "pricing" in x.reading.topics]
    listed_sums = {number for offer in listed for number in amounts(offer.price)}
    known = {number for x in offers for number in amounts(x.offer.price)}
    prices: list[Fact] = []
    quoted: dict[str, Fact] = {}
    for reading in dict.fromkeys(_selling_pages(site, names) + site.about("faq") * (not offers)):
        page = _Page(reading, site, names)
        read = page.facts([x.offer for x in offers if x.reading is reading], counts, detail_words)
        stated, said = page.state_or_quote(read, known, page.is_outranked(listed))
        prices += stated
        quoted |= {fold(fact.value): fact for fact in said if fold(fact.value) not in quoted}
    prices += [x for x in _structured(site, set(counts)) if not amounts(x.value) <= listed_sums]
    shown = [*prices[:MAX_PRICES], *quotes.fitting(list(quoted.values()))]
    cut = [*prices[MAX_PRICES:], *(x for x in quoted.values() if x not in shown)]
    for fact in cut[:MAX_PRICES]:
        site.sources.leave_out(fact, _NO_ROOM)
    pages = {fact.source: fact.evidence for fact in cut}
    more = [Fact(Kind.TOPIC_PAGE, group=Section.PRICING, evidence=x) for x in pages.values()]
    return shown + more or list(islice(quotes.ways_to_a_quote(site), 1))


def _selling_pages(site: Site, names: dict[str, str]) -> list[Reading]:
    lists = site.about("pricing") or list(map(site.open, site.in_menu("pricing")))
    pages = [*lists, *site.about("home", "services"), *map(site.sources.read, names)]
    others = (x for x in site.pages if "about" not in site.folder_topics(x.page))
    pages += [page for page in others if not page.topics & (_NO_PRICES_HERE | {"faq"})]
    return [x for x in dict.fromkeys(pages) if not (x.from_owner and x.page.kind == "faq")]


class _Page:
    """The prices of one page. It `is_list` if prices are its topic."""

    def __init__(self, reading: Reading, site: Site, names: dict[str, str]) -> None:
        self._reading, self._site, self._cues = reading, site, site.cues
        self._service = names.get(reading.url, "")
        self._is_selling = bool(reading.topics & {"pricing", "services"} or self._service)
        self.is_list = "pricing" in reading.topics

    @cached_property
    def _paths(self) -> dict[Line, list[Line]]:
        return headings_above(self._reading, set())

    def offers(self) -> Iterator[Offer]:
        """Yield the offers that some sign shows to be for sale, and none shows to be other sums."""
        reading, cues = self._reading, self._cues
        reader = OfferReader(reading, cues)
        offers = reader.read()
        for offer in reader.ambiguous:
            self._site.sources.leave_out(self.fact(offer), "one of two sums may be struck out")
        if not offers:
            return
        _leave_out_struck(reading, self._site)
        parts = [x for cue in ("pricing", "services_title") for _, x in titled(reading, cue, cues)]
        parts += [x for topic in ("pricing", "services") for x in marked(reading, topic, cues)]
        selling = {line for part in parts for line in part}
        # A figure to boast of has its caption below it, and a price has its name above.
        styles = Counter(x.lines[0].style for x in offers if x.lines[-1].index <= x.lines[0].index)
        plans = sum(offer.is_plan for offer in offers)
        fortunes = {x.lines[0].style for x in offers if is_fortune(x.price)}
        titles = [line for line in reading.content if line.level == 1]
        product = next((amounts(x.price) for x in offers if [x.lines[-1]] == titles), None)
        for offer in offers:
            line = offer.lines[0]
            if product == amounts(offer.price) and not offer.lines[1:]:
                self.leave_out(offer.lines, _REPEATED)  # as an order form does for each size
                continue
            is_listed = styles[line.style] >= _LIST_LENGTH and "about" not in reading.topics
            is_entry = is_listed and self.is_list
            is_free = numbers(offer.price) == {"0"}
            if is_free and not (is_entry or (offer.is_plan and plans > 1)):
                continue
            if self._is_other_sum(offer, is_entry=is_entry):
                self.leave_out([x for x in offer.lines if not _names_itself(x)], _NOT_A_PRICE)
                continue
            is_product = offer.is_plan or offer.lines[-1].level == 1 or line.level
            is_placed = self._is_selling or is_listed or is_product or line in selling
            text = " ".join(x.text for x in (*offer.headings[-1:], *reversed(offer.lines)))
            is_said = reads_as_price(text, cues) or cues.contains("duration", offer.price)
            is_said &= bool(is_placed) or not self._site.is_side_page(reading)
            if is_said or self.is_list or (is_placed and line.style not in fortunes):
                yield offer

    def _is_other_sum(self, offer: Offer, *, is_entry: bool) -> bool:
        """Tell whether an offer's words make it a saving, a salary, a worked sum or a footnote."""
        cues, line = self._cues, offer.lines[0]
        # In a price list, "Budget" is the name of a plan.
        name = "" if is_entry else offer.name
        # In "£300 (save 15%)" the saving is not the sum.
        price = _ASIDE.sub(lambda x: x[0] * (not numbers(x[0])), offer.price)
        titles = (
            x.text for x in offer.headings[-1:] if not (is_entry and cues.contains("price", x.text))
        )
        text = " ".join([name, price, *titles])
        return (
            cues.contains("not_price", cues.without("price_unit", text))
            or (cues.contains("deduction", offer.name) and word_count(offer.name) <= _NAMING_WORDS)
            or line.text.endswith(("?", "？", ":"))
            or offer.name.endswith("=")
            or line.text[0] == "※"
            or (self._is_elsewhere(line) and not offer.is_plan)
        )

    def _is_elsewhere(self, line: Line) -> bool:
        """Tell whether a line is in a review, a calculator's result or an unrelated answer."""
        heading = "".join(x.text for x in self._paths[line][-1:])
        if any(_CALCULATED.search(box.names) for box in line.box.lineage()):
            return True
        if heading and self._site.is_name_of("reviews", heading.split()[-1]):
            return True
        is_answer = is_question(heading) and line.box.cell and not self.is_list
        return bool(is_answer) and not self._cues.contains("price", heading)

    def leave_out(self, lines: Iterable[Line], reason: str) -> None:
        """Record why the document does not have the sums in these lines."""
        for line in filter(lambda line: price_sums(line.text), lines):
            seen = Fact(Kind.PRICING_NOTE, line.text, evidence=self._reading.cite(line))
            self._site.sources.leave_out(seen, reason)

    def place_of(self, offer: Offer) -> list[str]:
        """Return the titles that tell an offer from another of the same name and price."""
        titles = [*offer.headings[-2:], *self._paths[offer.lines[-1]][-1:]]
        return [] if offer.is_plan else [line.text for line in titles]

    def is_outranked(self, listed: list[Offer]) -> bool:
        """Tell whether the `listed` offers of a pricing page leave this page's sentences no say."""
        if self._service:
            return any(fold(offer.name) == fold(self._service) for offer in listed)
        # Beside a price list, a side page's sums may be anyone's prices.
        return bool(listed) and self._site.is_side_page(self._reading)

    def facts(self, offers: list[Offer], counts: Counter[str], words: int) -> dict[Offer, Fact]:
        """Make a fact of each offer. `counts` says how many offers of the site have each name."""
        return {x: self.fact(x, words, is_unique=counts[fold(x.name)] == 1) for x in offers}

    def fact(self, offer: Offer, words: int = 0, *, is_unique: bool = False) -> Fact:
        """Make an offer's fact, with a detail of up to `words`.

        A plan whose name `is_unique` needs no list's title.
        """
        reading = self._reading
        titles = self._titles(offer.headings)
        titles = [x for x in titles if not (offer.is_plan and is_unique and x.level)]
        ended = [line for line in offer.features if self._cues.equals("ended", line.text)]
        features = list(ended)
        for line in [] if ended else offer.features:
            # A further sum, such as a setup fee, is part of the price.
            if sum(x.words for x in (*features, line)) <= words or _is_extra_fee(line):
                features.append(line)
        detail = offer.conditions or "; ".join(x.text.strip(".;•· ") for x in features)
        evidence = reading.cite(*sorted({*offer.lines, *features, *titles}, key=lambda x: x.index))
        if fold(offer.name) not in fold(" ".join(x.quote for x in evidence)):
            evidence = reading.cite(*(x.text for x in offer.lines[-2:])) + evidence
        group, rank = self._group(titles, offer.name), self._site.rank(reading, "pricing")
        price = _GLUED_UNIT.sub(" ", offer.price)
        fact = Fact(Kind.PRICE, price, offer.name, detail, group, evidence, rank=rank)
        return fact.doubted("its offer has ended") if ended else fact

    def _titles(self, headings: list[Line]) -> list[Line]:
        """Return the nearest heading that says what is priced, and above it what tells it apart."""
        site = self._site
        titles = [
            line
            for line in headings
            if not (ends_sentence(line.text) and (line.level == 1 or line.text[-1] != "."))
            and not any(site.is_name_of(topic, line.text) for topic in ("pricing", "faq"))
            and not site.cues.equals("price", line.text)
            and not (site.cues.starts("call_to_action", line.text) or find_phones(line.text))
        ]
        # A label, or a title that the page has twice, such as "Adults", says too little alone.
        is_label = titles[1:] and not titles[-1].level and titles[-2].level != 1
        is_vague = is_label or (titles and self._texts[titles[-1].text] > 1)
        return titles[-2 if is_vague else -1 :]

    @cached_property
    def _texts(self) -> Counter[str]:
        return Counter(line.text for line in self._reading.lines if line.is_title)

    def _group(self, titles: list[Line], name: str = "") -> str:
        """Join the page's subject and the list's titles, unless the offer's name says as much."""
        reading = self._reading
        has_subject = not (reading.topics or reading.from_owner)
        subject = self._service or self._site.name_of(reading) * has_subject
        if self.is_list and self._site.about("pricing")[1:] and not reading.from_owner:
            # Each branch or department may have a price list of its own.
            title = self._site.name_of(reading)
            subject = subject or title * (not self._site.is_name_of("pricing", title))
        if subject and fold(subject) == fold(name):
            return ""
        parts = [
            subject,
            *(x.text.rstrip(":：.") for x in titles if not (subject and x.level == 1)),
        ]
        return " — ".join({fold(x): x for x in parts if fold(x) not in ("", fold(name))}.values())

    def state_or_quote(
        self, read: dict[Offer, Fact], known: set[str], is_outranked: bool
    ) -> tuple[list[Fact], list[Fact]]:
        """Return the prices that may be stated, and the quotations of all the others.

        `known` are the amounts that the document has so far, and gains those that are quoted.
        """
        unclear = {*_indistinct(read), *self._crowded(read), *filter(self._is_unclear, read)}
        used = {line for offer in read for line in (*offer.lines, *offer.features)}
        if self._service:  # another service's price may be the same by chance
            known = {number for offer in read for number in amounts(offer.price)}
        for tag in (offer.lines[0] for offer in read):
            # A menu may give a price twice, for two widths of screen.
            near = self._reading.lines[max(0, tag.index - _CARD_LINES) : tag.index]
            used.update(line for line in near if line.text == tag.text and not _unit(tag.text))
        said, reasons = self._sort_lines(used, known, is_outranked)
        fragments = {x for x in said if price_sums(x.text) and quotes.is_fragment(x)}
        runs = self._passages(unclear, fragments, read)
        in_runs = {line for run in runs for line in run}
        paths = headings_above(self._reading, used) if runs else {}
        found = [(run[0].index, self._passage(run, paths)) for run in runs]
        for line in said.keys() - in_runs:
            group = self._group(self._titles(self._headings_of_note(line, read)))
            notes = (quotes.note(text, group, self._reading, self._site) for text in said[line])
            found += [(line.index, note) for note in notes]
        for line, reason in reasons.items():
            self.leave_out({line} - in_runs, reason)
        stated = [fact for x, fact in read.items() if not in_runs.issuperset(x.lines)]
        return stated, [fact for _, fact in sorted(found, key=lambda pair: pair[0])]

    def _passages(
        self, unclear: set[Offer], fragments: set[Line], offers: Collection[Offer]
    ) -> list[list[Line]]:
        """Return the runs of lines to quote. No run has a part of an offer or of a small card."""
        lines = self._reading.lines
        priced = {line for offer in offers for line in offer.lines}
        # Below a price or an item's heading, a line such as "plus £5 for parts" is about that item.
        apart = (x for x in fragments if priced.isdisjoint([lines[x.index - 1], *self._paths[x]]))
        alone = set(filter(_names_itself, apart))
        titles = {title for x in fragments - alone for title in self._paths[x][-1:]}
        unclear = unclear | {x for x in offers if self._card_title(x) in titles}

        def runs() -> list[list[Line]]:
            loose = {line for x in unclear for line in (*x.lines, *x.features)} | fragments
            return quotes.passages(loose, alone, self._reading, self._site)

        quoted = {line for run in runs() for line in run}
        unclear |= {x for x in offers if x.lines[0] in quoted}
        return runs()

    def _card_title(self, offer: Offer) -> Line | None:
        """Return the heading just above an offer that has no heading for its own name."""
        name = offer.lines[-1]
        title = next(reversed(self._paths[name]), None)
        is_near = title and name.index - title.index <= _CARD_LINES
        return title if is_near and not (name.level or name.box.cell) else None

    def _sort_lines(
        self, used: set[Line], known: set[str], is_outranked: bool
    ) -> tuple[dict[Line, list[str]], dict[Line, str]]:
        """Sort the lines that are in no offer: what to quote of each, or why it is left out."""
        said: dict[Line, list[str]] = {}
        reasons: dict[Line, str] = {}
        own = (x.fact for x in self._site.sources.left_out if x.fact.source == self._reading.url)
        left_out = {text for fact in own for x in fact.evidence for text in x.quote.split("\n")}
        priced_headings: set[str] = set()
        may_list = self._reading.topics.isdisjoint(("home", "about"))
        roles = Counter(x.role for x in self._reading.content if may_list and price_sums(x.text))
        for line in self._reading.content:
            has_sum = bool(price_sums(line.text))
            if line in used or line.text in left_out or not (has_sum or self.is_list):
                continue
            heading = "".join(x.text for x in self._paths[line][-1:])
            is_other = self._is_elsewhere(line) or self._cues.contains("not_price", heading)
            # Several sums that title cards, or stand in short lines about a service, are a list.
            is_entry = line.level or (self._service and quotes.is_fragment(line))
            is_listed = bool(is_entry) and roles[line.role] >= _LIST_LENGTH
            is_price = partial(self._is_price, heading, is_listed or heading in priced_headings)
            if is_other or not quotes.is_quotable(line, self._cues):
                reasons |= {line: _NOT_A_PRICE} if has_sum else {}
            elif has_sum and not self.is_list and amounts(line.text) <= known:
                reasons[line] = _REPEATED
            elif not is_outranked and (texts := quotes.statements(line, self._cues, is_price)):
                said[line] = texts
                if has_sum:
                    priced_headings.add(heading)
                    known |= amounts(" ".join(texts))
            elif has_sum:
                reasons[line] = _NO_SIGN
        return said, reasons

    def _is_price(self, heading: str, is_among_prices: bool, text: str) -> bool:
        """Tell whether a sentence's sum is a price. Under one heading, one price shows the next."""
        if self._cues.contains("not_price", text) or amounts(text) == {"0"}:
            return False
        if self.is_list or not text or is_fortune(text):
            return self.is_list
        site, reading = self._site, self._reading
        is_titled = "pricing" in site.topics_of_name(heading) or (
            self._cues.contains("price", heading) and word_count(heading) <= _NAMING_WORDS
        )
        is_said = reads_as_price(text, self._cues)
        if is_among_prices or is_titled or not is_said:
            return is_among_prices or is_titled
        # An article names anyone's prices, so there the company must speak of itself.
        is_own = reading.topics or reading.from_owner or self._service or _LABELLED.match(text)
        return bool(is_own) or site.is_in_menu(reading.page) or self._cues.contains("we", text)

    def _headings_of_note(self, line: Line, offers: Collection[Offer]) -> list[Line]:
        """Return the headings that a sentence holds for. Terms after the last price are of all."""
        above = [x for x in offers if x.lines[0].index < line.index]
        is_last = bool(above) and len(above) == len(offers)
        if not price_sums(line.text) and (is_last or not offers):
            return []
        if above and line.box.cell and above[-1].lines[0].index + 1 == line.index:
            return above[-1].headings
        return [x for x in self._paths[line] if x.level > self.is_list]

    def _passage(self, run: list[Line], headings: dict[Line, list[Line]]) -> Fact:
        """Make a fact of a run of lines, under the headings that all its sums share."""
        paths = [headings[x] for x in run if price_sums(x.text)] or [headings[run[-1]]]
        shared = [x for x in paths[0] if x.level > self.is_list and x in paths[-1]]
        titles = self._titles(shared)
        text, rank = "\n".join(x.text for x in run), self._site.rank(self._reading, "pricing")
        kind = Kind.PRICE_LIST if run[1:] else Kind.PRICING_NOTE
        evidence = self._reading.cite(text)
        return Fact(kind, text, group=self._group(titles), evidence=evidence, rank=rank)

    def _is_unclear(self, offer: Offer) -> bool:
        """Tell whether an offer is in a worked example, or has a row of sums with no labels."""
        first = offer.lines[0]
        sums = [x for x in offer.lines if x.box is first.box and price_sums(x.text)]
        above = self._reading.lines[max(0, first.index - quotes.CONTEXT_LINES) : first.index]
        section = takewhile(lambda line: not line.level, reversed(above))
        is_example = any(quotes.opens_example(line, self._cues) for line in section)
        return is_example or len({line.text for line in sums if not _unit(line.text)}) > 1

    def _crowded(self, offers: Collection[Offer]) -> Iterator[Offer]:
        """Yield the offers under a heading that names one price and has others below it."""
        titled = {x.lines[-1]: x for x in offers if x.lines[-1].level and x.lines[1:]}
        for offer in offers if titled else ():
            title = self._card_title(offer)
            is_named = title and not offer.lines[1:] and fold(title.text) in fold(offer.name)
            if title and title in titled and not is_named:
                yield from (titled[title], offer)


def _indistinct(read: dict[Offer, Fact]) -> list[Offer]:
    """List the offers that would read alike but for their prices."""
    alike: dict[tuple[str, ...], list[Offer]] = defaultdict(list)
    for offer, fact in read.items():
        alike[fact.group, fold(fact.subject), fact.detail].append(offer)
    # A second number with no word, as in "$30 / 25", is no unit.
    units = {x: unit for x in read if any(map(str.isalpha, unit := _unit(x.price)))}
    rivals = (x for x in alike.values() if len(set(map(units.get, x))) < len(x))
    differing = (same for same in rivals if len({x.price for x in same}) > 1)
    return [x for same in differing if not _are_adjacent(same) for x in same]


def _are_adjacent(offers: list[Offer]) -> bool:
    """Tell whether no other line stands between the offers, and so none could tell them apart."""
    own = {line.index for x in offers for line in x.lines}
    return own.issuperset(range(offers[0].lines[0].index, offers[-1].lines[0].index))


def _names_itself(line: Line) -> bool:
    """Tell whether a line has words enough beside its sums to say what they are for."""
    # One line of a paragraph may be a piece of a sentence.
    is_piece = line.text[0].islower() or line.box.end - line.box.start > 1
    return word_count(_unit(line.text)) >= _NAMING_WORDS and not is_piece


def _is_extra_fee(line: Line) -> bool:
    return line.words <= _WORDS_PER_DETAIL and bool(price_sums(line.text))


def _unit(price: str) -> str:
    """Return what a price says beside its sums, such as "per month"."""
    return fold(money_pattern().sub(" ", price))


def _leave_out_struck(reading: Reading, site: Site) -> None:
    for struck in islice(STRUCK.finditer(site.version.markdown(reading.page)), MAX_PRICES):
        if price_sums(text := plain_text(struck[0].strip("~"))):
            fact = Fact(Kind.PRICE, text, evidence=reading.cite(text))
            site.sources.leave_out(fact, "a struck-out price")


def _structured(site: Site, known: set[str]) -> Iterator[Fact]:
    """Yield a shop's products, from their JSON-LD, with each price as the page writes it."""
    for reading in site.pages:
        nodes = reading.typed("Product", "Service", "Course", "MenuItem")
        sums = [x[0] for line in reading.lines if nodes for x in price_sums(line.text)]
        written = {frozenset(numbers(text)): text for text in reversed(sums)}
        for node in nodes:
            offer, *others = nested(node, "offers") or [{}]
            values = node.get("name"), offer.get("price"), offer.get("priceCurrency")
            name, amount, currency = ("".join(strings(value)[:1]) for value in values)
            if name and currency and numbers(amount) - {"0"} and not others:
                price = written.get(frozenset(numbers(amount)))
                quotes = [price] if price else [amount, currency]
                # Structured data drops a last zero, which no price tag does.
                price = price or f"{amount}{'0' * (amount[-2:-1] == '.')} {currency}"
                if fold(name) not in known:
                    yield Fact(Kind.PRICE, price, name, evidence=reading.cite(name, *quotes))
