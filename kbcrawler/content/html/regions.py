"""Which parts of a page are furniture: each is judged by its markup and by what it holds."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from kbcrawler.content.html.builder import Builder
from kbcrawler.content.html.hints import Hints, region_of_id
from kbcrawler.content.model import Block, Zone
from kbcrawler.content.signs import PRICE, has_fact, is_links, is_menu, is_prose

# Set on an element that an earlier look at the tree has shown to be a region of some kind.
REGION = "data-kb-region"

_BY_TAG = {"nav": "nav", "aside": "aside", "form": "form", "dialog": "dialog", "search": "nav"}
_BY_TAG |= {"main": "main", "article": "article", "header": "banner", "footer": "contentinfo"}
_BY_ROLE = {"navigation": "nav", "menu": "nav", "menubar": "nav", "search": "nav", "form": "form"}
_BY_ROLE |= {"banner": "banner", "contentinfo": "contentinfo", "complementary": "aside"}
_BY_ROLE |= {"dialog": "dialog", "alertdialog": "dialog", "main": "main", "toolbar": "nav"}
_MAX_DEPTH = 24


@dataclass(slots=True)
class Region:
    """An element that may be furniture, and the blocks that came of it."""

    kind: str
    blocks: list[Block]
    controls: int
    fields: int
    in_content: bool
    shape: int
    # The blocks before its first field.
    intro: int


class Regions:
    def __init__(self, builder: Builder, chosen: bool) -> None:
        self.builder = builder
        self.chosen = chosen
        self.found: list[Region] = []
        self.depth = self.forms = self.menus = 0
        self.contents = int(chosen)
        self.controls = self.mains = 0
        # For each field, how many blocks the page had by then.
        self.fields: list[int] = []

    def add_field(self, kind: str | None) -> None:
        self.controls += 1
        if kind not in ("hidden", "submit", "button"):
            self.fields.append(len((self.builder.outer or [self.builder.blocks])[0]))

    def enter(
        self, tag: str, attributes: dict[str, str | None], hints: Hints
    ) -> Callable[[], None] | bool:
        kind = _kind(tag, attributes, hints) if attributes else _BY_TAG.get(tag, "")
        if not kind or self.depth >= _MAX_DEPTH:
            return True
        blocks = self.builder.blocks
        start, controls, fields = len(blocks), self.controls, len(self.fields)
        in_content = self.contents > 0
        self.mains += kind == "main"
        mains = self.mains
        self._count(kind, 1)

        def end() -> None:
            self._count(kind, -1)
            if (
                len(blocks) > start
                and kind != "article"
                and (self.mains == mains or kind == "main")
            ):
                counts = self.controls - controls, len(self.fields) - fields
                intro = self.fields[fields] - start if counts[1] and not self.builder.outer else 0
                self.found.append(
                    Region(kind, blocks[start:], *counts, in_content, hints.shape, intro)
                )

        return end

    def _count(self, kind: str, step: int) -> None:
        self.depth += step
        if kind in ("main", "article"):
            self.contents += step
        elif kind == "form":
            self.forms += step
        elif kind == "nav":
            self.menus += step

    def judge(self) -> list[Block]:
        """The page's blocks with their zones set, less forms, prompts and second copies."""
        blocks = self.builder.blocks
        total = _own_text(blocks)
        dropped: set[int] = set()
        footers = [region for region in self.found if region.kind == "contentinfo"]
        for footer in footers[:-1]:  # each card or quotation may have one
            footer.kind = "footer" if len(footers) == 2 else ""
        alike = Counter((region.kind, region.shape) for region in self.found)
        for region in self.found:
            if _is_part_of_a_card(region, alike[region.kind, region.shape]):
                continue
            if region.kind in ("", "main", "variant") or _holds_the_page(region, total):
                continue
            if _is_prompt(region):
                dropped.update(map(id, _prompt_of(region)))
            if zone := _zone(region):
                for block in region.blocks:
                    block.zone = "chrome" if block.zone == "chrome" else zone
        if not self.chosen:
            _mark_outside([region for region in self.found if region.kind == "main"], blocks, total)
        blocks = [block for block in blocks if id(block) not in dropped]
        return _without_copies([r for r in self.found if r.kind == "variant"], blocks)


def _kind(tag: str, attributes: dict[str, str | None], hints: Hints) -> str:
    hinted = hints.region if tag[0] != "h" or tag == "header" or hints.region == "variant" else ""
    name = attributes.get("id")
    if name and hinted in ("", "variant") and tag in ("div", "ul", "table", "td", "section"):
        titled = tag == "section" or (attributes.get("class") or "").startswith("sect")
        by_id = region_of_id(name)
        hinted = by_id if by_id and (not titled or by_id in ("consent", "footer")) else hinted
    declared = _BY_ROLE.get(attributes.get("role") or "") or _BY_TAG.get(tag, "")
    if declared == "aside" and hints.callout:
        return ""
    if declared != "main" and (REGION in attributes or hinted == "consent"):
        return attributes.get(REGION) or hinted
    return declared or hinted


def _own_text(blocks: list[Block]) -> int:
    return sum([len(b.markdown) for b in blocks if not (b.linked and is_menu(b))])


def _mark_outside(mains: list[Region], blocks: list[Block], total: int) -> None:
    inside = {id(block): block for region in mains for block in region.blocks}
    if not inside or _own_text(list(inside.values())) < total * 0.2:
        return
    for block in blocks:
        if id(block) not in inside and block.zone == "main" and block.level != 1:
            block.zone = "aside"


def _is_part_of_a_card(region: Region, alike: int) -> bool:
    """A page has one header and few sidebars, while a row of cards repeats its markup."""
    if region.kind in ("banner", "header"):
        return alike > 1 and len(region.blocks) < 5 and any(b.level for b in region.blocks)
    return (
        region.kind in ("aside", "footer") and region.in_content and alike > 3 and region.shape > 0
    )


def _holds_the_page(region: Region, total: int) -> bool:
    """A wrapper's class, or a tag that was never closed, says nothing about what is inside."""
    own = _own_text(region.blocks)
    titled = any(block.level == 1 and not is_links(block) for block in region.blocks)
    if region.kind in ("nav", "banner", "contentinfo"):
        return own > total * 0.8 and (titled or own > 1500) and own > 200
    if region.kind in ("consent", "dialog"):
        return (own > total * 0.5 and titled) or own == total
    if region.kind == "menu":
        return titled and own > 200
    if region.kind == "form" and not titled:
        return own > 1500 or (own > total * 0.7 and region.fields <= 2)
    return own > total * (0.3 if titled else 0.7)


def _is_prompt(region: Region) -> bool:
    if region.kind not in ("consent", "signup", "dialog", "form"):
        return False
    size = _own_text(region.blocks)
    if region.kind == "consent":
        if region.in_content:
            return region.controls > 0 and size < 600
        return region.controls > 0 or (size < 600 and any(b.linked for b in region.blocks))
    if region.kind in ("signup", "dialog"):
        return region.fields > 0 and size < 500
    return region.fields > 0 or (region.controls > 0 and size < 200)


def _prompt_of(region: Region) -> list[Block]:
    """A form may also hold a section's text, a product's price or the address beside its fields."""
    blocks = region.blocks
    if region.kind == "consent":
        return blocks
    if region.kind == "form" and region.fields > 2 and any(map(is_prose, blocks[: region.intro])):
        blocks = blocks[region.intro :]
    return [block for block in blocks if not _outlives_a_form(block)]


def _outlives_a_form(block: Block) -> bool:
    text = block.markdown
    long = len(text) > 300 or block.kind in ("table", "code") or block.level == 1
    return long or has_fact(text) or PRICE.search(text) is not None


def _zone(region: Region) -> Zone | None:
    blocks = region.blocks
    match region.kind:
        case "nav":
            return "chrome" if not region.in_content or any(b.linked for b in blocks) else None
        case "banner" | "header" if region.in_content:
            return None
        case "banner":
            return _header_zone(blocks)
        case "header":
            return _header_zone(blocks) if _is_menu(blocks) or all(map(is_menu, blocks)) else None
        case "contentinfo":
            return "aside" if region.in_content else "chrome"
        case "menu":
            return ("aside" if _lists_things(blocks) else "chrome") if _is_menu(blocks) else None
        case "form" | "consent" | "signup":
            return None
    return "aside"


def _is_menu(blocks: list[Block]) -> bool:
    """Links, and at most a few words beside them. A restaurant's menu has prices."""
    rest = [block for block in blocks if not is_menu(block)]
    size = sum(len(block.markdown) for block in rest)
    links = sum(len(block.markdown) for block in blocks) - size
    if any(PRICE.search(block.markdown) or block.kind == "code" for block in rest):
        return False
    if links > size * 1.5:
        return True
    return size < 300 and any(block.linked for block in blocks) and not any(map(is_prose, rest))


def _lists_things(blocks: list[Block]) -> bool:
    """A heading over lines that are no links, as dishes are. Only repetition can remove those."""
    plain = [block for block in blocks if not block.linked]
    lines = sum(block.markdown.count("\n") + 1 for block in plain if not block.level)
    linked = sum(block.linked for block in blocks)
    few_links = linked * 2 < sum(len(block.markdown) for block in plain)
    return few_links and lines > 1 and any(block.level for block in plain)


def _header_zone(blocks: list[Block]) -> Zone | None:
    """A header often holds the page's own title and lead, after the menu."""
    lead = False
    for block in blocks:
        menu = is_menu(block)
        starts = block.kind == "heading" or len(block.markdown) > 80
        lead = lead or (starts and not menu and block.zone == "main")
        if not lead or menu:
            block.zone = "chrome"
    return None


def _without_copies(variants: list[Region], blocks: list[Block]) -> list[Block]:
    """Drops an element made for one screen size if the page has all of its text elsewhere."""
    if not variants:
        return blocks
    position = {id(block): number for number, block in enumerate(blocks)}
    places: dict[str, set[int]] = {}
    for number, block in enumerate(blocks):
        places.setdefault(_text(block), set()).add(number)
    for region in reversed(variants):
        own = {
            position[id(block)]: _text(block)
            for block in region.blocks
            if position.get(id(block)) in places.get(_text(block), ())
        }
        if own and _is_copy(own, places):
            for number, text in own.items():
                places[text].discard(number)
    return [block for number, block in enumerate(blocks) if number in places[_text(block)]]


def _is_copy(own: dict[int, str], places: dict[str, set[int]]) -> bool:
    """A few words are a copy only next to their original: two plans may have the same price."""
    texts = list(own.values())
    if sum(map(len, texts)) < 80:
        near = {*range(min(own) - len(own), max(own) + len(own) + 1)} - own.keys()
        return all(not near.isdisjoint(places[text]) for text in texts)
    return all(any(place not in own for place in places[text]) for text in set(texts))


def _text(block: Block) -> str:
    return f"{block.zone == 'chrome'} {block.markdown[block.level :].lstrip()}"
