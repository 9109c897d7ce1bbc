"""Whether the site speaks to a question at all, judged with no language model."""

import math
import re
from collections import Counter

from kbcrawler.retrieval.ranking import Ranking
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.words import is_stop_word, search_words

# The least strength of the best passage. By (embedded, reranked): for English, and for the rest.
_LEAST = {
    (True, True): (0.07, 0.1),
    (True, False): (0.33, 0.4),
    (False, True): (0.15, 0.1),
    (False, False): (0.3, 0.25),
}
UNKNOWN_WORD = 0.04
UNKNOWN_NAME = 0.35
# For English and for the rest: the doubt that strangeness adds, and how much of it is usual.
_STRANGE_WORD, _USUAL_STRANGENESS = (0.4, 1.0), (0.22, 0.18)
# A name this close to one of the site's is that name, in another script or case.
_SAME_NAME = 0.9
# The more passages, the better one matches by chance: this much for each tenfold from 1,000.
CHANCE = 0.2
_SHORT_WORD = 3
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")
_GOODS = re.compile(r"(?i)\b(?:you|they) (?:also )?(?:sell|stock|rent|repair) (.*)")
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")


def confidence(ranking: Ranking) -> float:
    """Above 0 if the question should be answered.

    A question about what the site lacks still matches its neighbours well: "Do you ship to
    Norway?" finds the shipping page. What gives it away is a name that the site never uses,
    or a word for which it has not even a near one.
    """
    keywords = ranking.keywords
    if not ranking.matches or not keywords or not search_words(ranking.question):
        return -1
    unknown = set(keywords.unknown_words)
    for token in keywords.unknown_identifiers:
        if _PART_NUMBER.match(token) and not _is_spelled_apart(token, ranking):
            return -1  # the nearest match would be another part's
    same = {word for word, asked in (ranking.asked or {}).items() if asked.closeness >= _SAME_NAME}
    names = (unknown - same) & _names(ranking) or keywords.unknown_identifiers
    names = names or _unknown_goods(ranking.question, unknown)
    best = max(match.strength for match in ranking.matches)
    doubt = UNKNOWN_NAME * bool(names) + _doubt_of_words(ranking, unknown)
    chance = CHANCE * math.log10(max(len(keywords.scores), 500) / 1000)
    return best - _LEAST[ranking.embedded, ranking.reranked][not ranking.english] - chance - doubt


def _doubt_of_words(ranking: Ranking, unknown: set[str]) -> float:
    """A word is strange if it matters to the question and is far from all that the site says."""
    if ranking.asked is not None:
        asked, other = ranking.asked.values(), not ranking.english
        strangeness = max((word.weight * (1 - word.closeness) for word in asked), default=0)
        return _STRANGE_WORD[other] * (strangeness - _USUAL_STRANGENESS[other])
    # Other languages inflect and compound too much for a missing word alone to mean anything.
    missing = sum(len(word) > _SHORT_WORD for word in unknown) if ranking.english else 0
    return UNKNOWN_WORD * min(missing, 3)


def _unknown_goods(question: str, unknown: set[str]) -> set[str]:
    """In "Do you sell kayaks?" they count as a name: all else matches whatever is sold."""
    asked = _GOODS.search(question)
    goods = {word for word in search_words(asked[1]) if not is_stop_word(word)} if asked else set()
    return goods if goods <= unknown else set()


def _is_spelled_apart(token: str, ranking: Ranking) -> bool:
    """The site may write XK-200 as XK 200."""
    wanted = f" {' '.join(search_words(token))} "
    return any(wanted in f" {' '.join(search_words(m.passage.whole))} " for m in ranking.matches)


def _names(ranking: Ranking) -> set[str]:
    """The words with a capital, unless that says nothing: in German, or in Title Case."""
    later = _CAPITALISED.findall(ranking.question)
    names = [word for word in later if word[0].isupper()]
    languages = Counter(base_language(match.record.language) for match in ranking.matches)
    if len(names) == len(later) > 2 or languages.most_common(1)[0][0] == "de":
        return set()
    return set(search_words(" ".join(names)))
