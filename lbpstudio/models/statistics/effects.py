"""How large a difference is, with its 95% interval."""

from typing import NamedTuple

import numpy as np

from lbpstudio.models.statistics.design import LEVEL, Design
from lbpstudio.models.statistics.permutation import ratio, sums_of_squares
from lbpstudio.models.statistics.specimens import centered
from lbpstudio.runtime.arrays import Array

_NEARLY_ALL = 1 - 1e-9


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def explained_share(scores: Array, design: Design, p_value: float) -> Estimate:
    """Kelley's ε²: the share of the variation that goes with the condition, less what chance would give.

    The interval inverts the noncentral F distribution, in Patnaik's approximation. Features vary together, so they
    count only as many times as their largest principal component goes into their total variance.
    """
    from scipy.optimize import brentq
    from scipy.special import fdtr

    squares = sums_of_squares(scores, design.conditions[None], design)
    f, freedom = (float(values[0, 0]) for values in ratio(*squares, design))
    contrasts, residuals = len(design.sizes) - 1, centered(scores, design.conditions)
    share = max(contrasts * (f - 1) / (contrasts * f + design.residual_freedom), 0)
    variances = np.linalg.svd(residuals, compute_uv=False) ** 2
    dimensions = variances.sum() / variances[0] if variances[0] > 0 else 1
    count = len(scores) - len(np.unique(design.blocks[design.paired]))

    def limit(f: float, tail: float) -> float:
        def excess(share: float) -> float:
            shift = count * share / (1 - share)
            numerator = (contrasts + shift) ** 2 / (contrasts + 2 * shift)
            return float(fdtr(dimensions * numerator, dimensions * freedom, f * contrasts / (contrasts + shift)) - tail)

        return 0.0 if excess(0) <= 0 else 1.0 if excess(_NEARLY_ALL) >= 0 else float(brentq(excess, 0, _NEARLY_ALL))

    # The interval rules out zero only if the permutations do, and never shrinks to zero when means agree by luck.
    low = limit(f, 1 - LEVEL / 2) if p_value < LEVEL else 0.0
    return Estimate(share, min(low, share), max(limit(max(f, 1), LEVEL / 2), share))


def mean_difference(values: Array, specimens: Array, first: Array, second: Array) -> Estimate:
    """The mean of the rows in `second` less that of those in `first`: by pairs if most are paired, else as Welch."""
    from scipy.special import stdtrit

    shared, in_first, in_second = np.intersect1d(specimens[first], specimens[second], return_indices=True)
    parts = [-values[first], values[second]]
    if len(shared) > 1 and 2 * len(shared) >= min(map(len, parts)):
        parts = [parts[0][in_first] + parts[1][in_second]]
    difference = float(sum(part.mean() for part in parts))
    variances = np.array([part.var(ddof=1) / len(part) for part in parts])
    if not variances.any():
        return Estimate(difference, difference, difference)
    freedom = 1 / np.sum((variances / variances.sum()) ** 2 / [len(part) - 1 for part in parts])
    reach = float(stdtrit(freedom, 1 - LEVEL / 2) * np.sqrt(variances.sum()))
    return Estimate(difference, difference - reach, difference + reach)
