"""Fits the weights of the services finder on labelled sites, and scores each site left out.

    python benchmarks/fit_services.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"services": [...], "optional": {"services": [...]}}.
CRAWLS holds a knowledge base NAME/ for each. Paste the printed weights into `WEIGHTS` in
kbcrawler/company/finders/services.py.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import labelled_crawls, print_means

from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.services import WEIGHTS, Service, choose, find_candidates
from kbcrawler.company.finders.team import find_people
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from kbcrawler.text.normalize import fold

# What each sign was judged to be worth before any fitting. A weight may go to 0, but not past it.
PRIOR = {
    "base": -4.0,
    "title services": 4.5,
    "title hint": 3.0,
    "title page": 3.0,
    "title class": 2.0,
    "title parent": 2.0,
    "title markup": 2.0,
    "outranked": -1.0,
    "only on side pages": -1.0,
    "bare item": -0.5,
    "own page": 1.0,
    "page title agrees": 0.5,
    "in site summary": 1.0,
    "priced": 1.0,
    "heads prices": 2.0,
    "plan": -1.5,
    "service word": 2.0,
    "shares a word": 0.7,
    "among other topics": -2.0,
    "slogan": -3.0,
    "long name": -1.5,
    "has address": -2.0,
}
# It pulls the weights towards PRIOR: a few dozen sites alone would fit their accidents.
L2_PENALTY = 0.015
# Services are rare among the candidates, and the score counts finding them as much as being right.
SERVICE_WEIGHT = 2.0
STEPS = 10


@dataclass
class LabelledSite:
    name: str
    candidates: list[Service]
    required: list[str]
    optional: list[str]

    @property
    def listed(self) -> float:
        """The share of the labels that any candidate names, which no weights can exceed."""
        return fmean(any(names(x.name, label) for x in self.candidates) for label in self.required)

    def is_right(self, name: str) -> bool:
        """Tell whether a name is a label, give or take a few words."""
        return any(
            names(name, label) or (names(label, name) and 2 * len(name) >= len(label))
            for label in self.required + self.optional
        )

    def score(self, weights: dict[str, float]) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        chosen = [service.name for service in choose(self.candidates, weights)]
        found = [any(names(name, label) for name in chosen) for label in self.required]
        return (
            fmean(found) if found else None,
            fmean(map(self.is_right, chosen)) if chosen else None,
        )


def names(entry: str, label: str) -> bool:
    """Tell whether an entry is the label, perhaps with a few words more."""
    entry, label = (fold(text).replace(" ", "") for text in (entry, label))
    return label in entry and len(entry) <= 2 * len(label) + 40


def load(labels: Path, crawl: Path) -> LabelledSite:
    """Read a site's labels, and find the candidates in its crawl."""
    given = json.loads(labels.read_text("utf-8"))
    with Store.open(crawl) as store:
        site = Site(Sources(current(store), Corrections()))
        company = find_name(site).value
        people = [fact.subject for fact in find_people(site, company)]
        candidates = find_candidates(site, [company, *people])
    optional = given.get("optional", {}).get("services", [])
    return LabelledSite(labels.stem, candidates, given["services"], optional)


def examples(site: LabelledSite) -> np.ndarray:
    """Return a row for each candidate: its signs, whether it is right, and how much it counts."""
    rows = []
    for candidate in site.candidates:
        is_right = site.is_right(candidate.name)
        # Many lines have a label's words and more. They are not wrong, and teach nothing.
        is_exact = any(
            names(candidate.name, label) and len(candidate.name) < 1.6 * len(label) + 4
            for label in site.required
        )
        if is_exact or not is_right:
            rows.append([*(candidate.signs[sign] for sign in WEIGHTS), is_right, 0])
    table = np.array(rows, dtype=float).reshape(-1, len(WEIGHTS) + 2)
    right = table[:, -2] == 1
    # Each site counts about the same, however many services it has.
    table[:, -1] = np.where(right, SERVICE_WEIGHT, 1) / max(right.sum(), 5)
    return table


def fit(tables: list[np.ndarray]) -> dict[str, float]:
    """Fit a logistic regression by Newton's method. A weight that would change its sign is 0."""
    table = np.vstack(tables)
    signs, right, counts = table[:, :-2], table[:, -2], table[:, -1]
    prior = np.array([PRIOR[sign] for sign in WEIGHTS])
    penalty = L2_PENALTY * len(tables) * np.array([sign != "base" for sign in WEIGHTS])
    weights, free = np.zeros_like(prior), prior != 0
    for step in range(STEPS):
        if step > STEPS / 2:
            free &= weights * prior > 0
            weights *= free
        chance = 1 / (1 + np.exp(-signs @ weights))
        slope = (counts * (chance - right)) @ signs + penalty * (weights - prior)
        curve = (signs.T * counts * chance * (1 - chance)) @ signs + np.diag(penalty)
        weights[free] -= np.linalg.solve(curve[np.ix_(free, free)], slope[free])
    return {sign: round(float(x), 1) + 0.0 for sign, x in zip(WEIGHTS, weights, strict=True)}


def report(sites: list[LabelledSite]) -> dict[str, float]:
    """Print each site's score with weights fitted on the others, and return those of all."""
    tables = [examples(site) for site in sites]
    scores = [site.score(fit(tables[:n] + tables[n + 1 :])) for n, site in enumerate(sites)]
    for site, score in zip(sites, scores, strict=True):
        print(site.name, *("-" if x is None else f"{100 * x:.0f}" for x in score))
    listed = 100 * fmean(site.listed for site in sites if site.required)
    print(f"Labelled services among the candidates: {listed:.0f}")
    print_means(scores)
    return fit(tables)


def main() -> None:
    sites = [load(labels, crawl) for labels, crawl in labelled_crawls(__doc__)]
    print(json.dumps(report(sites), indent=4))


if __name__ == "__main__":
    main()
