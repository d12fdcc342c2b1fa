"""Mapping many images as the one on show is mapped."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QLineEdit, QRadioButton, QWidget

from lbpstudio.experiments.map_outputs import Maps
from lbpstudio.experiments.segment import segment
from lbpstudio.gui.exporting import opening
from lbpstudio.gui.map.areas import Areas
from lbpstudio.gui.map.texture_map import CLUSTERS, TextureMap
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import button, caption, check_box, column, configured, plain_label, row
from lbpstudio.project.reading import read_dataset
from lbpstudio.project.words import counted
from lbpstudio.workspace.edits import class_colors

_WRITTEN = (
    "Each image gets a label image and an overlay. The areas of all go into areas.csv, and their objects into "
    "objects.csv. Images with a label image beside them are scored too."
)


class FolderField(QWidget):
    def __init__(self, name: str, start: Callable[[], str]) -> None:
        super().__init__()
        self.text = configured(QLineEdit(), accessibleName=name, toolTip=name)
        self.setLayout(row(self.text, button("Choose…", name, partial(self._ask, name, start)), grow=self.text))

    @property
    def path(self) -> Path | None:
        typed = self.text.text().strip().strip('"')
        return Path(typed).expanduser() if typed else None

    def _ask(self, title: str, start: Callable[[], str]) -> None:
        if name := QFileDialog.getExistingDirectory(self, title, self.text.text() or start()):
            self.text.setText(name)


class ApplyDialog(QDialog):
    def __init__(self, parent: QWidget, services: Services, texture_map: TextureMap, areas: Areas) -> None:
        super().__init__(parent)
        self.setWindowTitle("Apply to a folder")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(520)
        self._services, self._map, self._region = services, texture_map, areas.region
        self.of_folder = configured(QRadioButton("The images in this &folder"), checked=True)
        self.of_open = QRadioButton(f"The {counted(len(services.workspace.images), '&open image')}")
        self.source = FolderField("The folder of images", lambda: services.opener.last_folder)
        self.output = FolderField("The folder for the results", lambda: self.source.text.text())
        self.same_region = check_box("&Measure within the same region in every image", "", lambda: None)
        self.geojson = check_box("Also write each map as annotations for &QuPath", "", lambda: None)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.start = buttons.addButton("Map", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        fields = self.of_folder, self.source, self.of_open, self.same_region, caption("Write the results to")
        self.setLayout(column(*fields, self.output, self.geojson, plain_label(_WRITTEN, tone="muted"), buttons))
        self.setContentsMargins(12, 12, 12, 12)
        self.same_region.setVisible(self._region is not None)
        for changed in (self.of_folder.toggled, self.source.text.textChanged, self.output.text.textChanged):
            changed.connect(self._check)
        self.accepted.connect(self._run)
        self._check()
        self.source.text.setFocus()

    @property
    def _usual_output(self) -> Path | None:
        """Beside the images' folder, so that it stays as it is."""
        current, folder = self._services.workspace.current, self.source.path
        if self.of_open.isChecked():
            folder = current.sample.path.parent if current and current.sample.path else None
        return folder and folder.absolute().parent / f"{folder.absolute().name} maps"

    def _check(self) -> None:
        self.source.setEnabled(self.of_folder.isChecked())
        self.output.text.setPlaceholderText(str(self._usual_output or ""))
        has_source = self.of_open.isChecked() or self.source.path is not None
        self.start.setEnabled(has_source and bool(self.output.path or self._usual_output))

    def _run(self) -> None:
        workspace, exporter = self._services.workspace, self._services.exporter
        project, project_file, output = workspace.project, workspace.path, self.output.path or self._usual_output
        assert output is not None
        source = self.source.path if self.of_folder.isChecked() else None
        clusters = self._map.cluster_count if self._map.mode == CLUSTERS else None
        teacher = project.settings if clusters else self._map.model or project.settings
        region = self._region if self.same_region.isChecked() else None
        geojson = self.geojson.isChecked()

        def work() -> Maps:
            dataset = project.dataset(project_file)
            if source is not None:
                new = read_dataset(source, needs_classes=False, **project.preparation)
                dataset = replace(dataset, images=new.images, problems=new.problems, sources=tuple(dataset.files))
            colors = None if clusters else class_colors(project)
            return segment(
                dataset,
                teacher,
                project.window,
                output,
                smallest=project.smallest,
                regions=region,
                colors=colors,
                clusters=clusters,
                geojson=geojson,
            )

        def report(maps: Maps) -> None:
            problems = maps.dataset.problems
            text = "\n".join(filter(None, [maps.summary, first_problems(problems), f"The results are in {output}."]))
            exporter.say(text, bool(problems), ("Show the folder", opening(output)))

        exporter.queue.add("Mapping the folder", work, report)
