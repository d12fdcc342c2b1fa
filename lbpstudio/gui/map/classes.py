"""The classes of the map. The selected one is what the brush paints."""

from collections import Counter
from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QHeaderView

from lbpstudio.experiments.map_outputs import IGNORED_COLOR
from lbpstudio.gui.canvas.drawing import BRUSH, ERASER, SELECT, Tools
from lbpstudio.gui.tables import Column, Role, RowsModel, table_view
from lbpstudio.gui.theme.palettes import swatch
from lbpstudio.gui.views.base import Services, View
from lbpstudio.gui.widgets import LabelledSlider, action, button, menu_button, row
from lbpstudio.images.regions import Brush
from lbpstudio.models.areas import IGNORE
from lbpstudio.workspace import painting
from lbpstudio.workspace.state import Change

_SIZES = (3, 5, 7, 9, 13, 17, 25, 33, 49, 65, 97, 129, 193, 257, 401)  # the brush's width
_KEYS = 9


class Classes(View):
    def __init__(self, services: Services, tools: Tools) -> None:
        super().__init__(services, "Classes")
        self._tools, self._colors, self._examples = tools, dict[str, str](), Counter[str]()
        self._filling, self.chosen = False, ""
        tip = {Role.ToolTipRole: lambda _: "Click to paint this class. Double-click to rename it."}
        self.model = RowsModel[str](
            self,
            [
                Column(
                    "Class", str, {Role.DecorationRole: lambda name: swatch(self._colors[name])} | tip, self._rename
                ),
                Column("Examples", lambda name: f"{self._examples[name]:,}" if self._examples[name] else "none yet"),
                Column("Key", lambda name: str(n + 1) if (n := self.model.rows.index(name)) < _KEYS else ""),
            ],
        )
        self.table = table_view(self.model, "The class to paint")
        self.table.setSelectionMode(self.table.SelectionMode.SingleSelection)
        for position in (1, 2):
            self.table.horizontalHeader().setSectionResizeMode(position, QHeaderView.ResizeMode.ResizeToContents)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.table.selectionModel().currentRowChanged.connect(self._picked)
        self.table.clicked.connect(self._picked)
        self.more, self.menu = menu_button("More about classes")
        self.menu.addActions(
            [
                action(self.table, "&Rename", self.edit_name, "F2", local=True),
                action(self.table, "&Color…", self._ask_for_color, local=True),
                action(self.table, "Re&move", lambda: painting.remove_class(self.workspace, self.chosen), "Del", True),
            ]
        )
        for position in range(_KEYS):
            action(self, f"Paint class {position + 1}", partial(self._choose_at, position), str(position + 1))
        self.add = button("Add", "Add a class", self._add, icon="plus")
        self.ignore = button(
            "Ignore",
            "Paint what is to count in no area, such as glass, dirt or a scale bar",
            lambda: self.choose(painting.add_class(self.workspace, IGNORE, IGNORED_COLOR)),
            icon="ban",
        )
        self.brush = LabelledSlider("Brush", "px", "The width of the brush. The keys [ and ] change it too.")
        self.brush.edited.connect(lambda width: tools.set(radius=max(1, int(width) // 2)))
        self.header.addWidget(self.more)
        self.column.addWidget(self.table, 1)
        self.column.addLayout(row(self.add, self.ignore))
        self.column.addWidget(self.brush)
        tools.changed.connect(self._show_tools)
        self.workspace.listen(Change.CLASSES | Change.REFERENCES | Change.MODEL_FILE, self._fill)
        self._fill()

    def choose(self, name: str) -> None:
        self.chosen = name
        self._tools.set(label=name, tool=BRUSH if self._tools.tool in (SELECT, ERASER) else self._tools.tool)

    def _choose_at(self, position: int) -> None:
        if position < len(self.model.rows) and self.workspace.model_file is None:
            self.choose(self.model.rows[position])

    def _picked(self, index: QModelIndex) -> None:
        if index.isValid() and not self._filling:
            self._choose_at(index.row())

    def _fill(self) -> None:
        self._colors, self._examples = painting.classes_to_paint(self.workspace.project), Counter()
        for entry, label in self.workspace.references:
            shape = entry.sample.mask
            self._examples[label] += sum(not one.erases for one in shape.strokes) if isinstance(shape, Brush) else 1
        if list(self._colors) != self.model.rows:
            self._filling = True
            self.model.fill(list(self._colors))
            self._filling = False
        if self.chosen not in self._colors:
            self.chosen = self.model.rows[0]
            self._tools.set(label=self.chosen)
        model_file, close = self.workspace.model_file, ("Close the model", partial(self.workspace.use_model, None))
        self.show_empty(
            f"The model {model_file.path.name} makes the map. Close it to paint." if model_file else "", False, close
        )
        self.more.setEnabled(model_file is None)
        self._show_tools()

    def _show_tools(self) -> None:
        self._filling = True
        if self._tools.label in self.model.rows:
            self.table.setCurrentIndex(self.model.index(self.model.rows.index(self._tools.label), 0))
        else:
            self.table.selectionModel().clear()
        self._filling = False
        self.table.viewport().update()
        self.brush.show_value(2 * self._tools.radius + 1, _SIZES, 2)

    def _add(self) -> None:
        self.choose(painting.add_class(self.workspace))
        self.edit_name()

    def edit_name(self) -> None:
        if self.table.isVisible():
            self.table.edit(self.model.index(self.model.rows.index(self.chosen), 0))

    def _rename(self, position: int, name: str) -> None:
        if name and name != self.model.rows[position]:
            if self.table.isAncestorOf(self.window().focusWidget()):
                self.table.setFocus()  # the editor is about to go, and would hand the focus to some far button
            self.choose(painting.rename_class(self.workspace, self.model.rows[position], name))

    def _ask_for_color(self) -> None:
        if (color := QColorDialog.getColor(QColor(self._colors[self.chosen]), self)).isValid():
            painting.set_color(self.workspace, self.chosen, color.name())
