"""From rows of features to one mean for each specimen under each condition."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

_ROUNDING = 1e-10  # of a feature's size: smaller variation is only rounding error


class Means(NamedTuple):
    """A row for each specimen under each of its conditions."""

    values: Array
    specimens: Array  # numbered from 0
    conditions: Array
    members: list[Array]  # the positions of the rows that were averaged


def specimen_means(features: Array, specimens: Sequence[Any] | Array, conditions: Array) -> Means:
    """They are ordered by their values, so nothing that follows depends on the order of the rows.

    A mean passes over values that are not finite, and is NaN if it has no others.
    """
    features = np.asarray(features, np.float64)
    if features.ndim != 2 or not features.size or not len(features) == len(specimens) == len(conditions):
        raise ValueError(
            f"Give a table with a specimen and a condition for each row. Its shape is {features.shape}, and there are "
            f"{len(specimens)} specimens and {len(conditions)} conditions."
        )
    cells: dict[tuple[Any, Any], list[int]] = {}
    for row in sorted(range(len(features)), key=lambda n: (conditions[n], features[n].tobytes(), str(specimens[n]))):
        cells.setdefault((specimens[row], conditions[row]), []).append(row)
    members, numbers = [np.array(rows) for rows in cells.values()], dict[Any, int]()
    finite = np.isfinite(features)
    with np.errstate(invalid="ignore"):
        values = np.array(
            [features[rows].sum(axis=0, where=finite[rows]) / finite[rows].sum(axis=0) for rows in members]
        )
    return Means(
        values,
        np.array([numbers.setdefault(specimen, len(numbers)) for specimen, _ in cells]),
        np.array([condition for _, condition in cells]),
        members,
    )


def spread(deviations: Array, values: Array) -> Array:
    """Each column's root mean square. It is infinite for a constant, which then drops out on division."""
    size = np.sqrt(np.mean(deviations**2, axis=0))
    return np.where(size > _ROUNDING * np.abs(values).max(axis=0), size, np.inf)


def centered(values: Array, groups: Array) -> Array:
    """Less the mean of each row's group."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), values.shape[1]))
    np.add.at(sums, groups, values)
    return np.asarray(values - (sums / sizes[:, None])[groups])
