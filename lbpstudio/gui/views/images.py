"""The open images as thumbnails, to pick the current one."""

from pathlib import PurePath

from PySide6.QtCore import QItemSelectionModel, QModelIndex, QPoint, QRect, QSize
from PySide6.QtGui import QColor, QPainter, QPen, QShowEvent, Qt
from PySide6.QtWidgets import QLineEdit, QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from lbpstudio.gui import theme
from lbpstudio.gui.tables import Column, Index, Role, RowsModel
from lbpstudio.gui.views.base import Services
from lbpstudio.gui.widgets import action, button, caption, column, configured, plain_tip
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change


class _Tile(QStyledItemDelegate):
    """Only the tiles in view are painted, and only they ask for their thumbnails."""

    def __init__(self, view: "ThumbnailList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, tones = self._view, theme.colors()
        entry = view.entries.rows[index.row()]
        area = QRect(option.rect.topLeft() + QPoint(3, 3), view.iconSize())
        view.thumbnails.icon(entry).paint(painter, area)
        is_current = index == view.currentIndex()
        painter.save()
        if is_current or option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(tones.accent), 2))
            painter.drawRoundedRect(area.adjusted(-2, -2, 2, 2), 4, 4)
        painter.setFont(theme.font("small"))
        painter.setPen(QColor(tones.text if is_current else tones.muted))
        name = PurePath(entry.caption).name.removesuffix(PurePath(entry.where).suffix)
        text = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, area.width() + 4)
        if view.captions:
            painter.drawText(option.rect.adjusted(0, area.height() + 6, 0, 0), Qt.AlignmentFlag.AlignHCenter, text)
        painter.restore()


class ThumbnailList(QListView):
    def __init__(
        self, services: Services, entries: RowsModel[Entry], name: str, side: int, captions: bool = True
    ) -> None:
        super().__init__()
        self.thumbnails, self.entries, self.captions = services.thumbnails, entries, captions
        configured(self, kind="bare", accessibleName=name, uniformItemSizes=True, iconSize=QSize(side, side))
        configured(self, flow=QListView.Flow.LeftToRight, isWrapping=True, resizeMode=QListView.ResizeMode.Adjust)
        configured(self, layoutMode=QListView.LayoutMode.Batched, batchSize=1000)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setGridSize(QSize(side + 6, side + 6 + (self.fontMetrics().height() + 6 if captions else 0)))
        self.setModel(entries)
        self.setItemDelegate(_Tile(self))
        services.thumbnails.arrived.connect(self.viewport().update)


class ImageList(QWidget):
    """One column wide it is a strip; given more room it is a grid."""

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.services, self.workspace, self._updating = services, services.workspace, False
        self.open_button = button("Open", "Open images (Ctrl+O)", services.opener.ask_for_files, "accent", "plus")
        self.filter = configured(QLineEdit(), placeholderText="Filter", accessibleName="Filter the images by name")
        self.filter.setToolTip("List only the images whose names contain this text (Ctrl+F)")
        self.filter.textChanged.connect(self._fill)
        self.count = caption()
        self.model = RowsModel[Entry](self, [Column("Image", lambda entry: entry.name, {Role.ToolTipRole: self._tip})])
        self.list = ThumbnailList(services, self.model, "Open images", 76)
        self.list.setSelectionMode(QListView.SelectionMode.ExtendedSelection)
        self.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setMinimumWidth(self.list.gridSize().width() + 10)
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
        self.setLayout(column(self.open_button, self.list, self.filter, self.count, grow=self.list, spacing=4))
        self.workspace.listen(Change.IMAGES, self._fill)
        self.workspace.listen(Change.CURRENT, self._follow_current)
        self._fill()

    @property
    def picked(self) -> Entry | None:
        return self.workspace.current

    def pick(self, entry: Entry) -> None:
        self.workspace.show(entry)

    def use_as_references(self) -> None:
        self.services.opener.offer_references(self._chosen())

    def correct_classes(self) -> None:
        self.services.opener.correct_classes(self._chosen())

    def _chosen(self) -> list[LabelledImage]:
        return [
            LabelledImage(entry, self.workspace.class_of(entry))
            for entry in self.workspace.selection or self.model.rows
        ]

    def _tip(self, entry: Entry) -> str:
        facts = (
            self.services.thumbnails.problem(entry) or entry.where,
            self.workspace.class_of(entry),
            entry.sample.group,
        )
        return plain_tip("\n".join(map(str, filter(None, facts))))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_current()

    def _fill(self) -> None:
        wanted = self.filter.text().casefold()
        self.model.fill([entry for entry in self.workspace.images if wanted in entry.name.casefold()])
        self._selection_changed()
        self._follow_current()

    def _follow_current(self) -> None:
        """Move the cursor without selecting, since commands take all listed images when none is selected."""
        current, selection = self.picked, self.list.selectionModel()
        if self._updating or not self.isVisible():
            return
        self._updating = True
        index = self.model.index(self.model.rows.index(current), 0) if current in self.model.rows else QModelIndex()
        selection.clearSelection()
        selection.setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        self._updating = False

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid() and not self._updating:
            self._updating = True
            self.pick(self.model.rows[index.row()])
            self._updating = False

    def _selection_changed(self) -> None:
        spans = self.list.selectionModel().selection().toList()
        rows = sorted({row for span in spans for row in range(span.top(), span.bottom() + 1)})
        self.workspace.select(self.model.rows[row] for row in rows)
        listed, total = len(self.model.rows), len(self.workspace.images)
        text = f"{total:,} open" if listed == total else f"{listed:,} of {total:,} listed"
        self.count.setText(text + (f", {len(rows):,} selected" if rows else ""))
