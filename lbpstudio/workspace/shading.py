"""From an image's values to shades on the screen. The analysis never sees them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from lbpstudio.images.pages import SeveralChannels, Undecided
from lbpstudio.images.perturbation import full_range
from lbpstudio.images.readers import open_image
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.images.source import ImageSource
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.slide_views import reduced

_STRETCH_PERCENTILES = (0.5, 99.5)
_PIXELS_FOR_PERCENTILES = 1 << 18
_PIXELS_AT_ONCE = 1 << 20
_AIR, _AIR_SHARE = (-1100, -900), 0.05  # in Hounsfield units, and the least of it that marks a scan as CT
_CT_WINDOW, _SOFT_TISSUE_WINDOW = (-1000, 500), (-160, 240)
_TINTS = {  # in the order in which they are given out, each with the channels that are usually shown in it
    (0, 1, 0): "gfp|fitc|488|green",
    (1, 0, 1): "cy5|6[34][037]|far.?red|magenta",
    (0, 0.4, 1): "dapi|hoechst|405|blue",
    (1, 0, 0): "rfp|cherry|tritc|cy3|5(55|6[18]|94)|red",
    (1, 0.8, 0): "yfp|yellow",
    (0.5, 0.5, 0.5): r"bright|phase|trans|\bdic\b|\bbf\b|gr[ae]y",
}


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
        source = _source_of(sample)
        tints = _tints_for((source.channel_names if source else [""] * len(ranges))[: len(ranges)])
        return lambda part: _composite(part, ranges, tints)
    values = stored(pixels)
    if values.dtype == np.uint8 and not stretch:
        return stored
    if sample.perturbation and not stretch:
        # Against the original's range, or a change of exposure would not show.
        limits = full_range(stored(replace(sample, perturbation=None).load()))
    elif _shows_air_and_tissue(values) and (source := _source_of(sample)) and source.geometry is not None:
        limits = _SOFT_TISSUE_WINDOW if stretch else _CT_WINDOW
    else:
        limits = finite_range(values, stretch)
    return lambda part: to_shades(stored(part), *limits)


def _shows_air_and_tissue(values: Array) -> bool:
    few = values[::4, ::4]
    return bool((few > 0).any() and ((few > _AIR[0]) & (few < _AIR[1])).mean() > _AIR_SHARE)


def _source_of(sample: Sample) -> ImageSource | None:
    if (path := sample.path) is None:
        return None
    with open_image(path, sample.page) as source:
        return source


def _tints_for(names: Sequence[str]) -> list[tuple[float, ...]]:
    free = dict(_TINTS)
    known = []
    for name in names:
        known.append(tint := next((tint for tint, dyes in free.items() if re.search(dyes, name, re.I)), None))
        free = {other: dyes for other, dyes in free.items() if other != tint}
    others = iter(free)
    return [tint or next(others) for tint in known]


def _range_of_channel(values: Array, stretch: bool) -> tuple[float, float]:
    """A few spots on a dark ground lie above every percentile."""
    low, high = finite_range(values, stretch)
    return (low, high) if high > low else finite_range(values)


def _composite(pixels: Pixels, ranges: list[tuple[float, float]], tints: list[tuple[float, ...]]) -> Array:
    total = np.zeros((*pixels.grey.shape, 3), np.float32)
    for plane, limits, tint in zip(pixels.planes, ranges, tints, strict=True):
        total += to_shades(plane.grey, *limits)[..., None] * np.array(tint, np.float32)
    return total.clip(0, 255).astype(np.uint8)
