"""What a page says about itself: its title, description, types and declared date."""

import json
import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import heading_text
from kbcrawler.text.dates import read_date
from kbcrawler.text.normalize import tidy

_SEPARATOR = re.compile(r" (?:[|–—·•»/-]|::) ")
_DATE_NAMES = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.created")
_DATE_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]{10,40})"')
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)"')
_DOCS_BUILDER = re.compile(
    r"sphinx|docutils|mkdocs|docbook|docusaurus|doxygen|publican|gitbook|vitepress|vuepress|rustdoc"
    r"|javadoc|texi|makeinfo|asciidoctor|antora|starlight|mintlify|mdbook|documentation",
    re.IGNORECASE,
)
# JSON-LD objects whose author and date are a visitor's, and not the page's.
_BY_VISITORS = ("Comment", "Review", "UserComments")
_ROUND_A_TITLE = " |–—·•»"
_LONGEST_TITLE = 200


@dataclass(slots=True)
class Metadata:
    """What a page declares. `site` is the site's name, and `types` are schema.org's."""

    title: str
    site: str
    description: str
    language: str
    published: str | None
    types: set[str]
    base: str
    # Whether the page says that it is an article. `og:type` does not count: plugins put it on all.
    is_article: bool
    # The text of the tags and the JSON-LD that name an author.
    credits: str


def read_metadata(tree: LexborHTMLParser) -> Metadata:
    """Read what a page declares in its head and its JSON-LD."""
    tags: dict[str, str] = {}
    for meta in tree.tags("meta"):
        found = meta.attributes
        name = found.get("property") or found.get("name") or found.get("itemprop") or ""
        tags.setdefault(name.lower(), found.get("content") or "")
    scripts = tree.tags("script")
    data = " ".join(
        _without_visitors(s.text()) for s in scripts if s.attrs.get("type") == "application/ld+json"
    )
    types = set(_TYPE.findall(data))
    credits = [text for name, text in tags.items() if "author" in name or "creator" in name]
    dates = [*(tags.get(name, "") for name in _DATE_NAMES), *_DATE_PUBLISHED.findall(data)]
    node = tree.css_first("title")
    title = tidy(node.text()) if node and node.parent and node.parent.tag != "svg" else ""
    base = tree.head and tree.head.css_first("base[href]")
    return Metadata(
        title=title or tidy(tags.get("og:title", "")),
        site=tidy(tags.get("og:site_name") or _logo_text(tree)),
        description=tidy(tags.get("description") or tags.get("og:description", ""))[:1000],
        language=tree.root.attrs.sget("lang") if tree.root else "",
        published=next(filter(None, (read_date(text[:100]) for text in dates)), None),
        types={*types, *_implied_types(tree, tags, title)},
        base=base.attrs.sget("href") if base else "",
        is_article="Article" in types or "article:published_time" in tags,
        credits="\n".join([*credits, data if '"author"' in data else ""]),
    )


def _without_visitors(json_ld: str) -> str:
    """JSON-LD without comments and reviews. Broken JSON, which is common, stays as it is."""
    try:
        data = json.loads(
            json_ld, object_hook=lambda node: None if node.get("@type") in _BY_VISITORS else node
        )
        return json.dumps(data, ensure_ascii=False)
    except (ValueError, RecursionError):
        return json_ld


def _implied_types(tree: LexborHTMLParser, tags: dict[str, str], title: str) -> list[str]:
    """schema.org's names for what the builder or the page's classes show."""
    classes = tree.body.attrs.sget("class").split() if tree.body else []
    signs = {
        "BlogPosting": "single-post" in classes or "post-template" in classes,
        "Product": tags.get("og:type") == "product",
        "Article": tags.get("og:type") == "article",
        "TechArticle": _DOCS_BUILDER.search(f"{tags.get('generator')} {title}"),
    }
    return [name for name, shown in signs.items() if shown]


def _logo_text(tree: LexborHTMLParser) -> str:
    link = tree.css_first('a[href="/"]')
    logo = link and link.css_first("img[alt]")
    name = (link.text().strip() if link else "") or (logo.attrs.sget("alt") if logo else "")
    return name[:100].lower().replace("logo", "")


def own_title(metadata: Metadata, url: str, blocks: list[Block]) -> str:
    """Return the title without the site's name. A heading helps to tell the two apart."""
    found = [block for block in blocks if block.kind == "heading" and block.zone == "main"][:4]
    title = metadata.title[:1000].strip(_ROUND_A_TITLE)
    sites = {
        _squashed(metadata.site),
        *url.lower().partition("//")[2].split("/")[0].split(".")[:-1],
    }
    headings = [text for text in map(heading_text, found) if _squashed(text) not in sites]
    cuts = list(_SEPARATOR.finditer(title))
    if not title or (not cuts and _squashed(title) in sites):
        top = [heading_text(block) for block in found if block.level == 1 or not title]
        top += [block.markdown for block in blocks[:1] if not title and _is_name(block)]
        return (top[0] if top else title)[:_LONGEST_TITLE]
    if not cuts:
        return title[:_LONGEST_TITLE]
    starts = [title[: cut.start()] for cut in cuts]
    named = {_squashed(text) for text in headings}
    own = next((text for text in [*starts, title] if _squashed(text) in named), None)
    rest = title[cuts[0].end() :]
    first_is_site = _squashed(starts[0]) in sites
    if first_is_site and own != title:
        own = rest
    elif own is None:
        last = _squashed(title[cuts[-1].end() :])
        titled = any(_squashed(heading_text(b)) == last and not b.linked for b in found[:1])
        titled = titled or last == _squashed(url.rstrip("/").rpartition("/")[2].partition(".")[0])
        # After a bar, a dash is inside the site's name, or before its slogan.
        page_part = title.rpartition(" | ")[0] or starts[-1]
        own = title[cuts[-1].end() :] if titled and last not in sites else page_part
    return own[:_LONGEST_TITLE].strip(_ROUND_A_TITLE)


def _is_name(block: Block) -> bool:
    return block.kind == "paragraph" and len(block.markdown) < 60 and block.markdown[-1].isalnum()


def _squashed(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
