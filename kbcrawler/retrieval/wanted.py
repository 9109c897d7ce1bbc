"""The kinds of value that a question may ask for, and whether a text states one."""

import re
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from kbcrawler.content.opening_hours import find_clock_ranges
from kbcrawler.retrieval.intents import Intent
from kbcrawler.retrieval.passages import plain
from kbcrawler.retrieval.ranking import Match
from kbcrawler.text.contacts import find_emails, find_phones
from kbcrawler.text.lexicon import Lexicon, base_language, lexicon_for
from kbcrawler.text.markdown import LINK_TARGET
from kbcrawler.text.money import AMOUNT, find_money, money_pattern
from kbcrawler.text.normalize import digits, fold, has_phrase
from kbcrawler.text.values import Value, find_values
from kbcrawler.text.words import is_stop_word, stems

# So many words beside a value may qualify it, as in "48 hours in advance".
_NEAR_WORDS = 3
# Words are compared by so many first letters.
_ROOT = 5
_LENGTHS = {"minutes", "months"}
# A menu leaves out the currency, and signs such as "R" and "S/" are money only beside a price.
_LIKE_SUM = re.compile(
    rf"(?m)(?:^|\|)[ *#]*{AMOUNT}%?[ *]*(?:$|\|)|\b[A-Z]{{1,2}}/?\.? ?\d{{2,4}}\b"
)
_LONE_NUMBER = re.compile(r"(?m)^[ *#]*(\d\d?)[ *]*$")


class Wanted(StrEnum):
    """The kind of value that a question asks for. Each names its word list."""

    MEASURE = "asks_measure"
    DURATION = "asks_duration"
    SUM = Intent.PRICE.value
    NUMBER = "asks_count"
    TIME = Intent.HOURS.value
    CONTACT = Intent.BOOKING.value
    MOMENT = "asks_moment"
    PAYMENT = "asks_payment"
    PLACE = Intent.ADDRESS.value


AMOUNTS = (Wanted.MEASURE, Wanted.DURATION, Wanted.SUM, Wanted.NUMBER)


class Excerpt(NamedTuple):
    """Some words of a page, as plain text and as Markdown, and their language."""

    text: str
    markdown: str
    language: str

    @classmethod
    def of(cls, match: Match, part: str | None = None) -> "Excerpt":
        """Take a passage with its heading, or a part of its Markdown, less the numbers of steps."""
        passage = match.passage
        markdown = match.markdown if part is None else part
        whole = f"{passage.context.rpartition(' > ')[2]}: {passage.text}"
        lone = [int(number) for number in _LONE_NUMBER.findall(match.record.content)]
        if lone[1:] and all(b in (a + 1, 1) for a, b in pairwise(lone)):
            markdown = _LONE_NUMBER.sub("", markdown)
        text = whole if part is None else plain(markdown)
        return cls(text, markdown, base_language(match.record.language))

    def has(self, wanted: Wanted, topic: tuple[str, ...]) -> bool:
        """Tell whether this has a value of a kind, or says that there is none."""
        text, language = self.text, self.language
        lexicon, asked = lexicon_for(language), " ".join(topic)
        if wanted is Wanted.SUM:
            return self.has_sum(asked) or _is_unpriced(text, asked, lexicon)
        if wanted is Wanted.PLACE:
            return any(lexicon.contains(name, text) for name in ("street", "address", Wanted.PLACE))
        if wanted is Wanted.PAYMENT:
            return lexicon.contains("payment", text)
        if wanted is Wanted.CONTACT:
            return bool(find_phones(text) or find_emails(text) or LINK_TARGET.search(self.markdown))
        if wanted in (Wanted.MEASURE, Wanted.NUMBER, Wanted.MOMENT):
            text = money_pattern().sub("", text)
        values = find_values(text, language)
        stated = {x.meaning.dimension for x in values if not x.is_implied}
        if wanted is Wanted.MEASURE:
            return bool(stated & {"number", *_LENGTHS})
        if wanted is Wanted.MOMENT:
            # "May" is a time, but "day" is none, nor "one", which is an article in many languages.
            named = (text[x.start : x.end] for x in values if x.meaning.dimension not in _LENGTHS)
            is_dated = bool(stated) or not all(map(is_stop_word, named))
            return is_dated or lexicon.contains("in_advance", text)
        if wanted is Wanted.NUMBER:
            # Only "How many days?" is answered by a length of time.
            return bool(stated) if find_values(asked, language) else "number" in stated
        if wanted is Wanted.TIME:
            has_days = any(x.meaning.dimension == "weekdays" for x in values)
            return has_days or "clock" in stated or lexicon.contains("closed", text)
        return _has_duration(text, values, lexicon, lexicon.contains("in_advance", asked))

    def has_sum(self, asked: str = "") -> bool:
        """Tell whether this has a sum. "$5 off" counts only if a discount is `asked` about."""
        lexicon = lexicon_for(self.language)
        following = [" ".join(self.text[x.end() :].split()[:1]) for x in find_money(self.text)]
        if not lexicon.contains("deduction", asked):
            following = [x for x in following if not _takes_off(x, lexicon)]
        # The "RX 60" that is asked about is a model's name.
        alike = (x for x in _LIKE_SUM.findall(self.markdown) if not has_phrase(asked, fold(x)))
        return bool(following) or any(alike)


def _takes_off(word: str, lexicon: Lexicon) -> bool:
    return lexicon.equals("deduction", word) or lexicon.equals("taken_off", word)


def _is_unpriced(text: str, asked: str, lexicon: Lexicon) -> bool:
    """Tell whether a text says "free" or "on request" of what is asked about, or of a price."""
    words, named = fold(text).split(), stems(asked, _ROOT)
    spans = lexicon.spans("price_on_request", text)
    around = (" ".join(words[max(0, a - _NEAR_WORDS) : b + _NEAR_WORDS]) for a, b in spans)
    return any(lexicon.contains("charges", x) or named & stems(x, _ROOT) for x in around)


def _has_duration(text: str, values: list[Value], lexicon: Lexicon, asks_notice: bool) -> bool:
    """Tell whether a text gives a length of time. A period of notice counts only if asked for."""
    hours = [found.span() for found in find_clock_ranges(text)]
    for value in values:
        kinds = {kind.dimension for kind in (value.meaning, *value.also)}
        if not kinds & _LENGTHS or any(a <= value.start < b for a, b in hours):
            continue
        first, last = ["", "", *text[: value.start].split()][-2:]
        is_per = lexicon.equals("per_word", last)
        # A unit needs a count. "3 working days" and "takes an hour" have one, "$5 an hour" has not.
        has_count = is_stop_word(last) and not digits(first) if is_per else bool(digits(first))
        if value.is_implied and text[value.start : value.end].isalpha() and not has_count:
            continue
        following = " ".join(text[value.end :].split()[:_NEAR_WORDS])
        if asks_notice or not lexicon.contains("in_advance", following):
            return True
    return False
