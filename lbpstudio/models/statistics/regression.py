"""Predicting a number from texture: ridge regression, cross-validated by specimen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lbpstudio.models.statistics.specimens import specimen_means, spread
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in
from lbpstudio.runtime.tasks import check_cancelled

MIN_SPECIMENS = 6
FOLDS, INNER_FOLDS = 10, 5

_PENALTIES = np.array([np.inf, *np.logspace(1, -5, 13)])  # in units of the total variance; the first gives the mean
_FURTHEST = 6  # deviations from the training mean, so that a feature that hardly varied cannot throw a prediction


@dataclass(frozen=True, eq=False)
class Prediction:
    """There is a point for each specimen, or for each of its values if it has several."""

    specimens: list[str]
    rows: list[Array]  # the positions of each point's rows of features
    observed: Array
    predicted: Array  # by a model that saw nothing of the specimen
    folds: Array
    r_squared: float
    error: float  # the root mean square
    deviation: float  # of the observed values, which is the error of always answering their mean


def regress_rows(
    features: Array, specimens: Sequence[Any] | Array, values: Sequence[float] | Array, seed: int = 0
) -> Prediction:
    """The features' scales and the penalty are learned within each fold. Each specimen weighs the same in R²."""
    targets = np.asarray(values, np.float64)
    if not np.isfinite(targets).all():
        raise ValueError("Every value to predict must be a finite number.")
    means = specimen_means(features, specimens, targets)
    x, y = means.values[:, np.isfinite(means.values).all(axis=0)], means.conditions
    if (count := means.specimens.max() + 1) < MIN_SPECIMENS:
        raise ValueError(
            f"A cross-validated regression needs at least {MIN_SPECIMENS} specimens, and there are {count}."
        )
    if not np.ptp(y):
        raise ValueError(f"Every specimen has the value {y[0]:g}, so there is nothing to predict.")
    if not x.size:
        raise ValueError("No feature has a finite value for every specimen.")
    # Folds that were balanced by value would let the training side hint at the values that it lacks.
    ranks = np.random.default_rng(whole_in("seed", seed, 0, 2**32 - 1)).permutation(count)[means.specimens]
    folds, weights, predicted = ranks % FOLDS, 1 / np.bincount(ranks)[ranks], np.empty(len(y))
    for fold in np.unique(folds):
        train = folds != fold
        penalty = _best_penalty(x[train], y[train], weights[train], ranks[train])
        predicted[~train] = _ridge(x[train], y[train], weights[train], x[~train])[:, penalty]
    error, variance = (
        float(np.average((y - guess) ** 2, weights=weights)) for guess in (predicted, np.average(y, weights=weights))
    )
    names = [str(specimens[rows[0]]) for rows in means.members]
    return Prediction(names, means.members, y, predicted, folds, 1 - error / variance, error**0.5, variance**0.5)


def _best_penalty(x: Array, y: Array, weights: Array, specimens: Array) -> int:
    """The mean, unless the best penalty beats it by more than a standard error."""
    specimens = np.unique(specimens, return_inverse=True)[1]
    errors, folds = np.zeros((specimens.max() + 1, len(_PENALTIES))), specimens % INNER_FOLDS
    for fold in np.unique(folds):
        test = folds == fold
        guesses = _ridge(x[~test], y[~test], weights[~test], x[test])
        np.add.at(errors, specimens[test], weights[test, None] * (guesses - y[test, None]) ** 2)
    best = int(errors.mean(axis=0).argmin())
    gains = errors[:, 0] - errors[:, best]
    return best if gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)) else 0


def _ridge(x: Array, y: Array, weights: Array, queries: Array) -> Array:
    """Queries × penalties."""
    check_cancelled()
    middle, level = np.average(x, axis=0, weights=weights), np.average(y, weights=weights)
    scale, roots = spread(x - middle, x), np.sqrt(weights)
    x, y = (x - middle) / scale * roots[:, None], (y - level) * roots
    queries = ((queries - middle) / scale).clip(-_FURTHEST, _FURTHEST)
    is_wide = x.shape[1] > len(x)
    variances, axes = np.linalg.eigh(x @ x.T if is_wide else x.T @ x)
    queries, y = (queries @ x.T, y) if is_wide else (queries, x.T @ y)
    shrunk = (axes.T @ y)[:, None] / (variances[:, None] + _PENALTIES * (variances.sum() or 1))
    return np.asarray(level + queries @ axes @ shrunk)
