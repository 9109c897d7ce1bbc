"""Finds the company's postal addresses, and the name of each branch."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import islice, product

from kbcrawler.company.facts import Evidence, Fact, Kind, Rank
from kbcrawler.company.finders.address_lines import (
    labelled_addresses,
    shaped_addresses,
    shown_addresses,
)
from kbcrawler.company.finders.places import (
    Place,
    fallback_places,
    own_lines,
)
from kbcrawler.company.finders.profile import stated
from kbcrawler.company.finders.samples import sample_lines
from kbcrawler.company.finders.structured_data import nested, organizations
from kbcrawler.company.finders.ties import has_name, is_tied
from kbcrawler.company.reading.outline import is_action
from kbcrawler.company.reading.page import strings
from kbcrawler.company.reading.site import Site
from kbcrawler.text.addresses import (
    Sign,
    address_signs,
    find_streets,
    is_country,
)
from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon
from kbcrawler.text.normalize import digits, fold, numbers

MAX_ADDRESSES = 20
# So many lines below a name may be its address.
_LETTERHEAD_LINES = 3
# In words: "visit us at" before a street.
_LEAD_IN_WORDS = 3
# Two spellings of one address have this share of the shorter one's words in common.
_SAME_WORDS = 0.6
_WORD = re.compile(r"[^\W\d]{3}")
# Cards are numbered 01, 02 and so on, and houses are not.
_STEP = re.compile(r"\D*\b0\d\b\D*")
_HOUSE = re.compile(r"(?=\b([^\W\d]{4,} \d{1,3}[^\W\d]?)\b)")
_POSTCODE = re.compile(r"\d{4,6}")
_SCHEMA_PARTS = ("streetAddress", "addressLocality", "addressRegion", "postalCode")


def find_addresses(site: Site, places: list[Place]) -> list[Fact]:
    """Find each distinct address, named by its branch if there are several."""
    # The registered office may be elsewhere than the place that customers come to.
    legal = {x.url: site.name_of(x) for x in site.about("imprint") if "contact" not in x.topics}
    found = _surest(site, places, legal)
    distinct = _distinct(found)
    if any(fact.source not in legal for fact in distinct):
        distinct = [_labelled(x, legal[x.source]) if x.source in legal else x for x in distinct]
    own = {fold(place.company) for place in places[:1]}
    distinct = [replace(x, subject="") if fold(x.subject) in own else x for x in distinct]
    # A name that stands over every address, or over the only one, tells none apart.
    if len({fact.subject for fact in distinct}) == 1:
        distinct = [replace(x, subject="") for x in distinct]
    if len(distinct) == 2 and _differ_in_postcode(*(x.value for x in distinct)):
        return [replace(x, subject="").doubted("the site gives two postcodes") for x in distinct]
    is_pair = len(distinct) == 2 and not any(x.subject and x.source in legal for x in distinct)
    if is_pair and _disagree(found, places):
        reason = "the footer and the page give different addresses"
        return [replace(fact, subject="").doubted(reason) for fact in distinct]
    return distinct


def _surest(site: Site, places: list[Place], legal: Container[str]) -> list[Fact]:
    """Return the addresses in the text of `places`, or else those of the next best source."""
    is_sure = dict(shown_addresses(places, site))
    shown = _real(site, is_sure)
    numbered = [fact for fact in shown if numbers(fact.value) or is_sure[fact]]
    themed = sample_lines(site.pages, site.cues) if numbered[1:] else set()
    numbered = [x for x in numbered if _last_line(x) not in themed] or numbered
    if numbered and all(x.source in legal for x in numbered):
        visited = [x for x in shown if x.source not in legal][:1]
        visited = [x for x in visited if not any(is_same_place(x.value, y.value) for y in numbered)]
        return [*visited, *numbered]
    return (
        numbered
        or _real(site, (fact for place in places for fact in _structured(place)))
        or _on_other_pages(site, places, shaped_addresses)
        or _in_content(site, places)
        or sorted(shown, key=lambda fact: "," not in fact.value)[:1]
        or _real(site, (x for place in places[:1] for x in _in_sentences(site, place.company)))[:1]
        or _on_other_pages(site, places, labelled_addresses)[:1]
        or _real(site, _structured_town(site))
    )


def _distinct(found: list[Fact]) -> list[Fact]:
    """Keep the fullest spelling of each place."""
    distinct: list[Fact] = []
    for fact in found:
        n = next((n for n, x in enumerate(distinct) if is_same_place(x.value, fact.value)), None)
        if n is None:
            distinct.append(fact)
        elif _is_fuller(fact.value, distinct[n].value):
            # It may join two that gave only a street and only a town.
            later = [x for x in distinct[n + 1 :] if not is_same_place(x.value, fact.value)]
            distinct[n:] = [fact, *later]
    return distinct[:MAX_ADDRESSES]


def _disagree(found: list[Fact], places: list[Place]) -> bool:
    """Tell whether the footer has one place and the page another. Branches are listed together."""
    sides = [[x for x in found if _is_framed(x, places) is side] for side in (False, True)]
    return all(side and len(_distinct(side)) == 1 for side in sides)


def towns(contacts: list[Fact]) -> Iterator[str]:
    """Yield what follows the street in each address, without postcodes and states' codes."""
    for address in (fact.value for fact in contacts if fact.kind is Kind.ADDRESS):
        for part in address.split(", ")[1:]:
            yield " ".join(
                x for x in part.split() if not (digits(x) or (x.isupper() and not x[3:]))
            )


def _on_other_pages(
    site: Site, places: list[Place], read: Callable[[Place, Lexicon], Iterable[Fact]]
) -> list[Fact]:
    """Return the addresses of the first other place that has any, unless it is a directory."""
    for place in fallback_places(site, places):
        found = _real(site, read(place, site.cues))
        if found and all(is_same_place(fact.value, found[0].value) for fact in found):
            return found
    return []


def _in_content(site: Site, places: list[Place]) -> list[Fact]:
    """Return the only whole address that is on the home page or below the company's name."""
    found = []
    for first, reading in product(places[:1], () if site.is_manual else site.pages):
        lines = [x for x in own_lines(reading.content, site, first.company) if not x.is_prose]
        lines = [x for x in lines if not is_action(x, site.cues)]
        if reading is not site.home:
            named = [x.index for x in lines if has_name(x.text, first.company)]
            lines = [x for x in lines if any(0 <= x.index - n <= _LETTERHEAD_LINES for n in named)]
        place = replace(first, reading=reading, lines=lines, rank=Rank.PAGE)
        found += _real(site, shaped_addresses(place, site.cues))
    whole = [x for x in found if Sign.POSTCODE in address_signs(x.value, site.cues)]
    return whole[:1] if all(is_same_place(x.value, whole[0].value) for x in whole) else []


def _last_line(fact: Fact) -> str:
    return fact.evidence[0].quote.rpartition("\n")[2]


def _labelled(fact: Fact, page_name: str) -> Fact:
    """Name a legal notice's address by its label, such as "Registered office", or by the page."""
    label, *value = re.split("[:：]", fact.evidence[0].quote.partition("\n")[0])
    name = label.strip() if value and not numbers(label) else page_name
    return replace(fact, subject=name, evidence=(*fact.evidence, Evidence(fact.source, name)))


def _real(site: Site, facts: Iterable[Fact]) -> list[Fact]:
    real = []
    for fact in islice(facts, 10 * MAX_ADDRESSES):
        if any(site.cues.contains(x, fact.value) for x in ("placeholder", "example")):
            site.sources.leave_out(fact, "a theme's sample text")
        elif is_country(fact.value, site.cues.language):
            site.sources.leave_out(fact, "a country alone is no address")
        elif _STEP.fullmatch(fact.value):
            continue
        elif _WORD.search(fact.value):  # no register's entry
            real.append(fact)
    return real


def _in_sentences(site: Site, company: str) -> Iterator[Fact]:
    """Yield the streets in the contact page's sentences, then others after "visit us", or towns."""
    cues = site.cues
    for reading in site.about("contact", "home", "about"):
        for line in own_lines(reading.content, site, company):
            is_own = "contact" in reading.topics or cues.starts("we", line.text)
            for start, end in find_streets(line.text, cues) if line.is_prose and is_own else ():
                yield Fact(Kind.ADDRESS, line.text[start:end], evidence=reading.cite(line))
    for reading in site.about("contact", "home", "about"):
        for line in own_lines(reading.content, site, company):
            for start, end in find_streets(line.text, cues, needs_town=False):
                lead_in = " ".join(line.text[:start].split()[-_LEAD_IN_WORDS:])
                is_own = line.is_prose and "contact" in reading.topics
                if is_own or cues.contains("address", lead_in):
                    yield Fact(Kind.ADDRESS, line.text[start:end], evidence=reading.cite(line))
    for reading in site.about("contact", "home", "about"):
        for fact in stated(site, company, Kind.ADDRESS, "located", reading):
            # Three names are those of several towns.
            if fact.value.count(",") < 2 and not is_tied(fact.value, company):
                yield fact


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


def _structured_town(site: Site) -> list[Fact]:
    """Return the town and its region from structured data that has no street and one town."""
    found = {
        town: (reading, [town, *strings(address.get("addressRegion"))])
        for reading in reversed(site.pages)
        for node in organizations(reading)
        for address in nested(node, "address")
        for town in strings(address.get("addressLocality"))
    }
    return [
        Fact(Kind.ADDRESS, ", ".join(dict.fromkeys(parts)), evidence=reading.cite(*parts))
        for reading, parts in found.values()
        if len(found) == 1
    ]


def is_same_place(one: str, other: str) -> bool:
    """Tell whether two spellings share their numbers and most of the shorter one's words."""
    if ANY_LANGUAGE.contains("post_box", one) != ANY_LANGUAGE.contains("post_box", other):
        # A post box has the town and the postcode of the street, unless it is one address with it.
        starts = (fold(x.partition(",")[0]) for x in (one, other))
        if not any(x in fold(y) for x, y in zip(starts, (other, one), strict=True)):
            return False
    shorter, longer = sorted((set(fold(one).split()), set(fold(other).split())), key=len)
    fewer, more = sorted((set(filter(str.isdigit, x)) for x in (shorter, longer)), key=len)
    if fewer <= more and len(shorter & longer) >= _SAME_WORDS * len(shorter):
        return True
    # One may add the postcode and the other the floor.
    has_one_postcode = sum(any(x[3:] for x in own) for own in (fewer, more)) == 1
    return has_one_postcode and not _houses(one).isdisjoint(_houses(other))


def _differ_in_postcode(one: str, other: str) -> bool:
    """Tell whether two addresses have the same street and house, and so contradict each other."""
    codes = [set(_POSTCODE.findall(x)) for x in (one, other)]
    return all(codes) and codes[0] != codes[1] and not _houses(one).isdisjoint(_houses(other))


def _houses(address: str) -> set[str]:
    """Return each name with the small number after it, as a street's with that of the house."""
    words = ANY_LANGUAGE.without("address_part", address).split()
    named = (x for x in words if x not in ANY_LANGUAGE.word_set("street"))
    return set(_HOUSE.findall(" ".join(named)))


def _is_fuller(one: str, other: str) -> bool:
    """Tell whether a spelling adds a number, such as the postcode, or a town at either end."""
    if len(numbers(one)) > len(numbers(other)) or one.endswith(f", {other}"):
        return True
    # After a postcode, a further part may be anything.
    parts = re.split(", | [-–] ", one) if len(numbers(other)) < 2 else []
    return any(fold(" ".join(parts[:n])) == fold(other) for n in range(1, len(parts)))


def _is_framed(fact: Fact, places: list[Place]) -> bool:
    first = fact.evidence[0].quote.partition("\n")[0]
    lines = (line for place in places if place.reading.url == fact.source for line in place.lines)
    return all(line.box.zone != "main" for line in lines if first in line.text)
