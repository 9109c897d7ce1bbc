"""Finds what to quote in a section for which no facts were found.

A section's stock line claims that the site has nothing on the topic. A `topic_page` fact speaks
against that claim: it names a page and quotes it. One that is doubted is too weak to quote, and
the section then only says that none was found.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, pairwise, product, takewhile

from kbcrawler.company.facts import ROW_JOINT, Evidence, Fact, Kind
from kbcrawler.company.finders.customers import STARS, reviews
from kbcrawler.company.finders.overview import (
    is_filler,
    is_signature,
    is_signed,
    own_statements,
    stands_alone,
)
from kbcrawler.company.finders.person_names import find_names, is_known_name, person_name
from kbcrawler.company.finders.process import signs_of_steps
from kbcrawler.company.reading.cards import card_of, in_cards, in_rows, with_titles
from kbcrawler.company.reading.outline import (
    anchored,
    classed,
    is_action,
    is_testimonial,
    marked,
    section_of,
    titled,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import MAX_PAGES, Site
from kbcrawler.company.shape import Section
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.content.prompt_injection import without_injections
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.markdown import plain_text
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import UNSPACED_RUN, digits, fold
from kbcrawler.text.sentences import ends_sentence, is_question, opening
from kbcrawler.text.words import word_count

SMALL_PRINT = {"post", "policy", "imprint"}
# A section quotes at most this many pages, and this many words of each.
_MOST_EXCERPTS = 2
_EXCERPT_WORDS = 120
# A longer title is a slogan that happens to hold a topic's word.
TITLE_WORDS = 5
# Lines of a page that are searched for sums and names.
_MOST_LINES, _FOOTER_LINES = 500, 30
# A name's role, or a sum's item, is on a line of at most this many words beside it.
_LABEL_WORDS = 10
# Up to 24 it could be a time of day.
_SUM_WITH_CENTS = re.compile(r"(?<![\w.,])(?:2[5-9]|[3-9]\d|\d{3,5})[.,]\d\d(?![.,]?\w| ?%)")
# A round figure, as fees are, which is no year.
_ROUND_FIGURE = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b)\d[\d.,]{1,12}[05]\b")
# In characters: enough for the word that opens a rate's unit.
_UNIT_LENGTH = 30
# Each section's topics of pages, and the word lists of its titles.
_TOPICS = {
    Section.OVERVIEW: (("about",), ()),
    Section.SERVICES: (("services",), ("services_title",)),
    Section.PROCESS: (("process",), ("process_title",)),
    Section.INDUSTRIES: (("industries",), ("industries_title",)),
    Section.TEAM: (("team",), ("team_title",)),
    Section.CLIENTS: (
        ("clients", "cases", "reviews"),
        ("clients_title", "partners_title", "reviews_title"),
    ),
    Section.PRICING: (("pricing",), ("pricing.keywords",)),
    Section.FAQS: (("faq",), ()),
}
# These topics are often told in passing, so a word of theirs in any line is a hint.
_WORDS_IN_PROSE = {
    Section.PROCESS: ("process_word",),
    Section.INDUSTRIES: ("industries_word", "business_word"),
    Section.CLIENTS: ("partners_word",),
}


def find_topic_pages(site: Site) -> Iterator[Fact]:
    """Find, for each section, the best of what speaks against its stock line."""
    for section in _TOPICS:
        for signs in (_pages, _page_sections, _mentions, _markup, _elsewhere, _in_passing):
            found = signs(site, section) if signs is _pages or not site.is_manual else iter(())
            # Two titles or two sums on one page would quote much the same.
            most = _MOST_EXCERPTS if signs is _pages or section is Section.SERVICES else 1
            telling = (x for x in found if x.subject or x.value or x.unconfirmed)
            if best := {x.value or x.source: x for x in islice(telling, most)}:
                yield from best.values()
                break


def _excerpt(
    site: Site, section: Section, reading: Reading, name: str, lines: Iterable[Line]
) -> Fact:
    """The first of the lines, in whole cards, so that no review is parted from its author."""
    lines = list(islice(lines, _MOST_LINES))
    if any(is_filler(line.text, site) for line in lines):
        lines = []
    elif name and section is not Section.TEAM:
        lines = list(takewhile(lambda line: not _is_contact_block(line, site), lines))
    texts = dict(_quotable(site, section, reading, name, lines))
    cards = _fitting(in_cards(texts, reading), texts)
    quoted = [line for card in cards for line in card]
    # Subtitles or a call to act stand by what a script or a picture shows, and say nothing.
    is_bare = all(x.level for x in quoted) or any(is_question(x.text) for x in quoted[:1])
    is_bare &= not any(x.is_prose for x in quoted)
    if name and (len(quoted) == 1 or is_bare) and section in (Section.CLIENTS, Section.PROCESS):
        cards = [[line] for line in quoted if line.words > _LABEL_WORDS]
    # A name between two reviews could be the author of either, so a card is one line.
    rows = (ROW_JOINT.join(texts[line] for line in card) for card in cards)
    evidence = reading.cite(*(texts[line] for card in cards for line in card))
    evidence = evidence or (Evidence(reading.url, name),)
    return Fact(Kind.TOPIC_PAGE, "\n".join(rows), name, group=section, evidence=evidence)


def _fitting(cards: list[list[Line]], texts: dict[Line, str]) -> list[list[Line]]:
    """The first cards that have room, less repeats and a title of what was cut off."""
    kept: list[list[Line]] = []
    seen: set[str] = set()
    room = _EXCERPT_WORDS
    for card in cards:
        own = [texts[line] for line in card]
        # Two reviews may have the same author, but a slider repeats whole ones.
        signs = kept and kept[-1][-1].is_prose and is_signature(card[0])
        if seen.issuperset(own) and not signs:
            continue
        room -= sum(map(word_count, own))
        if room < 0 and kept and not signs:
            break
        kept.append(card)
        seen.update(own)
    while any(not x.is_title for card in kept for x in card) and _is_opener(kept[-1]):
        kept.pop()
    return kept


def _quotable(
    site: Site, section: Section, reading: Reading, name: str, lines: list[Line]
) -> Iterator[tuple[Line, str]]:
    """What to quote of each line: no button, and nothing that a finder has left out."""
    left_out = site.sources.left_out_lines(reading.url)
    for line in lines:
        whole = reading.whole(line)
        if not whole or (whole == line.text and _is_furniture(line, reading, site, section)):
            continue
        text = opening(whole, _EXCERPT_WORDS // 2, most=5)
        is_title = name and line.level and site.is_site_name_in(text)
        if is_title or fold(text) in ("", fold(name)) or line.text in left_out:
            continue
        if without_injections(text) == text and not site.cues.contains("placeholder", text):
            yield line, text


def _is_furniture(line: Line, reading: Reading, site: Site, section: Section) -> bool:
    """A button, a breadcrumb, an avatar's initials or a counter."""
    text, above = line.text, reading.lines[max(0, line.index - 1)].text
    is_arrow = not (fold(text[0]) and fold(text[-1]))
    # A script may count a figure up from 0, and its caption says nothing without it.
    is_caption = digits(above) and not any(map(str.isalpha, above)) and not line.is_title
    return bool(
        (line.is_link and (is_arrow or section is Section.PROCESS))
        or is_action(line, site.cues)
        or "breadcrumb" in line.box.names
        or (line.words <= TITLE_WORDS and site.cues.starts("loading", text))
        or (section is not Section.PRICING and not any(map(str.isalpha, text)))
        or (section is Section.CLIENTS and is_caption and line.words <= TITLE_WORDS)
        or (len(text) <= 2 and text.isupper())
    )


def _is_contact_block(line: Line, site: Site) -> bool:
    """A footer that its markup does not mark starts with an address or a copyright line."""
    is_footer = COPYRIGHT.search(line.text) or find_postal_addresses(line.text, site.cues)
    return bool(is_footer) and not ends_sentence(line.text)


def _is_opener(card: list[Line]) -> bool:
    return all(map(_opens, card)) and not is_signature(card[0])


def _opens(line: Line) -> bool:
    is_heading = bool(line.level) and not (line.is_prose and is_testimonial(line))
    return is_heading or is_question(line.text) or (line.text.isupper() and line.words < 3)


def _hint(section: Section, reading: Reading, text: str, doubt: str) -> Fact:
    evidence = (Evidence(reading.url, text),)
    return Fact(Kind.TOPIC_PAGE, text, group=section, evidence=evidence).doubted(doubt)


def _pages(site: Site, section: Section) -> Iterator[Fact]:
    """Pages that are on the topic."""
    topics = _TOPICS[section][0]
    pages = chain((reading.page for reading in site.about(*topics)), *map(site.in_menu, topics))
    for page in {page.url: page for page in pages}.values():
        reading = site.open(page)
        name = site.name_of(reading)
        # A button such as "Get started" may lead to any page, so the page's own name decides.
        if (named := site.topics_of_name(name)) and named.isdisjoint(topics):
            continue
        is_overview = section is Section.OVERVIEW
        lines = (_statements if is_overview else _own_part)(site, section, reading)
        if section is Section.PRICING and not _speaks_of_prices(site, reading):
            yield _hint(section, reading, name, "may show prices by a script")
        elif (
            section is not Section.PRICING
            and not named
            and site.cues.starts("call_to_action", name)
        ):
            yield _hint(section, reading, name, "is a form that a link on this topic leads to")
        elif _is_on_topic(site, section, name) and (lines or not is_overview):
            yield _excerpt(site, section, reading, link_name(site, reading, *topics), lines)


def _own_part(site: Site, section: Section, reading: Reading) -> list[Line]:
    """A page's lines up to a heading on another topic. A price list's start at its first price."""
    lines, name = reading.content[:_MOST_LINES], site.name_of(reading)
    on_prices = (x for x in lines if x.text != name and _is_on_prices(site, x))
    first = next(on_prices, None) if section is Section.PRICING else None
    if first:
        start = max((x.index for x in lines if x.level and x.index <= first.index), default=0)
        lines = [x for x in lines if x.index >= start]
    lines = lines[:1] + list(takewhile(lambda x: _is_on(x, site, _TOPICS[section][0]), lines[1:]))
    if section is Section.PRICING and not first:
        # "Rooms and rates" may show only rooms.
        is_named = site.topics_of_name(name) == {"pricing"}
        return [x for x in lines if is_named and x.words > _LABEL_WORDS]
    return lines


def _is_on_prices(site: Site, line: Line) -> bool:
    has_word = site.cues.contains("price" if line.is_prose else "charges", line.text)
    return (has_word and not line.is_link) or _has_sum(site, line.text)


def _speaks_of_prices(site: Site, reading: Reading) -> bool:
    """Tell a page of prices from one such as "Book online" that is only a form."""
    if not site.cues.starts("call_to_action", site.name_of(reading)):
        return True
    return any(_has_sum(site, x.text) for x in reading.content[:_MOST_LINES])


def link_name(site: Site, reading: Reading, *topics: str) -> str:
    """A page's name, or a link's text for it if only that names the topic.

    A page's first main heading may be that of one of its parts, or the site's name.
    """
    name = site.name_of(reading)
    links = ((home, x) for home in site.about("home") for x in home.links[:_MOST_LINES])
    labels = (
        link.text
        for home, link in links
        if link.text and (page := site.target(home, link)) and page.url == reading.url
    )
    return next((x for x in chain([name], labels) if site.topics_of_name(x) & {*topics}), name)


def _statements(site: Site, section: Section, reading: Reading) -> list[Line]:
    """What the company says in whole sentences, less its vacancies, teasers and other topics."""
    if "policy" in reading.topics:
        return []
    others = {b for a, b in pairwise(reading.content) if a.is_link and a.level}
    others |= _job_adverts(site, reading)
    topics = ("contact",) if section is Section.OVERVIEW else ("contact", "about")
    for title in (x for x in reading.titles if x.level > 1):
        if any(site.is_name_of(topic, title.text) for topic in topics):
            others.update(section_of(title, reading.lines))
    said = (x for x in own_statements(reading, site) if x not in others)
    return with_titles(dropwhile(lambda line: not stands_alone(line.text, site), said), reading)


def _is_on_topic(site: Site, section: Section, title: str) -> bool:
    """Rule out titles such as "Who we are", "Team building" and "Trusted by industry leaders"."""
    if section is Section.INDUSTRIES:
        return not site.cues.starts("clients_title", title)
    is_other = site.is_name_of("about", title) or site.cues.contains("not_team", title)
    return section is not Section.TEAM or not is_other


def _page_sections(site: Site, section: Section) -> Iterator[Fact]:
    """Parts of the home and about pages that a title or the menu's anchor puts on the topic."""
    topics, titles = _TOPICS[section]
    for reading in site.about("home", "about"):
        # "Care for our clients" may title one of a row of cards, and no section.
        others = _job_adverts(site, reading) | in_rows(reading)
        for title, lines in (x for cue in titles for x in titled(reading, cue, site.cues)):
            if (
                title not in others
                and _is_plain_title(title)
                # A title that its text continues is the start of a sentence.
                and not any(x.text[0].islower() and x.is_prose for x in lines[:1])
                and _is_on_topic(site, section, title.text)
            ):
                is_empty = _heads_nothing(title, reading, site, topics)
                own = [] if is_empty else _up_to_next_part(title, lines, site, topics)
                yield _excerpt(site, section, reading, title.text, own)
        for lines in (x for topic in topics for x in anchored(reading, topic, site.cues)):
            yield _excerpt(site, section, reading, "", lines)


def _heads_nothing(title: Line, reading: Reading, site: Site, topics: tuple[str, ...]) -> bool:
    """Tell whether only pictures or a script stand between a title and the next section's."""
    following = [x for x in reading.lines[title.index + 1 :][:1] if 0 < x.level <= title.level]
    is_parted = sum(image.index == title.index + 1 for image in reading.images) > 1
    # A subtitle shares an element with its title. The next section's title opens one of its own.
    is_parted |= any(_opens_own_part(x, title, reading) for x in following)
    return any(is_parted or site.topics_of_name(x.text) - {*topics} for x in following)


def _opens_own_part(heading: Line, title: Line, reading: Reading) -> bool:
    shared = next(box for box in heading.box.lineage() if box.holds(title) or not box.parent)
    return shared.start < title.index - 2 and card_of(heading, reading).end > heading.index + 1


def _up_to_next_part(
    title: Line, lines: list[Line], site: Site, topics: tuple[str, ...]
) -> list[Line]:
    """A title's lines up to a heading on another topic, or the end of their own section."""
    own = list(takewhile(lambda x: _is_on(x, site, topics), lines))
    texts = [line for line in own if line.is_prose][1:2]
    holders = (x for x in title.box.lineage() for text in texts if x.holds(text))
    part = next((box for box in holders if box.tag in ("section", "article")), None)
    return list(filter(part.holds, own)) if part else own


def _is_on(line: Line, site: Site, topics: tuple[str, ...]) -> bool:
    """Tell whether a line is anything but a heading on another topic."""
    named = site.topics_of_name(line.text) if line.level else frozenset()
    return not named or not named.isdisjoint(topics)


def _job_adverts(site: Site, reading: Reading) -> set[Line]:
    """Return the lines of a page's vacancies, which have a "What we offer" too."""
    return {line for lines in marked(reading, "careers", site.cues) for line in lines}


def _is_plain_title(line: Line) -> bool:
    return bool(line.level) and word_count(line.text) <= TITLE_WORDS and "," not in line.text


def _elsewhere(site: Site, section: Section) -> Iterator[Fact]:
    """Pages, titles and reviews that are too unsure to quote, but may be on the topic."""
    topics, cues = _TOPICS[section]
    for reading in (x for x in site.pages if x.topics.isdisjoint(SMALL_PRINT)):
        longest = _LABEL_WORDS if section in (Section.TEAM, *_WORDS_IN_PROSE) else TITLE_WORDS
        titles = [x for x in reading.content if x.is_title and x.words <= longest]
        lines = [x for x in titles if any(site.cues.contains(cue, x.text) for cue in cues)]
        if section is Section.PROCESS and reading.topics.isdisjoint(("faq", "pricing")):
            lines += signs_of_steps(reading, site)
            # Under "How do I play?" the steps may be told in prose.
            questions = (x for x in reading.content if x.level and is_question(x.text))
            lines += [x for x in questions if site.cues.starts("how_to", x.text)]
        if section is Section.CLIENTS:
            prose = (x for x in reading.content if x.is_prose)
            lines += [x for x in prose if is_testimonial(x) or is_signed(x, reading)]
            lines += [x for x in reading.content if STARS.search(x.text)]
        if section is Section.PRICING and "services" in reading.topics:
            # A shop's or a menu's page that is all but empty is filled by a script or a picture.
            lines += reading.content * (sum(x.words for x in reading.content) <= _LABEL_WORDS)
        if section is Section.PRICING:
            # A price list is often a file or a picture, which is only linked.
            links = (x for x in reading.content if x.is_link and x.words <= _LABEL_WORDS)
            lines += [x for x in links if site.cues.contains("price", x.text)]
            lines += [x for x in reading.content[:_MOST_LINES] if _has_bare_rate(site, x.text)]
        if section is Section.INDUSTRIES:
            # A list of clients or a case study may name them.
            lines += reading.content * bool(reading.topics & {"clients", "cases"})
        if not reading.topics.isdisjoint(topics):
            lines += reading.content
        for line in lines[:1]:
            yield _hint(section, reading, line.text, "may be on this topic")


def _in_passing(site: Site, section: Section) -> Iterator[Fact]:
    """A word of the topic in any page's stored text, or more pages than can be searched."""
    cues = _WORDS_IN_PROSE.get(section, ())
    pages = (x for x in site.every_page() if cues and not site.topics(x) & {"policy", "imprint"})
    # A menu may name a page that is all pictures, such as a wall of sponsors' logos.
    for home in site.about("home"):
        links = (x for x in home.links[:_MOST_LINES] for y in cues if site.cues.contains(y, x.text))
        yield from (_hint(section, home, x.text, "may lead to this topic") for x in links)
    for count, page in enumerate(pages):
        if count == MAX_PAGES:
            yield _hint(section, site.open(page), page.title, "was not searched for this topic")
        for line in plain_text(site.version.markdown(page)).splitlines()[:_MOST_LINES]:
            if any(site.cues.contains(cue, line) for cue in cues):
                text = opening(line, _EXCERPT_WORDS // 2, most=5)
                yield _hint(section, site.open(page), text, "may be on this topic")


def _mentions(site: Site, section: Section) -> Iterator[Fact]:
    """Text that no title puts on the topic: sums, names, reviews, and what the home page says."""
    if section is Section.TEAM:
        yield from _people(site)
    elif section is Section.CLIENTS:
        # Where the team is shown, it is the staff who are quoted.
        pages = (x for x in site.pages if x.topics.isdisjoint({*SMALL_PRINT, "team", "careers"}))
        yield from (_excerpt(site, section, x, "", reviews(x, site)) for x in pages)
    elif section is Section.PRICING:
        yield from sorted(_sums(site), key=lambda fact: (fact.unconfirmed, -len(fact.value)))
    elif section in (Section.OVERVIEW, Section.SERVICES):
        # A company's site says what the company does, even if it has no list of services.
        for reading in site.about("pricing") if section is Section.SERVICES else ():
            yield _excerpt(site, section, reading, site.name_of(reading), ())
        for reading in site.about("home", "about"):
            if lines := _statements(site, section, reading):
                yield _excerpt(site, section, reading, "", lines)
                return
        for reading in site.pages[1:]:
            if not reading.topics:
                yield _hint(section, reading, site.name_of(reading), "may say what is offered")


def _markup(site: Site, section: Section) -> Iterator[Fact]:
    """Links that name the topic and lead to no stored page, and elements with it as a class."""
    for home, topic in product(site.about("home"), _TOPICS[section][0]):
        for link in home.links[:_MOST_LINES]:
            if site.is_name_of(topic, link.text):
                yield _hint(section, home, link.text, "links to a page that was not read")
        for lines in filter(None, classed(home, topic)):
            yield _hint(section, home, lines[0].text, "is marked up as being on this topic")


def _has_sum(site: Site, text: str) -> bool:
    """With no currency, it takes a figure with cents, or one in a short line on a price."""
    if price_sums(text):
        return True
    if _SUM_WITH_CENTS.search(text):
        return True
    is_short = word_count(text) <= _LABEL_WORDS and not is_question(text)
    return is_short and bool(digits(text)) and site.cues.contains("charges", text)


def _has_bare_rate(site: Site, text: str) -> bool:
    """Tell whether a text has a rate with no currency, such as "4,500 per month"."""
    units = (text[x.end() :][:_UNIT_LENGTH] for x in _ROUND_FIGURE.finditer(text))
    return any(site.cues.starts("per_word", x) for x in units)


def _sums(site: Site) -> Iterator[Fact]:
    """Each page's sums, after their items' names. With no word of price they are only a hint."""
    cues = site.cues
    pages = [x for x in site.pages if x.topics.isdisjoint(SMALL_PRINT)]
    for reading in pages:
        heading = ""
        label: list[Line] = []
        lines: list[Line] = []
        for line in reading.content[:_MOST_LINES]:
            heading = line.text if line.level else heading
            is_short = word_count(line.text) <= _LABEL_WORDS
            if not _has_sum(site, line.text):
                label = [line] * is_short if any(map(str.isalpha, line.text)) else label
            elif line.role != "label" and not cues.contains("not_price", f"{heading} {line.text}"):
                lines += [*label * is_short, line]
        text = " ".join(line.text for line in lines)
        # Figures with no currency may be a product's specifications.
        is_price = price_sums(text) and any(
            cues.contains(x, text) for x in ("price", "price_limit")
        )
        # An article's sums may be examples, and those in a biography's prose achievements.
        is_story = "about" in reading.topics and all(x.is_prose for x in lines)
        is_story |= sum(cues.contains("statistic", x.text) for x in lines) > 1
        if is_price and not is_story and (reading.topics or site.is_in_menu(reading.page)):
            yield _excerpt(site, Section.PRICING, reading, "", with_titles(lines, reading))
        elif lines:
            yield _hint(Section.PRICING, reading, lines[-1].text, "may be a price")
    # A post, a policy or a folded answer is no source of prices, but shows that the site has some.
    read = {reading.url for reading in pages if "faq" not in reading.topics}
    for page in islice((x for x in site.every_page() if x.url not in read), MAX_PAGES):
        if site.topics(page) & {*SMALL_PRINT, "faq"} and price_sums(site.version.markdown(page)):
            yield _hint(Section.PRICING, site.open(page), page.title, "may name a price")
            return


def _people(site: Site) -> Iterator[Fact]:
    """Lines with a known name and a role, then hints at anything that may introduce a person."""
    cues = site.cues
    for reading in site.about("home", "about", "contact"):
        lines = [x for x in reading.content[:_MOST_LINES] if cues.contains("role", x.text)]
        lines = [
            x for x in lines if not (is_testimonial(x) or cues.contains("third_party", x.text))
        ]
        lines = [x for x in lines if x.words <= 2 * _LABEL_WORDS and not x.is_link]
        # A street may be named after a Baker.
        lines = [x for x in lines if not cues.starts("street", x.text.lstrip("0123456789, "))]
        named = [x for x in lines if any(find_names(x.text, cues))]
        yield _excerpt(site, Section.TEAM, reading, "", named)
    for reading in site.pages:
        lines = [x for x in reading.content[:_MOST_LINES] if not is_testimonial(x)]
        is_own_page = not reading.topics.isdisjoint(("home", "about", "contact", "imprint"))
        pairs = zip(lines, [*lines[1:], *lines[-1:]], strict=True)
        named = [x for x, following in pairs if _may_name(x, following, site, is_own_page)]
        footer = (x for x in reading.lines[-_FOOTER_LINES:] if x.box.zone == "footer")
        named += [x for x in footer if cues.pattern("honorific").search(x.text)]
        yield from (_hint(Section.TEAM, reading, x.text, "may name a person") for x in named)
        # A visitor may be able to open a part of the page that is closed at first.
        for line in reading.lines[:_MOST_LINES]:
            if line.box.hidden and line.level and cues.contains("team_title", line.text):
                yield _hint(Section.TEAM, reading, line.text, "may be on this topic")


def _may_name(line: Line, following: Line, site: Site, is_own_page: bool) -> bool:
    """Tell whether a line has a name: any beside a role, or a known one on the company's pages."""
    cues, text = site.cues, line.text
    if cues.contains("third_party", text) or cues.starts("street", text):
        return False
    is_short = line.words <= TITLE_WORDS
    is_alone = is_short and bool(person_name(text, cues))
    is_known = (is_alone and is_known_name(text, cues)) or any(find_names(text, cues))
    # A rare name shows by the text below it, which starts with the given name.
    is_known |= is_alone and following.is_prose and following.text.startswith(f"{text.split()[0]} ")
    has_given_name = is_short and is_known_name(text.strip(" ,").rpartition(", ")[2], cues)
    below = [following] * ((is_alone or has_given_name) and following.words <= _LABEL_WORDS)
    if any(_speaks_of_a_person(site, x.text) for x in (line, *below)):
        # Where no capitals mark a name, a role on a short line is all that shows.
        is_unmarked = line.words <= _LABEL_WORDS and UNSPACED_RUN.search(text)
        return bool(is_known or is_alone or has_given_name or is_unmarked)
    return (is_own_page and is_known) or (has_given_name and "," in text)


def _speaks_of_a_person(site: Site, text: str) -> bool:
    patterns = map(site.cues.pattern, ("honorific", "introduces", "officers", "i_am"))
    return site.cues.contains("role", text) or any(x.search(text) for x in patterns)
