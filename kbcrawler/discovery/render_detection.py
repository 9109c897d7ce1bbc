"""Decides from a page's HTML whether it needs a browser.

Every fetched page comes here, so each check searches the bytes first and parses only on a match.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from html import unescape
from itertools import chain, islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from kbcrawler.content.decoding import decode_html
from kbcrawler.html.controls import short_text
from kbcrawler.html.hints import hints_of
from kbcrawler.html.parsing import outermost, parse
from kbcrawler.html.regions import region_kind
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import tidy

# Characters of main text. Fewer than a short sentence is no content, and fewer than a paragraph or
# two is a thin page. With `_PROSE_CHARACTERS` in long runs, a page is surely not a shell.
MIN_CONTENT = 20
THIN_PAGE = 400
_PROSE_CHARACTERS = 700
# A request to turn JavaScript on is a sentence or two. A longer `noscript` is the page itself.
_MAX_SCRIPT_NOTICE = 300
# "Show 20 more customer reviews". A longer label is a sentence that happens to start so.
_MAX_BUTTON_WORDS = 6
# These bound the work on one page. A thin page over `_MAX_PARSED_BYTES` is mostly inlined code, a
# placeholder stands near the top of the content, and a script that only fills one is small.
_MAX_PARSED_BYTES = 4 * 2**20
_MAX_BYTES_BEFORE_MAIN = 400_000
_MAX_HEAD_BYTES = 20_000
_PLACEHOLDER_WINDOW = 16_000
_MAX_INLINE_SCRIPT = 12_000
_MAX_CANDIDATES = 20
_MAX_ELEMENTS = 200
# A control's label is inside so many wrappers at most, such as a heading and a header row.
_MAX_WRAPPERS = 3

_ROUTE = "route"

_NOT_TEXT = ["script", "style", "template", "svg", "head"]
# Candidates only: `region_kind` decides, as it does for extraction.
_MAY_BE_BOILERPLATE = "nav, header, footer, aside, dialog, [role], div[class], div[id], section"
_BOILERPLATE = ("nav", "banner", "contentinfo", "aside", "dialog", "consent")
_MEDIA = "img, video, audio, iframe, embed, object, canvas, input"
_CONTAINERS = ("div", "section", "article", "main", "ul", "ol", "tbody", "dl", "p")
_TEXT_OR_SKIPPED = re.compile(
    rb"<(?:(pre|script|style|template|svg|nav|footer|aside)[\s>]|[^<>]*+>\s*+([^<>]{24,}+))"
)
_SCRIPT = re.compile(rb"<script\b(?![^>]{0,300}type=[\"']?(?:[\w/+]*json|text/template))")
_META_REFRESH = re.compile(rb"(?i)(<noscript>\s*)?<meta[^<>]{0,100}http-equiv=[\"']?refresh")
_LINK = re.compile(rb"<a\s[^<>]{0,500}?href=[\"']?((?:[^\"'\s>#&]|#!?/)+)")

_MOUNT_POINT = re.compile(
    r"root|app|(?:app|react|vue)-(?:root|app)|application|__next|__nuxt|___gatsby|q-app|svelte"
    r"|swagger-ui|redoc(?:-container)?|rapi-doc|router-(?:view|outlet)"
)
_HAS_MOUNT_POINT = re.compile(rf" id=[\"']?(?:{_MOUNT_POINT.pattern})[\"' >]|<app-root".encode())
# The ids of empty elements that are there for looks, ads, forms or pop-ups.
_DECORATIVE_ID = re.compile(
    r"bg|background|zone|pop|modal|overlay|backdrop|dialog|toast|tooltip|portal|banner|cookie|icon"
    r"|captcha|chat|form|spacer|anchor|progress|side|toc|above|below|action|map|video|player|slide"
    r"|carousel|search|share|social|comment|disqus|announcer|fb-|^gf_|dfp|gpt|top|bottom|footer"
    r"|message|error|status|result$|(?:^|[-_])ads?(?:$|[-_\d])|\d{3}"
)
_EMPTY_ELEMENT = re.compile(
    rb" id=[\"']?([\w-]{1,60}+)[^<>]{0,300}+>\s*+</(?:div|main|section|article|[uod]l|tbody)>"
)
_SPINNER = re.compile(r"spinner|skeleton")
_ELLIPSES = (b"...", "…".encode(), b"&hellip;")
_SHORT_TEXT = re.compile(rb">([^<>]{4,100}+)<")
_TEMPLATE_SYNTAX = (b" v-for=", b" ng-repeat=", b" ng-view", b"></app-root>", b' hx-trigger="load')
_FETCH_CALLS = (b"fetch(", b"XMLHttpRequest", b"$.get", b"attachShadow")
_FETCHES = re.compile(rb"(?<!\w)(?:%s)" % b"|".join(map(re.escape, _FETCH_CALLS)))
_WRITES = re.compile(rb"innerHTML|textContent|innerText|insertAdjacent|\.append|\.html\(|replaceCh")
_NEEDS_USER = re.compile(rb"(?i)post|submit|click|createElement\(.script")

# handlers/clicks.js is given these selectors too.
TAB_CONTROLS = (
    "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], [data-toggle=pill],"
    " [data-bs-toggle=pill], button[data-tab], a[data-tab], li[data-tab], .tabs > button,"
    " button.tab, button.tab-btn, button.tab-button"
)
BUTTONS = "button, [role=button], a, input[type=button], [onclick], [class*=more i], [id*=more i]"
NOT_CONTENT_CONTROLS = (
    "[aria-haspopup]:not([aria-haspopup=false]), [role=combobox], [role^=menuitem], [role=switch],"
    " [data-toggle=dropdown], [data-bs-toggle=dropdown], [data-toggle=modal], [aria-disabled=true],"
    " [data-bs-toggle=modal], [disabled], a[href]:not([href=''], [href^='#'], [href^=javascript]),"
    " a[href^='#/'], a[href^='#!/']"
)
PANEL_ATTRIBUTES = ("aria-controls", "data-bs-target", "data-target", "data-tab", "href")
_MENU_START = re.compile(rb"<(nav|header|footer)[\s>]")
_TAB_PANELS = (
    "[role=tabpanel], [class*=tab i][class*=pane i], [class*=tab i][class*=content i],"
    " [data-tab-content], [data-panel], div[data-tab], section[data-tab]"
)
# Each pattern starts with fixed letters, which are searched for far faster than a choice.
_COLLAPSED_MARKUP = re.compile(rb"aria-expanded=[\"']?false")
_TAB_KEY = re.compile(rb"data-tab=[\"']?([\w#-]*)")
_PANEL_MARKUP = [
    re.compile(rb"tab(?<=[=\"']tab)(?:s?[\"' >]|-b|list)"),
    re.compile(rb"</summary>\s*+(?:<[^<>]*+>[^<>]{0,30}+){0,4}?</details"),
]
_BUTTON_MARKUP = [
    re.compile(start + rb"[^<>]{0,2000}+>(?:\s*+<[^<>]*+>){0,8}+([^<>]{4,200}+)<")
    for start in (
        rb"button(?<=<button)",
        rb"#[\"']",
        rb"javascript:",
        rb"click=",
        rb"ore(?<=[-_dw][mM]ore)",
    )
]


class ContentScan(NamedTuple):
    """The byte range of a page's content, and whether it surely has a good deal of running text."""

    start: int
    end: int
    has_prose: bool


@dataclass(frozen=True)
class MainContent:
    """A page without its code, menus and footer."""

    title: str
    main: LexborNode
    text: str


@dataclass(frozen=True)
class RenderNeed:
    """Why a page needs a browser.

    A shell has nothing to read. Any other page may lack a part, and `signal` names the evidence.
    `control` is the label of a tab or button whose content is not in the HTML.
    """

    is_shell: bool
    signal: str = ""
    control: str = ""


class _Control(NamedTuple):
    node: LexborNode
    label: str
    panel: LexborNode | None


def render_need(
    body: bytes, *, is_route: bool = False, is_start: bool = False
) -> RenderNeed | None:
    """Return why a page needs a browser, or None if it does not.

    `is_route` is for an address that only the page's scripts can tell from another.
    """
    if not _SCRIPT.search(body):
        return None
    start, end, has_prose = scan_content(body)
    need = None if has_prose else _need_of_thin_page(main_content(body), body)
    if need is None and (signal := _ROUTE if is_route else _placeholder_in(body, start, end)):
        need = RenderNeed(False, signal)
    if need is None and is_start and not _LINK.search(body):
        need = RenderNeed(False, "no links")
    if not (need and need.is_shell) and (label := _unfilled_control(body, start, end)):
        need = RenderNeed(False, _ROUTE if is_route else f"click {label}", label)
    if need and any(not found[1] for found in _META_REFRESH.finditer(body, 0, _MAX_HEAD_BYTES)):
        return None
    return need


def rendering_adds_content(plain: bytes, rendered: bytes, signal: str = "") -> bool:
    """Tell whether rendering added words or links, without wrecking what was there."""
    before, after = main_content(plain).text, main_content(rendered).text
    is_wrecked = len(after) < THIN_PAGE and len(before) > max(THIN_PAGE, 2 * len(after))
    if is_wrecked and signal != _ROUTE and "{{" not in before:
        return False
    new_links = set(_LINK.findall(rendered)) - set(_LINK.findall(plain))
    return bool(new_links or set(after.split()) - set(before.split()))


def is_app(body: bytes) -> bool:
    """Tell whether a framework takes the page over, whatever it already holds."""
    return b"<script" in body and bool(_HAS_MOUNT_POINT.search(body))


_last_scan: tuple[bytes, ContentScan] | None = None


def scan_content(body: bytes) -> ContentScan:
    """Find a page's content without parsing it. The last result is kept for block detection."""
    global _last_scan
    last = _last_scan
    if last is None or last[0] is not body:
        start, end = max(body.find(b"<body"), 0), 0
        if (main := body.find(b"<main", start, start + _MAX_BYTES_BEFORE_MAIN)) >= 0:
            start, end = main, body.rfind(b"</main>", main) + len(b"</main>")
        end = end if end > start else len(body)
        last = _last_scan = body, ContentScan(start, end, _has_prose(body, start, end))
    return last[1]


@lru_cache(maxsize=2)
def main_content(html: bytes) -> MainContent:
    """Parse a page and remove its code, menus and footer."""
    try:  # a rendered page is UTF-8, whatever its meta tag says
        tree = parse(html.decode()[:_MAX_PARSED_BYTES])
    except UnicodeDecodeError:
        tree = parse(decode_html(html[:_MAX_PARSED_BYTES]))
    title = tree.css_first("title")
    title_text = tidy(title.text()) if title else ""
    tree.strip_tags(_NOT_TEXT)
    for node in outermost(tree.css("noscript")):
        if len(tidy(node.text())) < _MAX_SCRIPT_NOTICE:
            node.decompose(recursive=False)
    body = tree.body or tree.root
    assert body, "the parser always makes a root"
    main = body.css_first("main, [role=main]") or body
    regions = {x.mem_id: x for x in main.css(_MAY_BE_BOILERPLATE) if _is_boilerplate(x)}
    for node in reversed(list(regions.values())[:_MAX_ELEMENTS]):
        if node.mem_id != main.mem_id and not node.css_first("h1, article"):
            node.decompose(recursive=False)
    return MainContent(title_text, main, " ".join(main.text(separator=" ").split()))


def body_text(page: MainContent) -> str:
    """Return the text without its title, loading messages and any request for JavaScript."""
    return " ".join(
        text
        for text, tag in _text_nodes(page)
        if tag != "h1" and not loading_pattern().fullmatch(text) and not _asks_for_script(text)
    )


def shows_loading_message(page: MainContent) -> bool:
    """Tell whether the page has a line such as "Loading…"."""
    texts = (text for text, tag in _text_nodes(page) if tag not in ("h1", "a"))
    return any(map(loading_pattern().fullmatch, texts))


@cache
def loading_pattern() -> re.Pattern[str]:
    """Return the pattern of a loading message, in syntax that JavaScript also compiles."""
    word, wait = (
        "|".join(map(re.escape, ANY_LANGUAGE.entries(name))) for name in ("loading", "please_wait")
    )
    what = r"(?: [^ .…]+){0,3} ?(?:\.\.\.|…)"
    return re.compile(rf"(?:{word}|(?:(?:{word}),? )?(?:{wait}))(?:{what})?[ .…!]*", re.IGNORECASE)


@lru_cache(maxsize=4096)
def is_load_more(label: str) -> bool:
    """Tell whether a button's label offers more items of a list."""
    words = re.sub(r"\d+", " ", label).split()
    return len(words) <= _MAX_BUTTON_WORDS and ANY_LANGUAGE.starts("load_more", " ".join(words))


def _is_boilerplate(node: LexborNode) -> bool:
    attributes = node.attributes
    kind = region_kind(node.tag or "", attributes, hints_of(attributes.get("class") or ""))
    # A class such as `sidebar` or `cart` may be on the content itself.
    return kind in _BOILERPLATE and (kind != "aside" or node.tag == "aside")


def _has_prose(body: bytes, at: int, end: int) -> bool:
    seen = 0
    while found := _TEXT_OR_SKIPPED.search(body, at, end):
        if found[1] == b"pre":
            return True
        if found[1]:
            at = body.find(b"</" + found[1], found.end())
            if at < 0:
                return False
        else:
            at, seen = found.end(), seen + len(found[2].rstrip())
            if seen >= _PROSE_CHARACTERS:
                return True
    return False


def _text_nodes(page: MainContent) -> Iterator[tuple[str, str | None]]:
    for node in page.main.traverse(include_text=True):
        if node.is_text_node and (text := tidy(node.text_content or "")):
            yield text, node.parent.tag if node.parent else None


def _asks_for_script(text: str) -> bool:
    is_notice = len(text) < _MAX_SCRIPT_NOTICE and "javascript" in text.lower()
    return is_notice and ANY_LANGUAGE.contains("enable", text)


def _need_of_thin_page(page: MainContent, body: bytes) -> RenderNeed | None:
    if len(page.text) >= THIN_PAGE or page.main.css_first("[id*=search-result i], frame"):
        return None
    content = body_text(page)
    empty = [name for node in page.main.css("*") if (name := _name_if_empty(node))]
    is_mounted = shows_loading_message(page) or any(map(_MOUNT_POINT.fullmatch, empty))
    names = sorted({name for name in empty if not _DECORATIVE_ID.search(name)})
    if len(content) < MIN_CONTENT:
        is_bare = not content and not page.main.css_first(_MEDIA)
        if is_mounted or (is_bare and (names or not page.main.css_first("h1"))):
            # A streamed page has its text outside <main>, for a script to move in.
            return RenderNeed(not _has_prose(body, 0, len(body)), "empty")
        if is_bare:
            return RenderNeed(False, "only a title")
    scripts = _fetching_scripts(body, scan_content(body).start)
    if is_mounted or names or any(not _NEEDS_USER.search(code) for code in scripts):
        return RenderNeed(False, f"thin {names[:5]}")
    return None


def _name_if_empty(node: LexborNode) -> str | None:
    """Return an empty element's id, its tag if it is a component, or a spinner's class."""
    tag = node.tag or ""
    is_component = "-" in tag.strip("-")
    if tag not in _CONTAINERS and not is_component:
        return None
    if any(child.is_element_node or child.text().strip() for child in node.iter(include_text=True)):
        return None
    if is_component:
        return tag
    spinner = _SPINNER.search(node.attrs.get("class") or "")
    return (node.attrs.get("id") or "").lower() or (spinner and spinner[0])


def _placeholder_in(body: bytes, start: int, end: int) -> str | None:
    """Name what shows, on a page with text of its own, that a script is to add more."""
    content = body[start : min(end, start + _PLACEHOLDER_WINDOW)]
    if any(ellipsis in content for ellipsis in _ELLIPSES):
        texts = (x for x in _SHORT_TEXT.findall(content) if x.rstrip().endswith(_ELLIPSES))
        if any(loading_pattern().fullmatch(_decoded(text)) for text in texts):
            return "loading"
    if syntax := next((syntax for syntax in _TEMPLATE_SYNTAX if syntax in content), None):
        return syntax.decode()
    names: list[str] = [name.decode() for name in _EMPTY_ELEMENT.findall(content)]
    if mount_point := next(filter(_MOUNT_POINT.fullmatch, names), None):
        return mount_point
    names = [name for name in names if not _DECORATIVE_ID.search(name.lower())][:_MAX_CANDIDATES]
    if not names and end - start > _PLACEHOLDER_WINDOW:
        return None
    for code in _fetching_scripts(body, start):
        if b"attachShadow" in code:
            return "shadow root"
        for name in names:
            # An element's id is also a global variable.
            use = rb"[\"'#]%b[\"' ]|(?<![\w.])%b\.(?:inner|textC)" % ((name.encode(),) * 2)
            if re.search(use, code):
                return name
    return None


def _decoded(text: bytes) -> str:
    return tidy(unescape(text.decode(errors="replace")))


def _fetching_scripts(body: bytes, start: int) -> list[bytes]:
    """Return the small inline scripts that load something and write to the page."""
    scripts: list[bytes] = []
    at = body.find(b"<script", start)
    while at >= 0 and len(scripts) < _MAX_CANDIDATES:
        close = body.find(b"</script", at, at + _MAX_INLINE_SCRIPT)
        code = body[at:close] if close > 0 else b""
        may_fetch = any(call in code for call in _FETCH_CALLS)
        if may_fetch and _FETCHES.search(code) and _WRITES.search(code):
            scripts.append(code)
        at = body.find(b"<script", close if close > 0 else at + _MAX_INLINE_SCRIPT)
    return scripts


def _unfilled_control(body: bytes, start: int, end: int) -> str | None:
    """Return the label of a tab, an accordion or a "Load more" whose content the HTML lacks."""
    labels = (label for pattern in _BUTTON_MARKUP for label in pattern.findall(body, start, end))
    # A label that is not UTF-8 can be read only after parsing.
    has_button = any(is_load_more(text) or "\ufffd" in text for text in map(_decoded, labels))
    has_panels = any(pattern.search(body, start, end) for pattern in _PANEL_MARKUP) or (
        _COLLAPSED_MARKUP.search(body, start, end)
        and _COLLAPSED_MARKUP.search(_without_menus(body, start, end))
    )
    keys = _TAB_KEY.findall(body, start, end)[1:_MAX_CANDIDATES]  # the first tab is open
    has_keyed_tabs = any(b'id="%b"' % key in body or not _names_a_panel(key, body) for key in keys)
    if not (has_button or has_panels or has_keyed_tabs):
        return None
    main = main_content(body).main
    buttons = _controls(main, BUTTONS) if has_button else []
    collapsed = _controls(main, "[aria-expanded=false], details:not([open]) > summary")
    unfilled = chain(
        filter(_loads_more, buttons),
        _unfilled_tabs(main, body),
        (control for control in collapsed if _lacks_panel(control, body)),
    )
    return next((control.label for control in unfilled), None)


def _controls(main: LexborNode, selector: str) -> Iterator[_Control]:
    """Yield the controls that a selector matches, except those of menus and dialogs."""
    nodes = {node.mem_id: node for node in main.css(selector)}.values()
    excluded = {node.mem_id for node in main.css(NOT_CONTENT_CONTROLS)} if nodes else set()
    by_id = {node.id: node for node in main.css("[id]")} if nodes else {}
    for node in islice((x for x in nodes if x.mem_id not in excluded), _MAX_ELEMENTS):
        ids = (node.attrs.sget(name).lstrip("#") for name in PANEL_ATTRIBUTES)
        panel = next((by_id[name] for name in ids if name in by_id), None)
        if (label := short_text(node)) and not _is_in_menu(node):
            yield _Control(node, label, panel)


def _loads_more(control: _Control) -> bool:
    node, label, panel = control
    wraps_link = node.tag != "a" and node.css_first("a[href]") is not None
    only_unfolds = "aria-expanded" in node.attrs and panel is not None and _is_filled(panel)
    return is_load_more(label) and not wraps_link and not only_unfolds


def _unfilled_tabs(main: LexborNode, body: bytes) -> Iterator[_Control]:
    """Yield the tabs whose panel is empty, missing, or shared with another tab."""
    tabs = list(_controls(main, TAB_CONTROLS))
    panels = list({x.mem_id: x for x in main.css(_TAB_PANELS)}.values()) if tabs else []
    lacks_panels = sum(map(_is_filled, panels[:_MAX_ELEMENTS])) < len(tabs)
    labels: dict[int, str] = {}
    for tab in tabs:
        if tab.panel is None:
            is_named = _names_a_panel(tab.node.attrs.sget("data-tab").encode(), body)
            if lacks_panels and tab is not tabs[0] and not is_named:
                yield tab
        elif (
            not _is_filled(tab.panel) or labels.setdefault(tab.panel.mem_id, tab.label) != tab.label
        ):
            yield tab


def _names_a_panel(key: bytes, body: bytes) -> bool:
    """Tell whether a tab's `data-tab` recurs. Its panel may have it in an attribute of any name."""
    return bool(key) and body.count(b'="%b"' % key) > 1


def _without_menus(body: bytes, at: int, end: int) -> bytes:
    """Cut out the menus. Nearly every one has a collapsed control, which would cost a parse."""
    parts = []
    while (menu := _MENU_START.search(body, at, end)) and (
        close := body.find(b"</" + menu[1], menu.end(), end)
    ) > 0:
        parts.append(body[at : menu.start()])
        at = close
    return b"".join([*parts, body[at:end]])


def _is_in_menu(node: LexborNode) -> bool:
    """Tell whether class names put a control in a menu. Bootstrap calls its tabs `nav` too."""
    is_disclosure = "aria-expanded" in node.attrs and "tab" not in node.attributes.values()
    holder: LexborNode | None = node
    for _ in range(2 * _MAX_WRAPPERS):
        if holder is None or holder.tag in ("body", "main"):
            break
        region = hints_of(holder.attrs.sget("class")).region
        if region == "menu" or (region == "links" and is_disclosure):
            return True
        holder = holder.parent
    return False


def _is_filled(panel: LexborNode) -> bool:
    if text := tidy(panel.text(separator=" ")):
        return not loading_pattern().fullmatch(text)
    return panel.css_first(_MEDIA) is not None and not _SPINNER.search(panel.html or "")


def _lacks_panel(collapsed: _Control, body: bytes) -> bool:
    """Tell whether a collapsed control has nothing to show: its panel is empty or not there."""
    control, label, panel = collapsed
    if panel is not None:
        return not _is_filled(panel)
    name = control.attrs.sget("aria-controls")
    if name and f' id="{name}"'.encode() in body:
        return False  # it opens something outside the content
    for _ in range(_MAX_WRAPPERS):
        after = control.next
        while after is not None and not after.is_element_node and not after.text().strip():
            after = after.next
        if after is not None and (not after.is_element_node or _is_filled(after)):
            # The next item of the accordion is not this one's panel.
            inner = after.css_first("[aria-expanded], summary") if after.is_element_node else None
            is_item = inner is not None and tidy(after.text()).startswith(tidy(inner.text()))
            # Nor is a heading, or a paragraph with no attribute that could hide it.
            is_in_view = after.tag in ("h1", "h2", "h3", "p") and not after.attributes
            return is_item or (is_in_view and control.tag != "summary")
        if control.tag == "summary" or control.parent is None:
            break
        control = control.parent
    # One word, with no panel named, is more often a menu's switch.
    return bool(name) or " " in label or control.tag == "summary"
