"""Finds a page's menus, header, footer, sidebars and forms, by their markup and their text."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise

from selectolax.lexbor import LexborNode

from kbcrawler.content.blocks import Block, Zone, to_markdown
from kbcrawler.content.control_labels import asks_to_subscribe, instructs, names_a_control
from kbcrawler.content.features import has_fact, is_links, is_menu, is_prose, speaks_of_consent
from kbcrawler.html.builder import Builder
from kbcrawler.html.hints import Attributes, Hints, names_an_order, region_of_id
from kbcrawler.text.lexicon import any_word
from kbcrawler.text.money import find_money, has_money
from kbcrawler.text.normalize import digits

# Enough for "Less than" or "and above", and too few for the name of an option beside them.
_LETTERS_OF_BRACKET = 14
_FIGURE = re.compile(r"\d{1,9}(?:[., ]\d{3}(?!\d)){0,3}")
_RANGE = re.compile(rf"[^\n]{{0,6}}(?:[-–—~〜]| {any_word('range_word')} )[^\n]{{0,5}}")
# Set on an element that an earlier look at the tree has shown to be a region of some kind.
REGION = "data-kb-region"
_BY_TAG = {"nav": "nav", "aside": "aside", "form": "form", "dialog": "dialog", "search": "nav"}
_BY_TAG |= {"main": "main", "article": "article", "header": "banner", "footer": "contentinfo"}
REGION_TAGS = frozenset(_BY_TAG)
_BY_ROLE = {"navigation": "nav", "menu": "nav", "menubar": "nav", "search": "nav", "form": "form"}
_BY_ROLE |= {"banner": "banner", "contentinfo": "contentinfo", "complementary": "aside"}
_BY_ROLE |= {"dialog": "dialog", "alertdialog": "dialog", "main": "main", "toolbar": "nav"}
_MENUS = ("nav", "menu", "links")
_MAX_DEPTH = 24
_LEAST_PAGE_HEADING = 3


@dataclass(slots=True)
class Region:
    """An element that may be a menu, a form, a sidebar or the like, with the blocks inside it."""

    kind: str
    blocks: list[Block]
    controls: int
    fields: int
    in_content: bool
    shape: int
    # The blocks before its first field.
    intro: int
    # The element's id.
    name: str
    # Whether it is the form that puts a product in the basket.
    is_order: bool = False
    is_prompt: bool = False


def own_text(blocks: list[Block]) -> int:
    """Count the characters of the blocks that are not menus."""
    return sum([len(b.markdown) for b in blocks if not (b.linked and is_menu(b))])


def is_prompt(region: Region) -> bool:
    """Tell whether a region asks the visitor for something: consent, an address or a message."""
    if region.kind not in ("consent", "signup", "dialog", "form"):
        return False
    size = own_text(region.blocks)
    if region.kind == "consent":
        if region.in_content:
            return region.controls > 0 and size < 600
        linked = size < 600 and any(block.linked for block in region.blocks)
        return region.controls > 0 or (linked and speaks_of_consent(to_markdown(region.blocks)))
    if region.kind in ("signup", "dialog"):
        return region.fields > 0 and size < 500
    return region.fields > 0 or (region.controls > 0 and size < 200)


def sift_prompt(region: Region) -> list[Block]:
    """Return the blocks of a prompt to drop, and put its statements in the zone "form".

    A form may also hold a section's text, a price or an address, which stay as they are. A
    statement such as "We reply within a day." is kept once for the site.
    """
    blocks = region.blocks
    if region.kind == "consent":
        return blocks
    if region.kind == "form" and region.fields > 2 and any(map(is_prose, blocks[: region.intro])):
        blocks = blocks[region.intro :]
    blocks = [block for block in blocks if not _outlives_a_form(block)]
    if region.kind == "dialog" or (region.fields < 3 and asks_to_subscribe(to_markdown(blocks))):
        return blocks
    kept = {id(block) for block in blocks if _states(block)}
    if region.is_order or not region.fields:
        kept |= {id(block) for block in blocks if _is_a_state(block, region)}
    kept |= {id(title) for title, text in pairwise(blocks) if title.level and id(text) in kept}
    for block in blocks:
        if id(block) in kept and block.zone != "chrome":
            block.zone = "form"
    return [block for block in blocks if id(block) not in kept]


def _brackets(blocks: list[Block]) -> list[Block]:
    """The choices of a question such as "Your budget?", which would read as prices.

    Each range begins where the one before it ends, and none has a name.
    """
    found = []
    for is_amount, group in groupby(blocks, _is_bare_amount):
        run = list(group)
        if is_amount and _are_chained_ranges(to_markdown(run)):
            found += run
    return found


def _are_chained_ranges(text: str) -> bool:
    # For each gap between two figures: "-" inside a range, and "=" where the two meet.
    gaps = ""
    for low, high in pairwise(_FIGURE.finditer(text)):
        meets = 0 <= int(digits(high[0])) - int(digits(low[0])) <= 1
        gaps += "-" if _RANGE.fullmatch(text, low.end(), high.start()) else "=" if meets else " "
    return "=-=" in gaps or "-=-" in gaps


def _is_bare_amount(block: Block) -> bool:
    text = block.markdown
    amounts = len(find_money(text)) if block.kind in ("paragraph", "list") else 0
    return amounts > 0 and sum(map(str.isalpha, text)) <= _LETTERS_OF_BRACKET * amounts


def _outlives_a_form(block: Block) -> bool:
    text = block.markdown
    long = len(text) > 300 or block.kind in ("table", "code") or block.level == 1
    return long or has_fact(text) or has_money(text)


def _is_a_state(block: Block, form: Region) -> bool:
    """Such as "Out of stock". One word above the first field is that field's label."""
    text = block.markdown.strip("*")
    if block.kind != "paragraph" or block.linked or text.endswith(("?", ":", " ", "…", "...")):
        return False
    is_label = " " not in text and form.intro > 0 and block is form.blocks[form.intro - 1]
    return form.kind == "form" and not (is_label or instructs(text) or names_a_control(text))


def _states(block: Block) -> bool:
    text = block.markdown
    if block.kind == "list" and not block.linked:
        phrases = all(line.count(" ") > 2 for line in text.split("\n"))
        return phrases and "?" not in text and "*" not in text and not instructs(text)
    if block.kind != "paragraph" or is_links(block) or text.endswith(("?", ":", " *", "…", "...")):
        return False
    ends = text.rstrip("*").endswith(".")
    sentence = text.count(" ") >= (2 if ends else 7) and (ends or not block.linked)
    return sentence and not instructs(text)


class Regions:
    """Collects a page's regions while it is walked, and then sets each block's zone."""

    def __init__(self, builder: Builder, chosen: bool) -> None:
        self.builder = builder
        self.chosen = chosen
        self.found: list[Region] = []
        self.depth = self.forms = self.menus = 0
        self.contents = int(chosen)
        self.controls = self.mains = 0
        # For each field, how many blocks the page had by then.
        self.fields: list[int] = []
        # By id, the blocks of the menus, once the regions are judged.
        self.in_menus: set[int] = set()

    def add_field(self, kind: str | None) -> None:
        """Count a form field with this `type` attribute."""
        self.controls += 1
        if kind not in ("hidden", "submit", "button"):
            self.fields.append(len((self.builder.outer or [self.builder.blocks])[0]))

    def enter(
        self, node: LexborNode, tag: str, attributes: Attributes, hints: Hints
    ) -> Callable[[], None] | bool:
        """Open a region if the element is one. Return the function that closes it, or True."""
        kind = region_kind(tag, attributes, hints) if attributes else _BY_TAG.get(tag, "")
        if not kind or self.depth >= _MAX_DEPTH:
            return True
        if kind == "banner" and node.parent is not None and node.parent.tag == "section":
            kind = "header"  # the section's, unless it is a menu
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
                name = attributes.get("id") or ""
                region = Region(kind, blocks[start:], *counts, in_content, hints.shape, intro, name)
                region.is_order = kind == "form" and names_an_order(attributes)
                if kind == "menu" and "breadcrumb" in (attributes.get("class") or "").lower():
                    # A theme's banner bears this name too, and has the page's heading in it.
                    region.blocks = [x for x in region.blocks if not _is_page_heading(x)]
                self.found += [region] if region.blocks else []

        return end

    def _count(self, kind: str, step: int) -> None:
        self.depth += step
        if kind in ("main", "article"):
            self.contents += step
        elif kind == "form":
            self.forms += step
        elif kind == "nav":
            self.menus += step

    def consent_blocks(self) -> list[Block]:
        """List the blocks of the page's cookie banners."""
        banners = (x for x in self.found if x.kind == "consent" and x.is_prompt)
        return [block for region in banners for block in region.blocks]

    def judge(self) -> list[Block]:
        """Return the page's blocks with their zones set, less forms, prompts and second copies."""
        blocks = self.builder.blocks
        total = own_text(blocks)
        forms = (region for region in self.found if region.kind == "form" and not region.is_order)
        dropped = {id(block) for form in forms for block in _brackets(form.blocks)}
        footers = [region for region in self.found if region.kind == "contentinfo"]
        for footer in footers[:-1]:  # each card or quotation may have one
            footer.kind = "footer" if len(footers) == 2 else ""
        has_main = any(region.kind == "main" for region in self.found)
        alike = Counter((region.kind, region.shape) for region in self.found)
        for region in self.found:
            if _is_part_of_a_card(region, alike[region.kind, region.shape]):
                continue
            if region.kind in ("", "main", "variant") or _holds_the_page(region, total, has_main):
                continue
            if _is_a_topic(region):
                continue
            region.is_prompt = is_prompt(region)
            if region.is_prompt:
                dropped.update(map(id, sift_prompt(region)))
            if zone := _zone(region):
                for block in region.blocks:
                    if zone == "chrome" or block.zone == "main":
                        block.zone = zone
                if zone == "chrome" and region.kind in _MENUS:
                    self.in_menus.update(map(id, region.blocks))
        if not self.chosen:
            _mark_outside([region for region in self.found if region.kind == "main"], blocks, total)
        blocks = [block for block in blocks if id(block) not in dropped]
        return _without_copies([r for r in self.found if r.kind == "variant"], blocks)


def region_kind(tag: str, attributes: Attributes, hints: Hints) -> str:
    """Return the kind of region that an element's tag, role or names suggest, or ""."""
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


def _is_page_heading(block: Block) -> bool:
    return 0 < block.level <= _LEAST_PAGE_HEADING and not block.linked


def _mark_outside(mains: list[Region], blocks: list[Block], total: int) -> None:
    inside = {id(block): block for region in mains for block in region.blocks}
    if not inside or own_text(list(inside.values())) < total * 0.2:
        return
    for block in blocks:
        if id(block) not in inside and block.zone == "main" and block.level != 1:
            block.zone = "aside"


def _is_part_of_a_card(region: Region, alike: int) -> bool:
    """A page has one header and few sidebars, while a row of cards repeats its markup."""
    if region.kind in ("banner", "header"):
        is_title = any(b.level for b in region.blocks) or (
            alike > 2 and not any(b.linked for b in region.blocks)
        )
        return alike > 1 and len(region.blocks) < 5 and is_title
    return (
        region.kind in ("aside", "footer") and region.in_content and alike > 3 and region.shape > 0
    )


def _is_a_topic(region: Region) -> bool:
    """A section on cookies or pagination, whose id is made from its heading."""
    if region.kind not in ("consent", "menu", "links") or region.controls or not region.name:
        return False
    heading, *text = region.blocks
    named = "".join(filter(str.isalpha, region.name.lower()))
    titled = heading.level and named in "".join(filter(str.isalpha, heading.markdown.lower()))
    return bool(titled) and any(b.kind == "code" or b.markdown.endswith(".") for b in text)


def _holds_the_page(region: Region, total: int, has_main: bool) -> bool:
    """A wrapper's class, or a tag that was never closed, says nothing about what is inside."""
    titled = any(block.level == 1 and not is_links(block) for block in region.blocks)
    if region.kind in ("menu", "links"):
        return titled and own_text(region.blocks) > 200
    if region.kind == "contentinfo" and has_main and not (titled or region.in_content):
        return False  # a builder's footer has a copy for each screen, and may outweigh the page
    own = own_text(region.blocks)
    if region.kind in ("nav", "banner", "contentinfo"):
        return own > total * 0.8 and (titled or own > 1500) and own > 200
    if region.kind in ("consent", "dialog"):
        return (own > total * 0.5 and titled) or own == total
    if region.kind == "form" and not titled:
        return own > 1500 or (own > total * 0.7 and region.fields <= 2)
    return own > total * (0.3 if titled else 0.7)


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
        case "menu" | "links" if all(block.zone == "chrome" for block in blocks):
            return "chrome"
        case "menu" | "links":
            return _menu_zone(blocks, vague=region.kind == "links")
        case "form" | "consent" | "signup":
            return None
    return "aside"


def _menu_zone(blocks: list[Block], vague: bool) -> Zone | None:
    if not _is_menu(blocks) or (vague and _is_price_list(blocks)):
        return None
    if _lists_things(blocks) or (vague and _says_more_than_links(blocks)):
        return "aside"
    return "chrome"


def _is_menu(blocks: list[Block]) -> bool:
    """Links, and at most a few words beside them. A restaurant's menu has prices."""
    rest = [block for block in blocks if not is_menu(block)]
    size = sum(len(block.markdown) for block in rest)
    links = sum(len(block.markdown) for block in blocks) - size
    if any(has_money(block.markdown) or block.kind == "code" for block in rest):
        return False
    if links > size * 1.5:
        return True
    return size < 300 and any(block.linked for block in blocks) and not any(map(is_prose, rest))


def _says_more_than_links(blocks: list[Block]) -> bool:
    """Words beside the links, such as a role, a duration or a review, and not only above them."""
    if sum(block.linked - len(block.markdown) * 0.6 for block in blocks) >= 0:
        return False
    return any(not b.level and b.zone != "chrome" and not is_links(b) for b in blocks)


def _is_price_list(blocks: list[Block]) -> bool:
    """A shop's menu may name a price here and there, but not on each line."""
    text = to_markdown(blocks[:50])[:2000]
    return len(find_money(text)) >= max(2, len(text) / 60)


def _lists_things(blocks: list[Block]) -> bool:
    """A heading over lines that are no links, as dishes are. Only repetition can remove those."""
    plain = [block for block in blocks if not block.linked]
    lines = sum(block.markdown.count("\n") + 1 for block in plain if not block.level)
    linked = sum(block.linked for block in blocks)
    few_links = linked * 2 < sum(len(block.markdown) for block in plain)
    return few_links and lines > 1 and any(block.level for block in plain)


def _header_zone(blocks: list[Block]) -> Zone | None:
    """A header often holds the page's own title and lead, after the menu.

    With no link or contact in it, it may be this page's alone: only repetition can tell.
    """
    of_the_site = any(block.linked or has_fact(block.markdown[:300]) for block in blocks)
    lead = False
    for block in blocks:
        menu = is_menu(block)
        starts = block.kind == "heading" or len(block.markdown) > 80
        lead = lead or (starts and not menu and block.zone == "main")
        if of_the_site and (not lead or menu):
            block.zone = "chrome"
        elif not lead and block.zone == "main":
            block.zone = "aside"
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
