"""Distances from query histograms to reference histograms."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of
from lbpstudio.runtime.jit import kernel
from lbpstudio.runtime.tasks import parallel_map

_LOG_FLOOR = 1e-9
_ROUGH = 1e-3
_REFERENCES_AT_ONCE = 64  # a block of them stays in cache while the queries pass
_QUERIES_AT_ONCE = 128
_ABSOLUTE, _SQUARED, _CHI2, _PRODUCT = range(4)


def _same(values: Array) -> Array:
    return values


def _surprise(histograms: Array) -> Array:
    return np.asarray(-np.log(histograms + _LOG_FLOOR))


def _running_sums(histograms: Array) -> Array:
    return np.cumsum(histograms, axis=1)


class _Recipe(NamedTuple):
    """Every distance is a sum of one of four terms, over histograms that may be transformed first."""

    term: int
    query: Callable[[Array], Array] = _same
    reference: Callable[[Array], Array] = _same
    finish: Callable[[Array], Array] = _same


# For histograms that sum to 1, the forms of intersection and hellinger below equal the textbook's, and they give
# exactly 0 for equal histograms.
_RECIPES = {
    "chi2": _Recipe(_CHI2),
    "hellinger": _Recipe(_SQUARED, np.sqrt, np.sqrt, lambda total: np.sqrt(total / 2)),
    "intersection": _Recipe(_ABSOLUTE, finish=lambda total: total / 2),
    "cityblock": _Recipe(_ABSOLUTE),
    "euclidean": _Recipe(_SQUARED, finish=np.sqrt),
    "log-likelihood": _Recipe(_PRODUCT, reference=_surprise),
    "kl": _Recipe(_PRODUCT, query=_surprise),
    "ordinal": _Recipe(_ABSOLUTE, _running_sums, _running_sums),
}


class ReferenceTable:
    """Reference histograms, laid out for one distance."""

    def __init__(self, histograms: Array, distance: str) -> None:
        one_of("distance", distance, _RECIPES)
        self.distance, self.nbytes = distance, histograms.nbytes
        self.count, self.bins = histograms.shape
        prepared = _RECIPES[distance].reference(histograms)
        # Transposed, so that the kernel's inner loop runs over references and needs no reordered sum to vectorize.
        starts = range(0, self.count, _REFERENCES_AT_ONCE)
        self._blocks = [prepared[start : start + _REFERENCES_AT_ONCE].T.copy() for start in starts]
        # Summed in the kernel's order, so that a histogram's divergence from itself is exactly 0.
        self._entropy = _running_sums(histograms * _surprise(histograms))[:, -1] if distance == "kl" else 0.0

    def distances(self, queries: Array) -> Array:
        """queries × references."""
        if queries.shape[1] != self.bins:
            raise ValueError(f"Histograms of {queries.shape[1]} and {self.bins} bins cannot be compared.")
        recipe = _RECIPES[self.distance]
        if recipe.term in (_SQUARED, _PRODUCT) and min(len(queries), self.count // 16) >= _REFERENCES_AT_ONCE:
            rough = self.rough_distances(queries)
            for block in np.unique(np.nonzero(rough < _ROUGH)[1] // _REFERENCES_AT_ONCE).tolist():
                columns = slice(block * _REFERENCES_AT_ONCE, (block + 1) * _REFERENCES_AT_ONCE)
                rows = np.flatnonzero((rough[:, columns] < _ROUGH).any(axis=1))
                rough[rows, columns] = self._exact(queries[rows], [block])[:, columns]
            return rough
        return self._exact(queries, range(len(self._blocks)))

    def _exact(self, queries: Array, blocks: Sequence[int]) -> Array:
        recipe, totals = _RECIPES[self.distance], np.zeros((len(queries), self.count))

        def fill(first: int) -> None:
            rows = slice(first, first + _QUERIES_AT_ONCE)
            prepared = np.require(recipe.query(queries[rows]), np.float64, ["C", "W"])
            for position in blocks:
                _add_terms(recipe.term, prepared, self._blocks[position], position * _REFERENCES_AT_ONCE, totals[rows])

        parallel_map(fill, range(0, len(queries), _QUERIES_AT_ONCE))
        return recipe.finish(np.maximum(totals - self._entropy, 0))

    @cached_property
    def _matrix(self) -> Array:
        return np.hstack(self._blocks)

    def rough_distances(self, queries: Array) -> Array:
        """By a matrix product where the distance allows one, in the queries' precision. Small ones lose digits."""
        recipe = _RECIPES[self.distance]
        if recipe.term not in (_SQUARED, _PRODUCT):
            return self.distances(queries)
        prepared, references = recipe.query(queries), self._matrix.astype(queries.dtype, copy=False)
        totals = prepared @ references
        if recipe.term == _SQUARED:
            totals = (
                np.einsum("ij,ij->i", prepared, prepared)[:, None]
                - 2 * totals
                + np.einsum("ij,ij->j", references, references)
            )
        return recipe.finish(np.maximum(totals - self._entropy, 0))


def distances(queries: ArrayLike, references: ArrayLike, distance: str = "chi2") -> Array:
    """The matrix queries × references. Each is one histogram or one a row, and each histogram sums to 1."""
    left, right = (np.atleast_2d(np.asarray(rows, np.float64)) for rows in (queries, references))
    if not all(rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1) for rows in (left, right)):
        raise ValueError("A histogram must be non-negative and sum to 1. Divide counts by their sum.")
    return ReferenceTable(right, distance).distances(left)


@kernel
def _add_terms(term: int, queries: Array, references: Array, first: int, totals: Array) -> None:
    for query in range(len(queries)):
        total = totals[query, first : first + references.shape[1]]
        for position in range(len(references)):
            a, row = queries[query, position], references[position]
            if term == _ABSOLUTE:
                for i in range(len(total)):
                    total[i] += abs(a - row[i])
            elif term == _SQUARED:
                for i in range(len(total)):
                    total[i] += (a - row[i]) * (a - row[i])
            elif term == _PRODUCT:
                for i in range(len(total)):
                    total[i] += a * row[i]
            elif a == 0:
                for i in range(len(total)):
                    total[i] += row[i]
            else:
                for i in range(len(total)):
                    total[i] += (a - row[i]) * (a - row[i]) / (a + row[i])
