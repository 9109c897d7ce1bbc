"""The owner's corrections, applied to the lines of a walk as they are to a page's blocks."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace

from kbcrawler.company.reading.lines import Box, Line, Link
from kbcrawler.company.reading.walker import Walk
from kbcrawler.content.sections import UNNAMED
from kbcrawler.html.markdown import escape_inline
from kbcrawler.refine.page_text import PageText, TextLine


def _text_lines(lines: list[Line]) -> Iterator[TextLine]:
    """Yield each line as corrections see it, with its index as its `origin`."""
    for line in lines:
        box, lead = line.box, line.lead if line.text.startswith(line.lead) else ""
        markdown = f"**{escape_inline(lead)}**" * bool(lead) + escape_inline(line.text[len(lead) :])
        text = TextLine(markdown, block=box.start, row=line.index, origin=line.index)
        text = replace(text, zone=box.zone, slot=hash(box.names.partition(" ")[0]))
        table = box.cell and next((x for x in box.lineage() if x.tag == "table"), None)
        item = next((x for x in box.lineage() if x.tag == "li"), None)
        if line.level:
            yield replace(text, kind="heading", level=line.level, block=line.index)
        elif table and box.cell and box.cell.parent:
            row = box.cell.parent.start - table.start
            yield replace(text, kind="table", block=table.start, row=row, column=box.cell.column)
        elif item:
            marker = "- " if item.start == line.index else "  "
            yield replace(text, kind="list", block=item.start, marker=marker)
        elif line.role == "pre":
            yield replace(text, kind="code", markdown=line.text)
        else:
            # Only lines that a <br> parts are one paragraph.
            is_paragraph = all(
                x.box is box for x in lines[box.start : min(box.end, box.start + 99)]
            )
            yield text if is_paragraph else replace(text, block=line.index)


def correct_walk(
    walk: Walk,
    url: str,
    kind: str,
    correct_page: Callable[[PageText], PageText],
    correct: Callable[[str], str],
) -> set[str]:
    """Correct the walk in place, and return the texts of the lines that were removed."""
    before = tuple(_text_lines(walk.lines))
    after = correct_page(PageText(url, before, kind)).lines
    changed = {x.origin: x.text.strip() for x in after if x.markdown != before[x.origin].markdown}
    kept = [x.origin for x in after if changed.get(x.origin) not in ("", UNNAMED)]
    gone = set(range(len(before))).difference(kept)
    removed = {walk.lines[index].text for index in gone}

    def moved(index: int) -> int:
        return bisect_left(kept, index)

    def corrected(links: list[Link]) -> list[Link]:
        own = (link for link in links if link.index not in gone or not link.text)
        both = ((link, correct(link.href), correct(link.text)) for link in own)
        return [
            replace(link, href=href, text=text, index=moved(link.index))
            for link, href, text in both
            if href and (text or not link.text)
        ]

    holders = [*(x.box for x in walk.lines), *(x.box for x in walk.links), *walk.marked]
    holders += [anchor for anchor in walk.anchors.values() if isinstance(anchor, Box)]
    for box in {box for holder in set(holders) for box in holder.lineage()}:
        box.start, box.end = moved(box.start), moved(box.end)
    walk.anchors = {k: x if isinstance(x, Box) else moved(x) for k, x in walk.anchors.items()}
    walk.links = corrected(walk.links)
    images = (replace(x, alt=correct(x.alt), index=moved(x.index)) for x in walk.images)
    walk.images = [image for image in images if image.alt]
    walk.lines = [walk.lines[index] for index in kept]
    for number, line in enumerate(walk.lines):
        if line.index in changed:
            text = changed[line.index]
            lead = text if line.bold else correct(line.lead)
            line.text, line.lead = text, lead if text.startswith(lead) else ""
            line.first_part = line.first_part if text.startswith(line.first_part) else ""
        line.index, line.links = number, corrected(line.links)
    return removed
