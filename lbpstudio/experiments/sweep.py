"""Trying many settings on one set, and an honest estimate of how the best of them will do."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.study import with_classes
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.reports.charts import Lines
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import in_steps

MAX_ROWS = 2000


class Grid(NamedTuple):
    descriptors: Sequence[PatternExtractor]
    radii: Sequence[float] = ()  # each replaces a descriptor's radii; with none, it keeps its own
    distances: Sequence[str] = ("chi2",)
    perturbations: Sequence[Perturbation] = (Perturbation(),)  # of the test images only


class SweepRow(NamedTuple):
    settings: Settings
    perturbation: Perturbation
    accuracy: float | None
    error: str = ""

    @property
    def name(self) -> str:
        return " + ".join(f"{term.variant}/{term.mapping} P={term.points}" for term in self.settings.descriptor.terms)

    @property
    def radii(self) -> str:
        return ", ".join(f"{radius:g}" for radius in self.settings.descriptor.terms[0].radii)


class Sweep(NamedTuple):
    rows: list[SweepRow]
    nested: dict[Perturbation, float]  # the accuracy of choosing the best row without the fold that then tests it
    splitter: str
    problems: list[str]

    @property
    def summary(self) -> str:
        perturbation, nested = next(iter(self.nested.items()))
        best = max(row.accuracy or 0 for row in self.rows if row.perturbation == perturbation)
        under = f" under {perturbation}" if perturbation else ""
        return (
            f"Best{under}: {best:.1%}, which is optimistic because it "
            f"was picked from many. Nested estimate: {nested:.1%}. {self.splitter}."
        )

    def chart(self, axis: str, value_of: Callable[[SweepRow], str]) -> Lines:
        """Each descriptor's best accuracy at each value along one axis."""
        values = list(dict.fromkeys(map(value_of, self.rows)))
        series = {row.name: [math.nan] * len(values) for row in self.rows}
        for row in sorted((row for row in self.rows if row.accuracy is not None), key=lambda row: row.accuracy or 0):
            series[row.name][values.index(value_of(row))] = 100 * (row.accuracy or 0)
        return Lines(f"Best accuracy over {axis.lower()}", axis, "Accuracy (%)", values, series)

    @property
    def table(self) -> Table:
        header = (
            "descriptor",
            "radius",
            "distance",
            "perturbation",
            "accuracy",
            "nested_estimate_of_best",
            "error",
            "full",
        )
        return Table(
            "Sweep",
            header,
            [
                [
                    row.name,
                    row.radii,
                    row.settings.distance,
                    str(row.perturbation),
                    row.accuracy,
                    self.nested.get(row.perturbation),
                    row.error,
                    repr(row.settings.descriptor),
                ]
                for row in self.rows
            ],
        )


def _at_radius(descriptor: PatternExtractor, radius: float | None) -> PatternExtractor | None:
    try:
        return descriptor if radius is None else descriptor.replace(radius=radius)
    except ValueError:  # such as a census window of radius 3
        return None


def sweep(base: Settings, grid: Grid, labelled: Sequence[LabelledImage], folds: int = 5, seed: int = 0) -> Sweep:
    """Every combination on the same folds. k and the handling of scale are those of `base`."""
    from lbpstudio.models.evaluation import held_out_neighbors, screen
    from lbpstudio.models.scores import predictions
    from lbpstudio.models.splits import related_sets, stratified_folds

    size = len(grid.descriptors) * max(len(grid.radii), 1) * len(grid.distances) * len(grid.perturbations)
    if not 0 < size <= MAX_ROWS:
        raise ValueError(f"A sweep has 1 to {MAX_ROWS:,} rows, and this one would have {size:,}.")
    radii: Sequence[float | None] = grid.radii or [None]
    descriptors = dict.fromkeys(filter(None, (_at_radius(*pair) for pair in product(grid.descriptors, radii))))
    if not descriptors:
        raise ValueError("None of these descriptors can have these radii. A radius is from 0.5 to 64.")
    samples, labels = unzip(with_classes(labelled))
    with caching():
        kept, problems = screen(samples, min(descriptors, key=lambda descriptor: descriptor.margin))
        if len({labels[n] for n in kept}) < 2:
            raise ValueError(" ".join(["A sweep needs usable images of at least two classes.", *problems[:3]]))
        samples, truth = [samples[n] for n in kept], np.unique([labels[n] for n in kept], return_inverse=True)[1]
        fold_of = stratified_folds(truth, related_sets(samples), folds, seed)
        if (folds := int(fold_of.max()) + 1) < 3:
            raise ValueError("The nested estimate needs at least 3 folds, and so 3 images or groups of a class.")
        rows, outcomes = [], []
        # In this order, a descriptor's histograms are wanted only while they are fresh in the cache.
        for descriptor, perturbation, distance in in_steps(
            list(product(descriptors, grid.perturbations, grid.distances))
        ):
            settings = replace(base, descriptor=descriptor, distance=distance)
            queries = (
                [replace(sample, perturbation=replace(perturbation, seed=seed + n)) for n, sample in enumerate(samples)]
                if perturbation
                else None
            )
            try:
                found = held_out_neighbors(settings, samples, truth, fold_of, base.k, queries, range(folds))
            except ValueError as error:
                rows.append(SweepRow(settings, perturbation, None, str(error)))
                continue
            right = np.array([predictions(truth, layer, base.k) == truth for layer in found.positions])
            rows.append(SweepRow(settings, perturbation, float(right[0].mean())))
            outcomes.append((perturbation, np.array([np.bincount(fold_of, layer, folds) for layer in right])))
    if not outcomes:
        raise ValueError(f"No setting could be used. {rows[0].error}")
    nested = {
        perturbation: _nested(np.array([counts for own, counts in outcomes if own == perturbation])) / len(samples)
        for perturbation in dict.fromkeys(own for own, _ in outcomes)
    }
    grouped = any(sample.has_group for sample in samples)
    return Sweep(
        rows, nested, f"{folds} folds, seed {seed}, {'groups kept whole' if grouped else 'no groups'}", problems
    )


def _nested(right: Array) -> float:
    """`right` counts right answers: settings × (no fold withheld, then each) × the fold tested."""
    folds = np.arange(right.shape[2])
    inner = right[:, 1:].sum(axis=2) - right[:, 1 + folds, folds]
    return float(right[inner.argmax(axis=0), 0, folds].sum())
