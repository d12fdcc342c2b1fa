"""Comparing conditions, with the specimen as the unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.models.labels import as_labels, plain, sort_classes
from lbpstudio.models.screening import a_few
from lbpstudio.models.statistics.design import LEVEL, Design
from lbpstudio.models.statistics.effects import Estimate, explained_share, mean_difference
from lbpstudio.models.statistics.permutation import corrected_pairs, p_values
from lbpstudio.models.statistics.specimens import Means, centered, specimen_means, spread
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in

MAX_CONDITIONS = 30

# These come first, so that a change is given from them.
_BASELINE = re.compile(
    r"controls?|ctrl|untreated|vehicle|sham|placebo|wt|wild.?type|healthy|normal|baseline|before|pre"
)


class Dot(NamedTuple):
    """A specimen under one condition, on the first two principal components."""

    specimen: str
    condition: str
    rows: Array  # the positions of its rows of features
    position: tuple[float, float]
    tested: bool


class Pair(NamedTuple):
    first: str
    second: str
    p_value: float  # corrected for the number of pairs
    uncorrected: float
    smallest_p: float  # that the correction allows
    effect: Estimate


class Difference(NamedTuple):
    """One feature. With more than two conditions, `first` and `second` are those that lie furthest apart."""

    feature: int
    p_value: float  # corrected for the number of features
    first: str
    second: str
    change: Estimate  # from the first to the second


@dataclass(frozen=True, eq=False)
class GroupTest:
    conditions: list[str]
    means: Means  # a row for each dot
    dots: list[Dot]
    axis_shares: tuple[float, float]  # of the variation
    undefined: Array  # the features that some specimen has no finite value for, which are not used
    design: Design | None  # None if no overall test is possible
    p_value: float | None
    effect: Estimate | None
    feature_p_values: Array  # corrected; NaN without a test
    differences: list[Difference]  # those below the level, the clearest first
    pairs: list[Pair]  # for more than two conditions

    @property
    def sizes(self) -> list[int]:
        """The number of specimens under each condition."""
        return list(np.bincount(self.means.conditions).tolist())

    @property
    def specimens(self) -> int:
        return int(self.means.specimens.max() + 1)

    @property
    def paired(self) -> int:
        """The number of specimens that occur under several conditions."""
        return int(np.count_nonzero(np.bincount(self.means.specimens) > 1))

    @property
    def condition_means(self) -> Array:
        """Conditions × features, with each specimen weighing the same."""
        values, conditions = self.means.values, self.means.conditions
        return np.array([values[conditions == n].mean(axis=0) for n in range(len(self.conditions))])


def compare_rows(
    features: Array,
    specimens: Sequence[Any] | Array,
    conditions: Sequence[Any] | Array,
    batches: Sequence[str] | None = None,
    seed: int = 0,
) -> GroupTest:
    """The features may have any sign and scale. Specimens are compared only with those whose rows have their batches.

    A condition with one specimen is shown, but not tested.
    """
    levels, numbers = sort_classes(as_labels(conditions, len(features)))
    order = np.argsort([not _BASELINE.fullmatch(plain(str(level))) for level in levels], kind="stable")
    names, numbers = [str(levels[n]) for n in order], np.argsort(order)[numbers]
    seed = whole_in("seed", seed, 0, 2**32 - 1)
    check_conditions(names)
    means = specimen_means(features, specimens, numbers)
    defined = np.isfinite(means.values).all(axis=0)
    if not defined.any():
        raise ValueError("No feature has a finite value for every specimen.")
    values = np.where(defined, means.values, 0)
    kinds = ["" if batches is None else repr(sorted({batches[n] for n in rows})) for rows in means.members]
    batch_numbers = np.unique(kinds, return_inverse=True)[1]

    def design_for(among: Array) -> Design | None:
        design = Design.of(means.specimens, means.conditions, batch_numbers, among) if len(among) > 1 else None
        return design if design and design.compares(len(among)) else None

    def test(design: Design) -> tuple[float, Estimate, Array]:
        scores = design.scores(values)
        varying = scores.any(axis=0)
        each = np.ones(scores.shape[1])
        if not varying.any():
            return 1.0, Estimate(0, 0, 0), each
        p_value, each[varying] = p_values(scores[:, varying], design, seed)
        return p_value, explained_share(scores[:, varying], design, p_value), each

    replicated = np.flatnonzero(np.bincount(means.conditions) > 1)
    design = design_for(replicated)
    p_value, effect, each = test(design) if design else (None, None, np.full(values.shape[1], np.nan))
    pairs = []
    if len(replicated) > 2:
        designs = {pair: one for pair in combinations(replicated, 2) if (one := design_for(np.array(pair)))}
        tests = [test(one) for one in designs.values()]
        corrected = corrected_pairs(np.array([p for p, _, _ in tests]), len(replicated), p_value)
        smallest = np.array([one.smallest_p for one in designs.values()])
        floors = corrected_pairs(smallest, len(replicated), design.smallest_p if design else None)
        pairs = [
            Pair(names[a], names[b], float(p), raw, float(floor), size)
            for (a, b), (raw, size, _), p, floor in zip(designs, tests, corrected, floors, strict=True)
        ]
    positions, shares = _principal_plane(values, means.specimens)
    tested = set(design.rows.tolist() if design else ())
    dots = [
        Dot(str(specimens[rows[0]]), names[means.conditions[n]], rows, tuple(positions[n].tolist()), n in tested)
        for n, rows in enumerate(means.members)
    ]
    differences = _differences(values, means, design, [names[n] for n in replicated], each) if design else []
    undefined = np.flatnonzero(~defined)
    return GroupTest(names, means, dots, shares, undefined, design, p_value, effect, each, differences, pairs)


def check_conditions(names: Sequence[str]) -> None:
    if not 2 <= len(names) <= MAX_CONDITIONS:
        raise ValueError(
            f"A comparison takes from 2 to {MAX_CONDITIONS} conditions, and these images have {len(names):,}: "
            f"{a_few(names) or 'none'}."
        )


def _differences(values: Array, means: Means, design: Design, names: list[str], p: Array) -> list[Difference]:
    scores, values, specimens = design.scores(values), values[design.rows], means.specimens[design.rows]
    inside = design.conditions == np.arange(len(names))[:, None]
    levels = inside @ scores / design.sizes[:, None]
    differences = []
    for feature in sorted(np.flatnonzero(p < LEVEL).tolist(), key=lambda n: (p[n], -design.sizes @ levels[:, n] ** 2)):
        a, b = sorted((levels[:, feature].argmin(), levels[:, feature].argmax()))
        change = mean_difference(values[:, feature], specimens, inside[a], inside[b])
        differences.append(Difference(feature, float(p[feature]), names[a], names[b], change))
    return differences


def _principal_plane(values: Array, specimens: Array) -> tuple[Array, tuple[float, float]]:
    """The axes are found without the conditions. If all specimens are paired, they follow the changes within them."""
    deviations = values - values.mean(axis=0)
    scores = deviations / spread(deviations, values)
    changes = centered(scores, specimens) if np.bincount(specimens).min() > 1 else scores
    _, lengths, directions = np.linalg.svd(changes, full_matrices=False)
    positions, shares = np.zeros((len(values), 2)), [0.0, 0.0]
    for axis, direction in enumerate(directions[:2] if lengths[0] else ()):
        sign = np.sign(direction[np.abs(direction).argmax()])
        positions[:, axis] = scores @ direction * sign
        shares[axis] = float(lengths[axis] ** 2 / np.sum(lengths**2))
    return positions, (shares[0], shares[1])
