"""Trying many settings on one set, and an honest estimate of how the best of them will do."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.evaluate import split_dataset
from lbpstudio.experiments.result import Result
from lbpstudio.features.extractor import Extractor, terms_of, with_each_term
from lbpstudio.features.glcm import GLCM
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.splitter import Splitter
from lbpstudio.reports.charts import Lines
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import in_steps

__all__ = ["Grid", "sweep"]

MAX_ROWS = 2000

_HEADER = ("descriptor", "radius", "distance", "perturbation", "accuracy", "nested_estimate_of_best", "error", "full")


@dataclass(frozen=True)
class Grid:
    """The settings that a sweep tries, in every combination.

    Parameters
    ----------
    descriptors : sequence of Extractor
        The descriptors, which may be any extractors.
    radii : sequence of float, optional
        Each replaces a descriptor's radii, and a `GLCM`'s distances if it is whole. With none, all keep their own.
    distances : sequence of str, default ("chi2",)
        The distances.
    perturbations : sequence of Perturbation, optional
        Changes that are made to the test images only.

    Examples
    --------
    >>> from lbpstudio.experiments.sweep import Grid
    >>> grid = Grid([Descriptor("lbp"), Descriptor("ltp")], radii=[1, 2, 3])
    """

    descriptors: Sequence[Extractor]
    radii: Sequence[float] = ()
    distances: Sequence[str] = ("chi2",)
    perturbations: Sequence[Perturbation] = (Perturbation(),)


class SweepRow(NamedTuple):
    settings: Settings
    perturbation: Perturbation
    accuracy: float | None
    error: str = ""
    is_baseline: bool = False

    @property
    def name(self) -> str:
        if self.is_baseline:
            return "present settings"
        return " + ".join(map(_name_of, terms_of(self.settings.descriptor)))

    @property
    def radii(self) -> str:
        radii = next(filter(None, map(_radii_of, terms_of(self.settings.descriptor))), ())
        return ", ".join(f"{radius:g}" for radius in radii)

    @property
    def cells(self) -> list[object]:
        return [self.name, self.radii, self.settings.distance, str(self.perturbation), self.accuracy]


@dataclass(frozen=True, eq=False)
class Sweep(Result):
    rows: list[SweepRow]
    nested: dict[Perturbation, float]  # the accuracy of choosing the best row without the fold that then tests it

    def chart(self, axis: str, value_of: Callable[[SweepRow], str]) -> Lines:
        """Each descriptor's best accuracy at each value along one axis."""
        values = list(dict.fromkeys(map(value_of, self.rows)))
        series = {row.name: [math.nan] * len(values) for row in self.rows}
        for row in sorted((row for row in self.rows if row.accuracy is not None), key=lambda row: row.accuracy or 0):
            series[row.name][values.index(value_of(row))] = 100 * (row.accuracy or 0)
        return Lines(f"Best accuracy over {axis.lower()}", axis, "Accuracy (%)", values, series)


def _name_of(term: Extractor) -> str:
    """Without its radii, so that a chart can join its rows into a line."""
    if isinstance(term, Descriptor):
        return f"{term.variant}/{term.mapping} P={term.points}"
    return repr(term.replace(distances=1) if isinstance(term, GLCM) else term)


def _radii_of(term: Extractor) -> Sequence[float]:
    return term.radii if isinstance(term, Descriptor) else term.distances if isinstance(term, GLCM) else ()


def _at_radius(descriptor: Extractor, radius: float | None) -> Extractor | None:
    def changed(term: Extractor) -> Extractor:
        if isinstance(term, Descriptor):
            return term.replace(radius=radius)
        return term.replace(distances=radius) if isinstance(term, GLCM) else term

    try:
        return descriptor if radius is None else with_each_term(descriptor, changed)
    except ValueError:  # such as a census window of radius 3
        return None


def sweep(dataset: Dataset, base: Settings, grid: Grid, folds: int = 5, seed: int = 0) -> Sweep:
    """Evaluate every combination of a grid on the same folds, and estimate honestly how the best of them will do.

    Parameters
    ----------
    dataset : Dataset
        The labelled images.
    base : Settings
        The present settings. They are the first row, and give the others their k, rule and handling of scale. Beside
        the default recipe, the others are plain nearest-neighbor classifiers.
    grid : Grid
        What to try.
    folds : int, default 5
        The number of folds, at least 3.
    seed : int, default 0
        Chooses the folds.

    Returns
    -------
    Result
        Its table has a row for each combination. `nested` gives, for each perturbation, the accuracy of choosing the
        best row without the fold that then tests it.

    References
    ----------
    S. Varma and R. Simon, "Bias in error estimation when using cross-validation for model selection", BMC
    Bioinformatics 7, 2006. doi:10.1186/1471-2105-7-91

    Examples
    --------
    >>> from lbpstudio.experiments.sweep import Grid, sweep
    >>> grid = Grid([Descriptor("lbp"), Descriptor("ltp")], radii=[1, 2, 3])
    >>> len(sweep(read_dataset("tissue"), TextureClassifier().settings, grid).rows)
    7
    """
    from lbpstudio.models.nested import nested_choice, right_in_layers

    size = len(grid.descriptors) * max(len(grid.radii), 1) * len(grid.distances) * len(grid.perturbations)
    if not 0 < size <= MAX_ROWS:
        raise ValueError(f"A sweep has 1 to {MAX_ROWS:,} rows, and this one would have {size:,}.")
    radii: Sequence[float | None] = grid.radii or [None]
    descriptors = dict.fromkeys(filter(None, (_at_radius(*pair) for pair in product(grid.descriptors, radii))))
    if not descriptors:
        raise ValueError("None of these descriptors can have these radii. A radius is from 0.5 to 64.")
    with caching():
        narrowest = min(descriptors, key=lambda descriptor: descriptor.margin)
        split, _, dataset = split_dataset(dataset, narrowest, Splitter(folds=folds, seed=seed))
        plain = (
            replace(base, rule="neighbors", color=None, brightness=False, scale="fixed")
            if base.rule == "auto"
            else base
        )
        # In this order, a descriptor's histograms are wanted only while they are fresh in the cache.
        combinations = [(base, perturbation) for perturbation in grid.perturbations] + [
            (replace(plain, descriptor=descriptor, distance=distance), perturbation)
            for descriptor, perturbation, distance in product(descriptors, grid.perturbations, grid.distances)
        ]
        rows, outcomes = [], dict[Perturbation, list[Array]]()
        for settings, perturbation in in_steps(list(dict.fromkeys(combinations))):
            queries = [
                replace(s, perturbation=replace(perturbation, seed=seed + n)) for n, s in enumerate(split.samples)
            ]
            try:
                right = right_in_layers(settings, split, queries if perturbation else None)
            except ValueError as error:
                rows.append(SweepRow(settings, perturbation, None, str(error), settings == base))
                continue
            rows.append(SweepRow(settings, perturbation, float(right[0].mean()), "", settings == base))
            outcomes.setdefault(perturbation, []).append(right)
    if not outcomes:
        raise ValueError(f"No setting could be used. {rows[0].error}")
    nested = {tried: float(nested_choice(np.array(right), split.folds).mean()) for tried, right in outcomes.items()}
    first, estimate = next(iter(nested.items()))
    best = max(row.accuracy or 0 for row in rows if row.perturbation == first)
    summary = (
        f"Best{f' under {first}' if first else ''}: {best:.1%}, which is optimistic because it was picked from many. "
        f"Nested estimate: {estimate:.1%}. {split.description}."
    )
    cells = [[*row.cells, nested.get(row.perturbation), row.error, repr(row.settings.descriptor)] for row in rows]
    return Sweep(dataset, base, Table("Sweep", _HEADER, cells), summary, {"scheme": split.description}, rows, nested)
