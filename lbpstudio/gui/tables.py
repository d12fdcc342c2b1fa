"""A table model over a list of rows, so that only the visible ones cost anything."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from lbpstudio.gui.widgets import configured

Item = TypeVar("Item")
Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class Column(NamedTuple, Generic[Item]):
    title: str
    value: Callable[[Item], str | float | None]
    roles: Mapping[Role, Callable[[Item], Any]] = {}
    edit: Callable[[int, str], None] | None = None  # given the row and the new text
    style: str | Callable[[float], str] = ".4g"  # of a float

    def written(self, value: float) -> str:
        if math.isnan(value):
            return "–"
        return self.style(value) if callable(self.style) else format(value, self.style)


class RowsModel(QAbstractTableModel, Generic[Item]):
    def __init__(self, parent: QObject, columns: Sequence[Column[Item]]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: list[Item] = []
        self._order = (-1, Qt.SortOrder.AscendingOrder)

    def fill(self, rows: Sequence[Item]) -> None:
        self.beginResetModel()
        self.rows = list(rows)
        column, order = self._order
        if column >= 0:
            value = self.columns[column].value
            self.rows.sort(
                key=lambda row: (value(row) is None, value(row)), reverse=order != Qt.SortOrder.AscendingOrder
            )
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = column, order
        self.fill(self.rows)

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        wanted = role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section].title if wanted else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role in (Role.DisplayRole, Role.EditRole):
            value = column.value(row)
            return column.written(value) if isinstance(value, float) else value
        return next((give(row) for known, give in column.roles.items() if known == role), None)

    def flags(self, index: Index) -> Qt.ItemFlag:
        editable = index.isValid() and self.columns[index.column()].edit is not None
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable if editable else super().flags(index)

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        edit = self.columns[index.column()].edit
        if edit is not None:
            edit(index.row(), str(value).strip())
        return edit is not None


class _Table(QTableView):
    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Polish, QEvent.Type.FontChange):
            self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        return super().event(event)


def table_view(model: QAbstractTableModel, name: str) -> QTableView:
    view = configured(_Table(), accessibleName=name, showGrid=False, wordWrap=False)
    view.setModel(model)
    view.setIconSize(QSize(20, 20))
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.verticalHeader().hide()
    view.verticalHeader().setMinimumSectionSize(1)
    view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
    view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
    view.horizontalHeader().setHighlightSections(False)
    return view


def sortable(view: QTableView) -> QTableView:
    view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    view.setSortingEnabled(True)
    return view
