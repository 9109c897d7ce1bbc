"""Turns a question into what is searched for, and says how sure the answer must be.

The models see no conversation, so a follow-up is made whole. A short, informal message says little
of what is meant, so its answer must clear a margin.
"""

from dataclasses import dataclass, field, replace

from kbcrawler.retrieval.expectations import Expectation, expectation_of
from kbcrawler.retrieval.intents import Intent, Phrasebook, bare
from kbcrawler.retrieval.questions import MAX_QUESTION
from kbcrawler.retrieval.wanted import Wanted
from kbcrawler.text.sentences import ends_sentence, is_question, sentences
from kbcrawler.text.words import is_stop_word, search_words, share_of_name, word_count

# The extra log-odds that an answer needs if the message is not one well-formed question. The reader
# may match a story instead of the question, or a complaint about a room with its description.
_FOR_SENTENCES = 0.8
# A message with no closing mark needs more: it is often keywords, or sentences run together.
FOR_INFORMAL = 1.8
# Up to so many words are taken as keywords, and not as a statement.
_KEYWORDS = 3
# A follow-up with more topic words than this can be searched for as it is.
_FRAGMENT_WORDS = 3
# So many words may qualify a common question, as in "opening hours on Boxing Day".
_QUALIFIER_WORDS = 3
_QUALIFIED = (Intent.HOURS, Intent.PHONE, Intent.EMAIL)


@dataclass(frozen=True)
class Query:
    """A question, what its answer must hold, and how sure that must be.

    `qualifiers` are the words that set it apart from a common question, such as a holiday's name.
    Unless it `is_clear` what is asked, no quotation can be the answer.
    """

    question: str = ""
    expected: Expectation = field(default_factory=Expectation)
    margin: float = 0
    qualifiers: tuple[str, ...] = ()
    is_clear: bool = True

    def is_covered_by(self, text: str) -> bool:
        """Tell whether a text has each qualifier. No synonym will do: it may be another holiday."""
        return all(share_of_name(bare(word), bare(text)) for word in self.qualifiers)

    @property
    def text(self) -> str:
        """The question, after the words that it takes from earlier ones."""
        question, expected = self.question, self.expected
        if question[-1].isalnum() and word_count(question) > 1:
            question += "?"
        missing = [x for x in (expected.phrase, *expected.earlier) if bare(x) not in bare(question)]
        return (f"{' '.join(missing)}: {question}" if missing else question)[-MAX_QUESTION:]


def query_of(question: str, book: Phrasebook, before: Query) -> Query:
    """Read a question, together with the query `before` it."""
    query = _read(question, book, before)
    return replace(query, qualifiers=_qualifiers(query, book))


def _read(question: str, book: Phrasebook, before: Query) -> Query:
    expected = expectation_of(question, book, before.expected)
    opening, rest = book.split_opening(question, "follow_up", "supposing")
    is_supposed = book.starts("supposing", question)
    is_fragment = is_supposed or (opening and not (book.starts_question(rest) or book.asks(rest)))
    has_topic = not all(word.isdecimal() for word in expected.topic)
    is_short = len(expected.topic) <= _FRAGMENT_WORDS
    if is_fragment and is_short and (before.question or not has_topic):
        return _completed(Query(question, expected), "" if is_supposed else rest, book, before)
    is_about_it = word_count(question) <= _KEYWORDS and book.starts("it_is", question)
    if before.question and is_about_it and has_topic and not expected.earlier:  # "É pago?"
        return _completed(Query(question, expected), "", book, before)
    words = search_words(question)
    if not before.question and len(words) < _KEYWORDS and all(map(is_stop_word, words)):  # "Why?"
        return Query(question, expected, is_clear=False)
    is_wish = bool(book.find("wish", book.spelled_out(question)))
    is_punctuated = is_question(question) or (is_wish and ends_sentence(question))
    if is_punctuated and not question[0].islower() and len(sentences(question)) == 1:
        return Query(question, expected)
    if book.starts(Intent.OFFER, question) and len(expected.topic) <= _FRAGMENT_WORDS:
        expected = replace(expected, is_named=True)
    is_closed = word_count(question) > _KEYWORDS and ends_sentence(question)
    return Query(question, expected, _FOR_SENTENCES if is_closed else FOR_INFORMAL)


def _qualifiers(query: Query, book: Phrasebook) -> tuple[str, ...]:
    """Return the few topic words beside a request for hours or for a contact detail."""
    expected = query.expected
    for request in book.requests(f"{expected.phrase} {query.question}"):
        if request.intent in _QUALIFIED:
            rest = "".join(request.rest)
            words = tuple(x for x in expected.topic if bare(x).replace(" ", "") in rest)
            words = tuple(x for x in words if x.isalpha() and (len(x) > 2 or not x.isascii()))
            return words if len(words) <= _QUALIFIER_WORDS else ()
    return ()


def _completed(fragment: Query, changed: str, book: Phrasebook, before: Query) -> Query:
    """Complete a follow-up such as "And for hip hop?", of which `changed` are the new words.

    If it is unclear what those replace, the answer must name both the old topic and the new.
    """
    named = tuple(word for word in fragment.expected.topic if not word.isdecimal())
    if not named and changed and fragment.expected.wanted is Wanted.TIME:  # "And on Sunday?"
        return fragment
    # A number is taken only in the place of another, as in "for 4" and then "and for 6?".
    new = named or fragment.expected.topic * any(map(str.isdecimal, before.expected.topic))
    if new and (question := _restated(changed, new, book, before)):
        expected = expectation_of(question, book, Expectation())
        return Query(question, replace(expected, earlier=new), FOR_INFORMAL)
    if not named:  # "What if she does 2?"
        return Query(fragment.question, before.expected, is_clear=False)
    earlier = before.expected.earlier or before.expected.topic
    expected = replace(fragment.expected, earlier=earlier[:_FRAGMENT_WORDS], is_named=True)
    return Query(fragment.question, expected, FOR_INFORMAL)


def _restated(changed: str, named: tuple[str, ...], book: Phrasebook, before: Query) -> str:
    """Put new words in the last question: after a preposition, or for its only topic."""
    words = before.question.rstrip("?？ ").split()
    preposition, _ = book.split_opening(changed, "preposition")
    topic = before.expected.topic
    if not changed or not set(before.expected.earlier) <= set(topic):
        return ""
    if preposition:
        places = [n for n, word in enumerate(words) if bare(word) == bare(preposition)]
        return " ".join([*words[: places[-1]], changed]) if places else ""
    places = [n for n, word in enumerate(words) if set(topic) & set(search_words(word))]
    if places and len(topic) <= len(named) and places[-1] - places[0] < len(topic):
        return " ".join([*words[: places[0]], *named, *words[places[-1] + 1 :]])
    # "What do I wear for tango?", and then "And ballet?".
    is_object = len(words) > 2 and book.find("preposition", bare(words[-2])) and len(named) == 1
    is_day = book.find("day", book.spelled_out(changed))
    return " ".join([*words[:-1], *named]) if is_object and not is_day else ""
