"""Decodes a page's bytes to text."""

import re
from contextlib import suppress

from w3lib.encoding import html_to_unicode

_LOST = "\ufffd"
_DECLARATION = re.compile(rb"(?i)charset|encoding")


def decode_html(data: bytes, content_type: str | None = None) -> str:
    """Decode a page as UTF-8 if it is valid, else by its byte-order mark, header, tag or a guess.

    A header or tag that would lose most of the page's non-ASCII letters is passed over.
    """
    # Text in another encoding is almost never valid UTF-8, so that outweighs any declaration.
    if not data.isascii():
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    text = html_to_unicode(content_type, data)[1]
    if content_type and _is_misdecoded(text, data):
        text = html_to_unicode(None, data)[1]
    if _is_misdecoded(text, data):
        guess, _ = html_to_unicode(None, _DECLARATION.sub(b"", data))
        text = data.decode(guess, "replace")
    return text


def _is_misdecoded(text: str, data: bytes) -> bool:
    """One lost letter proves nothing: the data may have been cut in the middle of it."""
    if (lost := text.count(_LOST)) < 2:
        return False
    lost -= data.count(_LOST.encode())
    non_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return 2 * lost > non_ascii
