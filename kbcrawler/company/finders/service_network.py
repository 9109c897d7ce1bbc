"""Weighs a site's candidates for its services with a small graph network.

A mention starts with its own signs, wording and word vectors. It then learns, twice, from those
around it: its list, its page, lines that look like it, the other mentions of the same thing, the
candidates above and under it, those of like name or meaning, and the whole site. Each round also
sees how likely the round before found them. benchmarks/fit_services.py fits the weights.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbcrawler.company.finders.networks import (
    Array,
    Pool,
    Weights,
    each_network,
    load_weights,
    pool_rows,
)
from kbcrawler.company.finders.service_candidates import Service
from kbcrawler.company.finders.service_lists import LOOSE, Mention
from kbcrawler.company.finders.service_wording import TEXTS, address, opening, wording
from kbcrawler.company.finders.service_words import text_vector
from kbcrawler.company.reading.site import Site
from kbcrawler.html.layout import Line
from kbcrawler.providers.embeddings import unit
from kbcrawler.text.normalize import fold

ROUNDS = 2
# The fields of a graph that number groups of mentions, and those that point to candidates.
GROUPS = ("list", "reading", "look", "site")
POINTERS = ("candidate", "heading", "page", "shorter")
NEIGHBOURS = ("self", *GROUPS, *POINTERS, "alike", "under", "longer", "likely")
# For each of these groups, the sum of chances that counts as half of many.
HALF_OF_MANY = {"site": 8, "list": 2, "candidate": 1}
# A vector's first numbers say most. So many are kept for a list's heading and a page's address.
_HEADING_SIZE, _ADDRESS_SIZE = 24, 16
# A candidate learns from so many of like meaning, which are looked for among the site's first.
_ALIKE, _COMPARED = 6, 1000
# A shorter name inside a name has at most so many words, or characters of a script with no spaces.
_SHORTER_WORDS = 8
_CLASS_CHARACTERS = 20


class Graph(NamedTuple):
    """A row for each mention: its signs and words, and the numbers of what it belongs to.

    `reading` is the page that it stands on, and `look` its markup. `heading` is the candidate that
    titles its list, `page` the one on whose page it stands, and `shorter` the one whose name is a
    part of its own. Candidates are numbered from 1, and 0 is none. `alike` and `likeness` have a
    row for each candidate: others of like meaning, and their weights.
    """

    signs: Array
    words: Array
    list: Array
    reading: Array
    look: Array
    candidate: Array
    heading: Array
    page: Array
    shorter: Array
    alike: Array
    likeness: Array
    site: Array


def weigh(candidates: list[Service], site: Site) -> None:
    """Give each mention its log-odds, by the networks that come with the package."""
    if candidates:
        signs, letters, networks = _fitted()
        scores = wording(mentions_of(candidates), letters)
        set_odds(candidates, with_wording(build_graph(candidates, site, signs), scores), networks)


def set_odds(candidates: list[Service], graph: Graph, networks: list[Weights]) -> None:
    """Give each mention the mean of the networks' final estimates for its row of the graph."""
    odds = np.mean([log_odds(weights, graph)[-1] for weights in networks], axis=0)
    for mention, row in zip(mentions_of(candidates), odds.tolist(), strict=True):
        mention.odds, mention.main_odds = row


def build_graph(candidates: list[Service], site: Site, signs: Sequence[str]) -> Graph:
    """Describe a site's candidates in numbers. `signs` are the names of those that are weighed."""
    mentions = mentions_of(candidates)
    numbers = {x: n for n, each in enumerate(candidates, 1) for x in each.mentions}
    by_name = {fold(x.name): numbers[x] for x in reversed(mentions)}
    by_url = {x.page.url: numbers[x] for x in reversed(mentions) if x.page}
    own = np.array(list(numbers.values()))
    heading = np.array([by_name.get(fold(x.listing.heading), 0) for x in mentions])
    page = np.array([by_url.get(x.url, 0) for x in mentions])

    names = _vectors([x.name for x in mentions])
    headings = _vectors([x.listing.heading for x in mentions])
    addresses = _vectors(list(map(address, mentions)))
    openings = _vectors(list(map(opening, mentions)))
    summary = _vectors([f"{site.home.title} {site.home.description}" if site.home else ""])
    directions = unit(names)
    agreements = [(directions * unit(x)).sum(axis=1) for x in (headings, openings, summary)]
    alike, likeness = _alike(unit(_vectors([x.mentions[0].name for x in candidates])))
    return Graph(
        signs=np.column_stack(
            [[[x.signs.get(y, 0) for y in signs] for x in mentions], *agreements]
        ),
        words=np.hstack([names, headings[:, :_HEADING_SIZE], addresses[:, :_ADDRESS_SIZE]]),
        list=_numbered(x.listing for x in mentions),
        reading=_numbered(x.url for x in mentions),
        look=_numbered(map(_look, mentions)),
        candidate=own,
        heading=heading * (heading != own),
        page=page * (page != own),
        shorter=np.array([_shorter(x.name, numbers[x], by_name) for x in mentions]),
        alike=np.pad(alike + 1, ((1, 0), (0, 0))),
        likeness=np.pad(likeness, ((1, 0), (0, 0))),
        site=np.zeros_like(own),
    )


def with_wording(graph: Graph, scores: Array) -> Graph:
    """Add each mention's scores of wording to its signs, with the means of its list and candidate.

    They come last because a fit replaces them, with those of models that have not seen the site.
    """
    means = [
        pool_rows(scores, groups, "sum")[groups] / np.bincount(groups)[groups, None]
        for groups in (graph.list, graph.candidate)
    ]
    return graph._replace(signs=np.hstack([graph.signs, scores, *means]))


def log_odds(weights: Mapping[str, Array], graph: Graph, pool: Pool = pool_rows) -> list[Array]:
    """Run one network. Return its estimate before each round, and then the final one.

    An estimate has two columns: that a mention names something on offer, and that it names one of
    the main services.
    """

    def means(groups: Array, shares: Array, damping: float = 1e-6) -> Array:
        """Return each group's weighted mean state. `damping` pulls a light group's towards 0."""
        return pool(state * shares, groups, "sum") / (pool(shares, groups, "sum") + damping)

    def pointed_from(pointers: Array) -> tuple[Array, Array]:
        """Return the mean states of the offers that point to each candidate, and their places."""
        rows = means(pointers, chances[:, :1] * (pointers > 0)[:, None], 1)
        return rows, graph.candidate * (graph.candidate < len(rows))

    signs = (graph.signs - weights["mean"]) / weights["scale"]
    direct = signs @ weights["direct"] + weights["direct bias"]
    state = (signs @ weights["signs"] + graph.words @ weights["words"] + weights["bias"]).clip(0)
    equal = graph.signs[:, :1] * 0 + 1  # a column of ones, in either library
    of_one = equal / pool(equal, graph.candidate, "sum")[graph.candidate]
    estimates = []
    for n in range(ROUNDS):
        estimates.append(direct + state @ weights["early"])
        chances = 1 / (1 + math.e ** -estimates[-1].clip(-30, 30))
        of_candidates = means(graph.candidate, equal)
        alike = (of_candidates[graph.alike] * graph.likeness[..., None]).sum(1)
        # Each neighbour is some rows, and the place of each mention's row among them.
        around = {
            "self": (state, ...),
            **{x: (means(getattr(graph, x), equal), getattr(graph, x)) for x in GROUPS},
            **{x: (of_candidates, getattr(graph, x)) for x in POINTERS},
            "alike": (alike, graph.candidate),
            "under": pointed_from(graph.heading),
            "longer": pointed_from(graph.shorter),
            # It stays near 0 on a site with no likely services.
            "likely": (means(graph.site, chances[:, 1:] ** 2, 2), graph.site),
        }
        learnt = sum((rows @ weights[f"{x} {n}"])[places] for x, (rows, places) in around.items())
        for x, half in HALF_OF_MANY.items():
            sums = pool(chances * (of_one if x == "site" else 1), getattr(graph, x), "sum")
            fullness = 4 * sums / (sums + half) - 2
            learnt = learnt + (fullness @ weights[f"chances of {x} {n}"])[getattr(graph, x)]
        state = state + (learnt + weights[f"bias {n}"]).clip(0)
    return [*estimates, direct + state @ weights["final"]]


@cache
def _fitted() -> tuple[list[str], Weights, list[Weights]]:
    """Load the names of the signs, the weights of the wording and those of each network."""
    signs, saved = load_weights("service_network.npz")
    letters = {text: saved.pop(f"wording of {text}") for text in TEXTS}
    return signs, letters, each_network(saved)


def mentions_of(candidates: list[Service]) -> list[Mention]:
    """Return the candidates' mentions, in the order of a graph's rows."""
    return [mention for candidate in candidates for mention in candidate.mentions]


def _numbered(keys: Iterable[Hashable]) -> NDArray[np.intp]:
    """Return a number for each key, which equal keys share."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _look(mention: Mention) -> Hashable:
    """Return what the mentions that one template made have in common, on whichever page."""
    line, place = mention.quote, mention.listing.place
    if not isinstance(line, Line):
        return place
    around = line.box.parent.names[:_CLASS_CHARACTERS] if line.box.parent else ""
    return line.style, line.box.depth, around, place in LOOSE and place


def _shorter(name: str, own: int, by_name: Mapping[str, int]) -> int:
    """Return the number of the other candidate whose name is the longest part of this one, or 0."""
    words = fold(name).split()
    for size in range(min(len(words) - 1, _SHORTER_WORDS), 0, -1):
        for start in range(len(words) - size + 1):
            if (number := by_name.get(" ".join(words[start : start + size]), own)) != own:
                return number
    return 0


def _vectors(texts: list[str]) -> NDArray[np.float64]:
    return np.array([text_vector(text) for text in texts])


def _alike(vectors: NDArray[np.float64]) -> tuple[Array, Array]:
    """Return the rows that are nearest to each row, and a weight for each of them."""
    compared = vectors[:_COMPARED]
    nearest, likeness = np.zeros((len(vectors), _ALIKE), int), np.zeros((len(vectors), _ALIKE))
    for n, vector in enumerate(vectors):
        cosines = (compared @ vector).round(6)
        cosines[n : n + 1] = 0
        best = np.argsort(-cosines, kind="stable")[:_ALIKE]
        nearest[n, : len(best)], likeness[n, : len(best)] = best, cosines[best].clip(0) ** 2
    return nearest, likeness / (likeness.sum(axis=1, keepdims=True) + 0.5)
