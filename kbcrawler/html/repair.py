"""Changes to the tree that a browser's scripts and styles would have made."""

import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.html.controls import MOVED, remove_handles, short_text
from kbcrawler.html.formulas import replace_formulas
from kbcrawler.html.hints import names_cents
from kbcrawler.html.parsing import outermost
from kbcrawler.html.regions import REGION
from kbcrawler.html.revealing import ancestors
from kbcrawler.html.tabs import label_tabs
from kbcrawler.text.contacts import decode_cloudflare_email
from kbcrawler.text.normalize import CURRENCY_SIGNS

_GRID_WIDTH = 1200
_MAX_TEXTS = 200
# In pixels: how far apart the texts of one card, or of one row, may be.
_SAME_COLUMN = 70
_NEXT_IN_CARD = 90
_SAME_ROW = 30
_CONSENT = (
    'div[aria-label*="ookie"], section[aria-label*="ookie"], div[data-testid*="ookie"],'
    ' div[data-storage-item*="ookie"], div[data-hook*="consent"]'
)
_COUNTER_END = re.compile(
    r"(data-(?:(?:to|end|final|counter|number)-value|(?:purecounter-)?end|count-?to|count-to"
    r"|to|count|counter|target|number|stop))=.?\d"
)
_FIGURE = re.compile(r"\d[\d.,]{0,15}")
_CENTS = '[class*="fraction"], [class*="cents"], [class*="decimal"]'
_WHOLE_SUM = re.compile(rf"[{CURRENCY_SIGNS}] ?\d[\d,]*$|^\d+$")
# Cents that open an element, with their own comma or point.
_LOOSE_CENTS = re.compile(r">\s{0,80}[.,]\d\d\s{0,80}<")
_MARKED_CENTS = re.compile(r"[.,]\d\d")
_SUM_AT_END = re.compile(rf"[{CURRENCY_SIGNS}]\s*\d[\d.,]{{0,9}}(?<![.,]\d\d)$")
_MAX_SIGNUPS = 20
_MOST_REPAIRS = 500
_UNREAD = ["script", "style", "template", "iframe", "object", "canvas", "audio", "video"]
# A prerendered or saved page may hold kbcrawler's own chat, whose replies are not the site's text.
_UNREAD += ["kbcrawler-chat"]


@dataclass(slots=True)
class _Text:
    node: LexborNode
    top: float
    left: float
    width: float
    bottom: float


def restore_reading_order(tree: LexborHTMLParser) -> None:
    """Sort the texts that Tilda places by coordinates into the order in which they are read."""
    canvases: dict[int, list[LexborNode]] = {}
    for node in tree.css("[data-elem-type=text][data-field-top-value]"):
        if parent := node.parent:
            canvases.setdefault(parent.mem_id, []).append(node)
    for nodes in canvases.values():
        texts = [text for node in nodes[:_MAX_TEXTS] if (text := _placed(node))]
        if len(texts) == len(nodes) and (canvas := nodes[0].parent):
            for text in _in_order(texts):
                canvas.insert_child(text.node, move=True)


def _placed(node: LexborNode) -> _Text | None:
    def value(name: str) -> str:
        return node.attrs.sget(f"data-field-{name}-value")

    if value("axisy") not in ("", "top") or "%" in value("topunits") + value("leftunits"):
        return None
    try:
        top, left, width = (float(value(name)) for name in ("top", "left", "width"))
    except ValueError:
        return None
    left += {"center": 0.5, "right": 1}.get(value("axisx"), 0) * (_GRID_WIDTH - width)
    # The height is not given: a character is about 9 pixels wide, and a line 24 high.
    lines = len(" ".join(node.text().split())) * 9 // max(width, 9) + 1
    return _Text(node, top, left, width, top + lines * 24)


def _in_order(texts: list[_Text]) -> list[_Text]:
    """Cards row by row, and each card's texts from top to bottom."""
    cards: list[list[_Text]] = []
    for text in sorted(texts, key=lambda text: (text.top, text.left)):
        above = [card for card in cards if _continues(card[-1], text)]
        if above:
            max(above, key=lambda card: card[-1].top).append(text)
        else:
            cards.append([text])
    rows: list[list[list[_Text]]] = []
    for card in cards:
        if not rows or card[0].top - rows[-1][0][0].top > _SAME_ROW:
            rows.append([])
        rows[-1].append(card)
    return [text for row in rows for card in sorted(row, key=lambda c: c[0].left) for text in card]


def _continues(upper: _Text, lower: _Text) -> bool:
    centres = upper.left + upper.width / 2 - lower.left - lower.width / 2
    aligned = min(abs(upper.left - lower.left), abs(centres)) < _SAME_COLUMN
    return aligned and lower.top - upper.bottom < _NEXT_IN_CARD


def repair(tree: LexborHTMLParser, html: str) -> None:
    """Make the tree say what the page shows, and remove its scripts and styles.

    Each step is tried only if the source has a word that it needs, which is cheaper.
    """
    if "email-protection" in html or "data-cfemail" in html:
        _decode_addresses(tree)
    replace_formulas(tree, html)
    tree.strip_tags(_UNREAD)
    remove_handles(tree)
    label_tabs(tree, html)
    if "data-field-top-value" in html:
        restore_reading_order(tree)
    if "<input" in html or "<INPUT" in html:
        _mark_signups(tree)
    for name in sorted(set(_COUNTER_END.findall(html))):
        _finish_counters(tree, name)
    if "fraction" in html or "cents" in html or "-decimal" in html or "_decimal" in html:
        _join_cents(tree)
    if _LOOSE_CENTS.search(html):
        _join_loose_cents(tree)
    if "joomla-hidden-mail" in html:
        _reveal_addresses(tree)
    if "<foreignObject" in html:
        _free_fitted_text(tree)
    if "ookie" in html:
        for node in tree.css(_CONSENT):
            node.attrs[REGION] = "consent"


def place_streamed_blocks(tree: LexborHTMLParser, html: str) -> None:
    """Move each block that React streamed at the page's end to the place that waits for it."""
    if "<template id=" not in html:
        return
    places = {node.id: node for node in tree.css("template[id]")}
    for block in tree.css('[id*="S:"]'):
        prefix, _, number = (block.id or "").rpartition("S:")
        boundary = places.pop(f"{prefix}B:{number}", None)
        place = boundary or places.pop(f"{prefix}P:{number}", None)
        # A template inside its own block would make a loop of the tree.
        if place is None or any(x.mem_id == block.mem_id for x in ancestors(place)):
            continue
        for node in _fallback(boundary) if boundary else ():
            node.decompose(recursive=False)
        rows = block.css_first("tbody") if block.tag == "table" else None
        is_in_rows = place.parent is not None and place.parent.tag != "table"
        for child in list(((is_in_rows and rows) or block).iter(include_text=True)):
            place.insert_before(child, move=True)


def _fallback(boundary: LexborNode) -> list[LexborNode]:
    """What shows until a block arrives: the nodes up to the comment that closes its boundary."""
    nodes: list[LexborNode] = []
    depth, node = 0, boundary.next
    while node is not None:
        mark = (node.comment_content or "") if node.is_comment_node else ""
        depth += mark.startswith("$") - (mark == "/$")
        if depth < 0:
            return nodes
        nodes.append(node)
        node = node.next
    return []


def draw_tables(tree: LexborHTMLParser, html: str) -> None:
    """Draw Tilda's tables as its script would, from hidden rows with semicolons between cells."""
    for body in tree.css(".t431__data-part2")[:_MOST_REPAIRS] if "t431__data" in html else ():
        if not (holder := body.parent) or holder.css_first("td"):
            continue
        head = holder.css_first(".t431__data-part1")
        rows = (
            "<tr>" + "".join(f"<{tag}>{escape(cell)}" for cell in row.split(";"))
            for tag, part in (("th", head), ("td", body))
            for row in (part.text().splitlines() if part else ())
            if row.strip()
        )
        if table := LexborHTMLParser(f"<table>{''.join(rows)}").css_first("table"):
            body.replace_with(table)
        if head:
            head.attrs[MOVED] = ""


def _finish_counters(tree: LexborHTMLParser, name: str) -> None:
    """A figure that counts up as it scrolls into view is 0 or missing in the source."""
    for node in tree.css(f"[{name}]")[:_MOST_REPAIRS]:
        end = node.attrs.sget(name)
        if not _FIGURE.fullmatch(end):
            continue
        place = (node.css_first(".percent-value") if "number" in name else None) or node
        start = place.first_child
        if start and not start.next and (start.text_content or "").strip() in ("0", "00", "000"):
            start.replace_with(end)
        elif start is None and "counter" in node.attrs.sget("class").lower():
            place.insert_child(end)


def _join_cents(tree: LexborHTMLParser) -> None:
    """A price table sets the cents apart, with no point before them."""
    for node in tree.css(_CENTS)[:_MOST_REPAIRS]:
        cents = short_text(node, 2) or ""
        if len(cents) != 2 or not cents.isdecimal() or not names_cents(node.attrs.sget("class")):
            continue
        whole = _node_before(node) or (node.parent and _node_before(node.parent))
        figure = (whole.text_content or short_text(whole, 4) or "").rstrip() if whole else ""
        if whole and _WHOLE_SUM.search(figure.lstrip()[-20:]):
            whole.replace_with(f"{figure}.{cents} ")
            node.attrs[MOVED] = ""


def _join_loose_cents(tree: LexborHTMLParser) -> None:
    """Move cents such as ",90" from the start of a block of their own to the sum before it."""
    for block in tree.css("p, div"):
        first = block.first_child
        cents = (first.text_content or "").strip() if first else ""
        if not (first and _MARKED_CENTS.fullmatch(cents) and (whole := _node_before(block))):
            continue
        figure = (whole.text_content or short_text(whole, 12) or "").strip()
        sign = _node_before(whole)
        lead = (sign.text_content or short_text(sign, 4) or "")[-8:] if sign else ""
        if figure[-1:].isdigit() and _SUM_AT_END.search((lead + figure)[-20:]):
            texts = [x for x in whole.traverse(include_text=True) if (x.text_content or "").strip()]
            last = whole if whole.is_text_node else texts[-1]
            last.replace_with((last.text_content or "").rstrip() + cents)
            first.replace_with("")


def _node_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    return before.prev if before and before.is_empty_text_node else before


def _reveal_addresses(tree: LexborHTMLParser) -> None:
    """Joomla hides the two halves of an address in Base64."""
    for node in outermost(tree.css("joomla-hidden-mail[first][last]")):
        with suppress(ValueError):
            halves = (b64decode(node.attrs.sget(half)).decode() for half in ("first", "last"))
            node.replace_with("@".join(halves))


def _free_fitted_text(tree: LexborHTMLParser) -> None:
    """A headline that is scaled to the page's width is HTML inside a drawing."""
    for drawing in outermost(tree.css("svg")):
        inner = [node for node in drawing.iter() if (node.tag or "").lower() == "foreignobject"]
        if len(inner) == 1:
            drawing.unwrap()


def _mark_signups(tree: LexborHTMLParser) -> None:
    """The few lines round a form that only asks for a mail address are its prompt."""
    for field in tree.css('input[type=email], input[name*="mail" i]')[:_MAX_SIGNUPS]:
        prompt = None
        for node in _ancestors(field, 10):
            text = short_text(node, 300)
            if text is None or len(text) > 300 or node.css_first("h1, textarea, main, nav"):
                break
            prompt = node if node.tag in ("div", "section", "aside", "form") else prompt
        if prompt and len(prompt.css("input[type=text], input[type=tel], select")) < 3:
            prompt.attrs[REGION] = "signup"


def _decode_addresses(tree: LexborHTMLParser) -> None:
    for link in tree.css('a[href*="email-protection#"]'):
        code = link.attrs.sget("href").partition("#")[2]
        link.attrs["href"] = f"mailto:{decode_cloudflare_email(code)}"
    for node in outermost(tree.css("[data-cfemail]")):
        node.replace_with(decode_cloudflare_email(node.attrs.sget("data-cfemail")))


def _ancestors(node: LexborNode, limit: int = 5) -> list[LexborNode]:
    found: list[LexborNode] = []
    while len(found) < limit and (parent := node.parent) and parent.tag != "html":
        found.append(parent)
        node = parent
    return found
