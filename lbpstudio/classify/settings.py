"""The classifier's choices and presets, as plain values that load without numba or scikit-learn."""

from dataclasses import dataclass
from typing import NamedTuple

from lbpstudio.patterns.descriptor import BaseDescriptor, Descriptor

DISTANCES = {
    "chi2": "Σ (a − b)² / (a + b)",
    "hellinger": "√(1 − Σ √(ab))",
    "intersection": "1 − Σ min(a, b)",
    "cityblock": "Σ |a − b|",
    "euclidean": "√Σ (a − b)²",
    "log-likelihood": "−Σ query · log reference",
    "kl": "Σ reference · log(reference / query)",
    "ordinal": "Σ |running sum of a − b|",
}

SCALES = {
    "fixed": "Every image is described at the same radius",
}


@dataclass(frozen=True)
class Settings:
    """The arguments of a `TextureClassifier`."""

    descriptor: BaseDescriptor
    distance: str = "chi2"
    k: int = 1
    scale: str = "fixed"
    scale_method: str = "peak"


class Preset(NamedTuple):
    purpose: str
    settings: Settings


PRESETS = {
    "default": Preset(
        "For images taken at one magnification, at any rotation",
        Settings(Descriptor("clbp", radius=(1, 2, 4, 7), smooth=True), "hellinger"),
    ),
    "classic": Preset("The textbook operator: lbp with riu2 at P = 8, R = 1", Settings(Descriptor())),
}
