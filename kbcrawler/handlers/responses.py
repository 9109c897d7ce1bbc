"""Reading a response's headers, and stopping a download that cannot become a page."""

from scrapy import Request
from scrapy.exceptions import StopDownload
from scrapy.http import Headers

from kbcrawler.content.media_types import may_be_document
from kbcrawler.discovery.urls import path_of

# Parsing takes many times a page's size in memory, and no page that people read is this large.
MAX_PAGE_BYTES = 20 * 2**20
REDIRECTS = (301, 302, 303, 307, 308)
# Content types that say nothing about the body.
UNDECLARED = ("", "application/octet-stream", "binary/octet-stream")


def header(headers: Headers, name: str) -> str:
    """Return a header's value as text, or an empty string."""
    return (headers.get(name) or b"").decode("latin-1").strip()


def declared_type(headers: Headers) -> str:
    """Return the Content-Type without its parameters."""
    return header(headers, "Content-Type").partition(";")[0].strip().lower()


def validators_of(headers: Headers) -> tuple[str | None, str | None]:
    """Return the ETag and the Last-Modified date, each if it can make a request conditional."""
    modified = header(headers, "Last-Modified")
    # Within the second that it names, the file can change again and keep this date.
    is_settled = modified not in ("", header(headers, "Date"))
    return header(headers, "ETag") or None, modified if is_settled else None


def stop_unwanted(headers: Headers, request: Request, *, documents: bool) -> None:
    """Stop a download whose headers show a file that is not read, such as a video."""
    declared = declared_type(headers)
    if "entry" not in request.meta or "Location" in headers or declared in UNDECLARED:
        return
    if declared.startswith("text/") or declared.endswith(("xml", "json", "yaml")):
        return
    if not (documents and may_be_document(declared, path_of(request.url))):
        raise StopDownload(fail=False)
