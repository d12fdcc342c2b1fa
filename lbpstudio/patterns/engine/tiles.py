"""Cutting an image into tiles that fit the cache, each with its border, as flat float64 planes."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.units import levels_per_unit
from lbpstudio.patterns.engine import filter_kernels, kernels
from lbpstudio.patterns.engine.counting import Grid
from lbpstudio.patterns.engine.kernels import CHUNK, Ring
from lbpstudio.patterns.engine.rounding import Rounding, certain_neighbors, survey
from lbpstudio.patterns.errors import TooSmall
from lbpstudio.patterns.filters import Filter, Median, Separable, box, median_network
from lbpstudio.patterns.neighborhoods import bilinear_taps
from lbpstudio.patterns.plan import Probe
from lbpstudio.runtime.arrays import Array, Box, Scratch
from lbpstudio.runtime.jit import inline, kernel
from lbpstudio.runtime.lanes import BYTES
from lbpstudio.runtime.tasks import check_cancelled, parallel_map

Result = TypeVar("Result")

_TILE_ROWS, _TILE_COLUMNS = 256, 576
TILE_PIXELS = _TILE_ROWS * _TILE_COLUMNS
_MAX_BATCHES = 32
DRAFT_SAMPLES = 1 << 17  # in a tile with fewer, a draft saves less time than its call takes
_PAUSE = 7  # tiles that go without a draft after one that it could not help with
STEPS = 13  # of error in comparing a sample with a level; see Rounding.in_draft
_MEDIAN_ROW_BYTES = 512  # the 81 rows of a 9×9 median then fit the first-level cache
NORMAL_MEAN, NORMAL_DEVIATION = 128, 20
_scratch = Scratch()


def normalization(mean: float, deviation: float) -> tuple[float, float]:
    """The gain and offset that give pixels the standard mean and deviation."""
    gain = NORMAL_DEVIATION / deviation if deviation else 1.0
    return gain, NORMAL_MEAN - gain * mean


class Scene:
    """An image and what all its tiles share."""

    def __init__(self, pixels: Pixels, margin: int, normalize: bool = False, zero_border: bool = False) -> None:
        self._pixels, self.grey, self.mask = pixels, pixels.grey, pixels.mask
        self.selected = self.mask  # the centers that may count
        self.margin, self.zero_border = margin, zero_border
        self.finite, self.rounding = survey(self.grey)
        self.draft_pauses: dict[object, int] = {}  # threads may race on these, which affects only the speed
        self.layers = 1  # more if `grey` is a stack of small images, one below the other, that fits one tile
        self.whole = Box.of(self.grey.shape)
        self.interior = self.whole.grown(-margin)
        self.normalization = normalization(*self.grey_statistics()) if normalize else (1.0, 0.0)

    @cached_property
    def levels_per_unit(self) -> float:
        """For a piece of an image, set this to the whole image's value."""
        return levels_per_unit(self._pixels)

    def check_large_enough(self) -> None:
        if min(self.grey.shape) <= 2 * self.margin:
            rows, columns = self.grey.shape
            side = 2 * self.margin + 1
            raise TooSmall(
                f"The image is {columns}×{rows} pixels, but this descriptor needs at least {side}×{side}. "
                "Use a smaller radius or a larger image."
            )

    def counted_boxes(self) -> list[Box]:
        """The tiles that can hold counted pixels."""
        self.check_large_enough()
        if self.selected is None:
            return cut(self.interior, self.margin)
        bounds = Box.around(self.selected[self.interior.slices]).moved(self.margin, self.margin)
        if not all(bounds.shape):
            return []
        return [part for part in cut(bounds, self.margin) if self.selected[part.slices].any()]

    def tiles(self, boxes: list[Box]) -> Iterator["Tile"]:
        """Yield the tiles on this thread. Each reuses the previous one's buffers."""
        for part in boxes:
            check_cancelled()
            _scratch.taken = 0
            yield Tile(self, part)

    def visit(self, boxes: list[Box], work: Callable[[Iterator["Tile"]], Result]) -> list[Result]:
        """Give `work` the tiles in batches, on all threads. The batches are the same for any number of threads."""
        size = math.ceil(len(boxes) / _MAX_BATCHES) or 1
        return parallel_map(
            lambda batch: work(self.tiles(batch)), [boxes[i : i + size] for i in range(0, len(boxes), size)]
        )

    def grey_statistics(self) -> tuple[float, float]:
        """The mean and deviation of the finite pixels in the mask."""
        pivot, count, total, squares = None, 0, 0.0, 0.0
        for part in cut(self.whole, 0):
            values = self.grey[part.slices] if self.mask is None else self.grey[part.slices][self.mask[part.slices]]
            values = (values if self.finite else values[np.isfinite(values)]).astype(np.float64).ravel()
            if values.size:
                pivot = float(values[0]) if pivot is None else pivot  # keeps the squares small beside a large mean
                values -= pivot
                count, total = count + values.size, total + float(values.sum())
                squares += float(np.square(values, out=values).sum())
        mean = total / max(count, 1)
        return mean + (pivot or 0), math.sqrt(max(squares / max(count, 1) - mean * mean, 0))


@lru_cache(maxsize=64)
def cut(region: Box, margin: int) -> list[Box]:
    """Even tiles, made larger when a wide border would otherwise be most of the work."""

    def edges(low: int, high: int, length: int) -> list[tuple[int, int]]:
        count = math.ceil((high - low) / max(length, 8 * margin))
        return list(pairwise(low + (high - low) * i // count for i in range(count + 1)))

    columns = edges(region.left, region.right, _TILE_COLUMNS)
    return [Box(*rows, *span) for rows in edges(region.top, region.bottom, _TILE_ROWS) for span in columns]


class Tile:
    """A box of centers. Its buffers belong to the thread and are valid until that thread begins another tile."""

    def __init__(self, scene: Scene, centers: Box) -> None:
        self.scene, self.centers = scene, centers
        self.rows, self.columns = centers.shape
        self.stride = self.columns + 2 * scene.margin
        self.length = -(-self.rows * self.stride // CHUNK) * CHUNK
        self.origin = scene.margin * (self.stride + 1)
        self._extent = self.length + 2 * self.origin
        layer = (self.rows + 2 * scene.margin) // scene.layers
        self.grid = Grid(scene.layers, layer * self.stride, layer - 2 * scene.margin, self.stride, self.columns)
        self._planes: dict[tuple[tuple[Filter, ...], type], Array] = {}

    @property
    def everywhere(self) -> Array:
        """Shared between tiles, so never to be changed."""
        return _ones((self.rows, self.columns), bool)

    def new(self, dtype: type, rows: int = 1) -> Array:
        """A value for each center, flat."""
        return _scratch.take(rows * self.length, dtype)

    def spread(self, by_layer: Array) -> Array:
        """Each layer's value at all of its centers."""
        flat = _scratch.take(len(by_layer) * self.grid.layer_stride + CHUNK, np.float64)
        flat[:-CHUNK].reshape(len(by_layer), -1)[...] = by_layer[:, None]
        return flat[: self.length]

    def work(self, rows: int, columns: int) -> Array:
        return _scratch.take(rows * columns, np.float64).reshape(rows, columns)

    def as_grid(self, flat: Array) -> Array:
        return flat[: self.rows * self.stride].reshape(self.rows, self.stride)[:, : self.columns]

    @contextmanager
    def temporarily(self, kept: tuple[Filter, ...] = ()) -> Iterator[None]:
        """Release the buffers taken inside the block, so that the next radius reuses them while they are in cache."""
        self._plane(kept)
        taken, planes = _scratch.taken, dict(self._planes)
        yield
        _scratch.taken, self._planes = taken, planes

    def ring(self, probe: Probe, threshold: float = 0.0) -> Ring:
        rounding = self.scene.rounding.after(threshold, _averages(probe.filters))
        return self._ring(self._plane(probe.filters), probe, rounding)

    def compare(
        self, kernel: Callable[..., None], probe: Probe, threshold: float, *arguments: object, steps: int = STEPS
    ) -> None:
        """Run a kernel as a draft in float32, and then in float64 on the blocks that the draft leaves undecided."""
        due = _ones(self.length, np.uint8)
        if draft := self._draft(kernel, probe, threshold, steps):
            due = self.new(np.uint8)
            due.fill(1)
            kernel(draft, due, *arguments)
            undecided = np.count_nonzero(due)
            if not undecided:
                return
            if 3 * undecided > len(due):
                self.scene.draft_pauses[kernel, probe] = _PAUSE
        kernel(self.ring(probe, threshold), due, *arguments)

    def _draft(self, kernel: object, probe: Probe, threshold: float, steps: int) -> Ring | None:
        if self.length * len(probe.offsets) < DRAFT_SAMPLES:
            return None
        if pause := self.scene.draft_pauses.get((kernel, probe)):
            self.scene.draft_pauses[kernel, probe] = pause - 1
            return None
        grey, averaged = self.scene.grey, _averages(probe.filters)
        whole = grey.dtype.kind != "f" and grey.itemsize <= 2 and not averaged  # float32 holds these exactly
        exact = self.scene.rounding.after(threshold, averaged)
        if (rounding := exact.in_draft(threshold, steps - 2 * whole)) is None:
            return None
        certain = certain_neighbors(probe.offsets, exact.span, rounding.floor) if whole and threshold % 1 == 0 else 0
        return self._ring(self._plane(probe.filters, np.float32), probe, rounding, certain)

    def _ring(self, plane: Array, probe: Probe, rounding: Rounding, certain: int = 0) -> Ring:
        points, (floor, relative, cap, direct, _) = len(probe.offsets), rounding
        work = _scratch.take(points * BYTES // plane.itemsize, plane.dtype.type).reshape(points, -1)
        corners, weights = bilinear_taps(probe.offsets, self.stride, plane.dtype)
        return Ring(plane, self.origin, corners, weights, floor, relative, cap, direct, work, certain)

    def counted(self, probes: list[Probe], strict_mask: bool) -> Array | None:
        """Which centers count, leaving the image's margin aside; None if all do."""
        scene = self.scene
        counted = None if scene.selected is None else scene.selected[self.centers.slices].copy()
        if scene.finite and (counted is None or not strict_mask):
            return counted
        # Set unusable pixels to NaN and sample as usual: the NaN reaches exactly the centers that depend on them.
        spoiled = self._load(scene.grey)
        spoiled[~np.isfinite(spoiled)] = np.nan
        np.multiply(spoiled, 0, out=spoiled)
        if strict_mask and scene.mask is not None:
            spoiled[self._load(scene.mask) == 0] = np.nan
        counted = np.ones((self.rows, self.columns), bool) if counted is None else counted
        for probe in probes:
            plane, reach, reached = spoiled, 0, self.new(np.float64)
            for step in probe.filters:
                plane, reach = self._filter(plane, box(step.size), reach), reach + step.size // 2
            kernels.mean_magnitude(self._ring(plane, probe, scene.rounding), reached)
            counted &= self.as_grid(reached) == 0
        return counted

    def _plane(self, filters: tuple[Filter, ...], dtype: type = np.float64) -> Array:
        plane = self._planes.get((filters, dtype))
        if plane is None:
            if filters and dtype is not np.float64:
                plane = _narrowed(self._plane(filters), dtype)
            elif filters:
                earlier, grey = filters[:-1], self.scene.grey.dtype
                holders = [] if _averages(filters) else [t for t in (np.uint16, np.float32) if np.can_cast(grey, t)]
                spent = sum(step.size // 2 for step in earlier)
                plane = self._filter(self._plane(earlier), filters[-1], spent, *holders[:1])
            else:
                plane = self._load(self.scene.grey, dtype)
                if not self.scene.finite:
                    plane[~np.isfinite(plane)] = 0
            self._planes[filters, dtype] = plane
        return plane

    def _new_plane(self, dtype: type = np.float64) -> Array:
        return _scratch.take(self._extent + CHUNK, dtype)

    def _load(self, image: Array, dtype: type = np.float64) -> Array:
        margin, plane = self.scene.margin, self._new_plane(dtype)
        bordered = plane[: (self.rows + 2 * margin) * self.stride].reshape(-1, self.stride)
        top, left = self.centers.top - margin, self.centers.left - margin
        source = image[max(top, 0) : top + len(bordered), max(left, 0) : left + self.stride]
        row, column = max(-top, 0), max(-left, 0)
        known = Box(row, row + source.shape[0], column, column + source.shape[1])
        bordered[known.slices] = source
        if source.shape != bordered.shape:
            _fill_border(bordered, *known, self.scene.zero_border)
        return plane

    def _filter(self, plane: Array, step: Filter, spent: int, exact_type: type = np.float64) -> Array:
        """Filter wherever the input is known: `spent` pixels of the border went to earlier filters.

        A median sorts in `exact_type`, which must hold the plane's values: narrow lanes sort several times faster.
        """
        reach, out = step.size // 2, self._new_plane()
        first, taken = (spent + reach) * (self.stride + 1), _scratch.taken
        stop = self._extent - first
        if isinstance(step, Median):
            span = np.arange(-reach, reach + 1)
            window = np.add.outer(span * self.stride, span).ravel()
            narrow = _narrowed(plane, exact_type)
            rows = _scratch.take(len(window) * _MEDIAN_ROW_BYTES // narrow.itemsize, exact_type)
            network = median_network(len(window))
            filter_kernels.median_filter(narrow, window, network, rows.reshape(len(window), -1), first, stop, out)
        else:
            taps, divisor = np.array(step.taps), float(step.divisor)
            filter_kernels.separable(plane, taps, divisor, self.stride, first, stop, self._new_plane(), out)
        _scratch.taken = taken
        return out


@lru_cache(maxsize=16)
def _ones(shape: int | tuple[int, int], dtype: type) -> Array:
    return np.ones(shape, dtype)


def _narrowed(plane: Array, dtype: type) -> Array:
    narrow = _scratch.take(len(plane), dtype)
    with np.errstate(invalid="ignore", over="ignore"):  # the plane's unused tail may hold anything
        np.copyto(narrow, plane, "unsafe")
    return narrow


def _averages(filters: tuple[Filter, ...]) -> bool:
    return Separable in map(type, filters)


@inline
def _mirror(position: int, low: int, high: int) -> int:
    folded = (position - low) % (2 * (high - low))
    return low + min(folded, 2 * (high - low) - 1 - folded)


@kernel
def _fill_border(plane: Array, top: int, bottom: int, left: int, right: int, zero: bool) -> None:
    rows, columns = plane.shape
    for column in range(columns):
        if not left <= column < right:
            source = _mirror(column, left, right)
            for row in range(top, bottom):
                plane[row, column] = 0.0 if zero else plane[row, source]
    for row in range(rows):
        if not top <= row < bottom:
            source = _mirror(row, top, bottom)
            for column in range(columns):
                plane[row, column] = 0.0 if zero else plane[source, column]
