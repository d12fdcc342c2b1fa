"""A slide at one resolution, as an image whose parts are read on demand. Boxes are in its own pixels."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from lbpstudio.images.files import file_state
from lbpstudio.images.regions import Brush, Polygon, Rectangle, Region, Shape, Stroke, Union
from lbpstudio.images.slides import SAME_DOWNSAMPLE, USUAL_PIXEL_SIZE, Slide
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.tasks import check_cancelled

INTERACTIVE = 1 << 24  # pixels that are analyzed while one waits
AT_ONCE = 1 << 26  # pixels that are held with their colors and masks
_BLOCK = 512  # resampled on a fixed grid, so that a pixel's value does not depend on the box that is asked for


class Level(NamedTuple):
    slide: Slide
    downsample: float

    @classmethod
    def near(cls, slide: Slide, downsample: float) -> "Level":
        """A stored level is taken if it is all but the same, and nothing is enlarged."""
        stored = (factor for factor in slide.downsamples if abs(downsample / factor - 1) <= SAME_DOWNSAMPLE - 1)
        return cls(slide, next(stored, min(max(downsample, 1), max(slide.shape))))

    @property
    def key(self) -> Hashable:
        return file_state(self.slide.path), self.slide.page or 0, self.downsample

    @property
    def whole(self) -> Box:
        return self.box_of(Box.of(self.slide.shape))

    def sampled(self, values: Array, box: Box) -> Array:
        """Labels of the full resolution, at the middle of each of the box's pixels."""
        rows, columns = _middles(box, self.downsample)
        return values.take(rows, axis=0, mode="clip").take(columns, axis=1, mode="clip")

    def box_of(self, box: Box) -> Box:
        """From pixels of the full resolution. It is never empty."""
        top, bottom, left, right = (round(edge / self.downsample) for edge in box)
        return Box(top, max(bottom, top + 1), left, max(right, left + 1))

    def read(self, box: Box) -> Array:
        if box.shape[0] * box.shape[1] > AT_ONCE:
            raise ValueError(
                f"At this resolution it has {box.shape[1]:,} × {box.shape[0]:,} pixels, and at most {AT_ONCE:,} are "
                "analyzed at once. Choose a coarser resolution or a smaller region."
            )
        if self.downsample in self.slide.downsamples:
            return self._block(box)
        source, whole = self.slide.source, self.whole
        values = np.empty((*box.shape, source.shape[-1]), source.dtype)
        for block in grid_over(box, _BLOCK):
            check_cancelled()
            part = block.within(box)
            values[part.seen_from(box).slices] = self._block(block.within(whole))[part.seen_from(block).slices]
        return values

    def _block(self, box: Box) -> Array:
        return cached(lambda: (self.key, box), lambda: self.slide._read_on_grid(box, self.downsample), True)

    def tissue(self, box: Box) -> Array:
        rows, columns = self._in_overview(box)
        return np.asarray(self.slide.tissue.take(rows, axis=0).take(columns, axis=1))

    def has_tissue(self, box: Box) -> bool:
        rows, columns = self._in_overview(box)
        return bool(self.slide.tissue[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1].any())

    def _in_overview(self, box: Box) -> list[Array]:
        spans = (box.top, box.bottom), (box.left, box.right)
        return [
            np.minimum((np.arange(*span) + 0.5) * self.downsample * small / full, small - 1).astype(np.intp)
            for span, small, full in zip(spans, self.slide.tissue.shape, self.slide.shape, strict=True)
        ]


def grid_over(box: Box, side: int) -> list[Box]:
    """The squares that the box touches, of a grid that starts at the image's corner."""
    tops, lefts = range(box.top // side * side, box.bottom, side), range(box.left // side * side, box.right, side)
    return [Box(top, top + side, left, left + side) for top, left in product(tops, lefts)]


def full_resolution(slide: Slide, pixel_size: float | None = None) -> float:
    """In µm. A slide that does not state it is taken for a scan at 20×, only to give resolutions a meaning."""
    return pixel_size or slide.pixel_size or USUAL_PIXEL_SIZE


def downsample_to_fit(shape: tuple[int, ...], pixels: int) -> int:
    """The smallest power of two that leaves no more pixels than these."""
    return 1 << max(0, math.ceil(math.log2(shape[0] * shape[1] / pixels) / 2))


def shrunk(region: Region, factor: float) -> Region:
    """The region in an image that is so many times smaller."""
    if factor == 1:
        return region
    if isinstance(region, Rectangle):
        top, bottom, left, right = (round(edge / factor) for edge in region.bounds)
        return type(region)(left, top, max(right - left, 1), max(bottom - top, 1))
    if isinstance(region, Polygon | Shape):
        parts = region.parts if isinstance(region, Shape) else [[np.array(region.corners)]]
        return Shape([ring / factor for ring in part] for part in parts)
    if isinstance(region, Brush):
        return Brush(tuple(_shrunk_stroke(stroke, factor) for stroke in region.strokes))
    if isinstance(region, Union):
        return Union(tuple(shrunk(one, factor) for one in region.regions))
    return _Sampled(region, factor)


def _shrunk_stroke(stroke: Stroke, factor: float) -> Stroke:
    points = tuple((math.floor((x + 0.5) / factor), math.floor((y + 0.5) / factor)) for x, y in stroke.points)
    return Stroke(points, max(1, round((stroke.radius + 0.5) / factor - 0.5)), stroke.erases)


@dataclass(frozen=True)
class _Sampled(Region):
    """A region without an outline, looked up at the middle of each pixel."""

    region: Region
    factor: float

    @property
    def bounds(self) -> Box:
        return Box(*(round(edge / self.factor) for edge in self.region.bounds)).grown(1)

    def paint(self, box: Box) -> Array:
        rows, columns = _middles(box, self.factor)
        painted = self.region.paint(Box(int(rows[0]), int(rows[-1]) + 1, int(columns[0]), int(columns[-1]) + 1))
        return np.asarray(painted[np.ix_(rows - rows[0], columns - columns[0])])


def _middles(box: Box, factor: float) -> list[Array]:
    """The rows and the columns of the full resolution that lie in the middle of the box's."""
    spans = (box.top, box.bottom), (box.left, box.right)
    return [np.floor((np.arange(*span) + 0.5) * factor).astype(np.intp) for span in spans]
