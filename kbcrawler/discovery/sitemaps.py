"""Reading sitemaps: XML, index, text, RSS and Atom, gzipped or not.

Real ones are often not well-formed, and an XML parser that recovers loses or corrupts the entries
after a fault. So the few tags that matter are scanned for, which expands no entity either.
"""

import html
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from w3lib.encoding import html_to_unicode

# The protocol allows 50 MB and 50,000 entries, and real sitemaps overstep both.
MAX_BYTES = 64 * 2**20
MAX_ENTRIES = 200_000
# These stop indexes that nest, or go on, without end.
MAX_DEPTH = 5
MAX_SITEMAPS = 2000

# Tried when neither robots.txt nor /sitemap.xml gives one.
OTHER_NAMES = (
    "sitemap_index.xml",
    "sitemap-index.xml",
    "wp-sitemap.xml",
    "sitemap.xml.gz",
    "sitemap.txt",
)

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Not always the first tag: a plugin's warning may be printed before it.
_ROOT = re.compile(r"<(?:\w{1,30}:)?(urlset|sitemapindex|rss|rdf|feed|html)\b", re.IGNORECASE)
_TEXT = r"(?:\s[^<>]*+)?>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<]*+))"
_LOCATION = re.compile(rf"<(?!image:|video:)(?:\w{{1,30}}:)?loc{_TEXT}", re.IGNORECASE)
_ENTRY_START = re.compile(r"<(?:\w{1,30}:)?(?:url|sitemap)(?=[\s>])", re.IGNORECASE)
_FIELD = re.compile(rf"<(?:\w{{1,30}}:)?(\w++){_TEXT}")
_RSS_LINK = re.compile(rf"<link{_TEXT}", re.IGNORECASE)
_ATOM_LINK = re.compile(r"<(?:\w{1,30}:)?link\s([^<>]*+)>")
_ATTRIBUTE = re.compile(r"""\b(href|rel)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


class BadSitemap(Exception):
    """A sitemap is broken, or is over a limit."""


@dataclass
class Sitemap:
    """The pages or further sitemaps that a sitemap lists, as written: they may be relative."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    is_cut_short: bool = False
    xml: str = field(default="", repr=False)

    def entries(self) -> Iterator[dict[str, Any]]:
        """Yield each entry as Scrapy gives it to `sitemap_filter`.

        It has `loc`, the text of each other tag (`lastmod`, `priority`, ...) and, if there are
        any, the addresses of its `alternate` links.
        """
        details: dict[str, dict[str, Any]] = {}
        for xml in _ENTRY_START.split(self.xml)[1:]:
            entry = details.setdefault(next(_texts(_LOCATION, xml), ""), {})
            for name, cdata, text in _FIELD.findall(xml):
                if name != "link":
                    entry.setdefault(name, cdata.strip() or _unescaped(text))
            if alternates := list(filter(None, _atom_links(xml))):
                entry["alternate"] = alternates
        for address in self.pages or self.sitemaps:
            yield details.get(address, {}) | {"loc": address}


def read_sitemap(body: bytes) -> Sitemap | None:
    """Parse a sitemap or a feed. Returns None for anything else, such as the home page."""
    text = html_to_unicode(None, _unzipped(body))[1].lstrip("\ufeff \t\r\n")
    if not text.startswith("<"):
        lines = (line[0].strip() for line in re.finditer(r"[^\r\n]+", text))
        pages = _bounded(line for line in lines if re.match(r"(https?:/)?/\S", line))
        return Sitemap(pages) if pages else None
    text = _COMMENT.sub("", text)
    root = _ROOT.search(text)
    if root is None:
        return None
    sitemap = Sitemap(is_cut_short=f"</{root[0][1:]}" not in text, xml=text)
    match root[1].lower():
        case "urlset":
            sitemap.pages = _bounded(_texts(_LOCATION, text))
        case "sitemapindex":
            sitemap.sitemaps = _bounded(_texts(_LOCATION, text))
        case "rss" | "rdf":
            sitemap.pages = _bounded(_texts(_RSS_LINK, text))
        case "feed":
            sitemap.pages = _bounded(_atom_links(text))
        case _:
            return None
    return sitemap


def _unzipped(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    stream = zlib.decompressobj(wbits=31)
    try:
        body = stream.decompress(body, MAX_BYTES)
    except zlib.error as error:
        raise BadSitemap(f"broken gzip: {error}") from error
    if not stream.eof:
        raise BadSitemap(f"cut short, or over {MAX_BYTES >> 20} MiB unpacked")
    return body


def _bounded(entries: Iterator[str]) -> list[str]:
    found: dict[str, None] = {}
    for entry in filter(None, entries):
        found[entry] = None
        if len(found) > MAX_ENTRIES:
            raise BadSitemap(f"over {MAX_ENTRIES:,} entries")
    return list(found)


def _unescaped(text: str) -> str:
    """Unescape only XML's own entities: `&copy=1` after a bare ampersand is a parameter."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def _texts(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for found in pattern.finditer(text):
        yield found[1].strip() if found[1] else _unescaped(found[2] or "")


def _atom_links(text: str) -> Iterator[str]:
    for link in _ATOM_LINK.finditer(text):
        attributes = {name: one or other for name, one, other in _ATTRIBUTE.findall(link[1])}
        if attributes.get("rel", "alternate") == "alternate":
            yield _unescaped(attributes.get("href", ""))
