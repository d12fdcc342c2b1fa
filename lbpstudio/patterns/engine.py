"""Running a plan over an image: the pass for whole-image means, then labels or counts, tile by tile."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns import counting, rules
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.mapping_kernels import apply_mapping, mapping_table
from lbpstudio.patterns.plan import CONTRAST, Part, Plan, Stage
from lbpstudio.patterns.rules import MEASURES, RULES, View
from lbpstudio.patterns.tiles import Box, Scene, Tile, cut
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array

Means = dict[str, float]

_SMALL_HISTOGRAM = 4096  # bins; up to here the extra tallies stay in cache


class Run:
    """A plan at work on one image."""

    def __init__(self, plan: Plan, pixels: Pixels, only: Array | None = None) -> None:
        """`only` narrows which centers count, without making the rest foreign to the image as its mask does."""
        self.plan, self.scene = plan, Scene(pixels, plan.margin, any(stage.normalize for stage in plan.stages))
        if only is not None:
            self.scene.selected = only if pixels.mask is None else only & pixels.mask
        self._strict_mask = any(stage.strict_mask for stage in plan.stages)

    def labels(self, stage: Stage, part: Part) -> Array:
        means = {} if part.name == CONTRAST else self._first_pass([stage], self.scene.counted_boxes)[0]
        return paint(
            self.scene,
            np.min_scalar_type(part.bins - 1),
            lambda tile: _part_labels(View(tile, stage, means), [part])[part.name],
        )

    def contrast(self, stage: Stage) -> Array:
        return paint(self.scene, np.dtype(np.float64), lambda tile: rules.contrast(View(tile, stage)))

    def valid(self) -> Array:
        valid = np.zeros(self.scene.grey.shape, bool)

        def mark(tiles: Iterator[Tile]) -> None:
            for tile in tiles:
                counted = self._counted(tile)
                valid[tile.centers.slices] = True if counted is None else counted

        if min(valid.shape) > 2 * self.plan.margin:
            self.scene.visit(self.scene.counted_boxes(), mark)
        return valid

    def counts(self) -> list[Array]:
        """How many pixels fall in each bin: an array of cells × bins for each of the plan's sections."""
        stages, boxes = self.plan.stages, self.scene.counted_boxes()
        # A lone tile is the whole image, so its planes are filtered once and serve both passes.
        means = None if len(boxes) == 1 else self._first_pass(list(stages), lambda: boxes)

        def count_batch(tiles: Iterator[Tile]) -> list[Array]:
            totals: list[Array] = []
            for tile in tiles:
                counted, found = self._counted(tile), []
                for position, view in enumerate(self._views(tile, stages)):
                    view.means = self._pool(view.stage, [_measure(view, counted)]) if means is None else means[position]
                    found += _count(view, counted)
                totals = [total + more for total, more in zip(totals, found, strict=True)] if totals else found
            return totals

        counts = [sum(batches[1:], batches[0]) for batches in zip(*self.scene.visit(boxes, count_batch), strict=True)]
        if not counts or not counts[0].any():
            raise NothingToCount.within(self.plan.margin)
        return counts

    def _counted(self, tile: Tile) -> Array | None:
        if self.scene.finite and self.scene.selected is None:
            return None
        with tile.temporarily():
            return tile.counted([probe for stage in self.plan.stages for probe in stage.probes], self._strict_mask)

    def _views(self, tile: Tile, stages: "tuple[Stage, ...] | list[Stage]") -> Iterator[View]:
        for stage in stages:
            if len(stages) == 1 or stage.inner is not None:  # an outer ring reuses this one's plane
                yield View(tile, stage)
            else:
                with tile.temporarily():
                    yield View(tile, stage)

    def _first_pass(self, stages: list[Stage], boxes: Callable[[], list[Box]]) -> list[Means]:
        if not any(stage.variant in MEASURES for stage in stages):
            return [{} for _ in stages]

        def measure(tile: Tile) -> list[tuple[int, Means]]:
            counted = self._counted(tile)
            return [_measure(view, counted) for view in self._views(tile, stages)]

        tiles = [row for batch in self.scene.visit(boxes(), lambda tiles: list(map(measure, tiles))) for row in batch]
        return [self._pool(stage, [tile[position] for tile in tiles]) for position, stage in enumerate(stages)]

    def _pool(self, stage: Stage, tiles: list[tuple[int, Means]]) -> Means:
        """The means over all tiles, taken around the first tile's so that equal values give exactly their own."""
        if stage.variant not in MEASURES:
            return {}
        tiles = [(count, means) for count, means in tiles if count]
        if not tiles:
            raise NothingToCount.within(self.plan.margin)
        total = sum(count for count, _ in tiles)
        return {
            name: pivot + math.fsum(count * (means[name] - pivot) for count, means in tiles) / total
            for name, pivot in tiles[0][1].items()
        }


def paint(scene: Scene, dtype: np.dtype, compute: Callable[[Tile], Array]) -> Array:
    """Assemble a map of the whole image from each tile's flat values."""
    out = np.empty(scene.grey.shape, dtype)

    def fill(tiles: Iterator[Tile]) -> None:
        for tile in tiles:
            out[tile.centers.slices] = tile.as_grid(compute(tile))

    scene.visit(cut(scene.whole, scene.margin), fill)
    return out


def _measure(view: View, counted: Array | None) -> tuple[int, Means]:
    """How many of the tile's pixels count, and the means over them that the variant compares with."""
    if view.stage.variant not in MEASURES:
        return 0, {}
    tile = view.tile
    counted = np.ones((tile.rows, tile.columns), bool) if counted is None else counted
    count, (row, column) = int(np.count_nonzero(counted)), divmod(int(counted.argmax()), tile.columns)
    means = {}
    for name, measure in MEASURES[view.stage.variant].items():
        values, sums = measure(view), np.zeros(tile.columns)
        pivot = float(values[row * tile.stride + column])
        counting.add_columns(values, tile.stride, counted, pivot, sums)
        means[name] = pivot + float(sums.sum()) / max(count, 1)
    return count, means


def _part_labels(view: View, parts: list[Part]) -> dict[str, Array]:
    labels = RULES[view.stage.variant](view) if any(part.name != CONTRAST for part in parts) else {}
    for part in parts:
        if part.bits:
            apply_mapping(part.mapping, labels[part.name], part.bits)
        elif part.name == CONTRAST:
            assert view.stage.learned is not None
            edges = _search_table(view.stage.learned.contrast_edges)
            labels[CONTRAST] = view.run(counting.digitize, rules.contrast(view), edges)
    return labels


@lru_cache(maxsize=64)
def _search_table(edges: tuple[float, ...]) -> Array:
    return np.array(edges + (math.nan,) * ((1 << len(edges).bit_length()) - len(edges)))


def _count(view: View, counted: Array | None) -> list[Array]:
    tile, stage = view.tile, view.stage
    soft = VARIANTS[stage.variant].soft
    labels = _part_labels(view, [part for part in stage.parts.values() if not (soft and part.bits)])
    cells = _cell_numbers(tile, stage.grid) if stage.cells > 1 else None
    counts = []
    for group in stage.groups:
        keys, bins = cells, stage.cells
        for part in (part for part in group if part.name in labels):
            keys = labels[part.name] if keys is None else view.run(counting.join, keys, labels[part.name], part.bins)
            bins *= part.bins
        if soft and group[0].bits:
            found = _count_softly(view, group[0], keys, bins, counted)
            found = found.reshape(stage.cells, -1, group[0].bins).swapaxes(1, 2)
        else:
            assert keys is not None
            tallies = np.zeros((counting.COPIES if bins <= _SMALL_HISTOGRAM else 1, bins), np.int64)
            if counted is None:
                counting.count_all(keys, tile.stride, tile.rows, tile.columns, tallies)
            else:
                counting.count(keys, tile.stride, counted, tallies)
            found = tallies.sum(axis=0) if len(tallies) > 1 else tallies[0]
        counts.append(found.reshape(stage.cells, -1))
    return counts


def _cell_numbers(tile: Tile, grid: tuple[int, int]) -> Array:
    """The cells divide the counted area evenly and are numbered row by row."""
    area, centers = tile.scene.interior, tile.centers
    if area.bottom - area.top < grid[0] or area.right - area.left < grid[1]:
        rows, columns = (cells + 2 * tile.scene.margin for cells in grid)
        raise TooSmall(f"A grid of {grid[0]}×{grid[1]} cells needs an image of at least {rows} rows × {columns}.")
    row = (np.arange(centers.top, centers.bottom) - area.top) * grid[0] // (area.bottom - area.top)
    column = (np.arange(centers.left, centers.right) - area.left) * grid[1] // (area.right - area.left)
    numbers = tile.new(np.uint32)
    np.add((row * grid[1]).astype(np.uint32)[:, None], column.astype(np.uint32), out=tile.as_grid(numbers))
    return numbers


def _count_softly(view: View, part: Part, keys: Array | None, key_count: int, counted: Array | None) -> Array:
    """The soft histogram of the pixels under each key: keys × bins."""
    tile = view.tile
    wanted = np.zeros(tile.length, bool)
    tile.as_grid(wanted)[...] = True if counted is None else counted
    positions = np.flatnonzero(wanted)
    ends = [len(positions)]
    if keys is not None:
        chosen = keys[positions].astype(np.min_scalar_type(key_count))  # narrow keys get NumPy's radix sort
        positions = positions[np.argsort(chosen, kind="stable")]
        ends = np.bincount(chosen, minlength=key_count).cumsum().tolist()
    memberships, table = rules.memberships(view), mapping_table(part.mapping, part.bits)
    low, high = (tile.work(1 << bits, counting.SOFT_CHUNK) for bits in (part.bits // 2, (part.bits + 1) // 2))
    sums = tile.work(len(table), counting.LANES)
    counts = np.zeros((key_count, part.bins))
    for key, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
        if end > start:
            sums.fill(0)
            counting.count_softly(memberships, positions[start:end], low, high, sums)
            counts[key] = np.bincount(table, sums.sum(axis=1), part.bins)
    return counts


def histogram(plan: Plan, counts: list[Array]) -> Array:
    """Scale and concatenate the counts. Stages have their weights; their sections and filled cells weigh the same."""
    shares = np.empty(plan.sections[-1].bins.stop)
    for section, found in zip(plan.sections, counts, strict=True):
        if section.parts[0].mapping == "dominant":
            found = np.sort(found, axis=1)[:, ::-1][:, : section.shape[1]]
        totals = found.sum(axis=1, keepdims=True)
        weight = section.stage.weight / len(section.stage.groups) / np.count_nonzero(totals)
        np.divide(found, np.where(totals > 0, totals, 1) / weight, out=shares[section.bins].reshape(found.shape))
    return shares
