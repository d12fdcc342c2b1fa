"""From pixel values to the grey levels of a co-occurrence matrix, by the IBSI's rules, for each object alone."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.features.glcm_names import MAX_LEVELS
from lbpstudio.features.objects import Objects
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.jit import kernel

LEVEL_BITS = MAX_LEVELS.bit_length()
LEVEL_MASK = (1 << LEVEL_BITS) - 1

_ROUNDING = 1e-9  # of a bin, so that 0.3 lies in the bin that starts at 3 × 0.1
_at = np.uint64


class LevelImage(NamedTuple):
    """Each pixel's object and level, flat and padded, so that a neighbor is the same offset from every pixel.

    A code is 0 where nothing counts. Otherwise it is (object + 1) << LEVEL_BITS, plus the level less `lowest`.
    """

    codes: Array
    strides: Array  # of the padded array, along each axis
    starts: Array  # of the objects' runs, in `codes`
    lowest: Array  # each object's lowest level
    spans: Array  # how many levels lie from its lowest to its highest
    totals: Array  # the IBSI's number of grey levels, Ng
    reasons: dict[int, str]  # why an object has no levels


def bin_objects(
    grey: Array,
    objects: Objects,
    reach: int,
    levels: int | None,
    bin_width: float | None,
    grey_range: tuple[float, float] | None,
) -> LevelImage:
    """`reach` is the longest offset along any axis. The arguments after it are those of `GLCM`."""
    dtype = np.promote_types(grey.dtype, np.float32 if grey.dtype.kind == "f" else np.uint8)
    flat = np.require(grey, dtype, ["C", "W"]).ravel()
    lows, highs, are_whole = np.empty(len(objects)), np.empty(len(objects)), np.empty(len(objects), bool)
    _find_ranges(flat, objects.starts, objects.lengths, objects.edges, lows, highs, are_whole)
    is_blank = lows > highs
    lows[is_blank] = highs[is_blank] = 0
    if grey_range is not None and levels is not None:
        lows[:], highs[:] = grey_range
    ones, faults = np.ones(len(objects)), {}
    # A pixel's level is floor((value − origin) × factor / width) + 1, up to `highest`.
    if levels is not None:
        origins, factor, widths = lows, float(levels), np.where(highs > lows, highs - lows, 1)
        lowest, highest, totals = ones, ones * levels, ones * levels
    elif bin_width is not None:
        origins, factor, widths = lows if grey_range is None else ones * grey_range[0], 1.0, ones * bin_width
        top = math.inf if grey_range is None else math.ceil((grey_range[1] - grey_range[0]) / bin_width - _ROUNDING)
        lowest, highest = (np.clip(np.floor((end - origins) / widths + _ROUNDING) + 1, 1, top) for end in (lows, highs))
        totals = highest
    else:
        origins, factor, widths = ones, 1.0, ones
        lowest, highest, totals = lows, highs, highs - np.minimum(lows, 1) + 1
        faults["Without binning, the pixels must be whole numbers. Give levels or bin_width."] = ~are_whole
    spans = highest - lowest + 1
    too_many = f"The pixels span more than {MAX_LEVELS:,} grey levels. Give levels, or a larger bin_width."
    faults[too_many] = spans > MAX_LEVELS
    reasons = {position: reason for reason, where in faults.items() for position in np.flatnonzero(where).tolist()}
    spans[list(reasons)] = 0
    spans = spans.astype(np.int64)

    # Padding at the far ends serves both sides, since a step back from a row's start lands in the previous row's.
    padded = tuple(length + min(reach, length) for length in objects.shape)
    starts = np.ravel_multi_index(np.unravel_index(objects.starts, objects.shape), padded)
    codes = np.zeros(math.prod(padded), np.int32 if len(objects) < 1 << (31 - LEVEL_BITS) else np.int64)
    runs = objects.starts, objects.lengths, objects.edges
    _paint(flat, *runs, origins, factor, widths, lowest - 1, spans, starts, codes)
    strides = np.cumprod((1, *padded[:0:-1]))[::-1]
    return LevelImage(codes, strides, starts, lowest, spans, totals, reasons)


@kernel
def _find_ranges(
    grey: Array, starts: Array, lengths: Array, edges: Array, lows: Array, highs: Array, are_whole: Array
) -> None:
    """Of each object's finite pixels. With none, the low end is above the high one."""
    for number in range(len(lows)):
        low, high, is_whole = np.inf, -np.inf, True
        for run in range(edges[number], edges[number + 1]):
            for i in range(starts[run], starts[run] + lengths[run]):
                value = np.float64(grey[_at(i)])
                if math.isfinite(value):
                    low, high = min(low, value), max(high, value)
                    is_whole &= value == np.floor(value)
        lows[number], highs[number], are_whole[number] = low, high, is_whole


@kernel
def _paint(
    grey: Array,
    starts: Array,
    lengths: Array,
    edges: Array,
    origins: Array,
    factor: float,
    widths: Array,
    skipped: Array,
    spans: Array,
    targets: Array,
    codes: Array,
) -> None:
    for number in range(len(spans)):
        if not spans[number]:
            continue
        origin, width, below, last = origins[number], widths[number], skipped[number], spans[number] - 1.0
        for run in range(edges[number], edges[number + 1]):
            source, target = starts[run], targets[run]
            for i in range(lengths[run]):
                value = np.float64(grey[_at(source + i)])
                if math.isfinite(value):
                    level = np.floor((value - origin) * factor / width + _ROUNDING) - below
                    codes[_at(target + i)] = (number + 1) << LEVEL_BITS | int(min(max(level, 0.0), last))
