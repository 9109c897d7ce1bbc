"""What the fitting scripts share: their arguments, a logistic regression and their report."""

import argparse
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kbcrawler.company import finders

FINDERS = Path(finders.__file__).parent
NEWTON_STEPS = 10


class Prior(NamedTuple):
    """The mean and spread of each weight before fitting. An infinite spread leaves it free."""

    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of_penalties(cls, penalties: list[float]) -> "Prior":
        """Return the prior that pulls each weight towards 0 with an L2 penalty."""
        spread = [penalty**-0.5 if penalty else np.inf for penalty in penalties]
        return cls(np.zeros(len(penalties)), np.array(spread))


def chances(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the probability that a logistic regression gives each row."""
    # Unlike exp, tanh cannot overflow.
    return (1 + np.tanh(rows @ weights / 2)) / 2


def newton_step(
    weights: np.ndarray,
    rows: np.ndarray,
    right: np.ndarray,
    prior: Prior,
    counts: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Return what Newton's method adds to the weights of a logistic regression.

    `counts` is how much each row counts. This is for a fit that changes its rows, counts or weights
    between steps. Any other calls `fit_logistic`.
    """
    chance, penalty = chances(rows, weights), prior.spread**-2.0
    slope = (counts * (right - chance)) @ rows - penalty * (weights - prior.mean)
    curvature = (rows.T * (counts * chance * (1 - chance))) @ rows + np.diag(penalty)
    return np.linalg.solve(curvature, slope)


def fit_logistic(
    rows: np.ndarray, right: np.ndarray, prior: Prior, counts: np.ndarray | float = 1.0
) -> np.ndarray:
    """Return the weights of a logistic regression. An intercept needs a column of ones."""
    weights = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        weights += newton_step(weights, rows, right, prior, counts)
    return weights


def labelled_crawls(description: str) -> list[tuple[Path, Path]]:
    """Read the command line, and return each site's label file with its knowledge base."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("labels", type=Path, help="the folder of label files")
    parser.add_argument("crawls", type=Path, help="the folder of knowledge bases")
    args = parser.parse_args()
    files = [x for x in sorted(args.labels.glob("*.json")) if (args.crawls / x.stem).is_dir()]
    if len(files) < 2:
        parser.error(f"fewer than two sites in {args.labels} have a folder in {args.crawls}")
    return [(file, args.crawls / file.stem) for file in files]


def print_means(scores: list[tuple[float | None, float | None]]) -> None:
    """Print the mean recall and precision of the sites that have one."""
    recall, precision = (
        100 * fmean(x for x in column if x is not None) for column in zip(*scores, strict=True)
    )
    print(f"On sites left out of the fit: recall {recall:.0f}, precision {precision:.0f}")
