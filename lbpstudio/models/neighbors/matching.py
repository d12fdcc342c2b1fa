"""The distances from queries to each reference, with every image described at the same radius."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lbpstudio.features.extractor import check_table_size
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.augmented import QUERY_COPIES, REFERENCE_COPIES, Copies, Copy, describe_copies
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.whitening import WhitenedTable
from lbpstudio.models.novelty import unlike_limit
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.tasks import parallel_map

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
    """The references' features: a row for each copy of each reference, starting with the image itself."""

    def __init__(self, settings: Settings, class_numbers: Array, rows: Array, owners: Array, octaves: Array) -> None:
        """`owners` gives each row's reference and `octaves` its zoom. The settings' descriptor is fitted."""
        self.settings, self.class_numbers = settings, class_numbers
        self.rows, self.owners, self.octaves = rows, owners, octaves
        self.starts = np.searchsorted(owners, np.arange(len(class_numbers)))
        self.notes: list[str] = []  # doubts about the references

    @classmethod
    def fit(cls, settings: Settings, references: list[Sample], class_numbers: Array, classes: Array) -> Self:
        copies = REFERENCE_COPIES if settings.scale == "augmented" else (Copy(),)
        check_table_size(settings.descriptor, len(references) * len(copies) * len(references[0].channels))
        rows, octaves = zip(*_describe(settings, references, copies), strict=True)
        owners = np.repeat(np.arange(len(references)), list(map(len, rows)))
        return cls(settings, class_numbers, np.concatenate(rows), owners, np.concatenate(octaves))

    @property
    def nbytes(self) -> int:
        return 2 * self.rows.nbytes

    @cached_property
    def table(self) -> ReferenceTable | WhitenedTable:
        return make_table(self.rows, self.class_numbers[self.owners], self.settings.distance)

    @cached_property
    def unlike_limit(self) -> float:
        probes = evenly_spaced(len(self.class_numbers), _PROBES)
        distances = np.minimum.reduceat(self.table.distances(self.rows[self.starts[probes]]), self.starts, axis=1)
        distances[np.arange(len(probes)), probes] = np.inf
        same = self.class_numbers[probes, None] == self.class_numbers
        return unlike_limit(*(distances.min(axis=1, where=where, initial=np.inf) for where in (same, ~same)))

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        augmented = self.settings.scale == "augmented"
        described = _describe(self.settings, queries, QUERY_COPIES if augmented else (Copy(),))
        distances = self.table.distances(np.concatenate([copies.rows for copies in described]))
        if not augmented:
            return [Comparison(row) for row in distances]
        blocks = np.split(distances, np.cumsum([len(copies.rows) for copies in described])[:-1])
        return [self._best_copies(block, copies.octaves) for block, copies in zip(blocks, described, strict=True)]

    def _best_copies(self, distances: Array, query_octaves: Array) -> Comparison:
        """`distances` is the query's copies × the rows. A reference counts once, with its nearest copy."""
        by_row = distances.min(axis=0)
        nearest = np.minimum.reduceat(by_row, self.starts)
        tied = np.flatnonzero(by_row == nearest[self.owners])
        best = tied[np.searchsorted(tied, self.starts)]
        return Comparison(nearest, zooms=2 ** (self.octaves[best] - query_octaves[distances[:, best].argmin(axis=0)]))


def _describe(settings: Settings, samples: list[Sample], copies: tuple[Copy, ...]) -> list[Copies]:
    return parallel_map(lambda sample: describe_copies(settings.extractor, sample, copies), samples)
