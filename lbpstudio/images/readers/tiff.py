"""TIFF files. tifffile gives stored values; this undoes planes, palettes, inversion and CMYK."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.images.pages import Scene, Unsuitable, choose_scene
from lbpstudio.images.palettes import LOOKUP_TABLE_NOTE, is_lookup_table
from lbpstudio.images.readers.tiff_calibration import SIS_TAG, ome_pixels, read_calibration, read_step
from lbpstudio.images.readers.tiff_tiles import TiledPlane, read_box
from lbpstudio.images.source import GREY, NAMES_BY_COUNT, ORIENTATION_TAG, RGB, ImageSource, Palette
from lbpstudio.runtime.arrays import Array, Box

if TYPE_CHECKING:
    from tifffile import TiffFile, TiffFrame, TiffPage, TiffPageSeries

_PAGE_AXES = "YXCS"  # by letter, since the names in `sizes` differ between versions of tifffile
_JPEG = (6, 7)  # as a compression
_PALETTE = 3  # as a photometric interpretation
_INVERTED = ("min-is-white inverted",)
_PREVIEWS = ("Thumbnail", "Label", "Macro", "Map")  # tifffile's names for a slide's other pictures
_CONVERTED_PREVIEW = re.compile(r"\b(thumbnail|label|macro|overview|preview)( image)?$", re.IGNORECASE)
_SCANNERS = ("svs", "ndpi", "scn", "qpi", "bif", "philips")  # as kinds of series


@contextmanager
def open_tiff(path: Path, page: int | None, start: bytes) -> Iterator[ImageSource]:
    from tifffile import TiffFile

    with TiffFile(path) as tiff:
        stacks = _stacks(tiff)
        scenes = tuple(Scene.of(stack.name, *_outer_axes(stack)) for stack in stacks)
        number, index = choose_scene(page, scenes)
        stack = stacks[number]
        tags, (letters, lengths) = stack.keyframe, _outer_axes(stack)
        channels = math.prod(n for axis, n in zip(stack.axes, stack.shape, strict=True) if axis in "CS")
        colors = _palette(tags) if channels == 1 else None
        convert, names, notes = _conversion(tags, channels, colors)
        if names[0] == "0":
            names = _channel_names(tiff, stack, channels) or names
        if tiff.is_imagej and notes == _INVERTED and names == GREY and tags.dtype == np.uint8:
            colors = np.arange(256, dtype=np.uint8)[::-1, None].repeat(3, axis=1)  # how ImageJ shows its masks
        stored, calibration = partial(_stored_pages, tiff, stack, channels), read_calibration(tiff, stack)
        levels = _levels(stack, index)

        def decode_box(box: Box, level: int) -> Array:
            return convert(read_box(levels[level], box))

        yield ImageSource(
            (*lengths, tags.imagelength, tags.imagewidth, len(names)),
            convert(np.zeros((0, 0, channels), stack.dtype)).dtype,
            names,
            lambda: convert(stored([index])[0]),
            axes=letters + "YXC",
            scenes=scenes,
            spacing=calibration.spacing,
            levels=tuple(planes[0].shape for planes in levels[1:]),
            orientation=int(tags.tags.valueof(ORIENTATION_TAG, 1)),
            notes=notes,
            is_lossy=tags.compression in _JPEG,
            bar_rows=calibration.bar_rows,
            palette=None if colors is None else Palette(colors, lambda: _indices(stored([index])[0])),
            step=read_step(tiff, stack) if "Z" in letters else None,
            decode_pages=lambda indices: convert(stored(indices)),
            decode_box=decode_box if levels else None,
            is_slide=stack.kind in _SCANNERS,
        )


def _stacks(tiff: "TiffFile") -> list["TiffPageSeries"]:
    """The series that hold data, as opposed to previews."""
    from tifffile import TiffPageSeries

    if tiff.pages and not tiff.pages.is_multipage:
        # Trying every maker's layout on a file of one plane takes longer than decoding it.
        page = tiff.pages.first
        is_described = page.is_shaped or page.is_imagej or page.is_ome or page.is_stk
        if page.shape and not (is_described or page.subifds or page.is_tiled):
            return [TiffPageSeries([page], page.shape, page.dtype, page.axes, kind="uniform")]
    if not tiff.series:
        raise Unsuitable("it is a TIFF file that holds no image. It may be cut short.")
    # tifffile falls back on the planes that it finds if an ImageJ stack ends early.
    if tiff.is_imagej and tiff.series[0].kind != "imagej":
        stated = (tiff.imagej_metadata or {}).get("images", 1)
        if stated > sum(series.size for series in tiff.series) // math.prod(tiff.pages.first.shaped[2:4]):
            raise Unsuitable(f"it is a TIFF file that is cut short: some of its {stated} planes are missing.")
    stacks = [
        series
        for series in tiff.series
        if not series.keyframe.is_reduced and (series.kind in ("ome", "shaped") or series.name not in _PREVIEWS)
    ]
    if slides := [series for series in stacks if series.is_pyramidal]:
        slide = max(slides, key=lambda series: series.keyframe.size)
        stacks = [series for series in stacks if not _is_preview(series, slide)]
    # Olympus puts an 8-bit rendering with a scale bar before the measured image, which alone has its tag.
    return [series for series in stacks if SIS_TAG in series.keyframe.tags] or stacks or list(tiff.series)


def _is_preview(series: "TiffPageSeries", slide: "TiffPageSeries") -> bool:
    """Converters keep a slide's other pictures under names of their own, or as small untiled images with none."""
    if series.keyframe.imagewidth >= slide.keyframe.imagewidth:
        return False
    is_plain = series.kind == "generic" and not series.is_pyramidal and not series.keyframe.is_tiled
    return is_plain or bool(_CONVERTED_PREVIEW.search(series.name))


def _levels(stack: "TiffPageSeries", index: int) -> list[list[TiledPlane]]:
    """The planes of a page at each level, largest first. There are none if the page is read in one piece."""
    if not (stack.keyframe.is_tiled or stack.is_pyramidal) or not all(map(_has_planes, stack.levels)):
        return []
    levels = sorted(stack.levels, key=lambda level: -level.keyframe.imagewidth)
    planes = [[level[key] for key in _plane_keys(level)[index].tolist()] for level in levels]
    if any(plane is None or plane.keyframe is None for level in planes for plane in level):
        return []  # reading it in one piece names the cause
    return [[TiledPlane.of(plane) for plane in level if plane is not None] for level in planes]


def _channel_names(tiff: "TiffFile", stack: "TiffPageSeries", count: int) -> tuple[str, ...]:
    """As the header has them, if it names them all. Planes that are named red, green and blue are a color image."""
    names: list[str] = []
    if stack.kind == "ome":
        names = [channel.get("Name", "") for channel in ome_pixels(tiff, stack)[0].iterfind("{*}Channel")]
    elif stack.kind == "imagej":
        names = list((tiff.imagej_metadata or {}).get("Labels", ()))[:count]
    if len(names) != count or not all(names):
        return ()
    return RGB if tuple(name.lower() for name in names) == RGB else tuple(names)


def _check_complete(planes: "Iterable[TiffPage | TiffFrame | None]") -> None:
    """tifffile gives zeros for a missing plane, and the JPEG codec gives grey for missing bytes."""
    for plane in planes:
        if plane is None or plane.keyframe is None:
            raise Unsuitable("some of its planes are missing. It is cut short, or a file of its set is not beside it.")
        ends = [offset + count for offset, count in zip(plane.dataoffsets, plane.databytecounts, strict=False)]
        is_compressed = plane.keyframe.compression != 1  # writers often misstate the length of uncompressed data
        if is_compressed and (
            max(ends) > plane.parent.filehandle.size or len(ends) < math.prod(plane.keyframe.chunked)
        ):
            raise Unsuitable("it is a TIFF file that is cut short: the file ends before its pixels do.")


def _outer_axes(stack: "TiffPageSeries") -> tuple[str, list[int]]:
    outer = [n for n, axis in enumerate(stack.axes) if axis not in _PAGE_AXES]
    return "".join(stack.axes[n] for n in outer), [stack.shape[n] for n in outer]


def _has_planes(stack: "TiffPageSeries") -> bool:
    """Whether each plane has a directory, so that it can be decoded without the others."""
    return bool(len(stack) * stack.keyframe.size == stack.size and stack.keyframe.imagedepth == 1)


def _plane_keys(stack: "TiffPageSeries") -> Array:
    """For each page, the directory of each of its channels."""
    outer = stack.axes[: len(stack.axes) - len(stack.keyframe.axes)]
    planes = np.arange(len(stack)).reshape(stack.shape[: len(outer)])
    keys = np.moveaxis(planes, outer.index("C"), -1) if "C" in outer else planes[..., None]
    return keys.reshape(-1, keys.shape[-1])


def _stored_pages(tiff: "TiffFile", stack: "TiffPageSeries", channels: int, indices: Sequence[int]) -> Array:
    tags, is_whole = stack.keyframe, len(indices) == math.prod(_outer_axes(stack)[1])
    if _has_planes(stack) and (len(indices) == 1 or not is_whole):
        keys = _plane_keys(stack)[list(indices)].ravel().tolist()
        _check_complete(stack if stack.kind in ("ome", "mmstack") else (stack[key] for key in keys))
        for plane in filter(None, (stack[key] for key in keys)) if stack.is_multifile else ():
            plane.parent.filehandle.open()  # tifffile warns otherwise, and closes it with the set's first file
        values = tiff.asarray(key=keys, series=stack).reshape(len(indices), -1, *tags.shape)
        axes, is_whole = "QC" + tags.axes, True
    else:
        if stack.dataoffset is None:  # planes that follow one another are read without their directories
            _check_complete(stack)
        values, axes = stack.asarray(), stack.axes
    order = sorted(range(len(axes)), key=lambda position: _PAGE_AXES.find(axes[position]))
    pages = np.asarray(values.transpose(order).reshape(-1, tags.imagelength, tags.imagewidth, channels))
    return pages if is_whole else pages[list(indices)]


def _conversion(
    tags: "TiffPage", channels: int, palette: Array | None
) -> tuple[Callable[[Array], Array], tuple[str, ...], tuple[str, ...]]:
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

    if palette is not None and is_lookup_table(palette):
        return plain, GREY, (LOOKUP_TABLE_NOTE,)
    if palette is not None:
        return lambda values: palette.take(_indices(values), axis=0), RGB, ("palette to RGB",)
    if kind == PHOTOMETRIC.SEPARATED and channels >= 4 and is_unsigned:
        return from_cmyk, RGB, ("CMYK to RGB",)
    # The JPEG codec turns YCbCr into RGB.
    is_rgb = kind == PHOTOMETRIC.RGB or (kind == PHOTOMETRIC.YCBCR and tags.compression in _JPEG)
    if not is_rgb and kind not in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE):
        raise Unsuitable(f"its color space, {PHOTOMETRIC(kind).name}, is not supported. Save it as RGB.")
    has_alpha, names = any(tags.extrasamples[:1]), tuple(map(str, range(channels)))
    if channels == (3 if is_rgb else 1) + has_alpha:
        names = NAMES_BY_COUNT[channels]
    elif is_rgb and channels == 4:
        names = (*RGB, "3")
    return (inverted, names, _INVERTED) if kind == PHOTOMETRIC.MINISWHITE else (plain, names, ())


def _indices(stored: Array) -> Array:
    return stored[..., 0].astype(np.uint8) if stored.dtype == bool else stored[..., 0]


def _palette(tags: "TiffPage") -> Array | None:
    """The map is 16-bit by the format's rule, but nearly always holds 8-bit colors, as 256·v or 257·v."""
    if tags.photometric != _PALETTE or tags.colormap is None or tags.colormap.shape[1] < 2**tags.bitspersample:
        return None
    palette: Array = tags.colormap.T
    high = palette >> 8
    if np.all((palette == high * 256) | (palette == high * 257)):
        palette = high
    return palette.astype(np.uint8 if palette.max() < 256 else np.uint16)
