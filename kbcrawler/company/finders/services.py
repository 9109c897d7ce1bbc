"""Decides which of the names that a site lists are its services, and what each is called.

service_network.py weighs the candidates, by the signs of service_signs.py.
"""

import math
from collections import Counter
from collections.abc import Iterable
from heapq import nlargest

from kbcrawler.company.finders.service_candidates import Service, find_candidates, precedence
from kbcrawler.company.finders.service_lists import LOOSE, Mention, Place, Title
from kbcrawler.company.finders.service_network import weigh
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import share_of_name, word_count

# A list's worth is the share of the main services that it has, less a cost for the share of its
# entries that are false. That cost is 0 at the tolerated share. An empty list is worth 0.
_FALSE_COST, _TOLERATED = 1.7, 0.25
# The site's own word is taken: a title of services adds this to the log-odds.
_TITLED = 0.5
# A name is not stated below this log-odds.
_FLOOR = -0.3
# The floor is higher by this for a name that may be something else.
_AMBIGUOUS = 1.0
# With no title of services, about one name in four is wrong below this, so it is marked as
# unconfirmed. So is a bare name: one with no page, text or price, or only in the main menu.
_SURE = 1.5
# A mention this far below a service's best one, in log-odds, may be of something else.
_FAR_BELOW = 2
# Below this log-odds of being a main service, a priced row is a minor one.
_MINOR = -2
# One log-odds is clearly above another by so much.
_CLEARLY = 1
# More such rows than this are a menu or a catalogue, and would bury the services.
_MOST_EXTRAS = 12
MAX_SERVICES = 60


def find_services(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return the site's services. `others` are names that are not services."""
    candidates = find_candidates(site, others)
    weigh(candidates, site)
    services = choose(candidates, site)
    for service in services:
        service.reading = site.open(service.page) if service.page else None
    return services


def choose(candidates: list[Service], site: Site) -> list[Service]:
    """Name and return the weighed candidates that are worth stating."""
    chosen: list[Service] = []
    for candidate in _passing(candidates, site):
        best = candidate.best
        near = [x for x in candidate.mentions if x.score > best.score - _FAR_BELOW]
        is_bare = not (candidate.page or any(x.body or x.signs.get("priced") for x in near))
        is_bare |= all(x.listing.place is Place.MENU for x in near)
        is_guess = (best.odds < _SURE or is_bare) and not candidate.is_titled
        _name(service := Service(near, is_guess=is_guess), site)
        if not any(_restates(service, x) or _is_part(service, x) for x in chosen):
            chosen.append(service)
    chosen = [x for x in chosen if not any(_is_subheading(x, other) for other in chosen)]
    # Services come in lists, so guesses that share none are stray headings.
    lists = Counter(x for service in chosen for x in {y.listing for y in service.mentions})
    is_stray = all(x.is_guess for x in chosen) and all(count == 1 for count in lists.values())
    return [] if is_stray else _in_order(chosen)


def _passing(candidates: list[Service], site: Site) -> list[Service]:
    """Return the best candidates, as many as make the list of the highest expected worth."""
    bonus = {x: _TITLED * x.is_titled for x in candidates}
    ranked = nlargest(MAX_SERVICES, candidates, key=lambda x: x.best.score + bonus[x])
    expected = max(sum(_chance(x.best.main_odds + bonus[x]) for x in ranked), 1)
    # With no words for the other topics, a menu's "Prices" might pass for a service.
    floor = _FLOOR if site.cues.language == base_language(site.language or "en") else _SURE
    ranked = [x for x in ranked if x.best.odds + bonus[x] > floor + _AMBIGUOUS * _is_ambiguous(x)]
    # Beside a list of services, a plan belongs under Pricing alone. So does a long menu's dish.
    if sum(x.is_titled for x in ranked) > 1:
        ranked = [x for x in ranked if x.is_titled or not _is_priced_extra(x, 0)]
    elif sum(_is_priced_extra(x, _MINOR) for x in ranked) > _MOST_EXTRAS:
        ranked = [x for x in ranked if not _is_priced_extra(x, _MINOR)]
    worths, found, false = [0.0], 0.0, 0.0
    for count, candidate in enumerate(ranked, 1):
        found += _chance(candidate.best.main_odds + bonus[candidate])
        false += _chance(-candidate.best.odds - bonus[candidate])
        worths.append(found / expected - _FALSE_COST * (false / count - _TOLERATED))
    passed = _with_peers(ranked[: worths.index(max(worths))], ranked)
    passed = [x for x in passed if not _is_title(x, passed)]
    return [x for x in passed if not _is_dish(x, passed)]


def _is_ambiguous(service: Service) -> bool:
    """Whether it may be a scrap of a sentence, or another topic's name, as "Events" may be."""
    return service.is_loose or bool(service.best.signs.get("may be a topic"))


def _with_peers(passed: list[Service], possible: list[Service]) -> list[Service]:
    """Complete each list that is titled as services or has prices, if half of it has passed.

    Add the kinds of a service too: the pages in its dropdown.
    """
    mentions = [x for service in passed for x in service.mentions]
    sure = (x for x in mentions if x.listing.title is Title.SERVICES or x.signs.get("priced"))
    counts = Counter(x.listing for x in sure)
    lists = {x for x in counts if 2 * counts[x] >= len(x.mentions)}
    names = {fold(x.name) for x in mentions}

    def belongs(mention: Mention) -> bool:
        listing = mention.listing
        is_kind = listing.place is Place.SUBMENU and fold(listing.heading) in names
        return listing in lists or (is_kind and bool(mention.page))

    return [x for x in possible if x in passed or any(map(belongs, x.mentions))]


def _is_title(service: Service, others: list[Service]) -> bool:
    """Whether it has no page, and heads a list of things that are likelier to be on offer."""
    name = fold(service.best.name)
    under = (x for x in others if any(fold(y.listing.heading) == name for y in x.mentions))
    return not service.page and sum(x.best.odds > service.best.odds for x in under) > 1


def _is_price_row(service: Service) -> bool:
    """Whether it has no page, and is only ever named with a price or on a page of prices."""
    mentions = service.mentions
    is_priced = all(x.signs.get("priced") or "pricing" in x.reading.topics for x in mentions)
    return is_priced and not service.page


def _is_priced_extra(service: Service, minor: float) -> bool:
    """Whether it is a priced row whose log-odds of being a main service are below `minor`."""
    is_minor = service.best.main_odds < minor or service.best.listing.title is Title.OTHER
    return is_minor and _is_price_row(service)


def _is_dish(service: Service, others: list[Service]) -> bool:
    """Whether it is a row of a price list, in a part that is likelier to be a main service."""
    parts = {fold(x.listing.heading) for x in service.mentions}
    above = (x for x in others if x.best.main_odds > service.best.main_odds + _CLEARLY)
    return _is_price_row(service) and any(fold(y.name) in parts for x in above for y in x.mentions)


def _chance(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _in_order(services: list[Service]) -> list[Service]:
    """The list that holds most of them comes first, in its own order. A folder has no order."""
    of = {mention: service for service in services for mention in service.mentions}
    sizes = Counter(mention.listing for mention in of)
    lists = sorted(
        sizes, key=lambda x: (sizes[x] == 1, x.place is Place.FOLDER, -sizes[x], precedence(x))
    )
    return list(dict.fromkeys(of[x] for listing in lists for x in listing.mentions if x in of))


def _restates(service: Service, other: Service) -> bool:
    """Whether it is another wording of the other, with no page of its own."""
    if service.page and other.page:
        short, long = sorted((fold(service.name), fold(other.name)), key=len)
        return service.page.url == other.page.url and long.startswith(short)
    if any(x.listing is y.listing for x in service.mentions for y in other.mentions):
        return False
    return share_of_name(service.name, other.name) == 1 or (
        service.best.listing.place is Place.MARKUP and share_of_name(other.name, service.name) > 0.5
    )


def _is_part(service: Service, other: Service) -> bool:
    """Whether it is a plain line with no page, on the other's page or in the other's card."""
    best = service.best
    if service.page or not isinstance(best.quote, Line) or best.quote.is_title:
        return False
    cards = (x for x in other.mentions if x.listing.mentions[1:])
    return best.reading.page == other.page or any(best.quote in x.body for x in cards)


def _is_subheading(service: Service, other: Service) -> bool:
    """Whether only the other's page has it, as a heading in no real list that repeats its name."""
    is_inside = all(
        x.reading.page == other.page and not (x.listing.mentions[2:] or x.signs.get("priced"))
        for x in service.mentions
    )
    is_unsure = not (service.page or service.is_titled)
    return is_inside and is_unsure and share_of_name(other.name, service.name) >= 0.5


def _name(service: Service, site: Site) -> None:
    """Name it as most places do. A page's heading counts where it has words of a link to it."""
    listed = [x for x in service.mentions if x.listing.place not in LOOSE] or service.mentions
    mentions = sorted(listed, key=lambda x: x.listing.place is Place.FOLDER)
    forms = [(x.name, x.evidence) for x in mentions]
    places = {(fold(x.name), x.listing.place) for x in mentions}
    votes = Counter(name for name, place in places if place is not Place.FOLDER)
    first = forms[0][0]
    # A longer heading is written for search engines, unless the name is only half of one.
    slack = 3 if site.cues.starts("fragment", first) or word_count(first) == 1 else 1
    for reading in (x for x in site.pages if service.page and x.url == service.page.url):
        for line in [x for x in reading.lines if x.level == 1 and x.is_title][:1]:
            # A heading may be written as a title is: "Larch - Pruning".
            parts = title_parts(line.text)
            own = [x for x in parts if not site.is_site_name_in(x)]
            name = (own[0] if len(own) == 1 < len(parts) else line.text).rstrip(" :.")
            if word_count(name) <= word_count(first) + slack and share_of_name(first, name) == 1:
                forms.append((name, reading.cite(line)))
                votes[fold(name)] += 1 + fold(reading.title).startswith(fold(name))
    name, evidence = max(
        forms, key=lambda x: (not site.cues.starts("fragment", x[0]), votes[fold(x[0])])
    )
    # A menu is short of room, so what it adds to a name belongs to the name.
    in_menus = (x for x in mentions if x.listing.place in (Place.MENU, Place.SUBMENU))
    for fuller in in_menus:
        if has_phrase(fold(fuller.name), fold(name)) and fold(fuller.name) != fold(name):
            name, evidence = fuller.name, fuller.evidence
    service.name, service.evidence = name, evidence
