"""The table of all open images' predicted classes, with the accuracy."""

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor

from lbpstudio.experiments.classify import Classification, Prediction, classify
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Column, Role, RowsModel, sortable, table_view
from lbpstudio.gui.theme.palettes import RED
from lbpstudio.gui.views.base import NO_REFERENCES, LiveView, Services, Work
from lbpstudio.gui.widgets import button, plain_label, plain_tip, row
from lbpstudio.workspace.state import Change


class ResultsPanel(LiveView):
    def __init__(self, services: Services) -> None:
        super().__init__(
            services,
            "Results",
            "Classifying",
            Change(0),
            costly=Change.MODEL | Change.IMAGES | Change.REGIONS | Change.CLASSES | Change.SPLITTER,
        )
        self._offered: set[str] = set()
        self.summary = plain_label()
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        roles = {Role.ToolTipRole: self._tip, Role.ForegroundRole: self._color}
        self.model = RowsModel[Prediction](
            self,
            [
                Column("Image", lambda row: row.entry.caption, roles),
                Column("Class", lambda row: row.label, roles),
                Column("Predicted", lambda row: row.predicted, roles),
                Column("Distance", lambda row: row.distance, roles, style=".3g"),
                Column("Outcome", self._outcome, roles),
            ],
        )
        self.table = sortable(table_view(self.model, "Results"))
        header = self.table.horizontalHeader()
        header.setResizeContentsPrecision(40)
        header.setSectionResizeMode(0, header.ResizeMode.Interactive)
        header.resizeSection(0, 26 * self.fontMetrics().averageCharWidth())
        header.setStretchLastSection(True)
        for column in range(1, 5):
            header.setSectionResizeMode(column, header.ResizeMode.ResizeToContents)
        self.table.selectionModel().currentRowChanged.connect(self._show_row)
        self.export = button("Export…", "Save this table as CSV", services.exporter.results)
        self.column.addLayout(row(self.summary, self.export, grow=self.summary))
        self.column.addWidget(self.table, 1)

    def work(self) -> Work | str:
        workspace = self.workspace
        if not workspace.references:
            return NO_REFERENCES
        if not workspace.images:
            return "Open images to classify."
        project = workspace.project
        return lambda: classify(project.dataset(), project.settings)

    def display(self, result: Classification | None) -> None:
        self._offered = {label for _, label in self.workspace.references}
        self.model.fill(result.predictions if result else [])
        self.summary.setText(result.summary if result else "")
        if result is not None:
            self.notice.say(first_problems(result.dataset.problems))

    def _outcome(self, row: Prediction) -> str:
        if row.error:
            return "failed"
        if row.label in self._offered and row.label != row.predicted:
            outcome = "wrong"
        else:
            outcome = "reference" if row.is_reference else "right" if row.label == row.predicted else ""
        return f"{outcome}, unlike all".removeprefix(", ") if row.unlike else outcome

    def _color(self, row: Prediction) -> QColor | None:
        return QColor(RED) if self._outcome(row).startswith(("wrong", "failed")) else None

    def _tip(self, row: Prediction) -> str:
        return plain_tip(row.error or f"{row.entry.caption}\nnearest reference: {row.nearest}\n{row.note}".strip())

    def _show_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self.workspace.show(self.model.rows[index.row()].entry)
