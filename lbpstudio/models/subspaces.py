"""The default rule: each class is a soft subspace, blended with a linear rule that gains weight as references grow.

The features' square roots are first whitened by how each reference's copies differ from each other, which discounts
the effects of zoom, blur, rotation and light. docs/methods.md says how the constants were chosen.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lbpstudio.models.rules import Rule, roots
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import check_cancelled

_SHRINKAGE = 0.003  # added to every variance, as a share of their sum
_RANK = 40  # directions kept for each class
_SOFTNESS = 0.001  # a step along a class's direction with this variance is forgiven by half
_RIDGE = 1.0
_ROWS_AT_ONCE = 512
_MAX_FEATURES = 8192  # the work grows with their cube


@dataclass(frozen=True, eq=False)
class SubspaceRule(Rule):
    center: Array
    projection: Array
    class_centers: Array
    directions: Array  # classes × rank × features, each scaled by how far a step along it is forgiven
    weights: Array  # of the linear rule: features × classes

    @classmethod
    def fit(cls, rows: Array, owners: Array, class_numbers: Array) -> "tuple[SubspaceRule, Array]":
        """With the rows as it embeds them. `owners` gives each row's reference, and `class_numbers` its class."""
        if rows.shape[1] > _MAX_FEATURES:
            raise ValueError(
                f"The rule auto takes up to {_MAX_FEATURES:,} features, not {rows.shape[1]:,}. Use another."
            )
        values = roots(rows.astype(np.float32, copy=False))
        center, projection = values.mean(axis=0), _whitening(values, owners)
        points, _ = _embed(values, center, projection)
        centers, directions = zip(
            *(_subspace(points[class_numbers == n]) for n in np.unique(class_numbers)), strict=True
        )
        weights = min(max(len(np.bincount(owners)) / 400, 0.25), 1.5) * _ridge(points, class_numbers)
        return cls(center, projection, np.array(centers), np.array(directions), weights), points

    def embed(self, rows: Array) -> tuple[Array, Array]:
        """Points of length 1, and the lengths that they had."""
        return _embed(roots(rows.astype(np.float32, copy=False)), self.center, self.projection)

    def scores(self, rows: Array) -> Array:
        points = self.embed(rows)[0]
        batches = np.array_split(points, len(points) // _ROWS_AT_ONCE + 1)
        return np.asarray(points @ self.weights - np.log(np.concatenate(list(map(self._residuals, batches)))))

    def _residuals(self, points: Array) -> Array:
        """The squared distance from each class's subspace. One product serves all classes, which may be hundreds."""
        classes, rank, features = self.directions.shape
        steps = (points @ self.directions.reshape(-1, features).T).reshape(-1, classes, rank) - self._center_steps
        lengths = np.square(points).sum(axis=1)[:, None] + np.square(self.class_centers).sum(axis=1)
        return np.asarray((lengths - 2 * points @ self.class_centers.T - np.square(steps).sum(axis=2)).clip(1e-6))

    @cached_property
    def _center_steps(self) -> Array:
        return np.asarray(np.einsum("crf,cf->cr", self.directions, self.class_centers))


def _embed(values: Array, center: Array, projection: Array) -> tuple[Array, Array]:
    values -= center
    points = values @ projection
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", points, points)), 1e-6)
    points /= lengths[:, None]
    return points, lengths


def _inverse_root(covariance: Array, added: float) -> Array:
    """The inverse of the lower Cholesky factor, after `added` is put on the diagonal."""
    covariance[np.diag_indices_from(covariance)] += added
    check_cancelled()
    return _invert_lower(np.linalg.cholesky(covariance))


def _invert_lower(matrix: Array) -> Array:
    """By halves. SciPy has this, but with a second BLAS whose idle threads take the cores from NumPy's."""
    if len(matrix) <= 64:
        return np.linalg.inv(matrix)
    half, inverse = len(matrix) // 2, np.zeros_like(matrix)
    first, last = _invert_lower(matrix[:half, :half]), _invert_lower(matrix[half:, half:])
    inverse[:half, :half], inverse[half:, half:], inverse[half:, :half] = (
        first,
        last,
        -last @ matrix[half:, :half] @ first,
    )
    return inverse


def _whitening(values: Array, owners: Array) -> Array:
    counts = np.bincount(owners)
    means = np.add.reduceat(values, counts.cumsum() - counts) / counts[:, None].astype(np.float32)
    residuals = means[owners]
    residuals -= values
    covariance = residuals.T @ residuals / len(values)
    return np.ascontiguousarray(_inverse_root(covariance, _SHRINKAGE * np.trace(covariance) + 1e-9).T)


def _subspace(points: Array) -> tuple[Array, Array]:
    center = points.mean(axis=0)
    spread = (points - center) / math.sqrt(len(points))
    few = len(spread) < spread.shape[1]
    gram = spread @ spread.T if few else spread.T @ spread
    variances, vectors = np.linalg.eigh(gram)
    variances, vectors = variances[-_RANK:, None].clip(0), vectors[:, -_RANK:]
    directions = (vectors.T @ spread if few else vectors.T * np.sqrt(variances)) / np.sqrt(variances + _SOFTNESS)
    return center, np.pad(directions, ((0, _RANK - len(directions)), (0, 0)))


def _ridge(points: Array, class_numbers: Array) -> Array:
    """The weights of a ridge regression onto the classes, each of which counts the same."""
    sizes = np.bincount(class_numbers)
    scale = np.sqrt(len(points) / len(sizes) / sizes[class_numbers, None]).astype(np.float32)
    points, targets = points * scale, np.eye(len(sizes), dtype=np.float32)[class_numbers] * scale
    few = len(points) < points.shape[1]  # then the dual form is the smaller problem
    inverse = _inverse_root(points @ points.T if few else points.T @ points, _RIDGE)
    solution = inverse.T @ (inverse @ (targets if few else points.T @ targets))
    return np.asarray(points.T @ solution if few else solution)
