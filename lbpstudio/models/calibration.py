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
    typical: Array  # each class's median distance to its held-out members
    ratios: Array  # of each held-out reference's distance to that, ascending
    separation: float  # nothing nearer to a class than this is flagged

    def probabilities(self, scores: Array) -> Array:
        weights = np.exp(self.sharpness * (scores - scores.max()).astype(np.float64))
        return np.asarray(weights / weights.sum())

    def novelty(self, within: Array, between: Array, false_alarm_rate: float) -> float:
        """Above 1 if a query is far for a member of its nearest class, and also about as far as classes are apart."""
        nearest, tests = int(within.argmin()), []
        if len(self.ratios):
            enough = len(self.ratios) * false_alarm_rate >= 1
            limit = np.quantile(self.ratios, 1 - false_alarm_rate) if enough else _FEW * self.ratios[-1]
            tests.append(within[nearest] / self.typical[nearest] / max(limit, 1))
        if self.separation:
            tests.append(between[nearest] / self.separation)
        return float(min(tests, default=0))


def calibrate(matcher: Matcher, related: Array) -> Calibration:
    """Each reference is judged without itself and its relatives. One that is alone in its class cannot be."""
    truth = matcher.class_numbers
    try:
        folds = stratified_folds(truth, related, _FOLDS, 0)
    except ValueError:  # they are all related, or each class has one
        folds = np.arange(len(truth)) % _FOLDS
    scores, within, between = _held_out(matcher, folds)
    to_own_class = within[np.arange(len(truth)), truth]
    held = np.isfinite(to_own_class)
    usual = max(np.median(to_own_class[held]), 1e-6) if held.any() else 1.0
    members = (to_own_class[held & (truth == number)] for number in range(scores.shape[1]))
    typical = np.array([max(np.median(distances), usual / 100) if len(distances) else usual for distances in members])
    to_others = between.min(axis=1, where=truth[:, None] != np.arange(scores.shape[1]), initial=np.inf)
    apart = np.median(to_others[np.isfinite(to_others)]) if np.isfinite(to_others).any() else 0
    ratios = np.sort((to_own_class / typical[truth])[held])
    return Calibration(
        _sharpness(scores[held], truth[held]), typical, ratios, float(apart * (_APART if held.any() else 1))
    )


def _held_out(matcher: Matcher, folds: Array) -> Array:
    """The three fields of a judgement × references × classes. A class with no other reference is infinitely far."""
    truth = matcher.class_numbers
    result = np.full((3, len(truth), truth.max() + 1), np.inf)
    result[0], count = -np.inf, 0
    for fold in np.unique(folds) if folds.any() else ():
        check_cancelled()
        if count >= _ENOUGH:
            break
        members, classes = np.flatnonzero(folds == fold), np.unique(truth[folds != fold])
        tested, count = members[evenly_spaced(len(members), 2 * _ENOUGH)], count + len(members)
        queries = [Copies(matcher.rows[start][None], np.zeros(1)) for start in matcher.starts[tested]]
        for reference, comparison in zip(
            tested, matcher.of_references(folds != fold).compare_features(queries), strict=True
        ):
            result[:, reference, classes] = comparison.judged(matcher.settings.k)
    return result


def _sharpness(scores: Array, truth: Array) -> float:
    """Temperature scaling (Guo et al. 2017), drawn toward a usual value where the held-out references say little."""
    from scipy.special import log_softmax

    octaves, rows = np.linspace(-6, 4, 81), np.arange(len(truth))
    losses = [-log_softmax(_PRIOR_SHARPNESS * 2**octave * scores, axis=1)[rows, truth].sum() for octave in octaves]
    return (
        _PRIOR_SHARPNESS * math.pow(2, octaves[np.argmin(losses + 2 * octaves**2)]) if len(truth) else _PRIOR_SHARPNESS
    )
