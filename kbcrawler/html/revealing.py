"""Evidence in a page's markup and scripts that a hidden element can come into view."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.control_labels import only_invites
from kbcrawler.content.features import words
from kbcrawler.html.controls import LABELS, as_label, short_text
from kbcrawler.html.hints import words_in
from kbcrawler.html.styles import Rule, element_names, previous_element
from kbcrawler.text.lexicon import ANY_LANGUAGE

_ROLES = words("tabpanel dialog alertdialog menu listbox tooltip navigation")
# A script replaces a hidden `select` with a list of its own.
_TAGS = words("html body main dialog nav select")
# The attributes by which frameworks and animation libraries show an element.
_DIRECTIVE = re.compile(
    r"slot$|popover|aria-(?:modal|expanded|roledescription)|[:\[]|(?:data-)?(?:x|v|ng)-|wire:|i-amphtml"
    r"|data-(?:bind|wp-bind|wp-class|state|headlessui|w-id|framer-appear|sal$|sr-id|ix$|src|lang)"
    r"|data-.*(?:target|show)|uk-"
)
# Containers that show one of their children at a time, or a few.
_ROTATORS = words(
    "tabs slider slides slideshow carousel swiper slick splide owl flickity glide rotator rotating"
    " ticker marquee gallery testimonials steps wizard quiz filterable isotope paginated"
)
_FOLDS = words(
    "accordion accordeon collapse collapsed collapsible collapsable toggle toggler spoiler faq"
    " expand expanded expander expandable disclosure dropdown more readmore showmore loadmore"
    " tab acc"
)
_WIDGETS = (_ROTATORS | _FOLDS) - {"faq"} | words(
    "answer pane panel tabcontent tabpanel slide step modal dialog popup popover lightbox overlay"
    " fancybox drawer offcanvas flyout tooltip hover flip testimonial story"
    " monthly yearly annual annually"
)
_ANIMATIONS = words(
    "anim animate animated animation animations aos wow reveal fade fadein appear scroll motion"
    " gsap parallax transition cloak lazy lazyload preload loading show"
)
_SHOWN_LATER = _WIDGETS | _ANIMATIONS | words("mobile desktop tablet")
_MENUS = words("menu submenu megamenu nav navbar navigation")
_PANEL_PARTS = words("answer a content body text desc description")
# Such as `md:block`, `group-hover:visible`, `d-lg-flex` and `elementor-invisible`.
_SHOWN_SOMETIMES = re.compile(
    r"(?<!print):!?(?:block|flex|grid|inline|table|contents|visible|not-sr|opacity-[1-9])"
    r"|\bd-(?:sm|md|lg|xx?l)-(?!none)|(?:visible|show)-(?:xs|sm|md|lg|for-(?!sr))|ssr-variant"
    r"|elementor-invisible|screenm(?:in|ax)|(?<!\S)js-"
)
_CONTROLS = (
    'button, summary, [role=button], [role=tab], [onclick], [aria-expanded], a[href="#"],'
    ' a[href^="javascript:"], input[type=checkbox], input[type=radio]'
)
_CLOSERS = "a.close, button.close, .btn-close, .close-btn, .close-button"
_TITLES = words("h2 h3 h4 h5 h6 dt")
# The attributes by which a control names what it opens. Each pattern starts with a fixed word,
# which is searched for far faster than a choice of words.
_POINTERS = [
    re.compile(name + r"""=("[^"]{1,200}+"|'[^']{1,200}+'|[\w#:.-]{1,200})""")
    for name in (
        r"""href(?==["']?#)""",
        r"aria-(?:controls|owns)",
        r"data-[\w-]{1,50}+",
        r" on[a-z]{1,20}+",
        "popovertarget",
        "commandfor",
        " value",
    )
]
_TOKEN = re.compile(r"[.#]?[\w:-]+")
_SCRIPT_STRING = re.compile(r"""["'`]([\w\s.#:>,-]{1,200}+)\\?["'`]""")
_BY_CLASS = re.compile(r"""ByClassName\(\s*["'`]([\w-]+)""")
# Scripts of the libraries and frameworks that write `opacity: 0` on what they will fade in.
_ANIMATING_SCRIPT = re.compile(r"/_next/|/_nuxt/|/_astro/|framer|gatsby|gsap|scrollreveal|motion")
# One transparent element may be a hiding place. This many styled ones are a page's entrance effect.
_MANY_FADED = 4
# How many ancestors still belong to an element's widget.
_NEAR = 3
_LONGEST_LABEL = 200
_MAX_SIBLINGS = 50
_SMALL_ELEMENT = 60
# In characters. More hidden text than a notice has is there to be shown.
_LONGEST_NOTICE = 200
_CLOSED = _SHOWN_LATER | words("closed close inactive folded truncated minimized js")
_SCRIPTS = "script:not([type*=json]):not([type*=template])"


class Revealers:
    """Finds what could show the hidden elements of one page, given by `mem_id` as `hidden`."""

    def __init__(self, tree: LexborHTMLParser, html: str, hidden: dict[int, LexborNode]) -> None:
        self._tree = tree
        self._html = html
        self._hidden = hidden

    def is_widget(self, node: LexborNode) -> bool:
        """Tell whether the element's own markup makes it a panel, a dialog or an animation."""
        attributes, named = node.attributes, _name_words(node)
        return (
            node.tag in _TAGS
            or ("-" in (node.tag or "") and node.tag != "shadow-root")  # a component's own script
            or attributes.get("role") in _ROLES
            or (attributes.get("role") == "region" and "aria-labelledby" in attributes)
            or (attributes.get("hidden") or "").lower() == "until-found"
            or any(map(_DIRECTIVE.match, attributes))
            or _SHOWN_SOMETIMES.search(attributes.get("class") or "") is not None
            or not named.isdisjoint(_SHOWN_LATER)
            or ("faq" in named and not named.isdisjoint(_PANEL_PARTS))
            # A list of dishes is a menu too, but has no links.
            or (not named.isdisjoint(_MENUS) and node.css_first("a[href]") is not None)
        )

    def can_show(self, node: LexborNode) -> bool:
        """Tell whether a control, a widget round it or a script can show the element."""
        return (
            self._follows_its_label(node)
            or self._is_one_of_a_set(node)
            or self._has_more_button(node)
            or self._is_translation(node)
            # Form builders hide a form until its script has set it up.
            or node.css_first("form textarea, form [type=tel]") is not None
            # What can be closed can be opened.
            or node.css_first(_CLOSERS) is not None
            or self._is_referred_to(node)
            or self._stores_targets(node)
            or self._is_picked_by_script(node)
        )

    def is_animated(self, node: LexborNode) -> bool:
        """Tell whether a script is likely to fade in an element that is merely transparent."""
        around = islice(ancestors(node), _NEAR)
        if any(_name_words(x) & _ANIMATIONS for x in around):
            return True
        return "opacity" in node.attrs.sget("style") and self._has_animations

    def script_may_show(self, node: LexborNode, rules: list[Rule]) -> bool:
        """Tell whether an unread script is a likely way to an element that these rules hide."""
        text = short_text(node)
        if text is None or len(text) > _LONGEST_NOTICE:
            return True
        # A script finds it by a handle, or takes a class such as `closed` from what holds it.
        if node.id or any(name.startswith("data-") for name in node.attributes):
            return True
        if all(x.subject[0][0] not in ".#" or _words(" ".join(x.names)) & _CLOSED for x in rules):
            return True
        if self._shapes[_shape(node)] > 1:
            return True  # a part of each card
        node = _outermost_wrapper(node)
        beside = list(filter(None, (previous_element(node), next(_following(node), None))))
        holders = [x for x in islice(ancestors(node), 2) if _is_small(x) and x.tag != "main"]
        return (
            any(_shape(x) == _shape(node) for x in beside)
            or any(_name_words(x) & _WIDGETS for x in (*beside, *islice(ancestors(node), _NEAR)))
            or any(x.css_first(f"{_CONTROLS}, select, a:not([href])") for x in (*beside, *holders))
        )

    @cached_property
    def has_scripts(self) -> bool:
        """Whether the page runs any script."""
        return self._tree.css_first(_SCRIPTS) is not None

    @cached_property
    def _shapes(self) -> Counter[str]:
        return Counter(map(_shape, self._hidden.values()))

    def _follows_its_label(self, node: LexborNode) -> bool:
        """An accordion's panel comes right after its label, and ends the item."""
        node = _outermost_wrapper(node)
        label, after = previous_element(node), next(_following(node), None)
        text = short_text(label) if label else None
        if label is None or text is None or len(text) > _LONGEST_LABEL or _has_text_beside(node):
            return False
        if _shape(label) == _shape(node) and node.attrs.sget("class"):
            return False  # the card before it
        if label.css_first("[aria-expanded], [aria-controls], [onclick]"):
            return True
        if label.mem_id in self._hidden or not text:
            return False
        if _name_words(label) & _FOLDS and not _name_words(label) & _PANEL_PARTS:
            return True
        if after is not None and _shape(after) != _shape(label) and short_text(after) != "":
            return False
        if text.rstrip(" +▼▾›").endswith(("?", "？")):
            return True
        if (control := label.css_first(_CONTROLS)) and short_text(control) in (text, ""):
            return as_label(text) not in LABELS and not only_invites(as_label(text))
        is_first = previous_element(label) is None
        in_fold = any(_name_words(x) & _FOLDS for x in islice(ancestors(node), 2))
        is_title = label.tag in _TITLES or bool(label.attrs.sget("class"))
        is_repeated = self._pairs[_shape(label), _shape(node)] > 1
        return is_title and not text.endswith(".") and (is_repeated or (is_first and in_fold))

    def _is_one_of_a_set(self, node: LexborNode) -> bool:
        """A slide or a tab has siblings like it, in a slider or beside the controls that switch."""
        beside = (previous_element(node), next(_following(node), None))
        if not any(x and _shape(x) == _shape(node) for x in beside):
            return False
        holders = list(islice(ancestors(node), _NEAR))
        is_plain = node.tag in ("p", "span") and not node.attrs.sget("class")
        if any(_name_words(x) & _ROTATORS for x in holders[: 1 if is_plain else _NEAR]):
            return True
        # One button beside a list of cards is no sign that it shows more of them.
        return not is_plain and any(self._switches(x, node) for x in holders[:2])

    def _switches(self, holder: LexborNode, item: LexborNode) -> bool:
        if holder.tag in ("body", "html"):
            return False
        others = (x for x in islice(holder.iter(), _MAX_SIBLINGS) if x.is_element_node)
        parent = item.parent and item.parent.mem_id
        bars = [
            x for x in others if x.mem_id != parent and _shape(x) != _shape(item) and _is_small(x)
        ]
        controls = (x for bar in bars if bar.tag != "form" for x in bar.css(f"{_CONTROLS}, option"))
        return len({x.mem_id for x in controls}) > 1

    def _has_more_button(self, node: LexborNode) -> bool:
        """Such as "Read more" after a text, or "Show all" after a list."""
        for place in (node, *islice(ancestors(node), 2)):
            if place.tag in ("body", "main", "html"):
                break
            shown = (x for x in _following(place) if x.mem_id not in self._hidden)
            for other in (previous_element(place), next(shown, None)):
                if other is not None and self._is_more_button(other):
                    return True
        return False

    def _is_more_button(self, node: LexborNode) -> bool:
        if not _is_small(node):
            return False
        for control in node.css(f"{_CONTROLS}, a:not([href]), label[for], span[class*=more i]"):
            if ANY_LANGUAGE.contains(
                "show_more", short_text(control) or ""
            ) or "more" in _name_words(control):
                return True
        return False

    def _is_translation(self, node: LexborNode) -> bool:
        language = node.attrs.sget("lang")
        beside = (previous_element(node), next(_following(node), None))
        return bool(language) and any(
            x and x.attrs.sget("lang") not in ("", language) for x in beside
        )

    def _is_referred_to(self, node: LexborNode) -> bool:
        if node.id and (node.id in self._pointers or node.id in self._script_names):
            return True
        names = element_names(node)
        return any(name in self._script_names or name in self._pointers for name in names)

    def _stores_targets(self, node: LexborNode) -> bool:
        """A lightbox takes what a link points to out of a wrapper, which itself stays hidden."""
        children = [x for x in islice(node.iter(), _MAX_SIBLINGS) if x.is_element_node]
        return all(x.id and not _has_text_beside(x) for x in children) and any(
            f"#{x.id}" in self._pointers for x in children
        )

    def _is_picked_by_script(self, node: LexborNode) -> bool:
        """Whether it is or holds one of several cards that a script shows by their data.

        An event's card has its dates, for instance.
        """
        if "hidden" not in node.attrs or not self.has_scripts:
            return False
        cards = islice(node.css("[hidden]"), _MAX_SIBLINGS)
        return any(
            self._shapes[_shape(card)] > 1
            and any(name.startswith("data-") for name in card.attributes)
            and card.css_first(", ".join(_TITLES)) is not None
            for card in cards
        )

    @cached_property
    def _pairs(self) -> Counter[tuple[str, str]]:
        """How often each kind of element is followed by each kind of hidden one."""
        panels = map(_outermost_wrapper, self._hidden.values())
        pairs = ((previous_element(panel), panel) for panel in panels)
        return Counter((_shape(label), _shape(panel)) for label, panel in pairs if label)

    @cached_property
    def _pointers(self) -> set[str]:
        """The ids and classes that links, controls and their handlers name."""
        values = {value for pattern in _POINTERS for value in pattern.findall(self._html)}
        return set(_TOKEN.findall(" ".join(values)))

    @cached_property
    def _script_names(self) -> set[str]:
        """The ids and selectors in the strings of the page's own scripts."""
        scripts = self._tree.tags("script")
        code = "\n".join(x.text() for x in scripts if "json" not in x.attrs.sget("type"))
        strings = set(_SCRIPT_STRING.findall(code))
        selectors = re.findall(r"[.#][\w-]+", " ".join(strings))
        return {*strings, *selectors, *(f".{name}" for name in _BY_CLASS.findall(code))}

    @cached_property
    def _has_animations(self) -> bool:
        sources = (script.attrs.sget("src") for script in self._tree.tags("script"))
        faded = [x for x in self._hidden.values() if "opacity" in x.attrs.sget("style")]
        return (
            any(map(_ANIMATING_SCRIPT.search, sources))
            or any("translate" in x.attrs.sget("style") or "data-w-id" in x.attrs for x in faded)
            or sum("class" in x.attrs for x in faded) >= _MANY_FADED
        )


def _name_words(node: LexborNode) -> frozenset[str]:
    """The words of its classes and id, and of the names of its data attributes."""
    attributes = node.attributes
    data = (name for name in attributes if name.startswith("data-"))
    return _words(" ".join([attributes.get("class") or "", attributes.get("id") or "", *data]))


@lru_cache(maxsize=4096)
def _words(names: str) -> frozenset[str]:
    """Without utility classes such as `hover:underline`, which say nothing of the element."""
    own = " ".join(name for name in names[:1000].split() if ":" not in name)
    return frozenset(words_in(own.replace("pop-up", "popup").replace("drop-down", "dropdown")))


def _shape(node: LexborNode) -> str:
    """Its tag and first class, which its siblings in a set share whatever their state."""
    classes = (
        x for x in node.attrs.sget("class").split() if x not in ("hidden", "d-none", "active")
    )
    return f"{node.tag}.{next(classes, '')}"


def _is_small(node: LexborNode) -> bool:
    return short_text(node, _SMALL_ELEMENT) is not None


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Yield the elements round this one inside the body, the nearest first."""
    while (parent := node.parent) is not None and parent.tag not in ("body", "html", "#document"):
        yield parent
        node = parent


def _following(node: LexborNode) -> Iterator[LexborNode]:
    after = node.next
    for _ in range(2 * _MAX_SIBLINGS):
        if after is None:
            return
        if after.is_element_node:
            yield after
        after = after.next


def _has_text_beside(node: LexborNode) -> bool:
    return any(x is not None and (x.text_content or "").strip() for x in (node.prev, node.next))


def _outermost_wrapper(node: LexborNode) -> LexborNode:
    """The element itself, or the one round it that holds nothing else."""
    for parent in islice(ancestors(node), _NEAR):
        if previous_element(node) or next(_following(node), None) or _has_text_beside(node):
            break
        node = parent
    return node
