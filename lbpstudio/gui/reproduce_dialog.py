"""Choosing the data and the output folder for one of the papers' experiments."""

from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from lbpstudio.experiments.papers.reproduce import DEFAULT_IMAGES, EXPERIMENTS, reproduce
from lbpstudio.gui.help_viewer import show_report
from lbpstudio.gui.jobs import JobQueue
from lbpstudio.gui.widgets import button, configured, plain_label, row
from lbpstudio.project.reading import read_dataset
from lbpstudio.reports.report import write_folder


class ReproduceDialog(QDialog):
    def __init__(self, parent: QWidget, queue: JobQueue, name: str) -> None:
        super().__init__(parent)
        title, data_set = EXPERIMENTS[name]
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(560)
        self.data = configured(QLineEdit(), placeholderText="the bundled photographs", toolTip="A folder of images")
        unused = next(
            path for n in count(1) if not (path := Path.home() / f"lbpstudio-{name}{f'-{n}' if n > 1 else ''}").exists()
        )
        self.output = configured(QLineEdit(str(unused)), toolTip="A folder for the report, the tables and the figures")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        form.addRow(plain_label(f"Choose your copy of {data_set}. On any other images the experiment is simulated."))
        for label, field in (("Images", self.data), ("Save in", self.output)):
            form.addRow(
                label, row(field, button("Choose…", "Choose a folder", partial(self._choose, field)), grow=field)
            )
        form.addRow(buttons)

        def run() -> None:
            data, folder = self.data.text() or DEFAULT_IMAGES, Path(self.output.text() or unused)

            def work() -> str:
                result = reproduce(read_dataset(data, skip_background=False), name)
                return write_folder(folder, result.report, result.dataset.files)

            queue.add(title, work, partial(show_report, parent, folder))

        self.accepted.connect(run)

    def _choose(self, field: QLineEdit) -> None:
        field.setText(QFileDialog.getExistingDirectory(self, "Choose a folder", field.text()) or field.text())
