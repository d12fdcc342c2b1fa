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
def _running_products(shares: Array, points: int, weight: Lanes, before: Array, after: Array) -> None:
    """For each p: the weight times the product of the shares before p, and the product of those from p on."""
    rest = convert(1, weight)
    store(before, 0, weight)
    store(after, points * WIDTH, rest)
    for p in range(points):
        weight, rest = weight * load(shares, p * WIDTH), rest * load(shares, (points - 1 - p) * WIDTH)
        store(before, (p + 1) * WIDTH, weight)
        store(after, (points - 1 - p) * WIDTH, rest)


@inline
def _add_runs(shares: Array, before: Array, after: Array, low: int, high: int, sums: Array) -> None:
    """By its length, add the weight of every run of one bit between `low` and `high`, with the other bit around it."""
    for first in range(low, high):
        run = load(before, first * WIDTH)
        for end in range(first + 1, high + 1):
            run, at = run * load(shares, (end - 1) * WIDTH), (end - first) * WIDTH
            store(sums, at, load(sums, at) + run * load(after, end * WIDTH))


@kernel
def count_uniform_softly(ring: Ring, threshold: float, wanted: Array, work: Array, sums: Array) -> None:
    """Add the wanted pixels' weights for the uniform codes only, which takes P² steps in place of 2ᴾ.

    Such a code is a run of ones, or a run of zeros that touches neither end. `sums` is those 2 × run lengths × WIDTH.
    """
    points, ones, zeros, before, after = len(ring.corners), work[0], work[1], work[2], work[3]
    for start in range(0, len(wanted), WIDTH):
        weight = convert(load_like(wanted, start, ring.plane), ring.plane)
        for p in range(points):
            share = membership(ring, p, start, threshold)
            store(ones, p * WIDTH, share)
            store(zeros, p * WIDTH, 1 - share)
        _running_products(zeros, points, weight, before, after)
        _add_runs(ones, before, after, 0, points, sums[0])
        store(sums, 0, load(sums, 0) + load(before, points * WIDTH))
        _running_products(ones, points, weight, before, after)
        _add_runs(zeros, before, after, 1, points - 1, sums[1])
