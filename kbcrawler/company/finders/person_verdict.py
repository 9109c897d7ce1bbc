"""Decides on a person whom the best mention leaves in doubt.

On a new site the one telling sign is often missing, because the site has other words for it. So
this weighs what needs no cue: how often and where the person is named, who is named nearby, and
what the words around the name mean. benchmarks/fit_team.py fits the weights.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from importlib.resources import files
from math import log, log1p
from statistics import fmean

import numpy as np

from kbcrawler.company.finders.person_signs import Mention, Sign
from kbcrawler.company.finders.service_words import LENGTH_POWER, text_vector

Features = dict[str, float]

WEIGHTS_FILE = "person_weights.json"
# In log-odds. Outside these, a person's best mention decides alone.
_HOPELESS, _CERTAIN = -4, 3
# In log-odds. It kept 95% of the rows right on sites that the signs were not chosen on.
_LIKELY = 0.4
# In lines: names this close are in one block.
_NEAR = 3
# The name signs what reads like a review, is part of someone else's story, or is a pet's.
_NOT_OF_THE_TEAM = (Sign.OTHER_TEXT_AT_HOME, Sign.IN_A_BIOGRAPHY, Sign.NO_PERSON)
# The smaller it is, the harder the fitting holds back the weights of the words around a name.
_MEANING_SCALE = 0.75


def choose(people: list[list[Mention]]) -> list[bool]:
    """Tell of each person, which is a list of mentions, whether they work for the company."""
    odds = [[x.odds() for x in mentions] for mentions in people]
    return [
        is_likely(own_features(mentions) | standing, _weights())
        if is_in_doubt(mentions, own)
        else max(own) > 0
        for mentions, own, standing in zip(people, odds, standings(people, odds), strict=True)
    ]


def is_in_doubt(mentions: list[Mention], odds: list[float]) -> bool:
    """Tell whether a person's best mention leaves the question open.

    It does not if the page itself agrees, by naming them in its team or as an outsider.
    """
    best = max(odds)
    mention = mentions[odds.index(best)]
    if best > 0:
        return best <= _CERTAIN and not mention.signs.get(Sign.TEAM_SECTION)
    is_other = mention.is_outsider or any(mention.signs.get(x) for x in _NOT_OF_THE_TEAM)
    return best >= _HOPELESS and not is_other


def is_likely(features: Features, weights: Features) -> bool:
    """Tell whether a person with these features is likely enough to be stated."""
    return sum(weights.get(name, 0) * x for name, x in features.items()) > _LIKELY


def own_features(mentions: list[Mention]) -> Features:
    """Describe a person by all their mentions: the signs, the places and the words around."""
    listed, unplaced = [x.is_listed for x in mentions], [x.spot.line is None for x in mentions]
    features: Features = {
        "mentions": log(len(mentions)),
        "pages": log(len({x.spot.url for x in mentions})),
        "ever listed": any(listed),
        "share listed": fmean(listed),
        "ever outside the text": any(unplaced),
        "share outside the text": fmean(unplaced),
    }
    for sign in Sign:
        features[sign.name] = max(x.signs.get(sign, 0) for x in mentions)
    vectors = np.array([text_vector(text) for x in mentions for text in x.spot.words])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    meaning = _MEANING_SCALE * units.sum(axis=0) / len(mentions) ** LENGTH_POWER
    return features | {f"meaning {n}": float(x) for n, x in enumerate(meaning)}


def standings(people: list[list[Mention]], odds: list[list[float]]) -> list[Features]:
    """Describe how each person stands among the site's others, given every mention's log-odds.

    The divisors bring each value to about the size of a sign, since one penalty holds all weights.
    """
    best = [max(x) for x in odds]
    ranked = sorted(range(len(people)), key=best.__getitem__, reverse=True)
    # The two likeliest are enough to give anyone the likeliest other.
    leaders: dict[Hashable, list[int]] = defaultdict(list)
    for n in ranked:
        for key in {_surname(people[n]), *_lines(people[n], [0])}:
            leaders[key] = [*leaders[key], n][:2]

    def likeliest_other(n: int, keys: Iterable[Hashable]) -> float:
        others = (best[x] for key in keys for x in leaders.get(key, ()) if x != n)
        return _between(-8, max(others, default=-8), 3) / 4 + 2

    team = sum(x > 0 for x in best)
    steps = [x for x in range(-_NEAR, _NEAR + 1) if x]
    found: list[Features] = []
    for n, mentions in enumerate(people):
        rival = max((best[x] for x in ranked[:2] if x != n), default=-10)
        found.append(
            {
                "best mention": _between(-12, best[n], 6) / 3,
                "fair mentions": log1p(sum(x > -4 for x in odds[n])),
                "weak mentions": log1p(sum(x > -7 for x in odds[n])),
                "names on the site": log(len(people)) / 2,
                "others in the team": log1p(team - (best[n] > 0)),
                "is the likeliest": best[n] >= rival,
                "likeliest other": _between(-6, rival, 6) / 6,
                "other in the line": likeliest_other(n, _lines(mentions, [0])),
                "other nearby": likeliest_other(n, _lines(mentions, steps)),
                "other of the surname": likeliest_other(n, [_surname(mentions)]),
            }
        )
    return found


def _lines(mentions: list[Mention], steps: list[int]) -> set[tuple[str, int]]:
    """Return the page and number of the lines that are so many steps from a mention."""
    spots = (x.spot for x in mentions)
    return {(x.url, x.line + step) for x in spots if x.line is not None for step in steps}


def _surname(mentions: list[Mention]) -> str:
    return mentions[0].fact.subject.partition(",")[0].rpartition(" ")[2].lower()


def _between(lowest: float, value: float, highest: float) -> float:
    return max(lowest, min(value, highest))


@cache
def _weights() -> Features:
    return dict(json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_text("utf-8")))
