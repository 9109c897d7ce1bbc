"""Addresses whose street has no telltale word: known by their postcode, element or map link."""

import re

from kbcrawler.html.layout import Line
from kbcrawler.text.lexicon import Lexicon, any_word
from kbcrawler.text.normalize import CAPITAL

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
