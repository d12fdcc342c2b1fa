"""The pictures and curves that the window shows for one image, ready to paint."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.patterns.descriptor import BaseDescriptor
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.patterns.plan import CONTRAST, Part, Stage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Entry, Reference

_STRETCH_PERCENTILES = (0.5, 99.5)
_PIXELS_FOR_PERCENTILES = 1 << 18
_PIXELS_AT_ONCE = 1 << 20


class ImageView(NamedTuple):
    entry: Entry
    pixels: Pixels
    shades: Array  # uint8, for display only
    span: float  # from the lowest finite value to the highest


class MapView(NamedTuple):
    entry: Entry
    values: Array  # labels, or a raw measure
    shades: Array  # uint8: the label where there are at most 256 bins, otherwise its place in their range
    left_out: Array | None  # uint8, 1 where a pixel is masked or samples a NaN
    margin: int
    stage: Stage
    part: Part | None  # None for a raw measure
    limits: tuple[float, float]  # the values of shades 0 and 255


class HistogramView(NamedTuple):
    descriptor: BaseDescriptor
    shares: Array


def finite_range(values: Array, stretch: bool = False) -> tuple[float, float]:
    if stretch:
        step = max(1, round((values.size / _PIXELS_FOR_PERCENTILES) ** 0.5))
        values = values[::step, ::step].astype(np.float64)
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
    if not values.size:
        return 0.0, 0.0
    low, high = np.percentile(values, _STRETCH_PERCENTILES) if stretch else (values.min(), values.max())
    return float(low), float(high)


def to_shades(values: Array, low: float, high: float) -> Array:
    shades, rows = np.empty(values.shape, np.uint8), max(1, _PIXELS_AT_ONCE // values.shape[1])
    for top in range(0, len(values), rows):
        band = np.subtract(values[top : top + rows], low, dtype=np.float64)
        band *= 255.999 / (high - low) if high > low else 1
        shades[top : top + rows] = np.fmin(np.fmax(band, 0, out=band), 255, out=band)
    return shades


def image_view(entry: Entry, stretch: bool) -> ImageView:
    pixels = entry.sample.load()
    low, high = finite_range(pixels.grey)
    if pixels.grey.dtype == np.uint8 and not stretch:
        return ImageView(entry, pixels, pixels.grey, high - low)
    limits = finite_range(pixels.grey, stretch) if stretch else (low, high)
    return ImageView(entry, pixels, to_shades(pixels.grey, *limits), high - low)


def thumbnail(sample: Sample, side: int) -> Array:
    """The central square, averaged down to between `side` and twice that."""
    grey = sample.load().grey
    crop = min(grey.shape)
    step = max(1, crop // (4 * side))
    top, left = ((length - crop) // 2 for length in grey.shape)
    square = grey[top : top + crop : step, left : left + crop : step]
    return square.copy() if grey.dtype == np.uint8 else to_shades(square, *finite_range(square))


def fitted(descriptor: BaseDescriptor, references: Sequence[Reference]) -> BaseDescriptor:
    if descriptor.needs_fit and not references:
        raise NotFitted("This descriptor learns from references, and there are none yet. Add some.")
    return descriptor.fit([entry.sample for entry, _ in references]) if descriptor.needs_fit else descriptor


def map_view(entry: Entry, descriptor: BaseDescriptor, position: int, references: Sequence[Reference]) -> MapView:
    """A contrast is shown in its learned bins, or as the raw measure while there is nothing to learn them from."""
    pixels = entry.sample.load()
    image = Sample(pixels.grey, pixels.mask)
    stage, part = descriptor.find_part(position)
    left_out = None
    if pixels.mask is not None or (pixels.grey.dtype.kind == "f" and not np.isfinite(pixels.grey).all()):
        left_out = (~descriptor.valid(image)).view(np.uint8)
    if part.name == CONTRAST and not references:
        values = descriptor.contrast_map(image, position)
        limits = finite_range(values, stretch=True)
        return MapView(entry, values, to_shades(values, *limits), left_out, descriptor.margin, stage, None, limits)
    if stage.learns_labels_of(part):
        descriptor = fitted(descriptor, references)
        stage, _ = descriptor.find_part(position)
    labels = descriptor.labels(image, position)
    shades = labels if part.bins <= 256 else (labels // -(-part.bins // 256)).astype(np.uint8)
    return MapView(entry, labels, shades, left_out, descriptor.margin, stage, part, (0, part.bins - 1))


def histogram_view(entry: Entry, descriptor: BaseDescriptor, references: Sequence[Reference]) -> HistogramView:
    descriptor.plan.check_size()
    descriptor = fitted(descriptor, references)
    return HistogramView(descriptor, descriptor.histogram(entry.sample))
