"""Splits a chunk into passages of two or three sentences, which a small model matches best."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from typing import Literal

from kbcrawler.company import shape
from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.content.features import IMAGE
from kbcrawler.text.markdown import CELL_BORDER, code_fences, without_link_targets
from kbcrawler.text.sentences import sentence_starts

Kind = Literal["heading", "label", "code", "table", "text"]

_HEADING = re.compile(r"#{1,6} +\S")
_LABEL = re.compile(r"\*\*[^*].{0,200}\*\*:?")
IMAGE_LINE = re.compile(rf"(?m)^{re.escape(IMAGE)}.*\n*")
# Consecutive headings longer than this are content, such as a list of titles, and start a section.
_LONGEST_TITLES = 300

# The target size of a passage: two or three sentences.
PASSAGE_CHARACTERS = 280
# A sentence or a table row is best kept whole, so it may be this many times the target size.
_OVERSIZE = 1.5
# The models read this many times the target size. Only code is longer, and it would slow them.
_SEARCHED_SIZES = 2
# Real code has a bracket or an operator within so many characters, on average. Prose has fewer.
_CHARACTERS_PER_CODE_SIGN = 40
# Titles and column names are cut to this, so that they do not outweigh the passage.
_NAME_CHARACTERS = 120
# The length of the hash under which a text's vector is cached.
KEY_BYTES = 16
_MARKUP = re.compile(r"^[ >]*+(?:`{3,}\w*|#{1,6} )|\*\*|`|!?\[|\]|\\(?=[^\w\s])", re.MULTILINE)
_RULES = re.compile(r"[-=+_|:]{3,}")
_LINE = re.compile(r".+")
_CODE_SIGNS = re.compile(r"[(){}<>=;_$]")
# Where to cut a block, best first: between lines, sentences and words.
_SEPARATORS: tuple[Callable[[str], Iterable[int]], ...] = (
    lambda text: (match.end() for match in re.finditer("\n", text)),
    sentence_starts,
    lambda text: (match.end() for match in re.finditer(" ", text)),
)
# The company document's own boilerplate and placeholders, which are not searched.
_STOCK_LINES = ("> Source: ", *shape.STOCK_LINES)


@dataclass(slots=True)
class Span:
    """A block of a chunk's content, by its kind and offsets."""

    kind: Kind
    start: int
    end: int


@dataclass(slots=True)
class Section:
    """Consecutive headings or labels, and the blocks up to the next ones."""

    titles: list[Span] = field(default_factory=list)
    body: list[Span] = field(default_factory=list)


def sections_of(content: str) -> list[Section]:
    """Split a chunk's content into sections at its headings and bold labels."""
    sections = [Section()]
    for span in _spans(content):
        last = sections[-1]
        if span.kind not in ("heading", "label"):
            last.body.append(span)
        elif last.body or (last.titles and span.start - last.titles[0].start > _LONGEST_TITLES):
            sections.append(Section([span]))
        else:
            last.titles.append(span)
    return [section for section in sections if section.titles or section.body]


def _spans(content: str) -> Iterator[Span]:
    path_line, _, text = content.partition("\n")
    fences = {number: fence for fence in code_fences(text) for number in fence}
    end = len(path_line)
    block: Span | None = None
    for number, line in enumerate(text.split("\n")):
        start, end = end + 1, end + 1 + len(line)
        kind = "code" if number in fences else _kind(line)
        continues = number > fences[number].start if number in fences else kind in ("text", "table")
        if block and continues and kind == block.kind:
            block.end = end
        else:
            if block:
                yield block
            block = Span(kind, start, end) if kind else None
    if block:
        yield block


def _kind(line: str) -> Kind | None:
    if _HEADING.match(line):
        return "heading"
    if _LABEL.fullmatch(line) and line.count("**") < 4:
        return "heading" if line.endswith("?**") else "label"
    if line.startswith("|"):
        return "table"
    return "text" if line.strip("> -") else None


@dataclass(frozen=True, slots=True)
class Passage:
    """The unit that search scores: a few sentences or a table row of a chunk.

    `start` and `end` are offsets into the chunk's content. `text` has no markup.

    `context` names the page and the heading, and `section` counts the chunk's headings.
    """

    start: int
    end: int
    section: int
    context: str
    text: str

    @property
    def whole(self) -> str:
        """Return the text with its context in front."""
        return f"{self.context}: {self.text}"

    @property
    def searched(self) -> str:
        """Return the text that the models read. Long code is cut, and its rest left to keywords."""
        return f"{self.context}: {self.text[: _SEARCHED_SIZES * PASSAGE_CHARACTERS]}"

    @property
    def key(self) -> bytes:
        """Return the key under which this passage's vector is cached."""
        return text_key(self.searched)


def text_key(text: str) -> bytes:
    """Return the key under which a text's vector is cached."""
    return hashlib.sha256(text.encode()).digest()[:KEY_BYTES]


def plain(markdown: str) -> str:
    """Strip Markdown to its visible text, on one line."""
    text = _MARKUP.sub("", without_link_targets(markdown))
    return " ".join(_RULES.sub(" ", text).split())


def passages_of(chunk: Chunk) -> list[Passage]:
    """Split a chunk into one or more passages. A section gives the same ones in any chunk."""
    content = chunk.content
    page = chunk.path.partition(" > ")[0]
    heading = chunk.path.rpartition(" > ")[2]
    found = []
    for number, section in enumerate(sections_of(content)):
        titles = [(span.kind, plain(content[span.start : span.end])) for span in section.titles]
        heading = next((text for kind, text in reversed(titles) if kind == "heading"), heading)
        context = " > ".join(name[:_NAME_CHARACTERS] for name in dict.fromkeys([page, heading]))
        lead = [text for _, text in titles if text not in context]
        body = section.body
        if chunk.source == DOCUMENT_SOURCE:
            body = [span for span in body if not content.startswith(_STOCK_LINES, span.start)]
            if not body:
                continue
            # A line of the owner's must not share a passage with a line that copies the site.
            runs = [run for line in _lines(content, body) for run in _runs(content, [line])]
        else:
            runs = list(_runs(content, body))
        top = (section.titles or body)[0].start
        runs = runs or [(top, section.titles[-1].end, "")]
        _, end, text = runs[0]
        found.append(Passage(top, end, number, context, " ".join([*lead, text]).strip()))
        found += [Passage(start, end, number, context, text) for start, end, text in runs[1:]]
    return found or [Passage(len(content) - len(chunk.text), len(content), 0, chunk.path, "")]


def _lines(content: str, body: list[Span]) -> Iterator[Span]:
    for span in body:
        if span.kind == "text":
            yield from (
                Span("text", *x.span()) for x in _LINE.finditer(content, span.start, span.end)
            )
        else:
            yield span


def _runs(content: str, body: list[Span]) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and text of each passage."""
    for is_table, spans in groupby(body, key=lambda span: span.kind == "table"):
        if is_table:
            for span in spans:
                yield from _rows(content, span)
        else:
            for start, end in _pack(content, list(spans)):
                yield start, end, plain(content[start:end])


def _rows(content: str, table: Span) -> Iterator[tuple[int, int, str]]:
    """Yield each row as a passage, with its columns' names: "Plan: Family; Price: £119"."""
    rows = [row.span() for row in _LINE.finditer(content, table.start, table.end)]
    names: list[str] = []
    if len(rows) > 2 and not content[slice(*rows[1])].strip("|-: "):
        names = [name[:_NAME_CHARACTERS] for name in _cells(content[slice(*rows[0])])]
        del rows[:2]
    for n, (start, end) in enumerate(rows):
        first = start if n else table.start
        if len(plain(content[start:end])) > _OVERSIZE * PASSAGE_CHARACTERS:
            runs = _pack(content, [Span("text", first, end)])
            yield from ((a, b, plain(content[a:b])) for a, b in runs)
        else:
            cells = zip_longest(names, _cells(content[start:end]), fillvalue="")
            yield first, end, "; ".join(f"{k}: {v}" if k else v for k, v in cells if v)


def table_header(content: str, section: Section, offset: int) -> str:
    """Return the header lines of the section's table that `offset` is in, if there are any."""
    for span in section.body:
        if span.kind == "table" and span.start < offset <= span.end:
            lines = content[span.start : span.end].split("\n", 2)
            return "\n".join(lines[:2]) if len(lines) > 2 and not lines[1].strip("|-: ") else ""
    return ""


def _cells(row: str) -> list[str]:
    return [plain(cell) for cell in CELL_BORDER.split(row)[1:]]


def _pack(content: str, body: list[Span]) -> Iterator[tuple[int, int]]:
    """Join neighbouring pieces into runs of about even size."""
    pieces = [piece for span in body for piece in _block_pieces(content, span)]
    left = sum(size for *_, size in pieces)
    first = last = held = 0
    for start, end, size in pieces:
        even = left / max(1, math.ceil(left / PASSAGE_CHARACTERS))
        if held and held + size / 2 > even:
            yield first, last
            left, held = left - held, 0
        first = first if held else start
        last, held = end, held + size
    if held:
        yield first, last


def _block_pieces(content: str, span: Span) -> Iterator[tuple[int, int, int]]:
    """Split a block into pieces. Code stays whole, unless it is prose that was set as code."""
    length = span.end - span.start
    if (
        span.kind == "code"
        and len(_CODE_SIGNS.findall(content, span.start, span.end))
        > length / _CHARACTERS_PER_CODE_SIGN
    ):
        yield span.start, span.end, min(length, PASSAGE_CHARACTERS)
    else:
        yield from _pieces(content, span.start, span.end, 0)


def _pieces(content: str, start: int, end: int, level: int) -> Iterator[tuple[int, int, int]]:
    """Split recursively, and yield the start, end and visible size of each piece."""
    size = len(plain(content[start:end]))
    # A sentence is cut only if it is much too long.
    if size <= PASSAGE_CHARACTERS * (1 if level < 2 else _OVERSIZE):
        yield start, end, size + 1
    elif level == len(_SEPARATORS):
        for first in range(start, end, PASSAGE_CHARACTERS):
            yield first, min(first + PASSAGE_CHARACTERS, end), min(PASSAGE_CHARACTERS, end - first)
    else:
        cuts = [start + cut for cut in _SEPARATORS[level](content[start:end])]
        for first, last in zip([start, *cuts], [*cuts, end], strict=True):
            yield from _pieces(content, first, last, level + 1)
