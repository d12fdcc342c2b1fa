"""A few typical textures of each class, and how far from all of them a texture must be to count as unlike."""

from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array, evenly_spaced

_PER_CLASS, _ROWS_PER_CLASS = 8, 512
_ROUNDS = 3
_BEYOND, _ALLOWANCE = 1.3, 0.8
_SAMPLED = 16  # cells each way


class Prototypes(NamedTuple):
    scales: Array  # of the features
    centers: Array  # already scaled
    limit: Array  # one distance

    @classmethod
    def of(cls, classes: list[Array], local: Array, overlap: float) -> "Prototypes":
        """From each class's rows, and their mean correlation.

        A small example hardly varies. So the unit also holds the images' `local_variance`, and the limit is wider.
        """
        classes = [rows[evenly_spaced(len(rows), _ROWS_PER_CLASS)] for rows in classes]
        variances = np.mean([rows.var(axis=0) for rows in classes], axis=0) + local + np.float32(0.01**2)
        scales = 1 / np.sqrt(variances * len(variances))
        classes = [rows * scales for rows in classes]
        centers = [k_means(rows, rows[evenly_spaced(len(rows), _PER_CLASS)], _ROUNDS) for rows in classes]
        within = np.concatenate([squared_distances(*pair).min(axis=0) for pair in zip(classes, centers, strict=True)])
        limit = max(_BEYOND * np.percentile(within, 95) ** 0.5, 1 + _ALLOWANCE * overlap)
        return cls(scales, np.concatenate(centers), np.array(limit, np.float32))

    def distances(self, grid: Array) -> Array:
        """From each cell to its nearest prototype."""
        rows = grid.reshape(-1, grid.shape[2]) * self.scales
        return np.asarray(np.sqrt(squared_distances(rows, self.centers).min(axis=0))).reshape(grid.shape[:2])


def local_variance(grid: Array) -> Array:
    """Of each feature, from cells that are three apart. The median passes over the pairs that span a border."""
    rows, columns = (evenly_spaced(length, _SAMPLED) for length in grid.shape[:2])
    beside = np.ix_((rows + 3) % grid.shape[0], (columns + 3) % grid.shape[1])
    return np.asarray(np.median(np.square(grid[np.ix_(rows, columns)] - grid[beside]), axis=(0, 1)))


def squared_distances(rows: Array, centers: Array) -> Array:
    """Centers × rows."""
    lengths = np.einsum("ij,ij->i", rows, rows) + np.einsum("ij,ij->i", centers, centers)[:, None]
    return np.asarray(np.maximum(lengths - 2 * centers @ rows.T, 0))


def k_means(rows: Array, centers: Array, rounds: int) -> Array:
    """Lloyd's rounds. A center that is left with no rows is dropped."""
    for _ in range(rounds):
        nearest = squared_distances(rows, centers).argmin(axis=0)
        members = (nearest == np.unique(nearest)[:, None]).astype(np.float32)
        centers = members @ rows / members.sum(axis=1, keepdims=True)
    return centers
