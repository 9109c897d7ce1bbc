"""Fits the team finder's regression over the words around a name. fit_team.py calls it."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack, vstack
from sklearn.linear_model import LogisticRegression

from kbcrawler.company.finders.person_wording import (
    BREAK,
    COMPANY,
    NAME,
    SLOTS,
    Wording,
    read_wording,
)
from kbcrawler.text.lexicon import lexicon_for

CHOICE = re.compile(r"\[([^][]*)\]")
# So many texts are made of each written line. Together they count as this many sites' sole owners.
VARIANTS, WRITTEN_COUNT = 40, 10
# A written text stands among other lines of its language this often.
SURROUNDED_SHARE = 0.6
# The vectors are scaled down, so that they learn more slowly than single words.
VECTOR_SCALE = 0.15
INVERSE_PENALTY = 3


class Texts(NamedTuple):
    """A row for each text, whether its name is of the team, and how much it counts."""

    rows: csr_array
    truths: np.ndarray
    counts: np.ndarray


def as_rows(wordings: list[Wording]) -> csr_array:
    """Return a row of slots and vectors for each wording."""
    amounts = [amount for x in wordings for amount in x.slots.values()]
    slots = [slot for x in wordings for slot in x.slots]
    starts = np.cumsum([0, *(len(x.slots) for x in wordings)])
    sparse = csr_array((amounts, np.int32(slots), np.int32(starts)), (len(wordings), SLOTS))
    return hstack([sparse, csr_array([x.vector for x in wordings])], "csr", np.float32)


def written_sides(random: Random) -> Iterator[tuple[str, str, str, bool]]:
    """Yield the language, the two sides and the truth of each text of team_phrases.toml."""
    phrases = tomllib.loads(Path(__file__).with_name("team_phrases.toml").read_text("utf-8"))

    def written(line: str, jobs: list[str]) -> str:
        text = CHOICE.sub(lambda x: random.choice(x[1].split("|")), line)
        text = re.sub("%", lambda _: random.choice(jobs), text)
        return text.replace("#", COMPANY).replace("§", NAME).replace(" / ", BREAK)

    for language, own in phrases.items():
        jobs, lines = own["jobs"].split(", "), {x: own[x].splitlines() for x in ("team", "others")}
        every = lines["team"] + lines["others"]
        for kind, line in [(x, line) for x in lines for line in lines[x]] * VARIANTS:
            before, _, after = written(line, jobs).partition("@")
            if random.random() < SURROUNDED_SHARE:
                above, below = (written(x, jobs).replace("@", "") for x in random.sample(every, 2))
                before, after = f"{above}{BREAK}{before}", f"{after}{BREAK}{below}"
            yield language, before, after, kind == "team"


def written_texts() -> Texts:
    """Return the model-written texts."""
    texts = list(written_sides(Random(0)))
    rows = as_rows([read_wording(x, y, lexicon_for(code)) for code, x, y, _ in texts])
    truths = np.array([x[-1] for x in texts])
    return Texts(rows, truths, np.full(len(texts), WRITTEN_COUNT / VARIANTS))


def fit_wording(parts: list[Texts]) -> np.ndarray:
    """Return the weights that `Wording.odds` takes."""
    rows, truths, counts = zip(*parts, strict=True)
    scaled = vstack(rows, "csr")
    scales = np.where(np.arange(scaled.shape[1]) < SLOTS, 1, VECTOR_SCALE)
    scaled.data *= scales[scaled.indices]
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
    model.fit(scaled, np.concatenate(truths), np.concatenate(counts))
    return model.coef_[0] * scales
