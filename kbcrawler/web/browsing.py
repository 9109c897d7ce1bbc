"""Routes: the current version's pages, chunks and company document."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Query

from kbcrawler.company.facts import Fact
from kbcrawler.company.facts_file import read_facts
from kbcrawler.company.merge import identity
from kbcrawler.content.chunk import Chunk
from kbcrawler.errors import UsageError
from kbcrawler.lookup import NotFound, find_page
from kbcrawler.publishing.formats import token_stats
from kbcrawler.store.versions import Page
from kbcrawler.web.context import Limit, Offset, Served
from kbcrawler.web.rendering import render

router = APIRouter(tags=["Content"])
# The most histogram bars up to the top of the token band.
_BARS = 30
# How many of the site's own FAQs are offered as example questions.
_SUGGESTIONS = 4
Tokens = Annotated[int, Query(ge=0, le=10**9, description="A size in tokens, inclusive.")]


@dataclass
class PageSummary:
    """A page's metadata.

    `dropped` says why it has no chunks, and `stale` why an older copy was kept.
    """

    url: str
    title: str
    kind: str
    language: str | None
    fetched: str
    published: str | None
    stale: str | None
    dropped: str | None
    tokens: list[int]


@dataclass
class Pages:
    """A slice of the list of pages, the list's length, and the version that it is from."""

    version: int
    total: int
    items: list[PageSummary]


@dataclass(kw_only=True)
class RenderedChunk(Chunk):
    """A chunk. `html` is the text below the path line, safe to put in a page."""

    html: str


@dataclass
class PageContent:
    """A page with its Markdown and its chunks."""

    page: PageSummary
    band: tuple[int, int]
    markdown: str
    chunks: list[RenderedChunk]


@dataclass
class ChunkSummary:
    """A chunk's place and size."""

    id: str
    source: str
    path: str
    tokens: int


@dataclass
class Chunks:
    """A slice of the list of chunks, the list's length, and the version that it is from."""

    version: int
    total: int
    items: list[ChunkSummary]


@dataclass
class Bar:
    """A histogram bar: the number of chunks from `low` to `high` tokens."""

    low: int
    high: int
    chunks: int


@dataclass
class Overview:
    """A version's totals.

    `band` is the range of chunk sizes aimed at, and `questions` are from the site's FAQs.
    """

    pages: int
    chunks: int
    facts: int
    band: tuple[int, int]
    in_band: int
    tokens: dict[str, int]
    histogram: list[Bar]
    questions: list[str]


@dataclass
class Document:
    """The company document. `facts` and `dropped` are as in facts.json.

    The `data-lines` attributes in `html` match the `lines` of the facts. A dropped fact also has
    `instead`: the values that the document gives for the same thing.
    """

    version: int
    markdown: str
    html: str
    facts: list[dict[str, Any]]
    dropped: list[dict[str, Any]]


@router.get("/pages")
def pages(
    served: Served,
    q: Annotated[str, Query(description="A whole URL, or words of a title or a URL.")] = "",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Pages:
    """List the pages that have text, each with the sizes of its chunks."""
    version, words = served.version, unquote(q).casefold().split()
    total, shown, named = 0, [], None
    with suppress(NotFound, UsageError):
        named = find_page(version, q).url
    for page in version.pages():
        name = f"{page.title} {unquote(page.url)}".casefold()
        if page.url == named or all(word in name for word in words):
            if offset <= total < offset + limit:
                shown.append(page)
            total += 1
    items = [_summary(page, version.chunks_of(page.url)) for page in shown]
    return Pages(version.number, total, items)


@router.get("/page")
def page(
    served: Served, url: Annotated[str, Query(description="A URL, or a path such as /pricing.")]
) -> PageContent:
    """Get a page's Markdown, and the chunks that it was cut into."""
    version = served.version
    found = find_page(version, url)
    chunks = version.chunks_of(found.url)
    shown = [RenderedChunk(**asdict(c), html=render(c.text, found.url)) for c in chunks]
    return PageContent(_summary(found, chunks), version.band, version.markdown(found), shown)


@router.get("/chunks")
def chunks(
    served: Served, low: Tokens = 0, high: Tokens = 10**9, offset: Offset = 0, limit: Limit = 50
) -> Chunks:
    """List the chunks in a range of sizes, smallest first."""
    version = served.version
    items = [ChunkSummary(*row) for row in version.chunks_by_size(low, high, offset, limit)]
    total = sum(low <= size <= high for size in version.token_counts())
    return Chunks(version.number, total, items)


@router.get("/overview")
def overview(served: Served) -> Overview:
    """Get the totals, and the histogram of chunk sizes."""
    version = served.version
    sizes, (low, high) = version.token_counts(), version.band
    facts = json.loads(version.facts or "{}").get("facts", [])
    questions = [fact["subject"] for fact in facts if fact["kind"] == "faq" and fact["value"]]
    return Overview(
        pages=version.totals()[0],
        chunks=len(sizes),
        facts=len(facts),
        band=(low, high),
        in_band=sum(low <= size <= high for size in sizes),
        tokens=token_stats(sizes),
        histogram=histogram(sizes, high),
        questions=[question for question in questions if len(question) < 80][:_SUGGESTIONS],
    )


@router.get("/document")
def document(served: Served) -> Document:
    """Get the company document, with each fact's source and quote."""
    version = served.version
    markdown, facts = version.document, json.loads(version.facts or "{}")
    html = render(markdown, version.source, lines=True)
    stated = defaultdict(list)
    for fact in read_facts(version.facts):
        stated[_topic(fact)].append(fact.value)
    entries = zip(facts.get("dropped", []), read_facts(version.facts, "dropped"), strict=True)
    dropped = [entry | {"instead": stated[_topic(fact)]} for entry, fact in entries]
    return Document(version.number, markdown, html, facts.get("facts", []), dropped)


def _topic(fact: Fact) -> Hashable:
    """Return what a fact is about, whichever list of the site it stands in."""
    return identity(replace(fact, group=""))


def histogram(sizes: list[int], band_top: int) -> list[Bar]:
    """Count sizes in bars of equal width. The last also takes all larger sizes."""
    width = 25 * -(-band_top // (25 * _BARS)) if band_top > 300 else 10
    last = band_top // width + 3
    counts = Counter(min(size // width, last) for size in sizes)
    bars = [Bar(n * width, (n + 1) * width - 1, counts[n]) for n in range(last + 1)]
    bars[-1].high = max([bars[-1].high, *sizes])
    return bars


def _summary(page: Page, chunks: list[Chunk]) -> PageSummary:
    return PageSummary(
        url=page.url,
        title=page.title,
        kind=page.kind,
        language=page.language,
        fetched=page.fetched,
        published=page.published,
        stale=page.stale,
        dropped=page.dropped,
        tokens=[chunk.tokens for chunk in chunks],
    )
