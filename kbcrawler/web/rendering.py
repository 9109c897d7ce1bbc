"""A site's Markdown as HTML that can run nothing and load nothing."""

import re
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from kbcrawler.discovery.urls import resolve

_BREAK = re.compile(r"<br ?/?>")
_ADDRESSES = ("http://", "https://", "mailto:", "tel:")
_STATEMENTS = ("paragraph_open", "heading_open", "list_item_open", "tr_open")

_MARKDOWN = MarkdownIt("js-default", {"html": False, "breaks": True})


def _line_break(state: StateInline, silent: bool) -> bool:
    """Parse <br>, the only tag in stored Markdown: a table's cell has no other line break."""
    if match := _BREAK.match(state.src, state.pos):
        if not silent:
            state.push("hardbreak", "br", 0)
        state.pos = match.end()
    return bool(match)


_MARKDOWN.inline.ruler.push("line_break", _line_break)


def render(markdown: str, base: str = "", *, lines: bool = False) -> str:
    """Render Markdown as safe HTML, resolving links against `base`.

    With `lines`, each block gets a `data-lines` attribute with its lines in the source.
    """
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the page's policy forbids
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"  # the page has its own h1
        if lines and token.map and token.type in _STATEMENTS:
            token.attrs["data-lines"] = f"{token.map[0] + 1} {token.map[1]}"
        for child in token.children or ():
            _sanitize(child, base)
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def render_excerpt(excerpt: str, whole: str, base: str) -> str:
    """Render an excerpt of `whole`, restoring the table header or code fence that it starts in."""
    line = whole.count("\n", 0, max(0, whole.find(excerpt)))
    for token in _MARKDOWN.parse(whole):
        length = 2 if token.type == "table_open" and excerpt.lstrip().startswith("|") else 0
        length = 1 if token.type == "fence" else length
        if length and token.map and token.map[0] + length <= line < token.map[1]:
            opening = whole.split("\n")[token.map[0] : token.map[0] + length]
            return render("\n".join([*map(str.lstrip, opening), dedent(excerpt)]), base)
    return render(dedent(excerpt), base)


def _sanitize(token: Token, base: str) -> None:
    if token.type == "image":
        token.type, token.content = "text", f"[Image: {token.content}]" if token.content else ""
    elif token.type == "link_open":
        target = str(token.attrs["href"])
        address = target if target.lower().startswith(_ADDRESSES) else resolve(base, target)
        token.attrs = {"href": address, "target": "_blank", "rel": "noreferrer"} if address else {}
