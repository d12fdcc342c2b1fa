"""TIFF files. tifffile gives stored values; this undoes planes, palettes, inversion and CMYK."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.images.pages import Unsuitable, choose_page
from lbpstudio.images.readers.tiff_calibration import read_spacing
from lbpstudio.images.source import NAMES_BY_COUNT, ORIENTATION_TAG, RGB, ImageSource
from lbpstudio.runtime.arrays import Array

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffPage, TiffPageSeries

_PAGE_AXES = "YXCS"  # by letter, since the names in `sizes` differ between versions of tifffile


@contextmanager
def open_tiff(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        if not tiff.series:
            raise Unsuitable("it holds no image. It may be cut short.")
        stacks = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
        counts = [math.prod(length for _, length in _outer_axes(stack)) for stack in stacks]
        index = choose_page(page, sum(counts))
        for stack, count in zip(stacks, counts, strict=True):  # noqa: B007
            if index < count:
                break
            index -= count
        tags, outer = stack.keyframe, _outer_axes(stack)
        channels = math.prod(n for axis, n in zip(stack.axes, stack.shape, strict=True) if axis in "CS")
        convert, names, notes = _conversion(tags, channels)
        yield ImageSource(
            (*(length for _, length in outer), tags.imagelength, tags.imagewidth, len(names)),
            convert(np.zeros((0, 0, channels), stack.dtype)).dtype,
            names,
            lambda: convert(_stored_page(tiff, stack, index, channels)),
            axes="".join(axis for axis, _ in outer) + "YXC",
            page_count=sum(counts),
            spacing=read_spacing(tiff),
            levels=tuple((level.keyframe.imagelength, level.keyframe.imagewidth) for level in stack.levels[1:]),
            orientation=int(tags.tags.valueof(ORIENTATION_TAG, 1)),
            notes=notes,
        )


def _outer_axes(stack: "TiffPageSeries") -> list[tuple[str, int]]:
    return [(axis, length) for axis, length in zip(stack.axes, stack.shape, strict=True) if axis not in _PAGE_AXES]


def _stored_page(tiff: "TiffFile", stack: "TiffPageSeries", index: int, channels: int) -> Array:
    tags = stack.keyframe
    if len(stack) * tags.size == stack.size and tags.imagedepth == 1:  # each plane has a directory: decode only ours
        outer = stack.axes[: len(stack.axes) - len(tags.axes)]
        planes = np.arange(len(stack)).reshape(stack.shape[: len(outer)])
        wanted = np.moveaxis(planes, outer.index("C"), -1) if "C" in outer else planes[..., None]
        keys = wanted.reshape(-1, wanted.shape[-1])[index].tolist()
        values, axes = tiff.asarray(key=keys, series=stack).reshape(len(keys), *tags.shape), "C" + tags.axes
        index = 0
    else:
        values, axes = stack.asarray(), stack.axes
    order = sorted(range(len(axes)), key=lambda position: _PAGE_AXES.find(axes[position]))
    return np.asarray(values.transpose(order).reshape(-1, tags.imagelength, tags.imagewidth, channels)[index])


def _conversion(tags: "TiffPage", channels: int) -> tuple[Callable[[Array], Array], tuple[str, ...], tuple[str, ...]]:
    """A function from stored values to brightness, the names of the channels that it gives, and notes."""
    from tifffile import PHOTOMETRIC

    kind, is_unsigned = tags.photometric, np.dtype(tags.dtype).kind in "bu"
    white = 255 if tags.dtype == bool else 2**tags.bitspersample - 1

    def plain(values: Array) -> Array:
        return values * np.uint8(255) if values.dtype == bool else values

    def inverted(values: Array) -> Array:
        values = plain(values).copy()
        values[..., 0] = (white if is_unsigned else -1) - values[..., 0]
        return values

    def from_cmyk(values: Array) -> Array:
        values = plain(values)
        paper = white - values[..., :4].astype(np.float64)
        return np.asarray(np.rint(paper[..., :3] * paper[..., 3:] / white), values.dtype)

    if kind == PHOTOMETRIC.PALETTE and tags.colormap is not None:
        palette = _palette(tags.colormap)
        return lambda values: palette.take(values[..., 0], axis=0), RGB, ("palette to RGB",)
    if kind == PHOTOMETRIC.SEPARATED and channels >= 4 and is_unsigned:
        return from_cmyk, RGB, ("CMYK to RGB",)
    # The JPEG codec turns YCbCr into RGB.
    is_rgb = kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and tags.compression in (6, 7))
    if not is_rgb and kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        raise Unsuitable(f"its color space, {PHOTOMETRIC(kind).name}, is not supported. Save it as RGB.")
    has_alpha, names = any(tags.extrasamples[:1]), tuple(map(str, range(channels)))
    if channels == (3 if is_rgb else 1) + has_alpha:
        names = NAMES_BY_COUNT[channels]
    elif is_rgb and channels == 4:
        names = (*RGB, "3")
    return (inverted, names, ("min-is-white inverted",)) if kind == PHOTOMETRIC.MINISWHITE else (plain, names, ())


def _palette(colormap: Array) -> Array:
    """The map is 16-bit by the format's rule, but nearly always holds 8-bit colors, as 256·v or 257·v."""
    palette, high = colormap.T, colormap.T >> 8
    if np.all((palette == high * 256) | (palette == high * 257)):
        palette = high
    return palette.astype(np.uint8 if palette.max() < 256 else np.uint16)
