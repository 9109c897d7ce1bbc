"""Additional notes, and the pages to point to where a section has no facts."""

import heapq
from collections.abc import Iterator

from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.finders.overview import informative
from kbcrawler.company.reading.outline import is_statement, items, titled
from kbcrawler.company.reading.site import Site
from kbcrawler.company.shape import Section
from kbcrawler.store.versions import Page
from kbcrawler.text.topics import title_parts

_LATEST_POSTS = 3
_MOST_POLICIES = 6
_SECTION_OF_TOPIC = {
    "about": Section.OVERVIEW,
    "services": Section.SERVICES,
    "process": Section.PROCESS,
    "industries": Section.INDUSTRIES,
    "team": Section.TEAM,
    "clients": Section.CLIENTS,
    "cases": Section.CLIENTS,
    "reviews": Section.CLIENTS,
    "pricing": Section.PRICING,
    "faq": Section.FAQS,
}
_SECTION_OF_TITLE = {
    "team_title": Section.TEAM,
    "clients_title": Section.CLIENTS,
    "process_title": Section.PROCESS,
    "industries_title": Section.INDUSTRIES,
    "services_title": Section.SERVICES,
    "pricing": Section.PRICING,
}


def _pointer(kind: Kind, group: str, page: Page, name: str) -> Fact:
    return Fact(kind, subject=name, group=group, evidence=(Evidence(page.url, name),))


def _said_under(site: Site, cue: str, group: str) -> Iterator[Fact]:
    for reading in site.about("about", "home"):
        for title, section in titled(reading, cue, site.cues):
            if (
                not title.level
                or title.text.endswith("?")
                or site.cues.contains("gift", title.text)
            ):
                continue
            listed = [item.name for item in items(section, reading, site.cues) if not item.body]
            prose = [line.text for line in section[:1] if is_statement(line, site.cues)]
            for text in filter(None, listed[:10] or [informative(x, site, 70, 3) for x in prose]):
                yield Fact(Kind.NOTE, text, group=group, evidence=reading.cite(text))


def find_notes(site: Site) -> Iterator[Fact]:
    """A note with a subject and no value is a link to its page."""
    yield from _said_under(site, "awards_title", "Certifications & Awards")
    yield from _said_under(site, "guarantee_title", "Guarantees")
    for reading in site.about("policy")[:_MOST_POLICIES]:
        yield _pointer(Kind.NOTE, "Policies", reading.page, site.name_of(reading))
    for page in site.in_menu("careers")[:1]:
        yield _pointer(Kind.NOTE, "Jobs", page, site.name_of(site.open(page)))
    posts = (page for page in site.every_page() if page.kind == "post" and page.published)
    for page in heapq.nlargest(_LATEST_POSTS, posts, key=lambda page: page.published or ""):
        for name in title_parts(page.title)[:1]:
            yield _pointer(Kind.NOTE, "Recent Posts", page, name)


def find_topic_pages(site: Site) -> Iterator[Fact]:
    """An empty section must not say that the site has nothing, where it has a page on it."""
    covered = set()
    for topic, section in _SECTION_OF_TOPIC.items():
        pages = [reading.page for reading in site.about(topic)] or site.in_menu(topic)
        for page in pages[:2]:
            covered.add(section)
            yield _pointer(Kind.TOPIC_PAGE, section, page, site.name_of(site.open(page)))
    for reading in site.about("pricing")[:1] if Section.SERVICES not in covered else ():
        yield _pointer(Kind.TOPIC_PAGE, Section.SERVICES, reading.page, site.name_of(reading))
    for cue, section in _SECTION_OF_TITLE.items():
        for reading in [] if site.is_manual else site.about("home", "about"):
            for title, _ in titled(reading, cue, site.cues):
                if (
                    title.level
                    and title.words <= 5
                    and "," not in title.text
                    and section not in covered
                ):
                    covered.add(section)
                    yield _pointer(Kind.TOPIC_PAGE, section, reading.page, title.text)
