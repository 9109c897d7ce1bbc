"""Weighs the names on a site with a small network.

A mention starts with its signs and its name, and learns from the others in its row. A person is
the strongest and the mean of their mentions, and then stands against the site's other names.
The result is blended with what person_wording.py makes of the words around each mention. As an
input of the network, that helped less on sites left out. benchmarks/fit_team.py fits the weights.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kbcrawler.company.finders.networks import (
    Array,
    Pool,
    Weights,
    each_network,
    load_weights,
    pool_rows,
)
from kbcrawler.company.finders.person_signs import Mention
from kbcrawler.company.finders.service_words import text_vector
from kbcrawler.providers.embeddings import unit

WEIGHTS_FILE = "person_network.npz"


class Graph(NamedTuple):
    """A row for each mention, and in `family` and `site` for each person.

    The last four are the numbers of the groups that they belong to. A family shares a surname.
    """

    signs: Array
    words: Array
    row: Array
    person: Array
    family: Array
    site: Array


class Odds(NamedTuple):
    """Columns of log-odds: of each mention, and of each person alone and among the others."""

    mention: Array
    alone: Array
    person: Array


class Fitted(NamedTuple):
    """The names of the signs, each network's weights, the wording's, and those of `estimates`."""

    signs: list[str]
    networks: list[Weights]
    wording: Array
    blend: Array


def weigh(people: list[list[Mention]]) -> list[float]:
    """Give each mention its log-odds, and return each person's of working for the company."""
    if not people:
        return []
    signs, networks, wording, blend = _fitted()
    rows = estimates(people, build_graph(people, signs), networks, wording)
    return list((rows @ blend).round(2).tolist())


def estimates(
    people: list[list[Mention]], graph: Graph, networks: list[Weights], wording: Array
) -> Array:
    """Give each mention its log-odds, and return a row for each person.

    It has the networks' mean log-odds, the best and the mean of the wording's, and 1.
    """
    each_odds = zip(*(log_odds(weights, graph) for weights in networks), strict=True)
    mean = Odds(*(np.mean(x, axis=0)[:, 0].round(2).tolist() for x in each_odds))
    for mention, odds in zip((x for each in people for x in each), mean.mention, strict=True):
        mention.odds = odds
    worded = ([x.wording.odds(wording) for x in each] for each in people)
    return np.array([[x, max(y), fmean(y), 1] for x, y in zip(mean.person, worded, strict=True)])


def build_graph(people: list[list[Mention]], signs: Sequence[str]) -> Graph:
    """Describe a site's people in numbers. `signs` are the names of those that are weighed."""
    mentions = [x for each in people for x in each]
    surnames = (x[0].fact.subject.partition(",")[0].rpartition(" ")[2].lower() for x in people)
    return Graph(
        signs=np.array([[x.signs.get(y, 0) for y in signs] for x in mentions], dtype=float),
        words=unit(np.array([text_vector(x.fact.subject) for x in mentions])),
        row=_numbered(id(x.peers) for x in mentions),
        person=np.repeat(range(len(people)), list(map(len, people))),
        family=_numbered(surnames),
        site=np.zeros(len(people), int),
    )


def _numbered(keys: Iterable[Hashable]) -> Array:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def log_odds(weights: Mapping[str, Array], graph: Graph, pool: Pool = pool_rows) -> Odds:
    """Run one network."""

    def layer(name: str, **inputs: Array) -> Array:
        return weights[name] + sum(x @ weights[f"{name} {key}"] for key, x in inputs.items())

    def others(rows: Array, groups: Array) -> Array:
        """Return, for each row, the sum of the others in its group."""
        return pool(rows, groups, "sum")[groups] - rows

    signs = (graph.signs - weights["mean"]) / weights["scale"]
    state = layer("own", signs=signs, words=graph.words).clip(0)
    ones = state[:, :1] * 0 + 1  # in either library
    peers = others(ones, graph.row) + 1
    state = state + layer("in row", own=state, peers=others(state, graph.row) / peers).clip(0)
    mean = pool(state, graph.person, "sum") / pool(ones, graph.person, "sum")
    person = layer("person", best=pool(state, graph.person, "amax"), mean=mean).clip(0)
    alone = layer("alone", person=person)

    chance = 1 / (1 + math.e ** -alone.clip(-30, 30))
    rivals, relatives = (others(chance, x).clip(0) for x in (graph.site, graph.family))
    in_row = others(chance[graph.person], graph.row).clip(0) / (peers - 0.9)
    standing = layer(
        "standing",
        person=person,
        rivals=3 * rivals / (3 + rivals),
        share=chance / (chance + rivals + 0.1),
        relatives=2 * relatives / (1 + relatives),
        peers=2 * pool(in_row, graph.person, "amax"),
    ).clip(0)
    return Odds(layer("mention", own=state), alone, alone + layer("final", standing=standing))


@cache
def _fitted() -> Fitted:
    signs, saved = load_weights(WEIGHTS_FILE)
    wording, blend = (saved.pop(x).astype(float) for x in ("wording", "blend"))
    return Fitted(signs, each_network(saved), wording, blend)
