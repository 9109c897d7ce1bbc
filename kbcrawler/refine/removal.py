"""Taking out of a page the paragraphs, list items and table rows that hold a phrase."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby

from kbcrawler.content.sections import UNNAMED
from kbcrawler.refine.page_text import PageText, TextLine
from kbcrawler.refine.phrases import Phrase


def without(phrase: Phrase, page: PageText, *, across_blocks: bool) -> PageText:
    """Remove each paragraph, item or row that holds the phrase."""
    if not page.may_hold(phrase):
        return page
    lines = page.lines
    # An address may be only in a link's target.
    hits = {
        index
        for index, line in enumerate(lines)
        if phrase.may_be_in(line.markdown) and phrase.in_markdown(line.markdown)
    }
    for span in phrase.in_text(page.text):
        held = page.lines_of(*span)
        if across_blocks or lines[held[0]].block == lines[held[-1]].block:
            hits.update(held)
    return without_lines(page, _units(page, hits))


def without_lines(page: PageText, dropped: Iterable[int]) -> PageText:
    """Remove lines. A heading whose text stays becomes "…", and so still starts a section."""
    dropped = set(dropped)
    kept: list[TextLine] = []
    for index in reversed(range(len(page.lines))):
        line = page.lines[index]
        if index not in dropped:
            kept.append(line)
        elif line.level and index and kept and not 0 < kept[-1].level <= line.level:
            kept.append(replace(line, markdown=UNNAMED))
    return replace(page, lines=tuple(reversed(kept))) if dropped else page


def _units(page: PageText, hits: set[int]) -> Iterable[int]:
    lines = page.lines
    for _, group in groupby(range(len(lines)), lambda index: lines[index].block):
        block = list(group)
        own = [index for index in block if index in hits]
        kind = lines[block[0]].kind
        if kind == "table":
            # The other cells of a header still name their columns.
            yield from (x for i in own for x in (page.row_at(i) if lines[i].row else [i]))
        elif kind == "list":
            yield from (x for index in own for x in _item(lines, index, block))
        elif own:
            yield from block


def _item(lines: tuple[TextLine, ...], index: int, block: list[int]) -> range:
    """Return the innermost list item round a line, with the items nested in it."""

    def indent(at: int) -> int:
        return len(lines[at].marker) - len(lines[at].marker.lstrip())

    def is_inside(at: int, item: int) -> bool:
        runs_on = not lines[at].starts_item and not indent(at)
        return runs_on or indent(at) > indent(item)

    start = index
    while start > block[0] and not (
        lines[start].starts_item and (start == index or is_inside(index, start))
    ):
        start -= 1
    end = start + 1
    while end <= block[-1] and is_inside(end, start):
        end += 1
    return range(start, max(end, index + 1))
