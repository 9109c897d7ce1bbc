"""Text that changes from one day or request to the next without meaning anything."""

import re

from kbcrawler.text.dates import has_day_and_month, month_number, without_dates
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.normalize import CURRENCY_SIGNS

# What no person writes: a time to the second, a hash, a request's number, a page's timing.
_MACHINE = re.compile(
    r"\b(?:\d\d:\d\d:\d\d[\d.]{0,8}|(?=[a-f-]{0,12}\d)(?=[\d-]{0,31}[a-f])[\da-f][\da-f-]{6,63}\b"
    r"|(?:nonce|build|request|session|trace|ray|render|token|revision|visitors?)"
    r"(?: ?id)?[:#= ]{1,3}"
    r"(?=[\w-]{0,40}\d)[\w.-]{1,64}|\d[\d.]{0,8} ?(?:ms|s|seconds|sec|queries)\b)"
)
_STAMP = re.compile(
    rf"\b(?:{any_word('last_change')}|last-modified|today|nonce|build\b"
    r"|(?:request|session|trace|ray) ?id"
    rf"|{any_word('stamp')}(?::| on| at| in \d| \d| [^\W\d]{{2,9}},? \d))"
)
_TIME_WORD = re.compile(r"utc|gmt|[ce][ed]?[sd]?t|[mp][sd]t|[ap]m")
_CREDIT = re.compile(rf"\b{any_word('stamp_credit')}\b.*")
_SELLS = re.compile(f"[{CURRENCY_SIGNS}%!]")
_QUANTITY = re.compile(
    rf"{any_word('since')} \d{{4}}\b|[{CURRENCY_SIGNS}]\d[\d.,]{{0,9}}"
    r"|(?<![\w:.-])\d{1,4}(?:[%+]|[ -](?=[^\W\d]{3}))"
)
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d]{2,}")


def undated(text: str) -> str:
    """Return the text in lower case, without dates and machine-made tokens."""
    return _MACHINE.sub("", without_dates(text.lower()))


def is_stamp(text: str) -> bool:
    """Tell whether a line is like "Last updated on 3 May 2024" or "Build 8c1f2e7"."""
    if len(text) > 160 or not _DIGIT.search(text) or not _STAMP.search(lowered := text.lower()):
        return False
    rest = undated(text)
    if rest == lowered or len(_WORD.findall(rest)) > 12:
        return False
    if ANY_LANGUAGE.contains("last_change", rest):
        return True
    # "Our barn was built in May 2004" has words that no stamp needs.
    said = _WORD.findall(_CREDIT.sub("", rest))
    return sum(not _is_stamp_word(word) for word in said) < 2 and not _SELLS.search(rest)


def _is_stamp_word(word: str) -> bool:
    listed = (ANY_LANGUAGE.equals(name, word) for name in ("stamp", "stamp_filler", "day"))
    return bool(any(listed) or _TIME_WORD.fullmatch(word) or month_number(word))


def is_volatile(text: str) -> bool:
    """Tell whether a header or footer line is only a clock, a date or a machine's token.

    "Closed on 25 December 2026 for stocktaking" is news, and is not.
    """
    if not _DIGIT.search(text):
        return False
    lowered = text[:1000].lower()
    rest = undated(lowered)
    if rest == lowered:
        return False
    machine = _MACHINE.search(lowered) or re.search(r"\d{4}-\d\d-\d\d", lowered)
    return bool(machine or _STAMP.search(lowered)) or len(_WORD.findall(rest)) <= 3


def may_change(text: str) -> bool:
    """Tell whether a short line may be a clock, a counter or a code. "30-day returns" is none."""
    if ANY_LANGUAGE.contains("counted", text) or ANY_LANGUAGE.contains("live", text):
        return True
    return bool(_DIGIT.search(_QUANTITY.sub("", text.lower()))) or has_day_and_month(text)


def without_numbers(text: str) -> str:
    """Return the text in lower case, without dates, machine-made tokens and numbers."""
    return _NUMBER.sub("", undated(text))
