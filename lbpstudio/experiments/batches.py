"""Describing, measuring and classifying many images. One that cannot be used is reported, and the rest go on."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.images.sample import at_common_size, common_pixel_size
from lbpstudio.models.settings import ScaleWarning, Settings
from lbpstudio.patterns.bins import column_names
from lbpstudio.patterns.descriptor import PatternExtractor
from lbpstudio.patterns.errors import NotFitted
from lbpstudio.project.entries import Entry, LabelledImage, unzip
from lbpstudio.reports.exports import Table, about, write_features
from lbpstudio.runtime.cache import cached

if TYPE_CHECKING:
    from lbpstudio.models.classifier import TextureClassifier, Verdict
    from lbpstudio.models.segmentation import TextureMap


FACTS = ("page", "region", "class", "group")

# The window and the command line show a matcher's doubts in their own results.
warnings.filterwarnings("ignore", category=ScaleWarning, module=r"lbpstudio\.")


class Row(NamedTuple):
    entry: Entry
    predicted: str = ""
    distance: float | None = None
    nearest: str = ""
    is_reference: bool = False
    unlike: bool = False
    note: str = ""
    error: str = ""


def facts_of(entry: Entry, label: str) -> list[object]:
    return [entry.sample.page, entry.title, label, entry.sample.group]


def fitted(descriptor: PatternExtractor, references: Sequence[LabelledImage]) -> PatternExtractor:
    if not descriptor.needs_fit:
        return descriptor
    if not references:
        raise NotFitted("This descriptor learns from references, and there are none yet. Add some.")
    return descriptor.fit(at_common_size([entry.sample for entry, _ in references]))


def export_features(
    path: Path, labelled: Sequence[LabelledImage], settings: Settings, references: Sequence[LabelledImage]
) -> list[str]:
    """Returns the problems. Nothing is written if no image could be used."""
    settings.descriptor.plan.check_size()
    descriptor, entries = fitted(settings.descriptor, references), [entry for entry, _ in labelled]
    size = common_pixel_size(entry.sample for entry, _ in (references if settings.descriptor.needs_fit else labelled))
    if len(channels := {entry.sample.channels for entry in entries}) > 1 and max(map(len, channels)) > 1:
        raise ValueError("The images have different channels chosen, so their columns would not match.")
    descriptor.plan.check_table(len(entries) * max(map(len, channels)))
    found = attempt_each(descriptor.histogram, [entry.sample.at_pixel_size(size) for entry in entries])
    done = [(own, row) for own, row in zip(labelled, found, strict=True) if not isinstance(row, Exception)]
    if not done:
        raise ValueError("\n".join(["No image could be used.", *problems_in(found)[:5]]))
    facts = Table("", ("file", *FACTS), [[entry.where, *facts_of(entry, label)] for (entry, label), _ in done])
    made = about(replace(settings, descriptor=descriptor), entries, pixel_size=size)
    write_features(
        path, facts, column_names(descriptor.plan, entries[0].sample.channels), np.array([row for _, row in done]), made
    )
    return problems_in(found)


def scale_table(labelled: Sequence[LabelledImage], method: str) -> tuple[Table, list[str]]:
    from lbpstudio.scale.estimate import estimate_scale

    found = attempt_each(lambda sample: estimate_scale(sample, method), [entry.sample for entry, _ in labelled])
    rows = [
        [
            entry.where,
            own.scale,
            own.uncertainty,
            own.reliable,
            own.reason,
            size and size * own.scale,
            *facts_of(entry, label),
        ]
        for (entry, label), own in zip(labelled, found, strict=True)
        if not isinstance(own, Exception)
        for size in [entry.sample.known_pixel_size]
    ]
    return Table(
        "Scale", ("file", "scale", "uncertainty", "reliable", "reason", "scale_um", *FACTS), rows
    ), problems_in(found)


class _Fitted(NamedTuple):
    model: "TextureClassifier"

    @property
    def nbytes(self) -> int:
        return self.model.matcher_.nbytes


def fit(settings: Settings, references: Sequence[LabelledImage]) -> "TextureClassifier":
    from lbpstudio.models.classifier import TextureClassifier

    samples, labels = unzip(tuple(references))

    def key() -> Hashable:
        return "model", settings, tuple(labels), *((sample.key, sample.pixel_size) for sample in samples)

    return cached(key, lambda: _Fitted(TextureClassifier.from_settings(settings).fit(samples, labels))).model


def row_of(entry: Entry, verdict: "Verdict", references: Sequence[LabelledImage]) -> Row:
    from lbpstudio.models.evaluation import is_copy

    position, comparison = int(verdict.ranking(1)[0]), verdict.comparison
    nearest = references[position].entry
    same = (entry.identity == nearest.identity and not entry.sample.perturbation) or is_copy(
        entry.sample, nearest.sample, comparison.distances[position], verdict.matcher.settings
    )
    held = comparison.held is not None and comparison.held[verdict.winner]
    label = str(verdict.matcher.classes[verdict.winner])
    return Row(
        entry, label, verdict.distance, nearest.caption, same, verdict.unlike, "radius held at its limit" * bool(held)
    )


def classify(entries: Sequence[Entry], settings: Settings, references: Sequence[LabelledImage]) -> list[Row]:
    model, by_sample = fit(settings, references), {entry.sample: entry for entry in entries}
    model.matcher_.unlike_limit  # noqa: B018  (once, on all threads)
    found = attempt_each(
        lambda sample: row_of(by_sample[sample], next(model.explain([sample])), references), [e.sample for e in entries]
    )
    return [
        Row(entry, error=str(row)) if isinstance(row, Exception) else row
        for entry, row in zip(entries, found, strict=True)
    ]


def results_table(rows: Sequence[Row], class_of: Callable[[Entry], str]) -> Table:
    header = ("file", "predicted", "distance", "nearest", "is_reference", "unlike_references", *FACTS, "note")
    return Table(
        "Results",
        header,
        [
            [
                row.entry.where,
                row.predicted,
                row.distance,
                row.nearest,
                row.is_reference,
                row.unlike,
                *facts_of(row.entry, class_of(row.entry)),
                row.note,
            ]
            for row in rows
            if not row.error
        ],
    )


def summarize(rows: Sequence[Row], class_of: Callable[[Entry], str], references: Sequence[LabelledImage]) -> str:
    """Accuracy over the images whose class is one that the references have."""
    offered, done = {label for _, label in references}, [row for row in rows if not row.error]
    scored = [row for row in done if class_of(row.entry) in offered]

    def score(chosen: list[Row]) -> str:
        right = sum(row.predicted == class_of(row.entry) for row in chosen)
        return f"{right} of {len(chosen)} right ({right / len(chosen):.1%})"

    others = [row for row in scored if not row.is_reference]
    sentences = [f"{score(scored)}." if scored else f"{len(done)} classified."]
    if len(others) < len(scored):
        sentences.append(f"Without the references themselves: {score(others)}." if others else "All are references.")
    if scored and len(scored) < len(done):
        sentences.append(f"{len(done) - len(scored)} not scored: their class is unknown or has no references.")
    if unlike := sum(row.unlike for row in done):
        sentences.append(f"{unlike} unlike every reference.")
    if len(done) < len(rows):
        sentences.append(f"{len(rows) - len(done)} failed.")
    return " ".join(sentences)


AREA_HEADER = ("file", "page", "label", "class", "pixels", "share", "area_um2", "share_unlike_references")


def area_rows(entry: Entry, found: "TextureMap", classes: Sequence[str]) -> list[list[object]]:
    """`label` is the value in the exported image, where 0 is what was left out."""
    size, total = found.pixel_size, max(int(found.areas.sum()), 1)
    return [
        [
            entry.where,
            entry.sample.page,
            number,
            str(name),
            count,
            count / total,
            size and count * size**2,
            found.unlike_shares[number - 1].item(),
        ]
        for number, (name, count) in enumerate(zip(classes, found.areas.tolist(), strict=True), 1)
    ]
