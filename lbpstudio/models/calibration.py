"""What held-out references say about a model: how sure its scores are, and how far a known texture can lie."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.models.neighbors.augmented import Copies
from lbpstudio.models.neighbors.matching import Matcher
from lbpstudio.models.splits import stratified_folds
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import check_cancelled

_FOLDS = 5
_ENOUGH = 400  # held-out references, after which no further fold is fitted
_APART = 0.8  # nothing is flagged that is nearer to a class than this share of the usual distance between classes
_PRIOR_SHARPNESS = 8.0
_FEW = 1.5  # the allowance beyond the farthest held-out reference, where there are too few to show the wanted rate


class Calibration(NamedTuple):
    sharpness: float  # multiplies the class scores before the softmax
    usual: Array  # the strangeness of each held-out reference whose class kept other references
    separation: float  # nothing is flagged below this

    def probabilities(self, scores: Array) -> Array:
        weights = np.exp(self.sharpness * (scores - scores.max()).astype(np.float64))
        return np.asarray(weights / weights.sum())

    def limit(self, false_alarm_rate: float) -> float:
        """The strangeness above which a query is unlike every reference.

        References are often more alike than fair queries will be. So it is never far below that between classes.
        """
        if not len(self.usual):
            return self.separation or math.inf
        # At rank (n + 1)(1 − rate), a new image exceeds the quantile at that rate however small n is.
        limit = np.quantile(self.usual, 1 - false_alarm_rate, method="weibull")
        if (len(self.usual) + 1) * false_alarm_rate < 1:
            limit *= _FEW
        return max(float(limit), self.separation, 1e-6)


def calibrate(matcher: Matcher, related: Array) -> Calibration:
    """Each reference is judged by a model that has neither it nor its relatives."""
    truth = matcher.class_numbers
    try:
        folds = stratified_folds(truth, related, _FOLDS, 0)
    except ValueError:  # they are all related, or each class has one
        folds = np.arange(len(truth)) % _FOLDS
    scores, known, usual, apart = [], [], [], list[float]()
    for fold in np.unique(folds) if folds.any() else ():
        check_cancelled()
        members, others = np.flatnonzero(folds == fold), truth[folds != fold]
        tested, classes = members[evenly_spaced(len(members), 2 * _ENOUGH)], np.unique(others)
        queries = [Copies(matcher.rows[start][None], np.zeros(1)) for start in matcher.starts[tested]]
        comparisons = matcher.of_references(folds != fold).compare_features(queries)
        for number, comparison in zip(truth[tested], comparisons, strict=True):
            if (others != number).any():
                apart.append(comparison.strangeness[others != number].min())
            if number in classes:
                scores.append(np.full(truth.max() + 1, -np.inf))
                scores[-1][classes] = comparison.class_scores(matcher.settings.k)
                known.append(number)
                usual.append(comparison.strangeness.min())
        if len(usual) >= _ENOUGH:
            break
    separation = float(np.median(apart)) * (_APART if usual else 1) if apart else 0.0
    return Calibration(_sharpness(np.array(scores), np.array(known)), np.array(usual), separation)


def _sharpness(scores: Array, truth: Array) -> float:
    """Temperature scaling (Guo et al. 2017), drawn toward a usual value where the held-out references say little."""
    from scipy.special import log_softmax

    if not len(truth):
        return _PRIOR_SHARPNESS
    octaves, rows = np.linspace(-6, 4, 81), np.arange(len(truth))
    losses = [-log_softmax(_PRIOR_SHARPNESS * 2**octave * scores, axis=1)[rows, truth].sum() for octave in octaves]
    return _PRIOR_SHARPNESS * math.pow(2, octaves[np.argmin(losses + 2 * octaves**2)])
