"""Elements inside running text: emphasis, code, links, images and spans."""

import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote, unquote, urljoin

from selectolax.lexbor import LexborNode

from kbcrawler.html.builder import CROSS, Builder
from kbcrawler.html.controls import (
    is_invitation,
    repeats_for_screen_readers,
    short_text,
)
from kbcrawler.html.hints import Attributes, Hints, hints_of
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
_YES = re.compile(r"\b(?:check|checkmark|tick|yes|done|included)\b")
_NO = re.compile(
    r"\b(?:times|cross|xmark|close|minus|remove|cancel|excluded|not.included)\b"
    r"|(?:icon|lucide|bi|feather)-(?:x|no)\b|\b(?:x|no)(?:-mark|-circle|-icon|\.\w{3})\b"
)


def written_link(text: str, attributes: Attributes, base: str) -> str:
    """The link's text, with its target where a reader could not do without it."""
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


def informative_alt(alt: str) -> bool:
    """A description or a credential informs; a file's name, a caption word or a logo does not."""
    if _FILE_NAME.search(alt[:300]) or _is_decoration(alt):
        return False
    if alt.count(" ") >= 4:
        return True
    return " " in alt and bool(
        _FIGURE_SIGN.search(alt) or ANY_LANGUAGE.contains("telling_image", alt)
    )


def icon_meaning(attributes: Attributes, symbol: str = "") -> str:
    """What an icon says by its label or, failing that, by its name."""
    label = tidy(attributes.get("aria-label") or attributes.get("alt") or "")
    label = label or tidy(attributes.get("title") or "")
    if label and not _FILE_NAME.search(label[:300]) and not _is_decoration(label):
        return label
    source = (attributes.get("src") or "").rpartition("/")[2][:100]
    names = f"{label} {attributes.get('class')} {attributes.get('data-icon')} {source} {symbol}"
    names = names.lower().replace("_", " ")
    return "No" if _NO.search(names) else "Yes" if _YES.search(names) else ""


def _only_points(text: str) -> bool:
    return text.strip().lower() in ANY_LANGUAGE.word_set("pointing_link")


def _is_decoration(alt: str) -> bool:
    return ANY_LANGUAGE.contains("decoration", alt)


# What to do when an element ends. True means nothing, and False that it is not entered at all.
Ending = Callable[[], None] | bool

MARKS = {"b": "b", "strong": "b", "em": "em", "i": "em", "del": "del", "s": "del", "sup": "sup"}
MARKS |= {"strike": "del", "code": "code", "kbd": "code", "samp": "code", "tt": "code", "q": "q"}
_PERMALINKS = {"", "¶", "#", "§", "🔗", "∞", "◆", "link", "permalink", "↩", "↩︎", "↑", "[docs]"}
_LINKS_TO_SOURCE = {"[source]", "[docs]", "source", "[src]", "edit", "[edit]"}
_NAVIGATION = {"next", "prev", "previous", "up", "alternate"}
_NOT_INCLUDED = {"no", "not included", "excluded", "unavailable", "not available"}


class InlineReader:
    def __init__(self, builder: Builder, base: str) -> None:
        self.builder = builder
        self.line = builder.line
        self.base = base
        self.cells = 0
        self.item_start = -1  # the number of the line that opens the latest list item

    def mark(self, mark: str) -> Ending:
        line = self.line
        if mark in line.open or "code" in line.open:
            return True
        if mark in ("b", "em") and (self.builder.titles or "b" in line.open or "em" in line.open):
            return True
        return partial(line.end, mark, line.begin(mark))

    def code(self, node: LexborNode) -> Ending:
        """Most code spans hold one text, and need no visit to their children."""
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
        line.open -= {"a", "jump"}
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
        alt = tidy(attributes.get("alt") or "")
        if not alt or self.icon(attributes):
            return
        after = node.next and node.next.text_content
        within_text = self.line.last_character() and after and not after.isspace()
        if (within_text and alt.count(" ") < 2 and "." not in alt) or (
            len(alt) < 3 and alt > "\u2000"
        ):
            self.line.raw.append(f" {alt} ")  # it stands for a word, or is an emoji
        elif not self.builder.titles and "a" not in self.line.open and informative_alt(alt):
            self.builder.alts.append(alt)

    def icon(self, attributes: Attributes) -> bool:
        """A cross at the start of a list item says that the plan lacks what the item names."""
        if self.item_start < self.line.number - 2 or self.line.last_character().strip():
            return False
        if icon_meaning(attributes).lower() not in _NOT_INCLUDED:
            return False
        self.line.raw.append(f"{CROSS} ")
        return True

    def span(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        if is_struck(attributes, hints):
            return self.mark("del")
        if hints.icon and (self.icon(attributes) or _is_ligature(node, attributes)):
            return False
        if hints.block:
            self.line.set_apart()
            return self.line.set_apart
        return node.tag != "span" or self.part_from_sibling(node, "span")

    def part_from_sibling(self, node: LexborNode, tag: str) -> bool:
        """Styles set two elements apart where the source has no space, unless they share a word.

        False if the element only repeats the one before it.
        """
        last = self.line.last_character()
        if not last or last.isspace() or "code" in self.line.open:
            return True
        before = node.prev
        if before is None or not before.is_element_node or before.tag == "wbr":
            return True
        if repeats_for_screen_readers(node):
            return False
        first = _first_character(node)
        if (last.isdigit() and first in "$€£₹" and _has_digit(node)) or (
            first.isalnum()
            and (
                (last.islower() and not first.islower())
                or (last.isdigit() and first.isalpha())
                or (last in ":!?%+," and first.isalpha())
                or (last == "." and first.isupper())
                or (last.isalnum() and _are_set_in_a_row(before, node))
                or (last.isalpha() and has_money(short_text(node, 8) or ""))
                or (tag == before.tag == "span" and _are_two_phrases(before, node))
                or (tag == before.tag == "a" and node.attrs.get("href") != before.attrs.get("href"))
            )
        ):  # a second price
            self.line.raw.append(" ")
        return True


def is_struck(attributes: Attributes, hints: Hints) -> bool:
    """Tell whether an element's names or its own style strike it out."""
    if hints.struck or "line-through" in (attributes.get("style") or ""):
        return True
    return "data-hook" in attributes and hints_of(attributes["data-hook"] or "").struck


def _are_set_in_a_row(before: LexborNode, node: LexborNode) -> bool:
    """A flex box sets its children apart. An animated word has one for each letter."""
    parent = node.parent
    if parent is None or not hints_of(parent.attrs.sget("class")).row:
        return False
    return all(len(short_text(span, 8) or "") > 1 for span in (before, node))


def _are_two_phrases(before: LexborNode, node: LexborNode) -> bool:
    """Each has a class of its own and several words, which the halves of a word would not."""
    names = before.attrs.get("class"), node.attrs.get("class")
    if not all(names) or names[0] == names[1]:
        return False
    return all(" " in (short_text(span, 8) or "") for span in (before, node))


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
