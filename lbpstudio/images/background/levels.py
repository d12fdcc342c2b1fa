"""The grey levels against which an image's parts are judged, whatever its type and range."""

from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

_LARGEST = 1e15  # squares of this still fit in 32-bit floats
_STRETCH = 8  # pixels along the edge


class Levels(NamedTuple):
    low: float
    middle: float
    high: float
    quantum: float  # the step between neighboring levels, such as 257 for 8 bits stored in 16


def as_numbers(grey: Array) -> Array:
    """A contiguous 32-bit copy, in which NaN and infinities are as dark as the darkest pixel."""
    if grey.dtype.kind == "f":
        finite = np.isfinite(grey)
        if not finite.all():
            grey = np.where(finite, grey, grey[finite].min() if finite.any() else 0)
        if grey.itemsize > 2:
            grey = grey.clip(-_LARGEST, _LARGEST)
    return grey.astype(np.float32, order="C")


def quantile(values: Array, share: float) -> float:
    """The nearest rank, which on small arrays takes a tenth of `np.quantile`'s time."""
    return float(np.sort(values, axis=None)[int(share * (values.size - 1) + 0.5)])


def thinned(values: Array, side: int) -> Array:
    """About `side` to twice as many rows and columns, evenly spaced."""
    return values[:: max(1, len(values) // side), :: max(1, values.shape[1] // side)]


def measure_levels(values: Array) -> Levels:
    ordered = np.sort(as_numbers(thinned(values, 32)), axis=None)
    steps = ordered[1:] - ordered[:-1]
    steps = steps[steps > 0]
    quantum = float(steps.min()) if steps.size else 0.0
    return Levels(float(values.min()), float(ordered[ordered.size // 2]), float(values.max()), quantum)


def has_even_edge(values: Array, levels: Levels) -> bool:
    """Whether a tenth of the edge is nearly of one grey. Bars, fill and glass all are, and most textures are not."""
    lines = np.concatenate([values[1], values[-2], values[:, 1], values[:, -2]])
    stretches = as_numbers(lines[: lines.size // _STRETCH * _STRETCH].reshape(-1, _STRETCH).T)
    brightest, full = stretches.max(axis=0), levels.high - levels.low
    # Only glass and darkness have noise.
    may_be_noisy = (brightest >= levels.high - full / 4) | (brightest <= levels.high / 4)
    even = brightest - stretches.min(axis=0) <= np.where(may_be_noisy, 0.08 * full, 0.02 * full)
    return bool(np.count_nonzero(even) >= even.size / 10)
