"""Finds postal addresses in text by their shape.

Each word becomes one letter for its class, and a regular expression over those letters is the
grammar of an address. A street with a postcode and a town needs no known word, so it is found in
any language.
"""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import cache

from kbcrawler.text.lexicon import ANY_LANGUAGE, ENGLISH, Lexicon
from kbcrawler.text.normalize import CAPITAL, UNSPACED_RUN, fold

# Postcodes that look like no other number.
_POSTCODES = (
    r"[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}",  # United Kingdom
    r"[A-Z]\d[A-Z] ?\d[A-Z]\d",  # Canada
    r"[A-Z]\d[\dW] [A-Z][A-Z\d]{3}",  # Ireland
    r"[A-Z]{2},? \d{5}(?:-\d{4})?",  # United States
    r"(?:NSW|VIC|QLD|WA|SA|TAS|ACT|NT),? \d{4}",  # Australia
    rf"\d{{4}} ?[A-Z]{{2}}(?=,? (?:{CAPITAL}|['’]s)|\n|$)",  # Netherlands
    # Portugal and Brazil. "Loi n° 2004-575" is a law.
    r"(?:[A-Z]{3}:? )?(?<![°º])(?<![°º] )(?:\d{4,5}|\d\d\.\d{3})-\d{3}",
    # With a space inside: Sweden, Czechia, Poland, France and Portugal.
    rf"(?:\d{{3}} \d\d|\d\d[- ]\d{{3}}|\d{{4}} \d{{3}})(?=,? {CAPITAL})",
    r"(?:[ABDFIL]|CH)-\d{4,5}",  # with the country's letter
)
_PHONE = r"[+(0]\d[\d ()./-]{7,20}\d|\d{3}[-. ]\d{3}[-. ]\d{3,4}"
# A company's number in a register, whose last groups would pass for house numbers.
_GROUPED_DIGITS = r"\d{3}(?: \d{3}){2}(?: \d{5}| \d{3} \d\d)\b"
# The name of a group is its letter in the grammar. `_word_class` gives that of a word.
_TOKEN = re.compile(
    rf"""(?P<Z>(?-x:{"|".join(_POSTCODES)})(?![\w-]))
    | (?P<x>(?-x:{_GROUPED_DIGITS}|{_PHONE}) | \d+(?:[:.,h]\d\d\b|[ap]m\b)
        | [^\W\d]+\ ?[:：] | www\.\S+ | [\w.+-]{{1,64}}@\S+)
    | (?P<Y>(?:19[5-9]|20[1-3])\d\b(?!-\w))  # a year, or a postcode that looks like one
    | (?P<F>\d{{4,6}}\b(?![-/]\w))  # a postcode, or a long house number
    # a house number
    | (?P<N>(?:[\#№]\ ?)?\d{{1,5}}(?:\.?[ºª°]|-?[^\W\d]{{1,3}}|\ {CAPITAL}(?=\n|$))?
        (?:(?<=\d{{4}})-(?!19|20)\d{{4}}|(?:\ ?[-–&]\ ?|/\d?)\d{{1,3}}[A-Za-z]?|/[A-Za-z])*(?!\w))
    | (?P<U>\([A-Z]{{2}}\) | [A-Z]{{1,4}}\d+\b)  # an Italian province, or a block such as B2
    | (?P<word>[cC]/ | [^\W\d]{{2,4}}\.(?={CAPITAL}[^\W\dA-Z]{{3}})  # "Av.Mayor" is two words
        | (?:['’]s-)?[^\W\d]+(?:[-‐‑'’./][^\W\d]+)*°?
        (?:\.(?:(?<!\w{{5}}\.)|(?=\ ?\d|,)))?)  # with the full stop of an abbreviation
    | (?P<c>, | (?<=\d)\.(?!(?<=\d{{5}}\.)\n)  # a long number's full stop ends its line's sentence
        | ;(?=\ ?\d{{4,5}}\ {CAPITAL}))  # elsewhere a semicolon parts two addresses
    | (?P<d>[-–—/]) | (?P<b>[|·•]) | (?P<n>\n) | (?P<o>\() | (?P<e>\))
    | \S  # x too: anything that no address has
    """,
    re.VERBOSE,
)
_LONGEST_JOINER = 5
# The first half of "4-1516" or of "P. O.", which alone reads as a range or as a phone's label.
_FIRST_HALF = re.compile(rf"(?<![\w-])(?:\d{{1,3}}-(?=\d)|{CAPITAL}\. (?={CAPITAL}\.))")
_LONGEST_HALF = 4
# What comes before the last word of "Jan van der Heijdenstraat" or "An der Bachgasse".
_BEFORE_COMPOUND = re.compile(rf"(?:{CAPITAL}\w*\.? ){{1,3}}(?:(?:v[ao]n|de[nr]?|te[nr]) ){{1,2}}$")
_LONGEST_BEFORE = 40
# The building, floor or room with which a Chinese or Japanese address ends its line.
_UNSPACED_UNIT = re.compile(
    r"(?:(?!\d{5}|\d-\d+-|(?i:tel|fax))[\w ・-]){0,24}?"
    r"[\dA-ZＡ-Ｚ階号號室房樓楼層层](?= ?(?:[\n|（(]|$))"
)

_NAME = "W(?:j{0,2}W){0,4}"
_GAP = "[cdbn]{0,2}"
# "12 Mill Road", "41 bis rue des Lilas" and "Bachgasse", with a word for a street.
_STREET = (
    "(?:[NFY]U?c?)?(?:(?:W{1,4}|(?<=[NFY])WN|N)KK?W?"
    "|U?K(?:j{0,2}[WKN]){1,5}|K(?=c?U?N)|(?<=[NFYUc])K[jw]{1,3})"
)
# "410 Broadway" and "Lindenhof 4", without one.
_BARE_STREET = f"(?:[NF]{_NAME}|{_NAME}c?U?N)"
# "Kiln Farm, Nether Stowey", which has no street.
_PLACES = f"(?<![^nbxc]){_NAME}(?:c{_NAME}){{1,3}}"
# What may stand before the postcode: a floor, a district, the town.
_MIDDLE = f"(?:{_GAP}(?:[WUNK]|j{{1,2}}[WN]|[Uwj][NFY]|oW{{1,3}}e)){{0,12}}?"
_SHORT_MIDDLE = f"(?:c?U[NW]?){{0,2}}(?:[cn]{_NAME}){{0,2}}?"
_TOWN = f"[cd]?(?:K?{_NAME}|K)(?!N)"
# A plain number is the postcode only if no surer one follows.
_POSTCODE = (
    f"{_GAP}(?:Z(?:{_NAME}(?!N)|K(?![WNFj]))?|(?![cd]?F[nWc]{{1,6}}Z)"
    f"(?:(?<!j)Fn?{_TOWN}|(?<=[WU])[cd]?F(?![wj])|(?<=[WU][cd])F))"
)
# Other parts of the same line: a house's name before, and a floor or the country after.
_BEFORE = (
    "(?:(?<![^nbdx])(?:(?:[WUF][WUKNj]{0,4}cn?){1,4}|(?:F?c?UW|FW|U[NW]|NU){1,2}n?"
    "|(?<!x)(?:F(?=NW)|N(?=FW))))?"  # a unit beside its house number
)
_AFTER = f"(?:c?(?:U[NFW]?|NU)|[cd]N(?![wjW])|[cd]U?{_NAME}U?(?![wjWN])){{0,6}}"
# A line with no number above one that has one is a name, even "Dr. Lerch" or "Mill Lane Dental".
_NOT_A_NAME = "(?![^nNFYZ]{1,12}n[^n]{0,6}N)"
_WITH_POSTCODE = re.compile(
    f"{_BEFORE}(?:{_NOT_A_NAME}{_STREET}[jw]{{0,2}}(?:c?[FY])?{_MIDDLE}"
    f"(?:{_POSTCODE}|(?<=N){_GAP}Y{_TOWN})"
    f"|{_BARE_STREET}{_MIDDLE}(?={_GAP}Z|(?<=W)F(?!W)){_POSTCODE}"
    f"|[UW]KF{_MIDDLE}(?={_GAP}Z){_POSTCODE}"  # a post-office box with a long number
    f"|{_NAME}c?U?N{_SHORT_MIDDLE}{_POSTCODE}(?![wjW])"
    f"|{_PLACES}(?=c?Z){_POSTCODE}){_AFTER}"
)
# With no postcode after it, an address must be a whole line or a whole part of one.
_WITHOUT_POSTCODE = re.compile(
    f"(?<![^nbdx]){_BEFORE}(?:{_STREET}(?:c?U{{0,2}}[NFY])?|U?{_NAME}c{_NAME}cUN|U{_NAME}c{_BARE_STREET}"
    f"|{_BARE_STREET}(?=cUW)){_AFTER}(?:(?:cn|n(?={_NAME}cW)){_NAME}{_AFTER})?(?=c?(?:[nbdxo]|$))"
)
_IN_SENTENCE = re.compile("(?:[NF]W{1,3}K|Kj{0,2}W{0,3}c?U?N|Nc?Kj{0,2}W{1,3})[cj]W{1,3}")
_NAMED_STREET = re.compile("(?:[NF]W{1,3}K|Kj{0,2}W{1,3}c?U?N|Nc?Kj{0,2}W{1,3})(?:c?W{1,3})?")
_STREET_SIGN = re.compile("[NFU].*K|K.*[NFW]|U[NF]")
_POSTCODE_SIGN = re.compile("Z|^(?:W?d)?Fd?[Wj]|N[bc]FW|^FcU?W|W[cd]?F(?:c?W+)?c?$")
# "Asheville, NC", "Teresina - PI" and "Co. Cork". "Ann Webb, MD" has a degree, and no state.
_STATE = re.compile(
    r"[a-zà-ÿ](?:, (?!M[ADS]|[BP]A|D[COR]|[JNOR]D|[OP]T|RN|[NV]P|PC|EA)| [-–] |/)"
    rf"[A-Z]{{2}}\b(?! ?[^\W\d])|\bCo\.? {CAPITAL}[a-z]+$"
)
_NUMBER_SIGN = re.compile("Z|[WKU]c?[NF]|[NF]c?[WKU]|^F$")
# A part of an address may have one word in lower case, such as "opposite", or two such as "de la".
_SENTENCE_SIGN = re.compile("w[^cd]*w|w.*w.*w|[jw]{3}|(?:[jw][^cdjw]*){5}")


class Sign(StrEnum):
    """What a line may have of an address, or of a sentence. A list is of parts between commas."""

    STREET = "street"
    POSTCODE = "postcode"
    REGION = "region"
    NUMBER = "number"
    LIST = "list"
    SENTENCE = "sentence"


def find_postal_addresses(text: str, lexicon: Lexicon = ANY_LANGUAGE) -> list[tuple[int, int]]:
    """Return the start and end of each postal address. One may run over several lines."""
    if not any(map(str.isdigit, text)):
        return []
    spans = list(_spaced(text, lexicon))
    if UNSPACED_RUN.search(text):
        for found in ANY_LANGUAGE.pattern("unspaced_address").finditer(text):
            unit = _UNSPACED_UNIT.match(text, found.end())
            spans.append((found.start(), (unit or found).end()))
    kept: list[tuple[int, int]] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept


def find_streets(text: str, lexicon: Lexicon, *, needs_town: bool = True) -> list[tuple[int, int]]:
    """Return the start and end of each street and town in a sentence, as "4 Mill Road in Ely"."""
    if not any(map(str.isdigit, text)):
        return []
    tokens = list(_TOKEN.finditer(text))
    found = (_IN_SENTENCE if needs_town else _NAMED_STREET).finditer(_classes(tokens, lexicon))
    spans = [(tokens[x.start()].start(), tokens[x.end() - 1].end()) for x in found]
    if not needs_town:
        return spans
    return [(a, b) for a, b in spans if "," in text[a:b] or lexicon.contains("in_town", text[a:b])]


def address_signs(line: str, lexicon: Lexicon) -> set[Sign]:
    """Return what a line has of an address, for a caller that has its own evidence of one."""
    if UNSPACED_RUN.search(line):
        # The pattern's shortest matches are only words before a number.
        places = sum(len(x) > 2 for x in ANY_LANGUAGE.pattern("unspaced_place").findall(line))
        found = {"street": places > 1, "region": places > 0, "sentence": "。" in line}
    else:
        classes = _classes(_TOKEN.finditer(line), lexicon)
        ending = line.rpartition(",")[2]
        found = {
            "street": bool(_STREET_SIGN.search(classes)),
            "postcode": bool(_POSTCODE_SIGN.search(classes)),
            "region": bool(_STATE.search(line) or country_of(line, lexicon.language))
            or any(lexicon.contains(name, ending) for name in ("region", "american_state")),
            "number": bool(_NUMBER_SIGN.search(classes)),
            "list": "c" in classes[:-1],
            "sentence": bool(_SENTENCE_SIGN.search(classes)),
        }
    return {Sign(name) for name, is_found in found.items() if is_found}


def is_bare_street(line: str, lexicon: Lexicon) -> bool:
    """Tell whether a line is a name and a house number and no more, as "Lindenhof 4" is."""
    classes = _classes(_TOKEN.finditer(line), lexicon)
    is_other = line.isupper() or re.search(r"\d{5}", line) or lexicon.contains("not_phone", line)
    return not is_other and re.fullmatch(f"K?{_NAME}c?[NF]", classes) is not None


def is_postcode_and_town(line: str, lexicon: Lexicon) -> bool:
    """Tell whether a line ends in a postcode and a town, with nothing but names before them."""
    classes = _classes(_TOKEN.finditer(line), lexicon)
    is_count = re.search(r"\b(?:\d{4}|\d0000) ", line) and "Z" not in classes  # "5000 Clients"
    return not is_count and re.fullmatch(f"(?:{_NAME}[cd]?)?[ZF]d?{_NAME}", classes) is not None


def country_of(address: str, language: str) -> str:
    """Return the ISO code of the country that an address ends in, or ""."""
    ending = re.sub(r"\S*\d\S*", "", re.split(r",| [-–—] ", address.rstrip(", "))[-1])
    return _countries(language).get(fold(ending), "")


def is_country(text: str, language: str) -> bool:
    """Tell whether a text is the name of a country and nothing more."""
    return fold(text) in _countries(language)


@cache
def _countries(language: str) -> dict[str, str]:
    from babel import Locale

    names = (x for code in (ENGLISH, language) for x in Locale(code).territories.items())
    return {fold(name): code for code, name in names if code.isalpha()}


def _word_class(word: str, lexicon: Lexicon) -> str:
    """Return K for "street", U for "suite", W for a name, j for "de" and w for any other word."""
    if lexicon.equals("address_part", word) and (word[1:] or word.islower()):
        return "U"
    if lexicon.equals("street", word) or lexicon.equals("street", word.rpartition("-")[2]):
        return "K" if word[1:] else "W"
    if any(lexicon.equals(name, word) for name in ("phone", "fax", "company_number")) and word[1:]:
        return "x"
    if word[_LONGEST_JOINER:] and lexicon.equals("day", word):
        return "x"
    if any(map(str.isupper, word)):
        return "W"
    return "j" if len(word) <= _LONGEST_JOINER else "w"


def _classes(tokens: Iterable[re.Match[str]], lexicon: Lexicon) -> str:
    return "".join(
        _word_class(token[0], lexicon) if token.lastgroup == "word" else token.lastgroup or "x"
        for token in tokens
    )


def _spaced(text: str, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    tokens = list(_TOKEN.finditer(text))
    classes = _classes(tokens, lexicon)
    whole = list(_WITH_POSTCODE.finditer(classes))
    rest = _WITH_POSTCODE.sub(lambda found: "x" * len(found[0]), classes)
    # "3 Ways To Drive Sales" has a number and a name, but no second part.
    needed = ({"N", "F"}, {"W"}, {"c", "U"})
    partial = (x for x in _WITHOUT_POSTCODE.finditer(rest) if all(n & set(x[0]) for n in needed))
    for found in (*whole, *partial):
        start = tokens[found.start()].start()
        halves = _FIRST_HALF.finditer(text, max(0, start - _LONGEST_HALF), start + 2)
        start = next((x.start() for x in halves if x.end() == start), start)
        name = _BEFORE_COMPOUND.search(text, max(0, start - _LONGEST_BEFORE), start)
        start = name.start() if name and re.match("W?KN", found[0]) else start
        yield start, tokens[found.end() - 1].end()
