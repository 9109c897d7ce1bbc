"""Finds the additional notes, and what to quote in a section for which no facts were found.

A section's stock line claims that the site has nothing on the topic. A `topic_page` fact speaks
against that claim: it names a page and quotes it. One that is doubted is too weak to quote, and
the section then only says that none was found.
"""

import heapq
import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice, pairwise, product

from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.finders.overview import informative, is_signed, own_statements, stands_alone
from kbcrawler.company.finders.person_names import find_names, is_known_name, person_name
from kbcrawler.company.finders.process import signs_of_steps
from kbcrawler.company.reading.outline import (
    anchored,
    classed,
    is_action,
    is_statement,
    is_testimonial,
    marked,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import groups_in
from kbcrawler.company.reading.site import MAX_PAGES, Site
from kbcrawler.company.shape import Section
from kbcrawler.content.prompt_injection import without_injections
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import UNSPACED_RUN, digits, fold
from kbcrawler.text.sentences import is_question, opening
from kbcrawler.text.topics import title_parts, topics_at_ends
from kbcrawler.text.words import word_count

_SMALL_PRINT = {"post", "policy", "imprint"}
_LATEST_POSTS = 3
_MOST_POLICIES = 6
# A section quotes at most this many pages, and this many words of each.
_MOST_EXCERPTS = 2
_EXCERPT_WORDS = 120
# A longer title is a slogan that happens to hold a topic's word.
_TITLE_WORDS = 5
# Lines of a page that are searched for sums and names.
_MOST_LINES, _FOOTER_LINES = 500, 30
# A name's role, or a sum's item, is on a line of at most this many words beside it.
_LABEL_WORDS = 10
# Up to 24 it could be a time of day.
_SUM_WITH_CENTS = re.compile(r"(?<![\w.,])(?:2[5-9]|[3-9]\d|\d{3,5})[.,]\d\d(?![.,]?\w| ?%)")
_STARS = re.compile(r"(?:[★⭐]\W?){4}")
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
    Section.PROCESS: "process_word",
    Section.INDUSTRIES: "industries_word",
    Section.CLIENTS: "partners_word",
}


def _link(group: str, page: Page, name: str) -> Fact:
    return Fact(Kind.NOTE, subject=name, group=group, evidence=(Evidence(page.url, name),))


def _said_under(site: Site, cue: str) -> Iterator[Fact]:
    """What a section lists or opens with, under the site's own title for it."""
    for reading in site.about("about", "home"):
        found = list(titled(reading, cue, site.cues))
        for title, section in found:
            if (
                not title.level
                # Repeated, it is a field of each person's or product's card.
                or sum(x.text == title.text for x, _ in found) > 1
                or title.words > _TITLE_WORDS
                or title.text.endswith("?")
                or site.cues.contains("gift", title.text)
            ):
                continue
            # Below a row of logos comes the next section.
            near = [x for x in section[:2] if x.index - title.index <= 2]
            groups = (x for x in groups_in(section, reading)[:1] if x.records[0].title in near)
            titles = (x.title for group in groups for x in group.records if not x.body)
            listed = [unbulleted(x.text) for x in titles if not is_action(x, site.cues)]
            prose = [
                x.text
                for x in section[:1]
                if x.index == title.index + 1 and is_statement(x, site.cues)
            ]
            for text in filter(None, listed[:10] or [informative(x, site, 70, 3) for x in prose]):
                yield Fact(Kind.NOTE, text, group=title.text, evidence=reading.cite(text))


def find_notes(site: Site) -> Iterator[Fact]:
    """Find awards, guarantees, policies, jobs and posts. A note with no value links its page."""
    yield from _said_under(site, "awards_title")
    yield from _said_under(site, "guarantee_title")
    for reading in site.about("policy")[:_MOST_POLICIES]:
        # A footer's "Privacy" may lead to a page of another kind.
        if site.topics_of_name(site.name_of(reading)) <= _SMALL_PRINT:
            yield _link("Policies", reading.page, _policy_name(site, reading))
    for page in site.in_menu("careers")[:1]:
        yield _link("Jobs", page, site.name_of(site.open(page)))
    posts = (page for page in site.every_page() if page.kind == "post" and page.published)
    latest = heapq.nlargest(2 * _LATEST_POSTS, posts, key=lambda page: page.published or "")
    for page in islice((x for x in latest if _is_article(site, x)), _LATEST_POSTS):
        if name := _post_name(site, page):
            yield _link("Recent Posts", page, name)


def _post_name(site: Site, page: Page) -> str:
    """The first part of its title that the home page's title lacks."""
    shared = title_parts(site.home.title) if site.home else []
    return next((x for x in title_parts(page.title) if x not in shared), "")


def _policy_name(site: Site, reading: Reading) -> str:
    """The page's name, or a title in it if that is only the site's long title."""
    name = _link_name(site, reading, "policy")
    titles = (x.text for x in reading.titles[:3] if not site.is_name_of("policy", name))
    return next((x for x in titles if "policy" in topics_at_ends(x, site.cues)), name)


def _is_article(site: Site, page: Page) -> bool:
    """A blog's software also dates its sample posts, its lists, and pages such as "Contact"."""
    if site.topics(page) != {"post"} or site.topics_of_name(_post_name(site, page)):
        return False
    return not site.cues.contains("theme_text", site.version.markdown(page))


def find_topic_pages(site: Site) -> Iterator[Fact]:
    """Find, for each section, the best of what speaks against its stock line."""
    for section in _TOPICS:
        for signs in (_pages, _page_sections, _mentions, _markup, _elsewhere):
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
    """The first of the lines, without buttons and without what a finder has left out."""
    cues, lines = site.cues, list(islice(lines, _MOST_LINES))
    left_out = site.sources.left_out_lines(reading.url)
    is_sample = any(cues.contains("theme_text", line.text) for line in lines)
    quoted: dict[str, Line] = {}
    room = _EXCERPT_WORDS
    for line in () if is_sample else lines:
        text = opening(line.text, _EXCERPT_WORDS // 2, most=5)
        is_arrow = line.is_link and not (fold(line.text[0]) and fold(line.text[-1]))
        is_furniture = is_arrow or is_action(line, cues) or "breadcrumb" in line.box.names
        is_counter = section is not Section.PRICING and not any(map(str.isalpha, text))
        is_furniture |= len(text) <= 2 and text.isupper()  # an avatar's initials
        is_furniture |= section is Section.PROCESS and line.is_link
        is_furniture |= bool(name and line.level and site.is_site_name_in(text))
        if is_furniture or is_counter or fold(text) in ("", fold(name)) or line.text in left_out:
            continue
        if (room := room - word_count(text)) < 0:
            break
        if without_injections(text) == text and not cues.contains("placeholder", text):
            quoted[text] = line
    # A title at the end is that of the next section, or of a text that was cut off.
    while any(not x.is_title for x in quoted.values()) and _is_opener([*quoted.values()][-1]):
        quoted.popitem()
    # Subtitles or a call to act stand by what a script or a picture shows, and say nothing.
    is_bare = all(x.level for x in quoted.values()) or any(map(is_question, list(quoted)[:1]))
    is_bare &= not any(x.is_prose for x in quoted.values())
    if name and (len(quoted) == 1 or is_bare) and section in (Section.CLIENTS, Section.PROCESS):
        quoted = {text: line for text, line in quoted.items() if line.words > _LABEL_WORDS}
    evidence = reading.cite(*quoted) or (Evidence(reading.url, name),)
    return Fact(Kind.TOPIC_PAGE, "\n".join(quoted), name, group=section, evidence=evidence)


def _is_opener(line: Line) -> bool:
    return bool(line.level) or is_question(line.text) or (line.text.isupper() and line.words < 3)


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
        lines = reading.content
        if section is Section.OVERVIEW:
            lines = _statements(site, reading)
        if section is Section.PRICING and not _speaks_of_prices(site, reading):
            yield _hint(section, reading, name, "may show prices by a script")
        elif _is_on_topic(site, section, name) and (lines or section is not Section.OVERVIEW):
            yield _excerpt(site, section, reading, _link_name(site, reading, *topics), lines)


def _speaks_of_prices(site: Site, reading: Reading) -> bool:
    """Tell a page of prices from one such as "Book online" that is only a form."""
    if not site.cues.starts("call_to_action", site.name_of(reading)):
        return True
    return any(_has_sum(site, x.text) for x in reading.content[:_MOST_LINES])


def _link_name(site: Site, reading: Reading, *topics: str) -> str:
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


def _statements(site: Site, reading: Reading) -> list[Line]:
    """What the company says in whole sentences, less its vacancies and teasers."""
    others = {b for a, b in pairwise(reading.content) if a.is_link and a.level}
    others |= _job_adverts(site, reading)
    said = (x for x in own_statements(reading, site) if x not in others)
    return list(dropwhile(lambda line: not stands_alone(line.text, site), said))


def _is_on_topic(site: Site, section: Section, title: str) -> bool:
    """Rule out titles that need not present the team, as "Who we are" and "Team building"."""
    is_other = site.is_name_of("about", title) or site.cues.contains("not_team", title)
    return section is not Section.TEAM or not is_other


def _page_sections(site: Site, section: Section) -> Iterator[Fact]:
    """Parts of the home and about pages that a title or the menu's anchor puts on the topic."""
    topics, titles = _TOPICS[section]
    for reading in site.about("home", "about"):
        adverts = _job_adverts(site, reading)
        for title, lines in (x for cue in titles for x in titled(reading, cue, site.cues)):
            if (
                title not in adverts
                and _is_plain_title(title)
                # A title that its text continues is the start of a sentence.
                and not any(x.text[0].islower() and x.is_prose for x in lines[:1])
                and _is_on_topic(site, section, title.text)
            ):
                yield _excerpt(site, section, reading, title.text, lines)
        for lines in (x for topic in topics for x in anchored(reading, topic, site.cues)):
            yield _excerpt(site, section, reading, "", lines)


def _job_adverts(site: Site, reading: Reading) -> set[Line]:
    """Return the lines of a page's vacancies, which have a "What we offer" too."""
    return {line for lines in marked(reading, "careers", site.cues) for line in lines}


def _is_plain_title(line: Line) -> bool:
    return bool(line.level) and word_count(line.text) <= _TITLE_WORDS and "," not in line.text


def _elsewhere(site: Site, section: Section) -> Iterator[Fact]:
    """Pages, titles and reviews that are too unsure to quote, but may be on the topic."""
    topics, cues = _TOPICS[section]
    for reading in (x for x in site.pages if x.topics.isdisjoint(_SMALL_PRINT)):
        longest = _LABEL_WORDS if section in _WORDS_IN_PROSE else _TITLE_WORDS
        titles = [x for x in reading.content if x.is_title and x.words <= longest]
        lines = [x for x in titles if any(site.cues.contains(cue, x.text) for cue in cues)]
        if word := _WORDS_IN_PROSE.get(section):
            lines += [x for x in reading.content[:_MOST_LINES] if site.cues.contains(word, x.text)]
        if section is Section.PROCESS and reading.topics.isdisjoint(("faq", "pricing")):
            lines += signs_of_steps(reading, site)
            # Under "How do I play?" the steps may be told in prose.
            questions = (x for x in reading.content if x.level and is_question(x.text))
            lines += [x for x in questions if site.cues.starts("how_to", x.text)]
        if section is Section.CLIENTS:
            prose = (x for x in reading.content if x.is_prose)
            lines += [x for x in prose if is_testimonial(x) or is_signed(x, reading)]
            lines += [x for x in reading.content if _STARS.search(x.text)]
        if section is Section.PRICING and "services" in reading.topics:
            # A shop's or a menu's page that is all but empty is filled by a script or a picture.
            lines += reading.content * (sum(x.words for x in reading.content) <= _LABEL_WORDS)
        if section is Section.PRICING:
            # A price list is often a file or a picture, which is only linked.
            links = (x for x in reading.content if x.is_link and x.words <= _LABEL_WORDS)
            lines += [x for x in links if site.cues.contains("price", x.text)]
        if section is Section.INDUSTRIES:
            # A list of clients or a case study may name them.
            lines += reading.content * bool(reading.topics & {"clients", "cases"})
        if not reading.topics.isdisjoint(topics):
            lines += reading.content
        for line in lines[:1]:
            yield _hint(section, reading, line.text, "may be on this topic")


def _mentions(site: Site, section: Section) -> Iterator[Fact]:
    """Text that no title puts on the topic: sums, names, and what the home page says."""
    if section is Section.TEAM:
        yield from _people(site)
    elif section is Section.PRICING:
        yield from sorted(_sums(site), key=lambda fact: (fact.unconfirmed, -len(fact.value)))
    elif section in (Section.OVERVIEW, Section.SERVICES):
        # A company's site says what the company does, even if it has no list of services.
        for reading in site.about("pricing") if section is Section.SERVICES else ():
            yield _excerpt(site, section, reading, site.name_of(reading), ())
        for reading in site.about("home", "about"):
            if lines := _statements(site, reading):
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


def _sums(site: Site) -> Iterator[Fact]:
    """Each page's sums, after their items' names. With no word of price they are only a hint."""
    cues = site.cues
    pages = [x for x in site.pages if x.topics.isdisjoint(_SMALL_PRINT)]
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
        if is_price and not is_story and (reading.topics or site.is_in_menu(reading.page)):
            yield _excerpt(site, Section.PRICING, reading, "", dict.fromkeys(lines))
        elif lines:
            yield _hint(Section.PRICING, reading, lines[-1].text, "may be a price")
    # A post, a policy or a folded answer is no source of prices, but shows that the site has some.
    read = {reading.url for reading in pages if "faq" not in reading.topics}
    for page in islice((x for x in site.every_page() if x.url not in read), MAX_PAGES):
        if site.topics(page) & {*_SMALL_PRINT, "faq"} and price_sums(site.version.markdown(page)):
            yield _hint(Section.PRICING, site.open(page), page.title, "may name a price")
            return


def _people(site: Site) -> Iterator[Fact]:
    """Names beside a role, or else a hint at anything that may introduce a person."""
    cues = site.cues
    hints = []
    for reading in site.pages:
        named: list[Line] = []
        lines = [x for x in reading.content[:_MOST_LINES] if not is_testimonial(x)]
        for line, following in zip(lines, [*lines[1:], *lines[-1:]], strict=True):
            is_first_name = line.words == 1 and is_known_name(line.text, cues)
            is_alone = line.words <= _TITLE_WORDS and person_name(line.text, cues)
            is_known = is_alone and is_known_name(line.text, cues)
            is_known = is_known or any(find_names(line.text, cues))
            # A rare name shows by the text below it, which starts with the given name.
            first = f"{line.text.partition(' ')[0]} "
            is_known = is_known or (
                is_alone and following.is_prose and following.text.startswith(first)
            )
            role = (
                [following]
                if (is_alone or is_first_name) and following.words <= _LABEL_WORDS
                else []
            )
            has_role = any(_speaks_of_a_person(site, x.text) for x in (line, *role))
            if cues.contains("third_party", line.text) or cues.starts("street", line.text):
                continue
            # Where no capitals mark a name, a role on a short line is all that shows.
            is_unmarked = line.words <= _LABEL_WORDS and UNSPACED_RUN.search(line.text)
            is_own_page = not reading.topics.isdisjoint(("home", "about", "contact", "imprint"))
            if has_role and (is_known or is_alone) and is_own_page:
                named += [line, *role]
            elif (has_role and (is_known or role or is_alone or is_unmarked)) or (
                is_known and is_own_page
            ):
                hints.append(_hint(Section.TEAM, reading, line.text, "may name a person"))
        if named:
            yield _excerpt(site, Section.TEAM, reading, "", named)
        hints += _team_hints(site, reading, lines)
    yield from hints


def _team_hints(site: Site, reading: Reading, lines: list[Line]) -> Iterator[Fact]:
    """Yield a signature under a page's `lines`, a titled name in its footer, and a closed team."""
    cues = site.cues
    footer = (x for x in reading.lines[-_FOOTER_LINES:] if x.box.zone == "footer")
    naming = [x for x in lines[-1:] if _is_signature(x, site)]
    naming += [x for x in footer if cues.pattern("honorific").search(x.text)]
    for line in naming:
        yield _hint(Section.TEAM, reading, line.text, "may name a person")
    # A visitor may be able to open a part of the page that is closed at first.
    for line in reading.lines[:_MOST_LINES]:
        if line.box.hidden and line.level and cues.contains("team_title", line.text):
            yield _hint(Section.TEAM, reading, line.text, "may be on this topic")


def _is_signature(line: Line, site: Site) -> bool:
    """Tell whether a line closes a text with a name, as "Best wishes, Ann" does."""
    greeting, _, name = line.text.rpartition(", ")
    return bool(greeting) and line.words <= _TITLE_WORDS and is_known_name(name, site.cues)


def _speaks_of_a_person(site: Site, text: str) -> bool:
    patterns = map(site.cues.pattern, ("honorific", "introduces", "officers", "i_am"))
    return site.cues.contains("role", text) or any(x.search(text) for x in patterns)
