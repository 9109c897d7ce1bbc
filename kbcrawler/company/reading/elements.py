"""What an element's tag and attributes say of the text in it."""

import re

from kbcrawler.company.reading.class_names import hints
from kbcrawler.company.reading.lines import Box, Zone
from kbcrawler.html.hints import Attributes
from kbcrawler.text.contacts import find_emails, is_email

_TWO_LINES = re.compile(r"[a-zа-яäöüß.!?)][A-ZА-ЯÄÖÜ]|[a-zа-яäöüß][$€£]")
_TIME_THEN_DAY = re.compile(r".*\d(?::\d\d|(?::\d\d)? ?[AP]M)\|(?![AP]M|Uhr)[A-ZА-Я]\w.*")
_PRICE_TWICE = re.compile(r"\D?(\d[\d.,]{1,12})\D?\|\D?\1\D*")
_ENDS_BEFORE_EMAIL = re.compile(r"(?i)(?:\d{4}|[ -]\d\d|mail|почта)$")
_STARTS_AFTER_EMAIL = re.compile(r"[A-ZА-Я\d+]|\w{4}")
_LONGEST_EMAIL = 100
_NAMING = frozenset({"data-framer-name", "data-hook", "aria-expanded", "itemtype"})


def names_of(attributes: Attributes) -> str:
    """Its classes and id, then what other attributes call it."""
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    if not _NAMING.isdisjoint(attributes):
        layer = attributes.get("data-framer-name") or attributes.get("data-hook") or ""
        names += f" {layer}" if layer.count(" ") < 2 else ""
        if "aria-expanded" in attributes or (attributes.get("itemtype") or "").endswith("Question"):
            names += " accordion"
    return names.strip().lower()


def span(value: str | None) -> int:
    return max(1, int(value)) if value and value.isdecimal() and len(value) < 3 else 1


def is_collapsed(attributes: Attributes) -> bool:
    """Tell whether the element is closed at first. What never opens has left the tree already."""
    style = attributes.get("style")
    return "hidden" in attributes or bool(
        style and "display:none" in style.replace(" ", "").lower()
    )


def zone_of(tag: str, role: str, names: str, parent: Box, *, has_begun: bool) -> Zone:
    """Once the content `has_begun`, a header element is a card's, not the site's."""
    if parent.zone == "footer" or tag == "body":
        return parent.zone
    if tag in ("header", "footer"):
        holders = ("article", "blockquote", "main", "section")
        if (has_begun and tag == "header" and not hints(names).is_menu) or any(
            x.tag in holders for x in parent.lineage()
        ):
            return parent.zone
        return "footer" if tag == "footer" else "menu"
    if role == "contentinfo" or hints(names).is_footer:
        return "footer"
    # A builder's dropdown is a nav element, also where it holds an accordion's answer.
    is_nav = tag == "nav" and "w-dropdown-list" not in names
    if is_nav or role in ("navigation", "banner") or hints(names).is_menu:
        return "menu"
    return "aside" if tag == "aside" and parent.zone in ("main", "unchosen") else parent.zone


def are_two_lines(before: str, after: str) -> bool:
    """Inline elements that a stylesheet sets apart have no space between them in the HTML."""
    if _TWO_LINES.fullmatch(before[-1:] + after[0]) and (" " in before or " " in after):
        return True
    if _TIME_THEN_DAY.fullmatch(f"{before[-8:]}|{after[:3]}"):
        return True
    if (
        "@" in after
        and any(not x.start() for x in find_emails(after))
        and _ENDS_BEFORE_EMAIL.search(before[-8:])
    ):
        return True
    if "@" in before and _STARTS_AFTER_EMAIL.match(after):
        return is_email(before[-_LONGEST_EMAIL:].rpartition(" ")[2])
    return bool(_PRICE_TWICE.fullmatch(f"{before}|{after}"))
