"""The loops that sample a tile: filters, the variants' comparisons and the contrast measures.

A tile is flattened, border and all, so a neighbor is the same offset from every pixel and each loop is one run over
shifted slices, which LLVM vectorizes. The run is cut into chunks that stay in the first-level cache while all P
neighbors visit them. Outputs are a whole number of chunks long; what is computed for border columns is never read.
"""

from typing import Any, NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel

CHUNK = 256

# Rows of Ring.work. Those from SAMPLES on hold one neighbor each.
CENTER, SLACK, LEVEL, TALLY, SAMPLES = range(5)

_at = np.uint64  # an unsigned index skips the test for negative ones, which would stop vectorization
Tap = tuple[Any, ...]


class Ring(NamedTuple):
    """A plane and how to sample it. A comparison allows `floor + min(relative·|center|, cap)` for rounding."""

    plane: Array
    origin: int  # where the first center is
    corners: Array
    weights: Array
    floor: float
    relative: float
    cap: float
    work: Array


@inline
def _begin(ring: Ring, start: int) -> None:
    for i in range(CHUNK):
        center = ring.plane[_at(ring.origin + start + i)]
        ring.work[CENTER, i] = center
        ring.work[SLACK, i] = ring.floor + min(ring.relative * abs(center), ring.cap)


@inline
def _tap(ring: Ring, p: int, start: int) -> Tap:
    first, at, weight = ring.origin + start, ring.corners[p], ring.weights[p]
    return first + at[0], first + at[1], first + at[2], first + at[3], weight[0], weight[1], weight[2], weight[3]


@inline
def _difference(ring: Ring, tap: Tap, i: int) -> Any:
    """gₚ − c. Differences are interpolated, not values, so that equal pixels give exactly 0."""
    center = ring.work[CENTER, i]
    near = ring.plane[_at(tap[0] + i)] - center
    if tap[4] == 1.0:
        return near
    sides = tap[5] * (ring.plane[_at(tap[1] + i)] - center) + tap[6] * (ring.plane[_at(tap[2] + i)] - center)
    return (tap[4] * near + tap[7] * (ring.plane[_at(tap[3] + i)] - center)) + sides


@inline
def _sample_all(ring: Ring, start: int) -> None:
    """Put gₚ − c in row SAMPLES + p, and their sum in row LEVEL."""
    _begin(ring, start)
    _clear(ring.work[LEVEL], 0)
    for p in range(len(ring.corners)):
        tap = _tap(ring, p, start)
        for i in range(CHUNK):
            difference = _difference(ring, tap, i)
            ring.work[SAMPLES + p, i] = difference
            ring.work[LEVEL, i] += difference


@inline
def _clear(values: Array, start: int) -> None:
    for i in range(CHUNK):
        values[_at(start + i)] = 0


@inline
def _set_bit(codes: Array, position: int, p: int, condition: Any) -> None:
    codes[_at(position)] |= np.uint32(1 << p) if condition else np.uint32(0)


@inline
def _run_network(rows: Array, network: Array, length: int) -> None:
    for step in range(len(network)):
        low, high = rows[_at(network[step, 0])], rows[_at(network[step, 1])]
        for i in range(length):
            a, b = low[i], high[i]
            low[i] = a if a < b else b
            high[i] = a if a > b else b


# Variants


@kernel
def at_least(ring: Ring, threshold: float, codes: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        _begin(ring, start)
        _clear(codes, start)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                _set_bit(codes, start + i, p, _difference(ring, tap, i) >= threshold - ring.work[SLACK, i])


@kernel
def ternary(ring: Ring, threshold: float, upper: Array, lower: Array) -> None:
    for start in range(0, len(upper), CHUNK):
        _begin(ring, start)
        _clear(upper, start)
        _clear(lower, start)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                difference, limit = _difference(ring, tap, i), threshold + ring.work[SLACK, i]
                _set_bit(upper, start + i, p, difference > limit)
                _set_bit(lower, start + i, p, difference < -limit)


@kernel
def sign_and_magnitude(ring: Ring, means: Array, sign: Array, magnitude: Array) -> None:
    """`means` has a value for each center, or for one chunk if they are all the same."""
    for start in range(0, len(sign), CHUNK):
        mean = means[start % len(means) :]
        _begin(ring, start)
        _clear(sign, start)
        _clear(magnitude, start)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                difference, slack = _difference(ring, tap, i), ring.work[SLACK, i]
                _set_bit(sign, start + i, p, difference >= -slack)
                _set_bit(magnitude, start + i, p, abs(difference) >= mean[i] - slack)


@kernel
def center_at_least(ring: Ring, means: Array, codes: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        mean = means[start % len(means) :]
        _begin(ring, start)
        for i in range(CHUNK):
            codes[_at(start + i)] = ring.work[CENTER, i] >= mean[i] - ring.work[SLACK, i]


@kernel
def at_least_mean(ring: Ring, codes: Array) -> None:
    points, work = len(ring.corners), ring.work
    for start in range(0, len(codes), CHUNK):
        _sample_all(ring, start)
        _clear(codes, start)
        for i in range(CHUNK):
            work[LEVEL, i] = work[LEVEL, i] / points - work[SLACK, i]
        for p in range(points):
            for i in range(CHUNK):
                _set_bit(codes, start + i, p, work[SAMPLES + p, i] >= work[LEVEL, i])


@kernel
def at_least_median(ring: Ring, network: Array, codes: Array) -> None:
    """With an even count the median lies between two samples, and only the upper one and those above reach it."""
    points, work = len(ring.corners), ring.work
    median = SAMPLES + (points + 1) // 2
    for start in range(0, len(codes), CHUNK):
        _sample_all(ring, start)
        _clear(work[SAMPLES + points], 0)  # the center's own difference
        _run_network(work[SAMPLES:], network, CHUNK)
        _clear(codes, start)
        for p in range(points):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                _set_bit(codes, start + i, p, _difference(ring, tap, i) >= work[median, i] - work[SLACK, i])


@kernel
def opposites_differ(ring: Ring, threshold: float, codes: Array) -> None:
    points, work = len(ring.corners), ring.work
    half = points // 2
    for start in range(0, len(codes), CHUNK):
        _sample_all(ring, start)
        _clear(codes, start)
        for p in range(half):
            for i in range(CHUNK):
                across = work[SAMPLES + p, i] - work[SAMPLES + half + p, i]
                _set_bit(codes, start + i, p, abs(across) >= threshold - work[SLACK, i])
        for i in range(CHUNK):
            _set_bit(codes, start + i, half, abs(work[LEVEL, i]) / (points + 1) >= threshold - work[SLACK, i])


@kernel
def at_least_inner(outer: Ring, inner: Ring, codes: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        _begin(outer, start)
        _sample_all(inner, start)
        _clear(codes, start)
        for i in range(CHUNK):
            inner.work[LEVEL, i] = inner.work[CENTER, i] - outer.work[CENTER, i] - outer.work[SLACK, i]
        for p in range(len(outer.corners)):
            tap = _tap(outer, p, start)
            for i in range(CHUNK):
                rise = _difference(outer, tap, i) - inner.work[SAMPLES + p, i]
                _set_bit(codes, start + i, p, rise >= inner.work[LEVEL, i])


@kernel
def memberships(ring: Ring, threshold: float, out: Array) -> None:
    slope = 0.5 / threshold
    for start in range(0, out.shape[1], CHUNK):
        _begin(ring, start)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                out[p, _at(start + i)] = min(max(0.5 + slope * _difference(ring, tap, i), 0.0), 1.0)


# Measures


@kernel
def sample_first(ring: Ring) -> None:
    """Leave the first center and its neighbors' differences from it in column 0 of `work`."""
    _sample_all(ring, 0)


@kernel
def mean_magnitude(ring: Ring, out: Array) -> None:
    for start in range(0, len(out), CHUNK):
        _begin(ring, start)
        _clear(out, start)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                out[_at(start + i)] += abs(_difference(ring, tap, i))
        for i in range(CHUNK):
            out[_at(start + i)] /= len(ring.corners)


@kernel
def variance(ring: Ring, gain: float, out: Array) -> None:
    points, work = len(ring.corners), ring.work
    for start in range(0, len(out), CHUNK):
        _sample_all(ring, start)
        _clear(out, start)
        for i in range(CHUNK):
            work[LEVEL, i] /= points
        for p in range(points):
            for i in range(CHUNK):
                deviation = work[SAMPLES + p, i] - work[LEVEL, i]
                out[_at(start + i)] += deviation * deviation
        for i in range(CHUNK):
            out[_at(start + i)] *= gain * gain / points


@kernel
def brighter_less_darker(ring: Ring, use_means: bool, gain: float, offset: float, out: Array) -> None:
    """The neighbors ≥ c less the others, as sums or as means, in grey units of gain·value + offset."""
    points, work = len(ring.corners), ring.work
    for start in range(0, len(out), CHUNK):
        _sample_all(ring, start)
        _clear(out, start)
        _clear(work[TALLY], 0)
        for p in range(points):
            for i in range(CHUNK):
                brighter = work[SAMPLES + p, i] >= -work[SLACK, i]
                out[_at(start + i)] += work[SAMPLES + p, i] if brighter else 0.0
                work[TALLY, i] += 1.0 if brighter else 0.0
        for i in range(CHUNK):
            above, above_count = out[_at(start + i)], work[TALLY, i]
            below, below_count = work[LEVEL, i] - above, points - above_count
            sums = gain * (above - below) + (above_count - below_count) * (gain * work[CENTER, i] + offset)
            means = gain * (above / above_count - below / below_count) if above_count * below_count > 0 else 0.0
            out[_at(start + i)] = means if use_means else sums


# Filters. They fill out[first:stop] and may run on for less than a chunk.


@kernel
def weighted_pairs(
    plane: Array, pairs: Array, weights: Array, divisor: float, first: int, stop: int, out: Array
) -> None:
    for start in range(first, stop, CHUNK):
        _clear(out, start)
        for pair in range(len(weights)):
            before, after, weight = start + pairs[pair, 0], start + pairs[pair, 1], weights[pair]
            for i in range(CHUNK):
                out[_at(start + i)] += weight * (plane[_at(before + i)] + plane[_at(after + i)])
        if divisor != 1.0:
            for i in range(CHUNK):
                out[_at(start + i)] /= divisor


@kernel
def median_filter(plane: Array, window: Array, network: Array, rows: Array, first: int, stop: int, out: Array) -> None:
    length = rows.shape[1]
    for start in range(first, stop, length):
        for pixel in range(len(window)):
            source = start + window[pixel]
            for i in range(length):
                rows[pixel, i] = plane[_at(source + i)]
        _run_network(rows, network, length)
        for i in range(length):
            out[_at(start + i)] = rows[len(window) // 2, i]
