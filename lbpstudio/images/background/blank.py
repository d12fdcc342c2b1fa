"""Glass and an empty stage: the brightest or the darkest level, even, and open to the edge."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.images.background.levels import Levels, as_numbers, quantile
from lbpstudio.images.background.morphology import dilated, eroded
from lbpstudio.runtime.arrays import Array, Box

_BLOCK = 8
_MIN_BLOCKS = 64
_MIN_SOLID_BLOCKS = 100  # with less specimen beside it, the blank is part of a tile's texture, as in fat tissue
_WIDE_BLOCKS, _MIN_FRAGMENT_BLOCKS = 900, 32  # a blank this wide is no fat cell, so a fragment is enough
_MIN_CONTACT = 1 / 8  # of the edge
_QUIET = 0.2  # of the specimen's local deviation
_FRINGE = 3  # pixels


class _Blocks(NamedTuple):
    brightness: Array
    activity: Array
    inside: Array  # not in the fill around the picture
    clean: Array  # inside, and under no overlay


class _Split(NamedTuple):
    even: Array  # blocks that look blank
    solid: Array  # blocks of specimen, without specks and thin strands
    level: float
    noise: float
    contrast: float  # between the blank and the specimen
    shading: float  # how far the blank may stray from its level


def is_blank(grey: Array) -> bool:
    """Whether the whole image is of one grey, but for noise, uneven light and a little dust."""
    step = max(1, min(grey.shape) // 512)
    values = as_numbers(grey[::step, ::step])
    if values.min() == values.max():
        return True
    if min(values.shape) < 2 * _BLOCK:
        return False
    brightness, activity = _block_statistics(values)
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
    """Light fill is not told from glass, and dark fill moves the edge that the blank must reach."""
    if min(values.shape) < 8 * _BLOCK:
        return None
    values = as_numbers(values)
    brightness, activity = _block_statistics(values)
    inside = np.ones(brightness.shape, bool)
    if surround is not None and quantile(values[surround][::16], 0.5) <= levels.middle:
        inside = _block_statistics(surround.astype(np.float32))[0] == 0
    drawn = np.zeros_like(inside) if overlays is None else _block_statistics(overlays.astype(np.float32))[0] > 0
    if np.count_nonzero(inside & ~drawn) < 2 * _MIN_BLOCKS:
        return None
    for sign in (1, -1):  # the negative of a dark stage is judged as glass is
        area = _blank_blocks(_Blocks(sign * brightness, activity, inside, inside & ~drawn), levels, sign > 0)
        if area is not None:
            return _blank_pixels(sign * values, *area)
    return None


def _block_statistics(values: Array) -> tuple[Array, Array]:
    """The mean and the standard deviation of each block."""
    rows, columns = (length // _BLOCK for length in values.shape)
    blocks = values[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    pixels = blocks.transpose(1, 3, 0, 2).reshape(_BLOCK**2, rows, columns)
    means = pixels.mean(axis=0)
    return means, np.sqrt(np.square(pixels - means).mean(axis=0))


def _blank_blocks(blocks: _Blocks, levels: Levels, is_glass: bool) -> tuple[Array, float] | None:
    """The blocks of the blank, and the grey that parts it from the specimen."""
    edge = blocks.inside & ~eroded(blocks.inside, False)
    needed = math.ceil(_MIN_CONTACT * np.count_nonzero(edge))
    split = _split(blocks, edge, needed, levels.quantum, is_glass)
    if split is None or np.count_nonzero(split.even) < _MIN_BLOCKS or np.count_nonzero(split.even & edge) < needed:
        return None
    is_lit = split.level >= (0.6 * levels.high if is_glass else -split.contrast / 2)  # a stage is nearly black
    is_clipped = split.level >= (levels.high if is_glass else -levels.low) - levels.quantum
    if not (is_lit and _is_featureless(blocks, split) and _ends_in_a_step(blocks, split, is_clipped)):
        return None

    from scipy import ndimage

    areas, _ = ndimage.label(split.even | (blocks.inside & ~blocks.clean))
    blank = np.isin(areas, areas[edge & (areas > 0)])
    size, contact = np.count_nonzero(blank & split.even), np.count_nonzero(blank & edge)
    if size < (_MIN_BLOCKS if np.count_nonzero(split.solid) >= _MIN_SOLID_BLOCKS else _WIDE_BLOCKS) or contact < needed:
        return None
    # A hole that the edge cuts is open on one side. A small dark corner may be a hole, a stain or a shadow too.
    frame = blank[Box.around(blocks.inside).slices]
    open_sides = sum(bool(side.any()) for side in (frame[0], frame[-1], frame[:, 0], frame[:, -1]))
    if open_sides < (2 if is_glass else 3) and contact < 3 * needed:
        return None
    return blank, split.level - max(split.shading, 4 * split.noise)


def _split(blocks: _Blocks, edge: Array, needed: int, quantum: float, is_glass: bool) -> _Split | None:
    """Take the brightest quiet blocks of the edge for blank, if a rougher and darker specimen lies beside them."""
    brightness, activity, _, clean = blocks
    busiest = quantile(activity[clean], 1 - min(0.1, _MIN_FRAGMENT_BLOCKS / np.count_nonzero(clean)))
    seeds = edge & clean & (activity <= _QUIET * busiest)
    if np.count_nonzero(seeds) < needed:
        return None
    seeds &= brightness >= np.sort(brightness[seeds])[-needed]
    level, noise = quantile(brightness[seeds], 0.5), max(quantile(activity[seeds], 0.5), quantum / 2)
    solid = dilated(eroded(clean & ((activity > 2.5 * noise) | (brightness < level - busiest - 8 * noise))))
    if np.count_nonzero(solid) < _MIN_FRAGMENT_BLOCKS or quantile(brightness[solid], 0.8) > level + 2 * noise:
        return None
    contrast, roughness = level - quantile(brightness[solid], 0.5), quantile(activity[solid], 0.5)
    # A smooth surface with a dark hole must not pass for glass with a fragment.
    if contrast < 8 * noise or roughness < max(2 * noise, 0.025 * contrast):
        return None
    shading = (0.25 if is_glass else 0.08) * contrast  # uneven light shades glass, but hardly what is dark
    even = clean & (activity <= max(2 * noise, _QUIET * roughness)) & (np.abs(brightness - level) <= shading)
    return _Split(even, solid, level, noise, contrast, shading)


def _is_featureless(blocks: _Blocks, split: _Split) -> bool:
    """Sensor noise averages out over a block. The grain and the shades of a smooth surface do not."""
    even, away = split.even, np.abs(blocks.brightness - split.level)
    similar = blocks.clean & (blocks.activity <= 2 * split.noise) & (away <= 0.4 * split.contrast)
    if np.count_nonzero(similar & even) < 0.9 * np.count_nonzero(similar):
        return False
    bends = np.abs(np.diff(blocks.brightness, 2, axis=0))[even[:-2] & even[1:-1] & even[2:]]
    return bool(bends.size and bends.mean() <= max(0.4 * split.noise, 0.009 * max(split.level, split.contrast)))


def _ends_in_a_step(blocks: _Blocks, split: _Split, is_clipped: bool) -> bool:
    """A highlight or a shadow fades into the specimen, though clipping makes it look even."""
    beside = dilated(split.even)
    rim = blocks.clean & dilated(beside) & ~beside & dilated(split.solid)
    step = split.level - quantile(blocks.brightness[rim], 0.75) if rim.any() else 0
    # Only a thick piece of specimen may be pale: a thin one may be the wall of a fat cell.
    may_be_pale = not is_clipped and np.count_nonzero(eroded(eroded(split.solid))) >= _WIDE_BLOCKS
    return step >= max(0.3 * split.contrast, (0.03 if may_be_pale else 0.12) * split.level)


def _blank_pixels(values: Array, blocks: Array, threshold: float) -> Array:
    """The blocks, and the blank part of those that the specimen's border runs through."""

    def as_pixels(mask: Array) -> Array:
        rest = [(0, length % _BLOCK) for length in values.shape]
        return np.pad(mask.repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1), rest, "edge")

    rim = as_pixels(dilated(blocks)) & eroded(eroded(values >= threshold))
    return dilated(rim | as_pixels(blocks), _FRINGE)
