"""Fits the weights of the team finder on labelled sites, and scores each site left out.

    python benchmarks/fit_team.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"team": [...], "optional": {"team": [...]}}.
CRAWLS holds a knowledge base NAME/ for each. Paste the printed lines into `Sign` in
kbcrawler/company/finders/person_signs.py.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import Prior, labelled_crawls, newton_step, print_means

from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.person_signs import Mention, Sign
from kbcrawler.company.finders.registry import find_contacts
from kbcrawler.company.finders.team import find_candidates
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from kbcrawler.text.normalize import fold, strip_accents

# It pulls the weights towards their priors: the sites alone would fit their accidents.
L2_PENALTY = 2.0
# A false line costs more than a missing one.
FALSE_LINE_WEIGHT = 4
STEPS, STEP_SIZE = 12, 0.5


@dataclass
class LabelledSite:
    """`signs` has a row for each mention, and `people` the rows of each person."""

    name: str
    required: list[str]
    signs: np.ndarray
    people: dict[str, list[int]]
    right: np.ndarray

    def best_mentions(self, weights: np.ndarray) -> np.ndarray:
        """Return each person's most telling mention, which alone decides."""
        odds = self.signs @ weights
        return self.signs[[max(rows, key=odds.__getitem__) for rows in self.people.values()]]

    def score(self, weights: np.ndarray) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        is_chosen = self.best_mentions(weights) @ weights > 0
        chosen = [name for name, x in zip(self.people, is_chosen, strict=True) if x]
        found = [label in chosen for label in self.required]
        return fmean(found) if found else None, fmean(self.right[is_chosen]) if chosen else None


def _words(name: str) -> set[str]:
    return set(fold(strip_accents(name)).split())


def labelled(name: str, candidates: list[list[Mention]], labels: dict) -> LabelledSite:
    """Group a site's candidates by the label that they name, or else by their spelling."""
    allowed = labels["team"] + labels.get("optional", {}).get("team", [])
    people = defaultdict(list)
    mentions: list[Mention] = []
    for candidate in candidates:
        spellings = [_words(x.fact.subject) for x in candidate]
        same = (
            x
            for x in allowed
            if spellings[0] <= _words(x) or any(map(_words(x).issubset, spellings))
        )
        rows = range(len(mentions), len(mentions) + len(candidate))
        people[next(same, candidate[0].fact.subject)] += rows
        mentions += candidate
    signs = np.array([[x.signs.get(sign, 0) for sign in Sign] for x in mentions], dtype=float)
    right = np.array([x in allowed for x in people], dtype=float)
    return LabelledSite(name, labels["team"], signs.reshape(-1, len(Sign)), people, right)


def load(labels: Path, crawl: Path) -> LabelledSite:
    """Read a site's labels, and find the mentions in its crawl."""
    with Store.open(crawl) as store:
        site = Site(Sources(current(store), Corrections()))
        company = find_name(site).value
        _, candidates = find_candidates(site, company, find_contacts(site, company))
    return labelled(labels.stem, candidates, json.loads(labels.read_text("utf-8")))


def fit(sites: list[LabelledSite]) -> np.ndarray:
    """Fit a logistic regression by Newton's method, on each person's most telling mention."""
    prior = np.array([sign.value.prior for sign in Sign])
    weights, right = prior.copy(), np.concatenate([site.right for site in sites])
    # An optional name is not wrong, and teaches nothing.
    required = [name in site.required for site in sites for name in site.people]
    costs = np.where(right, required, FALSE_LINE_WEIGHT)
    # A long team, or a long list that looks like one, must not outweigh the other sites.
    sizes = [max(1, x.right.sum(), (x.best_mentions(prior) @ prior > 0).sum()) for x in sites]
    counts = costs / np.repeat(sizes, [len(x.right) for x in sites]) ** 0.5
    pull = Prior(prior, np.full(len(prior), L2_PENALTY**-0.5))
    for _ in range(STEPS):
        signs = np.vstack([site.best_mentions(weights) for site in sites])
        weights += STEP_SIZE * newton_step(weights, signs, right, pull, counts)
        # A weight may go to 0, but not past it.
        weights *= weights * prior > 0
    return weights.round(1) + 0.0


def main() -> None:
    sites = [load(labels, crawl) for labels, crawl in labelled_crawls(__doc__)]
    print_means([site.score(fit(sites[:n] + sites[n + 1 :])) for n, site in enumerate(sites)])
    for sign, weight in zip(Sign, fit(sites), strict=True):
        print(f"    {sign.name} = _Worth({sign.value.prior}, {weight})")


if __name__ == "__main__":
    main()
