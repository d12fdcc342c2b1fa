"""One image's class and scale, with the evidence for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from lbpstudio.experiments.classify import Prediction, predict
from lbpstudio.experiments.fitting import fit_model
from lbpstudio.models.settings import Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.runtime.tasks import parallel_map
from lbpstudio.scale.estimate import ScaleEstimate, estimate_sample
from lbpstudio.workspace.slices import shown_slice

_NEAREST_SHOWN = 12
_OVERLAID = 8


class RankedClass(NamedTuple):
    label: str
    probability: float
    distance: float
    votes: int
    scale: str  # the radius that it was given, or how much larger the image is than its best copy


class Neighbor(NamedTuple):
    reference: LabelledImage
    distance: float


class Explanation(NamedTuple):
    row: Prediction
    classes: list[RankedClass]  # the likeliest first
    nearest: list[Neighbor]
    notes: list[str]


class ScaleView(NamedTuple):
    entry: Entry
    estimate: ScaleEstimate
    pixel_size: float | None
    others: list[tuple[str, ScaleEstimate]]
    base_scales: dict[str, float]


def explain(entry: Entry, settings: Settings, references: Sequence[LabelledImage]) -> Explanation:
    model, dataset, _ = fit_model(Dataset((), tuple(references)), settings)
    verdict = next(model.explain([entry.sample]))
    comparison, matcher = verdict.comparison, model.matcher

    def scale_of(number: int) -> str:
        if comparison.radii is not None and comparison.held is not None:
            return f"{comparison.radii[number]:.3g}{' (held)' if comparison.held[number] else ''}"
        if comparison.zooms is None:
            return ""
        members = matcher.class_numbers == number
        return f"{comparison.zooms[members][comparison.distances[members].argmin()]:.2f}×"

    order = sorted(range(len(model.classes)), key=lambda n: -verdict.scores[n])
    probabilities, distances, votes = verdict.probabilities, verdict.class_distances, verdict.votes
    size = model.spec.convert(entry.sample).resample_to
    return Explanation(
        predict(LabelledImage(entry, ""), verdict, dataset),
        [
            RankedClass(str(model.classes[n]), float(probabilities[n]), float(distances[n]), int(votes[n]), scale_of(n))
            for n in order
        ],
        [Neighbor(dataset.references[n], float(comparison.distances[n])) for n in verdict.ranking(_NEAREST_SHOWN)],
        [*dataset.problems, *matcher.notes, *([f"Compared at {size:.4g} µm a pixel."] if size else [])],
    )


def scale_view(
    entry: Entry, others: Sequence[Entry], settings: Settings, references: Sequence[LabelledImage]
) -> ScaleView:
    """Base scales are those of the adaptive classifier, and are given only while that is in use."""
    from lbpstudio.models.neighbors.adaptive import AdaptiveMatcher

    def overlay(other: Entry) -> tuple[str, ScaleEstimate] | None:
        try:
            return other.caption, estimate_sample(shown_slice(other).sample, settings.scale_method)
        except (ValueError, OSError):  # the list marks a file that cannot be read
            return None

    estimate, bases = estimate_sample(shown_slice(entry).sample, settings.scale_method), {}
    if settings.scale == "adaptive" and references:
        model, *_ = fit_model(Dataset((), tuple(references)), settings)
        assert isinstance(model.matcher, AdaptiveMatcher)
        scales = zip(map(str, model.classes), model.matcher.base_scales.tolist(), strict=True)
        bases = {name: scale for name, scale in scales if not math.isnan(scale)}
    overlaid = parallel_map(overlay, [other for other in others if other.identity != entry.identity][:_OVERLAID])
    return ScaleView(entry, estimate, entry.sample.perturbed_pixel_size, list(filter(None, overlaid)), bases)
