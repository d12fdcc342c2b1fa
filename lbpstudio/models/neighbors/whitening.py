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
    """References as points of length 1, and the function that gives a query's point and the length that it had."""

    def __init__(self, embed: Callable[[Array], tuple[Array, Array]], points: Array) -> None:
        self._embed, self._points = embed, points

    def distances(self, queries: Array) -> Array:
        """1 − cosine: queries × references."""
        return self.distances_and_lengths(queries)[0]

    def distances_and_lengths(self, queries: Array) -> tuple[Array, Array]:
        points, lengths = self._embed(queries)
        distances = 1 - (points @ self._points.T).astype(np.float64, copy=False)
        distances[distances < 100 * np.finfo(self._points.dtype).eps] = 0  # what rounding leaves of a perfect match
        return distances, lengths

    rough_distances = distances


class WhitenedTable(CosineTable):
    def __init__(self, histograms: Array, class_numbers: Array) -> None:
        roots = np.sqrt(histograms)
        self._center = roots.mean(axis=0)
        residuals = roots.copy()
        for number in np.unique(class_numbers):
            residuals[class_numbers == number] -= roots[class_numbers == number].mean(axis=0)
        if len(residuals) > _MAX_ROWS:
            residuals = residuals[evenly_spaced(len(residuals), _MAX_ROWS)]
        self._directions, self._damping = _principal_damping(residuals)
        super().__init__(self._whiten, self._whiten(histograms)[0])

    def _whiten(self, histograms: Array) -> tuple[Array, Array]:
        points = np.sqrt(histograms) - self._center
        points -= (points @ self._directions * self._damping) @ self._directions.T
        lengths = np.maximum(np.linalg.norm(points, axis=1), 1e-12)
        return points / lengths[:, None], lengths


def _principal_damping(residuals: Array) -> tuple[Array, Array]:
    """The directions of within-class variation (bins × directions), and the share of each that whitening removes."""
    rows, bins = residuals.shape
    variances, vectors = np.linalg.eigh(residuals.T @ residuals if bins <= rows else residuals @ residuals.T)
    floor = _SHRINKAGE * variances.sum() / bins
    kept = variances > max(_NEGLIGIBLE * floor, 1e-20)
    variances, vectors = variances[kept], vectors[:, kept]
    directions = vectors if bins <= rows else residuals.T @ vectors / np.sqrt(variances)
    return directions, 1 - np.sqrt(floor / (variances + floor))
