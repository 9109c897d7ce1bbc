"""What a page or a section is about, from its name in a URL, a title, a menu or a class."""

import re
from collections import defaultdict
from functools import cache, lru_cache

from kbcrawler.text.lexicon import ANY_LANGUAGE, Lexicon
from kbcrawler.text.normalize import UNSPACED_RUN, fold, strip_accents
from kbcrawler.text.words import word_count

# A longer name is an article's title.
_MOST_WORDS = 6
# "Roofing prices" still names a price list, but "How we set our prices" does not.
_MOST_WORDS_WITH_KEYWORD = 4
# These are never the name of a service, so they count as the second half of any name.
_ALWAYS_TELLING = ("contact", "about", "pricing", "faq")
_TITLE_SEPARATOR = re.compile(r" [|–—·•»:/-]+ |\s*[|｜]+\s*")


def title_parts(title: str) -> list[str]:
    """Split a title such as "Prices | Larkspur" at its separators."""
    return [part.strip() for part in _TITLE_SEPARATOR.split(title) if part.strip()]


@lru_cache(4096)
def topics_named(name: str, lexicon: Lexicon = ANY_LANGUAGE) -> frozenset[str]:
    """Return the topics that a whole name stands for, as "Meet our team" and "Fees & FAQ" do."""
    folded = " ".join(word for word in fold(name).split() if not word.isdigit())
    if not folded or _words_in(name) > _MOST_WORDS:
        return frozenset()
    topics = _lookup(folded, lexicon) | _lookup(
        lexicon.without("page_name_filler", folded), lexicon
    )
    if len(halves := _between_halves(lexicon).split(name)) > 1:
        named = [_lookup(lexicon.without("page_name_filler", half), lexicon) for half in halves]
        # "Hosting & Support" is a service, not a help page.
        topics |= named[0] | {
            x for half in named for x in half if all(named) or x in _ALWAYS_TELLING
        }
    return frozenset(topics)


@lru_cache(4096)
def topics_of_keyword(word: str, lexicon: Lexicon = ANY_LANGUAGE) -> frozenset[str]:
    """Return the topics that have this word, or a URL segment such as "o-nas", as a keyword."""
    return frozenset(_lookup(fold(word), lexicon, ".keywords"))


def topics_at_ends(name: str, lexicon: Lexicon = ANY_LANGUAGE) -> list[str]:
    """Return the topics whose keyword starts or ends a short name, the last word's first."""
    words = [word for word in fold(name).split() if word.isalpha()]
    if _words_in(name) > _MOST_WORDS_WITH_KEYWORD:
        return []
    # A keyword of a script without spaces is several of the folded words.
    sizes = range(1, len(words) + 1) if UNSPACED_RUN.search(name) else (1,)
    ends = [*(words[-size:] for size in sizes), *(words[:size] for size in sizes)]
    found = (sorted(_lookup(" ".join(end), lexicon, ".keywords")) for end in ends)
    return list(dict.fromkeys(topic for topics in found for topic in topics))


def _words_in(name: str) -> int:
    return word_count(re.sub(r"[\W\d_]+", " ", name))


def _key(folded: str, suffix: str) -> str:
    """A URL spells "équipe" as "equipe". A keyword keeps its accents, or Uber would be "über"."""
    return folded if suffix else strip_accents(folded)


def _lookup(folded: str, lexicon: Lexicon, suffix: str = "") -> set[str]:
    exact, endings, starts = _index(lexicon, suffix)
    key = _key(folded, suffix)
    found = set(exact.get(key, ()))
    if " " not in key:
        found.update(topic for ending, topic in endings if key.endswith(ending))
        found.update(topic for start, topic in starts if key.startswith(start))
    return found


@cache
def _index(
    lexicon: Lexicon, suffix: str
) -> tuple[dict[str, list[str]], list[tuple[str, str]], list[tuple[str, str]]]:
    """The topics by whole name, by a word's ending and by its start: every URL is looked up."""
    exact, endings, starts = defaultdict(list), [], []
    for topic in lexicon.topics:
        for entry in lexicon.entries(topic + suffix):
            key = _key(fold(entry), suffix)
            if entry.startswith("*"):
                endings.append((key, topic))
            elif entry.endswith("*"):
                starts.append((key, topic))
            else:
                exact[key].append(topic)
    return exact, endings, starts


@cache
def _between_halves(lexicon: Lexicon) -> re.Pattern[str]:
    return re.compile(rf" ?[&:,] |[・、]| {lexicon.regex('conjunction')} ")
