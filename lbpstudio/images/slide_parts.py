"""The part of a slide that a sample needs, and its mask at the same resolution."""

from typing import NamedTuple

import numpy as np

from lbpstudio.images.channels import Channel
from lbpstudio.images.files import file_state
from lbpstudio.images.pages import Unsuitable
from lbpstudio.images.readers import explained
from lbpstudio.images.reading import Pixels, pixels_of
from lbpstudio.images.regions import Region
from lbpstudio.images.slides import Slide
from lbpstudio.images.stains import Stains, stained_pixels, stains_in
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.tasks import check_cancelled

_CONTEXT = 64  # pixels around a region, at the resolution that is read, if no other number is asked for
_BAND_ROWS = 256


class SlidePart(NamedTuple):
    slide: Slide
    box: Box
    downsample: float

    @classmethod
    def around(
        cls, slide: Slide, mask: Array | Region | None, box: Box, downsample: float, context: int | None
    ) -> "SlidePart":
        if isinstance(mask, Region):
            if not all(mask.bounds.within(box).shape):
                raise ValueError("The region is empty or lies outside the image.")
            box = mask.bounds.grown(round(_CONTEXT * downsample) if context is None else context).within(box)
        return cls(slide, box, downsample)

    def pixels(self, channel: Channel | tuple[Channel, ...], color: bool, stains: Stains | None = None) -> Pixels:
        """Their origin is in pixels of the full resolution."""
        slide, box, downsample = self
        values = cached(
            lambda: (file_state(slide.path), slide.page, box, downsample), lambda: slide.read(box, downsample), True
        )
        return slide_pixels(slide, values, channel, color, stains)._replace(origin=(box.top, box.left))

    def inside(self, mask: Array | Region | None) -> Array | None:
        """The mask at the middle of each pixel. A region is never painted whole at full resolution."""
        if mask is None:
            return None
        box = self.box
        if self.downsample == 1:
            return mask.paint(box) if isinstance(mask, Region) else mask[box.slices]
        rows, columns = (_middles(side, max(1, round(side / self.downsample))) for side in box.shape)
        if not isinstance(mask, Region):
            return np.asarray(mask[box.slices][np.ix_(rows, columns)])
        inside, count = np.empty((len(rows), len(columns)), bool), max(1, int(_BAND_ROWS / self.downsample**2))
        for first in range(0, len(rows), count):
            check_cancelled()
            band = rows[first : first + count]
            painted = mask.paint(Box(box.top + int(band[0]), box.top + int(band[-1]) + 1, box.left, box.right))
            inside[first : first + count] = painted[np.ix_(band - band[0], columns)]
        return inside


def slide_pixels(
    slide: Slide, values: Array, channel: Channel | tuple[Channel, ...], color: bool, stains: Stains | None
) -> Pixels:
    """From values that were read from the slide. Stains are estimated from all of it."""
    if stains is not None and stains.estimate and slide.is_color:
        stains = cached(
            lambda: ("stains", file_state(slide.path), slide.page), lambda: stains_in(stained_pixels(slide.overview))
        )
    try:
        return pixels_of(slide.source, values, channel, color, stains)._replace(bar_rows=None)
    except Unsuitable as error:
        raise explained(error, slide.path) from None


def _middles(length: int, count: int) -> Array:
    return ((np.arange(count) + 0.5) * length / count).astype(np.intp)
