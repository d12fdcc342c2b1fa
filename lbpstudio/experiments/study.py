"""Evaluating a labelled set, and the report on it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbpstudio.experiments.batches import FACTS, facts_of
from lbpstudio.images.sample import Sample, at_common_size
from lbpstudio.models.scores import Evaluation
from lbpstudio.models.settings import Settings
from lbpstudio.project.entries import Entry, LabelledImage, unzip
from lbpstudio.project.splitter import Splitter
from lbpstudio.reports.charts import Confusion, Lines, Scatter
from lbpstudio.reports.exports import Table, about, write_csv
from lbpstudio.reports.report import Block, Report, write_folder
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.runtime.cache import caching

_MAPPED = 2000  # images in the 2-D map
_MISTAKES_LISTED = 200


class Study(NamedTuple):
    evaluation: Evaluation
    entries: list[Entry]  # one for each of the evaluation's samples
    mapped: Array  # the positions of those in the 2-D map
    points: Array

    @property
    def class_names(self) -> list[str]:
        return list(map(str, self.evaluation.classes))


def with_classes(labelled: Sequence[LabelledImage]) -> list[LabelledImage]:
    known = [own for own in labelled if own.label]
    if not known:
        raise ValueError("No image has a class. Use class folders, names that begin with the class, or a class list.")
    return known


def run_study(
    settings: Settings, labelled: Sequence[LabelledImage], references: Sequence[LabelledImage], splitter: Splitter
) -> Study:
    from lbpstudio.models.classifier import TextureClassifier
    from lbpstudio.models.evaluation import evaluate

    model, known = TextureClassifier.from_settings(settings), with_classes(labelled)
    with caching():
        if splitter.kind == "test":
            evaluation, known = evaluate(model, *unzip(list(references)), test=unzip(known)), [*references, *known]
        else:
            evaluation = evaluate(
                model,
                *unzip(known),
                "leave-one-out" if splitter.kind == "leave-one-out" else splitter.folds,
                splitter.seed,
            )
        mapped = evenly_spaced(len(evaluation.samples), _MAPPED)
        points = _principal_plane(settings, [evaluation.samples[n] for n in mapped], evaluation.truth[mapped])
    return Study(evaluation, [known[n].entry for n in evaluation.given_as], mapped, points)


def _principal_plane(settings: Settings, samples: list[Sample], class_numbers: Array) -> Array:
    """The first two principal components of the histograms' square roots. For the eye only; no score uses it."""
    from sklearn.utils.extmath import randomized_svd

    from lbpstudio.models.neighbors.matching import Matcher

    matcher = Matcher(Settings(settings.descriptor), at_common_size(samples), class_numbers, np.unique(class_numbers))
    roots = np.sqrt(matcher.histograms(matcher.references))
    directions, lengths, _ = randomized_svd(roots - roots.mean(axis=0), 2, random_state=0)
    return np.asarray(directions * lengths)


def class_table(study: Study) -> Table:
    evaluation = study.evaluation
    columns = (
        study.class_names,
        evaluation.confusion.sum(axis=1).tolist(),
        evaluation.precision.tolist(),
        evaluation.recall.tolist(),
    )
    return Table("Classes", ("class", "images", "precision", "recall"), list(zip(*columns, strict=True)))


def confusion_table(title: str, classes: Sequence[str], counts: Array) -> Table:
    return Table(
        title, ("true class", *classes), [[name, *row] for name, row in zip(classes, counts.tolist(), strict=True)]
    )


def k_chart(study: Study) -> Lines:
    accuracy = 100 * study.evaluation.accuracy_by_k
    return Lines("Accuracy over k", "k", "Accuracy (%)", range(1, len(accuracy) + 1), {"accuracy": accuracy.tolist()})


def map_chart(study: Study) -> Scatter:
    names = study.class_names
    return Scatter("Map of the set", study.points, [names[n] for n in study.evaluation.truth[study.mapped]])


def predictions_table(study: Study, only: Array | None = None, title: str = "Predictions") -> Table:
    evaluation, names = study.evaluation, study.class_names
    rows = [
        [
            study.entries[n].where
            if only is None
            else "/".join(Path(study.entries[n].where).parts[-2:]),  # a page may be passed on
            names[evaluation.predicted[n]],
            float(evaluation.distances[n, 0]),
            study.entries[evaluation.neighbors[n, 0]].caption,
            *facts_of(study.entries[n], names[evaluation.truth[n]]),
            int(evaluation.folds[n]),
            evaluation.flags[n],
        ]
        for n in (np.flatnonzero(evaluation.tested) if only is None else only)
    ]
    return Table(title, ("file", "predicted", "distance", "nearest", *FACTS, "fold", "not_scored"), rows)


def study_report(study: Study) -> Report:
    evaluation, names = study.evaluation, study.class_names
    wrong = evaluation.mistakes
    blocks: list[Block] = [
        evaluation.summary,
        *evaluation.notes,
        *evaluation.problems,
        Confusion("Confusion matrix", names, evaluation.confusion),
        confusion_table("Confusion", names, evaluation.confusion),
        class_table(study),
        k_chart(study),
        map_chart(study),
    ]
    if len(wrong):
        blocks.append(
            predictions_table(
                study, wrong[:_MISTAKES_LISTED], "Mistakes" if len(wrong) <= _MISTAKES_LISTED else "First mistakes"
            )
        )
    return Report(
        "Evaluation",
        blocks,
        about(evaluation.settings, study.entries, splitter=evaluation.splitter, grouped=evaluation.grouped),
    )


def write_study(folder: Path, study: Study) -> str:
    """Returns the report's page."""
    report = study_report(study)
    page = write_folder(folder, report)
    write_csv(folder / "predictions.csv", predictions_table(study), report.made)
    return page
