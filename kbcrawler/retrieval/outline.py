"""Where the headings, paragraphs, tables and code of a chunk are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from kbcrawler.text.markdown import code_fences

Kind = Literal["heading", "label", "code", "table", "text"]

_HEADING = re.compile(r"#{1,6} +\S")
_LABEL = re.compile(r"\*\*[^*].{0,200}\*\*:?")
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
