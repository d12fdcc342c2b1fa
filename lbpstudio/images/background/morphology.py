"""Erosion and dilation by a 3×3 square. These run on images that have no background, which must not load SciPy."""

import numpy as np

from lbpstudio.runtime.arrays import Array


def eroded(mask: Array, beyond: bool = True) -> Array:
    """`beyond` is the mask's value outside the image."""
    padded = np.full((len(mask) + 2, mask.shape[1] + 2), beyond)
    padded[1:-1, 1:-1] = mask
    across = padded[:-2] & padded[1:-1] & padded[2:]
    return np.asarray(across[:, :-2] & across[:, 1:-1] & across[:, 2:])


def dilated(mask: Array, times: int = 1) -> Array:
    rest = ~mask
    for _ in range(times):
        rest = eroded(rest)
    return ~rest
