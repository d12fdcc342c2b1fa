"""Classifying many images against references."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells, preparation_notes, require_any
from lbpstudio.experiments.train import fit_model
from lbpstudio.images.attempts import attempt_each, problems_in
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import IS_REFERENCE, why_seen
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage, unzip
from lbpstudio.reports.exports import Table
from lbpstudio.runtime.cache import caching

if TYPE_CHECKING:
    from lbpstudio.models.model import Model, Verdict

__all__ = ["classify"]

_HEADER = ("file", "predicted", "distance", "nearest", "is_reference", "unlike_references", *IMAGE_COLUMNS, "note")


class Prediction(NamedTuple):
    entry: Entry
    label: str  # the true class, if it is known
    predicted: str = ""
    distance: float | None = None
    nearest: str = ""
    seen: str = ""  # why the model has in effect seen the image
    unlike: bool = False
    note: str = ""
    error: str = ""

    @property
    def is_reference(self) -> bool:
        return self.seen == IS_REFERENCE

    @property
    def cells(self) -> list[object]:
        answer = self.predicted, self.distance, self.nearest, self.is_reference, self.unlike
        return [self.entry.where, *answer, *image_cells(LabelledImage(self.entry, self.label)), self.note]


@dataclass(frozen=True, eq=False)
class Classification(Result):
    predictions: list[Prediction]  # one for each image, also for those that failed


def classify(dataset: Dataset, settings: Settings) -> Classification:
    """Give each image and region the class of the references that it is most like.

    Parameters
    ----------
    dataset : Dataset
        The images and the references.
    settings : Settings
        The classifier's settings.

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
        model, dataset = fit_model(dataset, settings)
        model.matcher.unlike_limit  # noqa: B018  (computed once, before the threads ask for it)
        images = {image.entry.sample: image for image in dataset.images}
        results = attempt_each(
            lambda sample: predict(images[sample], next(model.explain([sample])), model, dataset), list(images)
        )
        done = [result for result in results if isinstance(result, Prediction)]
        samples = [result.entry.sample for result in done]
        seen = dict(zip(samples, why_seen(unzip(dataset.references)[0], samples), strict=True))
        dataset = dataset.adding(preparation_notes(samples), problems_in(results))
    require_any(done, dataset)
    predictions = [
        result._replace(seen=seen[sample]) if isinstance(result, Prediction) else Prediction(*image, error=str(result))
        for (sample, image), result in zip(images.items(), results, strict=True)
    ]
    table = Table("Results", _HEADER, [prediction.cells for prediction in predictions if not prediction.error])
    summary = _summarize(predictions, set(map(str, model.classes)))
    return Classification(dataset, model.settings, table, summary, {"references": len(dataset.references)}, predictions)


def predict(image: LabelledImage, verdict: "Verdict", model: "Model", dataset: Dataset) -> Prediction:
    nearest = dataset.references[int(verdict.ranking(1)[0])].entry
    return Prediction(
        *image,
        str(model.classes[verdict.winner]),
        verdict.distance,
        nearest.caption,
        IS_REFERENCE if image.entry.identity == nearest.identity and not image.entry.sample.perturbation else "",
        verdict.unlike,
        "radius held at its limit" if verdict.radius_held else "",
    )


def _summarize(predictions: Sequence[Prediction], classes: set[str]) -> str:
    """Accuracy over the images whose class is one that the references have."""
    done = [row for row in predictions if not row.error]
    scored = [row for row in done if row.label in classes]

    def score(rows: list[Prediction]) -> str:
        right = sum(row.predicted == row.label for row in rows)
        return f"{right} of {len(rows)} right ({right / len(rows):.1%})"

    others = [row for row in scored if not row.is_reference]
    sentences = [f"{score(scored)}." if scored else f"{len(done)} classified."]
    if len(others) < len(scored):
        sentences.append(f"Without the references themselves: {score(others)}." if others else "All are references.")
    if scored and len(scored) < len(done):
        sentences.append(f"{len(done) - len(scored)} not scored: their class is unknown or has no references.")
    if unlike := sum(row.unlike for row in done):
        sentences.append(f"{unlike} unlike every reference.")
    if len(done) < len(predictions):
        sentences.append(f"{len(predictions) - len(done)} failed.")
    return " ".join(sentences)
