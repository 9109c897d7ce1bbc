"""The item that passes the six pipelines: one page."""

from dataclasses import dataclass, field

from kbcrawler.content.chunk import Chunk
from kbcrawler.crawl.refinery import Draft


@dataclass(kw_only=True)
class PageItem:
    """`draft` is what the stages hand on to each other. Export takes it out of the item."""

    url: str
    fetched: str
    title: str = ""
    language: str | None = None
    kind: str = "page"
    published: str | None = None
    chunks: list[Chunk] = field(default_factory=list)
    draft: Draft
