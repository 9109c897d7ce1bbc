"""Reads the elements inside running text: emphasis, code, links, images and spans."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import islice
from urllib.parse import quote, unquote, urljoin

from selectolax.lexbor import LexborNode

from kbcrawler.html.builder import CROSS, TASK_BOXES, Builder
from kbcrawler.html.controls import (
    is_invitation,
    repeats_for_screen_readers,
    short_text,
)
from kbcrawler.html.hints import Attributes, Hints, hints_of
from kbcrawler.html.icons import NO, YES, IconShapes, named_meaning
from kbcrawler.html.markdown import escape_inline, write
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import CURRENCY_SIGNS, tidy

_DOWNLOAD = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|epub|ics|vcf|zip|gz|tgz|bz2|xz|7z|rar"
    r"|exe|msi|dmg|pkg|deb|rpm|apk|iso|whl|jar)(?:[?#]|$)",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif)\b|_|^\S*\d{3}|^\S+-\S+-\S+$", re.I)
_FIGURE_SIGN = re.compile(f"[%{CURRENCY_SIGNS}]")
# Cents have two digits, and may be followed by a unit.
_PHRASE = re.compile(r"(?!\d\d\b)\d+\W+[^\W\d]")

# What to do when an element ends. True means nothing, and False that it is not entered at all.
Ending = Callable[[], None] | bool

MARKS = {"b": "b", "strong": "b", "em": "em", "i": "em", "del": "del", "s": "del", "sup": "sup"}
MARKS |= {"strike": "del", "code": "code", "kbd": "code", "samp": "code", "tt": "code", "q": "q"}
_PERMALINKS = {"", "¶", "#", "§", "🔗", "∞", "◆", "link", "permalink", "↩", "↩︎", "↑", "[docs]"}
_LINKS_TO_SOURCE = {"[source]", "[docs]", "source", "[src]", "edit", "[edit]"}
_NAVIGATION = {"next", "prev", "previous", "up", "alternate"}
_ICONS = "svg, img, i, span, use, title"
_NO_ITEM = -3
_MAX_ICONS = 6
_MAX_ICON_WRAPPERS = 4
# So many cells of a row are looked at. In a CSS grid, all the table's cells are one row.
_MAX_ROW = 16
NOT_INCLUDED = {"no", "not included", "excluded", "unavailable", "not available"}


def written_link(text: str, attributes: Attributes, base: str) -> str:
    """Return a link's text, with its target where a reader could not do without it."""
    href = (attributes.get("href") or "").strip()
    if not text and ":" not in href:
        return ""
    scheme, _, rest = href.partition(":")
    if scheme.lower() in ("mailto", "tel"):
        return _with_contact(text, tidy(unquote(rest.partition("?")[0])).strip("/"), scheme)
    needed = "download" in attributes or _DOWNLOAD.search(href) or _only_points(text)
    if not needed or len(href) > 500 or "\n" in text or href.startswith("#") or href in text:
        return text
    try:
        target = urljoin(base, href)
    except ValueError:
        return text
    if ":" in target.partition("/")[0] and not target.startswith(("http:", "https:", "ftp:")):
        return text
    label = text.replace("[", r"\[").replace("]", r"\]") if "`" not in text else text
    if "/" not in target and "." not in target:
        return text
    return write("a", label, {"href": quote(target, safe="%/:?#&=@+,;~!$")})


def _with_contact(text: str, target: str, scheme: str) -> str:
    if scheme.lower() == "tel":
        shown = sum(map(str.isdigit, text)) >= 5 or sum(map(str.isdigit, target)) < 7
    else:
        shown = "@" in text or "@" not in target
    if shown:
        return text
    target = escape_inline(target)
    return f"{text.rstrip()} ({target}) " if text.strip() else f" {target} "


@lru_cache(maxsize=4096)
def informative_alt(alt: str) -> bool:
    """Tell whether alt text is a description or a credential, and not a file name or a logo."""
    if _FILE_NAME.search(alt[:300]) or _is_decoration(alt):
        return False
    if alt.count(" ") >= 4:
        return True
    return " " in alt and bool(
        _FIGURE_SIGN.search(alt) or ANY_LANGUAGE.contains("telling_image", alt)
    )


def icon_meaning(attributes: Attributes, symbol: str = "") -> str:
    """Return what an icon says by its label or, failing that, by its name."""
    label = tidy(attributes.get("aria-label") or attributes.get("alt") or "")
    label = label or tidy(attributes.get("title") or "")
    if label and not _FILE_NAME.search(label[:300]) and not _is_decoration(label):
        return label
    return named_meaning(attributes, f"{label} {symbol}")


@lru_cache(maxsize=4096)
def _only_points(text: str) -> bool:
    return text.strip().lower() in ANY_LANGUAGE.word_set("pointing_link")


@lru_cache(maxsize=4096)
def _is_decoration(alt: str) -> bool:
    return ANY_LANGUAGE.contains("decoration", alt)


class InlineReader:
    """Writes inline elements into the running text. A method returns what to do at their end."""

    def __init__(self, builder: Builder, base: str) -> None:
        self.builder = builder
        self.line = builder.line
        self.base = base
        self.shapes = IconShapes()
        self.cells = 0
        self.item_start = _NO_ITEM  # the number of the line that opens the latest list item

    def mark(self, mark: str) -> Ending:
        """Begin emphasis, code or struck-out text, unless it would add nothing here."""
        line = self.line
        if mark in line.open or "code" in line.open:
            return True
        if mark in ("b", "em") and (self.builder.titles or "b" in line.open or "em" in line.open):
            return True
        return partial(line.end, mark, line.begin(mark))

    def code(self, node: LexborNode) -> Ending:
        """Write a code span. Most hold one text, and need no visit to their children."""
        inner = node.first_child
        if inner is not None and inner.next is None and inner.tag == "span":
            inner = inner.first_child
        if inner is None or inner.next is not None or "code" in self.line.open:
            return self.mark("code")
        text = inner.text_content
        if text is None:
            return self.mark("code")
        self.line.add_code(text)
        return False

    def link(self, node: LexborNode, attributes: Attributes, *, button: bool = False) -> Ending:
        """Begin a link, or note the anchor of a permalink and skip it."""
        href = attributes.get("href")
        if href is None or "a" in self.line.open:
            name = attributes.get("id") or attributes.get("name")
            self.builder.anchor = self.builder.anchor or name or ""
            return True
        jump = href.startswith("#")
        if self.builder.titles or jump:
            text = short_text(node, 8)
            text = "?" if text is None else tidy(text).lower()
            if "#" in href and text in _PERMALINKS:
                self.builder.anchor = self.builder.anchor or href.partition("#")[2]
                return False
            if self.builder.titles and text in _LINKS_TO_SOURCE and node.prev:
                return False
        if attributes.get("rel") in _NAVIGATION or "accesskey" in attributes:
            self.line.navigates = True
        self.part_from_sibling(node, "a")
        if button and self.line.ends_in_figure():  # the price before "Book"
            self.line.set_apart()
        start = self.line.begin("a")
        if jump and len(href) > 1:
            self.line.open.add("jump")
        return partial(self._end_link, node, attributes, start, button)

    def _end_link(
        self, node: LexborNode, attributes: Attributes, start: tuple[int, int], button: bool
    ) -> None:
        line = self.line
        text = line.text_since(start)
        line.open.discard("a")
        line.open.discard("jump")
        if text is None:
            return
        plain = "code" in line.open or (self.builder.titles and text)
        written = text if plain else written_link(text, attributes, self.base)
        if written == text and not plain and is_invitation(text, button) and self._ends_text(node):
            line.linked = max(0, line.linked - len(text.strip()))
        elif written:
            line.parts.append(written)

    def _ends_text(self, link: LexborNode) -> bool:
        """Whether the link stands alone or after a sentence, and not in one."""
        before = "".join(self.line.parts[-3:]).rstrip()
        after = link.next
        if after is not None and after.is_text_node and not after.is_empty_text_node:
            return False
        return before.endswith((".", "!", "?", "…", "…]")) or not (before or self.cells)

    def image(self, node: LexborNode, attributes: Attributes) -> None:
        """Write an image's alt text, if it stands for a word or describes something."""
        alt = tidy(attributes.get("alt") or "")
        if self.icon(node, attributes) or not alt:
            return
        after = node.next and node.next.text_content
        within_text = self.line.last_character() and after and not after.isspace()
        if (within_text and alt.count(" ") < 2 and "." not in alt) or (
            len(alt) < 3 and alt > "\u2000"
        ):
            self.line.raw.append(f" {alt} ")  # it stands for a word, or is an emoji
        elif not self.builder.titles and "a" not in self.line.open and informative_alt(alt):
            self.builder.alts.append(alt)

    def opens_item(self) -> bool:
        """Tell whether a list item has just begun, and has no text yet."""
        is_new = self.item_start >= self.line.number - 2 and not self.builder.blocks
        return is_new and not self.line.last_character().strip()

    def icon(self, node: LexborNode, attributes: Attributes) -> bool:
        """Write a tick or cross in a grid, or a cross that starts a list item. Tell if it did."""
        if not self.cells and not self.line.open and (verdict := self._in_grid(node)):
            self.line.raw.append(f" {verdict} ")
            return True
        if not self.opens_item():
            return False
        meaning = icon_meaning(attributes)
        # In or beside a link, a cross closes something or is the logo of X.
        is_linked = "a" in self.line.open or (node.parent and node.parent.css_first("a"))
        if not meaning and not is_linked:
            meaning = self.shapes.meaning(node)
        if meaning.lower() not in NOT_INCLUDED:
            return False
        self.line.raw.append(f"{CROSS} ")
        return True

    def meaning_in(self, cell: LexborNode) -> str:
        """Return what the icon in a cell says by its label, its name or its shape."""
        icons = cell.css(_ICONS)[:_MAX_ICONS]
        for icon in icons:
            symbol = icon.attrs.get("href") or icon.attrs.get("xlink:href") or short_text(icon)
            if meaning := icon_meaning(icon.attributes, symbol or ""):
                return meaning
        return next(filter(None, map(self.shapes.meaning, icons)), "")

    def _in_grid(self, icon: LexborNode) -> str:
        """Return Yes or No for an icon that is a value in a comparison table made of `div`s."""
        cell = icon
        for _ in range(_MAX_ICON_WRAPPERS):
            if not (row := cell.parent) or len(cells := list(islice(row.iter(), _MAX_ROW))) > 1:
                break
            cell = row
        else:
            return ""
        if not row or len(cells) < 3 or cell.mem_id == cells[0].mem_id or short_text(cell, 20):
            return ""
        if cell.tag not in ("div", "span") or (verdict := self.meaning_in(cell)) not in (YES, NO):
            return ""
        # The handles of an accordion and the button that closes a dialog have no tick near them.
        rows = (x for x in (row, _beside(row, "prev"), _beside(row, "next")) if x)
        for others in (list(islice(near.iter(), _MAX_ROW)) for near in rows):
            if len(others) == len(cells) and not (
                others[0].css_first(_ICONS) and not short_text(others[0])
            ):
                marks = [self.meaning_in(x) for x in others[1:] if short_text(x, 20) == ""]
                if YES in marks and marks.count(YES) + marks.count(NO) > 1:
                    return verdict
        return ""

    def task(self, *, is_done: bool) -> None:
        """Write the box that starts an item of a task list."""
        self.line.add_markdown(TASK_BOXES[is_done])
        self.item_start = _NO_ITEM

    def span(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        """Begin a span, which its styles may strike out, draw as an icon or set apart."""
        if is_struck(attributes, hints):
            return self.mark("del")
        if hints.icon and (self.icon(node, attributes) or _is_ligature(node, attributes)):
            return False
        if hints.block:
            self.line.set_apart()
            return self.line.set_apart
        return node.tag not in ("span", "small") or self.part_from_sibling(node, "span")

    def part_from_sibling(self, node: LexborNode, tag: str) -> bool:
        """Add a space between two elements that only styles set apart.

        Returns False if the element only repeats the one before it.
        """
        last = self.line.last_character()
        if not last or last.isspace() or "code" in self.line.open:
            return True
        before = node.prev
        if before is None or not before.is_element_node or before.tag == "wbr":
            return True
        if repeats_for_screen_readers(node):
            return False
        if _are_priced_entries(before, node):
            self.line.set_apart()
            return True
        first = _first_character(node)
        if ((last.isdigit() or last.islower()) and first in "$€£₹" and _has_digit(node)) or (
            first.isalnum()
            and (
                (last.islower() and not first.islower())
                or (last.isdigit() and (first.isalpha() or _opens_with_phone_link(node)))
                or (last.isdigit() and _is_caption(before, node))
                or (last in ":!?%+,€₽)" and first.isalpha())
                or (last == "." and first.isupper())
                or (last.isalnum() and _are_set_in_a_row(before, node))
                or (last.isalpha() and has_money(short_text(node, 8) or ""))
                or (tag == before.tag == "span" and _are_two_phrases(before, node))
                or (tag == before.tag == "a" and node.attrs.get("href") != before.attrs.get("href"))
            )
        ):
            self.line.raw.append(" ")
        return True


def is_struck(attributes: Attributes, hints: Hints) -> bool:
    """Tell whether an element's names or its own style strike it out."""
    if hints.struck or "line-through" in (attributes.get("style") or ""):
        return True
    return "data-hook" in attributes and hints_of(attributes["data-hook"] or "").struck


def _beside(node: LexborNode, direction: str) -> LexborNode | None:
    """Return the element before (`prev`) or after (`next`) this one."""
    other: LexborNode | None = getattr(node, direction)
    while other is not None and not other.is_element_node:
        other = getattr(other, direction)
    return other


def _are_set_in_a_row(before: LexborNode, node: LexborNode) -> bool:
    """A flex box sets its children apart. An animated word has one for each letter."""
    parent = node.parent
    if parent is None or not hints_of(parent.attrs.sget("class")).row:
        return False
    return all(len(short_text(span, 8) or "") > 1 for span in (before, node))


def _are_priced_entries(before: LexborNode, node: LexborNode) -> bool:
    """Tell whether two elements of one class each hold a label and its price, as sizes do."""
    names = node.attrs.get("class")
    if not names or names != before.attrs.get("class"):
        return False
    pair = before, node
    has_parts = all(x.first_child and x.first_child.next for x in pair)
    return has_parts and all(_FIGURE_SIGN.search(short_text(x, 8) or "") for x in pair)


def _are_two_phrases(before: LexborNode, node: LexborNode) -> bool:
    """Each has a class of its own and several words, which the halves of a word would not."""
    names = before.attrs.get("class"), node.attrs.get("class")
    if not all(names) or names[0] == names[1]:
        return False
    return all(" " in (short_text(span, 8) or "") for span in (before, node))


def _is_caption(before: LexborNode, node: LexborNode) -> bool:
    """Tell whether small print after a sum is a phrase, such as "2 tacos", and not its cents."""
    is_phrase = node.tag == "small" and _PHRASE.match(short_text(node, 8) or "")
    return bool(is_phrase) and has_money(short_text(before, 8) or "")


def _opens_with_phone_link(node: LexborNode) -> bool:
    """Tell whether a span starts with a link that dials, whose digits continue no others."""
    link = node.first_child if node.tag == "span" else None
    return (
        link is not None and link.tag == "a" and (link.attrs.get("href") or "").startswith("tel:")
    )


def _has_digit(node: LexborNode) -> bool:
    return any(map(str.isdigit, short_text(node, 8) or ""))


def _first_character(node: LexborNode) -> str:
    inner: LexborNode | None = node
    for _ in range(4):
        if inner is not None and not inner.is_text_node:
            inner = inner.first_child
    return ((inner and inner.text_content) or " ")[0]


def _is_ligature(node: LexborNode, attributes: Attributes) -> bool:
    """An icon font draws a word such as `arrow_forward` as a picture."""
    names = attributes.get("class") or ""
    return ("material" in names or "symbols" in names) and " " not in (short_text(node, 4) or " ")
