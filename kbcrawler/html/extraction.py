"""A page's HTML as blocks and metadata. What is chrome is marked here, and removed in cleaning."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from kbcrawler.content.blocks import Block, ExtractedPage, Selectors, to_markdown
from kbcrawler.content.features import is_menu, text_key
from kbcrawler.content.kinds import page_kind
from kbcrawler.errors import UsageError
from kbcrawler.html.answers import add_missing_answers
from kbcrawler.html.article import read_byline, remove_comments
from kbcrawler.html.layout import Layout
from kbcrawler.html.linked_styles import detach_styles
from kbcrawler.html.markup import contact_forms, embedded_maps, json_ld, microdata
from kbcrawler.html.metadata import Metadata, own_title, read_metadata
from kbcrawler.html.navigation import remove_navigation
from kbcrawler.html.parsing import outermost, parse, without_code
from kbcrawler.html.products import add_product_data
from kbcrawler.html.recorder import read_layout
from kbcrawler.html.repair import draw_tables, place_streamed_blocks, repair
from kbcrawler.html.visibility import remove_hidden
from kbcrawler.html.walker import read_blocks
from kbcrawler.text.language_detection import detect_language
from kbcrawler.text.normalize import strip_invisible, tidy
from kbcrawler.text.tokens import block_tokens

_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#:]*)", re.IGNORECASE)
_LONGEST_LIST = 20_000
_MOST_LINKS = 1000
_LANGUAGE_SAMPLE = 2000
_NO_SELECTORS = Selectors()
# The types of JSON-LD that can fill in what a page's HTML lacks.
_FILLING_TYPES = {"Question", "Product", "ProductGroup"}


def _keep_outward_links(tree: LexborHTMLParser, url: str, blocks: list[Block]) -> None:
    """Count a page of links to other sites as text: no crawl reaches what they name."""
    own = [block for block in blocks if block.zone == "main" and block.kind != "heading"]
    if not (site := _HOST.match(url)) or not own or not all(map(is_menu, own)):
        return
    text, outward = to_markdown(own)[:_LONGEST_LIST], set()
    for link in tree.css("a[href]")[:_MOST_LINKS]:
        host = _HOST.match(link.attrs.get("href") or "")
        if host and not host[1].lower().endswith(site[1]):
            outward.add(" ".join(link.text().split()))
    if 2 * sum(len(name) for name in outward if name in text) > sum(b.linked for b in own):
        for block in own:
            block.linked = 0


@dataclass
class PageStructure:
    """All that is read of a page besides its blocks. `forms` has each contact form's fields."""

    metadata: Metadata
    site_name: str
    layout: Layout
    json_ld: list[Any]
    microdata: list[tuple[str, str]]
    forms: list[list[str]]
    is_selected: bool


def read_structure(html: str, url: str, selectors: Selectors = _NO_SELECTORS) -> PageStructure:
    """Read a page as `extract_page` does, and keep the structure that the blocks come from."""
    tree, tags, metadata, base = _visible_tree(html, url, selectors)
    site = tree.css_first('meta[property="og:site_name"]')
    site_name = tidy(site.attrs.sget("content")) if site else ""
    properties = [*microdata(tree), *(("map", place) for place in embedded_maps(tree))]
    markup = json_ld(tree), properties, list(contact_forms(tree))
    repair(tree, tags)
    matched = tree.css(selectors.content) if selectors.content else []
    chosen = {node.mem_id for node in outermost(matched) if node.text().strip()}
    layout = read_layout(tree.body, base, chosen) if tree.body else Layout()
    return PageStructure(metadata, site_name, layout, *markup, is_selected=bool(chosen))


def _visible_tree(
    html: str, url: str, selectors: Selectors
) -> tuple[LexborHTMLParser, str, Metadata, str]:
    """The tree as a visitor sees it, the source without code, the metadata and the base URL."""
    html, linked = detach_styles(html)
    tree, tags = parse(html), without_code(html)
    place_streamed_blocks(tree, tags)
    draw_tables(tree, tags)
    metadata = read_metadata(tree)
    base = url
    with suppress(ValueError):
        base = urljoin(url, metadata.base)
    remove_hidden(tree, tags, keep=selectors.content, linked=linked)
    data = json_ld(tree) if not _FILLING_TYPES.isdisjoint(metadata.types) else []
    add_missing_answers(tree, data)
    add_product_data(tree, tags, data, metadata.language)
    for selector in selectors.remove:
        for node in outermost([node for node in tree.css(selector) if node.tag != "html"]):
            node.decompose(recursive=False)
    if not selectors.content:
        remove_comments(tree, url, metadata)
    return tree, tags, metadata, base


def extract_page(html: str, url: str, selectors: Selectors = _NO_SELECTORS) -> ExtractedPage:
    """Turn a page's HTML into blocks, with its title, language, kind and byline."""
    tree, tags, metadata, base = _visible_tree(html, url, selectors)
    repair(tree, tags)
    blocks = []
    if selectors.content:
        blocks = read_blocks(outermost(tree.css(selectors.content)), base, chosen=True)
    is_selected = bool(blocks)
    if not blocks and tree.body:
        blocks = read_blocks([tree.body], base)
    blocks = remove_navigation(blocks, tree, url)
    _keep_outward_links(tree, url, blocks)
    for block in blocks:
        block.anchor = strip_invisible(block.anchor)
        block.key = text_key(block)
        block.tokens = block_tokens(block.markdown)
    title = own_title(metadata, url, blocks)
    kind = page_kind(url, title, metadata.types, blocks)
    byline = read_byline(tree, html, kind, metadata, blocks)
    return ExtractedPage(
        url=url,
        title=title,
        description=metadata.description,
        language=detect_language(_sample(blocks) or title, metadata.language),
        kind=kind,
        published=byline.published,
        author=byline.author,
        is_selected=is_selected,
        blocks=blocks,
    )


def check_selectors(selectors: Selectors) -> None:
    """Raise UsageError for a selector that is not valid CSS."""
    tree = parse("")
    for selector in filter(None, (selectors.content, *selectors.remove)):
        try:
            tree.css(selector)
        except SelectolaxError as error:
            raise UsageError(f"{selector!r} is not a CSS selector.") from error


def _sample(blocks: list[Block]) -> str:
    texts = [b.markdown for b in blocks if b.zone == "main" and b.kind != "code"]
    step = max(1, len(texts) // 20)
    return " ".join(text[:300] for text in texts[::step])[:_LANGUAGE_SAMPLE]
