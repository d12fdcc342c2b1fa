"""Patterns in a volume: on three orthogonal planes (Zhao and Pietikäinen 2007), or slice by slice.

All planes of one direction are laid out on one sheet, on which the engine runs once. Only voxels that
are a margin away from every face are counted, so no sample reaches from one plane into the next, and the means of the
sheet are those of the volume.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.units import levels_per_unit
from lbpstudio.images.volume import as_sheet, block_around
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.engine.tiles import Scene, normalization
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.plan import Plan, Probe, Stage
from lbpstudio.runtime.arrays import Array

_AXES = ((0, 1, 2), (1, 0, 2), (2, 0, 1))  # for xy, xz and yz: the axes across the plane, down it and along it
_SNAP = 1e-9
_SHEET_WIDTH = 576  # narrow planes also lie side by side, which gives the engine full tiles
_VOXELS_AT_ONCE = 1 << 15


class Planes:
    """A plan applied to one volume. It keeps only the block around the counted voxels."""

    def __init__(self, plan: Plan, pixels: Pixels) -> None:
        self.plan, self._axes = plan, _AXES if len(pixels.scales) == 3 else _AXES[:1]
        self._scales = (0.0, *pixels.scales)[-3:]
        self._margins = [max(_margin(stage, scale) for stage in plan.stages) if scale else 0 for scale in self._scales]
        self._grey, self._mask = pixels.grey, pixels.mask
        inner = block_around(pixels.mask[self._interior]) if pixels.mask is not None else self._interior
        if any(part.stop <= part.start for part in inner):
            raise self._nothing_to_count()
        self._normalization = None
        if any(stage.normalize for stage in plan.stages):
            self._normalization = normalization(*Scene(as_sheet(pixels), 0).grey_statistics())
        if pixels.mask is not None:
            block = tuple(slice(part.start, part.stop + 2 * m) for part, m in zip(inner, self._margins, strict=True))
            self._grey, self._mask = pixels.grey[block], pixels.mask[block]
        self._levels_per_unit = levels_per_unit(pixels) if plan.scales_threshold else 1.0

    def _nothing_to_count(self) -> NothingToCount:
        z, y, x = self._margins
        voxel, remedy = "voxel" if self._mask is None else "voxel in the mask", "Use a smaller radius"
        if z:
            remedy += ', or go slice by slice with view="slices" or --volumes slices'
        return NothingToCount(
            f"Nothing is left to count: no {voxel} is at least {z} along z, {y} along y and {x} along x from the "
            f"volume's faces. {remedy}."
        )

    @property
    def _interior(self) -> tuple[slice, ...]:
        return tuple(slice(m, max(length - m, 0)) for m, length in zip(self._margins, self._grey.shape, strict=True))

    def runs(self) -> Iterator[Run]:
        """One for each direction. Its plan has no grid, and its stages are in the same order."""
        for axes in self._axes:
            scales, margin = [self._scales[axis] for axis in axes[1:]], max(self._margins[axis] for axis in axes[1:])
            plan = Plan(tuple(_stretched(stage, scales, margin) for stage in self.plan.stages))
            mask = None if self._mask is None else self._sheet(self._mask, axes)
            pixels = Pixels(self._sheet(self._grey, axes), mask)
            run = Run(plan, pixels, self._marked(self._interior, axes), self._normalization)
            run.scene.levels_per_unit = self._levels_per_unit
            yield run

    def histogram(self) -> Array:
        """Those of the directions side by side, with equal weight."""
        counts = [self._counts(run, axes) for run, axes in zip(self.runs(), self._axes, strict=True)]
        return np.asarray(histogram(self.plan, np.array(counts)).ravel() / len(counts))

    def _counts(self, run: Run, axes: tuple[int, ...]) -> Array:
        if all(stage.cells == 1 for stage in self.plan.stages):
            return run.counts()
        means, selected, layout = run.first_pass(run.plan)[1], run.scene.selected, run.plan.layout
        assert selected is not None

        def count(cell: tuple[slice, ...]) -> Array:
            run.scene.selected = selected & self._marked(cell, axes)
            try:
                return run.counts(means)
            except NothingToCount:
                return np.zeros(layout.edges[-1])

        grids = {stage.grid for stage in self.plan.stages}
        by_grid = {grid: np.array(list(map(count, self._cells(grid)))) for grid in grids}
        sections = zip(self.plan.sections, layout.edges, layout.edges[1:], strict=False)
        return np.concatenate([by_grid[one.stage.grid][:, first:stop].ravel() for one, first, stop in sections])

    def _cells(self, grid: tuple[int, int]) -> Iterator[tuple[slice, ...]]:
        """A grid divides the rows and columns of the counted block, and each cell runs through all slices."""
        depth, *sides = self._interior
        spans = []
        for side, cells in zip(sides, grid, strict=True):
            if (length := side.stop - side.start) < cells:
                raise TooSmall(f"A grid of {grid[0]}×{grid[1]} cells needs that many rows and columns to count.")
            edges = [side.start + math.ceil(n * length / cells) for n in range(cells + 1)]
            spans.append(list(map(slice, edges, edges[1:])))
        return product([depth], *spans)

    def _blank(self, axes: tuple[int, ...], dtype: np.dtype) -> tuple[Array, list[tuple[tuple[slice, ...], Array]]]:
        """A sheet; and for each of its columns of planes, a block of the volume and a view in that block's shape.

        A border makes up for the engine's one margin on all sides.
        """
        counted, (rows, columns) = self._interior[axes[0]], (self._grey.shape[axis] for axis in axes[1:])
        down, along = (self._margins[axis] for axis in axes[1:])
        top, left = max(along - down, 0), max(down - along, 0)
        height = math.ceil((counted.stop - counted.start) / max(_SHEET_WIDTH // columns, 1))
        firsts = range(counted.start, counted.stop, height)
        sheet = np.zeros((height * rows + 2 * top, len(firsts) * columns + 2 * left), dtype)
        planes, places = sheet[top : len(sheet) - top].reshape(height, rows, -1)[..., left:], []
        for n, first in enumerate(firsts):
            count = min(height, counted.stop - first)
            view = planes[:count, :, n * columns : (n + 1) * columns].transpose(np.argsort(axes))
            places.append(((*[slice(None)] * axes[0], slice(first, first + count)), view))
        return sheet, places

    def _sheet(self, values: Array, axes: tuple[int, ...]) -> Array:
        if axes == _AXES[0] and self._margins[1] == self._margins[2] and 2 * values.shape[2] > _SHEET_WIDTH:
            return values[self._interior[0]].reshape(-1, values.shape[2])
        sheet, places = self._blank(axes, values.dtype)
        if values.dtype.kind == "f" or values.itemsize > 2:
            sheet[...] = values[0, 0, 0]  # the allowance for rounding follows the range, which gaps must not widen
        for block, view in places:
            part = values[block]
            step = max(_VOXELS_AT_ONCE // part[0].size, 1)  # so that they are turned within the cache
            for z in range(0, len(part), step):
                view[z : z + step] = part[z : z + step]
        return sheet

    def _marked(self, block: tuple[slice, ...], axes: tuple[int, ...]) -> Array:
        """True on a block that lies within the interior."""
        sheet, places = self._blank(axes, np.dtype(bool))
        for (*_, held), view in places:
            across, within = block[axes[0]], list(block)
            within[axes[0]] = slice(max(across.start - held.start, 0), max(across.stop - held.start, 0))
            view[*within] = True
        return sheet


def runs_on(plan: Plan, pixels: Pixels) -> Iterator[Run]:
    """The one run of an image, or those of a volume."""
    return Planes(plan, pixels).runs() if pixels.scales else iter([Run(plan, pixels)])


def _snapped(offset: float) -> float:
    return round(offset) if abs(offset - round(offset)) < _SNAP else offset


def _margin(stage: Stage, scale: float) -> int:
    """Along one axis. The ring is stretched, while filters keep their size in voxels."""
    extent = max(stage.radius, *(abs(along) for offset in stage.probe.offsets for along in offset))
    return stage.margin - math.ceil(extent) + math.ceil(_snapped(extent * scale))


def _stretched(stage: Stage, scales: list[float], margin: int) -> Stage:
    def stretched(probe: Probe) -> Probe:
        offsets = ((_snapped(down * scales[0]), _snapped(right * scales[1])) for down, right in probe.offsets)
        return probe._replace(offsets=tuple(offsets))

    inner = stage.inner and stretched(stage.inner)
    return replace(stage, probe=stretched(stage.probe), inner=inner, margin=margin, grid=(1, 1))
