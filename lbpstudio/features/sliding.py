"""The places at which a feature map is computed, and its tiles."""

from collections.abc import Callable

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline
from lbpstudio.runtime.tasks import parallel_map

_TILE_ROWS = 512
_WORK_IN_TILE = 1 << 19  # pixels that enter a window


def slide(inside: Array, window: int, step: int, fill: Callable[[int, int, int, int, Array], None]) -> Array:
    """A map at every `step`-th row and column. It is NaN outside, and wherever `fill` writes nothing.

    `fill` gets a tile's top, bottom, left and right in the map, and the map. It slides a window down each column, so
    that the pixels which enter and leave lie side by side in memory.
    """
    wanted = inside[::step, ::step]
    out, (rows, columns) = np.full(wanted.shape, np.nan, np.float32), wanted.shape
    width = max(1, _WORK_IN_TILE // (min(rows, _TILE_ROWS) * min(step, window) * window))
    tiles = [
        (top, min(top + _TILE_ROWS, rows), left, min(left + width, columns))
        for top in range(0, rows, _TILE_ROWS)
        for left in range(0, columns, width)
        if wanted[top : top + _TILE_ROWS, left : left + width].any()
    ]
    parallel_map(lambda tile: fill(*tile, out), tiles)
    out[~wanted] = np.nan
    return out


@inline
def extent(center: int, half: int, length: int) -> tuple[int, int]:
    """A window along one axis, cut at the image's edges."""
    return max(center - half, 0), min(center + half + 1, length)
