"""The experiments of Nava, Cristóbal and Escalante-Ramírez: rotation, radius, noise and illumination."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.evaluate import confusion_table
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.images.sample import Sample
from lbpstudio.models.classifier import TextureClassifier
from lbpstudio.models.scores import confusion_matrix
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.reports.charts import Confusion, Lines
from lbpstudio.reports.exports import Table
from lbpstudio.reports.report import Block
from lbpstudio.runtime.arrays import Array
from lbpstudio.runtime.tasks import in_steps

DISTANCES = ("ordinal", "kl")
_CI = {"contrast": "ci", "contrast_bins": 256, "contrast_join": "concatenated"}
_SQUARE = Descriptor(mapping="none", neighborhood="square")
# Each with the paper's right answers of 91 in its table 1, under the two distances.
OPERATORS = {
    "lbp square, none": (_SQUARE, (35, 39)),
    "lbp square, min": (_SQUARE.replace(mapping="min"), (79, 84)),
    "lbp, min": (Descriptor(mapping="min"), (77, 72)),
    "lbp, riu2": (Descriptor(), (80, 82)),
    "lbp, number": (Descriptor(mapping="number"), (83, 80)),
    "ni, min": (Descriptor("ni", mapping="min"), (76, 74)),
    "median, min": (Descriptor("median", mapping="min"), (72, 64)),
    "lbp square, none, ci": (_SQUARE.replace(**_CI), (70, 71)),
    "centralized": (Descriptor("centralized"), (27, 33)),
}
_CIRCULAR = ("lbp, min", "lbp, riu2", "lbp, number", "ni, min", "median, min")
_ANGLES = (30, 60, 90, 120, 150, -160)
_LIGHTINGS = [
    Perturbation(gamma=gamma, brightness=lift, contrast=gain, noise=0.004)
    for gamma, lift, gain in (
        (0.5, 0, 1),
        (2, 0, 1),
        (1, 0.2, 1),
        (1, -0.2, 1),
        (1, 0, 0.3),
        (1, 0, 2),
        (1.5, -0.1, 0.5),
        (0.7, 0.1, 1.5),
    )
]
_NOISE_VARIANCE = 0.06
_PAPER_IMAGES = 91


class Trial(NamedTuple):
    samples: list[Sample]
    classes: Array
    is_reference: Array
    origin: str
    is_papers: bool = False

    def outcome(self, descriptor: Descriptor, distance: str) -> tuple[Array, Array]:
        """Each image's predicted class, and its distance to its own class."""
        chosen = np.flatnonzero(self.is_reference)
        model = TextureClassifier(descriptor, distance).fit([self.samples[n] for n in chosen], self.classes[chosen])
        verdicts, truth = list(model.explain(self.samples)), np.searchsorted(model.classes_, self.classes)
        return model.classes_[[v.winner for v in verdicts]], np.array(
            [v.class_distances[n] for v, n in zip(verdicts, truth, strict=True)]
        )

    def right(self, descriptor: Descriptor, distance: str) -> int:
        return int((self.outcome(descriptor, distance)[0] == self.classes).sum())

    @property
    def description(self) -> str:
        return (
            f"{self.origin} {self.is_reference.sum()} references; all {len(self.samples)} images are classified by the "
            "nearest one, the references too, as in the paper."
        )


def _named(labelled: Sequence[LabelledImage], pattern: str, reference: str, origin: str) -> Trial | None:
    """The set as its file names describe it, if they all follow the pattern and every class has a reference."""
    results = [re.fullmatch(pattern, entry.sample.path.stem if entry.sample.path else "") for entry, _ in labelled]
    matches = [match for match in results if match]
    if len(matches) < len(results) or {m[1] for m in matches} != {m[1] for m in matches if m[2] == reference}:
        return None
    classes, chosen = np.array([m[1] for m in matches]), np.array([m[2] == reference for m in matches])
    return (
        None
        if chosen.all()
        else Trial(unzip(list(labelled))[0], classes, chosen, origin, len(results) == _PAPER_IMAGES)
    )


def _simulated(labelled: Sequence[LabelledImage], changes: Sequence[Perturbation], origin: str) -> Trial:
    pairs = [
        (replace(entry.sample, perturbation=change), label) for entry, label in labelled for change in (None, *changes)
    ]
    samples = [sample for sample, _ in pairs]
    return Trial(
        samples, np.array([label for _, label in pairs]), np.array([s.perturbation is None for s in samples]), origin
    )


def _turned(labelled: Sequence[LabelledImage]) -> Trial:
    return _named(labelled, r"(.+)\.(\d{3})", "000", "Turned textures, named like bark.030.") or _simulated(
        labelled, [Perturbation(rotation=angle) for angle in _ANGLES], "Simulated: each image is turned by 30° to 200°."
    )


def rotation(labelled: Sequence[LabelledImage]) -> list[Block]:
    trial, rows, figures = _turned(labelled), [], list[Block]()
    names, truth = np.unique(trial.classes, return_inverse=True)
    means: dict[str, dict[str, list[float]]] = {distance: {} for distance in DISTANCES}
    for name, (descriptor, published) in in_steps(list(OPERATORS.items())):
        row: list[object] = [name]
        for distance, theirs in zip(DISTANCES, published, strict=True):
            predicted, distances = trial.outcome(descriptor, distance)
            counts = confusion_matrix(truth, np.searchsorted(names, predicted), len(names))
            row += [int(counts.trace()), theirs if trial.is_papers else None]
            turned = ~trial.is_reference
            means[distance][name] = (
                np.bincount(truth[turned], distances[turned], len(names))
                / np.maximum(np.bincount(truth[turned], minlength=len(names)), 1)
            ).tolist()
            if name in ("lbp, riu2", "lbp, number", "lbp square, min"):
                chart = Confusion(f"Confusion: {name}, {distance}", names.tolist(), counts)
                figures += [chart, confusion_table(chart)]
        rows.append(row)
    header = ("descriptor", "ordinal", "ordinal, paper", "kl", "kl, paper")
    blocks: list[Block] = [trial.description, Table(f"Right of {len(truth)}", header, rows)]
    if trial.is_papers:
        blocks.append(
            "The paper's centralized row is near what a signed comparison gives; its equations, which we follow, take "
            "absolute differences. The ordinal distance depends on the order of the bins, which the paper leaves open."
        )
    for distance, series in means.items():
        title = f"Mean {distance} distance to the turned copies"
        blocks += [
            Lines(title, "Texture", "Distance", names.tolist(), series),
            Table(title, ("descriptor", *names.tolist()), [[n, *v] for n, v in series.items()]),
        ]
    return blocks + figures


def radius(labelled: Sequence[LabelledImage]) -> list[Block]:
    trial, radii = _turned(labelled), (1, 2, 3)
    series: dict[str, dict[str, list[float]]] = {distance: {} for distance in DISTANCES}
    for name in in_steps(_CIRCULAR):
        for distance in DISTANCES:
            series[distance][name] = [trial.right(OPERATORS[name][0].replace(radius=r), distance) for r in radii]
    rows = [[name, distance, *right] for distance, curves in series.items() for name, right in curves.items()]
    return [
        trial.description + " The paper gives no numbers for this, and finds R = 2 best.",
        Table(f"Right of {len(trial.samples)}", ("descriptor", "distance", *(f"R = {r}" for r in radii)), rows),
        *(Lines(f"Radius, {distance}", "R", "Right answers", radii, curves) for distance, curves in series.items()),
    ]


def noise(labelled: Sequence[LabelledImage]) -> list[Block]:
    clean = _turned(labelled)
    samples = [
        replace(
            sample,
            perturbation=replace(sample.perturbation or Perturbation(), noise=math.sqrt(_NOISE_VARIANCE), seed=seed),
        )
        for seed, sample in enumerate(clean.samples)
    ]
    noisy = clean._replace(samples=samples)
    rows = [
        [name, *(trial.right(descriptor, distance) for distance in DISTANCES for trial in (clean, noisy))]
        for name, (descriptor, _) in in_steps(list(OPERATORS.items()))
    ]
    header = ("descriptor", *(f"{distance}, {state}" for distance in DISTANCES for state in ("clean", "noisy")))
    return [
        f"{clean.description} Every image gets its own Gaussian noise of variance {_NOISE_VARIANCE} on a range of 0 "
        "to 1. The paper gives no numbers for this.",
        *_compared(f"Right of {len(samples)}", header, rows),
    ]


def illumination(labelled: Sequence[LabelledImage]) -> list[Block]:
    trial = _named(labelled, r"(\d+)-(\d{3})", "081", "CUReT lightings, named like 02-081.") or _simulated(
        labelled, _LIGHTINGS, "Simulated: each image gets eight changes of gamma, brightness and contrast."
    )
    plain = [(name, descriptor) for name, (descriptor, _) in OPERATORS.items() if not descriptor.contrast]
    rows = [
        [
            name,
            *(
                trial.right(tried, distance)
                for distance in DISTANCES
                for tried in (descriptor, descriptor.replace(**_CI))
            ),
        ]
        for name, descriptor in in_steps(plain)
    ]
    header = ("descriptor", *(f"{distance}{added}" for distance in DISTANCES for added in ("", ", with ci")))
    return [
        trial.description + " The paper gives no numbers for this.",
        *_compared(f"Right of {len(trial.samples)}", header, rows),
    ]


def _compared(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> list[Block]:
    names, *columns = zip(*rows, strict=True)
    return [
        Table(title, header, rows),
        Lines(title, "Descriptor", "Right answers", names, dict(zip(header[1:], columns, strict=True))),
    ]
