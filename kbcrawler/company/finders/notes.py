"""Finds the additional notes: awards, guarantees, policies, jobs and the latest posts."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

from kbcrawler.company.facts import Evidence, Fact, Kind
from kbcrawler.company.finders.excerpts import link_name
from kbcrawler.company.finders.overview import informative
from kbcrawler.company.finders.topic_hints import SMALL_PRINT, TITLE_WORDS
from kbcrawler.company.reading.outline import (
    is_action,
    is_statement,
    titled,
    unbulleted,
)
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.records import groups_in
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import segments
from kbcrawler.content.media_types import HTML
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.normalize import fold
from kbcrawler.text.topics import title_parts, topics_at_ends, topics_named

_LATEST_POSTS = 3
_MOST_POLICIES = 6


def _link(group: str, page: Page, name: str) -> Fact:
    return Fact(Kind.NOTE, subject=name, group=group, evidence=(Evidence(page.url, name),))


def _said_under(site: Site, cue: str, services: set[str]) -> Iterator[Fact]:
    """What a section lists or opens with, under the site's own title for it."""
    for reading in site.about("about", "home"):
        found = list(titled(reading, cue, site.cues))
        for title, section in found:
            if (
                not title.level
                # Repeated, it is a field of each person's or product's card.
                or sum(x.text == title.text for x, _ in found) > 1
                or title.words > TITLE_WORDS
                or title.text.endswith("?")
                or fold(title.text) in services
                or site.cues.contains("gift", title.text)
            ):
                continue
            # Below a row of logos comes the next section.
            near = [x for x in section[:2] if x.index - title.index <= 2]
            groups = (x for x in groups_in(section, reading)[:1] if x.records[0].title in near)
            titles = (x.title for group in groups for x in group.records if not x.body)
            titles = (x for x in titles if not _is_menu_entry(x, reading, site))
            listed = [
                unbulleted(x.text)
                for x in titles
                if not (is_action(x, site.cues) or x.text.endswith(":"))
            ]
            prose = [
                x.text
                for x in section[:1]
                if x.index == title.index + 1 and is_statement(x, site.cues)
            ]
            for text in filter(None, listed[:10] or [informative(x, site, 70, 3) for x in prose]):
                yield Fact(Kind.NOTE, text, group=title.text, evidence=reading.cite(text))


def _is_menu_entry(line: Line, reading: Reading, site: Site) -> bool:
    """Tell whether a line only leads to another page of the site, and to no certificate's file."""
    pages = (site.target(reading, link) for link in line.links if line.is_link)
    return any(page and page.media_type == HTML for page in pages)


def find_notes(site: Site, services: Iterable[str]) -> Iterator[Fact]:
    """Find awards, guarantees, policies, jobs and posts. A note with no value links its page."""
    names = set(map(fold, services))
    for cue in ("awards_title", "guarantee_title"):
        yield from _said_under(site, cue, names)
    for reading in site.about("policy")[:_MOST_POLICIES]:
        # A footer's "Privacy" may lead to a page of another kind.
        if site.topics_of_name(site.name_of(reading)) <= SMALL_PRINT:
            yield _link("Policies", reading.page, _policy_name(site, reading))
    for page in site.in_menu("careers")[:1]:
        yield _link("Jobs", page, link_name(site, site.open(page), "careers"))
    posts = (page for page in site.every_page() if page.kind == "post" and page.published)
    latest = heapq.nlargest(2 * _LATEST_POSTS, posts, key=lambda page: page.published or "")
    for page in islice((x for x in latest if _is_article(site, x, latest)), _LATEST_POSTS):
        if name := _post_name(site, page):
            yield _link("Latest Posts", page, name)


def _post_name(site: Site, page: Page) -> str:
    """The first part of its title that the home page's title lacks."""
    shared = title_parts(site.home.title) if site.home else []
    return next((x for x in title_parts(page.title) if x not in shared), "")


def _policy_name(site: Site, reading: Reading) -> str:
    """The page's name, or a title in it if that is only the site's long title."""
    name = link_name(site, reading, "policy")
    titles = (x.text for x in reading.titles[:3] if not site.is_name_of("policy", name))
    return next((x for x in titles if "policy" in topics_at_ends(x, site.cues)), name)


def _is_article(site: Site, page: Page, others: list[Page]) -> bool:
    """A blog's software also dates its sample posts, its lists, and pages such as "Contact"."""
    path = segments(page.url)
    is_list = any("archive" in topics_named(x, site.cues) for x in path[-2:-1])
    is_list |= any(segments(x.url)[:-1] == path for x in others)
    if is_list or site.topics(page) != {"post"} or site.topics_of_name(_post_name(site, page)):
        return False
    return not site.cues.contains("theme_text", site.version.markdown(page))
