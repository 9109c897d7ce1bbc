"""Prices, from the pricing page first. A sum counts only where the site is selling."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.money import sums
from kbcrawler.company.finders.price_cards import card_offers, line_offers
from kbcrawler.company.finders.price_tables import Offer, table_offers
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.reading.lines import Line
from kbcrawler.company.reading.outline import is_testimonial, titled
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.company.wording import fold, numbers, sentences, word_count

MAX_PRICES = 150
_MOST_NOTES = 10
_FEATURE_WORDS = 30
_NO_PRICES_HERE = {"policy", "imprint", "cases", "team", "clients", "faq"}


@dataclass(frozen=True)
class Priced:
    offer: Offer
    reading: Reading
    title: Line | None


def _title_above(reading: Reading, index: int, offers: set[Line], level: int = 7) -> Line | None:
    """The heading that a price stands under."""
    for line in reversed(reading.lines[max(0, index - 300) : index]):
        is_heading = 0 < line.level < level and line.is_title and not line.box.cell
        if is_heading and line not in offers and not line.text.startswith("("):
            return line if line.box.zone == "main" else None
    return None


def _offers(reading: Reading, site: Site) -> Iterator[Priced]:
    cues = site.cues
    lines = [x for x in reading.lines if x.box.zone == "main" and x.role not in ("label", "pre")]
    selling = {x for _, section in titled(reading, "pricing", cues) for x in section}
    is_list = "pricing" in reading.topics
    found: list[Offer] = []
    laid_out = [line for line in lines if not line.box.cell]
    for table, offers in table_offers(lines, cues):
        around = " ".join(x.text for x in reading.lines[max(0, table.start - 2) : table.start + 6])
        if not offers:
            laid_out += [
                line for line in reading.lines[table.start : table.end] if line.box.zone == "main"
            ]
        elif is_list or cues.within("price", around) or offers[0].lines[0] in selling:
            found += offers
    laid_out.sort(key=lambda line: line.index)
    carded = list(card_offers(reading, laid_out, cues))
    features = {line for offer in carded if offer.is_plan for line in offer.features}
    for offer in (*carded, *line_offers([x for x in laid_out if x not in features], cues)):
        is_marked = offer.is_plan or cues.within("price", f"{offer.name} {offer.price}")
        if is_list or offer.lines[0] in selling or is_marked or cues.opens("badge", offer.price):
            found.append(offer)
    names = {line for offer in found for line in offer.lines}
    for offer in sorted(found, key=lambda offer: offer.lines[0].index):
        level = 7 if offer.lines[0].box.cell else offer.lines[-1].level or 7
        title = _title_above(reading, offer.lines[0].index, names, level)
        context = f"{offer.name} {offer.price} {title.text if title else ''}"
        is_nothing = numbers(offer.price) == {"0"} and not offer.is_plan
        if not cues.within("not_price", context) and not is_nothing:
            yield Priced(offer, reading, title)


def find_offers(site: Site, service_pages: list[Reading]) -> list[Priced]:
    """What the pricing page prices, no other page does."""
    pages = dict.fromkeys([*site.about("pricing", "home", "services"), *service_pages, *site.pages])
    found = [
        priced
        for reading in pages
        if "pricing" in reading.topics or not reading.topics & _NO_PRICES_HERE
        if any(sums(line.text) or line.box.cell for line in reading.lines)
        for priced in _offers(reading, site)
    ]
    listed = {fold(p.offer.name) for p in found if "pricing" in p.reading.topics}
    pages_of = Counter(key for key, _ in {(_key(p), p.reading.url) for p in found})
    kept: dict[tuple[object, ...], Priced] = {}
    first_page: dict[tuple[str, str], str] = {}
    for priced in found:
        key, url = _key(priced), priced.reading.url
        if "pricing" not in priced.reading.topics:
            if key[0] in listed or (listed and pages_of[key] > 2):
                continue
        if first_page.setdefault(key, url) == url:
            heading = priced.offer.caption or priced.title
            kept.setdefault(
                (*key, heading.text if heading and not priced.offer.is_plan else ""), priced
            )
    return list(kept.values())


def _key(priced: Priced) -> tuple[str, str]:
    return fold(priced.offer.name), fold(priced.offer.price)


def _price_fact(priced: Priced, site: Site, names: dict[str, str]) -> Fact:
    offer, reading = priced.offer, priced.reading
    titles = [x for x in (priced.title, offer.caption) if x and not offer.is_plan]
    titles = [x for x in titles if x.words <= 10 and not site.is_name_of("pricing", x.text)]
    service = names.get(reading.url, "")
    heading = [service] * bool(service) + [x.text.rstrip(":.") for x in titles[bool(service) :]]
    group = " — ".join(dict.fromkeys(heading))
    features: list[Line] = []
    for line in offer.features:
        if sum(x.words for x in (*features, line)) <= _FEATURE_WORDS:
            features.append(line)
    detail = "; ".join(line.text.rstrip(".;") for line in features)
    evidence = reading.cite(*sorted({*offer.lines, *features, *titles}, key=lambda x: x.index))
    rank = site.rank(reading, "pricing")
    return Fact(Kind.PRICE, offer.price, offer.name, detail, group, evidence, rank=rank)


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


def _notes(site: Site, offers: list[Priced], service_pages: list[Reading]) -> Iterator[Fact]:
    """Sentences that give a price, the terms of the prices, or the way to a quote."""
    cues = site.cues
    used = {line for priced in offers for line in (*priced.offer.lines, *priced.offer.features)}
    has_list = any("pricing" in priced.reading.topics for priced in offers)
    pages = [*site.about("pricing", "home", "services"), *service_pages, *site.pages]
    for reading in site.about("pricing") if has_list else dict.fromkeys(pages):
        if reading.topics & _NO_PRICES_HERE and "pricing" not in reading.topics:
            continue
        is_offered = reading.topics & {"pricing", "home", "services"} or reading in service_pages
        for line in reading.content:
            if line in used or line.box.cell or line.words < 5 or is_testimonial(line):
                continue
            for text in sentences(line.text):
                if word_count(text) > 50 or text.endswith(("?", ":")):
                    continue
                if sums(text):
                    is_note = cues.within("charges", text) and not cues.within("not_price", text)
                elif "pricing" in reading.topics:
                    is_note = cues.within("price_terms", text) and cues.within("price", text)
                else:
                    is_note = not offers and is_offered and cues.within("quote_offer", text)
                if is_note:
                    rank = site.rank(reading, "pricing") if sums(text) else Rank.POST
                    yield Fact(
                        Kind.PRICING_NOTE,
                        text.lstrip("*¹ "),
                        evidence=reading.cite(text),
                        rank=rank,
                    )


def find_prices(site: Site, offers: list[Priced], names: dict[str, str]) -> list[Fact]:
    """`names` gives the service that a page is about, by its URL."""
    prices = [_price_fact(priced, site, names) for priced in offers]
    prices += _structured(site, {fold(fact.subject) for fact in prices})
    service_pages = [site.sources.read(url) for url in names]
    notes = list({fold(f.value): f for f in _notes(site, offers, service_pages)}.values())
    notes = notes[: _MOST_NOTES if prices or any(sums(f.value) for f in notes) else 2]
    left = {fact.source: fact for fact in prices[MAX_PRICES:]}
    more = [
        Fact(Kind.TOPIC_PAGE, group=Section.PRICING, evidence=f.evidence) for f in left.values()
    ]
    return [*prices[:MAX_PRICES], *notes, *more]
