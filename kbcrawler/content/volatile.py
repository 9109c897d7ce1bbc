"""Dates in text, and what changes from one day or request to the next without meaning anything."""

import re
from datetime import date

_MONTHS = (
    *("jan|янв", "feb|фев", "m[aä]r|мар", "apr|апр", "ma[yi]|ма[йя]", "jun|июн", "jul|июл"),
    *("aug|авг", "sep|сен", "o[ck]t|окт", "nov|ноя", "de[cz]|дек"),
)
_MONTH = rf"(?:{'|'.join(_MONTHS)})[^\W\d]{{0,6}}\.?"
_DAY = r"(\d\d?)(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"\b(?:(\d{{4}})[-/](\d\d)[-/](\d\d)|(\d\d?)\.(\d\d?)\.(\d{{4}})"
    rf"|{_DAY} ({_MONTH}),? (\d{{4}})|({_MONTH}) {_DAY},? (\d{{4}}))(?!\d)"
)
_ANY_DATE = re.compile(
    rf"(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?"
    rf"(?:{_DATE.pattern}|\b\d\d?/\d\d?/\d{{2,4}}\b|\b{_MONTH} \d{{4}}\b)"
    r"(?:(?:t|,? |,? at )\d\d?:\d\d[\d:.+z]{0,16}(?: ?[ap]\.?m\b)?)?"
)
# In lower-case text: any date, with or without its year, and with its weekday and time.
DATE_OR_DAY = re.compile(
    rf"{_ANY_DATE.pattern}|(?:\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?"
    rf"\b(?:{_DAY} {_MONTH}|{_MONTH} {_DAY})(?!\w)"
)
# What no person writes: a time to the second, a hash, a request's number, a page's timing.
_MACHINE = re.compile(
    r"\b(?:\d\d:\d\d:\d\d[\d.]{0,8}|(?=[a-f-]{0,12}\d)(?=[\d-]{0,31}[a-f])[\da-f][\da-f-]{6,63}\b"
    r"|(?:nonce|build|request|session|trace|ray|render|token|revision|visitors?)"
    r"(?: ?id)?[:#= ]{1,3}"
    r"(?=[\w-]{0,40}\d)[\w.-]{1,64}|\d[\d.]{0,8} ?(?:ms|s|seconds|sec|queries)\b)"
)
_LAST_CHANGE = re.compile(r"last[ -](?:update|modif|edit|chang|revi|built)")
_STAMP = re.compile(
    rf"\b(?:{_LAST_CHANGE.pattern}|(?:updated|modified|generated|rendered"
    r"|served|built|printed|retrieved)(?::| on| at| in \d| \d| [a-z]{3,9},? \d)|today|nonce"
    r"|(?:request|session|trace|ray) ?id|build\b|обновлен|изменен|aktualisiert|stand:)"
)
_STAMP_WORD = re.compile(
    r"th(?:is|e)|was|is|on|at|in|and|of|last|ago|page|site|doc\w*|article|content|file|version|time"
    r"|date|today|id|utc|gmt|[ce][ed]?[sd]?t|[mp][sd]t|[ap]m|mon|tue|wed|thu|fri|sat|sun|\w+day"
    r"|(?:updat|modif|edit|chang|revi|buil|generat|render|serv|print|retriev|publish|creat|post)\w*"
    r"|nonce|request|session|trace|ray|automatically|jan|feb|mar|apr|may|ju[nl]|aug|sep|oct|nov|dec"
    r"|zuletzt|diese|seite|wurde|am|um|uhr|stand|aktualisiert"
    r"|эта|страниц\w|был\w?|дата|раз|года|(?:последн|обновл|измен)\w+"
)
_CREDIT = re.compile(r"\b(?:by|using|with|for|from|von|mit)\b.*")
_SELLS = re.compile(r"[$€£₽%!]")
_LIVE = re.compile(
    rf"\d\w{{0,2}}\.? (?:of )?{_MONTH}|\b{_MONTH} \d|\b(?:online|visitors?|views|hits|items?|now"
    r"|ago|nonce|token|session|request|build|server|besucher|онлайн|сейчас)\b"
)
_QUANTITY = re.compile(
    r"(?:since|est\.?|established|seit|с) \d{4}\b|[$€£]\d[\d.,]{0,9}"
    r"|(?<![\w:.-])\d{1,4}(?:[%+]|[ -](?=[^\W\d]{3}))"
)
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d]{2,}")
_LONGEST = 300


def read_date(text: str) -> str | None:
    """The first date in the text, in ISO form. `03/04/2024` is left unread: it has two meanings."""
    match = _DATE.search(text[:_LONGEST].lower())
    if match is None:
        return None
    first, second, third = filter(None, match.groups())
    if match[1]:
        first, third = third, first
    elif not first.isdecimal():
        first, second = second, first
    names = (number for number, name in enumerate(_MONTHS, 1) if re.match(name, second))
    try:
        day = date(int(third), next(names, 0) or int(second), int(first))
    except ValueError:
        return None
    return day.isoformat() if day.year > 1970 else None


def undated(text: str) -> str:
    """In lower case, without dates and machine-made tokens."""
    return _MACHINE.sub("", _ANY_DATE.sub("", text.lower()))


def is_stamp(text: str) -> bool:
    """Such as "Last updated on 3 May 2024" or "Build 8c1f2e7"."""
    if len(text) > 160 or not _DIGIT.search(text) or not _STAMP.search(lowered := text.lower()):
        return False
    rest = undated(text)
    if rest == lowered or len(_WORD.findall(rest)) > 12:
        return False
    if _LAST_CHANGE.search(rest):
        return True
    # "Our barn was built in May 2004" has words that no stamp needs.
    said = _WORD.findall(_CREDIT.sub("", rest))
    return sum(not _STAMP_WORD.fullmatch(word) for word in said) < 2 and not _SELLS.search(rest)


def is_passing(text: str) -> bool:
    """For a line of the chrome. "Closed on 25 December 2026 for stocktaking" is news, and stays."""
    if not _DIGIT.search(text):
        return False
    lowered = text[:1000].lower()
    rest = undated(lowered)
    if rest == lowered:
        return False
    machine = _MACHINE.search(lowered) or re.search(r"\d{4}-\d\d-\d\d", lowered)
    return bool(machine or _STAMP.search(lowered)) or len(_WORD.findall(rest)) <= 3


def may_change(text: str) -> bool:
    """Whether a short line may be a clock, a counter or a code. "30-day returns" is none."""
    lowered = text.lower()
    return bool(_LIVE.search(lowered) or _DIGIT.search(_QUANTITY.sub("", lowered)))


def without_numbers(text: str) -> str:
    return _NUMBER.sub("", undated(text))
