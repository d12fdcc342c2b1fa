"""The tolerance of a comparison, so that a tie in exact arithmetic stays a tie."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

# float64 keeps 53 bits. These leave room for the few operations of a sample and for the rounding of its weights.
_PER_UNIT_OF_RANGE = 2.0**-48
_PER_UNIT_OF_VALUE = 2.0**-46
_FLOAT32_STEP = 2.0**-23
_ELEMENTS_AT_ONCE = 1 << 16


class Rounding(NamedTuple):
    """At a center c, the tolerance is floor + min(relative·|c|, cap)."""

    floor: float
    relative: float = 0.0
    cap: float = math.inf
    direct: bool = True  # whether that covers the error of interpolating values, and not only their differences

    def after(self, threshold: float, averaged: bool) -> "Rounding":
        """Allow also for the threshold's own rounding, and for a filter's, which grows with the values."""
        relative = max(self.relative, _PER_UNIT_OF_VALUE)
        return self._replace(
            floor=self.floor + relative * abs(threshold), relative=relative if averaged else self.relative
        )


def _for_whole_numbers(span: float, largest: float) -> Rounding:
    """Differences of whole numbers are exact, so their size bounds the error and an added constant changes nothing.

    The span is bounded below to give 8- and 16-bit values one allowance in any dtype, and above so that a no-data
    value such as -3.4e38 does not turn every comparison into a tie.
    """
    bound = min(max(span, 2.0**16), 2.0**32)
    return Rounding(_PER_UNIT_OF_RANGE * bound, direct=largest <= bound)


def survey(grey: Array) -> tuple[bool, Rounding]:
    """Whether all pixels are finite, and the allowance for this image."""
    if grey.dtype.kind != "f" and grey.itemsize <= 2:
        return True, _for_whole_numbers(0, 0)
    low, high = float(grey.min()), float(grey.max())
    finite = math.isfinite(low) and math.isfinite(high)
    if not finite:
        usable = np.isfinite(grey)
        low, high = float(grey.min(where=usable, initial=np.inf)), float(grey.max(where=usable, initial=-np.inf))
    if grey.dtype.kind != "f" and max(-low, high) > 2**53:
        raise ValueError("Whole numbers beyond ±2^53 cannot be compared exactly. Subtract the image's minimum first.")
    if grey.dtype.kind != "f" or _is_whole(grey):
        return finite, _for_whole_numbers(high - low, max(-low, high))
    if grey.itemsize >= 8:
        return finite, Rounding(0.0, _PER_UNIT_OF_VALUE, direct=low >= 0)
    # Each value of v/255 is itself off by half a float32 step. The cap keeps faint detail on a large offset.
    cap = 256 * _FLOAT32_STEP * (high - low)
    return finite, Rounding(0.0, _FLOAT32_STEP, cap, direct=low >= 0 and cap >= _PER_UNIT_OF_VALUE * high)


def _is_whole(grey: Array) -> bool:
    rows = max(1, _ELEMENTS_AT_ONCE // grey.shape[1])
    bands = (grey[top : top + rows] for top in range(0, len(grey), rows))
    return not any((np.floor(band) < band).any() for band in bands)
