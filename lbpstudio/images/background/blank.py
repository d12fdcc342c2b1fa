"""Glass and an empty stage: the brightest or the darkest level, even, and open to the edge."""

import math

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile
from lbpstudio.runtime.arrays import Array, Box

_BLOCK = 8
_MIN_BLOCKS = 64
_MIN_SOLID_BLOCKS = 100  # with less specimen beside it, the blank is part of a tile's texture, as in fat tissue
_WIDE_BLOCKS, _MIN_FRAGMENT_BLOCKS = 900, 32  # a blank this wide is no fat cell, so a fragment is enough
_MIN_CONTACT = 1 / 8  # of the edge
_QUIET = 0.2  # of the specimen's local deviation
_FRINGE = 3  # pixels


def is_blank(grey: Array) -> bool:
    """Whether the whole image is of one grey, but for noise, uneven light and a little dust."""
    step = max(1, min(grey.shape) // 512)
    values = as_numbers(grey[::step, ::step])
    if values.min() == values.max():
        return True
    if min(values.shape) < 2 * _BLOCK:
        return False
    brightness, activity = _blocks(values)
    level, noise = quantile(brightness, 0.5), quantile(activity, 0.75)
    rows, columns = (axis.ravel() / len(brightness) for axis in np.indices(brightness.shape))
    terms = np.column_stack([np.ones_like(rows), rows, columns, rows**2, columns**2])
    lighting = terms @ np.linalg.lstsq(terms, brightness.ravel(), rcond=None)[0]
    marks = quantile(np.abs(brightness.ravel() - lighting), 0.96)
    if marks <= 0.35 * noise:  # noise alone, which a dark stage has too
        white = np.iinfo(grey.dtype).max if grey.dtype.kind in "ui" else max(1.0, level)
        return noise <= (0.02 * level if level > white / 10 else 0.012 * white)
    return bool(marks <= 0.01 * level and noise <= 0.008 * level and np.ptp(lighting) <= 0.2 * level)


def find_blank(values: Array, levels: Levels, surround: Array | None, overlays: Array | None) -> Array | None:
    if min(values.shape) < 8 * _BLOCK:
        return None
    values = as_numbers(values)
    brightness, activity = _blocks(values)
    inside = np.ones(brightness.shape, bool)
    if surround is not None and quantile(values[surround][::16], 0.5) <= levels.middle:
        inside = _blocks(surround.astype(np.float32))[0] == 0
    drawn = np.zeros_like(inside) if overlays is None else _blocks(overlays.astype(np.float32))[0] > 0
    if np.count_nonzero(inside & ~drawn) < 2 * _MIN_BLOCKS:
        return None
    for sign in (1, -1):
        area = _blank_blocks(sign * brightness, activity, inside, drawn, levels, sign)
        if area is not None:
            return _blank_pixels(sign * values, *area)
    return None


def _blocks(values: Array) -> tuple[Array, Array]:
    """The mean and the standard deviation of each block."""
    rows, columns = (length // _BLOCK for length in values.shape)
    blocks = values[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    pixels = blocks.transpose(1, 3, 0, 2).reshape(_BLOCK**2, rows, columns)
    means = pixels.mean(axis=0)
    return means, np.sqrt(np.square(pixels - means).mean(axis=0))


def _eroded(mask: Array, beyond: bool) -> Array:
    padded = np.full((len(mask) + 2, mask.shape[1] + 2), beyond)
    padded[1:-1, 1:-1] = mask
    across = padded[:-2] & padded[1:-1] & padded[2:]
    return np.asarray(across[:, :-2] & across[:, 1:-1] & across[:, 2:])


def _dilated(mask: Array) -> Array:
    return ~_eroded(~mask, True)


def _blank_blocks(
    brightness: Array, activity: Array, inside: Array, drawn: Array, levels: Levels, sign: int
) -> tuple[Array, float] | None:
    """The blocks of the blank, and the grey that parts it from the specimen. `sign` has made the blank bright."""
    is_glass = sign > 0
    edge, clean = inside & ~_eroded(inside, False), inside & ~drawn
    busiest = quantile(activity[clean], 1 - min(0.1, _MIN_FRAGMENT_BLOCKS / np.count_nonzero(clean)))
    seeds = edge & clean & (activity <= _QUIET * busiest)
    needed = math.ceil(_MIN_CONTACT * np.count_nonzero(edge))
    if np.count_nonzero(seeds) < needed:
        return None
    seeds &= brightness >= np.sort(brightness[seeds])[-needed]
    level, noise = quantile(brightness[seeds], 0.5), max(quantile(activity[seeds], 0.5), levels.quantum / 2)

    solid = _dilated(_eroded(clean & ((activity > 2.5 * noise) | (brightness < level - busiest - 8 * noise)), True))
    if np.count_nonzero(solid) < _MIN_FRAGMENT_BLOCKS:
        return None
    contrast, usual = level - quantile(brightness[solid], 0.5), quantile(activity[solid], 0.5)
    # The specimen must be the rougher, or a smooth surface with a dark hole would pass for glass with a fragment.
    is_distinct = noise <= (0.7 if is_glass and contrast >= 0.4 * level else 0.4) * usual
    if not is_distinct or contrast < 8 * noise or quantile(brightness[solid], 0.8) > level + 2 * noise:
        return None
    if level < (0.6 * levels.high if is_glass else -contrast / 2):  # glass is light, and a stage nearly black
        return None
    # Uneven light shades glass, but has no effect on what is dark.
    shading = (0.25 if is_glass else 0.08) * contrast
    even = clean & (activity <= max(2 * noise, _QUIET * usual)) & (np.abs(brightness - level) <= shading)
    if np.count_nonzero(even) < _MIN_BLOCKS or np.count_nonzero(even & edge) < needed:
        return None

    similar = clean & (activity <= 2 * noise) & (np.abs(brightness - level) <= 0.4 * contrast)
    if np.count_nonzero(similar & even) < 0.9 * np.count_nonzero(similar):
        return None
    # Sensor noise averages out over a block, and the grain of a smooth surface does not.
    bends = np.abs(np.diff(brightness, 2, axis=0))[even[:-2] & even[1:-1] & even[2:]]
    if not bends.size or bends.mean() > max(0.4 * noise, 0.009 * max(level, contrast)):
        return None
    # A highlight or a shadow fades into the specimen, and clipping makes it look even. A real border is a step.
    rim = clean & _dilated(_dilated(even)) & ~_dilated(even) & _dilated(solid)
    step = level - quantile(brightness[rim], 0.75) if rim.any() else 0
    is_clipped = level >= sign * (levels.high if is_glass else levels.low) - levels.quantum
    # Only a wide piece of specimen may be pale: a small one may be the wall of a fat cell.
    is_doubtful = is_clipped or np.count_nonzero(_eroded(_eroded(solid, True), True)) < _WIDE_BLOCKS
    if step < 0.3 * contrast or step < (0.12 if is_doubtful else 0.03) * level:
        return None

    from scipy import ndimage

    areas, count = ndimage.label(even | (drawn & inside))
    contacts = np.bincount(areas[edge], minlength=count + 1)
    contacts[0] = 0
    blank = contacts[areas] > 0
    size = np.count_nonzero(blank & even)
    if size < _MIN_BLOCKS or (size < _WIDE_BLOCKS and np.count_nonzero(solid) < _MIN_SOLID_BLOCKS):
        return None
    if np.count_nonzero(blank & edge) < needed:
        return None
    # A hole that the edge cuts is open on one side. A dark corner may be a hole, a stain or a shadow too.
    frame = blank[Box.around(inside).slices]
    open_sides = sum(bool(side.any()) for side in (frame[0], frame[-1], frame[:, 0], frame[:, -1]))
    if open_sides < (3 if not is_glass else 2 if inside.all() else 0):
        return None
    return blank, level - max(shading, 4 * noise)


def _blank_pixels(values: Array, blocks: Array, threshold: float) -> Array:
    """The blocks, and the blank part of those that the specimen's border runs through."""

    def as_pixels(mask: Array) -> Array:
        rest = [(0, length % _BLOCK) for length in values.shape]
        return np.pad(mask.repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1), rest, "edge")

    blank = as_pixels(_dilated(blocks)) & _eroded(_eroded(values >= threshold, True), True)
    blank |= as_pixels(blocks)
    for _ in range(_FRINGE):
        blank = _dilated(blank)
    return blank
