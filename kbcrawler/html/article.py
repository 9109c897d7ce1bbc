"""An article's author and date, and its readers' comments."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.content.blocks import Block
from kbcrawler.html.metadata import Metadata, shown_date


class Byline(NamedTuple):
    author: str | None
    published: str | None


def read_byline(
    tree: LexborHTMLParser, html: str, kind: str, metadata: Metadata, blocks: list[Block]
) -> Byline:
    """Return who wrote a page and when, as far as the page says so."""
    return Byline(None, metadata.published or shown_date(tree, blocks, is_post=kind == "post"))


def remove_comments(tree: LexborHTMLParser, url: str, metadata: Metadata) -> None:
    """Remove readers' comments from the tree."""
