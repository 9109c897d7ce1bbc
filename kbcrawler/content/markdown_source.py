"""Markdown text as blocks, each written so that it can stand anywhere."""

import re
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

from kbcrawler.content.blocks import Block, BlockKind

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_KINDS: dict[str, BlockKind] = {
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "blockquote_open": "quote",
    "table_open": "table",
}


def markdown_blocks(
    text: str, *, indented_code: bool = True, read_html: Callable[[str], list[Block]] | None = None
) -> list[Block]:
    """The top-level blocks. Headings come out in the `#` form, and code in closed fences.

    Blocks of HTML are paragraphs, unless `read_html` is there to convert them.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = text.split("\n")
    tokens = _parser(read_html is not None, indented_code).parse(text)
    blocks = []
    for index, token in enumerate(tokens):
        if token.level or token.map is None or token.type == "hr":
            continue
        if token.type == "heading_open":
            level = int(token.tag[1])
            if words := " ".join(tokens[index + 1].content.split()):
                blocks.append(Block("heading", f"{'#' * level} {words}", level))
        elif token.type in ("fence", "code_block"):
            if token.content.strip():
                blocks.append(Block("code", fenced(token.content.rstrip("\n"), token.info)))
        elif read_html and token.type == "html_block":
            blocks += read_html(token.content)
        elif source := _source(token, lines[slice(*token.map)]):
            blocks.append(Block(_KINDS.get(token.type, "paragraph"), source))
    return blocks


def list_items(markdown: str) -> list[list[int]]:
    """The first line of each item and the line after its last, outer items before inner ones."""
    tokens = _parser().parse(markdown)
    return [token.map for token in tokens if token.type == "list_item_open" and token.map]


def fence_for(code: str, info: str = "") -> str:
    """A fence that nothing in the code can close."""
    mark = "~" if "`" in info else "`"
    return mark * max(3, 1 + max(map(len, re.findall(f"{mark}+", code)), default=0))


def fenced(code: str, info: str = "") -> str:
    fence = fence_for(code, info)
    return f"{fence}{info.strip()}\n{code}\n{fence}"


def _source(token: "Token", lines: list[str]) -> str:
    if token.type == "table_open":
        return "\n".join(line.strip() for line in lines)
    margin = re.compile(f" {{0,{len(lines[0]) - len(lines[0].lstrip(' '))}}}")
    return "\n".join(margin.sub("", line, count=1) for line in lines).strip()


@cache
def _parser(html: bool = False, indented_code: bool = True) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Only the outline is needed. Link definitions are left as the text that they are.
    unused = ["inline", "reference", *([] if indented_code else ["code"])]
    return MarkdownIt("commonmark", {"html": html}).enable("table").disable(unused)
