"""The entries under a label in the site's menus: a dropdown, or a column of links."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice

from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line, Link
from kbcrawler.store.versions import Page

MOST_MENUS = 12
MENU_LINKS = 60
_MENU_LINES = 300


def labels(home: Reading, is_wanted: Callable[[str], bool]) -> list[Line]:
    """The short lines of the header and footer that have a wanted text, the footer's last."""
    framed = (
        x
        for x in home.lines
        if x.box.zone != "main" or x.repeated or (x.role == "li" and x.is_link)
    )
    found = islice((x for x in framed if x.words <= 5 and is_wanted(x.text)), MOST_MENUS)
    return sorted(found, key=lambda line: line.box.zone == "footer")


def _column_end(label: Line, home: Reading) -> int:
    """Several columns may share one box, each under a label of the same look."""
    following = home.lines[label.index + 1 : label.index + _MENU_LINES]
    look = label.style, label.box.depth
    peers = (x.index for x in following if (x.style, x.box.depth) == look and not x.is_link)
    return next(islice(peers, 0 if label.is_link else 1), label.index + _MENU_LINES)


def submenu(label: Line, home: Reading) -> list[Link]:
    """The links after the label, in the smallest box that holds it and several of them."""
    first, last = (
        bisect_left(home.links, index, key=lambda link: link.index)
        for index in (label.index + 1, _column_end(label, home))
    )
    following = [link for link in home.links[first:last] if link.text]
    for box in label.box.lineage():
        links = [link for link in following if link.index < box.end]
        is_deeper = [link.box.depth > label.box.depth for link in links]
        if box.start < label.index - 1:
            is_column = not label.is_link and box is label.box.parent and all(is_deeper)
            return links[:MENU_LINKS] if is_column and links[1:] else []
        if links[1:]:
            is_whole_menu = label.is_link and not any(is_deeper)
            return [] if is_whole_menu else links[:MENU_LINKS]
    return []


def entries(site: Site, cue: str) -> Iterator[tuple[Link, Page]]:
    """Those with a page of their own, under each of the home page's labels that is this cue."""
    for home in site.about("home"):
        for label in labels(home, lambda text: site.cues.equals(cue, text.rstrip(":"))):
            for link in submenu(label, home):
                if "#" not in link.href and (page := site.target(home, link)):
                    yield link, page


def audience_pages(site: Site) -> set[str]:
    """The URLs of pages on whom the company serves, which menus set beside what it sells.

    Next to a menu of products, one of "solutions" lists the uses of those products.
    """

    def urls(cue: str) -> set[str]:
        return {page.url for _, page in entries(site, cue)}

    products = urls("products_menu")
    uses = urls("solutions_menu") - products if len(products) > 2 else set()
    return urls("industries_menu") | urls("audience_menu") | uses
