"""One pass over a page's tree, without recursion, that gives its lines, links and images."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from kbcrawler.company.reading.class_names import hints
from kbcrawler.company.reading.lines import Box, Image, Line, Link, Zone
from kbcrawler.company.wording import tidy, tidy_code

MAX_LINES = 10_000
# Deeper elements still end a line, but share their ancestor's box.
MAX_DEPTH = 100

_SKIPPED = re.compile(
    "script|style|noscript|template|svg|iframe|select|textarea|head|object|canvas|video|audio"
    "|del|s|strike|-comment"
)
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|dfn|em|font|i|ins|kbd|mark|nobr|q|samp|small|span|strong"
    "|sub|sup|time|tt|u|var|wbr|img|picture|source|input"
)
_ROLES = re.compile("h[1-6]|li|dt|dd|summary|button|label|pre|blockquote")
_TWO_LINES = re.compile(r"[a-zа-яäöüß.!?)][A-ZА-ЯÄÖÜ]|[a-zа-яäöüß][$€£]")
_PRICE_TWICE = re.compile(r"\D?(\d[\d.,]{1,12})\D?\|\D?\1\D*")


@dataclass
class Walk:
    lines: list[Line] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)


def _cloudflare_email(code: str) -> str:
    try:
        key, *data = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in data).decode(errors="replace")


def _span(value: str | None) -> int:
    return max(1, int(value)) if value and value.isdecimal() and len(value) < 3 else 1


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    style = (attributes.get("style") or "").replace(" ", "").lower()
    return "hidden" in attributes or "display:none" in style


def _zone(tag: str, role: str, names: str, parent: Box, top: Zone) -> Zone:
    if tag == "main":
        return top
    if parent.zone == "footer" or tag == "body":
        return parent.zone
    if tag in ("header", "footer"):
        if any(box.tag in ("article", "blockquote", "main", "section") for box in parent.lineage()):
            return parent.zone
        return "footer" if tag == "footer" else "menu"
    if role == "contentinfo" or hints(names).is_footer:
        return "footer"
    if tag == "nav" or role in ("navigation", "banner") or hints(names).is_menu:
        return "menu"
    return "aside" if tag == "aside" and parent.zone in ("main", "unchosen") else parent.zone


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
        self.bold = 0
        self.spanned: dict[int, int] = {}
        self.href: str | None = None
        self.link_from = 0
        self.links: list[Link] = []

    def run(self, root: LexborNode) -> Walk:
        top = self.box
        stack: list[LexborNode | str] = [root]
        while stack and len(self.walk.lines) < MAX_LINES:
            node = stack.pop()
            if isinstance(node, str):
                self._close(node)
            elif node.is_text_node:
                self._text(node.text_content or "")
            elif closing := self._open(node):
                stack.append(closing)
                stack.extend(reversed(list(node.iter(include_text=True))))
        self._end_line()
        for box in (*self.box.lineage(), top):
            box.end = len(self.walk.lines)
        return self.walk

    def _text(self, text: str) -> None:
        if not self.pieces and text.isspace() and self.box.role != "pre":
            return
        if self.at_edge and self.pieces and text and self.box.role != "pre":
            self._part(self.pieces[-1], text)
        self.at_edge = False
        self.pieces.append(text)
        if not self.plain_seen:
            if self.bold or not text.strip():
                self.lead.append(text)
            else:
                self.plain_seen = True

    def _part(self, before: str, after: str) -> None:
        """Inline elements that a stylesheet sets apart have no space between them in the HTML."""
        if (
            _TWO_LINES.fullmatch(before[-1:] + after[0]) and (" " in before or " " in after)
        ) or _PRICE_TWICE.fullmatch(f"{before}|{after}"):
            self._end_line()

    def _open(self, node: LexborNode) -> str | None:
        """Returns what to do at the element's end, or None to skip its content."""
        tag = node.tag or ""
        if _SKIPPED.fullmatch(tag):
            return None
        attributes = node.attributes
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".strip().lower()
        is_struck = "line-through" in (attributes.get("style") or "")
        if tag != "body" and (is_struck or hints(names).is_left_out):
            return None
        if code := attributes.get("data-cfemail"):
            self._text(_cloudflare_email(code))
            return None
        is_chosen = bool(self.chosen) and node.mem_id in self.chosen
        if _INLINE.fullmatch(tag) and not is_chosen:
            return (
                None
                if hints(names).is_for_screen_readers or _is_hidden(attributes)
                else self._open_inline(tag, attributes)
            )
        self._end_line()
        if self.box.depth >= MAX_DEPTH or tag in ("br", "hr"):
            return "line"
        self._open_box(tag, names, attributes)
        if is_chosen:
            self.box.zone = "main"
        return "box"

    def _open_inline(self, tag: str, attributes: dict[str, str | None]) -> str:
        self.at_edge = True
        if tag == "img" and (alt := self.correct(tidy(attributes.get("alt") or ""))):
            self.walk.images.append(Image(alt, len(self.walk.lines)))
        if tag == "a" and (href := attributes.get("href")) is not None:
            _, protected, code = href.partition("/email-protection#")
            self.href = f"mailto:{_cloudflare_email(code)}" if protected else href.strip()
            if self.pieces and self.links and self.link_from == len(self.pieces):
                self.pieces.append(" ")
            self.link_from = len(self.pieces)
            return "link"
        if tag in ("b", "strong"):
            self.bold += 1
            return "bold"
        return "inline"

    def _open_box(self, tag: str, names: str, attributes: dict[str, str | None]) -> None:
        parent = self.box
        role = parent.role
        if _ROLES.fullmatch(tag) and not (role[1:].isdigit() and tag in ("button", "label")):
            role = tag
        elif tag in ("div", "p") and role in ("", "title"):
            role = "title" if hints(names).is_title or (role and not names) else ""
        self.box = Box(
            tag,
            parent,
            names,
            _zone(
                tag,
                attributes.get("role") or "",
                names,
                parent,
                parent.zone if self.chosen else "main",
            ),
            start=len(self.walk.lines),
            depth=parent.depth + 1,
            role=role,
            cell=parent.cell,
            hidden=parent.hidden or _is_hidden(attributes),
        )
        if tag in ("td", "th"):
            self._place_cell(self.box, parent, attributes)

    def _place_cell(self, cell: Box, row: Box, attributes: dict[str, str | None]) -> None:
        """Gives the cell its column, past those that a cell above still spans."""
        if not row.column:
            self.spanned = {column: left - 1 for column, left in self.spanned.items() if left > 1}
        while row.column in self.spanned:
            row.column += 1
        cell.cell, cell.column = cell, row.column
        across, down = (_span(attributes.get(name)) for name in ("colspan", "rowspan"))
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
                self.links.append(Link(href, corrected, self.box, len(self.walk.lines)))
            self.link_from = len(self.pieces)

    def _end_line(self) -> None:
        if not self.pieces and not self.links:
            return
        written = "".join(self.pieces)
        text = tidy_code(written) if self.box.role == "pre" else tidy(written)
        if text and (text := self.correct(text)):
            self._end_link()
            links = [link for link in self.links if link.text]
            lead = self.correct(tidy("".join(self.lead)))
            lines = self.walk.lines
            if lead.endswith("?") and text.startswith(f"{lead} "):
                # A bold question, with its answer in the same paragraph.
                lines.append(Line(len(lines), lead, self.box, lead))
                text, lead = text[len(lead) + 1 :], ""
            lines.append(Line(len(lines), text, self.box, lead, links))
        self.walk.links += self.links
        self.pieces, self.lead, self.links = [], [], []
        self.plain_seen, self.link_from = False, 0


def walk(
    root: LexborNode | None, correct: Callable[[str], str] = str, chosen: Container[int] = ()
) -> Walk:
    """`correct` rewrites each text, and removes it by giving an empty one.

    If any elements are `chosen`, by `mem_id`, only they are the page's content.
    """
    return _Walker(correct, chosen).run(root) if root else Walk()
