"""Dividing labelled images into folds, so that related ones never lie on both sides of a split."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.sample import Sample
from lbpstudio.models.screening import screen
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in

TRAINS = -1  # the fold of an image that is never tested

IS_REFERENCE = "is also a reference"

Folds = int | Literal["leave-one-out"]


@dataclass(frozen=True, eq=False)
class Split:
    """Arrays have a value for each of `samples`, the usable images. Classes are positions in `classes`."""

    method: str
    samples: list[Sample]
    positions: Array  # among the images that were given, the test set's after the others
    classes: Array
    truth: Array
    related: Array  # a number that images share if they must stay together
    folds: Array
    flags: list[str]  # why an image is left out of the score, or ""
    problems: list[str]

    @cached_property
    def tested(self) -> Array:
        return np.asarray(self.folds != TRAINS)

    @cached_property
    def scored(self) -> Array:
        return np.asarray(self.tested & np.array([not flag for flag in self.flags]))

    @property
    def grouped(self) -> bool:
        return any(sample.has_group for sample in self.samples)

    @property
    def description(self) -> str:
        groups = f"{len(np.unique(self.related))} groups kept whole" if self.grouped else "no groups"
        return f"{self.method.capitalize()}, {groups}"


def make_split(
    samples: Sequence[Sample], labels: Array, extractor: Extractor, folds: Folds, seed: int, references: int = 0
) -> Split:
    """If `references` is not 0, that many samples at the start train, and the others are the test set."""
    kept, problems = screen(samples, extractor)
    usable, (classes, truth) = [samples[n] for n in kept], np.unique(labels[kept], return_inverse=True)
    if len(classes) < 2:
        raise ValueError(" ".join(["An evaluation needs usable images of at least two classes.", *problems[:3]]))
    related, flags = related_sets(usable), [""] * len(usable)
    if references:
        fold_of, method = np.where(kept < references, TRAINS, 0), "test set"
        if len(set(fold_of.tolist())) < 2:
            raise ValueError(" ".join(["An evaluation needs both references and test images.", *problems[:3]]))
        count = np.count_nonzero(fold_of)
        flags[count:] = why_seen(usable[:count], usable[count:])
        if all(flags[count:]):
            raise ValueError(f"Nothing can be scored: every test image {flags[-1]}.")
    elif folds == "leave-one-out":
        fold_of, method = related, "leave-one-out"
    else:
        fold_of = stratified_folds(truth, related, folds, seed)
        method = f"{fold_of.max() + 1} folds, seed {seed}"
    if len(np.unique(fold_of)) < 2:
        raise ValueError("All images are in one group, so none can be tested against the others.")
    return Split(method, usable, kept, classes, truth, related, fold_of, flags, problems)


def why_seen(references: Sequence[Sample], queries: Sequence[Sample]) -> list[str]:
    """For each query, why a model of these references has in effect seen it, or ""."""
    related, keys = related_sets([*references, *queries]), {sample.key for sample in references}
    seen = np.isin(related[len(references) :], related[: len(references)])
    return [
        IS_REFERENCE if query.key in keys else "shares a group or file with a reference" if shares else ""
        for query, shares in zip(queries, seen, strict=True)
    ]


def related_sets(samples: Sequence[Sample]) -> Array:
    """A number for each sample, shared by all that have a group, a file or an array in common."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    firsts: dict[Hashable, int] = {}
    links = []
    for position, sample in enumerate(samples):
        source = sample.path.resolve() if sample.path else id(sample.source)
        links.append((position, firsts.setdefault(("source", source), position)))
        if sample.has_group:
            links.append((position, firsts.setdefault(("group", sample.group), position)))
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(samples),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def stratified_folds(class_numbers: Array, related: Array, count: int, seed: int) -> Array:
    """Fewer than `count` if there are not that many groups, or images in any class."""
    import warnings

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
