"""Services that a page lists: as cards, as headings or as a list's entries."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile

from kbcrawler.company.finders.service_names import (
    Mention,
    anchors,
    are_trades,
    ends_in_services,
    is_service,
    with_own_anchors,
)
from kbcrawler.company.reading.marked import anchored, classed
from kbcrawler.company.reading.outline import Item, is_listed, items, section_of, titled
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import price_sums

_MOST_UNLINKED = 25
_NUMBERING = re.compile(r"^(?:\d\d?[.)]|0\d(?: [/–—-])?) ")
_FROM = re.compile(rf"\b{any_word('price_limit')}$")
_OTHER_TITLES = ("reviews_title", "process_title", "industries_title", "clients_title", "faq")


def _name(item: Item) -> str:
    """Without its number in the list, or its price."""
    name = _NUMBERING.sub("", item.name)
    if priced := price_sums(name):
        return _FROM.sub("", name[: priced[0].start()].rstrip()).rstrip(" .…:|(–—-")
    return name


def _own_page(item: Item, reading: Reading, site: Site) -> Page | None:
    links = [*item.title.links, *(x for line in item.body if line.is_link for x in line.links)]
    return next(filter(None, (site.target(reading, link) for link in links)), None)


def _anchors(item: Item, reading: Reading) -> set[str]:
    ids = {name for box in item.title.box.lineage() for name in box.names.split()[-1:]}
    links = [link for line in (item.title, *item.body) for link in line.links]
    return anchors(links) | (ids & reading.anchors.keys())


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
    if are_trades([item.name for item in found], site):
        return []
    mentions = []
    for item, page in zip(found, pages, strict=True):
        # Every card's button may lead to the same form.
        is_shared = page and (
            urls.count(page.url) > 1 or site.topics(page) & {"contact", "pricing"}
        )
        own = None if is_shared else page
        if is_service(_name(item), own, site):
            evidence, ids = reading.cite(item.title), _anchors(item, reading)
            mentions.append(Mention(_name(item), evidence, own, reading, item.body, ids))
    return with_own_anchors(mentions) if len(mentions) > 0.6 * len(found) else []


def _is_other_title(line: Line, site: Site) -> bool:
    cues = site.cues
    is_other = cues.starts("not_service", line.text) or cues.equals("team", line.text)
    return is_other or any(cues.contains(cue, line.text) for cue in _OTHER_TITLES)


def _ungrouped(found: list[Item], reading: Reading, site: Site) -> list[Item]:
    """Headings that have no text of their own, only cards under them, are groups of services."""
    groups = [
        items(x.body, reading, site.cues, 1) if x.body and x.body[0].level else [] for x in found
    ]
    cards = [item for group in groups for item in group]
    is_grouped = all(groups) and len(found) < len({item.name for item in cards}) == len(cards)
    return cards if is_grouped and all(item.body for item in cards) else found


def _listed(section: list[Line], reading: Reading, site: Site) -> list[Mention]:
    """Its items, up to a heading that turns to another topic."""
    top, counts = 7, Counter(line.text for line in section)
    for n, line in enumerate(section):
        is_untagged = line.role == "title" and counts[line.text] == 1 and not line.is_link
        if n and (0 < line.level <= top or is_untagged) and _is_other_title(line, site):
            section = section[:n]
            break
        top = min(top, line.level or 7)
    return _from_items(_ungrouped(items(section, reading, site.cues), reading, site), reading, site)


def _untitled(sections: Iterable[list[Line]], reading: Reading, site: Site) -> Iterator[list[Line]]:
    """Themes use their services block for selling points too, which its title then shows."""
    for section in filter(None, sections):
        start = section[0].index
        titles = reading.lines[max(0, start - 2) : start + 1] + section[1:2]
        if not any(x.is_title and _is_other_title(x, site) for x in titles):
            yield section


def _introduced(reading: Reading, site: Site) -> Iterator[list[Line]]:
    """Lists after a sentence that ends in "our services include:"."""
    for line in reading.content:
        if line.text.endswith(":") and site.cues.contains("services_follow", line.text[-60:]):
            yield list(takewhile(is_listed, reading.lines[line.index + 1 :][:_MOST_UNLINKED]))


def _is_about_services(title: Line, reading: Reading, site: Site) -> bool:
    """The word starts or ends the title, and is not a part of the company's name."""
    words = title.text.split()
    is_topic = any(
        site.cues.contains("services_title", " ".join(x)) for x in (words[:4], words[-3:])
    )
    return is_topic and not site.is_site_name_in(title.text, reading)


def from_section(site: Site, reading: Reading, *, guess: bool = False) -> list[Mention]:
    """The items under each title that names services, or else under one that mentions them."""
    named, mentioned = [], []
    for title, section in titled(reading, "services_title", site.cues):
        if _is_other_title(title, site):
            continue
        is_name = site.is_name_of("services", title.text)
        if title.level == 1 and not is_name and reading is site.home:
            continue
        if is_name or (ends_in_services(title.text, site) and "services" in reading.topics):
            named.append(section)
        elif _is_about_services(title, reading, site):
            mentioned.append(section)
    if found := [mention for section in named for mention in _listed(section, reading, site)]:
        return found
    sections = [*_untitled(anchored(reading, "services", site.cues), reading, site), *mentioned]
    if guess:
        sections += _untitled(classed(reading, "services"), reading, site)
        sections += _introduced(reading, site)
    return next(filter(None, (_listed(section, reading, site) for section in sections)), [])


def from_linked_cards(site: Site, reading: Reading) -> list[Mention]:
    """Cards that each lead to a page of no other topic."""
    for title in [line for line in reading.content if line.level in (1, 2)][:20]:
        if not _is_other_title(title, site):
            found = _listed(section_of(title, reading.lines), reading, site)
            if found[2:] and all(mention.page for mention in found):
                return found
    return []


def from_services_page(site: Site, reading: Reading, *, only_sure: bool) -> list[Mention]:
    """Its links to services' pages, and its items. Items under no such title are less sure."""
    content = reading.content
    linked = [x for x in content if x.is_link and (x.is_title or x.role == "li")]
    cards = _from_items([Item(line, []) for line in linked], reading, site)
    listed = from_section(site, reading)
    if not listed and content and not only_sure:
        start = next((n + 1 for n, line in enumerate(content[:4]) if line.level == 1), 0)
        listed = _listed(content[start:], reading, site) or from_section(site, reading, guess=True)
    return listed + [mention for mention in cards if mention.page]
