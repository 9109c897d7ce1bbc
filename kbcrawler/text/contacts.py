"""Phone numbers and e-mail addresses in text."""

import re
from functools import cache

from kbcrawler.text.lexicon import ANY_LANGUAGE, any_word
from kbcrawler.text.normalize import CURRENCY_SIGNS, UNSPACED, UNSPACED_RUN, digits

# Scripts without spaces set an address right against their own words.
_LETTER = rf"[^\W{UNSPACED}]"
_LOCAL, _LABEL = rf"(?:{_LETTER}|[.+-])", rf"(?:{_LETTER}|-){{1,63}}"
# A top-level domain has one script and one case, so a word that is glued to it is no part of it.
_TOP_LEVEL = (
    rf"xn--[a-z\d]+|[A-Z]?[a-z]{{2,24}}|[A-Z]{{2,24}}(?![a-z])|[^\W\da-zA-Z_{UNSPACED}]{{2,24}}"
)
EMAIL = re.compile(rf"(?<!{_LOCAL}){_LOCAL}{{1,64}}@(?![-_])(?:{_LABEL}\.){{1,6}}(?:{_TOP_LEVEL})")

# What may stand between two digits of a phone number.
PHONE_GAP = r"[ \xa0()./‐-―−－（）-]{0,3}"
_PHONE_SHAPE = re.compile(
    rf"(?=[\d+(])(?:(?<![\w/=#+{CURRENCY_SIGNS}-])|(?<=[^\W\d]{{3}})(?=\+\d)"
    # Markup may glue a label to its number, as in "Phone0161 ...".
    r"|(?<=[a-zà-ÿ]{2})(?=0\d{1,4}[ /-]))"
    rf"(?<!\d[.,])(?<![{CURRENCY_SIGNS}]\d )"
    rf"(?:\(?\+ ?|\()?\d(?:{PHONE_GAP}\d){{6,14}}(?![\w%@])"
)
_NOT_A_PHONE = re.compile(
    # A date, but not 01.23.45.67.89 or 0261-41-8773.
    r"""(?!0\d\d)\d{1,4}([./-])\d\d?\1\d{2,4}\b(?![.-]\d).*
    | (?:1[6-9]|20)\d\d\ ?[-–—/]\ ?(?:19|20)\d\d        # years
    | [0-2]?\d\.[0-5]\d\ ?[-–].*                        # hours
    | \d{1,3}(?:\.\d{1,3}){3}                           # an IP address
    | [1-9]\d*\.\d+ | 0\.\d+                            # a decimal number
    | [1-9]\d?(?:[ .]\d{3}){2}                          # millions
    | [1-9][\d. ]{0,7}0\ ?[-–]\ ?[1-9][\d. ]{0,7}00     # a range of round sums
    """,
    re.VERBOSE,
)
# Enough digits to tell one site's numbers apart, and few enough to leave out the area code.
_KEY_DIGITS = 7
# Fewer digits may be a part of a number, or a house number and a postcode.
_WHOLE_DIGITS = 9


def _with_word_breaks(text: str) -> str:
    """Blank out scripts without spaces, which set a number right against their own words."""
    return text if text.isascii() else UNSPACED_RUN.sub(lambda run: " " * len(run[0]), text)


def find_emails(text: str) -> list[re.Match[str]]:
    """Find each e-mail address."""
    return list(EMAIL.finditer(text)) if "@" in text else []


def is_email(text: str) -> bool:
    """Tell whether the whole text is one e-mail address."""
    return EMAIL.fullmatch(text) is not None


def disguised_at() -> str:
    """Return a regular expression for "[at]" and its like."""
    return rf" ?[\[({{] ?(?:@|{any_word('spelled_at')}) ?[\])}}] ?"


def disguised_dot() -> str:
    """Return a regular expression for "[dot]" and its like."""
    return rf" ?[\[({{] ?{any_word('spelled_dot')} ?[\])}}] ?"


def undisguise_emails(text: str) -> str:
    """Rewrite "name [at] host [dot] com" and "name at host dot com" as the address."""
    at, dot, in_words, dot_in_words = _disguises()
    text = dot.sub(".", at.sub("@", text.replace("＠", "@")))
    return in_words.sub(lambda match: f"{match[1]}@{dot_in_words.sub('.', match[2])}", text)


@cache
def _disguises() -> tuple[re.Pattern[str], ...]:
    at, dot = any_word("spelled_at"), f" {any_word('spelled_dot')} "
    # Only where it is all of a line, or all after a label: "find us at firm dot com" is a website.
    in_words = (
        rf"(?im)(?:^|(?<=: ))([\w.-]{{2,40}}) (?:{at}(?= \S+{dot})|@) "
        rf"([\w-]{{1,40}}(?:(?:{dot}|\.)[a-z-]{{2,20}}){{1,3}})$"
    )
    return tuple(map(re.compile, (disguised_at(), disguised_dot(), in_words, dot)))


def decode_cloudflare_email(code: str) -> str:
    """Decode an address that Cloudflare hid by XOR with its first byte. A bad code gives ""."""
    try:
        key, *data = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in data).decode(errors="replace")


def find_phone_shapes(text: str) -> list[re.Match[str]]:
    """Find each group of 7 to 15 digits, for a caller that has its own evidence of a phone."""
    return list(_PHONE_SHAPE.finditer(_with_word_breaks(text)))


def is_other_number(written: str) -> bool:
    """Tell whether digits in a phone's shape are rather a date, hours, a range or a sum."""
    return _NOT_A_PHONE.fullmatch(written) is not None


def find_phones(text: str) -> list[re.Match[str]]:
    """Find each phone or fax number.

    Digits in one run, which a counter or an order number has too, need a leading 0 or +, or a word
    such as "call" in the text.
    """
    found = [match for match in find_phone_shapes(text) if not is_other_number(match[0])]
    grouped = [match for match in found if not match[0].isdecimal() or match[0][0] == "0"]
    if len(grouped) < len(found) and any(ANY_LANGUAGE.contains(x, text) for x in ("phone", "fax")):
        return found
    return grouped


def is_whole_phone(text: str) -> bool:
    """Tell whether a text has digits enough to be a phone number with its area code."""
    return len(digits(text)) >= _WHOLE_DIGITS


def phone_key(phone: str) -> str:
    """Return the last digits of a number, which are the same with or without its dialling codes."""
    return digits(phone)[-_KEY_DIGITS:]
