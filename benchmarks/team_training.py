"""Trains one of the team finder's networks with PyTorch. fit_team.py calls it."""

import math
from typing import NamedTuple

import numpy as np
import torch
from tensors import joined, pool
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from kbcrawler.company.finders.person_network import Graph, log_odds

STATE_SIZE, STANDING_SIZE = 32, 8
EPOCHS, SITES_OF_BATCH = 16, 9
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.5
SIGN_DROPOUT, WORD_DROPOUT = 0.45, 0.5
# The cue words were chosen on the labelled sites, where they are seldom missing. So that a network
# does not lean on them, this share of the people is shown without the signs that they give.
HIDDEN_SHARE = 0.5
# A name's vector learns more slowly than the signs, since it would fit each site's own names.
WORD_SCALE = 0.5
# It keeps a rare sign from getting a large weight.
MIN_SCALE = 0.2
# In log-odds: most names are not of the team.
FIRST_GUESS = -2


class Example(NamedTuple):
    """A site's graph, with each person's truth and how much it counts."""

    graph: Graph
    truths: np.ndarray
    counts: np.ndarray


def train(examples: list[Example], is_cued: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Return the weights of a network that is fitted on these sites. `is_cued` marks signs."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    parts = np.array_split(random.permutation(len(examples)), len(examples) // SITES_OF_BATCH or 1)
    batches = [batch([examples[n] for n in part]) for part in parts]
    signs, size = torch.cat([x.graph.signs for x in batches]), batches[0].graph.words.shape[1]
    fixed = {"mean": signs.mean(dim=0), "scale": signs.std(dim=0) + MIN_SCALE}
    weights, cued = first_weights(len(is_cued), size), torch.tensor(is_cued).float()
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for example in (batches[n] for n in random.permutation(len(batches))):
            graph = example.graph
            is_hidden = (torch.rand(len(example.truths), 1) < HIDDEN_SHARE)[graph.person]
            shown = graph.signs * (1 - cued * is_hidden) - fixed["mean"]
            thinned = graph._replace(
                signs=fixed["mean"] + shown * dropout(torch.ones(len(cued)), SIGN_DROPOUT),
                words=graph.words * dropout(torch.full([size], WORD_SCALE), WORD_DROPOUT),
            )
            optimizer.zero_grad()
            loss(weights | fixed, example._replace(graph=thinned)).backward()
            optimizer.step()
            schedule.step()
    weights["own words"] = weights["own words"] * WORD_SCALE
    return {name: x.detach().numpy() for name, x in (weights | fixed).items()}


def loss(weights: dict[str, torch.Tensor], example: Example) -> torch.Tensor:
    """Return the cross-entropy of a network's three estimates."""
    graph, truths, counts = example
    odds, shares = log_odds(weights, graph, pool), (counts / graph.person.bincount())[graph.person]
    mention, alone, person = (
        binary_cross_entropy_with_logits(x[:, 0], *y, reduction="sum")
        for x, y in zip(
            odds, [(truths[graph.person], shares), *[(truths, counts)] * 2], strict=True
        )
    )
    return mention + alone + person


def first_weights(signs: int, words: int) -> dict[str, torch.Tensor]:
    """Return random weights. Each is smaller, the more inputs its layer has."""
    size = STATE_SIZE
    standing = dict.fromkeys(["rivals", "share", "relatives", "peers"], 1)
    layers = {
        "own": (size, {"signs": signs, "words": words}),
        "in row": (size, {"own": size, "peers": size}),
        "person": (size, {"best": size, "mean": size}),
        "standing": (STANDING_SIZE, {"person": size, **standing}),
        "mention": (1, {"own": size}),
        "alone": (1, {"person": size}),
        "final": (1, {"standing": STANDING_SIZE}),
    }
    weights = {}
    for name, (outputs, inputs) in layers.items():
        shapes = {name: (outputs,)} | {f"{name} {x}": (y, outputs) for x, y in inputs.items()}
        spread = math.sqrt(sum(inputs.values()))
        weights |= {x: (2 * torch.rand(shape) - 1) / spread for x, shape in shapes.items()}
    for name in ("mention", "alone"):
        weights[name] += FIRST_GUESS
    return {name: x.requires_grad_() for name, x in weights.items()}


def batch(examples: list[Example]) -> Example:
    """Join sites into one example of tensors, numbering each kind of group on."""
    graphs, *targets = zip(*examples, strict=True)
    signs, words, *groups = zip(*graphs, strict=True)
    numbered = []
    for each in groups:
        starts = np.cumsum([0, *(x.max() + 1 for x in each[:-1])])
        numbered.append(torch.tensor(np.concatenate(list(map(np.add, each, starts)))))
    return Example(Graph(joined(signs), joined(words), *numbered), *map(joined, targets))
