"""Fits the weights of the team finder on labelled sites, and scores sites left out.

    python benchmarks/fit_team.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"team": [...], "optional": {"team": [...]}}.
CRAWLS holds a knowledge base NAME/ for each.

It writes person_weights.json, which builds on the word vectors and on the weights that `Sign` in
kbcrawler/company/finders/person_signs.py has now. It also prints new lines for `Sign`. Run it again
after pasting those, or after making new word vectors.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import FINDERS, Prior, fit_logistic, labelled_crawls, newton_step, print_means

from kbcrawler.company.finders import person_verdict as verdict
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
# It pulls the verdict's weights towards 0.
VERDICT_PENALTY = 5.0
# On a site with more names than this, each false one counts for less.
USUAL_NAMES = 15
FOLDS = 10


@dataclass
class LabelledSite:
    """`signs` has a row for each mention, and `people` the rows of each person.

    `candidates` are the finder's own groups of mentions, of which several may be one person.
    `names` has that person for each, and `features` what its mentions say.
    """

    name: str
    required: list[str]
    signs: np.ndarray
    people: dict[str, list[int]]
    right: np.ndarray
    candidates: list[list[Mention]]
    names: list[str]
    features: list[verdict.Features]

    def best_mentions(self, weights: np.ndarray) -> np.ndarray:
        """Return each person's most telling mention, which alone decides."""
        odds = self.signs @ weights
        return self.signs[[max(rows, key=odds.__getitem__) for rows in self.people.values()]]

    def weighed(self, weights: np.ndarray) -> list[tuple[list[float], verdict.Features]]:
        """Return each candidate's log-odds and all its features, with these signs' weights."""
        each = iter((self.signs @ weights).round(1).tolist())
        odds = [[next(each) for _ in mentions] for mentions in self.candidates]
        standings = verdict.standings(self.candidates, odds)
        return [(x, y | z) for x, y, z in zip(odds, self.features, standings, strict=True)]

    def score(
        self, weights: np.ndarray, verdict_weights: verdict.Features
    ) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        is_chosen = (
            verdict.is_likely(features, verdict_weights)
            if verdict.is_in_doubt(mentions, odds)
            else max(odds) > 0
            for mentions, (odds, features) in zip(
                self.candidates, self.weighed(weights), strict=True
            )
        )
        chosen = set(compress(self.names, is_chosen))
        found = [label in chosen for label in self.required]
        right = self.right[[name in chosen for name in self.people]]
        return fmean(found) if found else None, fmean(right) if chosen else None


def _words(name: str) -> set[str]:
    return set(fold(strip_accents(name)).split())


def labelled(name: str, candidates: list[list[Mention]], labels: dict) -> LabelledSite:
    """Group a site's candidates by the label that they name, or else by their spelling."""
    allowed = labels["team"] + labels.get("optional", {}).get("team", [])
    people = defaultdict(list)
    mentions: list[Mention] = []
    names = []
    for candidate in candidates:
        spellings = [_words(x.fact.subject) for x in candidate]
        same = (
            x
            for x in allowed
            if spellings[0] <= _words(x) or any(map(_words(x).issubset, spellings))
        )
        rows = range(len(mentions), len(mentions) + len(candidate))
        names.append(next(same, candidate[0].fact.subject))
        people[names[-1]] += rows
        mentions += candidate
    signs = np.array([[x.signs.get(sign, 0) for sign in Sign] for x in mentions], dtype=float)
    right = np.array([x in allowed for x in people], dtype=float)
    signs, features = signs.reshape(-1, len(Sign)), list(map(verdict.own_features, candidates))
    return LabelledSite(name, labels["team"], signs, people, right, candidates, names, features)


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


def fit_verdict(sites: list[LabelledSite], weights: np.ndarray) -> verdict.Features:
    """Fit a logistic regression on the features of every candidate, with these signs' weights."""
    rows, right, counts = [], [], []
    for site in sites:
        allowed = set(compress(site.people, site.right))
        required = [name in site.required for name in site.names]
        rows += [features for _, features in site.weighed(weights)]
        right += required
        true, false = max(1, sum(required)) ** -0.5, max(1, len(required) / USUAL_NAMES) ** -0.5
        counts += [true if x in site.required else false * (x not in allowed) for x in site.names]
    # Every mention has the base sign, so its weight is the intercept.
    pull = Prior.of_penalties([VERDICT_PENALTY * (x != Sign.BASE.name) for x in rows[0]])
    table = np.array([list(row.values()) for row in rows], dtype=float)
    fitted = fit_logistic(table, np.array(right, dtype=float), pull, np.array(counts))
    return dict(zip(rows[0], (fitted.round(2) + 0.0).tolist(), strict=True))


def cross_validate(sites: list[LabelledSite]) -> list[tuple[float | None, float | None]]:
    """Score each site with both sets of weights fitted on other sites."""
    scores = []
    for part in range(min(FOLDS, len(sites))):
        others = [site for n, site in enumerate(sites) if n % FOLDS != part]
        weights = fit(others)
        verdict_weights = fit_verdict(others, weights)
        scores += [site.score(weights, verdict_weights) for site in sites[part::FOLDS]]
    return scores


def main() -> None:
    sites = [load(labels, crawl) for labels, crawl in labelled_crawls(__doc__)]
    print_means(cross_validate(sites))
    fitted = fit_verdict(sites, np.array([sign.value.weight for sign in Sign]))
    (FINDERS / verdict.WEIGHTS_FILE).write_text(json.dumps(fitted, indent=0) + "\n", "utf-8")
    for sign, weight in zip(Sign, fit(sites), strict=True):
        print(f"    {sign.name} = _Worth({sign.value.prior}, {weight})")


if __name__ == "__main__":
    main()
