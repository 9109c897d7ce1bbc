"""Reads the postal addresses in a page's lines, by their shape or by where they stand."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise, takewhile

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.finders.name import bare_name
from kbcrawler.company.finders.person_names import is_known_name
from kbcrawler.company.finders.places import (
    MAP_LINK,
    Place,
    announced,
    is_address_heading,
    is_label,
    own_label,
    with_links_parted,
)
from kbcrawler.company.finders.ties import is_others
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.content.features import COPYRIGHT
from kbcrawler.content.opening_hours import find_clock_ranges
from kbcrawler.html.layout import Line
from kbcrawler.text.addresses import (
    Sign,
    address_signs,
    country_of,
    find_postal_addresses,
    is_bare_street,
    is_postcode_and_town,
)
from kbcrawler.text.contacts import find_emails, find_phones, is_whole_phone
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.money import has_money
from kbcrawler.text.normalize import UNSPACED_RUN, digits, fold, has_phrase, numbers
from kbcrawler.text.words import word_count

# The most that an address takes up, and the most words of a branch's name and of a town's.
_MOST_LINES, _MOST_WORDS, _NAME_WORDS, _TOWN_WORDS = 5, 20, 6, 3
# A district and a town may each have a line.
_TOWN_LINES = 2
# "Bath, ME", "Block I" and "My Baby Hospital" have no word of the first person.
_LATER_NAME = re.compile(r"(?<=.)[A-Z]\w*")
_OTHER_DETAIL = re.compile(r"[@:：?!%]|www\.|\d[\d ()-]{8}\d(?<!\d{2}-\d{3})")
_OTHER_WORDS = ("company_number", "weekdays", "all_day", "fax", "serving")
_FULL_STOP = re.compile(r"(?<=\w{4})\.$")
# The full stop after a short town passes for an abbreviation's.
_NEXT_SENTENCE = re.compile(r"(\d{5} [^\W\d]{4})\. \w+ [a-z].*")
_LEAD_IN = re.compile(r"[^\W\d]+(?: [a-zà-ÿ]+){1,5} ")
_GOES_ON = (",", " - ", " – ", " (", " / ")
_COLON = re.compile("[:：]")
# A map's link may show coordinates or a rating.
_MAP_FIGURES = re.compile(r"\d\.\d{4}|\d°\d\d|^[1-5][.,]\d\b")
_ENDINGS = {Sign.POSTCODE, Sign.REGION}
_SURE = {Sign.STREET, *_ENDINGS}
_BREAK = re.compile(r" ?,?\n| [|·•] | ,")
_AFTER_ADDRESSEE = re.compile(r", | (?=\d)")
_HOUSE_NUMBER = re.compile(r"\d{1,3}\w?, \d{4}")
_IN_BRACKETS = re.compile(r"^\((.*)\)$")


def shown_addresses(places: list[Place], site: Site) -> Iterator[tuple[Fact, bool]]:
    """Yield the addresses that their shape gives, and then those that only their position does.

    With each comes whether it is surely one, even if it has no number.
    """
    placed: list[tuple[bool, Fact]] = []
    shaped: list[str] = []
    for place in places:
        found = list(_by_shape(place, site.cues))
        for lines, is_sure in _by_position(place, site, [lines[0] for _, lines in found]):
            text = _joined("\n".join(own_label(x, site.cues)[1] for x in lines))
            text = _without_lead_in(text, site.cues)
            indexes = {x.index for x in lines}
            inside = [x for x in found if any(line.index in indexes for line in x[1])]
            if not inside:
                placed.append((is_sure, _fact(text, lines, place, site.cues)))
            elif not inside[1:]:
                known, used = inside[0]
                head = _head_of(known, text) if lines[0].index == used[0].index else ""
                rest = _rest_of(known, text, site.cues)
                used = [*used, *(x for x in lines if rest and x.index > used[-1].index)]
                found[found.index(inside[0])] = head + known + rest, used
        if "imprint" not in place.reading.topics:  # a registered office may be elsewhere
            shaped += [text for text, _ in found if not site.cues.contains("placeholder", text)]
        yield from ((_fact(text, lines, place, site.cues), True) for text, lines in found)
    for is_sure, fact in placed:
        # Beside a known address, it may as well be directions or another spelling of it.
        own = numbers(fact.value)
        is_new = all(2 * len(own & numbers(x)) < max(1, len(own)) for x in shaped)
        if (not shaped or (is_sure and is_new)) and not site.cues.contains("parking", fact.value):
            yield fact, is_sure


def shaped_addresses(place: Place, cues: Lexicon) -> Iterator[Fact]:
    """Yield only the addresses that their shape gives."""
    return (_fact(text, lines, place, cues) for text, lines in _by_shape(place, cues))


def labelled_addresses(place: Place, cues: Lexicon) -> Iterator[Fact]:
    """Yield what follows "Address:" in a line, whatever its shape."""
    for line in place.lines:
        if _is_labelled(line, cues) and _part(line, cues) is not None:
            yield _fact(_joined(own_label(line, cues)[1]), [line], place, cues)


def _without_lead_in(text: str, cues: Lexicon) -> str:
    """Drop the words before the street in "You find us in the High Street, Ely"."""
    lead = _LEAD_IN.match(text)
    return text[lead.end() :] if lead and cues.contains("in_town", lead[0]) else text


def _head_of(known: str, text: str) -> str:
    """Return the start of the part that a known address begins in the middle of."""
    head, is_inside, _ = text.partition(known)
    return head if is_inside and digits(head) and "," not in head else ""


def _rest_of(known: str, text: str, cues: Lexicon) -> str:
    """Return the town or the country that follows a known address in the text of its lines."""
    rest = text.partition(known)[2]
    is_whole = _is_whole(known, cues) or UNSPACED_RUN.search(known)
    is_wanted = country_of(rest, cues.language) if is_whole else rest.startswith(_GOES_ON)
    return rest if is_wanted and not _is_map_button(rest, cues) else ""


def _joined(text: str) -> str:
    text = _BREAK.sub(", ", text).replace(",  ", ", ").strip(" ,")
    return _FULL_STOP.sub("", _NEXT_SENTENCE.sub(r"\1", text))


def _by_shape(place: Place, cues: Lexicon) -> Iterator[tuple[str, list[Line]]]:
    for lines in _runs(place, cues):
        texts = [with_links_parted(_without_bare_label(x, cues), x, " | ") for x in lines]
        text = "\n".join(texts)
        starts = [0, *accumulate(len(x) + 1 for x in texts)]
        for start, end in find_postal_addresses(text, cues):
            used = lines[bisect_right(starts, start) - 1 : bisect_right(starts, end - 1)]
            head = text[starts[lines.index(used[0])] : start]
            # Two links side by side, such as a logo and a map's, make one line.
            for link in (x.text for x in used[0].links[:1] if not numbers(x.text)):
                if head and link.startswith(head) and text.startswith(link, start - len(head)):
                    start += max(0, len(link) - len(head))
            # The last word of the company's name is not the first of its street's.
            if head and used[0].text.casefold().startswith(f"{place.company} ".casefold()):
                start += max(0, len(place.company) + 1 - len(head))
            if _is_anothers(head, place, cues):
                continue
            value = _after_label(head, used[0], cues) + text[start:end]
            if text.startswith(",\n", end) and not _is_whole(value, cues):
                more = _after_commas(lines[lines.index(used[-1]) + 1 :], cues)
                value, used = "\n".join([value, *(x.text for x in more)]), used + more
            yield _joined(value), used


def _is_anothers(head: str, place: Place, cues: Lexicon) -> bool:
    """Tell whether the words before an address make it a car park's or another party's."""
    words = head.split()
    is_parking = cues.contains("parking", " ".join(words[-_NAME_WORDS:]))
    return is_parking or is_others(" ".join(words[-_MOST_WORDS:]), place.company, cues)


def _without_bare_label(line: Line, cues: Lexicon) -> str:
    """Drop a label that has no colon, since it would be read as a part of the address."""
    kind, value = own_label(line, cues)
    label = line.text.partition(value)[0] if kind and value else line.text
    return line.text if _COLON.search(label) else value


def _is_whole(address: str, cues: Lexicon) -> bool:
    """Tell whether an address has its postcode. Right after the street, that is a house number."""
    return address_signs(address, cues) >= {Sign.POSTCODE, Sign.LIST}


def _after_commas(below: list[Line], cues: Lexicon) -> list[Line]:
    """Return the lines that go on with an address for as long as a comma ends the line above."""
    parts = list(takewhile(lambda x: _part(x, cues) is not None, below[: _MOST_LINES - 1]))
    return parts[: 1 + len(list(takewhile(lambda x: x.text.endswith(","), parts)))]


def _after_label(head: str, line: Line, cues: Lexicon) -> str:
    """Return what stands between an address's label and the start of its shape, as "Lot 3 &"."""
    head = _COLON.split(head)[-1].lstrip()
    is_part = fold(head) and Sign.SENTENCE not in address_signs(head, cues)
    return head if is_part and own_label(line, cues)[0] == "address" else ""


def _runs(place: Place, cues: Lexicon) -> Iterator[list[Line]]:
    """Part the lines where no address runs on: at a gap, a label, a name or a heading in words."""
    run: list[Line] = []
    for line in place.lines:
        above = run[-1] if run else line
        is_gap = (above.index + 1, above.box.zone) != (line.index, line.box.zone)
        is_gap |= line.text == above.text
        is_heading = any(x.level and not digits(x.text) for x in (above, line))
        if run and (is_gap or (is_heading and above.level != line.level)):
            yield run
            run = []
        is_caption = _is_name(line, place, cues) or is_address_heading(line, cues)
        is_short = line.is_link or line.is_title or line.words <= _TOWN_WORDS + 1
        is_caption |= is_short and _is_map_button(line.text, cues)
        if not is_caption and fold(own_label(line, cues)[1]):
            run.append(line)
    yield run


def _is_name(line: Line, place: Place, cues: Lexicon) -> bool:
    return line.words <= _MOST_WORDS and bare_name(line.text, cues) == bare_name(
        place.company, cues
    )


def _part(line: Line, cues: Lexicon) -> set[Sign] | None:
    """Return a line's signs of an address, or None if it cannot be a part of one."""
    kind, text = own_label(line, cues)
    is_control = line.role in ("button", "label") or any(
        not (MAP_LINK.search(x.href) or x.href in ("", "#")) for x in line.links
    )
    if is_control or kind not in ("", "address") or _is_other_detail(text):
        return None
    most = _MOST_WORDS * (2 if UNSPACED_RUN.search(text) else 1)
    if word_count(text) > most or _has_phone(text) or has_money(text) or find_clock_ranges(text):
        return None
    is_speech = cues.contains("first_person", _LATER_NAME.sub("", text))
    is_speech |= cues.starts("call_to_action", text)
    if is_speech or any(cues.contains(x, text) for x in _OTHER_WORDS):
        return None
    signs = address_signs(text, cues)
    return None if Sign.SENTENCE in signs else signs


def _is_other_detail(text: str) -> bool:
    return bool(_OTHER_DETAIL.search(text) or COPYRIGHT.search(text))


def _has_phone(text: str) -> bool:
    return any(is_whole_phone(x[0]) for x in find_phones(text))


def _without_contacts(line: Line, cues: Lexicon) -> Line:
    """Return the part with a street of a line that also has a phone or an e-mail address."""
    text = with_links_parted(line.text, line, "|")
    phones = (x for x in find_phones(text) if is_whole_phone(x[0]))
    spans = sorted(x.span() for x in (*phones, *find_emails(text)))
    if not spans or line.words > 2 * _MOST_WORDS:
        return line
    for start, end in zip((0, *(x[1] for x in spans)), (*(x[0] for x in spans), None), strict=True):
        part = text[start:end].strip(" ,|·•–—-")
        is_street = address_signs(part, cues) >= {Sign.STREET, Sign.NUMBER}
        if part in line.text and (is_street or (not start and is_bare_street(part, cues))):
            return Line(line.index, part, line.box)
    return line


def _blocks(place: Place, cues: Lexicon) -> Iterator[dict[Line, set[Sign]]]:
    """Yield each run of lines that could all be parts of one address, with their signs."""
    for run in _runs(place, cues):
        block: dict[Line, set[Sign]] = {}
        for line in (_without_contacts(x, cues) for x in run):
            signs = _part(line, cues)
            is_next = signs is not None and announced(line, place.reading, cues) == "address"
            if block and (signs is None or is_next):
                yield block
                block = {}
            if signs is not None:
                block[line] = signs
        if block:
            yield block


def _by_position(place: Place, site: Site, known: list[Line]) -> Iterator[tuple[list[Line], bool]]:
    """Yield the lines that are an address by where they stand, and whether that is sure.

    After a label or an icon any sign of an address will do. Beside a phone or an e-mail address,
    where a slogan or a person's name may stand too, it takes two, or the look of a `known` address,
    as on the card of another branch.
    """
    reading = place.reading
    for block in _blocks(place, site.cues):
        first = next(iter(block))
        above = reading.lines[max(0, first.index - 1) : first.index]
        is_letterhead = any(_is_name(x, place, site.cues) for x in above)
        opening = above[0] if is_letterhead else first
        is_announced = any(announced(x, reading, site.cues) == "address" for x in (first, opening))
        is_marked = is_announced or any(_is_marked(line, reading) for line in block)
        lines = _address_in(block, site, is_announced=is_announced)
        lines += _town_lines(lines, block, reading, site.cues)
        if not 0 < len(lines) <= _MOST_LINES or _MAP_FIGURES.search(lines[0].text):
            continue
        signs = set().union(*(block[x] for x in lines))
        if is_marked:
            has_parts = _has_parts(lines, signs)
            if has_parts or signs != {Sign.NUMBER}:
                yield lines, has_parts and bool(signs & {Sign.STREET, Sign.POSTCODE})
            continue
        is_bare = _is_before_phone(lines, reading) and is_bare_street(lines[0].text, site.cues)
        is_full = signs >= {Sign.POSTCODE, Sign.LIST} and bool(lines[1:] or Sign.STREET in signs)
        is_sure = (is_bare or is_full) and any(_look(x) == _look(lines[0]) for x in known)
        is_town = is_postcode_and_town(lines[0].text, site.cues)
        is_likely = (_has_parts(lines, signs) and bool(signs & _SURE)) or _is_town(lines[0], site)
        is_likely |= is_letterhead and signs >= {Sign.NUMBER, Sign.LIST}
        is_beside = (is_likely or is_town) and _is_beside_contact(lines, reading, site.cues)
        # A postcode and a town need no neighbour on a contact page, or with the country below.
        is_alone = (is_town and "contact" in reading.topics) or any(
            Sign.POSTCODE in block[x] and block[y] == {Sign.REGION} for x, y in pairwise(lines)
        )
        if is_sure or is_bare or is_beside or is_alone:
            yield lines, is_sure


def _has_parts(lines: list[Line], signs: set[Sign]) -> bool:
    """A postcode's sign does not count, since "ISO 9001" has the shape of a town and its code."""
    return bool(lines[1:]) or len(signs - {Sign.POSTCODE}) > 1


def _look(line: Line) -> tuple[object, ...]:
    return line.style, line.box.depth, line.box.zone


def _is_before_phone(lines: list[Line], reading: Reading) -> bool:
    near = reading.lines[lines[-1].index : lines[-1].index + 2]
    return any(_has_phone(x.text) and not x.is_prose for x in near)


def _address_in(block: dict[Line, set[Sign]], site: Site, *, is_announced: bool) -> list[Line]:
    """Return the lines of a block from the first that has a sign of an address to its ending."""
    first = next(iter(block))
    signed = [x for x in block if block[x] & {*_SURE, Sign.NUMBER}]
    signed = signed or [x for x in block if _is_town(x, site) or (is_announced and block[x])][:1]
    if not signed:
        is_place = is_announced and first.words <= _TOWN_WORDS and first.text.istitle()
        is_place &= not (first.is_title or first.is_link)
        return [first] if is_place or _is_labelled(first, site.cues) else []
    start = signed[0]
    if is_announced and not first.is_title:
        start = first
    elif Sign.STREET not in block[start]:
        start = next(x for x in block if x.box is start.box or _is_building(x, start, site.cues))
    lines = [x for x in block if x.index >= start.index]
    ending = next((n for n, x in enumerate(lines) if block[x] & _ENDINGS and x is not start), None)
    ending = 0 if block[start] >= _ENDINGS else ending
    if ending is None and not block[start] & _ENDINGS:
        last = signed[-1]
        return list(takewhile(lambda x: x.index <= last.index or x.box is last.box, lines))
    end = (ending or 0) + 1
    # A postcode, a region and a country may each have a line, and so may a street after its town.
    return [*lines[:end], *takewhile(lambda x: block[x] & _SURE, lines[end:])]


def _is_labelled(line: Line, cues: Lexicon) -> bool:
    """Tell whether a line starts with "Address:", and has a name after it."""
    label, *value = _COLON.split(line.text)
    is_named = any(x[1:] and not x.islower() for x in "".join(value).split())
    return bool(is_named) and cues.equals("address", label)


def _is_building(line: Line, below: Line, cues: Lexicon) -> bool:
    """Tell whether a name stands in place of a street, right above a line with only the town."""
    is_alike = line.index + 1 == below.index and _look(line) == _look(below)
    is_plain = line.words > 1 and line.text.istitle() and not is_known_name(line.text, cues)
    return is_alike and is_plain and below.text[0].isdigit() and not line.is_title


def _town_lines(
    lines: list[Line], block: dict[Line, set[Sign]], reading: Reading, cues: Lexicon
) -> list[Line]:
    """Return the plain lines of the same look between a street with no ending and its phone."""
    if not lines or any(block[x] & _ENDINGS for x in lines) or Sign.STREET not in block[lines[0]]:
        return []
    rest = [x for x in block if x.index > lines[-1].index]
    is_plain = all(
        x.style == lines[0].style
        and x.words <= _TOWN_WORDS
        and x.text.istitle()
        and not (is_known_name(x.text, cues) or cues.contains("role", x.text))
        for x in rest
    )
    is_closed = _is_before_phone(list(block), reading)
    return rest if is_plain and is_closed and len(rest) <= _TOWN_LINES else []


def _is_marked(line: Line, reading: Reading) -> bool:
    """Tell whether its markup, its link or an embedded map calls a line an address."""
    boxes = islice(line.box.lineage(), 2)
    is_tagged = any(x.tag == "address" or "address" in x.names for x in boxes)
    is_mapped = digits(line.text) and any(
        name == "map" and has_phrase(fold(place), fold(line.text)) for name, place in reading.props
    )
    return is_tagged or bool(is_mapped) or any(MAP_LINK.search(x.href) for x in line.links)


def _is_beside_contact(lines: list[Line], reading: Reading, cues: Lexicon) -> bool:
    """Tell whether a phone, an e-mail address or the small print is a line or two away."""
    near = reading.lines[max(0, lines[0].index - 2) : lines[-1].index + 3]
    near = [x for x in near if x.box.zone == lines[0].box.zone]
    texts = (x.text for x in near if not x.is_prose)
    return any(COPYRIGHT.search(x.text) for x in near) or any(
        find_emails(x) or _has_phone(x) or cues.contains("company_number", x) for x in texts
    )


def _is_town(line: Line, site: Site) -> bool:
    """Tell whether the site uses a line's first name as a town's, as in "a dentist in Bath"."""
    name = own_label(line, site.cues)[1].partition(",")[0].strip("0123456789 ")
    if not name[:1].isupper() or line.is_title or word_count(name) > _TOWN_WORDS:
        return False
    texts = (x for page in site.about("home", "about", "contact") for x in page.lines if x.is_prose)
    before = (x.text.partition(f" {name}")[0].split() for x in texts if f" {name}" in x.text)
    return any(site.cues.equals("in_town", words[-1]) for words in before if words)


def _fact(value: str, lines: list[Line], place: Place, cues: Lexicon) -> Fact:
    """Name the address by the heading above it, or else by the short line above it."""
    buttons = (x.text for x in lines[-1].links if _is_map_button(x.text, cues))
    value = value.removesuffix(next(buttons, "")).rstrip(" ,")
    addressee, rest, *_ = *_AFTER_ADDRESSEE.split(value, maxsplit=1), ""
    # A farm or a castle may be its own street.
    if (
        numbers(rest)
        and not _HOUSE_NUMBER.match(rest)
        and bare_name(addressee, cues) == bare_name(place.company, cues)
    ):
        value = rest
    above = reversed(place.reading.lines[max(0, lines[0].index - _MOST_LINES + 1) : lines[0].index])
    near = list(takewhile(lambda x: x.box.zone == lines[0].box.zone and not numbers(x.text), above))
    names = [
        x
        for x in near
        if x.words <= _NAME_WORDS and not (is_label(x.text, cues) or _is_in_form(x))
        if not _is_other_detail(x.text.rstrip(":：")) and not x.text.endswith((".", "。"))
        if not cues.starts("call_to_action", x.text) and (x.is_title or not x.is_link)
    ]
    # Above a heading such as "Address", a plain line is the end of another field.
    field = max((x.index for x in near if x.is_title and is_label(x.text, cues)), default=-1)
    name = ([x for x in names if x.is_title] or [x for x in names if x.index > field])[:1]
    subject = _IN_BRACKETS.sub(r"\1", name[0].text.rstrip(":： ")) if name else ""
    evidence = place.reading.cite(*lines) + place.reading.cite(*name)
    return Fact(Kind.ADDRESS, value, subject, evidence=evidence, rank=place.rank)


def _is_map_button(text: str, cues: Lexicon) -> bool:
    """Tell "Open in Google Maps", which has capitals as a town does, from a linked address."""
    return cues.contains("map", text) and not digits(text)


def _is_in_form(line: Line) -> bool:
    return line.role in ("label", "button") or line.box.tag == "form"
