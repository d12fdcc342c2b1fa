"""Where the neighbors lie, and the bilinear weights that sample them."""

import math
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from lbpstudio.runtime.arrays import Array

Offsets: TypeAlias = tuple[tuple[float, float], ...]  # (rows down, columns right) of each neighbor

NEIGHBORHOODS = {
    "circle": "P points on a circle, interpolated",
    "square": "The 8 pixels at chessboard distance R",
    "ellipse": "P points on a turned ellipse (Liao and Chung 2007)",
    "blocks": "Means of 3×3 blocks, each R×R pixels (Liao et al. 2007)",
    "window": "Every pixel of a 3×3 (R = 1) or 5×5 (R = 2) window",
}

_SNAP = 1e-12  # an offset this close to a multiple of ½ is one, moved only by rounding


def _direction(turns: int, of: int) -> tuple[float, float]:
    """(cos, sin) of 2π·turns/of, reduced to the first octant so that symmetric neighbors agree to the last bit."""
    quadrant, remainder = divmod(4 * turns, of)
    angle = math.pi / 2 * min(remainder, of - remainder) / of
    cos, sin = math.cos(angle), math.sin(angle)
    if 2 * remainder >= of:
        cos, sin = (sin, cos) if 2 * remainder > of else (cos, cos)
    for _ in range(quadrant % 4):
        cos, sin = -sin, cos
    return cos, sin


def _snap(offset: float) -> float:
    nearest = round(2 * offset) / 2
    return nearest if abs(offset - nearest) < _SNAP else offset


def ellipse(points: int, radius: float, cross_radius: float, degrees: float) -> Offsets:
    """Neighbor 0 lies `radius` away at `degrees` counterclockwise from east; the others follow counterclockwise."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    along_axes = [(radius * x, cross_radius * y) for x, y in (_direction(p, points) for p in range(points))]
    return tuple((_snap(-(x * sin + y * cos)), _snap(x * cos - y * sin)) for x, y in along_axes)


def circle(points: int, radius: float) -> Offsets:
    return ellipse(points, radius, radius, 0)


def square(radius: float) -> Offsets:
    return tuple((radius * round(down), radius * round(right)) for down, right in circle(8, 1))


def window(radius: int) -> Offsets:
    """The inner ring and then the outer, each counterclockwise from east."""
    span = range(-radius, radius + 1)
    pixels = [(down, right) for down in span for right in span if down or right]
    return tuple(sorted(pixels, key=lambda at: (max(map(abs, at)), math.atan2(-at[0], at[1]) % math.tau)))


@lru_cache(maxsize=1024)
def bilinear_taps(offsets: Offsets, stride: int, dtype: DTypeLike = np.float64) -> tuple[Array, Array]:
    """Each neighbor's four corners, as offsets in a flattened image, and their weights.

    The corners run from the one nearest the center to the farthest, so the order turns with the neighbor. A corner
    of no weight repeats one that has some; it can then bring in no NaN that the neighbor does not really sample.
    """
    corners, weights = [], []
    for offset in offsets:
        rows, columns = (
            [
                (int(math.copysign(math.floor(abs(along)), along)), 1 - abs(along) % 1),
                (int(math.copysign(math.ceil(abs(along)), along)), abs(along) % 1),
            ]
            for along in offset
        )
        corners.append([row * stride + column for row, _ in rows for column, _ in columns])
        weights.append([row_weight * column_weight for _, row_weight in rows for _, column_weight in columns])
    return np.array(corners, np.int64), np.array(weights, dtype)
