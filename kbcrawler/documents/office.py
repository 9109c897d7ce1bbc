"""Word, Excel, PowerPoint and OpenDocument files.

anydoc parses them, and its document model is written as HTML for the walker that reads web pages.
"""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

import anydoc

from kbcrawler.content.blocks import Block, ExtractedPage, Selectors
from kbcrawler.documents.faq_sheet import faq_blocks, is_faq
from kbcrawler.documents.office_parser import (
    inline_text,
    named_tables,
    parse_office,
    slot_text,
    table_rows,
)
from kbcrawler.documents.office_xml import CELL_BREAK
from kbcrawler.documents.spreadsheet import Sheet
from kbcrawler.html.extraction import extract_page
from kbcrawler.text.contacts import find_emails, find_phones
from kbcrawler.text.sentences import ends_sentence, is_question

# A longer bold paragraph is a warning or a lead, not a heading.
_LONGEST_BOLD_HEADING = 100
# A first row with a digit is a header only if it fills this many cells. A shorter one is data.
_FEWEST_HEADER_CELLS = 3
_ROMAN_DIGITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_WORKBOOK_FORMATS = ("xlsx", "ods")

_Slots = list[anydoc.CellSlot]


def read_office(data: bytes, url: str) -> ExtractedPage:
    """Read an Office file of any of the six kinds, which its content tells apart."""
    shown, document = parse_office(data, url)
    if anydoc.format_from_bytes(shown.data) in _WORKBOOK_FORMATS:
        return _workbook_page(document, url)
    html = "".join(_Writer(document).body())
    # A letterhead may be the only place that has the phone number.
    for text in dict.fromkeys(shown.margins):
        if any(find_emails(text)) or any(find_phones(text)):
            html += f"<p>{escape(text)}</p>"
    return ExtractedPage(url=url, title=shown.title, blocks=_blocks(html, url))


def _blocks(html: str, url: str) -> list[Block]:
    return extract_page(f"<body>{html}</body>", url, Selectors(content="body")).blocks


def _workbook_page(document: anydoc.Document, url: str) -> ExtractedPage:
    """Read each sheet of questions and answers as its CSV would be read, and the rest as tables."""
    tables, writer = named_tables(document), _Writer(document)
    page = ExtractedPage(url=url, kind="faq")
    for name, table in tables:
        if len(tables) > 1:
            page.blocks += _blocks(f"<h1>{escape(name)}</h1>", url)
        if is_faq(sheet := Sheet.of_workbook(table_rows(table))):
            page.blocks += faq_blocks(sheet, url)
        else:
            page.kind = "page"
            page.blocks += _blocks("".join(writer.sheet(table)), url)
    return page


def _has_digit(row: _Slots) -> bool:
    return any(re.search(r"\d", slot_text(slot)) for slot in row)


def _header_rows(rows: list[_Slots]) -> int:
    """Count the header rows of a table that declares none."""
    # "Monday | 9:00" is a pair, while "Item | 2024 | 2025" is a header.
    if len(rows) < 2 or (
        sum(map(bool, map(slot_text, rows[0]))) < _FEWEST_HEADER_CELLS and _has_digit(rows[0])
    ):
        return 0
    has_groups = any(slot.cell and slot.cell.col_span > 1 for slot in rows[0])
    return 2 if has_groups and len(rows) > 2 and not _has_digit(rows[1]) else 1


class _Writer:
    """Writes anydoc's document model as HTML."""

    def __init__(self, document: anydoc.Document) -> None:
        self._document = document
        self._notes = {note.id: note for note in document.notes}
        self._note_numbers: dict[str, int] = {}
        self._pending_notes: list[str] = []

    def body(self) -> Iterator[str]:
        """Yield each block, followed by its footnotes, so that they fall into the same chunk."""
        level = 1
        for block in self._document.blocks:
            level = block.level or level
            if _is_bold_heading(block):
                yield _element(f"h{min(6, level + 1)}", self._inlines(block.content, plain=True))
            else:
                yield self._block(block)
            while self._pending_notes:
                note = self._notes[self._pending_notes.pop(0)]
                mark = f"<p>[{self._note_numbers[note.id]}] "
                yield mark + self._blocks(note.blocks).removeprefix("<p>")

    def sheet(self, table: anydoc.Table) -> Iterator[str]:
        """Yield a sheet's titles and remarks as paragraphs, and each of its tables apart."""
        rows: list[_Slots] = []
        for is_filled, group in groupby(table.grid, lambda row: any(map(slot_text, row))):
            region = list(group) if is_filled else []
            titles = []
            while region and sum(map(bool, map(slot_text, region[0]))) == 1:
                titles += [self._blocks(slot.cell.blocks) for slot in region.pop(0) if slot.cell]
            has_header = len(region) > 1 and not _has_digit(region[0]) and _has_digit(region[1])
            if titles or has_header:
                yield self._table(rows, _header_rows(rows))
                yield from titles
                # Under a mere subtitle, the table goes on with the columns that it had.
                is_data = rows and region and _has_digit(region[0]) and not _has_digit(rows[0])
                goes_on = is_data and _filled(region[0]) <= _filled(rows[0])
                rows = rows[: _header_rows(rows)] if goes_on else []
            rows += region
        yield self._table(rows, _header_rows(rows))

    def _blocks(self, blocks: list[anydoc.Block] | None) -> str:
        return "".join(map(self._block, blocks or ()))

    def _block(self, block: anydoc.Block) -> str:
        if table := block.table:
            return self._table(table.grid, table.header_rows)
        if block.list:
            return self._list(block.list)
        if block.kind == "block_quote":
            return _element("blockquote", self._blocks(block.blocks))
        if block.kind == "code_block":
            return _element("pre", escape(block.text or ""))
        if block.kind == "math":
            return _element("p", escape(f"$${block.text}$$"))
        tag = f"h{block.level}" if block.level else "p"
        return _element(tag, self._inlines(block.content, plain=bool(block.level)))

    def _list(self, items: anydoc.List) -> str:
        # A clause is cited by its label, such as "2.1" or "(b)", which Markdown cannot number.
        if "_" in items.marker or any(item.marker_label for item in items.items):
            return "".join(
                f"<p>{escape(item.marker_label or _label(number, items.marker))} "
                + self._blocks(item.blocks).removeprefix("<p>")
                for number, item in enumerate(items.items, items.start)
            )
        html = "".join(_element("li", self._blocks(item.blocks)) for item in items.items)
        if items.marker == "bullet":
            return _element("ul", html)
        return f'<ol start="{items.start}">{html}</ol>'

    def _table(self, rows: list[_Slots], header_rows: int) -> str:
        html = []
        for number, row in enumerate(rows):
            tag = "th" if number < header_rows else "td"
            html.append("<tr>")
            for cell in filter(None, (slot.cell for slot in row)):
                spans = f'colspan="{cell.col_span}" rowspan="{cell.row_span}"'
                html.append(f"<{tag} {spans}>{self._blocks(cell.blocks)}</{tag}>")
        return _element("table", "".join(html))

    def _inlines(self, inlines: list[anydoc.Inline] | None, *, plain: bool = False) -> str:
        return "".join(self._inline(inline, plain) for inline in inlines or ())

    def _inline(self, inline: anydoc.Inline, plain: bool) -> str:
        if inline.target:
            html = self._inlines(inline.content, plain=plain)
            is_address = inline.target.kind == "external"
            return f'<a href="{escape(inline.target.value)}">{html}</a>' if is_address else html
        if inline.note_id in self._notes:
            if inline.note_id not in self._note_numbers:
                self._note_numbers[inline.note_id] = len(self._note_numbers) + 1
                self._pending_notes.append(inline.note_id)
            return f" [{self._note_numbers[inline.note_id]}]"
        if inline.kind == "checkbox":
            return "☑ " if inline.checked else "☐ "
        html = escape(inline.text or "").replace(CELL_BREAK, "<br>")
        if style := inline.style:
            marks = {"code": style.code, "del": style.strike}
            marks |= {} if plain else {"b": style.bold, "em": style.italic}
            for tag in filter(marks.get, marks):
                html = _element(tag, html)
        return {"line_break": "<br>", "math": f"${html}$"}.get(inline.kind, html)


def _label(number: int, marker: str) -> str:
    """Write an item's number in the list's style, such as `lower_alpha` or `upper_roman`."""
    label = str(number)
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        label = "x" * (number // 10) + _ROMAN_DIGITS[number % 10]
    return f"{label.upper() if marker.startswith('upper') else label}."


def _filled(row: _Slots) -> set[int]:
    return {column for column, slot in enumerate(row) if slot_text(slot)}


def _is_bold_heading(block: anydoc.Block) -> bool:
    """Tell whether a paragraph is a heading that its author made with bold type, not a style."""
    text = inline_text(block.content).strip()
    if block.kind != "paragraph" or not 0 < len(text) <= _LONGEST_BOLD_HEADING or "\n" in text:
        return False
    worded = (inline for inline in block.content or () if inline_text([inline]).strip())
    is_bold = all(inline.style and inline.style.bold for inline in worded)
    return is_bold and (is_question(text) or not ends_sentence(text))


def _element(tag: str, html: str) -> str:
    return f"<{tag}>{html}</{tag}>"
