"""Varied references: each is also described as another camera, distance, focus and lamp would have shown it."""

import math
from contextlib import suppress
from functools import cache, partial
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from lbpstudio.features.color import has_color
from lbpstudio.features.extractor import Extractor
from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import Sample
from lbpstudio.models.neighbors.augmented import Copies
from lbpstudio.runtime.arrays import Array, Box
from lbpstudio.runtime.cache import cached
from lbpstudio.runtime.tasks import check_cancelled

_ROWS = 3000  # of all references and their copies together, until each is down to the fewest
_FEWEST = 2
_SIDE = 160  # of a copy at most, so that a large image costs little more than its own description
_MIN_PIXELS = 32 * 32
_CONTEXT = 32  # pixels around a region, for the resampling
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_DEEPEST_SHADOW = 0.75
_SHRUNK = -0.5  # octaves


class Light(NamedTuple):
    shadow: float  # the share of the pixels that is pressed into black
    relief: float  # how much of a directional derivative is added, as by a low lamp, in deviations
    lamp: float  # its direction, in radians
    noise: float  # in deviations
    veil: float  # neutral light added to a color image, as a share of its mean


class View(NamedTuple):
    octaves: float
    degrees: float
    blur: float
    light: Light | None
    share: float  # of the reference's side that the copy may have
    place: tuple[float, float]  # of its window, from 0 to 1
    balance: tuple[float, float, float]  # gains of red, green and blue


_ZOOMS = (0, -0.5, 0.5, -1, 1, -0.25, 0.25, -0.75, 0.75, -1.2, 1.2, 0, 0)  # in octaves
_TURNS = (45, 22, 68, 0, 0, 45, 34, 0, 45, 0, 22, 22, 68)
_BLURRED_ZOOMS = (0.5, 0, -0.5, 1, -1, 0.75, -0.75, 0.25, -0.25, 1.2, -1.2, 0.5, 1)


def _even(index: int, primes: tuple[int, ...]) -> list[float]:
    """A point in the unit cube. Those of any run of indices fill it evenly (a Kronecker sequence)."""
    return [(0.5 + index * math.sqrt(prime)) % 1 for prime in primes]


def _round(step: int) -> list[View]:
    """Three copies: zoomed and turned, lit otherwise, and zoomed and blurred."""
    shadow, relief, lamp, noise, veil, zoom, turn, blur = _even(step, (2, 3, 5, 7, 11, 13, 19, 29))
    light = Light(_DEEPEST_SHADOW * shadow, 1.2 * relief, math.tau * lamp, 0.25 * noise**2, 0.5 * veil**2)
    changes = [
        (_ZOOMS[step], _TURNS[step], 0, None, 1),
        (0.8 * (zoom - 0.5), 0, 0, light, 0.75),
        (_BLURRED_ZOOMS[step], 90 * turn if step % 2 and _BLURRED_ZOOMS[step] >= 0 else 0, 0.5 + 1.3 * blur, None, 1),
    ]
    places = (_even(3 * step + n + 1, (2, 3, 5, 7)) for n in range(3))
    return [
        View(*change, (row, column), (2 ** (0.24 * (red - 0.5)), 1, 2 ** (0.24 * (blue - 0.5))))
        for change, (row, column, red, blue) in zip(changes, places, strict=True)
    ]


VIEWS = tuple(view for step in range(len(_ZOOMS)) for view in _round(step))


def views_for(references: int) -> tuple[View, ...]:
    """The more references there are, the fewer copies each needs."""
    return VIEWS[: max(_ROWS // references - 1, _FEWEST)]


def describe_views(extractor: Extractor, sample: Sample, views: tuple[View, ...]) -> Copies:
    """The image's own row, then one for each view that is large enough. Each is cached alone, for the next fold."""
    load, key = cache(lambda: sample.load(max(_CONTEXT, extractor.margin))), cache(lambda: sample.key)
    in_color = cache(lambda: has_color(load()))

    def describe(view: View | None) -> Array:
        check_cancelled()
        if view is None:
            return extractor.describe(load()).astype(np.float32)
        with suppress(ValueError):  # too little is left of it
            return extractor.describe(_seen_as(view, load(), in_color())).astype(np.float32)
        return np.empty(0)

    with sample.named_in_errors():
        rows = [cached(lambda: (extractor, key(), view), partial(describe, view)) for view in (None, *views)]  # noqa: B023
    kept = [len(row) == len(rows[0]) for row in rows]
    return Copies(np.array(list(compress(rows, kept))), np.array([0, *(view.octaves for view in views)])[kept])


def describe_query(extractor: Extractor, descriptor: Extractor, sample: Sample) -> Copies:
    """The image's row, and the same with the descriptor's part taken from a shrunk image.

    A query taken from nearer than the references holds detail that no copy of theirs has, until it is shrunk.
    """

    @cache
    def load() -> Pixels:
        return sample.load(max(_CONTEXT, extractor.margin))

    def shrunk() -> Array:
        with suppress(ValueError):  # it is too small, or too large to resample
            planes = [resampling.zoom(resampling.standardize(plane), 2**_SHRUNK).restored() for plane in load().planes]
            grey, mask = planes[0].grey, planes[0].mask
            if (grey.size if mask is None else np.count_nonzero(mask)) >= _MIN_PIXELS:
                return descriptor.describe(Pixels(grey, mask, load().notes, tuple(plane.grey for plane in planes[1:])))
        return np.empty(0)

    with sample.named_in_errors():
        row = cached(lambda: (extractor, sample.key, None), lambda: extractor.describe(load()).astype(np.float32))
        patterns = cached(lambda: (descriptor, sample.key, _SHRUNK), shrunk)
    if not len(patterns):
        return Copies(row[None], np.zeros(1))
    rows = np.array([row, row])
    rows[1, : len(patterns)] = patterns * (row[: len(patterns)].sum() / patterns.sum())
    return Copies(rows, np.array([0, _SHRUNK]))


def _seen_as(view: View, pixels: Pixels, in_color: bool) -> Pixels:
    angle = math.radians(view.degrees)
    side = min(_SIDE, view.share * max(pixels.grey.shape)) * (abs(math.cos(angle)) + abs(math.sin(angle)))
    pixels = pixels.cut(_window(pixels, int(side / 2**view.octaves), view.place))
    planes = (
        [pixels.rgb[..., n] for n in range(3)] if in_color and pixels.rgb is not None else [pixels.grey, *pixels.others]
    )
    moved = []
    for plane in planes:
        image = resampling.zoom(resampling.standardize(Pixels(plane, pixels.mask)), 2**view.octaves)
        moved.append(resampling.turn(image, view.degrees) if view.degrees else image)
    values, mask = np.array([image.values * image.deviation + image.mean for image in moved]), moved[0].mask
    if (values[0].size if mask is None else np.count_nonzero(mask)) < _MIN_PIXELS:
        raise ValueError("The copy is too small.")
    if not in_color:
        grey, *others = (_exposed(view, plane[None], mask)[0] for plane in values)
        return Pixels(grey, mask, pixels.notes, tuple(others))
    values = _exposed(view, values, mask) * np.array(view.balance, np.float32)[:, None, None]
    return Pixels(_grey(values), mask, pixels.notes, rgb=np.moveaxis(values, 0, 2))


def _window(pixels: Pixels, side: int, place: tuple[float, float]) -> Box:
    """Anywhere in the image or, if there is a mask, around one of its pixels."""
    shape = pixels.grey.shape
    corner = [share * (length - side) for share, length in zip(place, shape, strict=True)]
    if pixels.mask is not None:
        step = max(1, max(shape) // 256)
        spots = np.argwhere(pixels.mask[::step, ::step]) * step
        corner = (spots[int(place[0] * len(spots))] - side / 2).tolist() if len(spots) else corner
    top, left = (int(max(0, min(start, length - side))) for start, length in zip(corner, shape, strict=True))
    return Box(top, top + side, left, left + side).within(Box.of(shape))


@cache
def _noise() -> Array:
    """Four planes: one for grey, then red, green and blue, which are mostly that one."""
    planes = np.random.default_rng(0).standard_normal((4, 256, 256), np.float32)
    planes[1:] = 0.8 * planes[0] + 0.6 * planes[1:]
    return planes


def _grey(planes: Array) -> Array:
    return np.asarray(planes[0] if len(planes) == 1 else np.einsum("c,cij->ij", _LUMA, planes))


def _exposed(view: View, planes: Array, mask: Array | None) -> Array:
    """One grey plane or three color planes, blurred or lit as the view says."""
    inside = ... if mask is None else mask
    noise = (_noise()[1:] if len(planes) == 3 else _noise()[:1])[:, : planes.shape[1], : planes.shape[2]]
    grey = _grey(planes)
    mean, deviation = grey[inside].mean(), grey[inside].std()
    if view.blur:  # a camera adds its noise after the blur
        return np.asarray(gaussian_filter(planes, (0, view.blur, view.blur)) + deviation / 30 * noise)
    if view.light is None or not deviation:
        return planes
    light, levels = view.light, (grey - mean) / deviation
    down, right = np.gradient(gaussian_filter(levels, 0.8))
    slope = math.cos(light.lamp) * right + math.sin(light.lamp) * down
    levels += light.relief * slope / (slope[inside].std() + 1e-9)
    levels /= levels[inside].std() + 1e-9
    knee = float(np.quantile(levels[inside].ravel()[::3], light.shadow))
    black = max(mean + knee * deviation, 0) * (1 - light.shadow / _DEEPEST_SHADOW)
    lit = black + deviation / 4 * np.logaddexp(0, 4 * (levels - knee))
    noise = light.noise * lit[inside].std() * noise
    if len(planes) == 1:
        return np.asarray(lit + noise)
    floor = 0.02 * abs(mean) + 1e-30
    return np.asarray(planes * ((lit + floor) / (grey.clip(0) + floor)) + noise + light.veil * lit[inside].mean())
