"""One pass over the tree, without recursion, that turns it into blocks."""

from collections.abc import Callable
from functools import partial

from selectolax.lexbor import LexborNode

from kbcrawler.content.html.builder import MAX_NESTING, Builder
from kbcrawler.content.html.code import code_language, code_text, is_gutter
from kbcrawler.content.html.hints import NO_HINTS, Hints, hints_of
from kbcrawler.content.html.inline import MARKS, Attributes, Ending, InlineReader
from kbcrawler.content.html.links import icon_meaning
from kbcrawler.content.html.markdown import write
from kbcrawler.content.html.regions import Region, judge, region_kind
from kbcrawler.content.html.tables import MAX_COLUMNS, Cell, Table, span
from kbcrawler.content.model import Block

_INLINE = frozenset(
    ["span", "font", "u", "small", "big", "abbr", "acronym", "cite", "dfn", "var", "time", "mark", "ins", "sub", "bdi", "bdo", "data", "nobr", "wbr", "picture", "source", "ruby", "rb", "output", "label", "mi", "mo", "mn", "mrow", "math"]
)
_FIELDS = frozenset(["input", "select", "textarea"])
_UNREAD = frozenset(["svg", "noscript", "rt", "rp", "map", "datalist", "head", "title", "meter", "progress", "embed"])
_MAX_REGION_DEPTH = 16


def read_blocks(roots: list[LexborNode], base: str, *, chosen: bool = False) -> list[Block]:
    """`chosen` roots are content whatever they look like."""
    walker = Walker(base)
    walker.content_depth = int(chosen)
    for root in roots:
        walker.walk(root, chosen)
    return judge(walker.regions, walker.builder.blocks)


class Walker:
    def __init__(self, base: str) -> None:
        self.builder = Builder()
        self.inline = InlineReader(self.builder, base)
        self.regions: list[Region] = []
        self.region_depth = self.content_depth = self.form_depth = 0
        self.controls = self.fields = 0
        self.lists: list[list[tuple[str, list[Block]]]] = []
        self.numbers: list[tuple[int, int] | None] = []
        self.tables: list[Table] = []
        self.structures: dict[str, Callable[[LexborNode, str, Attributes], Ending]] = {
            **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6"], self._title),
            **dict.fromkeys(["summary", "dt", "caption"], self._title),
            **dict.fromkeys(["ul", "ol", "menu"], self._list),
            **dict.fromkeys(["td", "th"], self._cell),
            **dict.fromkeys(["pre", "xmp", "listing"], self._code),
            "li": self._item,
            "table": self._table,
            "tr": self._row,
            "blockquote": self._quote,
        }

    def walk(self, root: LexborNode, whole: bool) -> None:
        raw = self.builder.line.raw
        ending = self._enter(root, root.tag or "") if whole else True
        stack: list[tuple[LexborNode | None, Ending]] = [(None, ending)]
        node = root.first_child if ending else None
        while stack:
            if node is None:
                node, ending = stack.pop()
                if ending is not True and ending is not False:
                    ending()
                continue
            tag = node.tag
            if tag == "-text":
                text = node.text_content
                if text and (raw or self.builder.line.parts or not text.isspace()):
                    raw.append(text)
            elif tag and tag[0] != "-" and (ending := self._enter(node, tag)):
                stack.append((node.next, ending))
                node = node.first_child
                continue
            node = node.next
        self.builder.flush()

    def _enter(self, node: LexborNode, tag: str) -> Ending:
        if tag in _UNREAD:
            return False
        attributes = node.attributes
        classes = attributes.get("class")
        hints = hints_of(classes) if classes else NO_HINTS
        if attributes and self._is_unread(node, tag, attributes, hints):
            return False
        if tag in _INLINE:
            if tag == "label" and self.form_depth and not self._is_offer(node):
                return False
            return self.inline.span(node, attributes, hints) if attributes else True
        if tag in MARKS and not hints.icon:
            return self.inline.mark(MARKS[tag])
        if tag == "a" and not (hints.label or "aria-expanded" in attributes):
            return self.inline.link(node, attributes)
        return self._enter_other(node, tag, attributes, hints)

    def _enter_other(
        self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints
    ) -> Ending:
        if tag == "br":
            self.builder.line.add_markdown("\n")
        elif tag == "img":
            self.inline.image(attributes)
        elif tag in _FIELDS:
            self.fields += attributes.get("type") != "hidden"
        elif tag in MARKS:
            return self.inline.span(node, attributes, hints)
        elif tag in ("button", "a"):
            return self._button(node, tag, attributes, hints)
        else:
            return self._block(node, tag, attributes, hints)
        return False

    def _is_unread(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> bool:
        if "data-kb-moved" in attributes:
            return True
        if hints.code and is_gutter(node, attributes.get("class") or ""):
            return True
        if hints.spoken_only and not self.inline.cells and tag[0] != "h":
            return len(node.text()) < 200
        return hints.message and self._is_form_message(node)

    def _is_form_message(self, node: LexborNode) -> bool:
        before = node.prev
        for _ in range(4):
            if before is not None and before.tag != "form":
                before = before.prev
        beside = before is not None and before.tag == "form"
        return (beside or self.form_depth > 0) and len(node.text().strip()) < 300

    def _is_offer(self, node: LexborNode) -> bool:
        return any(sign in node.text() for sign in "$€£₽₹")

    def _button(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        """A button that unfolds an answer is its question. Any other is a control."""
        self.controls += 1
        if self.inline.titles:
            return tag == "a" or len(node.text().split()) > 1 or node.prev is None
        text = node.text().strip()
        unfolds = hints.label or "aria-expanded" in attributes or "aria-controls" in attributes
        if text.endswith("?") or (
            unfolds and tag == "button" and "aria-haspopup" not in attributes
        ):
            return self._title(node, "summary", attributes)
        if tag == "a":
            return self.inline.link(node, attributes)
        return len(text) > 60 and self._block(node, "div", {}, NO_HINTS)

    def _block(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        builder = self.builder
        builder.flush()
        outer_slot = builder.slot
        if hints.shape:
            builder.slot = (outer_slot << 10 | hints.shape & 1023) & 0x3FFFFFFF
        by_id = NO_HINTS
        if name := attributes.get("id"):
            builder.anchor = name
            if tag in ("div", "ul", "table", "td") and "section" not in (
                attributes.get("class") or ""
            ):
                by_id = hints_of(name)
        inner: Ending = True
        if len(builder.outer) < MAX_NESTING or tag == "pre":
            if structure := self.structures.get(tag):
                region = self._region(tag, attributes, hints, by_id)
                inner = structure(node, tag, attributes)
                if inner is False:
                    self._end_block(True, region, outer_slot)
                    return False
                return partial(self._end_block, inner, region, outer_slot)
            if hints.label and not self.inline.titles:
                inner = self._title(node, "summary", attributes)
                return partial(self._end_block, inner, True, outer_slot)
        region = self._region(tag, attributes, hints, by_id)
        return partial(self._end_block, inner, region, outer_slot)

    def _end_block(self, inner: Ending, region: Ending, slot: int) -> None:
        self.builder.flush()
        if callable(inner):
            inner()
        if callable(region):
            region()
        self.builder.slot = slot

    def _region(self, tag: str, attributes: Attributes, hints: Hints, by_id: Hints) -> Ending:
        kind = region_kind(tag, attributes.get("role"), hints, by_id)
        content = kind == "main" or tag == "article"
        if not (kind or content) or self.region_depth >= _MAX_REGION_DEPTH:
            return True
        blocks = self.builder.blocks
        start, controls, fields = len(blocks), self.controls, self.fields
        in_content = self.content_depth > 0
        self.region_depth += 1
        self.content_depth += content
        self.form_depth += kind == "form"

        def end() -> None:
            self.region_depth -= 1
            self.content_depth -= content
            self.form_depth -= kind == "form"
            if kind and len(blocks) > start:
                counts = self.controls - controls, self.fields - fields
                self.regions.append(Region(kind, blocks[start:], *counts, in_content))

        return end

    def _title(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        builder = self.builder
        if len(builder.outer) >= MAX_NESTING:
            return True
        builder.push()
        before = builder.anchor
        self.inline.titles += 1

        def end() -> None:
            self.inline.titles -= 1
            anchor = attributes.get("id") or builder.anchor or before
            builder.add_title(builder.pop(), int(tag[1]) if tag[0] == "h" else 0, anchor)

        return end

    def _code(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        if code := code_text(node):
            self.builder.add(Block("code", write("pre", code, {"language": code_language(node)})))
        return False

    def _quote(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        self.builder.push()
        return lambda: self.builder.add_quote(self.builder.pop())

    def _list(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        start = (attributes.get("start") or "").strip()[:8]
        first = int(start) if start.isdecimal() else 1
        self.numbers.append((first, 1) if tag == "ol" else None)
        self.lists.append([])
        self.builder.push()

        def end() -> None:
            self._keep_strays()
            self.builder.pop()
            self.numbers.pop()
            self.builder.add_list(self.lists.pop())

        return end

    def _keep_strays(self) -> None:
        """What stands in a list outside its items belongs to the item before it."""
        if strays := self.builder.blocks[:]:
            self.builder.blocks.clear()
            if not self.lists[-1]:
                self.lists[-1].append(("-", []))
            self.lists[-1][-1][1].extend(strays)

    def _item(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        parent = node.parent
        if not self.lists or parent is None or parent.tag not in ("ul", "ol", "menu"):
            self.builder.push()
            return lambda: self.builder.add_list([("-", self.builder.pop())])
        self._keep_strays()
        marker = "-"
        if numbering := self.numbers[-1]:
            value = (attributes.get("value") or "").strip()[:8]
            number = int(value) if value.isdecimal() else numbering[0]
            self.numbers[-1] = (number + 1, 1)
            marker = f"{number}."
        self.builder.push()
        return lambda: self.lists[-1].append((marker, self.builder.pop()))

    def _table(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        self.tables.append(Table(presentation=attributes.get("role") in ("presentation", "none")))
        return lambda: self.builder.blocks.extend(self.tables.pop().blocks())

    def _row(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        if self.tables:
            self.tables[-1].rows.append([])
        return True

    def _cell(self, node: LexborNode, tag: str, attributes: Attributes) -> Ending:
        if not self.tables or not self.tables[-1].rows:
            return True
        self.builder.push()
        self.inline.cells += 1

        def end() -> None:
            self.inline.cells -= 1
            if not self.builder.blocks and (icon := node.css_first("svg, img, i, span")):
                self.builder.line.raw.append(icon_meaning(icon.attributes))
            group = node.parent and node.parent.parent
            header = tag == "th" or (group is not None and group.tag == "thead")
            columns = span(attributes.get("colspan"), MAX_COLUMNS)
            rows = span(attributes.get("rowspan"), 10_000)
            self.tables[-1].rows[-1].append(Cell(self.builder.pop(), header, columns, rows))

        return end
