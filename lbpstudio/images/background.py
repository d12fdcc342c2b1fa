"""Finding what is not texture: an instrument's information bar, and large blank areas such as glass."""

import math
from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

_PATCH = 8  # blankness is judged on patches of this side, one in each block
_MAX_BLOCKS = 256  # along a side; a larger image has larger blocks
_MIN_BLANK_SIDE = 5  # blocks: a blank area holds a square of this side, and of a tenth of the image's
_MIN_BLANK_SHARE, _MIN_BLANK_BLOCKS = 0.04, 64
_MIN_TEXTURE_BLOCKS = 128  # with less than this beside it, the blank is part of the texture, as in fat tissue
_QUIET, _STILL = 0.4, 0.1  # of the texture's own local deviation
_SET_APART = 2  # a merely quiet area is blank if its brightness is this many of the texture's deviations away
_MAX_BAR_SHARE = 0.3
_MIN_BAR_ROWS = 8
_BAR_GUARD = 8  # rows beside a bar, whose neighborhoods reach into it
_COLUMNS_SAMPLED = 256


class Background(NamedTuple):
    foreground: Array | None
    notes: tuple[str, ...]

    @property
    def nbytes(self) -> int:
        return 0 if self.foreground is None else self.foreground.nbytes


def find_background(grey: Array) -> Background:
    """Nothing is found in an image that has no solid texture to keep, so a blank image stays whole."""
    top, bottom = _bar_heights(grey)
    kept = slice(top and top + _BAR_GUARD, len(grey) - (bottom and bottom + _BAR_GUARD))
    blocks, side = _blank_blocks(grey[kept])
    if blocks is None and not top and not bottom:
        return Background(None, ())
    foreground, notes = np.zeros(grey.shape, bool), []
    foreground[kept] = True
    if top or bottom:
        notes.append(f"information bar left out ({top + bottom} rows)")
    if blocks is not None:
        columns = np.minimum(np.arange(grey.shape[1]) // side, blocks.shape[1] - 1)
        for row, blank in enumerate(blocks):
            foreground[kept][row * side : None if row == len(blocks) - 1 else (row + 1) * side] = ~blank[columns]
        notes.append(f"blank area left out ({blocks.mean() * len(grey[kept]) / len(grey):.0%})")
    return Background(foreground, tuple(notes))


def _as_numbers(values: Array) -> Array:
    if values.dtype.kind != "f":
        return values.astype(np.float64, order="C")
    return np.nan_to_num(values.astype(np.float64, order="C"), copy=False, posinf=0, neginf=0).clip(-1e30, 1e30)


def _plain_shares(rows: Array) -> Array:
    """For bands × rows × columns, how much of each row has one grey. A band's last rows show the texture's spread."""
    ordered = _as_numbers(rows)
    ordered.sort()
    count, last = ordered.shape[2], ordered[:, -_BAR_GUARD // 2 :]
    tolerance = (last[..., count * 9 // 10] - last[..., count // 10]).sum(axis=1) * (_STILL / last.shape[1])
    near = np.abs(ordered - ordered[..., count // 2, None]) < tolerance[:, None, None]
    return np.asarray(near.sum(axis=2) / count)


def _bar_heights(grey: Array) -> list[int]:
    """At the top and at the bottom. Most images are ruled out by a few rows."""
    depth = int(len(grey) * _MAX_BAR_SHARE)
    if depth < _MIN_BAR_ROWS or grey.shape[1] < 4 * _PATCH:
        return [0, 0]
    sampled, reach = grey[:, :: math.ceil(grey.shape[1] / _COLUMNS_SAMPLED)], min(depth + 2 * _BAR_GUARD, len(grey))
    few = np.array([*range(0, _MIN_BAR_ROWS, 2), *range(reach - _BAR_GUARD, reach, 2)])
    edges = _plain_shares(sampled[np.array([few, -1 - few])])[:, : _MIN_BAR_ROWS // 2].sum(axis=1) / (
        _MIN_BAR_ROWS // 2
    )
    bands = (sampled[:reach], sampled[::-1][:reach])
    return [
        _bar_height(_plain_shares(band[None])[0], depth) if edge >= 0.4 else 0
        for band, edge in zip(bands, edges, strict=True)
    ]


def _bar_height(plain: Array, depth: int) -> int:
    """A bar is a band in which most of each row has one grey, and that ends in a plain row beside texture."""
    for last in np.flatnonzero(plain[:depth] >= 0.9)[::-1].tolist():
        if last >= _MIN_BAR_ROWS - 1 and plain[:last].mean() >= max(0.5, 2 * plain[last + 1 :].mean()):
            return int(last) + 1
    return 0


def _blank_blocks(grey: Array) -> tuple[Array | None, int]:
    side = max(_PATCH, math.ceil(max(grey.shape) / _MAX_BLOCKS))
    rows, columns = (length // side for length in grey.shape)
    width = max(_MIN_BLANK_SIDE, min(rows, columns) // 10) | 1
    if min(rows, columns) < 2 * width:
        return None, side
    blocks = grey[: rows * side, : columns * side].reshape(rows, side, columns, side)[:, :_PATCH:2, :, :_PATCH:2]
    patches = _as_numbers(blocks.transpose(1, 3, 0, 2)).reshape(-1, rows, columns)
    brightness = patches.sum(axis=0) / len(patches)
    activity = np.sqrt(np.square(patches - brightness).sum(axis=0) / len(patches))
    quiet = activity <= _QUIET * np.sort(activity, None)[activity.size * 9 // 10]
    smallest = max(_MIN_BLANK_SHARE * quiet.size, _MIN_BLANK_BLOCKS)
    if np.count_nonzero(quiet) < smallest:
        return None, side
    # Summed-area test for a square that is quiet throughout, which spares loading SciPy.
    sums = np.pad(np.pad(quiet, width // 2, "symmetric").cumsum(axis=0).cumsum(axis=1), (1, 0))
    if (sums[width:, width:] - sums[width:, :-width] - sums[:-width, width:] + sums[:-width, :-width]).max() < width**2:
        return None, side

    from scipy import ndimage

    def opened(mask: Array) -> Array:
        return np.asarray(ndimage.maximum_filter(ndimage.minimum_filter(mask, width), width))

    texture = opened(ndimage.uniform_filter((~quiet).astype(float), 3) > 0.3)
    if texture.sum() < _MIN_TEXTURE_BLOCKS:
        return None, side
    usual, level = np.median(activity[texture]), np.median(brightness[texture])
    if grey.dtype.kind != "f" and usual <= 1:  # only the rounding of a blank image
        return None, side
    deviation = patches[:, texture].std()
    apart = np.abs(brightness - level) > _SET_APART * brightness[texture].std() + deviation / 2
    still = activity <= _STILL * usual
    candidates = ndimage.median_filter(still | (apart & (activity <= _QUIET * usual)), 3)
    areas, count = ndimage.label(opened(candidates))
    blank = np.zeros_like(quiet)
    for number in 1 + np.flatnonzero(np.bincount(areas.ravel(), minlength=count + 1)[1:] >= smallest):
        if brightness[areas == number].std() <= _QUIET * usual:  # shade in a texture varies; glass does not
            blank |= areas == number
    if not blank.any():
        return None, side
    # Into the corners that the square could not reach, then over the blocks that the border runs through.
    blank = ndimage.maximum_filter(ndimage.binary_dilation(blank, iterations=2 * width, mask=candidates), 5)
    return (blank if (texture & ~blank).sum() >= _MIN_TEXTURE_BLOCKS else None), side
