"""Parses an Office file into anydoc's document model, and reads plain text from that."""

import zipfile
import zlib

import anydoc
from lxml import etree

from kbcrawler.content.media_types import OLE_SIGNATURE
from kbcrawler.documents.office_xml import CELL_BREAK, ShownFile, visible_content
from kbcrawler.errors import KbError
from kbcrawler.text.normalize import strip_invisible

_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def parse_office(data: bytes, name: str) -> tuple[ShownFile, anydoc.Document]:
    """Parse the visible content of an Office file. Raises KbError if it cannot be read."""
    encrypted = KbError(f"{name} is encrypted. Save a copy without a password.")
    if data.startswith(OLE_SIGNATURE) and _ENCRYPTED_STREAM in data:
        raise encrypted
    if data.startswith((OLE_SIGNATURE, b"{\\rtf")):
        raise KbError(f"{name} is in an old Office format. Save it as .docx, .xlsx or .pptx.")
    try:
        shown = visible_content(data, name)
        return shown, anydoc.to_document(shown.data)
    except anydoc.EncryptedError:
        raise encrypted from None
    except anydoc.ResourceLimitError as error:
        raise KbError(f"{name} is too large to read ({error}). Split it up.") from None
    except (
        *(anydoc.ConvertError, zipfile.BadZipFile, zlib.error, etree.XMLSyntaxError),
        *(EOFError, RuntimeError, ValueError),  # from zipfile, for a damaged header
    ):
        raise KbError(f"{name} is damaged, or is not an Office file.") from None


def named_tables(document: anydoc.Document) -> list[tuple[str, anydoc.Table]]:
    """List a workbook's sheets that have text, each with its name."""
    tables, name = [], ""
    for block in document.blocks:
        if block.table is None:
            name = inline_text(block.content)
        elif any(slot_text(slot) for row in block.table.grid for slot in row):
            tables.append((name, block.table))
    return tables


def table_rows(table: anydoc.Table) -> list[tuple[int, list[str]]]:
    """List a table's rows that have text, each as its number and its cells' texts."""
    rows = []
    for number, slots in enumerate(table.grid, 1):
        cells = [slot_text(slot) for slot in slots]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    margin = min(next(n for n, cell in enumerate(cells) if cell) for _, cells in rows)
    return [(number, cells[margin:]) for number, cells in rows]


def slot_text(slot: anydoc.CellSlot) -> str:
    """Return the text of a table's cell, which is empty under a merged cell."""
    text = "\n".join(inline_text(block.content) for block in slot.cell.blocks) if slot.cell else ""
    return strip_invisible(text).strip()


def inline_text(inlines: list[anydoc.Inline] | None) -> str:
    """Return the text of inline elements, without their styles."""
    return "".join(
        "\n" if inline.kind == "line_break" else inline.text or inline_text(inline.content)
        for inline in inlines or ()
    ).replace(CELL_BREAK, "\n")
