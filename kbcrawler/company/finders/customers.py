"""Whom the company works for and with: industries, clients, partners and case studies."""

import re
from collections.abc import Iterator

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.menus import menu_lists
from kbcrawler.company.finders.overview import informative, is_signed, names_company
from kbcrawler.company.finders.person_names import is_known_name
from kbcrawler.company.finders.ties import is_tied
from kbcrawler.company.reading.outline import (
    is_listed,
    is_statement,
    is_testimonial,
    main_list,
    record_name,
    titled,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import Record, records_at
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import price_sums
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import word_count

_MOST_NAMES = 40
_MOST_CASES = 8
# The next review of a row starts within this many lines.
_REVIEW_LINES = 8
STARS = re.compile(r"(?:[★⭐]\W?){4}")
_LOGO = re.compile(rf"[ _-]*\b{any_word('logo')}\b[ _-]*")
_FILE_NAME = re.compile(
    r"(?i)[_/]|\d{2}|\.(?:png|jpe?g|svg|webp)|\b(?:image|img|photo|client|partner|slide)"
)


def _is_proper(name: str) -> bool:
    words = name.split()
    capitals = sum(word != word.lower() for word in words)
    return 0 < len(words) <= 7 and 2 * capitals > len(words)


def _logos(title: Line, section: list[Line], reading: Reading) -> list[str]:
    """The names in the alt texts of the images that follow the title."""
    end = title.index + 1 + (bool(section) and section[0].is_prose)
    return [image.alt for image in reading.images if image.alt and title.index < image.index <= end]


def _is_roster(found: list[Record], title: Line, site: Site) -> bool:
    """A plain list right under the title, or names with a legal form. Anything else may be
    the next section's features, below a row of logos."""
    if sum(site.cues.contains("legal_form", record_name(item)) for item in found) > len(found) / 3:
        return True
    is_plain = all(is_listed(item.title) and not item.title.links for item in found)
    return is_plain and bool(found) and found[0].title.index - title.index <= 2


def _named(site: Site, company: str, kind: Kind, cue: str) -> Iterator[Fact]:
    for reading in site.about("clients", "home", "about", "services"):
        for title, section in titled(reading, cue, site.cues):
            if site.cues.contains("reviews_title", title.text) or site.cues.contains(
                "not_roster", title.text
            ):
                continue
            found = main_list(section, reading, site.cues, 3)
            is_roster = "clients" in reading.topics or _is_roster(found, title, site)
            quotes = {record_name(item): item.title.text for item in found if is_roster}
            logos = [
                alt
                for alt in _logos(title, section, reading)
                if not _FILE_NAME.search(alt) and word_count(alt) <= 5
            ]
            quotes = quotes or {_LOGO.sub(" ", alt).strip(): alt for alt in logos}
            names = [x for x in quotes if _is_proper(x) and not is_tied(x, company)]
            # The partners of a law firm are its people.
            people = sum(is_known_name(x, site.cues) for x in names if kind is Kind.PARTNER)
            if len(names) > max(1, 0.7 * len(quotes)) and 2 * people < len(names):
                for name in names[:_MOST_NAMES]:
                    yield Fact(kind, subject=name, evidence=reading.cite(title, quotes[name]))


def find_clients(site: Site, company: str) -> Iterator[Fact]:
    """Find the clients, the partners and the case studies."""
    yield from _named(site, company, Kind.CLIENT, "clients_title")
    yield from _named(site, company, Kind.PARTNER, "partners_title")
    pages = [page for topics, below in site.folders if "cases" in topics for page in below]
    pages = [page for page in pages if site.topics(page).isdisjoint(("posts", "utility"))]
    for reading in map(site.open, pages[:_MOST_CASES]):
        name = next(
            (line.text for line in reading.content if line.level == 1), site.name_of(reading)
        )
        prose = [line.text for line in reading.content if is_statement(line, site.cues)]
        prose = [text for text in prose if text.endswith(".")]
        # What the company did for the client, rather than who the client is.
        prose.sort(key=lambda text: not names_company(sentences(text)[0], company, site))
        texts = (informative(text, site, 70, 3) for text in (*prose, reading.description))
        text = next(filter(None, texts), "")
        # A project with a price is for sale, and no work that was done for a client.
        is_sold = any(price_sums(x.text) for x in reading.content if not x.is_prose)
        if text and word_count(name) <= 20 and not is_sold:
            yield Fact(Kind.CASE_STUDY, text, name, evidence=reading.cite(name, text))


def reviews(reading: Reading, site: Site) -> list[Line]:
    """Return the lines of a page's row of reviews, each with its author, whatever its title."""
    # A site may repeat its reviews on every page. The home page then speaks for all.
    shown = reading.visible if reading is site.home else reading.content
    prose = (x for x in shown if x.is_prose and x.box.zone == "main")
    said = [x for x in prose if is_testimonial(x) or is_signed(x, reading)]
    row = said[:1]
    for line in said[1:]:
        between = reading.lines[row[-1].index + 1 : line.index]
        is_alike = (line.style, line.box.depth) == (row[0].style, row[0].box.depth)
        # An author's name stands between two reviews, and none between an article's quotations.
        if is_alike and len(between) <= _REVIEW_LINES and any(not x.is_prose for x in between):
            row.append(line)
    lines = [line for record in records_at(row, reading) for line in record.lines]
    # Where each name stands above its review, the one below a review is the next author's.
    above = [reading.lines[max(0, x.index - 1)] for x in row]
    is_alike = len({(x.style, x.box.parent) for x in above}) == 1
    is_flat = all(x.box.parent is y.box.parent for x, y in zip(above, row, strict=True))
    if is_alike and is_flat and not any(x.is_prose or x.level for x in above):
        lines = [x for x in lines if x.is_prose]
    # A row of quotations may be mottoes or the titles of talks, in which nobody says "I".
    is_personal = any(site.cues.contains("we", x.text) for x in row)
    is_rated = any(STARS.search(x.text) for x in lines)
    # A page on some other subject may quote the press once or twice.
    least = 2 if reading.topics else 3
    return lines if len(row) >= least and (is_personal or is_rated) else []


def _is_in_name(title: str, site: Site) -> bool:
    return site.cues.contains("legal_form", title) or site.is_site_name_in(title)


def _described_industries(site: Site) -> Iterator[Fact]:
    for reading in site.about("industries", "home", "about", "services"):
        for title, section in titled(reading, "industries_title", site.cues):
            # "Acme Industries" is a company's name.
            if title.role in ("summary", "title") or _is_in_name(title.text, site):
                continue
            if site.cues.starts("clients_title", title.text):
                continue  # "Trusted by industry leaders"
            for item in main_list(section, reading, site.cues, 3)[:_MOST_NAMES]:
                prose = (line.text for line in item.body[:2] if is_statement(line, site.cues))
                text = informative(next(prose, ""), site, 35, 1)
                evidence = reading.cite(item.title, text)
                yield Fact(Kind.INDUSTRY_SERVED, text, record_name(item), evidence=evidence)
    pages = [page for topics, below in site.folders if "industries" in topics for page in below]
    for reading in map(site.open, pages[:20]):
        if word_count(name := site.name_of(reading)) <= 4:
            text = informative(reading.description, site, 35, 1)
            yield Fact(Kind.INDUSTRY_SERVED, text, name, evidence=reading.cite(name, text))


def find_industries(site: Site) -> list[Fact]:
    """Find the industries that pages describe, or else those that a menu lists."""
    found = list(_described_industries(site))
    for reading, labels, links in () if found else menu_lists(site):
        if labels and site.cues.equals("industries_menu", labels[0].text):
            found += [
                Fact(Kind.INDUSTRY_SERVED, subject=link.text, evidence=reading.cite(link.text))
                for link in links
                if word_count(link.text) <= 5 and not site.cues.starts("call_to_action", link.text)
            ]
    return [fact for fact in found if not site.is_name_of("industries", fact.subject)]
