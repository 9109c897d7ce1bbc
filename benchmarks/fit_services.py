"""Fits the services finder's networks on labelled sites, and cross-validates them by site.

    uv run --with torch benchmarks/fit_services.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"services": [...], "optional": {"services": [...]}}. The
first list has the main services, and the second every other name of something on offer. CRAWLS
holds a knowledge base NAME/ for each. It writes service_network.npz beside the finder.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from fitting import FINDERS, labelled_crawls, print_means
from service_training import Example, train

from kbcrawler.company.finders.addresses import towns
from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.registry import find_contacts
from kbcrawler.company.finders.service_candidates import Service, find_candidates
from kbcrawler.company.finders.service_network import build_graph, set_odds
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
FOLDS = 5
# How many networks are averaged in the finder, and in each fold of the cross-validation.
NETWORKS, NETWORKS_OF_FOLD = 8, 2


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

    def example(self, signs: list[str]) -> Example:
        """Return its graph, what is true of each mention, and how much each counts."""
        truths, counts = [], []
        for candidate in self.candidates:
            for name in (mention.name for mention in candidate.mentions):
                labels = [label for label in self.required if names(name, label)]
                is_exact = any(len(name) < 1.5 * len(label) + 8 for label in labels)
                is_right = self.is_right(name)
                # A thing that is named often counts for little more than one that is named once.
                count = len(candidate.mentions) ** -0.7
                truths.append([is_right, bool(labels)])
                counts.append([count * (OPTIONAL_WEIGHT if is_right > is_exact else 1), count])
        truths, counts = np.array(truths, float), np.array(counts)
        # A large site counts for little more than a small one.
        size = (truths * counts).sum(axis=0).clip(4) ** 0.5 * max(60, len(self.candidates)) ** 0.3
        return Example(build_graph(self.candidates, self.site, signs), truths, counts / size)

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


def main() -> None:
    sites = []
    for labels, crawl in labelled_crawls(__doc__):
        with Store.open(crawl) as store:
            sites.append(load(labels, store))
    mentions = (x for site in sites for each in site.candidates for x in each.mentions)
    signs = sorted({sign for mention in mentions for sign in mention.signs})
    examples = {n: site.example(signs) for n, site in enumerate(sites) if site.candidates}
    for fold_number in range(min(FOLDS, len(sites))):
        training = [x for n, x in examples.items() if n % FOLDS != fold_number]
        networks = [train(training, seed) for seed in range(NETWORKS_OF_FOLD)]
        for n in (n for n in examples if n % FOLDS == fold_number):
            set_odds(sites[n].candidates, examples[n].graph, networks)
    scores = [site.score() for site in sites]
    for site, score in zip(sites, scores, strict=True):
        print(site.name, *("-" if x is None else f"{100 * x:.0f}" for x in score))
    print_means(scores)
    networks = [train(list(examples.values()), seed) for seed in range(NETWORKS)]
    weights = {name: np.array([x[name] for x in networks]) for name in networks[0]}
    np.savez_compressed(FINDERS / "service_network.npz", **weights, **{"sign names": signs})


if __name__ == "__main__":
    main()
