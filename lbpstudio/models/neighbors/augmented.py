"""Augmented references: each is also described zoomed, blurred and turned, and votes with its best copy."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lbpstudio.features.extractor import Extractor, cached_features
from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.patterns.extractor import join_channels
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map

_CONTEXT = 32  # pixels around a region, for the resampling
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
    rows: Array
    octaves: Array

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes


def describe_copies(extractor: Extractor, sample: Sample, copies: tuple[Copy, ...]) -> Copies:
    """The first copy is the image itself. Copies that come out too small are left out."""
    if len(copies) == 1:
        return Copies(cached_features(extractor, sample)[None], np.zeros(1))

    def describe_plane(pixels: Pixels) -> dict[Copy, Array]:
        rows, image = {copies[0]: extractor.describe(pixels)}, resampling.standardize(pixels)

        def at_zoom(octaves: float) -> None:
            zoomed = resampling.zoom(image, 2**octaves)
            for seed, copy in enumerate(copies):
                if seed and copy.octaves == octaves:
                    altered = resampling.turn(zoomed, copy.degrees) if copy.degrees else zoomed
                    if copy.blur:
                        altered = resampling.add_noise(resampling.blur(altered, copy.blur), _NOISE, seed)
                    if min(altered.values.shape) >= 2 * extractor.margin + _MIN_COUNTED_SIDE:
                        with suppress(ValueError):  # too little is left of it
                            rows[copy] = extractor.describe(altered.restored())

        parallel_map(at_zoom, sorted({copy.octaves for copy in copies[1:]}, reverse=True))
        return rows

    def describe(pixels: Pixels) -> Copies:
        planes = [describe_plane(plane) for plane in pixels.planes]
        made = [copy for copy in copies if all(copy in rows for rows in planes)]
        joined = join_channels([np.array([rows[copy] for copy in made]) for rows in planes])
        return Copies(joined, np.array([copy.octaves for copy in made], float))

    return sample.compute((extractor, copies), describe, max(_CONTEXT, extractor.margin))
