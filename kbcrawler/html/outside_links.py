"""A page that only lists other sites, such as its partners, is no index of this one."""

import re

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.content.blocks import Block, to_markdown
from kbcrawler.content.features import is_menu

_HOST = re.compile(r"(?:https?:)?//(?:www\.)?([^/?#:]*)", re.IGNORECASE)
_LONGEST_LIST = 20_000
_MOST_LINKS = 1000


def count_as_text(tree: LexborHTMLParser, url: str, blocks: list[Block]) -> None:
    """No crawl reaches what such links name, so their words are all that is known of it."""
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
