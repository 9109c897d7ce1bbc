"""Markdown text as a page's blocks."""

from collections.abc import Callable

from kbcrawler.content.blocks import Block
from kbcrawler.text.markdown import parse_blocks


def markdown_blocks(
    text: str, *, indented_code: bool = True, read_html: Callable[[str], list[Block]] | None = None
) -> list[Block]:
    """Split Markdown into blocks. HTML is a paragraph, unless `read_html` converts it."""
    blocks = []
    parsed = parse_blocks(text, indented_code=indented_code, html_blocks=read_html is not None)
    for kind, source, level in parsed:
        if kind != "html":
            blocks.append(Block(kind, source, level))
        elif read_html:
            blocks += read_html(source)
    return blocks
