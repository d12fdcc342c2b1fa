"""Evaluating a labelled set, and the report on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells
from lbpstudio.features.extractor import Extractor
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import Split, make_split
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.project.splitter import FIVE_FOLDS, Splitter
from lbpstudio.reports.charts import Confusion, Lines, Scatter
from lbpstudio.reports.exports import Table
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.cache import caching

__all__ = ["evaluate"]

_MAPPED = 2000  # images in the 2-D map
_MISTAKES_LISTED = 200


@dataclass(frozen=True, eq=False)
class Study(Result):
    evaluation: Evaluation
    images: list[LabelledImage]  # one for each of the evaluation's samples
    mapped: Array  # the positions of those in the 2-D map
    points: Array

    suffixes = ()

    @property
    def confusion(self) -> Confusion:
        return Confusion("Confusion matrix", list(map(str, self.evaluation.classes)), self.evaluation.confusion)

    @property
    def class_table(self) -> Table:
        evaluation = self.evaluation
        figures = (evaluation.confusion.sum(axis=1), evaluation.precision, evaluation.recall)
        rows = zip(self.confusion.classes, *(column.tolist() for column in figures), strict=True)
        return Table("Classes", ("class", "images", "precision", "recall"), list(rows))

    @property
    def k_chart(self) -> Lines:
        accuracy = (100 * self.evaluation.accuracy_by_k).tolist()
        return Lines("Accuracy over k", "k", "Accuracy (%)", range(1, len(accuracy) + 1), {"accuracy": accuracy})

    @property
    def map_chart(self) -> Scatter:
        return Scatter("Map of the set", self.points, [self.images[n].label for n in self.mapped])

    @property
    def report(self) -> Report:
        blocks: list[Block] = [self.summary, *self.dataset.notes, *self.dataset.problems, self.confusion]
        blocks += [confusion_table(self.confusion._replace(title="Confusion")), self.class_table]
        blocks += [self.k_chart, self.map_chart]
        if len(mistakes := self.evaluation.mistakes):
            title = "Mistakes" if len(mistakes) <= _MISTAKES_LISTED else "First mistakes"
            table = _predictions(title, self.evaluation, self.images, mistakes[:_MISTAKES_LISTED])
            # The page may be passed on, so it shows only the ends of the paths.
            blocks.append(table._replace(rows=[["/".join(Path(str(r[0])).parts[-2:]), *r[1:]] for r in table.rows]))
        copies = [[self.images[n].entry.where for n in pair] for pair in self.evaluation.copies]
        appendix = [self.table, Table("Copies", ("file", "copy"), copies)] if copies else [self.table]
        return Report("Evaluation", blocks, self.metadata, appendix)

    def _write(self, path: Path) -> None:
        write_folder(path, self.report, self.dataset.files)


def evaluate(dataset: Dataset, settings: Settings, splitter: Splitter = FIVE_FOLDS) -> Study:
    """Measure the accuracy on a labelled set, and make the report on it.

    Parameters
    ----------
    dataset : Dataset
        The images. Those without a class are passed over.
    settings : Settings
        The classifier's settings.
    splitter : Splitter, optional
        Its `kind` is "folds", "leave-one-out", or "test" for the images against the references. The default is five
        folds.

    Returns
    -------
    Result
        Its table has each image's prediction, and `evaluation` is what `lbpstudio.evaluate` returns. It saves as a
        folder that holds the report, its tables and its figures.

    Examples
    --------
    >>> from lbpstudio.experiments.evaluate import evaluate
    >>> len(evaluate(read_dataset("tissue"), TextureClassifier.preset().settings).table.rows)
    24
    """
    from lbpstudio.models.evaluation import score_split

    with caching():
        split, images, dataset = split_dataset(dataset, settings.descriptor, splitter)
        evaluation, mapped = score_split(settings, split), evenly_spaced(len(images), _MAPPED)
        points = _principal_plane(settings.descriptor, [split.samples[n] for n in mapped], split.truth[mapped])
    table = _predictions("Predictions", evaluation, images, np.flatnonzero(split.tested))
    summary, details = (
        " ".join([evaluation.summary, *evaluation.caveats]),
        {"scheme": split.method, "grouped": split.grouped},
    )
    return Study(dataset, settings, table, summary, details, evaluation, images, mapped, points)


def split_dataset(
    dataset: Dataset, extractor: Extractor, splitter: Splitter
) -> tuple[Split, list[LabelledImage], Dataset]:
    """The split, the images behind its samples, and the data set with what was set aside."""
    images, references = ([image for image in part if image.label] for part in (dataset.images, dataset.references))
    if not images:
        raise ValueError("No image has a class. Use class folders, names that begin with the class, or a class list.")
    if unlabelled := len(dataset.images) - len(images):
        dataset = dataset.adding([f"Left out for having no class: {unlabelled:,}."])
    if splitter.kind != "test":
        references = []
    elif not references:
        raise ValueError("A test set needs references, and there are none.")
    trained = {entry.identity for entry, _ in references}
    images = references + ([image for image in images if image.entry.identity not in trained] or images)
    samples, labels = unzip(images)
    split = make_split(samples, np.array(labels), extractor, splitter.fold_count, splitter.seed, len(references))
    return split, [images[n] for n in split.positions], dataset.adding(split.preparation, split.problems)


def confusion_table(chart: Confusion) -> Table:
    rows = [[name, *row] for name, row in zip(chart.classes, chart.counts.tolist(), strict=True)]
    return Table(chart.title, ("true class", *chart.classes), rows)


def _predictions(title: str, evaluation: Evaluation, images: Sequence[LabelledImage], positions: Array) -> Table:
    rows = [
        [
            images[n].entry.where,
            str(evaluation.classes[evaluation.predicted[n]]),
            float(evaluation.distances[n, 0]),
            images[evaluation.neighbors[n, 0]].entry.caption,
            *image_cells(images[n]),
            int(evaluation.folds[n]),
            evaluation.flags[n],
        ]
        for n in positions
    ]
    return Table(title, ("file", "predicted", "distance", "nearest", *IMAGE_COLUMNS, "fold", "not_scored"), rows)


def _principal_plane(extractor: Extractor, samples: list[Sample], classes: Array) -> Array:
    """The first two principal components of the histograms' square roots. For the eye only; no score uses it."""
    from sklearn.utils.extmath import randomized_svd

    samples = list(map(InputSpec.of(samples, extractor, classes).convert, samples))
    roots = np.sqrt(extractor.fit(samples).transform(samples))
    directions, lengths, _ = randomized_svd(roots - roots.mean(axis=0), 2, random_state=0)
    return np.asarray(directions * lengths)
