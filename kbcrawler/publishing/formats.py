"""The content of each output file, yielded in pieces so that no file is held in memory."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec

from kbcrawler.content.chunk import is_web_page
from kbcrawler.store.versions import Page, Version

_MARKER = re.compile(r"<!--(?=\s*SOURCE)", re.IGNORECASE)
_LLMS_SECTIONS = {
    "Company": ("home", "about", "team", "contact"),
    "Services and prices": ("services", "pricing"),
    "Help": ("faq",),
    "Documentation": ("docs",),
    "Pages": (),
    "Optional": ("post", "legal", "listing"),
}
# In characters: llms.txt gives each page one short line.
_DESCRIPTION_LENGTH = 200


def json_with_list(head: Mapping[str, Any], name: str, rows: Iterable[object]) -> Iterator[bytes]:
    """Encode `head` as a JSON object, with `rows` streamed as its last member, one a line."""
    opening = msgspec.json.format(msgspec.json.encode({**head, name: []}), indent=2)
    yield opening[: opening.rindex(b"[") + 1]
    for position, row in enumerate(rows):
        yield (b",\n    " if position else b"\n    ") + msgspec.json.encode(row)
    yield b"\n  ]\n}\n"


def token_stats(counts: list[int]) -> dict[str, int]:
    """Return the lowest, highest and average of the chunk sizes."""
    counts = counts or [0]
    return {"min": min(counts), "max": max(counts), "avg": round(sum(counts) / len(counts))}


def chunks_index(version: Version) -> Iterator[bytes]:
    """Yield the content of chunks_index.json."""
    counts = version.token_counts()
    head = {
        "company": version.company,
        "source": version.source,
        "generated": version.created,
        "version": version.number,
        "total_chunks": len(counts),
        "token_stats": token_stats(counts),
    }
    return json_with_list(head, "chunks", version.chunks())


def scraped_raw(version: Version) -> Iterator[bytes]:
    """Yield the content of scraped_raw.txt: each page's Markdown, under its URL."""
    for position, page in enumerate(version.pages()):
        separator = "\n---\n\n" if position else ""
        # Even inside a code block, a page must not be able to pass for another.
        text = _MARKER.sub("&lt;!--", version.markdown(page))
        yield f"{separator}<!-- SOURCE: {page.url} -->\n\n{text}\n".encode()


def llms_txt(version: Version) -> Iterator[bytes]:
    """Yield the content of llms.txt: a link to each page, grouped by the page's kind."""
    headings = list(_LLMS_SECTIONS)
    places = {kind: n for n, kinds in enumerate(_LLMS_SECTIONS.values()) for kind in kinds}
    entries: list[tuple[int, str]] = []
    summary = None
    for page in version.pages():
        if is_web_page(page.url) and not page.dropped:
            summary = page.description if summary is None else summary
            entries.append((places.get(page.kind, headings.index("Pages")), _entry(page, summary)))
    yield f"# {_inline(version.company)}\n\n> {_inline(summary or version.source)}\n".encode()
    entries.sort(key=lambda entry: entry[0])
    for place, group in groupby(entries, key=lambda entry: entry[0]):
        yield f"\n## {headings[place]}\n\n".encode()
        yield from (line.encode() for _, line in group)


def _entry(page: Page, site_summary: str) -> str:
    url = page.url.replace("(", "%28").replace(")", "%29")
    note = page.description if page.description != site_summary else ""
    if len(note) > _DESCRIPTION_LENGTH:
        note = note[:_DESCRIPTION_LENGTH].rpartition(" ")[0] + "…"
    return f"- [{_inline(page.title or page.url)}]({url})" + (
        f": {_inline(note)}\n" if note else "\n"
    )


def _inline(text: str) -> str:
    return re.sub(r"([\\\[\]<])", r"\\\1", " ".join(text.split()))
