"""The chunk record, its ids, and the chunk sizes."""

import hashlib
import uuid
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

from kbcrawler.errors import UsageError

# The `source` of the company document's chunks, and the prefix of that of an owner's file.
DOCUMENT_SOURCE = "knowledge_base.md"
EXTRA_PREFIX = "extra/"

# With no size given, the others are in proportion to this.
_USUAL_SCALE = 500
# Below this there is no room for a path line, a heading and some text.
SMALLEST_TARGET = 50
# Each size as a share of the target.
_MINIMUM, _MAXIMUM, _CEILING, _OVERLAP = 0.7, 1.5, 1.8, 0.16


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
        """Return the content below the path line."""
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


@dataclass(frozen=True, slots=True)
class ChunkSizes:
    """Chunk sizes in tokens.

    Only what must stay whole passes `maximum`. Nothing passes `ceiling`.
    """

    target: int
    minimum: int
    maximum: int
    ceiling: int
    overlap: int

    def __post_init__(self) -> None:
        _check_order(
            minimum=self.minimum, target=self.target, maximum=self.maximum, ceiling=self.ceiling
        )
        if self.target < SMALLEST_TARGET:
            raise UsageError(
                f"Chunks of {self.target} tokens are too small. Use at least {SMALLEST_TARGET}."
            )
        if not 0 <= self.overlap <= self.maximum // 3:
            raise UsageError(
                f"The chunk overlap ({self.overlap}) must be from 0 to a third of the maximum "
                f"({self.maximum} tokens)."
            )

    @classmethod
    def around(
        cls,
        target: int | None = None,
        *,
        minimum: int | None = None,
        maximum: int | None = None,
        ceiling: int | None = None,
        overlap: int | None = None,
    ) -> Self:
        """Build the sizes from those that are given, with the others in proportion to them."""
        _check_order(minimum=minimum, target=target, maximum=maximum, ceiling=ceiling)
        scale = _scale_within(minimum, maximum, ceiling) if target is None else target
        if minimum is None:
            minimum = round(scale * _MINIMUM)
        if maximum is None:
            maximum = round(scale * _MAXIMUM)
            maximum = min(maximum, ceiling or maximum)
        if ceiling is None:
            ceiling = round(maximum * _CEILING / _MAXIMUM)
        if overlap is None:
            overlap = round(scale * _OVERLAP)
        if target is None:
            # Near the band's lower end: a chunk on one topic is found more often than one on two.
            target = max(minimum + (maximum - minimum) // 8, round(scale * 0.8))
        return cls(target, minimum, maximum, ceiling, overlap)


def _scale_within(minimum: int | None, maximum: int | None, ceiling: int | None) -> int:
    lowest = minimum or 0
    scale = max(_USUAL_SCALE, lowest / _MINIMUM)
    if maximum is not None:
        scale = min(scale, max(maximum / _MAXIMUM, (lowest + maximum) / 2))
    elif ceiling is not None:
        scale = min(scale, max(ceiling / _CEILING, (lowest + ceiling) / 2))
    return round(scale)


def _check_order(**sizes: int | None) -> None:
    given = [(name, size) for name, size in sizes.items() if size is not None]
    for name, size in given:
        if size < 0:
            raise UsageError(f"The chunk {name} ({size}) cannot be negative.")
    for (lower_name, lower), (upper_name, upper) in combinations(given, 2):
        if lower > upper:
            raise UsageError(
                f"The chunk {lower_name} ({lower} tokens) is above the {upper_name} ({upper})."
            )
