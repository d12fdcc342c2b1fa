"""The fill around a convex picture: the corners of a turned image, and the surround of a round field of view."""

import math

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile, thinned
from lbpstudio.images.background.morphology import dilated, eroded
from lbpstudio.runtime.arrays import Array

_MAX_SIDE = 512  # the outline is found on an image of about this size
_CORNER = 3
_FRINGE = 2  # pixels in which interpolation mixed the fill with the picture
_MAX_BLUR = 0.04  # of the side: the width of a field stop that is out of focus


def find_surround(values: Array, levels: Levels, keep_blank: bool) -> Array | None:
    """What lies outside the picture's convex hull, so a hole or a shadow that the edge cuts is never part of it."""
    ends = (slice(_CORNER), slice(-_CORNER, None))
    corners = np.sort(as_numbers(np.array([values[rows, columns] for rows in ends for columns in ends])).reshape(4, -1))
    middles = np.sort(corners[:, _CORNER**2 // 2])
    level = float(middles[1 + np.argmin(np.abs(middles[1:3] - middles[::3]))])
    noises = np.sort(np.abs(corners - level).mean(axis=1))
    sample = as_numbers(thinned(values, 32))
    picture = sample[np.abs(sample - level) > max(4 * noises[1], 2.5 * levels.quantum)]
    if picture.size < sample.size / 20:
        return None
    typical, contrast = quantile(picture, 0.5), quantile(np.abs(picture - level), 0.5)
    is_dark = level < typical and noises[3] <= 0.2 * contrast
    if not (is_dark or noises[1] <= 0.02 * contrast):
        return None
    # Light fill may be glass, unless it is pure white and in every corner.
    if keep_blank and level > quantile(picture, 0.75) and middles[0] < levels.high:
        return None

    step = math.ceil(math.sqrt(values.size) / _MAX_SIDE)
    away = np.abs(as_numbers(values[::step, ::step]) - level)
    tolerances = [max(3 * noises[3 if is_dark else 1], 0.15 * contrast, 2.5 * levels.quantum)]
    if not noises[1]:  # in a lossless file the fill can be told from a picture of nearly its grey
        tolerances.append(0)
    for tolerance in tolerances:
        if (surround := _surround(away, tolerance, contrast, is_dark)) is not None:
            return surround.repeat(step, axis=0).repeat(step, axis=1)[: len(values), : values.shape[1]]
    return None


def _surround(away: Array, tolerance: float, contrast: float, is_dark: bool) -> Array | None:
    """`away` is each pixel's distance from the fill's grey. Only a round field's surround may have noise."""
    outline = _convex_outline(away > tolerance)
    if outline is None:
        return None
    outside = _outside(outline, away.shape)
    if np.count_nonzero(outside) < outside.size / 200 or quantile(away[outside], 0.8) > tolerance / 2:
        return None
    if is_dark and _is_round(outside):
        reach = max(_FRINGE + 1, round(_MAX_BLUR * min(away.shape)))
    elif quantile(away[outside], 0.4) == 0:
        reach = _FRINGE + 1
    else:
        return None
    rise = _rise(away, outside, reach, tolerance, contrast)
    return None if rise is None else dilated(outside, rise + _FRINGE)


def _convex_outline(picture: Array) -> Array | None:
    """The hull's vertices as (row, column). Specks and thin writing in the fill do not count."""
    solid = eroded(picture)[1:-1, 1:-1]
    rows = np.flatnonzero(solid.any(axis=1))
    if len(rows) < 16:
        return None
    first, last = solid[rows].argmax(axis=1), picture.shape[1] - 1 - solid[rows, ::-1].argmax(axis=1)
    left = _lower_hull(np.r_[rows[0], rows + 1, rows[-1] + 2], np.r_[first[0], first, first[-1]])
    right = _lower_hull(np.r_[rows[0], rows + 1, rows[-1] + 2], -np.r_[last[0], last, last[-1]])
    return np.vstack([left, right[::-1] * (1, -1)])


def _lower_hull(xs: Array, ys: Array) -> Array:
    """Andrew's monotone chain. SciPy has a hull, but importing it for every dark corner would cost far more."""
    hull: list[tuple[int, int]] = []
    for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
        while len(hull) > 1:
            (x0, y0), (x1, y1) = hull[-2:]
            if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                break
            hull.pop()
        hull.append((x, y))
    return np.array(hull)


def _outside(outline: Array, shape: tuple[int, ...]) -> Array:
    turn, rows = int(outline[:, 0].argmax()) + 1, np.arange(shape[0])
    left = np.interp(rows, outline[:turn, 0], outline[:turn, 1], left=shape[1], right=shape[1])
    right = np.interp(rows, *outline[turn:][::-1].T)
    columns = np.arange(shape[1])
    return np.asarray((columns < left[:, None] - 0.5) | (columns > right[:, None] + 0.5))


def _is_round(outside: Array) -> bool:
    """Whether the border follows one circle, on all sides of its center."""
    rows, columns = np.nonzero((outside[1:, 1:] != outside[:-1, 1:]) | (outside[1:, 1:] != outside[1:, :-1]))
    terms = np.column_stack([2.0 * rows, 2.0 * columns, np.ones(len(rows))])
    center = np.linalg.lstsq(terms, rows**2.0 + columns**2.0, rcond=None)[0]
    radii = np.hypot(rows - center[0], columns - center[1])
    quadrants = np.bincount(2 * (rows > center[0]) + (columns > center[1]), minlength=4)
    return bool(radii.std() < 0.02 * radii.mean() and quadrants.min() > len(rows) / 10)


def _rise(away: Array, outside: Array, reach: int, tolerance: float, contrast: float) -> int | None:
    """In how many pixels the picture reaches its strength all along the border, or None if it only fades in."""
    rings = []
    for _ in range(reach):
        wider = dilated(outside)
        rings.append(away[wider & ~outside])
        outside = wider
    if not rings[-1].size or (rings[-1] > tolerance).mean() < 0.7:
        return None
    strengths = np.array([ring.mean() for ring in rings])
    full = quantile(strengths[reach // 2 :], 0.5)
    return int(np.argmax(strengths >= 0.8 * full)) if full >= contrast / 2 else None
