"""The loops that filter a flattened tile. They fill out[first:stop] and may run on for less than a chunk."""

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel
from lbpstudio.runtime.lanes import Lanes, convert, greater, lesser, load, store, width

_STRETCH = 512
_at = np.uint64


@inline
def _term(plane: Array, position: int, taps: Array, step: int, tap: int) -> Lanes:
    """Taps that mirror each other share a product."""
    anchor, mirror = len(taps) // 2, len(taps) - 1 - tap
    values = load(plane, position + (tap - anchor) * step)
    return taps[_at(tap)] * (values if tap == mirror else values + load(plane, position + (mirror - anchor) * step))


@inline
def _weighted(plane: Array, position: int, taps: Array, step: int) -> Lanes:
    total, terms = convert(0, plane), (len(taps) + 1) // 2
    for pair in range(terms // 2):
        total += _term(plane, position, taps, step, 2 * pair) + _term(plane, position, taps, step, 2 * pair + 1)
    return total + _term(plane, position, taps, step, terms - 1) if terms % 2 else total


@kernel
def separable(
    plane: Array, taps: Array, divisor: float, stride: int, first: int, stop: int, across: Array, out: Array
) -> None:
    """The pass along the rows keeps just ahead of the pass down the columns, which then reads from the cache."""
    reach = len(taps) // 2 * stride
    ahead = first - reach
    for row in range(first, stop, _STRETCH):
        end = min(row + _STRETCH, stop)
        while ahead < end + reach:
            store(across, ahead, _weighted(plane, ahead, taps, 1))
            ahead += width(plane)
        for start in range(row, end, width(plane)):
            total = _weighted(across, start, taps, stride)
            store(out, start, total if divisor == 1.0 else total / divisor)


@inline
def run_network(rows: Array, network: Array, length: int) -> None:
    for step in range(len(network)):
        low, high = network[step, 0] * length, network[step, 1] * length
        for i in range(0, length, width(rows)):
            a, b = load(rows, low + i), load(rows, high + i)
            store(rows, low + i, lesser(a, b))
            store(rows, high + i, greater(a, b))


@kernel
def median_filter(plane: Array, window: Array, network: Array, rows: Array, first: int, stop: int, out: Array) -> None:
    length = rows.shape[1]
    for start in range(first, stop, length):
        for pixel in range(len(window)):
            for i in range(0, length, width(rows)):
                store(rows, pixel * length + i, load(plane, start + window[pixel] + i))
        run_network(rows, network, length)
        for i in range(0, length, width(rows)):
            store(out, start + i, load(rows, len(window) // 2 * length + i))
