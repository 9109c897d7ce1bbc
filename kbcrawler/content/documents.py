"""PDF, text, Markdown and CSV files as pages."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from kbcrawler.content.chunk import EXTRA_PREFIX
from kbcrawler.content.decoding import decode_html
from kbcrawler.content.faq_sheet import faq_blocks
from kbcrawler.content.html.markdown import one_line, unmarked, visible
from kbcrawler.content.language import detect_language
from kbcrawler.content.markdown_source import markdown_blocks
from kbcrawler.content.model import Block, ExtractedPage
from kbcrawler.content.sections import heading_text
from kbcrawler.content.text_files import read_markdown, read_plain_text
from kbcrawler.content.tokens import block_tokens
from kbcrawler.errors import KbError
from kbcrawler.files import decode_saved

__all__ = ["MEDIA_TYPES", "extract_document", "markdown_blocks"]

PDF, TEXT, MARKDOWN, CSV = "application/pdf", "text/plain", "text/markdown", "text/csv"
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

# What word processors declare as a title when the author gave none.
_NO_TITLE = re.compile(
    r"untitled.*|unbenannt.*|microsoft \w+ - .*|.*\.\w{3,4}|\w+ ?\d+|about:blank", re.I
)
_HTML_START = re.compile(r"^( {0,3})<(?=[!?/]|[A-Za-z][\w-]*+(?:[\s/>]|$))", re.MULTILINE)


def extract_document(data: bytes, media_type: str, url: str) -> ExtractedPage:
    """`url` is an address, or `extra/` and a file's name. A document has no template to clean."""
    base_type = media_type.partition(";")[0].strip().lower()
    if base_type not in MEDIA_TYPES.values():
        raise KbError(f"{url} is {base_type}. Only PDF, text, Markdown and CSV files are read.")
    limit = MAX_PDF_BYTES if base_type == PDF else MAX_TEXT_BYTES
    if len(data) > limit:
        raise KbError(f"{url} is larger than the limit for its type, {limit // 10**6} MB.")
    page = (
        _read_pdf(data, url) if base_type == PDF else _read_text(data, media_type, base_type, url)
    )
    page.blocks = [block for block in map(_harmless, page.blocks) if block.markdown]
    if not page.blocks:
        raise KbError(f"{url} has no text.")
    page.title = unmarked(one_line(page.title or _title(page.blocks, url)))[:300]
    page.description = unmarked(one_line(page.description))
    page.language = detect_language(_sample(page.blocks), page.language or "")
    return page


def _read_pdf(data: bytes, url: str) -> ExtractedPage:
    from kbcrawler.content.pdf import pdf_blocks

    title, blocks = pdf_blocks(data, url)
    title = "" if _NO_TITLE.fullmatch(title.strip()[:300]) else title.strip()
    return ExtractedPage(url=url, title=title, blocks=blocks)


def _read_text(data: bytes, media_type: str, base_type: str, url: str) -> ExtractedPage:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"{\\rtf")):
        raise KbError(f"{url} is not a text file, despite its name. Save it as text or CSV.")
    has_charset = "charset=" in media_type.lower()
    text = decode_html(data, media_type) if has_charset else decode_saved(data, url)
    # Before parsing, lest a character that is taken out later hide some markup until then.
    text = visible("\n".join(text.replace("\f", "\n\n").splitlines()))
    if base_type == CSV:
        return ExtractedPage(url=url, kind="faq", blocks=faq_blocks(text, url))
    # Servers often send Markdown as plain text.
    if base_type == MARKDOWN or MEDIA_TYPES.get(_file(url).suffix.lower()) == MARKDOWN:
        return read_markdown(text, url)
    return read_plain_text(text, url)


def _harmless(block: Block) -> Block:
    markdown = unmarked(visible(block.markdown)).strip()
    if block.kind == "paragraph":
        markdown = _HTML_START.sub(r"\1\\<", markdown)
    return Block(block.kind, markdown, block.level, block.anchor, block_tokens(markdown))


def _file(url: str) -> PurePosixPath:
    return PurePosixPath(url if url.startswith(EXTRA_PREFIX) else unquote(urlsplit(url).path))


def _title(blocks: list[Block], url: str) -> str:
    """The one main heading, if the document opens with it, and else the file's name."""
    main = [block for block in blocks if block.level == 1]
    if len(main) == 1 and main[0] in blocks[:3]:
        return heading_text(main[0])
    return re.sub(r"_|(?<!\d)-|-(?!\d)", " ", _file(url).stem) or url


def _sample(blocks: list[Block]) -> str:
    texts = [block.markdown for block in blocks if block.kind != "code"]
    return " ".join(text[:300] for text in texts[:: max(1, len(texts) // 20)])
