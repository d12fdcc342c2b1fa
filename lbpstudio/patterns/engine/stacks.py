"""The histograms of many small images. Those that are alike are stacked into one tile, to share its calls.

A kernel takes microseconds on a small image. Python would take longer between the kernels, and hold its lock.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.units import levels_per_unit
from lbpstudio.patterns.engine.rounding import survey
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.engine.tiles import TILE_PIXELS, cut
from lbpstudio.patterns.plan import MAX_BINS, Plan
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.runtime.arrays import Array, Box

_MOST_TILES = 4  # a stack's size for one radius, whose kernels are so quick that Python would still show


def histograms(plan: Plan, planes: Sequence[Pixels]) -> list[Array]:
    """A row for each plane, the very one that it would have alone."""
    rows: dict[int, Array] = {}
    for positions in _stacks(plan, planes):
        counts = _counts(plan, [planes[position] for position in positions])
        rows.update(zip(positions, histogram(plan, counts), strict=True))
    return [rows[position] for position in range(len(planes))]


def _stacks(plan: Plan, planes: Sequence[Pixels]) -> list[list[int]]:
    if len(planes) == 1 or any(s.normalize or s.cells > 1 or VARIANTS[s.variant].soft for s in plan.stages):
        return [[position] for position in range(len(planes))]
    alike = defaultdict(list)
    for position, plane in enumerate(planes):
        alike[_kind(plan, plane) or position].append(position)
    stacks = []
    for positions in alike.values():
        height = _most_layers(plan, planes[positions[0]].grey)
        stacks += [positions[first : first + height] for first in range(0, len(positions), height)]
    return stacks


def _kind(plan: Plan, plane: Pixels) -> Hashable:
    """All that the engine takes from a whole image; None for an image that is counted alone."""
    grey = plane.grey
    if plane.mask is not None or grey.size > TILE_PIXELS:
        return None
    finite, rounding = survey(grey)
    return (grey.shape, grey.dtype, rounding[:4], plan.scales_threshold and levels_per_unit(plane)) if finite else None


def _most_layers(plan: Plan, grey: Array) -> int:
    interior = Box.of(grey.shape).grown(-plan.margin)
    if not all(interior.shape) or len(cut(interior, plan.margin)) > 1:
        return 1
    pixels = TILE_PIXELS * max(_MOST_TILES // len(plan.stages), 1)
    return max(min(pixels // grey.size, MAX_BINS // plan.layout.edges[-1]), 1)


def _counts(plan: Plan, planes: list[Pixels]) -> Array:
    if len(planes) == 1:
        return Run(plan, planes[0]).counts()[None]
    first, run = planes[0], Run(plan, Pixels(np.concatenate([plane.grey for plane in planes])))
    scene = run.scene
    scene.layers, scene.rounding = len(planes), survey(first.grey)[1]._replace(span=scene.rounding.span)
    scene.levels_per_unit = levels_per_unit(first)
    return run.count_layers([scene.interior])
