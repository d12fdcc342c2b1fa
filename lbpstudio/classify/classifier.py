"""`TextureClassifier`: k nearest neighbors over histograms, as a scikit-learn estimator."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.classify.adaptive import AdaptiveMatcher, PerPixelMatcher
from lbpstudio.classify.augmented import AugmentedMatcher
from lbpstudio.classify.matching import Comparison, Matcher
from lbpstudio.classify.settings import DISTANCES, PRESETS, SCALES, ScaleWarning, Settings
from lbpstudio.images.sample import ImageLike, as_samples
from lbpstudio.patterns.descriptor import BaseDescriptor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, real_in, whole_in
from lbpstudio.scale.levels import METHODS

_MATCHERS: dict[str, type[Matcher]] = {
    "fixed": Matcher,
    "adaptive": AdaptiveMatcher,
    "augmented": AugmentedMatcher,
    "per-pixel": PerPixelMatcher,
}
_VALUES_AT_ONCE = 1 << 22  # bounds the queries' histograms and their block of the distance matrix
_HELD = "A radius did not fit an image and was held at the limit. explain() tells which, in comparison.held."


class Verdict(NamedTuple):
    """All that is known of one query. Classes are positions in `classes_`, references positions in the fitted list."""

    winner: int
    votes: Array  # for each class, among the k nearest
    class_distances: Array  # to each class's nearest reference
    ranking: Array  # the references, nearest first
    comparison: Comparison


class TextureClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Give an image the class of the references whose histograms are nearest.

    The `k` nearest vote, and a tie goes to the tied class with the nearest member. Images are 2-D arrays, paths or
    `Sample`s, of any sizes. With no descriptor it uses the default preset's. docs/reference.md lists the choices.

    With `scale="adaptive"`, `base_radius` is the radius at a class's base scale. By default it is the descriptor's
    first radius, or the paper's 3 if the descriptor has the single radius 1.

    After `fit`, `classes_` holds the sorted classes and `descriptor_` the descriptor with what it learned.
    """

    def __init__(
        self,
        descriptor: BaseDescriptor | None = None,
        distance: str = "chi2",
        k: int = 1,
        scale: str = "fixed",
        scale_method: str = "peak",
        base_radius: float | None = None,
    ) -> None:
        self.descriptor = descriptor
        self.distance = distance
        self.k = k
        self.scale = scale
        self.scale_method = scale_method
        self.base_radius = base_radius

    @classmethod
    def preset(cls, name: str = "default") -> Self:
        """A ready-made classifier whose answers do not depend on bit depth or grey units."""
        return cls.from_settings(PRESETS[one_of("preset", name, PRESETS)].settings)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(**{field.name: getattr(settings, field.name) for field in fields(settings)})

    def fit(self, X: Iterable[ImageLike], y: ArrayLike) -> Self:
        """Take the images `X`, of classes `y`, as the references."""
        references, classes = as_samples(X), np.asarray(y)
        if not references:
            raise ValueError("There are no references. Give at least one image of each class.")
        if classes.shape != (len(references),):
            raise ValueError(f"Give one class for each of the {len(references)} images, not {classes.shape} classes.")
        descriptor = PRESETS["default"].settings.descriptor if self.descriptor is None else self.descriptor
        if not isinstance(descriptor, BaseDescriptor):
            raise ValueError(f"descriptor must be a Descriptor, such as Descriptor('lbp'), not {descriptor!r}.")
        settings = Settings(
            descriptor,
            one_of("distance", self.distance, DISTANCES),
            _neighbor_count(self.k, len(references)),
            one_of("scale", self.scale, SCALES),
            one_of("scale method", self.scale_method, METHODS),
            None if self.base_radius is None else real_in("base_radius", self.base_radius, 0.5, 64),
        )
        names, numbers = np.unique(classes, return_inverse=True)
        self.matcher_ = _MATCHERS[settings.scale](settings, references, numbers, names)
        self.classes_, self.descriptor_ = names, self.matcher_.descriptor
        for note in self.matcher_.notes:
            warnings.warn(note, ScaleWarning, stacklevel=2)
        return self

    def explain(self, X: Iterable[ImageLike]) -> Iterator[Verdict]:
        """The verdict on each image, with the evidence for it."""
        check_is_fitted(self)
        queries, numbers = as_samples(X), self.matcher_.class_numbers
        k = _neighbor_count(self.k, len(numbers))
        bins = self.descriptor_.plan.sections[-1].bins.stop
        block = max(1, _VALUES_AT_ONCE // max(len(numbers) * self.matcher_.rows_per_reference, bins))
        for first in range(0, len(queries), block):
            for comparison in self.matcher_.compare(queries[first : first + block]):
                verdict = decide(comparison, numbers, len(self.classes_), k)
                if comparison.held is not None and comparison.held[verdict.winner]:
                    warnings.warn(_HELD, ScaleWarning, stacklevel=2)
                yield verdict

    def predict(self, X: Iterable[ImageLike]) -> Array:
        winners = [verdict.winner for verdict in self.explain(X)]
        return np.asarray(self.classes_[winners])

    def class_distances(self, X: Iterable[ImageLike]) -> Array:
        """images × classes: the distance to the nearest reference of each of `classes_`."""
        return np.reshape([verdict.class_distances for verdict in self.explain(X)], (-1, len(self.classes_)))

    def kneighbors(self, X: Iterable[ImageLike], n_neighbors: int | None = None) -> tuple[Array, Array]:
        """The distances and positions of each image's nearest references (k by default), nearest first."""
        check_is_fitted(self)
        count = _neighbor_count(self.k if n_neighbors is None else n_neighbors, len(self.matcher_.class_numbers))
        distances, positions = [], []
        for verdict in self.explain(X):
            positions.append(verdict.ranking[:count].copy())
            distances.append(verdict.comparison.distances[positions[-1]])
        return np.reshape(distances, (-1, count)), np.array(positions, np.intp).reshape(-1, count)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        return tags


def decide(comparison: Comparison, class_numbers: Array, class_count: int, k: int) -> Verdict:
    ranking = np.argsort(comparison.distances, kind="stable")
    voters = class_numbers[ranking[:k]]
    votes = np.bincount(voters, minlength=class_count)
    nearest = np.full(class_count, np.inf)
    np.minimum.at(nearest, class_numbers, comparison.distances)
    return Verdict(int(voters[votes[voters].argmax()]), votes, nearest, ranking, comparison)


def _neighbor_count(k: int, references: int) -> int:
    if whole_in("k", k, 1, 2**31) > references:
        raise ValueError(f"k is {k}, but there are only {references} references. Lower k or add references.")
    return int(k)
