"""The units in which a map's features are measured, so that neither bit depth nor scaling matters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.units import GreyUnits
from lbpstudio.runtime.arrays import Array

_SAMPLED = 1 << 14  # pixels of an image


class GreyRange(NamedTuple):
    """The middle and the spread of a set's values."""

    middle: float
    spread: float

    @classmethod
    def of(cls, samples: Sequence[Array]) -> "GreyRange":
        """From what `sampled_values` gave for each image, in one unit."""
        low, middle, high = np.percentile(np.hstack(samples), (1, 50, 99)).tolist()
        return cls(middle, (high - low) / 4 or abs(middle) or 1.0)


def usable(pixels: Pixels) -> Array:
    inside = np.ones(pixels.grey.shape, bool) if pixels.mask is None else pixels.mask.copy()
    for plane in (pixels.grey, *pixels.others):
        if plane.dtype.kind == "f":
            inside &= np.isfinite(plane)
    return inside


def sampled_values(pixels: Pixels) -> Array:
    """One row of usable values, of the image's type."""
    every = slice(None, None, max(math.isqrt(pixels.grey.size // _SAMPLED), 1))
    few = Pixels(pixels.grey[every, every], None if pixels.mask is None else pixels.mask[every, every])
    values = few.grey[usable(few)]
    return np.asarray(values if len(values) else pixels.grey[usable(pixels)][:_SAMPLED])[None]


def gain_to(units: GreyUnits | None, values: Array) -> float:
    """What an image with these sampled values is multiplied by, to be in the units. The image itself is not copied."""
    if units is None or not values.any():
        return 1.0
    converted = units.convert(Pixels(values)).grey
    return float(np.abs(converted, dtype=float).max() / np.abs(values, dtype=float).max())
