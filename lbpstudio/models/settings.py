"""The classifier's choices and presets, as plain values that load without numba or scikit-learn."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from lbpstudio.features.color import BrightnessHistogram, ColorHistogram, WithColor
from lbpstudio.features.extractor import Extractor, Sum
from lbpstudio.features.scaled import as_histogram
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.opponent import OpponentPatterns
from lbpstudio.runtime.checks import one_of, real_in, whole_in
from lbpstudio.scale.levels import METHODS

MIN_WINDOW, MAX_WINDOW = 6, 1536  # of a texture map
MAX_CLUSTERS = 32
MODEL_SUFFIX = ".lbpmodel"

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
    "varied": "The references are also described zoomed, blurred, turned and lit otherwise; less so as they grow",
    "per-pixel": "Each pixel's radius is its own strongest scale: the baseline that adaptive improves on",
}

RULES = {
    "neighbors": "The k nearest references vote",
    "auto": "The nearest class subspace, blended with a linear rule as references grow. With k above 1 or a distance "
    "other than learned, the nearest references vote",
    "logistic": "Logistic regression",
    "svm": "A linear support vector machine",
}
_PATTERN_SHARE = 0.9925  # beside a histogram of color or brightness, which changes far more with the light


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
    rule: Any = "neighbors"  # one of RULES, or a scikit-learn classifier
    color: Extractor | None = None  # added if all references have color
    brightness: bool = False  # whether to add its histogram
    false_alarm_rate: float = 0.05

    def __post_init__(self) -> None:
        if not isinstance(self.descriptor, Extractor):
            raise ValueError(f"descriptor must be a Descriptor, such as Descriptor('lbp'), not {self.descriptor!r}.")
        one_of("distance", self.distance, DISTANCES)
        one_of("scale", self.scale, SCALES)
        one_of("scale method", self.scale_method, METHODS)
        vars(self)["k"] = whole_in("k", self.k, 1, 10**6)
        if self.base_radius is not None:
            real_in("base_radius", self.base_radius, 0.5, 64)
        real_in("false_alarm_rate", self.false_alarm_rate, 0.001, 0.5)
        if not isinstance(self.brightness, bool):
            raise ValueError(f"brightness must be True or False, not {self.brightness!r}.")
        if not isinstance(self.color, Extractor | None) or (self.color and as_histogram(self.color).needs_fit):
            raise ValueError(f"color must be an extractor with nothing to learn, or None, not {self.color!r}.")
        if not (hasattr(self.rule, "fit") and hasattr(self.rule, "predict")):
            one_of("rule", self.rule, RULES)
        if self.rule not in ("neighbors", "auto") and (self.k > 1 or self.scale == "adaptive"):
            raise ValueError("k above 1 and adaptive radii belong to the nearest neighbors, not to a trained rule.")

    @property
    def votes(self) -> bool:
        """Whether the nearest references decide, and no rule is trained."""
        if self.rule == "auto":
            return self.k > 1 or self.distance != "learned"
        return bool(self.rule == "neighbors")

    @property
    def directed(self) -> bool:
        """Whether the descriptor tells a texture from itself turned. That is all that a texture map takes from it."""
        terms = self.descriptor.terms if isinstance(self.descriptor, PatternExtractor) else ()
        return any(term.mapping in ("none", "u2") for term in terms)

    @property
    def patterns(self) -> PatternExtractor:
        """The descriptor, for the work that only LBP operators can do."""
        if not isinstance(self.descriptor, PatternExtractor):
            raise ValueError(f"Adaptive radii need LBP descriptors alone, not {self.descriptor!r}.")
        return self.descriptor

    @property
    def extractor(self) -> Extractor:
        """What gives an image's features."""
        if self.scale == "per-pixel":
            from lbpstudio.scale.radii import PerPixelRadius

            return PerPixelRadius(self.patterns)
        if self.scale not in ("fixed", "varied"):
            return self.descriptor
        grey = Sum(self.descriptor, BrightnessHistogram(), _PATTERN_SHARE) if self.brightness else self.descriptor
        return WithColor(grey, self.color) if self.color else grey

    @property
    def learns(self) -> bool:
        """Whether anything but the references' own features depends on which images are references."""
        needs_fit = self.descriptor.needs_fit or not self.descriptor.is_histogram
        return needs_fit or self.distance == "learned" or self.scale == "adaptive" or not self.votes


class Preset(NamedTuple):
    purpose: str
    settings: Settings


_RADII = (1, 2, 4, 7)
COMPLETED = Descriptor("clbp", radius=_RADII, smooth=True)
_GENERAL = COMPLETED.replace(components=("sign", "magnitude")) + Descriptor(radius=_RADII, mapping="hf", smooth=True)
COLOR = Sum(OpponentPatterns(), ColorHistogram(), share=_PATTERN_SHARE)

PRESETS = {
    "default": Preset(
        "The best general recipe: for any magnification, rotation, focus and light, in color if the references have it",
        Settings(_GENERAL, "learned", scale="varied", rule="auto", color=COLOR, brightness=True),
    ),
    "fast": Preset(
        "For grey texture at one magnification and light, at any rotation",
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
