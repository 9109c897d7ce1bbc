"""Learns which blocks belong to the site's template, and which page keeps each of them once."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kbcrawler.content.model import ExtractedPage

Pages = Callable[[], Iterable[ExtractedPage]]

# Bounds on memory: the blocks counted at one time, and the repeated ones looked at closely.
_MAX_COUNTED = 150_000
_MAX_CANDIDATES = 20_000
_MAX_SECTIONS = 8


@dataclass(slots=True)
class Template:
    """`keepers` has each template block's key, and the one page that may keep the block.

    `facts_page` is the keeper of whatever it holds, so of the site's header and footer.
    `declined` has the number of pages of each block that repeats but is not template.
    """

    keepers: dict[int, str] = field(default_factory=dict)
    facts_page: str | None = None
    declined: dict[int, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Sightings:
    keeper: str
    slot: int
    pages: int = 0
    in_slot: int = 0
    outside_main: int = 0
    sections: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Survey:
    pages: int = 0
    facts_page: str | None = None
    blocks: dict[int, _Sightings] = field(default_factory=dict)
    sections: Counter[str] = field(default_factory=Counter)
    slots: Counter[int] = field(default_factory=Counter)


def learn_template(pages: Pages, previous: Template | None = None) -> Template:
    """Reads the pages twice. What `previous` decided stands, unless several pages changed it."""
    before = previous or Template()
    candidates, slots = _repeated(pages)
    survey = _survey(pages, candidates | before.keepers.keys(), before)
    survey.slots = slots
    template = Template(facts_page=survey.facts_page)
    for key, seen in sorted(survey.blocks.items()):
        spread = seen.pages - before.declined.get(key, 0) > 1
        if key in before.keepers or (spread and _is_template(seen, survey)):
            template.keepers[key] = seen.keeper
        elif seen.pages > 1:
            template.declined[key] = seen.pages
    return template


def _readable(pages: Pages) -> Iterable[ExtractedPage]:
    """A page that gives no chunks can keep nothing."""
    return (page for page in pages() if page.kind != "not-found")


def _repeated(pages: Pages) -> tuple[set[int], Counter[int]]:
    keys: Counter[int] = Counter()
    slots: Counter[int] = Counter()
    for page in _readable(pages):
        keys.update({block.key for block in page.blocks})
        slots.update({block.slot for block in page.blocks})
        keys, slots = _thinned(keys), _thinned(slots)
    repeated = sorted((-count, key) for key, count in keys.items() if count > 1)
    return {key for _, key in repeated[:_MAX_CANDIDATES]}, slots


def _thinned(counts: Counter[int]) -> Counter[int]:
    if len(counts) <= _MAX_COUNTED:
        return counts
    floor = sorted(counts.values())[-_MAX_COUNTED // 3]
    return Counter({key: count for key, count in counts.items() if count > floor})


def _survey(pages: Pages, candidates: set[int], before: Template) -> _Survey:
    survey = _Survey()
    for page in _readable(pages):
        survey.pages += 1
        section = _section(page.url)
        if section in survey.sections or len(survey.sections) < _MAX_CANDIDATES:
            survey.sections[section] += 1
        if survey.facts_page is None or page.url == before.facts_page:
            survey.facts_page = page.url
        for key, block in {b.key: b for b in page.blocks if b.key in candidates}.items():
            seen = survey.blocks.get(key)
            if seen is None:
                seen = survey.blocks[key] = _Sightings(page.url, block.slot)
            if page.url == before.keepers.get(key, before.facts_page):
                seen.keeper = page.url
            seen.pages += 1
            seen.in_slot += block.slot == seen.slot
            seen.outside_main += block.zone != "main"
            if section in seen.sections or len(seen.sections) < _MAX_SECTIONS:
                seen.sections[section] = seen.sections.get(section, 0) + 1
    return survey


def _section(url: str) -> str:
    return url.partition("?")[0].rstrip("/").rpartition("/")[0]


def _is_template(seen: _Sightings, survey: _Survey) -> bool:
    if seen.outside_main >= 2 and seen.outside_main * 2 >= seen.pages:
        return True
    if seen.pages < 3:
        return False
    return (
        seen.pages >= survey.pages * 0.3
        or (seen.in_slot >= 3 and seen.in_slot >= survey.slots[seen.slot] * 0.6)
        or any(n >= 3 and n >= survey.sections[name] * 0.6 for name, n in seen.sections.items())
    )
