"""Cleans a page: removes the site's template and teasers, and says why a page is left empty."""

from dataclasses import replace
from itertools import groupby, takewhile

from kbcrawler.content.blocks import Block, CleanPage, ExtractedPage, to_markdown
from kbcrawler.content.chrome import chrome_facts, lasting
from kbcrawler.content.features import (
    IMAGE,
    has_fact,
    has_fact_or_target,
    heading_text,
    is_cut_short,
    is_links,
    is_menu,
    is_prose,
    is_remark,
    is_statement,
    is_title,
    mentions_consent,
    names_the_next,
    says_closed,
)
from kbcrawler.content.kinds import is_archive
from kbcrawler.content.opening_hours import Schedule, keyed_by_schedule, page_schedules
from kbcrawler.content.volatile import is_stamp
from kbcrawler.refine.page_notes import find_notes, is_label
from kbcrawler.refine.promotions import (
    find_grids,
    has_related_title,
    is_related_grid,
    without_cards,
)
from kbcrawler.refine.template import (
    Reach,
    Repeat,
    Template,
    content_span,
    placed_key,
    title_block,
)
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money

# On these kinds of page, cards that lead to other pages are the content.
_HAVE_OWN_CARDS = ("home", "listing", "docs", "team", "pricing", "services")
_SHORTEST_INDEX = 400
_LINKS_ARE_CONTENT = ("team", "services", "pricing", "contact", "about", "careers", "product")
# In tokens: a repeated run this short is a label or a value, and a page this short has no body.
_LABELS = 25
_BARE = 40
# In pages: fewer with one heading are the variants of a product, or the parts of an article.
_BOOK = 10


def why_empty(page: ExtractedPage, blocks: list[Block]) -> str | None:
    """Return why a page gives no chunks, or None. `blocks` are what the template left of it."""
    text = [block for block in blocks if block.kind != "heading"]
    titles = to_markdown(blocks) if not text else ""
    states = len(blocks) > 1 or titles.count(" ") > 7 or has_money(titles) or has_fact(titles)
    states = states or (not text and any(map(says_closed, blocks)))
    if not text and (not states or page.kind == "listing"):
        return "it has no text of its own"
    if (
        page.kind in ("listing", "docs", "page")
        and ANY_LANGUAGE.contains("index", page.title)
        and _is_index(text)
    ):
        of_dealers = page.kind == "page" and has_fact(to_markdown(text)[:2000])
        return None if of_dealers else "it only lists other pages"
    if page.kind == "listing":
        if is_archive(page.url):  # what follows the first linked title is those pages' excerpts
            first = next((b for b in blocks if b.kind == "heading" and is_links(b)), None)
            text = [*takewhile(lambda b: b is not first, blocks), *filter(_has_price, text)]
        return None if any(map(_is_original, text)) else "it only lists other pages"
    if page.kind in _LINKS_ARE_CONTENT or not text:
        return None
    if all(is_menu(block) and not has_fact(block.markdown[:1000]) for block in text):
        return "it only lists other pages"
    return None


def _is_index(text: list[Block]) -> bool:
    """Links under their initials. A page on `CREATE INDEX` or a price index says more."""
    size = sum(len(block.markdown) for block in text)
    if size < _SHORTEST_INDEX or any(block.kind == "code" for block in text):
        return False
    said = sum(len(block.markdown) for block in text if _is_original(block))
    linked = sum(block.linked for block in text)
    return said < size * 0.05 and linked > size * (0.7 if said else 0.45)


def _is_original(block: Block) -> bool:
    """On a page of tags, archives or search results: what is neither a link nor a teaser."""
    text = block.markdown
    teaser = block.linked > len(text) * 0.3 or is_cut_short(text)
    return (not teaser and is_prose(block) and len(text) > 100) or _has_price(block)


def _has_price(block: Block) -> bool:
    return len(block.markdown) < 100 and has_money(block.markdown)


def clean_page(page: ExtractedPage, template: Template) -> CleanPage:
    """Remove the site's template from a page, but for what this page keeps for the whole site."""
    if page.kind == "not-found":
        return CleanPage(empty="it only says that the page was not found")
    schedules = page_schedules(page)
    page = replace(page, blocks=keyed_by_schedule(page.blocks, schedules))
    notes = find_notes(page, template)
    hours = {n for s in schedules if _keeps_schedule(page, s, notes, template) for n in s.lines}
    labels = {n - 1 for n in notes if n and is_label(page.blocks[n - 1], page.blocks[n])}
    for number in notes:
        page.blocks[number] = replace(page.blocks[number], is_note=True)
    needed = {id(page.blocks[number]) for number in notes | hours | labels}
    body = [block for block in page.blocks if block.zone != "chrome"]
    body = _without_teasers(page, body, template)
    repeats = [repeat_of(block, template) for block in body]
    blocks = _without_template(page, body, repeats, needed) if any(repeats) else body
    empty = why_empty(page, blocks)
    chrome = [
        block
        for block in page.blocks
        if block.zone == "chrome" and (id(block) in needed or _is_kept_here(page, block, template))
    ]
    facts = []
    if chrome:
        wide = {b.key for b in chrome if b.is_note or _is_site_wide(page, b, template)}
        facts = chrome_facts(chrome, [] if empty else blocks, page.language, wide)
    if empty and not (facts and _keeps_for_the_site(page, chrome, template)):
        return CleanPage(empty=empty)
    return CleanPage(facts if empty else blocks + facts, title=_title(page, blocks, template))


def _without_teasers(page: ExtractedPage, body: list[Block], template: Template) -> list[Block]:
    """Drop related products and posts, and below a page's text the cards that another keeps."""
    if page.kind in _HAVE_OWN_CARDS:
        return body
    cards: list[range] = []
    text = next((n for n, block in enumerate(body) if is_prose(block) and not block.linked), None)
    for grid in find_grids(body):
        if is_related_grid(page, body, grid):
            cards += grid
        elif text is not None and text < grid[0].start:
            copies = [c for c in grid if all(_is_teaser(page, body[n], template) for n in c)]
            # Half of a list of services would mislead, but half of some suggestions does not.
            if len(copies) == len(grid) or has_related_title(body, grid):
                cards += copies
    return without_cards(body, cards)


def _is_teaser(page: ExtractedPage, block: Block, template: Template) -> bool:
    repeat = template.repeats.get(placed_key(block))
    return repeat is not None and repeat.pages > 2 and repeat.keeper not in ("", page.url)


def _is_kept_here(page: ExtractedPage, block: Block, template: Template) -> bool:
    repeat = repeat_of(block, template)
    return repeat is None or repeat.keeper == page.url


def _keeps_schedule(
    page: ExtractedPage, schedule: Schedule, notes: set[int], template: Template
) -> bool:
    """Opening hours are kept whole or not at all: a day that is missing reads as a closed one."""
    is_own = _is_kept_here(page, page.blocks[schedule.times.start], template)
    return is_own or not notes.isdisjoint(range(schedule.times.start, schedule.lines.stop))


def _is_site_wide(page: ExtractedPage, block: Block, template: Template) -> bool:
    repeat = repeat_of(block, template)
    return repeat.reach >= Reach.SECTION if repeat else page.url == template.facts_page


def _title(page: ExtractedPage, blocks: list[Block], template: Template) -> str:
    """Where a site gives its pages one title, the first heading tells them apart."""
    repeat = template.repeats.get(title_block(page).key)
    if repeat is None or not _is_a_name_for_many(repeat) or page.kind == "home":
        return page.title
    headings = [block for block in blocks[:5] if block.level and block.zone == "main"]
    own = [block for block in headings[:2] if block.key not in template.repeats] or headings
    return heading_text(own[0]) if own else page.title


def _is_a_name_for_many(repeat: Repeat) -> bool:
    """The name of the site, or of one of its books."""
    return repeat.reach >= Reach.SITE or (repeat.reach == Reach.SECTION and repeat.pages >= _BOOK)


def repeat_of(block: Block, template: Template) -> Repeat | None:
    """Return what the template knows of a block, or None if the block is the page's own."""
    anywhere = template.repeats.get(block.key)
    if anywhere is None:
        return None
    here = template.repeats.get(placed_key(block))
    if here is not None and here.reach:
        return anywhere if anywhere.reach else here
    # The contact page's address is its own, though every page's footer has the same line.
    if not anywhere.reach or block.kind == "heading" or has_fact(block.markdown):
        return None
    return anywhere


def _keeps_for_the_site(page: ExtractedPage, chrome: list[Block], template: Template) -> bool:
    return page.url == template.facts_page or any(repeat_of(block, template) for block in chrome)


def _without_template(
    page: ExtractedPage, body: list[Block], repeats: list[Repeat | None], needed: set[int]
) -> list[Block]:
    """`needed` has the `id` of each block that stays however often it repeats."""
    span = content_span(body, map(bool, repeats))
    bare = sum(body[number].tokens for number in span if not repeats[number]) < _BARE
    kept: list[Block | None] = list(body)
    for shared, group in groupby(range(len(body)), lambda number: bool(repeats[number])):
        if not shared:
            continue
        numbers = list(group)
        run = [body[number] for number in numbers]
        short = sum(block.tokens for block in run) < _LABELS
        informs = any(block.zone in ("main", "form") or _informs(block) for block in run)
        last_step = (
            _last_step(body, repeats, span) if page.kind == "docs" and span.stop in numbers else -1
        )
        for number in numbers:
            block, repeat = body[number], repeats[number]
            assert repeat is not None
            if block.kind == "heading":
                continue
            if id(block) in needed:
                kept[number] = lasting(block)
                continue
            if (
                _has_a_part(body, number, repeat, span, short)
                or _qualifies(page, number, block, repeat, span)
                or number <= last_step
                or (bare and _is_body(block, number, repeat, span))
            ):
                continue
            once = repeat.keeper == page.url and not _is_site_menu(block, repeat)
            once = once and (informs or (repeat.reach >= Reach.SECTION and is_remark(block)))
            kept[number] = lasting(block) if once else None
        for number in numbers[:-1]:
            repeat = repeats[number + 1]
            is_kept_once = kept[number + 1] and repeat and repeat.keeper == page.url
            if is_kept_once and not kept[number] and names_the_next(body, number):
                kept[number] = lasting(body[number])
    return _without_idle_headings(page, kept, repeats)


def _has_a_part(body: list[Block], number: int, repeat: Repeat, span: range, short: bool) -> bool:
    """Whether the page's own text needs this repeated block: as a label, a value or a step."""
    block = body[number]
    text = block.markdown
    if block.zone == "form":
        return False
    if block.zone != "main":
        says = is_title(block) or is_prose(block) or any(map(str.isdigit, text))
        return says and number in span and repeat.reach == Reach.EDGE and not block.linked
    if number not in span:
        return bool(span) and _continues(body, number, repeat, span)
    if repeat.reach == Reach.EDGE or block.kind == "code":
        return True
    if is_menu(block) or is_stamp(text) or text.startswith(IMAGE):
        return False
    if is_title(block):
        return short or not is_title(body[number + 1])
    value = block.tokens < 12 and any(map(str.isdigit, text)) and not has_fact(text)
    return value or (short and (repeat.reach < Reach.SITE or body[number + 1].tokens < 12))


def _continues(body: list[Block], number: int, repeat: Repeat, span: range) -> bool:
    """A page may begin with a label, and end with a price, a duration or a command."""
    block = body[number]
    text = block.markdown
    if number in (span.stop, span.start - 1) and block.tokens < 12 and has_money(text):
        return True
    if number < span.start:
        return number == span.start - 1 and text.endswith((":", ":**"))
    if repeat.reach == Reach.EVERYWHERE or number > span.stop + 3 or is_menu(block):
        return False
    if block.kind == "code":
        return True
    together = all(other.slot == block.slot for other in body[span.stop - 1 : number])
    figure = block.tokens < _LABELS and any(map(str.isdigit, text))
    return together and figure and lasting(block) is block and not has_fact(text)


def _qualifies(page: ExtractedPage, number: int, block: Block, repeat: Repeat, span: range) -> bool:
    """In a manual, "Deprecated" or a warning says something of its place, however common it is."""
    if page.kind != "docs" or number not in span or block.zone != "main":
        return False
    if block.markdown.count("\n") > 1 and is_menu(block):
        return False
    return repeat.reach < Reach.EVERYWHERE and not is_stamp(block.markdown)


def _last_step(body: list[Block], repeats: list[Repeat | None], span: range) -> int:
    """Pages of a manual may end with the same steps or arguments. Half of those would mislead."""
    last = -1
    for number in range(span.stop, len(body) if span else 0):
        block, repeat = body[number], repeats[number]
        if repeat is None or block.zone != "main" or is_menu(block):
            break
        limit = Reach.SITE if block.kind == "code" else Reach.EDGE
        if block.kind in ("code", "list", "table") and repeat.reach <= limit:
            last = number
    return last


def _is_body(block: Block, number: int, repeat: Repeat, span: range) -> bool:
    """Variants of a product have a name and a price of their own, and one description."""
    limit = Reach.SITE if len(block.markdown) > 200 and is_prose(block) else Reach.SECTION
    shared_by_some = repeat.reach <= limit
    return shared_by_some and block.zone == "main" and number >= span.start and not is_menu(block)


def _informs(block: Block) -> bool:
    text = block.markdown
    if mentions_consent(block):
        return False
    stated = block.kind in ("table", "code", "list") or has_money(text)
    return bool(stated) or is_statement(block) or has_fact_or_target(text)


def _is_site_menu(block: Block, repeat: Repeat) -> bool:
    text = block.markdown
    if repeat.reach < Reach.SITE:
        return False
    phrase = block.kind == "paragraph" and text.count(" ") > 4 and text[1:].islower()
    # The item for the page that is open is often no link.
    menu = is_menu(block) or (block.linked > len(text) * 0.6 and not is_prose(block))
    return text.startswith(IMAGE) or (menu and not phrase and not has_fact(text))


def _without_idle_headings(
    page: ExtractedPage, kept: list[Block | None], repeats: list[Repeat | None]
) -> list[Block]:
    """A repeated heading stays if something is left under it, as under "Summary"."""
    blocks: list[Block] = []
    for number in reversed(range(len(kept))):
        block, repeat = kept[number], repeats[number]
        if block is None:
            continue
        titles_fields = block.zone == "form" and block.level and not block.is_note
        if titles_fields and not (blocks and blocks[-1].zone == "form"):
            continue
        may_be_idle = is_title(block) and not block.is_note
        if repeat and may_be_idle and block.markdown[block.level + 1 :] != page.title:
            after = blocks[-1] if blocks else None
            parted = number + 1 < len(kept) and kept[number + 1] is None
            motto = repeat.keeper == page.url and block.markdown.count(" ") > 5 and not block.linked
            if _is_idle(block, after, parted, repeat) and not (motto and block.zone == "main"):
                continue
        blocks.append(block)
    return blocks[::-1]


def _is_idle(title: Block, after: Block | None, parted: bool, repeat: Repeat) -> bool:
    if after is None or 0 < after.level <= (title.level or 7):
        return True
    leaves_aside = title.zone == "aside" and after.zone == "main" and title.level > 2
    if leaves_aside or (parted and not title.zone == after.zone == "main"):
        return True
    is_site_name = _is_a_name_for_many(repeat) and title.level == 1
    return is_site_name and bool(after.level or title.linked)
