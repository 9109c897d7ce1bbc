"""Decides which of the names that a site lists are its services, by weighing independent signs.

`find_candidates` merges the mentions of one thing and gives each its signs. `choose` states those
whose weighted signs pass a threshold. benchmarks/fit_services.py fits the weights.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from heapq import nlargest
from math import exp
from statistics import fmean

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.prices import Priced
from kbcrawler.company.finders.service_lists import Listing, Mention, Place, Title, gather_listings
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name, stems, word_count

# What each sign adds to the log-odds that a candidate is a service. `_Context.signs` defines them.
WEIGHTS = {
    "base": -2.1,
    "title services": 3.4,
    "title hint": 3.6,
    "title page": 2.6,
    "title class": 1.5,
    "title parent": 2.1,
    "title in_menu": 1.1,
    "listed apart": -1.5,
    "outranked": -1.3,
    "only on side pages": -1.2,
    "bare item": -0.3,
    "page has text": 0.2,
    "own page": 0.6,
    "in menu": 0.3,
    "in submenu": 0.9,
    "home card": 0.6,
    "page title agrees": 0.4,
    "in site summary": 1.2,
    "in price list": 0.3,
    "priced": 0.9,
    "heads prices": 1.8,
    "shares a word": 1.0,
    "among other topics": -2.2,
    "among slogans": -3.2,
    "long name": -1.7,
    "lower case": -0.8,
}
# A candidate this likely is stated. It is above a half, since a false line costs more than a gap.
LIKELY = 0.55
# Where none is likely, the best of those above this are stated as unconfirmed.
POSSIBLE = 0.15
_NEAR_TOP = 0.7
# The share of a candidate's log-odds that comes from its peers: a list is mostly of one kind.
PEER_SHARE = 0.6
MAX_SERVICES = 60
_PLAIN_TITLES = (Title.SERVICES, Title.HINT, Title.PAGE)
# More rows than this are a stock list, which the document's prices give already.
_MAX_ROWS = 15
_NAME_WORDS = 10
_SHORT_NAME_WORDS = 4
# In characters. A gallery or a list of links has less text.
_SHORT_PAGE = 700


@dataclass(eq=False)
class Service:
    """One thing that the site names, with each mention of it and the list that holds it."""

    mentions: list[Mention] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    signs: dict[str, float] = field(default_factory=dict)
    name: str = ""
    evidence: tuple[Evidence, ...] = ()
    reading: Reading | None = None
    chance: float = 1.0
    is_guess: bool = False

    @property
    def page(self) -> Page | None:
        """The page of its own."""
        return next((mention.page for mention in self.mentions if mention.page), None)

    def at(self, *places: Place) -> list[Mention]:
        """Return its mentions in these places."""
        pairs = zip(self.mentions, self.listings, strict=True)
        return [mention for mention, listing in pairs if listing.place in places]


def find_services(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return the site's services in the site's order. `others` are names that are not services."""
    services = choose(find_candidates(site, others), WEIGHTS)
    if site.cues.language != base_language(site.language or "en"):
        # With no words for the other topics, a menu's "Prices" would be guessed to be a service.
        services = [service for service in services if not service.is_guess]
    for service in services:
        service.reading = site.open(service.page) if service.page else None
    return services


def offers_as_services(site: Site, offers: list[Priced]) -> list[Service]:
    """Return what a site that lists no services sells: its plans, or else its price list's rows.

    A list in parts, such as a restaurant's menu, is given by their headings.
    """
    plans = [x for x in offers if x.offer.is_plan]
    rows = (
        plans or [x for x in offers if "pricing" in x.reading.topics] or offers * bool(offers[2:])
    )
    mentions = {
        x.offer.name: Mention(x.offer.name, x.reading, x.offer.name, body=x.offer.features)
        for x in rows
        if plans or not site.cues.contains("price_terms", x.offer.name)
    }
    headings = ((line, x.reading) for x in rows for line in x.offer.headings[-1:])
    parts = {line.text: Mention(line.text, reading, line) for line, reading in headings}
    is_in_parts = 2 < 2 * len(parts) <= len(mentions) and not any(map(site.topics_of_name, parts))
    if not plans and (is_in_parts or len(mentions) > _MAX_ROWS):
        mentions = parts
    return [
        Service([x], name=name, evidence=x.reading.cite(x.quote), is_guess=not plans)
        for name, x in list(mentions.items())[:MAX_SERVICES]
        if plans or (word_count(name) <= _NAME_WORDS and not site.topics_of_name(name))
    ]


def find_candidates(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return everything that a list names and that may be a service, each with its signs."""
    listings, taken = gather_listings(site), set(map(fold, others))
    allowed = {
        mention
        for listing in listings
        for mention in listing.mentions
        if fold(mention.name) not in taken and _may_be_service(mention, listing, site)
    }
    candidates = [x for x in _merged(listings, allowed, site) if not _is_listed_otherwise(x)]
    context = _Context(site, listings, allowed)
    for candidate in candidates:
        _name(candidate, site)
        candidate.signs = context.signs(candidate)
    return candidates


def choose(candidates: list[Service], weights: Mapping[str, float]) -> list[Service]:
    """Return the likely candidates, or else the best possible ones, marked as guesses."""
    own = {x: sum(weights[sign] * value for sign, value in x.signs.items()) for x in candidates}
    peers: dict[Listing, list[float]] = {}
    for candidate in candidates:
        for listing in candidate.listings:
            peers.setdefault(listing, []).append(own[candidate])
    for candidate in candidates:
        of_peers = fmean(peers[candidate.listings[0]])
        candidate.chance = 1 / (1 + exp(-(1 - PEER_SHARE) * own[candidate] - PEER_SHARE * of_peers))
        is_bare = all((x.place, x.title) == (Place.MENU, Title.UNKNOWN) for x in candidate.listings)
        candidate.is_guess = is_bare or candidate.chance < LIKELY
    best = nlargest(MAX_SERVICES, candidates, key=lambda x: x.chance)
    top = best[0].chance if best else 0
    least = LIKELY if top >= LIKELY else max(POSSIBLE, _NEAR_TOP * top)
    return [x for x in candidates if x.chance >= least and x in best]


def _may_be_service(mention: Mention, listing: Listing, site: Site) -> bool:
    """Rule out questions, buttons, sample text, and names and pages of another topic."""
    cues, name, page = site.cues, mention.name, mention.page
    if not 0 < word_count(name) <= _NAME_WORDS or name.endswith(tuple("?!？！")):
        return False
    if sum(map(str.isalpha, name)) < 2 or "@" in name or " vs " in fold(name):
        return False
    if any(cues.starts(cue, name) for cue in ("not_service", "conditional", "call_to_action")):
        return False
    if any(cues.contains(cue, name) for cue in ("placeholder", "load_failure", "not_found")):
        return False
    if cues.equals("not_offered", name) or cues.equals("guide_head", name.split()[-1]):
        return False
    if page and (not site.speaks(page) or site.folder_topics(page) - {"services", "pricing"}):
        return False
    if page and "services" in site.topics(page) and "services" in topics_at_ends(name, cues):
        return False
    if cues.equals("also_service", name):
        return listing.title is Title.SERVICES and listing.place is Place.CONTENT
    # A restaurant's menus are price lists, and several side by side are what it offers.
    lists = sum("pricing" in site.topics_of_name(x.name) for x in listing.mentions)
    allowed = {"pricing"} if lists > 1 and listing.place is Place.SUBMENU else set()
    others = site.topics_of_name(name) | (site.topics(page) - {"services"} if page else set())
    return others <= allowed


def _is_listed_otherwise(service: Service) -> bool:
    """Whether it is a kind of customer, or a card that only stands among steps, perks or people."""
    titles = {listing.title for listing in service.listings}
    return Title.CUSTOMERS in titles or (titles == {Title.OTHER} and not service.page)


def _precedence(listing: Listing) -> tuple[int, bool]:
    """The surest lists give the order and the names: titled cards, then menus."""
    is_titled = listing.title in _PLAIN_TITLES
    return listing.title, is_titled != (listing.place is Place.CONTENT)


def _merged(listings: list[Listing], allowed: set[Mention], site: Site) -> list[Service]:
    """Mentions are of one thing if they share a page, an anchor or their words."""
    by_key: dict[object, Service] = {}
    found = []
    for listing in sorted(listings, key=_precedence):
        for mention in filter(allowed.__contains__, listing.mentions):
            words = frozenset(site.cues.without("service_filler", mention.name).split())
            keys: list[object] = [mention.page.url] if mention.page else []
            keys += [words, *((anchor, word) for anchor in mention.anchors for word in words)]
            service = next((by_key[key] for key in keys if key in by_key), None)
            if service is None:
                found.append(service := Service())
            if any(known.quote is mention.quote for known in service.mentions):
                mention.body = []  # one card in two lists: the surer list knows where it ends
            service.mentions.append(mention)
            service.listings.append(listing)
            for key in keys:
                by_key.setdefault(key, service)
    return found


def _name(service: Service, site: Site) -> None:
    """Name it as most places do. A page's heading counts where it has words of a link to it."""
    forms = [(x.name, x.reading.cite(x.quote)) for x in service.mentions]
    places = (place for place in Place if place is not Place.FOLDER)
    votes = Counter(name for x in places for name in {fold(y.name) for y in service.at(x)})
    first = forms[0][0]
    # A longer heading is written for search engines, unless the name is only half of one.
    slack = 3 if site.cues.starts("fragment", first) or word_count(first) == 1 else 1
    for reading in (x for x in site.pages if service.page and x.url == service.page.url):
        for line in [x for x in reading.lines if x.level == 1 and x.is_title][:1]:
            if line.words <= word_count(first) + slack and share_of_name(first, line.text):
                name = line.text.rstrip(" :.")
                forms.append((name, reading.cite(line)))
                votes[fold(name)] += 1 + fold(reading.title).startswith(fold(name))
    service.name, service.evidence = max(
        forms, key=lambda x: (not site.cues.starts("fragment", x[0]), votes[fold(x[0])])
    )


def _heads_prices(card: Mention) -> bool:
    """Whether it is the heading of a part of a price list. A menu's sums may have no currency."""
    sums = sum(line.text[-1].isdigit() or bool(price_sums(line.text)) for line in card.body[:30])
    return sums > 1 and not isinstance(card.quote, str) and card.quote.is_title


class _Context:
    """What the whole site says, against which each candidate's signs are read."""

    def __init__(self, site: Site, listings: list[Listing], allowed: set[Mention]) -> None:
        self.site, self.allowed = site, allowed
        self.prices = fold(" ".join(x.text for page in site.about("pricing") for x in page.content))
        self.summary = ""
        if home := site.home:
            headings = (line.text for line in home.content if line.level == 1)
            self.summary = " ".join((home.title, home.description, *headings))
        shown = (x for x in listings if x.place is not Place.MARKUP)
        self.titles = {x.title for x in shown if len(allowed.intersection(x.mentions)) > 2}
        self.of_listing = {listing: self._list_signs(listing) for listing in listings}

    def _list_signs(self, listing: Listing) -> dict[str, float]:
        cues, names = self.site.cues, [mention.name for mention in listing.mentions]
        counts = Counter(stem for name in set(names) for stem in stems(name))
        slogans = (cues.starts("benefit", x) or cues.contains("first_person", x) for x in names)
        ruled_out = fmean(mention not in self.allowed for mention in listing.mentions)
        return {
            "shares a word": fmean(any(counts[stem] > 1 for stem in stems(x)) for x in names),
            "among slogans": fmean(slogans),
            # A main menu always has other topics.
            "among other topics": ruled_out / 3 if listing.place is Place.MENU else ruled_out,
        }

    def signs(self, service: Service) -> dict[str, float]:
        """Return each sign's strength, from 0 to 1."""
        name, page, cards = service.name, service.page, service.at(Place.CONTENT)
        title = min(listing.title for listing in service.listings)
        lists = [self.of_listing[listing] for listing in service.listings]
        topics = {topic for card in cards for topic in card.reading.topics}
        is_only_card = len(cards) == len(service.mentions)
        page_name = "".join(title_parts(page.title)[:1]) if page else ""
        signs = {
            "base": 1,
            **{f"title {x.name.lower()}": x is title for x in Title if x < Title.UNKNOWN},
            "listed apart": title > Title.PARENT and not self.titles.isdisjoint(_PLAIN_TITLES),
            "outranked": Title.SERVICES in self.titles - {title} and title is not Title.PARENT,
            "only on side pages": is_only_card and topics.isdisjoint({"home", "services"}),
            "bare item": is_only_card and not page and not any(card.body for card in cards),
            "own page": bool(page),
            "page has text": bool(page and page.size > _SHORT_PAGE),
            "page title agrees": share_of_name(name, page_name),
            "in menu": bool(service.at(Place.MENU)),
            "in submenu": bool(service.at(Place.SUBMENU)),
            "home card": any(card.reading is self.site.home and card.page for card in cards),
            "in site summary": share_of_name(name, self.summary),
            "in price list": any(has_phrase(self.prices, fold(x.name)) for x in service.mentions),
            "priced": any(price_sums(line.text) for card in cards for line in card.body[:6]),
            "heads prices": any("pricing" in x.reading.topics and _heads_prices(x) for x in cards),
            "shares a word": max(x["shares a word"] for x in lists),
            "among other topics": min(x["among other topics"] for x in lists),
            "among slogans": min(x["among slogans"] for x in lists),
            "long name": min(1, max(0, word_count(name) / _SHORT_NAME_WORDS - 1)),
            "lower case": name.islower(),
        }
        return {sign: float(value) for sign, value in signs.items()}
