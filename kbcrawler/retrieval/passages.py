"""A chunk as passages: pieces small enough for a small model to see all of one topic."""

import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from kbcrawler.content.chunk import Chunk

PASSAGE_CHARACTERS = 560
_CONTEXT_CHARACTERS = 160
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_FENCE = re.compile(r"[ >]*(?:[-*+] +|\d{1,9}[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"\|[-:| ]+\|\s*")
_LINK_TARGET = re.compile(r"\]\([^()\s]*+(?:\([^()\s]*+\)[^()\s]*+)*+(?: \"[^\"\n]*+\")?\)")
_MARKUP = re.compile(r"^[ >]*(?:`{3,}\w*|#{1,6} )|\*\*|`|!?\[|\]|\\(?=[^\w\s])", re.MULTILINE)
_RULES = re.compile(r"[-=+_|:]{3,}")
# Where to cut, best first: between blocks, lines, sentences and words.
_SEAMS = tuple(map(re.compile, (r"\n\n", r"\n", r"[.!?] |[。！？]", r" ")))


@dataclass(frozen=True, slots=True)
class Passage:
    """`start` and `end` are offsets into the chunk's content. `text` has no markup."""

    start: int
    end: int
    heading: str
    context: str
    text: str

    @property
    def searched(self) -> str:
        return f"{self.context}: {self.text}" if self.context else self.text

    @property
    def key(self) -> bytes:
        return text_key(self.searched)


def text_key(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def plain(markdown: str) -> str:
    text = _MARKUP.sub("", _LINK_TARGET.sub("]", markdown))
    return " ".join(_RULES.sub(" ", text).split())


def passages_of(chunk: Chunk) -> list[Passage]:
    """At least one. A section gives the same passages whichever chunk it falls in."""
    content = chunk.content
    page, *sections = chunk.path.split(" > ")
    found = []
    for headings, start, end in _sections(content):
        trail = dict.fromkeys([page, *(headings or sections[-1:])])
        context = " > ".join(trail)[-_CONTEXT_CHARACTERS:]
        heading = headings[-1] if headings else ""
        for first, last in _pack(content, start, end):
            if text := plain(content[first:last]):
                found.append(Passage(first, last, heading, context, text))
    start = len(content) - len(chunk.text)
    return found or [Passage(start, len(content), "", "", plain(content) or content)]


def _sections(content: str) -> Iterator[tuple[list[str], int, int]]:
    """The headings that stand right above each run of text, and where that text is."""
    path_line, *lines = content.split("\n")
    start = position = len(path_line) + 1
    headings: list[str] = []
    fence = ""
    for line in lines:
        following = position + len(line) + 1
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        elif not fence and (heading := _HEADING.match(line)):
            if content[start:position].strip():
                yield headings, start, position
                headings = []
            headings = [*headings, plain(heading[1])]
            start = following
        position = following
    yield headings, start, len(content)


def _pack(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Neighbouring pieces joined into passages of about even size."""
    pieces = [(a, b, len(plain(content[a:b]))) for a, b in _pieces(content, start, end, 0)]
    left = sum(size for *_, size in pieces)
    first, held = start, 0
    for piece_start, _, size in pieces:
        even = left / max(1, math.ceil(left / PASSAGE_CHARACTERS))
        if held and held + size / 2 > even:
            yield first, piece_start
            first, left, held = piece_start, left - held, 0
        held += size
    yield first, end


def _pieces(content: str, start: int, end: int, seam: int) -> Iterator[tuple[int, int]]:
    if len(plain(content[start:end])) <= PASSAGE_CHARACTERS:
        yield start, end
    elif seam == len(_SEAMS):
        for first in range(start, end, PASSAGE_CHARACTERS):
            yield first, min(first + PASSAGE_CHARACTERS, end)
    else:
        cuts = [match.end() for match in _SEAMS[seam].finditer(content, start, end)]
        for first, last in zip([start, *cuts], [*cuts, end], strict=True):
            yield from _pieces(content, first, last, seam + 1)
