"""One page of a file as stored: the libraries decode, and this undoes palettes, inversion and orientation."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.runtime.arrays import Array

MAX_PIXELS = 2**31

_TIFF_MARKS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PAGE_AXES = ("height", "width", "channel", "sample")
_ORIENTATION_TAG = 274
_PNG_DEPTH_BYTE = 24
_BMP_PLAIN_8_BIT = b"\1\0\x08\0\0\0\0\0"  # one plane, 8 bits a pixel, no compression
_PILLOW_FORMATS = ("BMP", "PNG", "JPEG", "PPM", "WEBP", "SUN", "GIF")


class Decoded(NamedTuple):
    values: Array  # rows × columns × channels, upright
    is_rgb: bool
    alpha: Array | None
    notes: tuple[str, ...]


class Unsuitable(ValueError):
    """Our own finding about a file, as opposed to a decoder's complaint."""


class SeveralPages(Unsuitable):
    """A stack was read without saying which page."""

    def __init__(self, message: str, count: int = 0) -> None:
        super().__init__(message)
        self.count = count


def decode(path: Path, page: int | None) -> Decoded:
    with path.open("rb") as file:
        header = file.read(34)
    if not header:
        raise Unsuitable("the file is empty.")
    if header.startswith(_TIFF_MARKS):
        return _decode_tiff(path, page)
    if header.startswith(b"BM") and header.endswith(_BMP_PLAIN_8_BIT):
        import imagecodecs  # Pillow takes longer over such a file's palette than we take to describe the image

        _choose_page(page, 1)
        values = np.atleast_3d(imagecodecs.bmp_decode(path.read_bytes()))
        return _finish(values, values.shape[2], False, 1, [])
    return _decode_with_pillow(path, page, header)


def _choose_page(page: int | None, count: int) -> int:
    if page is None and count > 1:
        raise SeveralPages(f"it holds {count} pages. Choose one with page=0 to {count - 1}.", count)
    if page is not None and page >= count:
        raise Unsuitable(f"it has no page {page}. Its pages are numbered 0 to {count - 1}.")
    return page or 0


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        raise Unsuitable(f"{columns:,} × {rows:,} pixels is past the limit of {MAX_PIXELS:,}. Crop or split it.")


def _finish(values: Array, colors: int, has_alpha: bool, orientation: int, notes: list[str]) -> Decoded:
    """Turn the page upright and split off its alpha. `colors` is 3 for RGB, 1 for grey and 0 for unrelated channels."""
    if 2 <= orientation <= 8:
        values = values.swapaxes(0, 1) if orientation >= 5 else values
        values = values[::-1] if orientation in (3, 4, 7, 8) else values
        values = values[:, ::-1] if orientation in (2, 3, 6, 7) else values
        notes.append("turned upright")
    if has_alpha:
        return Decoded(values[..., :colors], colors == 3, values[..., colors], tuple(notes))
    return Decoded(values, colors == 3, None, tuple(notes))


def _decode_with_pillow(path: Path, page: int | None, header: bytes) -> Decoded:
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is far below ours, which is checked next
    try:
        picture = Image.open(path, formats=_PILLOW_FORMATS)
    except UnidentifiedImageError:
        raise Unsuitable("it is not a PNG, JPEG, TIFF, BMP, PNM, WebP, GIF or Sun raster image.") from None
    with picture:
        _check_size(picture.height, picture.width)
        # Phones append previews and depth maps to a JPEG; those are not pages.
        picture.seek(_choose_page(page, 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)))
        notes = [f"{name} to RGB" for mode, name in (("P", "palette"), ("CMYK", "CMYK")) if picture.mode == mode]
        if picture.format == "PNG" and header[_PNG_DEPTH_BYTE] == 16:
            import imagecodecs  # Pillow cuts 16-bit color to 8 bits

            values = imagecodecs.png_decode(path.read_bytes())
        elif picture.format == "PPM" and _has_deep_color(picture.tile[0].args):
            raise Unsuitable("color PPM with more than 8 bits cannot be read at full depth. Save it as PNG or TIFF.")
        elif picture.mode == "I":  # how Pillow holds 16-bit PGM
            values = np.asarray(picture).astype(np.uint16)
        elif picture.mode in ("L", "RGB", "F") and not picture.has_transparency_data:
            values = np.asarray(picture)
        else:
            mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
            values = np.asarray(picture.convert(mode + "A" * picture.has_transparency_data))
        orientation = picture.getexif().get(_ORIENTATION_TAG, 1) if "exif" in picture.info else 1
    values = np.atleast_3d(values)
    return _finish(values, 3 if values.shape[2] >= 3 else 1, values.shape[2] in (2, 4), orientation, notes)


def _has_deep_color(decoder_arguments: object) -> bool:
    match decoder_arguments:
        case ("RGB", int(largest_value)):
            return largest_value > 255
    return False


def _decode_tiff(path: Path, page: int | None) -> Decoded:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        if not tiff.series:
            raise Unsuitable("it holds no image. It may be cut short.")
        stacks = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
        counts = [math.prod(n for axis, n in stack.sizes.items() if axis not in _PAGE_AXES) for stack in stacks]
        index = _choose_page(page, sum(counts))
        for stack, count in zip(stacks, counts, strict=True):  # noqa: B007
            if index < count:
                break
            index -= count
        tags = stack.keyframe
        _check_size(tags.imagelength, tags.imagewidth)
        if len(stack) * tags.size == stack.size and tags.imagedepth == 1:  # a directory a plane: decode only ours
            outer = stack.axes[: len(stack.axes) - len(tags.axes)]
            planes = np.arange(len(stack)).reshape(stack.shape[: len(outer)])
            wanted = np.moveaxis(planes, outer.index("C"), -1) if "C" in outer else planes[..., None]
            keys = wanted.reshape(-1, wanted.shape[-1])[index].tolist()
            values, axes = tiff.asarray(key=keys, series=stack).reshape(len(keys), *tags.shape), "C" + tags.axes
            index = 0
        else:
            values, axes = stack.asarray(), stack.axes
        order = sorted(range(len(axes)), key=lambda position: "YXCS".find(axes[position]))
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
        return _finish(values, colors, has_alpha and colors > 0, int(tags.tags.valueof(_ORIENTATION_TAG, 1)), notes)
