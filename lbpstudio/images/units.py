"""Grey units: what a threshold means in images of different bit depth."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.stains import STAIN_NAMES

_WHITES = (1, 255, 4095, 65535, 2**32 - 1)
_SAME_SCALE = 6  # of one depth, images whose brightest values differ by less than this factor share a white level
_LEVELS_PER_DENSITY = 2000.0  # at mid-grey, one 8-bit level changes a stain's density by about 1/2000
_NO_DATA = np.float64(2**32)  # larger values, such as −3.4e38, mark missing pixels
_PIXELS_AT_ONCE = 1 << 16

CALIBRATED = "calibrated"  # in place of a depth: the values mean the same in every image, as Hounsfield units do


def levels_per_unit(pixels: Pixels) -> float:
    """How many 8-bit grey levels make one unit of this image. A default threshold is divided by it.

    Floats that all lie between −2 and 2 are fractions of white, or a stain's densities. Other values are grey levels.
    """
    grey = pixels.grey
    if grey.dtype.kind != "f":
        return 1.0
    rows = max(1, _PIXELS_AT_ONCE // grey[0].size)
    bands = (np.abs(grey[top : top + rows]) for top in range(0, len(grey), rows))
    if any((band[band >= 2] < _NO_DATA).any() for band in bands):
        return 1.0
    return _LEVELS_PER_DENSITY if any(f"{stain} density" in pixels.notes for stain in STAIN_NAMES) else 255.0


class GreyUnits(NamedTuple):
    """The bit depth of a set of images and, if others may be rescaled to match, their typical brightest value."""

    depth: str
    peak: float | None = None

    @classmethod
    def of(cls, pixels: Pixels, is_scan: bool = False) -> "GreyUnits":
        """Values well below 0 are no amounts of light, so they are taken as calibrated wherever they come from."""
        grey = pixels.grey
        is_signed = grey.dtype.kind in "if" and bool(((grey <= -2) & (grey > -_NO_DATA)).any())
        if is_signed or (is_scan and pixels.depth != "8-bit"):
            return cls(CALIBRATED)
        return cls(pixels.depth, float(grey.max(initial=0, where=np.isfinite(grey))))

    @classmethod
    def typical(cls, units: Sequence["GreyUnits"]) -> "GreyUnits":
        depth = Counter(one.depth for one in units).most_common(1)[0][0]
        if depth == CALIBRATED:
            return cls(depth)
        peaks = sorted(one.peak or 0 for one in units if one.depth == depth)
        return cls(depth, peaks[len(peaks) // 2])

    @property
    def white(self) -> float:
        """The top of the smallest usual range that holds the values, so 4,095 for 12 bits in a 16-bit file."""
        peak = self.peak or 0
        return 255 if self.depth == "8-bit" else next((white for white in _WHITES if peak <= 1.5 * white), peak)

    def convert(self, pixels: Pixels) -> Pixels:
        if self.peak is None:
            if pixels.depth == "8-bit" if self.depth == CALIBRATED else pixels.depth != self.depth:
                raise ValueError(
                    f"This image is {pixels.depth} but the references are {self.depth}, and these features depend on "
                    "grey units. Use one bit depth, or features that do not: a Descriptor with normalize, or GLCM with "
                    "a number of levels and no grey_range."
                )
            return pixels
        if (units := GreyUnits.of(pixels)).depth == CALIBRATED:
            return pixels
        similar = self.peak / _SAME_SCALE <= (units.peak or 0) <= self.peak * _SAME_SCALE
        if units.white == self.white or (units.depth == self.depth and similar):
            return pixels
        grey, *others = (plane.grey / (units.white / self.white) for plane in pixels.planes)
        return pixels._replace(grey=grey, others=tuple(others))
