"""How much a page says, from a look at its bytes and, for the few thin ones, from its tree."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from kbcrawler.content.decoding import decode_html
from kbcrawler.html.parsing import outermost, parse

PLENTY = 700
# A thin page that is larger than this is mostly inlined code.
MAX_PARSED = 4 * 2**20
_FARTHEST_MAIN = 400_000
_LONGEST_PLEA = 300
_MOST_REMOVED = 200

_UNREAD = ["script", "style", "template", "svg", "head"]
_CHROME = (
    "nav, header, footer, aside, dialog, [role=navigation], [role=banner], [role=dialog], "
    "[role=contentinfo], [id*=cookie i], [class*=cookie i], [id*=consent i], [class*=consent i]"
)
_TEXT_OR_SKIPPED = re.compile(
    rb"<(?:(pre|script|style|template|svg|nav|footer|aside)[\s>]|[^<>]*+>\s*+([^<>]{24,}+))"
)


class Skim(NamedTuple):
    """Where the content lies, and whether it surely has a good deal of running text."""

    start: int
    end: int
    says_plenty: bool


_last: tuple[bytes, Skim] | None = None


def skim(body: bytes) -> Skim:
    """Every page comes here twice, so it reads no further than it must and remembers the last."""
    global _last
    last = _last
    if last is None or last[0] is not body:
        start = max(body.find(b"<body"), 0)
        end = 0
        if (main := body.find(b"<main", start, start + _FARTHEST_MAIN)) >= 0:
            start, end = main, body.rfind(b"</main>", main) + 7
        end = end if end > start else len(body)
        last = _last = body, Skim(start, end, says_plenty(body, start, end))
    return last[1]


def says_plenty(body: bytes, at: int, end: int) -> bool:
    seen = 0
    while found := _TEXT_OR_SKIPPED.search(body, at, end):
        if found[1] == b"pre":
            return True
        if found[1]:
            at = body.find(b"</" + found[1], found.end())
            if at < 0:
                return False
        else:
            at, seen = found.end(), seen + len(found[2].rstrip())
            if seen >= PLENTY:
                return True
    return False


@dataclass(frozen=True)
class Glance:
    """`main` is the page without its code, menus and footer."""

    title: str
    main: LexborNode
    text: str


@lru_cache(maxsize=2)
def glance(html: bytes) -> Glance:
    try:  # a rendered page is UTF-8, whatever its meta tag says
        tree = parse(html.decode()[:MAX_PARSED])
    except UnicodeDecodeError:
        tree = parse(decode_html(html[:MAX_PARSED]))
    title = tree.css_first("title")
    named = " ".join(title.text().split()) if title else ""
    tree.strip_tags(_UNREAD)
    # A short one asks for JavaScript; a long one is the page without it.
    for node in outermost(tree.css("noscript")):
        if len(" ".join(node.text().split())) < _LONGEST_PLEA:
            node.decompose(recursive=False)
    body = tree.body or tree.root
    assert body, "the parser always makes a root"
    main = body.css_first("main, [role=main]") or body
    for node in reversed(main.css(_CHROME)[:_MOST_REMOVED]):
        if node.mem_id != main.mem_id and not node.css_first("h1, article"):
            node.decompose(recursive=False)
    return Glance(named, main, " ".join(main.text(separator=" ").split()))
