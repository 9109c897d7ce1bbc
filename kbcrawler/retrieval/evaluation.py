"""Measures search against the user's test questions, for `eval` and for the refresh guard."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from kbcrawler.providers.search_models import OFF, Models
from kbcrawler.retrieval.questions import Question, read_questions
from kbcrawler.retrieval.results import Answer
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import Version
from kbcrawler.text.markdown import plain_text
from kbcrawler.text.normalize import fold, has_phrase
from kbcrawler.text.words import paired_run_pattern

# A question counts as found within this rank, which is the number of results that search returns.
TOP = 4
# A question counts as lost only beyond this rank, since small edits shift ranks a little.
DEPTH = 10
_ORIGIN = re.compile(r"^(?:https?://)?(?:www\.)?")
_INDEX_PAGE = re.compile(r"(?:/index)?\.(?:html?|php)$")

# How many lost questions a message lists, so that it stays readable.
_QUESTIONS_LISTED = 3
# Search is clearly worse if it loses one in so many of the questions that it found before. Each
# share has a minimum count, so that one changed price does not stop a refresh.
_LOST_ONE_IN, _FEWEST_LOST = 10, 2
# In a very short list, a single lost question is enough.
_SHORT_LIST_LOST_ONE_IN = 2
# Leaving the top results is weaker evidence than being lost, so it takes more questions.
_SLIPPED_ONE_IN, _FEWEST_SLIPPED = 4, 3


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result for one question. `rank` is that of the first expected hit, if within `DEPTH`."""

    question: str
    rank: int | None
    top_source: str | None

    @property
    def found(self) -> bool:
        """Tell whether the expected result is among the top ones."""
        return self.rank is not None and self.rank <= TOP


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The scores of one version on a set of questions."""

    version: int
    method: str
    found: int
    total: int
    mean_reciprocal_rank: float
    questions: list[Outcome]


@dataclass(frozen=True, slots=True)
class Comparison:
    """The questions that one version lost or gained against another."""

    lost: list[str]
    gained: list[str]
    clearly_worse: bool


@dataclass(frozen=True, slots=True)
class AnswerOutcome:
    """What `ask` made of a question. A "different" answer lacks the expected page or text."""

    question: str
    result: Literal["expected", "different", "declined"]
    answer: str


def judge_answer(question: Question, answer: Answer) -> AnswerOutcome:
    """Tell whether an answer cites the expected page, and has the expected text."""
    if not answer.answered:
        return AnswerOutcome(question.text, "declined", answer.answer)
    is_expected = any(
        _is_expected([cited.source], f"{answer.answer}\n{cited.quote}", question)
        for cited in answer.citations
    )
    return AnswerOutcome(question.text, "expected" if is_expected else "different", answer.answer)


def evaluate(searcher: Searcher, questions: list[Question]) -> Evaluation:
    """Search for each question, and record the rank of its expected result."""
    outcomes = []
    methods: set[str] = set()
    for question in questions:
        hits = searcher.search(question.text, DEPTH)
        ranks = (
            n
            for n, hit in enumerate(hits, 1)
            if _is_expected([hit.source, *hit.also_in], hit.content, question)
        )
        outcomes.append(Outcome(question.text, next(ranks, None), hits[0].source if hits else None))
        methods.update(hit.method for hit in hits)
    return Evaluation(
        version=searcher.version.number,
        method=" and ".join(sorted(methods)) or "keywords",
        found=sum(outcome.found for outcome in outcomes),
        total=len(outcomes),
        mean_reciprocal_rank=round(sum(1 / o.rank for o in outcomes if o.rank) / len(outcomes), 3),
        questions=outcomes,
    )


def compare(before: Evaluation, after: Evaluation) -> Comparison:
    """Compare two evaluations, and decide whether search got clearly worse.

    One lost question among many is not enough: an ordinary edit, such as a new price, does that.
    """
    pairs = list(zip(before.questions, after.questions, strict=True))
    lost = [old.question for old, new in pairs if old.found and new.rank is None]
    gained = [old.question for old, new in pairs if new.found and old.rank is None]
    slipped = before.found - after.found
    net = len(lost) - len(gained)
    worse = (
        net >= max(_FEWEST_LOST, before.found / _LOST_ONE_IN)
        or net >= max(1, before.found / _SHORT_LIST_LOST_ONE_IN)
        or slipped >= max(_FEWEST_SLIPPED, before.found / _SLIPPED_ONE_IN)
    )
    return Comparison(lost, gained, worse)


def _is_expected(sources: list[str], content: str, question: Question) -> bool:
    if question.page and not any(_is_page(source, question.page) for source in sources):
        return False
    text = fold(question.expected_text)
    # The second form has the targets of links too.
    forms = (fold(plain_text(content)), fold(content))
    return not text or any(
        text in f if paired_run_pattern().search(text) else has_phrase(f, text) for f in forms
    )


def _is_page(source: str, expected: str) -> bool:
    """Tell whether `source` is the expected page, given as a URL, without a scheme or as a path."""
    address, wanted = _bare(source), _bare(expected)
    path = address.partition("/")[2]
    relative = not expected.startswith("/") and address.endswith(f"/{wanted}")
    return relative or wanted in (address, path)


def _bare(address: str) -> str:
    address = _ORIGIN.sub("", unquote(address).lower())
    return _INDEX_PAGE.sub("", re.sub(r"#(?![!/]).*", "", address)).strip("/")


def evaluate_versions(versions: list[Version], questions: list[Question]) -> list[Evaluation]:
    """Evaluate several versions with the same search method, so that they can be compared.

    If a model fails on the way, all are measured by keywords.
    """
    models = Models()
    evaluations, degraded = [], False
    for version in versions:
        searcher = Searcher(version, models)
        evaluations.append(evaluate(searcher, questions))
        degraded |= searcher.degraded
    if degraded and len(versions) > 1:
        models = Models({"KB_EMBEDDING_MODEL": OFF})
        return [evaluate(Searcher(version, models), questions) for version in versions]
    return evaluations


def objection(candidate: Version, published: Version, questions_file: Path) -> str | None:
    """Return the reason to block a candidate if search gets clearly worse with it, or None."""
    before, after = evaluate_versions([published, candidate], read_questions(questions_file))
    if not compare(before, after).clearly_worse:
        return None
    pairs = zip(before.questions, after.questions, strict=True)
    missed = [f'"{old.question}"' for old, new in pairs if old.found and not new.found]
    more = f" and {len(missed) - _QUESTIONS_LISTED} more" if len(missed) > _QUESTIONS_LISTED else ""
    return (
        f"Search would find the expected result for {after.found} of the {after.total} questions "
        f"in {questions_file}, where version {published.number} finds {before.found}. "
        f"No longer found: {', '.join(missed[:_QUESTIONS_LISTED])}{more}."
    )
