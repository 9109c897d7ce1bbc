"""Assembles knowledge_base.md: its header, and its ten sections in order."""

from collections.abc import Callable
from dataclasses import dataclass

from kbcrawler.company.facts import Kind
from kbcrawler.company.rendering import sections
from kbcrawler.company.rendering.faqs import article_faqs, faqs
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
    NONE_FOUND,
    PARTIAL_CRAWL,
    TITLE_SUFFIX,
    Section,
    placeholder,
)
from kbcrawler.text.words import word_count

# The header, the headings and the stock lines.
_FRAME_WORDS = 200
# With fewer services than this that are not guesses, the site's page on them is quoted too.
_FEW_SERVICES = 2
# Every business is and offers something, and anything may be a note.
_NEVER_ABSENT = (Section.OVERVIEW, Section.SERVICES, Section.NOTES)
# These can be told in any words, so only a site that says little is sure to be silent on them.
_TOLD_IN_ANY_WORDS = (Section.PROCESS, Section.INDUSTRIES, Section.CLIENTS)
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
    """The rendered lines of knowledge_base.md."""

    header: list[Row]
    sections: dict[Section, list[Row]]

    @property
    def rows(self) -> list[Row]:
        """Return every line, in order."""
        rows = list(self.header)
        for section, body in self.sections.items():
            rows += [BLANK, Row("---"), BLANK, Row(f"## {section}"), BLANK, *body]
        return rows

    @property
    def markdown(self) -> str:
        """Return the text of the file."""
        return "".join(f"{row.text}\n" for row in self.rows)

    @property
    def empty_sections(self) -> list[Section]:
        """List the sections that state no fact, though they may quote a page."""
        return [
            section
            for section, rows in self.sections.items()
            if all(fact.kind is Kind.TOPIC_PAGE for row in rows for fact in row.facts)
        ]


def _completed(sheet: Sheet, section: Section, rows: list[Row], partial: bool) -> list[Row]:
    """The owner's section, the written one, a quotation of the site, or a stock line."""
    for fact in sheet.of(Kind.SECTION):
        if fact.group == section:
            return owner_markdown(fact)
    signs = tuple(fact for fact in sheet.of(Kind.TOPIC_PAGE) if fact.group == section)
    blocks = [sections.excerpt(sheet, fact) for fact in signs if not fact.unconfirmed]
    sure = sum(not fact.unconfirmed for fact in sheet.of(Kind.SERVICE))
    if rows and section is Section.SERVICES and sure < _FEW_SERVICES:
        # The quotation comes first, or it would read as part of the last service.
        named = [x for x in signs if x.subject and x.value and x.source != sheet.source]
        return spaced([*(sections.excerpt(sheet, fact) for fact in named[:1]), rows])
    if rows:
        # An overview that is only made from the other sections does not say what the company is.
        is_made = section is Section.OVERVIEW and not sheet.of(Kind.OVERVIEW)
        return spaced([*blocks[:is_made], rows])
    is_absent = sheet.is_understood and not (signs or partial or section in _NEVER_ABSENT)
    is_absent &= sheet.is_brief or section not in _TOLD_IN_ANY_WORDS
    stock = Row(placeholder(section) if is_absent else NONE_FOUND, signs, stock=True)
    return spaced([*(blocks or [[stock]]), [Row(PARTIAL_CRAWL, stock=True)] * partial])


def render(sheet: Sheet, *, generated: str, partial: bool) -> Document:
    """Write the document. Articles' FAQs, then the notes, get what is left of the length."""
    written = {section: write(sheet) for section, write in _WRITERS.items()}

    def complete() -> dict[Section, list[Row]]:
        return {name: _completed(sheet, name, rows, partial) for name, rows in written.items()}

    def room() -> int:
        used = sum(word_count(row.text) for rows in complete().values() for row in rows)
        return MAX_WORDS - _FRAME_WORDS - used

    written[Section.FAQS] = spaced([written[Section.FAQS], article_faqs(sheet, room())])
    notes = sections.notes(sheet, room())
    if not notes and (cut := sheet.of(Kind.NOTE)):
        # They were cut for length, so the stock line would be false.
        notes = [Row(sheet.cues.phrase("see_also", url=link(cut[0].source)), (cut[0],))]
    written[Section.NOTES] = notes
    header = [
        Row(f"# {inline(sheet.company)}{TITLE_SUFFIX}", tuple(sheet.of(Kind.NAME))),
        BLANK,
        Row(f"> Source: {link(sheet.source).strip('<>')}"),
        Row(f"> Generated: {generated[:10]}"),
        Row(f"> Sections: {CONTENTS}"),
    ]
    if partial:
        header += [BLANK, Row(PARTIAL_CRAWL, stock=True)]
    return Document(header, complete())
