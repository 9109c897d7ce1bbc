"""What a block's text shows about it: links, contact facts, prices, dates."""

import re
from hashlib import blake2b

from kbcrawler.content.model import Block

_MONTH = (
    r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz]"
    r"|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)[^\W\d]{0,6}\.?"
)
# Dates, times of day with seconds or after a date, and tokens such as a build's hash.
_PASSING = re.compile(
    r"\b(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|\d{4}/\d\d/\d\d"
    rf"|\d\d?(?:st|nd|rd|th|\.)? {_MONTH},? \d{{4}}|{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})"
    r"(?:(?:t|,? |,? at )\d\d?:\d\d[\d:.+z]{0,16}(?: ?[ap]\.?m\b)?)?"
    r"|\d\d:\d\d:\d\d[\d.]{0,8}|(?=[a-f-]{0,12}\d)(?=[\d-]{0,31}[a-f])[\da-f][\da-f-]{6,63}\b"
    r"|(?:nonce|build|request|session|trace|ray|render|token|revision)(?: ?id)?[:#= ]{1,3}"
    r"(?=[\w-]{0,40}\d)[\w.-]{1,64}|\d[\d.]{0,8} ?(?:ms|seconds|sec|queries)\b)"
)
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
COPYRIGHT = re.compile(
    r"©|\(c\) ?\d{4}|copyright\W{0,3}\d{4}|all rights reserved|права защищены|rechte vorbehalten",
    re.IGNORECASE,
)
PRICE = re.compile(r"[$€£₽₹¥] ?\d|\d ?(?:[$€£₽₹]|руб|(?:usd|eur|gbp|chf)\b)", re.IGNORECASE)
_PHONE = re.compile(r"(?<![\w.])\+?\(?\d(?:[ ().\u2010-\u2015/-]{0,3}\d){6,14}(?!\d)")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{2,63}")
_PLACE_OR_HOURS = re.compile(
    r"\d\d?[:.]\d\d ?(?:[ap]m|uhr)? ?(?:[-–—]|to|до|bis) ?\d|\d ?[ap]\.?m\b|24/7|круглосуточно"
    r"|\b(?:mon|mo|пн)\w{0,8}\.? ?(?:[-–—]|to|bis) ?(?:fr|sa|su|so|th|пт|сб|вс)"
    r"|\d\w? (?:[\w.'-]{1,20} ){1,4}(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard"
    r"|blvd|way|place|square|court|parkway|pkwy|highway|plaza|quay|row|close|terrace)\b"
    r"|\b(?:suite|floor|p\.? ?o\.? box) ?#?\d|(?:stra(?:ß|ss)e|str\.|weg|platz|allee|gasse) ?\d"
    r"|\b(?:ул|пр|пер|наб|г|д)\. ?\w|\b(?:улица|проспект|шоссе|офис|rue|calle|avenida)\b"
    r"|(?-i:\b[A-Z]{2},? \d{5}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b|\b\d{4,6},? [A-ZА-ЯÄÖÜ][^\W\d]{2})"
    r"|\b(?:vat|ust|hrb|инн|огрн|(?:company|charity|licen[cs]e) n)\D{0,20}\d{4}",
    re.IGNORECASE,
)


def is_links(block: Block) -> bool:
    """Whether it is link text and little else."""
    if not block.linked:
        return False
    text = block.markdown
    if block.linked >= len(text) * 0.8:
        return True
    if len(text) > block.linked * 5 + 40:
        return False
    marks = sum(map(text.count, " \n|-*`#"))
    return block.linked >= (len(text) - marks) * 0.85


def without_passing(text: str) -> str:
    """In lower case, without what changes from one day or request to the next."""
    text = text.lower()
    if len(text) > 300 or not _DIGIT.search(text):
        return text
    text = _PASSING.sub("", text)
    return _YEAR.sub("", text) if COPYRIGHT.search(text) else text


def is_dated(text: str) -> bool:
    return without_passing(text) != text.lower()


def contacts(text: str) -> set[str]:
    """Phone numbers, as their last digits, and mail addresses."""
    text = without_passing(text)
    phones = {"".join(_DIGIT.findall(phone))[-7:] for phone in _PHONE.findall(text)}
    return phones | {address.rstrip(".") for address in _EMAIL.findall(text)}


def has_place_or_hours(text: str) -> bool:
    return _PLACE_OR_HOURS.search(text) is not None


def has_fact(text: str) -> bool:
    if "@" not in text and not _DIGIT.search(text):
        return False
    return bool(contacts(text)) or has_place_or_hours(text)


def text_key(block: Block) -> int:
    text = block.markdown[block.level :].lstrip()
    if block.kind != "code":
        text = without_passing(text)
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())
