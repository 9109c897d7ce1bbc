"""PDF, text, Markdown and CSV files as pages."""

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.content.markdown_source import markdown_blocks
from kbcrawler.content.media_types import CSV, MARKDOWN, PDF, TEXT
from kbcrawler.errors import KbError

__all__ = ["MEDIA_TYPES", "extract_document", "markdown_blocks"]

# By file name ending.
MEDIA_TYPES = {
    ".pdf": PDF,
    ".txt": TEXT,
    ".md": MARKDOWN,
    ".markdown": MARKDOWN,
    ".csv": CSV,
    ".tsv": CSV,
}
MAX_PDF_BYTES = 100_000_000
MAX_TEXT_BYTES = 10_000_000


def extract_document(data: bytes, media_type: str, url: str) -> ExtractedPage:
    """`url` is an address, or `extra/` and a file's name. A document has no template to clean."""
    base_type = media_type.partition(";")[0].strip().lower()
    if base_type not in MEDIA_TYPES.values():
        raise KbError(f"{url} is {base_type}. Only PDF, text, Markdown and CSV files are read.")
    limit = MAX_PDF_BYTES if base_type == PDF else MAX_TEXT_BYTES
    if len(data) > limit:
        raise KbError(f"{url} is larger than the limit for its type, {limit // 10**6} MB.")
    # Every crawl imports this module, and few read a document.
    from kbcrawler.documents.pages import document_page

    return document_page(data, base_type.partition("/")[2], media_type, url)
