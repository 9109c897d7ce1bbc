"""Which services there are: what the site itself lists under that word."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.menus import MENU_LINKS, labels, submenu
from kbcrawler.company.finders.schema import nested
from kbcrawler.company.reading.outline import unbulleted
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.topics import company_topics
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line, Link
from kbcrawler.store.versions import Page
from kbcrawler.text.normalize import fold
from kbcrawler.text.words import word_count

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
