"""Judges, with no language model, how likely a passage is to settle a question.

A logistic regression weighs a few signals. benchmarks/fit_answers.py fits it, and writes
answerability.json.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec

from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.words import search_words

# How many passages the reader reads, each in about an eighth of a CPU second. The multilingual
# reranker leaves it less time.
READ, MULTILINGUAL_READ = 6, 3
# A passage that scores this much less than the best one is not worth reading or quoting.
MARGIN = 0.3
# What the conversation and a post's age add to a score counts this many times as log-odds.
_PRIOR_WEIGHT = 8
# With no reranker, there is only a match's strength. From here it is taken for an answer.
_PLAIN_STRENGTH = 0.33
# A name this close to one of the site's is that name, in another script or case.
_SAME_NAME = 0.9
# With more capitalised words than this and no others, a question is in Title Case.
_MOST_NAMES_IN_A_ROW = 2
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")

Signals = dict[str, float]


class Regression(msgspec.Struct, frozen=True):
    """The weights of the signals. With `bias`, their sum is above 0 for an answer."""

    weights: Signals
    bias: float

    def log_odds(self, signals: Signals) -> float:
        """Weigh the signals of a passage."""
        return self.bias + sum(weight * signals[name] for name, weight in self.weights.items())


_PLAIN = Regression({"strength": 10, "unknown_name": -3.5}, -10 * _PLAIN_STRENGTH)


@dataclass(frozen=True)
class Reading:
    """A match that was judged. It is taken to settle the question if `confidence` is above 0."""

    match: Match
    signals: Signals
    confidence: float


@cache
def regressions() -> dict[str, Regression]:
    """Load the fitted regressions, by the models whose signals each one weighs."""
    saved = files(__package__).joinpath("answerability.json").read_bytes()
    return msgspec.json.decode(saved, type=dict[str, Regression])


def judge(ranking: Ranking) -> list[Reading]:
    """Judge the best matches, and return them with the likeliest answer first."""
    matches = candidates(ranking)
    if not matches or not search_words(ranking.question):
        return []
    regression, read = _PLAIN, None
    if ranking.reranked and ranking.embedded:
        count = READ if ranking.english else MULTILINGUAL_READ
        read = ranking.read(ranking.question, [x.passage.searched for x in matches[:count]])
        regression = regressions()[regression_name(ranking.english, read is not None)]
    of_question = _question_signals(ranking)
    if read is not None:
        of_question["best_reader"] = float(read.max())
    most = 0 if _names_unknown_part(ranking) else math.inf
    readings = []
    for number, match in enumerate(matches if read is None else matches[: len(read)]):
        signals = of_question | {"strength": match.strength, "reranker": match.relevance}
        if read is not None:
            signals["reader"] = float(read[number])
        readings.append(Reading(match, signals, min(regression.log_odds(signals), most)))
    return sorted(readings, key=_place, reverse=True)


def regression_name(english: bool, has_reader: bool) -> str:
    """Name the regression for a set of models."""
    return ("english" if english else "multilingual") + " with reader" * has_reader


def _place(reading: Reading) -> tuple[int, float]:
    match = reading.match
    return match.identifiers, reading.confidence + _PRIOR_WEIGHT * (match.score - match.strength)


def candidates(ranking: Ranking) -> list[Match]:
    """List the matches that are close to the best one, less repeats and superseded posts."""
    found: dict[str, Match] = {}
    for match in ranking.matches:
        best = ranking.matches[0]
        if match.score >= best.score - MARGIN and not match.is_superseded_by(best):
            found.setdefault(match.passage.text, match)
    return list(found.values())


def _question_signals(ranking: Ranking) -> Signals:
    """Measure what the site lacks of a question's words.

    A question about what the site lacks still matches its neighbours well: "Do you ship to
    Norway?" finds the shipping page. What gives it away is a name that the site never uses,
    or a key word that is unlike any word on the site.
    """
    keywords, asked = ranking.keywords, ranking.asked or {}
    assert keywords
    same = {word for word, found in asked.items() if found.closeness >= _SAME_NAME}
    names = (set(keywords.unknown_words) - same) & _names(ranking) or keywords.unknown_identifiers
    return {
        "unknown_name": float(bool(names)),
        "strangeness": max((x.weight * (1 - x.closeness) for x in asked.values()), default=0),
        "size": math.log10(len(keywords.scores)),
    }


def _names_unknown_part(ranking: Ranking) -> bool:
    """Tell whether the question has a part number that the site lacks, even as XK 200 for XK-200.

    The nearest match would then be another part's.
    """
    unknown = ranking.keywords.unknown_identifiers if ranking.keywords else []
    parts = [f" {' '.join(search_words(token))} " for token in unknown if _PART_NUMBER.match(token)]
    texts = [f" {' '.join(search_words(m.passage.whole))} " for m in ranking.matches if parts]
    return any(all(part not in text for text in texts) for part in parts)


def _names(ranking: Ranking) -> set[str]:
    """Return the question's capitalised words, except in German or Title Case, where all may be."""
    later = _CAPITALISED.findall(ranking.question)
    names = [word for word in later if word[0].isupper()]
    languages = Counter(base_language(match.record.language) for match in ranking.matches)
    if len(names) == len(later) > _MOST_NAMES_IN_A_ROW or languages.most_common(1)[0][0] == "de":
        return set()
    return set(search_words(" ".join(names)))
