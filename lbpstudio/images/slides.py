"""A slide: an image that is read in parts, at any resolution."""

import math
import os
from collections.abc import Hashable
from functools import cached_property, lru_cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from lbpstudio.images.calibration import square_pixel_size
from lbpstudio.images.files import file_state
from lbpstudio.images.pages import Unsuitable
from lbpstudio.images.readers import explained, open_image
from lbpstudio.images.readers.formats import may_be_from_microscope
from lbpstudio.images.source import RGB, check_part
from lbpstudio.images.tissue import find_tissue
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.checks import real_in, whole_in
from lbpstudio.runtime.tasks import check_cancelled

__all__ = ["Slide"]

OVERVIEW_SIDE = 2048
_BLOCK_SIDE = 4096  # of a level, the most that is held at once while it is resampled
USUAL_PIXEL_SIZE = 0.5  # µm, at 20×
_LANCZOS_REACH = 3
SAME_DOWNSAMPLE = 1.01


class Slide:
    """A tiled image, of which only the parts in use are decoded. It keeps no file open, and threads may share it.

    Boxes are always in pixels of the full resolution. An image that is not tiled is read whole, once.

    Parameters
    ----------
    path : str or path-like
        An image file, such as SVS, NDPI, OME-TIFF or CZI.
    page : int, optional
        Which page, if the file has several scenes or focal planes.

    Attributes
    ----------
    shape : tuple of int
        Rows and columns at full resolution.
    pixel_size : float or None
        At full resolution, in µm.
    is_color : bool
        Whether its channels are red, green and blue.
    source : ImageSource
        The rest of what the header says.

    Examples
    --------
    >>> from lbpstudio.images.slides import Slide
    >>> Slide("tissue/tumor/tumor-1.png").shape
    (150, 150)
    """

    def __init__(self, path: str | os.PathLike[str], page: int | None = None) -> None:
        self.path, self.page = Path(path), page
        with open_image(path, page) as source:
            self.source = source
        self.shape = source.shape[-3], source.shape[-2]
        self.pixel_size = square_pixel_size(source.spacing)
        self.is_color = source.channel_names[:3] == RGB

    @property
    def downsamples(self) -> list[float]:
        """How many times smaller each level of the pyramid is, starting with 1."""
        return [max(self._factors(level)) for level in range(len(self.source.levels) + 1)]

    @cached_property
    def overview(self) -> Array:
        """The whole slide, no more than 2,048 pixels long."""
        fitting = [factor for factor in self.downsamples if 0.5 <= max(self.shape) / factor / OVERVIEW_SIDE <= 1]
        return self.read(None, fitting[0] if fitting else max(max(self.shape) / OVERVIEW_SIDE, 1))

    @cached_property
    def tissue(self) -> Array:
        """True at the pixels of the overview that are not glass."""
        downsample = self.shape[1] / self.overview.shape[1]
        return find_tissue(self.overview, self.is_color, (self.pixel_size or USUAL_PIXEL_SIZE) * downsample)

    def read(self, box: Box | None = None, downsample: float = 1) -> Array:
        """Read a part from the nearest finer level, and shrink it with a Lanczos filter.

        Parameters
        ----------
        box : Box, optional
            What lies outside the slide is left off. By default, the whole slide.
        downsample : float, default 1
            How many pixels of the full resolution go into one, along each side. It is 1 or more.

        Returns
        -------
        ndarray
            Rows × columns × channels: the box's sides divided by `downsample` and rounded. It covers just the box.

        Examples
        --------
        >>> from lbpstudio.images.slides import Slide
        >>> from lbpstudio.runtime.arrays import Box
        >>> Slide("tissue/tumor/tumor-1.png").read(Box(top=0, bottom=100, left=50, right=100), 2.5).shape
        (40, 20, 3)
        """
        real_in("downsample", downsample, 1, 1e12)
        box = Box.of(self.shape) if box is None else box.within(Box.of(self.shape))
        if not all(box.shape):
            raise ValueError("The box is empty or lies outside the slide.")
        rows, columns = (max(1, round(side / downsample)) for side in box.shape)
        level = self._level_for(downsample)
        try:
            check_part(self.source, rows, columns)
        except Unsuitable as error:
            raise explained(error, self.path) from None
        down, across = self._factors(level)
        top, left, height, width = box.top / down, box.left / across, box.shape[0] / down, box.shape[1] / across
        if max(abs(height - rows), abs(width - columns)) <= 0.5:  # a shift by a fraction of a pixel would only blur
            return self._stored(Box(0, rows, 0, columns).moved(round(top), round(left)), level)
        return self._resampled(rows, columns, level, top, left, height / rows, width / columns)

    def _read_on_grid(self, box: Box, downsample: float) -> Array:
        """The box is in the pixels of the whole slide at that downsample."""
        level = self._level_for(downsample)
        if downsample == self.downsamples[level]:
            return self._stored(box, level)
        down, across = (downsample / factor for factor in self._factors(level))
        return self._resampled(*box.shape, level, box.top * down, box.left * across, down, across)

    def _level_for(self, downsample: float) -> int:
        return max(n for n, factor in enumerate(self.downsamples) if factor <= downsample * SAME_DOWNSAMPLE)

    def _resampled(
        self, rows: int, columns: int, level: int, top: float, left: float, down: float, across: float
    ) -> Array:
        values = np.empty((rows, columns, self.source.shape[-1]), self.source.dtype)
        side = max(1, int(_BLOCK_SIDE / max(down, across)))
        for row, column in product(range(0, rows, side), range(0, columns, side)):
            check_cancelled()
            block = values[row : row + side, column : column + side]
            self._resample(block, level, top + row * down, left + column * across, down, across)
        return values

    def tiles(self, downsample: float = 1, side: int = 1024) -> list[Box]:
        """Cut the slide into a grid, and keep the tiles that hold tissue.

        Parameters
        ----------
        downsample : float, default 1
            As in `read`.
        side : int, default 1024
            Of a tile once it is read at that downsample. Those at the right and the bottom may be smaller.

        Returns
        -------
        list of Box
            Row by row, in pixels of the full resolution.

        Examples
        --------
        >>> from lbpstudio.images.slides import Slide
        >>> len(Slide("tissue/tumor/tumor-1.png").tiles(side=50))
        9
        """
        step = real_in("downsample", downsample, 1, 1e12) * whole_in("side", side, 1, 2**31)
        spans = []
        for length, small in zip(self.shape, self.tissue.shape, strict=True):
            edges = sorted({*np.rint(np.arange(0, length, step)).astype(int).tolist(), length})
            spans.append([(a, b, slice(a * small // length, -(-b * small // length))) for a, b in pairwise(edges)])
        return [
            Box(top, bottom, left, right)
            for (top, bottom, rows), (left, right, columns) in product(*spans)
            if self.tissue[rows, columns].any()
        ]

    def _shape_of(self, level: int) -> tuple[int, int]:
        return self.source.levels[level - 1] if level else self.shape

    def _factors(self, level: int) -> tuple[float, float]:
        """Down and across. A level's sides were rounded, so a whole factor is taken where one explains them."""
        (rows, columns), (small_rows, small_columns) = self.shape, self._shape_of(level)
        whole = round(max(self.shape) / max(small_rows, small_columns))
        if whole and abs(rows / whole - small_rows) <= 1 and abs(columns / whole - small_columns) <= 1:
            return whole, whole
        return rows / small_rows, columns / small_columns

    @cached_property
    def _untiled(self) -> Array:
        with open_image(self.path, self.page) as source:
            return source.read()

    def _stored(self, box: Box, level: int) -> Array:
        """A box in the level's pixels. Past the level's edge, the last pixel is repeated."""
        rows, columns = self._shape_of(level)
        top, left = min(max(box.top, 0), rows - 1), min(max(box.left, 0), columns - 1)
        part = Box(top, max(min(box.bottom, rows), top + 1), left, max(min(box.right, columns), left + 1))
        if self.source.decode_box is None:
            values = self._untiled[part.slices].copy()
        else:
            try:
                values = self.source.read(part, level)
            except Exception as error:
                raise explained(error, self.path) from error
        if part == box:
            return values
        down, across = np.arange(box.top, box.bottom) - top, np.arange(box.left, box.right) - left
        return values.take(down, axis=0, mode="clip").take(across, axis=1, mode="clip")

    def _resample(self, block: Array, level: int, top: float, left: float, down: float, across: float) -> None:
        from PIL import Image

        (rows, columns, channels), reach = block.shape, math.ceil(_LANCZOS_REACH * max(down, across, 1)) + 1
        bottom, right = top + rows * down, left + columns * across
        box = Box(math.floor(top), math.ceil(bottom), math.floor(left), math.ceil(right))
        # The filter stops at the slide's edge.
        wide = box.grown(reach).within(Box.of(self._shape_of(level)))
        box = Box(
            min(wide.top, box.top), max(wide.bottom, box.bottom), min(wide.left, box.left), max(wide.right, box.right)
        )
        stored, window = self._stored(box, level), (left - box.left, top - box.top, right - box.left, bottom - box.top)

        def resized(values: Array) -> Array:
            return np.asarray(Image.fromarray(values).resize((columns, rows), Image.Resampling.LANCZOS, window))

        if block.dtype == np.uint8 and channels == 3:
            block[:] = resized(stored)
            return
        for channel in range(channels):
            plane = resized(stored[..., channel].astype(np.float32))
            if block.dtype.kind in "iu":
                plane = np.rint(plane, dtype=np.float64).clip(np.iinfo(block.dtype).min, np.iinfo(block.dtype).max)
            block[..., channel] = plane


def slide_at(path: Path, page: int | None = None) -> Slide | None:
    """The slide in a file, or None for an ordinary image. The last few are kept, so that a header is read once."""
    return _slide_at(path, page, file_state(path)) if may_be_from_microscope(path) else None


@lru_cache(maxsize=8)
def _slide_at(path: Path, page: int | None, state: Hashable) -> Slide | None:
    slide = Slide(path, page)
    return slide if slide.source.is_slide else None
