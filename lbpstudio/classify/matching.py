"""Measuring how far queries are from each reference, with every image described at the same radius."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from lbpstudio.classify.distances import ReferenceTable
from lbpstudio.classify.settings import Settings
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import remember
from lbpstudio.runtime.tasks import spread


class Described(NamedTuple):
    histograms: Array
    depth: str

    @property
    def nbytes(self) -> int:
        return self.histograms.nbytes


class Comparison(NamedTuple):
    """One query against all references."""

    distances: Array


class Matcher:
    """Holds the references' histograms. Subclasses cope with changes of scale."""

    def __init__(self, settings: Settings, references: list[Sample], class_numbers: Array) -> None:
        self.settings, self.class_numbers = settings, class_numbers
        self.descriptor = settings.descriptor.fit(references)
        self.depth: str | None = None
        self._fit(references)

    def _fit(self, references: list[Sample]) -> None:
        self._table = ReferenceTable(self._describe_plainly(references), self.settings.distance)

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        return [Comparison(row) for row in self._table.distances(self._describe_plainly(queries))]

    def _describe_plainly(self, samples: list[Sample]) -> Array:
        return np.array(self._describe(samples, self.descriptor, self.descriptor.describe))

    def _describe(self, samples: list[Sample], recipe: Hashable, compute: Callable[[Pixels], Array]) -> list[Array]:
        """`compute` on each sample. `recipe` must say all that the result depends on besides the pixels."""

        def describe(sample: Sample) -> Described:
            def afresh() -> Described:
                pixels = sample.load()
                return Described(compute(pixels), pixels.depth)

            with sample.named_in_errors():
                return remember(lambda: ("described", recipe, sample.key), afresh)

        described = spread(describe, samples)
        for sample, found in zip(samples, described, strict=True):
            self._check_depth(sample, found.depth)
        return [found.histograms for found in described]

    def _check_depth(self, sample: Sample, depth: str) -> None:
        self.depth = self.depth or depth
        if depth != self.depth and self.descriptor.depends_on_grey_units:
            raise ValueError(
                f"{sample.path or 'An image'} is {depth} but the first reference is {self.depth}, and this "
                "descriptor's threshold or contrast is in grey units. Turn on normalize, or use one bit depth."
            )
