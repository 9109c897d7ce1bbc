"""Fits the weights of the team finder on labelled sites, and scores sites left out.

    python benchmarks/fit_team.py LABELS CRAWLS

LABELS holds a NAME.json for each site: {"team": [...], "optional": {"team": [...]}}.
CRAWLS holds a knowledge base NAME/ for each. It needs PyTorch and scikit-learn. The pages in
team_examples.toml and the texts in team_phrases.toml are fitted on too, and not scored.

It writes person_network.npz. Run it again after changing a sign, or making new word vectors.
"""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory

import numpy as np
from fitting import FINDERS, Prior, fit_logistic, labelled_crawls, print_means
from team_training import Example, train
from team_wording import Texts, as_rows, fit_wording, written_texts

from kbcrawler.company.finders.name import find_name
from kbcrawler.company.finders.networks import Weights
from kbcrawler.company.finders.person_names import name_words
from kbcrawler.company.finders.person_network import WEIGHTS_FILE, build_graph, estimates
from kbcrawler.company.finders.person_signs import Mention, Sign
from kbcrawler.company.finders.registry import find_contacts
from kbcrawler.company.finders.team import choose, find_candidates
from kbcrawler.company.reading.site import Site
from kbcrawler.company.sources import Sources
from kbcrawler.refine.corrections import Corrections
from kbcrawler.store.database import Store
from kbcrawler.store.versions import Version, current
from kbcrawler.text.lexicon import Lexicon
from kbcrawler.text.normalize import UNSPACED_RUN, fold, strip_accents
from tests.company.building import html, refined

FOLDS, NETWORKS_OF_FOLD, NETWORKS = 4, 2, 8
# So many sites are made of each written example.
VARIANTS = 3
# On a site with more names than this, each false one counts for less.
USUAL_NAMES = 20
# A long team, or a long list that looks like one, must not outweigh the other sites.
SIZE_POWER = 0.6
# In the wording's fit, a person with many mentions counts for a little more than one with few.
MENTIONS_POWER = 0.75


@dataclass
class LabelledSite:
    """A site's candidates, with the required labels that each has and whether it is allowed."""

    required: list[str]
    people: list[list[Mention]]
    hits: list[set[str]]
    is_allowed: list[bool]

    def example(self, signs: list[str]) -> Example:
        """Return what the networks learn from.

        An optional name teaches nothing, but for an officer's, which the document should state.
        """
        is_officer = [any(x.signs.get(Sign.OFFICER) for x in each) for each in self.people]
        is_allowed = np.array(self.is_allowed)
        truths = np.array(list(map(bool, self.hits))) | (is_allowed & is_officer)
        true, false = max(1, truths.sum()), max(1, len(truths) / USUAL_NAMES)
        counts = np.where(truths, true**-SIZE_POWER, ~is_allowed / false**SIZE_POWER)
        return Example(build_graph(self.people, signs), truths, counts)

    def texts(self, example: Example) -> Texts:
        """Return what the wording's regression learns from."""
        person = example.graph.person
        counts = example.counts / np.bincount(person) ** MENTIONS_POWER
        rows = as_rows([x.wording for each in self.people for x in each])
        return Texts(rows, example.truths[person], counts[person])

    def score(self, odds: list[float]) -> tuple[float | None, float | None]:
        """Return the recall and the precision, or None where there is nothing to divide by."""
        chosen = [self.people.index(x) for x in choose(self.people, odds)]
        found = [any(label in self.hits[n] for n in chosen) for label in self.required]
        return (
            fmean(found) if found else None,
            fmean(self.is_allowed[n] for n in chosen) if chosen else None,
        )


def words(name: str, cues: Lexicon) -> set[str]:
    """Return a name's words for comparing, or its characters in a script without spaces."""
    plain = fold(strip_accents(" ".join(name_words(name, cues)) or name))
    return set(plain.replace(" ", "") if UNSPACED_RUN.match(plain) else plain.split())


def labelled(people: list[list[Mention]], labels: dict, cues: Lexicon) -> LabelledSite:
    """Match a site's candidates with its labels."""
    required = {x: words(x, cues) for x in labels["team"]}
    allowed = [words(x, cues) for x in labels["team"] + labels.get("optional", {}).get("team", [])]
    hits, is_allowed = [], []
    for mentions in people:
        spellings = [words(x.fact.subject, cues) for x in mentions]
        hits.append({x for x, own in required.items() if any(map(own.issubset, spellings))})
        is_allowed.append(
            any(spellings[0] <= x or any(map(x.issubset, spellings)) for x in allowed)
        )
    return LabelledSite(labels["team"], people, hits, is_allowed)


def read(version: Version, labels: dict) -> LabelledSite:
    """Find the candidates in a crawl, and match them with its labels."""
    site = Site(Sources(version, Corrections()))
    company = find_name(site).value
    _, people = find_candidates(site, company, find_contacts(site, company))
    return labelled(people, labels, site.cues)


def load(labels: Path, crawl: Path) -> LabelledSite:
    """Read a labelled site."""
    with Store.open(crawl) as store:
        return read(current(store), json.loads(labels.read_text("utf-8")))


def written_pages(example: str, intro: str, language: str) -> dict[str, str]:
    """Return the HTML of a home page and of the example's own page, which may be the same."""
    path, *title, body = example.split(" | ")
    body = body if body.startswith("<") else f"<p>{body}</p>"
    menu = f'<nav><a href="/{path}">{path.title()}</a></nav>' if path else ""
    return {
        f"/{x}": html(
            x.title() or "".join(title) or "Oakmere",
            f"{menu}<main><p>{intro}</p>{text}</main>",
            lang=language,
        )
        for x, text in {"": "", path: body}.items()
    }


def written_sites() -> Iterator[LabelledSite]:
    """Make small sites of each example, with other names each time."""
    examples = tomllib.loads(Path(__file__).with_name("team_examples.toml").read_text("utf-8"))
    random = Random(0)
    for language, own in examples.items():
        for example in (own["team"] + own["others"]) * VARIANTS:
            slots = dict(zip("ABC", random.sample(own["names"].split(", "), 3), strict=True))
            slots |= {key.lower(): name.split()[0] for key, name in slots.items()}
            pages = written_pages(example.format_map(slots), own["intro"], language)
            team = [name for key, name in slots.items() if f"{{{key}}}" in example]
            with TemporaryDirectory() as folder, Store.create(Path(folder)) as store:
                version = refined(store, pages, Corrections())[0].version
                yield read(version, {"team": team if example in own["team"] else []})


def fit(sites: list[LabelledSite], written: list[LabelledSite]) -> None:
    """Print the scores of sites left out, then fit the networks on all and write them."""
    mentions = (x for site in sites for each in site.people for x in each)
    signs = sorted({str(sign) for mention in mentions for sign in mention.signs})
    is_cued = np.isin(signs, list(Sign))
    examples = {n: site.example(signs) for n, site in enumerate(sites) if site.people}
    texts = {n: sites[n].texts(x) for n, x in examples.items()}
    written = [x for x in written if x.people]
    extra = [x.example(signs) for x in written]
    phrases = [written_texts(), *map(LabelledSite.texts, written, extra)]

    def fitted(numbers: list[int], count: int) -> tuple[list[Weights], np.ndarray]:
        training = [examples[n] for n in numbers] + extra
        networks = [train(training, is_cued, seed) for seed in range(count)]
        return networks, fit_wording([*phrases, *(texts[n] for n in numbers)])

    rows = {}
    for part in range(min(FOLDS, len(sites))):
        weights = fitted([n for n in examples if n % FOLDS != part], NETWORKS_OF_FOLD)
        for n in (n for n in examples if n % FOLDS == part):
            rows[n] = estimates(sites[n].people, examples[n].graph, *weights)
    blend = fit_blend([(rows[n], x.truths, x.counts) for n, x in examples.items()])
    print_means([x.score(list(rows[n] @ blend) if x.people else []) for n, x in enumerate(sites)])
    networks, wording = fitted(list(examples), NETWORKS)
    stacked = {name: np.array([x[name] for x in networks]) for name in networks[0]}
    others = {"sign names": signs, "wording": wording.astype(np.float16), "blend": blend}
    np.savez_compressed(FINDERS / WEIGHTS_FILE, **stacked, **others)


def fit_blend(sites: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> np.ndarray:
    """Return the weights of the estimates, given each site's with its truths and counts.

    They must be of sites left out, since on those that it has seen a model seems better than it is.
    """
    rows, truths, counts = map(np.concatenate, zip(*sites, strict=True))
    return fit_logistic(rows, truths, Prior.of_penalties([1] * rows.shape[1]), counts)


if __name__ == "__main__":
    fit([load(labels, crawl) for labels, crawl in labelled_crawls(__doc__)], list(written_sites()))
