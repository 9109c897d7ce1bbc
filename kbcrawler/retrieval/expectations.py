"""What a passage must hold to answer a question: the kind of value asked for, and the thing named.

The reading models accept a passage on a neighbouring subject: bridges for "do you do braces", or
any price for "how much is acupuncture". Other questions are left to them, since their answers are
often in other words.
"""

import math
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import pairwise

from kbcrawler.retrieval.history import GRAMMAR
from kbcrawler.retrieval.intents import Intent, Phrasebook, bare, phrasebooks
from kbcrawler.retrieval.ranking import Match, Ranking
from kbcrawler.retrieval.terms import Stems
from kbcrawler.retrieval.wanted import AMOUNTS, Excerpt, Wanted
from kbcrawler.text.lexicon import ANY_LANGUAGE, ENGLISH, base_language
from kbcrawler.text.normalize import has_phrase
from kbcrawler.text.sentences import ends_sentence, is_question
from kbcrawler.text.words import is_stop_word, search_words, word_count

# A thing's name has up to so many words. A question with more describes a situation.
_NAME_WORDS = 2
# An "it" stands for the last question's topic if that has no more words.
_TOPIC_WORDS = 3
# A message of so few words in all, such as "wash mattresses?", only names a thing.
_BARE_WORDS = 3
# How much a word must count as a synonym, as "children" does for "kids".
_SYNONYM, _MULTILINGUAL_SYNONYM = 0.4, 0.7
# Words that start with as many same letters are close for the model, whatever they mean.
_SAME_START = 4
# From these log-odds of the reranker, a passage may say the thing in other words. The English
# reranker needs less if the passage has the value that is wanted.
_SURE, _SURE_WITH_VALUE = 1.5, -3.5
# So many letters make a part of a compound, or a root that the stemmer misses.
_SHORTEST_PART = 5
# How alike a mistyped word is to the right one, and the share of a word that its root has.
_MISTYPED, _ROOT_SHARE = 0.85, 0.7
# In a list, a thing's amount is on its line or on one of so many after it.
_LINES_TO_AMOUNT = 2

# The lists whose words only ask for a value, and so are no part of the topic.
_ASKING: dict[Wanted | None, tuple[str, ...]] = {
    Wanted.MEASURE: (Wanted.MEASURE,),
    Wanted.DURATION: (Wanted.DURATION,),
    Wanted.SUM: (Intent.PRICES, Intent.PRICE, "price_words"),
    Wanted.NUMBER: (Wanted.NUMBER,),
    Wanted.MOMENT: (Wanted.MOMENT,),
    Wanted.PLACE: (Wanted.PLACE, "contact_words"),
    Wanted.PAYMENT: (Wanted.PAYMENT,),
    Wanted.TIME: (Intent.HOURS, "asks_hours_words", "day"),
    Wanted.CONTACT: (Intent.BOOKING, "booking_words", "asks_hours_words", "day"),
}


@dataclass(frozen=True)
class Expectation:
    """What a question in some language is about.

    `phrase` has the words that ask for the `wanted` value, and `topic` the question's other words
    that carry meaning. If it `is_named`, those name the thing whose price, hours or existence is
    asked about. `earlier` is the topic that a follow-up takes from the question before it.
    One that `mentions_price` need not want a sum: "Does it cost anything?".
    """

    language: str = ""
    wanted: Wanted | None = None
    phrase: str = ""
    topic: tuple[str, ...] = ()
    is_named: bool = False
    earlier: tuple[str, ...] = ()
    mentions_price: bool = False

    @property
    def is_strict(self) -> bool:
        """Tell whether only a passage that meets this can be the answer.

        The reader may take any figure for an amount, and does not see the earlier question.
        """
        return bool(self.earlier) or self.wanted in AMOUNTS

    def is_met(self, ranking: Ranking, match: Match) -> bool:
        """Tell whether a passage has the value that is wanted, and is about the thing named."""
        has_value = self.has_value(Excerpt.of(match)) and not self._is_anothers(match, ranking)
        if not has_value and not self._has_other_sense(match, ranking):
            return False
        if base_language(match.record.language) != self.language:
            # The English models match a foreign question by chance.
            return not ranking.english or self.language in ("", ENGLISH)
        if self.wanted is Wanted.TIME and has_value and self.topic:
            # The weekly hours do not answer for a holiday, however well they match.
            return any(self._has(match.passage.whole, word, ranking) for word in self.topic)
        least = _SURE_WITH_VALUE if ranking.english and self.wanted is Wanted.SUM else _SURE
        # The words that a follow-up borrows would make any passage on their topic look sure.
        is_sure = ranking.reranked and not self.earlier and match.relevance >= least
        names = (self.earlier, self.topic if self.is_named and not is_sure else ())
        return all(self._is_about(match, words, ranking) for words in names if words)

    def has_value(self, excerpt: Excerpt) -> bool:
        """Tell whether some words of a page have the value that is wanted, if one is."""
        return not self.wanted or excerpt.has(self.wanted, (*self.earlier, *self.topic))

    def lacks_price(self, match: Match) -> bool:
        """Tell whether a price is mentioned, and a passage has neither a sum nor any "free"."""
        if not self.mentions_price or Excerpt.of(match).has_sum():
            return False
        return not ANY_LANGUAGE.contains("price_on_request", match.passage.whole)

    def _is_anothers(self, match: Match, ranking: Ranking) -> bool:
        """Tell whether a passage lists the thing asked about, with amounts only for others."""
        words = (*self.earlier, *self.topic)
        if self.wanted not in AMOUNTS or not words:
            return False
        heading = match.passage.context.rpartition(" > ")[2]
        lines = [heading, *filter(str.strip, match.markdown.split("\n"))]
        counts = [sum(self._has(line, word, ranking) for word in words) for line in lines]
        naming = [n for n, count in enumerate(counts) if count == max(counts)]
        if any(n == 0 or _is_prose_or_title(lines[n]) for n in naming):
            return False
        # A list may put each amount on a line of its own before the name.
        spans = ((n - (n > 1 and word_count(lines[n - 1]) <= _NAME_WORDS), n) for n in naming)
        parts = ("\n".join(lines[first : n + 1 + _LINES_TO_AMOUNT]) for first, n in spans)
        return not any(self.has_value(Excerpt.of(match, part)) for part in parts)

    def _has_other_sense(self, match: Match, ranking: Ranking) -> bool:
        """Tell whether one word, such as "rate" or "open", may not be asking for a value."""
        if " " in self.phrase or self.wanted not in (Wanted.SUM, Wanted.TIME) or not self.topic:
            return False
        words = [word for word in self.topic if not word.isdecimal()]
        # "Can I open a PDF file?"
        is_verb = self.wanted is Wanted.TIME and self.language == ENGLISH and len(words) > 1
        is_used = self._has(match.passage.text, self.phrase, ranking)
        return is_verb or is_used or match.relevance >= _SURE

    def _is_about(self, match: Match, words: tuple[str, ...], ranking: Ranking) -> bool:
        """Tell whether a passage or its headings have one of the words, and its chunk a second."""
        near = {word for word in words if self._has(self._own_text(match), word, ranking)}
        found = (word in near or self._has(match.record.content, word, ranking) for word in words)
        return bool(near) and sum(found) >= min(len(words), _NAME_WORDS)

    def _own_text(self, match: Match) -> str:
        """Return a passage with its headings. A question on a topic of its own needs no others."""
        title = match.passage.context.rpartition(" > ")[2]
        book = next(phrasebooks(self.language))
        asked = expectation_of(title, book, ANYTHING) if is_question(title) else ANYTHING
        if asked.is_named and asked.topic:
            return f"{title} {match.passage.text}"
        return match.passage.whole

    def _has(self, text: str, word: str, ranking: Ranking) -> bool:
        """Tell whether a text has a word in any form, mistyped, in a compound, or as a synonym."""
        known, spellings = _vocabulary(text, self.language)
        asked = (ranking.asked or {}).get(word)
        least = _SYNONYM if ranking.english else _MULTILINGUAL_SYNONYM
        (stem,), word = Stems(self.language)([word]), bare(word)
        # If the site has the word itself, a like one beside a sum is another thing: lunch, dinner.
        is_exact = asked and asked.closeness == 1 and self.wanted is Wanted.SUM
        synonyms = [
            other
            for other, share in (asked.synonyms.items() if asked and not is_exact else ())
            if share >= least and (ranking.english or other[:_SAME_START] != word[:_SAME_START])
        ]
        if word in spellings or not known.isdisjoint([stem, *synonyms]):
            return True
        alike = [other for other in spellings if other[0] == word[:1]]
        root = word[: max(_SHORTEST_PART, math.ceil(_ROOT_SHARE * len(word)))]
        return len(word) >= _SHORTEST_PART and (
            (len(stem) >= _SHORTEST_PART and stem in "".join(spellings))
            or any(other.startswith(root) for other in alike)
            or bool(get_close_matches(word, alike, 1, _MISTYPED))
        )


ANYTHING = Expectation()


def _is_prose_or_title(line: str) -> bool:
    return line.startswith(("#", "**", "|")) or ends_sentence(line)


@lru_cache(maxsize=128)
def _vocabulary(text: str, language: str) -> tuple[set[str], list[str]]:
    """Return the stems of a text's words, and the words in order without their accents.

    Two neighbours are also a stem together, since visitors type "wifi" for "Wi-Fi".
    """
    words = search_words(text)
    return set(Stems(language)([*words, *map("".join, pairwise(words))])), bare(text).split()


def expectation_of(question: str, book: Phrasebook, before: Expectation) -> Expectation:
    """Read a question. A follow-up takes what it leaves out from the one `before` it."""
    whole = book.without_small_talk(book.spelled_out(question))
    text = book.after("follow_up", whole)
    wanted, phrase = _wanted(text, book)
    if text != whole and not wanted and not book.starts("next_question", text):
        wanted, phrase = before.wanted, before.phrase  # "And the small one?"
    said = book.without(text, *_ASKING.get(wanted, ()), Intent.OFFER, "light_word")
    rest = book.without(said, "asks_open", "chat_filler", "it_word")
    topic = tuple(
        word
        for word in dict.fromkeys(search_words(question))
        if not (is_stop_word(word) or GRAMMAR.fullmatch(word))
        # A short form such as "rdv" may stand for several words, of which some are fillers.
        and has_phrase(rest, book.without(book.spelled_out(word), "chat_filler") or word)
    )
    is_yes_or_no = not book.starts("asks_open", text)
    is_bare = len(text.split()) <= _BARE_WORDS
    is_named = len(topic) <= _NAME_WORDS and (
        wanted is Wanted.SUM
        or (wanted is Wanted.TIME and len(topic) == 1)
        # After another question, the search leans to any passage with a length of time.
        or (wanted is Wanted.DURATION and bool(before.topic))
        or (is_yes_or_no and (bool(book.find(Intent.OFFER, text)) or is_bare))
    )
    mentions_price = bool(book.find(Intent.PRICE, f"{phrase} {text}"))
    found = Expectation(book.language, wanted, phrase, topic, is_named, (), mentions_price)
    earlier = tuple(x for x in before.earlier or before.topic if not book.find("day", bare(x)))
    is_cut_short = not topic and wanted in AMOUNTS  # "How much?"
    has_pronoun = len(topic) <= 1 and wanted is not Wanted.TIME and book.find("it_word", said)
    if earlier and (is_cut_short or (has_pronoun and len(earlier) <= _TOPIC_WORDS)):
        return replace(found, earlier=earlier, is_named=is_named or is_yes_or_no)
    return found


def _wanted(text: str, book: Phrasebook) -> tuple[Wanted | None, str]:
    """Return the kind of value that a question asks for, and the words that do so."""
    # "How much notice" asks for no sum, but "how much" alone does.
    counts = [phrase for phrase in book.find(Wanted.NUMBER, text) if not text.endswith(phrase)]
    counts *= bool(book.read_as(Intent.PRICE, text).rest)
    prices = [*book.find(Intent.PRICE, text), *book.find(Intent.PRICES, text)]
    # "Can I cancel my booking?" does not ask for one.
    is_booking = not book.read_as(Intent.BOOKING, text).rest
    sums = sorted((x for x in prices if x not in counts), key=len, reverse=True)
    # "Does it cost anything?" may be answered with no sum.
    if book.starts("next_question", text) and not book.starts("asks_open", text):
        sums = [phrase for phrase in sums if " " in phrase or text.startswith(phrase)]
    phrases = {
        Wanted.MEASURE: book.find(Wanted.MEASURE, text),
        Wanted.DURATION: book.find(Wanted.DURATION, text) * (not book.find(Wanted.TIME, text)),
        Wanted.SUM: sums,
        Wanted.NUMBER: [x for x in counts if x not in prices],
        Wanted.TIME: book.find(Wanted.TIME, text),
        Wanted.MOMENT: book.find(Wanted.MOMENT, text) * (not book.find(Wanted.CONTACT, text)),
        Wanted.CONTACT: book.find(Wanted.CONTACT, text) * is_booking,
        Wanted.PLACE: book.find(Wanted.PLACE, text) * (not book.read_as(Intent.ADDRESS, text).rest),
        Wanted.PAYMENT: book.find(Wanted.PAYMENT, text) * (not book.starts("asks_open", text)),
    }
    return next(((kind, found[0]) for kind, found in phrases.items() if found), (None, ""))
