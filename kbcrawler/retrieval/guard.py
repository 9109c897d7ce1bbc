"""The refresh guard's check that search still finds what the user's questions expect."""

from pathlib import Path

from kbcrawler.providers.search_models import OFF, Models
from kbcrawler.retrieval.evaluation import Evaluation, compare, evaluate
from kbcrawler.retrieval.questions import Question, read_questions
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import Version

_NAMED = 3


def evaluate_alike(versions: list[Version], questions: list[Question]) -> list[Evaluation]:
    """If a model fails on the way, all are measured by keywords, so that they can be compared."""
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
    """Why the candidate must not be published, if search gets clearly worse with it."""
    before, after = evaluate_alike([published, candidate], read_questions(questions_file))
    if not compare(before, after).clearly_worse:
        return None
    pairs = zip(before.questions, after.questions, strict=True)
    missed = [f'"{old.question}"' for old, new in pairs if old.found and not new.found]
    more = f" and {len(missed) - _NAMED} more" if len(missed) > _NAMED else ""
    return (
        f"Search would find the expected result for {after.found} of the {after.total} questions "
        f"in {questions_file}, where version {published.number} finds {before.found}. "
        f"No longer found: {', '.join(missed[:_NAMED])}{more}."
    )
