"""Learns which blocks belong to the site's template, and which page keeps each of them once."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum

from kbcrawler.content.model import Block, ExtractedPage
from kbcrawler.content.signs import has_fact, is_menu, text_key

Pages = Callable[[], Iterable[ExtractedPage]]

# Bounds on memory: the blocks counted at one time, and the repeated ones looked at closely.
_MAX_COUNTED = 120_000
_MAX_CANDIDATES = 20_000
_MAX_SECTIONS = 6
# Fewer pages than this are a group, such as plans or branches, even if they are half of the site.
_SMALLEST_CROWD = 7


class Reach(IntEnum):
    """How much of the site a repeated block is on."""

    FEW = 0  # not template
    EDGE = 1  # above or below the content of some pages
    SECTION = 2
    SITE = 3
    EVERYWHERE = 4


@dataclass(slots=True)
class Repeat:
    reach: Reach
    pages: int
    # The one page that may keep the block.
    keeper: str = ""


@dataclass(slots=True)
class Template:
    """The blocks that are on several pages, by `Block.key` and by `placed_key`.

    `facts_page` is the keeper of whatever it holds, so of the site's header and footer.
    """

    repeats: dict[int, Repeat] = field(default_factory=dict)
    facts_page: str | None = None


@dataclass(slots=True)
class _Sightings:
    keeper: str
    claim: int
    slot: int
    in_main: bool
    placed: bool
    # A menu or a contact line. Only noted for the first page's blocks.
    furniture: bool = False
    pages: int = 0
    at_edge: int = 0
    sections: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class _Survey:
    slots: Counter[int]
    pages: int = 0
    facts_page: str | None = None
    blocks: dict[int, _Sightings] = field(default_factory=dict)
    sections: Counter[str] = field(default_factory=Counter)


def placed_key(block: Block) -> int:
    """A post's first paragraph and its teaser elsewhere have one text, but not one place."""
    return -(block.key ^ block.slot << 1) - 1 if block.zone == "main" else block.key


def title_block(page: ExtractedPage) -> Block:
    """The page's title, to be counted as the chrome's blocks are."""
    block = Block("paragraph", f"\0{page.title}", zone="chrome")
    block.key = text_key(block)
    return block


def content_span(blocks: list[Block], shared: Iterable[bool]) -> range:
    """From the first to the last block that is the page's own text. The rest is its edges."""
    own = [
        number
        for number, (block, repeats) in enumerate(zip(blocks, shared, strict=True))
        if not repeats and block.zone == "main" and not is_menu(block)
    ]
    return range(own[0], own[-1] + 1) if own else range(0)


def learn_template(pages: Pages, previous: Template | None = None) -> Template:
    """Reads the pages twice. What `previous` decided stands, unless several pages changed it."""
    before = previous or Template()
    counts, slots = _count(pages)
    counts |= {key: 3 for key, repeat in before.repeats.items() if repeat.reach}
    survey = _Survey(slots)
    for page in _readable(pages):
        _look_at(page, survey, counts, before)
    template = Template(facts_page=survey.facts_page)
    # A block that `previous` does not list may have been on one page.
    unlisted = Repeat(Reach.FEW, pages=int(previous is not None and survey.pages > 2))
    for key, seen in sorted(survey.blocks.items()):
        old = before.repeats.get(key, unlisted)
        reach = old.reach
        if seen.pages > old.pages + 1:
            reach = max(reach, _reach(seen, survey))
        if reach or seen.pages > 1:
            template.repeats[key] = Repeat(reach, seen.pages, seen.keeper if reach else "")
    return template


def _readable(pages: Pages) -> Iterable[ExtractedPage]:
    """A page that gives no chunks can keep nothing."""
    return (page for page in pages() if page.blocks and page.kind != "not-found")


def _count(pages: Pages) -> tuple[dict[int, int], Counter[int]]:
    keys: Counter[int] = Counter()
    slots: Counter[int] = Counter()
    for page in _readable(pages):
        keys.update({block.key for block in page.blocks}.union(map(placed_key, page.blocks)))
        keys[title_block(page).key] += 1
        slots.update({block.slot for block in page.blocks})
        keys, slots = _thinned(keys), _thinned(slots)
    repeated = sorted((-count, key) for key, count in keys.items() if count > 1)
    return {key: -count for count, key in repeated[:_MAX_CANDIDATES]}, slots


def _thinned(counts: Counter[int]) -> Counter[int]:
    """Forgets the rarest. Template comes again soon, and is counted exactly in the second pass."""
    if len(counts) <= _MAX_COUNTED:
        return counts
    floor = sorted(counts.values())[-_MAX_COUNTED // 3]
    return Counter({key: count for key, count in counts.items() if count > floor})


def _look_at(
    page: ExtractedPage, survey: _Survey, counts: dict[int, int], before: Template
) -> None:
    url = page.url
    survey.pages += 1
    section = f"{page.language} {url.partition('?')[0].rstrip('/').rpartition('/')[0]}"
    if section in survey.sections or len(survey.sections) < _MAX_CANDIDATES:
        survey.sections[section] += 1
    if survey.facts_page is None or url == before.facts_page:
        survey.facts_page = url
    span = content_span(page.blocks, (counts.get(block.key, 0) > 2 for block in page.blocks))
    found = {
        key: (number, block)
        for number, block in enumerate([*page.blocks, title_block(page)])
        if block.key in counts
        for key in (block.key, placed_key(block))
        if key in counts
    }
    for key, (number, block) in found.items():
        old = before.repeats.get(key)
        claim = 3 if old and old.keeper == url else 2 if url == before.facts_page else 1
        claim -= claim == 1 and page.kind == "listing"
        seen = survey.blocks.get(key)
        if seen is None:
            placed = key == placed_key(block)
            seen = _Sightings(url, claim, block.slot, block.zone == "main", placed)
            seen.furniture = survey.pages == 1 and (is_menu(block) or _is_contact_line(block))
            survey.blocks[key] = seen
        elif claim > seen.claim:
            seen.keeper, seen.claim = url, claim
        seen.pages += 1
        seen.at_edge += number not in span
        if section in seen.sections or len(seen.sections) < _MAX_SECTIONS:
            seen.sections[section] = seen.sections.get(section, 0) + 1


def _is_contact_line(block: Block) -> bool:
    return block.kind == "paragraph" and len(block.markdown) < 200 and has_fact(block.markdown)


def _reach(seen: _Sightings, survey: _Survey) -> Reach:
    if seen.furniture and seen.pages == survey.pages == 2:
        return Reach.EVERYWHERE
    if seen.pages < (3 if seen.in_main else 2):
        return Reach.FEW
    if seen.pages >= survey.pages * 0.85:
        return Reach.EVERYWHERE
    if seen.pages >= survey.pages * 0.4:
        group = seen.in_main and seen.pages < _SMALLEST_CROWD and not seen.furniture
        return Reach.SECTION if group else Reach.SITE
    if not seen.placed:
        return Reach.FEW
    if any(n >= 4 and n >= survey.sections[name] * 0.6 for name, n in seen.sections.items()):
        return Reach.SECTION
    common = seen.pages >= survey.pages * 0.05 or seen.pages >= survey.slots[seen.slot] * 0.6
    if not seen.in_main or (common and seen.at_edge >= seen.pages * 0.5):
        return Reach.EDGE
    return Reach.FEW
