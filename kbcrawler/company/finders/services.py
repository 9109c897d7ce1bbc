"""Decides which of the names that a site lists are its services.

Each candidate is weighed twice: by its own signs and those of its list, and then against the site's
other candidates. service_signs.py defines the signs, and benchmarks/fit_services.py fits their
weights.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from heapq import nlargest
from importlib.resources import files
from statistics import fmean

from kbcrawler.company.finders.service_candidates import Service, find_candidates, precedence
from kbcrawler.company.finders.service_lists import (
    Mention,
    Place,
)
from kbcrawler.company.finders.service_signs import Signs
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.topics import title_parts
from kbcrawler.text.words import share_of_name, stems, word_count

# A service is stated from this log-odds, plus a share of that of the site's best few candidates.
THRESHOLD, SHARE_OF_BEST, _BEST = -0.9, 0.6, 3
# Below this log-odds the document quotes the site instead. A title of services lowers it.
FLOOR, TITLED_FLOOR = 0.0, -0.5
# The least log-odds of a kind of a service, and how far below the threshold a near miss is.
_KIND_FLOOR, _NEAR_MISS = -1.5, 0.5
# With no such title, about one name in four is wrong below this, so it is marked as unconfirmed.
# So is a bare name, with no page, text or price.
_SURE = 1.0
# A mention this far below a service's best one, in log-odds, may be of something else.
_FAR_BELOW = 3
# Nor is the list of a mention this far below it a list of services.
_BELOW = 1.5
MAX_SERVICES = 60
# More products than this are a shop's stock.
_MAX_PRODUCTS = 15


@cache
def fitted_weights() -> dict[str, Signs]:
    """Return what each sign adds to the log-odds, for the `own` signs and those in `context`."""
    return dict(json.loads(files(__package__).joinpath("service_weights.json").read_bytes()))


def find_services(site: Site, others: Iterable[str] = ()) -> list[Service]:
    """Return the site's services. `others` are names that are not services."""
    candidates, weights = find_candidates(site, others), fitted_weights()
    weigh({x: x.signs for service in candidates for x in service.mentions}, weights["own"])
    weigh(context_signs(candidates), weights["context"])
    services = choose(candidates, site)
    for service in services:
        service.reading = site.open(service.page) if service.page else None
    return services


def weigh(signs: Mapping[Mention, Signs], weights: Signs) -> None:
    """Set each mention's log-odds to the weighted sum of its signs."""
    for mention, own in signs.items():
        mention.odds = sum(weights.get(sign, 0) * value for sign, value in own.items())


def context_signs(candidates: list[Service]) -> dict[Mention, Signs]:
    """Return how each weighed mention stands among its peers, its twins and the whole site."""
    chance = {x: (1 + math.tanh(x.odds / 2)) / 2 for each in candidates for x in each.mentions}
    best = {x: chance[each.best] for each in candidates for x in each.mentions}
    lists = {}
    for listing in {mention.listing for mention in chance}:
        peers = [x for x in listing.mentions if x in chance]
        lists[listing] = (
            fmean(x.odds for x in peers),
            fmean(best[x] for x in peers),
            fmean(chance[x] for x in peers) if peers[1:] else 0,
        )
    # Beside a clear list of services, a middling candidate is something else.
    rivals = math.log1p(sum(chance[each.best] ** 2 for each in candidates))
    best_list = max([0.01, *(x[2] for x in lists.values())])
    top = _odds_of_best(candidates)
    words: dict[str, float] = defaultdict(float)
    for each in candidates:
        for stem in stems(each.best.name):
            words[stem] += chance[each.best] ** 2
    signs = {}
    for each in candidates:
        own = dict.fromkeys(stems(each.best.name), chance[each.best] ** 2)
        gap = each.best.odds - top
        own_list = max(lists[x.listing][2] for x in each.mentions)
        for mention in each.mentions:
            odds, elsewhere, mean = lists[mention.listing]
            shared = (words[stem] - own.get(stem, 0) for stem in stems(mention.name))
            signs[mention] = {
                "base": 1,
                "own odds": mention.odds,
                "odds of its list": odds,
                "its best mention": best[mention],
                "its peers' best mentions": elsewhere,
                "its best list": own_list,
                "its list against the best": mean / best_list,
                "rivals": rivals,
                "below the best": gap,
                "meaning": mention.signs["meaning"],
                "shares a word with services": math.log1p(max(shared, default=0)),
            }
    return signs


def choose(candidates: list[Service], site: Site) -> list[Service]:
    """Name and return the weighed candidates that pass the threshold."""
    # A shop with a large stock is described by its categories.
    stock = {x for x in candidates if x.page and x.page.kind == "product"}
    if len(stock) > _MAX_PRODUCTS and any(x.best.odds > 0 and x not in stock for x in candidates):
        candidates = [x for x in candidates if x not in stock]
    passed = _passing(candidates, site)
    if sum(x.is_titled for x in passed) > 1:
        passed = [x for x in passed if x.is_titled or not _is_stray(x)]
    chosen: list[Service] = []
    for candidate in passed:
        odds = candidate.best.odds
        near = [x for x in candidate.mentions if x.odds > odds - _FAR_BELOW]
        is_bare = not (candidate.page or any(x.body or x.signs.get("priced") for x in near))
        is_guess = (odds < _SURE or is_bare) and not candidate.is_titled
        _name(service := Service(near, is_guess=is_guess), site)
        if not any(_restates(service, x) or _is_part(service, x) for x in chosen):
            chosen.append(service)
    chosen = [x for x in chosen if not any(_is_subheading(x, other) for other in chosen)]
    # Services come in lists, so a lone guess is a stray heading.
    return [] if len(chosen) == 1 and chosen[0].is_guess else _in_order(chosen)


def _passing(candidates: list[Service], site: Site) -> list[Service]:
    """Those above the threshold, their kinds, and the rest of their lists, the best first."""
    odds = {x: x.best.odds for x in nlargest(MAX_SERVICES, candidates, key=lambda x: x.best.odds)}
    threshold = THRESHOLD + SHARE_OF_BEST * _odds_of_best(candidates)
    # With no words for the other topics, a menu's "Prices" might pass for a service.
    floor = FLOOR if site.cues.language == base_language(site.language or "en") else _SURE
    passed = {x for x in odds if odds[x] >= max(threshold, TITLED_FLOOR if x.is_titled else floor)}

    # The dropdown or the folder of a service lists kinds of it, which are no rivals to it.
    parents = {fold(mention.name) for x in passed for mention in x.mentions}
    parents |= {fold(slug) for x in passed if x.page for slug in segments(x.page.url)[-1:]}
    passed |= {
        x
        for x in odds
        if odds[x] > _KIND_FLOOR and any(fold(y.listing.parent) in parents for y in x.mentions)
    }

    # A list is of one kind, so where half of it passes, its near misses do too.
    of = {mention: x for x in candidates for mention in x.mentions}
    near_misses = {x for x in odds if odds[x] > max(threshold, floor) - _NEAR_MISS}
    completed = set(passed)
    for listing in {y.listing for x in passed for y in x.mentions if y.odds > odds[x] - _BELOW}:
        peers = {of[mention] for mention in listing.mentions if mention in of}
        if listing.place is not Place.MENU and 2 * len(peers & passed) >= len(peers):
            completed |= peers & near_misses
    return [x for x in odds if x in completed]


def _is_stray(service: Service) -> bool:
    """Whether, beside a list of services, it is a lone heading or belongs under Pricing alone."""
    mentions = service.mentions
    is_lone = service.best.odds < _SURE and not any(x.listing.mentions[1:] for x in mentions)
    is_priced = all(x.signs.get("priced") or "pricing" in x.reading.topics for x in mentions)
    return is_lone or (is_priced and not service.page)


def _odds_of_best(candidates: list[Service]) -> float:
    return fmean(nlargest(_BEST, (x.best.odds for x in candidates)) or [0])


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
    mentions = sorted(service.mentions, key=lambda x: x.listing.place is Place.FOLDER)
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
