"""One stored page, read for facts: its lines, links and structured data, already corrected."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import unescape
from itertools import groupby
from typing import Any

from kbcrawler.company.facts import Evidence
from kbcrawler.company.reading.line_breaks import whole_texts
from kbcrawler.content.blocks import Selectors
from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.features import text_key
from kbcrawler.content.media_types import HTML
from kbcrawler.content.sections import UNNAMED
from kbcrawler.html.extraction import read_structure
from kbcrawler.html.hints import topics_of_names
from kbcrawler.html.layout import Box, Image, Layout, Line, Link, find_holders
from kbcrawler.refine.cleaning import repeat_of
from kbcrawler.refine.corrections import Corrections
from kbcrawler.refine.page_text import PageText, TextLine, lines_of_blocks
from kbcrawler.refine.template import Reach, Template
from kbcrawler.store.versions import Page, Version
from kbcrawler.text.lexicon import base_language, lexicon_for
from kbcrawler.text.markdown import STRUCK
from kbcrawler.text.normalize import fold, tidy

Node = dict[str, Any]

_CONTENT_TYPES = {"Question", "Product", "Service", "Course", "MenuItem", "Person"}
_MOST_CHECKED = 2000
_SLUG = re.compile(r"[a-z\d]+(?:[-_.][a-z\d]+)+|[^\s_]+_\S+|\S+\.(?i:png|jpe?g|gif|svg|webp)")


@dataclass(eq=False)
class Reading:
    """A view of a page's layout, with the template marked and the corrections made.

    `nodes` are its JSON-LD objects, nested ones too, and `props` its microdata. `keepers` are the
    pages whose stored text has what this page shares with them, such as the footer.
    """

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
    boxes: list[Box]
    anchors: dict[str, Box | int]
    keepers: list[str]
    declared_language: str
    topics: set[str] = field(default_factory=set)

    @property
    def url(self) -> str:
        return self.page.url

    @property
    def from_owner(self) -> bool:
        return self.url.startswith(EXTRA_PREFIX)

    @cached_property
    def content(self) -> list[Line]:
        """Return the lines that are the page's own, not the site's template."""
        return [x for x in self.visible if x.box.zone == "main" and not x.repeated]

    @cached_property
    def marked(self) -> list[Box]:
        """Return the boxes whose names give a topic."""
        named = (box for box in self.boxes if box.names and box.tag not in ("body", "main"))
        return [box for box in named if topics_of_names(box.names)]

    @cached_property
    def titles(self) -> list[Line]:
        """Return the lines that could be the title of a section."""
        return [line for line in self.content if line.may_title_section]

    @cached_property
    def visible(self) -> list[Line]:
        """Return the lines that are not hidden, or all if a script is to show most of the page."""
        shown = [line for line in self.lines if not line.box.hidden]
        return shown if 5 * len(shown) > len(self.lines) else self.lines

    def whole(self, line: Line) -> str:
        """Return a line's text with the lines that continue it, or "" if it is one of those."""
        return self._whole_texts.get(line, line.text)

    def unbroken(self, lines: Iterable[Line]) -> list[Line]:
        """Return the lines with one line, which has the first part's index, for each broken one."""
        return [whole for x in lines if (whole := self._whole_lines.get(x, x)).text]

    @cached_property
    def _whole_lines(self) -> dict[Line, Line]:
        return {line: replace(line, text=text) for line, text in self._whole_texts.items()}

    @cached_property
    def _whole_texts(self) -> dict[Line, str]:
        return whole_texts(self.lines)

    def cite(self, *quoted: Line | str) -> tuple[Evidence, ...]:
        """Quote lines or texts of this page. Lines that follow each other make one quote."""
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
        """Return the JSON-LD objects of these types."""
        return [node for node in self.nodes if set(types) & set(strings(node.get("@type")))]

    def texts(self) -> Iterator[str]:
        """Yield all that the page says, in its text or in its markup."""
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
    """Return a JSON-LD value's texts, whether it is one or a list."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def _plain(text: str) -> str:
    """JSON-LD texts often hold HTML. Each block becomes a line."""
    if "<" not in text:
        return tidy(unescape(text))
    return "\n".join(line.text for line in read_structure(text, "").layout.lines)


def _nodes(pending: list[Any], correct: Callable[[str], str]) -> list[Node]:
    """Every object in the JSON-LD, with its texts made plain and corrected."""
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


def _html_of(version: Version, page: Page) -> str:
    if page.media_type == HTML:
        return version.store.blob(page.body).decode(errors="replace")
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return str(parser.render(version.markdown(page)))


def read_page(
    version: Version, page: Page, template: Template, corrections: Corrections, selectors: Selectors
) -> Reading:
    """Read a stored page for the finders."""
    if page.media_type != HTML:
        # It is read from its Markdown, which has no template and is corrected already.
        template, corrections, selectors = Template(), Corrections(), Selectors()

    def correct(text: str) -> str:
        if not corrections.changes_text:
            return text
        return "" if corrections.removes(text, page.url) else corrections.replace_in(text, page.url)

    found = read_structure(_html_of(version, page), page.url, selectors)
    layout, metadata = found.layout, found.metadata
    # What a reader wrote is not the company's word.
    comment = lexicon_for(page.language).phrase("reader_comment")
    layout.drop_lines({line.index for line in layout.lines if line.text.startswith(comment)})
    # Alone in a table's cell, an image is read as its alt text, which may be its file's name.
    slugs = {(x.index, x.alt) for x in layout.images if _SLUG.fullmatch(x.alt)}
    layout.drop_lines({line.index for line in layout.lines if (line.index, line.text) in slugs})
    keepers = _mark_template(layout, template)
    texts = {line.text for line in layout.lines}
    if corrections.changes_text:
        _follow_corrections(layout, page, corrections, correct)
    changed = texts.difference(line.text for line in layout.lines)
    nodes = _nodes(found.json_ld, correct)
    if found.is_selected or selectors.remove:
        nodes = _without_unshown(nodes, layout.lines)
    props = [(name, correct(value)) for name, value in found.microdata]
    images = (replace(image, alt=correct(image.alt)) for image in layout.images)
    return Reading(
        page,
        layout.lines,
        layout.links,
        list(images),
        nodes,
        [prop for prop in props if not any(prop[1] in text for text in changed)],
        title=correct(metadata.title) if metadata.title else page.title,
        site_name=correct(found.site_name),
        description=correct(metadata.description),
        forms=[[correct(name) for name in form] for form in found.forms],
        boxes=layout.boxes,
        anchors=layout.anchors,
        keepers=keepers,
        declared_language=base_language(metadata.language),
    )


def _mark_template(layout: Layout, template: Template) -> list[str]:
    """Mark the lines that nearly the whole site has, and return the pages that keep its blocks."""
    repeats = {}
    for block in layout.blocks if template.repeats else ():
        block.key = text_key(block)
        if repeat := repeat_of(block, template):
            repeats[id(block)] = repeat
    for line in layout.lines:
        repeat = repeats.get(id(line.block))
        line.repeated = repeat is not None and repeat.reach == Reach.EVERYWHERE
    keepers = (template.facts_page, *(repeat.keeper for repeat in repeats.values()))
    return list(dict.fromkeys(filter(None, keepers)))


def _follow_corrections(
    layout: Layout, page: Page, corrections: Corrections, correct: Callable[[str], str]
) -> None:
    """Give the lines what the corrections make of their blocks. `correct` is for all else."""
    before = tuple(replace(x, origin=n) for n, x in enumerate(lines_of_blocks(layout.blocks)))
    result = corrections.correct_lines(PageText(page.url, before, page.kind), set(), [])
    after = {line.origin: line for line in result.lines}
    by_block = {id(layout.blocks[n]): list(x) for n, x in groupby(before, lambda x: x.block)}
    texts: dict[Line, str] = {}
    for key, group in groupby(layout.lines, lambda line: id(line.block)):
        lines, sources = list(group), by_block.get(key, [])
        if sources and not any(source.origin in after for source in sources):
            texts |= dict.fromkeys(lines, "")
            continue
        if sources and all(after.get(source.origin) == source for source in sources):
            continue
        places: list[int | None] = [0]
        if len(lines) != 1 or len(sources) != 1:
            places = find_holders([line.text for line in lines], list(map(_shown, sources)))
        for place, pairs in groupby(zip(places, lines, strict=True), lambda pair: pair[0]):
            own = [line for _, line in pairs]
            if place is None or own[0].role == "pre":
                texts |= {line: correct(line.text) for line in own}
            elif (new := after.get(sources[place].origin)) != sources[place]:
                texts |= _shared_out(_shown(new) if new else "", own)

    def corrected(links: list[Link]) -> list[Link]:
        both = ((link, correct(link.href), correct(link.text)) for link in links)
        return [
            replace(x, href=to, text=text) for x, to, text in both if to and (text or not x.text)
        ]

    for line, text in texts.items():
        lead = text if line.bold else correct(line.lead)
        line.text, line.lead = text, lead if text.startswith(lead) else ""
        line.first_part = line.first_part if text.startswith(line.first_part) else ""
    layout.drop_lines({line.index for line, text in texts.items() if text in ("", UNNAMED)})
    layout.links = corrected(layout.links)
    for line in layout.lines:
        line.links = corrected(line.links)


def _shown(line: TextLine) -> str:
    return tidy(replace(line, markdown=STRUCK.sub(" ", line.markdown)).text)


def _shared_out(text: str, lines: list[Line]) -> dict[Line, str]:
    """A cell or a heading joins several lines. Those at its ends may have stayed as they were."""
    while lines[1:] and text.startswith(lines[0].text):
        text, lines = text.removeprefix(lines[0].text).lstrip("; "), lines[1:]
    while lines[1:] and text.endswith(lines[-1].text):
        text, lines = text.removesuffix(lines[-1].text).rstrip("; "), lines[:-1]
    return dict.fromkeys(lines, "") | {lines[0]: text}
