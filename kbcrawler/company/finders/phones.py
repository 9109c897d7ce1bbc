"""The company's phone numbers, with their country code where the site shows the country."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from urllib.parse import unquote

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.places import Place
from kbcrawler.company.finders.structured_data import contact_values
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.company.reading.urls import host_of
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_phone_shapes, is_other_number, phone_key
from kbcrawler.text.normalize import CAPITAL, digits

MAX_PHONES = 12
# A long legal note may give an insurer's number, or a helpline's.
_SMALL_PRINT_WORDS = 40
# What themes ship with, and what may be either made up or merely memorable.
_SAMPLE = re.compile(r"1234567890|2345678901|9876543210|(\d)\1{8}")
_MADE_UP = re.compile(r"(?:123456|234567|987654|876543|(\d)\1{6})\d{0,2}$|^1?555\d{7}$")
# Where one number ends and the next begins.
_BETWEEN = re.compile(
    r"(?<=\d{4}) (?=\(\d{3}\)|\d{3}[-.]\d{3}[-.]\d{4})|(?<=\d) (?=/ [(+])"
    r"|(?<=24/7) "
)
_PHONE_SHAPED = re.compile(r"^\(?\+|\(\d{2,5}\) ?\d|^(?:1[-.])?\d{3}([-.])\d{3}\1\d{4}$")
# On a line of its own: with a trunk prefix and in groups, or grouped as in North America.
_BARE_PHONE = re.compile(
    r"(?=(?:\D*\d){9,13}$)(?:0[1-9]\d{0,4}|8[ -]?\d{3}|1[38]00)[ /–-]+\d[\d /–-]+"
    r"|\d{3} \d{3}[ -]\d{4}"
)
_COUNTRY_OF_ADDRESS = {
    "US": re.compile(r"\b[A-Z]{2},? \d{5}\b"),
    "GB": re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"),
    "CA": re.compile(r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b"),
    "AU": re.compile(r"\b(?:NSW|VIC|QLD|SA|TAS|ACT) \d{4}\b"),
    "DE": re.compile(rf"\b\d{{5}} {CAPITAL}[^\W\dA-Z]+"),
}
_NOT_COUNTRIES = {"IO", "CO", "AI", "ME", "TV", "CC", "FM", "LY", "SH", "TO", "WS", "GG", "SO"}


@dataclass(frozen=True)
class _Seen:
    written: str
    label: str
    reading: Reading
    quote: str
    rank: Rank

    @property
    def key(self) -> str:
        return phone_key(self.written)


def _dialled(reading: Reading) -> list[str]:
    return [link.href for link in reading.links if link.href.lower().startswith("tel:")]


def _is_fax(number: re.Match[str], line: Line, reading: Reading, site: Site) -> bool:
    """By the word after it, or the icon before it."""
    after = line.text[number.end() :]
    if site.cues.equals("fax", after.partition(")")[0]) and ":" not in after:
        return True
    first = bisect_left(reading.images, line.index, key=lambda image: image.index)
    icons = (image.alt for image in reading.images[first : first + 3] if image.index == line.index)
    return not line.links and any(site.cues.equals("fax", alt) for alt in icons)


def _shown(place: Place, line: Line, site: Site) -> Iterator[_Seen]:
    """A number is a phone by its link, its label or its shape, and never after "Fax" or "VAT"."""
    start = 0
    if line.words > _SMALL_PRINT_WORDS and not site.cues.contains("contact_call", line.text):
        return
    for found in find_phone_shapes(_BETWEEN.sub("|", line.text))[: 2 * MAX_PHONES]:
        written, lead = found[0], line.text[start : found.start()]
        previous = place.reading.lines[line.index - 1]
        above = previous.text if not start and not lead.strip() and previous.words <= 3 else ""
        start, label = found.end(), " ".join((lead or above).split()[-4:])
        is_phone = site.cues.contains("phone", label)
        ends_as_other = site.cues.contains("not_phone", " ".join(label.split()[-3:]))
        if ends_as_other and not (is_phone and re.search(r"\w ?/ ?\w", label)):
            continue
        if (is_other_number(written) and not is_phone) or len(written) < 8:
            continue
        linked = any(phone_key(written) in digits(unquote(link.href)) for link in line.links)
        if _is_fax(found, line, place.reading, site) and not (is_phone and lead.strip()):
            continue
        is_bare = line.text == written and _BARE_PHONE.fullmatch(written)
        if linked or is_phone or is_bare or _PHONE_SHAPED.search(written):
            name = lead.strip(" :-–|") if found.start() == len(lead) and line.words <= 8 else ""
            is_plain = not site.cues.without("phone_filler", name) or re.search(r"[@?!\d]", name)
            is_call = line.is_link and site.cues.starts("call_to_action", name)
            written = written if ")" in written else written.lstrip("(")
            name = "" if is_plain or is_call else name
            yield _Seen(written, name, place.reading, line.text, place.rank)


def _unseen(places: list[Place]) -> Iterator[_Seen]:
    """Numbers that are only in structured data, in a call button, or behind a bare link."""
    for place in places:
        reading = place.reading
        buttons = [
            link.text
            for link in reading.links
            if link.href.startswith("tel:") and phone_key(link.href) in digits(link.text)
        ]
        blind = [x.href for x in reading.links if x.href.startswith("tel:") and not digits(x.text)]
        for quote in (*contact_values(reading, "telephone"), *buttons[:1], *blind):
            for found in find_phone_shapes(unquote(quote).removeprefix("tel:"))[:1]:
                yield _Seen(found[0], "", reading, quote, Rank.PAGE)


def _regions(site: Site, places: list[Place], addresses: list[Fact]) -> Iterator[str]:
    """Countries that the site points to, the surest first."""
    import phonenumbers

    for place in places:
        for text in (*_dialled(place.reading), *(line.text for line in place.lines)):
            if code := re.search(r"\+(\d{1,3})[\d ()-]{7}", text):
                codes = (int(code[1][:n]) for n in (1, 2, 3))
                yield from {phonenumbers.region_code_for_country_code(n) for n in codes} - {"ZZ"}
    for fact in addresses:
        for region, pattern in _COUNTRY_OF_ADDRESS.items():
            if pattern.search(fact.value) and (region == "DE") == (site.cues.language == "de"):
                yield region
    ending = host_of(site.version.source).rpartition(".")[2].upper().replace("UK", "GB")
    if ending in phonenumbers.SUPPORTED_REGIONS - _NOT_COUNTRIES:
        yield ending
    if site.cues.language == "ru":
        yield "RU"


def _international(written: str, regions: list[str]) -> str:
    """With its code, if it is valid in just one of the site's countries. Its grouping stays."""
    import phonenumbers

    forms = set()
    for region in [] if "+" in written else regions:
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number):
            national = phonenumbers.national_significant_number(number)
            prefix = len(digits(written)) - len(national)
            rest = re.sub(r"\d", "", written, count=prefix) if prefix > 0 else written
            forms.add(f"+{number.country_code} {rest.replace('()', '').lstrip(' .-/')}")
    return forms.pop() if len(forms) == 1 else written


def find_phones(site: Site, places: list[Place], addresses: list[Fact]) -> list[Fact]:
    shown = [seen for place in places for x in place.lines for seen in _shown(place, x, site)]
    given = [seen for seen in shown or _unseen(places) if not _SAMPLE.search(digits(seen.written))]
    # The site may spell a corrected number in other ways than the owner's entry does.
    corrections = site.sources.corrections
    wrong = [
        x.old for x in corrections.replacements if not x.page and digits(x.old) != digits(x.new)
    ]
    wrong += [x.text for x in corrections.removals if not x.page]
    given = [seen for seen in given if not any(seen.key in digits(text) for text in wrong)]
    real = [seen for seen in given if not _MADE_UP.search(digits(seen.written))]
    same: dict[str, list[_Seen]] = {}
    for seen in real or given[:1]:
        same.setdefault(seen.key, []).append(seen)
    best = [min(forms, key=lambda seen: "+" not in seen.written) for forms in same.values()]
    lacks_code = any("+" not in seen.written for seen in best)
    regions = list(dict.fromkeys(_regions(site, places, addresses))) if lacks_code else []
    facts = []
    for seen in best[:MAX_PHONES]:
        labelled = next((other for other in same[seen.key] if other.label), seen)
        evidence = dict.fromkeys(x.reading.cite(x.quote)[0] for x in (seen, labelled))
        value = _international(seen.written, regions) if lacks_code else seen.written
        fact = Fact(Kind.PHONE, value, labelled.label, evidence=tuple(evidence), rank=seen.rank)
        facts.append(replace(fact, unconfirmed=not real))
    return facts
