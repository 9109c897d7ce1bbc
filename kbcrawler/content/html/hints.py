"""What an element's class names and id suggest. A hint alone never removes text."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[a-z]+")
# Names that describe the element's state or its neighbours, and utility classes with arguments.
_NOT_ABOUT_ITSELF = re.compile(
    r"^(?:has|with|no|is|not|without|tag|category|hide|show|js-has)[-_]|[:\[(]|-(?:with|has|no)-"
)
_REGIONS = {
    "consent": "cookie cookies consent gdpr cookiebot onetrust cmplz cky cookieconsent didomi",
    "menu": "nav navbar navigation menu menus megamenu submenu mainmenu topmenu breadcrumb "
    "breadcrumbs crumbs pagination pager paginator navheader navfooter docnav toc subnav topnav "
    "sidenav navlinks skip skiplink share sharing sharedaddy social socials tagcloud toolbar",
    "footer": "footer colophon copyright sitefooter subfooter",
    "header": "header masthead topbar",
    "signup": "newsletter subscribe subscription signup optin login mailchimp respond",
    "aside": "sidebar sphinxsidebar aside related recommended recommendations popular trending "
    "comments commentlist disqus promo advert advertisement ads ad sponsor popup modal "
    "offcanvas drawer minicart cart feedback",
}
_REGION_OF = {word: region for region, words in _REGIONS.items() for word in words.split()}
_RANK = list(_REGIONS)
_SPOKEN_ONLY = re.compile(
    r"sr-only|screen-?reader|visually-?hidden|show-for-sr|assistive|element-invisible", re.I
)
_STRUCK = re.compile(
    r"line-through|strike|(?:old|was|compare|original)[-_]*(?:at[-_]*)?price"
    r"|price[-_]*(?:old|was|compare)",
    re.I,
)
_MESSAGES = {"success", "successbox", "done", "fail", "error", "errorbox", "validation", "thanks"}
_MESSAGES |= {"thank", "confirmation", "invalid", "response", "message", "honeypot"}
_FOLDS = {"accordion", "faq", "toggle", "collapsible", "spoiler", "question", "tab"}
_FOLD_LABELS = {"title", "question", "trigger", "header", "heading", "button", "toggle", "head"}


class Hints(NamedTuple):
    region: str = ""
    spoken_only: bool = False
    struck: bool = False
    message: bool = False
    button: bool = False
    label: bool = False
    icon: bool = False
    block: bool = False
    code: bool = False
    shape: int = 0


NO_HINTS = Hints()


@lru_cache(maxsize=20_000)
def hints_of(names: str) -> Hints:
    own = [name for name in names[:600].split() if not _NOT_ABOUT_ITSELF.search(name)]
    words = set(_WORD.findall(_CAMEL.sub(" ", " ".join(own)).lower()))
    regions = [_REGION_OF[word] for word in words if word in _REGION_OF]
    stable = sorted(name for name in own if not any(map(str.isdigit, name)))
    return Hints(
        region=min(regions, key=_RANK.index, default=""),
        spoken_only=any(_SPOKEN_ONLY.search(name) for name in own),
        struck=any(_STRUCK.search(name) for name in own),
        message=not words.isdisjoint(_MESSAGES),
        button=not words.isdisjoint(("btn", "button")),
        label=any(map(_is_label, own)),
        icon=not words.isdisjoint(("icon", "icons", "symbols", "fa", "glyphicon", "dashicons")),
        block="block" in own or "d-block" in own,
        code=not words.isdisjoint(("linenos", "lineno", "gutter", "lnt", "numbers")),
        shape=zlib.crc32(" ".join(stable).encode(errors="replace")),
    )


def _is_label(name: str) -> bool:
    """Such as `faq-question`, `accordion__title` or `admonition-title`."""
    words = _WORD.findall(_CAMEL.sub(" ", name).lower())
    if words in (["admonition", "title"], ["rubric"], ["question"]):
        return True
    return len(words) > 1 and words[-1] in _FOLD_LABELS and not _FOLDS.isdisjoint(words[:-1])
