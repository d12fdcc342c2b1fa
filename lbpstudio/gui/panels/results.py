"""The table of all open images' predicted classes, with the accuracy."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor

from lbpstudio.gui.colors import RED
from lbpstudio.gui.panels.base import LivePanel, Services, Work
from lbpstudio.gui.panels.classification import MODEL_CHANGES, NO_REFERENCES
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.widgets import plain_label, plain_tip
from lbpstudio.workspace.state import Change
from lbpstudio.workspace.verdicts import Row, classify, summarize


class ResultsPanel(LivePanel):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Classifying", MODEL_CHANGES | Change.IMAGES, delay_ms=150)
        self._offered: set[str] = set()
        self.summary = plain_label()
        self.summary.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        roles = {Role.ToolTipRole: self._tip, Role.ForegroundRole: self._color}
        self.model = RowsModel[Row](
            self,
            [
                Column("Image", lambda row: row.entry.name, roles),
                Column("Class", lambda row: self.workspace.class_of(row.entry), roles),
                Column("Predicted", lambda row: row.predicted, roles),
                Column("Distance", lambda row: row.distance, roles),
                Column("Outcome", self._outcome, roles),
            ],
        )
        self.table = table_view(self.model, "Results")
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table.setSortingEnabled(True)
        self.table.selectionModel().currentRowChanged.connect(self._show_row)
        self.column.addWidget(self.summary)
        self.column.addWidget(self.table, 1)
        self.workspace.listen(Change.CLASSES, lambda: None if self.stale else self.display(self.result))
        self.set_on_show(False)

    def work(self) -> Work | str:
        workspace = self.workspace
        if not workspace.references:
            return NO_REFERENCES
        if not workspace.images:
            return "Open images to classify."
        return partial(classify, workspace.images, workspace.settings, workspace.references)

    def display(self, rows: list[Row] | None) -> None:
        self._offered = {label for _, label in self.workspace.references}
        self.model.fill(rows or [])
        self.summary.setText(summarize(rows, self.workspace.classes, self.workspace.references) if rows else "")

    def _outcome(self, row: Row) -> str:
        known = self.workspace.class_of(row.entry)
        if row.error:
            return "failed"
        if known in self._offered and known != row.predicted:
            return "wrong"
        return "reference" if row.is_reference else "right" if known == row.predicted else ""

    def _color(self, row: Row) -> QColor | None:
        return QColor(RED) if self._outcome(row) in ("wrong", "failed") else None

    def _tip(self, row: Row) -> str:
        return plain_tip(row.error or f"{row.entry.name}\nnearest reference: {row.nearest}")

    def _show_row(self, index: QModelIndex) -> None:
        if index.isValid():
            self.workspace.show(self.model.rows[index.row()].entry)
