"""The nearest references, and their vote."""

import numpy as np

from lbpstudio.runtime.arrays import Array


def nearest(distances: Array, count: int) -> Array:
    """The positions of the smallest distances, ascending; of equal ones, the earlier first."""
    near = np.flatnonzero(distances <= np.partition(distances, min(count, len(distances)) - 1)[:count].max())
    return np.asarray(near[np.argsort(distances[near], kind="stable")[:count]])


def vote(voters: Array) -> Array:
    """The majority of each row of classes, which are nearest first. A tie goes to the class with the nearest member."""
    rows, width = np.arange(len(voters)), int(voters.max(initial=0)) + 1
    keys = rows[:, None] * width + voters
    return np.asarray(voters[rows, np.bincount(keys.ravel())[keys].argmax(axis=1)])
