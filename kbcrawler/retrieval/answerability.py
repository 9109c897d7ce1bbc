"""Whether the site speaks to a question at all, judged with no language model."""

import math
import re

from kbcrawler.retrieval.question_words import QUESTION_WORDS
from kbcrawler.retrieval.ranking import Ranking
from kbcrawler.retrieval.terms import words

# The least strength of the best passage. By (embedded, reranked): for English, and for the rest.
_LEAST = {
    (True, True): (0.07, 0.1),
    (True, False): (0.33, 0.4),
    (False, True): (0.15, 0.1),
    (False, False): (0.3, 0.25),
}
UNKNOWN_WORD = 0.04
UNKNOWN_NAME = 0.35
# The more passages, the better one matches by chance: this much for each tenfold from 1,000.
CHANCE = 0.2
_SHORT_WORD = 3
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")
_GOODS = re.compile(r"(?i)\b(?:you|they) (?:also )?(?:sell|stock|rent|repair) (.*)")
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")


def confidence(ranking: Ranking) -> float:
    """Above 0 if the question should be answered.

    A question about what the site lacks still matches its neighbours well: "Do you ship to
    Norway?" finds the shipping page. What gives it away is a name that the site never uses.
    """
    keywords = ranking.keywords
    if not ranking.matches or not keywords or not words(ranking.question):
        return -1
    unknown = set(keywords.unknown_words)
    for token in keywords.unknown_identifiers:
        if _PART_NUMBER.match(token) and not _is_spelled_apart(token, ranking):
            return -1  # the nearest match would be another part's
    names = unknown & _names(ranking) or keywords.unknown_identifiers
    names = names or _unknown_goods(ranking.question, unknown)
    # Other languages inflect and compound too much for a missing word to mean anything.
    others = sum(len(word) > _SHORT_WORD for word in unknown) if ranking.english else 0
    best = max(match.strength for match in ranking.matches)
    doubt = UNKNOWN_NAME * bool(names) + UNKNOWN_WORD * min(others, 3)
    chance = CHANCE * math.log10(max(len(keywords.scores), 500) / 1000)
    return best - _LEAST[ranking.embedded, ranking.reranked][not ranking.english] - chance - doubt


def _unknown_goods(question: str, unknown: set[str]) -> set[str]:
    """In "Do you sell kayaks?" they count as a name: all else matches whatever is sold."""
    asked = _GOODS.search(question)
    goods = set(words(asked[1])) - QUESTION_WORDS if asked else set()
    return goods if goods <= unknown else set()


def _is_spelled_apart(token: str, ranking: Ranking) -> bool:
    """The site may write XK-200 as XK 200."""
    wanted = f" {' '.join(words(token))} "
    return any(wanted in f" {' '.join(words(m.passage.whole))} " for m in ranking.matches)


def _names(ranking: Ranking) -> set[str]:
    """The words with a capital, unless that says nothing: in German, or in Title Case."""
    later = _CAPITALISED.findall(ranking.question)
    names = [word for word in later if word[0].isupper()]
    if len(names) == len(later) > 2 or ranking.matches[0].record.language == "de":
        return set()
    return set(words(" ".join(names)))
