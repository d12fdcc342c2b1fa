"""Arrays that are given in place of a file."""

import hashlib
from collections.abc import Hashable

import numpy as np

from lbpstudio.images.channels import Channel
from lbpstudio.images.narrowing import restrict
from lbpstudio.images.reading import Pixels, as_channels, to_grey
from lbpstudio.images.stains import Stains


def array_as_grey(source: object, channel: Channel | tuple[Channel, ...], color: bool, stains: Stains | None) -> Pixels:
    values = np.asarray(source)
    if values.ndim != 3:
        if channel not in (None, 0, "grey"):
            raise ValueError(f"This array is grey, so it has no channel {channel!r}.")
        return array_pixels(source)
    count = values.shape[2]
    alpha = values[..., 3] if count == 4 and not any(isinstance(one, int) for one in as_channels(channel)) else None
    try:
        return to_grey(values, count in (3, 4), alpha, channel, color, stains=stains)
    except ValueError as error:
        raise ValueError(f"Cannot use this array: {error}") from None


def array_pixels(source: object) -> Pixels:
    grey = np.asarray(source)
    if grey.ndim != 2 or grey.size == 0:
        remedy = " For a color array, pass Sample(array), and for a stack, Volume(array)." if grey.ndim == 3 else ""
        raise ValueError(f"An image must be a 2-D array with pixels in it, but its shape is {grey.shape}.{remedy}")
    if grey.dtype.kind not in "buif":
        raise ValueError(f"An image must hold real numbers, not {grey.dtype}.")
    hidden = np.asarray(source.mask) if isinstance(source, np.ma.MaskedArray) else None
    return restrict(Pixels(grey), ~hidden if hidden is not None and hidden.any() else None)


def array_digest(source: object) -> Hashable:
    values = np.ascontiguousarray(source)
    hidden = array_digest(source.mask) if isinstance(source, np.ma.MaskedArray) else None
    return values.shape, values.dtype.str, hashlib.sha256(values.data).digest(), hidden
