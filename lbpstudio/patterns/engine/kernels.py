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
CENTER, BASE, SLACK, LEVEL, TALLY, SAMPLES = range(6)
ROW = CHUNK + 8  # at a power of two, the processor would confuse a store to one row with a load from another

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
    direct: bool  # whether that allowance also covers interpolating the values themselves, which is quicker
    work: Array


@inline
def _slack(ring: Ring, center: Any) -> Any:
    return ring.floor + min(ring.relative * abs(center), ring.cap)


@inline
def _begin(ring: Ring, start: int) -> None:
    for i in range(CHUNK):
        center = ring.plane[_at(ring.origin + start + i)]
        ring.work[CENTER, i] = center
        ring.work[BASE, i] = center if ring.direct else 0.0
        ring.work[SLACK, i] = _slack(ring, center)


@inline
def _tap(ring: Ring, p: int, start: int) -> Tap:
    first, at, weight = ring.origin + start, ring.corners[p], ring.weights[p]
    return first + at[0], first + at[1], first + at[2], first + at[3], weight[0], weight[1], weight[2], weight[3]


@inline
def _blend(plane: Array, tap: Tap, i: int, less: Any) -> Any:
    near, one = plane[_at(tap[0] + i)] - less, plane[_at(tap[1] + i)] - less
    other, far = plane[_at(tap[2] + i)] - less, plane[_at(tap[3] + i)] - less
    return (tap[4] * near + tap[7] * far) + (tap[5] * one + tap[6] * other)


@inline
def _sample(ring: Ring, tap: Tap, i: int) -> Any:
    """gₚ − c + row BASE. Unless the ring is direct, differences are interpolated, so equal pixels give exactly 0."""
    if not ring.direct:
        return _blend(ring.plane, tap, i, ring.work[CENTER, i])
    return ring.plane[_at(tap[0] + i)] if tap[4] == 1.0 else _blend(ring.plane, tap, i, 0.0)


@inline
def _difference(ring: Ring, tap: Tap, i: int) -> Any:
    return _sample(ring, tap, i) - ring.work[BASE, i]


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
def _compare_with_level(ring: Ring, start: int, codes: Array) -> None:
    """Set bit p where the sample reaches row LEVEL. The bits gather in lanes as wide as the samples' own."""
    bits = ring.work[TALLY].view(np.int64)
    _clear(bits, 0)
    plane, level, half = ring.plane, ring.work[LEVEL], len(ring.corners) // 2
    paired = ring.direct and 2 * half == len(ring.corners)  # opposite neighbors in one pass, to store less often
    for p in range(half if paired else len(ring.corners)):
        tap, bit, other_bit = _tap(ring, p, start), 1 << p, 1 << p + half
        opposite = _tap(ring, p + half if paired else p, start)
        if not paired:
            for i in range(CHUNK):
                bits[i] |= bit if _sample(ring, tap, i) >= level[i] else 0
        elif tap[4] == opposite[4] == 1.0:
            for i in range(CHUNK):
                one, other = plane[_at(tap[0] + i)], plane[_at(opposite[0] + i)]
                bits[i] |= (bit if one >= level[i] else 0) | (other_bit if other >= level[i] else 0)
        else:
            for i in range(CHUNK):
                one, other = _blend(plane, tap, i, 0.0), _blend(plane, opposite, i, 0.0)
                bits[i] |= (bit if one >= level[i] else 0) | (other_bit if other >= level[i] else 0)
    for i in range(CHUNK):
        codes[_at(start + i)] = bits[i]


@inline
def _clear(values: Array, start: int) -> None:
    for i in range(CHUNK):
        values[_at(start + i)] = 0


@inline
def _set_bit(codes: Array, position: int, p: int, condition: Any) -> None:
    codes[_at(position)] |= np.uint32(1 << p) if condition else np.uint32(0)


@inline
def _run_network(rows: Array, network: Array, length: int) -> None:
    zero = rows.dtype.type(0)  # adding it stops LLVM from storing only what changed, which is slow with AVX2
    for step in range(len(network)):
        low, high = rows[_at(network[step, 0])], rows[_at(network[step, 1])]
        for i in range(length):
            a, b = low[i], high[i]
            low[i] = (a if a < b else b) + zero
            high[i] = (a if a > b else b) + zero


# Variants


@kernel
def at_least(ring: Ring, threshold: float, codes: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        if not ring.direct:
            _begin(ring, start)
        for i in range(CHUNK):
            center = ring.plane[_at(ring.origin + start + i)]
            ring.work[LEVEL, i] = (center if ring.direct else 0.0) + (threshold - _slack(ring, center))
        _compare_with_level(ring, start, codes)


@inline
def _unpack(bits: Array, start: int, low: Array, high: Array) -> None:
    """Two codes have gathered in the halves of one number."""
    for i in range(CHUNK):
        low[_at(start + i)], high[_at(start + i)] = bits[i], bits[i] >> 32


@kernel
def ternary(ring: Ring, threshold: float, upper: Array, lower: Array) -> None:
    work, bits = ring.work, ring.work[TALLY].view(np.int64)
    for start in range(0, len(upper), CHUNK):
        _begin(ring, start)
        _clear(bits, 0)
        for i in range(CHUNK):
            limit = threshold + work[SLACK, i]
            work[LEVEL, i], work[SAMPLES, i] = work[BASE, i] + limit, work[BASE, i] - limit
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                sample = _sample(ring, tap, i)
                bits[i] |= (1 << p if sample > work[LEVEL, i] else 0) | (
                    1 << p + 32 if sample < work[SAMPLES, i] else 0
                )
        _unpack(bits, start, upper, lower)


@kernel
def sign_and_magnitude(ring: Ring, means: Array, sign: Array, magnitude: Array) -> None:
    """`means` has a value for each center, or for one chunk if they are all the same."""
    work, bits = ring.work, ring.work[TALLY].view(np.int64)
    for start in range(0, len(sign), CHUNK):
        mean = means[start % len(means) :]
        _begin(ring, start)
        _clear(bits, 0)
        for i in range(CHUNK):
            work[LEVEL, i], work[SAMPLES, i] = -work[SLACK, i], mean[i] - work[SLACK, i]
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                rise = _difference(ring, tap, i)
                bits[i] |= (1 << p if rise >= work[LEVEL, i] else 0) | (
                    1 << p + 32 if abs(rise) >= work[SAMPLES, i] else 0
                )
        _unpack(bits, start, sign, magnitude)


@kernel
def center_at_least(ring: Ring, means: Array, codes: Array) -> None:
    for start in range(0, len(codes), CHUNK):
        mean = means[start % len(means) :]
        for i in range(CHUNK):
            center = ring.plane[_at(ring.origin + start + i)]
            codes[_at(start + i)] = center >= mean[i] - _slack(ring, center)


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
        _begin(ring, start)
        for p in range(points):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                work[SAMPLES + p, i] = _sample(ring, tap, i)
        for i in range(CHUNK):
            work[SAMPLES + points, i] = work[BASE, i]  # the center
        _run_network(work[SAMPLES:], network, CHUNK)
        for i in range(CHUNK):
            work[LEVEL, i] = work[median, i] - work[SLACK, i]
        _compare_with_level(ring, start, codes)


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
    total, share = ring.work[LEVEL], 1 / len(ring.corners)
    for start in range(0, len(out), CHUNK):
        _begin(ring, start)
        _clear(total, 0)
        for p in range(len(ring.corners)):
            tap = _tap(ring, p, start)
            for i in range(CHUNK):
                total[i] += abs(_difference(ring, tap, i))
        for i in range(CHUNK):
            out[_at(start + i)] = total[i] * share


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
        for pair in range(0, len(weights), 2):  # two at a time, to store less often
            a, b, c, d = (
                start + pairs[pair, 0],
                start + pairs[pair, 1],
                start + pairs[pair + 1, 0],
                start + pairs[pair + 1, 1],
            )
            outer, inner = weights[pair], weights[pair + 1]
            for i in range(CHUNK):
                out[_at(start + i)] += outer * (plane[_at(a + i)] + plane[_at(b + i)]) + inner * (
                    plane[_at(c + i)] + plane[_at(d + i)]
                )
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
