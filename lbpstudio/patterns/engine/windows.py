"""The histograms of a sliding window, at a cost that does not depend on its area.

Pixels are tallied once, in square cells. A window is SPAN × SPAN cells around a node, where four cells meet. Whatever a
descriptor takes from the whole image (means, normalization) is taken from the window around each pixel instead.
"""

import math
from dataclasses import replace
from functools import lru_cache

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine.rules import MEASURES, View
from lbpstudio.patterns.engine.run import Run, views
from lbpstudio.patterns.engine.tallying import count_softly, joint_keys, map_histograms
from lbpstudio.patterns.engine.tiles import NORMAL_DEVIATION, NORMAL_MEAN, Tile, cut
from lbpstudio.patterns.extractor import PatternExtractor, join_channels
from lbpstudio.patterns.plan import Plan
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.jit import kernel

SPAN = 6
MAX_WINDOW_BINS = 1 << 16

_HALF = SPAN // 2
_VALUES_AT_ONCE = 1 << 22  # in one block's histograms
_MAX_BLOCK_PIXELS = 2048  # along a side, unless the block would then be mostly overlap
_at = np.uint64


class Windows:
    """One descriptor's windows over one image. Node (i, j) is at the pixel corner (i·step, j·step)."""

    def __init__(self, descriptor: PatternExtractor, pixels: Pixels, step: int) -> None:
        descriptor.plan.check_size()
        descriptor.check_fitted()
        self.plan, self.pixels, self.step = _without_grid(descriptor.plan), pixels, step
        self.cells = Box.of(tuple(math.ceil(length / step) for length in pixels.grey.shape))
        self.nodes = Box(0, self.cells.bottom + 1, 0, self.cells.right + 1)
        self._tallied = self.plan.layout.edges[-1] * len(pixels.planes)
        if self._tallied > MAX_WINDOW_BINS:
            raise ValueError(
                f"A texture map is limited to {MAX_WINDOW_BINS:,} bins, and this descriptor has {self._tallied:,}. "
                "Use mapping riu2 or fewer points."
            )

    def blocks(self) -> list[Box]:
        """The nodes near the mask, in blocks whose histograms fit a fixed amount of memory."""
        side = max(SPAN, min(math.isqrt(_VALUES_AT_ONCE // self._tallied), max(_MAX_BLOCK_PIXELS // self.step, 32), 96))
        rows, columns = (np.linspace(0, n, math.ceil(n / side) + 1).astype(int).tolist() for n in self.nodes.shape)
        blocks = [
            Box(*rows[i : i + 2], *columns[j : j + 2]) for i in range(len(rows) - 1) for j in range(len(columns) - 1)
        ]
        mask = self.pixels.mask
        return [block for block in blocks if mask is None or mask[self._pixels_of(block.grown(_HALF)).slices].any()]

    def histograms(self, nodes: Box, every: int = 1) -> tuple[Array, Array]:
        """At every `every`-th node of the image: rows × columns × bins, and the counted share of each window."""
        rows, columns = (np.arange(low + -low % every, high, every) for low, high in (nodes[:2], nodes[2:]))
        cells = nodes.grown(_HALF).within(self.cells)
        by_channel = []
        for plane in self.pixels.planes:
            tallies = self._tally(plane, cells)
            shares = np.empty((len(rows), len(columns), tallies.shape[2]), np.float32)
            totals, running = np.empty(shares.shape[:2], np.float32), np.empty(tallies.shape[1:], np.float32)
            first = self.plan.layout.edges[1]
            _sum_windows(
                tallies, rows - cells.top, columns - cells.left, first, _weights(self.plan), running, totals, shares
            )
            by_channel.append(map_histograms(self.plan, shares))
        if any(stage.is_dominant for stage in self.plan.stages):
            by_channel = [shares / np.maximum(shares.sum(axis=2, keepdims=True), 1e-30) for shares in by_channel]
        return join_channels(by_channel), totals / (SPAN * self.step) ** 2

    def _pixels_of(self, cells: Box) -> Box:
        return Box(*(edge * self.step for edge in cells)).within(Box.of(self.pixels.grey.shape))

    def _tally(self, plane: Pixels, cells: Box) -> Array:
        """Cell rows × cell columns × bins."""
        plan, step, edges = self.plan, self.step, self.plan.layout.edges
        tallies = np.zeros((*cells.shape, edges[-1]), np.float32)
        around = cells.grown(_HALF + 1).within(self.cells)
        seen = self._pixels_of(around).grown(plan.margin).within(Box.of(plane.grey.shape))
        part, inner = plane.cut(seen), self._pixels_of(cells).seen_from(seen)
        area = self._pixels_of(around).seen_from(seen)
        for normalize in {stage.normalize for stage in plan.stages}:
            chosen = [n for n, stage in enumerate(plan.stages) if stage.normalize == normalize]
            subset = Plan(tuple(replace(plan.stages[n], normalize=False) for n in chosen))
            run = Run(subset, _normalized(part, SPAN * step) if normalize else part)
            means = _local_means(run, area, step)
            for tile in run.scene.tiles(cut(inner, plan.margin)):
                counted = _counted(run, tile)
                for position, view in views(tile, subset):
                    view.means = {name: _around_each(at, tile, area, step) for name, at in means[position].items()}
                    firsts = edges[plan.layout.firsts[chosen[position]] :]
                    _count_view(view, counted, tile.centers.seen_from(inner), step, firsts, tallies)
        return tallies


def _count_view(view: View, counted: Array, place: Box, step: int, edges: list[int], tallies: Array) -> None:
    tile, shape = view.tile, tallies.shape[:2]
    for (keys, soft), first, stop in zip(joint_keys(view, None), edges, edges[1:], strict=False):
        if soft is None:
            assert keys is not None
            _count_cells(keys, tile.stride, counted, place.top, place.left, step, first, tallies)
            continue
        rest, numbers = (stop - first) // soft.bins, tile.new(np.uint32)
        cells = (
            np.arange(place.top, place.bottom)[:, None] // step * shape[1] + np.arange(place.left, place.right) // step
        )
        tile.as_grid(numbers)[...] = cells * rest + (0 if keys is None else tile.as_grid(keys))
        weights = count_softly(view, soft, numbers, math.prod(shape) * rest, counted)
        tallies[..., first:stop] += weights.reshape(*shape, rest, -1).swapaxes(2, 3).reshape(*shape, -1)


@lru_cache(maxsize=8)
def _without_grid(plan: Plan) -> Plan:
    return Plan(tuple(replace(stage, grid=(1, 1)) for stage in plan.stages))


def _weights(plan: Plan) -> Array:
    return np.repeat(plan.layout.cell_weights, np.diff(plan.layout.edges)).astype(np.float32)


def _counted(run: Run, tile: Tile) -> Array:
    counted = run.counted(tile)
    return tile.everywhere if counted is None else counted


def _normalized(pixels: Pixels, window: int) -> Pixels:
    from scipy.ndimage import uniform_filter

    grey = pixels.grey.astype(np.float64)
    known = np.isfinite(grey) if pixels.mask is None else np.isfinite(grey) & pixels.mask
    grey -= np.median(grey[known]) if known.any() else 0
    share = np.maximum(uniform_filter(known / 1, window), 1e-9)
    mean, square = (uniform_filter(np.where(known, values, 0), window) / share for values in (grey, grey * grey))
    variance = square - mean * mean
    deviation = np.sqrt(np.where(variance > 1e-9 * square.max(), variance, np.inf))  # a flat window stays flat
    return pixels._replace(grey=(grey - mean) / deviation * NORMAL_DEVIATION + NORMAL_MEAN)


def _local_means(run: Run, area: Box, step: int) -> list[dict[str, Array]]:
    """For each stage and measure, its mean over the window at each node of the area."""
    plan, shape = run.plan, tuple(math.ceil(length / step) for length in area.shape)
    sums = [{name: np.zeros(shape) for name in MEASURES.get(stage.variant, ())} for stage in plan.stages]
    if not any(sums):
        return sums
    counts = np.zeros(shape)
    for tile in run.scene.tiles(cut(area, plan.margin)):
        counted, (top, _, left, _), line = _counted(run, tile), tile.centers.seen_from(area), np.empty(tile.columns)
        _add_cells(np.ones(tile.columns), 0, counted, top, left, step, line, counts)
        for position, view in views(tile, plan):
            for name, total in sums[position].items():
                _add_cells(MEASURES[view.stage.variant][name](view), tile.stride, counted, top, left, step, line, total)

    def windows(cells: Array) -> Array:
        for _ in range(2):
            padded = np.pad(cells, ((_HALF, _HALF), (0, 0)))
            cells = np.sum([padded[n : n + len(cells) + 1] for n in range(SPAN)], axis=0).T
        return np.ascontiguousarray(cells)

    counts = np.maximum(windows(counts), 1)
    # Lowered slightly, so that on a flat area the rounding of a long sum cannot break the tie with the mean.
    return [
        {name: (mean := windows(total) / counts) - 1e-11 * np.abs(mean) for name, total in totals.items()}
        for totals in sums
    ]


def _around_each(nodes: Array, tile: Tile, area: Box, step: int) -> Array:
    out, (top, _, left, _) = tile.new(np.float64), tile.centers.seen_from(area)
    interpolate(nodes, top, left, step, np.empty((len(nodes), tile.columns)), out, tile.rows, tile.stride)
    return out


@kernel
def interpolate(nodes: Array, top: int, left: int, step: int, lines: Array, out: Array, rows: int, stride: int) -> None:
    """Bilinear values at the pixels from (top, left) on. `lines` is scratch: node rows × pixel columns."""
    columns = lines.shape[1]
    for column in range(columns):
        node, share = (left + column) // step, ((left + column) % step + 0.5) / step
        for row in range(top // step, (top + rows - 1) // step + 2):
            lines[row, column] = nodes[row, node] + share * (nodes[row, node + 1] - nodes[row, node])
    for row in range(rows):
        above, below, share = (
            lines[(top + row) // step],
            lines[(top + row) // step + 1],
            ((top + row) % step + 0.5) / step,
        )
        for column in range(columns):
            out[_at(row * stride + column)] = above[column] + share * (below[column] - above[column])


@kernel
def _add_cells(
    values: Array, stride: int, counted: Array, top: int, left: int, step: int, line: Array, sums: Array
) -> None:
    line[:] = 0
    for row in range(len(counted)):
        for column in range(len(line)):
            line[column] += values[_at(row * stride + column)] * counted[row, column]
        if (top + row + 1) % step == 0 or row == len(counted) - 1:
            for column in range(len(line)):
                sums[(top + row) // step, (left + column) // step] += line[column]
                line[column] = 0


@kernel
def _count_cells(
    keys: Array, stride: int, counted: Array, top: int, left: int, step: int, first: int, tallies: Array
) -> None:
    rows, columns = counted.shape
    for row in range(rows):
        cells, cell, start = tallies[(top + row) // step], left // step, 0
        while start < columns:
            stop = min((cell + 1) * step - left, columns)
            for column in range(start, stop):
                cells[_at(cell), _at(first + keys[_at(row * stride + column)])] += np.float32(counted[row, _at(column)])
            cell, start = cell + 1, stop


@kernel
def _sum_windows(
    tallies: Array, rows: Array, columns: Array, section: int, weights: Array, running: Array, totals: Array, out: Array
) -> None:
    """Every section counts the same pixels, so the first `section` bins add up to a window's total."""
    for i in range(len(rows)):
        low, high = max(rows[i] - _HALF, 0), min(rows[i] + _HALF, len(tallies))
        for cell in range(len(running)):
            sums = running[cell]
            sums[:] = 0
            for row in range(low, high):
                more = tallies[row, cell]
                for b in range(len(sums)):
                    sums[b] += more[b]
        for j in range(len(columns)):
            window, total = out[i, j], np.float32(0)
            window[:] = 0
            for cell in range(max(columns[j] - _HALF, 0), min(columns[j] + _HALF, len(running))):
                sums = running[cell]
                for b in range(len(window)):
                    window[b] += sums[b]
            for b in range(section):
                total += window[b]
            totals[i, j], scale = total, np.float32(1 / total if total else 0)
            for b in range(len(window)):
                window[b] *= weights[b] * scale
