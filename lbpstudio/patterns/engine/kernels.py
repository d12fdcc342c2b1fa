"""The loops that sample a tile: the variants' comparisons and the contrast measures.

A tile is flattened, border and all, so a neighbor is the same offset from every pixel. A kernel takes a block of WIDTH
centers at a time, as `Lanes`. Outputs are a whole number of chunks long; what is computed for border columns is never
read.

The kernels that call `_is_due` also run on float32, which is twice as fast, as a draft. A draft leaves due each
center that it cannot decide (see `Rounding.in_draft`), and a second call on float64 computes only their blocks.
"""

from typing import Any, NamedTuple

import numpy as np

from lbpstudio.patterns.engine.filter_kernels import run_network
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel
from lbpstudio.runtime.lanes import (
    BYTES,
    Lanes,
    any_lane,
    convert,
    lesser,
    load,
    load_like,
    magnitude,
    multiply_add,
    push_bit,
    raw_bits,
    store,
    where,
    width,
)

CHUNK = 256
WIDTH = BYTES // 8  # centers in a block; a draft has twice as many
_RETRY = 1024  # centers between the draft's attempts, where ties are everywhere

_at = np.uint64  # an unsigned index skips the test for negative ones
Code = tuple[Lanes, Lanes]  # the bits so far and, in a draft, the least excess by which one was set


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
    work: Array  # a row of one block for each neighbor
    certain: int = 0  # a bit for each neighbor that a draft always compares rightly with the center plus the threshold


@inline
def _is_draft(ring: Ring) -> bool:
    return width(ring.plane) > WIDTH


@inline
def _center(ring: Ring, start: int) -> Lanes:
    return load(ring.plane, ring.origin + start)


@inline
def _slack(ring: Ring, center: Lanes) -> Lanes:
    if _is_draft(ring) or ring.relative == 0:
        return convert(ring.floor, center)
    return ring.floor + lesser(ring.relative * magnitude(center), convert(ring.cap, center))


@inline
def _base(ring: Ring, center: Lanes) -> Lanes:
    """What `_sample` gives for a neighbor that equals the center."""
    return center if _is_draft(ring) or ring.direct else convert(0, center)


@inline
def _corner(ring: Ring, p: int, corner: int, start: int) -> Lanes:
    return load(ring.plane, ring.origin + start + ring.corners[_at(p), corner])


@inline
def _is_on_pixel(ring: Ring, p: int) -> Any:
    return ring.corners[_at(p), 0] == ring.corners[_at(p), 3]


@inline
def _blend(ring: Ring, p: int, start: int, less: Lanes) -> Lanes:
    """The order of the sums turns with the neighbor, so that a turned image rounds alike."""
    weight = ring.weights[_at(p)]
    ends = weight[0] * (_corner(ring, p, 0, start) - less) + weight[3] * (_corner(ring, p, 3, start) - less)
    return ends + (weight[1] * (_corner(ring, p, 1, start) - less) + weight[2] * (_corner(ring, p, 2, start) - less))


@inline
def _sample(ring: Ring, p: int, start: int, center: Lanes, less: Lanes) -> Lanes:
    """gₚ − c + base − less. Unless the ring is direct, differences are interpolated, so equal pixels give exactly 0."""
    if not (_is_draft(ring) or ring.direct):
        on_pixel = _is_on_pixel(ring, p)
        return (_corner(ring, p, 3, start) - center if on_pixel else _blend(ring, p, start, center)) - less
    if _is_on_pixel(ring, p):
        return _corner(ring, p, 0, start) - less
    if _is_draft(ring):
        total = 0 - less
        for corner in range(4):
            total = multiply_add(ring.weights[_at(p), corner], _corner(ring, p, corner, start), total)
        return total
    return _blend(ring, p, start, convert(0, center)) - less


@inline
def _difference(ring: Ring, p: int, start: int, center: Lanes) -> Lanes:
    return _sample(ring, p, start, center, _base(ring, center))


@inline
def _sample_all(ring: Ring, start: int, center: Lanes) -> Lanes:
    """Put gₚ − c in row p of `work`, and return their sum."""
    total = convert(0, center)
    for p in range(len(ring.corners)):
        difference = _difference(ring, p, start, center)
        store(ring.work, p * width(center), difference)
        total += difference
    return total


@inline
def _row(ring: Ring, p: int) -> Lanes:
    return load(ring.work, p * width(ring.work))


@inline
def _no_bits(like: Lanes) -> Code:
    return raw_bits(convert(0, like)), raw_bits(convert(np.inf, like))


@inline
def _push(code: Code, value: Lanes, level: Lanes, certain: int) -> Code:
    """Append the bit [value ≥ level]. Read as unsigned, floats with no minus sign keep their order and come first."""
    bits, least = code
    if width(value) == WIDTH:
        return push_bit(bits, value >= level), least
    excess = raw_bits(value - level)
    return push_bit(bits, excess >= 0), least if certain & 1 else lesser(least, excess)


@inline
def _downward(ring: Ring) -> range:
    return range(len(ring.corners) - 1, -1, -1)


@inline
def _is_due(ring: Ring, due: Array, start: int, failures: int) -> Any:
    """A draft gives up after three undecided blocks in a row, and tries again further on."""
    if _is_draft(ring):
        return failures < 3 or start & _RETRY - 1 == 0
    return any_lane(load_like(due, start, ring.plane) > 0)


@inline
def _note_doubt(ring: Ring, due: Array, start: int, least: Lanes, failures: int) -> int:
    """Mark the centers that a draft cannot decide, and count the blocks in a row that have any."""
    if not _is_draft(ring):
        return 0
    doubt = raw_bits(convert(2 * ring.floor, ring.plane)) >= least
    store(due, start, doubt)
    return failures + 1 if any_lane(doubt) else 0


# Variants


@kernel
def at_least(ring: Ring, due: Array, threshold: float, codes: Array) -> None:
    failures = 0
    for start in range(0, len(codes), width(ring.plane)):
        if _is_due(ring, due, start, failures):
            center = _center(ring, start)
            level, code, zero = (
                _base(ring, center) + (threshold - _slack(ring, center)),
                _no_bits(center),
                convert(0, center),
            )
            less, level = (level, zero) if _is_draft(ring) else (zero, level)  # a draft subtracts for free
            for p in _downward(ring):
                code = _push(code, _sample(ring, p, start, center, less), level, ring.certain >> p)
            store(codes, start, code[0])
            failures = _note_doubt(ring, due, start, code[1], failures)


@kernel
def ternary(ring: Ring, due: Array, threshold: float, upper: Array, lower: Array) -> None:
    every_bit = (1 << len(ring.corners)) - 1
    failures = 0
    for start in range(0, len(upper), width(ring.plane)):
        if _is_due(ring, due, start, failures):
            center = _center(ring, start)
            base, limit = _base(ring, center), threshold + _slack(ring, center)
            not_above = not_below = _no_bits(center)
            for p in _downward(ring):
                sample = _sample(ring, p, start, center, convert(0, center))
                not_above = _push(not_above, base + limit, sample, ring.certain >> p)
                not_below = _push(not_below, sample, base - limit, ring.certain >> p)
            store(upper, start, every_bit - not_above[0])
            store(lower, start, every_bit - not_below[0])
            failures = _note_doubt(ring, due, start, lesser(not_above[1], not_below[1]), failures)


@inline
def _mean_at(means: Array, start: int, center: Lanes) -> Lanes:
    """`means` has a value for each center, or for one chunk if they are all the same."""
    return convert(load_like(means, start if len(means) > CHUNK else start & CHUNK - 1, center), center)


@kernel
def sign_and_magnitude(ring: Ring, due: Array, means: Array, signs: Array, magnitudes: Array) -> None:
    failures = 0
    for start in range(0, len(signs), width(ring.plane)):
        if _is_due(ring, due, start, failures):
            center = _center(ring, start)
            slack = _slack(ring, center)
            level = _mean_at(means, start, center) - slack
            sign = large = _no_bits(center)
            for p in _downward(ring):
                rise = _difference(ring, p, start, center)
                sign, large = _push(sign, rise, 0 - slack, ring.certain >> p), _push(large, magnitude(rise), level, 0)
            store(signs, start, sign[0])
            store(magnitudes, start, large[0])
            failures = _note_doubt(ring, due, start, lesser(sign[1], large[1]), failures)


@kernel
def center_at_least(ring: Ring, means: Array, codes: Array) -> None:
    for start in range(0, len(codes), WIDTH):
        center = _center(ring, start)
        store(codes, start, center >= _mean_at(means, start, center) - _slack(ring, center))


@inline
def _rows_at_least(ring: Ring, level: Lanes) -> Code:
    code = _no_bits(level)
    for p in _downward(ring):
        code = _push(code, _row(ring, p), level, 0)
    return code


@kernel
def at_least_mean(ring: Ring, due: Array, codes: Array) -> None:
    failures = 0
    for start in range(0, len(codes), width(ring.plane)):
        if _is_due(ring, due, start, failures):
            center = _center(ring, start)
            code = _rows_at_least(ring, _sample_all(ring, start, center) / len(ring.corners) - _slack(ring, center))
            store(codes, start, code[0])
            failures = _note_doubt(ring, due, start, code[1], failures)


@kernel
def at_least_median(ring: Ring, network: Array, ordered: Array, codes: Array) -> None:
    """With an even count the median lies between two samples, and only the upper one and those above reach it."""
    points = len(ring.corners)
    for start in range(0, len(codes), WIDTH):
        center = _center(ring, start)
        for p in range(points):
            sample = _sample(ring, p, start, center, convert(0, center))
            store(ring.work, p * WIDTH, sample)
            store(ordered, p * WIDTH, sample)
        store(ordered, points * WIDTH, _base(ring, center))
        run_network(ordered, network, WIDTH)
        store(codes, start, _rows_at_least(ring, load(ordered, (points + 1) // 2 * WIDTH) - _slack(ring, center))[0])


@kernel
def opposites_differ(ring: Ring, threshold: float, codes: Array) -> None:
    points = len(ring.corners)
    half = points // 2
    for start in range(0, len(codes), WIDTH):
        center = _center(ring, start)
        level = threshold - _slack(ring, center)
        code = _push(_no_bits(center), magnitude(_sample_all(ring, start, center)) / (points + 1), level, 0)
        for p in range(half - 1, -1, -1):
            code = _push(code, magnitude(_row(ring, p) - _row(ring, half + p)), level, 0)
        store(codes, start, code[0])


@kernel
def at_least_inner(outer: Ring, inner: Ring, codes: Array) -> None:
    for start in range(0, len(codes), WIDTH):
        center, inner_center = _center(outer, start), _center(inner, start)
        level, code = inner_center - center - _slack(outer, center), _no_bits(center)
        for p in _downward(outer):
            rise = _difference(outer, p, start, center) - _difference(inner, p, start, inner_center)
            code = _push(code, rise, level, 0)
        store(codes, start, code[0])


@inline
def membership(ring: Ring, p: int, start: int, threshold: float) -> Lanes:
    share = 0.5 + 0.5 / threshold * _difference(ring, p, start, _center(ring, start))
    return lesser(where(share > 0, share, 0), convert(1, share))  # NaN from beyond the tile becomes 0


# Measures


@kernel
def sample_first(ring: Ring) -> None:
    """Leave the differences of the first center's neighbors from it in column 0 of `work`."""
    _sample_all(ring, 0, _center(ring, 0))


@kernel
def mean_magnitude(ring: Ring, out: Array) -> None:
    share = 1 / len(ring.corners)
    for start in range(0, len(out), WIDTH):
        center = _center(ring, start)
        total = convert(0, center)
        for p in range(len(ring.corners)):
            total += magnitude(_difference(ring, p, start, center))
        store(out, start, total * share)


@kernel
def variance(ring: Ring, gain: float, out: Array) -> None:
    points = len(ring.corners)
    for start in range(0, len(out), WIDTH):
        center = _center(ring, start)
        mean, total = _sample_all(ring, start, center) / points, convert(0, center)
        for p in range(points):
            deviation = _row(ring, p) - mean
            total += deviation * deviation
        store(out, start, total * (gain * gain / points))


@kernel
def brighter_less_darker(ring: Ring, use_means: bool, gain: float, offset: float, out: Array) -> None:
    """The neighbors ≥ c less the others, as sums or as means, in grey units of gain·value + offset."""
    points = len(ring.corners)
    for start in range(0, len(out), WIDTH):
        center = _center(ring, start)
        level, zero = 0 - _slack(ring, center), convert(0, center)
        total, above, above_count = _sample_all(ring, start, center), zero, zero
        for p in range(points):
            brighter = _row(ring, p) >= level
            above += where(brighter, _row(ring, p), 0)
            above_count += where(brighter, 1, zero)
        below, below_count = total - above, points - above_count
        if use_means:
            means = gain * (above / above_count - below / below_count)
            store(out, start, where(above_count * below_count > 0, means, 0))
        else:
            store(out, start, gain * (above - below) + (above_count - below_count) * (gain * center + offset))
