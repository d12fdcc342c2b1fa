"""The table that a network is trained on: features at marked pixels, and how independent those are."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lbpstudio.models.maps.copies import copies_of
from lbpstudio.models.maps.examples import Example
from lbpstudio.models.maps.features import FINE, Features
from lbpstudio.models.maps.prototypes import local_variance, squared_distances
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

_FEWEST_ROWS, _MOST_ROWS, _ROWS_IN_ALL = 512, 8192, 1 << 16  # the first two are of one class
_PIXELS_PER_ROW = 64
_BLOCK = 16  # marks that share a block of this side border on each other
_BETWEEN = 0.03  # the part of the variance between classes that goes into a feature's unit
_PAIRED = 48  # points, whose distances say how much their windows overlap


class Rows(NamedTuple):
    values: Array  # sorted by class
    numbers: Array
    labelled: Array  # whether each is from an image that is labelled throughout
    overlaps: Array  # classes × grids: the mean correlation of two rows, or one over the number of independent ones
    local: Array  # how much the features of the compared grid vary from place to place
    bordering: Array  # whether each class was marked right up to another

    def by_class(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum(np.bincount(self.numbers))[:-1])

    def moments(self) -> tuple[Array, Array]:
        """The means and the variances, as classes × features."""
        classes = self.by_class(self.values)
        return np.array([part.mean(axis=0) for part in classes]), np.array([part.var(axis=0) for part in classes])


def sample_rows(features: Features, examples: Sequence[Example], areas: Array) -> Rows:
    """A reference gives rows by the root of its area, so that a small correction is heard beside a large region."""
    wanted = np.clip(areas / _PIXELS_PER_ROW, _FEWEST_ROWS, min(_MOST_ROWS, _ROWS_IN_ALL // len(areas)))
    roots, cells = np.zeros(len(areas)), FINE << np.arange(len(features.widths))
    for example in examples:
        for number, _, area in example.spots:
            roots[number] += area**0.5

    def of_example(source: Example | Callable[[], Example]) -> Rows:
        example = source if isinstance(source, Example) else source()
        spots = [one for one in example.spots if one.area]
        counts = [int(np.ceil(wanted[number] * area**0.5 / roots[number])) for number, _, area in spots]
        parts = [np.resize(one.points, (count, 2)) for one, count in zip(spots, counts, strict=True)]
        points = np.concatenate([np.empty((0, 2)), *parts])
        numbers = np.repeat(np.array([one.class_number for one in spots], np.intp), counts)
        pairs = np.zeros((len(areas), len(cells)))
        for number in np.unique(numbers):
            few = (some := points[numbers == number])[evenly_spaced(len(some), _PAIRED)]
            apart = squared_distances(few, few)[np.triu_indices(len(few), len(few) > 1)]
            pairs[number] = len(some) ** 2 * np.exp(-apart[:, None] / (2 * cells) ** 2).mean(axis=0)
        pyramid = features.with_gain(example.gain).of(example.pixels)
        local = local_variance(pyramid[features.compared])
        bordering = _bordering(example, len(areas))
        return Rows(pyramid.at(points), numbers, np.full(len(points), example.labelled), pairs, local, bordering)

    sources: list[Example | Callable[[], Example]] = [*examples, *copies_of(examples, features.directed)]
    *columns, pairs, local, bordering = zip(*parallel_map(of_example, sources), strict=True)
    values, numbers, labelled = map(np.concatenate, columns)
    order, overlaps = np.argsort(numbers, kind="stable"), sum(pairs) / np.bincount(numbers)[:, None] ** 2
    return Rows(
        values[order], numbers[order], labelled[order], overlaps, np.mean(local, axis=0), np.any(bordering, axis=0)
    )


def _bordering(example: Example, class_count: int) -> Array:
    marked = np.zeros((class_count, *(length // _BLOCK + 1 for length in example.pixels.grey.shape)), bool)
    for number, points, _ in example.spots:
        marked[number, *(points // _BLOCK).astype(np.intp).clip(0, np.array(marked.shape[1:]) - 1).T] = True
    return np.asarray((marked & (marked.sum(axis=0) > 1)).any(axis=(1, 2)))


def standardizing(rows: Rows) -> tuple[Array, Array]:
    """Each feature's mean and deviation, with all classes counting alike.

    The deviation is mostly that within classes, so that a few telling features are not lost among hundreds.
    """
    centers, variances = rows.moments()
    return centers.mean(axis=0), np.sqrt(variances.mean(axis=0) + _BETWEEN * centers.var(axis=0) + np.float32(0.01**2))


def chance_shares(rows: Rows, widths: list[int]) -> Array:
    """For each pair of classes, how much of their difference is to be expected of two samples of one texture.

    It is 1 or near it only if that holds on every grid.
    """
    (centers, variances), deviations = rows.moments(), standardizing(rows)[1]
    centers, variances, shares = centers / deviations, variances / deviations**2, np.ones((len(centers),) * 2)
    for (first, last), overlaps in zip(pairwise(np.cumsum([0, *widths])), rows.overlaps.T, strict=True):
        seen, both = variances[:, first:last].sum(axis=1), overlaps + overlaps[:, None]
        expected = (seen + seen[:, None]) / np.maximum(2 - both, 0.1) * both
        part = centers[:, first:last]
        shares = np.minimum(shares, expected / (squared_distances(part, part) + 1e-9))
    return shares
