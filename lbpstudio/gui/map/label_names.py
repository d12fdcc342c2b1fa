"""Choosing the label image that a map is scored against, and saying which class each of its values is."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QGridLayout, QLabel, QWidget

from lbpstudio.gui.learn.gallery import as_picture
from lbpstudio.gui.opening import IMAGE_FILTER
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import Chooser, column, plain_label, scrolling
from lbpstudio.images.label_images import read_label_image
from lbpstudio.project.project import Project
from lbpstudio.runtime.arrays import Array
from lbpstudio.workspace import maps, painting

_UNSCORED = "\0"  # no class can have this name
_SIDE = 96  # of a label's picture


class _Label(NamedTuple):
    name: str  # the suggested class
    place: Array  # uint8: white where the label lies


def _read(view: maps.TextureView, path: Path, project: Project) -> dict[float, _Label]:
    names, labels = maps.suggest_label_names(view, path, project), read_label_image(path)[0]
    step = max(1, max(labels.shape) // (4 * _SIDE))
    few = labels[::step, ::step]
    return {value: _Label(name, np.where(few == value, 255, 40).astype(np.uint8)) for value, name in names.items()}


class LabelNames(QDialog):
    def __init__(
        self, parent: QWidget, services: Services, view: maps.TextureView, path: Path, labels: dict[float, _Label]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Name the labels")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(520, min(150 + (_SIDE + 8) * len(labels), 620))
        choices, form = dict.fromkeys([*view.classes, _UNSCORED], ""), QGridLayout()
        self.choosers = {value: Chooser(f"The class of label {value:.10g}") for value in labels}
        for line, (value, label) in enumerate(labels.items()):
            self.choosers[value].offer(choices, label.name or _UNSCORED, {_UNSCORED: "Not scored"})
            form.addWidget(self._picture(label.place), line, 0)
            form.addWidget(plain_label(f"Label {value:.10g}", wrap=False), line, 1)
            form.addWidget(self.choosers[value], line, 2)
        form.setColumnStretch(2, 1)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        text = (
            f"Which class is each value of {path.name}? Each picture is white where its value lies. "
            "The suggestions come from where you painted, so check them."
        )
        self.setLayout(column(plain_label(text), scroller := scrolling(form), buttons, grow=scroller))
        self.setContentsMargins(12, 12, 12, 12)
        self.accepted.connect(lambda: painting.set_label_image(services.workspace, view.image.entry, path, self.names))

    def _picture(self, place: Array) -> QLabel:
        ratio, fit, smooth = self.devicePixelRatio(), Qt.AspectRatioMode, Qt.TransformationMode.SmoothTransformation
        side = round(_SIDE * ratio)
        picture = QPixmap.fromImage(as_picture(place).scaled(side, side, fit.KeepAspectRatio, smooth))
        picture.setDevicePixelRatio(ratio)
        return QLabel(pixmap=picture)

    @property
    def names(self) -> dict[float, str]:
        return {value: chooser.current.strip(_UNSCORED) for value, chooser in self.choosers.items()}


def ask_for_label_image(parent: QWidget, services: Services, view: maps.TextureView) -> None:
    start = str(view.image.entry.paired_mask or services.opener.last_folder)
    if name := QFileDialog.getOpenFileName(parent, "Open a label image", start, IMAGE_FILTER)[0]:
        ask_for_names(parent, services, view, Path(name))


def ask_for_names(parent: QWidget, services: Services, view: maps.TextureView, path: Path) -> None:
    suggest = partial(_read, view, path, services.workspace.project)
    services.exporter.queue.add(
        "Reading the labels", suggest, lambda labels: LabelNames(parent, services, view, path, labels).open()
    )
