"""Zoomed, turned, blurred and noisy versions of an image. The mask follows, and no invented pixel ever counts."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.runtime.arrays import Array

MAX_RESAMPLED = 1 << 26  # pixels; resampling holds several floating-point copies
_LANCZOS_REACH = 3
_MIN_WEIGHT = 0.1  # with less of a filter on the mask, dividing by it would amplify noise


class Standardized(NamedTuple):
    """An image as float32 of mean 0 and deviation 1, in which resampling loses nothing whatever the grey units."""

    values: Array
    mask: Array | None
    mean: float
    deviation: float

    def restored(self) -> Pixels:
        grey = np.multiply(self.values, self.deviation, dtype=np.float64)
        grey += self.mean
        return Pixels(grey, self.mask)


def standardize(pixels: Pixels) -> Standardized:
    """NaN and infinite pixels take the mean and leave the mask, as do those that resampling would mix with them."""
    _check_size(pixels.grey.size)
    grey, mask = pixels.grey.astype(np.float64), pixels.mask
    bad = ~np.isfinite(grey)
    if bad.any():
        from scipy.ndimage import maximum_filter

        usable = ~maximum_filter(bad, 2 * _LANCZOS_REACH + 1)
        mask = usable if mask is None else mask & usable
    inside = grey if mask is None else grey[mask]
    if not inside.size:
        raise ValueError("Nothing is left to count: every pixel in the mask is at or beside a NaN or an infinity.")
    low, high = float(inside.min()), float(inside.max())
    mean, deviation = (float(inside.mean()), float(inside.std())) if high > low else (low, 0.0)
    grey[bad] = mean
    if mask is not None:  # a no-data value outside the mask must not ring into it
        np.clip(grey, 2 * low - high, 2 * high - low, out=grey)
    return Standardized(((grey - mean) / (deviation or 1)).astype(np.float32), mask, mean, deviation)


def _check_size(count: float) -> None:
    if count > MAX_RESAMPLED:
        raise ValueError(
            f"Resampling is limited to {MAX_RESAMPLED:,} pixels, and this needs {count:,.0f}. Use a region or a crop."
        )


def resampled(pixels: Pixels, change: Callable[[Standardized, Array], Standardized]) -> Pixels:
    """Change each channel, which is also given as stored, and round it to its type as a camera would."""

    def changed(values: Array, stored: Array) -> tuple[Array, Array | None]:
        grey, mask, *_ = change(standardize(Pixels(values, pixels.mask)), stored).restored()
        if values.dtype.kind in "iu":
            limits = np.iinfo(values.dtype)
            np.rint(grey.clip(limits.min, limits.max, out=grey), out=grey)
        return grey >= 0.5 if values.dtype.kind == "b" else grey.astype(values.dtype), mask

    def inside(values: Array) -> Array:
        return values if pixels.mask is None else values[pixels.mask]

    planes, masks = zip(*(changed(plane.grey, inside(plane.grey)) for plane in pixels.planes), strict=True)
    mask, rgb = masks[-1], pixels.rgb
    if mask is not None and not mask.any():
        raise ValueError("Nothing of the mask is left after zooming or turning.")
    if rgb is not None:  # the three share one range of values, so that colors keep their balance
        stored = inside(rgb)
        rgb = np.dstack([changed(rgb[..., channel], stored)[0] for channel in range(3)])
    return Pixels(planes[0], mask, pixels.notes, planes[1:], None if pixels.foreground is None else mask, rgb=rgb)


def _filtered(
    image: Standardized, interpolate: Callable[[Array], Array], nearest: Callable[[Array], Array]
) -> Standardized:
    """Apply a linear filter. Pixels in the mask are made from pixels in the mask alone, as `strict_mask` promises."""
    values = interpolate(image.values)
    if image.mask is None:
        return image._replace(values=values)
    mask = nearest(image.mask) != 0
    if image.mask.all():
        return image._replace(values=values, mask=mask)
    masked = np.where(image.mask, image.values, np.float32(0))
    weights, inside = interpolate(image.mask.astype(np.float32)), np.array(nearest(masked))
    np.divide(interpolate(masked), weights, out=inside, where=weights > _MIN_WEIGHT)
    return image._replace(values=np.where(mask, inside, values), mask=mask)


def zoomed(pixels: Pixels, factor: float) -> Pixels:
    return resampled(pixels, lambda image, _: zoom(image, factor))


def zoom(image: Standardized, factor: float) -> Standardized:
    """Lanczos, which also filters before shrinking. Bilinear resampling blurs enough to cost accuracy."""
    from PIL import Image

    _check_size(image.values.size * factor**2 / 4)
    if factor == 1:
        return image
    rows, columns = (max(1, round(length * factor)) for length in image.values.shape)

    def resized(how: Image.Resampling, values: Array) -> Array:
        return np.asarray(Image.fromarray(values).resize((columns, rows), how))

    return _filtered(image, partial(resized, Image.Resampling.LANCZOS), partial(resized, Image.Resampling.NEAREST))


def turn(image: Standardized, degrees: float) -> Standardized:
    """Turn counterclockwise, bicubic, and keep the largest central rectangle that needs no fill."""
    from PIL import Image

    if degrees % 90 == 0:
        quarters = round(degrees / 90)
        mask = None if image.mask is None else np.rot90(image.mask, quarters).copy()
        return image._replace(values=np.rot90(image.values, quarters).copy(), mask=mask)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    height, width = image.values.shape
    columns, rows = (max(1, int(side)) for side in _inscribed(width - 3, height - 3, abs(cos), abs(sin)))
    left, top = (width - cos * columns + sin * rows) / 2, (height - sin * columns - cos * rows) / 2

    def turned(how: Image.Resampling, values: Array) -> Array:
        matrix = (cos, -sin, left, sin, cos, top)
        return np.asarray(Image.fromarray(values).transform((columns, rows), Image.Transform.AFFINE, matrix, how))

    return _filtered(image, partial(turned, Image.Resampling.BICUBIC), partial(turned, Image.Resampling.NEAREST))


def _inscribed(width: float, height: float, cos: float, sin: float) -> tuple[float, float]:
    """The width and height of the largest upright rectangle inside a turned one."""
    short, long = sorted((width, height))
    if short <= 2 * sin * cos * long or math.isclose(sin, cos):  # it touches only the two long sides
        return (short / 2 / sin, short / 2 / cos) if width >= height else (short / 2 / cos, short / 2 / sin)
    determinant = cos * cos - sin * sin
    return (width * cos - height * sin) / determinant, (height * cos - width * sin) / determinant


def blur(image: Standardized, sigma: float) -> Standardized:
    from scipy.ndimage import gaussian_filter

    return _filtered(image, partial(gaussian_filter, sigma=sigma), np.asarray) if sigma else image


def add_noise(image: Standardized, deviations: float, seed: int) -> Standardized:
    """Gaussian noise, measured in the image's own deviation."""
    noise = np.random.default_rng(seed).standard_normal(image.values.shape, np.float32)
    return image._replace(values=image.values + np.float32(deviations) * noise)
