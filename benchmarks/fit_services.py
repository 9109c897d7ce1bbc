"""Fits the services finder's models on labelled sites, and cross-validates them by site.

    uv run --with torch --with scikit-learn benchmarks/fit_services.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"services": [...], "optional": {"services": [...]}}. The
first list has the main services, and the second every other name of something on offer. CRAWLS
holds a knowledge base NAME/ for each. It writes service_network.npz beside the finder.
"""

import json
from dataclasses import dataclass
from functools import cache
from itertools import compress
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import FINDERS, labelled_crawls, print_means
from service_letters import Letters
from service_training import Example, train

from kbcrawler.company.finders.addresses import towns
from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.registry import find_contacts
from kbcrawler.company.finders.service_candidates import Service, find_candidates
from kbcrawler.company.finders.service_lists import LOOSE
from kbcrawler.company.finders.service_network import (
    build_graph,
    mentions_of,
    set_odds,
    with_wording,
)
from kbcrawler.company.finders.services import choose
from kbcrawler.company.finders.team import find_people
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.versions import current
from kbcrawler.text.normalize import fold

# A name that the labels only allow counts for this much of one that they require.
OPTIONAL_WEIGHT = 0.3
# A text that is far longer than the label in it counts for this much of a false name.
UNKNOWN_WEIGHT = 0.15
FOLDS = 5
# How many networks are averaged in the finder, and in each fold of the cross-validation.
NETWORKS, NETWORKS_OF_FOLD = 4, 1


@dataclass
class LabelledSite:
    name: str
    site: Site
    candidates: list[Service]
    required: list[str]
    optional: list[str]

    def is_right(self, name: str, *, closely: bool = False) -> bool:
        """Tell whether a name is a label, give or take a few words, or `closely`, about one."""
        return any(
            (is_close if closely else names)(name, label)
            or (names(label, name) and 2 * len(name) >= len(label))
            for label in self.required + self.optional
        )

    def example(self, signs: list[str]) -> Example:
        """Return its graph, what is true of each mention, and how much each counts."""
        graph = build_graph(self.candidates, self.site, signs)
        given = [mention.name for mention in mentions_of(self.candidates)]
        # The candidates that name one main service share its worth.
        worths = np.zeros(len(given))
        for label in self.required:
            if (is_its := np.isin(given, best_names(given, label))).any():
                worths[is_its] += 1 / len(set(graph.candidate[is_its]))
        is_main = worths > 0
        is_clean = is_main | [self.is_right(x, closely=True) for x in given]
        # A longer text with a label in it may be a name or a slogan. Outside a list it is no name.
        is_unknown = [
            x.listing.place not in LOOSE and self.is_right(x.name)
            for x in mentions_of(self.candidates)
        ]
        is_alias = np.isin(graph.candidate, graph.candidate[is_main])
        truths = np.column_stack([is_clean, is_main]).astype(float)
        counts = np.column_stack(
            [
                np.select([is_main, is_clean, is_unknown], [1, OPTIONAL_WEIGHT, UNKNOWN_WEIGHT], 1),
                np.select([is_main, is_alias], [worths.clip(max=1), OPTIONAL_WEIGHT], 1),
            ]
        )
        # A thing that is named often counts for little more than one that is named once.
        counts *= np.bincount(graph.candidate)[graph.candidate, None] ** -0.7
        # A large site counts for little more than a small one.
        size = (truths * counts).sum(axis=0).clip(4) ** 0.5 * max(60, len(self.candidates)) ** 0.3
        return Example(graph, truths, counts / size)

    def score(self) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        chosen = [service.name for service in choose(self.candidates, self.site)]
        found = [any(names(name, label) for name in chosen) for label in self.required]
        return (
            fmean(found) if found else None,
            fmean(map(self.is_right, chosen)) if chosen else None,
        )


@cache
def squeezed(text: str) -> str:
    return fold(text).replace(" ", "")


def names(entry: str, label: str) -> bool:
    """Tell whether an entry is the label, perhaps with a few words more."""
    entry, label = squeezed(entry), squeezed(label)
    return label in entry and len(entry) <= 2 * len(label) + 40


def is_close(entry: str, label: str) -> bool:
    """Tell whether an entry is the label, with about one word more at most."""
    entry, label = squeezed(entry), squeezed(label)
    return label in entry and len(entry) <= 1.4 * len(label) + 3


def best_names(entries: list[str], label: str) -> list[str]:
    """Return the entries that are close to a label, or else the shortest few that name it."""
    found = [x for x in entries if names(x, label)]
    shortest = (x for x in found if len(x) <= 1.2 * min(map(len, found)))
    short = [x for x in shortest if len(squeezed(x)) <= 2 * len(squeezed(label)) + 12]
    return [x for x in found if is_close(x, label)] or short


def load(labels: Path, store: Store) -> LabelledSite:
    """Read a site's labels, and find the candidates in its crawl."""
    given = json.loads(labels.read_text("utf-8"))
    site = Site(Sources(current(store), Corrections()))
    company = find_name(site).value
    contacts = find_contacts(site, company)
    people = [fact.subject for fact in find_people(site, company, contacts)]
    candidates = find_candidates(site, [company, *people, *towns(contacts)])
    optional = given.get("optional", {}).get("services", [])
    return LabelledSite(labels.stem, site, candidates, given["services"], optional)


class Fit:
    """Fits the models of wording and the networks, with some folds of the sites left out."""

    def __init__(self, sites: list[LabelledSite]) -> None:
        self.sites = [site for site in sites if site.candidates]
        mentions = [x for site in self.sites for x in mentions_of(site.candidates)]
        self.signs = sorted({sign for mention in mentions for sign in mention.signs})
        self._examples = [site.example(self.signs) for site in self.sites]
        self._sizes = [len(x.truths) for x in self._examples]
        self._folds = np.arange(len(self.sites)) % FOLDS
        truths = np.concatenate([x.truths[:, 0] for x in self._examples])
        counts = np.concatenate([x.counts[:, 1] for x in self._examples])
        self._letters = Letters(mentions, truths, counts)
        self._scores = cache(self._scores_without)

    def cross_validate(self) -> None:
        """Give each site's mentions the odds of models that have not seen it."""
        for left_out in set(self._folds):
            examples = self._examples_without({left_out})
            training = list(compress(examples, self._folds != left_out))
            networks = [train(training, seed) for seed in range(NETWORKS_OF_FOLD)]
            for n in np.flatnonzero(self._folds == left_out):
                set_odds(self.sites[n].candidates, examples[n].graph, networks)

    def save(self, path: Path) -> None:
        """Write the models that all the sites give."""
        examples = self._examples_without(set())
        networks = [train(examples, seed) for seed in range(NETWORKS)]
        saved = {name: np.array([x[name] for x in networks]) for name in networks[0]}
        letters = self._letters.fit(np.ones(sum(self._sizes), bool))
        saved |= {f"wording of {text}": weights for text, weights in letters.items()}
        np.savez_compressed(path, **saved, **{"sign names": self.signs})

    def _examples_without(self, left_out: set[int]) -> list[Example]:
        """Score each site's wording by models that saw neither its fold nor those left out.

        A network would trust them too far on the sites that they were fitted on.
        """
        scores = [self._scores(frozenset({x, *left_out}))[n] for n, x in enumerate(self._folds)]
        pairs = zip(self._examples, scores, strict=True)
        return [x._replace(graph=with_wording(x.graph, own)) for x, own in pairs]

    def _scores_without(self, folds: frozenset[int]) -> list[np.ndarray]:
        is_used = np.repeat([x not in folds for x in self._folds], self._sizes)
        scores = self._letters.scores(self._letters.fit(is_used))
        return np.split(scores, np.cumsum(self._sizes)[:-1])


def main() -> None:
    sites = []
    for labels, crawl in labelled_crawls(__doc__):
        with Store.open(crawl) as store:
            sites.append(load(labels, store))
    fit = Fit(sites)
    fit.cross_validate()
    scores = [site.score() for site in sites]
    for site, score in zip(sites, scores, strict=True):
        print(site.name, *("-" if x is None else f"{100 * x:.0f}" for x in score))
    print_means(scores)
    fit.save(FINDERS / "service_network.npz")


if __name__ == "__main__":
    main()
