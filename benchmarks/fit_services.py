"""Fits the weights of the services finder on labelled sites, and cross-validates them by site.

    python benchmarks/fit_services.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"services": [...], "optional": {"services": [...]}}.
CRAWLS holds a knowledge base NAME/ for each. It writes service_weights.json beside the finder.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import labelled_crawls, print_means

from kbcrawler.company import finders
from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.registry import find_contacts
from kbcrawler.company.finders.service_candidates import Service, find_candidates
from kbcrawler.company.finders.service_lists import Mention
from kbcrawler.company.finders.service_signs import Signs
from kbcrawler.company.finders.services import choose, context_signs, weigh
from kbcrawler.company.finders.team import find_people
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from kbcrawler.text.normalize import fold

FINDERS = Path(finders.__file__).parent
# It grows with the number of sites, and applies to signs that are scaled alike.
L2_PENALTY = 0.35
# A name that the labels only allow counts for this much of one that they require.
OPTIONAL_WEIGHT = 0.3
# It keeps a rare sign from getting a large weight.
MIN_SCALE = 0.1
FOLDS = 5
STEPS = 8


@dataclass
class LabelledSite:
    name: str
    site: Site
    candidates: list[Service]
    required: list[str]
    optional: list[str]

    def is_right(self, name: str) -> bool:
        """Tell whether a name is a label, give or take a few words."""
        return any(
            names(name, label) or (names(label, name) and 2 * len(name) >= len(label))
            for label in self.required + self.optional
        )

    @cached_property
    def examples(self) -> dict[Mention, tuple[bool, float]]:
        """For each mention, whether it is right and how much it counts."""
        found = {}
        for candidate in self.candidates:
            for mention in candidate.mentions:
                # A thing that is named often counts for little more than one that is named once.
                name, weight = mention.name, len(candidate.mentions) ** -0.7
                is_exact = any(
                    names(name, x) and len(name) < 1.5 * len(x) + 8 for x in self.required
                )
                is_right = self.is_right(name)
                found[mention] = is_right, weight * (OPTIONAL_WEIGHT if is_right > is_exact else 1)
        # A large site counts for little more than a small one.
        rights = sum(weight for is_right, weight in found.values() if is_right)
        size = max(4, rights) ** 0.5 * max(60, len(self.candidates)) ** 0.3
        return {x: (is_right, 10 * weight / size) for x, (is_right, weight) in found.items()}

    def score(self) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        chosen = [service.name for service in choose(self.candidates, self.site)]
        found = [any(names(name, label) for name in chosen) for label in self.required]
        return (
            fmean(found) if found else None,
            fmean(map(self.is_right, chosen)) if chosen else None,
        )


def names(entry: str, label: str) -> bool:
    """Tell whether an entry is the label, perhaps with a few words more."""
    entry, label = (fold(text).replace(" ", "") for text in (entry, label))
    return label in entry and len(entry) <= 2 * len(label) + 40


def fit_logistic(rows: np.ndarray, right: np.ndarray, counts: np.ndarray, l2: float) -> np.ndarray:
    """Fit a logistic regression by Newton's method. The first column is the intercept's."""
    weights, penalty = np.zeros(rows.shape[1]), np.full(rows.shape[1], l2)
    penalty[0] = 0
    for _ in range(STEPS):
        chance = (1 + np.tanh(rows @ weights / 2)) / 2
        slope = (counts * (chance - right)) @ rows + penalty * weights
        curve = (rows.T * (counts * chance * (1 - chance))) @ rows + np.diag(penalty)
        weights -= np.linalg.solve(curve, slope)
    return weights


def fit_signs(sites: list[LabelledSite], signs: dict[Mention, Signs]) -> Signs:
    """Return the weight of each sign, fitted on these sites."""
    others = sorted({sign for own in signs.values() for sign in own} - {"base"})
    examples = {mention: x for site in sites for mention, x in site.examples.items()}
    rows = np.array([[signs[x].get(sign, 0) for sign in others] for x in examples], dtype=float)
    mean, scale = rows.mean(axis=0), rows.std(axis=0) + MIN_SCALE
    rows = np.column_stack([np.ones(len(rows)), (rows - mean) / scale])
    right, counts = np.array(list(examples.values())).T
    fitted = fit_logistic(rows, right, counts, L2_PENALTY * len(sites))
    weights = fitted[1:] / scale
    named = zip(["base", *others], [fitted[0] - weights @ mean, *weights], strict=True)
    return {sign: round(float(weight), 2) for sign, weight in named}


def fit(training: list[LabelledSite], sites: list[LabelledSite]) -> dict[str, Signs]:
    """Fit both sets of weights on `training`, and weigh the candidates of `sites` with them."""
    signs = {mention: mention.signs for site in sites for mention in site.examples}
    weigh(signs, own := fit_signs(training, signs))
    signs = {x: own for site in sites for x, own in context_signs(site.candidates).items()}
    weigh(signs, context := fit_signs(training, signs))
    return {"own": own, "context": context}


def load(labels: Path, store: Store) -> LabelledSite:
    """Read a site's labels, and find the candidates in its crawl."""
    given = json.loads(labels.read_text("utf-8"))
    site = Site(Sources(current(store), Corrections()))
    company = find_name(site).value
    people = [fact.subject for fact in find_people(site, company, find_contacts(site, company))]
    candidates = find_candidates(site, [company, *people])
    optional = given.get("optional", {}).get("services", [])
    return LabelledSite(labels.stem, site, candidates, given["services"], optional)


def main() -> None:
    sites = []
    for labels, crawl in labelled_crawls(__doc__):
        with Store.open(crawl) as store:
            sites.append(load(labels, store))
    scores = []
    for first in range(min(FOLDS, len(sites))):
        fit([site for n, site in enumerate(sites) if n % FOLDS != first], sites)
        for site in sites[first::FOLDS]:
            scores.append(site.score())
            print(site.name, *("-" if x is None else f"{100 * x:.0f}" for x in scores[-1]))
    print_means(scores)
    (FINDERS / "service_weights.json").write_text(json.dumps(fit(sites, sites), indent=2) + "\n")


if __name__ == "__main__":
    main()
