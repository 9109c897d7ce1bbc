"""What a page is about, from its URL, its title and the menu's word for it."""

import re
from functools import lru_cache

from kbcrawler.company.cues import Cues
from kbcrawler.company.reading.urls import segments
from kbcrawler.company.wording import fold
from kbcrawler.store.versions import Page

# In the order in which pages are worth reading.
TOPICS = (
    "contact",
    "about",
    "pricing",
    "services",
    "team",
    "faq",
    "imprint",
    "process",
    "industries",
    "clients",
    "cases",
    "policy",
    "careers",
    "reviews",
    "posts",
    "utility",
)
_MOST_WORDS = 6
_TITLE_PARTS = re.compile(r" [|–—·•»:/-]+ |\s*\|+\s*")
_DATED = re.compile(r"/(?:19|20)\d\d/")


def title_parts(title: str) -> list[str]:
    return [part.strip() for part in _TITLE_PARTS.split(title) if part.strip()]


@lru_cache(4096)
def topics_named(name: str, cues: Cues) -> frozenset[str]:
    """The topics that a short name such as "Meet our team" or "Fees & FAQ" stands for."""
    words = [word for word in fold(name).split() if not word.isdigit()]
    if not words or len(words) > _MOST_WORDS:
        return frozenset()
    forms = {" ".join(words), cues.without("filler", " ".join(words))}
    if len(halves := re.split(r" ?[&:,] | (?:and|und|и) ", name)) > 1:
        forms |= {cues.without("filler", half) for half in halves}
    return frozenset(topic for form in forms for topic in cues.naming(TOPICS, form))


def page_topics(page: Page, cues: Cues, root: list[str]) -> set[str]:
    """`root` is the path that the whole site stands under."""
    path = segments(page.url)
    path = path[len(root) :] if path[: len(root)] == root else path
    is_post = any("posts" in topics_named(part, cues) for part in path[:-1])
    if is_post or page.kind == "post" or _DATED.search(page.url):
        return {"post"}
    if page.kind in ("listing", "not-found"):
        return {"utility"}
    names = [*path[-1:], *title_parts(page.title)[:1]]
    topics = {topic for name in names for topic in topics_named(name, cues)}
    if page.kind == "contact" and len(path) == 1 and not topics:
        topics.add(page.kind)
    return topics
