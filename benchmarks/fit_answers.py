"""Fit the regressions that decide with no reader, and judge them leave-one-site-out.

    python benchmarks/fit_answers.py LABELS KBS [LABELS KBS ...] [--write]

LABELS holds a SITE.json for each knowledge base KBS/SITE:
{"questions": [{"q": ..., "evidence": "words of the answer"}], "unanswerable": [...]}.
The unanswerable questions should be on the site's own topics, and use its words no more than the
others do. Otherwise the fit learns that a close match is a bad sign.
"""

import argparse
import json
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np
from fitting import Prior, fit_logistic

from kbcrawler import KnowledgeBase
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.answerability import Regression, judge, regression_name, regressions
from kbcrawler.retrieval.answers import quoted_answer, quotes
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.passages import plain
from kbcrawler.retrieval.queries import Query, query_of
from kbcrawler.retrieval.ranking import Ranking, Scorer, unscored
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import current
from kbcrawler.text.lexicon import base_language
from kbcrawler.text.normalize import fold

# Each regression's signals, and the share that it is set to decline of the unanswerable questions
# for which a passage of the expected kind is found. The others are declined anyway.
COMMON = ["unknown_name", "no_price", "scrap"]
RERANKED = ["lead", "reranker", "strangeness", *COMMON]
REGRESSIONS = {
    "english": (["missing_word", *RERANKED], 0.6),
    "multilingual": (RERANKED, 0.6),
    "unreranked": (["strength", "strangeness", "missing_word", *COMMON], 0.6),
    "keywords": (["strength", "unknown_word", *COMMON], 0.6),
}
# The settings under which each question is ranked.
SETTINGS = [{}, {"KB_RERANK_MODEL": "none"}, {"KB_EMBEDDING_MODEL": "none"}]
# The mean and spread of each weight before fitting. Few labelled questions have a name or a word
# that the site lacks, so the labels alone say little about such signals.
PRIOR = {
    "reader": (1, 0.3),
    "behind": (-4, 1),
    "unfit": (-1, 0.5),
    "lead": (4, 1.2),
    "strength": (4, 2),
    "reranker": (0.05, 0.03),
    "unknown_name": (-1.5, 0.5),
    "unknown_word": (-1, 0.5),
    "strangeness": (-3, 0.6),
    "missing_word": (-1.5, 0.6),
    "no_price": (-2, 1),
    "scrap": (-2, 0.5),
    "bias": (0, 10),
}


@dataclass
class Question:
    """A ranked question. `evidence` is None if the site does not answer it."""

    site: str
    language: str
    evidence: str | None
    ranking: Ranking

    def __post_init__(self) -> None:
        book = next(phrasebooks(self.language))
        query = query_of(self.ranking.question, book, Query())
        self.expected, self.margin = query.expected, query.margin
        fits = partial(self.expected.is_met, self.ranking)
        verdict = judge(self.ranking, self.expected)
        self.signals = {} if np.isinf(verdict.confidence) else verdict.signals
        likeliest = sorted(verdict.matches, key=lambda match: not fits(match))
        self.is_found = any(self.is_in(x.quote) for x in quotes(likeliest)[:1])

    def is_in(self, markdown: str) -> bool:
        """Tell whether a text holds the evidence."""
        evidence = fold(self.evidence or "").replace(" ", "")
        return bool(evidence) and evidence in fold(plain(markdown)).replace(" ", "")


def remembered(score: Scorer) -> Scorer:
    """Wrap a model so that it reads nothing twice."""
    cached = cache(score)
    return lambda question, texts: cached(question, tuple(texts))


def read_labels(file: Path) -> list[tuple[str, str | None]]:
    """Return a site's questions, each with its evidence, or None if the site does not settle it."""
    labelled = json.loads(file.read_text("utf-8"))
    asked = [(x["q"], x["evidence"]) for x in labelled["questions"]]
    return asked + [(question, None) for question in labelled["unanswerable"]]


def ranked(labels: Path, folder: Path) -> list[Question]:
    """Rank a site's questions, under each of the settings."""
    asked = read_labels(labels)
    with KnowledgeBase.open(folder) as kb:
        language = base_language(current(kb.store).main_language()) or "en"
        searchers = [Searcher(current(kb.store), Models(settings)) for settings in SETTINGS]
        rankings = [
            (s.rank(q, thorough=True), evidence) for s in searchers for q, evidence in asked
        ]
    return [
        Question(
            labels.stem,
            language,
            evidence,
            replace(x, rerank=remembered(x.rerank), read=unscored),
        )
        for x, evidence in rankings
    ]


def fit(questions: list[Question], names: list[str], declines: float) -> Regression:
    """Fit a logistic regression that tells found evidence from an unanswerable question.

    An answerable question whose evidence is not first is left out: that passage may answer it too.
    """
    usable = [q for q in questions if q.signals and (q.is_found or q.evidence is None)]
    rows = np.array([[q.signals[name] for name in names] for q in usable])
    is_found = np.array([q.is_found for q in usable])
    x = np.column_stack([rows, np.ones(len(rows))])
    prior = Prior(*np.array([PRIOR[name] for name in [*names, "bias"]]).T)
    weights = fit_logistic(x, is_found, prior)[:-1].round(3)
    threshold = float(np.quantile(rows[~is_found] @ weights, declines))
    return Regression(dict(zip(names, weights.tolist(), strict=True)), -round(threshold, 3))


def measure(questions: list[Question]) -> dict[str, float]:
    """Score the replies to one site's questions."""
    scores: dict[str, list[bool]] = {
        "answers": [],
        "first": [],
        "in answer": [],
        "shown": [],
        "declines": [],
    }
    for question in questions:
        reply = quoted_answer(question.ranking, question.expected, question.margin)
        if question.evidence is None:
            scores["declines"].append(not reply.answered)
            continue
        holds = [question.is_in(x.quote) for x in reply.citations or reply.related]
        scores["answers"].append(reply.answered)
        scores["first"].append(reply.answered and holds[0])
        scores["in answer"].append(question.is_in(reply.answer))
        scores["shown"].append(any(holds))
    return {name: 100 * float(np.mean(values)) for name, values in scores.items()}


def left_out(name: str, questions: list[Question]) -> dict[str, dict[str, float]]:
    """Score each site with a regression that was fitted on the others."""
    scores = {}
    for site in dict.fromkeys(question.site for question in questions):
        regressions()[name] = fit([q for q in questions if q.site != site], *REGRESSIONS[name])
        scores[site] = measure([q for q in questions if q.site == site])
    return scores


def write_regressions() -> None:
    """Replace answerability.json with the regressions as they are now."""
    text = msgspec.json.format(msgspec.json.encode(regressions())) + b"\n"
    Path(str(files("kbcrawler.retrieval") / "answerability.json")).write_bytes(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="LABELS KBS")
    parser.add_argument("--write", action="store_true", help="replace answerability.json")
    args = parser.parse_args()
    questions = [
        question
        for labels, kbs in zip(args.folders[::2], args.folders[1::2], strict=True)
        for file in sorted(labels.glob("*.json"))
        if (kbs / file.stem).is_dir()
        for question in ranked(file, kbs / file.stem)
    ]
    for name in REGRESSIONS:
        if own := [q for q in questions if regression_name(q.ranking, []) == name]:
            sites = list(left_out(name, own).values())
            means = {key: round(float(np.mean([x[key] for x in sites])), 1) for key in sites[0]}
            regressions()[name] = fit(own, *REGRESSIONS[name])
            print(f"{name}, {len(sites)} sites: {means}\n  {regressions()[name]}")
    if args.write:
        write_regressions()


if __name__ == "__main__":
    main()
