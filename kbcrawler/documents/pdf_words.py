"""The words of a PDF page and where they stand, from its text or, for a scan, by OCR."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from ctypes import c_double, c_int, create_string_buffer
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from math import hypot, isfinite
from statistics import fmean, median_low
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from kbcrawler.documents.pdf_graphics import Box
from kbcrawler.html.markdown import write

# PDFium writes this for a hyphen at a line's end, and leaves out the line break.
HYPHEN = "\ufffe"
# Hebrew and Arabic letters, without the Arabic digits, which run from left to right.
RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")

_LINE = re.compile(f"[^\r\n{HYPHEN}]+{HYPHEN}?")
_WORD = re.compile(r"\S+")
_DIGIT = re.compile(r"\d")
_FIXED_FONT = re.compile(rb"mono|courier|consol|menlo|typewriter|cmtt|NimbusMon", re.IGNORECASE)
_BOLD_FONT = re.compile(rb"bold|black|heavy|cmbx|-medi", re.IGNORECASE)
# Latin ligatures, and the forms that Hebrew and Arabic letters take by their place in a word.
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")
# Within a word that runs from right to left, numbers and Latin letters keep their own direction.
_REVERSED_RUN = re.compile(r"[\dA-Za-z]+(?:[.,:/@-][\dA-Za-z]+)*")
# In font sizes: how far a superscript stands above the baseline, and how wide a space is.
_SUPERSCRIPT_RISE = 0.2
_HIGHEST_SUPERSCRIPT = 0.75
_THINNEST_SPACE = 0.12
# In points. Smaller type cannot be read.
_SMALLEST_TYPE = 2
# In points. A damaged file may declare a size that is infinite, or not a number.
_LARGEST_TYPE = 1000.0
# In pixels, along the page's longer side: about 170 dpi for A4.
_OCR_PIXELS = 2000
# Below this mean confidence, a page is in a script that the model does not know, or is a photo.
_LEAST_CONFIDENCE = 0.9
# Boxes from OCR vary by this factor round the same type, so only larger ones count as headings.
_OCR_SIZE_NOISE = 1.35
# The share of an OCR box's height that is the font size. The rest is padding.
_OCR_TYPE_SHARE = 0.8
# A scan's slope is measured on this many of its widest lines, which show it best.
_SLOPE_SAMPLES = 9
# About this many words decide which way up a page is, since asking each would be slow.
_ROTATION_SAMPLES = 15
# In font sizes: pieces that overlap or stand apart by less than these are one line.
_MOST_OVERLAP, _WIDEST_SPACE = 0.25, 0.5
# A superscript's type is smaller than this share of its line's.
_SUPERSCRIPT_TYPE = 0.9


@dataclass(slots=True)
class Word:
    """A word and its position. `y` is its baseline, in points from the top of the upright page."""

    text: str
    left: float
    right: float
    y: float


@dataclass(slots=True)
class Run:
    """Words that were drawn one after another on a line."""

    words: list[Word]
    size: float
    bold: bool = False
    fixed_width: bool = False


class PageText:
    """A page's text, in the coordinates of the page turned so that most of it is upright."""

    def __init__(self, page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> None:
        self._handle = text.raw
        # One character for each of PDFium's indexes; the halves of a pair are joined word by word.
        codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
        characters = "".join(chr(code) if code < 0x110000 else " " for code in codes)
        self.characters = characters.replace("\x02", HYPHEN)
        samples = [word.start() for word in _WORD.finditer(self.characters)]
        turns = [
            self._quarter_turns(index)
            for index in samples[:: len(samples) // _ROTATION_SAMPLES + 1]
        ]
        self._turns = max(range(4), key=turns.count)
        self._left = self._top = 0.0
        self._left, self._top, _, bottom = self.upright(page.get_bbox())
        self.height = bottom - self._top

    def upright(self, box: Box) -> Box:
        """Convert a box of the PDF to left, top, right and bottom from the page's top left."""
        left, bottom, right, top = box
        for _ in range(self._turns):
            left, bottom, right, top = bottom, -right, top, -left
        return left - self._left, -top - self._top, right - self._left, -bottom - self._top

    def runs(self) -> Iterator[Run]:
        """Yield the text in the order of drawing, with superscripts marked as in `$49^1`."""
        for spans in self._lines():
            first, middle, last = spans[0], spans[len(spans) // 2], spans[-1]
            longest = max(spans, key=len)
            samples = [first[-1], middle[0], last[0]]
            size = max(1.0, median_low(map(self._size, [*samples, longest[0], longest[0]])))
            # A bitmap font declares any size, so the letter's own height has to agree.
            _, top, _, bottom = self._box(longest[0])
            if size < _SMALLEST_TYPE and bottom - top < _SMALLEST_TYPE:
                continue
            baseline = max(self._baseline(index) for index in (middle[0], longest[0]))
            words = [self._word(span, size, baseline) for span in spans]
            if words := [word for word in words if word.text]:
                fonts = [self._font(index) for index in samples]
                bold, fixed = (all(map(kind.search, fonts)) for kind in (_BOLD_FONT, _FIXED_FONT))
                yield Run(words, round(size * 2) / 2, bold, fixed)

    def _lines(self) -> Iterator[list[list[int]]]:
        """Yield each line's words as indexes of characters. PDFium breaks lines at superscripts."""
        line: list[list[int]] = []
        for match in _LINE.finditer(self.characters):
            spans = [[*range(*m.span())] for m in _WORD.finditer(self.characters, *match.span())]
            if line and spans:
                before, after = line[-1][-1], spans[0][0]
                size = max(1.0, self._size(before), self._size(after))
                gap = (self._box(after)[0] - self._box(before)[2]) / size
                step = abs(self._baseline(after) - self._baseline(before)) / size
                if not -_MOST_OVERLAP < gap < _WIDEST_SPACE or step > _HIGHEST_SUPERSCRIPT:
                    yield line
                    line = []
                elif gap < _THINNEST_SPACE:
                    line[-1] += spans.pop(0)
            line += spans
        if line:
            yield line

    def _text(self, indexes: Iterable[int]) -> str:
        return "".join([self.characters[index] for index in indexes])

    def _word(self, span: list[int], size: float, baseline: float) -> Word:
        text = self._text(span)
        ends = [span[0], span[-1]]
        if RIGHT_TO_LEFT.search(text):
            text, ends = self._in_logical_order(span), span
        elif _DIGIT.search(text):
            text = self._with_superscripts(span, size, baseline)
        boxes = [self._box(index) for index in ends]
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")
        if not text.isascii():
            text = _PRESENTATION_FORMS.sub(lambda m: unicodedata.normalize("NFKC", m[0]), text)
        left, right = min(box[0] for box in boxes), max(box[2] for box in boxes)
        return Word(text, left, right, baseline if text[:1] == "^" else self._baseline(span[0]))

    def _with_superscripts(self, span: list[int], size: float, baseline: float) -> str:
        def is_raised(index: int) -> bool:
            rise = (baseline - self._baseline(index)) / size
            return (
                _SUPERSCRIPT_RISE < rise < _HIGHEST_SUPERSCRIPT
                and self._size(index) < size * _SUPERSCRIPT_TYPE
            )

        parts: list[str] = []
        for raised, indexes in groupby(span, is_raised):
            text = self._text(indexes)
            # A mark before a number would otherwise join that one instead.
            is_parted = parts and parts[-1].startswith("^") and text[0].isalnum()
            parts.append(write("sup", text) if raised else f" {text}" if is_parted else text)
        return "".join(parts)

    def _in_logical_order(self, span: list[int]) -> str:
        """Order a word's letters by where they stand, since PDFium reverses only some words."""
        glyphs: list[tuple[float, str]] = []
        for box, indexes in groupby(span, self._box):
            text = self._text(indexes)
            # It reverses the letters within a ligature too. Nearly all begin with lam.
            text = text if text.startswith(("ل", "الل")) else text[::-1]
            glyphs.append((box[0] + box[2], "".join(sorted(text, key=unicodedata.combining))))
        text = "".join(text for _, text in sorted(glyphs, key=lambda glyph: -glyph[0]))
        return _REVERSED_RUN.sub(lambda run: run[0][::-1], text)

    def _box(self, index: int) -> Box:
        box = raw.FS_RECTF()
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        sides = box.left, box.bottom, box.right, box.top
        return self.upright(sides) if isfinite(sum(sides)) else (0.0, 0.0, 0.0, 0.0)

    def _baseline(self, index: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._handle, index, x, y)
        baseline = self.upright((x.value, y.value, x.value, y.value))[1]
        return baseline if isfinite(baseline) else 0.0

    def _matrix(self, index: int) -> raw.FS_MATRIX:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        return matrix

    def _quarter_turns(self, index: int) -> int:
        matrix = self._matrix(index)
        return max(range(4), key=(matrix.a, matrix.b, -matrix.a, -matrix.b).__getitem__)

    def _size(self, index: int) -> float:
        matrix = self._matrix(index)
        size = float(raw.FPDFText_GetFontSize(self._handle, index)) * hypot(matrix.c, matrix.d)
        return size if size < _LARGEST_TYPE else _LARGEST_TYPE

    def _font(self, index: int) -> bytes:
        name = create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), c_int())
        return name.value


def recognize(page: pdfium.PdfPage) -> list[Run]:
    """Read a scanned page by OCR, row by row. Each `Word` is a stretch of a line."""
    scale = _OCR_PIXELS / max(1.0, *page.get_size())
    result = _ocr_engine()(page.render(scale).to_numpy()[:, :, :3].copy())
    if not getattr(result, "txts", None) or fmean(result.scores) < _LEAST_CONFIDENCE:
        return []
    corners = [box / scale for box in result.boxes]
    # A sheet seldom lies straight on the glass.
    widest = sorted(corners, key=lambda box: box[0][0] - box[1][0])[:_SLOPE_SAMPLES]
    slope = median_low((box[1][1] - box[0][1]) / max(1, box[1][0] - box[0][0]) for box in widest)
    heights = [float(hypot(*(box[3] - box[0]))) for box in corners]
    usual = median_low(heights)
    found = []
    for text, box, height in zip(result.txts, corners, heights, strict=True):
        x, y = box.mean(axis=0)
        word = Word(text.strip(), float(box[0][0]), float(box[1][0]), float(y - slope * x))
        size = height if height > usual * _OCR_SIZE_NOISE else usual
        found += [Run([word], max(1, round(size * _OCR_TYPE_SHARE)))] if word.text else []
    rows: list[Run] = []
    for run in sorted(found, key=lambda run: run.words[0].y):
        if rows and run.words[0].y - rows[-1].words[0].y < usual / 2:
            rows[-1].words += run.words
        else:
            rows.append(run)
    for row in rows:
        row.words.sort(key=lambda word: word.left)
        row.words[-1].text = re.sub(r"(?<=[^\W\d])-$", HYPHEN, row.words[-1].text)
    return rows


@cache
def _ocr_engine() -> Any:
    """Load RapidOCR with the models that its package holds."""
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "critical",
            # Several workers may be reading scans at once.
            "EngineConfig.onnxruntime.intra_op_num_threads": 2,
        }
    )
