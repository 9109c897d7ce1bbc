"""What a block's text shows about it: links, prose, contact facts, prices."""

import re
from functools import lru_cache
from hashlib import blake2b

from kbcrawler.content.blocks import Block
from kbcrawler.content.control_labels import names_a_control, only_invites
from kbcrawler.content.volatile import is_stamp, is_volatile, may_change, undated, without_numbers
from kbcrawler.text.contacts import find_emails, find_phones, phone_key
from kbcrawler.text.dates import has_day_range
from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.money import find_money
from kbcrawler.text.normalize import CAPITAL, digits
from kbcrawler.text.sentences import ends_sentence, sentence_starts

# How the block starts that holds an image's description.
IMAGE = "(Image: "
COPYRIGHT = re.compile(
    rf"©|\(c\) ?\d{{4}}|copyright\W{{0,3}}\d{{4}}|^@ ?20\d\d|{any_word('rights_reserved')}",
    re.IGNORECASE,
)
_TALLY = re.compile(r"\(\d+\)$", re.MULTILINE)
_DIGIT = re.compile(r"\d")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_CUT_SHORT = re.compile(r"(?:\.\.\.|…)\W{0,3}(?:\w+ ?\w*\W{0,3})?$")
# One short label: no row of links, and no button with an arrow.
_LINKED_NAME = re.compile(r"[^\n|→›»]{2,60}")
_TWO_WORDS = re.compile(r"[^\W\d]{2}\W[\W\d]{0,20}[^\W\d]{2}")
_TRANSLATIONS = re.compile(rf"({any_word('other_languages')}): [^\d@]{{1,300}}")
_HOURS = re.compile(
    rf"\d\d?[:.]\d\d ?(?:[ap]m|{any_word('clock_word')})? ?(?:[-–—]|{any_word('range_word')}) ?\d"
    rf"|\d ?[ap]\.?m\b|24/7|{any_word('all_day')}",
    re.IGNORECASE,
)
# A postcode before its town, or a tax or register number.
_CODE = re.compile(
    rf"\b(?:(?!19\d\d\b|20\d\d\b)\d{{4,6}},? {CAPITAL}[^\W\d]{{2}}"
    rf"|{any_word('company_number')}\D{{0,20}}\d{{4}})"
)
# Enough digits for a phone number. Few texts have them, and the rest need no closer look.
_MAY_BE_PHONE = re.compile(r"\d(?:\D{0,3}\d){6}")


def words(text: str) -> frozenset[str]:
    """Split a list of names at its spaces."""
    return frozenset(text.split())


def letters(text: str) -> str:
    """Reduce a text to its letters and digits in lower case, to compare it across markup."""
    return _NOT_A_LETTER.sub("", text.casefold())


def is_links(block: Block) -> bool:
    """Tell whether a block is link text and little else."""
    if not block.linked:
        return False
    text = block.markdown
    if block.linked >= len(text) * 0.8:
        return True
    return len(text) <= block.linked * 5 + 40 and block.linked >= _length_without_marks(text) * 0.85


@lru_cache(maxsize=1024)  # each block is asked about many times
def _length_without_marks(text: str) -> int:
    text = _TALLY.sub("", text)
    return len(text) - sum(map(text.count, " \n|-*`#·•[]"))


def is_menu(block: Block) -> bool:
    """Tell whether links only name other pages, unlike a card whose whole text is a link."""
    if not is_links(block):
        return False
    text = block.markdown
    if block.kind == "paragraph" and text.endswith(".") and text.count(" ") >= 4:
        return False
    return len(text) < 100 or max(map(len, text.split("\n"))) < 100 or not _has_sentence(text)


def is_prose(block: Block) -> bool:
    """Tell whether a block is running text or a table, and not a label or a menu."""
    text = block.markdown
    if len(text) < 50 or block.kind == "heading" or text.startswith(IMAGE) or is_menu(block):
        return False
    if block.kind == "table":
        return not block.linked
    return len(text) - block.linked > 150 or _has_sentence(text, 30)


def _has_sentence(text: str, shortest: int = 0) -> bool:
    """Whether a sentence ends with its mark, at least `shortest` characters into the text."""
    ends = (end for end in sentence_starts(text) if end > shortest)
    return ends_sentence(text) or any(ends_sentence(text[max(0, end - 20) : end]) for end in ends)


def is_cut_short(text: str) -> bool:
    """Tell whether a text breaks off as an excerpt does, perhaps before a "Read more"."""
    return _CUT_SHORT.search(text[-40:]) is not None


def _has_offer(text: str) -> bool:
    """Whether it has a price other than an empty basket's."""
    return any(digits(money[0]).strip("0") for money in find_money(text))


def is_statement(block: Block) -> bool:
    """Tell whether a block outside the content is prose, an offer, or too long for a label."""
    text = block.markdown
    if block.kind == "paragraph" and not block.linked and not text.startswith(IMAGE):
        gaps = text.count(" ")
        if gaps >= 8 or (gaps >= 3 and _has_offer(text)):
            return True
    return is_prose(block)


def is_remark(block: Block) -> bool:
    """Tell whether a short line outside the content says something, as "Cash only" does."""
    text = block.markdown
    if block.linked or block.kind not in ("paragraph", "list") or len(text) > 400:
        return False
    if text.rstrip("*").endswith((":", "?", "…", "...")) or text.startswith(IMAGE):
        return False
    return bool(_TWO_WORDS.search(text)) and not (names_a_control(text) or may_change(text))


def mentions_consent(block: Block) -> bool:
    """Tell whether a block that is already known to be chrome is a notice about cookies."""
    text = block.markdown.lower()
    return "cookie" in text and speaks_of_consent(text)


def speaks_of_consent(text: str) -> bool:
    """Tell whether a text has the words of a cookie banner."""
    return ANY_LANGUAGE.contains("consent", text)


def is_title(block: Block) -> bool:
    """Tell whether a block is a heading, or a line that names what follows it."""
    text = block.markdown
    bold = text.startswith("**") and text.endswith("**") and text.count("**") == 2
    return block.kind == "heading" or bold or (len(text) < 60 and text.endswith(":"))


def names_the_next(blocks: list[Block], number: int) -> bool:
    """Tell whether a lone link says what the text below it is about, as a name above a role."""
    link, *below = blocks[number : number + 2]
    name = link.markdown
    if not (below and link.kind == "paragraph" and is_menu(link) and _LINKED_NAME.fullmatch(name)):
        return False
    text = below[0]
    if text.zone != link.zone or text.linked or is_title(text) or may_change(text.markdown):
        return False
    ends_a_menu = number > 0 and is_menu(blocks[number - 1])
    is_control = only_invites(name) or names_a_control(name)
    return not (ends_a_menu or is_control or IMAGE in name + text.markdown)


def heading_text(heading: Block) -> str:
    """Return a heading's words without their Markdown."""
    return heading.markdown[heading.level + 1 :].replace("`", "").replace("\\", "")


def contacts(text: str) -> set[str]:
    """Find a text's e-mail addresses, and its phone numbers as their last digits."""
    found = {email[0].lower() for email in find_emails(text)}
    if _MAY_BE_PHONE.search(text):
        found.update(phone_key(phone[0]) for phone in find_phones(undated(text)))
    return found


def has_place_or_hours(text: str) -> bool:
    """Tell whether a text has an address, a company number or opening hours."""
    patterns = (_HOURS, _CODE, ANY_LANGUAGE.pattern("address_hint"))
    found = any(pattern.search(text) for pattern in patterns) or has_day_range(text)
    return found and not is_stamp(text)


def says_closed(block: Block) -> bool:
    """Tell whether a block is a line of opening hours with no figure, as "Sunday closed" is."""
    text = block.markdown
    return len(text) < 60 and not block.linked and ANY_LANGUAGE.contains("closed", text)


@lru_cache(maxsize=4096)  # a site's menus and footer come again on every page
def has_fact(text: str) -> bool:
    """Tell whether a text has a phone number, an e-mail or postal address, or opening hours."""
    if "@" not in text and not _DIGIT.search(text):
        return False
    return bool(contacts(text)) or has_place_or_hours(text)


def has_fact_or_target(text: str) -> bool:
    """Tell whether a text has a contact fact, or a link that kept its target, as downloads do."""
    return "](" in text or has_fact(text)


def text_key(block: Block) -> int:
    """Hash a block's text without what changes by itself.

    That is a time stamp, a nonce or a copyright year, and outside the content the list of
    translations.
    """
    text = block.markdown[block.level :].lstrip()
    if block.zone != "main" and block.linked and (label := _TRANSLATIONS.fullmatch(text)):
        text = f"{label[1]}: …"
    elif len(text) < 400 and block.kind != "code" and _DIGIT.search(text):
        outside = block.zone != "main"
        if is_stamp(text) or "©" in text or (outside and is_volatile(text)):
            text = " ".join([without_numbers(text), *sorted(contacts(text))])
    digest = blake2b(text.encode(errors="replace"), digest_size=7).digest()
    return int.from_bytes(digest) << 1 | (block.zone == "main")
