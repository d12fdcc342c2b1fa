"""Evaluating a labelled set, and the report on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lbpstudio.experiments.result import IMAGE_COLUMNS, Result, image_cells
from lbpstudio.features.extractor import Extractor, cached_features
from lbpstudio.features.scaled import as_histogram
from lbpstudio.images.sample import Sample
from lbpstudio.models.input_spec import InputSpec
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.models.splits import Split, make_split
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage, unzip
from lbpstudio.project.splitter import FIVE_FOLDS, Splitter
from lbpstudio.reports.charts import Confusion, Curves, Lines, Scatter
from lbpstudio.reports.exports import Table
from lbpstudio.reports.methods import methods_paragraph
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.cache import caching
from lbpstudio.runtime.tasks import parallel_map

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
        figures = (
            evaluation.confusion.sum(axis=1),
            evaluation.precision,
            evaluation.recall,
            evaluation.f1,
            evaluation.auc,
        )
        rows = zip(self.confusion.classes, *(column.tolist() for column in figures), strict=True)
        return Table("Classes", ("class", "images", "precision", "recall", "f1", "auc"), list(rows))

    @property
    def group_table(self) -> Table:
        return Table("Groups", ("group", "images", "right", "class", "majority"), self.evaluation.by_group)

    @property
    def roc_chart(self) -> Curves:
        areas = dict(zip(self.evaluation.classes.tolist(), self.evaluation.auc, strict=True))
        curves = {f"{name} ({areas[name]:.3f})": curve for name, curve in self.evaluation.roc_curves.items()}
        return Curves("ROC curves", "False positive rate", "True positive rate", curves)

    @property
    def methods(self) -> str:
        return methods_paragraph(self.evaluation)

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
        if self.evaluation.by_group:
            blocks.append(self.group_table)
        blocks += [self.roc_chart, self.k_chart] if self.evaluation.settings.votes else [self.roc_chart]
        blocks.append(self.map_chart)
        if len(mistakes := self.evaluation.mistakes):
            title = "Mistakes" if len(mistakes) <= _MISTAKES_LISTED else "First mistakes"
            table = _predictions(title, self.evaluation, self.images, mistakes[:_MISTAKES_LISTED])
            # The page may be passed on, so it shows only the ends of the paths.
            blocks.append(table._replace(rows=[["/".join(Path(str(r[0])).parts[-2:]), *r[1:]] for r in table.rows]))
        blocks.append(f"Methods. {self.methods}")
        copies = [[self.images[n].entry.where for n in pair] for pair in self.evaluation.copies]
        appendix = [self.table, Table("Copies", ("file", "copy"), copies)] if copies else [self.table]
        return Report("Evaluation", blocks, self.metadata, appendix)

    def _write(self, path: Path) -> None:
        write_folder(path, self.report, self.dataset.files)


def evaluate(dataset: Dataset, settings: Settings, splitter: Splitter = FIVE_FOLDS, overview: bool = True) -> Study:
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
    overview : bool, default True
        Whether to make the two-dimensional map of the set.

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
        split, images, dataset = split_dataset(dataset, settings.extractor, splitter)
        evaluation, mapped = score_split(settings, split), evenly_spaced(len(images), _MAPPED if overview else 0)
        points = _principal_plane(evaluation.settings, [split.samples[n] for n in mapped], split.truth[mapped])
    table = _predictions("Predictions", evaluation, images, np.flatnonzero(split.tested))
    summary, details = (
        " ".join([evaluation.summary, *evaluation.caveats]),
        {"scheme": split.method, "grouped": split.grouped},
    )
    return Study(dataset, evaluation.settings, table, summary, details, evaluation, images, mapped, points)


def usual_test(dataset: Dataset, splitter: Splitter) -> tuple[Dataset, Splitter]:
    """The labelled images against the references, if there are both; otherwise folds over whichever there are."""
    trained = {entry.identity for entry, _ in dataset.references}
    if trained and any(label and entry.identity not in trained for entry, label in dataset.images):
        return dataset, splitter._replace(kind="test")
    folds = splitter._replace(kind="folds") if splitter.kind == "test" else splitter
    return replace(dataset, images=dataset.references or dataset.images), folds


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


def _principal_plane(settings: Settings, samples: list[Sample], classes: Array) -> Array:
    """The first two principal components of the histograms' square roots. For the eye only; no score uses it."""
    from sklearn.utils.extmath import randomized_svd

    if not samples:
        return np.empty((0, 2))
    samples = list(map(InputSpec.of(samples, settings.extractor, classes).convert, samples))
    extractor = replace(settings, descriptor=as_histogram(settings.descriptor).fit(samples)).extractor
    rows = parallel_map(lambda sample: cached_features(extractor, sample), samples)
    shortest = min(map(len, rows))  # a grey image has no color features
    roots = np.sqrt([row[:shortest] for row in rows])
    directions, lengths, _ = randomized_svd(roots - roots.mean(axis=0), 2, random_state=0)
    return np.asarray(directions * lengths)
