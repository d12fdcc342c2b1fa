"""From a file or a color array to the grey image that is analyzed."""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lbpstudio.images.decoding import Decoded, SeveralPages, Unsuitable, decode
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of, whole_in

COLOR_CHANNELS = ("red", "green", "blue")

_PIXELS_AT_ONCE = 1 << 18  # keeps the temporaries of the grey conversion small


class Pixels(NamedTuple):
    """A grey image, the pixels of it that count (None for all), and what was converted on the way."""

    grey: Array
    mask: Array | None = None
    notes: tuple[str, ...] = ()

    @property
    def nbytes(self) -> int:
        return self.grey.nbytes + (0 if self.mask is None else self.mask.nbytes)

    @property
    def depth(self) -> str:
        """What grey units mean in this image: two images of different depth cannot share a threshold."""
        dtype = self.grey.dtype
        return "floating-point" if dtype.kind == "f" else f"{1 if dtype.kind == 'b' else 8 * dtype.itemsize}-bit"


def read_image(path: str | os.PathLike[str], page: int | None = None, channel: int | str | None = None) -> Array:
    """Read a file as a 2-D grey array, upright and at its own bit depth.

    Color becomes grey by BT.601 unless `channel` (an index, or "red", "green" or "blue") picks one. A stack needs
    `page`, counted from 0. Raises `OSError` if the file cannot be opened and `ValueError` if it cannot be decoded.
    """
    return read_pixels(Path(path), page, channel).grey


def read_pixels(path: Path, page: int | None, channel: int | str | None) -> Pixels:
    page = None if page is None else whole_in("page", page, 0, 2**31)
    try:
        decoded = decode(path, page)
    except SeveralPages as error:
        raise SeveralPages(f"Cannot read {path}: {error}", error.count) from None
    except MemoryError:
        raise
    except Exception as error:  # decoders report damage with many exception types
        if isinstance(error, OSError) and error.errno is not None:
            raise type(error)(f"Cannot read {path}: {error.strerror}.") from None
        cause = error if isinstance(error, Unsuitable) else f"it is damaged or cut short ({error})."
        raise ValueError(f"Cannot read {path}: {cause}") from error
    try:
        return to_grey(decoded, channel)
    except ValueError as error:
        raise ValueError(f"Cannot read {path}: {error}") from None


def to_grey(decoded: Decoded, channel: int | str | None) -> Pixels:
    values, is_rgb, alpha, notes = decoded
    count = values.shape[2]
    if values.dtype.kind not in "buif":
        raise ValueError(f"pixels must be real numbers, not {values.dtype}.")
    if isinstance(channel, str):
        if not is_rgb:
            raise ValueError(f"it is not an RGB image, so it has no {channel!r} channel.")
        channel = COLOR_CHANNELS.index(one_of("channel", channel, COLOR_CHANNELS))
    if channel is not None:
        grey, notes = values[..., whole_in("channel", channel, 0, count - 1)], (*notes, f"channel {channel}")
    elif is_rgb:
        grey, notes = _luma(values), (*notes, "color to grey (BT.601)")
    elif count == 1:
        grey = values[..., 0]
    else:
        raise ValueError(f"it has {count} channels that are not RGB. Choose one with channel=0 to {count - 1}.")
    # Some writers leave an unused alpha channel at zero throughout; that is not a transparent image.
    mask = None if alpha is None or alpha.all() or not alpha.any() else alpha != 0
    notes = notes if mask is None else (*notes, "transparent pixels left out")
    return Pixels(np.require(grey, requirements=["C", "W"]), mask, notes)


def _luma(rgb: Array) -> Array:
    grey = np.empty(rgb.shape[:2], rgb.dtype)
    work_type: np.dtype[Any] = np.dtype(
        np.float64 if rgb.dtype.kind == "f" else np.int32 if rgb.itemsize <= 2 else np.int64
    )
    rows = max(1, _PIXELS_AT_ONCE // rgb.shape[1])
    for top in range(0, len(rgb), rows):
        red, green, blue = (rgb[top : top + rows, :, channel].astype(work_type) for channel in range(3))
        # Written around green, so that equal channels give exactly their own value.
        thousandths = 299 * (red - green) + 114 * (blue - green)
        grey[top : top + rows] = green + (thousandths / 1000 if rgb.dtype.kind == "f" else (thousandths + 500) // 1000)
    return grey
