"""Measures, with no reader, what speaks for and against a passage being a question's answer."""

import re
from collections import Counter
from statistics import fmean

from kbcrawler.retrieval.expectations import Expectation
from kbcrawler.retrieval.keywords import QueryWord
from kbcrawler.retrieval.passages import Passage
from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.retrieval.terms import Stems, is_plain_word
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.money import has_money
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import search_words, word_count

# A passage of so few words that is no sentence and gives no value is a button or a caption.
_SCRAP_WORDS = 3
# An answer stands out from so many best matches. Passages that are only on the topic score alike.
_RIVALS = 10
# With no local embedding model, words are not weighed or compared. They get these usual values.
_USUAL_WEIGHT, _USUAL_CLOSENESS = 0.8, 0.5
# A name this close to one of the site's is that name, in another script or case.
_SAME_NAME = 0.9
# With more capitalised words than this and no others, a question is in Title Case.
_MOST_NAMES_IN_A_ROW = 2
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")

Signals = dict[str, float]


def match_signals(ranking: Ranking, expected: Expectation, match: Match, behind: float) -> Signals:
    """Measure, with no reader, what speaks for and against a match so far `behind` the first."""
    rivals = sorted(max(x.strength, 0) for x in ranking.matches)[-_RIVALS:]
    return {
        "strength": match.strength,
        "reranker": match.relevance,
        "lead": match.strength - fmean(rivals),
        "behind": max(behind, 0),
        "unfit": float(not expected.is_met(ranking, match)),
        "missing_word": max(_missing_words(ranking, match), default=0),
        "scrap": float(_is_scrap(match.passage)),
        "no_price": float(expected.lacks_price(match)),
    }


def question_signals(ranking: Ranking) -> Signals:
    """Measure what the site lacks of a question's words.

    A question about what the site lacks still matches its neighbours well: "Do you ship to
    Norway?" finds the shipping page. What gives it away is a name that the site never uses,
    or a key word that is unlike any word on the site.
    """
    keywords, asked = ranking.keywords, _asked_words(ranking)
    assert keywords
    same = {word for word, found in asked.items() if found.closeness >= _SAME_NAME}
    names = (set(keywords.unknown_words) - same) & _names(ranking) or keywords.unknown_identifiers
    return {
        "unknown_name": float(bool(names)),
        "unknown_word": float(bool(keywords.unknown_words)),
        "strangeness": max((x.weight * (1 - x.closeness) for x in asked.values()), default=0),
    }


def _asked_words(ranking: Ranking) -> dict[str, QueryWord]:
    unknown = ranking.keywords.unknown_words if ranking.keywords else []
    return ranking.asked or {
        word: QueryWord(_USUAL_CLOSENESS if word in unknown else 1, _USUAL_WEIGHT, {})
        for word in filter(is_plain_word, search_words(ranking.question))
    }


def _missing_words(ranking: Ranking, match: Match) -> list[float]:
    """Weigh each word of the question that a passage lacks, less what it has that is like it.

    "Do you do braces?" matches a passage on bridges in every way but this.
    """
    stems = Stems(base_language(match.record.language))
    held = set(stems(search_words(match.passage.whole)))
    return [
        word.weight * (1 - max(word.synonyms.get(stem, 0) for stem in ("", *held)))
        for text, word in _asked_words(ranking).items()
        if held.isdisjoint(stems([text]))
    ]


def _is_scrap(passage: Passage) -> bool:
    text = passage.text
    says_something = ends_sentence(text) or has_money(text) or ":" in text
    return word_count(text) <= _SCRAP_WORDS and not (says_something or is_question(passage.context))


def _names(ranking: Ranking) -> set[str]:
    """Return the question's capitalised words, except in German or Title Case, where all may be."""
    later = _CAPITALISED.findall(ranking.question)
    names = [word for word in later if word[0].isupper()]
    languages = Counter(base_language(match.record.language) for match in ranking.matches)
    if len(names) == len(later) > _MOST_NAMES_IN_A_ROW or languages.most_common(1)[0][0] == "de":
        return set()
    return set(search_words(" ".join(names)))
