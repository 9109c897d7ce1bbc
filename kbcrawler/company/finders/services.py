"""Decides which of the names that a site lists are its services, by weighing independent signs.

`find_candidates` merges the mentions of one thing and gives each its signs. `choose` states those
whose weighted signs pass a threshold. benchmarks/fit_services.py fits the weights.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from heapq import nlargest
from statistics import fmean

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.service_lists import Listing, Mention, Place, Title, gather_listings
from kbcrawler.company.reading.outline import is_action
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.lexicon import Lexicon, base_language
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name, stems, word_count

# What each sign adds to the log-odds that a candidate is a service. `_Context.signs` defines them.
WEIGHTS = {
    "base": -1.7,
    "title services": 3.1,
    "title hint": 3.1,
    "title page": 2.3,
    "title class": 2.0,
    "title parent": 2.1,
    "title markup": 2.1,
    "outranked": -1.4,
    "only on side pages": -1.2,
    "bare item": -1.3,
    "own page": 0.5,
    "page title agrees": 0.7,
    "in site summary": 1.4,
    "priced": 1.0,
    "heads prices": 2.3,
    "plan": -1.1,
    "service word": 2.8,
    "shares a word": 0.6,
    "among other topics": -2.7,
    "slogan": -3.2,
    "long name": -2.5,
    "has address": -2.2,
}
# A service is stated from this log-odds, plus a share of that of the site's best candidates.
# Beside a clear list of services, a middling candidate is something else.
THRESHOLD, SHARE_OF_BEST = -1.25, 0.5
# So many candidates count as the best, and from this log-odds they are clear.
_BEST, _CLEAR = 3, 4
# Below this log-odds the document quotes the site instead. A title of services lowers it.
FLOOR, TITLED_FLOOR = 0, -1
# With no title that calls it a service, it is marked as unconfirmed below this log-odds. An entry
# that only the main menu has needs more.
_SURE, _SURE_IN_MENU = 0.4, 2
# The share of a candidate's signs that comes from its peers: a list is mostly of one kind.
PEER_SHARE = 0.75
MAX_SERVICES = 60
_PLAIN_TITLES = (Title.SERVICES, Title.HINT, Title.PAGE)
# In a language with no word lists, any name may have a word for a kind of work.
_UNKNOWN_WORD = 0.4
_NAME_WORDS = 10
# A plan states its price within this many lines.
_OPENING = 4
# More rows than this are a stock list, which the document's prices give already.
_MAX_ROWS = 15
_SHORT_NAME_WORDS = 4
_TWO_SENTENCES = re.compile(r"[^\W\d]{5}[.!] ")
_LATER_PAGE = re.compile(r"page[=/]\d")


@dataclass(eq=False)
class Service:
    """One thing that the site names, with each mention of it and the list that holds it."""

    mentions: list[Mention] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    signs: dict[str, float] = field(default_factory=dict)
    name: str = ""
    evidence: tuple[Evidence, ...] = ()
    reading: Reading | None = None
    odds: float = 0.0
    is_guess: bool = False

    @property
    def page(self) -> Page | None:
        """The page of its own."""
        return next((mention.page for mention in self.mentions if mention.page), None)

    @property
    def is_titled(self) -> bool:
        """Whether a title calls one of its lists services."""
        return any(listing.title in _PLAIN_TITLES for listing in self.listings)

    def at(self, *places: Place) -> list[Mention]:
        """Return its mentions in these places."""
        pairs = zip(self.mentions, self.listings, strict=True)
        return [mention for mention, listing in pairs if listing.place in places]


def find_services(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return the site's services in the site's order. `others` are names that are not services."""
    services = choose(find_candidates(site, others), WEIGHTS)
    if not _has_word_lists(site):
        # With no words for the other topics, a menu's "Prices" would be guessed to be a service.
        services = [x for x in services if not x.is_guess or x.signs["priced"] > 0.5]
    for service in services:
        service.reading = site.open(service.page) if service.page else None
    return services


def _has_word_lists(site: Site) -> bool:
    return site.cues.language == base_language(site.language or "en")


def find_candidates(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return everything that a list names and that may be a service, each with its signs."""
    listings, taken = gather_listings(site), set(map(fold, others))
    allowed = {
        mention
        for listing in listings
        for mention in listing.mentions
        if not _is_taken(mention, taken) and _may_be_service(mention, listing, site)
    }
    candidates = [x for x in _merged(listings, allowed, site) if not _is_listed_otherwise(x)]
    context = _Context(site, listings, allowed)
    for candidate in candidates:
        _name(candidate, site)
    candidates = [x for x in candidates if not site.cues.starts("call_to_action", x.name)]
    own = {candidate: context.signs(candidate) for candidate in candidates}
    peers: dict[Listing, list[dict[str, float]]] = {}
    for candidate in candidates:
        for listing in candidate.listings:
            peers.setdefault(listing, []).append(own[candidate])
    means = {x: {sign: fmean(y[sign] for y in peers[x]) for sign in WEIGHTS} for x in peers}
    for candidate in candidates:
        candidate.signs = {
            sign: (1 - PEER_SHARE) * own[candidate][sign] + PEER_SHARE * mean
            for sign, mean in means[candidate.listings[0]].items()
        }
    return candidates


def choose(candidates: list[Service], weights: Mapping[str, float]) -> list[Service]:
    """Return the candidates that pass the threshold. The less likely ones are marked as guesses."""
    for candidate in candidates:
        candidate.odds = sum(weights[sign] * value for sign, value in candidate.signs.items())
        is_bare = all((x.place, x.title) == (Place.MENU, Title.UNKNOWN) for x in candidate.listings)
        candidate.is_guess = not candidate.is_titled and candidate.odds < (
            _SURE_IN_MENU if is_bare else _SURE
        )
    # A shop with a large stock is described by its categories.
    stock = {x for x in candidates if x.page and x.page.kind == "product"}
    if len(stock) > _MAX_ROWS and any(x.odds > 0 and x not in stock for x in candidates):
        candidates = [x for x in candidates if x not in stock]
    best = nlargest(MAX_SERVICES, candidates, key=lambda x: x.odds)
    top = fmean([x.odds for x in best[:_BEST]] or [0])
    least = THRESHOLD + SHARE_OF_BEST * min(top, _CLEAR)
    chosen = [x for x in candidates if x.odds >= max(least, _floor(x)) and x in best]
    if all(x.odds < _SURE for x in chosen):
        chosen = _price_rows(candidates) or chosen
    return [x for n, x in enumerate(chosen) if not any(_restates(x, y) for y in chosen[:n])]


def _floor(service: Service) -> float:
    return TITLED_FLOOR if service.is_titled else FLOOR


def _price_rows(candidates: list[Service]) -> list[Service]:
    """A short price list stands in for a list of services. A plan's name alone says nothing."""
    rows = [
        x
        for x in candidates
        if "pricing" in x.mentions[0].reading.topics and x.signs["priced"] > 0.5 > x.signs["plan"]
    ]
    # "per night" and "3x a week" are conditions of a price.
    rows = [x for x in rows if x.name[0].isalpha() and not x.name.islower()]
    return rows if len(rows) <= _MAX_ROWS else []


def _restates(service: Service, other: Service) -> bool:
    """Whether it has no page, and is another list's wording of the other."""
    if service.page or not set(service.listings).isdisjoint(other.listings):
        return False
    return share_of_name(service.name, other.name) == 1 or (
        service.listings[0].place is Place.MARKUP and share_of_name(other.name, service.name) > 0.5
    )


def _is_taken(mention: Mention, taken: set[str]) -> bool:
    """Whether it is the company's or a person's name, or a part of one that links nowhere."""
    name, is_link = fold(mention.name), isinstance(mention.quote, str) and not mention.page
    return name in taken or (is_link and any(has_phrase(other, name) for other in taken))


def _may_be_service(mention: Mention, listing: Listing, site: Site) -> bool:
    """Rule out questions, buttons, sample text, and names and pages of another topic."""
    cues, name, page = site.cues, mention.name, mention.page
    if not 0 < word_count(name) <= _NAME_WORDS or name.endswith(tuple("?!？！")):
        return False
    if sum(map(str.isalpha, name)) < 2 or "@" in name or " vs " in fold(name):
        return False
    is_motto = _TWO_SENTENCES.search(name) or cues.contains("we", name)
    if is_motto and not page and listing.title is not Title.SERVICES:
        return False
    if _is_no_name(mention, listing):
        return False
    if any(cues.starts(cue, name) for cue in ("not_service", "conditional", "call_to_action")):
        return False
    if any(cues.contains(cue, name) for cue in ("placeholder", "load_failure", "not_found")):
        return False
    if "pricing" in mention.reading.topics and not page and cues.contains("price_terms", name):
        return False
    if cues.equals("not_offered", name) or cues.equals("guide_head", name.split()[-1]):
        return False
    if page and _is_other_page(page, name, site):
        return False
    if cues.equals("also_service", name):
        return listing.title is Title.SERVICES and listing.place is Place.CONTENT
    # A restaurant's menus are price lists, and several side by side are what it offers.
    lists = sum("pricing" in site.topics_of_name(x.name) for x in listing.mentions)
    allowed = {"pricing"} if lists > 1 and listing.place is Place.SUBMENU else set()
    others = site.topics_of_name(name) | (site.topics(page) - {"services"} if page else set())
    if page and "services" in site.folder_topics(page):
        allowed.add("post")  # a blog's software may publish the services too
    return others <= allowed


def _is_other_page(page: Page, name: str, site: Site) -> bool:
    """Whether it is a translation, a policy, the overview of services or in another folder."""
    if not site.speaks(page) or site.folder_topics(page) - {"services", "pricing"}:
        return True
    named = topics_at_ends(name, site.cues)
    return "policy" in named or ("services" in named and "services" in site.topics(page))


def _is_no_name(mention: Mention, listing: Listing) -> bool:
    """Whether it is a download, a later page of a list, or a lower-case scrap among names."""
    links = mention.quote.links if isinstance(mention.quote, Line) else []
    is_scrap = mention.name.islower() and listing.mentions[0].name[0].isupper()
    is_scrap &= mention.name[:2].isalpha()
    is_later_page = mention.page and _LATER_PAGE.search(mention.page.url)
    return bool(is_scrap or is_later_page) or any(link.href.endswith(".pdf") for link in links)


def _is_listed_otherwise(service: Service) -> bool:
    """Whether it is a kind of customer, or a card that only stands among steps, perks or people."""
    titles = {listing.title for listing in service.listings}
    return Title.CUSTOMERS in titles or (titles == {Title.OTHER} and not service.page)


def _precedence(listing: Listing) -> tuple[int, bool]:
    """The surest lists give the order and the names: titled cards, then menus."""
    is_titled = listing.title in _PLAIN_TITLES
    return listing.title, is_titled != (listing.place is Place.CONTENT)


def _merged(listings: list[Listing], allowed: set[Mention], site: Site) -> list[Service]:
    """Mentions are of one thing if they share a page or their words."""
    by_key: dict[object, Service] = {}
    found = []
    for listing in sorted(listings, key=_precedence):
        for mention in filter(allowed.__contains__, listing.mentions):
            words = frozenset(site.cues.without("service_filler", mention.name).split())
            keys: list[object] = [mention.page.url] if mention.page else []
            keys.append(words)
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
    mentions = sorted(service.mentions, key=service.at(Place.FOLDER).__contains__)
    forms = [(x.name, x.reading.cite(x.quote)) for x in mentions]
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


def _is_plan(card: Mention, cues: Lexicon) -> bool:
    """Whether it is a tier of a price table: one sum, then its features and a button."""
    sums = [n for n, line in enumerate(card.body) if price_sums(line.text)]
    has_button = any(is_action(line, cues) for line in card.body[-1:])
    return has_button and bool(sums) and sums[0] < _OPENING < len(card.body)


class _Context:
    """What the whole site says, against which each candidate's signs are read."""

    def __init__(self, site: Site, listings: list[Listing], allowed: set[Mention]) -> None:
        self.cues, self.allowed = site.cues, allowed
        self.unmatched_word = 0 if _has_word_lists(site) else _UNKNOWN_WORD
        self.summary = ""
        if home := site.home:
            headings = (line.text for line in home.content if line.level == 1)
            self.summary = " ".join((home.title, home.description, *headings))
        self.titles = {x.title for x in listings if len(allowed.intersection(x.mentions)) > 2}
        self.of_listing = {listing: self._list_signs(listing) for listing in listings}

    def _list_signs(self, listing: Listing) -> dict[str, float]:
        names = [mention.name for mention in listing.mentions]
        counts = Counter(stem for name in set(names) for stem in stems(name))
        ruled_out = fmean(mention not in self.allowed for mention in listing.mentions)
        return {
            "shares a word": fmean(any(counts[stem] > 1 for stem in stems(x)) for x in names),
            # A main menu always has other topics.
            "among other topics": ruled_out / 3 if listing.place is Place.MENU else ruled_out,
        }

    def signs(self, service: Service) -> dict[str, float]:
        """Return each sign's strength, from 0 to 1."""
        cues, name, page, cards = self.cues, service.name, service.page, service.at(Place.CONTENT)
        title = min(listing.title for listing in service.listings)
        lists = [self.of_listing[listing] for listing in service.listings]
        topics = {topic for card in cards for topic in card.reading.topics}
        is_only_card = len(cards) == len(service.mentions)
        page_name = "".join(title_parts(page.title)[:1]) if page else ""
        openings = ["\n".join(line.text for line in card.body[:6]) for card in cards]
        is_plan = (not page or topics == {"pricing"}) and any(
            _is_plan(card, cues) for card in cards
        )
        titles = [card.quote.text for card in cards if isinstance(card.quote, Line)]
        signs = {
            "base": 1,
            **{f"title {x.name.lower()}": x is title for x in Title if x < Title.UNKNOWN},
            "outranked": Title.SERVICES in self.titles - {title} and title is not Title.PARENT,
            "only on side pages": is_only_card and topics.isdisjoint({"home", "services"}),
            "bare item": is_only_card and not page and not any(openings),
            "own page": bool(page),
            "page title agrees": share_of_name(name, page_name),
            "in site summary": share_of_name(name, self.summary),
            "priced": any(map(price_sums, (*titles, *openings))),
            "heads prices": not is_plan
            and any("pricing" in x.reading.topics and _heads_prices(x) for x in cards),
            "plan": is_plan,
            "service word": cues.contains("service_word", name) or self.unmatched_word,
            "shares a word": max(x["shares a word"] for x in lists),
            "among other topics": min(x["among other topics"] for x in lists),
            "slogan": cues.starts("benefit", name) or cues.contains("first_person", name),
            "long name": min(1, max(0, word_count(name) / _SHORT_NAME_WORDS - 1)),
            "has address": any(find_postal_addresses(text, cues) for text in openings),
        }
        return {sign: float(value) for sign, value in signs.items()}
