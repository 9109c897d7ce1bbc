"""Where the headings, paragraphs, tables and code of a chunk are.

A scan of its lines, since a Markdown parser would take several times as long as all of indexing.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["heading", "label", "code", "table", "text"]

_HEADING = re.compile(r"#{1,6} +\S")
_LABEL = re.compile(r"\*\*[^*].{0,200}\*\*:?")
_FENCE = re.compile(r"[ >]*(?:[-*+] +|\d{1,9}[.)] +)?(`{3,}+(?=[^`]*$)|~{3,})")
_LONGEST_TITLES = 300


@dataclass(slots=True)
class Span:
    kind: Kind
    start: int
    end: int


@dataclass(slots=True)
class Section:
    """Headings or labels that stand together, and all up to the next ones."""

    titles: list[Span] = field(default_factory=list)
    body: list[Span] = field(default_factory=list)


def sections_of(content: str) -> list[Section]:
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
    path_line, *lines = content.split("\n")
    end = len(path_line)
    block: Span | None = None
    fence = ""
    for line in lines:
        start, end = end + 1, end + 1 + len(line)
        mark = _FENCE.match(line)
        kind = "code" if fence or mark else _kind(line)
        if block and (fence or (kind == block.kind and kind in ("text", "table"))):
            block.end = end
        else:
            if block:
                yield block
            block = Span(kind, start, end) if kind else None
        if mark and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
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
