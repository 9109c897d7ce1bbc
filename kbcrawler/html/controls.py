"""Text that belongs to the interface: buttons, form messages, labels for screen readers."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.control_labels import only_invites
from kbcrawler.content.features import contacts, has_fact
from kbcrawler.html.code import is_gutter
from kbcrawler.html.hints import Attributes, Hints, hints_of
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import fold

# Set on an element that is not read: an accordion's handle, or a tab's label once in its panel.
MOVED = "data-kb-moved"

# Each is matched against the whole of a link or a button, never within a sentence.
LABELS = frozenset(label for x in ANY_LANGUAGE.entries("control_label") for label in (x, fold(x)))
# One word, such as "print" or "search", may be the name of what a link leads to.
_ONWARD = {label for label in LABELS if " " in label}.union(ANY_LANGUAGE.entries("onward_label"))
_FOLDED = re.compile(r"display: ?none|(?:max-)?height: ?0")
_NOT_ONLY_A_MENU = 'main, h1, pre, address, [href^="tel:"], [href^="mailto:"], [href$=".pdf"]'
# In characters: the most that a spinner, a slider's counter or a "back" link has to say.
_LONGEST_WIDGET = 30
# The signs that show whether an accordion is open, and the elements that it is opened by.
_HANDLES = frozenset("+＋-−–×✕›>▸▶►▼▽▾▲△▴⌄⌃˅˄∨∧❯↓")
_UNFOLDING = "summary, button, [aria-expanded], [class*=question], [class*=accordion] > *"
_ROUND_A_LABEL = " \n-*.…!:[]()<>«»‹›←→↑↓➜➔⟶▶▸+/|\\"


def as_label(text: str) -> str:
    """Reduce a control's text to its words, without arrows, brackets and capitals."""
    return text.strip(_ROUND_A_LABEL).lower()


def is_invitation(link_text: str, button: bool) -> bool:
    """Tell whether a link is like "Read more", or "Book now" on a button, and so says nothing."""
    if len(link_text) > 50:
        return False
    label = as_label(link_text)
    return label in _ONWARD or (button and only_invites(label))


def short_text(node: LexborNode, nodes: int = 60) -> str | None:
    """Return a small element's text, or None. The bound keeps nested elements cheap."""
    parts = []
    for count, inner in enumerate(node.traverse(include_text=True)):
        if count > nodes:
            return None
        parts.append(inner.text_content or "")
    return " ".join("".join(parts).split())


def is_interface(node: LexborNode, attributes: Attributes, hints: Hints, in_form: bool) -> bool:
    """Tell whether an element is a control or a form's message, and so is left unread."""
    if MOVED in attributes or (hints.gutter and is_gutter(node, attributes.get("class") or "")):
        return True
    if hints.widget and _is_only_a_label(node):
        return True
    hidden = hints.hidden or "hidden" in attributes
    if not hidden and (style := attributes.get("style")):
        hidden = "display:none" in style or "display: none" in style
    if not (hidden or hints.message) or hints.story:
        return False
    announced = "aria-live" in attributes or attributes.get("role") in ("alert", "status")
    if hidden:
        message = hints.message or announced or (not in_form and _is_beside_form(node))
    else:
        message = (
            hints.form or (hints.fault and in_form) or (hints.outcome and _is_beside_form(node))
        )
    text = short_text(node) if message else None
    return text is not None and len(text) < 300


def _is_only_a_label(node: LexborNode) -> bool:
    text = short_text(node)
    if text is None or len(text) > _LONGEST_WIDGET or node.css_first("h1, h2, h3, h4, h5, h6"):
        return False
    return not (has_fact(text) or has_money(text) or (text.endswith(".") and ".." not in text))


def remove_handles(tree: LexborHTMLParser) -> None:
    """Remove the "+" or arrow that has an element of its own beside an accordion's question."""
    for title in tree.css(_UNFOLDING):
        for edge, inward in (("last_child", "prev"), ("first_child", "next")):
            node = getattr(title, edge)
            if node is not None and node.is_empty_text_node:
                node = getattr(node, inward)
            if node is None or node.tag not in ("span", "i", "div", "b"):
                continue
            sign = (short_text(node, 6) or "").replace(" ", "")
            if 0 < len(sign) <= 2 and _HANDLES.issuperset(sign):
                rest = (short_text(title) or "").strip(f"{sign} ")
                # After a figure it means "or more", and before one it is that figure's sign.
                if rest and not rest[-1 if inward == "prev" else 0].isdigit():
                    node.attrs[MOVED] = ""


def _is_beside_form(node: LexborNode) -> bool:
    before, after = node.prev, node.next
    for _ in range(4):
        if (before and before.tag == "form") or (after and after.tag == "form"):
            return True
        before, after = before and before.prev, after and after.next
    return False


def is_long_menu(nav: LexborNode) -> bool:
    """Tell whether a menu is long and holds only links, as a manual's does, and may be skipped."""
    if len(nav.css("li")) < 20 or nav.css_first(_NOT_ONLY_A_MENU):
        return False
    return not contacts(nav.text(separator=" | "))


def repeats_for_screen_readers(node: LexborNode) -> bool:
    """Tell whether a span says again what the `aria-hidden` spans before it show."""
    shown = ""
    before = node.prev
    for _ in range(4):
        if before and before.is_element_node and before.attrs.get("aria-hidden") == "true":
            shown += short_text(before, 8) or ""
            before = before.prev
    if not shown or "aria-hidden" in node.attrs:
        return False
    spoken = short_text(node, 8) or ""
    return sorted(shown.replace(" ", "")) == sorted(spoken.replace(" ", ""))


def is_in_a_sentence(button: LexborNode) -> bool:
    """Tell whether words come before a button, and go on after it."""
    before, after = (((n and n.text_content) or "").strip() for n in (button.prev, button.next))
    return before[-1:].isalnum() and (after[:1].islower() or after[:1] in (".", ","))


def button_reading(node: LexborNode, attributes: Attributes, hints: Hints) -> str:
    """Return "title" for a button that unfolds an answer, "text" for one with content, or ""."""
    text = short_text(node)
    if text is None:
        return "text"
    if as_label(text) in LABELS:
        return ""
    unfolds = hints.label or "aria-expanded" in attributes or "aria-controls" in attributes
    unfolds = unfolds or "collapse" in map(attributes.get, ("data-toggle", "data-bs-toggle"))
    menu = attributes.get("aria-haspopup") in ("true", "menu", "listbox")
    if text.endswith("?") or _is_fold(node) or (not menu and (unfolds or _hides_next(node))):
        return "title"
    card = node.css_first("h2, h3, h4, h5, h6, p") is not None
    terms = has_fact(text) or has_money(text) or ("%" in text and " " in text)
    is_status = ANY_LANGUAGE.contains("stock_status", text)
    return "text" if card or terms or is_status or len(text) > 60 else ""


def _hides_next(button: LexborNode) -> bool:
    """Whether hidden text follows, which only the button can show."""
    panel = button.next
    if panel is not None and panel.is_empty_text_node:
        panel = panel.next
    if panel is None or panel.tag not in ("div", "p"):
        return False
    found = panel.attributes
    hidden = not found.keys().isdisjoint(("hidden", "x-show", "x-collapse"))
    hidden = hidden or hints_of(found.get("class") or "").hidden
    if not hidden and not _FOLDED.search(found.get("style") or ""):
        return False
    return (short_text(panel) or "").endswith((".", "!"))


def _is_fold(node: LexborNode) -> bool:
    names = f"{node.attrs.get('class')} {node.parent and node.parent.attrs.get('class')}".lower()
    return any(word in names for word in ("accordion", "collapsible", "faq"))
