"""Descriptors whose radii follow the scale."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.extractor import PatternExtractor, join_channels
from lbpstudio.runtime.arrays import Array
from lbpstudio.scale.levels import REACH, SIGMAS
from lbpstudio.scale.space import strongest_levels


@lru_cache(maxsize=4096)
def scaled(descriptor: PatternExtractor, factor: float, smooth: bool) -> PatternExtractor | None:
    """The descriptor with every radius multiplied, keeping what it learned; None if that is out of range."""
    terms = []
    for term in descriptor.terms:
        if term.neighborhood == "window":
            raise ValueError(f"The bins of {term.variant} change with its window, so it cannot follow the scale.")
        radii = [radius * factor for radius in term.radii]
        if term.neighborhood in ("square", "blocks"):
            radii = [round(radius) for radius in radii]
        cross_radius = term.cross_radius and term.cross_radius * factor
        try:
            terms.append(replace(term, radius=tuple(radii), cross_radius=cross_radius, smooth=smooth))
        except ValueError:
            return None
    return descriptor.with_terms(terms)


@dataclass(frozen=True)
class PerPixelRadius(Extractor):
    """Each pixel's radius is its own strongest σ, with no support filter (after Li et al. 2012)."""

    descriptor: PatternExtractor

    @property
    def margin(self) -> int:
        return max(REACH, self.descriptor.margin)

    @property
    def length(self) -> int:
        return self.descriptor.length

    @property
    def grey_units(self) -> set[str]:
        return self.descriptor.grey_units

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        return self.descriptor.feature_names(channels)

    def check(self, pixels: Pixels) -> None:
        self.descriptor.check(pixels)

    def describe(self, pixels: Pixels) -> Array:
        """A pixel whose circle would leave the image is not counted."""
        levels, counts = strongest_levels(pixels), []
        for level in np.flatnonzero(np.bincount(levels.ravel())):
            descriptor = scaled(self.descriptor, float(SIGMAS[level]) / self.descriptor.terms[0].radii[0], False)
            if descriptor is not None:
                with suppress(NothingToCount, TooSmall):
                    counts.append([Run(descriptor.plan, plane, levels == level).counts() for plane in pixels.planes])
        if not counts:
            raise ValueError("No pixel's strongest scale gives a radius that fits the image. Use a larger image.")
        return join_channels([histogram(self.descriptor.plan, total) for total in np.sum(counts, axis=0)])
