"""One stored page, read for facts: its lines, links and structured data, already corrected."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from html import unescape
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from kbcrawler.company.facts import Evidence
from kbcrawler.company.reading.corrected import correct_walk
from kbcrawler.company.reading.forms import contact_forms
from kbcrawler.company.reading.lines import Box, Image, Line, Link
from kbcrawler.company.reading.walker import walk
from kbcrawler.content.blocks import Selectors
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.media_types import HTML
from kbcrawler.html.markdown import one_line as tidy
from kbcrawler.html.parsing import parse
from kbcrawler.html.visibility import remove_hidden
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.normalize import fold

Node = dict[str, Any]

_CONTENT_TYPES = {"Question", "Product", "Service", "Course", "MenuItem", "Person"}
_MOST_CHECKED = 2000
_MICRODATA = "[itemprop=telephone], [itemprop=email], [itemprop=foundingDate], [itemprop=address]"


@dataclass(eq=False)
class Reading:
    """`nodes` are the page's JSON-LD objects, nested ones too, and `props` its microdata."""

    page: Page
    lines: list[Line]
    links: list[Link]
    images: list[Image]
    nodes: list[Node]
    props: list[tuple[str, str]]
    title: str
    site_name: str
    description: str
    forms: list[list[str]]
    marked: list[Box]
    anchors: dict[str, Box | int]
    topics: set[str] = field(default_factory=set)

    @property
    def url(self) -> str:
        return self.page.url

    @property
    def from_owner(self) -> bool:
        return self.url.startswith(EXTRA_PREFIX)

    @cached_property
    def content(self) -> list[Line]:
        """The lines that are the page's own, not the site's template."""
        return [x for x in self.visible if x.box.zone == "main" and not x.repeated]

    @cached_property
    def titles(self) -> list[Line]:
        return [line for line in self.content if line.may_title_section]

    @cached_property
    def visible(self) -> list[Line]:
        """Without the hidden lines, unless a script is to show nearly the whole page."""
        shown = [line for line in self.lines if not line.box.hidden]
        return shown if 5 * len(shown) > len(self.lines) else self.lines

    def cite(self, *quoted: Line | str) -> tuple[Evidence, ...]:
        """Lines that follow each other make one quote."""
        quotes: list[str] = []
        last = -2
        for item in quoted:
            if isinstance(item, str):
                quotes.append(item)
            elif item.index == last + 1:
                quotes[-1] += f"\n{item.text}"
            else:
                quotes.append(item.text)
            last = -2 if isinstance(item, str) else item.index
        return tuple(Evidence(self.url, quote) for quote in dict.fromkeys(quotes) if quote)

    def typed(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if set(types) & set(strings(node.get("@type")))]

    def texts(self) -> Iterator[str]:
        """Everything that a quote may come from."""
        yield "\n".join(line.text for line in self.lines)
        yield from (self.page.title, self.title, self.site_name, self.description)
        yield from (link.href for link in self.links)
        yield from (image.alt for image in self.images)
        yield from (value for _, value in self.props)
        yield from (name for form in self.forms for name in form)
        for node in self.nodes:
            for value in node.values():
                yield from strings(value)


def strings(value: object) -> list[str]:
    """A JSON-LD value's texts, whether it is one or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _plain(text: str) -> str:
    """JSON-LD texts often hold HTML. Each block becomes a line."""
    if "<" not in text:
        return tidy(unescape(text))
    tree = parse(text)
    remove_hidden(tree, text)
    return "\n".join(line.text for line in walk(tree.body).lines)


def _json_ld(tree: LexborHTMLParser, correct: Callable[[str], str]) -> list[Node]:
    pending: list[Any] = []
    for script in tree.css('script[type="application/ld+json"]'):
        try:
            pending.append(json.loads(script.text(), strict=False, parse_int=str, parse_float=str))
        except (ValueError, RecursionError):
            continue
    nodes = []
    pending.reverse()
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            nodes.append(item)
        if isinstance(item, dict | list):
            for key in reversed(list(item) if isinstance(item, dict) else range(len(item))):
                if isinstance(item[key], str):
                    item[key] = correct(_plain(item[key]).encode(errors="ignore").decode())
                else:
                    pending.append(item[key])
    return nodes


def _without_unshown(nodes: list[Node], lines: list[Line]) -> list[Node]:
    """JSON-LD repeats questions and offers, and must not bring back those that selectors remove."""
    shown = fold(" ".join(line.text for line in lines if line.box.zone == "main"))
    for node in nodes[:_MOST_CHECKED]:
        is_content = not _CONTENT_TYPES.isdisjoint(strings(node.get("@type")))
        if is_content and not any(fold(name) in shown for name in strings(node.get("name"))):
            node.pop("name", None)
    return nodes[:_MOST_CHECKED]


def _tree(version: Version, page: Page, selectors: Selectors) -> LexborHTMLParser:
    if page.media_type != HTML:
        from markdown_it import MarkdownIt

        parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        return LexborHTMLParser(parser.render(version.markdown(page)))
    html = version.store.blob(page.body).decode(errors="replace")
    tree = parse(html)
    remove_hidden(tree, html, keep=selectors.content)
    for selector in selectors.remove:
        for node in reversed(tree.css(selector)):
            node.decompose()
    return tree


def read_page(
    version: Version, page: Page, corrections: Corrections, selectors: Selectors
) -> Reading:
    # Any other page is read from its Markdown, which is corrected already.
    needs_correcting = page.media_type == HTML and corrections.changes_text

    def correct(text: str) -> str:
        if not needs_correcting:
            return text
        removed = corrections.removes(text, page.url)
        return "" if removed else corrections.replace_in(text, page.url)

    def meta(selector: str) -> str:
        node = tree.css_first(selector)
        return correct(tidy(node.attributes.get("content") or "")) if node else ""

    tree = _tree(version, page, selectors)
    is_html = page.media_type == HTML
    matched = tree.css(selectors.content) if selectors.content and is_html else []
    seen = walk(tree.body or tree.root, str, {x.mem_id for x in matched if x.text().strip()})
    removed: set[str] = set()
    if needs_correcting:
        removed = correct_walk(seen, page.url, page.kind, corrections.apply_to_lines, correct)
    nodes = _json_ld(tree, correct)
    if matched or selectors.remove:
        nodes = _without_unshown(nodes, seen.lines)
    props = [
        (
            node.attributes.get("itemprop") or "",
            correct(tidy(node.attributes.get("content") or node.text(separator=" "))),
        )
        for node in tree.css(_MICRODATA)[:50]
    ]
    props = [prop for prop in props if not any(prop[1] in text for text in removed)]
    return Reading(
        page,
        seen.lines,
        seen.links,
        seen.images,
        nodes,
        props,
        title=correct(tidy(title.text())) if (title := tree.css_first("title")) else page.title,
        site_name=meta('meta[property="og:site_name"]'),
        description=meta('meta[name="description"]') or meta('meta[property="og:description"]'),
        forms=[[correct(name) for name in form] for form in contact_forms(tree)],
        marked=seen.marked,
        anchors=seen.anchors,
    )
