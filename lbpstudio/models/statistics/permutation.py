"""Permutation tests of all features together and of each one, with a statistic that allows unequal spread."""

from typing import NamedTuple

import numpy as np

from lbpstudio.models.statistics.design import PERMUTATIONS, Design
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_VALUES_AT_ONCE = 1 << 16
_LEAST_VARIANCE = 1e-9  # of scores, whose variance is 1; it keeps a perfect separation finite
_TIE = 1e-6  # statistics that differ by less than this share are equal


class Ratio(NamedTuple):
    """Brown and Forsythe's F, with Satterthwaite's degrees of freedom for its denominator."""

    f: Array
    freedom: Array


def ratios(scores: Array, shuffles: Array, design: Design) -> Ratio:
    """Shuffles × (1 + features). The first column sums the squares over all features (Anderson et al. 2017)."""
    total, sizes = len(scores), design.sizes[:, None, None]
    inside = (shuffles == np.arange(len(sizes))[:, None, None]).astype(np.float64)

    def with_mean(values: Array) -> Array:
        return np.concatenate([values.mean(axis=2, keepdims=True), values], axis=2)

    between = with_mean((inside @ scores) ** 2 / sizes)
    variances = np.maximum((with_mean(inside @ scores**2) - between) / (sizes - 1), _LEAST_VARIANCE)
    # Among many features, a few specimens will agree in some by luck. So a condition's variance in a feature is never
    # put below what its spread in all features, and all conditions' spread in this one, lead one to expect.
    relative = np.average(variances / variances[..., :1], axis=0, weights=design.sizes - 1)
    within = (1 - sizes / total) * np.maximum(variances, relative * variances[..., :1])
    kept = design.residual_freedom / (total - len(sizes))  # centering the blocks uses up the rest
    freedom = within.sum(axis=0) ** 2 / (within**2 / (sizes - 1)).sum(axis=0)
    return Ratio(between.sum(axis=0) / within.sum(axis=0) * kept, freedom * kept)


def _evidence(scores: Array, shuffles: Array, design: Design) -> Array:
    """F on the scale of χ², so that a large F counts for less if it rests on the spread of a few specimens."""
    (f, freedom), contrasts = ratios(scores, shuffles, design), len(design.sizes) - 1
    return np.asarray(np.maximum(freedom + contrasts / 2 - 1, 0.5) * np.log1p(contrasts * f / freedom))


def p_values(scores: Array, design: Design, seed: int) -> tuple[float, Array]:
    """For all features together, and for each with Westfall and Young's step-down correction."""
    observed = _evidence(scores, design.conditions[None], design)[0] * (1 - _TIE) - _TIE
    rising = 1 + np.argsort(observed[1:], kind="stable")
    reached = np.zeros(len(observed))
    for shuffles in design.shuffles(seed, max(16, _VALUES_AT_ONCE // max(scores.shape))):
        check_cancelled()
        evidence = _evidence(scores, shuffles, design)
        evidence[:, rising] = np.maximum.accumulate(evidence[:, rising], axis=1)
        reached += (evidence >= observed).sum(axis=0)
    p = reached / design.arrangements if design.exact else (reached + 1) / (PERMUTATIONS + 1)
    p[rising[::-1]] = np.maximum.accumulate(p[rising[::-1]])
    return float(p[0]), p[1:]


def corrected_pairs(p: Array, conditions: int, overall: float | None) -> Array:
    """Holm's correction. After an overall test, fewer pairs can still be alike (Shaffer 1986)."""
    order, most = np.argsort(p, kind="stable"), len(p) if overall is None else (conditions - 1) * (conditions - 2) // 2
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.minimum(np.arange(len(p), 0, -1), most))
    return np.asarray(corrected.clip(overall or 0, 1))
