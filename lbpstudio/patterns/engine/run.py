"""Running a plan over an image: the pass for whole-image means, then labels or counts, tile by tile."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine import counting, rules
from lbpstudio.patterns.engine.rules import MEASURES, View
from lbpstudio.patterns.engine.tallying import part_labels, tally
from lbpstudio.patterns.engine.tiles import Scene, Tile, cut
from lbpstudio.patterns.errors import NothingToCount
from lbpstudio.patterns.plan import CONTRAST, Part, Plan, Stage
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array, Box

Means = Mapping[str, float]
Measured = tuple[int, list[Means]]  # how many pixels count, and each stage's means over them

_SMALL_HISTOGRAM = 4096  # bins; up to here the extra tallies stay in cache


class Run:
    """A plan applied to one image."""

    def __init__(
        self, plan: Plan, pixels: Pixels, only: Array | None = None, normalization: tuple[float, float] | None = None
    ) -> None:
        """`only` selects the centers that count. Unlike the mask, it has no effect on `strict_mask` or `normalize`."""
        normalize = normalization is None and any(stage.normalize for stage in plan.stages)
        self.plan, self.scene = plan, Scene(pixels, plan.margin, normalize)
        self.scene.normalization = normalization or self.scene.normalization
        if only is not None:
            self.scene.selected = only if pixels.mask is None else only & pixels.mask
        self._strict_mask = any(stage.strict_mask for stage in plan.stages)

    def means(self, stage: Stage) -> Means:
        """The whole-image means that this stage compares with."""
        return self.first_pass(Plan((stage,)))[1][0]

    def labels(
        self, stage: Stage, part: Part, means: Means | None = None, box: Box | None = None, step: int = 1
    ) -> Array:
        """The labels at every `step`-th row and column of the box."""
        if means is None:
            means = {} if part.name == CONTRAST else self.means(stage)
        dtype = np.min_scalar_type(part.bins - 1)
        return paint(
            self.scene, dtype, lambda tile: part_labels(View(tile, stage, means), [part])[part.name], box, step
        )

    def contrast(self, stage: Stage, box: Box | None = None, step: int = 1) -> Array:
        return paint(self.scene, np.dtype(np.float64), lambda tile: rules.contrast(View(tile, stage)), box, step)

    def usable(self, box: Box | None = None, step: int = 1) -> Array:
        """Which pixels count, leaving the margin aside."""

        def mark(tile: Tile) -> Array:
            counted, flat = self.counted(tile), tile.new(np.bool_)
            tile.as_grid(flat)[...] = True if counted is None else counted
            return flat

        return paint(self.scene, np.dtype(bool), mark, box, step)

    def valid(self) -> Array:
        valid = np.zeros(self.scene.grey.shape, bool)
        if all(self.scene.interior.shape):
            valid[self.scene.interior.slices] = self.usable(self.scene.interior)
        return valid

    def check_countable(self) -> None:
        """Raise what `counts` would if there is nothing to count, without counting."""
        marks = (self.counted(tile) for tile in self.scene.tiles(self.scene.counted_boxes()))
        if not any(counted is None or counted.any() for counted in marks):
            raise NothingToCount.within(self.plan.margin)

    def counts(self, means: Sequence[Means] | None = None) -> Array:
        """How many pixels fall in each bin, as in the plan's `layout`. `means` are the image's own by default."""
        return np.asarray(self.count_layers(self.scene.counted_boxes(), means)[0])

    def count_layers(self, boxes: list[Box], means: Sequence[Means] | None = None) -> Array:
        """The counts in these tiles, as a row for each of the scene's layers."""
        plan, layers = self.plan, self.scene.layers
        edges, firsts = plan.layout.edges, plan.layout.firsts
        # A single tile is the whole image, so its planes are filtered once and serve both passes.
        if means is None and len(boxes) != 1:
            means = self.first_pass(plan)[1]
        copies = counting.COPIES if layers * edges[-1] <= _SMALL_HISTOGRAM else 1
        dtype = np.float64 if any(VARIANTS[stage.variant].soft for stage in plan.stages) else np.int64

        def count_batch(tiles: Iterator[Tile]) -> Array:
            tallies = np.zeros((layers * copies, edges[-1]), dtype)
            for tile in tiles:
                counted = self.counted(tile)
                for position, view in views(tile, plan):
                    view.means = _measure(view, counted) if means is None else means[position]
                    tally(view, counted, edges[firsts[position] :], tallies)
            return np.asarray(tallies.reshape(layers, copies, -1).sum(axis=1)) if copies > 1 else tallies

        first, *others = self.scene.visit(boxes, count_batch) or [np.zeros(1)]
        counts: Array = sum(others, first)
        if not counts.any():
            raise NothingToCount.within(plan.margin)
        return counts

    def counted(self, tile: Tile) -> Array | None:
        if self.scene.finite and self.scene.selected is None:
            return None
        with tile.temporarily():
            return tile.counted([probe for stage in self.plan.stages for probe in stage.probes], self._strict_mask)

    def first_pass(self, plan: Plan) -> Measured:
        if not any(stage.variant in MEASURES for stage in plan.stages):
            return 1, [{} for _ in plan.stages]

        def measure(tile: Tile) -> Measured:
            counted = self.counted(tile)
            means = {position: _measure(view, counted) for position, view in views(tile, plan)}
            return _count_of(tile, counted), [means[position] for position in range(len(means))]

        batches = self.scene.visit(self.scene.counted_boxes(), lambda tiles: list(map(measure, tiles)))
        return pool([measured for batch in batches for measured in batch], self.plan.margin)


def pool(parts: Sequence[Measured], margin: int) -> Measured:
    """Combine the parts' means. Summing differences from the first keeps the mean of equal values exact."""
    if not (parts := [(count, means) for count, means in parts if count]):
        raise NothingToCount.within(margin)
    total = sum(count for count, _ in parts)
    return total, [
        {
            name: pivot + math.fsum(count * (means[position][name] - pivot) for count, means in parts) / total
            for name, pivot in first.items()
        }
        for position, first in enumerate(parts[0][1])
    ]


def views(tile: Tile, plan: Plan) -> Iterator[tuple[int, View]]:
    """Each stage on the tile, with its position. A view's buffers last until the next is taken."""
    for positions in plan.by_filters:
        stages = [plan.stages[position] for position in positions]
        if len(plan.stages) == 1 or any(stage.inner for stage in stages):  # an outer ring reuses this one's plane
            yield from ((position, View(tile, stage)) for position, stage in zip(positions, stages, strict=True))
            continue
        with tile.temporarily():
            for position, stage in zip(positions, stages, strict=True):
                with tile.temporarily(stage.probe.filters):
                    yield position, View(tile, stage)


def paint(
    scene: Scene, dtype: np.dtype, compute: Callable[[Tile], Array], box: Box | None = None, step: int = 1
) -> Array:
    """Assemble a map from each tile's flat values: of the whole image, or of every `step`-th pixel of a box."""
    area = box or scene.whole
    out = np.empty([-(-length // step) for length in area.shape], dtype)

    def fill(tiles: Iterator[Tile]) -> None:
        for tile in tiles:
            top, bottom, left, right = tile.centers.seen_from(area)
            values = tile.as_grid(compute(tile))[-top % step :: step, -left % step :: step]
            out[-(-top // step) : -(-bottom // step), -(-left // step) : -(-right // step)] = values

    scene.visit(cut(area, scene.margin), fill)
    return out


def _count_of(tile: Tile, counted: Array | None) -> int:
    return tile.grid.rows * tile.columns if counted is None else int(np.count_nonzero(counted))


def _measure(view: View, counted: Array | None) -> dict[str, Any]:
    """The means, over the tile's counted pixels, that the variant compares with. A stack has them at each center."""
    tile, means = view.tile, {}
    for name, measure in MEASURES.get(view.stage.variant, {}).items():
        if name == "center" and name not in view.stage.parts:
            continue
        by_layer, sums = np.empty(tile.grid.layers), np.empty(tile.columns)
        chosen = tile.everywhere if counted is None else counted
        counting.mean_of(measure(view), tile.grid, chosen, _count_of(tile, counted), sums, by_layer)
        means[name] = float(by_layer[0]) if len(by_layer) == 1 else tile.spread(by_layer)
    return means
