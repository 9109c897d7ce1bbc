"""Which services there are: what the site itself lists under that word."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.reading.lines import Line, Link
from kbcrawler.company.reading.outline import Item, items, titled, unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.topics import topics_named
from kbcrawler.company.reading.urls import segments
from kbcrawler.company.wording import fold, word_count
from kbcrawler.store.versions import Page

_MOST_MENUS = 12
_MENU_LINKS = 60
_NAME_WORDS = 10
_MOST_UNLINKED = 25
_OTHER_FOLDERS = {"industries", "cases", "clients", "team", "careers"}


@dataclass
class Mention:
    """A service as one place names it: maybe with a page of its own, maybe with a card's text."""

    name: str
    evidence: tuple[Evidence, ...]
    page: Page | None = None
    reading: Reading | None = None
    body: list[Line] = field(default_factory=list)


def _is_service(name: str, page: Page | None, site: Site) -> bool:
    cues = site.cues
    if not 0 < word_count(name) <= _NAME_WORDS or name.endswith(("?", "!")):
        return False
    if site.is_name_of("services", name) or cues.within("placeholder", name):
        return False
    if page:
        folders = {topic for part in segments(page.url)[:-1] for topic in topics_named(part, cues)}
        others = (site.topics(page) - {"services"}) | (folders & _OTHER_FOLDERS)
        return not cues.opens("not_service", name) and not others
    is_slogan = (
        cues.opens("benefit", name)
        or cues.opens("call_to_action", name)
        or any(cues.within(cue, name) for cue in ("first_person", "not_service"))
    )
    return not is_slogan and not topics_named(name, cues)


def _submenu(label: Line, home: Reading) -> list[Link]:
    """The links in the smallest box that holds the label and several more."""
    for box in label.box.lineage():
        if box.start < label.index - 1:
            break
        links = [x for x in home.links if label.index < x.index < box.end and x.text]
        if len(links) > 1:
            is_whole_menu = all(x.box.depth <= label.box.depth for x in links) and label.is_link
            return [] if is_whole_menu else links[:_MENU_LINKS]
    return []


def _opens_services(label: Line, site: Site) -> bool:
    is_framed = label.box.zone != "main" or label.repeated or (label.role == "li" and label.is_link)
    is_named = is_framed and label.words <= 5 and site.is_name_of("services", label.text)
    return is_named and not site.cues.within("not_service", label.text)


def from_menus(site: Site, home: Reading) -> Iterator[Mention]:
    labels = [line for line in home.lines if _opens_services(line, site)][:_MOST_MENUS]
    for label in sorted(labels, key=lambda line: line.box.zone == "footer"):
        links = _submenu(label, home)
        named = [
            (x, site.target(home, x))
            for x in links
            if not site.cues.opens("call_to_action", x.text)
        ]
        first_lines: set[tuple[str, int]] = set()
        mentions = []
        for link, page in named:
            # A link in a large menu may hold a title, then a line that describes it.
            is_title = (link.href, link.index - 1) not in first_lines
            first_lines.add((link.href, link.index))
            name = unbulleted(link.text)
            if page and is_title and _is_service(name, page, site):
                is_anchor = "#" in link.href
                mentions.append(Mention(name, home.cite(link.text), None if is_anchor else page))
        if len(mentions) >= 0.4 * len(links):
            yield from mentions


def from_top_menu(site: Site, home: Reading) -> Iterator[Mention]:
    for link in [x for x in home.links if x.box.zone == "menu" and x.text][:_MENU_LINKS]:
        page, name = site.target(home, link), unbulleted(link.text)
        is_other = topics_named(name, site.cues) or site.cues.opens("call_to_action", name)
        if page and site.speaks(page) and not is_other and _is_service(name, page, site):
            yield Mention(name, home.cite(link.text), page)


def _own_page(item: Item, reading: Reading, site: Site) -> Page | None:
    links = [*item.title.links, *(x for line in item.body if line.is_link for x in line.links)]
    return next(filter(None, (site.target(reading, link) for link in links)), None)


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
    mentions = []
    for item, page in zip(found, pages, strict=True):
        # Every card's button may lead to the same form.
        is_shared = page and (
            urls.count(page.url) > 1 or site.topics(page) & {"contact", "pricing"}
        )
        own = None if is_shared else page
        if _is_service(item.name, own, site):
            mentions.append(Mention(item.name, reading.cite(item.title), own, reading, item.body))
    return mentions if len(mentions) > 0.6 * len(found) else []


def from_section(site: Site, reading: Reading) -> list[Mention]:
    """The items under the page's first title that says "services"."""
    for title, section in titled(reading, "services_title", site.cues):
        if site.cues.opens("not_service", title.text) or site.cues.within(
            "reviews_title", title.text
        ):
            continue
        if mentions := _from_items(items(section, reading, site.cues), reading, site):
            return mentions
    return []


def from_services_page(site: Site, reading: Reading, *, only_sure: bool) -> list[Mention]:
    """Its links to services' pages, and its items. Items under no such title are less sure."""
    content = reading.content
    linked = [x for x in content if x.is_link and (x.is_title or x.role == "li")]
    cards = _from_items([Item(line, []) for line in linked], reading, site)
    listed = from_section(site, reading)
    if not listed and content and not only_sure:
        start = next((n + 1 for n, line in enumerate(content[:4]) if line.level == 1), 0)
        listed = _from_items(items(content[start:], reading, site.cues), reading, site)
    return listed + [mention for mention in cards if mention.page]


def from_pages(site: Site, pages: list[Page]) -> Iterator[Mention]:
    """Pages that stand below /services/ or below a service's page."""
    for page in pages:
        if not site.topics(page) - {"services"}:
            reading = site.open(page)
            if _is_service(name := site.name_of(reading), page, site):
                yield Mention(name, reading.cite(name), page)


def from_schema(site: Site, reading: Reading) -> Iterator[Mention]:
    offered = [item for node in reading.nodes for item in nested(node, "itemOffered")]
    for node in offered:
        for name in strings(node.get("name"))[:1]:
            if _is_service(name, None, site):
                yield Mention(name, reading.cite(name))


def same_service(one: Mention, other: Mention, site: Site) -> bool:
    if one.page and other.page:
        return one.page.url == other.page.url
    words = [set(site.cues.without("service_filler", x.name).split()) for x in (one, other)]
    return words[0] == words[1] or fold(one.name) == fold(other.name)
