"""The current image's regions, with their names, classes and colors."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QHeaderView

from lbpstudio.gui.canvas.drawing import UNCLASSED
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.theme.palettes import swatch
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import Chooser, action, button, row, set_quietly, spin_box
from lbpstudio.project.entries import Entry, LabelledImage
from lbpstudio.workspace import edits
from lbpstudio.workspace.state import Change


class Regions(View):
    def __init__(self, services: Services) -> None:
        super().__init__(services, "Regions")
        self._colors: dict[str, str] = {}
        self._references: set[object] = set()
        self._filling = False
        tools = services.tools
        self.label = Chooser("The class of new regions. A region with a class becomes a reference.")
        self.label.setEditable(True)
        if field := self.label.lineEdit():
            field.setPlaceholderText("Class to draw")
        self.label.editTextChanged.connect(lambda text: tools.set(label=text.strip()))
        self.radius = spin_box(
            "The brush's radius in pixels",
            1,
            200,
            tools.radius,
            lambda radius: tools.set(radius=radius),
            prefix="Brush ",
            suffix=" px",
        )
        tools.changed.connect(lambda: set_quietly(self.radius, tools.radius))
        color = {
            Role.DecorationRole: lambda region: swatch(self._colors.get(self.workspace.class_of(region), UNCLASSED))
        }
        tip = {Role.ToolTipRole: lambda _: "Whether it is a reference. Click to change."}
        self.model = RowsModel[Entry](
            self,
            [
                Column("Region", lambda region: region.title, color, self._rename),
                Column("Class", self.workspace.class_of, edit=self._set_class),
                Column("Ref.", lambda region: "✓" if region.identity in self._references else "", tip),
            ],
        )
        self.table = table_view(self.model, "Regions")
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.ResizeToContents)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.selectionModel().currentRowChanged.connect(self._select)
        self.table.clicked.connect(lambda index: self._toggle_reference() if index.column() == 2 else None)
        action(self.table, "Use as a reference, or stop", self._toggle_reference, "Space", local=True)
        action(self.table, "Color of its class…", self._ask_for_color, local=True)
        action(
            self.table,
            "Remove",
            lambda: edits.remove_regions(self.workspace, filter(None, [self.workspace.region])),
            "Del",
            True,
        )
        self.whole = button("Whole image", "Select no region", lambda: self.workspace.show(self.workspace.current))
        self.from_file = button(
            "From file…",
            "Regions from ImageJ or QuPath, or one for each value of a label image",
            lambda: services.opener.ask_for_regions(tools.label),
        )
        self.export = button("Export…", "Save these regions as GeoJSON, for QuPath", services.exporter.regions)
        self.column.addLayout(row(self.label, self.radius, grow=self.label))
        self.column.addWidget(self.table, 1)
        self.column.addLayout(row(self.whole, self.from_file, self.export))
        self.workspace.listen(Change.SUBJECT | Change.REGIONS | Change.CLASSES | Change.REFERENCES, self._fill)
        self._fill()

    def sizeHint(self) -> QSize:
        return QSize(320, 280)

    def _fill(self) -> None:
        workspace, regions = self.workspace, self.workspace.regions_on_show
        self._colors = edits.class_colors(workspace.project)
        self._references = {entry.identity for entry, _ in workspace.references}
        with QSignalBlocker(self.label):
            typed = self.label.currentText()
            self.label.offer(dict.fromkeys(self._colors, ""), "")
            self.label.setEditText(typed)
        self._filling = True
        if [region.identity for region in regions] != [region.identity for region in self.model.rows]:
            self.model.fill(regions)
        self.model.rows = regions  # with no reset, which would end an edit
        if workspace.region in regions and workspace.region is not None:
            self.table.selectRow(regions.index(workspace.region))
        else:
            self.table.selectionModel().clear()
        self._filling = False
        self.table.viewport().update()
        self.notice.say("" if regions else "Draw on the image.", fault=False)
        self.whole.setEnabled(workspace.region is not None)
        self.export.setEnabled(bool(regions))
        self.from_file.setEnabled(workspace.current is not None)

    def _select(self, index: QModelIndex) -> None:
        if index.isValid() and not self._filling:
            self.workspace.show(self.model.rows[index.row()])

    def _rename(self, position: int, title: str) -> None:
        if title:
            edits.change_region(self.workspace, replace(self.model.rows[position], title=title))

    def _set_class(self, position: int, label: str) -> None:
        region = self.model.rows[position]
        change = edits.add_references if label and not self.workspace.class_of(region) else edits.set_classes
        change(self.workspace, [LabelledImage(region, label)])

    def _toggle_reference(self) -> None:
        if (region := self.workspace.region) is None:
            return
        if region.identity in self._references:
            edits.remove_references(self.workspace, [region])
        else:
            edits.add_references(
                self.workspace, [LabelledImage(region, self.workspace.class_of(region) or region.title)]
            )

    def _ask_for_color(self) -> None:
        label = self.workspace.region and self.workspace.class_of(self.workspace.region)
        if label and (color := QColorDialog.getColor(QColor(self._colors[label]), self)).isValid():
            edits.set_color(self.workspace, label, color.name())
