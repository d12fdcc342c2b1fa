"""Scale-adaptive classification (Hegenbart and Uhl, §2.1–2.2).

A class's base scale is rounded to a level. Every radius is then b·2^(n/8), so classes and levels share them.
"""

import math
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from lbpstudio.features.extractor import check_table_size
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.matching import Comparison, Matcher
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map
from lbpstudio.scale.estimate import ScaleEstimate, estimate_pixels, estimate_sample
from lbpstudio.scale.levels import LEVELS_PER_OCTAVE, REACH, sigma_at
from lbpstudio.scale.radii import scaled

_PAPER_RADIUS = 3
_WIDE_SPREAD = 0.75  # octaves between the quartiles of a class's estimates
_MIN_COUNTED_SHARE = 0.25  # of the image's shorter side; a radius that leaves less does not fit

Bases = tuple[int | None, ...]  # base scales as levels; None stands for the fixed radius


class Adapted(NamedTuple):
    """An image described once for each base scale."""

    histograms: Array
    radii: Array
    held: Array

    @property
    def nbytes(self) -> int:
        return self.histograms.nbytes


def at_base_radius(settings: Settings) -> PatternExtractor:
    """The descriptor for an image at its class's base scale."""
    if settings.distance == "learned":
        raise ValueError("The learned distance needs all classes described alike, which adaptive radii are not.")
    first = settings.patterns.terms[0]
    # The default radius of 1 leaves no room to shrink, so the paper's takes its place.
    radius = settings.base_radius or (_PAPER_RADIUS if first.radius == 1 else first.radii[0])
    descriptor = scaled(settings.patterns, radius / first.radii[0], True)
    if descriptor is None:
        raise ValueError(f"A base radius of {radius:g} takes this descriptor's radii outside 0.5 to 64.")
    return descriptor


class AdaptiveMatcher(Matcher):
    def __init__(self, settings: Settings, class_numbers: Array, rows: Array, levels: Array) -> None:
        """`levels` holds each class's median scale level, or NaN if none of its references has a reliable one."""
        super().__init__(settings, class_numbers, rows, np.arange(len(rows)), np.zeros(len(rows)))
        self.levels, self.base_scales, self._bases = levels, np.array(list(map(sigma_at, levels))), _rounded(levels)

    @classmethod
    def fit(cls, settings: Settings, references: list[Sample], class_numbers: Array, classes: Array) -> Self:
        check_table_size(settings.descriptor, len(references) * len(references[0].channels))
        estimates = parallel_map(partial(estimate_sample, method=settings.scale_method), references)
        reliable = np.array([estimate.level if estimate.reliable else math.nan for estimate in estimates])
        levels, notes = zip(
            *(_median_level(name, reliable[class_numbers == number]) for number, name in enumerate(classes)),
            strict=True,
        )
        bases = _rounded(np.array(levels))
        rows = parallel_map(
            lambda n: _describe(settings, references[n], (bases[class_numbers[n]],), estimates[n]).histograms[0],
            range(len(references)),
        )
        matcher = cls(settings, class_numbers, np.array(rows), np.array(levels))
        matcher.notes = list(filter(None, notes))
        return matcher

    @cached_property
    def _class_tables(self) -> list[ReferenceTable]:
        members = (self.class_numbers == number for number in range(len(self.levels)))
        return [ReferenceTable(self.rows[chosen], self.settings.distance) for chosen in members]

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        bases = tuple(dict.fromkeys(self._bases))
        base_of = [bases.index(base) for base in self._bases]
        adapted = parallel_map(lambda query: _describe(self.settings, query, bases), queries)
        distances = np.empty((len(queries), len(self.class_numbers)))
        for number, table in enumerate(self._class_tables):
            histograms = np.array([query.histograms[base_of[number]] for query in adapted])
            distances[:, self.class_numbers == number] = table.distances(histograms)
        return [
            Comparison(row, self, row, radii=query.radii[base_of], held=query.held[base_of])
            for row, query in zip(distances, adapted, strict=True)
        ]

    def descriptor_at(self, radius: float) -> PatternExtractor:
        """The descriptor behind one of a comparison's `radii`."""
        base = self.settings.patterns
        return _at_step(base, round(LEVELS_PER_OCTAVE * math.log2(radius / base.terms[0].radii[0]))) or base


def _rounded(levels: Array) -> Bases:
    return tuple(None if math.isnan(level) else round(level) for level in levels.tolist())


def _median_level(name: object, levels: Array) -> tuple[float, str]:
    """Of one class, with a note if the method's assumptions fail for it."""
    levels = levels[np.isfinite(levels)]
    if not levels.size:
        return math.nan, f"No reference of {name} has a reliable scale, so it uses the fixed radius."
    low, median, high = np.percentile(levels, (25, 50, 75), method="midpoint" if len(levels) > 3 else "hazen")
    if high - low <= _WIDE_SPREAD * LEVELS_PER_OCTAVE:
        return median, ""
    return median, (
        f"The references of {name} spread over σ = {sigma_at(low):.1f} to {sigma_at(high):.1f}, but adaptive "
        "radii assume one magnification. Augmented references do not."
    )


def _at_step(descriptor: PatternExtractor, step: int) -> PatternExtractor | None:
    return scaled(descriptor, 2 ** (step / LEVELS_PER_OCTAVE), True)


def _describe(settings: Settings, sample: Sample, bases: Bases, estimate: ScaleEstimate | None = None) -> Adapted:
    descriptor, method = settings.patterns, settings.scale_method
    return sample.compute(
        ("adaptive", descriptor, method, bases),
        lambda pixels: _adapt(descriptor, pixels, bases, estimate or estimate_pixels(pixels, method)),
        max(REACH, descriptor.margin),
    )


def _adapt(base_descriptor: PatternExtractor, pixels: Pixels, bases: Bases, estimate: ScaleEstimate) -> Adapted:
    widest_margin = min(pixels.grey.shape) * (1 - _MIN_COUNTED_SHARE) / 2
    described: dict[int, tuple[int, Array]] = {}

    def attempt(step: int) -> tuple[int, Array]:
        descriptor = _at_step(base_descriptor, step)
        if descriptor is None:
            return describe(step + (1 if step < 0 else -1))
        if step <= 0 and _at_step(base_descriptor, step - 1) is None:
            return step, descriptor.describe(pixels)
        if descriptor.margin <= widest_margin:
            with suppress(NothingToCount, TooSmall):
                return step, descriptor.describe(pixels)
        return describe(step - 1)

    def describe(step: int) -> tuple[int, Array]:
        """The nearest step that fits, and its histogram."""
        if step not in described:
            described[step] = attempt(step)
        return described[step]

    histograms, radii, held = [], [], []
    for base in bases:
        weights, middle = {0: 1.0}, 0
        if base is not None and not math.isnan(estimate.level):
            weights = {level - base: weight for level, weight in estimate.weighted_levels.items()}
            middle = round(estimate.level) - base
        histograms.append(np.average([describe(step)[1] for step in weights], 0, list(weights.values())))
        radii.append(base_descriptor.terms[0].radii[0] * 2 ** (describe(middle)[0] / LEVELS_PER_OCTAVE))
        held.append(any(describe(step)[0] != step for step in weights))
    return Adapted(np.array(histograms), np.array(radii), np.array(held))
