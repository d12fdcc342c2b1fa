"""The tolerance of a comparison, so that a tie in exact arithmetic stays a tie."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lbpstudio.patterns.neighborhoods import Offsets, bilinear_taps
from lbpstudio.runtime.arrays import Array

# float64 keeps 53 bits. These leave room for the few operations of a sample and for the rounding of its weights.
_PER_UNIT_OF_RANGE = 2.0**-48
_PER_UNIT_OF_VALUE = 2.0**-46
_FLOAT32_STEP = 2.0**-23
_ELEMENTS_AT_ONCE = 1 << 16
_DRAFT_SPANS = 2.0**-60, 2.0**60  # far from float32's underflow and overflow
_TIE = 1e-11  # well above float64's error in an 8-bit sample, and well below the tolerance for one


class Rounding(NamedTuple):
    """At a center c, the tolerance is floor + min(relative·|c|, cap)."""

    floor: float
    relative: float = 0.0
    cap: float = math.inf
    direct: bool = True  # whether that covers the error of interpolating values, and not only their differences
    span: float = math.inf  # no value, and no difference of two, is larger

    def after(self, threshold: float, averaged: bool) -> "Rounding":
        """Allow also for the threshold's own rounding, and for a filter's, which grows with the values."""
        relative = max(self.relative, _PER_UNIT_OF_VALUE)
        return Rounding(self.floor + relative * abs(threshold), relative if averaged else self.relative, *self[2:])

    def in_draft(self, threshold: float, steps: int) -> "Rounding | None":
        """The tolerance F of a float32 draft whose comparisons err by so many steps; None if there can be no draft.

        Every partial result lies under the power of two B above span + |threshold|, so rounding it costs one step of
        2⁻²⁵·B. A sample errs by 8: four additions, and 2 each for the weights and the products, whose relative errors
        of 2⁻²⁴ are averaged by weights that sum to 1. Rounding its pixels and the center to float32 adds 2, and
        forming the level 3. F is that error plus the exact tolerance, with 1% to spare for float64's own error and
        for second-order terms. A draft lowers its level by F. A sample still below it is then below the exact level,
        and one that exceeds it by over 2F is above. An excess from 0 to 2F, which every tie has, is left to float64.
        """
        bound = 1.001 * (self.span + abs(threshold))
        if not _DRAFT_SPANS[0] < bound < _DRAFT_SPANS[1]:
            return None
        step = math.ldexp(2.0**-25, math.frexp(bound)[1])
        return Rounding(1.01 * (steps * step + self.floor + self.relative * self.span))


@lru_cache(maxsize=1024)
def certain_neighbors(offsets: Offsets, span: float, tolerance: float) -> int:
    """A bit for each neighbor whose sample of whole numbers is either whole, or over 2·tolerance from a whole number.

    Against a whole level, all that a draft would leave to float64 is then a tie, which it has decided rightly.
    """
    gaps = (_least_gap(tuple(sorted(weights)), span) for weights in bilinear_taps(offsets, 0)[1][:, 1:].tolist())
    return sum(1 << p for p, gap in enumerate(gaps) if gap > 2 * tolerance)


@lru_cache(maxsize=64)
def _least_gap(weights: tuple[float, ...], span: float) -> float:
    """Try all differences of three corners from the fourth, if they are 8-bit and have at most two distinct weights."""
    distinct = set(weights) - {0}
    if not distinct:
        return 1.0
    if span > 255 or len(distinct) > 2:
        return 0.0
    first, *others = (np.arange(-span * weights.count(w), span * weights.count(w) + 1) * w % 1 for w in distinct)
    first, second = np.sort(np.concatenate([first - 1, first, first + 1, [2]])), others[0] if others else np.zeros(1)
    above, below = first[first.searchsorted(second + _TIE)], first[first.searchsorted(second - _TIE) - 1]
    return float(min((above - second).min(), (second - below).min()))


def _for_whole_numbers(span: float, largest: float) -> Rounding:
    """Differences of whole numbers are exact, so their size bounds the error and an added constant changes nothing.

    The span is bounded below to give 8- and 16-bit values one allowance in any dtype, and above so that a no-data
    value such as -3.4e38 does not turn every comparison into a tie.
    """
    bound = min(max(span, 2.0**16), 2.0**32)
    return Rounding(_PER_UNIT_OF_RANGE * bound, direct=largest <= bound, span=max(span, largest))


_SHORT_INTEGERS = {size: _for_whole_numbers(256.0**size - 1, 0) for size in (1, 2)}


def survey(grey: Array) -> tuple[bool, Rounding]:
    """Whether all pixels are finite, and the allowance for this image."""
    if grey.dtype.kind != "f" and grey.itemsize <= 2:
        return True, _SHORT_INTEGERS[grey.itemsize]
    low, high = float(grey.min()), float(grey.max())
    finite = math.isfinite(low) and math.isfinite(high)
    if not finite:
        usable = np.isfinite(grey)
        low, high = float(grey.min(where=usable, initial=np.inf)), float(grey.max(where=usable, initial=-np.inf))
    if grey.dtype.kind != "f" and max(-low, high) > 2**53:
        raise ValueError("Whole numbers beyond ±2^53 cannot be compared exactly. Subtract the image's minimum first.")
    if grey.dtype.kind != "f" or _is_whole(grey):
        return finite, _for_whole_numbers(high - low, max(-low, high))
    span = max(high, 0) - min(low, 0)
    if grey.itemsize >= 8:
        return finite, Rounding(0.0, _PER_UNIT_OF_VALUE, direct=low >= 0, span=span)
    # Each value of v/255 is itself off by half a float32 step. The cap keeps faint detail on a large offset.
    cap = 256 * _FLOAT32_STEP * (high - low)
    direct, binds = low >= 0 and cap >= _PER_UNIT_OF_VALUE * high, cap < 2 * _FLOAT32_STEP * span
    return finite, Rounding(0.0, _FLOAT32_STEP, cap if binds else math.inf, direct, span)


def _is_whole(grey: Array) -> bool:
    rows = max(1, _ELEMENTS_AT_ONCE // grey.shape[1])
    bands = (grey[top : top + rows] for top in range(0, len(grey), rows))
    return not any((np.floor(band) < band).any() for band in bands)
