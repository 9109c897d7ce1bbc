"""The document's sections as records for search, export and sync."""

from kbcrawler.company.rendering.document import Document
from kbcrawler.content.chunk import DOCUMENT_SOURCE, Chunk
from kbcrawler.content.sizes import ChunkSizes
from kbcrawler.refine.chunking import chunk_markdown


def section_records(
    document: Document, company: str, language: str | None, sizes: ChunkSizes
) -> list[Chunk]:
    """They hold no date and no stock line, so the same site always gives the same ids."""
    records: dict[str, Chunk] = {}
    for section, rows in document.sections.items():
        if text := "\n".join(row.text for row in rows if not row.stock).strip():
            markdown = f"## {section}\n\n{text}"
            chunks = chunk_markdown(
                markdown, DOCUMENT_SOURCE, company, sizes, kind="company", language=language
            )
            records |= {chunk.id: chunk for chunk in chunks}
    return list(records.values())
