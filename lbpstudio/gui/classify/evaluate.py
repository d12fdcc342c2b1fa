"""How well the settings do on the open images, and where they fail."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QLabel, QLineEdit, QTabWidget

from lbpstudio.experiments.evaluate import Study, evaluate
from lbpstudio.gui.classify.study_views import ConfusionView, SetMap
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, PictureStrip, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import NO_REFERENCES, LiveView, Services, Work
from lbpstudio.gui.widgets import Chooser, button, configured, plain_label, plain_tip, row, set_quietly, spin_box
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.project.entries import Entry
from lbpstudio.project.splitter import Splitter
from lbpstudio.workspace.state import Change

_SPLITS = {
    "Folds": ("folds", "Stratified cross-validation over the open images"),
    "Leave-one-out": ("leave-one-out", "Each image, or each group, against all the others"),
    "Against references": ("test", "The open images are the test set"),
}
_PATTERN = "Name pattern"
_GROUPINGS = {
    "As listed": (("listed", 1), "Those of the class list's group column, if any"),
    "None": (("none", 1), "Only the pages and regions of one file stay together"),
    "Folder": (("folder", 1), "The folder that holds the file"),
    "Folder above": (("folder", 2), "The folder above that"),
    _PATTERN: (("pattern", 1), "What a regular expression finds in the file's name"),
}


class EvaluatePanel(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services,
            "Cross-validation",
            "Evaluating",
            Change.SPLITTER,
            costly=Change.MODEL | Change.IMAGES | Change.CLASSES | Change.REGIONS,
        )
        self.kind = Chooser("How images are held out for testing", {name: tip for name, (_, tip) in _SPLITS.items()})
        set_splitter = self.workspace.set_splitter
        self.kind.chosen.connect(lambda name: set_splitter(kind=_SPLITS[name][0]))
        self.folds = spin_box(
            "The number of folds; fewer are made if the classes are too small",
            2,
            100,
            5,
            lambda count: set_splitter(folds=count),
        )
        self.seed = spin_box("Chooses the folds", 0, 9999, 0, lambda seed: set_splitter(seed=seed), prefix="seed ")
        self.grouping = Chooser(
            "Images of one patient or specimen must not be matched with each other",
            {name: tip for name, (_, tip) in _GROUPINGS.items()},
        )
        self.grouping.textActivated.connect(
            lambda name: set_splitter(groups=_GROUPINGS[name][0][0], level=_GROUPINGS[name][0][1])
        )
        self.pattern = configured(QLineEdit(), placeholderText=r"such as patient(\d+)", toolTip=_GROUPINGS[_PATTERN][1])
        self.pattern.editingFinished.connect(lambda: set_splitter(pattern=self.pattern.text()))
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
        self.pictures = PictureStrip(self.listed, "Double-click an image to explore it", 170)
        self.pictures.activated.connect(self._explore)
        services.thumbnails.arrived.connect(self.pictures.viewport().update)
        controls = row(
            self.kind, self.folds, self.seed, QLabel("Groups"), self.grouping, self.pattern, self.export, grow=self.kind
        )
        controls.setStretch(4, 1)
        self.controls.addLayout(controls)
        for part, stretch in ((self.summary, 0), (self.tabs, 1), (self.heading, 0), (self.pictures, 0)):
            self.column.addWidget(part, stretch)

    def _show_splitter(self, splitter: Splitter) -> None:
        self.kind.setCurrentText(next(name for name, (kind, _) in _SPLITS.items() if kind == splitter.kind))
        names = (name for name, (own, _) in _GROUPINGS.items() if own == (splitter.groups, splitter.level))
        self.grouping.setCurrentIndex(self.grouping.findText(next(names, "")))
        self.pattern.setVisible(splitter.groups == "pattern")
        self.pattern.setText(splitter.pattern)
        for spin, value in ((self.folds, splitter.folds), (self.seed, splitter.seed)):
            spin.setEnabled(splitter.kind == "folds")
            set_quietly(spin, min(max(value, 0), spin.maximum()))

    def work(self) -> Work | str:
        workspace, splitter = self.workspace, self.workspace.project.splitter
        self._show_splitter(splitter)
        if not workspace.images:
            return "Open a folder of class folders, or a class list, to evaluate on it."
        if splitter.kind == "test" and not workspace.references:
            return NO_REFERENCES
        project = workspace.project
        return lambda: evaluate(project.dataset(), project.settings, splitter)

    def figure(self) -> Figure | None:
        if self.result is None:
            return None
        return [self.confusion.chart, self.confusion.chart, self.result.k_chart, self.result.map_chart][
            self.tabs.currentIndex()
        ]

    def display(self, study: Study | None) -> None:
        self.export.setEnabled(study is not None)
        self.classes.fill(list(study.class_table.rows) if study else [])
        self.by_k.draw_lines(study.k_chart if study else None)
        self.confusion.present(study.confusion if study else None)
        if study is None:
            self.summary.clear()
            self.set_map.present([], np.empty((0, 2)), [])
            self._list([], "")
            return
        evaluation = study.evaluation
        self.summary.setText(study.summary)
        self.notice.say(first_problems(study.dataset.problems))
        self.set_map.present([study.images[n].entry for n in study.mapped], study.points, list(study.map_chart.classes))
        self._list([study.images[n].entry for n in evaluation.mistakes], "Mistakes (click a cell for its images)")

    def _show_cell(self, true: int, predicted: int) -> None:
        study: Study = self.result
        evaluation, names = study.evaluation, study.confusion.classes
        chosen = np.flatnonzero(evaluation.scored & (evaluation.truth == true) & (evaluation.predicted == predicted))
        self._list([study.images[n].entry for n in chosen], f"{names[true]} taken for {names[predicted]}")

    def _list(self, entries: list[Entry], heading: str) -> None:
        self.listed.fill(entries)
        self.heading.setText(heading and f"{heading}: {len(entries):,}")

    def _explore(self, index: QModelIndex) -> None:
        self.workspace.show(self.listed.rows[index.row()])
        self.services.go("explore")
