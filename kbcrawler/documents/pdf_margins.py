"""A PDF's running headers, footers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from kbcrawler.documents.pdf_lines import Line

_NUMBER = re.compile(r"(?<![\w.,])\d{1,4}(?![\w.,])")
_ROMAN = re.compile(r"[ivx]{1,6}")
_CONTACT = re.compile(r"\w@\w|www\.|\d[\d ()./-]{7,30}\d")

_Key = tuple[int, str, int | None]


def without_running_lines(
    pages: list[list[Line]], body_size: float
) -> tuple[list[Line], list[Line]]:
    """The lines of the text, and once each the running lines that hold a contact detail."""
    outer = [line for lines in pages for line in _outer(lines) if line.size <= body_size * 1.1]
    counts = Counter(key for key, _ in {(key, line.page) for line in outer for key in _keys(line)})
    most = max(2, len(pages) // 2)

    def is_running(line: Line) -> bool:
        if len(pages) > 1 and _ROMAN.fullmatch(line.text):
            return True
        # Words must repeat on a few pages. A page number beside changing words, on most.
        return any(counts[key] >= (min(3, most) if key[1] else max(3, most)) for key in _keys(line))

    running = [line for line in outer if is_running(line)]
    dropped = set(map(id, running))
    contacts: dict[str, Line] = {}
    for line in running:
        if _CONTACT.search(line.text):
            contacts.setdefault(max(_keys(line), key=counts.__getitem__)[1], line)
    body = [line for lines in pages for line in lines if id(line) not in dropped]
    return body, list(contacts.values())


def _outer(lines: list[Line]) -> Iterator[Line]:
    """Up to three lines at the top and at the bottom that a gap parts from the text."""
    ordered = sorted(lines, key=lambda line: line.y)
    for side in (ordered, ordered[::-1]):
        found: list[Line] = []
        for count, line in enumerate(side[:3], 1):
            inner = side[count] if count < len(side) else None
            if not line.in_margin or inner is None:
                break
            is_table_row = 1 < len(line.cells) == len(inner.cells)
            if abs(inner.y - line.y) > (3 if is_table_row else 1.8) * line.size:
                found = side[:count]
        yield from found


def _keys(line: Line) -> Iterator[_Key]:
    """What stays the same from page to page: the height, the words, the page number's offset."""
    text, height = line.text[:300], round(line.y / 4)
    yield height, text, None
    for number in _NUMBER.finditer(text):
        offset = int(number[0]) - line.page
        yield height, f"{text[: number.start()]}#{text[number.end() :]}", offset
        if number[0] in (line.cells[0].text, line.cells[-1].text):
            yield height, "", offset
