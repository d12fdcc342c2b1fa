"""Nested cross-validation: how well the best of many settings does on images that had no part in choosing it."""

import numpy as np

from lbpstudio.images.sample import Sample
from lbpstudio.models.evaluation import held_out
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import Split
from lbpstudio.runtime.arrays import Array


def right_in_layers(settings: Settings, split: Split, queries: list[Sample] | None = None) -> Array:
    """Whether each image is right without its own fold, and then also without each fold in turn: layers × images."""
    if split.folds.max() < 2:
        raise ValueError("The nested estimate needs at least 3 folds, and so 3 images or groups of a class.")
    scores = held_out(settings, split, 1, queries, nested=True).scores
    return np.asarray(scores.argmax(axis=2) == split.truth)


def nested_choice(right: Array, folds: Array) -> Array:
    """Whether each image is right under the settings that do best without its fold. `right` has a row for each."""
    outside = folds != np.arange(folds.max() + 1)[:, None]
    best = (right[:, 1:] & outside).sum(axis=2).argmax(axis=0)
    return np.asarray(right[best[folds], 0, np.arange(len(folds))])
