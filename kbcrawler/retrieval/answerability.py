"""Decides, with no language model, whether the site can answer a question."""

import math
import re
from collections import Counter

from kbcrawler.retrieval.ranking import Ranking
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.words import is_stop_word, search_words

# The minimum strength of the best passage, by (embedded, reranked): for English, and for others.
_LEAST = {
    (True, True): (0.07, 0.1),
    (True, False): (0.33, 0.4),
    (False, True): (0.15, 0.1),
    (False, False): (0.3, 0.25),
}
# What each word that the site lacks takes off the confidence. It is small: a synonym may match.
UNKNOWN_WORD = 0.04
# What a name that the site lacks takes off. It is large, because a name has no synonym.
UNKNOWN_NAME = 0.35
# For English and for other languages: the weight of a key word's distance from the site's
# vocabulary, and the distance that an answerable question usually has.
_STRANGE_WORD, _USUAL_STRANGENESS = (0.4, 1.0), (0.22, 0.18)
# A name this close to one of the site's is that name, in another script or case.
_SAME_NAME = 0.9
# The more passages, the better one matches by chance: this much for each tenfold from 1,000.
CHANCE = 0.2
# Words this short are often abbreviations, so their absence proves nothing.
_SHORT_WORD = 3
# The number of passages for which `_LEAST` holds as it is. A smaller site is allowed a weaker
# match, but no weaker than a site of `_FEWEST_PASSAGES`.
_USUAL_PASSAGES, _FEWEST_PASSAGES = 1000, 500
# The most missing words that are penalised, so that a wordy question is not declined for that.
_MOST_UNKNOWN_WORDS = 3
# With more capitalised words than this and no others, a question is in Title Case.
_MOST_NAMES_IN_A_ROW = 2
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")
_GOODS = re.compile(r"(?i)\b(?:you|they) (?:also )?(?:sell|stock|rent|repair) (.*)")
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")


def confidence(ranking: Ranking) -> float:
    """Score how likely the site is to answer a question. Above 0, it should be answered.

    A question about what the site lacks still matches its neighbours well: "Do you ship to
    Norway?" finds the shipping page. What gives it away is a name that the site never uses,
    or a key word that is unlike any word on the site.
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
    doubt = UNKNOWN_NAME * bool(names) + _word_penalty(ranking, unknown)
    chance = CHANCE * math.log10(max(len(keywords.scores), _FEWEST_PASSAGES) / _USUAL_PASSAGES)
    return best - _LEAST[ranking.embedded, ranking.reranked][not ranking.english] - chance - doubt


def _word_penalty(ranking: Ranking, unknown: set[str]) -> float:
    """Return the penalty for a key word of the question that is far from all the site's words."""
    if ranking.asked is not None:
        asked, other = ranking.asked.values(), not ranking.english
        strangeness = max((word.weight * (1 - word.closeness) for word in asked), default=0)
        return _STRANGE_WORD[other] * (strangeness - _USUAL_STRANGENESS[other])
    # Other languages inflect and compound too much for a missing word alone to mean anything.
    missing = sum(len(word) > _SHORT_WORD for word in unknown) if ranking.english else 0
    return UNKNOWN_WORD * min(missing, _MOST_UNKNOWN_WORDS)


def _unknown_goods(question: str, unknown: set[str]) -> set[str]:
    """Find the goods in "Do you sell kayaks?" if the site never names them.

    They count as a name, because the rest of the question matches any product page.
    """
    asked = _GOODS.search(question)
    goods = {word for word in search_words(asked[1]) if not is_stop_word(word)} if asked else set()
    return goods if goods <= unknown else set()


def _is_spelled_apart(token: str, ranking: Ranking) -> bool:
    """Tell whether a match writes the token with spaces, such as XK 200 for XK-200."""
    wanted = f" {' '.join(search_words(token))} "
    return any(wanted in f" {' '.join(search_words(m.passage.whole))} " for m in ranking.matches)


def _names(ranking: Ranking) -> set[str]:
    """Return the question's capitalised words, except in German or Title Case, where all may be."""
    later = _CAPITALISED.findall(ranking.question)
    names = [word for word in later if word[0].isupper()]
    languages = Counter(base_language(match.record.language) for match in ranking.matches)
    if len(names) == len(later) > _MOST_NAMES_IN_A_ROW or languages.most_common(1)[0][0] == "de":
        return set()
    return set(search_words(" ".join(names)))
