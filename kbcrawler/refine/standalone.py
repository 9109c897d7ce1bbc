"""Cleaning for a page with no site round it, where trafilatura says which text is the main one."""

import re
import warnings
from collections import Counter
from itertools import groupby

from kbcrawler.content.blocks import Block, ExtractedPage, Selectors
from kbcrawler.content.features import IMAGE, PRICE, has_fact, is_menu, is_prose, is_title
from kbcrawler.html.extraction import extract_page
from kbcrawler.refine.cleaning import clean_page
from kbcrawler.refine.template import Template

# In characters. A shorter page has little to trim, and trafilatura would have to guess.
_SHORT_PAGE = 1200
_ARTICLE = 1500
# trafilatura's time grows faster than the page does.
_MOST_TAGS = 30_000
_TARGET = re.compile(r"\]\([^()\s]*\)")
_LINES = re.compile(r"[\n|]")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def extract_alone(html: str, url: str, selectors: Selectors) -> ExtractedPage:
    page = extract_page(html, url, selectors)
    body = [block for block in page.blocks if block.zone != "chrome"]
    if selectors.content or _size(body) < _SHORT_PAGE or html.count("<") > _MOST_TAGS:
        blocks = _with_own_asides(body, set())
    else:
        main_text = _letters(_main_text(html))
        agreed = {id(block) for block in body if _is_in(block, main_text)}
        blocks = _trimmed(_with_own_asides(body, agreed), agreed)
    page.blocks = blocks or body or clean_page(page, Template()).blocks
    return page


def _main_text(html: str) -> str:
    with warnings.catch_warnings():  # about a proxy library that only its downloader would use
        warnings.filterwarnings("ignore", message="SOCKS support")
        from trafilatura import extract

    return extract(html, fast=True, favor_recall=True, include_comments=False) or ""


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text.casefold())


def _size(blocks: list[Block]) -> int:
    return sum(len(block.markdown) for block in blocks)


def _is_in(block: Block, letters: str) -> bool:
    lines = _LINES.split(_TARGET.sub("]", block.markdown), maxsplit=40)
    starts = [_letters(line[:100]).lstrip("0123456789") for line in lines]
    return sum(len(start) for start in starts if start in letters) * 2 > sum(map(len, starts))


def _with_own_asides(body: list[Block], agreed: set[int]) -> list[Block]:
    """The content, with asides that hold much of the main text or enlarge on a name in it."""
    main = [block for block in body if block.zone == "main"]
    shared = [block for block in body if id(block) in agreed]
    misplaced = _size([block for block in shared if block.zone != "main"]) > _size(shared) * 0.25
    names = {_letters(block.markdown) for block in main if block.level > 1 or is_title(block)}
    blocks = []
    for zone, run in groupby(body, lambda block: block.zone):
        named = False
        for block in run:
            if is_title(block):
                named = _letters(block.markdown) in names
            if zone == "main" or named or (misplaced and id(block) in agreed):
                blocks.append(block)
    return blocks


def _trimmed(blocks: list[Block], agreed: set[int]) -> list[Block]:
    """Without what stands above the title or after the text, and without stray links."""
    text = [n for n, block in enumerate(blocks) if id(block) in agreed and len(block.markdown) > 60]
    if not text:
        return blocks
    title = next((number for number, block in enumerate(blocks) if block.level == 1), 0)
    if _size(blocks[:title]) > _size(blocks) * 0.3:
        title = 0
    prose = [block for block in blocks if is_prose(block)]
    agreed_prose = _size([block for block in prose if id(block) in agreed])
    article = agreed_prose > max(_ARTICLE, _size(prose) * 0.7)
    copies = Counter(block.markdown for block in blocks)
    kept = []
    for number, block in enumerate(blocks):
        if number < title:
            wanted = id(block) in agreed and is_prose(block)
        elif block.kind == "paragraph" and copies[block.markdown] > 2 and is_menu(block):
            wanted = False
        elif id(block) in agreed or block.level == 1 or block.kind in ("code", "table"):
            wanted = True
        elif number > text[-1]:
            wanted = not article and not is_menu(block) and not block.markdown.startswith(IMAGE)
        else:
            wanted = _belongs(block, article, within=number > text[0])
        if wanted:
            kept.append(block)
    return kept


def _belongs(block: Block, article: bool, within: bool) -> bool:
    """For a block that trafilatura leaves out, as it does cards, prices and headings."""
    text = block.markdown
    if block.kind != "paragraph" or is_title(block) or has_fact(text) or PRICE.search(text):
        return True
    if text.startswith(IMAGE):
        return within
    return not (within and is_menu(block)) and (not article or is_prose(block))
