"""Finds hints that a site speaks of a topic, which are too weak to quote.

A hint is a doubted `topic_page` fact. Its section then says that none was found, and does not
claim that the site has nothing.
"""

import re
from collections.abc import Iterator
from itertools import islice, product

from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.finders.customers import STARS
from kbcrawler.company.finders.overview import is_signed
from kbcrawler.company.finders.person_names import find_names, is_known_name, person_name
from kbcrawler.company.finders.process import signs_of_steps
from kbcrawler.company.reading.outline import classed, is_testimonial
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import spellings
from kbcrawler.company.shape import Section
from kbcrawler.html.layout import Line
from kbcrawler.text.normalize import UNSPACED_RUN, digits
from kbcrawler.text.sentences import is_question, sentences

SMALL_PRINT = {"post", "policy", "imprint"}
# A longer title is a slogan that happens to hold a topic's word.
TITLE_WORDS = 5
# A name's role, or a sum's item, is on a line of at most this many words beside it.
LABEL_WORDS = 10
# Lines of a page that are searched for sums and names.
MOST_LINES, _FOOTER_LINES = 500, 30
_FEW_PAGES = 12
# A round figure, as fees are, which is no year.
_ROUND_FIGURE = re.compile(r"(?<![\w.,])(?!(?:19|20)\d\d\b)\d[\d.,]{1,12}[05]\b")
# Tens of thousands, with no word for what is counted.
_MYRIADS = re.compile(r"\d[万萬](?![\d\u4e00-\u9fff])")
# A relative link, to no file but a page.
_OWN_PAGE = re.compile(r"(?:\.?/)?[\w%-][\w%/-]*(?:\.html?|\.php)?")
# In characters: enough for the word that opens a rate's unit.
_UNIT_LENGTH = 30
# Each section's topics of pages, and the word lists of its titles.
SECTION_TOPICS = {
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
    Section.TEAM: ("role", "team_title"),
    Section.CLIENTS: ("partners_word",),
    Section.PRICING: ("charges",),
}


def find_hints(site: Site, section: Section) -> Iterator[Fact]:
    """Yield the signs that a site may speak of a section's topic, the most telling first."""
    for signs in (_people, _markup, _elsewhere, _in_passing, _unread):
        yield from signs(site, section)


def hint(section: Section, reading: Reading, text: str, doubt: str) -> Fact:
    """Make a hint of a page's text. `doubt` completes the sentence that `audit` shows."""
    evidence = (Evidence(reading.url, text),)
    return Fact(Kind.TOPIC_PAGE, text, group=section, evidence=evidence).doubted(doubt)


def _people(site: Site, section: Section) -> Iterator[Fact]:
    """Anything that may introduce a person."""
    cues = site.cues
    for reading in site.pages if section is Section.TEAM else ():
        lines = [x for x in reading.content[:MOST_LINES] if not is_testimonial(x)]
        is_own_page = not reading.topics.isdisjoint(("home", "about", "contact", "imprint"))
        pairs = zip(lines, [*lines[1:], *lines[-1:]], strict=True)
        named = [x for x, following in pairs if _may_name(x, following, site, is_own_page)]
        footer = [x for x in reading.lines[-_FOOTER_LINES:] if x.box.zone == "footer" or x.repeated]
        named += [x for x in footer if cues.pattern("honorific").search(x.text)]
        named += [x for x in footer if reading is site.home and _may_name(x, x, site, True)]
        yield from (hint(Section.TEAM, reading, x.text, "may name a person") for x in named)
        # Where one person speaks, the site is about them.
        own = [x for x in lines if x.is_prose and cues.contains("singular", x.text)]
        if own[1:] and reading.topics <= {"home", "about"}:
            yield hint(Section.TEAM, reading, own[0].text, "may present a person")
        # A visitor may be able to open a part of the page that is closed at first.
        for line in reading.lines[:MOST_LINES]:
            if line.box.hidden and line.level and cues.contains("team_title", line.text):
                yield hint(Section.TEAM, reading, line.text, "may be on this topic")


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
    below = [following] * ((is_alone or has_given_name) and following.words <= LABEL_WORDS)
    if any(_speaks_of_a_person(site, x.text) for x in (line, *below)):
        # Where no capitals mark a name, a role on a short line is all that shows.
        is_unmarked = line.words <= LABEL_WORDS and UNSPACED_RUN.search(text)
        return bool(is_known or is_alone or has_given_name or is_unmarked)
    return (is_own_page and is_known) or (has_given_name and "," in text)


def _speaks_of_a_person(site: Site, text: str) -> bool:
    patterns = map(site.cues.pattern, ("honorific", "introduces", "officers", "i_am"))
    return site.cues.contains("role", text) or any(x.search(text) for x in patterns)


def _markup(site: Site, section: Section) -> Iterator[Fact]:
    """Links that name the topic and lead to no stored page, and elements with it as a class."""
    for home, topic in product(site.about("home"), SECTION_TOPICS[section][0]):
        for link in home.links[:MOST_LINES]:
            if site.is_name_of(topic, link.text):
                yield hint(section, home, link.text, "links to a page that was not read")
        for lines in filter(None, classed(home, topic)):
            yield hint(section, home, lines[0].text, "is marked up as being on this topic")


def _elsewhere(site: Site, section: Section) -> Iterator[Fact]:
    """Pages, titles and reviews that are too unsure to quote, but may be on the topic."""
    topics, cues = SECTION_TOPICS[section]
    for reading in (x for x in site.pages if x.topics.isdisjoint(SMALL_PRINT)):
        is_free = section in _WORDS_IN_PROSE and section is not Section.PRICING
        longest = LABEL_WORDS if is_free else TITLE_WORDS
        titles = [x for x in reading.content if x.is_title and x.words <= longest]
        lines = [x for x in titles if _has_word(x.text, cues, site)]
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
            lines += reading.content * (sum(x.words for x in reading.content) <= LABEL_WORDS)
        if section is Section.PRICING:
            # A price list is often a file or a picture, which is only linked.
            links = (x for x in reading.content if x.is_link and x.words <= LABEL_WORDS)
            lines += [x for x in links if site.cues.contains("price", x.text)]
            lines += [x for x in reading.content[:MOST_LINES] if _has_bare_rate(site, x.text)]
        if section is Section.INDUSTRIES:
            # A list of clients or a case study may name them.
            lines += reading.content * bool(reading.topics & {"clients", "cases"})
        if not reading.topics.isdisjoint(topics):
            lines += reading.content
        for line in lines[:1]:
            yield hint(section, reading, line.text, "may be on this topic")


def _has_bare_rate(site: Site, text: str) -> bool:
    """Tell whether a text has a rate with no currency, such as "4,500 per month" or "35万"."""
    units = (text[x.end() :][:_UNIT_LENGTH] for x in _ROUND_FIGURE.finditer(text))
    return any(site.cues.starts("per_word", x) for x in units) or bool(_MYRIADS.search(text))


def _in_passing(site: Site, section: Section) -> Iterator[Fact]:
    """A word of the topic in any line, or in a menu's link to a page that may be all pictures."""
    cues = _WORDS_IN_PROSE.get(section, ())
    pages = list(islice(site.every_page(), _FEW_PAGES + 1)) if cues else []
    # Of a small site, the posts are read too.
    readings = site.pages if pages[_FEW_PAGES:] else map(site.open, pages)
    for reading in (x for x in readings if x.topics.isdisjoint(("policy", "imprint"))):
        for line in (reading.lines if reading is site.home else reading.content)[:MOST_LINES]:
            for text in sentences(line.text) if _has_word(line.text, cues, site) else ():
                # Prose speaks of "fair prices" without having any.
                is_vague = section is Section.PRICING and line.is_prose and not digits(text)
                if _has_word(text, cues, site) and not is_vague:
                    yield hint(section, reading, text, "may be on this topic")


def _unread(site: Site, section: Section) -> Iterator[Fact]:
    """Yield the menu's links to missing pages, which may have prices or people."""
    for home in site.about("home") if section in (Section.TEAM, Section.PRICING) else ():
        for link in home.links[:MOST_LINES]:
            path = link.href.partition("#")[0]
            is_page = link.box.zone == "menu" and link.text and _OWN_PAGE.fullmatch(path)
            is_missing = is_page and not any(map(site.version.page, spellings(home.url, path)))
            if is_missing and not site.topics_of_name(link.text):
                yield hint(section, home, link.text, "links to a page that was not read")


def _has_word(text: str, cues: tuple[str, ...], site: Site) -> bool:
    return any(site.cues.contains(cue, text) for cue in cues)
