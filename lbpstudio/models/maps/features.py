"""What is measured around each pixel: a pyramid of grids, whose cells double in side from two pixels up.

The finest grid holds brightness, edges and color, and places borders. Each of the others holds the same statistics of
texture, pooled over a window of about three of its cells. Missing pixels have no weight in any of them.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.maps import kernels
from lbpstudio.models.maps.grey_range import GreyRange, usable
from lbpstudio.models.maps.kernels import BORDER, CODES, RING_SUMS
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.tasks import check_cancelled, parallel_map

FINE, STEP = 2, 4  # the cells of the finest grid, and of the first pooled one
REACH = 64  # of a stroke's pull on its surroundings, in pixels
TILE = 1536  # a multiple of every cell

_USUAL_WINDOW, _COMPARED = 96, 3
_RINGS = 4  # of radius 1, 2, 4 and 8
_PER_RING, _MOMENTS, _PER_EDGE = 2 * CODES + 4, 3, 4
_FLOOR = np.float32(0.005)  # of the references' spread: contrast below it is taken for flat
_TINY = np.float32(1e-12)
_FARTHEST = 100  # spreads from the middle; values beyond, such as marks for no data, are clipped


def coarsest_cell(window: int | None) -> int:
    """The power of two that is nearest to a third of the window."""
    window = _USUAL_WINDOW if window is None else whole_in("window", window, MIN_WINDOW, MAX_WINDOW)
    return max(1 << round(math.log2(window / 3)), STEP)


def margin_for(cell: int) -> int:
    """Pixels farther than this from a box have no effect on its map."""
    return max(4 * cell + max(REACH, cell), 2 * REACH)


def tiles_of(shape: tuple[int, ...], side: int = TILE) -> list[Box]:
    corners = ((top, left) for top in range(0, shape[0], side) for left in range(0, shape[1], side))
    return [Box(top, top + side, left, left + side).within(Box.of(shape)) for top, left in corners]


class Pyramid(list[Array]):
    """Grids of rows × columns × features, from the finest."""

    @property
    def nbytes(self) -> int:
        return sum(grid.nbytes for grid in self)

    def at(self, points: Array, levels: Sequence[int] = ()) -> Array:
        """A row of features for each pixel's (row, column), from all grids or from some."""
        levels = levels or range(len(self))
        rows, first = np.empty((len(points), sum(self[level].shape[2] for level in levels)), np.float32), 0
        for level in levels:
            kernels.gather(self[level], FINE << level, np.ascontiguousarray(points, np.float64), first, rows)
            first += self[level].shape[2]
        return rows


@dataclass(frozen=True)
class Features:
    """All that an image's pyramid depends on, apart from its pixels."""

    grey_range: GreyRange
    cell: int  # of the coarsest grid
    planes: int = 1
    color: bool = False
    directed: bool = False  # whether a texture differs from itself turned

    @property
    def margin(self) -> int:
        return margin_for(self.cell)

    @property
    def widths(self) -> list[int]:
        """How many features each grid has."""
        fine = self.planes * 3 * _PER_EDGE + 4 * self.color
        pooled = self.planes * (_RINGS * _PER_RING + _MOMENTS) + 2 * _MOMENTS * self.color
        return [fine, *[pooled] * (self.cell // FINE).bit_length()][:-1]

    @property
    def compared(self) -> int:
        """The grid on which textures are compared with each other: that of a 48-pixel window, if there is one."""
        return min(_COMPARED, len(self.widths) - 1)

    def with_gain(self, gain: float) -> "Features":
        """For an image whose values must be multiplied by `gain` to be in the references' units."""
        return replace(self, grey_range=GreyRange(*(value / gain for value in self.grey_range)))

    def guides(self, pyramid: Pyramid) -> Array:
        """The finest grid's lightly smoothed brightness and color, as planes."""
        brightness = range(_PER_EDGE, self.planes * 3 * _PER_EDGE, 3 * _PER_EDGE)
        return np.array([pyramid[0][..., n] for n in (*brightness, *((-3, -1) if self.color else ()))])

    def lighting(self) -> Array:
        """Two rows: how the features move if the image is one spread brighter, and if its contrast grows by e."""
        fine = np.tile([[1, 0, 0, 0], [0, 1, 0, 0]], 3)
        ring = np.zeros((2, _PER_RING))
        ring[1, 2 * CODES] = 1
        pooled = np.hstack([*[ring] * _RINGS, [[1, 0, 0], [0, 1, 0]]])
        grids = [np.tile(pooled if level else fine, self.planes) for level in range(len(self.widths))]
        padded = [np.pad(grid, ((0, 0), (0, n - grid.shape[1]))) for grid, n in zip(grids, self.widths, strict=True)]
        return np.hstack(padded).astype(np.float32)

    def of(self, pixels: Pixels) -> Pyramid:
        """Its grids cover the image, grown at the bottom and right to whole cells of the coarsest."""

        def key() -> Hashable:
            parts = (pixels.grey, pixels.mask, pixels.rgb if self.color else None, *pixels.others)
            return "pyramid", self, *(part is not None and Sample(part).key for part in parts)

        return cached(key, lambda: self._compute(pixels))

    def _compute(self, pixels: Pixels) -> Pyramid:
        inside, (middle, spread) = usable(pixels), self.grey_range
        shape = [-(-length // self.cell) * self.cell for length in inside.shape]

        def scaled(values: Array, zero: float) -> Array:
            plane = np.full(shape, np.nan, np.float32)
            values = (np.subtract(values, zero, dtype=np.float64) / spread).clip(-_FARTHEST, _FARTHEST)
            np.copyto(plane[: len(inside), : inside.shape[1]], values, where=inside, casting="same_kind")
            return plane

        fine: list[Array] = []
        sums: list[Array] = []
        for values in (pixels.grey, *pixels.others):
            plane = scaled(values, middle)
            half = _halved_plane(plane)
            smooth = _smoothed(half)
            smoother = _smoothed(_smoothed(_smoothed(smooth)))
            fine += [*_edges(half), *_edges(smooth), *_edges(smoother)]
            rings = (plane, 1, 2), (_smoothed(plane), 2, 2), (smooth, 2, 1), (_smoothed(_halved_plane(smooth)), 2, 0)
            sums += [*parallel_map(lambda ring: _ring_sums(*ring), rings), _moment_sums(half)]
        if self.color:
            assert pixels.rgb is not None
            red, green, blue = (_halved_plane(scaled(pixels.rgb[..., n], middle)) for n in range(3))
            for opponent in (red - green, (red + green) / 2 - blue):
                fine += [opponent, _smoothed(_smoothed(opponent))]
                sums.append(_moment_sums(opponent))
        pyramid = Pyramid([np.stack(list(map(_or_zero, fine)), axis=2)])
        for level, width in enumerate(self.widths[1:]):
            check_cancelled()
            sums = parallel_map((lambda part: blurred(_halved(part))) if level else blurred, sums)
            pyramid.append(self._statistics(sums, width))
        return pyramid

    def _statistics(self, sums: list[Array], width: int) -> Array:
        grid, first = np.empty((*sums[0].shape[:2], width), np.float32), 0
        rows = grid.reshape(-1, width)
        for part in sums:
            if part.shape[2] == RING_SUMS:
                kernels.ring_features(part.reshape(-1, RING_SUMS), _FLOOR, self.directed, first, rows)
                first += _PER_RING
            else:
                rows[:, first : first + _MOMENTS] = _moments(part.reshape(-1, _MOMENTS + 1))
                first += _MOMENTS
        return grid


def blurred(grid: Array) -> Array:
    """A plane or a grid, by 1-2-1 both ways."""
    channels, out = math.prod(grid.shape[2:]), np.empty(grid.shape, np.float32)
    line = np.zeros((grid.shape[1] + 2) * channels, np.float32)
    kernels.blur(np.ascontiguousarray(grid).reshape(len(grid), -1), channels, line, out.reshape(len(grid), -1))
    return out


def _halved(grid: Array) -> Array:
    rows = grid[::2] + grid[1::2]
    return np.asarray(rows[:, ::2] + rows[:, 1::2])


def _or_zero(plane: Array) -> Array:
    """In place."""
    plane[plane != plane] = 0
    return plane


def _weighted(plane: Array) -> tuple[Array, Array]:
    return _or_zero(plane.copy()), (plane == plane).astype(np.float32)


def _halved_plane(plane: Array) -> Array:
    values, weights = map(_halved, _weighted(plane))
    with np.errstate(invalid="ignore"):
        return np.asarray(values / weights)


def _smoothed(plane: Array) -> Array:
    """Missing pixels stay missing."""
    values, weights = map(blurred, _weighted(plane))
    return np.asarray(values / (weights + _TINY) + 0 * plane)


def _edges(plane: Array) -> list[Array]:
    """The brightness, the logarithm of its slope, and its two principal curvatures, which tell ridges from spots."""
    padded, (rows, columns) = np.pad(plane, 1, constant_values=np.nan), plane.shape

    def rise(down: int, right: int) -> Array:
        return _or_zero(padded[1 + down : 1 + down + rows, 1 + right : 1 + right + columns] - plane)

    north, south, west, east = rise(-1, 0), rise(1, 0), rise(0, -1), rise(0, 1)
    twist = (rise(1, 1) + rise(-1, -1) - rise(1, -1) - rise(-1, 1)) / 2
    slope = np.sqrt((south - north) ** 2 + (east - west) ** 2)
    mean, gap = north + south + east + west, np.sqrt((north + south - east - west) ** 2 + twist**2)
    return [plane, np.log(slope + 4 * _FLOOR), mean + gap, mean - gap]


def _ring_sums(plane: Array, radius: int, shift: int) -> Array:
    check_cancelled()
    rows, columns = plane.shape
    sums = np.zeros((rows >> shift, columns >> shift, RING_SUMS), np.float32)
    work, codes = np.empty((9, columns), np.float32), np.empty(columns, np.uint8)
    kernels.count_rings(np.pad(plane, BORDER, constant_values=np.nan), radius, shift, work, codes, sums)
    return sums


def _moment_sums(half: Array) -> Array:
    values, weights = _weighted(half)
    squares = values * values
    return np.stack([_halved(power) for power in (weights, values, squares, squares * values)], axis=2)


def _moments(sums: Array) -> Array:
    """The mean, the logarithm of the deviation, and the skewness."""
    mean, square, cube = sums.T[1:] / (sums[:, 0] + _TINY)
    deviation = np.sqrt(np.maximum(square - mean * mean, 0) + _FLOOR**2)
    wide = deviation + 10 * _FLOOR
    skewness = (cube - mean * (3 * square - 2 * mean * mean)) / (wide * wide * wide)
    return np.stack([mean, np.log(deviation), skewness.clip(-3, 3)], axis=1)
