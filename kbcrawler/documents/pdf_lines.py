"""A PDF's lines of text, with where they stand and how they are set."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_int, create_string_buffer
from dataclasses import dataclass
from math import hypot, isfinite
from statistics import median_low

import pypdfium2 as pdfium
from pypdfium2 import raw

from kbcrawler.errors import KbError

MAX_PAGES = 2000
MAX_CHARACTERS = 10_000_000
# PDFium writes this for a hyphen at a line's end, and leaves out the line break.
HYPHEN = "\ufffe"

_LINE = re.compile(f"[^\r\n{HYPHEN}]+{HYPHEN}?")
_MOST_RUNS = 50
_WORD = re.compile(r"\S+")
_FIXED_FONT = re.compile(rb"mono|courier|consol|menlo|typewriter|cmtt|NimbusMon", re.IGNORECASE)
_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx|-medi", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})


@dataclass(slots=True)
class Cell:
    text: str
    left: float
    right: float
    y: float


@dataclass(slots=True)
class Line:
    """`cells` are the parts that wide gaps set apart. `y` is from the page's top, in points."""

    page: int
    cells: list[Cell]
    y: float
    size: float
    bold: bool
    fixed_width: bool
    in_margin: bool

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right


def read_pdf(data: bytes, name: str) -> tuple[str, list[list[Line]]]:
    """The title that the file declares, and each page's lines in reading order."""
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise KbError(f"{name} has {len(document):,} pages; the limit is {MAX_PAGES:,}.")
            return _title(document), list(_pages(document, name))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise KbError(f"{name} is encrypted. Save a copy without a password.") from None
        raise KbError(f"{name} is damaged, or is not a PDF.") from None


def _title(document: pdfium.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _pages(document: pdfium.PdfDocument, name: str) -> Iterator[list[Line]]:
    characters = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS:
                raise KbError(
                    f"{name} has more text than the limit, {MAX_CHARACTERS:,} characters."
                )
            _, bottom, _, top = page.get_bbox()
            yield _in_reading_order(list(_lines(text, index + 1, bottom, top)))


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """The order of drawing, which follows columns. But a table or a frame that was drawn late
    goes back into the gap that the text left for it."""
    runs: list[list[Line]] = []
    for line in lines:
        if not runs or line.y < runs[-1][-1].y - line.size / 2:
            runs.append([])
        runs[-1].append(line)
    if len(runs) > _MOST_RUNS:
        return lines
    ordered: list[Line] = []
    position = 0
    for run in runs:
        top, bottom = run[0].y - run[0].size / 2, run[-1].y + run[-1].size / 2
        left, right = min(line.left for line in run), max(line.right for line in run)
        if not any(top < line.y < bottom for line in ordered):
            below = (
                index
                for index, line in enumerate(ordered)
                if line.y > top and line.left < right and line.right > left
            )
            position = next(below, len(ordered))
        ordered[position:position] = run
        position += len(run)
    return ordered


def _lines(text: pdfium.PdfTextPage, page: int, bottom: float, top: float) -> Iterator[Line]:
    handle = text.raw
    # One character for each of PDFium's indexes; the halves of a pair are joined word by word.
    codes = (raw.FPDFText_GetUnicode(handle, index) for index in range(text.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else " " for code in codes)
    characters = characters.replace("\x02", HYPHEN)
    for line in _LINE.finditer(characters):
        words = list(_WORD.finditer(characters, *line.span()))
        if not words:
            continue
        samples = [words[0].end() - 1, words[len(words) // 2].start(), words[-1].start()]
        size = max(1.0, median_low(_size(handle, index) for index in samples))
        fonts = [_font(handle, index) for index in samples]
        fixed_width = all(_FIXED_FONT.search(font) for font in fonts)
        cells = _cells(handle, words, size, top)
        if not cells:
            continue
        y = median_low(cell.y for cell in cells)
        yield Line(
            page=page,
            cells=cells,
            y=y,
            size=round(size * 2) / 2,
            bold=all(_BOLD_FONT.search(font) for font in fonts),
            fixed_width=fixed_width,
            in_margin=not 0.13 < y / max(1.0, top - bottom) < 0.87,
        )


def _cells(handle: object, words: list[re.Match[str]], size: float, top: float) -> list[Cell]:
    cells: list[Cell] = []
    texts: list[list[str]] = []
    for word in words:
        if not (text := _decoded(word[0])):
            continue
        box, right = _box(handle, word.start()), _box(handle, word.end() - 1).right
        if not all(map(isfinite, (box.left, box.bottom, right))):
            box, right = raw.FS_RECTF(), 0.0
        y = top - box.bottom
        # Justified text stretches most after a sentence.
        widest = (2.5 if texts and texts[-1][-1][-1] in ".!?" else 1.2) * size
        if not cells or box.left - cells[-1].right > widest:
            cells.append(Cell("", box.left, right, y))
            texts.append([])
        cells[-1].right = max(cells[-1].right, right)
        texts[-1].append(text)
    for cell, parts in zip(cells, texts, strict=True):
        cell.text = " ".join(parts)
    return cells


def _decoded(text: str) -> str:
    return (
        text.encode("utf-16-le", "surrogatepass")
        .decode("utf-16-le", "ignore")
        .translate(_LIGATURES)
    )


def _box(handle: object, index: int) -> raw.FS_RECTF:
    box = raw.FS_RECTF()
    raw.FPDFText_GetLooseCharBox(handle, index, box)
    return box


def _size(handle: object, index: int) -> float:
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(handle, index, matrix)
    size = float(raw.FPDFText_GetFontSize(handle, index)) * hypot(matrix.c, matrix.d)
    return size if size < 1000 else 1000.0


def _font(handle: object, index: int) -> bytes:
    name = create_string_buffer(128)
    raw.FPDFText_GetFontInfo(handle, index, name, len(name), c_int())
    return name.value
