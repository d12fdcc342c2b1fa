"""What a descriptor learns from references: contrast edges, the count of dominant patterns, a threshold's unit."""

import math
from dataclasses import replace
from statistics import median_low

import numpy as np

from lbpstudio.images.attempts import attempt_each
from lbpstudio.images.reading import Pixels
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample
from lbpstudio.images.units import levels_per_unit
from lbpstudio.images.volume import as_sheet
from lbpstudio.patterns.engine.tiles import NORMAL_DEVIATION, Scene
from lbpstudio.patterns.errors import NothingToCount
from lbpstudio.patterns.plan import CONTRAST, Learned, Plan, Stage
from lbpstudio.patterns.planes import runs_on
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

_DOMINANT_SHARE = 0.8
_MAX_CONTRAST_VALUES = 1 << 23  # past this many pixels, the edges come from an even sample of them
_EDGE_SLACK = 1e-9
_SAMPLED = 15  # references that are read to learn the unit of a default threshold


def learn(plan: Plan, references: list[Sample]) -> list[Learned | None]:
    """One result for each stage; None where there is nothing to learn."""
    if not references and any(stage.needs_fit for stage in plan.stages):
        raise ValueError("There are no references to learn from.")
    references = [
        replace(s, channel=channel) if len(s.channels) > 1 else s for s in references for channel in s.channels
    ]
    relative_gain = _typical_gain(references) if any(stage.relative_threshold for stage in plan.stages) else 1.0
    float_gain = _typical_levels_per_unit(references) if plan.scales_threshold else None

    def learn_stage(position: int, stage: Stage) -> Learned | None:
        if not stage.needs_fit and not (stage.scales_threshold and float_gain):
            return None
        gain = (float_gain or 1.0) if stage.scales_threshold else relative_gain
        stage = replace(stage, learned=Learned(gain=gain))
        return Learned(
            _contrast_edges(plan, position, references) if stage.contrast else (),
            _dominant_counts(stage, plan.margin, references) if stage.is_dominant else (),
            gain,
        )

    return [learn_stage(position, stage) for position, stage in enumerate(plan.stages)]


def _typical_levels_per_unit(references: list[Sample]) -> float | None:
    """The median over the references that are floats, or None if there are none."""

    def measure(pixels: Pixels) -> float | None:
        return levels_per_unit(pixels) if pixels.grey.dtype.kind == "f" else None

    def of_whole_image(reference: Sample) -> float | None:
        levels = reference.compute(levels_per_unit, measure, 0)
        if levels in (None, 1) or not isinstance(reference.mask, Region):
            return levels
        # A black region of a 0–255 image looks like fractions, so the rest of the image decides.
        return replace(reference, mask=None, resample_to=None, perturbation=None).compute(levels_per_unit, measure, 0)

    results = attempt_each(of_whole_image, [references[n] for n in evenly_spaced(len(references), _SAMPLED)])
    floats = [levels for levels in results if isinstance(levels, float)]
    return median_low(floats) if floats else None


def _typical_gain(references: list[Sample]) -> float:
    """The factor that brings the median reference to the standard deviation of `normalize`. Flat ones are left out."""

    def deviation_of(reference: Sample) -> float:
        return Scene(as_sheet(reference.load(0)), 0).grey_statistics()[1]

    deviations = [deviation for deviation in parallel_map(deviation_of, references) if deviation]
    return NORMAL_DEVIATION / float(np.median(deviations)) if deviations else 1.0


def _contrast_edges(plan: Plan, position: int, references: list[Sample]) -> tuple[float, ...]:
    def values(reference: Sample) -> tuple[Array, float]:
        with reference.named_in_errors():
            parts = []
            for run in runs_on(plan, reference.load(plan.margin)):
                run.scene.check_large_enough()
                parts.append(run.contrast(run.plan.stages[position])[run.valid()])
            contrasts = np.concatenate(parts)
            if not contrasts.size:
                raise NothingToCount.within(plan.margin)
        step = math.ceil(contrasts.size * len(references) / _MAX_CONTRAST_VALUES)
        return contrasts[::step].copy(), step

    samples = parallel_map(values, references)
    # Thin all references alike, so that each pixel has the same weight whatever its image's size.
    coarsest = max(step for _, step in samples)
    pooled = np.concatenate(
        [contrasts[np.arange(0, len(contrasts), coarsest / step).astype(np.intp)] for contrasts, step in samples]
    )
    pooled.sort()
    bins = plan.stages[position].parts[CONTRAST].bins
    edges = pooled[np.arange(1, bins) * len(pooled) // bins]
    # An edge is one of the values. It is lowered slightly, so that rounding cannot split equal values over two bins.
    return tuple((edges - _EDGE_SLACK * np.abs(edges).max()).tolist())


def _dominant_counts(stage: Stage, margin: int, references: list[Sample]) -> tuple[int, ...]:
    groups = tuple(group for group in stage.groups if group[0].mapping == "dominant")
    plan = Plan((replace(stage, groups=groups, margin=margin, contrast=None, grid=(1, 1)),))
    plan.check_size()

    def needed(reference: Sample) -> list[int]:
        with reference.named_in_errors():
            counts = np.sum([run.counts() for run in runs_on(plan, reference.load(margin))], axis=0)
        covered = [np.sort(part)[::-1].cumsum() for part in np.split(counts, plan.layout.edges[1:-1])]
        return [int(np.searchsorted(sums / sums[-1], _DOMINANT_SHARE - 1e-12)) + 1 for sums in covered]

    return tuple(math.ceil(mean) for mean in np.mean(parallel_map(needed, references), axis=0))
