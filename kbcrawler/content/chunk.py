"""The chunk, as it is stored, searched and exported."""

import hashlib
import uuid
from dataclasses import dataclass, field

# The `source` of the company document's sections, and the start of an owner's file's.
DOCUMENT_SOURCE = "knowledge_base.md"
EXTRA_PREFIX = "extra/"


@dataclass(slots=True, kw_only=True)
class Chunk:
    """A piece of a page, with the page's metadata.

    `stale` is true if the last crawl could not confirm the text, which dates from `fetched`.
    """

    id: str
    hash: str
    source: str
    title: str
    path: str
    tokens: int
    fetched: str = ""
    content: str
    language: str | None = None
    kind: str = "page"
    published: str | None = None
    author: str | None = None
    link: str = ""
    also_in: list[str] = field(default_factory=list)
    stale: bool = False

    @property
    def text(self) -> str:
        """The content below the path line."""
        return self.content.partition("\n")[2].lstrip("\n")


def is_web_page(source: str) -> bool:
    """Tell whether a source is a URL, and not an owner's file or the company document."""
    return source.startswith("http")


def chunk_id(source: str, content: str) -> str:
    """Return a chunk's id, which stays the same while its source and content do."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"{source}\n{content}"))


def chunk_hash(content: str) -> str:
    """Return a short hash of the content that ignores case and spacing."""
    return hashlib.sha256(" ".join(content.lower().split()).encode()).hexdigest()[:8]
