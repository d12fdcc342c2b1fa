"""`TextureClassifier`: k nearest neighbors over histograms, as a scikit-learn estimator."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.classify.matching import Comparison, Matcher
from lbpstudio.classify.settings import DISTANCES, PRESETS, SCALES, Settings
from lbpstudio.images.sample import ImageLike, as_samples
from lbpstudio.patterns.descriptor import BaseDescriptor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, whole_in
from lbpstudio.scale.levels import METHODS

_MATCHERS: dict[str, type[Matcher]] = {"fixed": Matcher}
_VALUES_AT_ONCE = 1 << 22  # bounds the queries' histograms and their block of the distance matrix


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

    After `fit`, `classes_` holds the sorted classes and `descriptor_` the descriptor with what it learned.
    """

    def __init__(
        self,
        descriptor: BaseDescriptor | None = None,
        distance: str = "chi2",
        k: int = 1,
        scale: str = "fixed",
        scale_method: str = "peak",
    ) -> None:
        self.descriptor = descriptor
        self.distance = distance
        self.k = k
        self.scale = scale
        self.scale_method = scale_method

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
        )
        names, numbers = np.unique(classes, return_inverse=True)
        self.matcher_ = _MATCHERS[settings.scale](settings, references, numbers)
        self.classes_, self.descriptor_ = names, self.matcher_.descriptor
        return self

    def explain(self, X: Iterable[ImageLike]) -> Iterator[Verdict]:
        """The verdict on each image, with the evidence for it."""
        check_is_fitted(self)
        queries, numbers = as_samples(X), self.matcher_.class_numbers
        k = _neighbor_count(self.k, len(numbers))
        block = max(1, _VALUES_AT_ONCE // max(len(numbers), self.descriptor_.plan.sections[-1].bins.stop))
        for first in range(0, len(queries), block):
            for comparison in self.matcher_.compare(queries[first : first + block]):
                yield decide(comparison, numbers, len(self.classes_), k)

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
