"""The nearest references, and their vote."""

import numpy as np

from lbpstudio.runtime.arrays import Array


def nearest(distances: Array, count: int) -> Array:
    """The positions of the smallest distances, ascending; of equal ones, the earlier first."""
    near = np.flatnonzero(distances <= np.partition(distances, min(count, len(distances)) - 1)[:count].max())
    return np.asarray(near[np.argsort(distances[near], kind="stable")[:count]])


def nearest_by_class(distances: Array, class_numbers: Array) -> Array:
    by_class = np.full(class_numbers.max() + 1, np.inf)
    np.minimum.at(by_class, class_numbers, distances)
    return by_class


def vote_scores(distances: Array, class_numbers: Array, k: int) -> Array:
    """A score for each class whose highest is the vote's winner. A reference at an infinite distance has no vote."""
    by_class, voters = nearest_by_class(distances, class_numbers), nearest(distances, k)
    voters = class_numbers[voters[np.isfinite(distances[voters])]]
    scores = -np.log(by_class + 1e-6)
    if k > 1 and len(voters):
        scores = np.bincount(voters, minlength=len(by_class)) + 0.9 * (by_class.min() + 1e-6) / (by_class + 1e-6)
    if len(voters):
        scores[vote(voters[None])[0]] += 1e-9  # of classes at equal distances, the earlier reference's wins
    return np.asarray(scores)


def vote(voters: Array) -> Array:
    """The majority of each row of classes, which are nearest first. A tie goes to the class with the nearest member."""
    rows, width = np.arange(len(voters)), int(voters.max(initial=0)) + 1
    keys = rows[:, None] * width + voters
    return np.asarray(voters[rows, np.bincount(keys.ravel())[keys].argmax(axis=1)])
