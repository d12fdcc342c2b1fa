"""Trying many descriptors, radii, distances and perturbations on the open images."""

import re
from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QHeaderView, QLabel, QLineEdit, QListWidget, QListWidgetItem, QTabWidget

from lbpstudio.experiments.sweep import Grid, Sweep, SweepRow, sweep
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import button, configured, plain_label, plain_tip, row, spin_box
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import DISTANCES
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.reports.charts import Lines
from lbpstudio.workspace.state import Change

_YOURS = "your descriptor"
_PERTURBATIONS = {
    str(change): change
    for change in (
        Perturbation(),
        Perturbation(rotation=45),
        Perturbation(zoom=0.7),
        Perturbation(zoom=1.4),
        Perturbation(noise=0.02),
        Perturbation(noise=0.05),
        Perturbation(blur=1),
        Perturbation(gamma=2),
        Perturbation(contrast=0.5),
    )
}


class _Ticks(QListWidget):
    def __init__(self, tip: str, names: Iterable[str], ticked: Iterable[str]) -> None:
        super().__init__()
        configured(self, toolTip=tip, accessibleName=tip, maximumHeight=6 * self.fontMetrics().height() + 8)
        for name in names:
            QListWidgetItem(name, self).setCheckState(
                Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            )

    @property
    def ticked(self) -> list[str]:
        return [
            item.text() for item in map(self.item, range(self.count())) if item.checkState() == Qt.CheckState.Checked
        ]


class SweepPanel(LiveView):
    """It runs only when asked, and adopting a row leaves the table as it is."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Sweep", "Sweeping", Change(0))
        self._wanted, self._generation = False, self.workspace.generation
        self.descriptors = _Ticks(
            "Each variant with its defaults, or the descriptor as you have set it",
            [_YOURS, *VARIANTS],
            ["lbp", "ltp", "clbp"],
        )
        self.distances = _Ticks("The distances to try", DISTANCES, ["chi2", "hellinger"])
        self.perturbations = _Ticks("Applied to the test images only", _PERTURBATIONS, ["none"])
        self.radii = configured(
            QLineEdit("1, 2, 3"), placeholderText="each descriptor's own", toolTip="The radii to try, one at a time"
        )
        self.folds = spin_box(
            "The number of folds. The seed and groups are set on the Evaluate page.", 3, 20, 5, int, suffix=" folds"
        )
        self.run = button("Run", "Evaluate every combination on the same folds", self._run)
        self.adopt = button("Adopt", "Use the selected row's settings, or the best row's", self._adopt)
        self.export = button("Export…", "Save the table as CSV", lambda: services.exporter.sweep(self.result))
        self.summary = plain_label()
        tip = {Role.ToolTipRole: lambda tried: plain_tip(tried.error or repr(tried.settings.descriptor))}
        self.model = RowsModel[SweepRow](
            self,
            [
                Column("Descriptor", lambda tried: tried.name, tip),
                Column("Radius", lambda tried: tried.radii, tip),
                Column("Distance", lambda tried: tried.settings.distance, tip),
                Column("Perturbation", lambda tried: str(tried.perturbation), tip),
                Column("Accuracy", lambda tried: tried.accuracy, tip, style=".1%"),
            ],
        )
        self.table = sortable(table_view(self.model, "Sweep results"))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.activated.connect(self._adopt)
        self.plots = [Plot("", ""), Plot("", "")]
        self.tabs = configured(QTabWidget(), documentMode=True)
        self.tabs.addTab(self.table, "Table")
        for plot, title in zip(self.plots, ("Over radius", "Over perturbation"), strict=True):
            self.tabs.addTab(plot, title)
        lists = QGridLayout()
        for position, (title, ticks) in enumerate(
            (("Descriptors", self.descriptors), ("Distances", self.distances), ("Perturbations", self.perturbations))
        ):
            lists.addWidget(QLabel(title), 0, position)
            lists.addWidget(ticks, 1, position)
        self.controls.addLayout(lists)
        self.controls.addLayout(
            row(QLabel("Radii"), self.radii, self.folds, self.run, self.adopt, self.export, grow=self.radii)
        )
        self.column.addWidget(self.summary)
        self.column.addWidget(self.tabs, 1)
        self.channel.cancelled.connect(self.retry.hide)
        self.workspace.listen(Change.IMAGES | Change.CLASSES | Change.REGIONS | Change.SPLITTER, self._images_changed)

    def _images_changed(self) -> None:
        self.channel.cancel()
        self._mark(stale=True)
        if self._generation != self.workspace.generation:  # results go with their project
            self._generation = self.workspace.generation
            self.refresh()

    def _run(self) -> None:
        self._wanted = True
        self.refresh()

    def set_on_show(self, on_show: bool) -> None:
        if on_show and not self._on_show:
            super().set_on_show(True)

    def work(self) -> Work | str:
        wanted, self._wanted, project, folds = self._wanted, False, self.workspace.project, self.folds.value()
        if not wanted or not project.images:
            return "Open labelled images, tick what to try, and press Run."
        try:
            radii = [float(word) for word in re.findall(r"[^\s,;]+", self.radii.text())]
        except ValueError:
            return "The radii must be numbers, such as 1, 2, 3."
        descriptors = [
            project.settings.patterns if name == _YOURS else Descriptor(name) for name in self.descriptors.ticked
        ]
        grid = Grid(
            descriptors, radii, self.distances.ticked, [_PERTURBATIONS[name] for name in self.perturbations.ticked]
        )
        self.notice.say("")
        return lambda: sweep(project.dataset(), project.settings, grid, folds, project.splitter.seed)

    def _adopt(self) -> None:
        chosen = [self.model.rows[index.row()] for index in self.table.selectionModel().selectedRows()]
        if rows := chosen or self.model.rows:
            self.workspace.adopt(max(rows, key=lambda tried: tried.accuracy or 0).settings)

    def _charts(self) -> list[Lines]:
        return [
            self.result.chart("Radius", lambda tried: tried.radii),
            self.result.chart("Perturbation", lambda tried: str(tried.perturbation)),
        ]

    def figure(self) -> Figure | None:
        return self._charts()[max(self.tabs.currentIndex() - 1, 0)] if self.result else None

    def display(self, result: Sweep | None) -> None:
        for widget in (self.adopt, self.export):
            widget.setEnabled(result is not None)
        self.model.fill(sorted(result.rows, key=lambda tried: -(tried.accuracy or 0)) if result else [])
        self.summary.setText(result.summary if result else "")
        for position, plot in enumerate(self.plots):
            plot.draw_lines(self._charts()[position] if result else None)
        if result is not None:
            self.notice.say(first_problems(result.dataset.problems))
