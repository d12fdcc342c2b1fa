"""The pieces of its references that a pixel model learns from, so that it needs none of their files."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Labelled
from lbpstudio.images.sample import SAME_SIZE, Sample, slide_image
from lbpstudio.images.slide_images import SlideImage
from lbpstudio.images.slide_levels import INTERACTIVE, grid_over
from lbpstudio.models.maps.features import TILE, coarsest_cell, margin_for
from lbpstudio.models.maps.grey_range import sampled_values, usable
from lbpstudio.models.maps.painting import Mark, Painting, image_key
from lbpstudio.models.maps.slide_marks import is_on_glass, slide_marks
from lbpstudio.runtime.arrays import Array, Box, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

_WHOLE_PER_CLASS, _MARKED_PER_CLASS = 16, 64  # images
_PIXELS_PER_CLASS, _PIXELS_IN_ALL = 1 << 23, 1 << 26
_SMALL_TILE = 512  # cut from an image that is too large to keep
_POINTS = 2048  # of one reference in one piece
_COVERED = 0.9  # an image is labelled throughout if this share of it is marked


class Spots(NamedTuple):
    """Some pixels of one reference, as rows of (row, column) in random order."""

    class_number: int
    points: Array
    area: float  # that they stand for


class Example(NamedTuple):
    pixels: Pixels  # its mask is all that can be seen, marked or not
    spots: list[Spots]
    pixel_size: float | None
    values: Array  # a sample of its whole image's
    labelled: bool  # whether it is labelled throughout, and so shows its classes' real borders and shares
    whole: bool  # whether its image is all of one class
    gain: float = 1  # brings it to the references' grey units

    def at_pixel_size(self, size: float | None) -> "Example":
        factor = self.pixel_size / size if self.pixel_size and size else 1
        if abs(factor - 1) <= SAME_SIZE:
            return self
        spots = [one._replace(points=(one.points + 0.5) * factor - 0.5) for one in self.spots]
        return self._replace(pixels=resampling.zoomed(self.pixels, factor), spots=spots, pixel_size=size)


class Examples(NamedTuple):
    pieces: list[Example]
    paintings: list[Painting]
    on_background: list[Mark]  # those that lie mostly on what was left out

    @property
    def nbytes(self) -> int:
        painted = sum(mark.inside.nbytes for painting in self.paintings for mark in painting.marks)
        return painted + sum(piece.pixels.nbytes for piece in self.pieces)


def marks_of(sample: Sample, class_number: int) -> list[Mark]:
    """The pixels that a reference stands for, in the file's coordinates. It is refused if there are none."""
    with sample.named_in_errors():
        if image := slide_image(sample):
            return slide_marks(image, class_number)
        pixels = sample.load(0)
        inside = usable(pixels)
        box = Box.around(inside)
        if not all(box.shape):
            raise ValueError("Nothing is left to count: every pixel in the mask is NaN or infinite.")
    return [Mark(class_number, box.moved(*pixels.origin), inside[box.slices].copy())]


def gather_examples(
    references: Sequence[Sample], class_numbers: Array, convert: Callable[[Sample], Sample]
) -> Examples:
    """Only the references that are chosen are converted and read. Regions of one image share its pixels."""
    images: dict[Hashable, list[int]] = {}
    for position, one in enumerate(references):
        same = one.origin, one.page, one.channel, one.crop, one.skip_background, one.pixel_size, one.perturbation
        images.setdefault((*same, one.resolution, position if one.mask is None else None), []).append(position)
    groups = list(images.values())
    by_class: dict[tuple[int, bool], list[int]] = {}
    for n, group in enumerate(groups):
        for number in set(class_numbers[group].tolist()):
            by_class.setdefault((number, references[group[0]].mask is None), []).append(n)
    chosen = {
        among[n]
        for (_, whole), among in by_class.items()
        for n in evenly_spaced(len(among), _WHOLE_PER_CLASS if whole else _MARKED_PER_CLASS)
    }
    groups = [groups[n] for n in sorted(chosen)]
    counts = np.bincount(np.concatenate([np.unique(class_numbers[group]) for group in groups]))
    budgets = min(_PIXELS_PER_CLASS, _PIXELS_IN_ALL // len(counts)) // counts

    def gather(group: list[int]) -> Examples:
        numbers = class_numbers[group]
        return _of_image([convert(references[n]) for n in group], numbers.tolist(), int(budgets[numbers].max()))

    parts = parallel_map(gather, groups)
    return Examples(*([item for part in field for item in part] for field in zip(*parts, strict=True)))


def _of_image(references: list[Sample], numbers: list[int], budget: int) -> Examples:
    first = references[0]
    if slide_image(first):
        with first.named_in_errors():
            return _of_slide([image for image in map(slide_image, references) if image], numbers, budget)
    with first.named_in_errors():
        pixels = (first if first.mask is None else replace(first, mask=None)).load()
    marks = [mark for sample, number in zip(references, numbers, strict=True) for mark in marks_of(sample, number)]
    marks = [mark._replace(box=mark.box.moved(-pixels.origin[0], -pixels.origin[1])) for mark in marks]
    whole, seen = Box.of(pixels.grey.shape), pixels.grey.size if pixels.mask is None else pixels.mask.sum()
    labelled = len(set(numbers)) > 1 and sum(np.count_nonzero(mark.inside) for mark in marks) >= _COVERED * seen
    # An image that is labelled throughout would only get its labels back, and score as perfect.
    paint = [
        mark
        for mark, sample in zip(marks, references, strict=True)
        if not (labelled and isinstance(sample.mask, Labelled))
    ]
    paintings = [] if first.mask is None else [Painting(pixels.grey.shape, image_key(pixels), paint)]
    mask = pixels.mask
    outside = [] if mask is None else [mark for mark in marks if mask[mark.box.slices][mark.inside].mean() < 0.5]
    if mask is not None and outside:  # a region on the background makes that part specimen
        pixels = pixels._replace(mask=(mask := mask.copy()))
        for mark in outside:
            mask[mark.box.slices] |= mark.inside
    tiles, margin = _tiles_to_keep(whole, marks, budget), margin_for(coarsest_cell(None))
    pieces, values = [], sampled_values(pixels)
    for tile in tiles:
        around = tile.grown(margin).within(whole)
        spots = [_spots(mark.within(tile), around) for mark in marks]
        spots = [one for one in spots if one.area]
        pieces.append(
            Example(
                _copy(pixels.cut(around)), spots, first.known_pixel_size, values, bool(labelled), first.mask is None
            )
        )
    return Examples(pieces, paintings, outside)


def _of_slide(references: list[SlideImage], numbers: list[int], budget: int) -> Examples:
    """Only the tiles under the references are read."""
    image, is_whole = references[0]._replace(mask=None), references[0].mask is None
    each = [slide_marks(reference, number) for reference, number in zip(references, numbers, strict=True)]
    marks = [mark for some in each for mark in some]
    outside = [mark for some in each if image.skips_glass and is_on_glass(image, some) for mark in some]
    origin, margin = (image.box.top, image.box.left), margin_for(coarsest_cell(None))
    local = [mark._replace(box=mark.box.seen_from(image.box)) for mark in marks]
    parts = []
    for tile in (tile.moved(*origin) for tile in _tiles_to_keep(Box.of(image.box.shape), local, budget)):
        around = tile.grown(margin).within(image.box)
        spots = [_spots(mark.within(tile), around) for mark in marks]
        parts.append((_copy(image.part(around)), [one for one in spots if one.area]))
    seen = [image.load(None)] if image.size <= INTERACTIVE else [pixels for pixels, _ in parts]
    values, size = np.hstack([sampled_values(pixels) for pixels in seen]), image.sample.known_pixel_size
    pieces = [Example(pixels, spots, size, values, False, is_whole) for pixels, spots in parts]
    return Examples(pieces, [] if is_whole else [Painting((), image.level.key, marks)], outside)


def _tiles_to_keep(whole: Box, marks: list[Mark], budget: int) -> list[Box]:
    """The tiles that a map uses, so that their features serve both; or, past the budget, a spread of smaller ones."""

    def marked(side: int) -> list[list[Box]]:
        return [
            [tile.within(whole) for tile in grid_over(mark.box, side) if mark.within(tile).inside.any()]
            for mark in marks
        ]

    tiles = sorted({tile for of_mark in marked(TILE) for tile in of_mark})
    if sum(tile.shape[0] * tile.shape[1] for tile in tiles) <= budget:
        return tiles
    of_one_class = int(np.bincount([mark.class_number for mark in marks]).max())
    most = max(budget // (2 * _SMALL_TILE**2 * of_one_class), 1)
    middles = (
        of_mark[(2 * n + 1) * len(of_mark) // (2 * most)] for of_mark in marked(_SMALL_TILE) for n in range(most)
    )
    return sorted(set(middles))


def _spots(mark: Mark, around: Box) -> Spots:
    inside = np.flatnonzero(mark.inside)
    chosen = inside[np.random.default_rng(0).choice(len(inside), min(len(inside), _POINTS), replace=False)]
    box = mark.box.seen_from(around)
    points = np.column_stack(np.divmod(chosen, max(box.shape[1], 1))) + np.array([box.top, box.left])
    return Spots(mark.class_number, points.astype(np.int16), len(inside))


def _copy(pixels: Pixels) -> Pixels:
    mask, rgb = (None if part is None else part.copy() for part in (pixels.mask, pixels.rgb))
    return Pixels(pixels.grey.copy(), mask, pixels.notes, tuple(other.copy() for other in pixels.others), rgb=rgb)
