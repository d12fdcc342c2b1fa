"""What was painted on an image. It decides its own pixels, and pulls on the like-looking ones around them."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.maps import kernels
from lbpstudio.models.maps.features import REACH, STEP
from lbpstudio.runtime.arrays import Array, Box

_SEED_SPACING = 16  # pixels; it divides every margin, so tiles have the same seeds


class Mark(NamedTuple):
    class_number: int
    box: Box
    inside: Array  # of the box's shape

    def within(self, box: Box) -> "Mark":
        part = self.box.within(box)
        return Mark(self.class_number, part, self.inside[part.seen_from(self.box).slices])

    def seen_from(self, box: Box) -> "Mark":
        """The part in the box, counted from its corner."""
        part = self.within(box)
        return part._replace(box=part.box.seen_from(box))


class Painting(NamedTuple):
    shape: tuple[int, ...]
    image: Hashable
    marks: list[Mark]


def image_key(pixels: Pixels) -> Hashable:
    """An image is known by its pixels, so it may come as an array or from a file that has moved."""
    return Sample(pixels.grey).key


def marks_on(pixels: Pixels, paintings: Sequence[Painting]) -> list[Mark]:
    candidates = [painting for painting in paintings if painting.shape == pixels.grey.shape]
    key = candidates and image_key(pixels)
    return [mark for painting in candidates if painting.image == key for mark in painting.marks]


def painted_labels(marks: Sequence[Mark], shape: tuple[int, ...], dtype: type) -> Array:
    """−1 where there is no paint. A later mark covers an earlier one."""
    labels: Array = np.full(shape, -1, dtype)
    for mark in marks:
        labels[mark.box.slices][mark.inside] = mark.class_number
    return labels


def pull_of(painted: Array, looks: Array, tolerance: float, class_count: int) -> Array:
    """From 0 to 1, for each class and each cell of `looks`. One painted pixel of a class in each block is a seed."""
    rows, columns = np.divmod(np.flatnonzero(painted >= 0), painted.shape[1])
    numbers = painted[rows, columns]
    blocks = (rows // _SEED_SPACING * painted.shape[1] + columns // _SEED_SPACING) * class_count + numbers
    order = np.argsort(blocks, kind="stable")
    ends = np.flatnonzero(np.diff(blocks[order], prepend=-1, append=-1))
    middles = order[(ends[:-1] + ends[1:]) // 2]
    seeds = np.column_stack([rows[middles] // STEP, columns[middles] // STEP, numbers[middles]])
    pull = np.zeros((class_count, *looks.shape[:2]), np.float32)
    kernels.spread(looks, seeds, REACH // STEP - 2, np.float32(tolerance), pull)
    return pull
