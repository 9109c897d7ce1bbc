"""What an element's classes and id say that it is."""

import re
from functools import lru_cache
from typing import NamedTuple

_STRUCK = re.compile(
    r"line-through|strike(?:through|out|d|\b)|price[-_]*(?:old|before|was|compare|non-sale)"
    r"|(?:old|was|compare|original)[-_]*(?:at[-_])?price"
)
# An icon font draws a word such as `arrow_forward` as a picture.
_LIGATURE = re.compile(r"material-(?:icons|symbols)")
_FOOTER = re.compile(
    r"(?:^|\s)(?:(?:site|page|main|global|t|elementor-location|et-l-)[-_]?)?footer"
    r"(?:zone|[-_]?(?:section|component|area|widgets))?(?:\s|$)"
)
_MENU = re.compile(
    r"(?:^|\s)(?:(?:(?:site|main|top|primary|mobile|t)[-_]?(?:header|menu|nav|navigation))"
    r"|navbar|nav|w-nav|masthead|elementor-location-header)(?:\s|$)|breadcrumb(?!s?-(?:on|enabled))"
)
# Consent dialogs, and the messages that a form shows only once it is sent.
_DIALOG = re.compile(
    r"cookie[-_]?(?:banner|bar|notice|consent|law|popup)|cmplz|onetrust|cookiebot"
    r"|form[-_]*(?:done|fail|success|error)|success-?(?:box|message)"
)
_TITLE = re.compile(r"title|heading|question|(?<![a-z])name|font-(?:semi)?bold|(?<!\S)h[1-6](?!\S)")
_TABS = re.compile(r"nav-(?:tabs|pills)")
_BLOCK = re.compile(r"(?<!\S)(?:d-)?block(?!\S)")
_CENTS = re.compile(r"fractional|(?<![a-z])cents|price[-_]*decimal|__after-price")
_CROSS = re.compile(
    r"(?<!\S)(?:(?:fa|bi|bx|ti|lni|icon|lucide|feather)-(?:circle-)?(?:x|times|xmark|close|cross|ban)"
    r"(?:-\w+)?|na|\S*(?:disabled|unavailable|excluded|not[-_](?:included|available)))(?!\S)"
)
_BUTTON = re.compile(r"btn|button")
_TOPICS = {
    "services": "services?|leistung(?:en)?|uslugi",
    "team": "team|staff|komanda",
    "faq": "faqs?",
    "pricing": "pricing|prices|price-?list|preise",
    "contact": "contacts?|kontakt",
}
_TOPIC = re.compile(
    "(?<![a-z])(?:" + "|".join(f"(?P<{k}>{v})" for k, v in _TOPICS.items()) + ")(?![a-z])"
)
# Names that a CMS gives to a whole page or post, and those of icons.
_FILING = re.compile(r"(?<!\S)(?:tag|category|page|type|single|fa|icon)[-_]\S*")


class Hints(NamedTuple):
    is_left_out: bool
    is_ligature: bool
    is_footer: bool
    is_menu: bool
    is_title: bool
    is_block: bool
    is_cents: bool
    is_cross: bool
    is_button: bool
    topic: str


@lru_cache(8192)
def _is_telling(name: str) -> bool:
    is_numbered = name.startswith(
        ("elementor-element-", "comp-", "tn-elem_", "block-yui", "w-node-")
    )
    return not is_numbered and (any(_read(name)) or bool(_TABS.search(name)))


@lru_cache(4096)
def hints(names: str) -> Hints:
    """Builders give each element a class list of its own, from few classes that say anything."""
    return _read(" ".join(filter(_is_telling, names.split())))


@lru_cache(1024)
def _read(names: str) -> Hints:
    topic = _TOPIC.search(names) and _TOPIC.search(_FILING.sub("", names))
    return Hints(
        is_left_out=any(kind.search(names) for kind in (_STRUCK, _DIALOG)),
        is_ligature=bool(_LIGATURE.search(names)),
        is_footer=bool(_FOOTER.search(names)),
        is_menu=bool(_MENU.search(names)) and not _TABS.search(names),
        is_title=bool(_TITLE.search(names)),
        is_block=bool(_BLOCK.search(names)),
        is_cents=bool(_CENTS.search(names)),
        is_cross=bool(_CROSS.search(names)),
        is_button=bool(_BUTTON.search(names)),
        topic=(topic and topic.lastgroup) or "",
    )
