"""The extracted form of a page: its metadata and its Markdown blocks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from kbcrawler.text.markdown import parse_blocks

BlockKind = Literal["heading", "paragraph", "list", "code", "table", "quote"]
# Where a block stood: in the main content, in a possible sidebar or pop-up, beside a form's fields,
# or in the site's header, footer or menus.
Zone = Literal["main", "aside", "form", "chrome"]


@dataclass(frozen=True, slots=True)
class Selectors:
    """The user's CSS selectors for a site."""

    content: str | None = None
    remove: tuple[str, ...] = ()


@dataclass(slots=True)
class Block:
    """A piece of Markdown that stands between blank lines.

    `level` is a heading's, and `anchor` the URL fragment that leads to it. `tokens` is
    `block_tokens(markdown)`, or 0 where it has not been counted.

    The rest is for cleaning: `linked` counts the characters that are link text, `key` stands for
    the text without what changes from day to day, and `slot` for the elements round it.
    Cleaning sets `is_note` on a block that some pages of this kind have and others lack.
    """

    kind: BlockKind
    markdown: str
    level: int = 0
    anchor: str = ""
    tokens: int = 0
    zone: Zone = "main"
    linked: int = 0
    key: int = 0
    slot: int = 0
    is_note: bool = False
    # Whether a button followed it on the page, or it is a button to another site.
    has_button: bool = False


@dataclass(slots=True, kw_only=True)
class ExtractedPage:
    """A page's metadata and all its blocks, before the site's template is removed."""

    url: str
    title: str = ""
    description: str = ""
    language: str | None = None
    kind: str = "page"
    published: str | None = None
    author: str | None = None
    # Whether the blocks are those of the user's content selector.
    is_selected: bool = False
    # What the reader had to leave out, for the run's summary.
    warning: str = ""
    blocks: list[Block] = field(default_factory=list)


@dataclass(slots=True)
class CleanPage:
    """A page's blocks after cleaning. If there are none, `empty` says why."""

    blocks: list[Block] = field(default_factory=list)
    empty: str | None = None
    # The page's title or, if most of the site has that same one, its first heading.
    title: str = ""


def to_markdown(blocks: list[Block]) -> str:
    """Join blocks into one Markdown text."""
    return "\n\n".join(block.markdown for block in blocks)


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
