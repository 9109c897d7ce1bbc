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
_TELLING = ("contact", "about", "pricing", "faq")
_HEADS = ("pricing_head", "team_head", "faq_head")
_MOST_WORDS, _MOST_QUALIFIED = 6, 4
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
    topics = {topic for form in forms for topic in cues.naming(TOPICS, form)}
    if len(halves := re.split(r" ?[&:,] | (?:and|und|и) ", name)) > 1:
        named = [cues.naming(TOPICS, cues.without("filler", half)) for half in halves]
        # "Hosting & Support" is a service, not a help page.
        topics |= set(named[0]) | {x for half in named for x in half if all(named) or x in _TELLING}
    return frozenset(topics)


@lru_cache(4096)
def topics_of_page(name: str, cues: Cues) -> frozenset[str]:
    """Also for "Roofing prices", a price list. "Roofing services" may be just one service."""
    named, words = topics_named(name, cues), fold(name).split()
    if named or not 1 < len(words) <= _MOST_QUALIFIED or cues.opens("call_to_action", name):
        return named
    ends = (words[-1], words[0]) if cues.language != "en" else words[-1:]
    heads = (head for word in ends for head in cues.naming(_HEADS, word))
    return frozenset(head.removesuffix("_head") for head in heads)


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
    topics = {topic for name in names for topic in topics_of_page(name, cues)}
    if not topics and len(path) == 1 and cues.opens("introduction", page.title):
        topics.add("about")
    if page.kind == "contact" and len(path) == 1 and not topics:
        topics.add(page.kind)
    return topics
