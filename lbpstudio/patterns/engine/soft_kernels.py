"""The loops that count soft patterns, where a pixel spreads its vote over all codes."""

import numpy as np

from lbpstudio.patterns.engine.kernels import WIDTH, Ring, membership
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import inline, kernel
from lbpstudio.runtime.lanes import Lanes, convert, load, load_like, store

SOFT_CHUNK, LANES = 128, 16
_at = np.uint64


@kernel
def memberships(ring: Ring, threshold: float, out: Array) -> None:
    for start in range(0, out.shape[1], WIDTH):
        for p in range(len(ring.corners)):
            store(out, p * out.shape[1] + start, membership(ring, p, start, threshold))


@inline
def _code_weights(memberships: Array, positions: Array, weights: Array) -> None:
    """For each code over these bits, the product of its bits' memberships at each of the pixels."""
    for i in range(SOFT_CHUNK):
        weights[0, i] = i < len(positions)
    for bit in range(len(memberships)):
        newest = weights[(2 << bit) - 1]
        for i in range(len(positions)):
            newest[i] = memberships[bit, _at(positions[i])]
        for i in range(len(positions), SOFT_CHUNK):
            newest[i] = 0.0
        for code in range(1 << bit):
            without, with_bit = weights[code], weights[code + (1 << bit)]
            for i in range(SOFT_CHUNK):
                share = without[i] * newest[i]
                without[i] -= share
                with_bit[i] = share


@kernel
def count_softly(memberships: Array, positions: Array, low: Array, high: Array, sums: Array) -> None:
    """Add each pixel's weight for every code to `sums`: high pairs × low pairs × (2 × 2 × LANES).

    A code's weight is that of its low bits times that of its high bits, so each half is expanded only once.
    """
    split = len(memberships) // 2
    for start in range(0, len(positions), SOFT_CHUNK):
        _code_weights(memberships[:split], positions[start : start + SOFT_CHUNK], low)
        _code_weights(memberships[split:], positions[start : start + SOFT_CHUNK], high)
        for upper in range(0, len(high), 2):  # two by two codes at a time, which halves the loads
            for lower in range(0, len(low), 2):
                a, b, c, d, total = (
                    high[upper],
                    high[upper + 1],
                    low[lower],
                    low[lower + 1],
                    sums[upper // 2, lower // 2],
                )
                for lane in range(LANES):
                    ac, ad, bc, bd = 0.0, 0.0, 0.0, 0.0
                    for run in range(SOFT_CHUNK // LANES):
                        i = run * LANES + lane
                        ac, ad, bc, bd = ac + a[i] * c[i], ad + a[i] * d[i], bc + b[i] * c[i], bd + b[i] * d[i]
                    total[lane] += ac
                    total[LANES + lane] += ad
                    total[2 * LANES + lane] += bc
                    total[3 * LANES + lane] += bd


@inline
def _add_runs(shares: Array, others: Array, points: int, inset: int, weight: Lanes, after: Array, sums: Array) -> Lanes:
    """By its length, add the weight of each run of one bit amid the other, `inset` or more from both ends.

    Returns the product of all `others`.
    """
    rest, stop = convert(1, weight), (points - inset) * WIDTH
    for end in range(points * WIDTH, 0, -WIDTH):
        store(after, end, rest)
        rest *= load(others, end - WIDTH)
    before = weight * load(others, 0) if inset else weight
    for first in range(inset * WIDTH, stop, WIDTH):
        run, length = before, 0
        while first + length < stop:
            run, length = run * load(shares, first + length), length + WIDTH
            store(sums, length, load(sums, length) + run * load(after, first + length))
        before *= load(others, first)
    return rest


@kernel
def count_uniform_softly(ring: Ring, threshold: float, wanted: Array, work: Array, sums: Array) -> None:
    """Add the wanted pixels' weights for the uniform codes only, which takes P² steps in place of 2ᴾ.

    Such a code is a run of ones, or a run of zeros that touches neither end. `sums` has a row for each kind, with
    WIDTH values for each length of the run.
    """
    points, ones, zeros, after = len(ring.corners), work[0], work[1], work[2]
    for start in range(0, len(wanted), WIDTH):
        weight = convert(load_like(wanted, start, ring.plane), ring.plane)
        for p in range(points):
            share = membership(ring, p, start, threshold)
            store(ones, p * WIDTH, share)
            store(zeros, p * WIDTH, 1 - share)
        all_zeros = _add_runs(ones, zeros, points, 0, weight, after, sums[0])
        store(sums, 0, load(sums, 0) + weight * all_zeros)
        _add_runs(zeros, ones, points, 1, weight, after, sums[1])
