"""The item that passes the six pipelines: one page."""

from dataclasses import dataclass, field

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.content.chunk import Chunk
from kbcrawler.content.sections import Section


@dataclass(kw_only=True)
class PageItem:
    """A page as feeds and pipelines see it. `text` is its Markdown."""

    url: str
    fetched: str
    title: str = ""
    description: str = ""
    language: str | None = None
    kind: str = "page"
    published: str | None = None
    author: str | None = None
    text: str = ""
    chunks: list[Chunk] = field(default_factory=list)


@dataclass(frozen=True)
class Snapshot:
    """What a page held when it left one of our pipelines, so that the next one can spot edits."""

    title: str = ""
    kind: str = "page"
    text: str = ""
    # The Markdown of each block, the path and block ids of each section, and the path and content
    # of each chunk.
    blocks: list[str] = field(default_factory=list)
    sections: list[tuple[tuple[str, ...], list[int]]] = field(default_factory=list)
    chunks: list[tuple[str, str]] = field(default_factory=list)


@dataclass(kw_only=True)
class WorkingPageItem(PageItem, ExtractedPage):
    """A page before export. It also has `blocks`, and the other fields that no feed needs."""

    # None until SectionPathPipeline has run.
    sections: list[Section] | None = None
    # The chunk boundaries, for the next refresh to reuse. None until ChunkingPipeline has run.
    cuts: bytes | None = None
    # The ids of other pages' chunks that have this page's text. None until DedupPipeline has run.
    copies: list[str] | None = None
    # Why the page gets no chunks: a reason to count by, and a detail.
    dropped: tuple[str, str | None] | None = None
    snapshot: Snapshot = field(default_factory=Snapshot, repr=False)
