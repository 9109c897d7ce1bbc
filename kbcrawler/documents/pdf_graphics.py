"""What a PDF page draws besides text: table rules, pictures, and whatever hides a text."""

from collections.abc import Iterator
from ctypes import c_float, c_uint
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

# Left, bottom, right and top, in points.
Box = tuple[float, float, float, float]

# Of 255. Colours that are closer than this cannot be told apart on a screen.
_LEAST_CONTRAST = 16
# In points. A thinner shape is a line.
_HAIRLINE = 2.0
# A path with more segments is a drawing, not a table's grid.
_MOST_SEGMENTS = 400
# A path with more segments is no box or simple shape, and may be text turned into outlines.
_SIMPLE_SHAPE_SEGMENTS = 12
# Form objects nested deeper than this are skipped, which bounds the recursion.
_DEEPEST_FORM = 15
# The scale at which a page is rendered to find hidden text, and the most pixels along a side.
_RENDER_SCALE = 1.5
_RENDER_PIXELS = 2000


@dataclass(slots=True)
class Graphics:
    """A page's graphics: its straight `rules`, and the share of it that is `pictured`."""

    rules: list[Box] = field(default_factory=list)
    pictured: float = 0.0
    has_curves: bool = False


def read_graphics(page: pdfium.PdfPage) -> Graphics:
    """Find a page's rules and pictures, and switch off each text that a reader cannot see."""
    graphics = Graphics()
    texts: list[tuple[Any, Box, int]] = []
    fills: list[Box] = []
    pictures: list[Box] = []
    for item, kind, matrix in _objects(page.raw, None, 0):
        box = _bounds(item, matrix)
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append((item, box, len(fills)))
        elif kind != raw.FPDF_PAGEOBJ_PATH:
            fills.append(box)
            pictures += [box] if kind == raw.FPDF_PAGEOBJ_IMAGE else []
        elif min(box[2] - box[0], box[3] - box[1]) <= _HAIRLINE:
            graphics.rules.append(box)
        else:
            is_filled, is_stroked = raw.c_int(), raw.c_int()
            raw.FPDFPath_GetDrawMode(item, is_filled, is_stroked)
            fills += [box] if is_filled.value else []
            graphics.rules += _straight_segments(item, matrix) if is_stroked.value else []
            graphics.has_curves |= raw.FPDFPath_CountSegments(item) > _SIMPLE_SHAPE_SEGMENTS
    width, height = page.get_size()
    area = sum((box[2] - box[0]) * (box[3] - box[1]) for box in pictures)
    graphics.pictured = area / max(1.0, width * height)
    view = _View(page, fills, pictures)
    for item in [item for item, box, below in texts if view.hides(item, box, below)]:
        raw.FPDFPageObj_SetIsActive(item, False)
    return graphics


class _View:
    """Judges what shows. The page is rendered only if some text lies on or under a shape."""

    def __init__(self, page: pdfium.PdfPage, fills: list[Box], pictures: list[Box]) -> None:
        self._page, self._pictures = page, pictures
        self._fills = np.array(fills).reshape(-1, 4)
        self._sheet: Box = page.get_bbox()
        self._scale = min(_RENDER_SCALE, _RENDER_PIXELS / max(1.0, *page.get_size()))
        self._pixels: Any = None

    def hides(self, text: Any, box: Box, fills_below: int) -> bool:
        left, bottom, right, top = box
        if left >= right or bottom >= top:
            return False  # a space
        if not _overlap(box, self._sheet):
            return True
        colour = [c_uint() for _ in "rgba"]
        raw.FPDFPageObj_GetFillColor(text, *colour)
        *ink, opacity = (channel.value for channel in colour)
        mode = raw.FPDFTextObj_GetTextRenderMode(text)
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (mode == 0 and opacity < _LEAST_CONTRAST):
            # OCR programs lay such text over a scan, and browsers over letters with a gradient.
            if any(_overlap(box, picture) for picture in self._pictures):
                return False
            return not any(_overlap(box, fill) for fill in self._fills) or self._is_blank(box)
        if mode != raw.FPDF_TEXTRENDERMODE_FILL:
            return False
        x, y, fills = (left + right) / 2, (bottom + top) / 2, self._fills
        touching = len(fills) and (
            (fills[:, 0] <= x) & (fills[:, 1] <= y) & (fills[:, 2] >= x) & (fills[:, 3] >= y)
        )
        is_on_paper = not np.any(touching)
        if is_on_paper and min(ink) < 255 - _LEAST_CONTRAST:
            return False
        if is_on_paper and not any(_overlap(box, fill) for fill in fills):
            return True
        if not self._is_blank(box):
            return False
        # A font that this machine lacks leaves a blank too, so there has to be a cause.
        is_covered = np.any(touching[fills_below:])  # type: ignore[index]
        return bool(
            is_covered or np.abs(self._patch(box)[0] - np.array(ink)).max() <= _LEAST_CONTRAST
        )

    def _is_blank(self, box: Box) -> bool:
        patch = self._patch(box)
        return bool(patch.size and np.ptp(patch, axis=0).max() <= _LEAST_CONTRAST)

    def _patch(self, box: Box) -> Any:
        """Return the pixels within a box, as rows of red, green and blue."""
        if self._pixels is None:
            upright = -self._page.get_rotation() % 360
            bitmap = self._page.render(self._scale, upright, rev_byteorder=True)
            self._pixels = bitmap.to_numpy()[:, :, :3].copy()
        left, right = (max(0, (x - self._sheet[0]) * self._scale) for x in (box[0], box[2]))
        top, bottom = (max(0, (self._sheet[3] - y) * self._scale) for y in (box[3], box[1]))
        return self._pixels[int(top) : int(bottom) + 1, int(left) : int(right) + 1].reshape(-1, 3)


def _objects(parent: Any, matrix: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    """Yield what is drawn, in order, each with the matrix of the forms that it lies in."""
    count = raw.FPDFFormObj_CountObjects if depth else raw.FPDFPage_CountObjects
    get = raw.FPDFFormObj_GetObject if depth else raw.FPDFPage_GetObject
    for index in range(count(parent)):
        item = get(parent, index)
        kind = raw.FPDFPageObj_GetType(item)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield item, kind, matrix
        elif depth < _DEEPEST_FORM:
            yield from _objects(item, _matrix(item, matrix), depth + 1)


def _matrix(item: Any, outer: Any) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, own)
    matrix = pdfium.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _bounds(item: Any, matrix: Any) -> Box:
    left, bottom, right, top = c_float(), c_float(), c_float(), c_float()
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    box = left.value, bottom.value, right.value, top.value
    return matrix.on_rect(*box) if matrix else box


def _straight_segments(path: Any, outer: Any) -> list[Box]:
    count = raw.FPDFPath_CountSegments(path)
    matrix, points = _matrix(path, outer), []
    for index in range(count if count <= _MOST_SEGMENTS else 0):
        segment, x, y = raw.FPDFPath_GetPathSegment(path, index), c_float(), c_float()
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        is_line = raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO
        points.append((*matrix.on_point(x.value, y.value), is_line))
    return [
        (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        for (x0, y0, _), (x1, y1, is_line) in pairwise(points)
        if is_line and min(abs(x1 - x0), abs(y1 - y0)) <= _HAIRLINE
    ]


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
