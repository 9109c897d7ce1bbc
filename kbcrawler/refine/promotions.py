"""Finds the parts of a page that promote something else: teaser cards and calls to action."""

from collections.abc import Iterator

from kbcrawler.content.blocks import Block, ExtractedPage
from kbcrawler.content.features import heading_text, is_cut_short, is_links, is_menu, is_prose
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money
from kbcrawler.text.sentences import is_question

# In blocks: a card has a title, and perhaps an excerpt, a price, a rating and some badges.
_LONGEST_CARD = 10
# In characters: a longer block is the page's own text.
_LONGEST_TEASER = 400
_LONGEST_TITLE = 150
_LONGEST_PRICE = 60
# In blocks: a call to action is a heading and a line or two.
_LONGEST_CALL = 3

Grid = list[range]


def find_grids(blocks: list[Block]) -> Iterator[Grid]:
    """Yield each row of two or more cards that have the same markup and a link for a title."""
    start = floor = 0
    while start < len(blocks):
        titles = [start]
        while _is_card_title(blocks[start]) and (after := _next_title(blocks, titles[-1])):
            titles.append(after)
        cards = list(map(range, titles, titles[1:]))
        if any(len(card) > 1 for card in cards):
            slots = {block.slot for block in blocks[start : titles[-1]]}
            longest = max(map(len, cards))
            end = titles[-1] + 1
            while end < min(len(blocks), titles[-1] + longest) and _fits(blocks[end], slots):
                end += 1
            # What the last card lacks below its title, each card has above it: a badge or a date.
            lead = 0
            while lead < longest - (end - titles[-1]) and start - lead > floor:
                if not _fits(blocks[start - lead - 1], slots - {blocks[start].slot}):
                    break
                lead += 1
            starts = [title - lead for title in titles]
            yield list(map(range, starts, [*starts[1:], end]))
            start = floor = end
        else:
            start = titles[-1] + 1


def _is_card_title(block: Block) -> bool:
    is_line = block.kind in ("heading", "paragraph") and len(block.markdown) < _LONGEST_TITLE
    return is_line and block.level != 1 and is_links(block)


def _next_title(blocks: list[Block], number: int) -> int | None:
    title = blocks[number]
    for after, block in enumerate(blocks[number + 1 : number + 1 + _LONGEST_CARD], number + 1):
        if (block.slot, block.level) == (title.slot, title.level) and _is_card_title(block):
            return after
        if not _fits(block, {block.slot}) or block.zone != title.zone:
            break
    return None


def _fits(block: Block, slots: set[int]) -> bool:
    is_line = block.kind in ("paragraph", "list") or (block.level > 1 and block.linked > 0)
    return is_line and block.slot in slots and len(block.markdown) < _LONGEST_TEASER


def is_price(block: Block) -> bool:
    """Tell whether a block is a price with a few words at most."""
    return len(block.markdown) < _LONGEST_PRICE and has_money(block.markdown)


def has_related_title(blocks: list[Block], grid: Grid) -> bool:
    """Tell whether a heading such as "You may also like" stands over the cards."""
    above = blocks[max(0, grid[0].start - _LONGEST_CALL) : grid[0].start]
    return any(b.level > 1 and ANY_LANGUAGE.contains("related_title", b.markdown) for b in above)


def is_related_grid(page: ExtractedPage, blocks: list[Block], grid: Grid) -> bool:
    """Tell whether cards recommend other products or posts below the page's own one."""
    if page.kind not in ("product", "post"):
        return False
    if has_related_title(blocks, grid):  # but a post may review "Similar tools" in its own words
        return not any(_is_own_prose(blocks[number]) for card in grid for number in card)
    above = blocks[: grid[0].start]
    # A category's page has no price above its first card.
    title = next((n for n, block in enumerate(above) if block.level == 1), len(above))
    has_own_price = any(is_price(block) and not block.linked for block in above[title:])
    are_priced = all(any(is_price(blocks[number]) for number in card) for card in grid)
    return page.kind == "product" and has_own_price and are_priced and any(map(is_prose, above))


def _is_own_prose(block: Block) -> bool:
    return is_prose(block) and not block.linked and not is_cut_short(block.markdown)


def without_cards(blocks: list[Block], cards: list[range]) -> list[Block]:
    """Remove cards, and the heading above them if nothing else is left under it."""
    dropped = {number for card in cards for number in card}
    for card in cards:
        after = card.stop
        while card.start - 1 not in dropped and after in dropped:
            after += 1
        heading = blocks[card.start - 1]
        if card.start and heading.level > 1 and (after == len(blocks) or blocks[after].level):
            is_subheading = after < len(blocks) and blocks[after].level > heading.level
            dropped.update(() if is_subheading else (card.start - 1,))
    return [block for number, block in enumerate(blocks) if number not in dropped]


def find_calls_to_action(blocks: list[Block], repeated: dict[int, int]) -> set[int]:
    """Return the positions of buttons, and of sections such as "Ready to start? Talk to us."

    Only sections whose heading's key is in `repeated` are looked for. The heading asks or invites,
    which "Allergens" and "Fully booked" do not, and a question leads to an action, not an answer.
    """
    found = {n for n, block in enumerate(blocks) if block.has_button and is_menu(block)}
    for number, heading in enumerate(blocks):
        if heading.level < 2 or heading.key not in repeated:
            continue
        text = []
        for block in blocks[number + 1 : number + 1 + _LONGEST_CALL]:
            if block.level or block.zone != heading.zone:
                break
            text.append(block)
            if block.has_button:
                break
        is_short = all(b.kind == "paragraph" and len(b.markdown) < _LONGEST_TEASER for b in text)
        if not 0 < len(text) < _LONGEST_CALL or not is_short:
            continue
        title = heading_text(heading)
        acts = text[-1].has_button or heading.zone == "aside" or _invites(text[-1].markdown)
        if acts and (is_question(title) or _invites(title)):
            found.update(range(number, number + 1 + len(text)))
    return found


def _invites(text: str) -> bool:
    return ANY_LANGUAGE.starts("invitation_start", text) and not has_money(text)
