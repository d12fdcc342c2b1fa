"""The filters that can run before sampling. They are values; a tile applies them."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple, TypeAlias

import numpy as np

from lbpstudio.runtime.arrays import Array

_SUPPORT_MASS = 0.99


class Separable(NamedTuple):
    """Symmetric taps along rows and then columns. An even count has its extra tap on the top and left."""

    taps: tuple[float, ...]
    divisor: float = 1.0  # applied last, so that sums of whole numbers stay exact

    @property
    def size(self) -> int:
        return len(self.taps)


class Median(NamedTuple):
    size: int


Filter: TypeAlias = Separable | Median


def box(size: int) -> Separable:
    return Separable((1.0,) * size, size * size)


def gaussian(sigma: float) -> Separable:
    """The sampled Gaussian, cut at 4σ as SciPy's is."""
    reach = max(1, int(4 * sigma + 0.5))
    return _normalized([math.exp(-0.5 * (x / sigma) ** 2) for x in range(-reach, reach + 1)])


def gaussian_support(radius: float, points: int) -> Separable:
    """The Gaussian that has 99% of its mass within half the arc between neighbors (Hegenbart and Uhl, eq. 5–7)."""
    half_arc = radius * math.pi / points
    bell = NormalDist(0, half_arc / NormalDist().inv_cdf((1 + _SUPPORT_MASS) / 2))
    reach = math.ceil(half_arc)
    return _normalized([bell.cdf(0.5 - abs(x)) - bell.cdf(-0.5 - abs(x)) for x in range(-reach, reach + 1)])


def _normalized(taps: list[float]) -> Separable:
    total = math.fsum(taps)
    return Separable(tuple(tap / total for tap in taps))


@lru_cache(maxsize=64)
def median_network(count: int) -> Array:
    """The compare-and-swap steps that bring the median of `count` values to position count // 2.

    Batcher's odd-even merge sort, less the steps that cannot reach that position. It has no branches, so a kernel
    runs it on many pixels at once.
    """
    steps = []
    for run in (1 << level for level in range((count - 1).bit_length())):
        for gap in (run >> level for level in range(run.bit_length())):
            for block in range(gap % run, count - gap, 2 * gap):
                lows = range(block, min(block + gap, count - gap))
                steps += [(low, low + gap) for low in lows if low // (2 * run) == (low + gap) // (2 * run)]
    needed, kept = {count // 2}, []
    for step in reversed(steps):
        if needed.intersection(step):
            needed.update(step)
            kept.append(step)
    return np.array(kept[::-1], np.int64).reshape(-1, 2)
