"""Reads a site's menus as lists of links, each under the labels of its dropdown or column."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line, Link

_MAX_LINKS = 60
_MENU_LINES = 300
_LABEL_WORDS = 5
# A link that stands alone on its line on this many pages is navigation, whatever its markup.
_PAGES_WITH_MENU = 3


class Menu(NamedTuple):
    """Links that are peers. `labels` are the entries that they stand under, the nearest first."""

    reading: Reading
    labels: list[Line]
    links: list[Link]


def menu_lists(site: Site) -> Iterator[Menu]:
    """Yield the home page's menus, then those that only a section of the site has."""
    counts = Counter(text for x in site.pages for text in {y.text for y in x.lines if _is_links(y)})
    seen: set[tuple[str, bool]] = set()

    def is_navigation(line: Line, reading: Reading) -> bool:
        is_framed = line.box.zone != "main"
        if reading is site.home and (is_framed or line.repeated):
            return True
        if line.box.zone == "menu" and "services" in reading.topics:
            return True  # the tabs of a page on services
        is_entry = (
            _is_links(line) and not line.level and (is_framed or line.role in ("li", "button"))
        )
        return is_entry and counts[line.text] >= _PAGES_WITH_MENU

    for reading in site.pages:
        lines = [x for x in reading.lines if is_navigation(x, reading)][:_MENU_LINES]
        keys = {x: (x.text, any("#" in link.href for link in x.links)) for x in lines}
        if not seen.issuperset(keys.values()):
            menus = _menus(lines, reading)
            new = {line.index for line in lines if keys[line] not in seen}
            yield from (menu for menu in menus if any(x.index in new for x in menu.links))
            seen.update(keys.values())


def _is_links(line: Line) -> bool:
    """Whether it is one link, or a row of them with separators between."""
    return 3 * sum(len(link.text) for link in line.links) > 2 * len(line.text)


def _menus(lines: list[Line], reading: Reading) -> Iterator[Menu]:
    above: dict[int, list[Line]] = defaultdict(list)
    for label in lines:
        for index in (
            {x.index for x in _submenu(label, reading)} if label.words <= _LABEL_WORDS else ()
        ):
            above[index].insert(0, label)
    menus: dict[object, Menu] = {}
    titles: set[tuple[str, int]] = set()
    for line in lines:
        labels = above[line.index]
        for link in line.links if _is_links(line) else ():
            # A link in a large menu may hold a title, then a line that describes it.
            is_second = (link.href, line.index - 1) in titles and "#" not in link.href
            if link.text and (not is_second or (labels and labels[0].index == line.index - 1)):
                key = labels[0] if labels else (line.box.zone, line.box.depth)
                menus.setdefault(key, Menu(reading, labels, [])).links.append(link)
            titles.add((link.href, line.index))
    return iter(menus.values())


def _column_end(label: Line, reading: Reading) -> int:
    """Several columns may share one box, each under a label of the same look."""
    following = reading.lines[label.index + 1 : label.index + _MENU_LINES]
    look = label.style, label.box.depth
    peers = (x.index for x in following if (x.style, x.box.depth) == look and not x.is_link)
    return next(islice(peers, 0 if label.is_link else 1), label.index + _MENU_LINES)


def _submenu(label: Line, reading: Reading) -> list[Link]:
    """The links after the label, in the smallest box that holds it and several of them."""
    first, last = (
        bisect_left(reading.links, index, key=lambda link: link.index)
        for index in (label.index + 1, _column_end(label, reading))
    )
    following = [link for link in reading.links[first:last] if link.text]
    for box in label.box.lineage():
        links = [link for link in following if link.index < box.end]
        is_deeper = [link.box.depth > label.box.depth for link in links]
        if box.start < label.index - 1:
            is_column = not label.is_link and box is label.box.parent and all(is_deeper)
            return links[:_MAX_LINKS] if is_column and links[1:] else []
        if links[1:]:
            # The entries after a link's dropdown are its peers.
            is_cut = label.is_link and not all(is_deeper)
            return links[: is_deeper.index(False) if is_cut else None][:_MAX_LINKS]
    return []
