"""Parses a company document into sections and lines, however loosely it was written."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from kbcrawler.company import shape
from kbcrawler.company.facts import Kind
from kbcrawler.company.shape import Section
from kbcrawler.text.markdown import CELL_BORDER, FENCE_LINE, LINK_TARGET, plain_text
from kbcrawler.text.normalize import fold, tidy
from kbcrawler.text.words import word_count

HEADER = "Header"

_SPACE = re.compile(r"\s")
_HEADING = re.compile(r" {0,3}(#{1,6}) +(.*)")
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]) +")
_LABEL = re.compile(r"\W{0,4}([^:*]{1,60})[*_ ]{0,3}:")
_BOLD_START = re.compile(r"\*\*([^*]{1,200})\*\*")
_NUMBERED = re.compile(r"^(?:Step \d+|Case Study)\b[:. ]*")
_SECTIONS = {fold(section): section for section in Section}
_KINDS = {fold(label): kind for kind, label in shape.LABELS.items()}
_STOCK = {
    fold(text)
    for text in (
        *shape.STOCK_LINES,
        shape.NO_ANSWER,
        "Name Role Notable Background",
        "Social Media",
        "Contact Form",
    )
}


@dataclass
class Entry:
    """A line that says something. `text` is plain, and without its label and marks.

    `kind` is that of its label or of the label above it, `name` the heading, bold start or first
    cell that names its subject, and `under` the heading or question that it stands under.
    """

    number: int
    text: str
    kind: Kind | None = None
    name: str = ""
    under: str = ""
    is_heading: bool = False
    is_question: bool = False
    is_unconfirmed: bool = False
    cells: list[str] = field(default_factory=list)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @property
    def key(self) -> tuple[str, Kind | None, str]:
        return fold(self.under), self.kind, self.folded


@dataclass
class Part:
    """A section, or the header. `source` is its text as written."""

    name: str
    number: int
    source: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    has_stock_line: bool = False
    claims_absence: bool = False

    @property
    def text(self) -> str:
        return "\n".join(entry.text for entry in self.entries)

    def led_by(self, *, questions: bool) -> list[tuple[Entry, list[Entry]]]:
        """List each question, or each heading, with the lines that belong to it."""
        groups: list[tuple[Entry, list[Entry]]] = []
        for entry in self.entries:
            if entry.is_question if questions else entry.is_heading:
                groups.append((entry, []))
            elif groups and entry.under == groups[-1][0].text:
                groups[-1][1].append(entry)
        return groups


def words_in(entries: list[Entry]) -> int:
    """Count the words of some lines."""
    return sum(word_count(entry.text) for entry in entries)


class Draft:
    """A parsed document. `parts` start with the header. `wrapped` says that it is in a fence."""

    def __init__(self, text: str) -> None:
        self.parts = [Part(HEADER, 1)]
        self.strangers: list[tuple[str, Entry]] = []
        self._under = self._fence = ""
        self._kind: Kind | None = None
        lines = list(enumerate(text.split("\n"), 1))
        inner = _unwrapped(lines)
        self.wrapped = len(inner) < len(lines)
        for number, line in inner:
            self._read(number, line)

    def part(self, name: str) -> Part:
        """Return the first part of that name, or an empty one with no line number."""
        return next((part for part in self.parts if part.name == name), Part(name, 0))

    def _read(self, number: int, source: str) -> None:
        line = _SPACE.sub(" ", source)
        fence = FENCE_LINE.fullmatch(line)
        heading = None if self._fence and line.startswith(" ") else _HEADING.match(line)
        if heading and (section := _section_named(heading[2], len(heading[1]))):
            self.parts.append(Part(section, number))
            self._under, self._kind, self._fence = "", None, ""
            return
        part = self.parts[-1]
        part.source.append(source)
        if fence and fence[1].startswith(self._fence):
            self._fence = "" if self._fence else fence[1]
        elif self._fence:
            part.entries += [Entry(number, tidy(line), under=self._under)] * bool(fold(line))
        elif entry := self._entry(number, heading[2] if heading else line, bool(heading)):
            if heading and len(heading[1]) == 2:
                self.strangers.append((part.name, entry))
            if entry.folded in _STOCK:
                part.has_stock_line = True
                part.claims_absence |= entry.folded in map(fold, shape.ABSENCE_CLAIMS)
            else:
                part.entries.append(entry)

    def _entry(self, number: int, line: str, is_heading: bool) -> Entry | None:
        bullet = None if is_heading else _BULLET.match(line)
        line = line[bullet.end() if bullet else 0 :].strip()
        entry = Entry(number, "", under=self._under, is_unconfirmed=shape.UNCONFIRMED in line)
        line = line.replace(shape.UNCONFIRMED, "").replace(shape.FROM_OWNER, "")
        label = _LABEL.match(line)
        name = fold(label[1]) if label else ""
        if label and (name in _KINDS or name in ("q", "a")):
            line = line[label.end() :].lstrip("*_ ")
            self._kind = _KINDS.get(name)
        elif fold(line) and not bullet:
            self._kind = None
        entry.kind = self._kind
        entry.text = _seen(line)
        if name == "q" or is_heading:
            is_asked = entry.text.endswith("?") and self.parts[-1].name == Section.FAQS
            entry.is_question = name == "q" or is_asked
            entry.is_heading = not entry.is_question
            entry.text = self._under = _NUMBERED.sub("", entry.text) if is_heading else entry.text
            entry.name, entry.under = entry.text, ""
        elif line.startswith("|"):
            entry.cells = [_seen(cell) for cell in CELL_BORDER.split(line.strip("| "))]
            entry.name, entry.text = entry.cells[0], " | ".join(entry.cells)
        elif bold := _BOLD_START.match(line):
            entry.name = _seen(bold[1]).rstrip(":")
        return entry if entry.folded else None


def _seen(markdown: str) -> str:
    """A link's target is kept, since a chatbot reads it too."""
    shown = LINK_TARGET.sub(lambda x: "] " + re.sub("^(?:mailto|tel):", "", x["target"]), markdown)
    return tidy(plain_text(shown))


def _section_named(title: str, level: int) -> Section | None:
    name = re.sub(r"^\d+ ", "", fold(title)).replace(" and ", " ")
    return _SECTIONS.get(name) if level <= 2 else None


def _unwrapped(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """What is inside the code fence that a chat model put round the whole document."""
    fences = [n for n, (_, line) in enumerate(lines) if FENCE_LINE.fullmatch(line)]
    title = next((n for n, (_, line) in enumerate(lines) if _HEADING.match(line)), 0)
    if len(fences) > 1 and fences[0] < title:
        return lines[fences[0] + 1 : fences[-1]]
    return lines
