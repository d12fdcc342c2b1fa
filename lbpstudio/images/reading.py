"""From a file or a color array to the grey image that is analyzed."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.images.channels import Channel, plane
from lbpstudio.images.decoding import decode
from lbpstudio.images.pages import Decoded, Undecided, Unsuitable
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.checks import whole_in


class Pixels(NamedTuple):
    """A grey image, the pixels of it that count (None for all), and what was converted on the way."""

    grey: Array
    mask: Array | None = None
    notes: tuple[str, ...] = ()
    others: tuple[Array, ...] = ()  # further channels, whose histograms follow the first's
    foreground: Array | None = None  # False where the image is transparent, blank or an information bar
    origin: tuple[int, int] = (0, 0)  # the first pixel's row and column in the file

    @property
    def nbytes(self) -> int:
        return sum(values.nbytes for values in (self.grey, self.mask, *self.others) if values is not None)

    @property
    def planes(self) -> list["Pixels"]:
        """Each channel as an image of its own."""
        return [self._replace(grey=grey, others=()) for grey in (self.grey, *self.others)] if self.others else [self]

    def cut(self, box: Box) -> "Pixels":
        """A view of a part. Nothing is copied."""
        mask, foreground = (None if values is None else values[box.slices] for values in (self.mask, self.foreground))
        others, origin = (
            tuple(o[box.slices] for o in self.others),
            (self.origin[0] + box.top, self.origin[1] + box.left),
        )
        return Pixels(self.grey[box.slices], mask, self.notes, others, foreground, origin)

    @property
    def depth(self) -> str:
        """What grey units mean in this image: two images of different depth cannot share a threshold."""
        dtype = self.grey.dtype
        return "floating-point" if dtype.kind == "f" else f"{1 if dtype.kind == 'b' else 8 * dtype.itemsize}-bit"


def read_image(path: str | os.PathLike[str], page: int | None = None, channel: Channel = None) -> Array:
    """Read a file as a 2-D grey array, upright and at its own bit depth.

    Color becomes grey by BT.601 unless `channel` picks one: an index, "red", "green", "blue", "hematoxylin" or
    "eosin". A stack needs `page`, counted from 0.

    Raises `OSError` if the file cannot be opened and `ValueError` if it cannot be decoded.
    """
    if isinstance(channel, tuple | list):
        raise ValueError("read_image gives one plane. For several channels, use Sample(path, channel=(...)).")
    return read_pixels(Path(path), page, channel).grey


def read_pixels(path: Path, page: int | None, channel: Channel | tuple[Channel, ...]) -> Pixels:
    page = None if page is None else whole_in("page", page, 0, 2**31)
    decoded = None
    try:
        decoded = decode(path, page)
        return to_grey(decoded, channel)
    except Undecided as error:
        raise type(error)(f"Cannot read {path}: {error}", error.count) from None
    except MemoryError:
        raise
    except Exception as error:  # decoders report damage with many exception types
        if isinstance(error, OSError) and error.errno is not None:
            raise type(error)(f"Cannot read {path}: {error.strerror}.") from None
        cause = error if isinstance(error, Unsuitable) or decoded else f"it is damaged or cut short ({error})."
        raise ValueError(f"Cannot read {path}: {cause}") from error


def to_grey(decoded: Decoded, channel: Channel | tuple[Channel, ...]) -> Pixels:
    if decoded.values.dtype.kind not in "buif":
        raise ValueError(f"pixels must be real numbers, not {decoded.values.dtype}.")
    planes, notes = zip(*(plane(decoded, one) for one in as_channels(channel)), strict=True)
    grey, *others = (np.require(values, requirements=["C", "W"]) for values in planes)
    alpha = decoded.alpha
    # Some writers leave an unused alpha channel at zero throughout; that is not a transparent image.
    mask = None if alpha is None or alpha.all() or not alpha.any() else alpha != 0
    notes = (*decoded.notes, *notes, "" if mask is None else "transparent pixels left out")
    return Pixels(grey, mask, tuple(filter(None, notes)), tuple(others), mask)


def as_channels(channel: Channel | tuple[Channel, ...]) -> tuple[Channel, ...]:
    return channel if isinstance(channel, tuple) else (channel,)
