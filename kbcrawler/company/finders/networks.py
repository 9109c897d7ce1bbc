"""What the finders' fitted networks share: their files of weights, and pooling rows by group."""

from collections.abc import Callable
from importlib.resources import files
from io import BytesIO
from typing import Any

import numpy as np

# An array of NumPy's, or a tensor of PyTorch's while the weights are fitted.
Array = Any
Weights = dict[str, Array]
# Given rows, the group of each, and "sum" or "amax", it returns a row for each group.
Pool = Callable[[Array, Array, str], Array]


def load_weights(file: str) -> tuple[list[str], Weights]:
    """Load the names of the signs that a file of the package weighs, and its arrays."""
    saved = dict(np.load(BytesIO(files(__package__).joinpath(file).read_bytes())))
    return saved.pop("sign names").tolist(), saved


def each_network(stacked: Weights) -> list[Weights]:
    """Split arrays whose first axis counts the networks."""
    return [dict(zip(stacked, x, strict=True)) for x in zip(*stacked.values(), strict=True)]


def pool_rows(rows: Array, groups: Array, how: str) -> Array:
    """Return each group's sum, or its maximum if that is above 0."""
    pooled = np.zeros((groups.max() + 1, rows.shape[1]))
    (np.add if how == "sum" else np.maximum).at(pooled, groups, rows)
    return pooled
