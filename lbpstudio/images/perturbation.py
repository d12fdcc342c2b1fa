"""What a camera might have done differently: the changes that a descriptor should, or should not, survive."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from lbpstudio.images import resampling
from lbpstudio.images.reading import Pixels
from lbpstudio.images.resampling import Standardized
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.checks import real_in, whole_in


class Kind(NamedTuple):
    label: str
    help: str
    low: float
    high: float
    geometric: bool = False  # equal ratios are equal steps

    def steps(self, count: int) -> list[float]:
        spaced = (np.geomspace if self.geometric else np.linspace)(self.low, self.high, count)
        return [float(f"{value:.3g}") for value in spaced.round(9)]


KINDS = {
    "rotation": Kind("Rotation", "Degrees counterclockwise. The image is cropped, so no fill is counted.", -180, 180),
    "zoom": Kind("Zoom", "Magnification", 0.25, 4, geometric=True),
    "noise": Kind("Noise", "The deviation of seeded Gaussian noise, as a share of the grey range", 0, 0.3),
    "blur": Kind("Blur", "The σ of a Gaussian, in pixels", 0, 6),
    "gamma": Kind("Gamma", "The power to which grey is raised", 0.25, 4, geometric=True),
    "brightness": Kind("Brightness", "Added to every pixel, as a share of the grey range", -0.6, 0.6),
    "contrast": Kind("Contrast", "Multiplies each pixel's difference from the mean", 0.125, 8, geometric=True),
}


@dataclass(frozen=True)
class Perturbation:
    """A simulated change in how an image was taken.

    The steps follow a camera's order: geometry, blur, exposure, noise, then clipping and rounding to the image's type.

    Parameters
    ----------
    rotation : float
        Degrees counterclockwise, from −180 to 180. The image is cropped, so no fill is counted.
    zoom : float
        Magnification, from 0.25 to 4.
    noise : float
        The standard deviation of Gaussian noise, as a share of the grey range, up to 0.3.
    blur : float
        The σ of a Gaussian, in pixels, up to 6.
    gamma : float
        The power to which grey is raised, from 0.25 to 4.
    brightness : float
        Added to every pixel, as a share of the grey range, from −0.6 to 0.6.
    contrast : float
        Multiplies each pixel's difference from the mean, from 0.125 to 8.
    seed : int
        Of the noise.

    Examples
    --------
    >>> Sample("tissue/tumor/tumor-1.png", perturbation=Perturbation(zoom=0.5, noise=0.02)).load().grey.shape
    (75, 75)
    """

    rotation: float = 0
    zoom: float = 1
    noise: float = 0
    blur: float = 0
    gamma: float = 1
    brightness: float = 0
    contrast: float = 1
    seed: int = 0

    def __post_init__(self) -> None:
        whole_in("seed", self.seed, 0, 2**63)
        for name, kind in KINDS.items():
            real_in(name, getattr(self, name), kind.low, kind.high)

    @property
    def changes(self) -> dict[str, float]:
        """The amounts that differ from no change, by name."""
        named = {field.name: field.default for field in fields(self) if field.name in KINDS}
        return {name: getattr(self, name) for name, default in named.items() if getattr(self, name) != default}

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in self.changes.items()) or "none"

    def apply(self, pixels: Pixels) -> Pixels:
        """Change pixels that are already loaded.

        Parameters
        ----------
        pixels : Pixels
            As `Sample.load` returns them.

        Returns
        -------
        Pixels
            Of the same type. The mask follows the geometry.

        Examples
        --------
        >>> Perturbation(rotation=90).apply(Sample(np.eye(4, 6)).load()).grey.shape
        (6, 4)
        """
        return resampling.resampled(pixels, self._change)._replace(notes=(*pixels.notes, str(self))) if self else pixels

    def _change(self, image: Standardized, stored: Array) -> Standardized:
        if self.zoom > 1:  # a nearer camera sees less of the specimen, on as many pixels
            kept = tuple(
                slice(cut := int(length * (1 - 1 / self.zoom) / 2), length - cut) for length in image.values.shape
            )
            image = image._replace(values=image.values[kept], mask=None if image.mask is None else image.mask[kept])
        image = resampling.blur(resampling.turn(resampling.zoom(image, self.zoom), self.rotation), self.blur)
        black, white = full_range(stored)
        shares = (image.restored().grey - black) / (white - black)
        if self.gamma != 1:
            shares = shares.clip(0, 1) ** self.gamma
        mean = shares.mean() if image.mask is None or not image.mask.any() else shares[image.mask].mean()
        shares = self.contrast * shares + ((1 - self.contrast) * mean + self.brightness)
        exposed = Standardized(shares, image.mask, black, white - black)
        exposed = resampling.add_noise(exposed, self.noise, self.seed) if self.noise else exposed
        return exposed._replace(values=exposed.values.clip(0, 1))


def full_range(grey: Array) -> tuple[float, float]:
    """Black and white: 0 to 1 for such floats, the bits in use for whole numbers, or else the image's own extremes."""
    finite = grey[np.isfinite(grey)] if grey.dtype.kind == "f" else grey
    low, high = float(finite.min()), float(finite.max())
    if low >= 0 and grey.dtype.kind in "iu":
        return 0, 2 ** max(int(high).bit_length(), 8 if grey.dtype != np.int8 else 7) - 1
    return (0, 1) if 0 <= low <= high <= 1 else (low, high if high > low else low + abs(low))
