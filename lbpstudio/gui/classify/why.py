"""Why an image got its class: it is shown beside the references that it was nearest to."""

from functools import partial
from pathlib import PurePath

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lbpstudio.experiments.evaluate import Study
from lbpstudio.experiments.fitting import fit_model
from lbpstudio.gui import names, theme
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import button, caption, column, configured, plain_label, plain_tip, row, set_tone
from lbpstudio.project.dataset import Dataset
from lbpstudio.project.entries import LabelledImage
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace.scoring import Evidence, Scoring, evidence
from lbpstudio.workspace.state import Change


class _Picture(QWidget):
    """A whole image, in at most a square. Where `lit` is given, the rest is dimmed and its border is drawn."""

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self._image = QImage()
        self.setMinimumSize(60, 60)

    def present(self, shades: Array | None, lit: Array | None = None) -> None:
        self._image = QImage()
        if shades is not None:
            colors = np.array(np.broadcast_to(np.atleast_3d(shades), (*shades.shape[:2], 3)), order="C")
            if lit is not None:
                steps = (np.arange(to) * length // to for to, length in zip(colors.shape[:2], lit.shape, strict=True))
                lit, width = lit[np.ix_(*steps)], max(1, max(colors.shape) // 150)
                inner = np.lib.stride_tricks.sliding_window_view(np.pad(lit, width), (2 * width + 1,) * 2).all((2, 3))
                colors[~lit] //= 3
                colors[lit & ~inner] = QColor(theme.colors().danger).toTuple()[:3]  # type: ignore[index]
            self._image = QImage(
                colors.data, colors.shape[1], len(colors), colors.strides[0], QImage.Format.Format_RGB888
            ).copy()
        self._limit_height()
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(160, 160)

    def resizeEvent(self, event: object) -> None:
        self._limit_height()

    def _limit_height(self) -> None:
        shape = 1 if self._image.isNull() else min(1, self._image.height() / self._image.width())
        self.setMaximumHeight(max(self.minimumHeight(), round(self.width() * shape)))

    def paintEvent(self, event: QPaintEvent) -> None:
        size = self._image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRect(QPoint(), size), self._image)


def _probabilities(study: Study, position: int) -> dict[str, float]:
    """Of each class, by the model that judged this image. A study keeps only scores, so it is fitted again."""
    folds = study.evaluation.folds
    references = tuple(study.images[n] for n in np.flatnonzero(folds != folds[position]))
    model = fit_model(Dataset((), references), study.evaluation.settings)[0]
    verdict = next(model.explain([study.images[position].entry.sample]))
    return dict(zip(map(str, model.classes), verdict.probabilities.tolist(), strict=True))


class Why(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Image", "Looking for the reason", Change.SUBJECT | Change.CLASSES)
        self._scoring: Scoring | None = None
        self._weighing = services.runner.channel("Weighing the mistake")  # it is slower than the pictures
        self._weighing.finished.connect(self._give_verdict)
        self.verdict, self.remark, self.picture = plain_label(), caption(wrap=True), _Picture("The image")
        self.headings = [caption(), caption()]
        self.pictures = [_Picture("The nearest reference"), _Picture("The reference to compare it with")]
        self._beside = QWidget()
        self._beside.setLayout(pair := row())
        for heading, picture in zip(self.headings, self.pictures, strict=True):
            pair.addLayout(beneath := column(heading, picture, grow=picture, spacing=4), 1)
            beneath.addStretch()
        tip = "Light the areas whose texture is more like the wrong class than the right one"
        self.decided = configured(button("Show what decided", tip, self.refresh, "accent"), checkable=True)
        self.explore = button("Open in Explore", "Look at this image's patterns", partial(services.go, "explore"))
        self.remark.setMinimumHeight(2 * self.fontMetrics().height())
        self.column.setSpacing(6)
        self.column.addWidget(self.verdict)
        self.column.addWidget(self.picture, 340)
        self.column.addWidget(self._beside, 186)
        self.column.addLayout(row(self.decided, self.explore, None))
        self.column.addWidget(self.remark)
        self.column.addStretch(1)

    def present(self, scoring: Scoring | None) -> None:
        self._scoring = scoring
        self.refresh()

    def work(self) -> Work | str:
        if (entry := self.workspace.region or self.workspace.current) is None:
            self.title.setText("Image")
            return "Click an image to see why it got its class."
        self.title.setText(PurePath(entry.caption).name)
        image = LabelledImage(entry, self.workspace.class_of(entry))
        return partial(evidence, image, self._scoring, self.workspace.project.window, self.decided.isChecked())

    def _give_verdict(self, probabilities: dict[str, float]) -> None:
        (entry, label), outcome = self.result.image, self.result.outcome
        words = [f"Is {label}."] if label else []
        if outcome.position is None and any(entry.identity == one.identity for one, _ in self.workspace.references):
            words = [f"A reference for {label}."]
        elif outcome.predicted:
            sure = outcome.prediction.probability if outcome.prediction else probabilities.get(outcome.predicted)
            words.append(f"Called {outcome.predicted}" + (f" ({names.of_probability(sure)})." if sure else "."))
        self.verdict.setText(" ".join(words) or "It has no class.")
        set_tone(self.verdict, "danger" if outcome.right is False else "text")

    def display(self, shown: Evidence | None) -> None:
        self._weighing.drop()
        if shown is None:
            return
        label, outcome = shown.image.label, shown.outcome
        self._give_verdict({})
        study = self._scoring.study if self._scoring and not self.channel.busy else None  # else `shown` is outdated
        if study and outcome.right is False and outcome.position is not None:
            self._weighing.request(partial(_probabilities, study, outcome.position))
        self._beside.setVisible(bool(shown.nearest))
        self.picture.present(shown.picture, shown.decided)
        for position, (heading, picture) in enumerate(zip(self.headings, self.pictures, strict=True)):
            reference, shades = shown.nearest[position] if position < len(shown.nearest) else (None, None)
            again = position and reference and reference.label == shown.nearest[0][0].label
            heading.setText(f"{'Next' if again else 'Nearest'} {reference.label}" if reference else "")
            picture.setToolTip(plain_tip(reference.entry.caption) if reference else "")
            picture.present(shades)
        self.decided.setVisible(outcome.right is False and len(shown.nearest) == 2)
        self.decided.setText("Hide what decided" if self.decided.isChecked() else "Show what decided")
        remark = outcome.remark
        if shown.decided is not None:
            lit = f"The lit {shown.decided.mean():.0%} is more like {outcome.predicted} than {label}"
            remark = f"{lit}, going by local grey texture alone."
        elif outcome.right is False and outcome.position is not None and len(shown.nearest) < 2:
            remark = f"No {label} image was among the references when this one was tested."
        elif self.workspace.model_file and outcome.predicted and not remark:
            remark = "A model file holds no pictures, so its nearest references cannot be shown."
        self.remark.setText(remark)
