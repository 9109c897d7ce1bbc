"""What a page is about, from its URL, its title and the menu's word for it."""

import re
from functools import lru_cache

from kbcrawler.company.reading.urls import segments
from kbcrawler.store.versions import Page
from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon, lexicon_for
from kbcrawler.text.normalize import fold
from kbcrawler.text.topics import title_parts, topics_at_ends, topics_named, topics_of_keyword

# In the order in which pages are worth reading.
TOPICS = tuple(topic for topic in ANY_LANGUAGE.topics if topic not in ("archive", "docs"))
# "Roofing prices" is a price list, but "Roofing services" may be just one service.
_NAMED_BY_KEYWORD = {"pricing", "team", "faq"}
_DATED = re.compile(r"/(?:19|20)\d\d/")


def company_topics(name: str, cues: Lexicon) -> frozenset[str]:
    """Return those of TOPICS that a whole name stands for. An archive counts as posts."""
    named = topics_named(name, cues)
    return frozenset("posts" if topic == "archive" else topic for topic in named - {"docs"})


@lru_cache(4096)
def topics_of_page(name: str, cues: Lexicon) -> frozenset[str]:
    """Return the topics of a page's name, which may also be "Roofing prices"."""
    if (named := company_topics(name, cues)) or cues.starts("call_to_action", name):
        return named
    topics = _NAMED_BY_KEYWORD.intersection(topics_at_ends(name, cues))
    if words := fold(name).split():
        # English puts the noun last: "Team building" is a service, on a site in any language.
        topics -= topics_of_keyword(words[0], lexicon_for("en")) - topics_of_keyword(
            words[-1], cues
        )
    return frozenset(topics)


def page_topics(page: Page, cues: Lexicon, root: list[str]) -> set[str]:
    """Return a page's topics. `root` is the path that the whole site stands under."""
    path = segments(page.url)
    path = path[len(root) :] if path[: len(root)] == root else path
    is_post = any("posts" in company_topics(part, cues) for part in path[:-1])
    # A blog's software dates pages such as /about too.
    is_post |= page.kind == "post" and not (len(path) == 1 and company_topics(path[0], cues))
    if is_post or _DATED.search(page.url):
        return {"post"}
    if page.kind in ("listing", "not-found"):
        return {"utility"}
    names = [*path[-1:], *title_parts(page.title)[:1]]
    topics = {topic for name in names for topic in topics_of_page(name, cues)}
    if not topics and len(path) == 1 and cues.starts("introduction", page.title):
        topics.add("about")
    if page.kind == "contact" and len(path) == 1 and not topics:
        topics.add(page.kind)
    return topics
