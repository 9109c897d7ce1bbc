"""What a reader sees of Markdown, and where each character of that stands in the source."""

import html
import re
from collections.abc import Iterator

_TARGET = r"""\((?:<[^<>\n]*+>|(?:[^()\s\\]|\\.|\([^()\s]*+\))*+)(?: "[^"\n]*+")?\)"""
_MARKUP = re.compile(
    rf"""\\(?P<escaped>[!-/:-@\[-`{{-~])
    | (?<!`)(?P<ticks>`{{1,8}}+)(?!`)(?P<code>[^\n]{{1,2000}}?)(?<!`)(?P=ticks)(?!`)
    | <(?P<address>(?:https?://|mailto:)[^<>\s]++|[^<>\s@]++@[^<>\s]++)>
    | (?P<entity>&(?:\#[0-9]{{1,7}}|\#[xX][0-9a-fA-F]{{1,6}}|[a-zA-Z]{{2,10}});)
    | (?P<space><br\ ?/?>|\\\n)
    | !?\[(?=(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+\]\()
    | \]{_TARGET.replace(" ", "[ ]")}
    | (?P<emphasis>\*++|~~|_++)""",
    re.VERBOSE,
)


def plain_text(markdown: str) -> str:
    """Inline Markdown as one line with no markup."""
    return " ".join("".join(text for text, _, _ in visible_runs(markdown)).split())


def visible_runs(markdown: str) -> Iterator[tuple[str, int, int]]:
    """Each stretch of visible text, with its start and end in `markdown`.

    A stretch is either the same as its source or one character written another way.
    """
    position = 0
    for match in _MARKUP.finditer(markdown):
        start, end = match.span()
        if match["emphasis"] and not _is_emphasis(markdown, start, end):
            continue
        yield markdown[position:start], position, start
        position = end
        if match["escaped"]:
            yield match["escaped"], start, end
        elif match["entity"]:
            yield html.unescape(match[0]), start, end
        elif match["space"]:
            yield " ", start, end
        elif literal := ("code" if match["code"] else "address" if match["address"] else None):
            yield match[literal], *match.span(literal)
    yield markdown[position:], position, len(markdown)


def _is_emphasis(markdown: str, start: int, end: int) -> bool:
    before, after = markdown[start - 1 : start] or " ", markdown[end : end + 1] or " "
    if before.isspace() and after.isspace():
        return False
    # Underscores are taken as typed: names such as __init__ are written without escapes.
    return markdown[start] != "_"
