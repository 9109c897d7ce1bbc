"""Gives the verdict on a statement: the exact checks first, and then the entailment model."""

import re
import time
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from kbcrawler.providers import bert
from kbcrawler.providers.bert import ENTAILMENT_MODEL
from kbcrawler.providers.verifier.exact import exact_fault, has_new_contact
from kbcrawler.providers.verifier.measures import in_quoted_units
from kbcrawler.providers.verifier.reading import (
    Quote,
    Text,
    content_stems,
    denied_words,
    read_premise,
    spell_out_days,
)
from kbcrawler.text.language_detection import detect_language
from kbcrawler.text.lexicon import ENGLISH, any_word, lexicon_for
from kbcrawler.text.normalize import digits, fold
from kbcrawler.text.sentences import sentences
from kbcrawler.text.words import negations

# The log-odds of entailment that a sentence needs, as the mean of two readings: alone, and under
# the quotes' headings. All three numbers were chosen with benchmarks/verification.py.
NEEDED_LOG_ODDS = 2.5
# At these log-odds one reading is enough. Below them a price is misplaced if another from the
# quotes raises them by the margin.
SURE_LOG_ODDS, SWAP_MARGIN = 6.0, 1.0
# The most other prices that the model is run on for one sentence.
_MOST_SWAPS = 4
# Room for values that are spelled longer in the quotes than in the statement.
_SPARE_TOKENS = 32
# How long a failure to load the model is remembered, so that each statement does not try again.
_REMEMBERED_SECONDS = 60

NOT_ENTAILED = "does not follow from its quote"
MISPLACED = "belongs to another name"

# At the start of a sentence, or after a comma at its end. "No. 5" is a number.
_YES_OR_NO = re.compile(
    rf"(?:^|(?<=[.!?] )|(?<=[。！]))"
    rf"(?:¡?{any_word('yes_or_no')}(?!\. ?\d)(?: ?[,.!:;，！、。—–…]+| -|$)\s*)+"
    rf"|, {any_word('yes_or_no')}(?=[.!]?$)"
)
# "Yes we do" and "No we don't". A negation may belong to its sentence, as in "No dogs", and so may
# a longer word, as in "Correct posture".
_BARE_YES_OR_NO = re.compile(
    rf"^(?=\w{{2,4}} )(?!{any_word('negation')} (?!{any_word('the_company')}\b))"
    rf"({any_word('yes_or_no')}) (?=[^\W\dA-HJ-Z])"
)


class _LogOdds(NamedTuple):
    entailment: float
    contradiction: float


def entailment_model() -> bert.Bert:
    """Load the entailment model. Raises ModelUnavailable."""
    loaded = _load(int(time.monotonic() // _REMEMBERED_SECONDS))
    if isinstance(loaded, str):
        raise bert.ModelUnavailable(loaded)
    return loaded


@lru_cache(maxsize=1)
def _load(_period: int) -> bert.Bert | str:
    try:
        return bert.load(ENTAILMENT_MODEL, "classifier")
    except bert.ModelUnavailable as error:
        return str(error)


def unsupported(
    statement: str,
    quotes: Sequence[Quote],
    *,
    company: str = "",
    language: str | None = None,
    is_copied: bool = False,
) -> str | None:
    """Return why the quotes do not support a statement, or None if they do.

    `language` is the statement's, as far as the caller knows. A statement that `is_copied` is a
    name or a label from the quotes, and no sentence, so it only must not contradict them.
    Raises ModelUnavailable.
    """
    statement = unicodedata.normalize("NFKC", statement)
    premise = read_premise(quotes, statement, company)
    language = detect_language(statement, language or premise.language) or premise.language
    # The model would not read the end of a longer pair, where an exception may stand.
    model = entailment_model()
    longest = model.tokenize((premise.text, premise.context + statement))
    if len(longest) >= model.inputs.max_tokens - _SPARE_TOKENS:
        return "too long to check"
    if has_new_contact(statement, premise.text):
        return "contact not in its quote"
    # Left in, the model would take "No," for a denial of the quote.
    claims = list(filter(fold, sentences(rest := without_yes_or_no(statement))))
    if claims and rest != statement.strip() and _is_fragment(claims[0], language, premise):
        return "means nothing without its yes or no"
    reasons = (_check(Text(claim, language), premise, is_copied) for claim in claims)
    return next(filter(None, reasons), None) if claims else NOT_ENTAILED


def without_yes_or_no(statement: str) -> str:
    """Remove each "Yes" and "No". They depend on the question, so no quote can prove them."""
    first, *later = _YES_OR_NO.split(_BARE_YES_OR_NO.sub(r"\1, ", statement.strip()))
    # "iPhones" keeps its spelling.
    rest = (x if x[1:2].isupper() else x[:1].upper() + x[1:] for x in later)
    return (first + "".join(rest)).strip()


def _is_fragment(sentence: str, language: str, premise: Text) -> bool:
    """Tell whether a sentence only qualifies an answer, as "Except guide dogs." does a "No"."""
    lexicon = lexicon_for(language)
    is_condition = lexicon.starts("exception", sentence) or lexicon.starts("conditional", sentence)
    is_empty = not digits(sentence) and not content_stems(sentence, language)  # "You can."
    # "On Sundays." follows from "We do not deliver on Sundays", and still reads as a yes.
    is_denied = _is_denied(Text(sentence, language), premise)
    return is_empty or is_denied or (is_condition and "," not in sentence)


def _is_denied(claim: Text, premise: Text) -> bool:
    """Tell whether the quotes have each word of an affirmative text only after a negation."""
    words = content_stems(claim.text, claim.language)
    is_negative = negations(claim.text, lexicon_for(claim.language))
    return bool(words) and words <= denied_words(premise) and not is_negative


def _check(claim: Text, premise: Text, is_copied: bool) -> str | None:
    """Check one sentence, with the cheap tests first."""
    copies = {fold(part.text) for part in premise.parts(clauses=False)}
    claim, premise = in_quoted_units(claim, premise), _without_other_days(claim, premise)
    if reason := exact_fault(claim, premise):
        return reason
    if copies.issuperset(map(fold, sentences(spell_out_days(claim)))):
        return None
    respelled = _respelled(claim, premise)
    if is_copied:
        # A bare name contradicts nothing, so the model is given what listing it would imply.
        if _is_denied(claim, premise):
            respelled = Text(f"We offer {claim.text}.", ENGLISH)
        return "contradicts its quote" if _judge(premise, respelled).contradiction > 0 else None
    # The quotes' spelling of a value helps the model, unless it breaks the sentence's grammar.
    for wording in dict.fromkeys((respelled, claim)):
        odds = _judge(premise, wording)
        if odds.contradiction > 0:
            break
        if odds.entailment >= SURE_LOG_ODDS:
            return None
        if (odds.entailment + _under_headings(wording, premise, odds)) / 2 >= NEEDED_LOG_ODDS:
            return MISPLACED if _has_rival(respelled, premise, odds) else None
    return NOT_ENTAILED


def _under_headings(claim: Text, premise: Text, alone: _LogOdds) -> float:
    """Return the log-odds of entailment for a sentence that stands under the quotes' headings.

    Alone, "There are no deliveries on Sundays" is about every business, and the model doubts it.
    """
    if not premise.start:
        return alone.entailment
    return _judge(premise, Text(premise.context + claim.text, claim.language)).entailment


def _has_rival(claim: Text, premise: Text, odds: _LogOdds) -> bool:
    """Tell whether another price of the quotes fits a sentence much better than its own.

    In a long list the model may accept a neighbour's price, but it prefers the right one.
    """
    swaps = islice(_with_other_prices(claim, premise), _MOST_SWAPS)
    return any(_judge(premise, x).entailment > odds.entailment + SWAP_MARGIN for x in swaps)


def _with_other_prices(claim: Text, premise: Text) -> Iterator[Text]:
    """Yield the sentence with a price exchanged for another of the quotes, the nearest first."""
    prices = [x for x in premise.values if premise.kind(x) == "money"]
    others = [x for x in prices if not any(map(x.equals, claim.values))]
    for price in (x for x in claim.values if claim.kind(x) == "money"):
        place = next((x.start for x in prices if x.equals(price)), 0)
        for other in sorted(others, key=lambda other: abs(other.start - place)):
            yield Text(claim.replacing({price: premise.written(other)}), claim.language)


def _judge(premise: Text, claim: Text) -> _LogOdds:
    """Run the model, and return the log-odds of a label against the other two."""
    model = entailment_model()
    (logits,) = model.run([(premise.text, claim.text)])
    columns = map(model.labels.index, _LogOdds._fields)
    return _LogOdds(
        *(float(logits[x] - np.logaddexp.reduce(np.delete(logits, x))) for x in columns)
    )


def _without_other_days(claim: Text, premise: Text) -> Text:
    """Leave out the hours of the days that a sentence is not about, so that it cannot use them."""
    days = {word for part in claim.parts(clauses=False) for word in part.words if word.isdecimal()}
    parts = premise.parts(clauses=False)
    rows = [part for part in parts if part.is_hours]
    if claim.has_unnamed_days or not any(row.words & days for row in rows):
        return premise
    kept = "".join(x.text for x in parts if x not in rows or x.words & days)
    return Text(premise.context + kept.rstrip(), premise.language, premise.start)


def _respelled(claim: Text, premise: Text) -> Text:
    """Write each value as the quotes do, since the model does not know that 17:00 is 5 PM."""
    changes = {}
    for value in claim.values:
        if value.is_implied and value.meaning.dimension == "number":
            continue
        same = [other for other in premise.values if other.meaning == value.meaning]
        if value.meaning.dimension == "weekdays":
            ranges = [other for other in premise.values if value.meaning in other.also]
            equal = [other for other in same or ranges if other.also]
        else:
            times = [
                other
                for other in premise.values
                if other.equals(value) and "clock" in (value.meaning[0], other.meaning[0])
            ]
            equal = [other for other in same or times if not other.is_implied]
        if equal:
            changes[value] = premise.written(equal[0])
    return Text(claim.replacing(changes), claim.language)
