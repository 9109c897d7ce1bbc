"""Records a page's layout while the walker writes its blocks.

Only the few pages that are read for facts need it, so an ordinary extraction records nothing.
"""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby, pairwise

from selectolax.lexbor import LexborNode

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import words
from kbcrawler.html.builder import CROSS, Builder, RunningText
from kbcrawler.html.hints import (
    NO_HINTS,
    Attributes,
    Hints,
    is_collapsed,
    names_a_cross,
    names_a_title,
    names_of,
)
from kbcrawler.html.icons import contact_icon
from kbcrawler.html.inline import Ending
from kbcrawler.html.layout import Box, Image, Layout, Line, Link, Zone, find_holders
from kbcrawler.html.regions import region_kind
from kbcrawler.html.structures import BY_ROLE, HEADINGS, cell_spans
from kbcrawler.html.walker import Walker
from kbcrawler.text.markdown import STRUCK, without_link_targets
from kbcrawler.text.normalize import tidy
from kbcrawler.text.sentences import ends_sentence

# The finders compare lines with each other, so a longer page is cut off.
MAX_LINES = 10_000
# Deeper elements still end a line, but share their ancestor's box.
MAX_DEPTH = 100

_ROLES = words("h1 h2 h3 h4 h5 h6 li dt dd summary button label pre blockquote")
_ICON_TAGS = words("i span svg img")
_TITLE_ROLES = ("h1", "h2", "h3", "h4", "title")
_FEW_WORDS = re.compile(r"(?:[^\W\d]|[&-]){1,30}(?:\s(?:[^\W\d]|[&-]){1,30}){0,2}")
_FOOTNOTES = re.compile(r"(?:(?:[A-Za-z]\d?|\d\d?)(?:[, ]+|\W*$))++")
# A unit such as "m" or "ft" has a power, and no footnote.
_ENDS_IN_WORD = re.compile(r"[^\W\d]{4}$")
# A title with more text nodes than this is not a few words.
_TITLE_PIECES = 8


def read_layout(root: LexborNode, base: str, chosen: Container[int] = ()) -> Layout:
    """Walk a prepared tree. If any elements are `chosen`, by `mem_id`, only they are content."""
    walker = LayoutWalker(base, chosen)
    walker.walk(root)
    return walker.finish_layout()


@dataclass(slots=True)
class _Piece:
    text: str
    is_bold: bool
    link: Link | None
    is_raised: bool = False


class _RecordedText(RunningText):
    """Hands the recorder each piece of text that goes into the Markdown, and each line's end."""

    def __init__(self, add: Callable[[str], None], end: Callable[[], None]) -> None:
        super().__init__()
        self._add, self._end = add, end
        self._recorded = 0

    def record(self) -> None:
        if "del" not in self.open:
            for text in self.raw[self._recorded :]:
                self._add(text)
        self._recorded = len(self.raw)

    def set_apart(self) -> None:
        self._end()
        super().set_apart()

    def add_code(self, code: str) -> None:
        super().add_code(code)
        if "del" not in self.open:
            self._add(code)

    def take(self) -> str:
        self._end()
        return super().take()

    def _settle(self) -> None:
        self.record()
        self._recorded = 0
        super()._settle()


class _RecordedBuilder(Builder):
    """A code block is written whole, without passing through the running text."""

    def __init__(self, line: RunningText, add_code: Callable[[str], None]) -> None:
        super().__init__(line)
        self._add_code = add_code

    def add(self, block: Block) -> None:
        if block.kind == "code":
            self.flush()
            self._add_code(block.markdown.partition("\n")[2].rpartition("\n")[0])
        super().add(block)


class LayoutWalker(Walker):
    """The walker, which also notes lines, boxes, links and images.

    It reads menus, buttons and labels too, since they tell what a page offers. Their lines belong
    to no block.
    """

    skips_long_menus = False

    def __init__(self, base: str, chosen: Container[int]) -> None:
        self._text = _RecordedText(self._add_piece, self._end_line)
        super().__init__(_RecordedBuilder(self._text, self._add_code), base, chosen=False)
        self._chosen = chosen
        self._layout = Layout()
        self._box = Box("html", zone="unchosen" if chosen else "main")
        self._pieces: list[_Piece] = []
        self._open_link: Link | None = None
        self._icon = ""
        self._bold = self._controls = self._link_texts = 0
        self._spanned: dict[int, int] = {}
        # For each line, how many blocks the page had by then. None for a control's.
        self._places: list[int | None] = []

    def finish_layout(self) -> Layout:
        """Judge the blocks, and give each line its block and each box its zone."""
        layout = self._layout
        self._box.end = len(layout.lines)
        layout.blocks = list(self.builder.blocks)
        self._match_blocks()
        written = [block.markdown for block in layout.blocks]
        self.finish()
        for block, markdown in zip(layout.blocks, written, strict=True):
            block.markdown = markdown  # a menu was cut down to its contacts
        self._set_zones()
        layout.boxes.insert(0, self._box)
        banners = {id(block) for block in self.regions.consent_blocks()}
        layout.drop_lines({line.index for line in layout.lines if id(line.block) in banners})
        return layout

    def _enter(self, node: LexborNode, tag: str) -> Ending:
        attributes = node.attributes
        names = names_of(attributes) if attributes else ""
        number = len(self._layout.lines)
        if anchor := attributes.get("id") or attributes.get("name"):
            self._layout.anchors.setdefault(anchor, number)
        if attributes and tag in _ICON_TAGS and (icon := contact_icon(node, names)):
            self._icon = icon if icon == "fax" or not self._has_text() else self._icon
        if tag in ("i", "span", "svg"):
            self._box.crossed |= names_a_cross(names)
        elif tag == "img":
            source = attributes.get("data-src") or attributes.get("src") or ""
            alt = tidy(attributes.get("alt") or "")
            self._layout.images.append(Image(alt, number, self._box, source))
        elif tag == "br" and not self._wraps_title(node):
            self._end_line()
        elif tag == "br":
            self._add_piece(" ")
        # A hidden span that starts a line is a closed answer.
        is_answer = tag == "span" and is_collapsed(attributes) and not self._has_text()
        if is_answer or (tag == "span" and node.mem_id in self._chosen):
            return self._boxed(node, lambda: super(LayoutWalker, self)._enter(node, tag))
        ending = super()._enter(node, tag)
        if ending and tag in ("b", "strong"):
            self._text.record()
            self._bold += 1
            return partial(self._end_bold, ending)
        return ending

    def _block(self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints) -> Ending:
        self.builder.flush()
        enter = partial(super()._block, node, tag, attributes, hints)
        return self._boxed(node, enter, region_kind(tag, attributes, hints))

    def _button(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        ending = super()._button(node, attributes, hints)
        return ending or (node.tag != "a" and self._control(node))

    def _label(self, node: LexborNode) -> Ending:
        ending = super()._label(node)
        return self._boxed(node, lambda: ending) if ending else self._control(node)

    def _link(self, node: LexborNode, attributes: Attributes, hints: Hints) -> Ending:
        ending = super()._link(node, attributes, hints)
        href = attributes.get("href")
        if not ending or href is None:
            return ending
        self._text.record()
        self._open_link = Link(tidy(href), "", self._box, 0, hints.button)
        return partial(self._end_link, ending, self._link_texts)

    def _control(self, node: LexborNode) -> Ending:
        """Read an element for the layout alone: the blocks that come of it are thrown away."""
        self.builder.push()
        self._controls += 1
        ending = self._block(node, "div", {}, NO_HINTS)

        def end() -> None:
            _run(ending)
            self._controls -= 1
            self.builder.pop()

        return end

    def _end_bold(self, ending: Ending) -> None:
        self._text.record()
        self._bold -= 1
        _run(ending)

    def _end_link(self, ending: Ending, texts_before: int) -> None:
        self._text.record()
        if self._open_link and self._link_texts == texts_before:
            self._layout.links.append(replace(self._open_link, index=len(self._layout.lines)))
        self._open_link = None
        _run(ending)

    def _boxed(self, node: LexborNode, enter: Callable[[], Ending], region: str = "") -> Ending:
        """Open a box for the element, which ends when the walker leaves it."""
        self._end_line()
        parent = self._box
        if parent.depth < MAX_DEPTH and len(self._layout.lines) < MAX_LINES:
            self._open_box(node, region)
        ending = enter()

        def end() -> None:
            _run(ending)
            self._end_line()
            self._box.end = len(self._layout.lines)
            self._box = parent

        if ending:
            return end
        end()
        return False

    def _open_box(self, node: LexborNode, region: str) -> None:
        parent, attributes = self._box, node.attributes
        names = names_of(attributes) if attributes else ""
        tag = node.tag or ""
        if tag == "div" and attributes.get("role") != "heading":
            tag = BY_ROLE.get(attributes.get("role") or "", tag)
        role = parent.role
        if tag in _ROLES and not (role[1:].isdigit() and tag in ("button", "label")):
            role = tag
        elif tag in ("div", "p", "span", "header") and role in ("", "title"):
            role = "title" if names_a_title(names) or (role and not names) else ""
        elif tag == "div" and role == "li" and not self.regions.menus and names_a_title(names):
            role = "title"
        if region == "banner" and self.regions.contents:
            region = ""  # an article's header
        self._box = box = Box(
            tag,
            parent,
            names,
            "main" if node.mem_id in self._chosen else parent.zone,
            start=len(self._layout.lines),
            depth=parent.depth + 1,
            role=role,
            region=region,
            cell=parent.cell,
            hidden=parent.hidden or is_collapsed(attributes),
            crossed=names_a_cross(names),
        )
        self._layout.boxes.append(box)
        if anchor := attributes.get("id"):
            self._layout.anchors[anchor] = box
        if tag in ("td", "th"):
            self._place_cell(box, parent, attributes)

    def _place_cell(self, cell: Box, row: Box, attributes: Attributes) -> None:
        """Give the cell its column, past those that a cell above still spans."""
        if not row.column:
            self._spanned = {column: n - 1 for column, n in self._spanned.items() if n > 1}
        while row.column in self._spanned:
            row.column += 1
        cell.cell, cell.column = cell, row.column
        across, cell.rows = cell_spans(attributes)
        row.column += across
        if cell.rows > 1:
            self._spanned |= dict.fromkeys(range(cell.column, row.column), cell.rows)

    def _has_text(self) -> bool:
        self._text.record()
        return bool(self._pieces)

    def _wraps_title(self, line_break: LexborNode) -> bool:
        """A break in a title of few words, or inside a heading's sentence, is for its looks."""
        after = line_break.next
        role = self._box.role
        if role not in (*_TITLE_ROLES, *HEADINGS) or not after or not self._has_text():
            return False
        if role in HEADINGS and self._is_inside_sentence(after):
            return True
        if role not in _TITLE_ROLES:
            return False
        if len(self._pieces) > _TITLE_PIECES or (after.next and after.next.tag == "br"):
            return False
        halves = (_joined(self._pieces), after.text())
        is_whole = sum(not piece.text.isspace() for piece in self._pieces) == 1
        return is_whole and all(_FEW_WORDS.fullmatch(half.strip()) for half in halves)

    def _is_inside_sentence(self, after: LexborNode) -> bool:
        """Tell whether the text from this node on continues the line in lower case."""
        rest = after.text().strip() or (after.next.text().strip() if after.next else "")
        return rest[:1].islower() and not ends_sentence(self._pieces[-1].text)

    def _add_piece(self, text: str) -> None:
        is_blank = text.isspace()
        if self._pieces or not is_blank:
            is_raised = "sup" in self._text.open
            self._pieces.append(_Piece(text, self._bold > 0, self._open_link, is_raised))
            # An icon font's glyph is no text, and `tidy` removes it.
            self._link_texts += self._open_link is not None and bool(tidy(text))

    def _add_code(self, code: str) -> None:
        box, number = self._box, len(self._layout.lines)
        if box.role != "pre":
            box = Box("pre", box, start=number, end=number + 1, depth=box.depth + 1, role="pre")
            self._layout.boxes.append(box)
        self._add_line(Line(number, "\n".join(x.rstrip() for x in code.split("\n")), box))

    def _end_line(self) -> None:
        self._text.record()
        pieces, self._pieces = _without_footnotes(self._pieces), []
        if not pieces or not (text := _joined(pieces)):
            return
        if text == CROSS and self._box.tag == "li":
            self._box.crossed = True
            return
        lines = self._layout.lines
        plain = (n for n, x in enumerate(pieces) if not x.is_bold and not x.text.isspace())
        lead = _joined(pieces[: next(plain, len(pieces))])
        if lead.endswith("?") and text.startswith(f"{lead} "):
            # A bold question, with its answer in the same paragraph.
            self._add_line(Line(len(lines), lead, self._box, lead))
            text, lead = text[len(lead) + 1 :], ""
        runs = groupby(pieces, lambda piece: id(piece.link))
        links = [
            replace(link, text=label, box=self._box, index=len(lines))
            for run in (list(run) for _, run in runs)
            if (link := run[0].link) and (label := _joined(run))
        ]
        first = tidy(pieces[0].text)
        first = first if first != text and text.startswith(first) else ""
        self._add_line(Line(len(lines), text, self._box, lead, links, first_part=first))

    def _add_line(self, line: Line) -> None:
        if line.text and line.index < MAX_LINES:
            line.icon, self._icon = self._icon, ""
            self._layout.lines.append(line)
            self._layout.links += line.links
            page = (self.builder.outer or [self.builder.blocks])[0]
            self._places.append(None if self._controls else len(page))

    def _match_blocks(self) -> None:
        """The lines of one list or table share a place. Most often they became one block."""
        blocks = self._layout.blocks
        groups: dict[int, list[Line]] = {}
        for line, place in zip(self._layout.lines, self._places, strict=True):
            if place is not None:
                groups.setdefault(place, []).append(line)
        for start, end in pairwise([*groups, len(blocks)]):
            own, lines = blocks[start:end], groups[start]
            found: list[int | None] = [0] * len(lines)
            if len(own) != 1:
                texts = [STRUCK.sub("", without_link_targets(block.markdown)) for block in own]
                found = find_holders([line.text for line in lines], texts)
            for line, number in zip(lines, found, strict=True):
                line.block = None if number is None else own[number]

    def _set_zones(self) -> None:
        """A box is furniture if its markup suggests so and the verdict on its blocks agrees."""
        zones = [line.block.zone if line.block else "" for line in self._layout.lines]
        totals = [
            list(accumulate((zone in kinds for zone in zones), initial=0))
            for kinds in (("main", "form"), ("aside",), ("chrome",))
        ]
        own_zones = {box: box.zone for box in self._layout.boxes}
        for box in self._layout.boxes:
            main, aside, chrome = (total[box.end] > total[box.start] for total in totals)
            around = box.parent.zone if box.parent else "main"
            zone = _zone(box, around, main, aside, chrome)
            is_chosen = bool(self._chosen) and own_zones[box] == "main"
            box.zone = "main" if is_chosen else own_zones[box] if zone in _CONTENT else zone


_CONTENT = ("main", "unchosen")


def _zone(box: Box, around: Zone, main: bool, aside: bool, chrome: bool) -> Zone:
    """`main`, `aside` and `chrome` say whether any of the box's blocks is in that zone."""
    if main and not aside and not chrome:
        return "main"
    if around == "footer" or (box.region in ("contentinfo", "footer") and not main):
        return "footer"
    if box.region in ("nav", "banner") or (chrome and box.region in ("menu", "links", "header")):
        return "menu"
    return "aside" if box.tag == "aside" and around in _CONTENT and not main else around


def _without_footnotes(pieces: list[_Piece]) -> list[_Piece]:
    """Leave out the raised marks that end a line, such as a dish's allergens."""
    end = len(pieces)
    while end and (pieces[end - 1].is_raised or pieces[end - 1].text.isspace()):
        end -= 1
    is_marked = end < len(pieces) and _FOOTNOTES.fullmatch(_joined(pieces[end:]))
    return pieces[:end] if is_marked and _ENDS_IN_WORD.search(_joined(pieces[:end])) else pieces


def _joined(pieces: list[_Piece]) -> str:
    return tidy("".join(piece.text for piece in pieces))


def _run(ending: Ending) -> None:
    if callable(ending):
        ending()
