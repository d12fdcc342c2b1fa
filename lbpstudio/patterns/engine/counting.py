"""The loops that bin, join, average and count a tile's values."""

from typing import NamedTuple

import numpy as np

from lbpstudio.patterns.engine.kernels import CHUNK, WIDTH
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import kernel
from lbpstudio.runtime.lanes import convert, load, raw_bits, store, where

COPIES = 4  # neighboring pixels often share a bin; separate tallies keep their increments from waiting on each other
_at = np.uint64


class Grid(NamedTuple):
    """Where a tile's centers lie among its flat values. A layer is one image of a stack."""

    layers: int
    layer_stride: int
    rows: int
    stride: int
    columns: int


@kernel
def join(keys: Array, labels: Array, bins: int, out: Array) -> None:
    """Append `labels` to the joint index `keys` as its last axis."""
    for i in range(len(out)):
        out[i] = keys[i] * np.uint32(bins) + labels[i]


@kernel
def count(keys: Array, stride: int, counted: Array, first: int, tallies: Array) -> None:
    """Tally the pixels where `counted` is set, from bin `first` on. `tallies` has COPIES rows, or one."""
    rows, columns = counted.shape
    last_copy = len(tallies) - 1
    for row in range(rows):
        for column in range(columns):
            tallies[column & last_copy, _at(first + keys[_at(row * stride + column)])] += counted[row, column]


@kernel
def count_all(keys: Array, grid: Grid, first: int, tallies: Array) -> None:
    """`tallies` has COPIES rows for each layer, or one."""
    copies, columns = len(tallies) // grid.layers, grid.columns
    for layer in range(grid.layers):
        counts = tallies[layer * copies :, first:]
        for row in range(grid.rows):
            line = keys[layer * grid.layer_stride + row * grid.stride :]
            for group in range(columns // COPIES):
                for copy in range(COPIES):
                    counts[_at(copy & copies - 1), _at(line[_at(COPIES * group + copy)])] += 1
            for column in range(columns - columns % COPIES, columns):
                counts[0, _at(line[_at(column)])] += 1


@kernel
def mean_of(values: Array, grid: Grid, counted: Array, count: int, sums: Array, means: Array) -> None:
    """The mean of each layer's counted values. Summing differences from the first keeps that of equal values exact.

    `sums` is scratch for each column: a sum along a row would not vectorize without reordering it.
    """
    columns, first = grid.columns, 0
    while first < counted.size - 1 and not counted[first // columns, first % columns]:
        first += 1
    for layer in range(grid.layers):
        plane = values[layer * grid.layer_stride :]
        pivot, total = plane[first // columns * grid.stride + first % columns], 0.0
        for column in range(columns):
            sums[column] = 0
        for row in range(grid.rows):
            for column in range(columns):
                sums[column] += (plane[_at(row * grid.stride + column)] - pivot) * counted[row, column]
        for column in range(columns):
            total += sums[column]
        means[layer] = pivot + total / max(count, 1)


@kernel
def count_edges_reached(values: Array, edges: Array, labels: Array) -> None:
    """What `digitize` gives, and quicker for few edges."""
    for start in range(0, len(labels), WIDTH):
        value = load(values, start)
        reached = raw_bits(convert(0, value))
        for edge in range(len(edges) - 1):
            reached = where(value >= edges[_at(edge)], reached + 1, reached)
        store(labels, start, reached)


@kernel
def digitize(values: Array, edges: Array, labels: Array) -> None:
    """The number of edges at or below each value, by bisection. `edges` is padded to a power of two with NaN."""
    for start in range(0, len(labels), CHUNK):
        for i in range(CHUNK):
            labels[_at(start + i)] = 0
        step = np.uint32(len(edges) // 2)
        while step:
            for i in range(CHUNK):
                label = labels[_at(start + i)]
                reached = edges[np.uint32(label + step - np.uint32(1))] <= values[_at(start + i)]
                labels[_at(start + i)] = label + step * np.uint32(reached)
            step = np.uint32(step // 2)
