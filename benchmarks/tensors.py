"""What the scripts that train networks with PyTorch share."""

import numpy as np
import torch


def joined(arrays: tuple[np.ndarray, ...]) -> torch.Tensor:
    """Concatenate arrays into a tensor, of 32-bit floats unless they hold whole numbers."""
    array = np.concatenate(arrays)
    return torch.tensor(array, dtype=None if array.dtype.kind == "i" else torch.float32)


def pool(rows: torch.Tensor, groups: torch.Tensor, how: str) -> torch.Tensor:
    """Do what the finders' `pool_rows` does, with gradients."""
    pooled = torch.zeros(int(groups.max()) + 1, rows.shape[1])
    if how == "sum":
        return pooled.index_add(0, groups, rows)
    return pooled.scatter_reduce(0, groups[:, None].expand_as(rows), rows, how)
