"""Slides in the window. A canvas keeps the pixels of the full resolution, whatever is analyzed or shown on it."""

import math
from dataclasses import replace
from typing import NamedTuple

from lbpstudio.images.narrowing import cropped
from lbpstudio.images.regions import Region
from lbpstudio.images.sample import Sample, slide_image
from lbpstudio.images.slide_levels import INTERACTIVE, downsample_to_fit, full_resolution
from lbpstudio.project.entries import Entry
from lbpstudio.project.resolution import slide_of
from lbpstudio.runtime.arrays import Box

_PART_SIDE = 3072  # the most that is analyzed of a slide that is too large to wait for
_PART_GRID = 512  # its edges are rounded to this, so that a small pan asks for nothing new


class Frame(NamedTuple):
    """Where some pixels of a slide lie on its canvas."""

    shape: tuple[int, int]  # of the canvas
    top: float
    left: float
    scale: float

    def to_canvas(self, row: float, column: float) -> tuple[float, float]:
        return self.top + row * self.scale, self.left + column * self.scale

    def from_canvas(self, row: int, column: int) -> tuple[int, int]:
        return math.floor((row + 0.5 - self.top) / self.scale), math.floor((column + 0.5 - self.left) / self.scale)


def frame_of(part: Sample, whole: Sample) -> Frame | None:
    """None for what is shown in its own pixels: an ordinary image, or a slide that is zoomed or turned."""
    if whole.perturbation or whole.resample_to or (image := slide_image(part)) is None:
        return None
    canvas, scale = cropped(image.level.slide.shape, whole.crop), image.level.downsample
    return Frame(canvas.shape, image.box.top * scale - canvas.top, image.box.left * scale - canvas.left, scale)


def at_downsample(sample: Sample, downsample: float) -> Sample:
    image = slide_image(sample)
    assert image is not None
    return replace(sample, resolution=downsample * full_resolution(image.level.slide, sample.pixel_size))


def reduced(sample: Sample, pixels: int) -> Sample:
    """A slide, or its region, with no more than about so many pixels. Any other image stays as it is."""
    if (image := slide_image(sample)) is None:
        return sample
    box = cropped(image.level.slide.shape, sample.crop)
    part = sample.mask.bounds.within(box) if isinstance(sample.mask, Region) else box
    return at_downsample(sample, downsample_to_fit(part.shape if all(part.shape) else box.shape, pixels))


def cut_to(sample: Sample, box: Box) -> Sample:
    """The box is on the canvas."""
    image = slide_image(sample)
    assert image is not None
    rows, columns = image.level.slide.shape
    canvas = cropped((rows, columns), sample.crop)
    box = box.moved(canvas.top, canvas.left).within(canvas)
    return replace(sample, crop=(box.top, rows - box.bottom, box.left, columns - box.right))


def part_to_analyze(sample: Sample, in_view: Box | None) -> Box | None:
    """On the canvas: what is in view, or the middle of it. None if the whole image is quick enough."""
    if (image := slide_image(sample)) is None or image.size <= INTERACTIVE:
        return None
    canvas, scale = Box.of(cropped(image.level.slide.shape, sample.crop).shape), image.level.downsample
    seen = in_view.within(canvas) if in_view and all(in_view.within(canvas).shape) else canvas
    edges, grid = [], _PART_GRID * scale
    for start, end in ((seen.top, seen.bottom), (seen.left, seen.right)):
        middle, half = (start + end) / 2, min(end - start, (_PART_SIDE - _PART_GRID) * scale) / 2
        edges += [math.floor((middle - half) / grid) * grid, math.ceil((middle + half) / grid) * grid]
    return Box(*map(round, edges)).within(canvas)


def analyzed_part(entry: Entry, in_view: Box | None) -> Entry:
    box = part_to_analyze(entry.sample, in_view)
    return entry if box is None else replace(entry, sample=cut_to(entry.sample, box))


def resolution_words(sample: Sample) -> str:
    """Empty unless it is a slide."""
    if (slide := slide_of(sample)) is None:
        return ""
    full = full_resolution(slide, sample.pixel_size)
    size = max(sample.resolution or full, full)
    if sample.pixel_size or slide.pixel_size:
        return f"{size:.3g} µm a pixel"
    return "full size" if size == full else f"1/{size / full:.3g} size"


def resolutions_on_offer(sample: Sample) -> dict[float, str]:
    """Each halving of a slide, with the size that it gives."""
    if (slide := slide_of(sample)) is None:
        return {}
    full, (rows, columns) = full_resolution(slide, sample.pixel_size), slide.shape
    factors = (1 << n for n in range(max(downsample_to_fit(slide.shape, 1 << 18).bit_length(), 2)))
    return {factor * full: f"{round(columns / factor):,} × {round(rows / factor):,} pixels" for factor in factors}
