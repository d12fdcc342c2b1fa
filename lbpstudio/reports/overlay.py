"""A texture map over its image, with a legend and a scale bar, as a figure for a paper."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lbpstudio.images.pages import Undecided
from lbpstudio.images.sample import Sample, slide_image
from lbpstudio.images.slide_levels import downsample_to_fit, full_resolution
from lbpstudio.models.areas import counted_classes, unlike_at
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.storage import replacing

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFont import FreeTypeFont

    from lbpstudio.models.maps.texture_map import TextureMap

_SHORTEST, _LONGEST = 900, 2400  # of the picture's longer side: one column and a whole page at 300 dpi
_OPACITY = 0.3
_LONGEST_NAME = 40
_UNLIKE = "unlike every class"


def write_overlay(path: Path, sample: Sample, texture_map: "TextureMap", colors: Sequence[str]) -> None:
    from PIL import Image, ImageColor

    shape, classes = texture_map.labels.shape, texture_map.classes
    zoom = min(math.ceil(_SHORTEST / max(shape)), _LONGEST / max(shape))
    height, width = (max(1, round(side * zoom)) for side in shape)
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(np.intp) for new, old in zip((height, width), shape, strict=True)
    )
    labels = texture_map.labels.take(rows, axis=0).take(columns, axis=1)
    hatched = unlike_at(texture_map, rows, columns) & np.append(counted_classes(classes), False)[labels]
    line = max(1, round(max(height, width) / 500))

    resampling = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
    picture = Image.fromarray(_shades(sample)).resize((width, height), resampling).convert("RGB")
    paint = Image.fromarray(labels.astype(np.uint8))
    paint.putpalette([level for color in colors[:256] for level in ImageColor.getrgb(color)[:3]])
    opacity = np.where(outlines(labels, line), np.uint8(255), np.uint8(255 * _OPACITY)) * (labels >= 0)
    picture.paste(paint.convert("RGB"), mask=Image.fromarray(opacity))
    legend: list[tuple[str, str | None]] = list(zip(classes, colors, strict=True))
    if hatched.any():
        picture.paste("black", mask=Image.fromarray(hatched & _stripes(height, width, line)))
        legend.append((_UNLIKE, None))
    pixel_size = texture_map.pixel_size and texture_map.pixel_size * shape[1] / width
    with replacing(path) as file:
        _with_key(picture, legend, pixel_size, line).save(file, "PNG", compress_level=1, dpi=(300, 300))


def _shades(sample: Sample) -> Array:
    """The image in its own colors, whichever channel was mapped. Deeper ones than 8 bits are spread over the range."""
    sample = replace(sample, mask=None, skip_background=False)
    if image := slide_image(sample):
        slide, full = image.level.slide, tuple(round(side * image.level.downsample) for side in image.box.shape)
        factor = downsample_to_fit(full, 3 * _LONGEST**2)
        sample = replace(sample, resolution=factor * full_resolution(slide, sample.pixel_size))
    pixels = None
    with suppress(Undecided):
        pixels = replace(sample, channel=None, color=True).load()
    if pixels is None or pixels.rgb is None:
        pixels = sample.load()
    values = pixels.grey if pixels.rgb is None else pixels.rgb
    if values.dtype == np.uint8:
        return values
    step = max(1, max(values.shape) // _LONGEST)
    values = values[::step, ::step].astype(np.float32)
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite[:: 1 + finite.size // 2**18], (0.1, 99.9)) if finite.size else (0, 0)
    return np.asarray(np.nan_to_num((values - low) * (255 / (high - low or 1))).clip(0, 255), np.uint8)


def outlines(labels: Array, width: int) -> Array:
    """Each class is outlined on its own side of a border."""
    edges = np.zeros(labels.shape, bool)
    for values, marks in ((labels, edges), (labels.T, edges.T)):
        differ = values[width:] != values[:-width]
        marks[width:] |= differ
        marks[:-width] |= differ
    return edges


def _stripes(height: int, width: int, line: int) -> Array:
    pattern = np.arange(height + width - 1) % (9 * line) < line
    return np.lib.stride_tricks.sliding_window_view(pattern, width)


def scale_bar(longest: float) -> tuple[float, str]:
    """The round length in µm that is no longer than this, and its caption."""
    power = 10.0 ** math.floor(math.log10(longest))
    length = max((step * power for step in (2, 5) if step * power <= longest), default=power)
    unit, size = ("mm", 1e3) if length >= 1e3 else ("µm", 1) if length >= 1 else ("nm", 1e-3)
    return length, f"{length / size:g} {unit}"


def _font(size: int) -> "FreeTypeFont":
    """Matplotlib's, since Pillow's own has no µ and no accents."""
    import matplotlib
    from PIL import ImageFont

    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def _with_key(
    picture: "Image", legend: Sequence[tuple[str, str | None]], pixel_size: float | None, line: int
) -> "Image":
    """The legend and the scale bar go below the picture, where they hide nothing."""
    from PIL import Image, ImageDraw

    em = max(14, max(picture.size) // 40)
    font, gap, row = _font(em), em // 2, em * 3 // 2
    names = [" ".join(name.split()) for name, _ in legend]
    names = [name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…" for name in names]
    widths = [2 * em + gap + math.ceil(font.getlength(name)) for name in names]
    length, caption = scale_bar(picture.width * pixel_size / 4) if pixel_size else (0, "")
    bar = round(length / pixel_size) if pixel_size else 0
    reserved = bar + 2 * gap + math.ceil(font.getlength(caption)) if pixel_size else 0
    width = max(picture.width, gap + max(widths) + reserved)
    places, x, y = [], gap, picture.height + gap
    for item in widths:
        if x + item > width - reserved:
            x, y = gap, y + row
        places.append((x, y))
        x += item
    figure = Image.new("RGB", (width, y + row), "white")
    figure.paste(picture)
    pen = ImageDraw.Draw(figure)
    for (x, y), name, (_, color) in zip(places, names, legend, strict=True):
        pen.rectangle((x, y, x + em - 1, y + em - 1), color, color or "black")
        if color is None:
            figure.paste("black", (x, y), Image.fromarray(_stripes(em, em, line).copy()))
        pen.text((x + em + gap, y + em // 2), name, "black", font, "lm")
    if pixel_size:
        right, middle = width - gap, picture.height + gap + em // 2
        pen.rectangle((right - bar, middle - em // 6, right - 1 + (not bar), middle + em // 6), "black")
        pen.text((right - bar - gap, middle), caption, "black", font, "rm")
    return figure
