"""An image's dominant scale, read from its scale response."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from lbpstudio.images.reading import Pixels
from lbpstudio.images.sample import ImageLike, Mask, Sample, load
from lbpstudio.images.volume import require_image
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import one_of
from lbpstudio.scale.levels import LEVELS_PER_OCTAVE, METHODS, REACH, SIGMAS, sigma_at

_LEVELS = np.arange(len(SIGMAS))
_INNER = slice(1, -1)  # the end levels collect everything out of range
_FIT_REACH = 5  # levels
_NOISE_SIGMA = 0.8  # below this, the response is mostly pixel noise
_RIPPLE_LEVELS = 1.5
_PROMINENCE = 0.1
_MIN_WEIGHT = 0.9
_MIN_SIGMAS_ACROSS = 6


@dataclass(frozen=True, eq=False)
class ScaleEstimate:
    """An image's scale response and the Gaussian that summarizes it, as `estimate_scale` returns them.

    Parameters
    ----------
    method : {"peak", "centroid"}
        How the Gaussian was obtained.
    response : ndarray
        The scale response ξ at each of `sigmas`.
    curve : ndarray
        What the Gaussian describes: ξ without its end levels and, for "peak", damped and smoothed.
    level : float
        The Gaussian's mean, as a position in `sigmas`.
    deviation : float
        Its standard deviation, in levels.
    height : float
        Its height, in the units of `curve`.
    seed : int, optional
        The level of the peak that the fit started from.
    reason : str, optional
        Why the estimate is unreliable; empty if it is reliable.

    Examples
    --------
    >>> estimate = estimate_scale(np.zeros((64, 64)))
    >>> estimate.scale, estimate.reliable, estimate.reason
    (nan, False, 'The image is flat, so it has no scale.')
    """

    method: str
    response: Array
    curve: Array
    level: float
    deviation: float
    height: float
    seed: int | None = None
    reason: str = ""

    @property
    def nbytes(self) -> int:
        """The size of the arrays, in bytes."""
        return self.response.nbytes + self.curve.nbytes

    @property
    def sigmas(self) -> Array:
        """Each level's σ, in pixels."""
        return SIGMAS

    @property
    def scale(self) -> float:
        """The estimated σ in pixels; NaN for a flat image."""
        return sigma_at(self.level)

    @property
    def uncertainty(self) -> float:
        """The Gaussian's deviation, in octaves; NaN if there is no fit."""
        return self.deviation / LEVELS_PER_OCTAVE

    @property
    def reliable(self) -> bool:
        """Whether the estimate can be trusted. If not, `reason` says why."""
        return not self.reason

    @property
    def fit_levels(self) -> range:
        """The levels that the Gaussian was taken from."""
        if self.method == "centroid":
            return range(len(SIGMAS))[_INNER]
        return range(0) if self.seed is None else _around(self.seed)

    def gaussian(self, levels: Array = _LEVELS) -> Array:
        """Evaluate the Gaussian, scaled to height 1.

        Parameters
        ----------
        levels : ndarray, optional
            Positions in `sigmas`, which may be fractional. The default is every level.

        Returns
        -------
        ndarray
            The value at each position.
        """
        return np.asarray(np.exp(-0.5 * ((levels - self.level) / self.deviation) ** 2))

    @property
    def weighted_levels(self) -> dict[int, float]:
        """Each level where the Gaussian is at least 0.9, with that weight; the nearest level alone if there is none."""
        weights = {level: weight for level, weight in enumerate(self.gaussian().tolist()) if weight >= _MIN_WEIGHT}
        return weights or ({} if math.isnan(self.level) else {round(self.level): 1.0})


def estimate_scale(image: ImageLike, method: str = "peak", mask: Mask = None) -> ScaleEstimate:
    """Estimate the size σ of a texture's dominant structures.

    A grating of period λ has σ = λ / (π√2).

    Parameters
    ----------
    image : array, path or Sample
        The image.
    method : {"peak", "centroid"}, default "peak"
        Fit a Gaussian to the first peak of the scale response, or take the mean and deviation of the whole response.
    mask : array, path or region, optional
        Nonzero on the pixels whose responses count.

    Returns
    -------
    ScaleEstimate
        The `scale`, its `uncertainty`, and whether it is `reliable`.

    References
    ----------
    S. Hegenbart and A. Uhl, "A scale-adaptive extension to methods based on LBP using scale-normalized Laplacian of
    Gaussian extrema in scale-space", ICASSP 2014.

    Examples
    --------
    >>> grating = np.tile(np.sin(np.arange(256) * 2 * np.pi / 18), (256, 1))
    >>> round(estimate_scale(grating).scale)
    4
    """
    one_of("scale method", method, METHODS)
    return estimate_pixels(load(image, mask, REACH), method)


def estimate_sample(sample: Sample, method: str) -> ScaleEstimate:
    """Estimate the scale, or take it from the active cache."""
    return sample.compute(("scale", method), partial(estimate_pixels, method=method), REACH)


def estimate_pixels(pixels: Pixels, method: str) -> ScaleEstimate:
    from lbpstudio.scale.space import response

    xi = response(require_image(pixels))
    curve = np.zeros_like(xi)
    curve[_INNER] = _condition(xi[_INNER]) if method == "peak" else xi[_INNER]
    if not xi.any():
        return ScaleEstimate(method, xi, curve, math.nan, math.nan, 0, reason="The image is flat, so it has no scale.")
    seed = _first_peak(curve) if method == "peak" else None
    fit = _moments(curve) if method == "centroid" else None if seed is None else _fit_gaussian(curve, seed)
    if fit is None:
        highest = int(np.argmax(curve if curve.any() else xi))
        cause = "The response has no peak in range" if seed is None else "No Gaussian fits the first peak"
        return ScaleEstimate(method, xi, curve, highest, math.nan, 0, seed, f"{cause}; this is its highest level.")
    too_small = min(pixels.grey.shape) < _MIN_SIGMAS_ACROSS * sigma_at(fit[0])
    reason = "The image is too small to hold several structures of this size." if too_small else ""
    return ScaleEstimate(method, xi, curve, *fit, seed, reason)


def _condition(xi: Array) -> Array:
    """Damp and smooth the response, whose first local maximum is otherwise a ripple or pixel noise."""
    from scipy.ndimage import gaussian_filter1d

    damped = xi * np.minimum(1, SIGMAS[_INNER] / _NOISE_SIGMA) ** 2
    return np.asarray(gaussian_filter1d(damped, _RIPPLE_LEVELS, mode="nearest"))


def _first_peak(curve: Array) -> int | None:
    from scipy.signal import find_peaks

    peaks, _ = find_peaks(curve[_INNER], prominence=_PROMINENCE * curve.max())
    return int(peaks[0]) + 1 if len(peaks) else None


def _around(seed: int) -> range:
    return range(max(seed - _FIT_REACH, 1), min(seed + _FIT_REACH + 1, len(SIGMAS) - 1))


def _fit_gaussian(curve: Array, seed: int) -> tuple[float, float, float] | None:
    from scipy.optimize import leastsq

    levels = np.array(_around(seed))
    heights = curve[levels] / curve[seed]

    def misfit(guess: Array) -> Array:
        mean, sharpness, height = guess
        return np.asarray(height * np.exp(-0.5 * (sharpness * (levels - mean)) ** 2) - heights)

    (mean, sharpness, height), *_, status = leastsq(misfit, (seed, 1 / 3, 1), full_output=True)
    if status not in (1, 2, 3, 4) or not levels[0] <= mean <= levels[-1] or abs(sharpness) * len(SIGMAS) < 1:
        return None
    return float(mean), float(1 / abs(sharpness)), float(height * curve[seed])


def _moments(curve: Array) -> tuple[float, float, float] | None:
    if not curve.any():
        return None
    mean = float(np.average(_LEVELS, weights=curve))
    # A response in a single level is still as wide as that level.
    deviation = math.sqrt(max(np.average((_LEVELS - mean) ** 2, weights=curve), 1 / 12))
    return mean, deviation, float(curve.sum() / (deviation * math.sqrt(math.tau)))
