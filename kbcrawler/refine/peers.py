"""Compares a repeated block's pages with their peers: the pages of the same kind and layout.

Template is on all of them. What only some of them say is information about those pages.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.text.money import has_money

# A few pages in a hundred lack even the template: a landing page, or one that was forgotten.
_NEARLY_ALL = 0.85
# A block is compared within this many groups of pages at most, which bounds the memory.
_MOST_GROUPS = 12
# In pages: fewer in one folder are no section.
_SMALLEST_SECTION = 4
# In blocks from the main heading: where a product has its price.
_PRICE_DISTANCE = 8
# A site has one or two pages of each of these kinds, which share nothing but its template.
_SITE_KINDS = {"home", "about", "contact", "legal", "faq", "team", "careers", "services", "pricing"}
_NO_FOLDER = re.compile(r"[a-z]{2}(?:-[a-zA-Z]{2})?|(?:index|default)\.\w{3,4}|")
# The bits of `Block.slot` for the nearest element. Those further out may name a product's state.
_NEAREST_ELEMENT = 1023


class Share(IntEnum):
    """How many of their peers a block's pages are. The later, the more it tells them apart."""

    ALL = 0  # or it is on pages of every kind
    MOST = 1  # all but a few, or one category among several
    MANY = 2
    SOME = 3  # half at most


@dataclass(frozen=True, slots=True)
class Profile:
    """What a page is compared by. Pages with the same `folder` or `layout` are peers."""

    folder: int
    layout: int
    kind: str
    depth: int
    is_offer: bool


def profile_of(page: ExtractedPage) -> Profile:
    """Work out which groups of peers a page belongs to."""
    path = page.url.partition("?")[0].split("/")[3:]
    steps = [step for step in path if not _NO_FOLDER.fullmatch(step)]
    start = next((n for n, block in enumerate(page.blocks) if block.level == 1), 0)
    lead = page.blocks[start : start + _PRICE_DISTANCE]
    is_offer = page.kind == "product" or any(
        block.zone in ("main", "form") and len(block.markdown) < 60 and has_money(block.markdown)
        for block in lead
    )
    shape = lead[0].slot & _NEAREST_ELEMENT if lead and lead[0].level == 1 else None
    folder = hash((page.language, page.kind, *steps[:-1]))
    layout = hash((page.language, page.kind, len(steps), shape, is_offer))
    return Profile(folder, layout, page.kind, len(steps), is_offer)


@dataclass(slots=True)
class Census:
    """Counts pages by their groups of peers: those of the site, or those that hold one block."""

    folders: Counter[int] = field(default_factory=Counter)
    layouts: Counter[int] = field(default_factory=Counter)
    # The kinds of the site's general pages that have the block above or below their content.
    site_kinds: frozenset[str] = frozenset()
    has_offers: bool = False
    has_subsections: bool = False

    def add_page(self, page: Profile) -> None:
        """Count a page of the site."""
        self.folders[page.folder] += 1
        self.layouts[page.layout] += 1

    def add_holder(self, page: Profile, site: "Census", around_a_general_page: bool) -> None:
        """Count a page that holds the block. One without peers shows nothing."""
        for held, sizes, group in (
            (self.folders, site.folders, page.folder),
            (self.layouts, site.layouts, page.layout),
        ):
            if group in held or (sizes[group] > 1 and len(held) < _MOST_GROUPS):
                held[group] = held.get(group, 0) + 1
        if around_a_general_page:
            self.site_kinds |= {page.kind}
        self.has_offers |= page.is_offer
        self.has_subsections |= page.depth > 2

    @property
    def is_site_wide(self) -> bool:
        return len(self.site_kinds) > 1

    def compare(self, site: "Census") -> tuple[Share, int]:
        """Return the block's share of its peers, and the number of those that lack it."""
        in_folders, folder_gap = _held_and_lacking(self.folders, site.folders)
        in_layouts, layout_gap = _held_and_lacking(self.layouts, site.layouts)
        lacking = max(folder_gap, layout_gap)
        if self.is_site_wide or not lacking:
            return Share.ALL, lacking
        if not folder_gap and in_folders >= _SMALLEST_SECTION:
            # A whole folder has it. Only a catalogue's other folders hold the same sort of page.
            is_catalogue = self.has_offers or self.has_subsections
            is_category = is_catalogue and layout_gap >= _SMALLEST_SECTION
            return Share.MOST if is_category else Share.ALL, lacking
        share = min(
            held / (held + gap)
            for held, gap in ((in_folders, folder_gap), (in_layouts, layout_gap))
            if gap
        )
        if share < _NEARLY_ALL:
            return Share.SOME if share <= 0.5 else Share.MANY, lacking
        # The few that lack it count only if they are like the others, unlike a folder's overview.
        return Share.MOST if layout_gap else Share.ALL, lacking


def is_general(page: Profile, start: Profile) -> bool:
    """Tell whether it is a page such as "About" or "Contact", next to the start page."""
    near = page.kind in _SITE_KINDS and page.depth <= start.depth + 1 and not page.is_offer
    return near or page.kind == "home"


def _held_and_lacking(held: Counter[int], sizes: Counter[int]) -> tuple[int, int]:
    return held.total(), sum(sizes[group] for group in held) - held.total()
