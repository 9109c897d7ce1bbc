"""Fits the services finder's models of wording with scikit-learn. fit_services.py calls it."""

import tomllib
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack
from sklearn.linear_model import LogisticRegression

from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.finders.service_wording import BUCKETS, TEXTS, WEIGHT_STEP, buckets
from kbcrawler.text.lexicon import split_entries

# The inverse of each model's L2 penalty. A text that a whole list shares is soon overfitted.
FREEDOM = {
    "markup": 0.1,
    "target": 0.2,
    "page": 0.1,
    "name": 1.0,
    "heading": 0.2,
    "section": 0.2,
    "opening": 0.5,
    "address": 0.1,
}
# The kinds of written examples that speak for a service in each text. The others speak against.
IN_FAVOUR = {
    "name": {"offers"},
    "heading": {"offers", "titles"},
    "section": {"offers", "titles"},
    "address": {"offers", "titles"},
}
# A written example counts for so many of the sites' mentions.
EXAMPLE_WEIGHT = 8
# All the mentions with one text count for no more than so many.
MOST_WEIGHT = 30
# It keeps a run of letters that only a few texts have from getting a large weight.
SMOOTHING = 3


class Letters:
    """The mentions of all sites as rows of hashed letters, and the models of any part of them."""

    def __init__(self, mentions: list[Mention], truths: np.ndarray, counts: np.ndarray) -> None:
        self.truths, self.counts = truths, counts / counts.mean()
        self.rows, self.places, self.rarity = {}, {}, {}
        for name, text in TEXTS.items():
            texts: dict[str, int] = {}
            self.places[name] = np.array([texts.setdefault(text(x), len(texts)) for x in mentions])
            self.rows[name] = rows = rows_of(list(texts))
            rarity = np.log(
                2 * len(texts) / (np.bincount(rows.indices, minlength=BUCKETS) + SMOOTHING)
            )
            self.rarity[name] = rarity / rarity[rows.indices].mean()
        self.kinds, examples = zip(*written_examples(), strict=True)
        self.examples = rows_of(examples)

    def fit(self, is_used: np.ndarray) -> dict[str, np.ndarray]:
        """Return each text's weights, from these mentions and the written examples."""
        weights = {name: np.zeros(BUCKETS, np.int8) for name in TEXTS}
        for name, rarity in self.rarity.items():
            # Mentions with one text and one truth make one row.
            kinds = 2 * self.places[name] + self.truths.astype(int)
            counts = np.bincount(kinds, self.counts * is_used, 2 * self.rows[name].shape[0])
            # A common text, or none at all, would outweigh the rest and keep the fit from settling.
            counts = counts.reshape(-1, 2)
            counts = (counts / (1 + counts.sum(axis=1, keepdims=True) / MOST_WEIGHT)).ravel()
            kinds = np.flatnonzero(counts)
            rows, truths, counts = self.rows[name][kinds // 2], kinds % 2, counts[kinds]
            if name in IN_FAVOUR:
                rows = vstack([rows, self.examples])
                truths = np.append(truths, [kind in IN_FAVOUR[name] for kind in self.kinds])
                counts = np.append(counts, [EXAMPLE_WEIGHT] * len(self.kinds))
            if len(set(truths)) < 2:  # too few sites are left
                continue
            model = LogisticRegression(
                C=FREEDOM[name], solver="liblinear", dual=True, tol=0.1, random_state=0
            )
            model.fit(rows @ diags_array(rarity), truths, counts)
            steps = model.coef_[0] * rarity / WEIGHT_STEP
            weights[name] = steps.round().clip(-127, 127).astype(np.int8)
        return weights

    def scores(self, weights: dict[str, np.ndarray]) -> np.ndarray:
        """Return what the finder's `wording` gives for every mention."""
        scores = [(self.rows[x] @ weights[x])[self.places[x]] for x in TEXTS]
        return WEIGHT_STEP * np.column_stack(scores)


def rows_of(texts: list[str]) -> csr_array:
    """Return a row of length 1 for each text."""
    found = list(map(buckets, texts))
    sizes = np.array(list(map(len, found)))
    places = np.concatenate(found).astype(np.int32), np.append(0, sizes.cumsum()).astype(np.int32)
    return csr_array((np.repeat(sizes**-0.5, sizes), *places), shape=(len(texts), BUCKETS))


def written_examples() -> list[tuple[str, str]]:
    """Return each written example with its kind."""

    def read(name: str) -> dict:
        return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))

    lists = [
        (kind, x) for kind, table in read("service_phrases.toml").items() for x in table.values()
    ]
    lists += read("service_examples.toml").items()
    return [(kind, entry) for kind, entries in lists for entry in split_entries(entries)]
