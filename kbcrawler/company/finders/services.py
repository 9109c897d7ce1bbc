"""Each service once, however many places name it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from kbcrawler.company.finders import service_lists as lists
from kbcrawler.company.finders import service_names as names
from kbcrawler.company.finders.menus import audience_pages
from kbcrawler.company.finders.offers import Priced
from kbcrawler.company.finders.service_names import Mention
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import fold
from kbcrawler.text.words import share_of_name, word_count

MAX_SERVICES = 60
_SHOP_SIZE = 40
_MOST_GUESSED = 12


@dataclass
class Service:
    mentions: list[Mention]
    name: str
    reading: Reading | None = None
    is_guess: bool = False


def _mentions(site: Site, audiences: set[str]) -> Iterator[Mention]:
    """The surest names first."""
    in_menus = list(names.from_menus(site, site.home, audiences)) if site.home else []
    own_pages = {mention.page.url for mention in in_menus if mention.page}
    pages = site.about("services")
    for reading in pages:
        if reading.url not in own_pages:
            yield from lists.from_services_page(site, reading, only_sure=len(own_pages) > 2)
    yield from in_menus
    for reading in (*site.about("home"), *(page for page in pages if page.url in own_pages)):
        yield from lists.from_section(site, reading)
        yield from names.from_schema(site, reading)


def _less_plain(site: Site) -> list[Mention]:
    """Where a site has them if no title, menu or folder is plainly called "Services"."""
    for home in site.about("home"):
        menu = {x.name: x for x in names.from_top_menu(site, home)}.values()
        kinds = [x for x in menu if names.ends_in_services(x.name, site)]
        if kinds[1:]:
            return kinds
        for page in (x.page for x in kinds if x.page):
            if found := lists.from_services_page(site, site.open(page), only_sure=False):
                return found
    sections = (lists.from_section(site, x, guess=True) for x in site.about("home", "about"))
    return next(filter(None, sections), [])


def _own_name(service: Service, site: Site) -> Line | None:
    """The page's heading, where the name so far is only a menu's short form of it."""
    page, name = service.reading, service.name
    heading = next((x for x in page.content if x.level == 1), None) if page else None
    if not page or not heading or not share_of_name(name, heading.text):
        return None
    if site.cues.starts("fragment", name):
        return heading if heading.words <= word_count(name) + 3 else None
    is_menu_only = not any(mention.reading for mention in service.mentions)
    is_reworded = not set(fold(name).split()) <= set(fold(heading.text).split())
    is_titled = page.title.startswith(heading.text) and heading.words <= word_count(name) + 1
    return heading if is_menu_only and is_reworded and is_titled else None


def _add(services: list[Service], mention: Mention, site: Site) -> None:
    for service in services:
        if any(names.same_service(known, mention, site) for known in service.mentions):
            service.mentions.append(mention)
            break
    else:
        if len(services) == MAX_SERVICES:
            return
        services.append(service := Service([mention], mention.name))
    if mention.page and not service.reading:
        service.reading = site.open(mention.page)


def list_services(site: Site) -> list[Service]:
    services: list[Service] = []
    audiences = audience_pages(site)
    for mention in _mentions(site, audiences):
        if not mention.page or mention.page.url not in audiences:
            _add(services, mention, site)
    # A shop's hundreds of products are not its services.
    folders = [pages for topics, pages in site.folders if "services" in topics]
    below = [page for pages in folders if len(pages) < _SHOP_SIZE for page in pages]
    below += [page for s in services if s.reading for page in site.children(s.reading.url)]
    below = [page for page in below if page.url not in audiences]
    for mention in names.from_pages(site, below[:MAX_SERVICES]):
        _add(services, mention, site)
    for mention in () if services else _less_plain(site):
        _add(services, mention, site)
    for service in services:
        if service.reading and (heading := _own_name(service, site)):
            service.name = heading.text
            service.mentions.insert(0, Mention(heading.text, service.reading.cite(heading)))
    return services


def guessed_services(site: Site) -> list[Service]:
    """For a site that lists none: its home page's cards, or its menu's pages on no other topic."""
    services: list[Service] = []
    for home in site.about("home"):
        listed = [*names.from_dead_menus(site, home)] or lists.from_linked_cards(site, home)
        for mention in listed or names.from_top_menu(site, home):
            _add(services, mention, site)
        if not listed:
            services = [
                s for s in services if s.reading and any(x.is_prose for x in s.reading.content)
            ]
    is_plausible = 1 < len(services) <= _MOST_GUESSED
    return [replace(service, is_guess=True) for service in services] if is_plausible else []


def plans_as_services(offers: list[Priced], site: Site) -> list[Service]:
    """A company that lists no services sells its plans."""
    services: list[Service] = []
    for priced in offers:
        if priced.offer.is_plan:
            offer, reading = priced.offer, priced.reading
            links = offer.lines[-1].links
            page = site.target(reading, links[0]) if links else None
            evidence = reading.cite(offer.name)
            _add(services, Mention(offer.name, evidence, page, reading, offer.features), site)
    return services
