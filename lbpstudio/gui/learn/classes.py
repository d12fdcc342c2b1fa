"""Classification as pictures: an image beside its nearest references, and a whole set with its mistakes."""

from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from lbpstudio.experiments.evaluate import evaluate
from lbpstudio.gui.learn.gallery import Gallery, Tile
from lbpstudio.gui.views.base import NO_REFERENCES, LiveView, Services, Work
from lbpstudio.gui.widgets import plain_label
from lbpstudio.models.settings import Settings
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.project.project import Project
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import explain
from lbpstudio.workspace.views import image_view, thumbnail

_NEAREST, _MOST_CLASSES, _MOST_TILES = 3, 12, 4


class Sheet(NamedTuple):
    sentence: str
    headings: list[str]
    columns: list[list[Tile]]


class SheetView(LiveView):
    def __init__(self, services: Services, title: str, follows: Change, costly: Change) -> None:
        super().__init__(services, title, "Working on the step", follows, costly)
        self.sentence, self.gallery = plain_label(role="lead"), Gallery(title)
        self.column.addWidget(self.sentence)
        self.column.addWidget(self.gallery, 1)

    def display(self, sheet: Sheet | None) -> None:
        sentence, headings, columns = sheet or Sheet("", [], [])
        self.sentence.setText(sentence)
        self.sentence.setVisible(bool(sentence))
        self.gallery.present(columns, headings)


class Nearest(SheetView):
    def __init__(self, services: Services) -> None:
        costly = Change.REFERENCES | Change.OPERATOR | Change.MATCHING
        super().__init__(services, "The nearest references", Change.SUBJECT, costly)

    def work(self) -> Work | str:
        workspace = self.workspace
        if workspace.subject is None or not workspace.references:
            return NO_REFERENCES
        image = LabelledImage(workspace.subject, workspace.class_of(workspace.subject))
        return partial(_nearest, image, workspace.operator, workspace.references)


class Score(SheetView):
    """Tested against the references if there are some, and else by folds."""

    def __init__(self, services: Services) -> None:
        costly = Change.MODEL | Change.OPERATOR | Change.MATCHING | Change.IMAGES | Change.CLASSES
        super().__init__(services, "Score", Change(0), costly)

    def work(self) -> Work | str:
        return partial(_score, self.workspace.project) if self.workspace.images else "Open images to classify."


def _stem(entry: Entry) -> str:
    return entry.title or PurePath(entry.name).stem


def _picture(entry: Entry) -> Array:
    return image_view(entry, False).shades


def _nearest(image: LabelledImage, settings: Settings, references: tuple[LabelledImage, ...]) -> Sheet:
    result = explain(image.entry, settings, references)
    predicted, nearest, scale = result.row.predicted, result.nearest[:_NEAREST], result.classes[0].scale
    known = image.label in {label for _, label in references}
    verdict = "" if not known else ", which is right" if predicted == image.label else f", but it is {image.label}"
    sentence = f"Taken for {predicted}{verdict}."
    if scale and settings.scale == "adaptive":
        sentence += f" The radius used for {predicted} is {scale} px."
    elif scale and settings.scale == "augmented":
        sentence += f" The best match is a copy zoomed {scale}."
    if nearest[0].reference.label != predicted:
        sentence += " This recipe weighs several references, not only the nearest."
    columns = [[Tile(_picture(image.entry), _stem(image.entry))]]
    for rank, ((entry, label), distance) in enumerate(nearest):
        tone = "" if rank else "danger" if known and label != image.label else "accent"
        columns.append([Tile(_picture(entry), f"{_stem(entry)}, distance {distance:.2g}", tone)])
    return Sheet(sentence, ["This image", *["Nearest", "Second", "Third"][: len(nearest)]], columns)


def _score(project: Project) -> Sheet:
    splitter = project.splitter._replace(kind="test" if project.references else "folds")
    study = evaluate(project.dataset(), project.operator, splitter, overview=False)
    evaluation = study.evaluation
    tested = [
        (str(evaluation.classes[truth]), truth == predicted, str(evaluation.classes[predicted]), image.entry)
        for image, truth, predicted, scored in zip(
            study.images, evaluation.truth, evaluation.predicted, evaluation.scored, strict=True
        )
        if scored
    ]
    columns = {}
    for label in sorted({label for label, *_ in tested})[:_MOST_CLASSES]:
        members = sorted((member for member in tested if member[0] == label), key=lambda member: member[1])
        columns[label] = [
            Tile(
                thumbnail(entry.sample, 150), _stem(entry) if right else f"taken for {taken}", "" if right else "danger"
            )
            for _, right, taken, entry in sorted(members[:_MOST_TILES], key=lambda member: member[3].name)
        ]
    how = "on the images that are not references" if project.references else "by cross-validation"
    sentence = f"{sum(right for _, right, _, _ in tested)} of {len(tested)} right, tested {how}."
    if sum(map(len, columns.values())) < len(tested):
        sentence += " Only some are shown, mistakes first."
    return Sheet(sentence, list(columns), list(columns.values()))
