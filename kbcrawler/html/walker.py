"""Turns a page's tree into blocks, in one pass and without recursion."""

import re
from functools import partial

from selectolax.lexbor import LexborNode

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import words
from kbcrawler.html.builder import HTTP_METHOD, MAX_NESTING, Builder, RunningText
from kbcrawler.html.code import code_styling, holds_code, is_popup
from kbcrawler.html.controls import (
    MOVED,
    button_reading,
    is_in_a_sentence,
    is_interface,
    is_long_menu,
    short_text,
)
from kbcrawler.html.hints import NO_HINTS, Attributes, Hints, hints_of
from kbcrawler.html.inline import MARKS, Ending, InlineReader, is_struck
from kbcrawler.html.regions import REGION_TAGS, Regions
from kbcrawler.html.structures import BY_ROLE, StructureReader
from kbcrawler.html.tidy import tidy
from kbcrawler.text.money import find_money, has_money
from kbcrawler.text.sentences import ends_sentence

_SPANS = words(
    "span font u small big abbr acronym cite dfn var time mark ins sub bdi bdo data nobr wbr"
    " picture ruby rb output label"
)
_BLOCKS = words(
    "div p section article main header footer nav aside form dialog search ul ol menu li dl dt dd"
    " table caption thead tbody tfoot tr td th h1 h2 h3 h4 h5 h6 pre xmp listing blockquote figure"
    " figcaption details summary address center fieldset legend hgroup hr body"
)
# Stands for a menu that is not read, when the elements round it are judged.
_MENU = "- menu\n" * 40
_MAX_OPTIONS = 50
_NAMED_PRICE = re.compile(r"\w ?[-–—:(] ?\+? ?[$€£₽₹\d]")
_ENDPOINT = re.compile(rf"{HTTP_METHOD} ?/")
_DISPLAY_BLOCK = re.compile(r"display: ?block")
_MAY_BE_BLOCK = frozenset({"data-as", "role", "style"})
_CODE_LINES = "div, .line, .token-line, .code-line"
_FIELDS = words("input select textarea")
_MAY_HIDE = frozenset({"hidden", "style", MOVED})
_UNREAD = words("rt rp map datalist head title meter progress embed source link meta noframes")


def read_blocks(roots: list[LexborNode], base: str, *, chosen: bool = False) -> list[Block]:
    """Return the blocks of some elements. `chosen` roots are content, whatever they look like."""
    walker = Walker(Builder(RunningText()), base, chosen)
    for root in roots:
        walker.walk(root)
    return walker.finish()


class Walker:
    """Turns elements into blocks. `recorder.LayoutWalker` also notes the structure behind them."""

    skips_long_menus = True

    def __init__(self, builder: Builder, base: str, chosen: bool) -> None:
        self.builder = builder
        self.inline = InlineReader(self.builder, base)
        self.structures = StructureReader(self.builder, self.inline)
        self.regions = Regions(self.builder, chosen)

    def walk(self, root: LexborNode) -> None:
        """Read an element and all that is in it."""
        line = self.builder.line
        raw, parts, add_text = line.raw, line.parts, line.add_text
        ending = self._block(root, root.tag or "", {}, NO_HINTS)
        # For each open element, the node after it and what to do when it ends.
        stack: list[tuple[LexborNode | None, Ending]] = [(None, ending)]
        node = root.first_child if ending else None
        while stack:
            if node is None:
                node, ending = stack.pop()
                if callable(ending):
                    ending()
                continue
            tag = node.tag
            if tag == "-text":
                text = node.text_content
                if text and (raw or parts or not text.isspace()):
                    add_text(text)
            elif tag and tag[0] != "-" and (ending := self._enter(node, tag)):
                stack.append((node.next, ending))
                node = node.first_child
                continue
            node = node.next

    def finish(self) -> list[Block]:
        """Return the blocks with their zones set, less controls and second copies."""
        return tidy(self.regions.judge(), self.builder.jumps, self.regions.in_menus)

    def _enter(self, node: LexborNode, tag: str) -> Ending:
        if tag == "span" and "code" in self.builder.line.open:
            return not is_popup(node)
        attributes = node.attributes
        hints = NO_HINTS
        if attributes:
            if classes := attributes.get("class"):
                hints = hints_of(classes)
            suspect = hints.may_be_unread or not _MAY_HIDE.isdisjoint(attributes)
            if suspect and is_interface(node, attributes, hints, self.regions.forms > 0):
                return False
        if tag in _BLOCKS:
            if attributes.get("role") == "button" and tag != "summary":
                return self._button(node, attributes, hints)
            return self._block(node, tag, attributes, hints)
        if tag == "a":
            return self._link(node, attributes, hints)
        if tag in _SPANS:
            if tag == "label":
                return self._label(node)
            may_be_block = hints.block or not _MAY_BE_BLOCK.isdisjoint(attributes)
            if may_be_block and (block := self._span_as_block(node, attributes, hints)):
                return self._block(node, block, attributes, hints)
            is_plain = not attributes and tag not in ("span", "small")
            return is_plain or self.inline.span(node, attributes, hints)
        if tag in MARKS:
            return self._mark(node, tag, attributes, hints)
        return self._other(node, tag, attributes, hints)

    def _span_as_block(self, node: LexborNode, attributes: Attributes, hints: Hints) -> str:
        """Return the tag of the block that a span stands for, if it stands for one."""
        if (named := attributes.get("data-as")) in _BLOCKS or attributes.get("role") == "paragraph":
            return named or "p"
        style = attributes.get("style")
        if hints.block or (style and _DISPLAY_BLOCK.search(style)):
            # A shorter one is a line of a title or of an address.
            is_free = not self.builder.titles and not self.builder.line.open
            text = short_text(node) if is_free else ""
            return "p" if text is None or (" " in text and ends_sentence(text)) else ""
        return ""

    def _mark(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        if hints.icon or hints.struck:
            return self.inline.span(node, attributes, hints)
        line = self.builder.line
        if tag == "code" and not (
            line.raw or line.parts or self.builder.titles or "code" in line.open
        ):
            after = node.next
            alone = after is None or (after.is_empty_text_node and after.next is None)
            has_lines = alone and (node.css_first("br") or len(node.css(_CODE_LINES)) > 1)
            if has_lines or (alone and attributes and "\n" in node.text().strip()):
                parent = node.parent
                in_text = ("td", "th", "a", "span") + (() if node.css_first("br") else ("p",))
                if parent is not None and parent.tag not in in_text:
                    return self.structures.code(node, tag, attributes)
        # As in `<span>Friday</span><b>9:00</b>`. Two marks in a row are more often one word.
        if MARKS[tag] in ("b", "em") and node.prev and node.prev.tag in ("span", "small"):
            self.inline.part_from_sibling(node, tag)
        return self.inline.code(node) if MARKS[tag] == "code" else self.inline.mark(MARKS[tag])

    def _other(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        if tag == "br":
            self.builder.line.add_markdown("\n")
        elif tag == "img":
            self.inline.image(node, attributes)
        elif tag == "svg":
            _ = self.inline.icon(node, attributes) or self.structures.diagram(node)
        elif tag == "input" and self._is_task_box(node, attributes):
            self.inline.task(is_done="checked" in attributes)
        elif tag in _FIELDS:
            self.regions.add_field(attributes.get("type"))
            if tag == "select":
                self._priced_options(node)
        elif tag == "button":
            return self._button(node, attributes, hints)
        elif tag not in _UNREAD:
            return self._unknown(node, tag, attributes, hints)
        return False

    def _is_task_box(self, node: LexborNode, attributes: Attributes) -> bool:
        """Tell whether a checkbox shows the state of a list item, and is no field or switch."""
        kind = attributes.get("type") if node.tag == "input" else attributes.get("role")
        if kind != "checkbox" or self.regions.forms or self.regions.menus:
            return False
        is_field = "name" in attributes or "id" in attributes or "value" in attributes
        return self.inline.opens_item() and ("disabled" in attributes or not is_field)

    def _unknown(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        if tag == "noscript":  # a short one asks for JavaScript; a long one is the page without it
            text = short_text(node)
            return (text is None or len(text) > 400) and self._block(node, tag, attributes, hints)
        after = node.next
        in_text = after is not None and after.is_text_node and not after.is_empty_text_node
        if in_text or self.builder.line.last_character():
            return True
        return self._block(node, tag, attributes, hints)

    def _link(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        unfolds = hints.label or "aria-expanded" in attributes or "data-toggle" in attributes
        href = attributes.get("href") or "#"
        if unfolds and href.startswith(("#", "javascript:")) and not self.regions.menus:
            return self._button(node, attributes, hints) or self.inline.link(node, attributes)
        return self.inline.link(node, attributes, button=hints.button)

    def _priced_options(self, select: LexborNode) -> None:
        """Write options such as "Large - $60". A choice between budgets is no price list."""
        for option in select.css("option")[:_MAX_OPTIONS]:
            text = option.text().strip()
            if len(find_money(text)) == 1 and _NAMED_PRICE.search(text):
                self.builder.flush()
                self.builder.line.raw.append(text)
                self.builder.flush()

    def _label(self, node: LexborNode) -> Ending:
        """A field's label is part of the form, unless it gives an option's price."""
        text = short_text(node)
        if self.regions.forms and text is not None and not has_money(text):
            return False
        self.builder.line.raw.append(" ")
        return True

    def _button(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        line = self.builder.line
        if self._is_task_box(node, attributes):
            self.inline.task(is_done=attributes.get("aria-checked") == "true")
            return False
        if not self.builder.titles and _ENDPOINT.match(short_text(node) or ""):
            return self._block(node, "div", {}, NO_HINTS)
        self.regions.controls += 1
        if self.builder.titles:  # the whole heading, or a control beside its words
            return not line.last_character().strip() or "aria-expanded" in attributes
        if line.last_character() and is_in_a_sentence(node):  # "Press Save to finish."
            return True
        line.raw.append(" ")
        reading = button_reading(node, attributes, hints)
        if not reading or self.regions.menus:
            return False
        return self._block(node, "summary" if reading == "title" else "div", {}, NO_HINTS)

    def _block(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        builder, line = self.builder, self.builder.line
        if line.raw or line.parts or builder.alts:
            builder.flush()
        else:  # all that `flush` would do, and most blocks begin so
            line.number += 1
        outer_slot = builder.slot
        region: Ending = True
        if attributes:
            if hints.shape:  # ten bits for each of the three nearest elements that have a class
                builder.slot = (outer_slot << 10 | hints.shape & 1023) & (1 << 30) - 1
            builder.anchor = attributes.get("id") or builder.anchor
            region = self.regions.enter(node, tag, attributes, hints)
            tag = _read_as(node, tag, attributes, hints)
        elif tag in REGION_TAGS:
            region = self.regions.enter(node, tag, attributes, hints)
        inner: Ending = True
        if (
            tag == "nav"
            and self.skips_long_menus
            and self.regions.menus == 1
            and is_long_menu(node)
        ):
            builder.add(Block("list", _MENU, linked=len(_MENU)))
            inner = False
        structure = self.structures.by_tag.get(tag)
        if structure and (len(builder.outer) < MAX_NESTING or tag == "pre"):
            inner = structure(node, tag, attributes)
        if attributes and inner is not False and is_struck(attributes, hints):
            inner = partial(self._end_block, self.inline.mark("del"), inner, outer_slot)
        if inner is True and region is True and builder.slot == outer_slot:
            return builder.flush
        if inner is False:
            self._end_block(inner, region, outer_slot)
            return False
        return partial(self._end_block, inner, region, outer_slot)

    def _end_block(self, inner: Ending, region: Ending, slot: int) -> None:
        self.builder.flush()
        if callable(inner):
            inner()
        if callable(region):
            region()
        self.builder.slot = slot


def _read_as(node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> str:
    """Return the tag that says what an element is, where its role or class says it instead."""
    if hints.listing and ("fragment" not in node.attrs.sget("class") or _has_lines(node)):
        return "pre"
    if tag not in ("div", "p", "td"):
        return tag
    styling = tag != "p" and code_styling(attributes.get("class"), attributes.get("style"))
    if styling and holds_code(node, styling):
        return "pre"
    if tag == "td":
        return tag
    return BY_ROLE.get(attributes.get("role") or "") or ("summary" if hints.label else tag)


def _has_lines(node: LexborNode) -> bool:
    first = next(node.iter(), None)
    return first is not None and first.is_element_node and first.attrs.get("class") == "line"
