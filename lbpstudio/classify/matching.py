"""Measuring how far queries are from each reference, with every image described at the same radius."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from lbpstudio.classify.distances import ReferenceTable
from lbpstudio.classify.settings import Settings
from lbpstudio.classify.whitening import WhitenedTable
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import remember
from lbpstudio.runtime.tasks import spread

Features = TypeVar("Features")


class Described(NamedTuple, Generic[Features]):
    features: Features
    depth: str

    @property
    def nbytes(self) -> int:
        return int(getattr(self.features, "nbytes", 0))


class Comparison(NamedTuple):
    """One query against all references."""

    distances: Array  # to each reference
    radii: Array | None = None  # adaptive: the query's radius for each class, at its estimated scale
    held: Array | None = None  # adaptive: for each class, whether a radius did not fit and was held at the limit
    zooms: Array | None = None  # augmented: how much larger the query's texture is than each reference's


class Matcher:
    """Holds the references' histograms. Subclasses cope with changes of scale."""

    rows_per_reference = 1

    def __init__(self, settings: Settings, references: list[Sample], class_numbers: Array, classes: Array) -> None:
        self.settings, self.class_numbers, self.classes = settings, class_numbers, classes
        self.descriptor = self._prepare().descriptor.fit(references)
        self.notes: list[str] = []  # doubts about the references
        self.depth: str | None = None
        self._tables = self._fit(references)

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self._tables)

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        return [Comparison(row) for row in self._tables[0].distances(self._histograms(queries))]

    def _prepare(self) -> Settings:
        """The settings as this matcher uses them."""
        return self.settings

    def _fit(self, references: list[Sample]) -> list[ReferenceTable | WhitenedTable]:
        return [self._table(self._histograms(references), self.class_numbers)]

    def _table(self, histograms: Array, class_numbers: Array) -> ReferenceTable | WhitenedTable:
        distance = self.settings.distance
        return (
            WhitenedTable(histograms, class_numbers) if distance == "learned" else ReferenceTable(histograms, distance)
        )

    def _histograms(self, samples: list[Sample]) -> Array:
        return np.array(self._describe(samples, self.descriptor, self.descriptor.describe))

    def _describe(
        self, samples: list[Sample], recipe: Hashable, compute: Callable[[Pixels], Features]
    ) -> list[Features]:
        """`compute` on each sample. `recipe` must say all that the result depends on besides the pixels."""
        return self._describe_each([(sample, recipe, compute) for sample in samples])

    def _describe_each(self, jobs: Sequence[tuple[Sample, Hashable, Callable[[Pixels], Features]]]) -> list[Features]:
        def describe(job: tuple[Sample, Hashable, Callable[[Pixels], Features]]) -> Described[Features]:
            sample, recipe, compute = job

            def afresh() -> Described[Features]:
                pixels = sample.load()
                return Described(compute(pixels), pixels.depth)

            with sample.named_in_errors():
                return remember(lambda: ("described", recipe, sample.key), afresh)

        described = spread(describe, jobs)
        for (sample, _, _), found in zip(jobs, described, strict=True):
            self._check_depth(sample, found.depth)
        return [found.features for found in described]

    def _check_depth(self, sample: Sample, depth: str) -> None:
        self.depth = self.depth or depth
        if depth != self.depth and self.descriptor.depends_on_grey_units:
            raise ValueError(
                f"{sample.path or 'An image'} is {depth} but the first reference is {self.depth}, and this "
                "descriptor's threshold or contrast is in grey units. Turn on normalize, or use one bit depth."
            )
