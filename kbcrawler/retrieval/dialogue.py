"""Replies to a visitor's message: small talk, facts, or a search for each of its questions."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from babel import Locale

from kbcrawler.company.facts import Fact
from kbcrawler.company.rendering.markup import inline, link
from kbcrawler.retrieval.answers import QUOTES
from kbcrawler.retrieval.fact_answers import FactBook
from kbcrawler.retrieval.history import Turn, awaits_reply, topical_turns
from kbcrawler.retrieval.intents import Intent, Request, phrasebooks
from kbcrawler.retrieval.messages import CLAUSE_END, FEWEST_CLAUSE_WORDS, Splitter
from kbcrawler.retrieval.owner_answers import AnswerBook, as_answer
from kbcrawler.retrieval.queries import FOR_INFORMAL, Query, query_of
from kbcrawler.retrieval.results import Answer, AnswerKind, Citation
from kbcrawler.retrieval.spelling import corrected
from kbcrawler.retrieval.wanted import Wanted
from kbcrawler.text.language_detection import detect_language
from kbcrawler.text.lexicon import languages, lexicon_for
from kbcrawler.text.money import has_money
from kbcrawler.text.sentences import is_question
from kbcrawler.text.words import search_words, word_count

# A question this short shows its language. Other short texts, such as "pain au chocolat", do not.
_FEWEST_QUESTION_WORDS = 2
# No common question has more characters, or more clauses after it. Both bound the time taken.
_LONGEST_RECOGNISED, _LAST_CLAUSES = 160, 3
_SMALL_TALK: dict[Intent, tuple[AnswerKind, str]] = {
    Intent.GREETING: ("greeting", "reply_greeting"),
    Intent.THANKS: ("thanks", "reply_thanks"),
    Intent.ACKNOWLEDGEMENT: ("thanks", "reply_acknowledgement"),
}
_CONTACT_LABELS = {"phone": "label_phone", "email": "label_email", "page": "label_contact_page"}
_MARK = re.compile(r"(?<!\S)\[(\d+)\](?!\()")


@dataclass(frozen=True)
class Dialogue:
    """Replies for one version of a site.

    `look_up` answers one question, after some turns, by a search. `site_uses` tells whether some
    words share a passage, and `site_words` lists its commonest ones. `paraphrased` tells which
    example question a text rewords. `written` has the owner's answers, which go before all others.
    """

    facts: FactBook
    look_up: Callable[[Query, list[Turn]], Answer]
    site_uses: Callable[[str], bool]
    site_words: Callable[[], Collection[str]]
    paraphrased: Callable[[str], Intent | None]
    written: AnswerBook
    site_languages: Callable[[], list[str]]

    def reply(self, message: str, turns: list[Turn]) -> Answer:
        """Reply to a message. A reply that leaves a question open has the site's contacts."""
        if written := self.written.exact(message):
            return as_answer(written, self.facts.language)
        if answer := self._small_talk(message, turns):
            return answer
        said = [turn["content"] for turn in turns if turn["role"] == "user"]
        # A short message does not show its own language.
        is_short = word_count(message) < FEWEST_CLAUSE_WORDS
        language = self._language(" ".join([*said[-1:] * is_short, message]))
        turns = [
            Turn(role="user", content=self._mended(x["content"], language))
            if x["role"] == "user"
            else x
            for x in turns
        ]
        questions = self._splitter.questions(self._mended(message, language))
        answers = []
        for question in questions:
            answers.append(self._answer(question, turns, language))
            turns = [*turns, Turn(role="user", content=question)]
        answer = _joined(questions, answers)
        if all(part.answered for part in answers):
            return answer
        return self._with_contacts(answer)

    def _small_talk(self, message: str, turns: list[Turn]) -> Answer | None:
        if not search_words(message) and not is_question(message):  # an emoji
            return self._chat(Intent.ACKNOWLEDGEMENT, self.facts.language)
        for book in phrasebooks(self.facts.language):
            intent = book.small_talk(message)
            # A "yes" to another bot's question goes on with its topic.
            if intent is Intent.ACKNOWLEDGEMENT and awaits_reply(topical_turns(turns)):
                return None
            if intent:
                return self._chat(intent, book.language)
        return None

    def _chat(self, intent: Intent, language: str) -> Answer:
        kind, phrase = _SMALL_TALK[intent]
        text = lexicon_for(language).phrase(phrase, company=inline(self.facts.company))
        return Answer(answered=True, answer=text, kind=kind, language=language)

    @property
    def _splitter(self) -> Splitter:
        return Splitter(self.facts.language, lambda x: bool(self._recognised(x)), self.site_uses)

    def _mended(self, text: str, language: str) -> str:
        """Write out short forms, unless the site itself uses them, and correct typing errors."""
        book = next(phrasebooks(language))
        words = book.words if book.language == language else set()
        if words:
            text = book.written_out(text, self.site_uses)
        vocabulary = words.union(self.site_words())
        return corrected(text, language, lambda x: x in words or self.site_uses(x), vocabulary)

    def _recognised(self, text: str, before: Request | None = None) -> Request | None:
        """Return the request that a text makes, or that it goes on with, as "and on Sunday?"."""
        if len(text) > _LONGEST_RECOGNISED:
            return None
        books = list(phrasebooks(*[before.language] if before else [], self.facts.language))
        requests = [request for book in books for request in book.requests(text)]
        if before and before.intent is not Intent.HANDOFF and books[0].has_content(text):
            requests.append(books[0].read_as(before.intent, text))
        facts = self.facts
        return next((r for r in requests if not facts.unexplained(r) or facts.matching(r)), None)

    def _answer(self, question: str, turns: list[Turn], language: str) -> Answer:
        """Answer one question of a message, from the facts if they settle it."""
        request, said = None, [turn["content"] for turn in turns if turn["role"] == "user"]
        for text in [*said, question]:
            request = self._recognised(text, request)
        # "This is no help, I want a person" asks for one, whatever else it says.
        clauses = filter(None, map(self._recognised, CLAUSE_END.split(question)[-_LAST_CLAUSES:]))
        request = request or next((r for r in clauses if r.intent is Intent.HANDOFF), None)
        language = request.language if request else language
        if not request and (intent := self.paraphrased(question)):
            request = Request(intent, language)
        if request and request.intent in _SMALL_TALK:
            return self._chat(request.intent, language)
        if request and request.intent is Intent.HANDOFF:
            return Answer(answered=False, answer="", kind="handoff", language=language)
        if written := self.written.find(question, or_decline=False):
            return as_answer(written, language)
        query = self._query(question, turns, language)
        if facts := self._facts_for(request, query):
            return self.facts.answer(facts, language)
        if next(phrasebooks(language)).needs_staff(question):
            return Answer(answered=False, answer="", kind="handoff", language=language)
        answer = self._searched(query, turns)
        if not answer.answered and (written := self.written.find(question, or_decline=True)):
            return replace(as_answer(written, language), tokens=answer.tokens)
        answer.language = answer.language if answer.model and answer.language else language
        if not answer.answered and query.expected.wanted is Wanted.CONTACT:
            return replace(answer, answer="", kind="handoff")  # a person takes the booking
        return answer if answer.answered else self._declined(answer, query)

    def _query(self, question: str, turns: list[Turn], language: str) -> Query:
        """Read a question together with those before it."""
        book, query = next(phrasebooks(language)), Query()
        if book.language != language:  # its words for "how much" and "the" are not known
            return Query(question)
        for turn in topical_turns(turns):
            if turn["role"] == "user":
                query = query_of(self._splitter.without_opening(turn["content"]), book, query)
        query = query_of(question, book, query)
        is_foreign = language not in (self.facts.language, *self.site_languages())
        return replace(query, margin=FOR_INFORMAL) if is_foreign else query

    def _searched(self, query: Query, turns: list[Turn]) -> Answer:
        """Answer by a search, unless the quotation lacks the very thing or person asked for."""
        answer = self.look_up(query, [] if query.expected.earlier else turns)
        if not answer.answered or answer.model:
            return answer
        first = answer.citations[0]
        requests = next(phrasebooks(query.expected.language)).requests(query.question)
        if (
            query.is_clear
            and query.is_covered_by(f"{first.path} {first.quote}")
            and not self.facts.leaves_unnamed(requests, answer.answer)
            and not self.facts.is_only_in_name(query.expected.topic, answer.answer)
        ):
            return self._with_price_list(answer, query)
        return replace(answer, answered=False, citations=[], related=answer.citations)

    def _with_price_list(self, answer: Answer, query: Query) -> Answer:
        """Add the other rows to a quoted price, if the question did not choose among them."""
        expected = query.expected
        if expected.wanted is not Wanted.SUM:
            return answer
        heading = answer.citations[0].path.rpartition(" > ")[2]
        quoted, topic = f"{heading} {answer.answer}", expected.earlier + expected.topic
        if not (rows := self.facts.list_behind(quoted, topic)):
            return answer
        return _joined([query.question] * 2, [answer, self.facts.answer(rows, expected.language)])

    def _declined(self, answer: Answer, query: Query) -> Answer:
        """Word a decline, unless the facts settle the question without the words before it."""
        question, language, related = query.question, answer.language, answer.related
        if query.expected.wanted is Wanted.SUM and not any(has_money(x.quote) for x in related):
            # The price list may have the thing under another name.
            prices = self.facts.matching(Request(Intent.PRICES, language))
            listed = self.facts.answer(prices, language).citations[:1]
            related = [*related[: QUOTES - len(listed)], *listed]
        request = self._recognised(CLAUSE_END.split(question)[-1])
        if request and (facts := self.facts.matching(request)):
            found = self.facts.answer(facts, language)
            # The words before may name a holiday, or the thing whose price is asked for.
            if request.intent not in (Intent.HOURS, Intent.PRICE, Intent.PERSON, Intent.OFFER):
                return replace(found, tokens=answer.tokens, notice=answer.notice)
            related = [*found.citations[:1], *related][: max(len(related), 1)]
        if any(book.asks_for_person(question) for book in phrasebooks(self.facts.language)):
            return replace(answer, answer="", kind="handoff", related=[])
        lexicon, own = lexicon_for(language), self.facts.language
        text = lexicon.phrase("declined_partial" if answer.partial else "declined")
        if not answer.model and language not in (own, *self.site_languages()):
            names = Locale.parse(language if language in languages() else "en").languages
            text = lexicon.phrase("reply_language", language=names.get(own, own))
        return replace(answer, answer=text, related=related)

    def _facts_for(self, request: Request | None, query: Query) -> list[Fact]:
        """Return the facts that settle a question, or the price of the thing that it is about."""
        if not query.is_clear:
            return []
        facts, expected = self.facts.matching(request) if request else [], query.expected
        things = (*expected.earlier, *expected.topic)
        if not facts and expected.is_named and not expected.wanted and not expected.earlier:
            return self.facts.matching(Request(Intent.OFFER, expected.language, things))
        if expected.wanted is Wanted.SUM and not things:
            is_general = next(phrasebooks(expected.language)).asks_only_price(query.question)
            everything = Request(Intent.PRICES, expected.language)
            return facts or (self.facts.matching(everything) if is_general else [])
        is_list = request and request.intent is Intent.PRICES
        if expected.wanted is not Wanted.SUM or (facts and (expected.topic or is_list)):
            return facts
        prices = self.facts.matching(Request(Intent.PRICE, expected.language, things))
        if prices or expected.topic:
            return prices
        return self.facts.prices_named_in(" ".join(expected.earlier))

    def _language(self, message: str) -> str:
        """Return a message's language, or the site's if there is doubt.

        The detector errs on short texts, so a language that the site lacks needs more: most of the
        words must be new to the site, and the message must not start as its questions do.
        """
        own = self.facts.language
        spoken = [own, *self.site_languages()]
        book = next(phrasebooks(*spoken))
        if book.language in spoken and book.starts("next_question", message):
            return book.language
        for other in phrasebooks(*spoken):
            if other.starts_question(message, _FEWEST_QUESTION_WORDS):
                return other.language
        language = detect_language(message, own) or own
        if self._splitter.starts_question(message):
            language = detect_language(message, own, _FEWEST_QUESTION_WORDS) or own
        if language in spoken:
            return language
        words = set(search_words(message))
        return language if 2 * sum(map(self.site_uses, words)) < len(words) else own

    def _with_contacts(self, answer: Answer) -> Answer:
        lexicon, contacts = lexicon_for(answer.language), self.facts.contacts()
        wants_person = answer.kind == "handoff"
        if contacts:
            phrase = "reply_handoff" if wants_person else "reply_contacts"
            lead = lexicon.phrase(phrase, company=inline(self.facts.company))
        else:
            lead = lexicon.phrase("reply_no_contacts") if wants_person else ""
        listed = "\n".join(
            f"- {lexicon.phrase(_CONTACT_LABELS[c.kind])}: {link(c.value)}" for c in contacts
        )
        text = "\n\n".join(filter(None, (answer.answer, lead, listed)))
        return replace(answer, answer=text, contacts=contacts)


def _joined(questions: list[str], answers: list[Answer]) -> Answer:
    """Join the answers to a message's questions, with one list of citations."""
    if len(answers) == 1:
        return answers[0]
    citations: list[Citation] = []
    blocks, quoted = [], set()
    is_answered = any(answer.answered for answer in answers)
    for question, answer in zip(questions, answers, strict=True):
        quotation = "".join(x for x in answer.answer.split("\n") if x.startswith(">"))
        if quotation and quotation in quoted:  # one passage settles both questions
            continue
        quoted.add(quotation)
        text = _renumbered(answer, citations)
        if text and is_answered and not answer.answered:
            lexicon = lexicon_for(answer.language)
            asked = lexicon.phrase("quotation", text=inline(question))
            text = lexicon.phrase("reply_unsettled", question=asked, reply=text)
        blocks.append(text)
    related = [citation for answer in answers for citation in answer.related]
    return Answer(
        answered=is_answered,
        answer="\n\n".join(dict.fromkeys(filter(None, blocks))),
        citations=citations,
        model=next((answer.model for answer in answers if answer.model), None),
        related=[c for n, c in enumerate(related) if c not in (*citations, *related[:n])],
        kind="handoff" if any(answer.kind == "handoff" for answer in answers) else "question",
        language=answers[0].language,
        notice=next((answer.notice for answer in answers if answer.notice), None),
        partial=any(answer.partial for answer in answers),
        tokens=sum(answer.tokens for answer in answers),
    )


def _renumbered(answer: Answer, citations: list[Citation]) -> str:
    """Add an answer's citations to `citations`, and return its text with marks that count there."""
    citations += [citation for citation in answer.citations if citation not in citations]
    numbers = {str(n): citations.index(c) + 1 for n, c in enumerate(answer.citations, 1)}
    return "\n".join(
        line if line.startswith(">") else _MARK.sub(lambda m: f"[{numbers.get(m[1], m[1])}]", line)
        for line in answer.answer.split("\n")
    )
