"""A descriptor's settings: which exist, when each applies, its default and what it accepts.

`Descriptor` validates with this table and the window builds its controls from it.
"""

import math
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np

from lbpstudio.patterns.fourier import MAX_BITS
from lbpstudio.patterns.mappings import MAPPINGS, OF_HISTOGRAMS
from lbpstudio.patterns.neighborhoods import NEIGHBORHOODS
from lbpstudio.patterns.variants import CONTRASTS, VARIANTS, Variant
from lbpstudio.runtime.checks import one_of, real_in, whole_in

Settings = Mapping[str, Any]

MAX_RADII = 64
_JOINS = {"joint": "One histogram over all combinations", "concatenated": "A histogram for each, side by side"}
_DENOISERS = {"gaussian": "Gaussian blur", "median": "Median filter"}


@dataclass(frozen=True)
class Domain:
    """What a setting accepts, given the settings before it."""

    default: Any
    choices: Mapping[str, str] | None = None  # each with its description
    low: float = 0
    high: float = 0
    step: int = 0  # 0 for any real number
    reason: str = ""  # why it is narrower than usual

    @property
    def is_fixed(self) -> bool:
        return len(self.choices) == 1 if self.choices is not None else 0 < self.low == self.high


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    help: str
    kind: Literal["choice", "optional choice", "subset", "number", "numbers", "pair", "switch"]
    domain: Callable[[Settings], Domain | None]  # None where the option does not apply
    needs: str = ""  # when it applies


def _variant(settings: Settings) -> Variant:
    return VARIANTS[settings["variant"]]


def as_radii(radius: Any) -> tuple[float, ...]:
    return radius if isinstance(radius, tuple) else (radius,)


def _neighborhood(settings: Settings) -> Domain:
    names = _variant(settings).neighborhoods
    return Domain(names[0], {name: NEIGHBORHOODS[name] for name in names}, reason=f"{settings['variant']} allows these")


def _radius(settings: Settings) -> Domain:
    default, shape = _variant(settings).radius, settings["neighborhood"]
    if shape in ("circle", "ellipse"):
        return Domain(default, low=0.5, high=64)
    return Domain(default, low=1, high=2 if shape == "window" else 64, step=1, reason=f"{shape} is made of pixels")


def _points(settings: Settings) -> Domain:
    variant, shape = _variant(settings), settings["neighborhood"]
    if shape in ("circle", "ellipse"):
        return Domain(8, None, variant.points[0], variant.points[-1], variant.points.step, variant.limits)
    count = int(2 * max(as_radii(settings["radius"])) + 1) ** 2 - 1 if shape == "window" else 8
    return Domain(count, low=count, high=count, step=1, reason=f"this {shape} neighborhood has {count} neighbors")


def _cross_radius(settings: Settings) -> Domain | None:
    radii = as_radii(settings["radius"])
    if settings["neighborhood"] != "ellipse":
        return None
    low, high = 0.5 * radii[0] / min(radii), 64 * radii[0] / max(radii)
    return Domain(max(radii[0] / 2, low), low=low, high=high)


def _threshold(settings: Settings) -> Domain | None:
    variant = _variant(settings)
    low = {"any": -math.inf, "non-negative": 0, "positive": sys.float_info.min}[variant.threshold_range]
    reason = "" if variant.threshold_range == "any" else f"{variant.name} needs a {variant.threshold_range} threshold"
    if variant.threshold is None:
        return None
    # A default other than 0 depends on the image's range, so it stays None until there is an image.
    return Domain(None if variant.threshold else 0, None, low, math.inf, reason=reason)


def threshold_of(settings: Settings) -> float:
    """The threshold that was given, or else the variant's default in 8-bit grey levels."""
    given = settings["threshold"]
    return float(_variant(settings).threshold or 0) if given is None else float(given)


def _relative_threshold(settings: Settings) -> Domain | None:
    return None if _variant(settings).threshold is None or settings["normalize"] else Domain(False)


def _components(settings: Settings) -> Domain | None:
    parts = _variant(settings).parts
    return Domain(tuple(parts), {name: name for name in parts}) if len(parts) > 1 else None


def _mapping(settings: Settings) -> Domain:
    variant = _variant(settings)
    if all(variant.parts[name] == "bit" for name in settings["components"] or variant.parts):
        return Domain("none", {"none": MAPPINGS["none"].title}, reason="a single bit has no pattern to map")
    choices = {name: mapping.title for name, mapping in MAPPINGS.items() if name in variant.mappings}
    if settings["points"] > MAX_BITS and choices.pop("hf", None):
        return Domain(variant.mappings[0], choices, reason=f"hf needs at most {MAX_BITS} points")
    return Domain(variant.mappings[0], choices, reason=variant.limits)


def _joining(settings: Settings, default: str) -> Domain:
    if settings["mapping"] in OF_HISTOGRAMS:
        reason = f"{settings['mapping']} maps a whole histogram, so its bins cannot be paired with another part's"
        return Domain("concatenated", {"concatenated": _JOINS["concatenated"]}, reason=reason)
    return Domain(default, _JOINS)


def _denoise_size(settings: Settings) -> Domain | None:
    sizes = {"gaussian": Domain(1, low=0.3, high=8), "median": Domain(3, low=3, high=9, step=2)}
    return sizes.get(settings["denoise"])


# In order: a setting's domain may depend only on those above it.
OPTIONS = (
    Option(
        "variant",
        "Variant",
        "How the samples become bits.",
        "choice",
        lambda _: Domain("lbp", {name: variant.title for name, variant in VARIANTS.items()}),
    ),
    Option("neighborhood", "Shape", "Where the neighbors are sampled.", "choice", _neighborhood),
    Option("radius", "Radius R", "In pixels. Several radii are concatenated.", "numbers", _radius),
    Option("points", "Points P", "The number of neighbors.", "number", _points),
    Option(
        "cross_radius",
        "Cross radius",
        "The ellipse's other radius, at the first R; it grows in proportion at further radii.",
        "number",
        _cross_radius,
        "neighborhood='ellipse'",
    ),
    Option(
        "angle",
        "Angle",
        "The direction of R and of neighbor 0, in degrees counterclockwise from east.",
        "number",
        lambda settings: Domain(0, low=-360, high=360) if settings["neighborhood"] == "ellipse" else None,
        "neighborhood='ellipse'",
    ),
    Option("threshold", "Threshold t", "In grey units.", "number", _threshold, "a variant with a threshold"),
    Option("components", "Parts", "Which parts to use.", "subset", _components, "a variant with several parts"),
    Option("mapping", "Mapping", "How codes become bins.", "choice", _mapping),
    Option(
        "join",
        "Join parts",
        "How the parts make a histogram.",
        "choice",
        lambda settings: _joining(settings, _variant(settings).join) if len(settings["components"] or ()) > 1 else None,
        "several parts",
    ),
    Option(
        "contrast",
        "Contrast",
        "Add a measure of local contrast. Its bins are learned from the references.",
        "optional choice",
        lambda _: Domain(None, CONTRASTS),
    ),
    Option(
        "contrast_bins",
        "Contrast bins",
        "Each holds an equal share of the references' pixels.",
        "number",
        lambda settings: Domain(16, low=2, high=1024, step=1) if settings["contrast"] else None,
        "a contrast measure",
    ),
    Option(
        "contrast_join",
        "Join contrast",
        "How the contrast and the pattern make a histogram.",
        "choice",
        lambda settings: _joining(settings, "joint") if settings["contrast"] else None,
        "a contrast measure",
    ),
    Option(
        "smooth",
        "Gaussian support",
        "Let each neighbor stand for the area around it, by blurring in proportion to R / P.",
        "switch",
        lambda _: Domain(False),
    ),
    Option(
        "normalize",
        "Normalize grey",
        "Bring the image to mean 128 and deviation 20, so that thresholds and contrast ignore exposure and bit depth.",
        "switch",
        lambda _: Domain(False),
    ),
    Option(
        "relative_threshold",
        "Relative threshold",
        "Measure t on a scale where the median reference has deviation 20. Unlike normalize, this keeps the "
        "differences in contrast between images.",
        "switch",
        _relative_threshold,
        "a variant with a threshold, and no normalize",
    ),
    Option("denoise", "Denoise", "Filter the image first.", "optional choice", lambda _: Domain(None, _DENOISERS)),
    Option(
        "denoise_size", "Filter size", "The Gaussian's σ or the median's width.", "number", _denoise_size, "denoise"
    ),
    Option(
        "grid",
        "Grid",
        "Rows and columns of cells, each with its own histogram.",
        "pair",
        lambda _: Domain((1, 1), low=1, high=256, step=1),
    ),
    Option(
        "strict_mask",
        "Strict mask",
        "Count a pixel only if all its samples lie in the mask, not just its center.",
        "switch",
        lambda _: Domain(False),
    ),
)


@cache
def _examples() -> list[dict[str, Any]]:
    return [resolve({"variant": name, "contrast": "var"}) for name in VARIANTS]


def choices_of(option: Option) -> dict[str, str]:
    """Every choice that the option has with some variant."""
    return {
        name: text
        for settings in _examples()
        for name, text in ((option.domain(settings) or Domain(None)).choices or {}).items()
    }


def resolve(given: Settings, lenient: Iterable[str] = ()) -> dict[str, Any]:
    """Check the settings and fill in defaults. A `lenient` setting that does not fit the others gives way to them."""
    settings: dict[str, Any] = {}
    for option in OPTIONS:
        domain, value = option.domain(settings), given.get(option.name)
        if domain is None:
            if value is not None and value is not False and option.name not in lenient:
                raise ValueError(f"{option.name} does not apply here: it needs {option.needs}.")
            settings[option.name] = None
            continue
        try:
            settings[option.name] = _check(option, domain, domain.default if value is None else value)
        except ValueError as error:
            if option.name not in lenient:
                raise ValueError(f"{str(error)[:-1]}: {domain.reason}." if domain.reason else str(error)) from None
            settings[option.name] = _check(option, domain, _nearest_fit(option, domain, value))
    return settings


def _check(option: Option, domain: Domain, value: Any) -> Any:
    name, choices = option.name, domain.choices or {}
    match option.kind:
        case "choice" | "optional choice":
            return None if value is None else one_of(name, value, choices)
        case "switch":
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False, not {value!r}.")
            return bool(value)
        case "number":
            return None if value is None else _number(name, domain, value)
    values = list(value) if np.iterable(value) and not isinstance(value, str) else [value]
    if option.kind == "subset":
        chosen = {one_of("part", item, choices) for item in values}
        if not chosen:
            raise ValueError(f"{name} must name at least one of {', '.join(choices)}.")
        return tuple(choice for choice in choices if choice in chosen)
    numbers = tuple(_number(name, domain, item) for item in values)
    if option.kind == "pair":
        if len(numbers) != 2:
            raise ValueError(f"{name} must be (rows, columns), not {value!r}.")
        return numbers
    if not 0 < len(numbers) <= MAX_RADII or len(set(numbers)) < len(numbers):
        raise ValueError(f"{name} must be one number or up to {MAX_RADII} different ones, not {value!r}.")
    return numbers if len(numbers) > 1 else numbers[0]


def _number(name: str, domain: Domain, value: Any) -> float:
    if not domain.step:
        return real_in(name, value, domain.low, domain.high)
    whole = whole_in(name, value, int(domain.low), int(domain.high))
    if (whole - domain.low) % domain.step:
        raise ValueError(f"{name} must be {'odd' if domain.low % 2 else 'even'}, not {whole}.")
    return whole


def _nearest_fit(option: Option, domain: Domain, value: Any) -> Any:
    if option.kind not in ("number", "numbers"):
        return domain.default
    fits = [min(max(number, domain.low), domain.high) for number in as_radii(value)]
    if domain.step:
        fits = [domain.low + domain.step * round((number - domain.low) / domain.step) for number in fits]
    return fits[0] if option.kind == "number" else tuple(dict.fromkeys(fits))
