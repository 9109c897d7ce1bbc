"""Judges, with no language model, how likely a passage is to settle a question.

A logistic regression weighs a few signals. Its weights are in answerability.json, which
benchmarks/fit_reader.py writes for the reader, and benchmarks/fit_answers.py for doing without.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from itertools import islice
from statistics import fmean, median
from typing import NamedTuple

import msgspec

from kbcrawler.company.shape import UNCONFIRMED
from kbcrawler.content.chunk import Chunk
from kbcrawler.content.features import IMAGE
from kbcrawler.retrieval.expectations import ANYTHING, Expectation
from kbcrawler.retrieval.keywords import QueryWord
from kbcrawler.retrieval.passages import PASSAGE_CHARACTERS, Passage
from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.retrieval.terms import Stems, is_plain_word
from kbcrawler.retrieval.wanted import Wanted
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.money import has_money
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import search_words, word_count

# How many passages the reader reads, each in under a tenth of a CPU second. Outside English the
# reranker is slower, and leaves it less time.
_READ, _MULTILINGUAL_READ = 8, 4
# The weight of the reader's log-odds in the order. It understands less of a follow-up.
_READER_WEIGHT, _FOLLOW_UP_READER_WEIGHT = 0.2, 0.1
# Below these log-odds, the reader's scores say nothing of which passage is closer.
_HOPELESS = -5
# An answer is more often a passage that opens its section, has a figure, or is long. The last
# weight is that of the logarithm of its length.
_OPENING_BONUS, _FIGURE_BONUS, _LENGTH_WEIGHT = 0.05, 0.04, 0.05
# Beyond these numbers of characters, length says no more.
_SHORTEST, _LONGEST = 10, 400
# A passage of so few words that is no sentence and gives no value is a button or a caption.
_SCRAP_WORDS = 3
# The models see a follow-up without its conversation, so "Is it free?" fits too many passages.
# This is taken off its confidence, and more for a passage that is not on the conversation's topic.
_FOLLOW_UP_DOUBTS = (0.9, 2.5)
# With so many topic words, a follow-up is a whole question. It fits few passages, and the
# conversation's topic is a further sign that the reader does not see.
_WHOLE_WORDS, _WHOLE_QUESTION_DOUBTS = 2, (-0.6, 0)
# Outside English, compounds and inflections often hide the words that were expected. A passage that
# does not fit is still the answer if its confidence is above this.
_UNFIT_DOUBT = 1.8
# A passage that names several ways to pay answers for any one of them, which the models do not see.
_WAYS_TO_PAY_SUPPORT = 2
# A passage that scores this much less than the best one is not worth reading or quoting.
MARGIN = 0.3
# An answer stands out from so many best matches. Passages that are only on the topic score alike.
_RIVALS = 10
# With no match as strong as this, a question is off the site's topics. But a reworded question
# matches as weakly, so it is also on them if the reader's log-odds are above those of other text.
_ON_TOPIC, _UNRELATED = 0.04, -3
# In other languages the limit is lower, and a key word that the site lacks counts against it.
_MULTILINGUAL_ON_TOPIC, _STRANGENESS_DOUBT = -0.14, 0.4
# With no local embedding model, words are not weighed or compared. They get these usual values.
_USUAL_WEIGHT, _USUAL_CLOSENESS = 0.8, 0.5
# A name this close to one of the site's is that name, in another script or case.
_SAME_NAME = 0.9
# With more capitalised words than this and no others, a question is in Title Case.
_MOST_NAMES_IN_A_ROW = 2
_CAPITALISED = re.compile(r"(?<=[^.!?] )[^\W\d_]+")
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")

Signals = dict[str, float]
# Tells whether a match is of the kind that the question asks for, such as a price.
Fits = Callable[[Match], bool]


class Regression(msgspec.Struct, frozen=True):
    """The weights of the signals. With `bias`, their sum is above 0 for an answer."""

    weights: Signals
    bias: float

    def log_odds(self, signals: Signals) -> float:
        """Weigh the signals of a passage."""
        return self.bias + sum(weight * signals[name] for name, weight in self.weights.items())


@dataclass(frozen=True)
class Verdict:
    """The matches, with the likeliest answer first, and the signals of that first one.

    It is taken to settle the question if `confidence` is above 0.
    """

    matches: list[Match]
    signals: Signals
    confidence: float


class Caution(NamedTuple):
    """What a verdict needs beyond the regression's own threshold.

    Its log-odds must exceed `margin`, and up to `if_lacking` more as the passage lacks the topic.
    """

    margin: float = 0
    if_lacking: float = 0

    def accepts(self, verdict: Verdict, ranking: Ranking) -> bool:
        """Tell whether a verdict is sure enough. With no reranker, the scales do not apply."""
        if verdict.confidence <= 0 or not ranking.reranked:
            return verdict.confidence > 0
        return verdict.confidence > self.margin + self.if_lacking * verdict.signals["lacking"]


NO_CAUTION = Caution()


@cache
def regressions() -> dict[str, Regression]:
    """Load the fitted regressions, by the models whose signals each one weighs."""
    saved = files(__package__).joinpath("answerability.json").read_bytes()
    return msgspec.json.decode(saved, type=dict[str, Regression])


def judge(ranking: Ranking, expected: Expectation = ANYTHING) -> Verdict:
    """Read the best matches, choose the likeliest answer, and judge whether it is one.

    A match that has what is `expected` goes first. No other can be the answer in English, for a
    follow-up, or if a value is wanted.
    If nothing on a conversation's topic settles a follow-up, it is judged as if it stood alone.
    """
    if not ranking.matches or not search_words(ranking.question):
        return Verdict([], {}, -math.inf)
    count = _READ if ranking.english else _MULTILINGUAL_READ
    ranking = ranking.for_reader_of(expected.language)
    fits = partial(expected.is_met, ranking)
    weigh = partial(_judge, expected=expected, of_question=question_signals(ranking))
    if not any(match.bonus for match in ranking.matches):
        support = _WAYS_TO_PAY_SUPPORT * (expected.wanted is Wanted.WAYS_TO_PAY)
        verdict = weigh(ranking, fits, count, doubt=-support)
        is_strict = expected.wanted or expected.earlier or ranking.english or not ranking.reranked
        if verdict.confidence > 0 or is_strict or all(map(fits, candidates(ranking)[:1])):
            return verdict
        unfit = weigh(ranking, lambda _: True, 1, doubt=_UNFIT_DOUBT)
        return unfit if unfit.confidence > 0 else verdict
    weigh = partial(weigh, reader_weight=_FOLLOW_UP_READER_WEIGHT)
    is_whole = not expected.earlier and len(expected.topic) >= _WHOLE_WORDS
    doubt, other_topic_doubt = _WHOLE_QUESTION_DOUBTS if is_whole else _FOLLOW_UP_DOUBTS
    on_topic = weigh(ranking, fits, count - count // 4, doubt=doubt)
    if on_topic.confidence > 0:
        return on_topic
    matches = (replace(x, bonus=0, score=x.score - x.bonus) for x in ranking.matches)
    unbiased = replace(ranking, matches=sorted(matches, key=lambda x: (-x.identifiers, -x.score)))
    alone = weigh(unbiased, fits, max(count // 4, 1), doubt=other_topic_doubt)
    if alone.confidence > 0:
        return alone
    return replace(on_topic, matches=[*on_topic.matches[:2], *alone.matches])


def unread(ranking: Ranking) -> Verdict:
    """Order the matches with no reader, and take none for the answer."""
    signals = question_signals(ranking) if ranking.matches else {}
    return Verdict(candidates(ranking), signals, -math.inf)


def _judge(
    ranking: Ranking,
    fits: Fits,
    count: int,
    *,
    expected: Expectation,
    of_question: Signals,
    doubt: float = 0,
    reader_weight: float = _READER_WEIGHT,
) -> Verdict:
    """Read up to `count` matches that fit, and judge the best. `doubt` lowers its log-odds."""
    matches, signals = candidates(ranking, fits), dict(of_question)
    own = (x for x in matches if not (ranking.is_translation(x) or _is_picture(x)))
    fitting = list(islice(filter(fits, own), count))
    # If none fits, the reader still tells which are worth offering as related.
    if not (chosen := fitting or matches[:count]):
        return Verdict(matches, signals, -math.inf)
    best, texts = chosen[0], [match.passage.searched for match in chosen]
    is_read = ranking.reranked and ranking.embedded
    if is_read and (scores := ranking.read(ranking.question, texts)) is not None:
        read = dict(zip(texts, scores.tolist(), strict=True))
        gains = {text: reader_weight * max(odds, _HOPELESS) for text, odds in read.items()}
        usual = median(gains.values())
        matches = _in_order(
            replace(x, score=x.score + gains.get(x.passage.searched, usual)) for x in matches
        )
        best = next(match for match in matches if match.passage.searched in read)
        signals["reader"] = read[best.passage.searched]
    signals |= match_signals(ranking, expected, chosen, texts.index(best.passage.searched))
    if not fitting or _names_unknown_part(ranking):
        return Verdict(matches, signals, -math.inf)
    regression = regressions()[regression_name(ranking, signals)]
    confidence = regression.log_odds(signals) - doubt * ranking.reranked
    if confidence > 0:
        matches = [best, *(match for match in matches if match is not best)]
    return Verdict(matches, signals, confidence)


def match_signals(ranking: Ranking, expected: Expectation, chosen: list[Match], n: int) -> Signals:
    """Measure, with no reader, what speaks for and against number `n` of the `chosen` matches."""
    match = chosen[n]
    rivals = sorted(max(x.strength, 0) for x in ranking.matches)[-_RIVALS:]
    return {
        "strength": match.strength,
        "reranker": match.relevance,
        "lead": match.strength - fmean(rivals),
        "behind": max(chosen[0].score - match.score, 0),
        "missing_word": max(_missing_words(ranking, match), default=0),
        "lacking": expected.lacking(ranking, match),
        "scrap": float(_is_scrap(match.passage)),
        "no_price": float(expected.lacks_price(match)),
    }


def is_on_topic(ranking: Ranking, verdict: Verdict) -> bool:
    """Tell whether any match is worth offering."""
    if not verdict.matches:
        return False
    signals, strength = verdict.signals, max(x.strength + x.bonus for x in ranking.matches)
    if signals.get("reader", -math.inf) > _UNRELATED:
        return True
    if ranking.reranked and not ranking.english:
        return strength - _STRANGENESS_DOUBT * signals["strangeness"] >= _MULTILINGUAL_ON_TOPIC
    return strength >= _ON_TOPIC


def regression_name(ranking: Ranking, signals: Container[str]) -> str:
    """Name the regression for the models that ranked and read a question's matches."""
    if not (ranking.reranked and ranking.embedded):
        return "unreranked" if ranking.embedded else "keywords"
    has_reader = "reader" in signals
    english = ranking.reads_english if has_reader else ranking.english
    return ("english" if english else "multilingual") + " with reader" * has_reader


def candidates(ranking: Ranking, fits: Fits = lambda _: True) -> list[Match]:
    """List the matches that score about as well as the best that fits, likeliest answer first.

    Repeats, guesses and superseded posts are left out.
    """
    if not (stated := [x for x in ranking.matches if not is_unconfirmed(x.record, x.passage)]):
        return []
    least = next(filter(fits, stated), stated[0]).score - MARGIN
    found: dict[str, Match] = {}
    for match in stated:
        if match.score >= least and not match.is_superseded_by(stated[0]):
            found.setdefault(match.passage.text, match)
    return _in_order(replace(x, score=x.score + _prior(x)) for x in found.values())


def _in_order(matches: Iterable[Match]) -> list[Match]:
    """Sort matches. Those in the question's language are first: the rest are often translations."""
    return sorted(matches, key=lambda match: (-match.identifiers, match.foreign, -match.score))


def _prior(match: Match) -> float:
    """Score how likely a passage is to be an answer, whatever the question."""
    passage, n = match.passage, match.position
    length = min(max(len(passage.text), _SHORTEST), _LONGEST)
    return (
        _OPENING_BONUS * (n == 0 or match.passages[n - 1].section != passage.section)
        + _FIGURE_BONUS * any(map(str.isdecimal, passage.text))
        + _LENGTH_WEIGHT * math.log(length / PASSAGE_CHARACTERS)
    )


def is_unconfirmed(record: Chunk, passage: Passage) -> bool:
    """Tell whether a passage has a fact that was guessed from its page's markup."""
    # The mark stands at the end of the fact's paragraph, which may be in a later passage.
    end = record.content.find("\n\n", passage.end - 1)
    return UNCONFIRMED in record.content[passage.start : end if end >= 0 else None]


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


def _is_picture(match: Match) -> bool:
    """Tell whether a passage only describes pictures, with no figure. A reply cannot show them."""
    lines = [x for x in match.markdown.split("\n") if x.strip() and not x.startswith("#")]
    is_described = bool(lines) and all(line.startswith(IMAGE) for line in lines)
    return is_described and not any(map(str.isdecimal, match.passage.text))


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
