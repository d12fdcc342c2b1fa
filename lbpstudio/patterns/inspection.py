"""One pixel's label, step by step. The numbers come from the kernels that make the map, on a tile of that one pixel."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.patterns.engine import kernels, rules
from lbpstudio.patterns.engine.rules import RULES, View
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.engine.tallying import part_labels
from lbpstudio.patterns.engine.tiles import Scene
from lbpstudio.patterns.plan import CONTRAST, Part, Plan, Stage
from lbpstudio.patterns.variants import VARIANTS, Sampled, Test
from lbpstudio.runtime.arrays import Array, Box


class Inspection(NamedTuple):
    stage: Stage
    part: Part
    patch: Array  # all the pixels that the label depends on, mirrored at the image's edge
    center: float  # after any filter, as are the samples
    samples: Array
    test: Test | None  # None for a contrast
    compared: Array  # for each bit
    level: float
    bits: list[int]
    code: int
    label: int | None  # None for a contrast whose bins are not learned yet
    contrast: float | None


def inspect(run: Run, stage: Stage, part: Part, means: Mapping[str, float], row: int, column: int) -> Inspection:
    tile = next(run.scene.tiles([Box(row, row + 1, column, column + 1)]))
    view, variant = View(tile, stage, means), VARIANTS[stage.variant]
    center, samples = _sample(view.ring)
    rows, columns = (
        np.pad(
            np.arange(max(at - stage.margin, 0), min(at + stage.margin + 1, end)),
            (max(stage.margin - at, 0), max(at + stage.margin + 1 - end, 0)),
            "symmetric",
        )
        for at, end in zip((row, column), run.scene.grey.shape, strict=True)
    )
    patch = run.scene.grey[np.ix_(rows, columns)].astype(np.float64)
    label = None if part.name == CONTRAST and stage.learned is None else int(part_labels(view, [part])[part.name][0])
    if part.name == CONTRAST:
        return Inspection(
            stage, part, patch, center, samples, None, np.empty(0), 0, [], 0, label, float(rules.contrast(view)[0])
        )
    center, inner = _sample(view.center)[0], _sample(tile.ring(stage.inner))[1] if stage.inner else None
    test = variant.tests[list(variant.parts).index(part.name)]
    compared, level = test.values(Sampled(center, samples, inner, view.threshold, means))
    codes = RULES[stage.variant](view)
    code = int(codes.get(rules.BITS, codes[part.name])[0])
    bits = [code >> p & 1 for p in range(len(compared))]
    return Inspection(
        stage, part, patch, center, samples, test, np.array(compared), float(level), bits, code, label, None
    )


def inspect_patch(
    patch: Array, stage: Stage, part: Part, means: Mapping[str, float] | None = None, image: Scene | None = None
) -> Inspection:
    """The middle pixel of a typed or edited patch. With no image behind it, the means are the patch's own."""
    plan, padded = Plan((stage,)), np.pad(patch, stage.margin, "symmetric")
    run = Run(plan, Pixels(padded), normalization=image.normalization if image else None)
    run.scene.levels_per_unit = image.levels_per_unit if image else 1.0
    inspection = inspect(
        run, stage, part, run.means(stage) if means is None else means, len(padded) // 2, len(padded) // 2
    )
    return inspection if len(inspection.patch) > len(patch) else inspection._replace(patch=patch)


def _sample(ring: kernels.Ring) -> tuple[float, Array]:
    kernels.sample_first(ring._replace(direct=False))
    center = float(ring.plane[ring.origin])
    return center, center + ring.work[: len(ring.corners), 0]
