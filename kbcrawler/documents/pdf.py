"""A PDF's lines put back together as headings, paragraphs, lists, tables and code."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from kbcrawler.content.blocks import Block, BlockKind, ExtractedPage
from kbcrawler.content.path_line import PAGE_ANCHOR
from kbcrawler.content.wide_tables import row_of
from kbcrawler.documents.pdf_lines import Line, read_pdf
from kbcrawler.documents.pdf_margins import without_running_lines
from kbcrawler.documents.pdf_tables import table_at
from kbcrawler.documents.pdf_words import HYPHEN
from kbcrawler.errors import KbError
from kbcrawler.html.markdown import escape_inline, escape_line_starts
from kbcrawler.text.markdown import fenced
from kbcrawler.text.normalize import strip_invisible
from kbcrawler.text.sentences import ends_sentence

# Word's bullets are in the private use area.
_BULLET = re.compile(r"(?:[•◦▪■●○‣∙·\uf000-\uf0ff] ?|[-–*] )(?=\S)")
_NUMBERED = re.compile(r"\d{1,3}[.)] (?=\S)")
_NUMBER = re.compile(r"\(?[\d.]+\)?|\(?[a-z]\)")
_LEADER = re.compile(r"(?: ?\.){5,}+ ?")
_LONGEST_HEADING = 200


@dataclass(slots=True)
class _Group:
    kind: BlockKind
    lines: list[Line]
    rows: list[list[str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class _Style:
    """How most of the document is set. `pitch` is from one line to the next, in font sizes."""

    size: float
    pitch: float
    bold: bool
    fixed_width: bool
    words: frozenset[str]


def pdf_page(data: bytes, name: str, on_progress: Callable[[], None]) -> ExtractedPage:
    """Read a PDF's declared title, and its text as blocks whose anchors name their pages."""
    title, pages, warning = read_pdf(data, name, on_progress)
    every_line = [line for lines in pages for line in lines]
    if not any(character.isalpha() for line in every_line for character in line.text):
        raise KbError(f"{name} has no text.")
    style = _style_of(every_line)
    lines, contacts = without_running_lines(pages, style.size)
    groups = _groups(lines, style) + [_Group("paragraph", [line]) for line in contacts]
    sizes = sorted({group.lines[0].size for group in groups if group.kind == "heading"})[::-1]
    blocks: list[Block] = []
    for group in groups:
        level = min(6, sizes.index(group.lines[0].size) + 1) if group.kind == "heading" else 0
        markdown = _markdown(group, level, style)
        anchor = f"{PAGE_ANCHOR}{group.lines[0].page}"
        if (
            group.kind == "list"
            and blocks
            and (blocks[-1].kind, blocks[-1].anchor) == ("list", anchor)
        ):
            blocks[-1].markdown += f"\n{markdown}"
        else:
            blocks.append(Block(group.kind, markdown, level, anchor))
    return ExtractedPage(url=name, title=title, blocks=blocks, warning=warning)


def _style_of(lines: list[Line]) -> _Style:
    used: Counter[tuple[float, bool, bool]] = Counter()
    for line in lines:
        used[line.size, line.bold, line.fixed_width] += len(line.text)
    size, bold, fixed_width = used.most_common(1)[0][0]
    pitches = Counter(
        round((below.y - above.y) / size, 1)
        for above, below in pairwise(lines)
        if above.size == below.size == size
        and 0.9 < (below.y - above.y) / size < 2.5
        and not ends_sentence(above.text)
    )
    pitch = pitches.most_common(1)[0][0] if pitches else 1.2
    words = frozenset(word for line in lines for word in re.findall(r"[\w-]+", line.text.lower()))
    return _Style(size, pitch, bold, fixed_width, words)


def _groups(lines: list[Line], style: _Style) -> list[_Group]:
    groups: list[_Group] = []
    index = 0
    while index < len(lines):
        line = lines[index]
        kind = _kind_of(line, style)
        is_marked = kind == "list" or (
            len(line.cells) == 2 and _NUMBER.fullmatch(line.cells[0].text)
        )
        if kind != "code" and not is_marked and (table := table_at(lines, index)):
            rows, index = table
            groups.append(_Group("table", [line], _under_header(rows, line, groups)))
            continue
        if groups and _continues(groups[-1], line, kind, style):
            groups[-1].lines.append(line)
        else:
            groups.append(_Group(kind, [line]))
        index += 1
    for group in groups:
        if (
            group.kind == "heading"
            and sum(len(line.text) for line in group.lines) > _LONGEST_HEADING
        ):
            group.kind = "paragraph"
    return groups


def _under_header(rows: list[list[str]], first: Line, groups: list[_Group]) -> list[list[str]]:
    """A table that goes on from the page before gets its header again."""
    if not groups or not groups[-1].rows or groups[-1].lines[0].page == first.page:
        return rows
    header = groups[-1].rows[0]
    return (
        [header, *rows]
        if len(header) == len(rows[0]) and header != rows[0] and not first.bold
        else rows
    )


def _kind_of(line: Line, style: _Style) -> BlockKind:
    text = line.text
    if line.fixed_width and not style.fixed_width:
        return "code"
    if _BULLET.match(text):
        return "list"
    stands_out = line.size >= style.size * 1.12 or (
        line.bold and not style.bold and line.size >= style.size and text[-1] not in ".,;"
    )
    if stands_out and re.search(r"[^\W\d]{2}", text) and not _LEADER.search(text):
        return "heading"
    return "list" if _NUMBERED.match(text) else "paragraph"


def _continues(group: _Group, line: Line, kind: BlockKind, style: _Style) -> bool:
    last = group.lines[-1]
    step = (line.y - last.y) / max(line.size, last.size)
    if line.page != last.page or step < -1:
        # A sentence may go on in the next column or on the next page.
        goes_on = line.text[0].islower() and not ends_sentence(last.text) and last.text[-1] != ":"
        return kind == "paragraph" and group.kind in ("paragraph", "list") and goes_on
    if group.kind == "table":
        return False
    if group.kind == "code":
        return kind == "code" and step < 4
    if abs(line.size - last.size) > 1 or step > max(style.pitch, 1.2) * 1.18:
        return False
    if group.kind == "heading":
        return kind == "heading" and line.size == last.size
    if kind in ("paragraph", "code"):
        is_indented = line.left > last.left + line.size and ends_sentence(last.text)
        if group.kind == "list":
            return line.left > group.lines[0].left + 1 or not ends_sentence(last.text)
        return not is_indented and (kind == "paragraph" or abs(line.left - last.left) < 1)
    return False


def _markdown(group: _Group, level: int, style: _Style) -> str:
    lines = group.lines
    if group.kind == "code":
        margin = min(line.left for line in lines)
        indents = (min(80, round((line.left - margin) / (0.6 * line.size))) for line in lines)
        rows = [
            " " * indent + "  ".join(cell.text for cell in line.cells)
            for indent, line in zip(indents, lines, strict=True)
        ]
        return fenced("\n".join(rows).replace(HYPHEN, "-"))
    if group.kind == "table":
        rows = [row_of([_tidy(cell).replace("|", r"\|") for cell in row]) for row in group.rows]
        return "\n".join([rows[0], row_of(["---"] * len(group.rows[0])), *rows[1:]])
    texts = _reflowed(lines, style)
    if group.kind == "heading":
        return f"{'#' * level} {' '.join(texts)}"
    if group.kind == "list":
        text = " ".join(texts)
        number = _NUMBERED.match(text)
        marker = number or _BULLET.match(text)
        return (number[0] if number else "- ") + _inert(text[marker.end() if marker else 0 :])
    return "\n".join(map(_inert, texts))


def _reflowed(lines: list[Line], style: _Style) -> list[str]:
    """A line break stays only where the next word would have fitted, as in an address."""
    edge = max(line.right for line in lines)
    # Lines that are all short were broken by their author, unless a sentence runs through them.
    is_narrow = edge - min(line.left for line in lines) < 20 * lines[0].size
    texts = [[lines[0].text]]
    for last, line in pairwise(lines):
        text = line.text
        word = text.partition(" ")[0]
        if last.text.endswith(HYPHEN):
            start = last.text.rpartition(" ")[2][:-1]
            texts[-1][-1] = texts[-1][-1][:-1] + _hyphen_between(start, word, style)
            texts[-1].append(text)
        elif not text[0].islower() and (
            is_narrow or last.right + (len(word) + 3) * line.size * 0.6 < edge
        ):
            texts.append([text])
        else:
            texts[-1].append(text if re.search(r"\w-$", last.text[-2:]) else f" {text}")
    return [_tidy("".join(parts)) for parts in texts]


def _hyphen_between(start: str, end: str, style: _Style) -> str:
    """A hyphen at a line's end stays if the word has one elsewhere, or is not a plain word."""
    start, end = start.lstrip("(\"“'‘"), end.rstrip(".,;:!?)\"”'’")
    if (start + end).lower() in style.words:
        return ""
    is_plain = start.isalpha() and end.replace(HYPHEN, "").isalpha() and end.islower()
    return "" if is_plain and f"{start}-{end}".lower() not in style.words else "-"


def _tidy(text: str) -> str:
    return escape_inline(_LEADER.sub(" … ", text.replace(HYPHEN, "-")))


def _inert(text: str) -> str:
    return escape_line_starts(text) if (text := strip_invisible(text).strip()) else ""
