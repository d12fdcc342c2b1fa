"""Telling masks and label images from specimens, for folders that hold both."""

from pathlib import Path

import numpy as np

from lbpstudio.images.masks import MAX_LABELS, labels_of
from lbpstudio.images.readers import open_image
from lbpstudio.images.soft_edges import are_objects, distinct, flat_pixels
from lbpstudio.runtime.arrays import Array

_ROWS_SAMPLED = 64
_MIN_FLAT_SHARE = 0.75
_MAX_PIECES = 40  # of one label; a thresholded micrograph or a pattern has more
_DARK = 32  # smaller values look black, so an image of them was not made to be looked at


def looks_like_mask(path: Path) -> bool:
    """Whether a file holds a few values in large even areas, or numbered objects. An unreadable file does not."""
    try:
        with open_image(path) as source:
            values = source.read()
            rows = values[:: max(1, len(values) // _ROWS_SAMPLED)]
            if 3 * np.count_nonzero(rows[:, 1:] == rows[:, :-1]) < rows.size:  # which rules out most textures quickly
                return False
            labels, grey = labels_of(source)
    except (ValueError, OSError):
        return False
    if not labels.all() and are_objects(labels):
        return True
    present, flat = distinct(labels), flat_pixels(labels)
    if len(present) > MAX_LABELS + 1 or flat.mean() < _MIN_FLAT_SHARE:
        return False
    ground = labels == present[np.argmax([np.count_nonzero(labels == value) for value in present])]
    if len(present) > 8 and flat[~ground].mean() < 0.25:  # a photograph on an even background
        return False
    if grey.min() >= _DARK and _is_glass(grey[ground], present):
        return False
    return bool(grey.dtype.kind in "iu" and grey.max() < _DARK) or _most_pieces(labels, flat, present) <= _MAX_PIECES


def _is_glass(ground: Array, present: Array) -> bool:
    """Of an image with nothing dark in it. A mask's ground is one exact value, and is unpainted or one of several."""
    usual = np.quantile(ground, 0.5, method="lower")
    is_exact = np.mean(ground == usual) > 0.7
    if present[0] == 0:  # white paper
        return not (is_exact or usual == 255)
    return not (is_exact and len(present) > 2 and np.ptp(present) >= _DARK)


def _most_pieces(labels: Array, flat: Array, present: Array) -> int:
    from scipy import ndimage

    return int(max(ndimage.label(flat & (labels == value))[1] for value in present))
