"""Trying many descriptors, radii, distances and perturbations on the open images."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QTabWidget,
)

from lbpstudio.experiments.sweep import Grid, Sweep, SweepRow, sweep
from lbpstudio.gui import names
from lbpstudio.gui.figures import Figure
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.views.base import LiveView, Services, Work
from lbpstudio.gui.widgets import button, configured, plain_label, plain_tip, row, spin_box
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.gui.widgets.plots import Plot
from lbpstudio.images.perturbation import Perturbation
from lbpstudio.models.settings import DISTANCES
from lbpstudio.patterns.descriptor import Descriptor
from lbpstudio.patterns.variants import VARIANTS
from lbpstudio.reports.charts import Lines
from lbpstudio.workspace.state import Change

_YOURS = "yours"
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


def _disturbance(perturbation: Perturbation) -> str:
    return names.of_perturbation(perturbation) or "None"


def _patterns(tried: SweepRow) -> str:
    return "The present settings" if tried.is_baseline else names.of_terms(tried.settings.descriptor)


class _Ticks(QListWidget):
    def __init__(self, tip: str, titles: Mapping[str, str], ticked: Iterable[str]) -> None:
        super().__init__()
        configured(self, toolTip=tip, accessibleName=tip, maximumHeight=7 * self.fontMetrics().height())
        self._ids = list(titles)
        for name, title in titles.items():
            QListWidgetItem(title, self).setCheckState(
                Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked
            )

    @property
    def ticked(self) -> list[str]:
        return [name for n, name in enumerate(self._ids) if self.item(n).checkState() == Qt.CheckState.Checked]


class Search(LiveView):
    """A search that runs only when asked, goes on out of sight, and is forgotten when the images change."""

    invitation = ""

    def __init__(self, services: Services, title: str, activity: str) -> None:
        super().__init__(services, title, activity, Change(0))
        self._wanted = False
        self.run = button("Run", "Test each on the same folds", self.start, "link")
        self.stop = button("Cancel", "Stop the search (Esc)", self.channel.cancel, "link")
        self.adopt = button("Adopt", "Make it the recipe. This can be undone.", self.use, "accent")
        self.export = button("Export…", "Save the table as CSV", lambda: services.exporter.table(self.result), "link")
        self.progress = configured(QProgressBar(), textVisible=False, accessibleName="Progress of the search")
        self.progress.setFixedSize(160, 5)
        for widget in (self.progress, self.stop, self.run, self.export, self.adopt):
            self.header.addWidget(widget)
        self._ticker = QTimer(self, interval=200)
        self._ticker.timeout.connect(self._report)
        self.channel.busy_changed.connect(self._report)
        self._report()
        self.workspace.listen(
            Change.IMAGES | Change.CLASSES | Change.REGIONS | Change.SPLITTER | Change.REFERENCES, self.forget
        )

    def search(self) -> Work | str:
        raise NotImplementedError

    def use(self) -> None:
        raise NotImplementedError

    def start(self) -> None:
        self._wanted = self._on_show = True
        self.refresh()

    def forget(self) -> None:
        self.channel.drop()
        self._show(None, self.invitation, fault=False)

    def remedies(self, message: str) -> list[Remedy]:
        return [("Run", self.start)] if message.endswith(self.invitation) else []

    def _cancelled(self) -> None:
        self._show(None, f"Cancelled. {self.invitation}", fault=False)

    def set_on_show(self, on_show: bool) -> None:
        if on_show and not self._on_show:
            super().set_on_show(True)

    def work(self) -> Work | str:
        wanted, self._wanted = self._wanted, False
        if not wanted:
            return self.invitation
        self._show(None, f"{self.channel.title}… You can go on working meanwhile.", fault=False)
        return self.search()

    def _report(self) -> None:
        busy, (done, due) = self.channel.busy, self.channel.progress
        self.progress.setMaximum(due if done < due else 0)
        self.progress.setValue(done)
        for widget in (self.progress, self.stop):
            widget.setVisible(busy)
        self.run.setVisible(not busy)
        self._ticker.start() if busy else self._ticker.stop()

    def display(self, result: Any) -> None:
        self.export.setVisible(result is not None)
        if result is not None:
            self.notice.say(first_problems(result.dataset.problems))


class SweepPanel(Search):
    invitation = "Tick what to try, and press Run."

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Sweep", "Sweeping")
        variants = {_YOURS: "The recipe's patterns"} | names.titled(VARIANTS, names.VARIANT)
        self.descriptors = _Ticks("The patterns to try, each with its defaults", variants, ["lbp", "ltp", "clbp"])
        self.distances = _Ticks("The distances to try", names.titled(DISTANCES, names.DISTANCE), ["chi2", "hellinger"])
        disturbances = {name: _disturbance(change) for name, change in _PERTURBATIONS.items()}
        self.perturbations = _Ticks("Applied to the test images only", disturbances, ["none"])
        self.radii = configured(QLineEdit("1, 2, 3"), placeholderText="as they are", accessibleName="Radii")
        self.radii.setToolTip("The radii to try, one at a time")
        self.folds = spin_box("The number of folds", 3, 20, 5, int, suffix=" folds")
        self.summary = plain_label()
        tip = {Role.ToolTipRole: lambda tried: plain_tip(tried.error or names.of_descriptor(tried.settings.descriptor))}
        self.model = RowsModel[SweepRow](
            self,
            [
                Column("Patterns", _patterns, tip),
                Column("Radius", lambda tried: tried.radii, tip),
                Column("Distance", lambda tried: names.DISTANCE[tried.settings.distance], tip),
                Column("Disturbance", lambda tried: _disturbance(tried.perturbation), tip),
                Column("Accuracy", lambda tried: tried.accuracy, tip, style=".1%"),
            ],
        )
        self.table = sortable(table_view(self.model, "Sweep results"))
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.selectionModel().selectionChanged.connect(lambda: self.adopt.setEnabled(self._better() is not None))
        self.plots = [Plot("", ""), Plot("", "")]
        self.tabs = configured(QTabWidget(), documentMode=True)
        self.tabs.addTab(self.table, "Table")
        for plot, title in zip(self.plots, ("Over radius", "Over disturbance"), strict=True):
            self.tabs.addTab(plot, title)
        lists = QGridLayout()
        for position, (title, ticks) in enumerate(
            (("Patterns", self.descriptors), ("Distances", self.distances), ("Disturbances", self.perturbations))
        ):
            lists.addWidget(QLabel(title), 0, position)
            lists.addWidget(ticks, 1, position)
        self.controls.addLayout(lists)
        self.controls.addLayout(row(QLabel("Radii, in pixels"), self.radii, self.folds, grow=self.radii))
        self.column.addSpacing(4)
        self.column.addWidget(self.summary)
        self.column.addWidget(self.tabs, 1)

    def search(self) -> Work | str:
        project, folds = self.workspace.project, self.folds.value()
        try:
            radii = [float(word) for word in re.findall(r"[^\s,;]+", self.radii.text())]
        except ValueError:
            return "The radii must be numbers, such as 1, 2, 3."
        descriptors = [
            project.settings.descriptor if name == _YOURS else Descriptor(name) for name in self.descriptors.ticked
        ]
        grid = Grid(
            descriptors, radii, self.distances.ticked, [_PERTURBATIONS[name] for name in self.perturbations.ticked]
        )
        return lambda: sweep(project.dataset(), project.settings, grid, folds, project.splitter.seed)

    def _better(self) -> SweepRow | None:
        """The best of the selected rows, or of all, if it beats the present settings under the same disturbance."""
        rows, settings = self.model.rows, self.workspace.settings
        present = {tried.perturbation: tried.accuracy or 0 for tried in rows if tried.settings == settings}
        chosen = [rows[index.row()] for index in self.table.selectionModel().selectedRows()] or rows
        better = (tried for tried in chosen if (tried.accuracy or 0) > present.get(tried.perturbation, 1))
        return max(better, key=lambda tried: tried.accuracy or 0, default=None)

    def use(self) -> None:
        if better := self._better():
            self.workspace.adopt(better.settings)
        self.adopt.setEnabled(self._better() is not None)

    def _charts(self) -> list[Lines]:
        titles = {tried.name: _patterns(tried) for tried in self.result.rows}
        charts = (
            self.result.chart("Radius", lambda tried: tried.radii),
            self.result.chart("Disturbance", lambda tried: _disturbance(tried.perturbation)),
        )
        if len(set(titles.values())) < len(titles):  # only the full terms tell them apart
            return list(charts)
        return [chart._replace(series={titles[name]: y for name, y in chart.series.items()}) for chart in charts]

    def figure(self) -> Figure | None:
        return self._charts()[max(self.tabs.currentIndex() - 1, 0)] if self.result else None

    def display(self, result: Sweep | None) -> None:
        super().display(result)
        rows = result.rows if result else []
        self.model.fill(sorted(rows, key=lambda tried: (not tried.is_baseline, -(tried.accuracy or 0))))
        configured(self.adopt, visible=result is not None, enabled=self._better() is not None)
        self.summary.setText(result.summary if result else "")
        for position, plot in enumerate(self.plots):
            plot.draw_lines(self._charts()[position] if result else None)
