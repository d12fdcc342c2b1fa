"""An evaluation's outcome for each image, and the figures that sum it up."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.models.labels import plain
from lbpstudio.models.neighbors.voting import vote
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import TRAINS, Split
from lbpstudio.runtime.arrays import Array

_Z95 = 1.959964


class HeldOut(NamedTuple):
    """Each array is layers × images × …"""

    scores: Array  # for each class, and −inf for one with no references
    neighbors: Array  # the nearest references, as positions among all images; −1 where there are no more
    distances: Array
    in_color: bool

    @property
    def nbytes(self) -> int:
        return self.scores.nbytes + self.neighbors.nbytes + self.distances.nbytes


class GroupResult(NamedTuple):
    group: str
    images: int
    right: int
    true_class: str  # empty if its images are of several
    majority: str  # the class that most of them were given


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
    """A split, with what a model made of each image without having seen it."""

    settings: Settings
    scores: Array
    neighbors: Array
    distances: Array

    @classmethod
    def of(cls, split: Split, settings: Settings, held_out: HeldOut) -> "Evaluation":
        scores, neighbors, distances = (layers[0] for layers in held_out[:3])
        fewest = int((neighbors[split.tested] >= 0).sum(axis=1).min())
        if fewest < settings.k:
            raise ValueError(f"k is {settings.k}, but a split leaves only {fewest} references. Lower k.")
        values = {field.name: getattr(split, field.name) for field in fields(Split)}
        settings = settings if held_out.in_color else replace(settings, color=None)
        return cls(**values, settings=settings, scores=scores, neighbors=neighbors, distances=distances)

    @cached_property
    def predicted(self) -> Array:
        """−1 for an image that was only a reference."""
        return np.where(self.tested, self.scores.argmax(axis=1), -1)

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
    def f1(self) -> Array:
        return self._diagonal_over((self.confusion.sum(axis=0) + self.confusion.sum(axis=1)) / 2)

    @property
    def kappa(self) -> float:
        """Cohen's: the agreement beyond chance."""
        chance = self.confusion.sum(axis=0) @ self.confusion.sum(axis=1) / self.confusion.sum() ** 2
        return float((self.accuracy - chance) / (1 - chance)) if chance < 1 else math.nan

    @cached_property
    def margins(self) -> Array:
        """Each class's score less the best other's, for the scored images. Unlike scores, they compare across folds."""
        scores = self.scores[self.scored].clip(-1e6)
        second, best = np.sort(scores, axis=1)[:, -2:].T[:, :, None]
        return np.asarray(scores - np.where(scores == best, second, best))

    @cached_property
    def roc_curves(self) -> dict[Any, tuple[Array, Array]]:
        """False and true positive rates of each class against the rest, where both were tested."""
        from sklearn.metrics import roc_curve

        members = self.truth[self.scored, None] == np.arange(len(self.classes))
        return {
            name: roc_curve(members[:, number], self.margins[:, number])[:2]
            for number, name in enumerate(self.classes.tolist())
            if 0 < members[:, number].mean() < 1
        }

    @property
    def auc(self) -> Array:
        """The area under each class's ROC curve."""
        curves = self.roc_curves
        return np.array(
            [np.trapezoid(*curves[name][::-1]) if name in curves else np.nan for name in self.classes.tolist()]
        )

    @cached_property
    def by_group(self) -> list[GroupResult]:
        members: dict[str, list[int]] = {}
        for position in np.flatnonzero(self.scored).tolist():
            if self.samples[position].has_group:
                members.setdefault(plain(str(self.samples[position].group)), []).append(position)
        results = []
        for positions in members.values():
            truth, predicted = self.truth[positions], self.predicted[positions]
            counts = np.bincount(predicted, minlength=len(self.classes))
            totals = self.scores[positions].clip(-1e6).sum(axis=0)  # they settle a tie
            majority = self.classes[np.where(counts == counts.max(), totals, -np.inf).argmax()]
            true_class = str(self.classes[truth[0]]) if (truth == truth[0]).all() else ""
            name, right = str(self.samples[positions[0]].group), int((truth == predicted).sum())
            results.append(GroupResult(name, len(positions), right, true_class, str(majority)))
        return results

    @property
    def record(self) -> dict[str, Any]:
        """The score as a model file keeps it."""
        figures = {"accuracy": self.accuracy, "interval": self.interval, "balanced_accuracy": self.balanced_accuracy}
        return {"summary": self.summary, "images": int(self.confusion.sum()), **figures}

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean(self.recall))

    @cached_property
    def accuracy_by_k(self) -> Array:
        """Of a vote among the nearest references, from k = 1 up, whatever rule was used."""
        near, truth = self.neighbors[self.scored], self.truth[self.scored]
        return np.array(
            [(predictions(self.truth, near, k + 1) == truth).mean() for k in range((near >= 0).sum(axis=1).min())]
        )

    @property
    def summary(self) -> str:
        low, high = self.interval
        return (
            f"Accuracy {self.accuracy:.1%} ({self.confusion.trace():,} of {self.confusion.sum():,}; 95% interval "
            f"{low:.1%} to {high:.1%}). Balanced {self.balanced_accuracy:.1%}, kappa {self.kappa:.2f}. "
            f"{self.description}."
        )

    @property
    def notes(self) -> list[str]:
        return self.caveats + self.preparation

    @property
    def caveats(self) -> list[str]:
        notes = [] if self.grouped else ["Without groups, images of one specimen may be matched with each other."]
        if pure := [group for group in self.by_group if group.true_class and group.images > 1]:
            right = sum(group.majority == group.true_class for group in pure)
            notes.append(f"By the majority of their images, {right} of the {len(pure)} groups of one class are right.")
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
