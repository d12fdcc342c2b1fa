"""How well the settings do on the open images, and where they fail."""

from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QTabWidget

from lbpstudio.experiments.study import Study, class_table, k_chart, map_chart, run_study
from lbpstudio.files.charts import Confusion
from lbpstudio.files.entries import Entry
from lbpstudio.files.groups import group_by_folder, group_by_pattern
from lbpstudio.files.scripts import Scheme
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.panels.base import NO_REFERENCES, LivePanel, Services, Work
from lbpstudio.gui.plots import Plot
from lbpstudio.gui.study_views import ConfusionView, SetMap
from lbpstudio.gui.tables import Column, PictureStrip, Role, RowsModel, sortable, table_view
from lbpstudio.gui.widgets import Chooser, button, configured, plain_label, plain_tip, row, spin_box
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change

_SCHEMES = {
    "Folds": ("folds", "Stratified cross-validation over the open images"),
    "Leave-one-out": ("leave-one-out", "Each image, or each group, against all the others"),
    "Against references": ("test", "The open images are the test set"),
}
_PATTERN = "Name pattern"
_GROUPINGS = {
    "As they are": "From the class list or the project, if any",
    "None": "Only the pages and regions of one file stay together",
    "Folder": "The folder that holds the file",
    "Folder above": "The folder above that",
    _PATTERN: "What a regular expression finds in the file's name",
}


class EvaluatePanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services, "Evaluating", Change(0), costly=Change.MODEL | Change.IMAGES | Change.CLASSES | Change.REGIONS
        )
        self.kind = Chooser("How images are held out for testing", {name: tip for name, (_, tip) in _SCHEMES.items()})
        self.kind.activated.connect(self.refresh)
        self.folds = spin_box("The number of folds", 2, 100, 5, lambda _: self.refresh_soon())
        self.seed = spin_box("Chooses the folds", 0, 9999, 0, lambda _: self.refresh_soon(), prefix="seed ")
        self.grouping = Chooser("Images of one patient or specimen must not be matched with each other", _GROUPINGS)
        self.grouping.activated.connect(self._group)
        self.pattern = configured(
            QLineEdit(), placeholderText=r"patient(\d+)", toolTip=_GROUPINGS[_PATTERN], visible=False
        )
        self.pattern.editingFinished.connect(self._group)
        self.export = button(
            "Export…",
            "Save the report, and beside it the figures and the tables as CSV",
            lambda: services.exporter.study(self.result),
        )
        self.summary = plain_label()
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.confusion, self.by_k, self.set_map = (
            ConfusionView(),
            Plot("k", "Accuracy (%)"),
            SetMap(services.thumbnails),
        )
        self.confusion.chosen.connect(self._show_cell)
        self.set_map.chosen.connect(lambda entries: self._list(entries, "Chosen on the map"))
        titles = ("Class", "Images", "Precision", "Recall")
        self.classes = RowsModel[Sequence[Any]](
            self, [Column(title, itemgetter(n), style=".1%") for n, title in enumerate(titles)]
        )
        self.tabs = configured(QTabWidget(), documentMode=True)
        for widget, title in (
            (self.confusion, "Confusion"),
            (sortable(table_view(self.classes, "Classes")), "Classes"),
            (self.by_k, "Accuracy over k"),
            (self.set_map, "Map of the set"),
        ):
            self.tabs.addTab(widget, title)
        roles = {Role.DecorationRole: services.thumbnails.icon, Role.ToolTipRole: lambda entry: plain_tip(entry.where)}
        self.listed = RowsModel[Entry](self, [Column("Image", lambda entry: entry.caption, roles)])
        self.heading = plain_label(wrap=False)
        self.pictures = PictureStrip(self.listed, "Double-click an image to explore it", 150)
        self.pictures.activated.connect(self._explore)
        services.thumbnails.arrived.connect(self.pictures.viewport().update)
        controls = row(
            self.kind, self.folds, self.seed, QLabel("Groups"), self.grouping, self.pattern, self.export, grow=self.kind
        )
        controls.setStretch(4, 1)
        self.column.insertLayout(0, controls)
        for part, stretch in ((self.summary, 0), (self.tabs, 1), (self.heading, 0), (self.pictures, 0)):
            self.column.addWidget(part, stretch)

    @property
    def scheme(self) -> Scheme:
        return Scheme(_SCHEMES[self.kind.currentText()][0], self.folds.value(), self.seed.value())

    def _group(self) -> None:
        position, pattern = self.grouping.currentIndex(), self.pattern.text()
        by_name = self.grouping.currentText() == _PATTERN
        self.pattern.setVisible(by_name)
        if not position or (by_name and not pattern):
            return

        def group_of(entry: Entry) -> str | None:
            file = Path(entry.where)
            return (
                group_by_pattern(file, pattern)
                if by_name
                else group_by_folder(file, position - 1)
                if position > 1
                else None
            )

        try:
            edits.set_groups(self.workspace, group_of)
        except ValueError as error:
            self.notice.say(str(error))

    def work(self) -> Work | str:
        workspace, scheme = self.workspace, self.scheme
        for spin in (self.folds, self.seed):
            spin.setEnabled(scheme.kind == "folds")
        if not workspace.images:
            return "Open a folder of class folders, or a class list, to evaluate on it."
        if scheme.kind == "test" and not workspace.references:
            return NO_REFERENCES
        project = workspace.project
        return lambda: run_study(project.settings, project.labelled, project.references, scheme)

    def figure(self) -> Figure | None:
        if self.result is None:
            return None
        return [self.confusion.chart, self.confusion.chart, k_chart(self.result), map_chart(self.result)][
            self.tabs.currentIndex()
        ]

    def display(self, study: Study | None) -> None:
        self.export.setEnabled(study is not None)
        self.classes.fill(list(class_table(study).rows) if study else [])
        self.by_k.draw_lines(k_chart(study) if study else None)
        self.confusion.present(
            Confusion("Confusion matrix", study.class_names, study.evaluation.confusion) if study else None
        )
        if study is None:
            self.summary.clear()
            self.set_map.present([], np.empty((0, 2)), [])
            self._list([], "")
            return
        evaluation = study.evaluation
        self.summary.setText(" ".join([evaluation.summary, *evaluation.notes]))
        self.notice.say(first_problems(evaluation.problems))
        self.set_map.present([study.entries[n] for n in study.mapped], study.points, list(map_chart(study).classes))
        self._list([study.entries[n] for n in evaluation.mistakes], "Mistakes (click a cell for its images)")

    def _show_cell(self, true: int, predicted: int) -> None:
        study: Study = self.result
        evaluation, names = study.evaluation, study.class_names
        chosen = np.flatnonzero(evaluation.scored & (evaluation.truth == true) & (evaluation.predicted == predicted))
        self._list([study.entries[n] for n in chosen], f"{names[true]} taken for {names[predicted]}")

    def _list(self, entries: list[Entry], heading: str) -> None:
        self.listed.fill(entries)
        self.heading.setText(heading and f"{heading}: {len(entries):,}")

    def _explore(self, index: QModelIndex) -> None:
        self.workspace.show(self.listed.rows[index.row()])
        self.services.bring_up("Explore")
