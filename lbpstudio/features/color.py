"""Histograms of color and of brightness, and the place of color beside grey features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.images.reading import Pixels
from lbpstudio.images.volume import require_image
from lbpstudio.runtime.arrays import Array

_SAMPLES = 1024  # about this many places give a histogram
_NEUTRAL = 1 / 200  # of the brightest value: channels that differ by no more are grey saved as color
_DARK = 0.03  # of the mean, added so that the hue of black noise counts for little
_CHROMA_UNIT, _CHROMA_LIMIT, _CHROMA_BINS = 0.05, 0.4, 7
_OCTAVE_UNIT, _OCTAVES, _BRIGHTNESS_BINS = 0.1, 2, 5


def _step_for(area: int) -> int:
    return max(1, round(math.sqrt(area / _SAMPLES)))


def _sampled(planes: Array, mask: Array | None) -> Array:
    """From rows × columns × planes to planes × places: sums of 2 × 2 pixels on an even grid over the mask."""
    step = _step_for(planes.shape[0] * planes.shape[1] if mask is None else int(np.count_nonzero(mask)))
    corners = list(product((slice(0, -1, step), slice(1, None, step)), repeat=2))
    sums = np.asarray(np.sum([planes[corner] for corner in corners], axis=0, dtype=np.float64))
    inside = np.isfinite(sums).all(axis=2)
    if mask is not None:
        inside &= np.all([mask[corner] for corner in corners], axis=0)
    return np.asarray(sums[inside].T)


def _relative(planes: Array, mask: Array | None) -> Array:
    """The sampled places in units of their own mean, so that neither exposure nor bit depth matters."""
    if not (places := _sampled(planes, mask).clip(0)).size:
        raise ValueError("Nothing is left to count: the mask is too thin for a histogram of color or brightness.")
    return np.asarray(places / (places.mean() or 1) + _DARK)


def require_color(pixels: Pixels) -> Array:
    if pixels.rgb is None:
        raise ValueError("These features need a color image, with no channel chosen.")
    return pixels.rgb


def has_color(pixels: Pixels) -> bool:
    if pixels.rgb is None or not (places := _sampled(pixels.rgb, pixels.mask)).size:
        return False
    return bool(np.mean(np.ptp(places, axis=0) > _NEUTRAL * np.abs(places).max()) > 0.01)


@dataclass(frozen=True)
class ColorHistogram(Extractor):
    """A soft 7 × 5 × 7 histogram of red against green, of brightness, and of blue against yellow.

    Brightness is in octaves from the image's own mean, so the histogram does not depend on exposure or bit depth. Each
    place is shared between the nearest bins, and the bins are finest near grey.

    References
    ----------
    M. Swain and D. Ballard, "Color indexing", International Journal of Computer Vision 7, 1991.

    Examples
    --------
    >>> ColorHistogram().transform(["tissue/tumor/tumor-1.png"]).reshape(7, 5, 7).sum(axis=(1, 2)).argmax().item()
    6
    """

    margin = 0
    length = _CHROMA_BINS * _BRIGHTNESS_BINS * _CHROMA_BINS
    needs_color = True
    _sampling_step = staticmethod(_step_for)

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        bins = product(range(_CHROMA_BINS), range(_BRIGHTNESS_BINS), range(_CHROMA_BINS))
        return [f"red-green={red} brightness={bright} blue-yellow={blue}" for red, bright, blue in bins]

    def check(self, pixels: Pixels) -> None:
        _relative(require_color(pixels), pixels.mask)

    def describe(self, pixels: Pixels) -> Array:
        red, green, blue = _relative(require_color(pixels), pixels.mask)
        total, limit = red + green + blue, math.asinh(_CHROMA_LIMIT / _CHROMA_UNIT)
        first, last = (
            _soft_bins(np.arcsinh(opponent / total / _CHROMA_UNIT) / limit, _CHROMA_BINS)
            for opponent in (red - green, blue - (red + green) / 2)
        )
        brightness = _soft_bins(np.log2(total / 3) / _OCTAVES, _BRIGHTNESS_BINS)
        return np.asarray(((first[:, None] * brightness).reshape(-1, len(total)) @ last.T).ravel() / len(total))


@dataclass(frozen=True)
class BrightnessHistogram(Extractor):
    """A soft histogram of brightness in octaves from the image's own mean. It keeps the contrast that patterns discard.

    Examples
    --------
    >>> BrightnessHistogram().transform([np.full((9, 9), 200)]).argmax().item()
    6
    """

    margin = 0
    length = 11
    _sampling_step = staticmethod(_step_for)

    def feature_names(self, channels: Sequence[object] = (None,)) -> list[str]:
        prefixes = [f"{channel} " for channel in channels] if len(channels) > 1 else [""]
        return [f"{prefix}brightness={n}" for prefix in prefixes for n in range(self.length)]

    def check(self, pixels: Pixels) -> None:
        pass  # a mask that is too thin to sample counts as even

    def describe(self, pixels: Pixels) -> Array:
        histograms = []
        for plane in require_image(pixels).planes:
            try:
                octaves = np.log2(_relative(plane.grey[..., None], plane.mask)[0])
            except ValueError:
                octaves = np.zeros(1)
            position = np.arcsinh(octaves / _OCTAVE_UNIT) / math.asinh(_OCTAVES / _OCTAVE_UNIT)
            histograms.append(_soft_bins(position, self.length).mean(axis=1))
        return np.asarray(np.concatenate(histograms) / len(histograms))


def _soft_bins(values: Array, count: int) -> Array:
    """Bins × values, for values from −1 to 1."""
    position = (values.clip(-1, 1) + 1) / 2 * (count - 1)
    return np.asarray((1 - np.abs(position - np.arange(count)[:, None])).clip(0))


@dataclass(frozen=True, repr=False)
class WithColor(Sum):
    """Grey features, followed by color features only if the image has color. A grey image's row is shorter."""

    def check(self, pixels: Pixels) -> None:
        self.left.check(pixels)

    def describe(self, pixels: Pixels) -> Array:
        return super().describe(pixels) if has_color(pixels) else self.left.describe(pixels)
