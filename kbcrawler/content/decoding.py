"""A page's bytes as text."""

from w3lib.encoding import html_to_unicode


def decode_html(data: bytes, content_type: str | None = None) -> str:
    """As a browser would: by byte-order mark, header, meta tag and, failing those, a guess."""
    return html_to_unicode(content_type, data)[1]
