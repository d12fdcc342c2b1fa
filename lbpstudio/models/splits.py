"""Dividing images into folds, so that related ones never lie on both sides of a split."""

import warnings
from collections.abc import Hashable, Sequence

import numpy as np

from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in


def source_of(sample: Sample) -> Hashable:
    """What the pages and regions of one file, or the regions of one array, have in common."""
    return sample.path.resolve() if sample.path else id(sample.source)


def related_sets(samples: Sequence[Sample]) -> Array:
    """A number for each sample, shared by all that have a group or a file in common."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    firsts: dict[Hashable, int] = {}
    links = [
        (position, firsts.setdefault(tie, position))
        for position, sample in enumerate(samples)
        for tie in (("source", source_of(sample)), *[("group", sample.group)] * sample.has_group)
    ]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(samples),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def stratified_folds(class_numbers: Array, related: Array, count: int, seed: int) -> Array:
    """Fewer than `count` if there are not that many groups, or images in any class."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    sets = len(np.unique(related))
    count = min(whole_in("folds", count, 2, 2**31), sets, np.bincount(class_numbers).max())
    if count < 2:
        cause = "all images are in one group" if sets < 2 else "every class has only one image"
        raise ValueError(f"No image can be tested against others of its class: {cause}.")
    alone, folds = sets == len(related), np.empty(len(related), np.intp)
    splitter = (StratifiedKFold if alone else StratifiedGroupKFold)(
        count, shuffle=True, random_state=whole_in("seed", seed, 0, 2**32 - 1)
    )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # a small class simply misses some folds
        for fold, (_, test) in enumerate(splitter.split(folds, class_numbers, None if alone else related)):
            folds[test] = fold
    return np.unique(folds, return_inverse=True)[1]
