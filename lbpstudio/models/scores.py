"""An evaluation's outcome for each image, and the figures that sum it up."""

import math
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from lbpstudio.models.neighbors.voting import vote
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import TRAINS, Split
from lbpstudio.runtime.arrays import Array

_Z95 = 1.959964


def predictions(class_numbers: Array, positions: Array, k: int) -> Array:
    """The vote of each row's k nearest, or −1 for a row with no neighbor.

    Rows with fewer than k neighbors are padded with −1. Each such place votes for a class of its own, which cannot win.
    """
    near = positions[:, :k]
    return np.where(
        near[:, 0] < 0,
        -1,
        vote(np.where(near < 0, class_numbers.max() + 1 + np.arange(near.shape[1]), class_numbers[near])),
    )


def confusion_matrix(truth: Array, predicted: Array, count: int) -> Array:
    return np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)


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
class Evaluation(Split):
    """A split, with each image's nearest references outside its own fold."""

    settings: Settings
    neighbors: Array
    distances: Array

    @classmethod
    def of(cls, split: Split, settings: Settings, neighbors: Array, distances: Array) -> "Evaluation":
        fewest = int((neighbors[split.tested] >= 0).sum(axis=1).min())
        if fewest < settings.k:
            raise ValueError(f"k is {settings.k}, but a split leaves only {fewest} references. Lower k.")
        values = {field.name: getattr(split, field.name) for field in fields(Split)}
        return cls(**values, settings=settings, neighbors=neighbors, distances=distances)

    @cached_property
    def predicted(self) -> Array:
        return predictions(self.truth, self.neighbors, self.settings.k)

    @property
    def mistakes(self) -> Array:
        return np.flatnonzero(self.scored & (self.predicted != self.truth))

    @cached_property
    def confusion(self) -> Array:
        """True class × predicted class."""
        return confusion_matrix(self.truth[self.scored], self.predicted[self.scored], len(self.classes))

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
    def summary(self) -> str:
        low, high = self.interval
        return (
            f"Accuracy {self.accuracy:.1%} ({self.confusion.trace():,} of {self.confusion.sum():,}; 95% interval "
            f"{low:.1%} to {high:.1%}). Balanced {self.balanced_accuracy:.1%}. {self.description}."
        )

    @property
    def notes(self) -> list[str]:
        return self.caveats + self.preparation

    @property
    def caveats(self) -> list[str]:
        notes = [] if self.grouped else ["Without groups, images of one specimen may be matched with each other."]
        notes += [f"Not scored: {self.flags.count(flag):,} × {flag}." for flag in sorted(set(self.flags) - {""})]
        if self.grouped and (blank := sum(not sample.has_group for sample in self.samples)):
            notes.append(f"{blank:,} images have no group.")
        stranded = [
            str(name)
            for number, name in enumerate(self.classes)
            if (folds := set(self.folds[self.truth == number].tolist())) != {TRAINS} and len(folds) == 1
        ]
        if stranded:
            notes.append(f"Never among the references when tested, so always wrong: {', '.join(stranded)}.")
        if self.problems:
            notes.append(f"{len(self.problems):,} images could not be used.")
        return notes

    def _diagonal_over(self, totals: Array) -> Array:
        return np.asarray(self.confusion.diagonal() / np.where(totals > 0, totals, np.nan))
