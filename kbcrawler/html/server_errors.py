"""Error messages that a server prints into a page. They can name files, hosts and users."""

import hashlib
import re

# PHP's own output, whatever the site's language. An author who quotes one writes other markup.
_PHP_MESSAGE = re.compile(
    r"<br />\r?\n<b>[A-Z][A-Za-z ]{4,24}</b>:  (?:[^<]|</?a\b){0,8000}?"
    r" in <b>[^<]{1,500}</b> on line <b>\d+</b><br />"
    r"|<table class='xdebug-error[^>]{0,300}>(?s:.{0,100000}?)</table>"
)
# Before the document has begun there is no content, so any spelling of a message will do.
_PHP_LOCATION = re.compile(r"\.\w{3,5}(?:</b>)? on line (?:<b>)?\d+(?:</b>)?")
_PHP_LEVEL = re.compile(
    r"(?:\s|<br ?/?>|<b>){0,20}(?:PHP )?(?:Warning|Notice|Deprecated|\w+ error)(?:</b>)?:"
)
_DOCUMENT_START = re.compile(r"<(?:!doctype|html|head|body)\b", re.IGNORECASE)
_MARK = re.compile(r"<!--kbcrawler: server error (\w+)-->\Z")
_MARKUP = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<[^<>]*>", re.I | re.S)
_WORD = re.compile(r"[^\W\d]{2,}")
# Fewer words than this before the document are a stray character, not a message.
_MESSAGE_WORDS = 4


def without_server_errors(html: str) -> str:
    """Cut PHP's error messages out of a page, and leave a mark that `error_mark` reads."""
    if " on line " not in html:
        return html
    messages = _PHP_MESSAGE.findall(html)
    html = _PHP_MESSAGE.sub("", html)
    start = _DOCUMENT_START.search(html)
    ends = [
        found.end()
        for found in _PHP_LOCATION.finditer(html, 0, start.start() if start else len(html))
    ]
    if ends and _PHP_LEVEL.match(html):
        messages.append(html[: ends[-1]])
        html = html[ends[-1] :]
    if not messages:
        return html
    wording = " ".join(_WORD.findall(" ".join(messages)))
    mark = hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:16]
    return f"{html}<!--kbcrawler: server error {mark}-->"


def error_mark(html: str) -> str | None:
    """Return a hash of the messages that were cut out of a stored page, if any were."""
    found = _MARK.search(html[-100:])
    return found[1] if found else None


def has_text_before_document(html: str) -> bool:
    """Tell whether a message was printed before the page's doctype, as by a failing script."""
    start = _DOCUMENT_START.search(html)
    text = _MARKUP.sub(" ", html[: start.start()]) if start else ""
    return len(_WORD.findall(text)) >= _MESSAGE_WORDS
