"""Trains one of the services finder's networks with PyTorch. fit_services.py calls it."""

import math
from typing import NamedTuple

import numpy as np
import torch
from tensors import joined, pool
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from kbcrawler.company.finders.service_network import (
    GROUPS,
    HALF_OF_MANY,
    NEIGHBOURS,
    POINTERS,
    ROUNDS,
    Graph,
    log_odds,
)

STATE_SIZE = 32
EPOCHS, SITES_OF_BATCH = 8, 6
LEARNING_RATE, WEIGHT_DECAY = 6e-3, 0.5
SIGN_DROPOUT, WORD_DROPOUT = 0.1, 0.3
# The estimates before the last count for this much of it.
EARLY_WEIGHT = 0.2
# It keeps a rare sign from getting a large weight.
MIN_SCALE = 0.1


class Example(NamedTuple):
    """A site's graph. Each mention has a row of its two truths, and of how much each counts."""

    graph: Graph
    truths: np.ndarray
    counts: np.ndarray


def train(examples: list[Example], seed: int) -> dict[str, np.ndarray]:
    """Return the weights of a network that is fitted on these sites."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    parts = np.array_split(random.permutation(len(examples)), len(examples) // SITES_OF_BATCH or 1)
    batches = [batch([examples[n] for n in part]) for part in parts]
    signs = torch.cat([x.graph.signs for x in batches])
    fixed = {"mean": signs.mean(dim=0), "scale": signs.std(dim=0) + MIN_SCALE}
    weights = first_weights(signs.shape[1], batches[0].graph.words.shape[1])
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, EPOCHS * len(batches))
    for _ in range(EPOCHS):
        for graph, truths, counts in (batches[n] for n in random.permutation(len(batches))):
            thinned = graph._replace(
                signs=fixed["mean"] + dropout(graph.signs - fixed["mean"], SIGN_DROPOUT),
                words=graph.words * dropout(torch.ones(graph.words.shape[1]), WORD_DROPOUT),
            )
            *early, final = (
                binary_cross_entropy_with_logits(x, truths, counts, reduction="sum")
                for x in log_odds(weights | fixed, thinned, pool)
            )
            optimizer.zero_grad()
            (final + EARLY_WEIGHT * sum(early)).backward()
            optimizer.step()
            schedule.step()
    return {name: x.detach().numpy() for name, x in (weights | fixed).items()}


def first_weights(signs: int, words: int) -> dict[str, torch.Tensor]:
    """Return random weights. Each is smaller, the more inputs its layer has."""
    size, around = STATE_SIZE, len(NEIGHBOURS) * STATE_SIZE
    shapes = {
        "direct": ((signs, 2), signs),
        "direct bias": ((2,), signs),
        "signs": ((signs, size), signs),
        "words": ((words, size), 10 * words),
        "bias": ((size,), signs),
        "early": ((size, 2), size),
        "final": ((size, 2), size),
    }
    for n in range(ROUNDS):
        shapes |= {f"{x} {n}": ((size, size), around) for x in NEIGHBOURS}
        shapes |= {f"chances of {x} {n}": ((2, size), 2 * len(HALF_OF_MANY)) for x in HALF_OF_MANY}
        shapes[f"bias {n}"] = ((size,), around)
    return {
        name: ((2 * torch.rand(shape) - 1) / math.sqrt(inputs)).requires_grad_()
        for name, (shape, inputs) in shapes.items()
    }


def batch(examples: list[Example]) -> Example:
    """Join sites into one example of tensors, numbering their groups and candidates on."""
    graphs: list[Graph] = []
    candidates = 0
    for graph in (x.graph for x in examples):
        pointers = {x: getattr(graph, x) for x in (*POINTERS, "alike")}
        moved = {name: x + candidates * (x > 0) for name, x in pointers.items()}
        if graphs:
            moved |= {x: getattr(graph, x) + getattr(graphs[-1], x).max() + 1 for x in GROUPS}
            # Only the first site keeps its row for no candidate.
            moved |= {"alike": moved["alike"][1:], "likeness": graph.likeness[1:]}
        graphs.append(graph._replace(**moved))
        candidates = graphs[-1].candidate.max()
    _, truths, counts = zip(*examples, strict=True)
    return Example(Graph(*map(joined, zip(*graphs, strict=True))), joined(truths), joined(counts))
