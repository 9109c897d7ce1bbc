"""What kind of page it is, from its address, title, declared types and text."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from kbcrawler.content.blocks import Block
from kbcrawler.content.features import is_menu, is_title
from kbcrawler.text.dates import month_number
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.topics import topics_at_ends, topics_named, topics_of_keyword

# The topics that are a kind of page, in the order in which they win.
_KINDS = {
    topic: topic for topic in ("faq", "pricing", "contact", "team", "careers", "about", "services")
}
_KINDS |= {"imprint": "legal", "policy": "legal"}
_INDEXES = {"genindex", "modindex", "bookindex", "sitemap", "site-map", "py-modindex"}
_POST_TYPES = {"BlogPosting", "NewsArticle"}
_BY_TYPE = {"ContactPage": "contact", "AboutPage": "about", "Product": "product"}
_HOME = re.compile(r"(?:[a-z]{2}(?:-[a-z]{2})?(?:/|$))?(?:(?:home|index|default)(?:\.\w{3,4}|/)?)?")
_SEARCH = re.compile(r"(?:s|q|query|search|tag)=")
_DATED_ARCHIVE = re.compile(r"(?:^|/)(?:19|20)\d\d(?:/(?:\d\d|([^\W\d]+)))?$")


def page_kind(url: str, title: str, types: set[str], blocks: list[Block]) -> str:
    """Classify a page as "home", "pricing", "post", "listing" and so on."""
    own = [block for block in blocks if block.zone == "main"]
    if _is_not_found(title, own):
        return "not-found"
    address = url.partition("://")[2] or "/page"
    path, _, query = unquote(address.partition("/")[2]).lower().partition("?")
    if _HOME.fullmatch(path) and not query:
        return "home"
    segments = [part for part in re.sub(r"\.\w{3,4}$", "", path).split("/") if part]
    if segments and segments[-1] == "index":
        segments.pop()
    if _SEARCH.match(query) or _is_listing_title(title):
        return "listing"
    in_docs = "TechArticle" in types or any(map(_is_docs_folder, segments))
    return _by_place(segments, types, in_docs) or _by_name(segments, title, types, own, in_docs)


def is_archive(url: str) -> bool:
    """Tell whether a URL is of a tag, an author, a date or a later page of a list."""
    path = url.partition("://")[2].lower().rstrip("/")
    segments = path.split("/")[1:]
    return "page" in segments or _has_folder(segments, "archive") or _is_dated(path)


def _is_dated(path: str) -> bool:
    found = _DATED_ARCHIVE.search(path)
    return found is not None and (not found[1] or month_number(found[1]) is not None)


def _has_folder(segments: Iterable[str], topic: str) -> bool:
    return any(topic in topics_of_keyword(segment) for segment in segments)


@lru_cache(1024)
def _is_docs_folder(segment: str) -> bool:
    """Tell whether a path segment names documentation. /support is often a company's service."""
    return segment != "support" and ANY_LANGUAGE.equals("docs", segment)


def _is_listing_title(title: str) -> bool:
    label, colon, _ = title.partition(": ")
    return (
        ANY_LANGUAGE.equals("listing_title", title)
        or ANY_LANGUAGE.starts("listing_title_start", title)
        or (bool(colon) and label.lower() in ("tag", "category"))
    )


def _by_place(segments: list[str], types: set[str], in_docs: bool) -> str | None:
    last, folders = "".join(segments[-1:]), set(segments[:-1])
    if last in _INDEXES or last.startswith("genindex") or (last.isdigit() and "page" in folders):
        return "listing"
    is_blog, in_blog = _has_folder([last], "posts"), _has_folder(folders, "posts")
    if types & _POST_TYPES and not is_blog and not _has_folder(segments, "archive"):
        return "post"
    if not in_docs and (is_blog or _has_folder(segments[-3:], "archive")):
        return "listing"
    if _is_dated("/".join(segments)) and (in_blog or len(segments) <= 2):
        return "listing"
    return "post" if in_blog else None


@lru_cache(1024)  # a folder's name comes again with each of its pages
def _kind_named(name: str, in_docs: bool, is_own: bool) -> str | None:
    """The kind that a page's own name, or a folder's, stands for.

    A manual has pages on "Classes" and "Terms of a query", and a shop has its products in /shop/,
    so there only a keyword counts.
    """
    at_ends = topics_at_ends(name)
    # Of the policies, only those with a keyword are legal text: "Delivery" is not.
    whole = topics_named(name) - ({"policy"} - {*at_ends})
    named = [topic for topic in _KINDS if topic in whole]
    if in_docs:
        topics = [*sorted(topics_of_keyword(name)), *({"faq"} & {*named, *at_ends})]
    else:
        topics = [*(topic for topic in named if is_own or topic == "faq"), *at_ends]
    return next((_KINDS[topic] for topic in topics if topic in _KINDS), None)


def _by_name(
    segments: list[str], title: str, types: set[str], own: list[Block], in_docs: bool
) -> str:
    in_docs = in_docs or any(block.kind == "code" for block in own)
    own_names = (*segments[-1:], title)
    for name in (*reversed(segments), title):
        if kind := _kind_named(name, in_docs, name in own_names):
            return kind
    if in_docs:
        return "docs"
    if declared := sorted(types & _BY_TYPE.keys()):
        return _BY_TYPE[declared[0]]
    titles = [b.markdown for b in own if b.kind == "heading" or b.markdown.startswith("**")]
    questions = sum(text.rstrip("*").endswith("?") for text in titles)
    return "faq" if questions >= 4 and questions > len(titles) * 0.7 else "page"


def _is_not_found(title: str, own: list[Block]) -> bool:
    """A short page that says so and nothing else. One that explains the error is an article."""
    size = sum(len(block.markdown) - block.linked for block in own)
    if size > 600 or any(block.kind in ("code", "table") for block in own):
        return False
    texts = [block.markdown.lower() for block in own if not is_menu(block)]
    if any(ANY_LANGUAGE.contains("explanation", text) for text in texts):
        return False
    says_not_found = ANY_LANGUAGE.pattern("says_not_found").search
    says = any(map(says_not_found, texts))
    if any(_is_not_found_title(name[:100]) for name in [title, *texts[:3]]):
        return says or size < 120 or any(map(_apologises, texts))
    headings = [block.markdown.lower() for block in own if is_title(block)]
    on_a_topic = any(not _apologises(text) and not says_not_found(text) for text in headings)
    return says and size < 200 and not on_a_topic


def _is_not_found_title(text: str) -> bool:
    if not ANY_LANGUAGE.contains("not_found", text):
        return False
    return not ANY_LANGUAGE.without("not_found_filler", ANY_LANGUAGE.without("not_found", text))


def _apologises(text: str) -> bool:
    return ANY_LANGUAGE.contains("not_found_apology", text)
