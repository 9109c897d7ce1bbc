"""The structure behind a page's blocks: plain lines, the boxes that hold them, links and images."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

from kbcrawler.content.blocks import Block
from kbcrawler.text.words import word_count

# "unchosen" would be the content, but that the user's `content_selector` leaves it out.
Zone = Literal["main", "menu", "footer", "aside", "unchosen"]

# A name that a builder numbers for each element, such as item-10482.
_GENERATED = re.compile(r"\d{4}")
_NOT_A_LETTER = re.compile(r"[\W_]+")
# So many images or empty cells may stand between two lines.
_LOOK_AHEAD = 40
# In letters: enough to tell a line from its neighbours.
_LINE_START = 12
_DATA_CELL_LINES = 5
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
    `region` is the kind of furniture that its markup suggests, such as "nav" or "footer".
    It is `hidden` until a visitor opens it, and `crossed` if its class, or an icon in it, marks it
    as not included.
    """

    tag: str
    parent: "Box | None" = None
    names: str = ""
    zone: Zone = "main"
    start: int = 0
    end: int = 0
    depth: int = 0
    role: str = ""
    region: str = ""
    cell: "Box | None" = None
    column: int = 0
    rows: int = 1
    hidden: bool = False
    crossed: bool = False

    def lineage(self) -> Iterator["Box"]:
        """Yield this box, then each that holds it."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    @property
    def is_column(self) -> bool:
        """Whether a cell has so many lines that it is a column of the page's layout."""
        return self.end - self.start > _DATA_CELL_LINES

    def around(self, line: "Line") -> "Box":
        """Return the smallest box that holds both this one and the line."""
        return next(box for box in self.lineage() if box.holds(line) or not box.parent)

    def holds(self, line: "Line") -> bool:
        """Tell whether the line is inside this box."""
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
    """A picture. `index` is that of the line that it stands in, or of the next one."""

    alt: str
    index: int
    box: Box
    src: str = ""


@dataclass(slots=True, eq=False)
class Line:
    """`lead` is the bold text that it starts with, and `first_part` all before its first tag.

    Struck-out text is left out. `block` is the Markdown block that the line became part of, or
    None for the label of a control. It is `repeated` if that block is the site's template.
    `icon` is the contact detail that the icon before it announces, such as "address".
    """

    index: int
    text: str
    box: Box
    lead: str = ""
    links: list[Link] = field(default_factory=list)
    repeated: bool = False
    first_part: str = ""
    block: Block | None = None
    icon: str = ""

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
        return self.text.count(" ") + 1 if self.text.isascii() else word_count(self.text)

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
        if self.words > 14 or (self.words > 7 and self.text.endswith((".", "。"))):
            return False
        return bool(self.level) or self.bold or self.role in ("dt", "summary", "title")

    @property
    def may_title_section(self) -> bool:
        is_data = self.box.cell and not (self.is_title and self.box.cell.is_column)
        if self.words > 10 or is_data or self.role in ("button", "label"):
            return False
        if self.is_link and self.level not in (1, 2):
            return False
        is_label = self.words <= 4 and self.role != "li"
        return is_label or self.is_title or self.text.isupper() or self.text.endswith(":")

    @property
    def is_prose(self) -> bool:
        # A cell of several lines is a column of the page's layout.
        is_cell = self.box.cell and self.box.cell.end - self.box.cell.start == 1
        if self.role in ("pre", "button", "label") or self.is_title or is_cell:
            return False
        return self.words >= 12 or (self.words >= 5 and self.text.endswith((".", "!", "。", "！")))

    @property
    def style(self) -> tuple[str, str, bool]:
        """What lines that play the same part in a repeated structure have in common."""
        return (
            self.role,
            "" if self.level or self.box.tag == "li" else _look(self.box.names),
            self.bold,
        )


@dataclass
class Layout:
    """`blocks` are all that the walker wrote, menus too. `anchors` says where each id leads."""

    blocks: list[Block] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    images: list[Image] = field(default_factory=list)
    anchors: dict[str, Box | int] = field(default_factory=dict)

    def drop_lines(self, gone: Container[int]) -> None:
        """Remove the lines with these indexes and their links, and renumber all the rest."""
        kept = [line.index for line in self.lines if line.index not in gone]
        if len(kept) == len(self.lines):
            return

        def moved(index: int) -> int:
            return bisect_left(kept, index)

        def renumbered(links: list[Link]) -> list[Link]:
            own = (link for link in links if link.index not in gone or not link.text)
            return [replace(link, index=moved(link.index)) for link in own]

        for box in self.boxes:
            box.start, box.end = moved(box.start), moved(box.end)
        self.anchors = {k: x if isinstance(x, Box) else moved(x) for k, x in self.anchors.items()}
        self.links = renumbered(self.links)
        self.images = [replace(image, index=moved(image.index)) for image in self.images]
        self.lines = [self.lines[index] for index in kept]
        for number, line in enumerate(self.lines):
            line.index, line.links = number, renumbered(line.links)


def find_holders(texts: list[str], holders: list[str]) -> list[int | None]:
    """Return for each text the position of the holder that has it. Both are in the page's order."""
    found: list[int | None] = []
    rests = [letters(holder) for holder in holders]
    at = 0
    for text in map(letters, texts):
        near = range(at, min(at + _LOOK_AHEAD, len(rests)))
        # The Markdown may have more in the middle of a line, such as a link's address.
        parts = (text, text[:_LINE_START]) if text else ()
        place = next(((n, part) for part in parts for n in near if part in rests[n]), None)
        if place:
            at, part = place
            rests[at] = rests[at].partition(part)[2]
        found.append(at if place else None)
    return found


def letters(text: str) -> str:
    """Return only the letters and digits, which Markdown and plain text have in common."""
    return _NOT_A_LETTER.sub("", text)
