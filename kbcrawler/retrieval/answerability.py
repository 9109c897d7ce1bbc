"""Judges, with no language model, how likely a passage is to settle a question.

A logistic regression weighs a few signals. Its weights are in answerability.json, which
benchmarks/fit_reader.py writes for the reader, and benchmarks/fit_answers.py for doing without.
"""

import math
import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from statistics import fmean, median

import msgspec

from kbcrawler.company.shape import UNCONFIRMED
from kbcrawler.content.chunk import Chunk
from kbcrawler.retrieval.answer_signals import Signals, match_signals, question_signals
from kbcrawler.retrieval.expectations import ANYTHING, Expectation
from kbcrawler.retrieval.passages import IMAGE_LINE, Passage, plain
from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.text.sentences import is_question, sentences
from kbcrawler.text.words import search_words

# The most passages that the reader reads, each in a fifth of a CPU second. Outside English the
# reranker is slower and a passage has more tokens.
_READ, _MULTILINGUAL_READ = 6, 4
# It reads so many at a time, and stops at one with such log-odds.
_READ_TOGETHER, _SURE = 2, 2.5
# It also stops after so many bytes. Its time grows with them, whatever the script.
_READ_BYTES, _MULTILINGUAL_READ_BYTES = 1450, 750
# The weight of the reader's log-odds in the order. It understands less of a follow-up.
_READER_WEIGHT, _FOLLOW_UP_READER_WEIGHT = 0.2, 0.1
# Taken off the score of a passage that lacks what is expected, if the reader may still choose it.
_UNFIT_PENALTY = 0.15
# Below these log-odds, the reader's scores say nothing of which passage is closer.
_HOPELESS = -5
# An answer is more often a passage that opens its section, or has a figure.
_OPENING_BONUS, _FIGURE_BONUS = 0.05, 0.04
# The models see a follow-up without its conversation, so "Is it free?" fits too many passages.
# This is taken off its confidence, and more for a passage that is not on the conversation's topic.
_FOLLOW_UP_DOUBT, _OTHER_TOPIC_DOUBT = 0.9, 2.5
# With so many topic words, a follow-up is a whole question, and fits few passages. The reader does
# not see the conversation, so its confidence gains this much of the passage's bonus for that.
_WHOLE_WORDS, _BONUS_SUPPORT = 2, 1.3
# A passage that scores this much less than the best one is not worth reading or quoting.
MARGIN = 0.3
# With no match as strong as this, a question is off the site's topics. But a reworded question
# matches as weakly, so it is also on them if the reader's log-odds are above those of other text.
_ON_TOPIC, _UNRELATED = 0.04, -5
# In other languages the limit is lower, and a key word that the site lacks counts against it.
_MULTILINGUAL_ON_TOPIC, _STRANGENESS_DOUBT = -0.14, 0.4
_PART_NUMBER = re.compile(r"[^\W\d].*\d|[\d-]+$")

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


@cache
def regressions() -> dict[str, Regression]:
    """Load the fitted regressions, by the models whose signals each one weighs."""
    saved = files(__package__).joinpath("answerability.json").read_bytes()
    return msgspec.json.decode(saved, type=dict[str, Regression])


def judge(ranking: Ranking, expected: Expectation = ANYTHING) -> Verdict:
    """Read the best matches, choose the likeliest answer, and judge whether it is one.

    A match that has what is `expected` is preferred. It is required for an amount, for a follow-up
    that is no whole question, and when there is no reader.
    If nothing on a conversation's topic settles a follow-up, it is judged as if it stood alone.
    """
    if not ranking.matches or not search_words(ranking.question):
        return Verdict([], {}, -math.inf)
    count = _READ if ranking.english else _MULTILINGUAL_READ
    ranking = ranking.for_reader_of(expected.language)
    is_whole = not expected.earlier and len(expected.topic) >= _WHOLE_WORDS
    is_follow_up = any(match.bonus for match in ranking.matches)
    weigh = partial(
        _judge,
        expected=expected,
        of_question=question_signals(ranking),
        is_strict=expected.is_strict or (is_follow_up and not is_whole),
    )
    if not is_follow_up:
        return weigh(ranking, count, doubt=lambda _: 0)
    weigh = partial(weigh, reader_weight=_FOLLOW_UP_READER_WEIGHT)

    def doubt(match: Match) -> float:
        if is_whole:
            return -_BONUS_SUPPORT * match.bonus
        return _FOLLOW_UP_DOUBT if match.bonus else _OTHER_TOPIC_DOUBT

    on_topic = weigh(ranking, count - _READ_TOGETHER, doubt=doubt)
    if on_topic.confidence > 0:
        return on_topic
    matches = (replace(x, bonus=0, score=x.score - x.bonus) for x in ranking.matches)
    unbiased = replace(ranking, matches=sorted(matches, key=lambda x: (-x.identifiers, -x.score)))
    alone = weigh(unbiased, _READ_TOGETHER, doubt=doubt)
    if alone.confidence > 0:
        return alone
    return replace(on_topic, matches=[*on_topic.matches[:2], *alone.matches])


def unread(ranking: Ranking) -> Verdict:
    """Order the matches with no reader, and take none for the answer."""
    signals = question_signals(ranking) if ranking.matches else {}
    return Verdict(candidates(ranking), signals, -math.inf)


def _judge(
    ranking: Ranking,
    count: int,
    *,
    expected: Expectation,
    of_question: Signals,
    is_strict: bool,
    doubt: Callable[[Match], float],
    reader_weight: float = _READER_WEIGHT,
) -> Verdict:
    """Read up to `count` matches, and judge the best. `doubt` lowers its log-odds.

    If it `is_strict`, only a match that has what is expected can be the answer.
    """
    fits = partial(expected.is_met, ranking)
    matches, signals = candidates(ranking, fits), dict(of_question)
    own = [x for x in matches if not (ranking.is_translation(x) or _tells_nothing(x))]
    fitting = list(filter(fits, own))
    unfit = {x.passage for x in own} - {x.passage for x in fitting}
    penalties = dict.fromkeys(unfit, _UNFIT_PENALTY)
    allowed = _rescored(fitting if is_strict else own, lambda x: -penalties.get(x.passage, 0))
    # If none is allowed, the reader still tells which are worth offering as related.
    read = _read(ranking, (allowed or matches)[:count])
    if read:
        gains = {passage: reader_weight * max(odds, _HOPELESS) for passage, odds in read.items()}
        usual = median(gains.values())
        ordered = _rescored(
            matches, lambda x: gains.get(x.passage, usual) - penalties.get(x.passage, 0)
        )
        best = next(match for match in ordered if match.passage in read)
        signals["reader"] = read[best.passage]
    elif matches:
        ordered, allowed, best = matches, fitting, (fitting or matches)[0]
    else:
        return Verdict([], signals, -math.inf)
    behind = matches[0].score - next(x.score for x in matches if x.passage is best.passage)
    signals |= match_signals(ranking, expected, best, behind)
    if not allowed or _names_unknown_part(ranking):
        return Verdict(ordered, signals, -math.inf)
    regression = regressions()[regression_name(ranking, signals)]
    confidence = regression.log_odds(signals) - doubt(best) * ranking.reranked
    if confidence > 0:
        ordered = [best, *(match for match in ordered if match is not best)]
    return Verdict(ordered, signals, confidence)


def _read(ranking: Ranking, matches: list[Match]) -> dict[Passage, float]:
    """Return the reader's log-odds of the first matches, or of none if there is no reader."""
    if not (ranking.reranked and ranking.embedded):
        return {}
    read: dict[Passage, float] = {}
    room = _READ_BYTES if ranking.english else _MULTILINGUAL_READ_BYTES
    for start in range(0, len(matches), _READ_TOGETHER):
        passages = [match.passage for match in matches[start : start + _READ_TOGETHER]]
        texts = [passage.searched for passage in passages]
        if (scores := ranking.read(ranking.question, texts)) is None:
            break
        read.update(zip(passages, scores.tolist(), strict=True))
        room -= sum(len((ranking.question + text).encode()) for text in texts)
        if scores.max() >= _SURE or room < 0:
            break
    return read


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
    return "reader" if "reader" in signals else "english" if ranking.english else "multilingual"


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
    return _rescored(found.values(), _answer_prior)


def _rescored(matches: Iterable[Match], gain: Callable[[Match], float]) -> list[Match]:
    """Add a gain to each match's score, and sort them.

    Those in the question's language are first: the rest are often translations.
    """
    scored = (replace(match, score=match.score + gain(match)) for match in matches)
    return sorted(scored, key=lambda match: (-match.identifiers, match.foreign, -match.score))


def _answer_prior(match: Match) -> float:
    """Score how likely a passage is to be an answer, whatever the question."""
    passage, n = match.passage, match.position
    is_opening = n == 0 or match.passages[n - 1].section != passage.section
    return _OPENING_BONUS * is_opening + _FIGURE_BONUS * any(map(str.isdecimal, passage.text))


def is_unconfirmed(record: Chunk, passage: Passage) -> bool:
    """Tell whether a passage has a fact that was guessed from its page's markup."""
    # The mark stands at the end of the fact's paragraph, which may be in a later passage.
    end = record.content.find("\n\n", passage.end - 1)
    return UNCONFIRMED in record.content[passage.start : end if end >= 0 else None]


def _tells_nothing(match: Match) -> bool:
    """Tell whether a passage mostly asks questions, or describes pictures and has no figure."""
    body = "\n".join(x for x in match.markdown.split("\n") if not x.startswith("#"))
    lines = filter(None, map(plain, IMAGE_LINE.sub("", body).split("\n")))
    if told := [sentence for line in lines for sentence in sentences(line)]:
        return is_question(told[-1]) and fmean(map(is_question, told)) > 0.5
    return bool(body.strip()) and not any(map(str.isdecimal, match.passage.text))


def _names_unknown_part(ranking: Ranking) -> bool:
    """Tell whether the question has a part number that the site lacks, even as XK 200 for XK-200.

    The nearest match would then be another part's.
    """
    unknown = ranking.keywords.unknown_identifiers if ranking.keywords else []
    parts = [f" {' '.join(search_words(token))} " for token in unknown if _PART_NUMBER.match(token)]
    texts = [f" {' '.join(search_words(m.passage.whole))} " for m in ranking.matches if parts]
    return any(all(part not in text for text in texts) for part in parts)
