"""What a page says about itself: its title, description and date."""

import re
from dataclasses import dataclass
from datetime import date

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.content.html.markdown import one_line
from kbcrawler.content.model import Block

_SEPARATOR = re.compile(r" (?:[|–—·•»/-]|::) ")
_DATE_NAMES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.created")
_DATE_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]{10,40})"')
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_LONGEST_TITLE = 200


@dataclass(slots=True)
class Metadata:
    title: str
    site: str
    description: str
    language: str
    published: str | None
    types: set[str]
    base: str


def read_metadata(tree: LexborHTMLParser) -> Metadata:
    tags: dict[str, str] = {}
    for node in tree.tags("meta"):
        found = node.attributes
        name = found.get("property") or found.get("name") or found.get("itemprop") or ""
        tags.setdefault(name.lower(), found.get("content") or "")
    scripts = tree.tags("script")
    data = " ".join(s.text() for s in scripts if s.attrs.get("type") == "application/ld+json")
    dates = [*(tags.get(name, "") for name in _DATE_NAMES), *_DATE_PUBLISHED.findall(data)]
    title = tree.head and tree.head.css_first("title")
    base = tree.head and tree.head.css_first("base[href]")
    return Metadata(
        title=one_line(title.text() if title else "") or one_line(tags.get("og:title", "")),
        site=one_line(tags.get("og:site_name", "")),
        description=one_line(tags.get("description") or tags.get("og:description", ""))[:1000],
        language=tree.root.attrs.sget("lang") if tree.root else "",
        published=next(filter(None, map(iso_date, dates)), None),
        types={*_TYPE.findall(data), tags.get("og:type", "")},
        base=base.attrs.sget("href") if base else "",
    )


def iso_date(text: str) -> str | None:
    try:
        day = date.fromisoformat(text.strip()[:10])
    except ValueError:
        return None
    return day.isoformat() if day.year > 1970 else None


def own_title(metadata: Metadata, blocks: list[Block]) -> str:
    """The title without the site's name, which a heading helps to tell from the page's."""
    headings = [_plain(b) for b in blocks if b.kind == "heading" and b.zone == "main"][:3]
    title = metadata.title[:1000]
    parts = _SEPARATOR.split(title)
    if not title:
        return headings[0][:_LONGEST_TITLE] if headings else ""
    site = metadata.site.casefold()
    for heading in headings:
        folded = heading.casefold()
        if folded == site:
            continue
        if title.casefold().startswith(folded) and (
            len(title) == len(heading) or _SEPARATOR.match(title, len(heading))
        ):
            return title[: len(heading)][:_LONGEST_TITLE]
        if len(parts) > 1 and folded == parts[-1].casefold():
            return parts[-1][:_LONGEST_TITLE]
    if len(parts) > 1:
        cuts = list(_SEPARATOR.finditer(title))
        first_is_site = parts[0].casefold() == site
        title = title[cuts[0].end() :] if first_is_site else title[: cuts[-1].start()]
    return title[:_LONGEST_TITLE]


def _plain(heading: Block) -> str:
    return heading.markdown[heading.level + 1 :].replace("`", "").replace("\\", "")
