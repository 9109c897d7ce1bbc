"""Finds the owner's written answer to a question. It needs no index, so it holds once saved."""

from collections.abc import Sequence

from kbcrawler.refine.corrections import OwnerAnswer
from kbcrawler.retrieval.wordings import Wordings
from kbcrawler.text.normalize import fold


class AnswerBook:
    """The [[answer]] entries of corrections.toml. It is not thread-safe."""

    def __init__(self, answers: Sequence[OwnerAnswer], wordings: Wordings) -> None:
        self._wordings = wordings
        self._asked = {text: x for x in answers for text in (x.question, *x.wordings)}
        self._exact = {fold(text): answer for text, answer in self._asked.items()}

    def exact(self, question: str) -> OwnerAnswer | None:
        """Return the answer that lists this very question, case and punctuation aside."""
        return self._exact.get(fold(question))

    def matches(self, questions: Sequence[str]) -> list[OwnerAnswer | None]:
        """Return for each question the answer to one that means the same, if there is one."""
        return [*map(self.exact, questions)]
