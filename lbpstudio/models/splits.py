"""Dividing labelled images into folds, so that related ones never lie on both sides of a split."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lbpstudio.features.extractor import Extractor
from lbpstudio.images.sample import Sample
from lbpstudio.models.labels import plain, sort_classes
from lbpstudio.models.screening import Inspection, a_few, find_copies, name_of, preparation_notes, screen
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in

TRAINS = -1  # the fold of an image that is never tested

IS_REFERENCE, IS_COPY = "is also a reference", "is a copy of a reference"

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
    copies: list[tuple[int, int]]
    flags: list[str]  # why an image is left out of the score, or ""
    preparation: list[str]  # notes on backgrounds, pixel sizes and copies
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
    kept, inspections, problems = screen(samples, extractor, labels)
    usable, (classes, truth) = [samples[n] for n in kept], sort_classes(labels[kept])
    if len(classes) < 2:
        raise ValueError(" ".join(["An evaluation needs usable images of at least two classes.", *problems[:3]]))
    copies = find_copies(inspections, extractor.margin)
    related, flags = related_sets(usable, copies), [""] * len(usable)
    if references:
        fold_of, method = np.where(kept < references, TRAINS, 0), "test set"
        if len(set(fold_of.tolist())) < 2:
            raise ValueError(" ".join(["An evaluation needs both references and test images.", *problems[:3]]))
        count = int(np.count_nonzero(fold_of))
        flags[count:] = why_seen(usable, count, copies)
        if all(flags[count:]):
            raise ValueError(f"Nothing can be scored: every test image {flags[-1]}.")
    elif folds == "leave-one-out":
        fold_of, method = related, "leave-one-out"
    else:
        fold_of = stratified_folds(truth, related, folds, seed)
        method = f"{fold_of.max() + 1} folds, seed {seed}"
    if len(np.unique(fold_of)) < 2:
        raise ValueError("All images are in one group, so none can be tested against the others.")
    notes = preparation_notes(inspections) + copy_notes(inspections, copies)
    return Split(method, usable, kept, classes, truth, related, fold_of, copies, flags, notes, problems)


def copy_notes(inspections: Sequence[Inspection], copies: Sequence[tuple[int, int]]) -> list[str]:
    pairs = [" = ".join(name_of(inspections[n].sample) for n in pair) for pair in copies]
    return [f"Copies, which are never scored against each other: {a_few(pairs)}."] if pairs else []


def why_seen(samples: Sequence[Sample], references: int, copies: Sequence[tuple[int, int]]) -> list[str]:
    """For each sample after the first `references`, why a model of those has in effect seen it, or ""."""
    reasons = {
        IS_REFERENCE: _components([[(sample.origin, sample.page, _mask_key(sample))] for sample in samples], []),
        IS_COPY: _components([[] for _ in samples], copies),
        "shares a group or file with a reference": related_sets(samples, copies),
    }
    seen = {reason: np.isin(sets, sets[:references]) for reason, sets in reasons.items()}
    return [next((reason for reason in seen if seen[reason][n]), "") for n in range(references, len(samples))]


def _mask_key(sample: Sample) -> Hashable:
    return sample.mask if isinstance(sample.mask, Hashable) else id(sample.mask)


def related_sets(samples: Sequence[Sample], copies: Sequence[tuple[int, int]]) -> Array:
    """A number for each sample, shared by all that have a group, a file or their picture in common."""
    ties: list[list[Hashable]] = [
        [sample.origin, ("group", plain(str(sample.group)))] if sample.has_group else [sample.origin]
        for sample in samples
    ]
    return _components(ties, copies)


def _components(ties: Sequence[Sequence[Hashable]], pairs: Sequence[tuple[int, int]]) -> Array:
    """Numbers the sets of positions that are joined by a common tie or by one of the pairs."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    firsts: dict[Hashable, int] = {}
    links = [(0, 0), *pairs, *((n, firsts.setdefault(tie, n)) for n in range(len(ties)) for tie in ties[n])]
    graph = coo_array((np.ones(len(links)), np.transpose(links)), shape=(len(ties),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1])


def stratified_folds(class_numbers: Array, related: Array, count: int, seed: int) -> Array:
    """Fewer than `count` if there are not that many sets of related images, or images in any class.

    The sets are dealt out from the largest down, each to the fold that has least of its classes so far.
    """
    sizes, totals = np.bincount(related), np.bincount(class_numbers)
    count = min(whole_in("folds", count, 2, 2**31), len(sizes), totals.max())
    if count < 2:
        cause = "all images are in one group" if len(sizes) < 2 else "every class has only one image"
        raise ValueError(f"No image can be tested against others of its class: {cause}.")
    members = np.split(class_numbers[np.argsort(related, kind="stable")], sizes.cumsum()[:-1])
    shuffled = np.random.default_rng(whole_in("seed", seed, 0, 2**32 - 1)).permutation(len(sizes))
    dealt, fold_sizes = np.zeros((count, len(totals))), np.zeros(count)
    fold_of_set = np.empty(len(sizes), np.intp)
    for number in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
        added = np.bincount(members[number], minlength=len(totals))
        # A class that lies wholly in one fold has no references when it is tested.
        stranded = ((dealt + added == totals) & (dealt > 0) & (added > 0)).sum(axis=1)
        fold = fold_of_set[number] = np.lexsort((fold_sizes, dealt @ (added / totals**2), stranded))[0]
        dealt[fold] += added
        fold_sizes[fold] += sizes[number]
    return np.unique(fold_of_set[related], return_inverse=True)[1]
