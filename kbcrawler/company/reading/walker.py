"""One pass over a page's tree, without recursion, that gives its lines, links and images."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from kbcrawler.company.reading.class_names import hints
from kbcrawler.company.reading.elements import (
    are_two_lines,
    is_collapsed,
    names_of,
    span,
    zone_of,
)
from kbcrawler.company.reading.lines import Box, Image, Line, Link
from kbcrawler.content.features import words
from kbcrawler.content.invisible_characters import visible
from kbcrawler.html.hints import Attributes
from kbcrawler.html.markdown import one_line as tidy
from kbcrawler.refine.spellings import cloudflare_email

MAX_LINES = 10_000
# Deeper elements still end a line, but share their ancestor's box.
MAX_DEPTH = 100


_SKIPPED = words(
    "script style noscript template iframe select textarea head object canvas video audio"
    " del s strike -comment"
)
_INLINE = words(
    "a abbr b bdi bdo big cite code data dfn em font i ins kbd mark nobr q samp small span strong"
    " sub sup time tt u var wbr img picture source input"
)
_TITLE_ROLES = ("h1", "h2", "h3", "h4", "title")
_FEW_WORDS = re.compile(r"(?:[^\W\d]|[&-]){1,30}(?:\s(?:[^\W\d]|[&-]){1,30}){0,2}")
_SIGN = re.compile("[$€£]")
_ENDS_IN_SUM = re.compile(r"[\d$€£₽]")
_ROLES = words("h1 h2 h3 h4 h5 h6 li dt dd summary button label pre blockquote")


@dataclass
class Walk:
    """`marked` are the boxes whose names give a topic, and `anchors` where each id leads."""

    marked: list[Box] = field(default_factory=list)
    anchors: dict[str, Box | int] = field(default_factory=dict)
    lines: list[Line] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)


class _Walker:
    def __init__(self, correct: Callable[[str], str], chosen: Container[int]) -> None:
        self.correct = correct
        self.chosen = chosen
        self.walk = Walk()
        self.box = Box("html", zone="unchosen" if chosen else "main")
        self.pieces: list[str] = []
        self.lead: list[str] = []
        self.plain_seen = False
        self.at_edge = False
        self.cents_follow = False
        self.headings = 0
        self.first_part = 0
        self.bold = 0
        self.spanned: dict[int, int] = {}
        self.href: str | None = None
        self.link_from = 0
        self.in_button = False
        self.links: list[Link] = []

    def run(self, root: LexborNode) -> Walk:
        top = self.box
        stack: list[LexborNode | str] = [root]
        while stack and len(self.walk.lines) < MAX_LINES:
            node = stack.pop()
            if isinstance(node, str):
                self._close(node)
            elif node.is_text_node:
                text = node.text_content or ""
                if self.pieces or not text.isspace() or self.box.role == "pre":
                    self._text(text)
            elif closing := self._open(node):
                stack.append(closing)
                stack.extend(reversed(list(node.iter(include_text=True))))
        self._end_line()
        for box in (*self.box.lineage(), top):
            box.end = len(self.walk.lines)
        return self.walk

    def _text(self, text: str) -> None:
        if self.at_edge and self.pieces and text and self.box.role != "pre":
            if self.cents_follow and re.fullmatch(r"\s*\d\d\s*", text):
                text = self._as_cents(text)
            elif are_two_lines(self.pieces[-1], text):
                self._end_line()
            elif not self.first_part and not text.isspace():
                self.first_part = len(self.pieces)
        self.cents_follow &= text.isspace()
        self.at_edge = False
        self.pieces.append(text)
        if not self.plain_seen:
            if self.bold or not text.strip():
                self.lead.append(text)
            else:
                self.plain_seen = True

    def _as_cents(self, text: str) -> str:
        """A raised 99 after $19 is not $1999."""
        while self.pieces[1:] and self.pieces[-1].isspace():
            self.pieces.pop()
        if not self.pieces[-1].rstrip()[-1:].isdigit() or not _SIGN.search(
            "".join(self.pieces[-4:])
        ):
            return text
        self.pieces[-1] = self.pieces[-1].rstrip()
        return f".{text.lstrip()}"

    def _open(self, node: LexborNode) -> str | None:
        """Returns what to do at the element's end, or None to skip its content."""
        tag = node.tag or ""
        if tag in _SKIPPED:
            return None
        attributes = node.attributes
        names = names_of(attributes) if attributes else ""
        hinted = hints(names)
        self.box.crossed |= hinted.is_cross and tag in ("i", "span", "svg")
        is_struck = "line-through" in (attributes.get("style") or "")
        if tag == "svg" or (tag != "body" and (is_struck or hinted.is_left_out)):
            return None
        if code := attributes.get("data-cfemail"):
            self._text(cloudflare_email(code))
            return None
        if anchor := attributes.get("id") or attributes.get("name"):
            self.walk.anchors.setdefault(anchor, len(self.walk.lines))
        self.cents_follow |= tag == "sup" or hinted.is_cents
        is_chosen = bool(self.chosen) and node.mem_id in self.chosen
        # A hidden span that starts a line is a closed answer.
        is_block = tag == "span" and (
            hinted.is_block or (not self.pieces and is_collapsed(attributes))
        )
        if (tag in _INLINE or hinted.is_cents) and not is_chosen and not is_block:
            if tag in ("i", "span") and "fax" in names:
                self.walk.images.append(Image("Fax", len(self.walk.lines)))
            return None if hinted.is_ligature else self._open_inline(tag, attributes)
        if tag == "br" and self._wraps_title(node):
            self.at_edge, self.first_part = False, self.first_part or len(self.pieces)
            self._text(" ")
            return None
        self._end_line()
        if self.box.depth >= MAX_DEPTH or tag in ("br", "hr"):
            return "line"
        self._open_box(tag, names, attributes)
        if is_chosen or (tag == "main" and not self.chosen):
            self.box.zone = "main"
        if anchor:
            self.walk.anchors[anchor] = self.box
        if hinted.topic and tag not in ("body", "main"):
            self.walk.marked.append(self.box)
        self.headings += tag in ("h1", "h2") and self.box.zone == "main" and not self.box.hidden
        return "box"

    def _wraps_title(self, line_break: LexborNode) -> bool:
        """A break between the few words of a title is there for its looks."""
        if self.box.role not in _TITLE_ROLES or not line_break.next or len(self.pieces) > 8:
            return False
        halves = ("".join(self.pieces), line_break.next.text())
        is_list = self.first_part or (line_break.next.next and line_break.next.next.tag == "br")
        return not is_list and all(_FEW_WORDS.fullmatch(half.strip()) for half in halves)

    def _open_inline(self, tag: str, attributes: Attributes) -> str:
        self.at_edge = True
        if tag == "img" and (alt := self.correct(tidy(attributes.get("alt") or ""))):
            self.walk.images.append(Image(alt, len(self.walk.lines)))
        if tag == "a" and (href := attributes.get("href")) is not None:
            _, protected, code = href.partition("/email-protection#")
            self.in_button = hints(names_of(attributes)).is_button
            if self.in_button and _ENDS_IN_SUM.search("".join(self.pieces[-3:]).rstrip()[-1:]):
                self._end_line()
            self.href = f"mailto:{cloudflare_email(code)}" if protected else tidy(href)
            if self.pieces and self.links and self.link_from == len(self.pieces):
                self.pieces.append(" ")
            self.link_from = len(self.pieces)
            return "link"
        if tag in ("b", "strong"):
            self.bold += 1
            return "bold"
        return "inline"

    def _open_box(self, tag: str, names: str, attributes: Attributes) -> None:
        parent = self.box
        role = parent.role
        if tag in _ROLES and not (role[1:].isdigit() and tag in ("button", "label")):
            role = tag
        elif tag in ("div", "p", "span", "header") and role in ("", "title"):
            role = "title" if hints(names).is_title or (role and not names) else ""
        elif tag == "div" and role == "li" and parent.zone == "main" and hints(names).is_title:
            role = "title"
        self.box = Box(
            tag,
            parent,
            names,
            zone_of(tag, attributes.get("role") or "", names, parent, has_begun=self.headings > 1),
            start=len(self.walk.lines),
            depth=parent.depth + 1,
            role=role,
            cell=parent.cell,
            hidden=parent.hidden or is_collapsed(attributes),
            crossed=hints(names).is_cross,
        )
        if tag in ("td", "th"):
            self._place_cell(self.box, parent, attributes)

    def _place_cell(self, cell: Box, row: Box, attributes: Attributes) -> None:
        """Gives the cell its column, past those that a cell above still spans."""
        if not row.column:
            self.spanned = {column: left - 1 for column, left in self.spanned.items() if left > 1}
        while row.column in self.spanned:
            row.column += 1
        cell.cell, cell.column = cell, row.column
        across, down = (span(attributes.get(name)) for name in ("colspan", "rowspan"))
        row.column += across
        cell.rows = down
        if down > 1:
            self.spanned |= dict.fromkeys(range(cell.column, row.column), down)

    def _close(self, what: str) -> None:
        self.at_edge = True
        if what == "bold":
            self.bold -= 1
        elif what == "link":
            self._end_link()
            self.href = None
        elif what != "inline":
            self._end_line()
            if what == "box" and self.box.parent:
                self.box.end = len(self.walk.lines)
                self.box = self.box.parent

    def _end_link(self) -> None:
        if self.href is not None:
            text = tidy("".join(self.pieces[self.link_from :]))
            href, corrected = self.correct(self.href), self.correct(text)
            if href and (corrected or not text):
                self.links.append(
                    Link(href, corrected, self.box, len(self.walk.lines), self.in_button)
                )
            self.link_from = len(self.pieces)

    def _end_line(self) -> None:
        if not self.pieces and not self.links:
            return
        written = "".join(self.pieces)
        text = tidy_code(written) if self.box.role == "pre" else tidy(written)
        if text and (text := self.correct(text)):
            self._end_link()
            links = [link for link in self.links if link.text]
            lead = self.correct(tidy("".join(self.lead))) if self.lead else ""
            lines = self.walk.lines
            if lead.endswith("?") and text.startswith(f"{lead} "):
                # A bold question, with its answer in the same paragraph.
                lines.append(Line(len(lines), lead, self.box, lead))
                text, lead = text[len(lead) + 1 :], ""
            first = tidy("".join(self.pieces[: self.first_part])) if self.first_part else ""
            lines.append(Line(len(lines), text, self.box, lead, links, first_part=first))
        self.walk.links += self.links
        self.pieces, self.lead, self.links = [], [], []
        self.plain_seen, self.link_from, self.first_part = False, 0, 0


def walk(
    root: LexborNode | None, correct: Callable[[str], str] = str, chosen: Container[int] = ()
) -> Walk:
    """`correct` rewrites each text, and removes it by giving an empty one.

    Hidden text is read like any other, so the tree should have been through `remove_hidden`.
    If any elements are `chosen`, by `mem_id`, only they are the page's content.
    """
    return _Walker(correct, chosen).run(root) if root else Walk()


def tidy_code(text: str) -> str:
    return "\n".join(visible(line).rstrip() for line in text.splitlines()).strip("\n")
