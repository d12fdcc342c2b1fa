"""The colors of histological stains, given or estimated, and how much of each stain a pixel holds."""

import math
import re
from dataclasses import KW_ONLY, dataclass

import numpy as np

from lbpstudio.runtime.arrays import Array

__all__ = ["Stains"]

Vector = tuple[float, float, float]

# The optical densities in red, green and blue that Ruifrok and Johnston measured, as scikit-image has them.
_STANDARD = {"hematoxylin": (0.65, 0.70, 0.29), "eosin": (0.07, 0.99, 0.11), "dab": (0.27, 0.57, 0.78)}
STAIN_NAMES = tuple(_STANDARD)
_SETS = {"standard": STAIN_NAMES, "h&e": ("hematoxylin", "eosin"), "h-dab": ("hematoxylin", "dab")}

_DARKEST = 1e-6  # the transmittance at which scikit-image has a density of 1
_BLACK = 1 / 255  # as in QuPath, a channel that is clipped to 0 counts as 1, or else it would be a spike
_PIXELS_AT_ONCE = 1 << 18
_FAINTEST, _DENSEST = 0.15, 1.7  # optical densities outside these are glass, or too dark to have a color
_FEWEST_PIXELS = 100
_EXTREME = 1  # the percentile of the angles that counts as a pure stain
_LEAST_ANGLE = math.radians(10)  # closer extremes are one stain and noise
_LEAST_VOLUME = 0.02  # of the box that the unit vectors span; with less, noise swamps the densities
_INK = 1.3  # green and blue ink take this much more from red light than from green; none of the stains does
_GLASS_TINT = 0.9  # the least ratio of the channels of glass


@dataclass(frozen=True)
class Stains:
    """The colors by which the channels "hematoxylin", "eosin" and "dab" are told apart.

    Give two or three vectors, or `estimate=True`. With two, whatever they do not explain goes into neither.

    Parameters
    ----------
    hematoxylin, eosin, dab : tuple of float, optional
        The stain's optical density in red, green and blue, as QuPath and ImageJ show it. Its length does not matter.
    estimate : bool, default False
        Find the vectors anew in each image, as `estimate_stains` does. A region or crop takes those of its whole image.

    References
    ----------
    .. [1] A. C. Ruifrok and D. A. Johnston, "Quantification of histochemical staining by color deconvolution",
           Analytical and Quantitative Cytology and Histology 23(4), 291–299, 2001.

    Examples
    --------
    >>> from lbpstudio.images.stains import Stains
    >>> stains = Stains(hematoxylin=(0.65, 0.70, 0.29), eosin=(0.22, 0.80, 0.56))
    >>> Sample("tissue/tumor/tumor-1.png", channel="eosin", stains=stains).load().notes
    ('eosin density',)
    """

    hematoxylin: Vector | None = None
    eosin: Vector | None = None
    dab: Vector | None = None
    _: KW_ONLY
    estimate: bool = False

    def __post_init__(self) -> None:
        vars(self).update({name: _checked(name, vector) for name, vector in self.vectors.items()})
        if len(self.vectors) not in ((0,) if self.estimate else (2, 3)):
            raise ValueError("Give the vectors of two or three stains, or else have them estimated.")
        if self.vectors and _volume(self.vectors) < _LEAST_VOLUME:
            raise ValueError(f"The vectors of {' and '.join(self.vectors)} are too alike to tell the stains apart.")

    def __str__(self) -> str:
        """As `--stains` takes them, and as projects and models store them."""
        words = (f"{name}={','.join(map(str, vector))}" for name, vector in self.vectors.items())
        return " ".join(words) or "estimate"

    @property
    def vectors(self) -> dict[str, Vector]:
        """Those that are given, by name."""
        return {name: vector for name in STAIN_NAMES if (vector := getattr(self, name)) is not None}


def _checked(name: str, vector: Vector) -> tuple[float, ...]:
    values = np.asarray(vector)
    # Published vectors may have a slightly negative number.
    if values.shape != (3,) or values.dtype.kind not in "uif" or not 0 < sum(values.tolist()) < 1e9:
        raise ValueError(f"The vector of {name} must be its optical density in red, green and blue, not {vector!r}.")
    return tuple(map(float, values))


def as_stains(stains: Stains | str) -> Stains:
    """From words such as "estimate", "h-dab" or "hematoxylin=0.65,0.70,0.29 eosin=0.07,0.99,0.11"."""
    if isinstance(stains, Stains):
        return stains
    text = str(stains).strip().lower()
    if text == "estimate":
        return Stains(estimate=True)
    if text in _SETS:
        return _filled({}, *_SETS[text])
    number, gap = r"(-?(?:\d+(?:\.\d*)?|\.\d+)(?:e-?\d+)?)", r"[\s,;]+"
    stain = rf"({'|'.join(STAIN_NAMES)})[\s=:(]+{number}{gap}{number}{gap}{number}[\s,;)]*"
    matches = re.findall(stain, text)
    vectors = {name: (float(red), float(green), float(blue)) for name, red, green, blue in matches}
    if not text or re.sub(stain, "", text) or len(vectors) < len(matches):
        raise ValueError(
            f"The stains must be estimate, {', '.join(_SETS)}, or vectors such as "
            f'"hematoxylin=0.65,0.70,0.29 eosin=0.07,0.99,0.11", not {stains!r}.'
        )
    return _filled(vectors)


def _filled(vectors: dict[str, Vector], *needed: str) -> Stains:
    return Stains(*(vectors.get(name, _STANDARD[name] if name in needed else None) for name in STAIN_NAMES))


def _matrix(vectors: dict[str, Vector]) -> Array:
    """A unit vector in each row. Two stains are completed by the direction at right angles to both."""
    rows = [np.divide(vector, math.hypot(*vector)) for vector in vectors.values()]
    if len(rows) == 2:
        normal = np.cross(rows[0], rows[1])
        rows.append(normal / (np.linalg.norm(normal) or 1))
    return np.array(rows)


def _volume(vectors: dict[str, Vector]) -> float:
    return float(abs(np.linalg.det(_matrix(vectors))))


def density(rgb: Array, name: str, stains: Stains | None) -> Array:
    """Color deconvolution in the units of scikit-image's `rgb2hed`.

    That function sets negative densities to 0, which would erase the texture wherever a stain differs from the
    standard one. Here they are kept.
    """
    stains = None if stains is None or stains.vectors == _STANDARD else stains
    white, weights = _white(rgb), _weights(rgb, name, stains) / np.log(_DARKEST)
    darkest = _DARKEST if stains is None else _BLACK
    values, rows = np.empty(rgb.shape[:2], np.float32), max(1, _PIXELS_AT_ONCE // rgb.shape[1])
    for top in range(0, len(rgb), rows):
        logs = np.log(np.maximum(np.divide(rgb[top : top + rows, :, :3], white, dtype=np.float64), darkest))
        values[top : top + rows] = sum(logs[..., channel] * weights[channel] for channel in range(3))
    return values


def _weights(rgb: Array, name: str, stains: Stains | None) -> Array:
    if stains is not None and stains.estimate:
        vectors = {name: _STANDARD[name]} | stains_in(stained_pixels(rgb)).vectors
        stains = _filled(vectors) if _volume(vectors) >= _LEAST_VOLUME else None
    if stains is None:
        from skimage.color import hed_from_rgb

        return np.asarray(hed_from_rgb[:, STAIN_NAMES.index(name)])
    if name not in stains.vectors:
        raise ValueError(f"the stains are {' and '.join(stains.vectors)}, so there is no {name!r} channel.")
    return np.linalg.inv(_matrix(stains.vectors))[:, list(stains.vectors).index(name)]


def _thinned(rgb: Array) -> Array:
    step = max(1, math.isqrt(rgb.shape[0] * rgb.shape[1] // _PIXELS_AT_ONCE))
    return rgb[::step, ::step, :3].astype(np.float64)


def _white(rgb: Array) -> float:
    """The brightest value but for stray pixels. An error in it shifts all densities alike."""
    values = _thinned(rgb)
    values = values[np.isfinite(values) & (values > 0)]
    return float(np.quantile(values, 0.999)) if values.size else 1.0


def stained_pixels(rgb: Array) -> Array:
    """The optical densities of a sample of the pixels that are neither glass nor black, as pixels × 3."""
    colors = _thinned(rgb).reshape(-1, 3)
    colors = colors[(np.isfinite(colors) & (colors > 0)).all(axis=1)]
    if not len(colors):
        return colors
    brightness = colors.sum(axis=1)
    glass = np.median(colors[brightness >= np.quantile(brightness, 0.99)], axis=0)
    if glass.min() < _GLASS_TINT * glass.max():  # the brightest pixels are tissue
        glass = np.full(3, 255 if rgb.dtype == np.uint8 else colors.max())
    densities = np.log10(glass / colors)
    return np.asarray(densities[(np.linalg.norm(densities, axis=1) > _FAINTEST) & (densities.max(axis=1) < _DENSEST)])


def stains_in(densities: Array) -> Stains:
    """Macenko's method. A stain that the pixels do not show keeps its standard vector."""
    vectors = _pure_stains(densities) if len(densities) >= _FEWEST_PIXELS else {}
    if "hematoxylin" not in vectors:
        vectors["hematoxylin"] = _STANDARD["hematoxylin"]
    if len(vectors) == 1:
        vectors["eosin"] = _STANDARD["eosin"]
    return _filled(vectors if _volume(vectors) >= math.sin(_LEAST_ANGLE) else {}, *vectors)


def _pure_stains(densities: Array) -> dict[str, Vector]:
    lengths = np.linalg.norm(densities, axis=1)
    is_grey = densities.sum(axis=1) >= lengths * math.sqrt(3) * math.cos(_LEAST_ANGLE / 2)  # dust and shadows
    is_ink = densities[:, 0] > _INK * densities[:, 1]
    densities = densities[~(is_grey | is_ink)]
    if len(densities) < _FEWEST_PIXELS:
        return {}
    across, along = np.linalg.eigh(densities.T @ densities).eigenvectors.T[1:]
    along = along * np.sign(along.sum())
    angles = np.percentile(np.arctan2(densities @ across, densities @ along), [_EXTREME, 50, 100 - _EXTREME])
    directions = np.maximum(np.outer(np.cos(angles), along) + np.outer(np.sin(angles), across), 0)
    first, middle, last = ((red, green, blue) for red, green, blue in directions.round(4).tolist())
    extremes = {_name_of(first): first, _name_of(last): last}
    are_two = len(extremes) == 2 and "hematoxylin" in extremes and angles[2] - angles[0] >= _LEAST_ANGLE
    return extremes if are_two else {_name_of(middle): middle}


def _name_of(vector: Vector) -> str:
    """Brown takes most from blue light. Pink takes from green, and the blue of nuclei from red as well."""
    red, green, blue = vector
    return "dab" if blue > max(red, green) else "hematoxylin" if red > max(blue, green / 2) else "eosin"
