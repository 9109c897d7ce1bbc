"""A page as a list of lines: the text between two block boundaries, as a visitor sees it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

# "unchosen" would be the content, but that the user's `content_selector` leaves it out.
Zone = Literal["main", "menu", "footer", "aside", "unchosen"]

# A name that a builder numbers for each element, such as item-10482.
_GENERATED = re.compile(r"\d{4}")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_TYPE_SIZE = re.compile(r"(?<!\S)text-(?:xs|sm|base|lg|\d?xl)\b|preset-\w+")


@lru_cache(1024)
def _look(names: str) -> str:
    """The first class, and that which sets the size of type. Others come and go with state."""
    first = names.partition(" ")[0]
    return "".join(["" if _GENERATED.search(first) else first, *_TYPE_SIZE.findall(names)[:1]])


@dataclass(slots=True, eq=False)
class Box:
    """A block element. It holds the lines from `start` up to `end`.

    `names` are its classes and id. `column` is a cell's place in its row, and a row's width.
    It is `crossed` if its class, or an icon in it, marks it as not included.
    """

    tag: str
    parent: "Box | None" = None
    names: str = ""
    zone: Zone = "main"
    start: int = 0
    end: int = 0
    depth: int = 0
    role: str = ""
    cell: "Box | None" = None
    column: int = 0
    rows: int = 1
    hidden: bool = False
    crossed: bool = False

    def lineage(self) -> Iterator["Box"]:
        """This box, then each that holds it."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def holds(self, line: "Line") -> bool:
        return self.start <= line.index < self.end


@dataclass(frozen=True, slots=True)
class Link:
    href: str
    text: str
    box: Box
    index: int
    is_button: bool = False


@dataclass(frozen=True, slots=True)
class Image:
    alt: str
    index: int


@dataclass(slots=True, eq=False)
class Line:
    """`lead` is the bold text that it starts with, and `first_part` all before its first tag.

    Struck-out text is left out.
    """

    index: int
    text: str
    box: Box
    lead: str = ""
    links: list[Link] = field(default_factory=list)
    repeated: bool = False
    first_part: str = ""

    @property
    def role(self) -> str:
        """The tag that gives it its meaning: h1 to h6, li, dt, summary, button, pre, and so on."""
        return self.box.role

    @property
    def level(self) -> int:
        """A heading's level, or 0."""
        return _LEVELS.get(self.box.role, 0)

    @property
    def words(self) -> int:
        return self.text.count(" ") + 1

    @property
    def bold(self) -> bool:
        return len(self.lead) >= len(self.text) - 1 and bool(self.lead)

    @property
    def is_link(self) -> bool:
        """Whether nearly all of it is the text of links."""
        return sum(len(link.text) for link in self.links) >= 0.9 * len(self.text)

    @property
    def is_title(self) -> bool:
        """A heading, or a short line that stands for one. Builders set prose in headings too."""
        if self.words > 14 or (self.words > 7 and self.text.endswith(".")):
            return False
        return bool(self.level) or self.bold or self.role in ("dt", "summary", "title")

    @property
    def may_title_section(self) -> bool:
        if self.words > 10 or self.box.cell or self.role in ("button", "label"):
            return False
        if self.is_link and self.level not in (1, 2):
            return False
        is_label = self.words <= 4 and self.role != "li"
        return is_label or self.is_title or self.text.isupper() or self.text.endswith(":")

    @property
    def is_prose(self) -> bool:
        if self.role in ("pre", "button", "label") or self.is_title or self.box.cell:
            return False
        return self.words >= 12 or (self.words >= 5 and self.text.endswith((".", "!")))

    @property
    def style(self) -> tuple[str, str, bool]:
        """What lines that play the same part in a repeated structure have in common."""
        return (
            self.role,
            "" if self.level or self.box.tag == "li" else _look(self.box.names),
            self.bold,
        )


def is_boxed(card: list[Line]) -> bool:
    """Whether one element holds these lines and no others."""
    span = card[0].index, card[-1].index + 1
    return len(card) > 1 and any((box.start, box.end) == span for box in card[0].box.lineage())


def cards(anchors: list[Line], lines: list[Line]) -> list[list[Line]]:
    """For each anchor, in page order, the lines that belong with it and with no other.

    That is its largest box without another anchor, or in a flat layout the lines up to the next.
    """
    found = []
    for n, anchor in enumerate(anchors):
        before = anchors[n - 1].index if n else -1
        after = anchors[n + 1].index if n + 1 < len(anchors) else len(lines)
        start, end, shared = anchor.index, anchor.index + 1, anchor.box
        for shared in anchor.box.lineage():
            if shared.start <= before or shared.end > after:
                break
            start, end = shared.start, shared.end
        if end - start == 1:
            end = min(after, shared.end)
        found.append(lines[start:end])
    return found
