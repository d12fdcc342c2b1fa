"""An image together with what says which of its pixels are the texture."""

import hashlib
import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from lbpstudio.images.decoding import Decoded
from lbpstudio.images.reading import Pixels, read_pixels, to_grey
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import remember
from lbpstudio.runtime.checks import real_in

Source: TypeAlias = "str | os.PathLike[str] | Array"
ImageLike: TypeAlias = "Source | Sample"


@dataclass(frozen=True, eq=False)
class Sample:
    """A file or an array, accepted wherever an image is. A file is read only when its pixels are needed.

    `mask` (an array or an image file of the same shape) is nonzero on the pixels that count. `page` and `channel`
    are as in `read_image`; an array may be rows × columns × channels. `pixel_size` (µm) and `group` describe the
    specimen and travel with it.
    """

    source: Source
    mask: "Source | None" = None
    page: int | None = None
    channel: int | str | None = None
    pixel_size: float | None = None
    group: Hashable = None

    def __post_init__(self) -> None:
        if self.pixel_size is not None:
            real_in("pixel_size", self.pixel_size, 1e-12, 1e12)
        if self.page is not None and self.path is None:
            raise ValueError("page chooses from a file. For an array, pass the slice that you want.")

    @cached_property
    def path(self) -> Path | None:
        return _as_path(self.source)

    @property
    def key(self) -> Hashable:
        """Equal for two samples only if their pixels are. It changes when a file is edited."""
        files = tuple(_file_state(path) for path in (self.path, _as_path(self.mask)) if path is not None)
        return files, self._array_digests, self.page, self.channel

    @cached_property
    def _array_digests(self) -> Hashable:
        return tuple(None if part is None or _as_path(part) else _digest(part) for part in (self.source, self.mask))

    def load(self) -> Pixels:
        return self._load() if self.path is None else remember(lambda: ("pixels", self.key), self._load)

    def _load(self) -> Pixels:
        if self.path is not None:
            pixels = read_pixels(self.path, self.page, self.channel)
        elif np.asarray(self.source).ndim == 3:
            values = np.asarray(self.source)
            count = values.shape[2]
            alpha = values[..., 3] if count == 4 and self.channel is None else None
            try:
                pixels = to_grey(Decoded(values, count in (3, 4), alpha, ()), self.channel)
            except ValueError as error:
                raise ValueError(f"Cannot use this array: {error}") from None
        elif self.channel not in (None, 0):
            raise ValueError(f"This array is grey, so it has no channel {self.channel!r}.")
        else:
            pixels = _array_pixels(self.source)
        return restrict(pixels, self.mask)

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Put the file's name before a complaint about its pixels, so that it can be found in a large set."""
        try:
            yield
        except ValueError as error:
            if self.path is None or str(self.path) in str(error):
                raise
            raise ValueError(f"{self.path}: {error}") from error


def load(image: ImageLike, mask: "Source | None" = None) -> Pixels:
    """The pixels of anything that counts as an image, narrowed by a further mask."""
    return restrict(_array_pixels(image) if isinstance(image, np.ndarray) else as_sample(image).load(), mask)


def as_sample(image: ImageLike) -> Sample:
    if isinstance(image, Sample):
        return image
    if _as_path(image) is None:
        _array_pixels(image)
    return Sample(image)


def as_samples(images: "Iterable[ImageLike] | Array") -> list[Sample]:
    """A collection of images. A bare image is refused, since its rows would be taken for images."""
    if isinstance(images, str | os.PathLike | Sample) or (
        isinstance(images, np.ndarray)
        and images.dtype.kind in "buif"
        and (images.ndim < 3 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))
    ):
        raise ValueError("Expected a list of images, not one image. Pass [image], or [Sample(image)] if it is color.")
    return [as_sample(image) for image in images]


def restrict(pixels: Pixels, mask: "Source | None") -> Pixels:
    if mask is None:
        return pixels
    path = _as_path(mask)
    inside = (np.asarray(mask) if path is None else read_pixels(path, None, None).grey).astype(bool, copy=False)
    if inside.shape != pixels.grey.shape:
        raise ValueError(f"The mask's shape is {inside.shape}, but the image's is {pixels.grey.shape}.")
    if pixels.mask is not None:
        inside = inside & pixels.mask
    if not inside.any():
        raise ValueError("The mask is empty: it must be nonzero on the pixels to count.")
    return pixels._replace(mask=inside)


def _array_pixels(source: object) -> Pixels:
    grey = np.asarray(source)
    if grey.ndim != 2 or grey.size == 0:
        remedy = " For a color array, pass Sample(array)." if grey.ndim == 3 else ""
        raise ValueError(f"An image must be a 2-D array with pixels in it, but its shape is {grey.shape}.{remedy}")
    if grey.dtype.kind not in "buif":
        raise ValueError(f"An image must hold real numbers, not {grey.dtype}.")
    hidden = np.asarray(source.mask) if isinstance(source, np.ma.MaskedArray) else None
    return restrict(Pixels(grey), ~hidden if hidden is not None and hidden.any() else None)


def _as_path(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) else None


def _file_state(path: Path) -> Hashable:
    try:
        status = path.stat()
    except OSError:
        return str(path)  # reading will name the cause
    return str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _digest(source: object) -> Hashable:
    values = np.ascontiguousarray(source)
    hidden = _digest(source.mask) if isinstance(source, np.ma.MaskedArray) else None
    return values.shape, values.dtype.str, hashlib.sha256(values.data).digest(), hidden
