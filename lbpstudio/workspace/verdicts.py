"""One image's class and scale, with the evidence for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lbpstudio.experiments.batches import Row, fit, row_of
from lbpstudio.models.settings import Settings
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.tasks import parallel_map
from lbpstudio.scale.estimate import ScaleEstimate, estimate_sample

_NEAREST_SHOWN = 12
_OVERLAID = 8


class RankedClass(NamedTuple):
    label: str
    distance: float
    votes: int
    scale: str  # the radius that it was given, or how much larger the image is than its best copy


class Neighbor(NamedTuple):
    reference: LabelledImage
    distance: float


class Explanation(NamedTuple):
    row: Row
    classes: list[RankedClass]  # the winner, then the others by distance
    nearest: list[Neighbor]
    notes: list[str]


class ScaleView(NamedTuple):
    entry: Entry
    estimate: ScaleEstimate
    pixel_size: float | None
    others: list[tuple[str, ScaleEstimate]]
    base_scales: dict[str, float]


def explain(entry: Entry, settings: Settings, references: Sequence[LabelledImage]) -> Explanation:
    model = fit(settings, references)
    verdict = next(model.explain([entry.sample]))
    comparison, matcher = verdict.comparison, verdict.matcher

    def scale_of(number: int) -> str:
        if comparison.radii is not None and comparison.held is not None:
            return f"{comparison.radii[number]:.3g}" + " (held)" * bool(comparison.held[number])
        if comparison.zooms is None:
            return ""
        own = matcher.class_numbers == number
        return f"{comparison.zooms[own][comparison.distances[own].argmin()]:.2f}×"

    order = sorted(range(len(model.classes_)), key=lambda n: (n != verdict.winner, verdict.class_distances[n]))
    size = matcher.references[0].resample_to or matcher.references[0].known_pixel_size
    resampled = any(own.resample_to for own in (*matcher.references, entry.sample.at_pixel_size(size)))
    return Explanation(
        row_of(entry, verdict, references),
        [
            RankedClass(str(model.classes_[n]), float(verdict.class_distances[n]), int(verdict.votes[n]), scale_of(n))
            for n in order
        ],
        [Neighbor(references[n], float(comparison.distances[n])) for n in verdict.ranking(_NEAREST_SHOWN)],
        matcher.notes + ([f"Compared at {size:.4g} µm a pixel."] if size and resampled else []),
    )


def scale_view(
    entry: Entry, others: Sequence[Entry], settings: Settings, references: Sequence[LabelledImage]
) -> ScaleView:
    """Base scales are those of the adaptive classifier, and are given only while that is in use."""
    from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher

    def overlay(other: Entry) -> tuple[str, ScaleEstimate] | None:
        try:
            return other.caption, estimate_sample(other.sample, settings.scale_method)
        except (ValueError, OSError):  # the list marks a file that cannot be read
            return None

    estimate, bases = estimate_sample(entry.sample, settings.scale_method), {}
    if (
        settings.scale == "adaptive"
        and references
        and isinstance(matcher := fit(settings, references).matcher_, AdaptiveMatcher)
    ):
        bases = {
            str(name): scale
            for name, scale in zip(matcher.classes, matcher.base_scales.tolist(), strict=True)
            if not math.isnan(scale)
        }
    overlaid = parallel_map(overlay, [other for other in others if other.identity != entry.identity][:_OVERLAID])
    return ScaleView(entry, estimate, entry.sample.perturbed_pixel_size, list(filter(None, overlaid)), bases)
