"""The list of open images."""

from PySide6.QtCore import QItemSelectionModel, QModelIndex
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLineEdit

from lbpstudio.gui.panels.base import Panel, Services
from lbpstudio.gui.tables import Column, Role, RowsModel, list_view
from lbpstudio.gui.widgets import action, button, plain_label, plain_tip, row
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change


class ImagesPanel(Panel):
    def __init__(self, services: Services) -> None:
        super().__init__(services)
        self._updating = False
        self.filter = QLineEdit(placeholderText="Filter by name", clearButtonEnabled=True)
        self.filter.setToolTip("List only the images whose names contain this text (Ctrl+F)")
        self.filter.textChanged.connect(self._fill)
        self.count = plain_label(wrap=False)
        roles = {Role.DecorationRole: services.thumbnails.icon, Role.ToolTipRole: self._tip, Role.FontRole: self._font}
        self.model = RowsModel[Entry](self, [Column("Image", self._caption, roles)])
        self.list = list_view(self.model, "Open images", 40)
        self.list.selectionModel().currentChanged.connect(self._current_changed)
        self.list.selectionModel().selectionChanged.connect(self._selection_changed)
        action(self.list, "Use as references…", self.use_as_references, local=True)
        action(self.list, "Set classes…", self.correct_classes, "F2", local=True)
        action(
            self.list,
            "Remove from list",
            lambda: edits.remove_images(self.workspace, self.workspace.selection),
            "Del",
            True,
        )
        self.reference_button = button(
            "As references…",
            "Use the selected images as references, or all listed ones (Ctrl+R)",
            self.use_as_references,
        )
        self.classes_button = button("Classes…", "See and correct the images' true classes", self.correct_classes)

        self.column.addWidget(self.filter)
        self.column.addWidget(self.list, 1)
        self.column.addWidget(self.count)
        self.column.addLayout(row(self.reference_button, self.classes_button))
        self.workspace.listen(Change.IMAGES, self._fill)
        self.workspace.listen(Change.CURRENT, self._follow_current)
        self.workspace.listen(Change.CLASSES | Change.CURRENT, self.list.viewport().update)
        services.thumbnails.arrived.connect(self.list.viewport().update)
        self._fill()

    def use_as_references(self) -> None:
        self.services.opener.offer_references(self._chosen())

    def correct_classes(self) -> None:
        self.services.opener.correct_classes(self._chosen())

    def _chosen(self) -> list[LabelledImage]:
        return [
            LabelledImage(entry, self.workspace.class_of(entry))
            for entry in self.workspace.selection or self.model.rows
        ]

    def _caption(self, entry: Entry) -> str:
        label = self.workspace.class_of(entry)
        return f"{entry.name}\n" + (label or "no class") + (f" · {entry.sample.group}" if entry.sample.group else "")

    def _font(self, entry: Entry) -> QFont | None:
        if entry is not self.workspace.current:
            return None
        font = self.list.font()
        font.setBold(True)
        return font

    def _tip(self, entry: Entry) -> str:
        return plain_tip(self.services.thumbnails.problem(entry) or entry.where)

    def _fill(self) -> None:
        wanted = self.filter.text().casefold()
        self.model.fill([entry for entry in self.workspace.images if wanted in entry.name.casefold()])
        for widget in (self.reference_button, self.classes_button):
            widget.setEnabled(bool(self.model.rows))
        self._selection_changed()
        self._follow_current()

    def _follow_current(self) -> None:
        """Move the cursor without selecting, since commands take all listed images when none is selected."""
        current, selection = self.workspace.current, self.list.selectionModel()
        if self._updating:
            return
        self._updating = True
        index = self.model.index(self.model.rows.index(current), 0) if current in self.model.rows else QModelIndex()
        selection.clearSelection()
        selection.setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self._updating = False

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid() and not self._updating:
            self._updating = True
            self.workspace.show(self.model.rows[index.row()])
            self._updating = False

    def _selection_changed(self) -> None:
        spans = self.list.selectionModel().selection().toList()
        rows = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        self.workspace.select(self.model.rows[row] for row in rows)
        listed, total = len(self.model.rows), len(self.workspace.images)
        text = f"{total:,} open" if listed == total else f"{listed:,} of {total:,} listed"
        self.count.setText(text + (f", {len(rows):,} selected" if rows else ""))
