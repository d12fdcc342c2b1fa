"""The pieces of its references that a model keeps, so that it can map textures at any window without their files."""

import math
from collections.abc import Hashable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array, Box, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

_IMAGES_PER_CLASS = 16  # whole images; every marked area is kept
_PIXELS_PER_CLASS, _PIXELS_IN_ALL = 1 << 22, 1 << 26
_SMALLEST_SIDE, _LARGEST_SIDE = 128, 1024  # of the tiles that are cut from an image too large to keep
_CONTEXT = 24  # pixels kept around a region, beyond the descriptor's margin


class Exemplar(NamedTuple):
    pixels: Pixels
    class_number: int
    pixel_size: float | None

    @property
    def key(self) -> Hashable:
        """Equal for equal pixels, so that a refitted model finds its windows in the cache."""
        planes = (self.pixels.grey, self.pixels.mask, *self.pixels.others)
        return self.pixel_size, *(Sample(plane).key for plane in planes if plane is not None)


def choose_exemplars(references: Sequence[Sample], class_numbers: Array, margin: int) -> list[Exemplar]:
    class_count, marked = class_numbers.max() + 1, np.array([sample.mask is not None for sample in references])
    chosen = np.flatnonzero(marked).tolist()
    for number in range(class_count):
        whole = np.flatnonzero((class_numbers == number) & ~marked)
        chosen += whole[evenly_spaced(len(whole), _IMAGES_PER_CLASS)].tolist()
    budgets = min(_PIXELS_PER_CLASS, _PIXELS_IN_ALL // class_count) // np.bincount(class_numbers[chosen])

    def pieces(position: int) -> list[Exemplar]:
        sample, number = references[position], int(class_numbers[position])
        size = sample.resample_to or sample.known_pixel_size
        return [Exemplar(tile, number, size) for tile in _tiles(sample.load(margin + _CONTEXT), budgets[number])]

    return [exemplar for of_image in parallel_map(pieces, sorted(chosen)) for exemplar in of_image]


def _tiles(pixels: Pixels, budget: int) -> list[Pixels]:
    """A copy of the image, or of evenly spread tiles that hold about `budget` pixels."""
    whole = Box.of(pixels.grey.shape)
    boxes = [whole]
    if pixels.grey.size > budget:
        side = min(max(math.isqrt(budget) // 2, _SMALLEST_SIDE), _LARGEST_SIDE)
        rows, columns = (np.linspace(0, length, max(length // side, 1) + 1, dtype=int) for length in whole.shape)
        boxes = [
            Box(rows[row], rows[row + 1], columns[column], columns[column + 1])
            for row, column in product(range(len(rows) - 1), range(len(columns) - 1))
        ]
        if pixels.mask is not None:
            counts = np.array([np.count_nonzero(pixels.mask[box.slices]) for box in boxes])
            boxes = [box for box, count in zip(boxes, counts, strict=True) if 4 * count >= counts.max()]
        boxes = [boxes[n] for n in evenly_spaced(len(boxes), max(budget // side**2, 1))]
    return [
        Pixels(
            tile.grey.copy(),
            None if tile.mask is None else tile.mask.copy(),
            tile.notes,
            tuple(map(np.copy, tile.others)),
        )
        for tile in map(pixels.cut, boxes)
    ]
