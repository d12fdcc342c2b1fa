"""Features from matrices: the IBSI's 25, from the few sums of a symmetric matrix that they depend on.

A matrix is summarized cell by cell, so its cost follows the cells in use, and a sliding window changes only those that
it touches. Nothing here knows of pixels, directions or dimensions.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.features.glcm_names import CELLS, DIFFERENCES, FEATURES, SUMS
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline

PAIRS, SQUARES, LARGEST = range(3)  # positions in Summary.totals

_TABLED = 4096
_N_LOG_N = np.arange(_TABLED) * np.log2(np.arange(_TABLED).clip(1))
_at = np.uint64


class Summary(NamedTuple):
    """Of a matrix in which each pair of pixels is counted in both orders. Levels count from 0."""

    levels: Array  # the sum of each row
    sums: Array  # how many pairs have each sum of levels
    differences: Array  # and each absolute difference
    totals: Array  # the pairs, the sum of the squared cells, and the largest cell
    terms: Array  # one value: n·log₂ n, summed over the cells
    features: Array  # where `evaluate` writes

    @classmethod
    def empty(cls, span: int) -> "Summary":
        levels, sums, differences, totals = (np.zeros(length, np.int64) for length in (span, 2 * span, span, 3))
        return cls(levels, sums, differences, totals, np.zeros(1), np.zeros(len(FEATURES)))


@inline
def n_log_n(count: Any) -> Any:
    return _N_LOG_N[_at(count)] if count < _TABLED else count * math.log2(count)


@inline
def add_pairs(summary: Summary, low: Any, high: Any, pairs: Any, needs: int) -> None:
    """Record pairs of two levels, or take them out. For CELLS, call `change_cell` too."""
    if needs & DIFFERENCES:
        summary.differences[_at(high - low)] += pairs
    if needs & SUMS:
        summary.sums[_at(high + low)] += pairs
    if needs & CELLS:
        summary.levels[_at(low)] += pairs
        summary.levels[_at(high)] += pairs


@inline
def change_cell(on_diagonal: Any, before: Any, after: Any) -> tuple[Any, Any]:
    """What a change in the pairs of two levels adds to SQUARES and to `terms`.

    A pair counts twice in one cell of the diagonal, or else once in each of two cells.
    """
    old, new, cells = before << on_diagonal, after << on_diagonal, 2 - on_diagonal
    return cells * (new * new - old * old), cells * (n_log_n(new) - n_log_n(old))


@inline
def clear(summary: Summary, span: int) -> None:
    for level in range(span):
        summary.levels[level] = summary.differences[level] = 0
        summary.sums[2 * level] = summary.sums[2 * level + 1] = 0
    for position in range(len(summary.totals)):
        summary.totals[position] = 0
    summary.terms[0] = 0


@inline
def _entropy(counts: Array, length: int, total: Any) -> Any:
    terms = 0.0
    for i in range(length):
        terms += n_log_n(counts[_at(i)])
    return (n_log_n(total) - terms) / total


@inline
def _of_differences(summary: Summary, span: int, total_levels: float) -> None:
    pairs, out = summary.totals[PAIRS], summary.features
    first, second, inverse, normalized, moment, normalized_moment, inverse_square = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for difference in range(span):
        count, square = summary.differences[_at(difference)], difference * difference
        if count:
            first, second = first + count * difference, second + count * square
            inverse += count / (1 + difference)
            normalized += count * total_levels / (total_levels + difference)
            moment += count / (1 + square)
            normalized_moment += count * total_levels**2 / (total_levels**2 + square)
            inverse_square += count / square if square else 0.0
    mean = first / pairs
    out[4], out[5] = mean, max(second / pairs - mean * mean, 0.0)
    out[6], out[11], out[12] = _entropy(summary.differences, span, pairs), second / pairs, mean
    out[13], out[14], out[15] = inverse / pairs, normalized / pairs, moment / pairs
    out[16], out[17] = normalized_moment / pairs, inverse_square / pairs


@inline
def _of_sums(summary: Summary, span: int, lowest: float) -> None:
    """After `_of_differences`, if the features that need both are wanted."""
    pairs, out = summary.totals[PAIRS], summary.features
    first, second, third, fourth = 0, 0.0, 0.0, 0.0
    for total in range(2 * span - 1):
        first += total * summary.sums[_at(total)]
    mean = first / pairs
    for total in range(2 * span - 1):
        deviation = total - mean
        term = summary.sums[_at(total)] * deviation * deviation
        second, third, fourth = second + term, third + term * deviation, fourth + term * deviation * deviation
    average, tendency, contrast = mean / 2 + lowest, second / pairs, out[11]
    # The variances of i + j and of i − j are 2σ² + 2·covariance and 2σ² − 2·covariance.
    variance, covariance = (tendency + contrast) / 4, (tendency - contrast) / 4
    out[1], out[2] = average, variance
    out[7], out[8], out[9] = 2 * average, tendency, _entropy(summary.sums, 2 * span - 1, pairs)
    out[18], out[19] = covariance / variance if variance else 1.0, covariance + average * average
    out[20], out[21], out[22] = tendency, third / pairs, fourth / pairs


@inline
def _of_cells(summary: Summary, span: int) -> None:
    total, out = 2 * summary.totals[PAIRS], summary.features
    marginal = _entropy(summary.levels, span, total)
    joint = (n_log_n(total) - summary.terms[0]) / total if marginal else 0.0
    shared = max(2 * marginal - joint, 0.0)  # Haralick's HXY1 and HXY2 both equal twice the marginal entropy
    out[0], out[3], out[10] = summary.totals[LARGEST] / total, joint, summary.totals[SQUARES] / total / total
    out[23], out[24] = -shared / marginal if shared else 0.0, math.sqrt(1 - math.exp(-2 * shared))


@inline
def evaluate(summary: Summary, span: int, lowest: float, total_levels: float, needs: int) -> None:
    """Write the features of a matrix with at least one pair, in the order of FEATURES. Level 0 stands for `lowest`."""
    if needs & DIFFERENCES:
        _of_differences(summary, span, total_levels)
    if needs & SUMS:
        _of_sums(summary, span, lowest)
    if needs & CELLS:
        _of_cells(summary, span)
