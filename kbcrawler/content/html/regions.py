"""Which parts of a page are furniture: each is judged by its markup and by what it holds."""

from dataclasses import dataclass

from kbcrawler.content.html.hints import Hints
from kbcrawler.content.model import Block, Zone
from kbcrawler.content.signs import PRICE, has_fact, is_links

_BY_TAG = {"nav": "nav", "aside": "aside", "form": "form", "dialog": "dialog", "search": "nav"}
_BY_TAG |= {"main": "main", "header": "banner", "footer": "contentinfo"}
_BY_ROLE = {"navigation": "nav", "menu": "nav", "menubar": "nav", "search": "nav", "form": "form"}
_BY_ROLE |= {"banner": "banner", "contentinfo": "contentinfo", "complementary": "aside"}
_BY_ROLE |= {"dialog": "dialog", "alertdialog": "dialog", "main": "main", "toolbar": "nav"}


@dataclass(slots=True)
class Region:
    """An element that may be furniture, and the blocks that came of it."""

    kind: str
    blocks: list[Block]
    controls: int
    fields: int
    in_content: bool


def region_kind(tag: str, role: str | None, names: Hints, by_id: Hints) -> str:
    hinted = names.region or by_id.region
    declared = _BY_ROLE.get(role or "") or _BY_TAG.get(tag)
    if "consent" in (names.region, by_id.region) and declared != "main":
        return "consent"
    return declared or hinted


def judge(regions: list[Region], blocks: list[Block]) -> list[Block]:
    """The page's blocks with their zones set, and without forms and consent prompts."""
    total = _own_text(blocks)
    dropped: set[int] = set()
    for region in regions:
        if region.kind == "main":
            _mark_outside(region, regions, blocks, total)
        elif _holds_the_page(region, total):
            continue
        elif _is_prompt(region):
            dropped.update(id(block) for block in region.blocks if not _outlives(region, block))
        elif zone := _zone(region):
            for block in region.blocks:
                if block.zone != "chrome":
                    block.zone = zone
    return [block for block in blocks if id(block) not in dropped]


def _own_text(blocks: list[Block]) -> int:
    return sum(len(block.markdown) - block.linked for block in blocks if not is_links(block))


def _mark_outside(main: Region, regions: list[Region], blocks: list[Block], total: int) -> None:
    if main is not next(region for region in regions if region.kind == "main"):
        return
    inside = {id(b): b for region in regions if region.kind == "main" for b in region.blocks}
    if _own_text(list(inside.values())) < total * 0.2:
        return
    for block in blocks:
        if id(block) not in inside and block.zone == "main" and block.level != 1:
            block.zone = "aside"


def _holds_the_page(region: Region, total: int) -> bool:
    """A wrapper's class, or a tag that was never closed, says nothing about what is inside."""
    own = _own_text(region.blocks)
    titled = any(block.level == 1 and not is_links(block) for block in region.blocks)
    if region.kind in ("nav", "banner", "contentinfo"):
        return own > total * 0.8 and (titled or own > 1500) and own > 200
    if region.kind in ("consent", "dialog"):
        return own > total * 0.5 and titled
    return own > total * (0.3 if titled else 0.7)


def _is_prompt(region: Region) -> bool:
    if region.kind == "consent":
        return bool(region.controls or any(block.linked for block in region.blocks)) and (
            not region.in_content or (region.controls > 0 and _own_text(region.blocks) < 600)
        )
    if region.kind in ("signup", "dialog"):
        return region.fields > 0 and _own_text(region.blocks) < 500
    return region.kind == "form" and region.fields > 0


def _outlives(region: Region, block: Block) -> bool:
    """A form may hold a product's price or description, or the address beside its fields."""
    if region.kind != "form":
        return False
    text = block.markdown
    long = len(text) > 250 or block.kind in ("table", "code") or block.level == 1
    return long or has_fact(text) or PRICE.search(text) is not None


def _zone(region: Region) -> Zone | None:
    blocks = region.blocks
    text = sum(len(block.markdown) for block in blocks if block.kind != "heading")
    links = sum(len(b.markdown) for b in blocks if b.kind != "heading" and is_links(b))
    linked = sum(block.linked for block in blocks)
    match region.kind:
        case "nav":
            return "chrome" if linked or not region.in_content else None
        case "banner" | "header" if region.in_content:
            return None
        case "banner":
            return _header_zone(blocks)
        case "contentinfo":
            return "aside" if region.in_content else "chrome"
        case "menu":
            mostly = links > text * 0.6 or (linked and _own_text(blocks) < 150)
            return "chrome" if mostly else None
        case "header":
            return _header_zone(blocks) if links > text * 0.5 else None
        case "form" | "consent" | "signup":
            return None
    return "aside"


def _header_zone(blocks: list[Block]) -> Zone | None:
    """A header often holds the page's own title and lead, after the menu."""
    lead = False
    for block in blocks:
        prose = not is_links(block) and (block.kind == "heading" or len(block.markdown) > 80)
        lead = lead or (prose and block.zone == "main")
        if not lead or is_links(block):
            block.zone = "chrome"
    return None
