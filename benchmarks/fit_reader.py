"""Fit the reader's head and the regression that weighs it, and judge them on other sites.

    python benchmarks/fit_reader.py collect LABELS KBS > pairs.jsonl
    python benchmarks/fit_reader.py fit pairs.jsonl [--write]

`collect` takes the files of fit_answers.py, and lists each question's best passages. Before `fit`,
someone reads each line whose `settles` is null, and sets it to true or false or drops the line.
A passage without the labelled evidence often answers too, so the labels alone would mislead.
"""

import argparse
import json
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import compress, groupby
from pathlib import Path

import msgspec
import numpy as np
from fit_answers import PRIOR, read_labels, write_regressions
from fitting import Prior, fit_logistic

from kbcrawler import KnowledgeBase
from kbcrawler.providers.search_models import READER_HEAD, Head, Models, Reader
from kbcrawler.retrieval.answer_signals import Signals, match_signals, question_signals
from kbcrawler.retrieval.answerability import (
    Regression,
    candidates,
    regressions,
)
from kbcrawler.retrieval.intents import phrasebooks
from kbcrawler.retrieval.queries import Query, query_of
from kbcrawler.retrieval.searcher import Searcher
from kbcrawler.store.versions import current
from kbcrawler.text.lexicon import base_language

SIGNALS = ["lead", "behind", "unfit", "unknown_name", "no_price", "scrap"]
# How many passages are listed for a question that the site settles, and for one that it does not.
PASSAGES, PASSAGES_IF_UNANSWERABLE = 2, 1
# The spread before fitting of the weight of each state, which is scaled to a spread of 1.
STATE_SPREAD = 0.045
# The log-odds from which a passage is an answer. A wrong one costs more than a decline.
LEAST_LOG_ODDS = 0.2
FOLDS = 5


class Pair(msgspec.Struct):
    """A question with one of its best passages. `english` is for the report."""

    site: str
    english: bool
    question: str
    passage: str
    signals: Signals
    settles: bool | None


def collect(labels: Path, folder: Path) -> Iterator[Pair]:
    """List the best passages of a site's questions."""
    with KnowledgeBase.open(folder) as kb:
        version = current(kb.store)
        searcher = Searcher(version, Models({}))
        book = next(phrasebooks(base_language(version.main_language()) or "en"))
        for question, evidence in read_labels(labels):
            query = query_of(question, book, Query())
            ranking = searcher.rank(query.text, thorough=True)
            chosen = [x for x in candidates(ranking) if not ranking.is_translation(x)]
            for match in chosen[: PASSAGES if evidence else PASSAGES_IF_UNANSWERABLE]:
                own = match_signals(ranking, query.expected, match, chosen[0].score - match.score)
                yield Pair(
                    labels.stem,
                    book.language == "en",
                    ranking.question,
                    match.passage.searched,
                    question_signals(ranking) | own,
                    None if evidence else False,
                )


def fit_head(states: np.ndarray, settles: np.ndarray) -> np.ndarray:
    """Return a weight for each state, and then the bias."""
    spread = np.append(STATE_SPREAD / states.std(axis=0), np.inf)
    return fit_logistic(with_ones(states), settles, Prior(np.zeros_like(spread), spread))


def fit_regression(signals: np.ndarray, settles: np.ndarray) -> np.ndarray:
    """Return a weight for the reader and each of `SIGNALS`, and then the bias."""
    prior = Prior(*np.array([PRIOR[name] for name in ["reader", *SIGNALS, "bias"]]).T)
    return fit_logistic(with_ones(signals), settles, prior)


def with_ones(rows: np.ndarray) -> np.ndarray:
    """Add a column for the bias."""
    return np.column_stack([rows, np.ones(len(rows))])


def left_out(
    fit: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: np.ndarray, pairs: list[Pair]
) -> np.ndarray:
    """Return each pair's log-odds under weights that were fitted on other sites."""
    folds = np.array([zlib.crc32(pair.site.encode()) % FOLDS for pair in pairs])
    settles, log_odds = np.array([pair.settles for pair in pairs]), np.zeros(len(pairs))
    for fold in range(FOLDS):
        own = folds == fold
        log_odds[own] = with_ones(rows[own]) @ fit(rows[~own], settles[~own])
    return log_odds


def report(name: str, pairs: list[Pair], confidence: np.ndarray) -> None:
    """Print how well each question's likeliest passage is judged."""
    best: dict[tuple[str, str], tuple[float, bool]] = {}
    for pair, value in zip(pairs, confidence, strict=True):
        key, judged = (pair.site, pair.question), (value, bool(pair.settles))
        best[key] = max(best.get(key, judged), judged)
    right, wrong = (np.array([x for x, y in best.values() if y is side]) for side in (True, False))
    answered = (right > 0).sum() + (wrong > 0).sum()
    print(
        f"{name}: {len({pair.site for pair in pairs})} sites, {len(pairs)} pairs, "
        f"AUC {(right[:, None] > wrong).mean():.3f}, "
        f"recall {100 * (right > 0).mean():.0f}, precision {100 * (right > 0).sum() / answered:.0f}"
    )


def fit(file: Path, write: bool) -> None:
    """Fit the reader on the judged pairs of a file."""
    pairs = msgspec.json.Decoder(Pair).decode_lines(file.read_bytes())
    if any(pair.settles is None for pair in pairs):
        sys.exit(f"{file} has pairs that are not judged yet.")
    reader, by_question = Reader(), groupby(pairs, lambda pair: pair.question)
    states = np.vstack([reader.states(q, [x.passage for x in own]) for q, own in by_question])
    settles = np.array([pair.settles for pair in pairs])

    # On its own sites the head is surer than it will be, and would get too much weight.
    rows = [[pair.signals[signal] for signal in SIGNALS] for pair in pairs]
    signals = np.column_stack([left_out(fit_head, states, pairs), rows])
    confidence = left_out(fit_regression, signals, pairs) - LEAST_LOG_ODDS
    for english, name in ((True, "English"), (False, "Other languages")):
        own = [pair.english == english for pair in pairs]
        report(name, list(compress(pairs, own)), confidence[own])
    if write:
        *weights, bias = fit_head(states, settles).round(5).tolist()
        Path(str(READER_HEAD)).write_bytes(msgspec.json.encode(Head(weights, bias)) + b"\n")
        *weights, bias = fit_regression(signals, settles).round(3).tolist()
        named = dict(zip(["reader", *SIGNALS], weights, strict=True))
        regressions()["reader"] = Regression(named, round(bias - LEAST_LOG_ODDS, 3))
        write_regressions()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    collecting, fitting = commands.add_parser("collect"), commands.add_parser("fit")
    collecting.add_argument("labels", type=Path)
    collecting.add_argument("kbs", type=Path)
    fitting.add_argument("pairs", type=Path)
    fitting.add_argument("--write", action="store_true", help="replace the package's weights")
    args = parser.parse_args()
    if args.command == "fit":
        fit(args.pairs, args.write)
        return
    for file in sorted(args.labels.glob("*.json")):
        for pair in collect(file, args.kbs / file.stem):
            print(json.dumps(msgspec.to_builtins(pair), ensure_ascii=False))


if __name__ == "__main__":
    main()
