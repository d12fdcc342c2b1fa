"""The `learned` distance: it discounts the ways in which references of one class differ from each other.

The square roots of the histograms are centered and whitened by their pooled within-class covariance, and compared by
the angle between them. With augmented references, that covariance is mostly the effect of zoom, blur and rotation.
"""

from collections.abc import Callable

import numpy as np

from lbpstudio.runtime.arrays import Array, evenly_spaced

# Added to every variance, in units of their mean. Accuracy is flat from 3 to 10; below that, noise is whitened too.
_SHRINKAGE = 5
_NEGLIGIBLE = 0.02  # a direction whose variance is below this share of the shrinkage is left as it is
_MAX_ROWS = 4096  # of more references, an even sample gives the covariance


class CosineTable:
    """The distance where a trained rule has already whitened the features."""

    def __init__(self, embed: Callable[[Array], tuple[Array, Array]], points: Array) -> None:
        self._embed, self._points = embed, points

    def distances(self, queries: Array) -> Array:
        distances = 1 - (self._embed(queries)[0] @ self._points.T).astype(np.float64)
        distances[distances < 1e-5] = 0  # what single precision leaves of a perfect match
        return np.asarray(distances)


class WhitenedTable:
    def __init__(self, histograms: Array, class_numbers: Array) -> None:
        roots = np.sqrt(histograms)
        self._center = roots.mean(axis=0)
        residuals = roots.copy()
        for number in np.unique(class_numbers):
            residuals[class_numbers == number] -= roots[class_numbers == number].mean(axis=0)
        if len(residuals) > _MAX_ROWS:
            residuals = residuals[evenly_spaced(len(residuals), _MAX_ROWS)]
        self._directions, self._damping = _principal_damping(residuals)
        self._references = self._embed(histograms)

    @property
    def nbytes(self) -> int:
        return self._references.nbytes + self._directions.nbytes

    def distances(self, queries: Array) -> Array:
        """1 − cosine: queries × references."""
        distances: Array = 1 - self._embed(queries) @ self._references.T
        distances[distances < 1e-12] = 0  # what rounding leaves of a perfect match
        return distances

    rough_distances = distances

    def _embed(self, histograms: Array) -> Array:
        points = np.sqrt(histograms) - self._center
        points -= (points @ self._directions * self._damping) @ self._directions.T
        return np.asarray(points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12))


def _principal_damping(residuals: Array) -> tuple[Array, Array]:
    """The directions of within-class variation (bins × directions), and the share of each that whitening removes."""
    rows, bins = residuals.shape
    variances, vectors = np.linalg.eigh(residuals.T @ residuals if bins <= rows else residuals @ residuals.T)
    floor = _SHRINKAGE * variances.sum() / bins
    kept = variances > max(_NEGLIGIBLE * floor, 1e-20)
    variances, vectors = variances[kept], vectors[:, kept]
    directions = vectors if bins <= rows else residuals.T @ vectors / np.sqrt(variances)
    return directions, 1 - np.sqrt(floor / (variances + floor))
