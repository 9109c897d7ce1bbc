"""Which sums on a site are its prices: those that stand where it is selling."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kbcrawler.company.finders.price_cards import card_offers
from kbcrawler.company.finders.price_lines import line_offers
from kbcrawler.company.finders.price_tables import Offer, table_of, table_offers
from kbcrawler.company.reading.marked import marked
from kbcrawler.company.reading.outline import titled
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Box, Line
from kbcrawler.text.money import currency_pattern, price_sums
from kbcrawler.text.normalize import fold, numbers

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
