"""Decides which of the names that a site lists are its services, by weighing independent signs.

`find_candidates` merges the mentions of one thing and gives each its signs. `choose` states those
whose weighted signs pass a threshold. benchmarks/fit_services.py fits the weights.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import exp
from statistics import fmean

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.prices import Priced
from kbcrawler.company.finders.service_lists import Listing, Mention, Place, Title, gather_listings
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name, stems, word_count

# What each sign adds to the log-odds that a candidate is a service. `_signs` defines them.
WEIGHTS = {
    "base": -2.8,
    "title services": 2.8,
    "title hint": 3.6,
    "title page": 2.9,
    "title class": 1.7,
    "title parent": 2.1,
    "title in_menu": 1.2,
    "title other": -0.6,
    "listed apart": -1.3,
    "outranked": -1.1,
    "only on side pages": -1.2,
    "page repeats name": 0.3,
    "page has text": 0.2,
    "own page": 0.9,
    "in menu": 0.7,
    "in submenu": 1.0,
    "home card": 0.3,
    "page title agrees": 0.8,
    "in site summary": 1.1,
    "in price list": 0.6,
    "priced": 1.3,
    "heads prices": 1.9,
    "described": 0.2,
    "shares a word": 1.0,
    "among other topics": -2.2,
    "among slogans": -3.2,
    "long name": -1.5,
    "lower case": -0.7,
}
# A candidate this likely is stated.
LIKELY = 0.5
# Where none is likely, the best of those above this are stated as unconfirmed.
POSSIBLE = 0.15
# The share of a candidate's log-odds that comes from its peers: a list is mostly of one kind.
PEER_SHARE = 0.5
MAX_SERVICES = 60
_PLAIN_TITLES = (Title.SERVICES, Title.HINT, Title.PAGE)
_TELLING_TITLES = (Title.SERVICES, Title.HINT, Title.PAGE, Title.CLASS, Title.PARENT, Title.IN_MENU)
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
    is_guess: bool = False


def find_services(site: Site, people: Iterable[str] = ()) -> list[Service]:
    """Return the site's services in the site's order. `people` are names that are none."""
    services = choose(find_candidates(site, people), WEIGHTS)
    for service in services:
        if page := next((x.page for x in service.mentions if x.page), None):
            service.reading = site.open(page)
    return services


def plans_as_services(site: Site, offers: list[Priced]) -> Iterator[Service]:
    """Yield the priced plans, which are what a company sells if it lists no services."""
    for priced in offers:
        offer, reading = priced.offer, priced.reading
        if offer.is_plan:
            mention = Mention(offer.name, reading, offer.name, body=offer.features)
            yield Service([mention], name=offer.name, evidence=reading.cite(offer.name))


def find_candidates(site: Site, people: Iterable[str] = ()) -> list[Service]:
    """Return everything that a list names and that may be a service, each with its signs."""
    listings, staff = gather_listings(site), set(map(fold, people))
    allowed = {
        mention
        for listing in listings
        for mention in listing.mentions
        if fold(mention.name) not in staff and _may_be_service(mention, listing, site)
    }
    candidates = [
        candidate
        for candidate in _merged(listings, allowed, site)
        if all(listing.title is not Title.CUSTOMERS for listing in candidate.listings)
    ]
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
    chances = {}
    for candidate in candidates:
        best = fmean(peers[candidate.listings[0]])
        chances[candidate] = 1 / (1 + exp(-(1 - PEER_SHARE) * own[candidate] - PEER_SHARE * best))
    top = max(chances.values(), default=0)
    least = LIKELY if top >= LIKELY else max(POSSIBLE, 0.7 * top)
    chosen = set(sorted(candidates, key=lambda x: -chances[x])[:MAX_SERVICES])
    for candidate in candidates:
        is_bare = all((x.place, x.title) == (Place.MENU, Title.UNKNOWN) for x in candidate.listings)
        candidate.is_guess = is_bare or chances[candidate] < LIKELY
    return [x for x in candidates if x in chosen and chances[x] >= least]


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
    pairs = zip(service.mentions, service.listings, strict=True)
    places = {(fold(x.name), y.place) for x, y in pairs if y.place is not Place.FOLDER}
    votes = Counter(name for name, _ in places)
    urls = {x.page.url for x in service.mentions if x.page}
    first = forms[0][0]
    # A longer heading is written for search engines, unless the name is only half of one.
    slack = 3 if site.cues.starts("fragment", first) or word_count(first) == 1 else 1
    for reading in (x for x in site.pages if x.url in urls):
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
        self.texts = [fold("\n".join(x.text for x in page.content)) for page in site.pages]
        self.by_url = {page.url: x for x, page in zip(self.texts, site.pages, strict=True)}
        self.prices = [
            x for x, page in zip(self.texts, site.pages, strict=True) if "pricing" in page.topics
        ]
        self.summary = " ".join(
            text
            for home in site.about("home")
            for text in (
                home.title,
                home.description,
                *(x.text for x in home.content if x.level == 1),
            )
        )
        full = (x for x in listings if len(allowed.intersection(x.mentions)) > 2)
        self.titles = {x.title for x in full}.intersection(_PLAIN_TITLES)
        self.of_listing = {listing: self._list_signs(listing) for listing in listings}

    def _list_signs(self, listing: Listing) -> dict[str, float]:
        cues, names = self.site.cues, [x.name for x in listing.mentions]
        counts = Counter(stem for name in set(names) for stem in stems(name))
        return {
            "among other topics": fmean(x not in self.allowed for x in listing.mentions)
            * (0.3 if listing.place is Place.MENU else 1),
            "among slogans": fmean(
                cues.starts("benefit", x)
                or cues.contains("first_person", x)
                or cues.equals("trade", x)
                for x in names
            ),
            "shares a word": fmean(any(counts[stem] > 1 for stem in stems(x)) for x in names),
        }

    def signs(self, service: Service) -> dict[str, float]:
        """Return each sign's strength, from 0 to 1."""
        mentions, name = service.mentions, service.name
        titles = {x.title for x in service.listings}
        places = {x.place for x in service.listings}
        cards = [
            x for x, y in zip(mentions, service.listings, strict=True) if y.place is Place.CONTENT
        ]
        page = next((x.page for x in mentions if x.page), None)
        names = {fold(x.name) for x in mentions}
        lists = [self.of_listing[x] for x in service.listings]
        own_text = self.by_url.get(page.url, "") if page else ""
        best = min(titles)
        signs = {
            "base": 1,
            **{f"title {x.name.lower()}": x is best for x in _TELLING_TITLES},
            "title other": Title.OTHER in titles and best > Title.PARENT,
            "listed apart": bool(self.titles) and best > Title.PARENT,
            "outranked": Title.SERVICES in self.titles
            and best not in (Title.SERVICES, Title.PARENT),
            "only on side pages": all(not x.reading.topics & {"home", "services"} for x in cards)
            and len(cards) == len(mentions),
            "page repeats name": min(own_text.count(y) for y in [max(names, key=own_text.count)])
            > 2,
            "page has text": bool(page and page.size > _SHORT_PAGE),
            "own page": bool(page),
            "in menu": Place.MENU in places,
            "in submenu": Place.SUBMENU in places,
            "home card": any(x.reading is self.site.home and x.page for x in cards),
            "page title agrees": share_of_name(name, "".join(title_parts(page.title)[:1]))
            if page
            else 0,
            "in site summary": share_of_name(name, self.summary),
            "in price list": any(has_phrase(x, y) for x in self.prices for y in names),
            "priced": any(price_sums(line.text) for x in cards for line in x.body[:6]),
            "heads prices": any("pricing" in x.reading.topics and _heads_prices(x) for x in cards),
            "described": any(line.is_prose for x in cards for line in x.body[:3]),
            "shares a word": max(x["shares a word"] for x in lists),
            "among other topics": min(x["among other topics"] for x in lists),
            "among slogans": min(x["among slogans"] for x in lists),
            "long name": min(1, max(0, word_count(name) / _SHORT_NAME_WORDS - 1)),
            "lower case": name.islower(),
        }
        return {sign: float(value) for sign, value in signs.items()}
