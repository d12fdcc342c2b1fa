"""A slide as a sample with a resolution sees it: cropped, masked and without its glass."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.images.narrowing import cropped, restrict, without_background
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.images.slide_levels import INTERACTIVE, Level, shrunk
from lbpstudio.images.slide_parts import slide_pixels
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached

if TYPE_CHECKING:
    from lbpstudio.images.sample import Sample

_CONTEXT = 64  # pixels around a region, if no other number is asked for


class SlideImage(NamedTuple):
    """Boxes and origins are in the level's pixels, counted from the slide's corner."""

    sample: "Sample"
    level: Level
    box: Box  # what the crop leaves
    mask: Array | Region | None  # an array has the full resolution

    @classmethod
    def of(cls, sample: "Sample", level: Level) -> "SlideImage":
        shape = level.slide.shape
        box = level.box_of(cropped(shape, sample.crop)).within(level.whole)
        mask = sample._fitted_mask(shape)
        return cls(sample, level, box, shrunk(mask, level.downsample) if isinstance(mask, Region) else mask)

    @property
    def unscaled_mask(self) -> Array | Region | None:
        return self.sample._fitted_mask(self.level.slide.shape)

    @property
    def size(self) -> int:
        return self.box.shape[0] * self.box.shape[1]

    @property
    def skips_glass(self) -> bool:
        """A blank slide is kept whole, as a blank image is."""
        return bool(self.sample.skip_background and not self.sample.keep_blank and self.level.slide.tissue.any())

    @property
    def left_out(self) -> tuple[str, ...]:
        share = 1 - self.level.slide.tissue.mean() if self.skips_glass else 0
        return (f"glass left out ({share:.0%} of the slide)",) if share >= 0.005 else ()

    def inside(self, box: Box) -> Array | None:
        if self.mask is None or isinstance(self.mask, Region):
            return None if self.mask is None else self.mask.paint(box)
        return self.level.sampled(self.mask, box).astype(bool)

    def plain(self, box: Box) -> Pixels:
        """With neither the mask nor the glass left out."""
        sample, level = self.sample, self.level
        reading = sample.channel, sample.color, sample._stains
        pixels = cached(
            lambda: (level.key, box, reading), lambda: slide_pixels(level.slide, level.read(box), *reading), True
        )
        return pixels._replace(origin=(box.top, box.left))

    def part(self, box: Box) -> Pixels:
        """Its mask may be empty."""
        pixels = self.plain(box)
        masks = pixels.mask, self.inside(box), self.level.tissue(box) if self.skips_glass else None
        given = [mask for mask in masks if mask is not None]
        return pixels._replace(mask=np.logical_and.reduce(given) if given else None)

    def load(self, context: int | None) -> Pixels:
        box = self.box
        if isinstance(self.mask, Region):
            if not all(self.mask.bounds.within(box).shape):
                raise ValueError("The region is empty or lies outside the image.")
            if context is not None or self.size > INTERACTIVE:
                box = self.mask.bounds.grown(_CONTEXT if context is None else context).within(box)
        pixels = restrict(self.plain(box), self.inside(box))
        if not self.skips_glass or not (tissue := self.level.tissue(box)).any() or tissue.all():
            return pixels
        return without_background(pixels._replace(notes=pixels.notes + self.left_out), tissue)
