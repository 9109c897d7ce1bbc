"""What an element's class names and id suggest. A guess from them alone never removes text."""

import re
import zlib
from dataclasses import dataclass, field
from functools import lru_cache

from kbcrawler.content.features import words
from kbcrawler.text.topics import topics_of_keyword

Attributes = dict[str, str | None]

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[a-z]+")
# Names that describe the element's state or its neighbours, and utility classes with arguments.
_NOT_ABOUT_ITSELF = re.compile(
    r"^(?:has|with|no|is|not|without|tag|category|hide|show|js-has)[-_]|[:\[(]|-(?:with|has|no)-"
    r"|social-?[Pp]roof"
)
_CHANGEABLE = re.compile(r"\d|active|current|selected|open|first|last|odd|even")
_REGIONS = {
    "consent": "cookie cookies consent gdpr cookiebot onetrust cmplz cky cookieconsent didomi",
    "menu": "navbar navigation megamenu submenu mainmenu topmenu breadcrumb "
    "breadcrumbs crumbs pagination pager paginator navheader navfooter docnav toc subnav topnav "
    "sidenav navlinks skip skiplink share sharing sharedaddy tagcloud toolbar",
    # These also name a list of dishes or services, a slider's captions and a section on society.
    "links": "nav menu menus social socials",
    "footer": "footer colophon copyright sitefooter subfooter",
    "header": "header masthead topbar",
    "signup": "newsletter subscribe subscription signup optin login mailchimp respond",
    "aside": "sidebar sphinxsidebar aside related recommended recommendations popular trending "
    "comments commentlist disqus promo advert advertisement adsbygoogle sponsored popup modal "
    "offcanvas drawer minicart cart feedback filters facets upsell",
}
_REGION_OF = {word: region for region, names in _REGIONS.items() for word in names.split()}
_RANK = list(_REGIONS)
_STRUCK = re.compile(
    r"line-through|strike(?:through|out|d)?(?:$|\s|[-_]?(?:through|price))"
    r"|(?<![a-z])(?:old|was|compare|original)[-_]*(?:at[-_]*)?price"
    r"|price[-_]*(?:old|was|before|compare|non-sale)(?![a-z])",
    re.I,
)
# The `card-footer` or `modal-header` of one component is not the page's.
_COMPONENTS = words(
    "card panel table plan price pricing product item testimonial quote review section box tile"
    " accordion faq event entry post article code service course package offer room member"
)
_OUTCOMES = words("success successbox done fail error errorbox thanks thank confirmation invalid")
_FAULTS = words("error errorbox invalid validation")
_MESSAGES = _OUTCOMES | words("validation response message msg honeypot")
# A `success-story` or a `founder-message` is no form's, though a slider hides it.
_STORIES = words("story stories slide testimonial answer ceo founder director president welcome")
_FOLDS = words("accordion faq toggle collapsible spoiler question tab")
_FOLD_LABELS = words("title question trigger header heading button toggle head")
_CALLOUTS = words("note tip warning caution important admonition callout footnote hint")
_ICONS = words("icon icons symbols fa fas far bi glyphicon dashicons")
_GUTTERS = words("linenos lineno gutter lnt numbers")
_LISTINGS = words(
    "CodeMirror-code cm-content js-file-line-container syntaxhighlighter crayon-pre w3-code"
    " fragment"
)
# Parts of the interface that have only a word or a figure: "To top", "Loading", "2 / 5".
_WIDGET = re.compile(
    r"\b(?:(?:to|page|scroll|go|back) ?top|totop|backtotop|(?:pre)?loader|spinner"
    r"|go ?back|back (?:link|btn|button|to)|(?:link|btn|button) back"
    r"|close (?:btn|button|text|link)|(?:btn|button|modal|popup) close"
    r"|(?:slider?|slides|slideshow|swiper|slick|carousel|gallery|owl) (?:counter|count|dots"
    r"|indicators|pagination|fraction|arrows?|prev|next))\b"
)
_ORDERS = words("cart basket bag addtocart product buy purchase variations")
_ROWS = words("flex inline-flex d-flex grid")
_HIDDEN = words("hidden hide d-none is-hidden")
_FOR_ONE_SCREEN = re.compile(
    r"mobile|desktop|tablet|screenm(?:in|ax)|(?:hidden|hide|visible|show)[-_](?:xs|sm|md|lg|on|for)"
    r"|\b(?:sm|md|lg|xl):(?:hidden|block|flex|grid)|\bd-(?:sm|md|lg|xl)-|ssr-variant|duplicate|clone",
    re.IGNORECASE,
)
_CENTS = re.compile(r"fractional|(?<![a-z])cents|price[-_]*(?:decimal|fraction)", re.I)
# Only the layout needs these, so they are looked for on demand.
_TITLE = re.compile(r"title|heading|question|(?<![a-z])name|font-(?:semi)?bold|(?<!\S)h[1-6](?!\S)")
_CROSS = re.compile(
    r"(?<!\S)(?:(?:fa|bi|bx|ti|lni|icon|lucide|feather)-(?:circle-)?(?:x|times|xmark|close|cross|ban)"
    r"(?:-\w+)?|na|\S*(?:disabled|unavailable|excluded|not[-_](?:included|available)))(?!\S)"
)
# Names that a CMS gives to a whole page or post, and those of icons.
_FILING = re.compile(r"(?<!\S)(?:tag|category|page|type|single|fa|icon)[-_]\S*")
_NAMING = frozenset({"data-framer-name", "data-hook", "aria-expanded", "itemtype"})


@dataclass(frozen=True, slots=True)
class Hints:
    """What an element's class names suggest that it is."""

    region: str = ""
    hidden: bool = False
    struck: bool = False
    message: bool = False
    story: bool = False
    outcome: bool = False
    fault: bool = False
    form: bool = False
    label: bool = False
    callout: bool = False
    icon: bool = False
    block: bool = False
    button: bool = False
    row: bool = False
    gutter: bool = False
    listing: bool = False
    widget: bool = False
    # Stands for the names that would be the same on another page with this layout.
    shape: int = 0
    may_be_unread: bool = field(init=False)

    def __post_init__(self) -> None:
        suspect = self.hidden or self.message or self.gutter or self.widget
        object.__setattr__(self, "may_be_unread", suspect)


NO_HINTS = Hints()


@lru_cache(maxsize=20_000)
def hints_of(names: str) -> Hints:
    """Read the hints in a `class` attribute."""
    names = names[:600]
    own = [name for name in names.split() if not _NOT_ABOUT_ITSELF.search(name)]
    joined = " ".join(own)
    found = set(words_in(joined))
    stable = sorted(name for name in own if not _CHANGEABLE.search(name))
    return Hints(
        region=_region(own, found) or ("variant" if _FOR_ONE_SCREEN.search(names) else ""),
        hidden=not _HIDDEN.isdisjoint(own),
        struck=_STRUCK.search(joined) is not None,
        message=not found.isdisjoint(_MESSAGES) and found.isdisjoint(_FOLDS),
        story=not found.isdisjoint(_STORIES) and "form" not in found,
        outcome=not found.isdisjoint(_OUTCOMES),
        fault=not found.isdisjoint(_FAULTS),
        form="form" in found,
        label=not found.isdisjoint(_FOLDS | {"admonition", "rubric"}) and any(map(_is_label, own)),
        callout=not found.isdisjoint(_CALLOUTS),
        icon=not found.isdisjoint(_ICONS),
        block="block" in own or "d-block" in own,
        button="btn" in found or "button" in found or "cta" in found,
        row=not _ROWS.isdisjoint(own),
        gutter=not found.isdisjoint(_GUTTERS),
        listing=not _LISTINGS.isdisjoint(own),
        widget=any(_WIDGET.search(" ".join(words_in(name))) for name in own),
        shape=zlib.crc32(" ".join(stable).encode(errors="replace")),
    )


@lru_cache(maxsize=2_000)
def region_of_id(name: str) -> str:
    """Return the kind of region that an id names. A long id, made from a heading, names none."""
    found = words_in(name[:100])
    return _region([name[:100]], set(found)) if len(found) <= 3 or "shopify" in found else ""


def names_of(attributes: Attributes) -> str:
    """Return an element's classes and id, then what other attributes call it, in lower case."""
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"
    if not _NAMING.isdisjoint(attributes):
        layer = attributes.get("data-framer-name") or attributes.get("data-hook") or ""
        names += f" {layer}" if layer.count(" ") < 2 else ""
        if "aria-expanded" in attributes or (attributes.get("itemtype") or "").endswith("Question"):
            names += " accordion"
    return names.strip().lower()


def is_collapsed(attributes: Attributes) -> bool:
    """Tell whether the element is closed at first. What never opens has left the tree already."""
    style = attributes.get("style")
    return "hidden" in attributes or bool(
        style and "display:none" in style.replace(" ", "").lower()
    )


def names_an_order(form: Attributes) -> bool:
    """Tell whether a form's names or target are those of a shop's order form."""
    names = f"{names_of(form)} {form.get('action') or ''}"[:600]
    return not _ORDERS.isdisjoint(words_in(names))


def names_cents(names: str) -> bool:
    """Tell whether the names are those of a price's raised cents."""
    return _CENTS.search(names) is not None


@lru_cache(maxsize=4096)
def names_a_title(names: str) -> bool:
    """Tell whether the names style an element as a title."""
    return _TITLE.search(names) is not None


@lru_cache(maxsize=4096)
def names_a_cross(names: str) -> bool:
    """Tell whether the names mark a feature as not included, or are those of a cross icon."""
    return _CROSS.search(names) is not None


@lru_cache(maxsize=4096)
def topics_of_names(names: str) -> frozenset[str]:
    """Return the topics that the names stand for, as `team-member` does for the team."""
    return frozenset().union(*map(_topics_of_word, words_in(_FILING.sub("", names[:600]))))


_topics_of_word = lru_cache(maxsize=4096)(topics_of_keyword)


def words_in(names: str) -> list[str]:
    """Split class names and ids into their words, in lower case."""
    return _WORD.findall(_CAMEL.sub(" ", names).lower())


def _region(names: list[str], found: set[str]) -> str:
    if found.isdisjoint(_REGION_OF) or "nav-tabs" in names:  # tabs name the content below them
        return ""
    regions = set()
    for name in names:
        parts = words_in(name)
        component = "shopify" not in parts and not _COMPONENTS.isdisjoint(parts)
        kinds = {_REGION_OF[word] for word in parts if word in _REGION_OF}
        regions |= kinds - {"header", "footer"} if component else kinds
    return min(regions, key=_RANK.index, default="")


def _is_label(name: str) -> bool:
    """Such as `faq-question`, `accordion__title` or `admonition-title`."""
    parts = words_in(name)
    if parts in (["admonition", "title"], ["rubric"], ["question"]):
        return True
    return len(parts) > 1 and parts[-1] in _FOLD_LABELS and not _FOLDS.isdisjoint(parts[:-1])
