"""An evaluation's outcome for each image, and the figures that sum it up."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.voting import vote
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array

_Z95 = 1.959964


def predictions(class_numbers: Array, positions: Array, k: int) -> Array:
    """The vote of each row's k nearest; −1 where there is no neighbor. Missing voters repeat nobody's vote."""
    near = positions[:, :k]
    return np.where(
        near[:, 0] < 0,
        -1,
        vote(np.where(near < 0, class_numbers.max() + 1 + np.arange(near.shape[1]), class_numbers[near])),
    )


def wilson_interval(right: Array, related: Array) -> tuple[float, float]:
    """95%. Related images that succeed or fail together count as fewer (Kish's effective sample size)."""
    share, count = float(right.mean()), float(len(right))
    sizes, errors = np.bincount(related), np.bincount(related, right - share)
    if sizes.max() > 1:
        effect = (errors**2).sum() / (count * share * (1 - share)) if 0 < share < 1 else (sizes**2).sum() / count
        count /= max(effect, 1)
    middle, half = (
        share + _Z95**2 / (2 * count),
        _Z95 * math.sqrt(share * (1 - share) / count + (_Z95 / (2 * count)) ** 2),
    )
    return max((middle - half) / (1 + _Z95**2 / count), 0), min((middle + half) / (1 + _Z95**2 / count), 1)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Arrays have a value for each of `samples`, the usable images. Classes are positions in `classes`."""

    settings: Settings
    splitter: str
    samples: list[Sample]
    given_as: Array  # each one's position among the images that were passed, the test set's after the others
    classes: Array
    truth: Array
    related: Array
    folds: Array  # −1 for an image that was only a reference
    neighbors: Array
    distances: Array
    flags: list[str]  # why an image is left out of the score
    problems: list[str]

    def __post_init__(self) -> None:
        if not self.scored.any():
            raise ValueError(f"Nothing can be scored: every test image {next(filter(None, self.flags))}.")
        fewest = int((self.neighbors[self.tested] >= 0).sum(axis=1).min())
        if fewest < self.settings.k:
            raise ValueError(f"k is {self.settings.k}, but a split leaves only {fewest} references. Lower k.")

    @cached_property
    def tested(self) -> Array:
        return np.asarray(self.folds >= 0)

    @cached_property
    def scored(self) -> Array:
        return np.asarray(self.tested & np.array([not flag for flag in self.flags]))

    @cached_property
    def predicted(self) -> Array:
        return predictions(self.truth, self.neighbors, self.settings.k)

    @property
    def mistakes(self) -> Array:
        return np.flatnonzero(self.scored & (self.predicted != self.truth))

    @cached_property
    def confusion(self) -> Array:
        """True class × predicted class."""
        count, chosen = len(self.classes), self.scored
        return np.bincount(self.truth[chosen] * count + self.predicted[chosen], minlength=count**2).reshape(
            count, count
        )

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval((self.predicted == self.truth)[self.scored], self.related[self.scored])

    @property
    def recall(self) -> Array:
        """NaN for a class with no test image, as `precision` is for one that was never predicted."""
        return self._diagonal_over(self.confusion.sum(axis=1))

    @property
    def precision(self) -> Array:
        return self._diagonal_over(self.confusion.sum(axis=0))

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean(self.recall))

    @cached_property
    def accuracy_by_k(self) -> Array:
        """From k = 1 up."""
        near, truth = self.neighbors[self.scored], self.truth[self.scored]
        return np.array(
            [(predictions(self.truth, near, k + 1) == truth).mean() for k in range((near >= 0).sum(axis=1).min())]
        )

    @property
    def grouped(self) -> bool:
        return any(sample.has_group for sample in self.samples)

    @property
    def summary(self) -> str:
        low, high = self.interval
        groups = f"{len(np.unique(self.related))} groups kept whole" if self.grouped else "no groups"
        return (
            f"Accuracy {self.accuracy:.1%} ({self.confusion.trace():,} of {self.confusion.sum():,}; 95% interval "
            f"{low:.1%} to {high:.1%}). Balanced {self.balanced_accuracy:.1%}. {self.splitter.capitalize()}, {groups}."
        )

    @property
    def notes(self) -> list[str]:
        notes = [] if self.grouped else ["Without groups, images of one specimen may be matched with each other."]
        notes += [f"Not scored: {self.flags.count(flag):,} × {flag}." for flag in sorted(set(self.flags) - {""})]
        if self.grouped and (blank := sum(not sample.has_group for sample in self.samples)):
            notes.append(f"{blank:,} images have no group.")
        stranded = [
            str(name)
            for number, name in enumerate(self.classes)
            if (folds := set(self.folds[self.truth == number].tolist())) != {-1} and len(folds) == 1
        ]
        if stranded:
            notes.append(f"Never among the references when tested, so always wrong: {', '.join(stranded)}.")
        return notes + [f"{len(self.problems):,} images could not be used."] * bool(self.problems)

    def _diagonal_over(self, totals: Array) -> Array:
        return np.asarray(self.confusion.diagonal() / np.where(totals > 0, totals, np.nan))
