"""Plain names for the library's terms, with the literature's term beside them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lbpstudio.features.extractor import Extractor, terms_of
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import PRESETS, Settings
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.extractor import PatternExtractor
from lbpstudio.patterns.plan import Part

VARIANT = {
    "lbp": "Classic LBP",
    "ltp": "Ternary pattern (LTP)",
    "clbp": "Completed LBP (CLBP)",
    "ni": "Neighbor intensity (NI-LBP)",
    "median": "Median pattern (MBP)",
    "centralized": "Centralized pattern (CBP)",
    "fuzzy": "Fuzzy LBP (FLBP)",
    "mrelbp": "Median robust LBP (MRELBP)",
    "census": "Census transform",
    "rank": "Rank transform",
}
RULE = {
    "lbp": "A neighbor gives 1 if it is at least as bright as the center plus t.",
    "ltp": "Two patterns: the neighbors that are brighter by more than t, and those darker.",
    "clbp": "Classic LBP, with the size of each difference and the center's brightness.",
    "ni": "A neighbor gives 1 if it is at least as bright as the neighbors' mean.",
    "median": "A neighbor gives 1 if it is at least as bright as the local median.",
    "centralized": "Opposite neighbors give 1 if they differ by at least t.",
    "fuzzy": "A neighbor within t of the center counts partly as 0 and partly as 1.",
    "mrelbp": "Compares the medians of small windows, so that noise matters less.",
    "census": "Each pixel of a window gives 1 if it is darker than the center.",
    "rank": "Counts the pixels of a window that are darker than the center.",
}
MAPPING = {
    "none": "Every code apart",
    "min": "At any rotation (ri)",
    "u2": "Uniform (u2)",
    "riu2": "Uniform, any rotation (riu2)",
    "hf": "Fourier features (LBP-HF)",
    "number": "By the commoner bit",
    "nearest": "By the nearest uniform",
    "dominant": "By frequency (dominant)",
}
DISTANCE = {
    "chi2": "Chi-square",
    "hellinger": "Hellinger",
    "intersection": "Intersection",
    "cityblock": "City block",
    "euclidean": "Euclidean",
    "log-likelihood": "Log-likelihood",
    "kl": "Kullback–Leibler",
    "ordinal": "Ordinal",
    "learned": "Learned distance",
}
SCALE = {
    "fixed": "One radius for all (fixed)",
    "adaptive": "Radius follows the grain (adaptive)",
    "augmented": "Zoomed references (augmented)",
    "varied": "Varied copies of the references",
    "per-pixel": "A radius for each pixel",
}
SCALE_METHOD = {"peak": "First peak", "centroid": "Centroid"}
PRESET = {
    "default": "Best general recipe",
    "fast": "Fast recipe",
    "robust": "Robust to magnification",
    "classic": "Textbook LBP",
}
CONTRAST = {"var": "Variance (VAR)", "ci": "Difference of sums (CI)", "mean-ci": "Difference of means"}
CHOICES = {"variant": VARIANT, "mapping": MAPPING, "contrast": CONTRAST}  # by option
LABELS = {"points": "Points, P", "radius": "Radius, R", "threshold": "Threshold, t", "mapping": "Group the patterns"}
UNITS = {
    **dict.fromkeys(("radius", "cross_radius", "denoise_size", "blur"), "px"),
    **dict.fromkeys(("angle", "rotation"), "°"),
    **dict.fromkeys(("zoom", "contrast"), "×"),
    **dict.fromkeys(("noise", "brightness"), "of range"),
    "threshold": "grey levels",
}


def titled(ids: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
    return {name: known.get(name, name.capitalize()) for name in ids}


def of_terms(extractor: Extractor) -> str:
    terms = terms_of(extractor)
    return " + ".join(VARIANT[term.variant] if isinstance(term, Descriptor) else type(term).__name__ for term in terms)


def of_descriptor(descriptor: Extractor) -> str:
    if not isinstance(first := descriptor, Descriptor):
        return of_terms(descriptor)
    radii = ", ".join(f"{radius:g}" for radius in first.radii)
    return f"{VARIANT[first.variant]} · {first.points} points · {'radii' if len(first.radii) > 1 else 'radius'} {radii}"


def of_bins(part: Part) -> str:
    """What runs along a histogram's x axis."""
    return {"dominant": "Rank by frequency", "hf": "Fourier term"}.get(part.mapping or "", "Pattern label")


def of_parts(descriptor: PatternExtractor) -> dict[str, str]:
    """By position."""
    several = len(descriptor.terms) > 1
    return {
        str(n): (f"{stage.variant.upper()} {part.name}" if several else part.name.capitalize())
        + f", R = {stage.radius:g}"
        for n, (stage, part) in enumerate(descriptor.plan.parts.values())
    }


def of_matching(settings: Settings) -> str:
    if not settings.votes:
        return "Trained on the references"
    words = [
        "Nearest reference" if settings.k == 1 else f"{settings.k} nearest references",
        DISTANCE[settings.distance],
    ]
    return " · ".join(words if settings.scale == "fixed" else [*words, f"{settings.scale} scale"])


def preset_of(settings: Settings) -> str | None:
    return next((name for name, preset in PRESETS.items() if preset.settings == settings), None)


def preset_behind(settings: Settings) -> str | None:
    """The one that has these patterns."""
    return next((name for name, preset in PRESETS.items() if preset.settings.descriptor == settings.descriptor), None)


def changes_from_preset(settings: Settings) -> int:
    usual = vars(PRESETS[preset_behind(settings) or "classic"].settings)
    return sum(value != usual[name] for name, value in vars(settings).items() if name != "descriptor")


def of_recipe(settings: Settings) -> str:
    if (preset := preset_behind(settings)) is None:
        terms = terms_of(settings.descriptor)
        kinds = (term.variant.upper() if isinstance(term, Descriptor) else type(term).__name__ for term in terms)
        return "Custom " + " + ".join(dict.fromkeys(kinds))
    title, changes = titled([preset], PRESET)[preset], changes_from_preset(settings)
    return f"{title} · {changes} changed" if changes else title


def of_probability(probability: float) -> str:
    """An estimate from a few references is never a certainty."""
    return "> 99%" if probability > 0.99 else "< 1%" if probability < 0.01 else f"{probability:.0%}"


def of_perturbation(perturbation: Perturbation) -> str:
    amounts = (f"{name} {value:g} {UNITS.get(name, '')}".strip() for name, value in perturbation.changes.items())
    return ", ".join(amounts).replace(" °", "°").replace(" ×", "×").capitalize()


def of_lesson(path: Path) -> str:
    number, _, words = path.stem.partition("-")
    return f"{number}. {words.replace('-', ' ').capitalize()}"
