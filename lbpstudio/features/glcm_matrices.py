"""Matrices from pixels: counting the pairs of each object, in any number of dimensions.

Offsets come as matrices × offsets × axes. The offsets of one matrix are merged, and the matrices' features averaged.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from lbpstudio.features import glcm_formulas as formulas
from lbpstudio.features.glcm_formulas import LARGEST, PAIRS, SQUARES, Summary
from lbpstudio.features.glcm_names import EVERYTHING, FEATURES
from lbpstudio.features.grey_levels import LEVEL_BITS, LEVEL_MASK, LevelImage
from lbpstudio.features.objects import Objects
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel
from lbpstudio.runtime.tasks import parallel_map

_at = np.uint64


def mean_features(image: LevelImage, objects: Objects, offsets: Array) -> tuple[Array, Array]:
    """For each object: its features, averaged over the matrices that hold a pair, and how many of these there are."""
    sums, counts = np.zeros((len(objects), len(FEATURES))), np.zeros(len(objects), np.int64)
    # A symmetric matrix is the same for opposite offsets. One that is longer than the image pairs nothing.
    steps = np.abs(offsets @ image.strides) * (np.abs(offsets) < objects.shape).all(axis=-1)

    def describe(batch: tuple[int, int]) -> None:
        span = max(int(image.spans[slice(*batch)].max()), 1)
        bits = (span - 1).bit_length()
        matrix, used = np.zeros(span << bits, np.int64), np.empty(span * (span + 1) // 2 + 1, np.int64)
        runs, scales = (image.starts, objects.lengths, objects.edges), (image.spans, image.lowest, image.totals)
        _describe(image.codes, *runs, *scales, *batch, steps, bits, matrix, used, Summary.empty(span), sums, counts)

    parallel_map(describe, objects.batches())
    return sums / np.maximum(counts, 1)[:, None], counts


def mean_over_slices(image: LevelImage, objects: Objects, offsets: Array) -> tuple[Array, Array]:
    """As `mean_features`, but each slice of an object has matrices of its own, on the whole object's levels."""
    slices = objects.starts // (objects.shape[1] * objects.shape[2])
    firsts = np.flatnonzero(np.diff(objects.owners * objects.shape[0] + slices, prepend=-1))
    owners = objects.owners[firsts]
    parts = replace(objects, labels=owners, edges=np.append(firsts, len(slices)))
    levels = image._replace(lowest=image.lowest[owners], spans=image.spans[owners], totals=image.totals[owners])
    means, counts = mean_features(levels, parts, offsets)
    starts = np.searchsorted(owners, np.arange(len(objects)))
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(means * counts[:, None], starts) / np.maximum(totals, 1)[:, None], totals


@inline
def are_a_pair(code: Any, other: Any) -> Any:
    """Whether both pixels count, and belong to one object."""
    return (code != 0) & ((code ^ other) >> LEVEL_BITS == 0)


@inline
def levels_of(code: Any, other: Any) -> tuple[Any, Any]:
    return min(code, other) & LEVEL_MASK, max(code, other) & LEVEL_MASK


@inline
def _count_run(codes: Array, start: int, stop: int, step: int, bits: int, matrix: Array, used: Array, n: int) -> int:
    """Add to the matrix's upper half, and list the cells that come into use after the first `n`."""
    for i in range(start, stop):
        code, other = np.int64(codes[_at(i)]), np.int64(codes[_at(i + step)])
        if are_a_pair(code, other):
            low, high = levels_of(code, other)
            cell = _at(low << bits | high)
            before = matrix[cell]
            matrix[cell], used[_at(n)] = before + 1, cell
            n += before == 0
    return n


@inline
def _summarize(bits: int, matrix: Array, used: Array, n: int, summary: Summary) -> None:
    """This also empties the matrix."""
    total, squares, largest, terms = 0, 0, 0, 0.0
    for i in range(n):
        cell = used[_at(i)]
        low, high, pairs = cell >> bits, cell & ((1 << bits) - 1), matrix[_at(cell)]
        matrix[_at(cell)], on_diagonal = 0, np.int64(low == high)
        formulas.add_pairs(summary, low, high, pairs, EVERYTHING)
        more_squares, more_terms = formulas.change_cell(on_diagonal, 0, pairs)
        total, squares, terms = total + pairs, squares + more_squares, terms + more_terms
        largest = max(largest, pairs << on_diagonal)
    summary.totals[PAIRS], summary.totals[SQUARES], summary.totals[LARGEST] = total, squares, largest
    summary.terms[0] = terms


@kernel
def _describe(
    codes: Array,
    starts: Array,
    lengths: Array,
    edges: Array,
    spans: Array,
    lowest: Array,
    totals: Array,
    first: int,
    stop: int,
    steps: Array,
    bits: int,
    matrix: Array,
    used: Array,
    summary: Summary,
    sums: Array,
    counts: Array,
) -> None:
    for number in range(first, stop):
        for merged in steps:
            n = 0
            for step in merged:
                for run in range(edges[number], edges[number + 1] if step else 0):
                    n = _count_run(codes, starts[run], starts[run] + lengths[run], step, bits, matrix, used, n)
            if n:
                formulas.clear(summary, spans[number])
                _summarize(bits, matrix, used, n, summary)
                formulas.evaluate(summary, spans[number], lowest[number], totals[number], EVERYTHING)
                for feature in range(len(summary.features)):
                    sums[number, feature] += summary.features[feature]
                counts[number] += 1
