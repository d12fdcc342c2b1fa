"""Permutation tests of all features together and of each one, with a statistic that allows unequal spread."""

from typing import NamedTuple

import numpy as np

from lbpstudio.models.statistics.design import PERMUTATIONS, Design
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_VALUES_AT_ONCE = 1 << 14
_LEAST_VARIANCE = 1e-9  # of scores, whose variance is 1; it keeps a perfect separation finite
_TIE = 1e-6  # statistics that differ by less than this share are equal


class Ratio(NamedTuple):
    """Brown and Forsythe's F, with Satterthwaite's degrees of freedom for its denominator."""

    f: Array
    freedom: Array


def sums_of_squares(scores: Array, shuffles: Array, design: Design) -> tuple[Array, Array]:
    """Those between the conditions, as shuffles × columns, and each condition's variances in that shape.

    The first column is the mean over all features (Anderson et al. 2017). Each feature's own follows.
    """
    sizes = design.sizes[:, None, None]
    inside = (shuffles == np.arange(len(sizes))[:, None, None]).astype(np.float64)

    def with_mean(values: Array) -> Array:
        return np.concatenate([values.mean(axis=2, keepdims=True), values], axis=2)

    between = with_mean((inside @ scores) ** 2 / sizes)
    return between.sum(axis=0), np.maximum((with_mean(inside @ scores**2) - between) / (sizes - 1), _LEAST_VARIANCE)


def ratio(between: Array, variances: Array, design: Design) -> Ratio:
    total, sizes = len(design.rows), design.sizes[:, None, None]
    parts = (1 - sizes / total) * variances
    within = parts.sum(axis=0)
    kept = design.residual_freedom / (total - len(sizes))  # centering the blocks uses up the rest
    return Ratio(between / within * kept, within**2 / (parts**2 / (sizes - 1)).sum(axis=0) * kept)


def _evidence(scores: Array, shuffles: Array, design: Design) -> Array:
    """Two forms of the statistic × shuffles × columns.

    With unequal spread, one form errs when the smaller condition varies more, and the other when the larger does.
    """
    (between, variances), contrasts = sums_of_squares(scores, shuffles, design), len(design.sizes) - 1
    # Among many features, a few specimens will agree in some by luck. So the second form never puts a variance below
    # what the condition's spread in all features, and all conditions' spread in this one, lead one to expect.
    expected = variances[..., :1] * np.average(variances / variances[..., :1], axis=0, weights=design.sizes - 1)
    forms = [ratio(between, one, design) for one in (variances, np.maximum(variances, expected))]
    # On the scale of χ², a large F counts for less if it rests on the spread of a few specimens.
    evidence = np.array([np.maximum(df + contrasts / 2 - 1, 0.5) * np.log1p(contrasts * f / df) for f, df in forms])
    evidence[0, :, 0] = forms[0].f[:, 0]  # for all features together, the first form is F itself
    return evidence


def p_values(scores: Array, design: Design, seed: int) -> tuple[float, Array]:
    """For all features together, and for each with Westfall and Young's step-down correction.

    Each is the larger of the two forms' p-values.
    """
    observed = _evidence(scores, design.conditions[None], design)[:, 0] * (1 - _TIE) - _TIE
    orders, reached = 1 + np.argsort(observed[:, 1:], kind="stable"), np.zeros(observed.shape)
    for shuffles in design.shuffles(seed, max(16, _VALUES_AT_ONCE // max(scores.shape))):
        check_cancelled()
        evidence = _evidence(scores, shuffles, design)
        for form, rising in zip(evidence, orders, strict=True):
            form[:, rising] = np.maximum.accumulate(form[:, rising], axis=1)
        reached += (evidence >= observed[:, None]).sum(axis=1)
    p = reached / design.arrangements if design.exact else (reached + 1) / (PERMUTATIONS + 1)
    for form, falling in zip(p, orders[:, ::-1], strict=True):
        form[falling] = np.maximum.accumulate(form[falling])
    return float(p[:, 0].max()), p[:, 1:].max(axis=0)


def corrected_pairs(p: Array, conditions: int, overall: float | None) -> Array:
    """Holm's correction. After an overall test, fewer pairs can still be alike (Shaffer 1986)."""
    order, most = np.argsort(p, kind="stable"), len(p) if overall is None else (conditions - 1) * (conditions - 2) // 2
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(p[order] * np.minimum(np.arange(len(p), 0, -1), most))
    return np.asarray(corrected.clip(overall or 0, 1))
