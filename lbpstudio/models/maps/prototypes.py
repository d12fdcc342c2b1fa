"""A few typical textures of each class, and how far from all of them a texture must be to count as unlike."""

from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array, evenly_spaced

LEVEL = 3  # the grid on which textures are compared, if the pyramid is that high: a window of 48 pixels
_PER_CLASS, _ROWS_PER_CLASS = 8, 512
_ROUNDS = 4


class Prototypes(NamedTuple):
    scales: Array  # of the features
    centers: Array  # already scaled
    limit: Array  # one distance

    @classmethod
    def of(cls, values: Array, numbers: Array, scales: Array) -> "Prototypes":
        """To be unlike, a texture must be well beyond a class's spread, and farther than classes usually are apart."""
        classes = [values[numbers == number] for number in range(numbers.max() + 1)]
        classes = [rows[evenly_spaced(len(rows), _ROWS_PER_CLASS)] * scales for rows in classes]
        centers = [k_means(rows, rows[evenly_spaced(len(rows), _PER_CLASS)], _ROUNDS) for rows in classes]
        every = np.concatenate(classes)
        distances = np.array([squared_distances(every, some).min(axis=0) for some in centers]) ** 0.5
        same = np.repeat(np.eye(len(classes), dtype=bool), list(map(len, classes)), axis=1)
        apart = np.median(np.where(same, np.inf, distances).min(axis=0)) if len(classes) > 1 else 0
        limit = max(2 * np.percentile(distances[same], 95), apart, 1)
        return cls(scales, np.concatenate(centers), np.array(limit, np.float32))

    def distances(self, grid: Array) -> Array:
        """From each cell to its nearest prototype."""
        rows = grid.reshape(-1, grid.shape[2]) * self.scales
        return np.sqrt(squared_distances(rows, self.centers).min(axis=0)).reshape(grid.shape[:2])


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
