"""Finds a site's prices: chooses the pages to read, and which page's word counts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.price_page import DETAIL_WORDS, REPEATED, PricePage
from kbcrawler.company.finders.price_quotes import fitting, state_or_quote, ways_to_a_quote
from kbcrawler.company.finders.price_signs import for_sale
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.offers import OfferReader
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.price_text import Offer, amounts
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.text.markdown import STRUCK, plain_text
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase, numbers
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import share_of_name, word_count

# The document links to the pages that have the rest.
MAX_PRICES = 200
# What the prices include shares this many words, so that a long list stays short.
_ALL_DETAIL_WORDS = 600
# A page with more offers than this is a price list of its own, such as a second menu.
_TEASER_OFFERS = 8
# A list with more names than this has most of a teaser's sums by chance.
_LONG_LIST = 40
# A longer name of a page is a headline.
_NAME_WORDS = 12
_NO_PRICES_HERE = {
    "policy",
    "imprint",
    "cases",
    "team",
    "clients",
    "post",
    "careers",
    "reviews",
    "faq",
}
_NO_ROOM = "the document has no room for it, and links to its page"


@dataclass(frozen=True)
class Priced:
    """An offer, and the page that it stands on."""

    offer: Offer
    reading: Reading


class _Listed:
    """The names and sums on the pricing pages and in the owner's files that were read so far."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        # The names that each sum is listed for.
        self._sums: dict[str, list[str]] = defaultdict(list)

    def not_outranked(self, offers: list[Offer], page: PricePage) -> Iterator[Offer]:
        """Yield the offers that no price list overrules or repeats, and note those of a list."""
        is_teaser = page.reading is page.site.home or len(offers) <= _TEASER_OFFERS
        for offer in offers:
            name, sums = fold(offer.name), amounts(offer.price)
            if page.reading.from_owner:
                self._names.add(name)
            elif page.is_list:
                self._names.add(name)
                for amount in sums:
                    self._sums[amount].append(offer.name)
            elif sums <= self._sums.keys() and (
                name in self._names or (is_teaser and self._may_repeat(offer))
            ):
                page.leave_out(offer.lines, REPEATED)
                continue
            elif name in self._names:
                page.site.sources.leave_out(page.fact(offer), "outranked by the pricing page")
                continue
            yield offer

    def _may_repeat(self, offer: Offer) -> bool:
        """Tell whether a listed sum may be this offer's. In a long list, the names must agree."""
        names = (name for amount in amounts(offer.price) for name in self._sums[amount])
        is_long = len(self._names) > _LONG_LIST
        return not is_long or any(share_of_name(offer.name, name) for name in names)


def find_offers(site: Site, names: dict[str, str]) -> list[Priced]:
    """Find what the site sells for a stated price. `names` are the services, by their page's URL.

    The pricing page outranks the rest, whose teasers add only sums that it lacks.
    """
    kept: dict[tuple[str, ...], Priced] = {}
    first_page: dict[tuple[str, ...], PricePage] = {}
    listed = _Listed()
    for reading in _selling_pages(site, names):
        page = PricePage(reading, site, names.get(reading.url, ""))
        offers = _read_offers(page)
        is_copy = all(_key(offer) in first_page for offer in offers)
        is_long_list = len({_key(offer)[1:] for offer in offers}) > _TEASER_OFFERS
        for offer in listed.not_outranked(offers, page):
            key = _key(offer)
            first = first_page.setdefault(key, page)
            # Each branch's list is whole, though some of its prices are those of another.
            is_branch = page.is_list and not is_copy and page.subject not in ("", first.subject)
            # An order form on a product's page repeats its price under a field's label.
            product = (fold(page.service or site.name_of(reading)), *key[1:])
            is_in_form = product != key and product in first_page and not is_long_list
            if (first is not page and not is_branch) or is_in_form:
                page.leave_out(offer.lines, REPEATED)
            else:
                kept.setdefault((*key, *_place(offer, page)), Priced(offer, reading))
    return list(kept.values())


def find_prices(site: Site, offers: list[Priced], names: dict[str, str]) -> list[Fact]:
    """Return the offers as facts, with those of structured data, and quote all other prices."""
    words = min(DETAIL_WORDS, _ALL_DETAIL_WORDS // max(1, len(offers)))
    counts = Counter(fold(priced.offer.name) for priced in offers)
    listed = [x.offer for x in offers if "pricing" in x.reading.topics]
    known = _amounts_of([x.offer for x in offers])
    facts: list[Fact] = []
    quoted: set[str] = set()
    faq_pages = [] if offers else site.about("faq")
    for reading in dict.fromkeys(_selling_pages(site, names) + faq_pages):
        page = PricePage(reading, site, names.get(reading.url, ""))
        own = [x.offer for x in offers if x.reading is reading]
        # If one plan needs its list's title, the others of that list bear it too.
        needed = {tuple(x.headings) for x in own if counts[fold(x.name)] > 1}
        read = {x: page.fact(x, words, is_unique=tuple(x.headings) not in needed) for x in own}
        # Another service's price may be the same by chance.
        seen = _amounts_of(own) if page.service else known
        for fact in state_or_quote(page, read, seen, is_outranked=_is_outranked(page, listed)):
            if fact.kind is Kind.PRICE:
                facts.append(fact)
            elif fold(fact.value) not in quoted:
                facts.append(fact)
                quoted.add(fold(fact.value))
    facts += [x for x in _structured(site, set(counts)) if not _is_stated(x, offers)]
    # "Prices may change" says nothing alone. The section then quotes and links its page.
    if all(x.kind is Kind.PRICING_NOTE and not numbers(x.value) for x in facts):
        facts = []
    return _within_limits(facts, site) or list(islice(ways_to_a_quote(site), 1))


def _selling_pages(site: Site, names: dict[str, str]) -> list[Reading]:
    """Return the pages that may have the company's prices, the most trusted first."""
    lists = site.about("pricing") or list(map(site.open, site.in_menu("pricing")))
    pages = [*lists, *site.about("home", "services"), *map(site.sources.read, names)]
    for reading in site.pages:
        is_about = "about" in site.folder_topics(reading.page)
        if not (is_about or reading.topics & _NO_PRICES_HERE or _is_article(reading, site)):
            pages.append(reading)
    pages += _pages_on_joining(site)
    return [x for x in dict.fromkeys(pages) if not (x.from_owner and x.page.kind == "faq")]


def _pages_on_joining(site: Site) -> Iterator[Reading]:
    """Yield the pages that look like job offers by an address such as /join, but list fees."""
    in_menu = (x for x in site.every_page() if x.kind == "careers" and site.is_in_menu(x))
    for reading in map(site.open, in_menu):
        names = [*title_parts(reading.title), site.name_of(reading)]
        has_fees = any(site.cues.contains("price", line.text) for line in reading.content)
        if has_fees and not any("careers" in site.topics_of_name(name) for name in names):
            yield reading


def _is_article(reading: Reading, site: Site) -> bool:
    """Tell whether a page stands apart under a headline, and so may name anyone's prices."""
    is_apart = site.is_side_page(reading) and reading.page.kind != "product"
    return is_apart and word_count(site.name_of(reading)) > _NAME_WORDS


def _read_offers(page: PricePage) -> list[Offer]:
    """Return what a page has for sale, and record its struck-out prices."""
    reader = OfferReader(page.reading, page.text)
    offers = reader.read()
    for offer in reader.ambiguous:
        page.site.sources.leave_out(page.fact(offer), "one of two sums may be struck out")
    _leave_out_struck(page.reading, page.site)
    return list(for_sale(offers, page)) if offers else []


def _key(offer: Offer) -> tuple[str, ...]:
    return fold(offer.name), *sorted(amounts(offer.price))


def _place(offer: Offer, page: PricePage) -> list[str]:
    """Return the titles that tell an offer from another of the same name and price."""
    titles = [*offer.headings, *page.headings[offer.lines[-1]]]
    # A page repeats its plans under any heading, but each tab has plans of its own.
    titles = [x for x in titles if not (offer.is_plan and x.level)]
    return [page.subject, *(line.text for line in titles)]


def _amounts_of(offers: list[Offer]) -> set[str]:
    return {number for offer in offers for number in amounts(offer.price)}


def _is_outranked(page: PricePage, listed: list[Offer]) -> bool:
    """Tell whether the `listed` offers of a pricing page leave this page's sentences no say."""
    if page.service:
        return any(fold(offer.name) == fold(page.service) for offer in listed)
    # Beside a price list, a side page's sums may be anyone's prices.
    return bool(listed) and page.site.is_side_page(page.reading)


def _is_stated(product: Fact, offers: list[Priced]) -> bool:
    """Tell whether a page shows a structured price, with the unit that structured data lacks."""
    same = (x for x in offers if amounts(product.value) <= amounts(x.offer.price))
    return any(
        "pricing" in x.reading.topics
        or x.reading.url == product.source
        or has_phrase(fold(product.subject), fold(x.offer.name))
        for x in same
    )


def _within_limits(facts: list[Fact], site: Site) -> list[Fact]:
    """Return what the document has room for, and a link to each page that has more."""
    prices = [x for x in facts if x.kind is Kind.PRICE]
    fits = {x: x for x in prices[:MAX_PRICES]} | fitting(facts)
    shown = [fits[x] for x in facts if x in fits]
    cut = [x for x in facts if fits.get(x) != x]
    for fact in cut[:MAX_PRICES]:
        site.sources.leave_out(fact, _NO_ROOM)
    pages = {fact.source: fact.evidence for fact in cut}
    more = [Fact(Kind.TOPIC_PAGE, group=Section.PRICING, evidence=x) for x in pages.values()]
    return shown + more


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
