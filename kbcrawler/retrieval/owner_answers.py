"""Finds the owner's written answer to a question. It needs no index, so it holds once saved."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kbcrawler.company.facts import Fact, Kind
from kbcrawler.company.rendering.markup import inline, paragraphs
from kbcrawler.config.corrections import corrections_stamp, load_corrections
from kbcrawler.errors import KbError
from kbcrawler.providers.bert import ModelUnavailable
from kbcrawler.providers.search_models import Models
from kbcrawler.refine.corrections import OwnerAnswer
from kbcrawler.retrieval.answers import cite_owner
from kbcrawler.retrieval.results import Answer
from kbcrawler.retrieval.wordings import Wordings
from kbcrawler.store.database import now
from kbcrawler.terminal import warn
from kbcrawler.text.lexicon import lexicon_for
from kbcrawler.text.normalize import fold

# Below this closeness, no rewording was found to ask the same, so no reader need look.
_RELATED = 0.4
# How many answers the reader looks at for one question, since it is slow.
_READ = 2
# The reader's log-odds from which an answer is given in place of a search, or of a decline.
_READER_SURE, _READER_LIKELY = 1.5, 0.3


class AnswerBook:
    """The [[answer]] entries of corrections.toml, and the wordings that each answers."""

    def __init__(self, answers: Sequence[OwnerAnswer], wordings: Wordings) -> None:
        self._wordings = wordings
        self._asked = [(text, x) for x in answers for text in (x.question, *x.wordings)]
        self._exact = {fold(text): answer for text, answer in self._asked}

    def exact(self, question: str) -> OwnerAnswer | None:
        """Return the answer that lists this very question, case and punctuation aside."""
        return self._exact.get(fold(question))

    def _closest(self, questions: Sequence[str]) -> list[list[tuple[float, str, OwnerAnswer]]]:
        """List for each question the related wordings with their answers, the closest first."""
        if not (self._asked and questions):
            return [[] for _ in questions]
        known = self._wordings.vectors([text for text, _ in self._asked])
        return [
            [
                (float(row[n]), *self._asked[n])
                for n in map(int, (-row).argsort())
                if row[n] >= _RELATED
            ]
            for row in self._wordings.vectors(questions) @ known.T
        ]

    def certain(self, questions: Sequence[str]) -> list[OwnerAnswer | None]:
        """Return for each question the answer to one that is beyond doubt the same, if any."""
        return [
            self.exact(question)
            or next((x for n, text, x in close if self._wordings.is_same(question, text, n)), None)
            for question, close in zip(questions, self._closest(questions), strict=True)
        ]

    def find(self, question: str, *, or_decline: bool) -> OwnerAnswer | None:
        """Find the answer to a question. Less is asked of it if the other choice is to decline."""
        if found := self.certain([question])[0]:
            return found
        wordings, (close,) = self._wordings, self._closest([question])
        if not or_decline:
            # The site answers "When are you open?" better than a note on Christmas Day does.
            close = [x for x in close if not wordings.stems(question) < wordings.stems(x[1])]
        answers = list(dict.fromkeys(answer for _, _, answer in close))[:_READ]
        with suppress(ModelUnavailable):
            if answers and (reader := wordings.reader()):
                scores = reader.score(question, [f"{x.question} {x.text}" for x in answers])
                is_answer = scores.max() >= (_READER_LIKELY if or_decline else _READER_SURE)
                return answers[scores.argmax()] if is_answer else None
        alike = (x for n, text, x in close if wordings.is_alike(question, text, n))
        return next(alike, None) if or_decline else None


class OwnerAnswers:
    """Follows a knowledge base's corrections.toml, and answers from it."""

    def __init__(self, folder: Path, models: Models) -> None:
        self._folder, self._models = folder, models
        self._stamp: object = None
        self._answers: Sequence[OwnerAnswer] = ()

    def book(self, language: str) -> AnswerBook:
        """Return today's answers, or while the file has a mistake, the last ones that were read."""
        if (stamp := corrections_stamp(self._folder)) != self._stamp:
            try:
                self._answers = load_corrections(self._folder).answers
            except KbError as error:
                warn(f"Warning: {error}")
            self._stamp = stamp
        return AnswerBook(self._answers, Wordings(language, self._models))


def as_answer(written: OwnerAnswer, language: str) -> Answer:
    """Word the owner's answer under its own question, so that a visitor sees what it is for."""
    cited = cite_owner(written.text, now(), lexicon_for(language))
    text = "\n".join(row.text for row in paragraphs(written.text, Fact(Kind.FAQ)))
    answer = f"**{inline(written.question)}**\n\n{text}\n\n[1]"
    return Answer(answered=True, answer=answer, citations=[cited], language=language)
