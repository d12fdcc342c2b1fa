"""The buttons that choose a drawing tool."""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QActionGroup, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QToolBar

from lbpstudio.gui.drawing import SELECT, TOOLS, Tools, outline
from lbpstudio.gui.plots import ink
from lbpstudio.gui.widgets import action
from lbpstudio.images.regions import Brush, Ellipse, Polygon, Rectangle, Stroke

_SHAPES = {
    SELECT: Polygon(((18, 6), (18, 52), (29, 42), (37, 58), (44, 54), (36, 39), (50, 38))),
    "rectangle": Rectangle(8, 14, 48, 36),
    "ellipse": Ellipse(6, 13, 52, 38),
    "polygon": Polygon(((8, 26), (30, 8), (56, 18), (48, 54), (18, 52))),
    "brush": Brush((Stroke(((14, 48), (24, 20), (38, 44), (50, 16)), 7),)),
}


class ToolBar(QToolBar):
    def __init__(self, tools: Tools) -> None:
        super().__init__()
        self.setIconSize(QSize(18, 18))
        self.setContentsMargins(0, 0, 0, 0)
        group = QActionGroup(self)
        self.choices = {
            name: action(self, name.capitalize(), partial(tools.set, tool=name), tip[-2]) for name, tip in TOOLS.items()
        }
        for name, choice in self.choices.items():
            choice.setToolTip(TOOLS[name])
            choice.setCheckable(True)
            group.addAction(choice)
        tools.changed.connect(lambda: self.choices[tools.tool].setChecked(True))
        self.choices[tools.tool].setChecked(True)
        self._draw_icons()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and "choices" in vars(self):
            self._draw_icons()
        super().changeEvent(event)

    def _draw_icons(self) -> None:
        for name, choice in self.choices.items():
            picture = QPixmap(64, 64)
            picture.fill(Qt.GlobalColor.transparent)
            with QPainter(picture) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(QPen(ink(), 5))
                painter.drawPath(outline(_SHAPES[name]))
            choice.setIcon(QIcon(picture))
