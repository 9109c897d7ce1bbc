"""Compares the contacts, values, days, names, limits and rates of a statement with its quotes.

These checks use no model, since an entailment model overlooks one changed digit or letter.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from kbcrawler.providers.verifier.reading import (
    LETTER,
    TOKEN,
    Text,
    content_stems,
    find_links_and_handles,
    stem,
    whole_words,
)
from kbcrawler.text.addresses import find_postal_addresses
from kbcrawler.text.contacts import EMAIL, find_phones, undisguise_emails
from kbcrawler.text.lexicon import ENGLISH, any_of, languages, lexicon_for
from kbcrawler.text.money import currency_of, currency_pattern, find_money
from kbcrawler.text.normalize import UNSPACED_RUN, digits, fold
from kbcrawler.text.values import Quantity, Value, find_values
from kbcrawler.text.words import negations

_LONGEST_ABBREVIATION = 4
# Enough to include the area code, and few enough to leave out the country code.
_PHONE_DIGITS = 10
# In words: how far from its value "from" or "up to" may stand.
_BOUND_REACH = 4
# In words: how far from its value "per" may stand, as in "5 euros net per".
_RATE_REACH = 2
# "½" has it in Unicode's form NFKC.
_FRACTION_SLASH = "\u2044"
# A word before a number, and the word before that: "Berliner Str. 5".
_BEFORE_NUMBER = re.compile(rf"(?<!{LETTER})(?:({LETTER}+)[ -])?({LETTER}+)\.? ?(?=\d)")


def has_new_contact(statement: str, quoted: str) -> bool:
    """Tell whether a statement has an e-mail address, link, account or phone that is not quoted."""
    quoted = undisguise_emails(quoted)
    known = {x.lower() for x in (*EMAIL.findall(quoted), *find_links_and_handles(quoted))}
    known |= {address.partition("/")[0] for address in known}
    stated = {x.lower() for x in (*EMAIL.findall(statement), *find_links_and_handles(statement))}
    phones = (digits(phone[0].replace("(0)", "")) for phone in find_phones(statement))
    dialled = digits(quoted.replace("(0)", ""))
    return bool(stated - known) or any(
        x[-_PHONE_DIGITS:].lstrip("0") not in dialled for x in phones
    )


def exact_fault(claim: Text, premise: Text) -> str | None:
    """Return why one sentence fails an exact check, or None if it passes them all."""
    for fails, reason in (
        (_has_new_value, "number not in its quote"),
        (_has_new_day, "day not in its quote"),
        (_has_new_name, "name not in its quote"),
        (_has_new_street, "address not in its quote"),
        (_has_new_unspaced_place, "address not in its quote"),
        (_changes_a_bound, "changes a limit in its quote"),
        (_changes_a_rate, "changes a unit in its quote"),
    ):
        if fails(claim, premise):
            return reason
    return None


def _has_new_value(claim: Text, premise: Text) -> bool:
    stated = {currency_of(money[0]) for money in find_money(claim.text)} - {""}
    quoted = {currency_of(unit[0]) for unit in currency_pattern().finditer(premise.text)}
    sums = premise.sums
    quoted |= {currency_of(premise.text[start:end]) for start, end in sums}
    # The price in a page's title is not that of a thing which has its own.
    others = [x for x in sums if x[0] < premise.start <= sums[-1][0]]
    known = [x for x in premise.values if not any(a <= x.start < b for a, b in others)]
    return bool(stated - quoted) or not all(
        value.is_implied
        or any(map(value.equals, known))
        or value.meaning.dimension == "phone"  # it was compared as a contact
        or _may_be_rephrased(value, claim, premise)
        for value in claim.values
    )


def _may_be_rephrased(value: Value, claim: Text, premise: Text) -> bool:
    """Tell whether a count may put the quotes another way, which the model must judge.

    It may be the 1 of a rate, as "1回" is for "/回", or stand in words for a fraction, as
    "six" does for "½ dozen". Any other number is compared exactly, since the model misreads
    foreign ones.
    """
    if claim.kind(value) != "number":
        return False
    thing = TOKEN.match(claim.text[value.end :].lstrip())
    if value.meaning.amount == 1 and thing and f"/{thing[0]}" in premise.text:
        return True
    return not digits(claim.written(value)) and any(
        _FRACTION_SLASH in x.text
        or any(0 < part.meaning.amount < 1 for part in x.values if part.is_implied)
        for x in (claim, premise)
    )


def _has_new_day(claim: Text, premise: Text) -> bool:
    """Tell whether a sentence names a weekday, and the quotes name only others."""
    from babel import Locale

    if not premise.days or premise.has_unnamed_days:
        return False
    own, other = lexicon_for(claim.language), lexicon_for(premise.language)
    # The days that opening hours leave out are closed, unless the hours say which are.
    is_denial = negations(claim.text, own) or own.contains("closed", claim.text)
    if is_denial and not other.contains("closed", premise.text):
        return False
    # A short name such as "za" or "土" is not read as a day, since it may be another word.
    known = premise.language if premise.language in languages() else ENGLISH
    short = Locale.parse(known).days["format"]["abbreviated"]
    letters = f" {fold(premise.text)} "
    unread = {day for day in range(7) if f" {fold(short[day])} " in letters} - premise.days
    may_be_a_range = len(unread) > 1
    return not may_be_a_range and bool(claim.days - premise.days - unread)


def _has_new_name(claim: Text, premise: Text) -> bool:
    """Tell whether a capitalised word inside the sentence is missing from the quotes."""
    # Names change in translation, and German capitalises every noun.
    if claim.language != premise.language or claim.language == "de":
        return False
    words = TOKEN.findall(claim.replacing(dict.fromkeys(claim.values, "0")))[1:]
    names = [x for x in words if x[0].isupper() and not currency_pattern().fullmatch(x)]
    quoted = TOKEN.findall(premise.text)
    known = [x for x in quoted if x[0].isupper()]
    # "UK" stands for "United Kingdom", on either side.
    initials, known_initials = ("".join(x[0] for x in side) for side in (names, known))
    spelled_out = "".join(x for x in known if len(x) > 1 and x in initials)
    new = [
        name
        for name in names
        if name not in known_initials and name[0] not in spelled_out
        if not any(_abbreviates(name, x) or _abbreviates(x, name) for x in known)
        # A short Russian name changes its last letter with its case.
        if claim.language != "ru" or name[:-1] not in {x[:-1] for x in known}
    ]
    return bool(content_stems(new, claim.language) - {*map(stem, quoted)})


def _abbreviates(short: str, word: str) -> bool:
    """Tell whether a word may be short for another, as "Blvd" is for "Boulevard"."""
    is_short = 1 < len(short) <= min(_LONGEST_ABBREVIATION, len(word) - 2)
    return is_short and bool(re.match(".*".join(short), word, re.IGNORECASE))


def _has_new_street(claim: Text, premise: Text) -> bool:
    """Tell whether a street before a house number is missing from the quotes.

    The check of names misses these: it skips German, and two streets often share their stem.
    """
    lexicon = lexicon_for(premise.language)
    words = fold(premise.text).split()
    measures = {x.start for x in claim.figures if claim.kind(x) != "number"}
    for found in _BEFORE_NUMBER.finditer(claim.text):
        name, street = found[1] or "", fold(found[2])
        if found.end() in measures or found[2].islower() or not lexicon.equals("street", street):
            continue
        if street in lexicon.word_set("street"):
            # The bare word for a street may be a translation, and its name a transliteration.
            if not (claim.language == premise.language == "de" and name.istitle()):
                continue
            if content_stems(name, claim.language) - {*map(stem, words)}:
                return True
        is_shortened = any(street.startswith(x) and lexicon.equals("street", x) for x in words)
        if street not in "".join(words) and not is_shortened:
            return True
    return False


def _has_new_unspaced_place(claim: Text, premise: Text) -> bool:
    """Tell whether a Chinese or Japanese address, which has no capitals, names a new place."""
    if claim.language != premise.language or not UNSPACED_RUN.search(claim.text):
        return False
    place, quoted = lexicon_for(claim.language).pattern("unspaced_place"), fold(premise.text)
    return any(
        fold(name) not in quoted
        for start, end in find_postal_addresses(claim.text)
        for name in place.findall(claim.text, start, end)
    )


def _bound(text: Text, value: Value) -> str | None:
    """Return the name of the word list that makes a value a lowest or a highest one, if any."""
    lexicon = lexicon_for(text.language)
    before = fold(text.text[max(text.start, value.start - 40) : value.start]).split()
    before = [word for word in before if word.isalnum()][-_BOUND_REACH:]
    if negations(" ".join(before), lexicon):  # "no more than"
        return None
    found = [
        (start, name)
        for name in ("lower_bound", "upper_bound")
        for start, end in lexicon.spans(name, " ".join(before))
        if end == len(before) and not UNSPACED_RUN.match(before[-1])
    ]
    if found:
        return min(found)[1]
    # Chinese and Japanese say it after the value and its unit.
    after = UNSPACED_RUN.match(text.text, value.end)
    names = ("lower_bound", "upper_bound") if after else ()
    return next((x for x in names if after and lexicon.contains(x, after[0][:3])), None)


def _changes_a_bound(claim: Text, premise: Text) -> bool:
    """Tell whether "from" has become "up to", or a price has lost either."""
    lexicon = lexicon_for(claim.language)
    if negations(claim.text, lexicon):
        return False
    figures = [value for value in claim.values if not value.is_implied]
    says_bound = any(
        lexicon.contains(x, claim.text) for x in ("lower_bound", "upper_bound", "price_limit")
    )
    is_bare_price = len(figures) == 1 and find_money(claim.text) and not says_bound
    for value in figures:
        quoted = {_bound(premise, other) for other in premise.values if other.equals(value)}
        stated = _bound(claim, value)
        if quoted and quoted.isdisjoint({stated, None}) and (stated or is_bare_price):
            return True
    return False


def _per_words(text: Text) -> list[re.Match[str]]:
    """Find each "per". Before a time of day, as in the Spanish "de 8 a 15 h", it means "to"."""
    times = {
        value.start
        for value in text.values
        if any(x.dimension == "clock" for x in (value.meaning, *value.also))
    }
    return [x for x in whole_words("per_word", text) if x.end() + 1 not in times]


def _periods(text: Text) -> list[tuple[int, Quantity]]:
    """Find each period, as in "per week", "/week" and "weekly", with its place."""
    ends = {match.end() for match in _per_words(text)}
    found = [
        (value.start, value.meaning)
        for value in text.values
        if value.meaning.dimension in ("minutes", "months")
        if (before := text.text[: value.start].rstrip()).endswith("/") or len(before) in ends
    ]
    for entry in lexicon_for(text.language).entries("period"):
        word, _, unit = entry.rpartition(" ")
        for match in re.finditer(rf"(?<!{LETTER}){any_of([word])}(?!{LETTER})", text.text):
            found.append((match.start(), find_values(unit, ENGLISH)[0].meaning))
    return sorted(found)


def _rates(text: Text) -> Iterator[tuple[Value, Quantity | None, set[str]]]:
    """Yield each figure with the period that follows it, and the things that it is counted by."""
    periods, stop_words = _periods(text), lexicon_for(text.language).word_set("stop_word")
    for part in text.parts(clauses=True):
        stop = text.text.index(part.text) + len(part.text)
        for value, following in zip_longest(part.figures, part.figures[1:]):
            end = following.start if following else stop
            period = next((x for place, x in periods if value.end <= place <= end), None)
            rest = Text(text.text[value.end : end], text.language)
            things = (
                content_stems(TOKEN.findall(rest.text[per.end() :])[:1], text.language)
                for per in _per_words(rest)
                if len(between := rest.text[: per.start()].split()) <= _RATE_REACH
                # After a preposition, as in "95 guests for a dinner", "a" is only an article.
                if stop_words.isdisjoint(between[-1:])
            )
            yield value, period, next(things, set())


def _changes_a_rate(claim: Text, premise: Text) -> bool:
    """Tell whether a figure has another period or unit than in the quotes, or has gained one."""
    quoted = list(_rates(premise))
    known = {x.meaning for x in premise.values} | {period for _, period in _periods(premise)}
    words = content_stems(premise.text, premise.language)
    has_units = "/" in premise.text or any(period or things for _, period, things in quoted)
    has_units |= lexicon_for(premise.language).contains("price_unit", premise.text)
    for value, period, things in _rates(claim):
        own = [(other, units) for x, other, units in quoted if x.equals(value)]
        if period:
            if period not in known or (own and all(x and x != period for x, _ in own)):
                return True
        elif things and own and claim.language == premise.language:
            # Two units may be synonyms, such as "guest" and "person". The model judges those.
            is_new = not things & words and not has_units
            stated = {x.meaning for x in claim.values}
            if is_new or all(x and x not in stated and not things & units for x, units in own):
                return True
    return False
