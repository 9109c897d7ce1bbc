"""Collects running text into blocks, and blocks into lists, quotes and cells."""

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import IMAGE, is_links
from kbcrawler.html.line import RunningText
from kbcrawler.html.markdown import escape_inline, escape_line_starts, write

# Lists, quotes and tables nested deeper than this are read as plain blocks.
MAX_NESTING = 24
_LONGEST_HEADING = 200
# Stands for the icon before a feature that a plan lacks.
CROSS = "✗"


class Builder:
    def __init__(self, line: RunningText) -> None:
        self.line = line
        self.blocks: list[Block] = []
        self.outer: list[list[Block]] = []
        self.anchor = ""
        self.slot = 0
        self.titles = 0  # how many headings and labels are open
        # By id, the blocks that only link to places on this page.
        self.jumps: dict[int, Block] = {}
        self.alts: list[str] = []

    def flush(self) -> None:
        """Ends the running paragraph. Two line breaks in a row end one too."""
        line = self.line
        if not line.raw and not line.parts and not self.alts:
            line.number += 1
            return
        text = line.take()
        linked, jumping = line.linked, line.jumping
        navigates = line.navigates and len(text) < 300
        line.linked = line.jumping = 0
        line.navigates = False
        for part in text.split("\n\n"):
            if part := part.strip():
                self.anchor = self.anchor if self.titles else ""
                share = linked * len(part) // len(text)
                block = Block("paragraph", escape_line_starts(part), linked=share, slot=self.slot)
                self.blocks.append(block)
                if navigates and not part.endswith(".") and not self.outer:
                    block.zone, block.linked = "chrome", len(part)
                if jumping and jumping == linked and is_links(block):
                    self.jumps[id(block)] = block
        # An image's description follows the sentence that the image stood in.
        for alt in self.alts:
            self.blocks.append(Block("paragraph", f"{IMAGE}{escape_inline(alt)})", slot=self.slot))
        self.alts.clear()

    def add(self, block: Block) -> None:
        self.flush()
        block.slot = self.slot
        self.blocks.append(block)

    def push(self) -> None:
        self.flush()
        self.outer.append(self.blocks)
        self.blocks = []

    def pop(self) -> list[Block]:
        self.flush()
        inner, self.blocks = self.blocks, self.outer.pop()
        return inner

    def add_title(self, inner: list[Block], level: int, anchor: str) -> None:
        """A heading, or at level 0 a bold line. Prose that is only styled as one stays prose."""
        self.anchor = "" if inner else anchor
        if not inner:
            return
        text = " ".join(block.markdown for block in inner).replace("\n", " ")
        if any(block.kind != "paragraph" for block in inner) or _is_prose(text, level):
            self.blocks.extend(inner)
            return
        linked = sum(block.linked for block in inner)
        if level:
            text = text[:-1] + r"\#" if text.endswith(" #") else text
            markdown = write(f"h{level}", text).strip()
            self.add(Block("heading", markdown, level, anchor, linked=linked))
        elif any(map(str.isalnum, text)):
            self.add(Block("paragraph", write("b", text), anchor=anchor, linked=linked))

    def add_quote(self, inner: list[Block]) -> None:
        if not inner or any(block.kind in ("code", "table", "heading") for block in inner):
            self.blocks.extend(inner)  # the element only indents
            return
        markdown = write("blockquote", "\n\n".join(block.markdown for block in inner)).strip()
        self.add(Block("quote", markdown, linked=sum(block.linked for block in inner)))

    def add_list(self, items: list[tuple[str, list[Block]]]) -> None:
        """Items with headings are cards or sections, and stand as blocks of their own."""
        run: list[tuple[str, list[Block]]] = []
        for marker, inner in items:
            if any(block.kind == "heading" for block in inner):
                self._add_items(run)
                run = []
                self.blocks.extend(_numbered(marker, inner))
            elif inner:
                run.append((marker, inner))
        self._add_items(run)

    def _add_items(self, items: list[tuple[str, list[Block]]]) -> None:
        if not items:
            return
        lines = (write("li", _item_text(inner), {"marker": marker}) for marker, inner in items)
        parts = [block for _, inner in items for block in inner]
        block = Block("list", "\n".join(lines), linked=sum(part.linked for part in parts))
        self.add(block)
        if all(id(part) in self.jumps for part in parts):
            self.jumps[id(block)] = block


def _is_prose(text: str, level: int) -> bool:
    if not level:
        return len(text) > 2 * _LONGEST_HEADING
    return len(text) > _LONGEST_HEADING or (level > 1 and len(text) > 100 and text[-1] in ".!")


def _item_text(inner: list[Block]) -> str:
    parts = [inner[0].markdown]
    for block in inner[1:]:
        tight = block.kind == "list" and block.markdown.startswith(("- ", "1. "))
        follows_icon = parts == [CROSS] and block.kind == "paragraph"
        parts += [" " if follows_icon else "\n" if tight else "\n\n", block.markdown]
    return "".join(parts)


def _numbered(marker: str, inner: list[Block]) -> list[Block]:
    first = inner[0]
    title = first.markdown[first.level + 1 :]
    if marker != "-" and first.kind == "heading" and not title[:1].isdigit():
        first.markdown = f"{'#' * first.level} {marker} {title}"
    return inner
