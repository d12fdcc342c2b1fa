"""Telling a palette that holds an image's colors from a lookup table that only displays measured values."""

import numpy as np

from lbpstudio.runtime.arrays import Array

LOOKUP_TABLE_NOTE = "stored values, not the display colors"
_MIN_STEPS = 32
_MAX_BEND = 2 / 255  # between one step and the next, which allows for rounding
_MIN_SMOOTH_SHARE = 0.8


def is_lookup_table(palette: Array) -> bool:
    """A lookup table runs smoothly through all 256 values, while the colors of a quantized picture jump about.

    A grey table that falls is an inversion, which is undone as min-is-white is.
    """
    if len(palette) != 256:
        return False
    steps = np.diff(palette / np.iinfo(palette.dtype).max, axis=0)
    changes = np.asarray(steps.any(axis=1))
    if np.count_nonzero(changes) < _MIN_STEPS:
        return False
    if (palette == palette[:, :1]).all():
        return bool((steps >= 0).all())
    bends = np.abs(np.diff(steps, axis=0)).max(axis=1)[changes[1:]]
    return bool(np.mean(bends <= _MAX_BEND * 1.01) >= _MIN_SMOOTH_SHARE)
