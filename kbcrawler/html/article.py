"""An article's author and date, its main text as trafilatura sees it, and its readers' comments.

trafilatura finds far more authors and dates than a page's tags give, but it also offers job titles
as names, and the date of an edit or of an image file. So it proposes, and the page must confirm.
"""

import re
import warnings
from functools import cache
from itertools import takewhile
from types import ModuleType
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kbcrawler.content.blocks import Block
from kbcrawler.content.kinds import page_kind
from kbcrawler.content.volatile import is_stamp
from kbcrawler.html.metadata import Metadata
from kbcrawler.text.dates import read_date, without_dates
from kbcrawler.text.lexicon import ANY_LANGUAGE, lexicon_for
from kbcrawler.text.markdown import plain_text

# trafilatura's time grows faster than the page does.
_MOST_TAGS = 30_000
# In characters: a longer block is running text, and no byline or dateline.
_LONGEST_LINE = 100
# In blocks: how far down the title may stand, and how far from it the byline.
_TOP = 40
_ABOVE_TITLE = 2
_BELOW_TITLE = 6
_BETWEEN_FIELDS = re.compile(r"[\n,|•·—–(/]| - ")
_INSIDE_NAME = r"[ \xa0.,&'’·・-]{1,3}"
# In words. One word after "By" is as often a day or a place, and many words are a subtitle.
_NAME_WORDS = range(2, 8)
# In letters: "van", "de" and "and" are the only words of a name without a capital.
_LONGEST_PARTICLE = 3

_MAY_BE_COMMENT = (
    "[id^=comment], [id^=li-comment], [itemprop=comment], li.comment, div.comment, article.comment"
)
_COMMENT_ID = re.compile(r"(?:li-)?comment[-_]?(\d+)")
_SIGNATURE = "[class*=author], [itemprop=author], [class*=username], cite"
# How WordPress, Drupal and Blogger mark a comment by the article's author.
_BY_THE_AUTHOR = re.compile(r"bypostauthor|by-node-author|blog-author")
# On these pages visitors' posts are the content, and nobody takes them for the site's.
_VISITORS_PAGES = frozenset({"DiscussionForumPosting", "QAPage", "Product"})
# Kinds of page that a forum's thread or a manual with users' notes may be taken for.
_MAY_BE_THREADS = ("page", "docs", "listing", "faq")
# In characters. With less text of its own, a page is there for its comments, as a guest book is.
_SHORTEST_ARTICLE = 300


class Byline(NamedTuple):
    """An article's author and its ISO date of publication."""

    author: str | None
    published: str | None


def read_byline(
    tree: LexborHTMLParser, html: str, kind: str, metadata: Metadata, blocks: list[Block]
) -> Byline:
    """Return who wrote a page and when, if the page says so. Only an article has an author."""
    body = [block for block in blocks if block.zone != "chrome"]
    is_post = kind == "post"
    published = metadata.published or _shown_date(tree, body, is_post)
    if not (is_post or (kind == "page" and metadata.is_article)):
        return Byline(None, published)
    lines = _lines(_near_title(body, _BELOW_TITLE))
    names: list[str] = []
    if html.count("<") <= _MOST_TAGS:
        # The extensive search guesses a date from copyright lines.
        found = _trafilatura().extract_metadata(html, extensive=False)
        names = _confirmed_names(found.author or "", "\n".join([*lines, metadata.credits]))
        published = published or _confirmed_date(found.date, tree, body)
    # Tags often name the account that uploaded the article, so the byline that readers see wins.
    shown = next(filter(None, map(_name_in_byline, lines)), None)
    if shown and not (names and names[0] in shown and len(", ".join(names)) >= len(shown)):
        return Byline(shown, published)
    return Byline(", ".join(names) or None, published)


def main_text(html: str) -> str:
    """Return the text that trafilatura takes for a page's main one, or "" for a huge page."""
    if html.count("<") > _MOST_TAGS:
        return ""
    return _trafilatura().extract(html, fast=True, favor_recall=True, include_comments=False) or ""


@cache
def _trafilatura() -> ModuleType:
    """Import it on first use: that takes a third of a second, which a manual should not pay."""
    with warnings.catch_warnings():  # about a proxy library that only its downloader would use
        warnings.filterwarnings("ignore", message="SOCKS support")
        import trafilatura

    return trafilatura


def _near_title(body: list[Block], below: int) -> list[Block]:
    title = next((number for number, block in enumerate(body[:_TOP]) if block.level == 1), 0)
    return body[max(0, title - _ABOVE_TITLE) : title + below]


def _lines(blocks: list[Block]) -> list[str]:
    short = (b for b in blocks if len(b.markdown) < _LONGEST_LINE and b.kind != "heading")
    return [block.markdown for block in short]


def _shown_date(tree: LexborHTMLParser, body: list[Block], is_post: bool) -> str | None:
    """The date of a byline, or of a line of its own beside the title."""
    for line in _lines(_near_title(body, _BELOW_TITLE if is_post else 2)):
        if (day := read_date(line)) and not is_stamp(line) and (is_post or _is_dateline(line)):
            return day
    time = tree.css_first("article time[datetime], main time[datetime]") if is_post else None
    return read_date(time.attrs.sget("datetime")[:_LONGEST_LINE]) if time else None


def _is_dateline(line: str) -> bool:
    is_alone = not any(map(str.isalpha, without_dates(line)))
    return is_alone or ANY_LANGUAGE.contains("published", line)


def _confirmed_date(day: str | None, tree: LexborHTMLParser, body: list[Block]) -> str | None:
    """The day, if it is in the article's address or on its only dateline."""
    canonical = tree.css_first("link[rel=canonical]")
    url = canonical.attrs.sget("href") if canonical else ""
    if day is None or f"/{day.replace('-', '/')}/" in url:
        return day
    shown = {read_date(line) for line in _lines(body) if read_date(line) and _is_dateline(line)}
    return day if shown == {day} else None


def _confirmed_names(proposed: str, evidence: str) -> list[str]:
    """The names that the evidence has, as it spells them, up to the first job title."""
    names: list[str] = []
    for name in proposed.split(";"):
        words = re.findall(r"\w+", name)
        if not words or (names and (len(words) == 1 or ANY_LANGUAGE.contains("role", name))):
            break
        spelled = re.search(r"\b" + _INSIDE_NAME.join(words) + r"\b", evidence, re.IGNORECASE)
        if spelled and len(name) < _LONGEST_LINE and not _is_account(spelled[0]):
            names.append(spelled[0])
    return names


def _is_account(name: str) -> bool:
    is_login = " " not in name and not name.replace("-", "").isalpha()
    return is_login or ANY_LANGUAGE.equals("not_author", name)


def _name_in_byline(line: str) -> str | None:
    """The name in a line such as "3 May 2024 | Written by Mirela Osei, Editor"."""
    text = plain_text(line)
    if text.endswith((".", "!", "?")):
        return None
    for field in _BETWEEN_FIELDS.split(without_dates(text)):
        if match := _byline().fullmatch(field.strip()):
            words = match[1].split()
            while words and words[-1].islower():  # the "on" before a date
                words.pop()
            is_name = all(w[0].isupper() or len(w) <= _LONGEST_PARTICLE for w in words)
            if len(words) in _NAME_WORDS and is_name and words[0][0].isupper():
                return " ".join(words)
    return None


@cache
def _byline() -> re.Pattern[str]:
    return re.compile(rf"{ANY_LANGUAGE.regex('byline')}:? +([^\d:]+)")


def remove_comments(tree: LexborHTMLParser, url: str, metadata: Metadata) -> None:
    """Remove readers' comments from a page, so that they are not taken for the site's words.

    The site's own replies stay. A comment that one of them answers, and any comment on a page that
    may be there for its comments, stays too, with a label that says whose it is.
    """
    comments = {} if metadata.types & _VISITORS_PAGES else _find_comments(tree)
    if not comments:
        return
    own = {key for key, (node, _) in comments.items() if _is_by_the_site(node, metadata)}
    answered = set()
    for key, (_, parent) in reversed(comments.items()):
        if key in own or key in answered:
            answered.add(parent)
    is_sites = metadata.is_article or page_kind(url, "", metadata.types, []) not in _MAY_BE_THREADS
    paragraphs = [(node, _enclosing(node, comments)) for node in tree.tags("p")]
    above = takewhile(lambda paragraph: paragraph[1] is None, paragraphs)
    removes = is_sites and sum(len(node.text()) for node, _ in above) >= _SHORTEST_ARTICLE
    if removes and not own:
        _remove_heading_above(next(iter(comments.values())).node)
    label = lexicon_for(metadata.language).phrase("reader_comment")
    for paragraph, owner in paragraphs:  # each one, since a chunk may begin at any of them
        if owner and owner not in own and paragraph.first_child:
            paragraph.first_child.insert_before(f"{label} ")
    for key, (node, _) in reversed(comments.items()):
        if key in own:
            continue
        if removes and key not in answered:
            node.decompose(recursive=False)
        elif node.first_child and label not in node.text():
            node.first_child.insert_before(f"{label} ")


class _Comment(NamedTuple):
    node: LexborNode
    # The `mem_id` of the comment that it replies to.
    parent: int | None


def _find_comments(tree: LexborHTMLParser) -> dict[int, _Comment]:
    """The comments by `mem_id`, in the page's order.

    A class alone is no evidence: code listings and testimonials have `comment` too. A comment has
    a number from a database, or else both a signature and a date.
    """
    comments: dict[int, _Comment] = {}
    for node in tree.css(_MAY_BE_COMMENT):
        number = _comment_number(node)
        if node.mem_id in comments or not node.text().strip():
            continue
        if not number and not _is_signed_and_dated(node):
            continue
        parent = _enclosing(node, comments)
        if parent is not None:
            outer = comments[parent].node
            outer_number = _comment_number(outer)
            is_reply = number not in (None, outer_number) if outer_number else node.tag == outer.tag
            if not is_reply:  # only a wrapper inside the comment
                continue
        comments[node.mem_id] = _Comment(node, parent)
    return comments


def _comment_number(node: LexborNode) -> str | None:
    """A manual's second heading "Comment" has `id="comment-1"` too, so a signature must show."""
    match = _COMMENT_ID.fullmatch(node.id or "")
    return match[1] if match and node.css_first(f"{_SIGNATURE}, time, [class*=avatar]") else None


def _is_signed_and_dated(node: LexborNode) -> bool:
    is_named = "comment" in (*node.attrs.sget("class").split(), node.attrs.get("itemprop"))
    return is_named and all(map(node.css_first, (_SIGNATURE, "time, [class*=date]")))


def _enclosing(node: LexborNode, comments: dict[int, _Comment]) -> int | None:
    parent = node.parent
    while parent is not None and parent.mem_id not in comments:
        parent = parent.parent
    return None if parent is None else parent.mem_id


def _is_by_the_site(comment: LexborNode, metadata: Metadata) -> bool:
    """Whether the markup marks it as the author's, or it is signed with the site's name."""
    # WordPress puts the commenter's login in the comment's own class, so skip that match.
    signature = next((n for n in comment.css(_SIGNATURE) if n.mem_id != comment.mem_id), None)
    classes = " ".join(node.attrs.sget("class") for node in (comment, signature) if node)
    name = (signature.css_first(".fn") or signature).text().strip() if signature else ""
    is_site = bool(name) and name.casefold() == metadata.site.casefold()
    return is_site or _BY_THE_AUTHOR.search(classes) is not None


def _remove_heading_above(comment: LexborNode) -> None:
    """Remove "12 comments", which would head nothing and change with each new comment."""
    for node in filter(None, (comment, comment.parent)):
        before = node.prev
        while before is not None and not before.is_element_node:
            before = before.prev
        if before is not None:
            if before.tag in ("h2", "h3", "h4", "h5"):
                before.decompose(recursive=False)
            return
