"""Measuring how far queries are from each reference, with every image described at the same radius."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.whitening import WhitenedTable
from lbpstudio.models.novelty import unlike_limit
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

Features = TypeVar("Features")

_PROBES = 128  # references whose distances to the others say what is usual


class Comparison(NamedTuple):
    """One query against all references."""

    distances: Array  # to each reference
    radii: Array | None = None  # adaptive: the query's radius for each class, at its estimated scale
    held: Array | None = None  # adaptive: for each class, whether a radius did not fit and was held at the limit
    zooms: Array | None = None  # augmented: how much larger the query's texture is than each reference's


def make_table(histograms: Array, class_numbers: Array, distance: str) -> ReferenceTable | WhitenedTable:
    return WhitenedTable(histograms, class_numbers) if distance == "learned" else ReferenceTable(histograms, distance)


class Matcher:
    """Holds the references' histograms. Subclasses cope with changes of scale."""

    rows_per_reference = 1
    context = 0  # the pixels that a region needs around it, if more than the descriptor's margin

    def __init__(self, settings: Settings, references: list[Sample], class_numbers: Array, classes: Array) -> None:
        self.settings, self.class_numbers, self.classes = settings, class_numbers, classes
        self.references = references
        self.descriptor = self._prepare().descriptor.fit(references)
        self.notes: list[str] = []  # doubts about the references
        self.depth: str | None = None
        self._channels = len(references[0].channels)
        self.descriptor.plan.check_table(len(references) * self.rows_per_reference * self._channels)
        self._tables = self._fit(references)

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for table in self._tables)

    @cached_property
    def unlike_limit(self) -> float:
        probes = evenly_spaced(len(self.references), _PROBES)
        distances = np.array([found.distances for found in self.compare([self.references[n] for n in probes])])
        distances[np.arange(len(probes)), probes] = np.inf
        own = self.class_numbers[probes, None] == self.class_numbers
        return unlike_limit(*(distances.min(axis=1, where=where, initial=np.inf) for where in (own, ~own)))

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        return [Comparison(row) for row in self._tables[0].distances(self.histograms(queries))]

    def _prepare(self) -> Settings:
        """The settings as this matcher uses them."""
        return self.settings

    def _fit(self, references: list[Sample]) -> list[ReferenceTable | WhitenedTable]:
        return [make_table(self.histograms(references), self.class_numbers, self.settings.distance)]

    def histograms(self, samples: list[Sample]) -> Array:
        return np.array(self._describe(samples, self.descriptor, self.descriptor.describe))

    def _describe(
        self, samples: list[Sample], recipe: Hashable, compute: Callable[[Pixels], Features]
    ) -> list[Features]:
        """`compute` on each sample. `recipe` must say all that the result depends on besides the pixels."""
        return self._describe_each([(sample, recipe, compute) for sample in samples])

    def _describe_each(self, jobs: Sequence[tuple[Sample, Hashable, Callable[[Pixels], Features]]]) -> list[Features]:
        context = max(self.context, self.descriptor.margin)
        described = parallel_map(lambda job: job[0].described(*job[1:], context), jobs)
        for (sample, _, _), found in zip(jobs, described, strict=True):
            self.check_alike(sample, found.depth)
        return [found.features for found in described]

    def check_alike(self, sample: Sample, depth: str) -> None:
        if len(sample.channels) != self._channels:
            raise ValueError(
                f"{sample.path or 'An image'} has {len(sample.channels)} channels chosen, but the first reference has "
                f"{self._channels}. Choose the same for all."
            )
        self.depth = self.depth or depth
        if depth != self.depth and self.descriptor.depends_on_grey_units:
            raise ValueError(
                f"{sample.path or 'An image'} is {depth} but the first reference is {self.depth}, and this "
                "descriptor's threshold or contrast is in grey units. Turn on normalize, or use one bit depth."
            )
