"""The whole of knowledge_base.md: its header, and its ten sections in order."""

from collections.abc import Callable
from dataclasses import dataclass

from kbcrawler.company.facts import Kind
from kbcrawler.company.rendering import sections
from kbcrawler.company.rendering.faqs import faqs
from kbcrawler.company.rendering.markup import (
    BLANK,
    Row,
    Sheet,
    inline,
    link,
    owner_markdown,
    spaced,
)
from kbcrawler.company.rendering.overview import overview
from kbcrawler.company.shape import (
    CONTENTS,
    MAX_WORDS,
    PARTIAL_CRAWL,
    TITLE_SUFFIX,
    Section,
    placeholder,
)
from kbcrawler.text.words import word_count

# The header, the headings and the stock lines.
_FRAME_WORDS = 200
_WRITERS: dict[Section, Callable[[Sheet], list[Row]]] = {
    Section.OVERVIEW: overview,
    Section.SERVICES: sections.services,
    Section.PROCESS: sections.process,
    Section.INDUSTRIES: sections.industries,
    Section.TEAM: sections.team,
    Section.CLIENTS: sections.clients,
    Section.PRICING: sections.pricing,
    Section.FAQS: faqs,
    Section.CONTACT: sections.contact,
}


@dataclass(frozen=True)
class Document:
    header: list[Row]
    sections: dict[Section, list[Row]]

    @property
    def rows(self) -> list[Row]:
        """Every line, in order."""
        rows = list(self.header)
        for section, body in self.sections.items():
            rows += [BLANK, Row("---"), BLANK, Row(f"## {section}"), BLANK, *body]
        return rows

    @property
    def markdown(self) -> str:
        return "".join(f"{row.text}\n" for row in self.rows)

    @property
    def empty_sections(self) -> list[Section]:
        """Those that state no fact, though they may link a page."""
        return [
            section
            for section, rows in self.sections.items()
            if all(fact.kind is Kind.TOPIC_PAGE for row in rows for fact in row.facts)
        ]


def _completed(sheet: Sheet, section: Section, rows: list[Row], partial: bool) -> list[Row]:
    for fact in sheet.of(Kind.SECTION):
        if fact.group == section:
            return owner_markdown(fact)
    if rows:
        return rows
    pages = [
        [Row(sheet.cues.phrase("see_page", title=inline(f.subject), url=link(f.source)), (f,))]
        for f in sheet.of(Kind.TOPIC_PAGE)
        if f.group == section
    ]
    stock = [[Row(placeholder(section), stock=True)]]
    return spaced([*(pages or stock), [Row(PARTIAL_CRAWL, stock=True)] * partial])


def render(sheet: Sheet, *, generated: str, partial: bool) -> Document:
    written = {
        section: _completed(sheet, section, write(sheet), partial)
        for section, write in _WRITERS.items()
    }
    words = sum(word_count(row.text) for rows in written.values() for row in rows)
    notes = sections.notes(sheet, MAX_WORDS - _FRAME_WORDS - words)
    if not notes and (cut := sheet.of(Kind.NOTE)):
        # They were cut for length, so the stock line would be false.
        notes = [Row(sheet.cues.phrase("see_also", url=link(cut[0].source)), (cut[0],))]
    written[Section.NOTES] = _completed(sheet, Section.NOTES, notes, partial)
    header = [
        Row(f"# {inline(sheet.company)}{TITLE_SUFFIX}", tuple(sheet.of(Kind.NAME))),
        BLANK,
        Row(f"> Source: {link(sheet.source).strip('<>')}"),
        Row(f"> Generated: {generated[:10]}"),
        Row(f"> Sections: {CONTENTS}"),
    ]
    if partial:
        header += [BLANK, Row(PARTIAL_CRAWL, stock=True)]
    return Document(header, written)
