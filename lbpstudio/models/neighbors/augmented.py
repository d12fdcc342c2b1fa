"""Augmented references: each is also described zoomed, blurred and turned, and votes with its best copy."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.matching import Comparison, Matcher, make_table
from lbpstudio.models.neighbors.whitening import WhitenedTable
from lbpstudio.patterns.descriptor import join_channels
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map

_NOISE = 1 / 30  # of the image's deviation: about one level of an 8-bit photograph, restored after a blur
_MIN_COUNTED_SIDE = 16  # a smaller copy's histogram is mostly chance


class Copy(NamedTuple):
    octaves: float = 0
    blur: float = 0
    degrees: float = 0


# The first is the image itself. Softer blurs and turned copies need no finer steps than every other zoom.
REFERENCE_COPIES = tuple(
    copy
    for step in (0, -1, 1, -2, 2, -3, 3, -4, 4)
    for copy in (
        Copy(step / 4),
        Copy(step / 4, blur=0.7 if step % 2 else 1.6),
        Copy(step / 4, degrees=(30, 45, 15)[step % 3]),
    )
)
# A query taken from nearer than the references holds detail that none of them has, until it is shrunk.
QUERY_COPIES = (Copy(), Copy(-0.5))


class Copies(NamedTuple):
    histograms: Array
    octaves: Array

    @property
    def nbytes(self) -> int:
        return self.histograms.nbytes


class AugmentedMatcher(Matcher):
    rows_per_reference = len(REFERENCE_COPIES)
    context = 32

    def _fit(self, references: list[Sample]) -> list[ReferenceTable | WhitenedTable]:
        copies = self._copies(references, REFERENCE_COPIES)
        counts = [len(own.octaves) for own in copies]
        self._starts = np.cumsum([0, *counts[:-1]])
        self._owners = np.repeat(np.arange(len(references)), counts)
        self._octaves = np.concatenate([own.octaves for own in copies])
        histograms = np.concatenate([own.histograms for own in copies])
        return [make_table(histograms, self.class_numbers[self._owners], self.settings.distance)]

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        copies = self._copies(queries, QUERY_COPIES)
        distances = self._tables[0].distances(np.concatenate([own.histograms for own in copies]))
        comparisons = []
        for own, rows in zip(
            copies, np.split(distances, np.cumsum([len(own.octaves) for own in copies])), strict=False
        ):
            by_copy = rows.min(axis=0)
            nearest = np.minimum.reduceat(by_copy, self._starts)
            tied = np.flatnonzero(by_copy == nearest[self._owners])
            best = tied[np.searchsorted(tied, self._starts)]
            octaves = self._octaves[best] - own.octaves[rows[:, best].argmin(axis=0)]
            comparisons.append(Comparison(nearest, zooms=2**octaves))
        return comparisons

    def _copies(self, samples: list[Sample], wanted: tuple[Copy, ...]) -> list[Copies]:
        descriptor = self.descriptor

        def describe_plane(pixels: Pixels) -> dict[Copy, Array]:
            found = {wanted[0]: descriptor.describe(pixels)}
            image = resampling.standardize(pixels)

            def at_zoom(octaves: float) -> None:
                zoomed = resampling.zoom(image, 2**octaves)
                for seed, copy in enumerate(wanted):
                    if seed and copy.octaves == octaves:
                        altered = resampling.turn(zoomed, copy.degrees) if copy.degrees else zoomed
                        if copy.blur:
                            altered = resampling.add_noise(resampling.blur(altered, copy.blur), _NOISE, seed)
                        if min(altered.values.shape) >= 2 * descriptor.margin + _MIN_COUNTED_SIDE:
                            with suppress(NothingToCount, TooSmall):
                                found[copy] = descriptor.describe(altered.restored())

            parallel_map(at_zoom, sorted({copy.octaves for copy in wanted[1:]}, reverse=True))
            return found

        def describe(pixels: Pixels) -> Copies:
            planes = [describe_plane(plane) for plane in pixels.planes]
            made = [copy for copy in wanted if all(copy in found for found in planes)]
            histograms = join_channels([np.array([found[copy] for copy in made]) for found in planes])
            return Copies(histograms, np.array([copy.octaves for copy in made], float))

        return self._describe(samples, (descriptor, wanted), describe)
