"""Tells the contacts that a site's theme came with from those that its owner filled in."""

import re
from collections.abc import Iterable

from kbcrawler.company.reading.page import Reading
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_emails, find_phones
from kbcrawler.text.lexicon import Lexicon, any_word
from kbcrawler.text.normalize import digits

# "theme" at the start of a domain says nothing: themeadows.com is The Meadows.
PLACEHOLDER_EMAIL = re.compile(
    rf"(?i)@(?:{any_word('placeholder_domain')}|\w*themes?|themeforest|\w*template\w*|htmlcodex"
    rf"|colorlib|envato|bootstrapmade|wix|webflow|tilda|mobirise|nicepage|w3layouts)\.\w+$"
    rf"|@email\.com$|^{any_word('placeholder_mailbox')}@"
)
# What may be either made up or merely memorable.
_MADE_UP_PHONE = re.compile(
    r"(?:123456|234567|987654|876543|(\d)\1{6})\d{0,2}$|^1?555\d{7}$|5551234$"
)
_MASKED = re.compile(r"(?i)\d[ )-]{0,2}x{3}")
# In lines: how far a theme's contacts stand from each other, and from its sample text.
_NEAR_LINES = 2


def is_made_up(phone: str) -> bool:
    """Tell whether a number counts up or down, or repeats one digit."""
    return _MADE_UP_PHONE.search(digits(phone)) is not None


def sample_lines(readings: Iterable[Reading], cues: Lexicon) -> set[str]:
    """Return the texts of the lines that stand with a sample phone or e-mail address.

    An owner may have filled in some of them, so each finder needs a further reason to drop one.
    """
    found: set[str] = set()
    for reading in readings:
        for line in (x for x in reading.lines if not x.is_prose and _is_sample(x, reading, cues)):
            near = reading.lines[max(0, line.index - _NEAR_LINES) : line.index + _NEAR_LINES + 1]
            found.update(x.text for x in near if x.box.parent is line.box.parent)
    return found


def _is_sample(line: Line, reading: Reading, cues: Lexicon) -> bool:
    """Tell whether a line has a made-up contact, or an e-mail address below "lorem ipsum"."""
    if emails := find_emails(line.text):
        above = reading.lines[max(0, line.index - _NEAR_LINES) : line.index]
        is_below_filler = any(cues.contains("theme_text", x.text) for x in above)
        return is_below_filler or any(PLACEHOLDER_EMAIL.search(x[0]) for x in emails)
    return bool(_MASKED.search(line.text)) or any(is_made_up(x[0]) for x in find_phones(line.text))
