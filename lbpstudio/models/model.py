"""A fitted model: what it accepts, its classes and its references' features. It holds arrays and never a path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.images.sample import Sample
from lbpstudio.models.exemplars import Exemplar, choose_exemplars
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher, at_base_radius
from lbpstudio.models.neighbors.matching import Comparison, Matcher
from lbpstudio.models.neighbors.voting import nearest, vote
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import whole_in

if TYPE_CHECKING:
    from lbpstudio.models.segmentation import Segmenter, TextureMap

_VALUES_AT_ONCE = 1 << 22  # bounds the queries' features and their block of the distance matrix
_SEGMENTERS_KEPT = 8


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
    def radius_held(self) -> bool:
        """Whether the winner's adaptive radius did not fit the image."""
        return self.comparison.held is not None and bool(self.comparison.held[self.winner])

    @property
    def unlike(self) -> bool:
        """Whether it is farther from every reference than their own distances make plausible."""
        return bool(self.class_distances.min() > self.matcher.unlike_limit)


@dataclass(eq=False)
class Model:
    settings: Settings  # with the descriptor fitted
    spec: InputSpec
    classes: Array
    matcher: Matcher
    exemplars: list[Exemplar]
    segmenters: "dict[tuple[int, float | None], Segmenter]" = field(default_factory=dict)  # by window and pixel size

    @classmethod
    def fit(cls, settings: Settings, references: Sequence[Sample], labels: Array, maps: bool = True) -> "Model":
        """Without `maps` it keeps no exemplars, and can only classify."""
        if not references:
            raise ValueError("There are no references. Give at least one image of each class.")
        check_neighbor_count(settings.k, len(references))
        classes, numbers = np.unique(labels, return_inverse=True)
        spec = InputSpec.of(references, settings.descriptor, labels)
        samples = list(map(spec.convert, references))
        fitted = replace(settings, descriptor=settings.descriptor.fit(samples))
        if settings.scale == "adaptive":
            based = replace(settings, descriptor=at_base_radius(settings).fit(samples))
            matcher: Matcher = AdaptiveMatcher.fit(based, samples, numbers, classes)
        else:
            matcher = Matcher.fit(fitted, samples, numbers, classes)
        exemplars = choose_exemplars(samples, numbers, fitted.descriptor.margin) if maps else []
        return cls(fitted, spec, classes, matcher, exemplars)

    @property
    def nbytes(self) -> int:
        return self.matcher.nbytes + sum(exemplar.pixels.nbytes for exemplar in self.exemplars)

    def explain(self, queries: Sequence[Sample], k: int | None = None) -> Iterator[Verdict]:
        numbers, count = self.matcher.class_numbers, len(self.classes)
        k = check_neighbor_count(k or self.settings.k, len(numbers))
        length = max(1, _VALUES_AT_ONCE // max(self.matcher.rows.shape))
        for first in range(0, len(queries), length):
            for comparison in self.matcher.compare(list(map(self.spec.convert, queries[first : first + length]))):
                voters, class_distances = numbers[nearest(comparison.distances, k)], np.full(count, np.inf)
                np.minimum.at(class_distances, numbers, comparison.distances)
                votes = np.bincount(voters, minlength=count)
                yield Verdict(int(vote(voters[None])[0]), votes, class_distances, comparison, self.matcher)

    @property
    def map_spec(self) -> InputSpec:
        """A map has the image's own pixels, so there the references are brought to the image's pixel size."""
        return replace(self.spec, pixel_size=None)

    def texture_map(self, sample: Sample, window: int) -> "TextureMap":
        size = sample.known_pixel_size
        with sample.named_in_errors():
            pixels = self.map_spec.convert(sample).load()
        return replace(self.segmenter(window, size).map(pixels), pixel_size=size)

    def segmenter(self, window: int, pixel_size: float | None = None) -> "Segmenter":
        from lbpstudio.models.segmentation import Segmenter

        key = window, pixel_size if self.spec.pixel_size else None
        segmenter = self.segmenters.get(key) or Segmenter.from_exemplars(self.settings, self.exemplars, *key)
        self.segmenters = dict([*self.segmenters.items()][-_SEGMENTERS_KEPT:]) | {key: segmenter}
        return segmenter


def check_neighbor_count(k: int, references: int) -> int:
    if whole_in("k", k, 1, 2**31) > references:
        raise ValueError(f"k is {k}, but there are only {references} references. Lower k or add references.")
    return int(k)
