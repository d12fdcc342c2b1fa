"""Telling tissue from glass in the overview of a slide. In doubt it is tissue, since skipping it loses results."""

import numpy as np

from lbpstudio.runtime.arrays import Array

_SURFACE = 0.95  # the quantile that is taken as the brightness of glass; 1 minus it, of a dark ground
_LEAST_CONTRAST = 0.04  # against glass, as a share of its brightness; fat and pale stroma are above this
_DARKEST_GLASS = 0.6  # of white
_DUST = 50  # µm², which is less than a cell
_NOISE = 20  # times the step from the 5th to the 10th percentile, which is about 7 deviations of a dark ground


def find_tissue(overview: Array, is_color: bool, pixel_size: float) -> Array:
    """True on tissue and a little around it. Glass is bright in a color slide, and dark in fluorescence."""
    from scipy import ndimage

    values = np.nan_to_num(overview[..., :3] if is_color else overview).astype(np.float32)
    # Where nothing was scanned, a file is filled with pure white or black, which is not what glass looks like.
    planes, top = np.moveaxis(values, -1, 0), values.max()
    scanned = np.any([plane != top for plane in planes], axis=0) & np.any([plane != 0 for plane in planes], axis=0)
    if not scanned.any():
        return np.asarray(scanned)
    sampled = values[scanned][:: max(1, int(scanned.sum()) >> 16)]
    low, middle, high = np.quantile(sampled, [1 - _SURFACE, 0.5, _SURFACE], axis=0)
    is_bright = middle.min() > _DARKEST_GLASS * top or (is_color and high.min() > _DARKEST_GLASS * top)
    tissue = np.zeros(scanned.shape, bool)
    for channel, plane in enumerate(planes):
        if is_bright:
            # Glass has no color, so a slide whose brightest part is stained has none of it.
            tissue |= plane < (1 - _LEAST_CONTRAST) * (high[channel] if np.ptp(high) < 0.1 * top else top)
        else:
            noise = np.quantile(sampled[:, channel], 2 * (1 - _SURFACE)) - low[channel]
            tissue |= plane > low[channel] + min(_NOISE * noise, _LEAST_CONTRAST * (plane.max() - low[channel]))
    tissue = ndimage.uniform_filter((tissue & scanned).astype(np.float32), 3) > 0.3
    pieces = ndimage.label(tissue)[0]
    tissue &= (np.bincount(pieces.ravel()) * pixel_size**2 >= _DUST)[pieces]
    return np.asarray(ndimage.maximum_filter(tissue, 3))
