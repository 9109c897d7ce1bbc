"""Elements inside running text: emphasis, code, links, images and spans."""

from collections.abc import Callable
from functools import partial

from selectolax.lexbor import LexborNode

from kbcrawler.content.html.builder import Builder
from kbcrawler.content.html.hints import Hints
from kbcrawler.content.html.links import informative_alt, written_link
from kbcrawler.content.html.markdown import one_line

Attributes = dict[str, str | None]
# What to do when an element ends. True means nothing, and False that it is not entered at all.
Ending = Callable[[], None] | bool

MARKS = {"b": "b", "strong": "b", "em": "em", "i": "em", "del": "del", "s": "del", "sup": "sup"}
MARKS |= {"strike": "del", "code": "code", "kbd": "code", "samp": "code", "tt": "code", "q": "q"}
_PERMALINKS = {"", "¶", "#", "§", "🔗", "∞", "link", "permalink", "↩", "↩︎", "↑"}


class InlineReader:
    def __init__(self, builder: Builder, base: str) -> None:
        self.builder = builder
        self.line = builder.line
        self.base = base
        self.titles = 0  # inside a heading or a label, emphasis adds nothing
        self.cells = 0

    def mark(self, mark: str) -> Ending:
        line = self.line
        if mark in line.open or "code" in line.open or (self.titles and mark in ("b", "em")):
            return True
        return partial(line.end, mark, line.begin(mark))

    def link(self, node: LexborNode, attributes: Attributes) -> Ending:
        href = attributes.get("href")
        if href is None or "a" in self.line.open:
            name = attributes.get("id") or attributes.get("name")
            self.builder.anchor = self.builder.anchor or name or ""
            return True
        if (self.titles or href.startswith("#")) and "#" in href:
            if one_line(node.text()).lower() in _PERMALINKS:
                self.builder.anchor = self.builder.anchor or href.partition("#")[2]
                return False
        self.part_from_sibling(node, "a")
        return partial(self._end_link, attributes, self.line.begin("a"))

    def _end_link(self, attributes: Attributes, start: tuple[int, int]) -> None:
        line = self.line
        text = line.text_since(start)
        line.open.discard("a")
        if text is None:
            return
        written = text if "code" in line.open else written_link(text, attributes, self.base)
        if written:
            line.parts.append(written)

    def image(self, attributes: Attributes) -> None:
        alt = one_line(attributes.get("alt") or "")
        if self.titles:
            return
        if informative_alt(alt) and "a" not in self.line.open:
            self.line.raw.append(f" (Image: {alt}) ")

    def span(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        if hints.struck or "line-through" in (attributes.get("style") or ""):
            return self.mark("del")
        if hints.icon and _is_ligature(node, attributes):
            return False
        if hints.block:
            self.line.raw.append(" ")
            return partial(self.line.raw.append, " ")
        if "class" in attributes:
            self.part_from_sibling(node, "span")
        return True

    def part_from_sibling(self, node: LexborNode, tag: str) -> None:
        """Styles set two elements apart where the source has no space, unless they share a word."""
        last = self.line.last_character()
        if not last or last.isspace() or "code" in self.line.open:
            return
        before = node.prev
        if before is None or not before.is_element_node:
            return
        inner: LexborNode | None = node
        for _ in range(4):
            if inner is not None and not inner.is_text_node:
                inner = inner.first_child
        first = ((inner and inner.text_content) or " ")[0]
        if not first.isalnum():
            return
        if (
            (last.islower() and not first.islower())
            or (last.isdigit() and first.isalpha())
            or (last in ":!?%+" and first.isalpha())
            or (tag == before.tag == "a" and node.attrs.get("href") != before.attrs.get("href"))
        ):
            self.line.raw.append(" ")


def _is_ligature(node: LexborNode, attributes: Attributes) -> bool:
    """An icon font draws a word such as `arrow_forward` as a picture."""
    return "material" in (attributes.get("class") or "") and " " not in node.text().strip()
