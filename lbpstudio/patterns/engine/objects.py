"""The histograms of all the objects in an image, in one pass. Each is what that object's mask alone would give."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

import numpy as np

from lbpstudio.features.objects import Objects, Rows
from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine.rules import MEASURES
from lbpstudio.patterns.engine.run import Run, views
from lbpstudio.patterns.engine.tallying import cell_numbers, histogram, joint_keys
from lbpstudio.patterns.engine.tiles import Tile, cut
from lbpstudio.patterns.errors import NothingToCount
from lbpstudio.patterns.plan import Plan
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.jit import kernel
from lbpstudio.runtime.tasks import parallel_map

_at = np.uint64


class _Runs(NamedTuple):
    """The parts of the objects' runs that lie in one tile."""

    owners: Array
    starts: Array  # in the tile's flat values
    lengths: Array


def object_histograms(plan: Plan, pixels: Pixels, objects: Objects) -> Rows:
    run = Run(plan, pixels._replace(mask=None), normalization=(1.0, 0.0))
    run.scene.check_large_enough()
    counts = np.zeros((len(objects), plan.layout.edges[-1]))
    if _depends_on_mask(plan):
        _count_each_alone(run, pixels, objects, counts)
    else:
        _count_together(run, objects, counts)
    return Rows.of(histogram(plan, counts), counts.sum(axis=1) == 0, str(NothingToCount.within(plan.margin)))


def _depends_on_mask(plan: Plan) -> bool:
    """Whether more than its means is particular to an object: the pixels that count, a threshold, or soft tallies."""
    return any(
        stage.strict_mask or VARIANTS[stage.variant].soft or (stage.normalize and (stage.threshold or stage.contrast))
        for stage in plan.stages
    )


def _count_each_alone(whole: Run, pixels: Pixels, objects: Objects, counts: Array) -> None:
    """Each object on the box around it, with what the engine takes from the whole image."""
    plan = whole.plan
    # The cells of a grid divide the whole image, so no smaller box will do for them.
    context = max(objects.shape) if any(stage.cells > 1 for stage in plan.stages) else plan.margin
    levels_per_unit = whole.scene.levels_per_unit

    def count(position: int) -> None:
        box, mask = objects.piece(position, context)
        if min(box.shape) > 2 * plan.margin:
            run = Run(plan, pixels.cut(box)._replace(mask=mask))
            run.scene.rounding, run.scene.levels_per_unit = whole.scene.rounding, levels_per_unit
            with suppress(NothingToCount):
                counts[position] = run.counts()

    parallel_map(count, range(len(objects)))


def _count_together(run: Run, objects: Objects, counts: Array) -> None:
    plan, scene = run.plan, run.scene
    by_tile = _runs_by_tile(objects, cut(scene.interior, plan.margin), plan.margin)
    lock = threading.Lock()  # an object may lie in the tiles of two threads

    def visit(tiles: Iterator[Tile]) -> Iterator[tuple[Tile, _Runs]]:
        for tile in tiles:
            yield tile, _usable(by_tile[tile.centers], tile, run.counted(tile))

    # For each stage and measure: every object's count, its first value, and its sum of differences from that.
    sums = [{name: np.zeros((len(objects), 3)) for name in MEASURES.get(stage.variant, ())} for stage in plan.stages]

    def add_up(tiles: Iterator[Tile]) -> None:
        for tile, runs in visit(tiles):
            for position, view in views(tile, plan):
                for name, totals in sums[position].items():
                    values = MEASURES[view.stage.variant][name](view)
                    with lock:
                        _add(values, runs, totals)

    if any(sums):
        scene.visit(list(by_tile), add_up)
    means = [{name: at[:, 1] + at[:, 2] / np.maximum(at[:, 0], 1) for name, at in stage.items()} for stage in sums]

    def count(tiles: Iterator[Tile]) -> None:
        for tile, runs in visit(tiles):
            for position, view in views(tile, plan):
                view.means = {
                    name: view.run(_spread, of, runs, dtype=np.float64) for name, of in means[position].items()
                }
                firsts = plan.layout.edges[plan.layout.firsts[position] :]
                for (keys, _), first in zip(joint_keys(view, cell_numbers(view)), firsts, strict=False):
                    assert keys is not None
                    with lock:
                        _count(keys, runs, first, counts)

    scene.visit(list(by_tile), count)


def _runs_by_tile(objects: Objects, boxes: list[Box], margin: int) -> dict[Box, _Runs]:
    """For the tiles that hold a part of any object."""
    (rows, columns), by_tile = objects.places, {}
    for (top, bottom), band in groupby(boxes, lambda box: box[:2]):
        chosen = np.flatnonzero((rows >= top) & (rows < bottom))
        for box in band:
            parts = np.empty((3, len(chosen)), np.int64)
            runs = objects.owners, rows, columns, objects.lengths
            if count := _clip(*runs, chosen, top, box.left, box.right, box.shape[1] + 2 * margin, parts):
                by_tile[box] = _Runs(*parts[:, :count].copy())
    return by_tile


def _usable(runs: _Runs, tile: Tile, counted: Array | None) -> _Runs:
    """Without the centers that sample a NaN."""
    if counted is None or counted.all():
        return runs
    numbers = np.zeros(tile.length)
    _spread(np.arange(1.0, runs.owners.max() + 2), runs, numbers)
    tile.as_grid(numbers)[~counted] = 0
    left = Objects.of(numbers.astype(np.int64))
    return _Runs(left.labels[left.owners] - 1, left.starts, left.lengths)


@kernel
def _clip(
    owners: Array,
    rows: Array,
    columns: Array,
    lengths: Array,
    chosen: Array,
    top: int,
    left: int,
    right: int,
    stride: int,
    out: Array,
) -> int:
    count = 0
    for run in chosen:
        start, stop = max(columns[run], left), min(columns[run] + lengths[run], right)
        if start < stop:
            out[0, count], out[2, count] = owners[run], stop - start
            out[1, count] = (rows[run] - top) * stride + start - left
            count += 1
    return count


@kernel
def _add(values: Array, runs: _Runs, totals: Array) -> None:
    """Summing differences from an object's first value keeps the mean of equal values exact."""
    for run in range(len(runs.owners)):
        total, start, differences = totals[runs.owners[run]], runs.starts[run], 0.0
        if not total[0]:
            total[1] = values[start]
        for i in range(runs.lengths[run]):
            differences += values[_at(start + i)] - total[1]
        total[0] += runs.lengths[run]
        total[2] += differences


@kernel
def _spread(of_objects: Array, runs: _Runs, out: Array) -> None:
    """Give each pixel its object's value, and leave the others as they are."""
    for run in range(len(runs.owners)):
        start, value = runs.starts[run], of_objects[runs.owners[run]]
        for i in range(runs.lengths[run]):
            out[_at(start + i)] = value


@kernel
def _count(keys: Array, runs: _Runs, first: int, counts: Array) -> None:
    for run in range(len(runs.owners)):
        tallies, start = counts[runs.owners[run]], runs.starts[run]
        for i in range(runs.lengths[run]):
            tallies[_at(first + keys[_at(start + i)])] += 1
