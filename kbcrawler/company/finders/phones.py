"""Finds the company's phone numbers, with their country code where the site shows the country."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product
from urllib.parse import unquote

from rapidfuzz.distance import Levenshtein

from kbcrawler.company.facts import Fact, Kind, Rank
from kbcrawler.company.finders.dialling import Countries
from kbcrawler.company.finders.phone_lines import Seen, phones_in
from kbcrawler.company.finders.places import (
    Place,
    card_name,
    fallback_places,
    own_lines,
)
from kbcrawler.company.finders.samples import is_made_up, sample_lines
from kbcrawler.company.finders.structured_data import contact_values
from kbcrawler.company.finders.ties import contact_keys, is_beside
from kbcrawler.company.reading.page import Reading
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.text.contacts import find_phone_shapes, is_whole_phone, phone_key
from kbcrawler.text.normalize import digits, fold, has_phrase

MAX_PHONES = 20
# Numbers may stand under so many headings, in the footer and on the contact page.
_MOST_WITHOUT_BRANCHES = 2
# What themes ship with. Such a number is not given even if there is no other.
_SAMPLE = re.compile(r"123456789|2345678901|987654321|12341234|(\d)\1{8}")
_SPELLED = re.compile(r"\(?\d[\d ().-]{2,11}[A-Z]{3,7}(?:-[A-Z]{3,4})?\b")
_NO_DIRECT_LINES = {"clients", "cases", "policy", "imprint", "contact"}


def find_phones(
    site: Site, places: list[Place], addresses: list[Fact], emails: list[Fact]
) -> list[Fact]:
    """Find each distinct number: in the text of `places`, or else in markup or on other pages."""
    countries = Countries(site, places, addresses)
    found = (
        _shown(places, countries)
        or list(_unseen(places))
        or _shown(fallback_places(site, places), countries)
    )
    known = {*(seen.key for seen in found), *(x.value.lower() for x in emails)}
    found += [seen for seen in _direct_lines(places, countries, known) if seen.key not in known]
    found = _without_run_ons(_uncorrected(found, site))
    given = [seen for seen in found if not _SAMPLE.search(digits(seen.written))]
    real = _real(given, countries)
    same: dict[str, list[Seen]] = {}
    for seen in real or given[:1]:
        same.setdefault(seen.key, []).append(seen)
    for seen in (x for x in found if x.key not in same):
        site.sources.leave_out(seen.fact, "a theme's sample text")
    numbers = list(same.values())
    if len({forms[0].heading for forms in numbers} - {""}) > _MOST_WITHOUT_BRANCHES:
        numbers = [[replace(x, label=x.label or x.heading) for x in forms] for forms in numbers]
    for forms in numbers[MAX_PHONES:]:
        site.sources.leave_out(forms[0].fact, "too many numbers")
    facts = [_fact(forms, countries) for forms in numbers[:MAX_PHONES]]
    return facts if real else [fact.doubted("the number looks made up") for fact in facts]


def _shown(places: Iterable[Place], countries: Countries) -> list[Seen]:
    found: list[Seen] = []
    for place in places:
        for line in place.lines:
            parts = (seen for x in _unglued(line) for seen in phones_in(place, x, countries))
            found += [*(replace(x, quote=line.text) for x in parts), *_spelled(place, line)]
    return found


def _unglued(line: Line) -> list[Line]:
    """Part links that only styles keep apart, whose digits would run into each other."""
    is_glued = line.links[1:] and line.text == "".join(x.text for x in line.links)
    if not (is_glued and all(is_whole_phone(x.text) for x in line.links)):
        return [line]
    return [replace(line, text=link.text, links=[link]) for link in line.links]


def _uncorrected(found: list[Seen], site: Site) -> list[Seen]:
    """Drop the numbers that the owner corrected, which the site may spell in other ways too."""
    corrections = site.sources.corrections
    replaced = (x for x in corrections.replacements if not x.page)
    wrong = [x.old for x in replaced if digits(x.old) != digits(x.new)]
    wrong += [x.text for x in corrections.removals if not x.page]
    return [seen for seen in found if not any(seen.key in digits(text) for text in wrong)]


def _without_run_ons(found: list[Seen]) -> list[Seen]:
    """Drop each that is a known number followed by a figure, such as its extension."""
    whole = {digits(seen.written) for seen in found}
    return [seen for seen in found if digits(seen.written.rpartition(" ")[0]) not in whole]


def _real(given: list[Seen], countries: Countries) -> list[Seen]:
    """Drop the made-up numbers, and the invalid ones that stand with a theme's samples."""
    real = [seen for seen in given if not is_made_up(seen.written)]
    invalid = [x for x in real if not countries.with_code(x.written)]
    themed = sample_lines(countries.site.pages, countries.site.cues) if invalid else set()
    return [x for x in real if not (x in invalid and x.quote in themed)] or real


def _fact(forms: list[Seen], countries: Countries) -> Fact:
    """State one number with its country's code, and with the first label that it has anywhere."""
    seen = min(forms, key=lambda seen: "+" not in seen.written)
    labelled = next((other for other in forms if other.label), seen)
    branches = {x.subject for x in countries.addresses if x.subject}
    if len({x.label for x in forms} & branches) > 1:
        labelled = replace(seen, label="")  # several branches share it
    # The company's name over its numbers tells none apart.
    is_own_name = fold(labelled.label) == fold(countries.places[0].company)
    cited = dict.fromkeys(x for form in (seen, labelled) for x in form.reading.cite(form.quote))
    value = seen.written if "+" in seen.written else countries.with_code(seen.written)
    label = "" if is_own_name else labelled.label
    return Fact(Kind.PHONE, value or seen.written, label, evidence=tuple(cited), rank=seen.rank)


def _spelled(place: Place, line: Line) -> Iterator[Seen]:
    """Yield the number that a link dials if its text spells it with letters, as 555-418-ROOF."""
    from phonenumbers import convert_alpha_characters_in_number

    for link in (x for x in line.links if x.href.startswith("tel:")):
        for spelled in _SPELLED.findall(link.text):
            if phone_key(convert_alpha_characters_in_number(spelled)) == phone_key(link.href):
                written = unquote(link.href).removeprefix("tel:").strip("/")
                yield Seen(written, "", place.reading, link.href, place.rank)


def _direct_lines(places: list[Place], countries: Countries, known: set[str]) -> Iterator[Seen]:
    """Yield the numbers on other pages that are a person's or a department's.

    They stand on a card of the team, on a member's own page, right beside a `known` contact, or
    below a branch's address.
    """
    site = countries.site
    for first, reading in product(places[:1], () if site.is_manual else site.pages):
        numbered = {x for x in reading.content if find_phone_shapes(x.text)}
        if not numbered or reading.topics & _NO_DIRECT_LINES:
            continue
        place = replace(first, reading=reading, rank=Rank.PAGE)
        is_team = "team" in reading.topics | site.folder_topics(reading.page)
        for line in (x for x in own_lines(reading.content, site, first.company) if x in numbered):
            name = card_name(line, reading, site)
            if line.is_prose or site.cues.starts("contact_call", line.text):
                yield from _in_sentence(place, line, countries, known)
            elif is_beside(line, reading, known) or (name and is_team):
                for seen in phones_in(place, line, countries):
                    yield replace(seen, label=name or seen.label, heading="")
            elif branch := _branch_above(line, reading, countries.addresses):
                for seen in phones_in(place, line, countries):
                    yield replace(seen, label=branch.subject, heading="")


def _in_sentence(place: Place, line: Line, countries: Countries, known: set[str]) -> Iterator[Seen]:
    """Yield the numbers after "call us" or with a `known` contact, unless they mistype one."""
    cues = countries.site.cues
    is_own = not known.isdisjoint(contact_keys(line)) or cues.starts("contact_call", line.text)
    if not is_own or cues.contains("fax", line.text):
        return
    for seen in phones_in(place, line, countries):
        if all(Levenshtein.distance(seen.key, key) > 1 for key in known):
            yield replace(seen, heading="")


def _branch_above(line: Line, reading: Reading, addresses: list[Fact]) -> Fact | None:
    """Return the one of several known addresses that ends on the line above."""
    above = " ".join(x.text for x in reading.lines[max(0, line.index - 2) : line.index])
    branches = addresses if addresses[1:] and digits(above) else []
    return next((x for x in branches if x.subject and has_phrase(fold(above), fold(x.value))), None)


def _unseen(places: list[Place]) -> Iterator[Seen]:
    """Yield numbers that are only in structured data, in a call button, or behind a bare link."""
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
                yield Seen(found[0], "", reading, quote, Rank.PAGE)
