"""Choosing the label image that a map is scored against, and saying which class each of its values is."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QWidget

from lbpstudio.gui.opening import IMAGE_FILTER
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import Chooser, column, plain_label, scrolling
from lbpstudio.workspace import maps, painting

_UNSCORED = "\0"  # no class can have this name


class LabelNames(QDialog):
    def __init__(
        self, parent: QWidget, services: Services, view: maps.TextureView, path: Path, names: dict[float, str]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Name the labels")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(400, min(170 + 36 * len(names), 560))
        choices, form = dict.fromkeys([*view.classes, _UNSCORED], ""), QFormLayout()
        self.choosers = {value: Chooser(f"The class of label {value:.10g}") for value in names}
        for value, chooser in self.choosers.items():
            chooser.offer(choices, names[value] or _UNSCORED, {_UNSCORED: "Not scored"})
            form.addRow(f"Label {value:.10g}", chooser)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        text = f"Which class is each value of {path.name}? The suggestions come from where you painted, so check them."
        self.setLayout(column(plain_label(text), scroller := scrolling(form), buttons, grow=scroller))
        self.setContentsMargins(12, 12, 12, 12)
        self.accepted.connect(lambda: painting.set_label_image(services.workspace, view.image.entry, path, self.names))

    @property
    def names(self) -> dict[float, str]:
        return {value: chooser.current.strip(_UNSCORED) for value, chooser in self.choosers.items()}


def ask_for_label_image(parent: QWidget, services: Services, view: maps.TextureView) -> None:
    start = str(view.image.entry.paired_mask or services.opener.last_folder)
    if name := QFileDialog.getOpenFileName(parent, "Open a label image", start, IMAGE_FILTER)[0]:
        ask_for_names(parent, services, view, Path(name))


def ask_for_names(parent: QWidget, services: Services, view: maps.TextureView, path: Path) -> None:
    suggest = partial(maps.suggest_label_names, view, path, services.workspace.project)
    services.exporter.queue.add(
        "Reading the labels", suggest, lambda names: LabelNames(parent, services, view, path, names).open()
    )
