"""Each service once, however many places name it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import takewhile

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.menus import MENU_LINKS, audience_pages, labels, submenu
from kbcrawler.company.finders.prices import Priced
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.outline import (
    Item,
    anchored,
    classed,
    is_listed,
    items,
    section_of,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.topics import company_topics
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line, Link
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.words import share_of_name, word_count

_NAME_WORDS = 10
_NOT_OFFERED = {"posts", "utility"}
_OTHER_FOLDERS = {"industries", "cases", "clients", "team", "careers"}


@dataclass
class Mention:
    """A service as one place names it: maybe with a page of its own, maybe with a card's text.

    `anchors` are the ids that it stands at or links to.
    """

    name: str
    evidence: tuple[Evidence, ...]
    page: Page | None = None
    reading: Reading | None = None
    body: list[Line] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)


def anchors(links: list[Link]) -> set[str]:
    return {link.href.partition("#")[2] for link in links} - {""}


def with_own_anchors(mentions: list[Mention]) -> list[Mention]:
    """An anchor that two of a list's entries share, such as a form's, is neither's."""
    counts = Counter(anchor for mention in mentions for anchor in mention.anchors)
    return [replace(x, anchors={y for y in x.anchors if counts[y] == 1}) for x in mentions]


def is_service(name: str, page: Page | None, site: Site) -> bool:
    cues = site.cues
    if not 0 < word_count(name) <= _NAME_WORDS or name.endswith(("?", "!")):
        return False
    if " vs " in fold(name):
        return False
    if site.is_name_of("services", name) or cues.contains("placeholder", name):
        return False
    if cues.equals("not_offered", name) or cues.equals("guide_head", name.split()[-1]):
        return False
    if page:
        folders = {
            topic for part in segments(page.url)[:-1] for topic in company_topics(part, cues)
        }
        topics = set() if cues.equals("also_service", name) else site.topics(page)
        others = (topics - {"services"}) | (folders & _OTHER_FOLDERS)
        return not cues.starts("not_service", name) and not others
    is_slogan = (
        cues.starts("benefit", name)
        or cues.starts("call_to_action", name)
        or any(cues.contains(cue, name) for cue in ("first_person", "not_service"))
    )
    return not is_slogan and (cues.equals("also_service", name) or not company_topics(name, cues))


def are_trades(names: list[str], site: Site) -> bool:
    """A list that is mostly industries says whom the company serves, whatever its title."""
    trades = (word_count(name) <= 4 and site.cues.contains("trade", name) for name in names)
    return len(names) > 3 and sum(trades) > 0.6 * len(names)


def ends_in_services(name: str, site: Site) -> bool:
    """Such as "Roofing services", which may be all of them or one."""
    words = fold(name).split()
    return 1 < len(words) <= 4 and site.cues.equals("services_head", words[-1])


def _opens_services(label: str, site: Site) -> bool:
    is_name = site.is_name_of("services", label) or ends_in_services(label, site)
    return is_name and not site.cues.contains("not_service", label)


def from_menus(site: Site, home: Reading, audiences: set[str]) -> Iterator[Mention]:
    """`audiences` are the URLs of the entries that say whom the services are for."""
    for label in labels(home, lambda text: _opens_services(text, site)):
        targets = ((link, site.target(home, link)) for link in submenu(label, home))
        links = [(link, page) for link, page in targets if not page or page.url not in audiences]
        is_shop = site.cues.equals("shop_menu", label.text)
        first_lines: set[tuple[str, int]] = set()
        mentions = []
        for link, page in links:
            # A link in a large menu may hold a title, then a line that describes it.
            is_title = (link.href, link.index - 1) not in first_lines
            first_lines.add((link.href, link.index))
            name = unbulleted(link.text).rstrip(":")
            # A haulier sells "Shipping", and a shop only explains it.
            is_other = is_shop and bool(company_topics(name, site.cues))
            is_other = is_other or site.cues.starts("call_to_action", name)
            if page and is_title and not is_other and is_service(name, page, site):
                own = None if "#" in link.href else page
                mentions.append(Mention(name, home.cite(link.text), own, anchors=anchors([link])))
        if len(mentions) >= 0.4 * len(links) and not are_trades([x.name for x in mentions], site):
            yield from with_own_anchors(mentions)


def from_dead_menus(site: Site, home: Reading) -> Iterator[Mention]:
    """A list under "Services" in the header or footer whose entries have no pages."""
    for label in labels(home, lambda text: site.is_name_of("services", text)):
        links = submenu(label, home)
        named = [link.text for link in links if is_service(link.text, None, site)]
        if len(named) == len(links):
            yield from (Mention(name, home.cite(name)) for name in named)


def from_top_menu(site: Site, home: Reading) -> Iterator[Mention]:
    for link in [x for x in home.links if x.box.zone == "menu" and x.text][:MENU_LINKS]:
        page, name = site.target(home, link), unbulleted(link.text)
        is_other = company_topics(name, site.cues) or site.cues.starts("call_to_action", name)
        is_other = is_other or company_topics(name.partition(" ")[0], site.cues) & _NOT_OFFERED
        if page and site.speaks(page) and not is_other and is_service(name, page, site):
            yield Mention(name, home.cite(link.text), page)


def from_pages(site: Site, pages: list[Page]) -> Iterator[Mention]:
    """Pages that stand below /services/ or below a service's page."""
    for page in pages:
        if not site.topics(page) - {"services"}:
            reading = site.open(page)
            if is_service(name := site.name_of(reading), page, site):
                yield Mention(name, reading.cite(name), page)


def from_schema(site: Site, reading: Reading) -> Iterator[Mention]:
    offered = [item for node in reading.nodes for item in nested(node, "itemOffered")]
    for node in offered:
        for name in strings(node.get("name"))[:1]:
            if is_service(name, None, site):
                yield Mention(name, reading.cite(name))


def same_service(one: Mention, other: Mention, site: Site) -> bool:
    if one.page and other.page:
        return one.page.url == other.page.url
    words = [set(site.cues.without("service_filler", x.name).split()) for x in (one, other)]
    if one.anchors & other.anchors and words[0] & words[1]:
        return True
    return words[0] == words[1] or fold(one.name) == fold(other.name)


_MOST_UNLINKED = 25
_NUMBERING = re.compile(r"^(?:\d\d?[.)]|0\d(?: [/–—-])?) ")
_FROM = re.compile(rf"\b{any_word('price_limit')}$")
_OTHER_TITLES = ("reviews_title", "process_title", "industries_title", "clients_title", "faq")


def _name(item: Item) -> str:
    """Without its number in the list, or its price."""
    name = _NUMBERING.sub("", item.name)
    if priced := price_sums(name):
        return _FROM.sub("", name[: priced[0].start()].rstrip()).rstrip(" .…:|(–—-")
    return name


def _own_page(item: Item, reading: Reading, site: Site) -> Page | None:
    links = [*item.title.links, *(x for line in item.body if line.is_link for x in line.links)]
    return next(filter(None, (site.target(reading, link) for link in links)), None)


def _anchors(item: Item, reading: Reading) -> set[str]:
    ids = {name for box in item.title.box.lineage() for name in box.names.split()[-1:]}
    links = [link for line in (item.title, *item.body) for link in line.links]
    return anchors(links) | (ids & reading.anchors.keys())


def _from_items(found: list[Item], reading: Reading, site: Site) -> list[Mention]:
    if found[2:] and all(item.body for item in found[:-1]) and not found[-1].body:
        # A last title with nothing under it is the page's closing call.
        found = found if found[-1].title.links or found[-1].title.words < 3 else found[:-1]
    pages = [_own_page(item, reading, site) for item in found]
    urls = [page.url for page in pages if page]
    # Names are short and few. Long lines with no page behind them are selling points.
    is_wordy = sum(item.title.words for item in found) > 6 * len(found)
    if not urls and (is_wordy or len(found) > _MOST_UNLINKED):
        return []
    if are_trades([item.name for item in found], site):
        return []
    mentions = []
    for item, page in zip(found, pages, strict=True):
        # Every card's button may lead to the same form.
        is_shared = page and (
            urls.count(page.url) > 1 or site.topics(page) & {"contact", "pricing"}
        )
        own = None if is_shared else page
        if is_service(_name(item), own, site):
            evidence, ids = reading.cite(item.title), _anchors(item, reading)
            mentions.append(Mention(_name(item), evidence, own, reading, item.body, ids))
    return with_own_anchors(mentions) if len(mentions) > 0.6 * len(found) else []


def _is_other_title(line: Line, site: Site) -> bool:
    cues = site.cues
    is_other = cues.starts("not_service", line.text) or cues.equals("team", line.text)
    return is_other or any(cues.contains(cue, line.text) for cue in _OTHER_TITLES)


def _ungrouped(found: list[Item], reading: Reading, site: Site) -> list[Item]:
    """Headings that have no text of their own, only cards under them, are groups of services."""
    groups = [
        items(x.body, reading, site.cues, 1) if x.body and x.body[0].level else [] for x in found
    ]
    cards = [item for group in groups for item in group]
    is_grouped = all(groups) and len(found) < len({item.name for item in cards}) == len(cards)
    return cards if is_grouped and all(item.body for item in cards) else found


def _listed(section: list[Line], reading: Reading, site: Site) -> list[Mention]:
    """Its items, up to a heading that turns to another topic."""
    top, counts = 7, Counter(line.text for line in section)
    for n, line in enumerate(section):
        is_untagged = line.role == "title" and counts[line.text] == 1 and not line.is_link
        if n and (0 < line.level <= top or is_untagged) and _is_other_title(line, site):
            section = section[:n]
            break
        top = min(top, line.level or 7)
    return _from_items(_ungrouped(items(section, reading, site.cues), reading, site), reading, site)


def _untitled(sections: Iterable[list[Line]], reading: Reading, site: Site) -> Iterator[list[Line]]:
    """Themes use their services block for selling points too, which its title then shows."""
    for section in filter(None, sections):
        start = section[0].index
        titles = reading.lines[max(0, start - 2) : start + 1] + section[1:2]
        if not any(x.is_title and _is_other_title(x, site) for x in titles):
            yield section


def _introduced(reading: Reading, site: Site) -> Iterator[list[Line]]:
    """Lists after a sentence that ends in "our services include:"."""
    for line in reading.content:
        if line.text.endswith(":") and site.cues.contains("services_follow", line.text[-60:]):
            yield list(takewhile(is_listed, reading.lines[line.index + 1 :][:_MOST_UNLINKED]))


def _is_about_services(title: Line, reading: Reading, site: Site) -> bool:
    """The word starts or ends the title, and is not a part of the company's name."""
    words = title.text.split()
    is_topic = any(
        site.cues.contains("services_title", " ".join(x)) for x in (words[:4], words[-3:])
    )
    return is_topic and not site.is_site_name_in(title.text, reading)


def from_section(site: Site, reading: Reading, *, guess: bool = False) -> list[Mention]:
    """The items under each title that names services, or else under one that mentions them."""
    named, mentioned = [], []
    for title, section in titled(reading, "services_title", site.cues):
        if _is_other_title(title, site):
            continue
        is_name = site.is_name_of("services", title.text)
        if title.level == 1 and not is_name and reading is site.home:
            continue
        if is_name or (ends_in_services(title.text, site) and "services" in reading.topics):
            named.append(section)
        elif _is_about_services(title, reading, site):
            mentioned.append(section)
    if found := [mention for section in named for mention in _listed(section, reading, site)]:
        return found
    sections = [*_untitled(anchored(reading, "services", site.cues), reading, site), *mentioned]
    if guess:
        sections += _untitled(classed(reading, "services"), reading, site)
        sections += _introduced(reading, site)
    return next(filter(None, (_listed(section, reading, site) for section in sections)), [])


def from_linked_cards(site: Site, reading: Reading) -> list[Mention]:
    """Cards that each lead to a page of no other topic."""
    for title in [line for line in reading.content if line.level in (1, 2)][:20]:
        if not _is_other_title(title, site):
            found = _listed(section_of(title, reading.lines), reading, site)
            if found[2:] and all(mention.page for mention in found):
                return found
    return []


def from_services_page(site: Site, reading: Reading, *, only_sure: bool) -> list[Mention]:
    """Its links to services' pages, and its items. Items under no such title are less sure."""
    content = reading.content
    linked = [x for x in content if x.is_link and (x.is_title or x.role == "li")]
    cards = _from_items([Item(line, []) for line in linked], reading, site)
    listed = from_section(site, reading)
    if not listed and content and not only_sure:
        start = next((n + 1 for n, line in enumerate(content[:4]) if line.level == 1), 0)
        listed = _listed(content[start:], reading, site) or from_section(site, reading, guess=True)
    return listed + [mention for mention in cards if mention.page]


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
    in_menus = list(from_menus(site, site.home, audiences)) if site.home else []
    own_pages = {mention.page.url for mention in in_menus if mention.page}
    pages = site.about("services")
    for reading in pages:
        if reading.url not in own_pages:
            yield from from_services_page(site, reading, only_sure=len(own_pages) > 2)
    yield from in_menus
    for reading in (*site.about("home"), *(page for page in pages if page.url in own_pages)):
        yield from from_section(site, reading)
        yield from from_schema(site, reading)


def _less_plain(site: Site) -> list[Mention]:
    """Where a site has them if no title, menu or folder is plainly called "Services"."""
    for home in site.about("home"):
        menu = {x.name: x for x in from_top_menu(site, home)}.values()
        kinds = [x for x in menu if ends_in_services(x.name, site)]
        if kinds[1:]:
            return kinds
        for page in (x.page for x in kinds if x.page):
            if found := from_services_page(site, site.open(page), only_sure=False):
                return found
    sections = (from_section(site, x, guess=True) for x in site.about("home", "about"))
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
        if any(same_service(known, mention, site) for known in service.mentions):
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
    for mention in from_pages(site, below[:MAX_SERVICES]):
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
        listed = [*from_dead_menus(site, home)] or from_linked_cards(site, home)
        for mention in listed or from_top_menu(site, home):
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
