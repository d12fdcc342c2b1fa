"""Scale-adaptive classification (Hegenbart and Uhl, §2.1–2.2), and the per-pixel baseline that they argue against."""

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.matching import Comparison, Matcher
from lbpstudio.models.neighbors.whitening import WhitenedTable
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import PatternExtractor, join_channels
from lbpstudio.patterns.engine.run import Run
from lbpstudio.patterns.engine.tallying import histogram
from lbpstudio.patterns.errors import NothingToCount, TooSmall
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import parallel_map
from lbpstudio.scale.estimate import ScaleEstimate, estimate_pixels, estimate_sample
from lbpstudio.scale.levels import LEVELS_PER_OCTAVE, REACH, SIGMAS, sigma_at
from lbpstudio.scale.space import strongest_levels

_PAPER_RADIUS = 3
_WIDE_SPREAD = 0.75  # octaves between the quartiles of a class's estimates
_MIN_COUNTED_SHARE = 0.25  # of the image's shorter side; a radius that leaves less does not fit


@lru_cache(maxsize=4096)
def _scaled(descriptor: PatternExtractor, factor: float) -> PatternExtractor | None:
    """The descriptor with every radius multiplied, keeping what it learned; None if that is out of range."""
    terms = []
    for term in descriptor.terms:
        radii = [radius * factor for radius in term.radii]
        if term.neighborhood in ("square", "blocks"):
            radii = [round(radius) for radius in radii]
        try:
            terms.append(
                replace(term, radius=tuple(radii), cross_radius=term.cross_radius and term.cross_radius * factor)
            )
        except ValueError:
            return None
    return descriptor.with_terms(terms)


def _check_scalable(descriptor: PatternExtractor) -> None:
    for term in descriptor.terms:
        if term.neighborhood == "window":
            raise ValueError(f"The bins of {term.variant} change with its window, so it cannot follow the scale.")


class Adapted(NamedTuple):
    """An image described once for each base scale."""

    histograms: Array
    radii: Array
    held: Array

    @property
    def nbytes(self) -> int:
        return self.histograms.nbytes


class AdaptiveMatcher(Matcher):
    """A class's base scale is rounded to a level. Every radius is then b·2^(n/8), so classes and levels share them."""

    context = REACH

    def _prepare(self) -> Settings:
        _check_scalable(self.settings.descriptor)
        if self.settings.distance == "learned":
            raise ValueError("The learned distance needs all classes described alike, which adaptive radii are not.")
        descriptor, first = self.settings.descriptor, self.settings.descriptor.terms[0]
        # The default radius of 1 leaves no room to shrink, so the paper's takes its place.
        wanted = self.settings.base_radius or (_PAPER_RADIUS if first.radius == 1 else first.radii[0])
        based = _scaled(descriptor, wanted / first.radii[0])
        if based is None:
            raise ValueError(f"A base radius of {wanted:g} takes this descriptor's radii outside 0.5 to 64.")
        return replace(self.settings, descriptor=based.with_terms([replace(t, smooth=True) for t in based.terms]))

    def _fit(self, references: list[Sample]) -> list[ReferenceTable | WhitenedTable]:
        method = self.settings.scale_method
        estimates = parallel_map(partial(estimate_sample, method=method), references)
        members = [np.flatnonzero(self.class_numbers == number) for number in range(len(self.classes))]
        medians = [
            self._median_level(name, [estimates[n] for n in own])
            for name, own in zip(self.classes, members, strict=True)
        ]
        self.base_scales = np.array([math.nan if level is None else sigma_at(level) for level in medians])
        self._members, self._bases = members, tuple(None if level is None else round(level) for level in medians)
        jobs = [
            (sample, self._recipe(bases), partial(self._adapt, bases=bases, estimate=estimate))
            for sample, estimate, number in zip(references, estimates, self.class_numbers, strict=True)
            for bases in [(self._bases[number],)]
        ]
        histograms = np.array([adapted.histograms[0] for adapted in self._describe_each(jobs)])
        return [ReferenceTable(histograms[own], self.settings.distance) for own in members]

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        bases = tuple(dict.fromkeys(self._bases))
        rows = [bases.index(base) for base in self._bases]
        adapted = self._describe(queries, self._recipe(bases), partial(self._adapt, bases=bases))
        distances = np.empty((len(queries), len(self.class_numbers)))
        for row, table, members in zip(rows, self._tables, self._members, strict=True):
            distances[:, members] = table.distances(np.array([own.histograms[row] for own in adapted]))
        return [
            Comparison(found, own.radii[rows], own.held[rows]) for found, own in zip(distances, adapted, strict=True)
        ]

    def descriptor_at(self, radius: float) -> PatternExtractor:
        """The descriptor behind one of a comparison's `radii`."""
        return self._at_step(round(LEVELS_PER_OCTAVE * math.log2(radius / self._base_radius))) or self.descriptor

    @property
    def _base_radius(self) -> float:
        return self.descriptor.terms[0].radii[0]

    def _recipe(self, bases: tuple[int | None, ...]) -> tuple[object, ...]:
        return "adaptive", self.descriptor, self.settings.scale_method, bases

    def _median_level(self, name: object, estimates: Iterable[ScaleEstimate]) -> float | None:
        levels = [estimate.level for estimate in estimates if estimate.reliable]
        if not levels:
            self.notes.append(f"No reference of {name} has a reliable scale, so it uses the fixed radius.")
            return None
        low, median, high = np.percentile(levels, (25, 50, 75), method="midpoint" if len(levels) > 3 else "hazen")
        if high - low > _WIDE_SPREAD * LEVELS_PER_OCTAVE:
            self.notes.append(
                f"The references of {name} spread over σ = {sigma_at(low):.1f} to {sigma_at(high):.1f}, but adaptive "
                "radii assume one magnification. Augmented references do not."
            )
        return float(median)

    def _at_step(self, step: int) -> PatternExtractor | None:
        return _scaled(self.descriptor, 2 ** (step / LEVELS_PER_OCTAVE))

    def _adapt(self, pixels: Pixels, bases: tuple[int | None, ...], estimate: ScaleEstimate | None = None) -> Adapted:
        estimate = estimate or estimate_pixels(pixels, self.settings.scale_method)
        widest_margin = min(pixels.grey.shape) * (1 - _MIN_COUNTED_SHARE) / 2
        described: dict[int, tuple[int, Array]] = {}

        def attempt(step: int) -> tuple[int, Array]:
            descriptor, can_shrink = self._at_step(step), self._at_step(step - 1) is not None or step > 0
            if descriptor is None:
                return describe(step + (1 if step < 0 else -1))
            if not can_shrink:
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
            radii.append(self._base_radius * 2 ** (describe(middle)[0] / LEVELS_PER_OCTAVE))
            held.append(any(describe(step)[0] != step for step in weights))
        return Adapted(np.array(histograms), np.array(radii), np.array(held))


class PerPixelMatcher(Matcher):
    """Each pixel's radius is its own strongest σ, with no support filter (after Li et al. 2012)."""

    context = REACH

    def _prepare(self) -> Settings:
        descriptor = self.settings.descriptor
        _check_scalable(descriptor)
        return replace(
            self.settings, descriptor=descriptor.with_terms([replace(t, smooth=False) for t in descriptor.terms])
        )

    def histograms(self, samples: list[Sample]) -> Array:
        return np.array(self._describe(samples, ("per-pixel", self.descriptor), self._describe_per_pixel))

    def _describe_per_pixel(self, pixels: Pixels) -> Array:
        """A pixel whose circle would leave the image is not counted."""
        self.descriptor.plan.check_size()
        levels, found = strongest_levels(pixels), []
        for level in np.flatnonzero(np.bincount(levels.ravel())):
            descriptor = _scaled(self.descriptor, float(SIGMAS[level]) / self.descriptor.terms[0].radii[0])
            if descriptor is not None:
                with suppress(NothingToCount, TooSmall):
                    found.append([Run(descriptor.plan, plane, levels == level).counts() for plane in pixels.planes])
        if not found:
            raise ValueError("No pixel's strongest scale gives a radius that fits the image. Use a larger image.")
        return join_channels([histogram(self.descriptor.plan, counts) for counts in np.sum(found, axis=0)])
