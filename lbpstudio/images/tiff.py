"""TIFF files. tifffile gives stored values; this undoes planes, palettes, inversion and CMYK."""

import math
from pathlib import Path

import numpy as np
import tifffile

from lbpstudio.images.pages import ORIENTATION_TAG, Decoded, Unsuitable, check_size, choose_page, finish
from lbpstudio.runtime.arrays import Array

_PAGE_AXES = "YXCS"  # by letter, since the names in `sizes` differ between versions of tifffile


def _stacks(tiff: tifffile.TiffFile) -> tuple[list[tifffile.TiffPageSeries], list[int]]:
    """The full-size series, and how many pages each has."""
    if not tiff.series:
        raise Unsuitable("it holds no image. It may be cut short.")
    stacks = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
    return stacks, [
        math.prod(n for axis, n in zip(stack.axes, stack.shape, strict=True) if axis not in _PAGE_AXES)
        for stack in stacks
    ]


def decode_tiff(path: Path, page: int | None) -> Decoded:
    with tifffile.TiffFile(path) as tiff:
        stacks, counts = _stacks(tiff)
        index = choose_page(page, sum(counts))
        for stack, count in zip(stacks, counts, strict=True):  # noqa: B007
            if index < count:
                break
            index -= count
        tags = stack.keyframe
        check_size(tags.imagelength, tags.imagewidth)
        if len(stack) * tags.size == stack.size and tags.imagedepth == 1:  # a directory a plane: decode only ours
            outer = stack.axes[: len(stack.axes) - len(tags.axes)]
            planes = np.arange(len(stack)).reshape(stack.shape[: len(outer)])
            wanted = np.moveaxis(planes, outer.index("C"), -1) if "C" in outer else planes[..., None]
            keys = wanted.reshape(-1, wanted.shape[-1])[index].tolist()
            values, axes = tiff.asarray(key=keys, series=stack).reshape(len(keys), *tags.shape), "C" + tags.axes
            index = 0
        else:
            values, axes = stack.asarray(), stack.axes
        order = sorted(range(len(axes)), key=lambda position: _PAGE_AXES.find(axes[position]))
        channels = math.prod(n for axis, n in zip(axes, values.shape, strict=True) if axis in "CS")
        values = values.transpose(order).reshape(-1, tags.imagelength, tags.imagewidth, channels)[index]

        kinds, notes = tifffile.PHOTOMETRIC, []
        has_alpha = any(tags.extrasamples[:1])
        colors = 1 if channels == 1 + has_alpha else 0
        white = 2**tags.bitspersample - 1
        if values.dtype == bool and tags.photometric != kinds.PALETTE:
            values, white = values * np.uint8(255), 255
        if tags.photometric == kinds.PALETTE and tags.colormap is not None:
            # The map is 16-bit by the format's rule, but nearly always holds 8-bit colors, as 256·v or 257·v.
            palette: Array = tags.colormap.T
            high = palette >> 8
            if np.all((palette == high * 256) | (palette == high * 257)):
                palette = high
            palette = palette.astype(np.uint8 if palette.max() < 256 else np.uint16)
            values, colors, has_alpha = palette.take(values[..., 0], axis=0), 3, False
            notes.append("palette to RGB")
        elif tags.photometric == kinds.MINISWHITE:
            values = values.copy()
            values[..., 0] = (white if values.dtype.kind == "u" else -1) - values[..., 0]
            notes.append("min-is-white inverted")
        elif tags.photometric == kinds.SEPARATED and channels >= 4 and values.dtype.kind == "u":
            paper = white - values[..., :4].astype(np.float64)
            values, colors, has_alpha = np.rint(paper[..., :3] * paper[..., 3:] / white).astype(values.dtype), 3, False
            notes.append("CMYK to RGB")
        elif tags.photometric == kinds.RGB or (tags.photometric == kinds.YCBCR and tags.compression in (6, 7)):
            colors = 3 if channels <= 4 else 0  # the JPEG codec has already turned YCbCr into RGB
        elif tags.photometric != kinds.MINISBLACK:
            raise Unsuitable(f"its color space, {kinds(tags.photometric).name}, is not supported. Save it as RGB.")
        return finish(values, colors, has_alpha and colors > 0, int(tags.tags.valueof(ORIENTATION_TAG, 1)), notes)
