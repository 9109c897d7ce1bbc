"""Splits a visitor's message into its questions."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

from kbcrawler.retrieval.intents import Intent, phrasebooks
from kbcrawler.retrieval.terms import is_plain_word
from kbcrawler.text.lexicon import ANY_LANGUAGE, lexicon_for
from kbcrawler.text.sentences import is_question, sentences
from kbcrawler.text.words import is_stop_word, search_words, word_count

# Each question costs a search, so any further ones in a message are asked as part of the last.
MAX_QUESTIONS = 3
# A shorter clause, as in "who and why", is no question of its own.
FEWEST_CLAUSE_WORDS = 3
# The most words in each name of a pair such as "wifi and free parking".
_NAME_WORDS = 2
# Only so many characters of a sentence are searched for its clauses, which bounds the time taken.
_LONGEST_SPLIT = 240
CLAUSE_END = re.compile(r"(?:(?<=[^,.!?])[,.!?]++ |[、，。！] ?)(?=.)")
# Visitors start sentences with small letters. A question mark in a URL has no space after it.
_AFTER_QUESTION = re.compile(r"(?<=\w[?؟]) |(?<=\w\?\?) |(?<=\w \?) |(?<=？) ?")


@dataclass(frozen=True)
class Splitter:
    """Splits the messages to a site in some `language`.

    `is_recognised` tells whether a text is one of the questions that every visitor asks, and
    `site_uses` whether some words share a passage of the site.
    """

    language: str
    is_recognised: Callable[[str], bool]
    site_uses: Callable[[str], bool]

    def questions(self, message: str) -> list[str]:
        """Split a message into its questions. A statement stays with the question beside it."""
        message, parts = self.without_opening(message), [""]
        for piece in _AFTER_QUESTION.split(message):
            for sentence in sentences(piece):
                if self._is_small_talk(sentence):
                    continue
                if parts[1:] and not parts[-1] and self._is_afterthought(sentence):
                    parts.pop()
                parts[-1] = f"{parts[-1]} {sentence}".strip()
                if is_question(sentence):
                    parts.append("")
        tail = parts.pop()
        if parts and not self._is_clause(self._without_joiner(tail), fewest_words=1):
            tail = f"{parts.pop()} {tail}".strip()
        parts = [*parts, tail or message]
        parts[1:] = map(self._without_joiner, parts[1:])
        questions = [clause for part in parts for clause in self._clauses(part)]
        last = MAX_QUESTIONS - 1
        return [*questions[:last], " ".join(questions[last:])] if questions[last:] else questions

    def without_opening(self, message: str) -> str:
        """Drop the small talk before a question, as in "hi, do you deliver?"."""
        while (end := CLAUSE_END.search(message)) and self._is_small_talk(message[: end.start()]):
            message = message[end.end() :]
        for book in phrasebooks(self.language):
            # Before other words, "morning" or "help" may be the topic.
            opening, rest = book.split_opening(message, Intent.GREETING, Intent.ACKNOWLEDGEMENT)
            if opening and (book.starts_question(rest) or book.starts("lead_in", rest)):
                return rest
        return message

    def starts_question(self, text: str) -> bool:
        """Tell whether a text starts as a question does in any language."""
        return any(book.starts("next_question", text) for book in phrasebooks(self.language))

    def _is_small_talk(self, text: str) -> bool:
        return any(book.small_talk(text) for book in phrasebooks(self.language))

    def _is_afterthought(self, text: str) -> bool:
        """Tell whether a sentence has no topic of its own, as "Can you?"."""
        return all(map(is_stop_word, search_words(text))) and not self.is_recognised(text)

    def _without_joiner(self, text: str) -> str:
        """Drop the "also" of "Also, can I film?"."""
        rests = (book.split_opening(text, "follow_up")[1] for book in phrasebooks(self.language))
        return next((rest for rest in rests if rest != text and self._is_clause(rest)), text)

    def _clauses(self, text: str) -> list[str]:
        """Split "When are you open and where are you?", or "phone and address?", at its joint."""
        joints = rf",? ({ANY_LANGUAGE.regex('conjunction')}) |, |，"
        mark = "?" * is_question(text)
        for joint in re.finditer(joints, text[:_LONGEST_SPLIT]):
            left, right = text[: joint.start()], self._without_joiner(text[joint.end() :])
            asks = self._asks if joint[1] else self._opens_question
            if self._is_clause(right) and asks(left):
                return [left + mark, *self._clauses(right)]
            if joint[1] and (opening := self._shared_opening(left, joint[1], right)):
                return [left + mark, f"{opening} {right}"]
        return [text]

    def _shared_opening(self, left: str, joint: str, right: str) -> str:
        """Return the "do you have" of "do you have wifi and parking", if those are two things."""
        for book in phrasebooks(self.language):
            if not lexicon_for(book.language).equals("conjunction", joint):  # the Dutch "en"
                continue
            for asking in (Intent.OFFER, Intent.PRICE):
                opening, first = book.split_opening(left, asking)
                names = [[*filter(is_plain_word, search_words(x))] for x in (first, right)]
                is_pair = all(0 < len(name) <= _NAME_WORDS for name in names)
                if opening and is_pair and not self.site_uses(" ".join(chain(*names))):
                    return opening
        return ""

    def _is_clause(self, text: str, fewest_words: int = FEWEST_CLAUSE_WORDS) -> bool:
        """Tell whether a part of a sentence is a question by itself."""
        count = word_count(text)
        return (
            (count >= fewest_words and self.starts_question(text))
            or (count > 1 and any(x.starts(Intent.OFFER, text) for x in phrasebooks(self.language)))
            or self.is_recognised(text)
        )

    def _asks(self, text: str) -> bool:
        """Tell whether a clause asks in any way, as "breakfast is when" or "sauna prices" do."""
        book = next(phrasebooks(self.language))
        asks_within = word_count(text) > 1 and (book.asks(text) or any(book.requests(text)))
        return asks_within or self._is_clause(text)

    def _opens_question(self, text: str) -> bool:
        """Tell whether the words before a comma are a question, unlike "When I arrive"."""
        books = phrasebooks(self.language)
        is_whole = word_count(text) >= FEWEST_CLAUSE_WORDS and not self._is_afterthought(text)
        return self.is_recognised(text) or (
            is_whole and any(book.starts_question(text, fewest_words=2) for book in books)
        )
