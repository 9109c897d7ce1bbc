"""Pages with nothing of their own: tag lists, indexes, archives and search results."""

import re
from itertools import takewhile

from kbcrawler.content.blocks import Block, ExtractedPage, to_markdown
from kbcrawler.content.features import has_fact, is_links, is_menu, is_prose, says_closed
from kbcrawler.content.kinds import is_archive
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.money import has_money

_TEASER = re.compile(r"(?:\.\.\.|…)\W{0,3}(?:\w+ ?\w*\W{0,3})?$")
_SHORTEST_INDEX = 400
_LINKS_ARE_CONTENT = ("team", "services", "pricing", "contact", "about", "careers", "product")


def why_empty(page: ExtractedPage, blocks: list[Block]) -> str | None:
    """`blocks` are what is left of the page once the template is gone."""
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
    teaser = block.linked > len(text) * 0.3 or _TEASER.search(text[-40:])
    return (not teaser and is_prose(block) and len(text) > 100) or _has_price(block)


def _has_price(block: Block) -> bool:
    return len(block.markdown) < 100 and has_money(block.markdown)
