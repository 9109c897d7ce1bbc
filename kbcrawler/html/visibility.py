"""Removes from a parsed page the text that no visitor can see, and marks what is struck out.

Hidden text stays if a visitor can reveal it, if a script will show it, or if it carries meaning for
a screen reader. Every reader of a page's text calls `remove_hidden` first. `styles` gives each
element's CSS values, `hiding` says which of them hide, and `revealing` what can undo that.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.features import words
from kbcrawler.html.controls import short_text
from kbcrawler.html.hiding import (
    Method,
    background,
    colour,
    hiding_methods,
    may_hide,
    paints_text,
    undoes,
)
from kbcrawler.html.hints import words_in
from kbcrawler.html.revealing import Revealers, ancestors
from kbcrawler.html.styles import (
    Cascade,
    LinkedStyles,
    Rule,
    Style,
    element_names,
    page_names,
    page_sheets,
    style_of,
)
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import has_money

_INHERITED = {Method.INVISIBLE, Method.TINY, Method.COLOURLESS}
# Classes that mean the same in every CSS framework, and so stand in for a linked style sheet.
_UTILITIES = {
    **dict.fromkeys(("hidden", "hide", "d-none", "is-hidden", "w-hidden"), Method.UNDISPLAYED),
    "invisible": Method.INVISIBLE,
}
_SPOKEN_CLASS = re.compile(
    r"(?<!\S)(?!(?:has|with|no|not)[-_])[^\s:\[]*?"
    r"(?:(?:sr|screen)-only|screen-?reader|visually-?hidden|show-for-sr|assistive"
    r"|element-invisible)",
    re.IGNORECASE,
)
# What a site builder shows to no visitor: a badge that does not apply, or sample text.
_SWITCHED_OFF = words("w-condition-invisible w-dyn-empty w-dyn-hide")
_EVERY_SCREEN = {f"elementor-hidden-{screen}" for screen in ("desktop", "tablet", "mobile")}
# Each class above has one of these in it.
_CLASS_PARTS = ("hid", "d-none", "invisible", "-only", "reader", "for-sr", "assistive", "w-dyn-")
# Shopify's own themes have both badges and both prices in every product, and a class picks.
_SHOPIFY_PRICES = """
.price:not(.price--on-sale) .price__sale, .price--on-sale .price__regular,
.price:not(.price--on-sale) .price__badge-sale, .price:not(.price--on-sale) .price__badge--sale,
.price:not(.price--sold-out) .price__badge-sold-out,
.price:not(.price--sold-out) .price__badge--sold-out
"""
# Words of the classes that say what holds for a product. The shop sets them, not a visitor.
_PRODUCT_STATES = words(
    "sale onsale sold soldout stock instock outofstock unavailable available availability"
    " discount discounted backorder preorder"
)
# A `del` cannot hold the items of these, so it goes into each item.
_LISTS = words("ul ol dl table thead tbody tfoot tr")
_ITEMS = "li, dt, dd, td, th"
_NOT_TEXT = words("script style meta link title template head base source input iframe")
_LINKED_SHEETS = "link[rel~=stylesheet i], link[as=style], script[src*=tailwind]"
_DATA = "script, meta"
_HEADINGS = words("h1 h2 h3 h4 h5 h6 caption legend")
# A label for screen readers has a few words. More are a statement that visitors do not get.
_MAX_SPOKEN_WORDS = 6
_UNIT = re.compile(rf"(?i:(?:{any_word('per_word')}|/) ?\w*(?: \w+)?|out of \d+)")
_EXCLUSION = re.compile(r"(?i)not included|excluded")
# A page with fewer characters in view, such as "Loading", is waiting for its script.
_LOADING_NOTICE = 12
_MAX_TABS = 30


def remove_hidden(
    tree: LexborHTMLParser, html: str, keep: str | None = None, linked: LinkedStyles | None = None
) -> None:
    """Remove hidden text from the tree of `html`, which must still have its styles and scripts.

    The elements that the selector `keep` matches are taken to be shown, whatever hides them.
    Text that a style sheet strikes out is put in `del` elements.
    """
    page = _Page(tree, html, Cascade(tree, page_sheets(tree, linked or {})))
    kept = tree.css(keep) if keep else []
    hidden = page.hidden_nodes(kept)
    if wrappers := _waiting_wrappers(tree, hidden):
        hidden = page.hidden_nodes([*kept, *wrappers])
    struck = page.struck_nodes()
    for node in hidden:
        if node.is_element_node:
            for data in node.css(_DATA):  # structured data is not meant to be seen
                node.insert_before(data)
        if node.tag in ("td", "th"):  # the cells after it stay in their columns
            node.inner_html = ""
        else:
            node.decompose(recursive=False)
    for node in struck:
        for item in node.css(_ITEMS) if node.tag in _LISTS else [node]:
            deleted = tree.create_node("del")
            for child in list(item.iter(include_text=True)):
                deleted.insert_child(child, move=True)
            item.insert_child(deleted, move=True)


class _Page:
    def __init__(self, tree: LexborHTMLParser, html: str, cascade: Cascade) -> None:
        self._tree = tree
        self._lowered = html.encode(errors="replace").lower()  # far quicker than `str.lower`
        self._cascade = cascade
        self._unused_badges = {node.mem_id: node for node in self._find_unused_badges()}
        self._suspects = {node.mem_id: node for node in self._find_suspects()}
        self._revealers = Revealers(tree, html, self._suspects)

    def hidden_nodes(self, kept: list[LexborNode]) -> list[LexborNode]:
        """Return the elements and text nodes to remove. None of them is inside another."""
        settled: set[int] = set()
        for node in kept:
            for holder in (node, *ancestors(node)):
                if holder.mem_id in settled:
                    break
                settled.add(holder.mem_id)
        found: dict[int, LexborNode] = {}
        inside: set[int] = set()
        for key, node in self._suspects.items():
            if key in settled or key in inside or not _has_content(node):
                continue
            for part in self._hidden_parts(node):
                if part.mem_id not in inside:
                    found[part.mem_id] = part
                    inside.update(_descendants(part))
        return [node for key, node in found.items() if key not in inside]

    def struck_nodes(self) -> list[LexborNode]:
        """Return the small elements that a style sheet draws a line through."""
        found = {node.mem_id: node for node in self._matches(_strikes, _strikes)}
        return [
            node
            for node in found.values()
            if node.tag not in ("s", "del", "strike")
            and short_text(node)
            and _strikes(" ".join(self._cascade.style(node).values()))
        ]

    def _matches(
        self, quick_test: Callable[[str], bool], test: Callable[[str], bool]
    ) -> Iterator[LexborNode]:
        """The elements of the rules that apply now, and whose declarations pass both tests."""
        for sheet in self._cascade.sheets:
            for rule in sheet.rules_with(quick_test):
                if rule.conditional or not test(rule.declarations):
                    continue
                if all(x[1:].encode(errors="replace").lower() in self._names for x in rule.names):
                    yield from self._cascade.select(rule.selector).values()

    def _find_unused_badges(self) -> list[LexborNode]:
        """Stands in for a shop theme's sheet, unless that was read."""
        is_shop = b"price__" in self._lowered and self._links_sheets
        if not is_shop or self._cascade.defines(".price__sale"):
            return []
        return self._tree.css(_SHOPIFY_PRICES)

    def _find_suspects(self) -> Iterator[LexborNode]:
        """The elements that something may hide. Most pages have few, and only they are judged."""
        yield from self._unused_badges.values()
        classes = [
            f'[class*="{part}" i]' for part in _CLASS_PARTS if part.encode() in self._lowered
        ]
        for node in self._tree.css(
            ", ".join(["[hidden], [style], img[height], font[color]", *classes])
        ):
            attributes = node.attributes
            if (
                "hidden" in attributes
                or _style_may_hide(attributes.get("style") or "")
                or _class_may_hide(attributes.get("class") or "")
                or _is_pixel(node)
                or self._matches_backdrop(node)
            ):
                yield node
        yield from self._matches(may_hide, _style_may_hide)

    def _hidden_parts(self, node: LexborNode) -> list[LexborNode]:
        classes = node.attrs.sget("class")
        if _is_switched_off(classes) or node.mem_id in self._unused_badges:
            return [node]
        if _is_formula(node) or _names_a_field(node) or node.tag in ("html", "body"):
            return []
        if _SPOKEN_CLASS.search(classes) and "not-sr-only" not in classes.replace("focus:not", ""):
            return [] if _carries_meaning(node) else [node]
        if self._revealers.is_widget(node):
            return []
        methods = self._methods(node)
        if not methods or (methods == {Method.CLIPPED} and _carries_meaning(node)):
            return []
        if Method.UNDISPLAYED in methods and self._is_product_state(node):
            return [node]
        if self._may_be_linked_effect(node, methods):
            return []
        if methods - {Method.TINY, Method.COLOURLESS, Method.CLIPPED} and self._can_appear(
            node, methods
        ):
            return []
        return list(self._inheriting(node, methods)) if methods <= _INHERITED else [node]

    def _methods(self, node: LexborNode) -> set[Method]:
        """The ways in which the element is hidden on every screen and in every state."""
        style = self._cascade.style(node)
        if "hidden" in node.attrs:
            style.setdefault("display", "none")
        declared = hiding_methods(style)
        methods = set(declared)
        # Sections with such a class are how many small sites animate on scroll.
        if self._links_sheets and node.tag != "section":
            names = _UTILITIES.keys() & node.attrs.sget("class").split()
            methods |= {_UTILITIES[x] for x in names if not self._cascade.defines(f".{x}")}
        if _is_pixel(node):
            methods.add(Method.FOLDED)
        if self._matches_backdrop(node):
            methods.add(Method.COLOURLESS)
        if node.tag == "img":
            methods -= {Method.TINY, Method.COLOURLESS}
        if Method.COLOURLESS in methods and self._is_painted(node):
            methods.remove(Method.COLOURLESS)
        for rule, other in self._cascade.other_styles(node) if declared else ():
            if other and methods & declared and not _is_for_other_products(rule, node):
                methods -= declared - hiding_methods(style | other)
        return methods

    def _is_product_state(self, node: LexborNode) -> bool:
        """Such as a "Sold out" badge. Showing it would take another product, or another day."""
        return _names_product_state(element_names(node)) and short_text(node) is not None

    def _may_be_linked_effect(self, node: LexborNode, methods: set[Method]) -> bool:
        """Whether only a linked sheet hides it, and what was not read may well show it."""
        is_utility = node.tag != "section" and _class_may_hide(node.attrs.sget("class"))
        if is_utility or not any(sheet.is_linked for sheet in self._cascade.sheets):
            return False
        own = self._cascade.own_style(node)
        if "hidden" in node.attrs or _is_pixel(node) or hiding_methods(own):
            return False
        # The sizes that its children set are not among the rules that are kept.
        if node.tag == "h1" or (methods == {Method.TINY} and next(node.iter(), None)):
            return True
        if not self._revealers.has_scripts:
            return False
        if Method.UNDISPLAYED not in methods and methods & {Method.TRANSPARENT, Method.FOLDED}:
            return True
        rules = [rule for rule in self._cascade.rules(node) if _style_may_hide(rule.declarations)]
        return self._revealers.script_may_show(node, rules)

    def _can_appear(self, node: LexborNode, methods: set[Method]) -> bool:
        style = self._cascade.style(node)
        if Method.UNDISPLAYED not in methods:
            if _is_in_motion(style, methods):
                return True
            if methods <= {Method.TRANSPARENT, Method.INVISIBLE} and self._revealers.is_animated(
                node
            ):
                return True
        return self._revealers.can_show(node) or self._has_active_sibling(node)

    def _has_active_sibling(self, node: LexborNode) -> bool:
        """Whether a rule hides a set, such as tabs, and a further class shows one of them."""
        cascade = self._cascade
        rules = {id(x) for x in cascade.rules(node) if _style_may_hide(x.declarations)}
        siblings = islice(node.parent.iter(), _MAX_TABS) if rules and node.parent else ()
        return any(
            x.mem_id in self._suspects
            and not hiding_methods(cascade.style(x))
            and not rules.isdisjoint(map(id, cascade.rules(x)))
            for x in siblings
        )

    def _inheriting(self, root: LexborNode, methods: set[Method]) -> Iterator[LexborNode]:
        """The text and images under `root` that do not set a value of their own."""
        stack = [(root, methods)]
        while stack:
            node, inherited = stack.pop()
            if node.tag == "img" and Method.INVISIBLE in inherited:
                yield node
            for child in node.iter(include_text=True):
                if child.is_text_node and not child.is_empty_text_node:
                    yield child
                elif child.is_element_node and child.tag not in _NOT_TEXT:
                    left = {method for method in inherited if not self._escapes(child, method)}
                    # One that is hidden in its own right is judged by itself.
                    if left and not (
                        child.mem_id in self._suspects and left <= self._methods(child)
                    ):
                        stack.append((child, left))

    def _escapes(self, node: LexborNode, method: Method) -> bool:
        classes = node.attrs.sget("class").split()
        if method is Method.INVISIBLE:
            if "visible" in classes:
                return True
        elif classes and self._links_sheets:
            return True  # such as a column in a row whose font size is 0 to close the gaps
        styles = (self._cascade.style(node), *(x for _, x in self._cascade.other_styles(node)))
        return any(undoes(style, method) for style in styles)

    def _matches_backdrop(self, node: LexborNode) -> bool:
        """Whether its inline colour is that of the background, where that is known for sure."""
        if self._links_sheets:
            return False
        ink = colour(
            style_of(node.attrs.sget("style")).get("color") or node.attrs.sget("color").lower()
        )
        if not ink or "var(" in ink:
            return False
        around = (node, *islice(ancestors(node), 50), self._tree.body, self._tree.root)
        for holder in filter(None, around):
            # With a class it may lie over a picture, or get a background from a script.
            has_class = "class" in holder.attrs
            inline = style_of(holder.attrs.sget("style"))
            style = inline if has_class else self._cascade.style(holder)
            legacy = holder.attrs.sget("bgcolor") or holder.attrs.sget("background")
            if backdrop := background(style) or colour(legacy.lower()):
                return backdrop == ink
            if has_class or "position" in style or paints_text(style):
                return False
        return ink == colour("white")

    def _is_painted(self, node: LexborNode) -> bool:
        holders = (node, *islice(ancestors(node), 3))
        has_unread_class = self._links_sheets and bool(node.attrs.sget("class"))
        return has_unread_class or any(paints_text(self._cascade.style(x)) for x in holders)

    @cached_property
    def _links_sheets(self) -> bool:
        return self._tree.css_first(_LINKED_SHEETS) is not None

    @cached_property
    def _names(self) -> frozenset[bytes]:
        """Every class and id of the page. Most rules name one that it lacks."""
        return page_names(self._lowered)


def _strikes(declarations: str) -> bool:
    return "line-through" in declarations


def _names_product_state(names: Iterable[str]) -> bool:
    return not _PRODUCT_STATES.isdisjoint(words_in(" ".join(names)))


def _is_for_other_products(rule: Rule, node: LexborNode) -> bool:
    """Whether the rule needs a class such as `sold-out`, which this product does not have."""
    if not _names_product_state(rule.names):
        return False
    around = {name for x in (node, *islice(ancestors(node), 50)) for name in element_names(x)}
    missing = rule.names - around
    return _names_product_state(missing) and short_text(node) is not None


def _waiting_wrappers(tree: LexborHTMLParser, hidden: list[LexborNode]) -> list[LexborNode]:
    """Of the hidden elements, those that hold the page itself until a script has loaded."""
    holders = [
        x for x in hidden if x.is_element_node and not _is_switched_off(x.attrs.sget("class"))
    ]
    if not holders:
        return []
    removed = {node.mem_id for node in hidden}
    if tree.css_first("script") and not _shows_text(tree.body, removed, _LOADING_NOTICE):
        return [max(holders, key=lambda node: len(node.text()))]
    wrappers = [x for x in holders if x.tag != "h1" and x.css_first("main, h1")]
    inner = {key for wrapper in wrappers for key in _descendants(wrapper)}
    return wrappers if wrappers and all(x.mem_id in inner for x in tree.css("h1")) else []


@lru_cache(maxsize=4096)
def _style_may_hide(css: str) -> bool:
    if not css:
        return False
    # The rest of a method may be in another rule.
    rest = {"position": "absolute", "overflow": "hidden"}
    return bool(hiding_methods(rest | style_of(css)))


@lru_cache(maxsize=4096)
def _class_may_hide(classes: str) -> bool:
    is_utility = not _UTILITIES.keys().isdisjoint(classes.split())
    return is_utility or _is_switched_off(classes) or _SPOKEN_CLASS.search(classes) is not None


def _is_switched_off(classes: str) -> bool:
    """Tell whether a site builder shows an element with these classes on no screen."""
    found = classes.replace("-phone", "-mobile").split()
    return not _SWITCHED_OFF.isdisjoint(found) or _EVERY_SCREEN.issubset(found)


def _is_pixel(node: LexborNode) -> bool:
    """An image of one pixel or none shows nothing of what its alt text says."""
    return node.tag == "img" and {node.attrs.sget("width"), node.attrs.sget("height")} <= {"0", "1"}


def _is_in_motion(style: Style, methods: set[Method]) -> bool:
    """Whether the values are the start of an animation or a transition."""
    names = ("animation", "animation-name", "transition", "transition-property", "will-change")
    if any(style.get(name, "none") != "none" for name in names):
        return True
    is_displaced = "transform" in style or "translate" in style or "blur" in style.get("filter", "")
    return is_displaced and Method.TRANSPARENT in methods and Method.CLIPPED not in methods


def _is_formula(node: LexborNode) -> bool:
    """Renderers hide the MathML beside their drawing of it."""
    if node.tag in ("math", "annotation"):
        return True
    first = next(node.iter(), None)
    return first is not None and first.tag == "math" and first.text().strip() == node.text().strip()


def _names_a_field(node: LexborNode) -> bool:
    """A form's hidden label tells a screen reader what the field's placeholder shows."""
    text = short_text(node) if node.tag == "label" and "for" in node.attrs else None
    if text is None or len(text.split()) > _MAX_SPOKEN_WORDS or has_money(text):
        return False
    return any(holder.tag == "form" for holder in islice(ancestors(node), 50))


def _carries_meaning(node: LexborNode) -> bool:
    """Whether text for screen readers says what sighted visitors get from icons and layout."""
    text = short_text(node)
    if text is None or has_money(text):
        return False
    if node.tag == "figcaption":  # it stands for the picture, as alt text does
        return True
    if len(text.split()) > _MAX_SPOKEN_WORDS:
        return False
    holders = list(islice(ancestors(node), 4))
    if node.tag in _HEADINGS or node.tag in ("th", "thead") or _EXCLUSION.match(text):
        return True
    cell = next((x for x in holders if x.tag in ("td", "th", *_HEADINGS)), None)
    if cell is not None and short_text(cell) == text:
        return True
    before = node.prev
    before = before.prev if before is not None and before.is_empty_text_node else before
    figure = short_text(before) if before is not None and before.is_element_node else None
    figure = figure or (before and before.text_content) or ""
    is_unit = (text.isalpha() and text.islower()) or _UNIT.fullmatch(text)
    return bool(is_unit and re.search(r"\d ?[^\w\s/]?\s*$", figure[-20:]))


def _has_content(node: LexborNode) -> bool:
    if node.tag in _NOT_TEXT or node.tag == "svg":
        return False
    return short_text(node, 20) != "" or node.css_first("img[alt], a[href]") is not None


def _descendants(node: LexborNode) -> Iterator[int]:
    inner = islice(node.traverse(include_text=True), 1, None) if node.is_element_node else ()
    return (x.mem_id for x in inner)


def _shows_text(root: LexborNode | None, removed: set[int], length: int) -> bool:
    """Whether more than `length` characters are left under `root`."""
    stack = [root] if root else []
    while stack and length >= 0:
        node = stack.pop()
        if node.mem_id not in removed and node.tag not in _NOT_TEXT and node.tag != "noscript":
            length -= len((node.text_content or "").strip())
            stack += node.iter(include_text=True) if node.is_element_node else ()
    return length < 0
