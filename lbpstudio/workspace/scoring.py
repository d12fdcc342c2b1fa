"""A project's one score, what became of each image, and the evidence for a mistake."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lbpstudio.experiments.classify import Classification, Prediction, classify
from lbpstudio.experiments.evaluate import Study, evaluate, usual_test
from lbpstudio.experiments.fitting import fit_map, fit_model
from lbpstudio.models.settings import MAX_WINDOW, MIN_WINDOW, Settings
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.notes import describe
from lbpstudio.project.project import Project
from lbpstudio.project.splitter import Ungrouped
from lbpstudio.project.words import counted
from lbpstudio.runtime.arrays import Array, evenly_spaced
from lbpstudio.workspace.views import thumbnail

if TYPE_CHECKING:
    from lbpstudio.models.model import Model

_SIDE = 360  # of a picture in the evidence
_MAPPED_REFERENCES = 12  # of each class


class Outcome(NamedTuple):
    predicted: str = ""
    right: bool | None = None  # None if the image is not scored
    position: int | None = None  # in the study
    prediction: Prediction | None = None
    remark: str = ""

    @property
    def is_new(self) -> bool:
        return self.prediction is not None and not self.prediction.label


class Scoring(NamedTuple):
    dataset: Dataset  # with the notes and problems of the run
    outcomes: dict[Hashable, Outcome]  # by identity
    study: Study | None
    classification: Classification | None
    accuracy: float | None
    sentence: str
    details: list[str]
    in_color: bool


class Evidence(NamedTuple):
    image: LabelledImage
    picture: Array
    outcome: Outcome
    nearest: list[tuple[LabelledImage, Array]]  # of the class that it was called, then of its own or the next
    decided: Array | None = None  # where the picture looks like the wrong class


def classify_open(dataset: Dataset, settings: "Settings | Model") -> Classification:
    """By the references or, where none were chosen, by all images that have a class."""
    references = dataset.references or tuple(image for image in dataset.images if image.label)
    return classify(replace(dataset, references=references), settings)


def score(project: Project, model: "Model | None" = None) -> Scoring:
    try:
        dataset = project.dataset()
    except Ungrouped as error:
        raise ValueError(f"{error.name} lacks the part that gives the group. Point at another.") from None
    if model is not None:
        return _by_model(dataset, model)
    study, result, reason = None, None, ""
    has_new = not all(label for _, label in dataset.images)
    try:
        # Choosing references makes them the test, and the user may then go back to folds over all images.
        by_folds = project.splitter.kind != "test" and any(label for _, label in dataset.images)
        tested, splitter = (dataset, project.splitter) if by_folds else usual_test(dataset, project.splitter)
        study = evaluate(tested, project.settings, splitter)
    except ValueError as error:
        reason = str(error)
    by_references = study is not None and not study.evaluation.tested.all()
    # Papers that count the references too use nearest neighbors, which cost little to fit again.
    if has_new or (by_references and project.settings.votes) or (dataset.images and dataset.references and not study):
        result = classify_open(dataset, project.settings)
    outcomes = {row.entry.identity: _predicted(row) for row in result.predictions} if result else {}
    if study is None:
        known = result.dataset if result else dataset
        details = [result.summary] if result else []
        return Scoring(known, outcomes, None, result, None, f"No score yet. {reason}", details, False)
    evaluation = study.evaluation
    for n in np.flatnonzero(evaluation.tested).tolist():
        right = bool(evaluation.predicted[n] == evaluation.truth[n]) if evaluation.scored[n] else None
        remark = evaluation.flags[n] and f"Not scored: it {evaluation.flags[n]}."
        called = str(evaluation.classes[evaluation.predicted[n]])
        outcomes[study.images[n].entry.identity] = Outcome(called, right, n, remark=remark)
    details, in_color = _details(study), evaluation.settings.color is not None
    if result is not None and by_references:
        labelled = [row for row in result.predictions if row.label and not row.error]
        if any(row.is_reference for row in labelled):
            hits = sum(row.predicted == row.label for row in labelled)
            details.append(f"counting the references too, as some papers do, {hits:,} of {len(labelled):,}")
    known = study.dataset.adding(evaluation.caveats, result.dataset.problems if result else ())
    return Scoring(known, outcomes, study, result, evaluation.accuracy, _sentence(study), details, in_color)


def _predicted(row: Prediction, scored: bool = False) -> Outcome:
    remark = row.error or ("Unlike every reference: this is only the least distant class." if row.unlike else "")
    return Outcome(row.predicted, row.predicted == row.label if scored else None, None, row, remark)


def with_classes_of(model: "Model", dataset: Dataset) -> Dataset:
    """A class that the model does not know is most often just the name of the new folder."""
    known, before = set(map(str, model.classes)), describe(dataset.images, dataset.references)
    images = tuple(image if image.label in known else image._replace(label="") for image in dataset.images)
    others = (note for note in dataset.notes if note not in before)
    return replace(dataset, images=images, notes=(*others, *describe(images, dataset.references)))


def _by_model(dataset: Dataset, model: "Model") -> Scoring:
    result = classify(with_classes_of(model, dataset), model) if dataset.images else None
    rows = result.predictions if result else []
    outcomes = {row.entry.identity: _predicted(row, bool(row.label) and not (row.seen or row.error)) for row in rows}
    details, sentence = [counted(len(model.classes), "class", "classes")], "This model's file records no test."
    if test := model.test:
        sentence = f"The score that this model's file records, from a test on {counted(test['images'], 'image')}"
        details.insert(0, _interval(*test["interval"]))
    known, accuracy = result.dataset if result else dataset, test["accuracy"] if test else None
    known = replace(known, notes=(f"The open images: {result.summary}", *known.notes)) if result else known
    return Scoring(known, outcomes, None, result, accuracy, sentence, details, model.matcher.uses_color)


def _interval(low: float, high: float) -> str:
    return f"95% interval {100 * low:.1f} to {high:.1%}"


def _sentence(study: Study) -> str:
    evaluation = study.evaluation
    count = f"{evaluation.confusion.trace():,} of {evaluation.confusion.sum():,} right"
    if references := int((~evaluation.tested).sum()):
        return f"{count}, judged by {counted(references, 'reference')}, which do not count in the score"
    method = "leaving one out" if evaluation.method == "leave-one-out" else f"in {evaluation.folds.max() + 1} folds"
    return f"{count} {method}, each judged by a model that never saw {'its group' if evaluation.grouped else 'it'}"


def _details(study: Study) -> list[str]:
    evaluation, entries = study.evaluation, [entry for entry, _ in study.images]
    read = {entry.origin.classes if entry.origin.label == label else "" for entry, label in study.images}
    classes = counted(len(evaluation.classes), "class", "classes")
    details = [_interval(*evaluation.interval), f"{classes} from {min(read)}" if all(read) else classes]
    if grouped := [entry for entry in entries if entry.sample.has_group]:
        groups, source = counted(len({entry.sample.group for entry in grouped}), "group"), grouped[0].origin.groups
        details.append(f"{groups} from {source}" if source else groups)
    else:
        details.append("no groups")
    if evaluation.copies:
        details.append(f"{counted(len(evaluation.copies), 'copy', 'copies')} not scored against each other")
    return details


def evidence(image: LabelledImage, scoring: Scoring | None, window: int | None, decided: bool) -> Evidence:
    outcome = scoring.outcomes.get(image.entry.identity, Outcome()) if scoring else Outcome()
    image = image._replace(label="") if outcome.is_new else image
    picture, nearest, areas = _picture(image), list[LabelledImage](), None
    if scoring and scoring.study and outcome.position is not None:
        study, folds = scoring.study, scoring.study.evaluation.folds
        references = [study.images[n] for n in np.flatnonzero(folds != folds[outcome.position])]
        nearest = _nearest(study, outcome, references)
        if decided and image.entry.sample.dimensions == 2 and outcome.right is False and len(nearest) == 2:
            areas = _decided(image.entry, study.evaluation.settings, nearest, references, window)
    elif scoring and scoring.classification and outcome.prediction:
        references = list(scoring.classification.dataset.references)
        nearest = [one for one in references if one.entry.caption == outcome.prediction.nearest][:1]
    return Evidence(image, picture, outcome, [(one, _picture(one)) for one in nearest], areas)


def _picture(image: LabelledImage) -> Array:
    return thumbnail(image.entry.sample, _SIDE, whole=True)


def _nearest(study: Study, outcome: Outcome, references: list[LabelledImage]) -> list[LabelledImage]:
    assert outcome.position is not None
    entry, label = study.images[outcome.position]
    ranked = [study.images[n] for n in study.evaluation.neighbors[outcome.position] if n >= 0]
    if outcome.predicted == label:
        rival = next((one for one in ranked[1:] if one.label != ranked[0].label), None)
        return [ranked[0], rival] if rival else ranked[:2]
    wanted = [name for name in (outcome.predicted, label) if any(one.label == name for one in references)]
    if not set(wanted) <= {one.label for one in ranked}:  # a study keeps only the nearest few
        model, dataset, _ = fit_model(Dataset((), tuple(references)), study.evaluation.settings)
        ranked = [dataset.references[n] for n in next(model.explain([entry.sample])).comparison.distances.argsort()]
    return [next(one for one in ranked if one.label == name) for name in wanted]


def _decided(
    entry: Entry, settings: Settings, nearest: list[LabelledImage], references: list[LabelledImage], window: int | None
) -> Array:
    """A texture map of the two classes."""
    examples = list(nearest)
    for first in nearest:
        others = [one for one in references if one.label == first.label and one is not first]
        examples += [others[n] for n in evenly_spaced(len(others), _MAPPED_REFERENCES)] if others else []
    window = max(MIN_WINDOW, min(window or MAX_WINDOW, min(entry.sample.load().grey.shape[:2]) // 4))
    texture_map = fit_map(Dataset((), tuple(examples)), window, settings)[0].texture_map(entry.sample)
    step = max(1, max(texture_map.labels.shape) // _SIDE)
    return np.asarray(texture_map.labels[::step, ::step] == texture_map.classes.index(nearest[0].label))
