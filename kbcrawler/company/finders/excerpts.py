"""Finds what to quote in a section for which no facts were found.

A section's stock line claims that the site has nothing on the topic. A `topic_page` fact speaks
against that claim: it names a page and quotes it. With nothing to quote, a hint may do so.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, groupby, islice, pairwise, takewhile

from kbcrawler.company.facts import ROW_JOINT, Evidence, Fact, Kind
from kbcrawler.company.finders.customers import reviews
from kbcrawler.company.finders.overview import (
    is_filler,
    is_sidetrack,
    is_signature,
    own_statements,
    stands_alone,
)
from kbcrawler.company.finders.person_names import find_names
from kbcrawler.company.finders.topic_hints import (
    LABEL_WORDS,
    MOST_LINES,
    SECTION_TOPICS,
    SMALL_PRINT,
    TITLE_WORDS,
    find_hints,
    hint,
)
from kbcrawler.company.reading.cards import card_of, in_cards, in_rows, with_titles
from kbcrawler.company.reading.outline import (
    anchored,
    is_action,
    is_testimonial,
    marked,
    section_of,
    titled,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import MAX_PAGES, Site
from kbcrawler.company.shape import Section
from kbcrawler.company.sources import is_source
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.content.prompt_injection import without_injections
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.money import price_sums
from kbcrawler.text.normalize import digits, fold
from kbcrawler.text.sentences import ends_sentence, is_question, opening, sentences
from kbcrawler.text.words import word_count

# A section quotes at most this many pages, and this many words of each.
_MOST_EXCERPTS = 2
_EXCERPT_WORDS = 120
_HEADLINE_LINES = 3
# The initial in a round picture, before the name that it is of.
_AVATAR = re.compile(r"^([A-Z]) (?=\1[a-z])")
_BREADCRUMB = re.compile(r" [>›»/\\] ")
# Up to 24 it could be a time of day.
_SUM_WITH_CENTS = re.compile(r"(?<![\w.,])(?:2[5-9]|[3-9]\d|\d{3,5})[.,]\d\d(?![.,]?\w| ?%)")


def find_topic_pages(site: Site) -> Iterator[Fact]:
    """Find, for each section, the best of what speaks against its stock line."""
    for section in SECTION_TOPICS:
        for signs in (_pages, _page_sections, _mentions, find_hints):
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
    lines = list(islice(lines, MOST_LINES))
    if filler := [x for x in lines if is_filler(x.text, site)]:
        if name and section is Section.CLIENTS and all(x in filler for x in lines if x.is_prose):
            return hint(section, reading, name, "has only a theme's sample text")
        lines = []
    elif (name and section is not Section.TEAM) or section is Section.OVERVIEW:
        lines = list(takewhile(lambda line: not _is_contact_block(line, site), lines))
    # What every page repeats after a section's own lines is a footer that no markup marks.
    if lines and not lines[0].repeated:
        lines = list(takewhile(lambda line: not line.repeated, lines))
    texts = dict(_quotable(site, section, reading, name, lines))
    # A label says nothing without the buttons or the figure that it stands before.
    shown = {line.index for line in texts}
    texts = {x: y for x, y in texts.items() if y[-1] not in ":：" or x.index + 1 in shown}
    cards = _fitting(in_cards(texts, reading), texts)
    if section is Section.CLIENTS:
        cards = [x for x in cards if _may_tell_of_clients(x, reading, site)]
    quoted = [line for card in cards for line in card]
    # Subtitles or a call to act stand by what a script or a picture shows, and say nothing.
    is_bare = all(x.level for x in quoted) or any(is_question(x.text) for x in quoted[:1])
    is_bare &= not any(x.is_prose for x in quoted)
    if name and (len(quoted) == 1 or is_bare) and section in (Section.CLIENTS, Section.PROCESS):
        cards = [[line] for line in quoted if line.words > LABEL_WORDS]
    # A button such as "Get started" may lead to the contact details.
    if not name and section is Section.PROCESS and not any(x.is_prose for x in quoted):
        cards = []
    # A name between two reviews could be the author of either, so a card is one line.
    rows = (ROW_JOINT.join(texts[line] for line in card) for card in cards)
    evidence = reading.cite(*(texts[line] for card in cards for line in card))
    evidence = evidence or (Evidence(reading.url, name),)
    return Fact(Kind.TOPIC_PAGE, "\n".join(rows), name, group=section, evidence=evidence)


def _may_tell_of_clients(card: list[Line], reading: Reading, site: Site) -> bool:
    """Rule out a call to the reader, and the bare tags of a gallery of projects."""
    if any(map(is_testimonial, card)) or is_signature(card[0]):
        return True
    is_call = site.cues.contains("contact_call", sentences(card[0].text)[0])
    is_call |= is_question(sentences(card[0].text)[0])
    return not is_call and ("cases" not in reading.topics or any(x.is_prose for x in card))


def _fitting(cards: list[list[Line]], texts: dict[Line, str]) -> list[list[Line]]:
    """The first cards that have room, less repeats and a title of what was cut off."""
    kept: list[list[Line]] = []
    seen: set[str] = set()
    room = _EXCERPT_WORDS
    for card in cards:
        own = [texts[line] for line in card]
        # Two reviews may have the same author, but a slider repeats whole ones.
        signs = kept and kept[-1][-1].is_prose and is_signature(card[0])
        told = [texts[line] for line in card if line.is_prose]
        if seen.issuperset(told or own) and not signs:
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
        if text != whole and whole[0] in '"“„«' and whole[-1] in '"”“»':
            text += f" …{whole[-1]}"
        text = text if line.is_prose else _AVATAR.sub("", text)
        is_title = name and line.level and site.is_site_name_in(text)
        # A second name of the topic, such as "Client reviews" on the page "Testimonials".
        is_title = is_title or (name and line in lines[:2] and _names_topic(line, site, section))
        if is_title or fold(text) in ("", fold(name)) or line.text in left_out:
            continue
        if without_injections(text) == text and not site.cues.contains("placeholder", text):
            yield line, text


def _names_topic(line: Line, site: Site, section: Section) -> bool:
    topics, titles = SECTION_TOPICS[section]
    is_named = site.topics_of_name(line.text) & {*topics}
    is_label = line.words <= TITLE_WORDS and not digits(line.text)
    is_titled = any(site.cues.contains(cue, line.text) for cue in titles)
    return section is Section.CLIENTS and is_label and bool(is_named or is_titled)


def _is_furniture(line: Line, reading: Reading, site: Site, section: Section) -> bool:
    """A button, a menu, a breadcrumb, an avatar's initials or a counter."""
    text, above = line.text, reading.lines[max(0, line.index - 1)].text
    is_arrow = not (fold(text[0]) and fold(text[-1]))
    # A script may count a figure up from 0, and its caption says nothing without it.
    is_caption = digits(above) and not any(map(str.isalpha, above)) and not line.is_title
    return bool(
        (line.is_link and (is_arrow or section is Section.PROCESS))
        or is_action(line, site.cues)
        or "breadcrumb" in line.box.names
        or (line.is_link and len(line.links) > 2)
        or (bool(line.links) and not line.is_prose and _BREADCRUMB.search(text))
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


def _pages(site: Site, section: Section) -> Iterator[Fact]:
    """Pages that are on the topic."""
    topics = SECTION_TOPICS[section][0]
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
            yield hint(section, reading, name, "may show prices by a script")
        elif section is not Section.PRICING and _is_form(site, reading, name):
            yield hint(section, reading, name, "is a form that a link on this topic leads to")
        elif _is_on_topic(site, section, name) and (lines or not is_overview):
            yield _excerpt(site, section, reading, link_name(site, reading, *topics), lines)


def _is_form(site: Site, reading: Reading, name: str) -> bool:
    """Tell whether a page bears a button's name, or has more fields than paragraphs."""
    lines = reading.content[:MOST_LINES]
    fields = sum(x.role == "label" for x in lines)
    if site.cues.starts("call_to_action", name):
        return fields > 2 or not site.topics_of_name(name)
    return fields > max(2, sum(x.is_prose for x in lines))


def _own_part(site: Site, section: Section, reading: Reading) -> list[Line]:
    """A page's lines up to a heading on another topic. A price list's start at its first price."""
    lines, name = reading.content[:MOST_LINES], site.name_of(reading)
    on_prices = (x for x in lines if x.text != name and _is_on_prices(site, x))
    first = next(on_prices, None) if section is Section.PRICING else None
    if first:
        start = max((x.index for x in lines if x.level and x.index <= first.index), default=0)
        lines = [x for x in lines if x.index >= start]
    topics = SECTION_TOPICS[section][0]
    lines = lines[:1] + list(takewhile(lambda x: _is_on(x, site, topics), lines[1:]))
    if section is Section.PRICING and not first:
        # A script or a picture may show the prices. The text around them is on other things.
        return [x for x in lines if x.is_prose and site.cues.contains("quote_offer", x.text)]
    return lines


def _is_on_prices(site: Site, line: Line) -> bool:
    has_word = site.cues.contains("price" if line.is_prose else "charges", line.text)
    return (has_word and not line.is_link) or _has_sum(site, line.text)


def _speaks_of_prices(site: Site, reading: Reading) -> bool:
    """Tell a page of prices from one such as "Book online" that is only a form."""
    if not site.cues.starts("call_to_action", site.name_of(reading)):
        return True
    return any(_has_sum(site, x.text) for x in reading.content[:MOST_LINES])


def link_name(site: Site, reading: Reading, *topics: str) -> str:
    """A page's name, or a link's text for it if only that names the topic.

    A page's first main heading may be that of one of its parts, or the site's name.
    """
    name = site.name_of(reading)
    links = ((home, x) for home in site.about("home") for x in home.links[:MOST_LINES])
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
    own = (x for x in own_statements(reading, site) if x not in others)
    said = dropwhile(lambda x: not stands_alone(x.text, site) or is_sidetrack(x.text, site), own)
    return with_titles(said, reading)


def _is_on_topic(site: Site, section: Section, title: str) -> bool:
    """Rule out titles such as "Who we are", "Team building" and "Trusted by industry leaders"."""
    if section is Section.INDUSTRIES:
        return not site.cues.starts("clients_title", title)
    if section is Section.CLIENTS:
        # The partners whom a reader is asked to meet are the firm's own.
        return not all(site.cues.contains(cue, title) for cue in ("partners_title", "team_title"))
    is_other = site.is_name_of("about", title) or site.cues.contains("not_team", title)
    return section is not Section.TEAM or not is_other


def _page_sections(site: Site, section: Section) -> Iterator[Fact]:
    """Parts of the main pages that a title or the menu's anchor puts on the topic."""
    topics, titles = SECTION_TOPICS[section]
    pages = site.about("home", "about")
    if section in (Section.PROCESS, Section.INDUSTRIES):
        pages += [x for x in site.pages if x.topics <= {"services"} and site.is_in_menu(x.page)]
    for reading in pages:
        # "Care for our clients" may title one of a row of cards, and no section.
        others = _job_adverts(site, reading) | in_rows(reading)
        for title, lines in (x for cue in titles for x in titled(reading, cue, site.cues)):
            if (
                title not in others
                and _is_plain_title(title, section)
                # On a treatment's page, "How does it work?" is not about working with the company.
                and (reading.topics or not is_question(title.text))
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
    shared = heading.box.around(title)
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


def _is_plain_title(line: Line, section: Section) -> bool:
    # The titles of a process are phrases, which a slogan seldom holds by chance.
    most = LABEL_WORDS if section is Section.PROCESS else TITLE_WORDS
    return bool(line.level) and line.words <= most and "," not in line.text


def _mentions(site: Site, section: Section) -> Iterator[Fact]:
    """Text that no title puts on the topic: sums, names, reviews, and what the home page says."""
    if section is Section.TEAM:
        for reading in site.about("home", "about", "contact"):
            yield _excerpt(site, section, reading, "", _named_with_roles(reading, site))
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
        for reading in site.about("home") if section is Section.OVERVIEW else ():
            yield _excerpt(site, section, reading, "", _headline(site, reading))
        for reading in site.pages[1:]:
            if not reading.topics:
                yield hint(section, reading, site.name_of(reading), "may say what is offered")


def _headline(site: Site, home: Reading) -> list[Line]:
    """Return the main heading with the headings around it, which often name the trade."""
    runs = (list(run) for _, run in groupby(home.content, lambda line: bool(line.level)))
    first = next((run for run in runs if any(x.level == 1 for x in run)), [])
    lines = list(takewhile(lambda x: not site.topics_of_name(x.text), first[:_HEADLINE_LINES]))
    return lines * (sum(x.words for x in lines) > TITLE_WORDS)


def _has_sum(site: Site, text: str) -> bool:
    """With no currency, it takes a figure with cents, or one in a short line on a price."""
    if price_sums(text):
        return True
    if _SUM_WITH_CENTS.search(text):
        return True
    is_short = word_count(text) <= LABEL_WORDS and not is_question(text)
    return is_short and bool(digits(text)) and site.cues.contains("charges", text)


def _sums(site: Site) -> Iterator[Fact]:
    """Each page's sums, after their items' names. With no word of price they are only a hint."""
    cues = site.cues
    pages = [x for x in site.pages if x.topics.isdisjoint(SMALL_PRINT)]
    for reading in pages:
        heading = ""
        label: list[Line] = []
        lines: list[Line] = []
        for line in reading.content[:MOST_LINES]:
            heading = line.text if line.level else heading
            is_short = word_count(line.text) <= LABEL_WORDS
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
            yield hint(Section.PRICING, reading, lines[-1].text, "may be a price")
    # A post, a translation or a folded answer is no source of prices, but shows that some exist.
    read = {reading.url for reading in pages if "faq" not in reading.topics}
    others = (x for x in site.version.pages() if is_source(x) and x.url not in read)
    for page in islice(others, MAX_PAGES):
        may_have = site.topics(page) & {*SMALL_PRINT, "faq"} or not site.speaks(page)
        if may_have and price_sums(site.version.markdown(page)):
            yield hint(Section.PRICING, site.open(page), page.title, "may name a price")
            return


def _named_with_roles(reading: Reading, site: Site) -> list[Line]:
    """Return a page's short lines that have a known name and a role."""
    cues = site.cues
    lines = [x for x in reading.content[:MOST_LINES] if cues.contains("role", x.text)]
    lines = [x for x in lines if not (is_testimonial(x) or cues.contains("third_party", x.text))]
    lines = [x for x in lines if x.words <= 2 * LABEL_WORDS and not x.is_link]
    # A street may be named after a Baker.
    lines = [x for x in lines if not cues.starts("street", x.text.lstrip("0123456789, "))]
    return [x for x in lines if any(find_names(x.text, cues))]
