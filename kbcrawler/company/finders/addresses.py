"""Postal addresses, which a page often sets on two or three lines."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.places import Place
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.reading.page import strings
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import EMAIL
from kbcrawler.text.lexicon import Lexicon, any_word
from kbcrawler.text.normalize import CAPITAL, fold, numbers
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import word_count

_SEGMENTS = re.compile(r" [|·•–] |, ")
_NAME = rf"{CAPITAL}[^\W\d]*[.'’-]?[^\W\d]*\.?"
_PLACE = re.compile(rf"{_NAME}(?:[ -](?:{_NAME}|{any_word('place_name_joiner')})){{0,4}}")
_NUMBER = r"\d{1,5} ?[A-Za-z]?(?: ?[-–/] ?\d{1,5})?"
_SPELLED = "One|Two|Three|Four|Five|Six|Seven|Eight|Nine|Ten"
_STREET = re.compile(
    rf"(?:{_NUMBER}|{_SPELLED}) {_PLACE.pattern}(?: #?\d{{1,4}})?|{_PLACE.pattern} {_NUMBER}"
    rf"|{_PLACE.pattern} (?:Street|Road|Lane|Avenue|Estate|Business Park)"
)
_MAP = re.compile(r"maps\.(?:google|app|apple)\.|/maps[/?]|openstreetmap|2gis\.")
_OTHER_DETAIL = re.compile(r"[@:©]|\d[\d ()-]{8}\d")
_MOST_SEGMENTS = 4
_MOST_WORDS = 20


def before_postcode(line: Line, above: list[Line], cues: Lexicon) -> tuple[str, list[Line]]:
    """The street and town that lead up to a postcode, on its line or the lines `above`."""
    segments = [
        (segment.strip(" ,"), holder)
        for holder in (*above, line)
        for segment in _SEGMENTS.split(holder.text.rpartition(": ")[2])
    ]
    code = cues.pattern("postcode").search(line.text)
    ending = code[0].rpartition(", ")[2] if code else None
    ends = (n for n, (text, x) in enumerate(segments) if x is line and ending and ending in text)
    end = next(ends, 0)
    if _OTHER_DETAIL.search(segments[end][0]) or segments[end][0].count(" ") > 5:
        return "", []
    for start in reversed(range(max(0, end - _MOST_SEGMENTS), end)):
        text, holder = segments[start]
        if _STREET.fullmatch(cues.pattern("unit").split(text)[0].rstrip()):
            # A house may have a name for a number.
            name, named = segments[start - 1] if start else ("", None)
            is_unnumbered = not any(map(str.isdigit, text)) and named is holder
            used = segments[start - bool(is_unnumbered and _PLACE.fullmatch(name)) : end + 1]
            return ", ".join(text for text, _ in used), list(dict.fromkeys(x for _, x in used))
        if not (_PLACE.fullmatch(text) or cues.pattern("unit").search(text)):
            break
    # A farm or a business park may have no street at all.
    own = [(text, x) for text, x in segments[: end + 1] if x.box is line.box]
    if 2 < len(own) <= _MOST_SEGMENTS and all(_PLACE.fullmatch(text) for text, _ in own[:-1]):
        return ", ".join(text for text, _ in own), list(dict.fromkeys(x for _, x in own))
    return "", []


def marked_as_address(line: Line, lines: list[Line]) -> tuple[str, list[Line]]:
    """The start of an address element, or the text of a link to a map."""
    used: list[Line] = []
    if line.box.tag == "address":
        for following in lines[line.index : line.box.end][:_MOST_SEGMENTS]:
            if _OTHER_DETAIL.search(following.text) or (used and following.is_link):
                break
            used.append(following)
    elif line.is_link and _MAP.search(line.links[0].href) and not _OTHER_DETAIL.search(line.text):
        used = [line]
    text = ", ".join(x.text.rstrip(",") for x in used)
    return (text, used) if "," in text and text.count(" ") < _MOST_WORDS else ("", [])


MAX_ADDRESSES = 12
_MOST_LINE_WORDS = 18
_PARTS = re.compile(
    rf" [|·•] |[,;.]? (?={any_word('contact_label')}[.:]|\(\d{{3}}\) ?\d{{3}}|\+\d[\d ()-]{{8}})"
)
_SCHEMA_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode")
_PLACE_NAME = re.compile(rf"{CAPITAL}[\w.'’-]*(?:,? (?:- )?(?:{CAPITAL}|\d)[\w.'’-]*){{0,4}}")


def _without_label(text: str, cues: Lexicon) -> tuple[str, bool]:
    label, colon, rest = text.partition(":")
    if colon and word_count(label) <= 3 and not numbers(label):
        return rest.strip(), cues.contains("address", label)
    return text, False


def _is_part(text: str, cues: Lexicon) -> bool:
    return any(cues.pattern(name).search(text) for name in ("street", "postcode", "unit"))


def _address_in(text: str, cues: Lexicon) -> str:
    """The address alone, out of a line that may hold a name, a phone or a sentence too."""
    parts = [part for part in _PARTS.split(text) if _is_part(part, cues) and "@" not in part]
    text = ", ".join(parts)
    street, postcode = cues.pattern("street").search(text), cues.pattern("postcode").search(text)
    is_sentence = word_count(text) > _MOST_LINE_WORDS or cues.contains("first_person", text)
    if street and (is_sentence or "©" in text):
        whole = postcode and 0 <= postcode.start() - street.end() < 40
        return text[street.start() : postcode.end()] if postcode and whole else ""
    return "" if is_sentence else text


def _continues(line: Line, so_far: str, cues: Lexicon) -> bool:
    text = line.text
    if (
        line.words > 9
        or EMAIL.search(text)
        or ":" in text
        or cues.pattern("postcode").search(so_far)
    ):
        return False
    if cues.pattern("street").search(text) and cues.pattern("street").search(so_far):
        return False
    return _is_part(text, cues) or (so_far.endswith(",") and bool(_PLACE_NAME.fullmatch(text)))


def _joined(lines: list[Line], at: int, text: str, cues: Lexicon) -> tuple[str, list[Line]]:
    used = [lines[at]]
    following = lines[at + 1 : at + 4]
    for n, line in enumerate(following):
        is_town = _PLACE_NAME.fullmatch(line.text.rstrip(",")) and not numbers(line.text)
        is_town = is_town and not cues.pattern("postcode").search(text)
        code_follows = any(cues.pattern("postcode").match(x.text) for x in following[n + 1 :][:2])
        if not (
            _continues(line, text, cues)
            or (is_town and code_follows and line.style == used[0].style)
        ):
            break
        text = f"{text.rstrip(',')}, {line.text}"
        used.append(line)
    above = lines[at - 1]
    is_unit = above.box is lines[at].box and not cues.pattern("postcode").search(above.text)
    is_unit &= bool(numbers(above.text))
    is_open = at and above.words <= 4 and (is_unit or not cues.pattern("postcode").search(text))
    if is_open and _is_part(above.text, cues) and not cues.pattern("street").search(above.text):
        text, used = f"{above.text.rstrip(',')}, {text}", [above, *used]
    return text.replace(" ,", ",").strip(" ,"), used


def _from_street(line: Line, lines: list[Line], cues: Lexicon) -> tuple[str, list[Line]]:
    text, labelled = _without_label(line.text, cues)
    labelled |= line.index > 0 and cues.equals("address", lines[line.index - 1].text)
    if cues.pattern("street").search(text):
        text = _address_in(text, cues)
    elif not (labelled and 3 <= word_count(text) <= _MOST_LINE_WORDS and _is_wordy(text)):
        return "", []
    text, used = _joined(lines, line.index, text, cues) if text else ("", [line])
    is_whole = labelled or "," in text or cues.pattern("postcode").search(text)
    return (text, used) if is_whole and len(sentences(text)) < 3 else ("", [])


def _shown(place: Place, cues: Lexicon) -> Iterator[Fact]:
    lines, taken = place.reading.lines, -1
    for line in place.lines:
        if line.index <= taken or line.words > 60 or not any(map(str.isdigit, line.text)):
            continue
        text, used = _from_street(line, lines, cues)
        if not text and cues.pattern("postcode").search(line.text):
            above = lines[max(taken + 1, line.index - 3) : line.index]
            text, used = before_postcode(line, above, cues)
        if not cues.pattern("postcode").search(text):
            text, used = max((text, used), marked_as_address(line, lines), key=lambda x: len(x[1]))
        if text := cues.pattern("map_link").sub("", text):
            taken = used[-1].index
            yield Fact(Kind.ADDRESS, text, evidence=place.reading.cite(*used), rank=place.rank)


def _is_wordy(text: str) -> bool:
    has_parts = "," in text and not re.search(r"@|\d:\d", text)
    return has_parts and sum(map(str.isalpha, text)) > len(text) / 2


def _structured(place: Place) -> Iterator[Fact]:
    reading = place.reading
    given = [[value] for name, value in reading.props if name == "address"]
    for node in organizations(reading):
        given += [[value] for value in strings(node.get("address"))]
        for address in nested(node, "address"):
            if strings(address.get("streetAddress")):
                given.append(
                    [text for part in _SCHEMA_PARTS for text in strings(address.get(part))]
                )
    for parts in given:
        if numbers(" ".join(parts)):
            yield Fact(
                Kind.ADDRESS, ", ".join(x.strip(" ,") for x in parts), evidence=reading.cite(*parts)
            )


def _same_place(one: str, other: str) -> bool:
    """Two spellings of one address share their numbers and most of the shorter one's words."""
    shorter, longer = sorted((set(fold(one).split()), set(fold(other).split())), key=len)
    figures = {word for word in shorter if word.isdigit()}
    return figures <= longer and len(shorter & longer) >= 0.6 * len(shorter)


def find_addresses(site: Site, places: list[Place]) -> list[Fact]:
    def real(facts: Iterator[Fact]) -> list[Fact]:
        first = islice(facts, 10 * MAX_ADDRESSES)
        return [f for f in first if not site.cues.contains("placeholder", f.value)]

    found = real(fact for place in places for fact in _shown(place, site.cues))
    distinct: list[Fact] = []
    for fact in found or real(fact for place in places for fact in _structured(place)):
        n = next((n for n, x in enumerate(distinct) if _same_place(x.value, fact.value)), None)
        if n is None:
            distinct += [fact][: MAX_ADDRESSES - len(distinct)]
        elif len(numbers(fact.value)) > len(numbers(distinct[n].value)):
            distinct[n] = fact
    # Branches are listed together. One address in the footer and another on the page disagree.
    if len(distinct) == 2 and _is_framed(distinct[0], places) != _is_framed(distinct[1], places):
        in_text = [f for f in found if not _is_framed(f, places)]
        if all(_same_place(fact.value, in_text[0].value) for fact in in_text):
            return [replace(fact, unconfirmed=True) for fact in distinct]
    return distinct


def _is_framed(fact: Fact, places: list[Place]) -> bool:
    first = fact.evidence[0].quote.partition("\n")[0]
    lines = (line for place in places if place.reading.url == fact.source for line in place.lines)
    return all(line.box.zone != "main" for line in lines if line.text == first)
