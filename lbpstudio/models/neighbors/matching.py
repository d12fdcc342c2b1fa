"""Queries against the references' features: the distance to each reference, and each class's score."""

from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from lbpstudio.features.color import WithColor
from lbpstudio.features.extractor import cached_features, check_table_size, describe_in_batches
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.augmented import QUERY_COPIES, REFERENCE_COPIES, Copies, Copy, describe_copies
from lbpstudio.models.neighbors.distances import ReferenceTable
from lbpstudio.models.neighbors.voting import vote_scores
from lbpstudio.models.neighbors.whitening import CosineTable, WhitenedTable
from lbpstudio.models.rules import Rule, fit_rule
from lbpstudio.models.settings import Settings
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import is_caching
from lbpstudio.runtime.tasks import parallel_map


class Comparison(NamedTuple):
    """One query against all references."""

    distances: Array  # to each reference
    matcher: "Matcher"  # for a grey query of a color model, the one without color
    strangeness: Array  # how unlike each reference it is
    scores: Array | None = None  # a trained rule's, for each class
    radii: Array | None = None  # adaptive: the query's radius for each class, at its estimated scale
    held: Array | None = None  # adaptive: for each class, whether a radius did not fit and was held at the limit
    zooms: Array | None = None  # with copies: how much larger the query's texture is than each reference's

    def class_scores(self, k: int) -> Array:
        return vote_scores(self.distances, self.matcher.class_numbers, k) if self.scores is None else self.scores


def make_table(histograms: Array, class_numbers: Array, distance: str) -> ReferenceTable | WhitenedTable:
    histograms = histograms.astype(np.float64, copy=False)
    return WhitenedTable(histograms, class_numbers) if distance == "learned" else ReferenceTable(histograms, distance)


class Matcher:
    """The references' features: a row for each copy of each reference, starting with the image itself."""

    def __init__(self, settings: Settings, class_numbers: Array, rows: Array, owners: Array, octaves: Array) -> None:
        """`owners` gives each row's reference and `octaves` its zoom. The settings' descriptor is fitted."""
        self.settings, self.class_numbers = settings, class_numbers
        self.rows, self.owners, self.octaves = rows, owners, octaves
        self.starts = np.searchsorted(owners, np.arange(len(class_numbers)))
        self.notes: list[str] = []  # doubts about the references
        self.rule: Rule | None = None
        self._table: ReferenceTable | CosineTable | None = None

    @classmethod
    def fit(cls, settings: Settings, references: list[Sample], class_numbers: Array, classes: Array) -> Self:
        from lbpstudio.models.neighbors.varied import describe_views, views_for

        extractor, views = settings.extractor, views_for(len(references))
        copies = REFERENCE_COPIES if settings.scale == "augmented" else (Copy(),)
        count = len(views) + 1 if settings.scale == "varied" else len(copies)
        check_table_size(extractor, len(references) * count * len(references[0].channels))

        def describe(sample: Sample) -> Copies:
            if settings.scale == "varied":
                return describe_views(extractor, sample, views)
            return describe_copies(extractor, sample, copies)

        described, notes = parallel_map(describe, references), []
        rows = [one.rows for one in described]
        if isinstance(extractor, WithColor) and (grey := sum(row.shape[1] != extractor.length for row in rows)):
            rows, settings = [_grey_part(extractor, row) for row in rows], replace(settings, color=None)
            if grey < len(rows):
                notes.append(f"Color is not used, since {grey:,} of the {len(rows):,} references have none.")
        owners = np.repeat(np.arange(len(references)), list(map(len, rows)))
        matcher = cls(
            settings, class_numbers, np.concatenate(rows), owners, np.concatenate([c.octaves for c in described])
        )
        matcher.notes = notes
        return matcher

    def train(self) -> Self:
        """Fit the rule, unless one was restored from a file, and lay out the references for the distance."""
        from lbpstudio.models.subspaces import SubspaceRule

        settings, numbers, points = self.settings, self.class_numbers[self.owners], None
        if self.rule is None and not settings.votes and settings.rule == "auto":
            self.rule, points = SubspaceRule.fit(self.rows, self.owners, numbers)
        elif self.rule is None and not settings.votes:
            self.rule = fit_rule(settings.rule, self.rows, numbers)
        if isinstance(self.rule, SubspaceRule):
            self._table = CosineTable(self.rule.embed, self.rule.embed(self.rows)[0] if points is None else points)
        else:
            self._table = make_table(self.rows, numbers, settings.distance)
        return self

    @property
    def nbytes(self) -> int:
        return 2 * self.rows.nbytes + sum(
            getattr(value, "nbytes", 0) for value in getattr(self.rule, "__dict__", {}).values()
        )

    @property
    def uses_color(self) -> bool:
        return isinstance(self.settings.extractor, WithColor)

    @cached_property
    def without_color(self) -> "Matcher":
        """It answers the grey queries of a color model. It is trained when it is first used."""
        extractor = self.settings.extractor
        assert isinstance(extractor, WithColor)
        rows = _grey_part(extractor, self.rows)
        return Matcher(replace(self.settings, color=None), self.class_numbers, rows, self.owners, self.octaves)

    def of_references(self, chosen: Array) -> "Matcher":
        """The same for some of the references, with their classes numbered anew."""
        kept, numbers = chosen[self.owners], np.unique(self.class_numbers[chosen], return_inverse=True)[1]
        owners = (np.cumsum(chosen) - 1)[self.owners[kept]]
        return Matcher(self.settings, numbers, self.rows[kept], owners, self.octaves[kept])

    def compare(self, queries: list[Sample]) -> list[Comparison]:
        from lbpstudio.models.neighbors.varied import describe_query

        settings, extractor = self.settings, self.settings.extractor

        def describe(query: Sample) -> Copies:
            if settings.scale == "varied":
                return describe_query(extractor, settings.descriptor, query)
            return describe_copies(extractor, query, QUERY_COPIES if settings.scale == "augmented" else (Copy(),))

        if settings.scale == "fixed" and not extractor.needs_color and not is_caching():
            rows = describe_in_batches(
                extractor, queries, lambda query: query.load(extractor.margin), partial(cached_features, extractor)
            )
            described = [Copies(row[None], np.zeros(1)) for row in rows]
        else:
            described = parallel_map(describe, queries)
        grey = [self.uses_color and query.rows.shape[1] != extractor.length for query in described]
        answers = {
            is_grey: iter(
                (self.without_color if is_grey else self).compare_features(
                    [query for query, kind in zip(described, grey, strict=True) if kind == is_grey]
                )
            )
            for is_grey in set(grey)
        }
        return [next(answers[is_grey]) for is_grey in grey]

    def compare_features(self, queries: list[Copies]) -> list[Comparison]:
        if self._table is None:
            return self.train().compare_features(queries)
        rows = np.concatenate([query.rows for query in queries])
        if isinstance(self._table, CosineTable):
            distances, lengths = self._table.distances_and_lengths(rows)
        else:
            distances, lengths = self._table.distances(rows), np.ones(len(rows))
        scores = None if self.rule is None else self.rule.scores(rows)
        comparisons, first = [], 0
        for query in queries:
            copies = slice(first, first + len(query.rows))
            nearest, zooms = distances[first], None
            if self.settings.scale in ("augmented", "varied"):
                nearest, zooms = self._best_copies(distances[copies], query.octaves)
            # Varied copies reach so far that other textures lie among them, so only the references themselves count.
            # A cosine also hides how far out a query lies, which is all that tells it from a single class.
            strangeness = distances[first, self.starts] if self.settings.scale == "varied" else nearest
            best = None if scores is None else scores[copies].max(axis=0)
            comparisons.append(Comparison(nearest, self, strangeness * np.sqrt(lengths[first]), best, zooms=zooms))
            first = copies.stop
        return comparisons

    def _best_copies(self, distances: Array, query_octaves: Array) -> tuple[Array, Array]:
        """From the query's copies × the rows to each reference's nearest copy and the zoom that it tells."""
        by_row = distances.min(axis=0)
        nearest = np.minimum.reduceat(by_row, self.starts)
        tied = np.flatnonzero(by_row == nearest[self.owners])
        best = tied[np.searchsorted(tied, self.starts)]
        return nearest, 2 ** (self.octaves[best] - query_octaves[distances[:, best].argmin(axis=0)])


def _grey_part(extractor: WithColor, rows: Array) -> Array:
    return rows[:, : extractor.left.length] / extractor.share if rows.shape[1] == extractor.length else rows
