"""Reads a file of any supported type as a page."""

from collections.abc import Callable

from kbcrawler.content.blocks import ExtractedPage
from kbcrawler.content.media_types import CSV, LINKED_SUFFIXES, OLD_OFFICE_SUFFIXES
from kbcrawler.errors import KbError

# The files that are read from extra/, by the ending of their names.
MEDIA_TYPES = LINKED_SUFFIXES | {".csv": CSV, ".tsv": CSV}
MAX_BINARY_BYTES = 100_000_000
MAX_TEXT_BYTES = 10_000_000


def extract_document(
    data: bytes, media_type: str, url: str, on_progress: Callable[[], None] = lambda: None
) -> ExtractedPage:
    """Read a file's blocks and metadata. `url` is an address, or `extra/` and a file's name.

    `on_progress` is called now and then in a long PDF, and before each page that needs OCR.
    """
    base_type = media_type.partition(";")[0].strip().lower()
    if base_type not in MEDIA_TYPES.values():
        raise KbError(f"{url} is {base_type}, which kbcrawler cannot read.")
    limit = MAX_TEXT_BYTES if base_type.startswith("text/") else MAX_BINARY_BYTES
    if len(data) > limit:
        raise KbError(f"{url} is larger than the limit for its type, {limit // 10**6} MB.")
    # Every crawl imports this module, and few read a document.
    from kbcrawler.documents.pages import document_page

    return document_page(data, base_type, media_type, url, on_progress)


def why_unread(name: str) -> str:
    """Explain why a file whose ending is not in `MEDIA_TYPES` is left out."""
    if name.lower().endswith(OLD_OFFICE_SUFFIXES):
        return "it is in an old Office format. Save it as .docx, .xlsx or .pptx."
    return "only PDF, Word, Excel, PowerPoint, OpenDocument, Markdown, text and CSV files are."
