"""What a block's text shows about it: links, prose, contact facts, prices."""

import re
from hashlib import blake2b

from kbcrawler.content.blocks import Block
from kbcrawler.content.control_labels import names_a_control
from kbcrawler.content.volatile import is_passing, is_stamp, may_change, undated, without_numbers

# How the block starts that holds an image's description.
IMAGE = "(Image: "
COPYRIGHT = re.compile(
    r"©|\(c\) ?\d{4}|copyright\W{0,3}\d{4}|^@ ?20\d\d|all rights reserved|права защищены"
    r"|rechte vorbehalten",
    re.IGNORECASE,
)
PRICE = re.compile(r"[$€£₽₹¥] ?\d|\d ?(?:[$€£₽₹]|руб|(?:usd|eur|gbp|chf)\b)", re.IGNORECASE)
# A price other than an empty basket's.
_OFFER = re.compile(r"[$€£₽₹¥] ?[1-9]|[1-9]\d{0,8} ?(?:[$€£₽₹]|руб)")
_TALLY = re.compile(r"\(\d+\)$", re.MULTILINE)
_DIGIT = re.compile(r"\d")
_TWO_WORDS = re.compile(r"[^\W\d]{2}\W[\W\d]{0,20}[^\W\d]{2}")
_PHONE = re.compile(r"(?<![\w.])\+?\(?\d(?:[ ().\u2010-\u2015/-]{0,3}\d){6,14}(?!\d)")
# Years, an IP address, a version, or digits in one run, which a counter or a clock gives too.
_NO_PHONE = re.compile(r"[12]\d{3} ?[-–—/] ?[12]\d{3}|\d{1,3}(?:\.\d{1,3}){3}|[1-9]\d+|\d+\.\d+")
_PHONE_WORD = re.compile(r"tel|phone|call|fax|whatsapp|тел|звон")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{2,63}")
_CONSENT = re.compile(
    r"sit[eio]|seite|brows|consent|accept|akzept|agree|privacy|experience|policy|\bus(?:es?|ing)\b"
    r"|utili[sz]|verwend|nutz|сайт|файл|использ"
)
_SENTENCE_END = re.compile(r"(?<!\d)[.!?。…][\"”»)*]*(?:\s|$)|\.$")
_TRANSLATIONS = re.compile(
    r"((?:other|available|andere|weitere|verfügbare|другие) (?:languages|sprachen|языки)): "
    r"[^\d@]{1,300}",
    re.IGNORECASE,
)
_CLOSED = re.compile(
    r"\b(?:closed|by appointment|geschlossen|ruhetag|nach vereinbarung|выходн\w+|закрыто|по записи"
    r"|fermé|cerrado|chiuso)\b",
    re.IGNORECASE,
)
_PLACE_OR_HOURS = re.compile(
    r"\d\d?[:.]\d\d ?(?:[ap]m|uhr)? ?(?:[-–—]|to|до|bis) ?\d|\d ?[ap]\.?m\b|24/7|круглосуточно"
    r"|\b(?:mon|mo|пн)\w{0,8}\.? ?(?:[-–—]|to|bis) ?(?:fr|sa|su|so|th|пт|сб|вс)"
    r"|\d\w? (?:[\w.'-]{1,20} ){1,4}(?:street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard"
    r"|blvd|way|place|square|sector|court|parkway|pkwy|highway|plaza|quay|row|close|terrace)\b"
    r"|^\W{0,4}(?:address|adresse|адрес)\W{1,4}\w"
    r"|\b(?:suite|floor|p\.? ?o\.? box) ?#?\d|(?:stra(?:ß|ss)e|str\.|weg|platz|allee|gasse) ?\d"
    r"|\b(?:ул|пр|пер|наб|г|д)\. ?\w|\b(?:улица|проспект|шоссе|офис|rue|calle|avenida)\b"
    r"|(?-i:\b[A-Z]{2},? \d{5}\b|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"
    r"|\b(?!19\d\d\b|20\d\d\b)\d{4,6},? [A-ZА-ЯÄÖÜ][^\W\d]{2})"
    r"|\b(?:vat|ust|hrb|инн|огрн|(?:company|charity|licen[cs]e) n)\D{0,20}\d{4}",
    re.IGNORECASE,
)


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def is_links(block: Block) -> bool:
    """Whether it is link text and little else."""
    if not block.linked:
        return False
    text = block.markdown
    if block.linked >= len(text) * 0.8:
        return True
    if len(text) > block.linked * 5 + 40:
        return False
    text = _TALLY.sub("", text)
    marks = sum(map(text.count, " \n|-*`#·•[]"))
    return block.linked >= (len(text) - marks) * 0.85


def is_menu(block: Block) -> bool:
    """Links that only name other pages, as against a card whose whole text is a link."""
    if not is_links(block):
        return False
    text = block.markdown
    if block.kind == "paragraph" and text.endswith(".") and text.count(" ") >= 4:
        return False
    return (
        len(text) < 100 or max(map(len, text.split("\n"))) < 100 or not _SENTENCE_END.search(text)
    )


def is_prose(block: Block) -> bool:
    text = block.markdown
    if len(text) < 50 or block.kind == "heading" or text.startswith(IMAGE) or is_menu(block):
        return False
    if block.kind == "table":
        return not block.linked
    return len(text) - block.linked > 150 or _SENTENCE_END.search(text, 30) is not None


def is_statement(block: Block) -> bool:
    """Outside the content: prose, an offer, or a line that is too long for a label."""
    text = block.markdown
    if block.kind == "paragraph" and not block.linked and not text.startswith(IMAGE):
        gaps = text.count(" ")
        if gaps >= 8 or (gaps >= 3 and _OFFER.search(text)):
            return True
    return is_prose(block)


def is_remark(block: Block) -> bool:
    """Outside the content: a short line that says something, as "Cash only" does."""
    text = block.markdown
    if block.linked or block.kind not in ("paragraph", "list") or len(text) > 400:
        return False
    if text.rstrip("*").endswith((":", "?", "…", "...")) or text.startswith(IMAGE):
        return False
    return bool(_TWO_WORDS.search(text)) and not (names_a_control(text) or may_change(text))


def mentions_consent(block: Block) -> bool:
    """Only for text that its place and repetition have already shown to be chrome."""
    text = block.markdown.lower()
    return "cookie" in text and speaks_of_consent(text)


def speaks_of_consent(text: str) -> bool:
    return _CONSENT.search(text.lower()) is not None


def is_title(block: Block) -> bool:
    """A heading, or a line that names what follows it."""
    text = block.markdown
    bold = text.startswith("**") and text.endswith("**") and text.count("**") == 2
    return block.kind == "heading" or bold or (len(text) < 60 and text.endswith(":"))


def heading_text(heading: Block) -> str:
    return heading.markdown[heading.level + 1 :].replace("`", "").replace("\\", "")


def contacts(text: str) -> set[str]:
    """Phone numbers, as their last digits, and mail addresses."""
    text = text.lower()
    found = {address.rstrip(".") for address in _EMAIL.findall(text)} if "@" in text else set()
    if _PHONE.search(text):
        named = _PHONE_WORD.search(text) is not None
        for phone in _PHONE.findall(undated(text)):
            if not _NO_PHONE.fullmatch(phone) or (named and phone.isdecimal()):
                found.add("".join(_DIGIT.findall(phone))[-7:])
    return found


def has_place_or_hours(text: str) -> bool:
    return _PLACE_OR_HOURS.search(text) is not None and not is_stamp(text)


def says_closed(block: Block) -> bool:
    """A line of the opening hours that has no figure in it."""
    text = block.markdown
    return len(text) < 60 and not block.linked and _CLOSED.search(text) is not None


def has_fact(text: str) -> bool:
    if "@" not in text and not _DIGIT.search(text):
        return False
    return bool(contacts(text)) or has_place_or_hours(text)


def has_fact_or_target(text: str) -> bool:
    """A link keeps its target only where a reader needs it, as for a download."""
    return "](" in text or has_fact(text)


def text_key(block: Block) -> int:
    """The same for two blocks that differ only in a time stamp, a nonce or a copyright year,
    or outside the content only in the translations that they link to."""
    text = block.markdown[block.level :].lstrip()
    if block.zone != "main" and block.linked and (label := _TRANSLATIONS.fullmatch(text)):
        text = f"{label[1]}: …"
    elif len(text) < 400 and block.kind != "code" and _DIGIT.search(text):
        outside = block.zone != "main"
        if is_stamp(text) or "©" in text or (outside and is_passing(text)):
            text = " ".join([without_numbers(text), *sorted(contacts(text))])
    digest = blake2b(text.encode(errors="replace"), digest_size=7).digest()
    return int.from_bytes(digest) << 1 | (block.zone == "main")
