"""From an image's values to shades on the screen. The analysis never sees them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lbpstudio.images.files import file_state
from lbpstudio.images.pages import SeveralChannels, Undecided
from lbpstudio.images.perturbation import full_range
from lbpstudio.images.readers import open_image
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.cache import cached
from lbpstudio.workspace.slide_views import reduced

_STRETCH_PERCENTILES = (0.5, 99.5)
_PIXELS_FOR_PERCENTILES = 1 << 18
_PIXELS_AT_ONCE = 1 << 20
_AIR = -900  # in Hounsfield units, air is below this
_CT_WINDOW, _SOFT_TISSUE_WINDOW = (-1000, 500), (-160, 240)
_TINTS = np.array([(0, 1, 0), (1, 0, 1), (0, 0.6, 1), (1, 0.6, 0), (1, 0, 0), (0.6, 0.6, 0.6)], np.float32)


def finite_range(values: Array, stretch: bool = False) -> tuple[float, float]:
    if stretch:
        step = max(1, round((values.size / _PIXELS_FOR_PERCENTILES) ** 0.5))
        values = values[::step, ::step].astype(np.float64)
    if values.dtype.kind == "f" and not np.isfinite([values.min(), values.max()]).all():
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


def in_color(sample: Sample) -> Sample | None:
    """The sample with its file's colors, or with all of its unrelated channels. None for a grey file.

    A grey file is converted in no way, so it has no notes.
    """
    plain = replace(sample, mask=None, crop=None, skip_background=False, perturbation=None, resample_to=None)
    plain = reduced(plain, _PIXELS_FOR_PERCENTILES)
    if not plain.load().notes:
        return None
    with suppress(Undecided):
        try:
            if replace(plain, channel=None, color=True).load().rgb is not None:
                return replace(sample, channel=None, color=True)
        except SeveralChannels as several:
            return replace(sample, channel=tuple(range(min(several.count, len(_TINTS)))))
    return None


def stored(pixels: Pixels) -> Array:
    return pixels.grey if pixels.rgb is None else pixels.rgb


def shading(sample: Sample, pixels: Pixels, stretch: bool, composite: bool = False) -> Callable[[Pixels], Array]:
    """Its limits are those of these pixels, so that every part of a slide is shaded alike."""
    if composite and pixels.others:
        ranges = [_range_of_channel(plane.grey, stretch) for plane in pixels.planes]
        return lambda part: _composite(part, ranges)
    values = stored(pixels)
    if values.dtype == np.uint8 and not stretch:
        return stored
    if sample.perturbation and not stretch:
        # Against the original's range, or a change of exposure would not show.
        limits = full_range(stored(replace(sample, perturbation=None).load()))
    elif finite_range(values)[0] < _AIR and _is_scan(sample):
        limits = _SOFT_TISSUE_WINDOW if stretch else _CT_WINDOW
    else:
        limits = finite_range(values, stretch)
    return lambda part: to_shades(stored(part), *limits)


def _is_scan(sample: Sample) -> bool:
    if (path := sample.path) is None:
        return False

    def read() -> bool:
        with open_image(path, sample.page) as source:
            return source.geometry is not None

    return cached(lambda: ("is a scan", file_state(path)), read)


def _range_of_channel(values: Array, stretch: bool) -> tuple[float, float]:
    """A few spots on a dark ground lie above every percentile."""
    low, high = finite_range(values, stretch)
    return (low, high) if high > low else finite_range(values)


def _composite(pixels: Pixels, ranges: list[tuple[float, float]]) -> Array:
    total = np.zeros((*pixels.grey.shape, 3), np.float32)
    for plane, limits, tint in zip(pixels.planes, ranges, _TINTS, strict=False):
        total += to_shades(plane.grey, *limits)[..., None] * tint
    return total.clip(0, 255).astype(np.uint8)
