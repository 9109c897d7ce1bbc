"""Extracts a PDF's lines of text in reading order, with their positions and fonts."""

import re
from bisect import bisect
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import groupby, pairwise
from statistics import fmean, median_low

import pypdfium2 as pdfium
from pypdfium2 import raw

from kbcrawler.documents.pdf_graphics import Box, read_graphics
from kbcrawler.documents.pdf_words import RIGHT_TO_LEFT, PageText, Run, Word, recognize
from kbcrawler.errors import KbError, how_to_install
from kbcrawler.text.sentences import ends_sentence, sentences
from kbcrawler.text.words import word_count

# These limits bound the time and memory that one file may take.
MAX_PAGES = 2000
MAX_SCANNED_PAGES = 200
MAX_CHARACTERS = 10_000_000

_LEADING_STOP = re.compile(r"^([.,:;!?،؟]+)(\w.*)")
_BRACKETED = re.compile(r" ?[()] ?([^()]*?) ?[()]")
# A page whose drawing jumps back up more often than this is left in drawing order.
_MOST_RUNS = 50
# The time limit restarts after this many pages of text, and after each scanned page.
_PAGES_A_STEP = 500
# A scan is a page that is mostly picture, with no more text than a stamp or a page number.
_SCAN_PICTURED = 0.4
_SCAN_CHARACTERS = 60
# In font sizes: a gap that always parts cells, and one that does if the next row has it too.
_CELL_GAP = 1.2
_NARROW_GAP = 0.5
# Columns of prose have at least so many lines, with so many words in each on average.
_PROSE_LINES = 3
_PROSE_WORDS = 4
# A line of prose fills this share of its column, and this share of the lines run on into the next.
_FULL_LINE, _RUNNING_ON = 0.7, 0.4
# In line pitches. A line further down starts a new text.
_NEW_TEXT_GAP = 1.4
# Columns are a table's if more than this share of their texts start at the same heights.
_SHARED_STARTS = 0.7
# In font sizes: how far left of its first line a column may reach, since that may be indented.
_COLUMN_INDENT = 2

# A file is a scan if it has more than this many scanned pages for each page of text.
_SCANS_PER_TEXT_PAGE = 2
# The most page numbers in a warning, so that it stays readable.
_PAGES_LISTED = 10
# As shares of the page's height. Running headers and footers stand outside these.
_BODY_TOP, _BODY_BOTTOM = 0.13, 0.87

# A rule is over this many times as long as it is thick. Anything else is a dot or a corner.
_RULE_ASPECT = 2
# In font sizes above a cell's baseline: where its row's top rule runs, clear of the letters.
_HIGHEST_RULE, _LOWEST_RULE = 1.5, 0.7
# In points: how far a rule must reach left of the text, which an underline does not.
_RULE_OVERHANG = 0.5
# A line with more wide gaps than this is surely a table's row.
_ROW_GAPS = 2
# In font sizes: a neighbouring row is on another line, and near enough to be in the same table.
_NEAREST_ROW, _FURTHEST_ROW = 0.5, 6
# In font sizes: the gap that parts cells after a sentence, where justified text stretches most.
_CELL_GAP_AFTER_SENTENCE = 2.5
# In font sizes. The spaces of a justified line differ by less than this.
_EVEN_GAPS = 0.1
# A line of more words may be justified, so a gap counts only at this many times its narrowest.
_SHORT_LINE_WORDS, _WIDER_THAN_SPACE = 6, 1.8
# With more words than this, a line whose only gap follows its first word is a label and a sentence.
_LABELLED_LINE_WORDS = 3
# In points. Words of one column line up this exactly, which those of prose seldom do.
_ALIGNED = 0.3


@dataclass(slots=True)
class Cell:
    """A part of a line. `is_under_rule` says that a table's horizontal line runs just above it."""

    text: str
    left: float
    right: float
    y: float
    is_under_rule: bool = False


@dataclass(slots=True)
class Line:
    """A line of text, split into `cells` at wide gaps. `y` is from the page's top, in points."""

    page: int
    cells: list[Cell]
    y: float
    size: float
    bold: bool
    fixed_width: bool
    in_margin: bool

    @property
    def text(self) -> str:
        """Return the cells' texts, joined by spaces."""
        return " ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        """Return the position of the line's left edge."""
        return self.cells[0].left

    @property
    def right(self) -> float:
        """Return the position of the line's right edge."""
        return self.cells[-1].right


def read_pdf(
    data: bytes, name: str, on_progress: Callable[[], None]
) -> tuple[str, list[list[Line]], str]:
    """Return the declared title, each page's lines in reading order, and a warning if any."""
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise KbError(f"{name} has {len(document):,} pages; the limit is {MAX_PAGES:,}.")
            pages, scanned = _pages(document, name, on_progress)
            warning = _read_scans(document, pages, scanned, name, on_progress) if scanned else ""
            return _title(document), pages, warning
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise KbError(f"{name} is encrypted. Save a copy without a password.") from None
        raise KbError(f"{name} is damaged, or is not a PDF.") from None


def _title(document: pdfium.PdfDocument) -> str:
    try:
        return str(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return ""


def _pages(
    document: pdfium.PdfDocument, name: str, on_progress: Callable[[], None]
) -> tuple[list[list[Line]], list[int]]:
    """Return each page's lines, and the indexes of the pages that are scans."""
    pages, scanned, characters = [], [], 0
    for index in range(len(document)):
        if index and index % _PAGES_A_STEP == 0:
            on_progress()
        with closing(document[index]) as page:
            graphics = read_graphics(page)
            with closing(page.get_textpage()) as textpage:
                characters += (count := textpage.count_chars())
                if characters > MAX_CHARACTERS:
                    raise KbError(
                        f"{name} has more text than the limit, {MAX_CHARACTERS:,} characters."
                    )
                text = PageText(page, textpage)
                rules = [text.upright(rule) for rule in graphics.rules]
                pages.append(_lines(list(text.runs()), rules, index + 1, text.height))
        # Text that was turned into outlines for the printer needs OCR as a scan does.
        is_pictured = graphics.pictured > _SCAN_PICTURED and count < _SCAN_CHARACTERS
        if is_pictured or (not count and (graphics.has_curves or graphics.pictured)):
            scanned.append(index)
    return pages, scanned


def _read_scans(
    document: pdfium.PdfDocument,
    pages: list[list[Line]],
    scanned: list[int],
    name: str,
    on_progress: Callable[[], None],
) -> str:
    """Put in the lines of the scanned pages, and return a warning if they could not be read.

    A file that is mostly scans is then refused. A few among pages of text may be mere pictures.
    """
    with_text = sum(
        len(lines) > 1 or bool(lines and n not in scanned) for n, lines in enumerate(pages)
    )
    is_scan = len(scanned) > _SCANS_PER_TEXT_PAGE * with_text
    if not find_spec("rapidocr"):
        obstacle = f"Reading it needs OCR. {how_to_install('ocr')}"
    elif len(scanned) > MAX_SCANNED_PAGES:
        obstacle = f"OCR is limited to {MAX_SCANNED_PAGES} pages of a file. Split it up."
    else:
        obstacle = ""
        for index in scanned:
            on_progress()
            with closing(document[index]) as page:
                lines = _lines(recognize(page), [], index + 1, page.get_height())
            pages[index] = max(pages[index], lines, key=len)
        if not any(pages):
            obstacle = "OCR could not read it: it knows Latin script, Chinese and Japanese."
    if obstacle and is_scan:
        raise KbError(f"{name} has no text, as it is a scan. {obstacle}")
    numbers = ", ".join(str(index + 1) for index in scanned[:_PAGES_LISTED])
    numbers += ", …" * (len(scanned) > _PAGES_LISTED)
    return (
        obstacle and f"{name} has a picture or scan in place of text on page {numbers}. {obstacle}"
    )


def _lines(runs: list[Run], rules: list[Box], page: int, height: float) -> list[Line]:
    runs = _rejoin_rows(runs)
    words = [word for run in runs for word in run.words]
    balance = sum(_direction(word) for word in words) if any(map(_is_rtl, words)) else 1
    if balance < 0:
        # Mirror a right-to-left page, so that the same layout rules apply.
        for word in words:
            word.left, word.right = -word.right, -word.left
        rules = [(-right, top, -left, bottom) for left, top, right, bottom in rules]
    for run in runs:
        # Spreadsheets may draw a row's cells in any order.
        goes_back = any(word.right < before.left for before, word in pairwise(run.words))
        if goes_back or balance < 0 or any(map(_is_rtl, run.words)):
            run.words.sort(key=lambda word: word.left)
    upright = [rule for rule in rules if rule[3] - rule[1] > _RULE_ASPECT * (rule[2] - rule[0])]
    level = sorted((r[1], r[0], r[2]) for r in rules if r[2] - r[0] > _RULE_ASPECT * (r[3] - r[1]))
    lines = []
    for number, run in enumerate(runs):
        neighbours = runs[max(0, number - 2) : number] + runs[number + 1 : number + 3]
        cells = [_cell(part, balance < 0) for part in _split_into_cells(run, neighbours, upright)]
        for cell in cells if level else ():
            # An underline, unlike a rule, starts no further left than the text does.
            low, high = (
                bisect(level, (cell.y - rise * run.size,)) for rise in (_HIGHEST_RULE, _LOWEST_RULE)
            )
            cell.is_under_rule = any(
                left < cell.left - _RULE_OVERHANG and cell.right < right
                for _, left, right in level[low:high]
            )
        y = median_low(cell.y for cell in cells)
        in_margin = not _BODY_TOP < y / max(1.0, height) < _BODY_BOTTOM
        lines.append(Line(page, cells, y, run.size, run.bold, run.fixed_width, in_margin))
    return _in_reading_order(list(_by_columns(lines)))


def _rejoin_rows(runs: list[Run]) -> list[Run]:
    """Put back into their rows the cells that a spreadsheet drew earlier or later."""
    rows = {
        round(run.words[0].y): run
        for run in runs
        if sum(b.left - a.right > run.size for a, b in pairwise(run.words)) > _ROW_GAPS
    }
    strays = {
        id(run): (run, row)
        for run in runs
        if (row := rows.get(round(run.words[0].y), run)) is not run
        and len(run.words) <= _PROSE_WORDS + 1
        and not any(a.left < b.right and b.left < a.right for a in run.words for b in row.words)
    }
    # A few may be the short lines of a text beside the table.
    if len(strays) < max(_PROSE_LINES, len(rows) / 2):
        return runs
    for run, row in strays.values():
        row.words = sorted(row.words + run.words, key=lambda word: word.left)
    return sorted((run for run in runs if id(run) not in strays), key=lambda run: run.words[0].y)


def _is_rtl(word: Word) -> bool:
    return not word.text.isascii() and bool(RIGHT_TO_LEFT.search(word.text))


def _direction(word: Word) -> int:
    """Return -1 for a word that runs from right to left, 1 for others, and 0 for a number."""
    return -1 if _is_rtl(word) else int(any(map(str.isalpha, word.text)))


def _cell(words: list[Word], is_mirrored: bool) -> Cell:
    left, right, y = words[0].left, max(word.right for word in words), words[0].y
    if is_mirrored or any(map(_is_rtl, words)):
        return Cell(
            _logical_text(words[::-1] if is_mirrored else words, is_mirrored), left, right, y
        )
    return Cell(" ".join(word.text for word in words), left, right, y)


def _logical_text(words: list[Word], is_rtl_page: bool) -> str:
    """Join words that are listed from left to right in the order in which they are read."""
    directions = list(map(_direction, words))
    own = -1 if -1 in directions and (is_rtl_page or sum(directions) < 0) else 1
    for place in range(1, len(words)):
        # A number belongs to the Latin word before it, as in "Windows 11".
        directions[place] = directions[place] or max(0, directions[place - 1])
    # A phrase in the other direction is turned round, within the text that quotes it.
    phrases = groupby(list(zip(words, directions, strict=True))[::own], lambda x: x[1] == -own)
    texts = [w.text for other, phrase in phrases for w, _ in list(phrase)[:: -1 if other else 1]]
    text = " ".join(_LEADING_STOP.sub(r"\2\1", text) for text in texts)
    if own > 0:
        return text
    # Some programs store a bracket as it looks and some as it is meant, so pairs are made anew.
    return _BRACKETED.sub(r" (\1)", text).strip()


def _split_into_cells(run: Run, neighbours: list[Run], rules: list[Box]) -> list[list[Word]]:
    """Split a line at wide gaps, at a table's rules, and at narrow gaps that form a column."""
    y = run.words[0].y - run.size / 3
    crossing = [(left + right) / 2 for left, top, right, bottom in rules if top < y < bottom]
    aligned = [
        word
        for word in _after_narrow_gaps(run)
        if any(
            _is_aligned(word, other)
            for row in neighbours
            if _NEAREST_ROW < abs(row.words[0].y - run.words[0].y) / run.size < _FURTHEST_ROW
            for other in _after_narrow_gaps(row)
        )
    ]
    is_justified = _is_justified(run, neighbours)
    cells = [[run.words[0]]]
    for before, word in pairwise(run.words):
        widest = (_CELL_GAP_AFTER_SENTENCE if before.text[-1] in ".!?" else _CELL_GAP) * run.size
        is_apart = not is_justified and (word.left - before.right > widest or word in aligned)
        if is_apart or any(before.right - 1 < x < word.left + 1 for x in crossing):
            cells.append([])
        cells[-1].append(word)
    return cells


def _is_justified(run: Run, neighbours: list[Run]) -> bool:
    """Tell whether a line's gaps are spaces, stretched evenly to fill its column."""
    first, last = run.words[0], run.words[-1]
    gaps = [word.left - before.right for before, word in pairwise(run.words)]
    if any(" " in word.text for word in run.words):
        return False  # OCR gives whole phrases, and their spaces are not among the gaps
    # Any row of two cells has even gaps, so there the words must look like a sentence's.
    if not gaps or (len(gaps) == 1 and not (first.text.islower() and last.text.islower())):
        return False
    is_even = max(gaps) - min(gaps) < _EVEN_GAPS * run.size and not any(map(str.isdigit, last.text))
    return is_even and any(
        abs(row.words[0].left - first.left) < 1 and abs(row.words[-1].right - last.right) < 1
        for row in neighbours
    )


def _after_narrow_gaps(run: Run) -> list[Word]:
    """Return the words that stand further from the word before than a space would put them."""
    gaps = [word.left - before.right for before, word in pairwise(run.words)]
    if run.fixed_width or max(gaps, default=0) < _NARROW_GAP * run.size:
        return []
    if sum(word.text == "." for word in run.words) > 1:
        return []  # the dots that lead to a page number
    # All spaces of a justified line are wide, and a label before a sentence is no column.
    is_short = len(run.words) <= _SHORT_LINE_WORDS
    least = max(_NARROW_GAP * run.size, 0 if is_short else _WIDER_THAN_SPACE * min(gaps))
    found = [word for word, gap in zip(run.words[1:], gaps, strict=True) if gap >= least]
    return [] if found == run.words[1:2] and len(run.words) > _LABELLED_LINE_WORDS else found


def _is_aligned(word: Word, other: Word) -> bool:
    left, right = word.left - other.left, word.right - other.right
    return min(abs(left), abs(right), abs(left + right) / 2) < _ALIGNED


def _by_columns(lines: list[Line]) -> Iterator[Line]:
    """Yield columns of prose one after the other, where they were drawn line by line across."""
    start = 0
    while start < len(lines):
        columns, end = _columns_at(lines, start)
        if len(columns) > 1 and all(map(_is_prose, columns)) and not _start_together(columns):
            yield from (line for column in columns for line in column)
        else:
            yield from lines[start:end]
        start = end


def _columns_at(lines: list[Line], start: int) -> tuple[list[list[Line]], int]:
    """Sort the lines from `start` into that line's columns, as far as none crosses a gutter."""
    first = lines[start]
    edges = [cell.left - _COLUMN_INDENT * first.size for cell in first.cells[1:]]
    columns: list[list[Line]] = [[] for _ in first.cells]
    end = start
    while edges and end < len(lines):
        line = lines[end]
        places = [sum(cell.left >= edge for edge in edges) for cell in line.cells]
        ends = [
            sum(cell.right > edge + _COLUMN_INDENT * first.size for edge in edges)
            for cell in line.cells
        ]
        goes_up = end > start and line.y < lines[end - 1].y - line.size
        if goes_up or len(set(places)) < len(places) or any(map(int.__gt__, ends, places)):
            break
        for place, cell in zip(places, line.cells, strict=True):
            columns[place].append(replace(line, cells=[cell], y=cell.y))
        end += 1
    return columns, max(end, start + 1)


def _start_together(columns: list[list[Line]]) -> bool:
    """Tell whether the columns' texts begin at the same heights, as a table's rows do."""
    pitch = min(line.y - above.y for above, line in pairwise(columns[0]))
    starts = [
        {
            round(line.y / line.size)
            for above, line in pairwise(column)
            if ends_sentence(above.text) or line.y - above.y > _NEW_TEXT_GAP * pitch
        }
        for column in columns
    ]
    shared = len(set.intersection(*starts))
    return shared > 1 and shared > _SHARED_STARTS * min(map(len, starts))


def _is_prose(column: list[Line]) -> bool:
    """Tell whether sentences run on from line to line, as they do not from row to row."""
    if len(column) < _PROSE_LINES or fmean(word_count(x.text) for x in column) < _PROSE_WORDS:
        return False
    width = max(line.right for line in column) - min(line.left for line in column)
    running_on = sum(
        line.right - line.left > _FULL_LINE * width
        and not ends_sentence(line.text)
        and not (below.text[0].isupper() or below.text[0].isdigit())
        for line, below in pairwise(column)
    )
    has_sentence = any(map(ends_sentence, sentences(" ".join(line.text for line in column))))
    return has_sentence and running_on >= _RUNNING_ON * (len(column) - 1)


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Order lines as they were drawn, which follows columns.

    A table or a frame that was drawn late goes back into the gap that the text left for it.
    """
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
