"""Decision rules that are trained on the references' features. A rule scores each class, and the highest wins."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from lbpstudio.runtime.arrays import Array

# The inverse strengths of the penalty, for features that are scaled to a mean length of 1.
_LOGISTIC_C, _SVM_C = 100.0, 10.0


class Rule(ABC):
    @abstractmethod
    def scores(self, rows: Array) -> Array:
        """Images × classes."""


@dataclass(frozen=True, eq=False)
class LinearRule(Rule):
    weights: Array  # features × classes
    bias: Array

    def scores(self, rows: Array) -> Array:
        return np.asarray(roots(rows) @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class EstimatorRule(Rule):
    estimator: Any

    def scores(self, rows: Array) -> Array:
        estimator, points = self.estimator, roots(rows)
        if hasattr(estimator, "predict_proba"):
            return np.asarray(np.log(estimator.predict_proba(points) + 1e-3))
        if hasattr(estimator, "decision_function"):
            values = estimator.decision_function(points)
            return np.asarray(values if values.ndim == 2 else np.column_stack([-values, values]))
        return np.asarray((estimator.predict(points)[:, None] == estimator.classes_).astype(float))


def roots(rows: Array) -> Array:
    """Square roots even out the variances of a histogram's bins."""
    values = np.abs(rows)
    return np.asarray(np.copysign(np.sqrt(values, out=values), rows, out=values))


def fit_rule(rule: Any, rows: Array, class_numbers: Array) -> Rule:
    """`rule` is "logistic", "svm" or a scikit-learn classifier."""
    from sklearn.base import clone
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    points = roots(rows).astype(np.float64)
    if not class_numbers.any():
        return LinearRule(np.zeros((points.shape[1], 1)), np.zeros(1))
    if not isinstance(rule, str):
        return EstimatorRule(clone(rule).fit(points, class_numbers))
    center = points.mean(axis=0)
    points -= center
    length = float(np.sqrt(np.square(points).sum(axis=1).mean())) or 1.0
    if rule == "logistic":
        estimator = LogisticRegression(C=_LOGISTIC_C, class_weight="balanced", max_iter=2000)
    else:
        estimator = LinearSVC(C=_SVM_C, class_weight="balanced", max_iter=100_000, random_state=0)
    estimator.fit(points / length, class_numbers)
    weights, bias = estimator.coef_.T / length, estimator.intercept_
    if len(bias) == 1:  # of two classes, scikit-learn scores the second alone
        weights, bias = np.hstack([-weights, weights]) / 2, np.hstack([-bias, bias]) / 2
    return LinearRule(weights, bias - center @ weights)
