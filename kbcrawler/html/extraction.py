"""A page's HTML as blocks and metadata. What is chrome is marked here, and removed in cleaning."""

from contextlib import suppress
from urllib.parse import urljoin

from selectolax.lexbor import SelectolaxError

from kbcrawler.content.blocks import Block, ExtractedPage, Selectors
from kbcrawler.content.features import text_key
from kbcrawler.content.invisible_characters import visible
from kbcrawler.content.kinds import page_kind
from kbcrawler.errors import UsageError
from kbcrawler.html.article import read_byline, remove_comments
from kbcrawler.html.metadata import own_title, read_metadata
from kbcrawler.html.outside_links import count_as_text
from kbcrawler.html.parsing import outermost, parse
from kbcrawler.html.repair import repair
from kbcrawler.html.visibility import remove_hidden
from kbcrawler.html.walker import read_blocks
from kbcrawler.text.language_detection import detect_language
from kbcrawler.text.tokens import block_tokens

_NO_SELECTORS = Selectors()
_LANGUAGE_SAMPLE = 2000


def extract_page(html: str, url: str, selectors: Selectors = _NO_SELECTORS) -> ExtractedPage:
    tree = parse(html)
    metadata = read_metadata(tree)
    base = url
    with suppress(ValueError):
        base = urljoin(url, metadata.base)
    remove_hidden(tree, html, keep=selectors.content)
    for selector in selectors.remove:
        for node in outermost([node for node in tree.css(selector) if node.tag != "html"]):
            node.decompose(recursive=False)
    if not selectors.content:
        remove_comments(tree, url, metadata)
    repair(tree, html)
    blocks = []
    if selectors.content:
        blocks = read_blocks(outermost(tree.css(selectors.content)), base, chosen=True)
    is_selected = bool(blocks)
    if not blocks and tree.body:
        blocks = read_blocks([tree.body], base)
    count_as_text(tree, url, blocks)
    for block in blocks:
        block.anchor = visible(block.anchor)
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
