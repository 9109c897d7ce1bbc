"""Fit the regressions that decide whether `ask` answers, and judge them leave-one-site-out.

    python benchmarks/fit_answers.py LABELS KBS [LABELS KBS ...] [--write]

LABELS holds a SITE.json for each knowledge base KBS/SITE:
{"questions": [{"q": ..., "evidence": "words of the answer"}], "unanswerable": [...]}.
The unanswerable questions should be on the site's own topics.
"""

import argparse
import json
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np

from kbcrawler import KnowledgeBase
from kbcrawler.providers.search_models import Models
from kbcrawler.retrieval.answerability import Regression, judge, regression_name, regressions
from kbcrawler.retrieval.answers import quoted_answer
from kbcrawler.retrieval.passages import plain
from kbcrawler.retrieval.ranking import Ranking, Scorer
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import current
from kbcrawler.text.normalize import fold

# Each regression's signals, and the share of unanswerable questions that it is set to decline.
SIGNALS = ["strength", "reranker", "unknown_name", "strangeness"]
REGRESSIONS = {
    "english with reader": (["reader", "best_reader", *SIGNALS], 0.85),
    "multilingual with reader": (["reader", "best_reader", *SIGNALS], 0.62),
    "english": (SIGNALS, 0.6),
    "multilingual": (SIGNALS, 0.6),
}
# The weights of standardized signals are pulled towards 0 as by a prior of this precision.
PENALTY = 2.0
STEPS, STEP_SIZE = 300, 0.5


@dataclass
class Question:
    """A ranked question. `evidence` is None if the site does not answer it."""

    site: str
    evidence: str | None
    ranking: Ranking

    def __post_init__(self) -> None:
        readings = judge(self.ranking)
        self.signals = [reading.signals for reading in readings]
        passages = ((x.match.record.content, x.match.passage) for x in readings)
        self.settles = [self.is_in(content[p.start : p.end]) for content, p in passages]

    def is_in(self, markdown: str) -> bool:
        """Tell whether a text holds the evidence."""
        evidence = fold(self.evidence or "").replace(" ", "")
        return bool(evidence) and evidence in fold(plain(markdown)).replace(" ", "")


def remembered(score: Scorer) -> Scorer:
    """Wrap a model so that it reads nothing twice."""
    cached = cache(score)
    return lambda question, texts: cached(question, tuple(texts))


def ranked(labels: Path, folder: Path) -> list[Question]:
    """Rank a site's questions."""
    labelled = json.loads(labels.read_text("utf-8"))
    asked = [(x["q"], x["evidence"]) for x in labelled["questions"]]
    asked += [(question, None) for question in labelled["unanswerable"]]
    with KnowledgeBase.open(folder) as kb:
        searcher = Searcher(current(kb.store), Models({}))
        rankings = [searcher.rank(question, thorough=True) for question, _ in asked]
    return [
        Question(
            labels.stem, evidence, replace(x, read=remembered(x.read), rerank=remembered(x.rerank))
        )
        for (_, evidence), x in zip(asked, rankings, strict=True)
    ]


def fit(questions: list[Question], names: list[str], declines: float) -> Regression:
    """Fit a multinomial logistic regression, which chooses one of the passages or none of them."""
    usable = [q for q in questions if q.signals and (q.evidence is None or any(q.settles))]
    rows = np.array([[signals[name] for name in names] for q in usable for signals in q.signals])
    of_question = np.repeat(np.arange(len(usable)), [len(q.signals) for q in usable])
    settles = np.concatenate([q.settles for q in usable])
    spread = rows.std(axis=0).clip(1e-6)
    x = np.column_stack([(rows - rows.mean(axis=0)) / spread, np.ones(len(rows))])
    weights = np.zeros(x.shape[1])
    for _ in range(STEPS):
        odds = np.exp(x @ weights)
        chosen = odds / (1 + np.bincount(of_question, odds))[of_question]
        right = odds * settles / np.bincount(of_question, odds * settles).clip(1e-30)[of_question]
        pull = PENALTY * np.append(weights[:-1], 0)
        weights += STEP_SIZE * ((right - chosen) @ x - pull) / len(usable)
    fitted = Regression(dict(zip(names, (weights[:-1] / spread).round(3).tolist(), strict=True)), 0)
    best = [max(map(fitted.log_odds, q.signals)) for q in usable if q.evidence is None]
    return Regression(fitted.weights, -round(float(np.quantile(best, declines)), 3))


def measure(questions: list[Question]) -> dict[str, float]:
    """Score the replies to one site's questions."""
    scores: dict[str, list[bool]] = {
        "answers": [],
        "first": [],
        "lead": [],
        "shown": [],
        "declines": [],
    }
    for question in questions:
        reply = quoted_answer(question.ranking)
        if question.evidence is None:
            scores["declines"].append(not reply.answered)
            continue
        quotes = [question.is_in(x.quote) for x in reply.citations or reply.related]
        scores["answers"].append(reply.answered)
        scores["first"].append(reply.answered and quotes[0])
        scores["lead"].append(question.is_in(reply.answer))
        scores["shown"].append(any(quotes))
    return {name: 100 * float(np.mean(values)) for name, values in scores.items()}


def left_out(name: str, questions: list[Question]) -> dict[str, dict[str, float]]:
    """Score each site with a regression that was fitted on the others."""
    scores = {}
    for site in dict.fromkeys(question.site for question in questions):
        regressions()[name] = fit([q for q in questions if q.site != site], *REGRESSIONS[name])
        scores[site] = measure([q for q in questions if q.site == site])
    return scores


def by_regression(questions: list[Question]) -> dict[str, list[Question]]:
    """Sort the questions by the regression that judges them. Each also serves with no reader."""
    groups: dict[str, list[Question]] = {name: [] for name in REGRESSIONS}
    for question in questions:
        english = question.ranking.english
        unread = replace(question, ranking=replace(question.ranking, read=lambda *_: None))
        groups[regression_name(english, True)].append(question)
        groups[regression_name(english, False)].append(unread)
    return groups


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
    for name, own in by_regression(questions).items():
        if own:
            sites = list(left_out(name, own).values())
            means = {key: round(float(np.mean([x[key] for x in sites])), 1) for key in sites[0]}
            regressions()[name] = fit(own, *REGRESSIONS[name])
            print(f"{name}, {len(sites)} sites: {means}\n  {regressions()[name]}")
    if args.write:
        text = msgspec.json.format(msgspec.json.encode(regressions())) + b"\n"
        Path(str(files("kbcrawler.retrieval") / "answerability.json")).write_bytes(text)


if __name__ == "__main__":
    main()
