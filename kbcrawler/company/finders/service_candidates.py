"""Turns the entries of a site's lists into candidates for its services.

What cannot be a service is ruled out, and the mentions of one thing are merged.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.service_lists import (
    LOOSE,
    Listing,
    Mention,
    Place,
    Title,
    gather_listings,
    is_list_of_places,
)
from kbcrawler.company.finders.service_loose import loose_listings
from kbcrawler.company.finders.service_signs import add_signs
from kbcrawler.company.reading.outline import is_excluded, is_listed
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import find_phones
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import topics_at_ends
from kbcrawler.text.words import share_of_name, word_count

_PLAIN_TITLES = (Title.SERVICES, Title.HINT, Title.PAGE, Title.PARENT)
_NAME_WORDS = 10
_PLAN_LINES = 20
_COMPOUND_WORDS = 2
# A post with a longer name is an article.
_POST_NAME_WORDS = 6
_TWO_SENTENCES = re.compile(r"[^\W\d]{5}[.!] ")
_BRACKETED = re.compile(r"[(（].*")
_BRACKETS = re.compile(r"[()（）]")
_LATER_PAGE = re.compile(r"page[=/]\d")


@dataclass(eq=False)
class Service:
    """One thing that the site names, with each mention of it."""

    mentions: list[Mention] = field(default_factory=list)
    name: str = ""
    evidence: tuple[Evidence, ...] = ()
    reading: Reading | None = None
    is_guess: bool = False

    @property
    def page(self) -> Page | None:
        """The page of its own."""
        return next((mention.page for mention in self.mentions if mention.page), None)

    @property
    def is_titled(self) -> bool:
        """Whether a title, a page or a folder of services has it."""
        plain = (x.listing for x in self.mentions if not x.doubts)
        lists = (x for x in plain if x.place not in {Place.CONTENT, *LOOSE})
        return any(listing.title in _PLAIN_TITLES for listing in lists)

    @property
    def is_loose(self) -> bool:
        """Whether none of the site's own lists has it."""
        return all(x.listing.place in LOOSE for x in self.mentions)

    @property
    def best(self) -> Mention:
        """The mention that is most likely to name a service."""
        return max(self.mentions, key=lambda mention: mention.score)


def find_candidates(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return everything that a list names and that may be a service, with its mentions' signs."""
    listings, taken = gather_listings(site), set(map(fold, others))
    listings += loose_listings(site, listings)
    allowed = set()
    for mention in (x for listing in listings for x in listing.mentions):
        if not _is_taken(mention, taken) and _may_be_service(mention, site):
            allowed.add(mention)
            mention.doubts = _doubts(mention, site)
            # A page on another topic would lend it the wrong texts.
            mention.page = None if mention.doubts else mention.page
    candidates = [
        x
        for x in _merged(listings, allowed, site)
        if not (_is_customer(x) or any(_is_branch(card, site) for card in x.mentions))
    ]
    candidates = _without_town_pages(_without_plan_features(candidates), taken, site)
    add_signs([x.mentions for x in candidates], taken, site)
    return candidates


def _is_taken(mention: Mention, taken: set[str]) -> bool:
    """Whether it is the company's or a person's name, or a part of one that links nowhere.

    Outside a list, it is enough that it has such a name in it.
    """
    name = fold(mention.name)
    if mention.listing.place in LOOSE:
        return any(other in name and has_phrase(name, other) for other in taken)
    is_link = isinstance(mention.quote, str) and not mention.page
    return name in taken or (is_link and any(has_phrase(other, name) for other in taken))


def _may_be_service(mention: Mention, site: Site) -> bool:
    """Rule out questions, buttons, sample text, and the names of other topics."""
    cues, name, listing = site.cues, mention.name, mention.listing
    if not 0 < word_count(name) <= _NAME_WORDS or name.endswith(tuple("?!？！")):
        return False
    if sum(map(str.isalpha, name)) < 2 or "@" in name or find_phones(name) or " vs " in fold(name):
        return False
    rest = cues.without("duration", _BRACKETED.sub("", name))
    is_duration = name[0].isdigit() and not any(map(str.isalpha, rest))
    if is_duration or _is_no_name(mention):
        return False
    if any(cues.contains(cue, name) for cue in ("placeholder", "load_failure", "not_found")):
        return False
    # "Take away" and "Make-up" only start as slogans do.
    is_promise = cues.starts("benefit", name) and word_count(name) > _COMPOUND_WORDS
    is_motto = is_promise or _TWO_SENTENCES.search(name)
    if is_motto and not mention.page and listing.title is not Title.SERVICES:
        return False
    if any(cues.starts(cue, name) for cue in ("not_service", "conditional", "call_to_action")):
        return False
    if cues.equals("not_offered", name) or cues.equals("guide_head", name.split()[-1]):
        return False
    topics = site.topics_of_name(name)
    if _is_either(mention, site):
        # A shop's dropdown has its terms of delivery.
        return not (listing.place is Place.SUBMENU and "policy" in topics)
    if mention.page and _is_article_or_town(mention.page, name, site):
        return False
    # A restaurant's menus are price lists, and a school may offer nothing but "Workshops".
    own = {"pricing", "services"} if cues.contains("service_word", name) else {"pricing"}
    return topics <= own and not _is_about_paying(mention, site)


def _is_either(mention: Mention, site: Site) -> bool:
    """Whether it names a topic and a service alike, as "Events" may be a calendar or parties."""
    is_titled = mention.listing.title is Title.SERVICES
    is_kind = is_titled and site.cues.equals("service_word", mention.name)
    return is_kind or site.cues.equals("also_service", mention.name)


def _doubts(mention: Mention, site: Site) -> frozenset[str]:
    """Return the reasons to think that it is something else. Each is wrong now and then."""
    name, page, listing = mention.name, mention.page, mention.listing
    links = mention.quote.links if isinstance(mention.quote, Line) else []
    is_lower = name.islower() and name[:2].isalpha() and listing.place not in LOOSE
    found = {
        "scrap": is_lower and listing.mentions[0].name[0].isupper(),
        "download": any(link.href.endswith(".pdf") for link in links),
    }
    if not _is_either(mention, site):
        is_overview = bool(page and "services" in site.topics(page))
        is_overview &= "services" in topics_at_ends(name, site.cues)
        found["all services"] = is_overview or "services" in site.topics_of_name(name)
        found["other page"] = bool(page and _is_other_page(page, name, site))
    return frozenset(doubt for doubt, holds in found.items() if holds)


def _is_about_paying(mention: Mention, site: Site) -> bool:
    """Whether it is a fee, or one of the terms on a page of prices."""
    name, last = mention.name, mention.name.split()[-1]
    if site.cues.equals("charges", last):
        return last == name or not mention.page
    is_terms = "pricing" in mention.reading.topics and site.cues.contains("price_terms", name)
    return is_terms and not mention.page


def _is_article_or_town(page: Page, name: str, site: Site) -> bool:
    """Whether the page is a post with a long name, or in a folder of places."""
    # A blog's software may publish the services too.
    is_post = "post" in site.topics(page) and "services" not in site.folder_topics(page)
    is_town = any(is_list_of_places(folder, site) for folder in segments(page.url)[-2:-1])
    return is_town or (is_post and word_count(name) > _POST_NAME_WORDS)


def _is_other_page(page: Page, name: str, site: Site) -> bool:
    """Whether the page or its folder is on another topic."""
    topics = (site.topics(page) - {"post"}) | site.folder_topics(page)
    return bool(topics - {"services", "pricing"}) or "policy" in topics_at_ends(name, site.cues)


def _is_no_name(mention: Mention) -> bool:
    """Whether it is crossed out, a later page, a row of links or a remark."""
    if isinstance(mention.quote, Line) and is_excluded(mention.quote):
        return True
    links = mention.quote.links if isinstance(mention.quote, Line) else []
    is_scrap = mention.name[0] in "(（" and mention.name[-1] in ")）"
    is_scrap |= mention.listing.place in LOOSE and bool(_BRACKETS.search(mention.name))
    is_scrap |= len({x.href for x in links}) > 1 and mention.name.split() == [
        word for x in links for word in x.text.split()
    ]
    is_later_page = mention.page and _LATER_PAGE.search(mention.page.url)
    return bool(is_scrap or is_later_page)


def _without_plan_features(candidates: list[Service]) -> list[Service]:
    """Leave out what is named only among the bullets of a card that opens with its price."""
    cards = (mention.body[:_PLAN_LINES] for x in candidates for mention in x.mentions)
    plans = (body for body in cards if body and price_sums(body[0].text))
    features = {x for body in plans for x in body if is_listed(x) and not price_sums(x.text)}
    return [x for x in candidates if not all(y.quote in features for y in x.mentions)]


def _without_town_pages(candidates: list[Service], taken: set[str], site: Site) -> list[Service]:
    """Leave out each row of names such as "Waxing in Leeds" that differ only in their towns.

    The company's own town, which is `taken`, tells such a row from "Lessons in Piano" and its like.
    """
    in_town = re.compile(rf"(.+) {site.cues.regex('in_town')} (.+)")
    rows: dict[str, dict[Service, str]] = defaultdict(dict)
    for candidate in candidates:
        if parts := in_town.fullmatch(candidate.mentions[0].name):
            rows[fold(parts[1])][candidate] = fold(parts[2])
    of_towns = (x for x in rows.values() if len(x) > 1 and not taken.isdisjoint(x.values()))
    pages = {candidate for row in of_towns for candidate in row}
    return [x for x in candidates if x not in pages]


def _is_customer(service: Service) -> bool:
    return any(mention.listing.title is Title.CUSTOMERS for mention in service.mentions)


def _is_branch(card: Mention, site: Site) -> bool:
    """Whether its card opens with an address, and neither describes nor prices anything."""
    if not card.body or any(x.is_prose or price_sums(x.text) for x in card.body[1:]):
        return False
    text = card.body[0].text
    return any(2 * (b - a) > len(text) for a, b in find_postal_addresses(text, site.cues))


def precedence(listing: Listing) -> tuple[bool, bool, int, bool]:
    """Return a key that sorts the surest lists first: a section's cards, then menus."""
    place = listing.place
    return place in LOOSE, place is not Place.SECTION, listing.title, place is Place.CONTENT


def _is_peer(mention: Mention, service: Service) -> bool:
    """Whether its list has the service under other words, so that a shared page means nothing."""
    peers = (x for x in service.mentions if x.listing is mention.listing)
    return any(not share_of_name(x.name, mention.name) for x in peers)


def _merged(listings: list[Listing], allowed: set[Mention], site: Site) -> list[Service]:
    """Mentions are of one thing if they share a page or their words."""
    by_key: dict[object, Service] = {}
    found = []
    for listing in sorted(listings, key=precedence):
        for mention in filter(allowed.__contains__, listing.mentions):
            plain = site.cues.without("conjunction", mention.name)
            words = frozenset(site.cues.without("service_filler", plain).split())
            keys: list[object] = [words, *([mention.page.url] if mention.page else [])]
            service = next((by_key[key] for key in keys if key in by_key), None)
            if service and words not in by_key and _is_peer(mention, service):
                service, mention.page, keys = None, None, [words]
            if service is None:
                found.append(service := Service())
            if any(known.quote is mention.quote for known in service.mentions):
                mention.body = []  # one card in two lists: the surer list knows where it ends
            service.mentions.append(mention)
            # A link to a second page would tie two things together.
            for key in keys if mention.page in (None, service.page) else ():
                by_key.setdefault(key, service)
    return found
