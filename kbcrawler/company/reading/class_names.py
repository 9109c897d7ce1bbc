"""What an element's classes and id say that it is."""

import re
from functools import lru_cache
from typing import NamedTuple

_STRUCK = re.compile(
    r"line-through|strike(?:through|out|d|\b)|(?:old|was|compare)[-_]*(?:at[-_])?price|price[-_]*old"
)
_UNSEEN = re.compile(r"sr-only|screen-reader|visually-?hidden|material-(?:icons|symbols)")
_FOOTER = re.compile(r"(?:^|\s)(?:(?:site|page|main|global|t)[-_]?)?footer(?:zone)?(?:\s|$)")
_MENU = re.compile(
    r"(?:^|\s)(?:(?:(?:site|main|top|primary|mobile|t)[-_]?(?:header|menu|nav|navigation))"
    r"|navbar|nav|masthead)(?:\s|$)|breadcrumb(?!s?-(?:on|enabled))"
)
# Consent dialogs, and the messages that a form shows only once it is sent.
_DIALOG = re.compile(
    r"cookie[-_]?(?:banner|bar|notice|consent|law|popup)|cmplz|onetrust|cookiebot"
    r"|form[-_]*(?:done|fail|success|error)|success-?(?:box|message)"
)
_TITLE = re.compile(r"title|heading|question|(?<![a-z])name")


class Hints(NamedTuple):
    is_left_out: bool
    is_for_screen_readers: bool
    is_footer: bool
    is_menu: bool
    is_title: bool


@lru_cache(4096)
def hints(names: str) -> Hints:
    is_left_out = bool(_STRUCK.search(names) or _DIALOG.search(names))
    return Hints(is_left_out, *(bool(x.search(names)) for x in (_UNSEEN, _FOOTER, _MENU, _TITLE)))
