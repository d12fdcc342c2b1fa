"""Classifying many images against references."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lbpstudio.experiments.fitting import fit_model
from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, require_any
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.models.screening import Inspection, find_copies, inspect, preparation_notes
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import IS_COPY, IS_REFERENCE, copy_notes, why_seen
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage, unzip
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import in_steps

if TYPE_CHECKING:
    from lbpstudio.models.model import Model, Verdict

__all__ = ["classify"]

_BLOCK = 128
_IDENTICAL = 1e-6  # a distance
_HEADER = (
    "file",
    "predicted",
    "distance",
    "nearest",
    "is_reference",
    "unlike_references",
    *IMAGE_COLUMNS,
    "note",
    "not_scored",
    "probability",
    "novelty",
)


class Prediction(NamedTuple):
    entry: Entry
    label: str  # the true class, if it is known
    predicted: str = ""
    distance: float | None = None
    nearest: str = ""
    seen: str = ""  # why the model has in effect seen the image
    note: str = ""
    error: str = ""
    probability: float | None = None  # of the predicted class
    novelty: float = 0

    @property
    def unlike(self) -> bool:
        return self.novelty > 1

    @property
    def is_reference(self) -> bool:
        return self.seen in (IS_REFERENCE, IS_COPY)

    @property
    def cells(self) -> list[object]:
        answer = self.predicted, self.distance, self.nearest, self.is_reference, self.unlike
        return [
            self.entry.where,
            *answer,
            *image_cells(LabelledImage(self.entry, self.label)),
            self.note,
            self.seen,
            self.probability,
            self.novelty,
        ]


@dataclass(frozen=True, eq=False)
class Classification(Result):
    predictions: list[Prediction]  # one for each image, also for those that failed


def classify(dataset: Dataset, settings: "Settings | Model") -> Classification:
    """Give each image and region the class of the references that it is most like.

    Parameters
    ----------
    dataset : Dataset
        The images and the references.
    settings : Settings or Model
        The classifier's settings; or the `model_` of a fitted or loaded classifier, which needs no references.

    Returns
    -------
    Result
        Its table has a row for each usable image, and its summary scores those whose class is known.

    Examples
    --------
    >>> from lbpstudio.experiments.classify import classify
    >>> dataset = read_dataset("photographs/grass.png", references="photographs")
    >>> classify(dataset, TextureClassifier.preset().settings).table.rows[0][1]
    'grass'
    """
    with caching():
        model, dataset, inspections = fit_model(dataset, settings)
        images, extractor = list(dataset.images), model.settings.extractor
        results = [
            result
            for first in in_steps(range(0, len(images), _BLOCK))
            for result in _classify_block(images[first : first + _BLOCK], model, dataset)
        ]
        done = [result for result in results if isinstance(result, tuple)]
        dataset = dataset.adding(problems=problems_in(results))
        require_any(done, dataset)
        inspections = inspections + [inspection for _, inspection in done]
        copies = find_copies(inspections, extractor.margin)
    samples = unzip(dataset.references)[0] + [prediction.entry.sample for prediction, _ in done]
    seen = iter(why_seen(samples, len(dataset.references), copies))
    dataset = dataset.adding(preparation_notes(inspections) + copy_notes(inspections, copies))
    predictions = [
        result[0]._replace(seen=next(seen) or result[0].seen)
        if isinstance(result, tuple)
        else Prediction(*image, error=str(result))
        for image, result in zip(images, results, strict=True)
    ]
    table = Table("Results", _HEADER, [prediction.cells for prediction in predictions if not prediction.error])
    summary = _summarize(predictions, set(map(str, model.classes)))
    if not dataset.references and any(row.label for row in predictions):
        dataset = dataset.adding(
            ["A model file names no patients, so these images may share some with its references."]
        )
    return Classification(dataset, model.settings, table, summary, {"references": len(dataset.references)}, predictions)


def _classify_block(
    images: list[LabelledImage], model: "Model", dataset: Dataset
) -> list[tuple[Prediction, Inspection] | Exception]:
    """Images are compared with the references together, which is quicker, or one by one if one of them fails."""
    extractor = model.settings.extractor
    results = attempt_each(lambda sample: inspect(model.spec.convert(sample), extractor), unzip(images)[0])
    usable = [result.sample for result in results if isinstance(result, Inspection)]
    try:
        verdicts: Iterator[Verdict | Exception] = iter(list(model.explain(usable)))
    except (ValueError, OSError):
        verdicts = iter(attempt_each(lambda sample: next(model.explain([sample])), usable))
    outcomes: list[tuple[Prediction, Inspection] | Exception] = []
    for image, result in zip(images, results, strict=True):
        if isinstance(result, Exception):
            outcomes.append(result)
        elif isinstance(verdict := next(verdicts), Exception):
            outcomes.append(verdict)
        else:
            outcomes.append((predict(image, verdict, dataset), result))
    return outcomes


def predict(image: LabelledImage, verdict: "Verdict", dataset: Dataset) -> Prediction:
    """`dataset` has the model's references, or none if the model came from a file."""
    position, model = int(verdict.ranking(1)[0]), verdict.model
    if dataset.references:
        nearest = dataset.references[position].entry
        same = image.entry.identity == nearest.identity and not image.entry.sample.perturbation
        name, seen = nearest.caption, IS_REFERENCE if same else ""
    else:
        name = f"reference {position + 1} ({model.classes[model.matcher.class_numbers[position]]})"
        seen = IS_COPY if verdict.comparison.distances[position] < _IDENTICAL else ""
    notes = {
        "radius held at its limit": verdict.radius_held,
        "judged without color": model.matcher.uses_color and not verdict.comparison.matcher.uses_color,
    }
    return Prediction(
        image.entry,
        image.label,
        predicted=str(model.classes[verdict.winner]),
        distance=verdict.distance,
        nearest=name,
        seen=seen,
        note="; ".join(note for note, applies in notes.items() if applies),
        probability=float(verdict.probabilities.max()),
        novelty=verdict.novelty,
    )


def _summarize(predictions: Sequence[Prediction], classes: set[str]) -> str:
    """The score of the images whose class is known and which the model has not in effect seen."""
    done = [row for row in predictions if not row.error]
    labelled = [row for row in done if row.label]
    scored = [row for row in labelled if not row.seen]
    known, strangers = ([row for row in scored if (row.label in classes) == wanted] for wanted in (True, False))
    if known and strangers:
        right, caught = sum(r.predicted == r.label and not r.unlike for r in known), sum(r.unlike for r in strangers)
        sentences = [
            f"{_share(right + caught, len(scored))}: {right} of the {len(known)} of the references' classes, and "
            f"{caught} of the {len(strangers)} of other classes, caught as unlike every reference."
        ]
    elif known:
        sentences = [f"{_share(sum(row.predicted == row.label for row in known), len(known))}."]
    else:
        sentences = [f"{len(done)} classified."]
    if seen := Counter(row.seen for row in labelled if row.seen):
        sentences.append(f"Not scored: {'; '.join(f'{count} × {reason}' for reason, count in seen.items())}.")
    if known and not strangers and set(seen) == {IS_REFERENCE}:
        right = sum(row.predicted == row.label for row in labelled)
        sentences.append(f"Counting the references too, as some papers do: {right} of {len(labelled)} right.")
    if known and len(labelled) < len(done):
        sentences.append(f"{len(done) - len(labelled)} have no known class.")
    if unlike := sum(row.unlike for row in done):
        sentences.append(f"{unlike} unlike every reference.")
    if len(done) < len(predictions):
        sentences.append(f"{len(predictions) - len(done)} failed.")
    return " ".join(sentences)


def _share(right: int, count: int) -> str:
    return f"{right} of {count} right ({right / count:.1%})"
