"""Whether a page needs its scripts run before it can be read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from kbcrawler.discovery.glance import Glance, glance, says_plenty, skim
from kbcrawler.discovery.holes import MOUNT, filled_by_script, hole_in, may_hold_content

LEAST_CONTENT = 20
THIN = 400
ROUTE = "route"

# Also compiled by the browser, so it keeps to what both kinds of regular expression share.
LOADING = re.compile(
    r"(?:(?:loading|fetching|lädt|lade|загрузка|загружаем|chargement|cargando)"
    r"(?:(?: [^ .…]+){0,3} ?(?:\.\.\.|…))?|please wait|wird geladen|bitte warten|подождите"
    r"|loading,? please wait)[ .…!]*",
    re.IGNORECASE,
)
_PLEA = re.compile(r"(?i)enable|activate|require|turn on|need|aktivier|benötigt|включ|требует")
_SCRIPT = re.compile(rb"<script\b(?![^>]{0,300}type=[\"']?(?:[\w/+]*json|text/template))")
_REFRESH = re.compile(rb"(?i)(<noscript>\s*)?<meta[^<>]{0,100}http-equiv=[\"']?refresh")
_LINK = re.compile(rb"<a\s[^<>]{0,500}?href=[\"']?((?:[^\"'\s>#&]|#!?/)+)")
_MEDIA = "img, video, audio, iframe, embed, object, canvas, input"
_SLOTS = ("div", "section", "article", "main", "ul", "ol", "tbody", "dl", "p")


@dataclass(frozen=True)
class Need:
    """A shell has nothing to read. Otherwise part may be missing, and `sign` says what hints so."""

    is_shell: bool
    sign: str = ""


def need_of(body: bytes, *, is_route: bool = False, is_start: bool = False) -> Need | None:
    """`is_route` is for an address that only the page's scripts can tell from another."""
    if not _SCRIPT.search(body):
        return None
    start, end, is_full = skim(body)
    need = None if is_full else _need_of_thin(glance(body), body)
    if need is None and (sign := ROUTE if is_route else hole_in(body, start, end)):
        need = Need(False, sign)
    if need is None and is_start and not _LINK.search(body):
        need = Need(False, "no links")
    return None if need and _is_forwarding(body) else need


def _is_forwarding(body: bytes) -> bool:
    return any(not found[1] for found in _REFRESH.finditer(body, 0, 20_000))


def _need_of_thin(page: Glance, body: bytes) -> Need | None:
    if len(page.text) >= THIN or page.main.css_first("[id*=search-result i], frame"):
        return None
    content = content_of(page)
    slots = [name for node in page.main.css("*") if (name := _slot_name(node))]
    is_mount = is_waiting(page) or any(MOUNT.fullmatch(name) for name in slots)
    names = sorted({name for name in slots if may_hold_content(name)})
    if len(content) < LEAST_CONTENT:
        is_bare = not content and not page.main.css_first(_MEDIA)
        if is_mount or (is_bare and (names or not page.main.css_first("h1"))):
            # A streamed page has its text outside <main>, for a script to move in.
            return Need(not says_plenty(body, 0, len(body)), "empty")
        if is_bare:
            return Need(False, "only a title")
    if is_mount or names or filled_by_script(body, skim(body).start):
        return Need(False, f"thin {names[:5]}")
    return None


def _slot_name(node: LexborNode) -> str | None:
    """What an empty element goes by: its id, its tag if it is a component, or a spinner's class."""
    tag = node.tag or ""
    is_component = "-" in tag.strip("-")
    if tag not in _SLOTS and not is_component:
        return None
    if any(child.is_element_node or child.text().strip() for child in node.iter(include_text=True)):
        return None
    if is_component:
        return tag
    spinner = re.search(r"spinner|skeleton", node.attrs.get("class") or "")
    return (node.attrs.get("id") or "").lower() or (spinner and spinner[0])


def content_of(page: Glance) -> str:
    """The text, without the title, placeholders and any plea to turn JavaScript on."""
    return " ".join(
        text
        for text, tag in _texts(page)
        if tag != "h1"
        and not LOADING.fullmatch(text)
        and not (len(text) < 200 and "javascript" in text.lower() and _PLEA.search(text))
    )


def is_waiting(page: Glance) -> bool:
    return any(LOADING.fullmatch(text) for text, tag in _texts(page) if tag not in ("h1", "a"))


def _texts(page: Glance) -> Iterator[tuple[str, str | None]]:
    for node in page.main.traverse(include_text=True):
        if node.is_text_node and (text := " ".join((node.text_content or "").split())):
            yield text, node.parent.tag if node.parent else None


def gains(plain: bytes, rendered: bytes, sign: str = "") -> bool:
    """Whether rendering added words or links, without wrecking what was there."""
    before, after = glance(plain).text, glance(rendered).text
    is_to_be_replaced = sign == ROUTE or "{{" in before
    if len(after) < THIN and len(before) > max(THIN, 2 * len(after)) and not is_to_be_replaced:
        return False
    new_links = set(_LINK.findall(rendered)) - set(_LINK.findall(plain))
    return bool(new_links or set(after.split()) - set(before.split()))
