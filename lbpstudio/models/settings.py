"""The classifier's choices and presets, as plain values that load without numba or scikit-learn."""

from dataclasses import dataclass
from typing import NamedTuple

from lbpstudio.features.extractor import Extractor
from lbpstudio.patterns.descriptor import Descriptor, PatternExtractor
from lbpstudio.runtime.checks import one_of, real_in, whole_in
from lbpstudio.scale.levels import METHODS

MIN_WINDOW, MAX_WINDOW = 6, 1536  # of a texture map
MAX_CLUSTERS = 32

DISTANCES = {
    "chi2": "Σ (a − b)² / (a + b)",
    "hellinger": "√(1 − Σ √(ab))",
    "intersection": "1 − Σ min(a, b)",
    "cityblock": "Σ |a − b|",
    "euclidean": "√Σ (a − b)²",
    "log-likelihood": "−Σ query · log reference",
    "kl": "Σ reference · log(reference / query)",
    "ordinal": "Σ |running sum of a − b|",
    "learned": "Discounts the ways in which references of one class differ from each other",
}

SCALES = {
    "fixed": "Every image is described at the same radius",
    "adaptive": "The radius follows the image's estimated scale, relative to each class's (Hegenbart and Uhl)",
    "augmented": "The references are also described zoomed, blurred and turned",
    "per-pixel": "Each pixel's radius is its own strongest scale: the baseline that adaptive improves on",
}


class ScaleWarning(UserWarning):
    """The adaptive method met a case in which its assumptions do not hold."""


@dataclass(frozen=True)
class Settings:
    """The arguments of a `TextureClassifier`."""

    descriptor: Extractor
    distance: str = "chi2"
    k: int = 1
    scale: str = "fixed"
    scale_method: str = "peak"
    base_radius: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.descriptor, Extractor):
            raise ValueError(f"descriptor must be a Descriptor, such as Descriptor('lbp'), not {self.descriptor!r}.")
        one_of("distance", self.distance, DISTANCES)
        one_of("scale", self.scale, SCALES)
        one_of("scale method", self.scale_method, METHODS)
        vars(self)["k"] = whole_in("k", self.k, 1, 10**6)
        if self.base_radius is not None:
            real_in("base_radius", self.base_radius, 0.5, 64)

    @property
    def patterns(self) -> PatternExtractor:
        """The descriptor, for the work that only LBP operators can do."""
        if not isinstance(self.descriptor, PatternExtractor):
            raise ValueError(f"Texture maps and adaptive radii need LBP descriptors alone, not {self.descriptor!r}.")
        return self.descriptor

    @property
    def extractor(self) -> Extractor:
        """What gives an image's features."""
        if self.scale == "per-pixel":
            from lbpstudio.scale.radii import PerPixelRadius

            return PerPixelRadius(self.patterns)
        return self.descriptor

    @property
    def learns(self) -> bool:
        """Whether the distance between two images depends on which others are references."""
        return self.descriptor.needs_fit or self.distance == "learned" or self.scale == "adaptive"


class Preset(NamedTuple):
    purpose: str
    settings: Settings


_RADII = (1, 2, 4, 7)
COMPLETED = Descriptor("clbp", radius=_RADII, smooth=True)

PRESETS = {
    "default": Preset(
        "For images taken at one magnification, at any rotation",
        Settings(COMPLETED, "hellinger"),
    ),
    "robust": Preset(
        "For images whose magnification or focus differs from the references', by up to 2× either way",
        Settings(
            COMPLETED
            + Descriptor("ltp", radius=_RADII, mapping="min", smooth=True, threshold=3, relative_threshold=True),
            "learned",
            scale="augmented",
        ),
    ),
    "classic": Preset("The textbook operator: lbp with riu2 at P = 8, R = 1", Settings(Descriptor())),
}
