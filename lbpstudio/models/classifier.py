"""`TextureClassifier`: k nearest neighbors over histograms, as a scikit-learn estimator."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from lbpstudio.images.sample import SAME_SIZE, ImageLike, Sample, as_sample, as_samples, common_pixel_size
from lbpstudio.models.features import ImageEstimator
from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher, PerPixelMatcher
from lbpstudio.models.neighbors.augmented import AugmentedMatcher
from lbpstudio.models.neighbors.matching import Comparison, Matcher
from lbpstudio.models.neighbors.voting import nearest, vote
from lbpstudio.models.segmentation import Segmenter, TextureMap
from lbpstudio.models.settings import PRESETS, ScaleWarning, Settings
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.checks import one_of, whole_in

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
    comparison: Comparison
    matcher: Matcher

    def ranking(self, count: int) -> Array:
        """The nearest references, nearest first."""
        return nearest(self.comparison.distances, count)

    @property
    def distance(self) -> float:
        return float(self.class_distances[self.winner])

    @property
    def unlike(self) -> bool:
        """Whether it is farther from every reference than their own distances make plausible."""
        return bool(self.class_distances.min() > self.matcher.unlike_limit)


class TextureClassifier(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Give an image the class of the references whose histograms are nearest.

    The `k` nearest vote, and a tie goes to the tied class with the nearest member. Images are 2-D arrays, paths or
    `Sample`s, of any sizes. With no descriptor it uses the default preset's. docs/reference.md lists the choices.

    With `scale="adaptive"`, `base_radius` is the radius at a class's base scale. By default it is the descriptor's
    first radius, or the paper's 3 if the descriptor has the single radius 1.

    Images of known pixel size are compared at the coarsest size among the references and the query.

    After `fit`, `classes_` holds the sorted classes and `descriptor_` the descriptor with what it learned.
    """

    def __init__(
        self,
        descriptor: PatternExtractor | None = None,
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
        self.settings_ = self.checked_settings()
        _neighbor_count(self.k, len(references))
        self.classes_, self._numbers = np.unique(classes, return_inverse=True)
        self._references, self.pixel_size_ = references, common_pixel_size(references)
        self._matchers: dict[float | None, Matcher] = {}
        self.matcher_ = self._matcher_at(self.pixel_size_)
        self.descriptor_ = self.matcher_.descriptor
        for note in self.matcher_.notes:
            warnings.warn(note, ScaleWarning, stacklevel=2)
        return self

    def checked_settings(self) -> Settings:
        return Settings(
            self.chosen_descriptor(), self.distance, self.k, self.scale, self.scale_method, self.base_radius
        )

    def _matcher_at(self, size: float | None) -> Matcher:
        if size not in self._matchers:
            references = [reference.at_pixel_size(size) for reference in self._references]
            self._matchers[size] = _MATCHERS[self.settings_.scale](
                self.settings_, references, self._numbers, self.classes_
            )
        return self._matchers[size]

    def _size_for(self, query: Sample) -> float | None:
        """A coarser query takes the references down to it, by quarter octaves so that queries can share them."""
        common = self.pixel_size_
        own = common and query.known_pixel_size
        if not common or not own or own <= common * (1 + SAME_SIZE):
            return common
        return float(common * 2 ** (math.ceil(4 * math.log2(own / common / (1 + SAME_SIZE))) / 4))

    def explain(self, X: Iterable[ImageLike]) -> Iterator[Verdict]:
        """The verdict on each image, with the evidence for it."""
        check_is_fitted(self)
        queries, numbers = as_samples(X), self._numbers
        k = _neighbor_count(self.k, len(numbers))
        length = max(
            1, _VALUES_AT_ONCE // max(len(numbers) * self.matcher_.rows_per_reference, self.descriptor_.plan.bins)
        )
        for first in range(0, len(queries), length):
            block = queries[first : first + length]
            sizes = [self._size_for(query) for query in block]
            compared = {
                size: iter(
                    self._matcher_at(size).compare(
                        [query.at_pixel_size(size) for query, own in zip(block, sizes, strict=True) if own == size]
                    )
                )
                for size in set(sizes)
            }
            for size in sizes:
                comparison = next(compared[size])
                voters, class_distances = numbers[nearest(comparison.distances, k)], np.full(len(self.classes_), np.inf)
                np.minimum.at(class_distances, numbers, comparison.distances)
                winner, votes = int(vote(voters[None])[0]), np.bincount(voters, minlength=len(self.classes_))
                if comparison.held is not None and comparison.held[winner]:
                    warnings.warn(_HELD, ScaleWarning, stacklevel=2)
                yield Verdict(winner, votes, class_distances, comparison, self._matchers[size])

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
            positions.append(verdict.ranking(count))
            distances.append(verdict.comparison.distances[positions[-1]])
        return np.reshape(distances, (-1, count)), np.array(positions, np.intp).reshape(-1, count)

    def segment(self, image: ImageLike, window: int = 48) -> Array:
        """Classify the windows around each pixel: the image's shape, indices into `classes_`, −1 outside the mask."""
        return self.texture_map(image, window).labels

    def texture_map(self, image: ImageLike, window: int = 48) -> TextureMap:
        """`segment`'s labels with the evidence for them.

        The window is rounded to a multiple of 6 pixels. References of known pixel size are brought to the image's.
        """
        check_is_fitted(self)
        sample = as_sample(image)
        size = sample.known_pixel_size
        with sample.named_in_errors():
            pixels = sample.load()
            self.matcher_.check_alike(sample, pixels.depth)
        return replace(self.segmenter(window, size).map(pixels), pixel_size=size)

    def segmenter(self, window: int, pixel_size: float | None = None) -> Segmenter:
        references = [reference.at_pixel_size(pixel_size) for reference in self._references]
        settings, numbers = replace(self.settings_, k=1), self._numbers

        def build() -> Segmenter:
            fitted = replace(settings, descriptor=settings.descriptor.fit(references))
            return Segmenter.from_references(fitted, references, numbers, window)

        return cached(lambda: (settings, window, numbers.tobytes(), *(own.key for own in references)), build)


def _neighbor_count(k: int, references: int) -> int:
    if whole_in("k", k, 1, 2**31) > references:
        raise ValueError(f"k is {k}, but there are only {references} references. Lower k or add references.")
    return int(k)
