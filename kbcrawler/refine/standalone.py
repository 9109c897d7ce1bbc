"""Cleaning for a page with no site round it.

A crawl learns what is chrome from what pages repeat. A single page has only its own layout to go
by, and trafilatura's opinion of its main text. That opinion alone would lose cards and prices.
"""

import re
from collections import Counter
from itertools import groupby, takewhile

from kbcrawler.content.blocks import Block, ExtractedPage, Selectors
from kbcrawler.content.features import IMAGE, has_fact, is_menu, is_prose, is_title, letters
from kbcrawler.html.article import main_text
from kbcrawler.html.extraction import extract_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.promotions import find_grids, is_price, is_related_grid, without_cards
from kbcrawler.refine.template import Template
from kbcrawler.text.lexicon import lexicon_for
from kbcrawler.text.markdown import without_link_targets
from kbcrawler.text.money import has_money

# In characters. A shorter page has little to trim, and trafilatura would have to guess.
_SHORT_PAGE = 1200
# In characters: the least prose that makes an article, and the most text that makes a label.
_ARTICLE = 1500
_LABEL = 60
# In characters: a longer paragraph is the page's own text, whatever heading it stands under.
_TEASER = 400
# Shares of the page's text. With this much in asides, or above the title, the markup is misleading.
_MISPLACED = 0.25
_ABOVE_TITLE = 0.3
# An aside amid the content, and this large beside it, is a part of it: a grid of service cards.
_LARGE_ASIDE = 0.5
# trafilatura has understood an article if it has this share of the prose. A blog post is what it
# was made for, and has much round it, so there a smaller share of all the text will do.
_MOST_PROSE = 0.7
_MOST_OF_POST = 0.4
# Teasers begin after this share of the page. A section with most of the text is the content.
_BEFORE_TEASERS = 0.4
_MOST_TEXT = 0.6
# A page with this share of prose is no list of links.
_PROSE_PAGE = 0.3
# So many questions, links or reviews are a series, and no coincidence.
_SERIES = 3
_LINES = re.compile(r"[\n|]")
_MANY_BREAKS = re.compile(r"\n{3,}")


def extract_alone(html: str, url: str, selectors: Selectors) -> ExtractedPage:
    """Extract a page and keep only its main content."""
    page = extract_page(html, url, selectors)
    body = [block for block in page.blocks if block.zone != "chrome"]
    is_long = not selectors.content and _size(body) >= _SHORT_PAGE
    main = letters(main_text(html)) if is_long else ""
    agreed = {id(block) for block in body if main and _is_in(block, main)}
    blocks = _with_own_asides(body, agreed)
    if is_long:
        blocks = _without_images(blocks)
        if page.kind == "docs":
            blocks = _trimmed(page, blocks, agreed)
        else:
            grids = (grid for grid in find_grids(blocks) if is_related_grid(page, blocks, grid))
            blocks = without_cards(blocks, [card for grid in grids for card in grid])
            side = _side_sections(page, blocks, agreed)
            blocks = [block for block in _trimmed(page, blocks, agreed) if id(block) not in side]
            blocks = _without_copies(blocks)
    page.blocks = blocks or body or clean_page(page, Template()).blocks
    return page


def _size(blocks: list[Block]) -> int:
    return sum(len(block.markdown) for block in blocks)


def _is_in(block: Block, main: str) -> bool:
    lines = _LINES.split(without_link_targets(block.markdown), maxsplit=40)
    starts = [letters(line[:100]).lstrip("0123456789") for line in lines]
    return sum(len(start) for start in starts if start in main) * 2 > sum(map(len, starts))


def _without_images(blocks: list[Block]) -> list[Block]:
    """Drop the descriptions of images, also where they are the items of a gallery."""
    for block in blocks:
        if block.kind == "list" and IMAGE in block.markdown:
            lines = block.markdown.split("\n")
            rest = [line for line in lines if not line.removeprefix("- ").strip().startswith(IMAGE)]
            block.markdown = _MANY_BREAKS.sub("\n\n", "\n".join(rest)).strip()
    return [block for block in blocks if block.markdown and not block.markdown.startswith(IMAGE)]


def _with_own_asides(body: list[Block], agreed: set[int]) -> list[Block]:
    """The content, with asides that hold much of the page's text or enlarge on a name in it."""
    main = [block for block in body if block.zone == "main"]
    shared = [block for block in body if id(block) in agreed]
    beside = _size([block for block in shared if block.zone != "main"])
    misplaced = beside > max(_size(shared), _size(main) * 2) * _MISPLACED
    names = {letters(block.markdown) for block in main if block.level > 1 or is_title(block)}
    prose = [n for n, block in enumerate(body) if block.zone == "main" and is_prose(block)]
    large = _size(main) * _LARGE_ASIDE
    blocks = []
    for zone, group in groupby(enumerate(body), lambda item: item[1].zone):
        run = dict(group)
        is_amid = zone == "aside" and bool(prose) and prose[0] < min(run) < prose[-1]
        is_content = is_amid and _size(list(filter(is_prose, run.values()))) > large
        named = False
        for block in run.values():
            if is_title(block):
                named = letters(block.markdown) in names
            if zone == "main" or is_content or named or (misplaced and id(block) in agreed):
                blocks.append(block)
    return blocks


def _side_sections(page: ExtractedPage, blocks: list[Block], agreed: set[int]) -> set[int]:
    """The `id` of each block in a section of teasers for other pages, or of shoppers' reviews."""
    lexicon = lexicon_for(page.language)
    total = _size(blocks)
    sells = page.kind != "post" and any(map(is_price, blocks))
    side: set[int] = set()
    position = 0
    for number, heading in enumerate(blocks):
        position += len(heading.markdown)
        if heading.level < 2 or len(heading.markdown) >= _LABEL or id(heading) in side:
            continue
        section = _section(blocks, number)
        is_side = False
        if lexicon.contains("visitors_title", heading.markdown):
            # Reviews have ratings or dates. Testimonials, which the site chose, seldom do.
            figures = [b for b in section if len(b.markdown) < _LABEL and _has_digit(b)]
            is_apart = not any(id(block) in agreed for block in section if is_prose(block))
            is_side = (sells or is_apart) and len(figures) >= _SERIES
        elif lexicon.contains("related_title", heading.markdown):
            is_short = all(len(block.markdown) - block.linked < _TEASER for block in section)
            is_side = is_short and (page.kind == "product" or position > total * _BEFORE_TEASERS)
        # Only a product's few lines may be outweighed by what stands beside them.
        is_minor = page.kind == "product" or _size(section) < total * _MOST_TEXT
        if is_side and is_minor and not any(block.kind == "code" for block in section):
            side.update(map(id, [heading, *section]))
    return side


def _has_prose(blocks: list[Block]) -> bool:
    prose = sum(len(block.markdown) - block.linked for block in blocks if is_prose(block))
    return prose > _size(blocks) * _PROSE_PAGE


def _section(blocks: list[Block], heading: int) -> list[Block]:
    following = (blocks[number] for number in range(heading + 1, len(blocks)))
    return list(takewhile(lambda block: not 0 < block.level <= blocks[heading].level, following))


def _has_digit(block: Block) -> bool:
    return any(map(str.isdigit, block.markdown))


def _trimmed(page: ExtractedPage, blocks: list[Block], agreed: set[int]) -> list[Block]:
    """Without what stands above the title or after the text, and without stray links and labels."""
    text = [n for n, b in enumerate(blocks) if id(b) in agreed and len(b.markdown) > _LABEL]
    if not text:
        return blocks
    title = _title_position(blocks)
    shared = [block for block in blocks if id(block) in agreed]
    prose = _size(list(filter(is_prose, blocks)))
    agreed_prose = _size(list(filter(is_prose, shared)))
    # A service page has as much prose, but the cards and labels round it are its own.
    is_written = page.kind in ("post", "docs") or page.published is not None
    is_article = is_written and agreed_prose > max(_ARTICLE, prose * _MOST_PROSE)
    is_post = page.kind == "post" and _size(shared) > _size(blocks) * _MOST_OF_POST
    slots = {blocks[number].slot for number in text}
    copies = Counter(block.markdown for block in blocks)
    needed = _questions_and_answers(blocks)
    if not (page.kind == "product" and _has_prose(blocks)):  # there they are other products
        needed.update(n for n in _names_of_offers(blocks) if n < text[-1])
    kept = []
    for number, block in enumerate(blocks):
        if number < title:
            wanted = id(block) in agreed and is_prose(block)
        elif block.kind == "paragraph" and copies[block.markdown] >= _SERIES and is_menu(block):
            wanted = False
        elif id(block) in agreed or number in needed or _is_never_chrome(block):
            wanted = True
        elif is_post and not block.level and block.slot not in slots:
            wanted = False
        elif number > text[-1]:
            goes_on = is_prose(block) and block.slot in slots
            wanted = goes_on or not (is_article or is_menu(block))
        else:
            is_stray = is_article or (is_menu(block) and number > text[0])
            wanted = _says_something(block) or not is_stray
        if wanted:
            kept.append(block)
    return kept


def _title_position(blocks: list[Block]) -> int:
    title = next((number for number, block in enumerate(blocks) if block.level == 1), 0)
    above, total = blocks[:title], _size(blocks)
    # A shop's menus and offers may be half of a short page, but they are no prose.
    has_prose = _size([b for b in above if is_prose(b) and not b.linked]) > total * _ABOVE_TITLE / 2
    return title if _size(above) <= total * (_ABOVE_TITLE if has_prose else _MOST_TEXT) else 0


def _is_never_chrome(block: Block) -> bool:
    return block.level == 1 or block.kind in ("code", "table")


def _says_something(block: Block) -> bool:
    if block.kind != "paragraph" or is_title(block) or is_prose(block):
        return True
    return has_fact(block.markdown) or has_money(block.markdown)


def _questions_and_answers(blocks: list[Block]) -> set[int]:
    """The positions of an FAQ's blocks, which trafilatura often leaves out."""
    questions = [
        number
        for number, block in enumerate(blocks[:-1])
        if is_title(block) and not block.linked and block.markdown.rstrip("*").endswith("?")
        if is_prose(blocks[number + 1])
    ]
    found = set(questions)
    for number in questions:
        answer = range(number + 1, len(blocks))
        found.update(takewhile(lambda n: not is_title(blocks[n]) and is_prose(blocks[n]), answer))
    return found if len(questions) >= _SERIES else set()


def _names_of_offers(blocks: list[Block]) -> set[int]:
    """The positions of links just above a price. Without its name, a price would mislead."""
    prices = [number for number, block in enumerate(blocks) if is_price(block)]
    return {n for price in prices for n in (price - 2, price - 1) if n >= 0 and is_menu(blocks[n])}


def _without_copies(blocks: list[Block]) -> list[Block]:
    """Without the second copy of a passage, as sliders and layouts for phones make them.

    Labels and values alone are no passage: two plans may have the same features.
    """
    texts = [block.markdown[block.level :].strip() for block in blocks]
    first = {text: number for number, text in reversed(list(enumerate(texts)))}
    kept = []
    # The blocks of one copy all stand at the same distance from their originals.
    for distance, numbers in groupby(range(len(blocks)), lambda n: n - first[texts[n]]):
        run = [blocks[number] for number in numbers]
        has_prose = any(block.kind == "paragraph" and is_prose(block) for block in run)
        is_passage = len(run) > 1 and (has_prose or (len(run) > _SERIES and bool(run[0].level)))
        if not (distance and is_passage):
            kept += run
    return kept
