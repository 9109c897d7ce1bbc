"""Gathers every list on a site that may be its services: menus, cards, folders and markup.

Nothing is decided here. service_loose.py adds the names that are in no list, and services.py
chooses among them all.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from itertools import takewhile

from kbcrawler.company.facts import Evidence
from kbcrawler.company.finders.menus import menu_lists
from kbcrawler.company.finders.structured_data import nested
from kbcrawler.company.reading.outline import (
    anchored,
    classed,
    is_listed,
    main_list,
    record_name,
    section_of,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading, strings
from kbcrawler.company.reading.records import Record, find_groups, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.html.layout import Line, letters
from kbcrawler.store.versions import Page
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import fold
from kbcrawler.text.sentences import is_question
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import share_of_name

# A longer list is a shop's stock or an index, not what the business offers.
MAX_ENTRIES = 40
_LABEL_WORDS = 3
# So many of a card's links are followed to find its page.
_CARD_LINKS = 4
# Pages on these topics are read whole. Of the others, only the first lines are.
OFFER_TOPICS = frozenset({"services", "home", "pricing"})
_FIRST_LINES = 120
_NUMBERING = re.compile(r"^(?:\d\d?[.)]|0\d(?: [/–—-])?) ")
# Pictographs and arrows around a name.
_ORNAMENT = re.compile(r"^[^\w\"“«„(¡¿「『【.#]+|[^\w\"”»“)!?+%」』】！？）]+$")
# What is left of a remark in brackets once the name is cut at its price.
_OPEN_BRACKET = re.compile(r"[(（][^()（）]*$")
# A price with no currency, which only its style sets apart: "Soup5.50".
_BARE_SUM = re.compile(r"(?<=[^\W\d]{3})\d{1,3}[.,]\d\d$")
_FRAMED = re.compile("【([^【】]+)】")
_OTHER_TITLES = (
    *("reviews_title", "process_title", "industries_title", "clients_title", "partners_title"),
    *("awards_title", "related_title", "faq"),
)


class Place(Enum):
    """Where a list stands."""

    MENU = auto()  # the top level of a menu, or loose links of the header or footer
    SUBMENU = auto()  # a dropdown, or a column of links under a label
    CONTENT = auto()  # any other records or headings of a page
    SECTION = auto()  # the main list of a section on services
    FOLDER = auto()  # pages whose URLs differ only in the last segment
    MARKUP = auto()
    LABELLED = auto()  # plain text after a label such as "Services"
    LINKS = auto()  # the links inside one line
    LEAD = auto()  # the first words of lines, set apart by bold type, a colon or a dash
    LINE = auto()  # a short line that is no title, and has no peers
    PHRASE = auto()  # the parts of a line that enumerates
    SUMMARY = auto()  # the parts of the home page's title or description


# The places of service_loose.py, where the site itself makes no list.
LOOSE = frozenset(
    {Place.LABELLED, Place.LINKS, Place.LEAD, Place.LINE, Place.PHRASE, Place.SUMMARY}
)


class Title(IntEnum):
    """What a list's title, anchor or class says of it, the surest sign of services first."""

    SERVICES = auto()  # "Our services"
    HINT = auto()  # "Smart solutions for your roof"
    PAGE = auto()  # none, but it is the main list of a page on services
    CLASS = auto()  # class="services", which themes use for selling points too
    PARENT = auto()  # the name of a service, which its entries are kinds of
    MARKUP = auto()  # structured data, which is written for search engines
    UNKNOWN = auto()
    OTHER = auto()  # "Why choose us", "Our team"
    CUSTOMERS = auto()  # "By industry"


@dataclass(eq=False)
class Mention:
    """One entry of a list. `quote` is its text on `reading`, and `page` the page of its own.

    `body` is the rest of its card, and `doubts` are what speaks against it. `odds` are the log-odds
    that it names something on offer, and `main_odds` that it names one of the main services.
    """

    name: str
    reading: Reading
    quote: Line | str
    page: Page | None = None
    body: list[Line] = field(default_factory=list)
    doubts: frozenset[str] = frozenset()
    signs: dict[str, float] = field(default_factory=dict)
    odds: float = 0.0
    main_odds: float = 0.0
    listing: "Listing" = field(init=False, repr=False)

    @property
    def score(self) -> float:
        """The mean of its two log-odds, by which mentions are ranked."""
        return (self.odds + self.main_odds) / 2

    @property
    def url(self) -> str:
        """The address of the page that it stands on. A menu belongs to no page."""
        return self.reading.url if isinstance(self.quote, Line) else ""

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        """The quote, or else the name itself, where that runs on after a line break."""
        is_cut = isinstance(self.quote, Line) and self.name not in self.quote.text
        return self.reading.cite(self.name if is_cut else self.quote)


@dataclass(eq=False)
class Listing:
    """Entries that the site presents as peers, or one heading that has none.

    `heading` is the title above them, the label of their dropdown or the name of their folder.
    """

    mentions: list[Mention]
    place: Place
    title: Title
    heading: str = ""

    def __post_init__(self) -> None:
        for mention in self.mentions:
            mention.listing = self


def gather_listings(site: Site) -> list[Listing]:
    """Return the lists of the menus, the pages, the folders and the structured data."""
    found = _menus(site)
    for reading in site.about("services", "home", "pricing", "about"):
        found += _named_sections(reading, site)
    for reading in site.about("home", "services"):
        found += _footer_lists(reading, site)
    for reading in site.pages:
        if not reading.topics or reading.topics & {*OFFER_TOPICS, "about"}:
            found += _groups(reading, site)
    found += _folders(site, _pages_of_services(found))
    for home in site.about("home"):
        offered = (item for node in home.nodes for item in nested(node, "itemOffered"))
        names = [name for item in offered for name in strings(item.get("name"))[:1]]
        found.append(Listing([Mention(x, home, x) for x in names], Place.MARKUP, Title.MARKUP))
    for listing in found:
        trades = sum(site.cues.equals("trade", mention.name) for mention in listing.mentions)
        if trades > max(1, len(listing.mentions) / 2):
            listing.title = Title.CUSTOMERS
    return [x for x in map(_without_shared_targets, found) if 0 < len(x.mentions) <= MAX_ENTRIES]


def _pages_of_services(listings: list[Listing]) -> set[str]:
    titled_lists = (x for x in listings if x.title is Title.SERVICES)
    return {mention.page.url for x in titled_lists for mention in x.mentions if mention.page}


def kind_of_title(text: str, site: Site) -> Title:
    """Return what a heading or a label says of the list under it."""
    cues, topics = site.cues, site.topics_of_name(text)
    if "services" in topics and not cues.starts("not_service", text):
        return Title.SERVICES
    if "pricing" in topics:
        return Title.UNKNOWN
    if cues.starts("not_service", text) or cues.equals("not_offered", text) or topics:
        return Title.OTHER
    if any(cues.contains(cue, text) for cue in _OTHER_TITLES):
        return Title.OTHER
    is_hint = cues.contains("services_title", text) or "services" in topics_at_ends(text, cues)
    return Title.HINT if is_hint and not site.is_site_name_in(text) else Title.UNKNOWN


def is_list_of_places(name: str, site: Site) -> bool:
    """Tell whether a menu or a folder lists towns or branches. French "locations" are rentals."""
    return site.cues.equals("places", name) and not site.cues.equals("service_word", name)


def entry_name(text: str, site: Site) -> str:
    """Return an entry's text without its bullet, its number in the list or its price."""
    name = _NUMBERING.sub("", unbulleted(text))
    if priced := price_sums(name):
        name = re.sub(rf"\b{site.cues.regex('price_limit')} ?$", "", name[: priced[0].start()])
        name = _OPEN_BRACKET.sub("", name)
    name = _ORNAMENT.sub("", _BARE_SUM.sub("", name))
    return framed[1] if (framed := _FRAMED.fullmatch(name)) else name


def _without_shared_targets(listing: Listing) -> Listing:
    """A page that several entries lead to, such as a form, is none's own."""
    listing.mentions = [mention for mention in listing.mentions if mention.name]
    named = {(fold(x.name), x.page.url) for x in listing.mentions if x.page}
    counts = Counter(target for _, target in named)
    # Where only one card in several has a link, that is not the card's own page.
    is_linked = 2 * sum(bool(x.page) for x in listing.mentions) >= len(listing.mentions)
    for mention in listing.mentions:
        if not is_linked and isinstance(mention.quote, Line) and not mention.quote.is_link:
            mention.page = None
        if mention.page and counts[mention.page.url] > (
            1 if isinstance(mention.quote, Line) else 2
        ):
            mention.page = None
    return listing


def _menus(site: Site) -> list[Listing]:
    cues, menus = site.cues, list(menu_lists(site))
    # Beside a menu of products, one of "solutions" lists the uses of those products.
    has_products = any(
        cues.equals("products_menu", x.text) for m in menus if m.links[2:] for x in m.labels[:1]
    )
    customers = ("audience_menu", "industries_menu", *["solutions_menu"] * has_products)
    dropdowns = {label.text for menu in menus for label in menu.labels}
    found = []
    for reading, labels, links in menus:
        title = min((kind_of_title(label.text, site) for label in labels), default=Title.UNKNOWN)
        label = "".join(x.text for x in labels[:1])
        if any(cues.equals(cue, label) for cue in customers) or is_list_of_places(label, site):
            title = Title.CUSTOMERS
        mentions = []
        for link in links:
            page, anchor = site.target(reading, link), link.href.partition("#")[2]
            # Its page may be missing from the crawl, or be another site's, such as one for orders.
            is_unread = link.text not in dropdowns and title < Title.OTHER
            if page or anchor or is_unread:
                name, own = entry_name(link.text, site), None if anchor else page
                mentions.append(Mention(name, reading, link.text, own))
        # A list that has the contact page is the site's main menu, whatever stands above it.
        has_contact = any(x.page and "contact" in site.topics(x.page) for x in mentions)
        is_main = not labels or (has_contact and title is not Title.SERVICES)
        if is_main:
            found.append(Listing(mentions, Place.MENU, title))
        else:
            found.append(Listing(mentions, Place.SUBMENU, title, label))
    # A dropdown's label may be no link, and still name the category of what is under it.
    unlinked = {x.text: menu.reading for menu in menus for x in menu.labels[:1] if not x.is_link}
    categories = [Mention(entry_name(text, site), x, text) for text, x in unlinked.items()]
    return [*found, Listing(categories, Place.MENU, Title.UNKNOWN)]


def _footer_lists(reading: Reading, site: Site) -> Iterator[Listing]:
    """A footer's column of services that has no links, and so is no menu."""
    for label in reading.lines:
        if label.box.zone == "footer" and site.is_name_of("services", label.text):
            below = reading.lines[label.index + 1 :][:MAX_ENTRIES]
            items = takewhile(lambda x: is_listed(x) and not x.is_link, below)
            mentions = [Mention(entry_name(x.text, site), reading, x.text) for x in items]
            yield Listing(mentions, Place.SUBMENU, Title.SERVICES, label.text)


def _cards(records: list[Record], reading: Reading, site: Site) -> list[Mention]:
    """Where each card has a short label of its own above a slogan, the label is its name."""
    labels = [x.lines[0] for x in records if x.lines[1:2] == [x.title] and x.title.is_title]
    names = {x.text for x in labels if x.words <= _LABEL_WORDS and letters(x.text).isalpha()}
    slogans = sum(x.title.words > _LABEL_WORDS for x in records)
    if 2 < len(names) == len(records) < 2 * slogans:
        records = [replace(record, title=record.lines[0]) for record in records]
    cards = [_card(record, reading, site) for record in records]
    if sum(_has_subtitle(record.title) for record in records) > max(2, len(records) / 2):
        for card, record in zip(cards, records, strict=True):
            card.name = entry_name(record.title.lead, site) or card.name
    return cards


def _has_subtitle(title: Line) -> bool:
    """Whether it has a name in bold, and then a new phrase that only its style sets apart."""
    first, _, rest = title.text.removeprefix(title.lead).strip().partition(" ")
    return bool(title.lead) and first[:1].isupper() and rest.islower()


def _card(record: Record, reading: Reading, site: Site) -> Mention:
    title = record.title
    body = [line for line in record.body if line.box is not title.box or not title.level]
    body += [line for line in record.lines if line.index < title.index and price_sums(line.text)]
    links = [
        *(x for line in body if line.is_link for x in line.links),
        *filter(None, [record.link]),
    ]
    targets = (site.target(reading, link) for link in title.links or links[:_CARD_LINKS])
    pages = {
        page.url: page
        for page in filter(None, targets)
        if title.is_link or not site.topics(page) & {*OFFER_TOPICS, "contact"}
    }
    # A card that leads to several pages is their category.
    page = next(iter(pages.values())) if len(pages) == 1 else None
    name = entry_name(reading.whole(title), site)
    # On a page about one thing, a link in a section leads to some other thing.
    is_card = title.is_link or reading.topics & OFFER_TOPICS
    if page and not is_card and share_of_name(name, page.title) <= 0.5:
        page = None
    return Mention(name, reading, title, page, body)


def _is_outer_title(line: Line, reading: Reading, site: Site) -> bool:
    """Whether it is a title to read even if the page's content leaves it out.

    Those are in a closed tab, in the header, or on the home page and repeated on others.
    """
    is_in_header = line.level and line.box.zone == "menu" and not line.is_link
    is_own = not line.repeated or reading is site.home
    return bool(line.is_title and is_own and (line.box.zone == "main" or is_in_header))


def _groups(reading: Reading, site: Site) -> Iterator[Listing]:
    """Every group of records, and every other heading by itself."""
    content = set(reading.content)
    lines = [x for x in reading.lines if x in content or _is_outer_title(x, reading, site)]
    lines = lines[: None if reading.topics & OFFER_TOPICS else _FIRST_LINES]
    own = set(lines)
    grouped: set[Line] = set()
    for group in find_groups(reading):
        records = [x for x in group.records[: MAX_ENTRIES + 1] if x.title in own]
        grouped.update(x.title for x in group.records)
        if 0 < len(records) <= MAX_ENTRIES:
            heading = group.heading.text if group.heading else ""
            title = kind_of_title(heading, site) if heading else Title.UNKNOWN
            if title is Title.SERVICES:
                records = _of_one_section(records, reading, site)
            yield Listing(_cards(records, reading, site), Place.CONTENT, title, heading)
    for line in (x for x in lines if x.is_title and x not in grouped):
        # The page that a heading names is no card, and is described in another way.
        is_page = line.level == 1 and reading is not site.home and not line.is_link
        body = [] if is_page else section_of(line, reading.lines)
        card = _card(Record(line, [line, *body]), reading, site)
        if not line.is_link:
            card.page = reading.page if is_page else None
        yield Listing([card], Place.CONTENT, Title.UNKNOWN)


def _of_one_section(records: list[Record], reading: Reading, site: Site) -> list[Record]:
    """Leave out the cards of a later section on another topic, which may look the same."""
    titles = {record.title for record in records}
    span = reading.lines[records[0].title.index : records[-1].title.index]
    between = [line for line in span if line not in titles]
    rest = between[len(_before_other_topic(between, site)) :]
    return [x for x in records if not rest or x.title.index < rest[0].index]


def _named_sections(reading: Reading, site: Site) -> Iterator[Listing]:
    """The main list of each section that a title, an anchor or a class connects with services.

    Short of a plain title, a page gives only its surest list.
    """
    cues, content = site.cues, reading.content
    counts = Counter(line.text for line in content)
    # A small label that each card repeats, or on a price card, heads what that one offer includes.
    sections = [
        (kind_of_title(title.text, site), lines)
        for title, lines in titled(reading, "services_title", cues)
        if title.level or (counts[title.text] <= 2 and "pricing" not in reading.topics)
    ]
    for line in content:
        if line.text.endswith((":", "：")) and cues.contains("services_follow", line.text[-60:]):
            listed = takewhile(is_listed, reading.lines[line.index + 1 :][:MAX_ENTRIES])
            sections.append((Title.HINT, list(listed)))
    sections += [(Title.SERVICES, lines) for lines in anchored(reading, "services", cues)]
    described = (x for x in classed(reading, "services") if any(line.is_prose for line in x))
    sections += [(Title.CLASS, lines) for lines in described]
    # A catalogue's inner pages have its topic too, but each is about one thing.
    is_overview = site.is_in_menu(reading.page) or [reading] == site.about("services")[:1]
    if "services" in reading.topics and is_overview:
        start = next((n + 1 for n, line in enumerate(content[:4]) if line.level == 1), 0)
        sections.append((Title.PAGE, content[start:]))
    has_found = False
    for title, section in sorted(sections, key=lambda pair: pair[0]):
        if title is Title.SERVICES or (not has_found and title <= Title.CLASS):
            found = _opening_list(section, reading, site)
            cards = _cards(found, reading, site)
            has_found |= len(cards) > (2 if title is Title.HINT else 0)
            above = reading.lines[section[0].index - 1 : section[0].index] if section else []
            yield Listing(cards, Place.SECTION, title, "".join(x.text for x in above))


def _opening_list(section: list[Line], reading: Reading, site: Site) -> list[Record]:
    """An accordion that opens the section, however long its panels, or else its first items."""
    panels = [line for line in section if line.role == "summary" and not is_question(line.text)]
    if len({line.text for line in panels}) == len(panels) > 1 and panels[0] in section[:4]:
        return records_at(panels, reading)
    return _ungrouped(main_list(_before_other_topic(section, site), reading, site.cues), reading)


def _before_other_topic(section: list[Line], site: Site) -> list[Line]:
    """The lines up to a heading that turns to another topic, such as "Why choose us"."""
    top, counts = 7, Counter(line.text for line in section)
    for n, line in enumerate(section):
        is_untagged = line.role == "title" and counts[line.text] == 1 and not line.is_link
        is_heading = 0 < line.level <= top or is_untagged
        if (
            is_heading
            and not site.cues.equals("also_service", line.text)
            and kind_of_title(line.text, site) is Title.OTHER
        ):
            return section[:n]
        top = min(top, line.level or 7)
    return section


def _ungrouped(found: list[Record], reading: Reading) -> list[Record]:
    """Headings that have no text of their own, only cards under them, are groups of services."""
    if not found or not all(x.body and x.body[0].level for x in found):
        return found
    style = found[0].body[0].style
    cards = records_at([line for x in found for line in x.body if line.style == style], reading)
    is_grouped = len(found) < len(set(map(record_name, cards))) == len(cards)
    return cards if is_grouped and all(card.body for card in cards) else found


def _folders(site: Site, services: set[str]) -> Iterator[Listing]:
    """Pages that are not read yet are opened only in a folder of services."""
    read = {reading.url for reading in site.pages if not reading.from_owner}
    for topics, pages in site.folders:
        title = Title.SERVICES if "services" in topics else Title.OTHER if topics else Title.UNKNOWN
        if title is Title.UNKNOWN and segments(pages[0].url)[:-1] in map(segments, services):
            title = Title.PARENT
        if len(pages) <= MAX_ENTRIES:
            is_wanted = title in (Title.SERVICES, Title.PARENT)
            opened = (site.open(page) for page in pages if is_wanted or page.url in read)
            names = ((_page_name(reading, site), reading) for reading in opened)
            mentions = [Mention(name, x, name, x.page) for name, x in names]
            yield Listing(mentions, Place.FOLDER, title, segments(pages[0].url)[-2])


def _page_name(reading: Reading, site: Site) -> str:
    """A heading that has no word of the page's own title is a slogan or a review."""
    name, titles = site.name_of(reading), title_parts(reading.title)
    is_own = titles and reading.title not in (x.title for x in site.about("home"))
    return titles[0] if is_own and not share_of_name(name, reading.title) else name
