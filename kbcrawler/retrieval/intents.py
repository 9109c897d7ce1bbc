"""Recognises small talk and the questions that every visitor asks, with or without a model.

A message has an intent only if each of its words is accounted for: by a phrase of that intent, by
a word that may stand beside it, or later by the name of a fact. So "Are you open at Easter?" is
not taken for a question about the weekly hours, however alike the two are. Failing that, it has
the intent of an example question that the embedding model finds to be a close paraphrase.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import groupby

from kbcrawler.providers.embeddings import LocalEmbedder, Vectors
from kbcrawler.text.lexicon import languages, lexicon_for, split_entries
from kbcrawler.text.normalize import fold, strip_accents

# A shorter word with a typing error is too often another word.
_SHORTEST_MISTYPED, _SHORTEST_MISSPELT = 5, 7
_VOWELS = "aeiou"
# Consonants that sound alike in many languages, so that people write one for the other.
_SOUNDS_LIKE = {"c": "sz", "s": "z", "z": "s"}
# "Talk to someone" is a request in any sentence. "Human" or "call me" may be part of another.
_WHOLE_REQUEST_WORDS = 3
# With the default models, questions that differ in a detail ("When did you open?", "What time does
# the kitchen close?") come as close to an example as 0.77.
_PARAPHRASE = 0.84


class Intent(StrEnum):
    """What a message wants. Each value names a word list."""

    THANKS = "thanks"
    GREETING = "greeting"
    ACKNOWLEDGEMENT = "acknowledgement"
    HANDOFF = "handoff"
    HOURS = "asks_hours"
    EMAIL = "asks_email"
    PHONE = "asks_phone"
    ADDRESS = "asks_address"
    CONTACT = "asks_contact"
    PRICES = "asks_prices"
    PRICE = "asks_price"
    SERVICES = "asks_services"
    OVERVIEW = "asks_overview"
    TEAM = "asks_team"
    PERSON = "asks_person"
    BOOKING = "asks_booking"
    OFFER = "asks_offer"


SMALL_TALK = (Intent.THANKS, Intent.GREETING, Intent.ACKNOWLEDGEMENT)
# The lists whose words may stand beside an intent's own phrases.
_BESIDE = {
    Intent.HANDOFF: ("handoff_words",),
    Intent.HOURS: ("asks_hours_words", "day"),
    Intent.EMAIL: ("contact_words",),
    Intent.PHONE: ("contact_words",),
    Intent.ADDRESS: ("contact_words",),
    Intent.CONTACT: ("contact_words",),
    Intent.PRICES: ("price_words", Intent.PRICE),
    Intent.PRICE: ("price_words",),
    Intent.SERVICES: ("services_words",),
    Intent.BOOKING: ("booking_words", "asks_hours_words", "day"),
    Intent.OFFER: ("services_words",),
}
_LISTS = {*Intent, *(name for names in _BESIDE.values() for name in names), "chat_filler"}
# The lists that tell how a question is built.
_GRAMMAR = (
    *("next_question", "asks_open", "question_word", "lead_in", "wish", "light_word"),
    *("follow_up", "supposing", "preposition", "it_word", "it_is"),
    *("own_record", "near_day", "asks_action"),
)
# No entry of those lists has more words.
_LONGEST_OPENING = 8
# The questions that no fact answers, but only a passage with a certain kind of value.
_VALUES = ("asks_measure", "asks_duration", "asks_count", "asks_moment", "asks_payment")


@dataclass(frozen=True)
class Request:
    """One way to read a message. `rest` has the words that the intent does not account for."""

    intent: Intent
    language: str
    rest: tuple[str, ...] = ()


def bare(text: str) -> str:
    """Return a text's words in lower case and without accents, which visitors often leave out."""
    return strip_accents(fold(text))


class Phrasebook:
    """The phrases of one language alone, since the one that matches tells a message's language."""

    def __init__(self, language: str) -> None:
        self.language = language
        lists = languages()[language].lists
        self._entries = {
            name: split_entries(lists.get(name, "")) for name in (*_LISTS, *_GRAMMAR, *_VALUES)
        }
        self._patterns = {name: _pattern(entries) for name, entries in self._entries.items()}
        words = {w for name in _LISTS for entry in self._entries[name] for w in bare(entry).split()}
        self._spellings = {typo: word for word in sorted(words) for typo in _typos(word)}
        self._spellings |= {word: word for word in words}
        self.words = {w for entries in self._entries.values() for w in " ".join(entries).split()}
        pairs = (entry.partition(": ") for entry in split_entries(lists.get("chat_spelling", "")))
        self._written_out = {short: full for short, _, full in pairs}
        self._short_forms = {bare(short): bare(full) for short, full in self._written_out.items()}
        self._short_form = _pattern(self._short_forms)
        shorts = "|".join(map(re.escape, sorted(self._written_out, key=len, reverse=True)))
        self._typed_short = re.compile(rf"(?<!\S)(?:{shorts or '(?!)'})(?=[?!,.]*(?: |$))")

    def spelled_out(self, text: str) -> str:
        """Return the bare words of a text, with its short forms and typing errors mended."""
        text = self._short_form.sub(lambda found: self._short_forms[found[0]], bare(text))
        spellings = self._spellings
        return " ".join(spellings.get(w) or spellings.get(_undoubled(w), w) for w in text.split())

    def written_out(self, text: str, is_kept: Callable[[str], bool]) -> str:
        """Write out a text's short forms, such as "u". One that stands for one word may be kept."""

        def in_full(found: re.Match[str]) -> str:
            short, full = found[0], self._written_out[found[0]]
            return short if " " not in short + full and is_kept(short) else full

        return self._typed_short.sub(in_full, text)

    def without(self, text: str, *names: str) -> str:
        """Remove the entries of these lists from a text that is spelled out."""
        for name in names:
            text = " ".join(self._patterns[name].sub("", text).split())
        return text

    def find(self, name: str, text: str) -> list[str]:
        """List the entries of a list that a text has. The text is spelled out."""
        return self._patterns[name].findall(text)

    def after(self, name: str, text: str) -> str:
        """Remove an entry of a list from the start of a text that is spelled out."""
        opening = self._patterns[name].match(text)
        return text[opening.end() :].strip() if opening else text

    def before(self, name: str, text: str) -> str:
        """Return a text that is spelled out, up to the first entry of a list after its start."""
        found = self._patterns[name].search(text, 1)
        return text[: found.start()].strip() if found else text

    def without_small_talk(self, text: str) -> str:
        """Remove the small talk that a text starts with. Elsewhere, "morning" may be the topic."""
        for kind in (Intent.ACKNOWLEDGEMENT, Intent.THANKS, Intent.GREETING):
            text = self.after(kind, text)
        return text

    def starts(self, name: str, text: str) -> bool:
        """Tell whether a text starts with an entry of a list."""
        return bool(self._patterns[name].match(self.spelled_out(text)))

    def split_opening(self, text: str, *names: str) -> tuple[str, str]:
        """Split a text, as it is written, after the entries of these lists that it starts with."""
        words = text.split()
        # A word of one letter may differ by its accent alone, as "é" (is) from "e" (and).
        first = fold(text).partition(" ")[0]
        is_accented = len(first) == 1 and bare(first) != first
        if is_accented and not any(first in self._entries[name] for name in names):
            return "", text
        for count in range(min(len(words) - 1, _LONGEST_OPENING), 0, -1):
            opening = " ".join(words[:count])
            if (spelled := self.spelled_out(opening)) and not self.without(spelled, *names):
                return opening, " ".join(words[count:])
        return "", text

    def starts_question(self, text: str, fewest_words: int = 1) -> bool:
        """Tell whether a text starts with a phrase of so many words that opens a question."""
        text = self.spelled_out(text)
        openings = (self._patterns[name].match(text) for name in ("next_question", Intent.OFFER))
        return any(found and len(found[0].split()) >= fewest_words for found in openings)

    def asks(self, text: str) -> bool:
        """Tell whether a text has words that make it a question wherever they stand."""
        text = self.spelled_out(text)
        return any(self.find(name, text) for name in ("question_word", "lead_in"))

    def has_content(self, text: str) -> bool:
        """Tell whether a text has any word but fillers and small talk."""
        return bool(self.without(self.spelled_out(text), *SMALL_TALK, "chat_filler"))

    def small_talk(self, text: str) -> Intent | None:
        """Return the kind of small talk, if the text is nothing else."""
        text = self.spelled_out(text)
        found = next((kind for kind in SMALL_TALK if self._patterns[kind].search(text)), None)
        rest = self.without(text, *SMALL_TALK)
        # "Oh ok" acknowledges, but "are you sure" asks.
        if found is Intent.ACKNOWLEDGEMENT and len(rest.split()) > 1:
            return None
        return None if self.without(rest, "chat_filler") else found

    def asks_for_person(self, text: str) -> bool:
        """Tell whether a text has a whole request for a person, and not just a word of one."""
        found = self.find(Intent.HANDOFF, self.spelled_out(text))
        return any(len(phrase.split()) >= _WHOLE_REQUEST_WORDS for phrase in found)

    def asks_only_price(self, text: str) -> bool:
        """Tell whether a price question names nothing, as "Roughly how much per person?"."""
        rest = " ".join(self.read_as(Intent.PRICE, text).rest)
        return not self.without(rest, Intent.PRICES, "light_word", "preposition")

    def needs_staff(self, text: str) -> bool:
        """Tell whether a text asks for an action, a booking on some day, or one's own record."""
        text = self.spelled_out(text)
        if self.find("asks_action", text):
            return True
        if self.find("own_record", text):  # but the site may tell how to cancel it
            asking = ("own_record", "asks_open", "asks_hours_words", "chat_filler")
            return not self.without(text, *asking)
        is_dated = self.find("day", text) or self.find("near_day", text)
        is_booking = self.find(Intent.BOOKING, text) and not self.find(Intent.HOURS, text)
        return bool(is_dated and is_booking)

    def requests(self, text: str) -> Iterator[Request]:
        """Yield a request for each intent that has a phrase in the text."""
        text = self.spelled_out(text)
        for intent in Intent:
            if intent not in SMALL_TALK and self._patterns[intent].search(text):
                yield self.read_as(intent, text)

    def read_as(self, intent: Intent, text: str) -> Request:
        """Read a text as having an intent, whether or not it has one of its phrases."""
        text = self.without_small_talk(self.without(self.spelled_out(text), intent))
        rest = self.without(text, *_BESIDE.get(intent, ()), "chat_filler")
        words = [word for word in rest.split() if intent is not Intent.BOOKING or word.isalpha()]
        return Request(intent, self.language, tuple(words))


def _pattern(entries: Iterable[str]) -> re.Pattern[str]:
    """Compile entries to find them as whole words of a bare text, the longest first."""
    written = (
        r"\S*" * entry.startswith("*") + re.escape(bare(entry)) + r"\S*" * entry.endswith("*")
        for entry in sorted(entries, key=len, reverse=True)
    )
    return re.compile(rf"(?<!\S)(?:{'|'.join(written) or '(?!)'})(?!\S)")


def _undoubled(word: str) -> str:
    return "".join(letter for letter, _ in groupby(word))


def _typos(word: str) -> Iterator[str]:
    """Yield a word with two letters swapped, one dropped, or one spelt by its sound.

    Other edits too often make another word, as "contract" from "contact" or "tours" from "hours".
    """
    if len(word) < _SHORTEST_MISTYPED:
        return
    yield _undoubled(word)
    for n in range(1, len(word) - 1):
        yield word[:n] + word[n + 1] + word[n] + word[n + 2 :]
        if len(word) > _SHORTEST_MISTYPED:
            yield word[:n] + word[n + 1 :]
            yield from (word[:n] + like + word[n + 1 :] for like in _SOUNDS_LIKE.get(word[n], ""))
        # Another first vowel makes another word, as "massage" from "message".
        if len(word) >= _SHORTEST_MISSPELT and n > 1 and word[n] in _VOWELS:
            yield from (word[:n] + vowel + word[n + 1 :] for vowel in _VOWELS)


@cache
def _examples(model: str) -> tuple[list[Intent], Vectors]:
    pairs = [entry.partition(": ") for entry in lexicon_for("en").entries("example_messages")]
    vectors = LocalEmbedder(model).embed([text for _, _, text in pairs], questions=True)
    return [Intent(name) for name, _, _ in pairs], vectors


def paraphrased_intent(message: str, model: str) -> Intent | None:
    """Return the intent of the example that a message rewords, if any. Raises ModelUnavailable.

    The examples are in English, which a multilingual model compares with any language.
    """
    intents, vectors = _examples(model)
    closeness = vectors @ LocalEmbedder(model).embed([message], questions=True)[0]
    return intents[closeness.argmax()] if closeness.max() >= _PARAPHRASE else None


_phrasebook = cache(Phrasebook)


def phrasebooks(*preferred: str) -> Iterator[Phrasebook]:
    """Yield the phrasebook of each language that has one, the preferred ones first."""
    files = languages()
    for code in dict.fromkeys([*preferred, "en", *files]):
        if code in files and Intent.GREETING in files[code].lists:
            yield _phrasebook(code)
