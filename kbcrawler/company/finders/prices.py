"""Prices as facts, with the sentences that give their terms."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.offers import Priced, selling_pages, title_above
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.reading.outline import is_testimonial, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.html.layout import Line
from kbcrawler.text.money import currency_pattern, price_sums
from kbcrawler.text.normalize import fold, numbers
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import stems, word_count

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
