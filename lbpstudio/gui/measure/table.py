"""The table, with a row for each image, region or labelled object."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtWidgets import QHeaderView

from lbpstudio.gui.measure.base import DATA, follow_choices, objects_chooser
from lbpstudio.gui.measure.marks import bin_icon
from lbpstudio.gui.opening import first_problems
from lbpstudio.gui.tables import Index, Role, sortable, table_view
from lbpstudio.gui.views.base import WORKING, LiveView, Services, Work
from lbpstudio.gui.widgets import action, button, menu_button, plain_tip
from lbpstudio.gui.widgets.notices import Remedy
from lbpstudio.project.words import counted
from lbpstudio.workspace import measurements
from lbpstudio.workspace.measurements import MAX_FEATURES, Field, TableView
from lbpstudio.workspace.state import Change

_ROOT = QModelIndex()
_WIDEST = 320
_ONE_LINE = 12  # letters


def written(field: Field, row: int) -> str:
    value = float(field.values[row])
    if value != value:
        return "" if field.words else "–"
    if field.words:
        return field.words[int(value)]
    return f"{value:.0f}" if value.is_integer() or 1e3 <= abs(value) < 1e12 else f"{value:.4g}"


def _lines(field: Field) -> list[str]:
    """A long title takes two lines, so that more columns fit."""
    gaps = [match.start() for match in re.finditer(" ", field.title)]
    if len(field.title) <= _ONE_LINE or not gaps:
        return [field.title]
    gap = min(gaps, key=lambda gap: abs(2 * gap - len(field.title)))
    return [field.title[:gap], field.title[gap + 1 :]]


class FieldsModel(QAbstractTableModel):
    """Sorting only makes a new `order` of the rows, in which those without a value come last."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.fields: Sequence[Field] = ()
        self.order = np.arange(0)

    def fill(self, fields: Sequence[Field]) -> None:
        self.beginResetModel()
        self.fields, self.order = fields, np.arange(len(fields[0].values) if fields else 0)
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.fields):
            values = self.fields[column].values
            self.order = np.argsort(values if order == Qt.SortOrder.AscendingOrder else -values, kind="stable")
            self.dataChanged.emit(self.index(0, 0), self.index(len(values) - 1, len(self.fields) - 1))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == Role.ToolTipRole:
            return plain_tip(f"Exported as “{field.name}”. Click to sort.")
        if role == Role.DecorationRole:
            return bin_icon(field.source)
        return "\n".join(_lines(field)) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        field = self.fields[index.column()]
        text = written(field, self.order[index.row()])
        return text if role == Role.DisplayRole else plain_tip(text) if field.words and text else None


class MeasureTable(LiveView):
    chosen = Signal()

    def __init__(self, services: Services) -> None:
        super().__init__(services, "Table", "Measuring", Change(0), DATA | Change.CLASSIFIER)
        follow_choices(self, "measured", "objects", "grain_size")
        self.row = 0  # the selected one, in the order of the result
        self.model = FieldsModel(self)
        self.table = sortable(table_view(self.model, "Measurements"))
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        self.table.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.table.setHorizontalScrollMode(self.table.ScrollMode.ScrollPerPixel)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.selectionModel().currentRowChanged.connect(self._picked)
        self.model.dataChanged.connect(self._sorted)
        self.objects = objects_chooser(services, quiet=True)
        self.unmeasured = button("", "Go to the rows that have no features, and see why", self._show_unmeasured, "link")
        self.unmeasured.hide()
        more, menu = menu_button("More about the table")
        action(menu, "&Sort by the selected column", lambda: self._sort_by(self.table.currentIndex().column()))
        action(menu, "Export the features of Classify's &recipe…", partial(services.run, "export.features"))
        for widget in (self.unmeasured, self.objects, more):
            self.header.addWidget(widget)
        self.column.addWidget(self.table)

    def work(self) -> Work | str:
        self.objects.setVisible(measurements.has_masks(self.workspace.project))
        if not self.workspace.images:
            return "Open some images to measure them."
        if self.result is None:
            self.show_empty(WORKING)
        return partial(measurements.table_view, self.workspace.project, self.workspace.path)

    def remedies(self, message: str) -> list[Remedy]:
        chosen, change = self.workspace.project.measuring, self.workspace.set_measuring
        remedies: list[Remedy] = [("Open a folder…", self.services.opener.ask_for_folder)]
        if chosen.measured is not None:
            remedies.insert(0, ("Measure the usual features", partial(change, measured=None)))
        if chosen.objects != "image" and measurements.has_masks(self.workspace.project):
            remedies.insert(0, ("Measure whole images", partial(change, objects="image")))
        return remedies if message else []

    def display(self, view: TableView | None) -> None:
        header, lost = self.table.horizontalHeader(), 0 if view is None else int((~view.measurements.measured).sum())
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.model.fill(view.fields if view else ())
        self.unmeasured.setText(f"{lost:,} without features")
        self.unmeasured.setVisible(lost > 0)
        if view is None:
            self.title.setText("Table")
            self.chosen.emit()
            return
        result, width = view.measurements, self.fontMetrics().horizontalAdvance
        for position, field in enumerate(view.fields):
            longest = min(
                _WIDEST,
                width(max(field.words, key=len, default="0.00001" if field.name in result.feature_names else "00000")),
            )
            longest = 0 if field.name == "reason" else longest  # few rows have one
            header.resizeSection(
                position, max(longest + 20, max(map(width, _lines(field))) + (44 if field.source else 22))
            )
        count, current = len(result.feature_names), self.workspace.region or self.workspace.current
        self.title.setText(counted(len(result.features), "row"))
        scope = f"{count:,} features of {counted(len({entry.image for entry, _ in result.images}), 'image')}"
        scope += f"; the first {MAX_FEATURES:,} are shown" if count > MAX_FEATURES else ""
        problems = result.dataset.problems
        self.notice.say(first_problems(problems) or scope, bool(problems))
        number = next((n for n, (e, _) in enumerate(result.images) if current and e.identity == current.identity), 0)
        is_kept = self.row < len(result.features) and result.image_numbers[self.row] == number
        self.select(self.row if is_kept else int(np.searchsorted(result.image_numbers, number)))

    def select(self, row: int) -> None:
        index = self.model.index(
            int(np.flatnonzero(self.model.order == row)[0]), max(self.table.currentIndex().column(), 0)
        )
        across = self.table.horizontalScrollBar().value()
        self.table.setCurrentIndex(index)
        self.table.scrollTo(index, self.table.ScrollHint.PositionAtCenter)
        self.table.horizontalScrollBar().setValue(across)

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid() and self.result is not None:
            self.row, result = int(self.model.order[index.row()]), self.result.measurements
            if self.isVisible():
                self.workspace.show(result.images[result.image_numbers[self.row]].entry)
            self.chosen.emit()

    def _sorted(self) -> None:
        self.select(int(self.model.order[0]))
        self._picked(self.table.currentIndex())

    def _sort_by(self, column: int) -> None:
        header, rising = self.table.horizontalHeader(), Qt.SortOrder.AscendingOrder
        is_rising = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (column, rising)
        self.table.sortByColumn(column, Qt.SortOrder.DescendingOrder if is_rising else rising)

    def _show_unmeasured(self) -> None:
        column = [field.name for field in self.model.fields].index("reason")
        self.table.setColumnWidth(column, _WIDEST)
        self.table.sortByColumn(column, Qt.SortOrder.AscendingOrder)

    def export(self) -> None:
        view: TableView = self.result

        def write(path: Path) -> None:
            view.measurements.save(path)
            if view.grain is not None:
                view.grain.save(path.with_name(f"{path.stem}.grain-size.csv"))

        title = "Export the table" + ("; the grain sizes go in a file beside it" if view.grain else "")
        self.services.exporter.save(title, "measurements", {".csv": "CSV", ".npz": "NumPy archive"}, write)
